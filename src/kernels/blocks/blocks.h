// The inner loops of copying, gathering and packing. They move blocks of bytes, with a loop of its
// own for each size of cell, and check nothing. Source and destination do not overlap.

#ifndef FL_KERNELS_BLOCKS_BLOCKS_H
#define FL_KERNELS_BLOCKS_BLOCKS_H

#include "base/common.h"

// One loop of a copy, with its steps in bytes.
typedef struct fl_loop {
    size_t count;
    ptrdiff_t to_step;
    ptrdiff_t from_step;
} fl_loop;

// Rows of blocks.
typedef struct fl_plane {
    size_t block_bytes;
    fl_loop columns;
    fl_loop rows;
} fl_plane;

// The side of the tiles that a transposition works through, in blocks.
enum { FL_TRANSPOSE_TILE = 32 };

void fl_move_plane(char *to, const char *from, const fl_plane *plane);

// For a plane whose columns are adjacent in `to` and whose rows are adjacent in `from`.
void fl_transpose_plane(char *to, const char *from, const fl_plane *plane);

// Lines up the blocks that begin at these offsets in `from`.
void fl_pick_blocks(char *to, const char *from, const size_t *offsets, size_t count,
                    size_t block_bytes);

// About how long a block takes, for fl_grain.
static inline size_t fl_block_cycles(size_t block_bytes) {
    return 1 + block_bytes / 16;
}

#endif
