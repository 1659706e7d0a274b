// What the AVX2 kernels that sift rows, and that multiply them, have in common.
//
// A quad is four steps of the depth. For each group of two quads, a panel has four vectors: both
// quads of its first eight columns, and then both of the others.

#ifndef FL_KERNELS_GEMM_SIFTED_AVX2_H
#define FL_KERNELS_GEMM_SIFTED_AVX2_H

#include "kernels/gemm/sifted.h"
#include "kernels/gemm/tile_avx2.h"

enum {
    QUAD = 4,
    VECTOR_BYTES = 32,
    HALF_BYTES = 2 * VECTOR_BYTES,  // Of a group.
    FLOOR_SHIFT = 2,                // Any four bytes that are shifted so far make a sum that fits.
};

// A quad that was too large. Its lowest bits stay in the row, and these are the halves of the rest.
typedef struct fl_outlier {
    uint32_t halves;
    int32_t opens_row;  // Negative for the first outlier of its row.
    uint32_t start;     // 1 more than the row.
    uint32_t offset;    // Of its first weights in a panel.
} fl_outlier;

// The head of the scratch.
typedef struct fl_sifted_rows {
    bool is_widened;
    uint8_t *floors;  // Shifted, or NULL.
    uint8_t *bytes;
    fl_outlier *outliers;
    size_t outlier_count;
    fl_sums (*starts)[VECTORS];  // The bias of a panel, and then that plus each row's outliers.
    uint32_t *start_of;          // Each row: 0 if it has no outliers.
    uint32_t *terms;             // What the weights' zero point adds to each row.

    // For the kernel of widened rows.
    const void **widened;
    void *panel;
    void *scratch;
} fl_sifted_rows;

size_t fl_sifted_scratch_avx2(size_t rows, size_t depth);
void fl_sifted_arrange_avx2(const fl_gemm *gemm, const fl_sieve *sieve);
void fl_sift_avx2(const fl_gemm *gemm, const fl_sieve *sieve);

#endif
