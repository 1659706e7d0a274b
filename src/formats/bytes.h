// A borrowed run of bytes, at any alignment.

#ifndef FL_FORMATS_BYTES_H
#define FL_FORMATS_BYTES_H

#include <string.h>

#include "base/common.h"
#include "base/float_bits.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are read in the host's order");

typedef struct fl_bytes {
    const uint8_t *data;
    size_t size;
} fl_bytes;

static inline bool fl_bytes_equal(fl_bytes a, fl_bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline int fl_bytes_compare(fl_bytes a, fl_bytes b) {
    const size_t common = fl_min_size(a.size, b.size);
    const int order = common > 0 ? memcmp(a.data, b.data, common) : 0;
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool fl_bytes_equal_text(fl_bytes bytes, const char *text) {
    return fl_bytes_equal(bytes, (fl_bytes){(const uint8_t *)text, strlen(text)});
}

// Whether `count` items of `width` bytes, from `position` on, lie within `bytes`.
static inline bool fl_bytes_contain(fl_bytes bytes, uint64_t position, uint64_t count,
                                    size_t width) {
    return position <= bytes.size && count <= (bytes.size - position) / width;
}

// Integers of 1 to 8 bytes.
static inline uint64_t fl_read_unsigned(const uint8_t *data, size_t width) {
    uint64_t value = 0;
    memcpy(&value, data, width);
    return value;
}

static inline int64_t fl_read_signed(const uint8_t *data, size_t width) {
    const uint64_t sign = UINT64_C(1) << (8 * width - 1);
    return (int64_t)((fl_read_unsigned(data, width) ^ sign) - sign);
}

#endif
