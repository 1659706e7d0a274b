// Hands out offsets in a buffer that does not exist yet, and learns how large it must be.

#ifndef FL_COMPILER_ARENA_H
#define FL_COMPILER_ARENA_H

#include "base/common.h"

typedef struct fl_gap {
    size_t offset;
    size_t bytes;
} fl_gap;

// Beyond so many the smallest is forgotten, or planning a very wide graph would be quadratic.
enum { FL_MAX_GAPS = 128 };

// Starts zeroed.
typedef struct fl_arena {
    fl_gap gaps[FL_MAX_GAPS];  // In order, and never touching.
    size_t gap_count;
    size_t size;  // SIZE_MAX once it has overflowed.
} fl_arena;

size_t fl_arena_take(fl_arena *arena, size_t bytes);
void fl_arena_give_back(fl_arena *arena, size_t offset, size_t bytes);

#endif
