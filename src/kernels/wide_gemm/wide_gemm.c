#include "kernels/wide_gemm/wide_gemm.h"

// The three indices are those of a sum and of its factors.
FL_ALWAYS_INLINE void multiply_add(const fl_wide_gemm *gemm, size_t at, size_t i, size_t j,
                                   const fl_wide_element element) {
    const void *left = gemm->left.data;
    const void *right = gemm->right.data;
    const double sign = gemm->subtracts ? -1 : 1;
    if (element == FL_WIDE_INT32) {
        ((uint32_t *)gemm->sums.data)[at] +=
            ((const uint32_t *)left)[i] * ((const uint32_t *)right)[j];
    } else if (element == FL_WIDE_INT64) {
        ((uint64_t *)gemm->sums.data)[at] +=
            ((const uint64_t *)left)[i] * ((const uint64_t *)right)[j];
    } else if (element == FL_WIDE_FLOAT64) {
        ((double *)gemm->sums.data)[at] +=
            sign * ((const double *)left)[i] * ((const double *)right)[j];
    } else {
        double *sum = (double *)gemm->sums.data + 2 * at;
        const double *a = (const double *)left + 2 * i;
        const double *b = (const double *)right + 2 * j;
        const double b_im = gemm->conjugates_right ? -b[1] : b[1];
        sum[0] += sign * (a[0] * b[0] - a[1] * b_im);
        sum[1] += sign * (a[0] * b_im + a[1] * b[0]);
    }
}

FL_ALWAYS_INLINE void multiply(const fl_wide_gemm gemm, const fl_wide_element element) {
    for (size_t row = 0; row < gemm.rows; row++) {
        for (size_t k = 0; k < gemm.depth; k++) {
            for (size_t column = 0; column < gemm.columns; column++) {
                multiply_add(&gemm, row * gemm.sums.row_step + column,
                             row * gemm.left.row_step + k * gemm.left.column_step,
                             k * gemm.right.row_step + column * gemm.right.column_step, element);
            }
        }
    }
}

void fl_wide_gemm_scalar(const fl_wide_gemm *gemm) {
    if (gemm->element == FL_WIDE_INT32) {
        multiply(*gemm, FL_WIDE_INT32);
    } else if (gemm->element == FL_WIDE_INT64) {
        multiply(*gemm, FL_WIDE_INT64);
    } else {
        multiply(*gemm, gemm->element);
    }
}

void fl_wide_gemm_init(fl_wide_gemm_kernels *kernels, fl_isa isa) {
    *kernels = (fl_wide_gemm_kernels){fl_wide_gemm_scalar};
    FL_INIT_VECTORS(fl_wide_gemm_init, isa, kernels);
}
