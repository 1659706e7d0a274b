#include "kernels/blocks/blocks.h"

#include <string.h>

enum { VECTOR_BYTES = 16 };

typedef uint8_t vector8 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t vector16 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t vector32 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t vector64 __attribute__((vector_size(VECTOR_BYTES)));

#if defined(__clang__)
#define SHUFFLE(type, a, b, ...) \
    (vector8) __builtin_shufflevector((type)(a), (type)(b), __VA_ARGS__)
#else
#define SHUFFLE(type, a, b, ...) \
    (vector8) __builtin_shuffle((type)(a), (type)(b), (type){__VA_ARGS__})
#endif

// Covers from `width` to twice as many bytes, with two moves that may overlap.
FL_ALWAYS_INLINE void move_ends(char *restrict to, const char *restrict from, size_t bytes,
                                size_t width) {
    memcpy(to, from, width);
    memcpy(to + bytes - width, from + bytes - width, width);
}

// Short blocks of any size are spared a call. Where `bytes` is constant, one move remains.
FL_ALWAYS_INLINE void move_block(char *restrict to, const char *restrict from, size_t bytes) {
    if (bytes > 64) {
        memcpy(to, from, bytes);
    } else if (bytes > 32) {
        move_ends(to, from, bytes, 32);
    } else if (bytes >= 16) {
        move_ends(to, from, bytes, 16);
    } else if (bytes >= 8) {
        move_ends(to, from, bytes, 8);
    } else if (bytes >= 4) {
        move_ends(to, from, bytes, 4);
    } else if (bytes >= 2) {
        move_ends(to, from, bytes, 2);
    } else {
        *to = *from;
    }
}

FL_ALWAYS_INLINE void move_rows(char *restrict to, const char *restrict from, fl_loop rows,
                                fl_loop columns, size_t bytes) {
    for (ptrdiff_t row = 0; row < (ptrdiff_t)rows.count; row++) {
        for (ptrdiff_t column = 0; column < (ptrdiff_t)columns.count; column++) {
            move_block(to + row * rows.to_step + column * columns.to_step,
                       from + row * rows.from_step + column * columns.from_step, bytes);
        }
    }
}

// Filling, reversing and halving get constant steps, with which the compiler vectorises them.
FL_ALWAYS_INLINE void move_cells(char *to, const char *from, const fl_plane *plane, size_t bytes) {
    const fl_loop columns = plane->columns;
    const ptrdiff_t step = (ptrdiff_t)bytes;
    if (columns.to_step == step && columns.from_step == 0) {
        move_rows(to, from, plane->rows, (fl_loop){columns.count, step, 0}, bytes);
    } else if (columns.to_step == step && columns.from_step == -step) {
        move_rows(to, from, plane->rows, (fl_loop){columns.count, step, -step}, bytes);
    } else if (columns.to_step == step && columns.from_step == 2 * step && bytes <= 4) {
        move_rows(to, from, plane->rows, (fl_loop){columns.count, step, 2 * step}, bytes);
    } else {
        move_rows(to, from, plane->rows, columns, bytes);
    }
}

void fl_move_plane(char *to, const char *from, const fl_plane *plane) {
    switch (plane->block_bytes) {
    case 1:
        move_cells(to, from, plane, 1);
        break;
    case 2:
        move_cells(to, from, plane, 2);
        break;
    case 4:
        move_cells(to, from, plane, 4);
        break;
    case 8:
        move_cells(to, from, plane, 8);
        break;
    case 16:
        move_cells(to, from, plane, 16);
        break;
    default:
        move_rows(to, from, plane->rows, plane->columns, plane->block_bytes);
    }
}

// Interleaves the cells of `a` and `b`.
FL_ALWAYS_INLINE void interleave(vector8 a, vector8 b, size_t bytes, vector8 result[2]) {
    if (bytes == 8) {
        result[0] = SHUFFLE(vector64, a, b, 0, 2);
        result[1] = SHUFFLE(vector64, a, b, 1, 3);
    } else if (bytes == 4) {
        result[0] = SHUFFLE(vector32, a, b, 0, 4, 1, 5);
        result[1] = SHUFFLE(vector32, a, b, 2, 6, 3, 7);
    } else if (bytes == 2) {
        result[0] = SHUFFLE(vector16, a, b, 0, 8, 1, 9, 2, 10, 3, 11);
        result[1] = SHUFFLE(vector16, a, b, 4, 12, 5, 13, 6, 14, 7, 15);
    } else {
        result[0] = SHUFFLE(vector8, a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        result[1] =
            SHUFFLE(vector8, a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    }
}

// A square that is one vector wide. Shuffling its lines perfectly, log2(side) times, transposes it.
FL_ALWAYS_INLINE void transpose_square(char *to, ptrdiff_t to_step, const char *from,
                                       ptrdiff_t from_step, size_t bytes) {
    const ptrdiff_t side = (ptrdiff_t)(VECTOR_BYTES / bytes);
    vector8 lines[VECTOR_BYTES];
    for (ptrdiff_t i = 0; i < side; i++) {
        memcpy(&lines[i], from + i * from_step, VECTOR_BYTES);
    }
    for (int round = 0; round < __builtin_ctz((unsigned)side); round++) {
        vector8 shuffled[VECTOR_BYTES];
        for (ptrdiff_t i = 0; i < side / 2; i++) {
            interleave(lines[i], lines[side / 2 + i], bytes, &shuffled[2 * i]);
        }
        for (ptrdiff_t i = 0; i < side; i++) {
            lines[i] = shuffled[i];
        }
    }
    for (ptrdiff_t i = 0; i < side; i++) {
        memcpy(to + i * to_step, &lines[i], VECTOR_BYTES);
    }
}

// Moves a tile from this row and column on, block by block. What is left is often thin, so its
// longer side becomes the inner loop.
static void move_corner(char *to, const char *from, fl_plane tile, size_t row, size_t column) {
    const fl_loop rows = {tile.rows.count - row, tile.rows.to_step, tile.rows.from_step};
    const fl_loop columns = {tile.columns.count - column, tile.columns.to_step,
                             tile.columns.from_step};
    if (rows.count == 0 || columns.count == 0) {
        return;
    }
    tile.columns = columns.count >= rows.count ? columns : rows;
    tile.rows = columns.count >= rows.count ? rows : columns;
    fl_move_plane(to + (ptrdiff_t)row * rows.to_step + (ptrdiff_t)column * columns.to_step,
                  from + (ptrdiff_t)row * rows.from_step + (ptrdiff_t)column * columns.from_step,
                  &tile);
}

FL_ALWAYS_INLINE void transpose_cells(char *to, const char *from, fl_plane tile, size_t bytes) {
    const size_t side = VECTOR_BYTES / bytes;
    const size_t rows = tile.rows.count / side * side;
    const size_t columns = tile.columns.count / side * side;
    const ptrdiff_t to_step = tile.rows.to_step;
    const ptrdiff_t from_step = tile.columns.from_step;
    for (size_t row = 0; row < rows; row += side) {
        for (size_t column = 0; column < columns; column += side) {
            transpose_square(to + (ptrdiff_t)row * to_step + column * bytes, to_step,
                             from + (ptrdiff_t)column * from_step + row * bytes, from_step, bytes);
        }
    }
    move_corner(to, from, tile, rows, 0);
    tile.rows.count = rows;
    move_corner(to, from, tile, 0, columns);
}

static void transpose_tile(char *to, const char *from, fl_plane tile) {
    switch (tile.block_bytes) {
    case 1:
        transpose_cells(to, from, tile, 1);
        break;
    case 2:
        transpose_cells(to, from, tile, 2);
        break;
    case 4:
        transpose_cells(to, from, tile, 4);
        break;
    case 8:
        transpose_cells(to, from, tile, 8);
        break;
    default:
        move_corner(to, from, tile, 0, 0);
    }
}

void fl_transpose_plane(char *to, const char *from, const fl_plane *plane) {
    const size_t bytes = plane->block_bytes;
    fl_plane tile = *plane;
    for (size_t row = 0; row < plane->rows.count; row += FL_TRANSPOSE_TILE) {
        tile.rows.count = fl_min_size(plane->rows.count - row, FL_TRANSPOSE_TILE);
        for (size_t column = 0; column < plane->columns.count; column += FL_TRANSPOSE_TILE) {
            tile.columns.count = fl_min_size(plane->columns.count - column, FL_TRANSPOSE_TILE);
            transpose_tile(to + (ptrdiff_t)row * tile.rows.to_step + column * bytes,
                           from + (ptrdiff_t)column * tile.columns.from_step + row * bytes, tile);
        }
    }
}

FL_ALWAYS_INLINE void pick(char *restrict to, const char *restrict from, const size_t *offsets,
                           size_t count, size_t bytes) {
    for (size_t i = 0; i < count; i++) {
        move_block(to + i * bytes, from + offsets[i], bytes);
    }
}

void fl_pick_blocks(char *to, const char *from, const size_t *offsets, size_t count,
                    size_t block_bytes) {
    switch (block_bytes) {
    case 1:
        pick(to, from, offsets, count, 1);
        break;
    case 2:
        pick(to, from, offsets, count, 2);
        break;
    case 4:
        pick(to, from, offsets, count, 4);
        break;
    case 8:
        pick(to, from, offsets, count, 8);
        break;
    default:
        pick(to, from, offsets, count, block_bytes);
    }
}
