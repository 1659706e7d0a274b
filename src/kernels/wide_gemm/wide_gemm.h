// Matrix products in the types that the GEMM lacks. The factors are read where they lie.

#ifndef FL_KERNELS_WIDE_GEMM_WIDE_GEMM_H
#define FL_KERNELS_WIDE_GEMM_WIDE_GEMM_H

#include "base/common.h"
#include "kernels/dispatch.h"

// Integers wrap, so they may have a sign or none.
typedef enum fl_wide_element {
    FL_WIDE_FLOAT64,
    FL_WIDE_COMPLEX128,
    FL_WIDE_INT32,
    FL_WIDE_INT64,
} fl_wide_element;

// The steps count elements.
typedef struct fl_strided_matrix {
    void *data;
    size_t row_step;
    size_t column_step;
} fl_strided_matrix;

static inline fl_strided_matrix fl_transposed(fl_strided_matrix matrix) {
    return (fl_strided_matrix){matrix.data, matrix.column_step, matrix.row_step};
}

// Adds left * right to the sums, which share no element with either and have adjacent columns.
typedef struct fl_wide_gemm {
    fl_wide_element element;
    size_t rows;
    size_t depth;
    size_t columns;
    fl_strided_matrix sums;
    fl_strided_matrix left;
    fl_strided_matrix right;
    bool subtracts;  // These two are not for integers.
    bool conjugates_right;
} fl_wide_gemm;

typedef void fl_wide_gemm_kernel(const fl_wide_gemm *gemm);

typedef struct fl_wide_gemm_kernels {
    fl_wide_gemm_kernel *multiply;
} fl_wide_gemm_kernels;

void fl_wide_gemm_init(fl_wide_gemm_kernels *kernels, fl_isa isa);
FL_DECLARE_VECTORS(fl_wide_gemm_init, fl_wide_gemm_kernels *kernels);

// For integers, if the columns of the right factor are adjacent.
FL_DECLARE_VECTORS(fl_wide_gemm_integers, const fl_wide_gemm *gemm);

// The reference, which tuned kernels use for the integers that their vectors do not suit.
fl_wide_gemm_kernel fl_wide_gemm_scalar;

#endif
