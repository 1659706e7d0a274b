// Laying out arrays in one block, each on a cache line. A size that overflows stays too large.

#ifndef FL_BASE_SCRATCH_H
#define FL_BASE_SCRATCH_H

#include "base/common.h"

// The room that an array takes.
static inline size_t fl_scratch_size(size_t count, size_t size) {
    return fl_size_add(fl_size_mul(count, size), FL_CACHE_LINE - 1) / FL_CACHE_LINE * FL_CACHE_LINE;
}

// Adds an array to a block of `*bytes`, and returns its offset.
static inline size_t fl_claim(size_t *bytes, size_t count, size_t size) {
    const size_t offset = *bytes;
    *bytes = fl_size_add(offset, fl_scratch_size(count, size));
    return offset;
}

#endif
