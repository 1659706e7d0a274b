// The transposition that packs a panel, in squares as wide as a vector.

#include "kernels/gemm/gemm.h"
#include "kernels/vector.h"

// The lanes of two vectors in turn, from the `i`th on.
#define TWO_PAIRS(i) (i), (i) + FL_LANES, (i) + 1, (i) + 1 + FL_LANES
#if FL_LANES == 16
#define BY_TURNS(i) TWO_PAIRS(i), TWO_PAIRS((i) + 2), TWO_PAIRS((i) + 4), TWO_PAIRS((i) + 6)
#elif FL_LANES == 8
#define BY_TURNS(i) TWO_PAIRS(i), TWO_PAIRS((i) + 2)
#else
#define BY_TURNS(i) TWO_PAIRS(i)
#endif

enum { HALF = FL_LANES / 2 };

// Shuffling the lines perfectly, log2(FL_LANES) times, transposes them.
FL_ALWAYS_INLINE void transpose_square(char *to, ptrdiff_t to_step, const char *from,
                                       ptrdiff_t from_step) {
    fl_int32s lines[FL_LANES];
    FL_UNROLL
    for (size_t i = 0; i < FL_LANES; i++, from += from_step) {
        memcpy(&lines[i], from, sizeof *lines);
    }
    FL_UNROLL
    for (int round = 0; round < __builtin_ctz(FL_LANES); round++) {
        fl_int32s shuffled[FL_LANES];
        FL_UNROLL
        for (size_t i = 0; i < HALF; i++) {
            shuffled[2 * i] = __builtin_shufflevector(lines[i], lines[HALF + i], BY_TURNS(0));
            shuffled[2 * i + 1] =
                __builtin_shufflevector(lines[i], lines[HALF + i], BY_TURNS(HALF));
        }
        FL_UNROLL
        for (size_t i = 0; i < FL_LANES; i++) {
            lines[i] = shuffled[i];
        }
    }
    FL_UNROLL
    for (size_t i = 0; i < FL_LANES; i++, to += to_step) {
        memcpy(to, &lines[i], sizeof *lines);
    }
}

// The last square along each axis overlaps the one before it.
static void transpose_words(char *to, const char *from, const fl_plane *plane) {
    const fl_loop columns = plane->columns;
    const fl_loop rows = plane->rows;
    if (columns.count < FL_LANES || rows.count < FL_LANES) {
        fl_transpose_plane(to, from, plane);
        return;
    }
    for (size_t left = 0; left < columns.count; left += FL_LANES) {
        const ptrdiff_t column = (ptrdiff_t)fl_min_size(left, columns.count - FL_LANES);
        for (size_t top = 0; top < rows.count; top += FL_LANES) {
            const ptrdiff_t row = (ptrdiff_t)fl_min_size(top, rows.count - FL_LANES);
            transpose_square(to + row * rows.to_step + column * columns.to_step, rows.to_step,
                             from + row * rows.from_step + column * columns.from_step,
                             columns.from_step);
        }
    }
}

void FL_VECTOR_NAME(fl_gemm_init_packing)(fl_gemm_weights *weights) {
    weights->transpose_words = transpose_words;
}
