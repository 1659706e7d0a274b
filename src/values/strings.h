// String tensors, in TFLite's layout: an int32 count, count + 1 int32 offsets from the start of
// the buffer, and then the bytes.

#ifndef FL_VALUES_STRINGS_H
#define FL_VALUES_STRINGS_H

#include "formats/bytes.h"
#include "values/tensor.h"

// Zeroed, it is the empty string.
typedef struct fl_string {
    const char *data;
    size_t length;
} fl_string;

static inline bool fl_string_equal(fl_string a, fl_string b) {
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

static inline int fl_string_compare(fl_string a, fl_string b) {
    return fl_bytes_compare((fl_bytes){(const uint8_t *)a.data, a.length},
                            (fl_bytes){(const uint8_t *)b.data, b.length});
}

// The size of an element while it is being moved: a string is an fl_string, and a packed integer a
// byte.
static inline size_t fl_cell_size(TfLiteType type) {
    return type == kTfLiteString ? sizeof(fl_string) : fl_divide_up(fl_type_bits(type), 8);
}

static inline bool fl_string_is(fl_string string, const char *text) {
    return fl_string_equal(string, (fl_string){text, strlen(text)});
}

// Holds data from a file or a caller to the layout, before anything below reads it.
fl_status fl_strings_check(fl_error *error, const void *data, size_t bytes, size_t count);

fl_string fl_strings_get(const fl_tensor *tensor, size_t index);

// Gives `tensor`, whose shape is set, a new buffer with one of `items` for each element.
fl_status fl_strings_pack(fl_pool *pool, fl_tensor *tensor, const fl_string *items);

// Gives `tensor`, whose shape and size are set, a new buffer of zeros or of empty strings.
fl_status fl_tensor_allocate_zeros(fl_pool *pool, fl_tensor *tensor);

#endif
