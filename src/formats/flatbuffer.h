// Reads a FlatBuffer, checking each offset as it is followed.
//
// The first fault is remembered, and whatever is faulty reads as absent. So a caller reads all the
// fields that it wants, and asks for the status once before it trusts the result.

#ifndef FL_FORMATS_FLATBUFFER_H
#define FL_FORMATS_FLATBUFFER_H

#include "base/error.h"
#include "formats/bytes.h"

typedef enum fl_flat_fault {
    FL_FLAT_SOUND,
    FL_FLAT_OUT_OF_BOUNDS,
    FL_FLAT_MALFORMED,
    FL_FLAT_OVER_BUDGET,
} fl_flat_fault;

typedef struct fl_flatbuffer {
    fl_bytes bytes;
    size_t budget;  // The items that may still be decoded.
    fl_flat_fault fault;
    uint64_t fault_position;
} fl_flatbuffer;

// Fields are numbered from 0 in the schema's order. A union takes two: its tag, then its table.
typedef struct fl_flat_table {
    fl_flatbuffer *buffer;
    size_t position;
    const uint8_t *offsets;  // NULL if the table is absent, and then so are all its fields.
    size_t field_count;
} fl_flat_table;

typedef struct fl_flat_vector {
    fl_flatbuffer *buffer;
    const uint8_t *data;  // NULL if the vector is absent.
    size_t count;
    size_t width;
} fl_flat_vector;

fl_flatbuffer fl_flatbuffer_open(fl_bytes bytes);
fl_flat_table fl_flatbuffer_root(fl_flatbuffer *buffer);
fl_status fl_flatbuffer_status(fl_error *error, const fl_flatbuffer *buffer);

// Counts work that the caller is about to do against the budget.
bool fl_flatbuffer_spend(fl_flatbuffer *buffer, size_t items);

// The bytes at an absolute position, such as those that follow the FlatBuffer proper.
fl_bytes fl_flatbuffer_range(fl_flatbuffer *buffer, uint64_t position, uint64_t size);

static inline bool fl_flat_is_present(fl_flat_table table) {
    return table.offsets != NULL;
}

// An integer of `width` bytes. An absent unsigned or float field is 0.
int64_t fl_flat_signed(fl_flat_table table, int field, size_t width, int64_t fallback);
uint64_t fl_flat_unsigned(fl_flat_table table, int field, size_t width);
float fl_flat_float(fl_flat_table table, int field);

fl_flat_table fl_flat_child(fl_flat_table table, int field);

// NULL if absent.
const char *fl_flat_string(fl_flat_table table, int field);

// A vector of bytes. It is only pointed at, so it costs none of the budget.
fl_bytes fl_flat_bytes(fl_flat_table table, int field);

// A vector of scalars of `width` bytes each.
fl_flat_vector fl_flat_scalars(fl_flat_table table, int field, size_t width);

static inline fl_flat_vector fl_flat_tables(fl_flat_table table, int field) {
    return fl_flat_scalars(table, field, sizeof(uint32_t));
}

// These take an index below vector.count.
fl_flat_table fl_flat_table_at(fl_flat_vector vector, size_t index);
fl_bytes fl_flat_string_at(fl_flat_vector vector, size_t index);

static inline uint64_t fl_flat_unsigned_at(fl_flat_vector vector, size_t index) {
    return fl_read_unsigned(vector.data + index * vector.width, vector.width);
}

// Copies all the items to `items`, which is aligned for them as the vector need not be.
static inline void fl_flat_copy(fl_flat_vector vector, void *items) {
    if (vector.data) {
        memcpy(items, vector.data, vector.count * vector.width);
    }
}

#endif
