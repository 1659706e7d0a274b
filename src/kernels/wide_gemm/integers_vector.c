// Products of integers, in tiles that read both factors where they lie.

#include "kernels/vector.h"
#include "kernels/wide_gemm/wide_gemm.h"

typedef uint32_t words __attribute__((vector_size(sizeof(fl_floats))));
typedef uint64_t longs __attribute__((vector_size(sizeof(fl_floats))));

enum {
    ROWS = 4,
    VECTORS = 2,
    WIDTH = VECTORS * sizeof(words),  // In bytes.
    PANEL_DEPTH = 64,                 // The lines of a panel stay cached for all the rows.
};

// Both hold integers of `size` bytes.
FL_ALWAYS_INLINE words add(words a, words b, const size_t size) {
    return size == sizeof(uint32_t) ? a + b : (words)((longs)a + (longs)b);
}

FL_ALWAYS_INLINE words scale(words terms, const char *factor, const size_t size) {
    return size == sizeof(uint32_t) ? terms * *(const uint32_t *)factor
                                    : (words)((longs)terms * *(const uint64_t *)factor);
}

FL_ALWAYS_INLINE char *element_at(fl_strided_matrix matrix, size_t row, size_t column,
                                  const size_t size) {
    return (char *)matrix.data + (row * matrix.row_step + column * matrix.column_step) * size;
}

FL_ALWAYS_INLINE words load(const char *from, size_t vector) {
    return (words)fl_load((const float *)from + vector * FL_LANES);
}

// Adds the terms from step `begin` to `end - 1`.
FL_ALWAYS_INLINE void add_tile(const fl_wide_gemm *gemm, size_t top, size_t column, size_t begin,
                               size_t end, const size_t rows, const size_t size) {
    words sums[ROWS * VECTORS] = {0};
    for (size_t k = begin; k < end; k++) {
        const char *right = element_at(gemm->right, k, column, size);
        FL_UNROLL
        for (size_t i = 0; i < rows * VECTORS; i++) {
            const char *factor = element_at(gemm->left, top + i / VECTORS, k, size);
            sums[i] = add(sums[i], scale(load(right, i % VECTORS), factor, size), size);
        }
    }
    FL_UNROLL
    for (size_t i = 0; i < rows * VECTORS; i++) {
        char *to = element_at(gemm->sums, top + i / VECTORS, column, size);
        fl_store((float *)to + i % VECTORS * FL_LANES,
                 (fl_floats)add(load(to, i % VECTORS), sums[i], size));
    }
}

FL_ALWAYS_INLINE void multiply(fl_wide_gemm gemm, const size_t size) {
    const size_t whole = gemm.columns - gemm.columns % (WIDTH / size);
    for (size_t k = 0; k < gemm.depth; k += PANEL_DEPTH) {
        const size_t end = fl_min_size(k + PANEL_DEPTH, gemm.depth);
        for (size_t column = 0; column < whole; column += WIDTH / size) {
            size_t top = 0;
            for (; top + ROWS <= gemm.rows; top += ROWS) {
                add_tile(&gemm, top, column, k, end, ROWS, size);
            }
            for (; top < gemm.rows; top++) {
                add_tile(&gemm, top, column, k, end, 1, size);
            }
        }
    }
    if (whole < gemm.columns) {
        fl_wide_gemm rest = gemm;
        rest.sums.data = element_at(gemm.sums, 0, whole, size);
        rest.right.data = element_at(gemm.right, 0, whole, size);
        rest.columns -= whole;
        fl_wide_gemm_scalar(&rest);
    }
}

void FL_VECTOR_NAME(fl_wide_gemm_integers)(const fl_wide_gemm *gemm) {
    if (gemm->element == FL_WIDE_INT32) {
        multiply(*gemm, sizeof(uint32_t));
    } else {
        multiply(*gemm, sizeof(uint64_t));
    }
}
