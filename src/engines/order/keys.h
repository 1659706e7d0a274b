// Puts the elements of every real type, and bools, in one order.

#ifndef FL_ENGINES_ORDER_KEYS_H
#define FL_ENGINES_ORDER_KEYS_H

#include "engines/convert.h"
#include "kernels/reduce/reduce.h"

enum { FL_TYPES_ORDERED = FL_TYPES_REAL | FL_TYPE(Bool) };

typedef enum fl_order {
    FL_LARGEST_FIRST,
    FL_SMALLEST_FIRST,
} fl_order;

// Gives at most FL_BLOCK elements a key each, in keys->uints. A larger key comes earlier, and equal
// values have equal keys. NaN comes last in either order, with the key 0.
void fl_order_keys(fl_order order, TfLiteType type, fl_block *keys, const void *from, size_t count);

// Flipping these bits of an int8 or a uint8 makes the best the largest.
static inline uint8_t fl_byte_flips(fl_order order, TfLiteType type) {
    return (type == kTfLiteInt8 ? 0x80 : 0) ^ (order == FL_SMALLEST_FIRST ? 0xFF : 0);
}

#endif
