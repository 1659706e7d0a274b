#include "kernels/wide_gemm/wide_gemm.h"

#include <string.h>

#include "harness.h"

enum { TRIALS = 400 };

static size_t element_bytes(fl_wide_element element) {
    return element == FL_WIDE_INT32 ? 4 : element == FL_WIDE_COMPLEX128 ? 16 : 8;
}

static size_t matrix_bytes(fl_wide_element element, fl_strided_matrix matrix, size_t rows,
                           size_t columns) {
    const size_t last = (rows - 1) * matrix.row_step + (columns - 1) * matrix.column_step;
    return (last + 1) * element_bytes(element);
}

// The floats are whole numbers, whose sums are exact in any order.
static fl_strided_matrix random_matrix(fl_wide_element element, size_t rows, size_t columns,
                                       bool is_transposed) {
    fl_strided_matrix matrix = {NULL, (is_transposed ? rows : columns) + random_size(0, 1), 1};
    matrix = is_transposed ? fl_transposed(matrix) : matrix;
    const size_t bytes = matrix_bytes(element, matrix, rows, columns);
    matrix.data = random_bytes(bytes);
    for (size_t i = 0; element <= FL_WIDE_COMPLEX128 && i < bytes / sizeof(double); i++) {
        ((double *)matrix.data)[i] = random_int(-999, 999);
    }
    return matrix;
}

static size_t random_side(size_t most) {
    return random_size(1, random_size(0, 2) == 0 ? 3 : most);
}

static void check_product(fl_wide_gemm_kernel *tuned) {
    fl_wide_gemm gemm = {(fl_wide_element)random_int(FL_WIDE_FLOAT64, FL_WIDE_INT64),
                         random_side(14), random_side(random_size(0, 9) ? 20 : 600),
                         random_side(40)};
    begin_trial("wide product %d of %zu by %zu by %zu", (int)gemm.element, gemm.rows, gemm.depth,
                gemm.columns);
    gemm.sums = random_matrix(gemm.element, gemm.rows, gemm.columns, false);
    gemm.left = random_matrix(gemm.element, gemm.rows, gemm.depth, random_size(0, 1));
    gemm.right = random_matrix(gemm.element, gemm.depth, gemm.columns, random_size(0, 1));
    gemm.subtracts = gemm.element <= FL_WIDE_COMPLEX128 && random_size(0, 1);
    gemm.conjugates_right = gemm.element <= FL_WIDE_COMPLEX128 && random_size(0, 1);

    const size_t bytes = matrix_bytes(gemm.element, gemm.sums, gemm.rows, gemm.columns);
    fl_wide_gemm reference = gemm;
    reference.sums.data = memcpy(guarded(bytes), gemm.sums.data, bytes);
    tuned(&gemm);
    fl_wide_gemm_scalar(&reference);
    expect_same_bytes(gemm.sums.data, reference.sums.data, bytes);
}

void check_wide_gemm(fl_isa isa) {
    fl_wide_gemm_kernels tuned;
    fl_wide_gemm_init(&tuned, isa);
    for (int trial = 0; trial < TRIALS; trial++) {
        check_product(tuned.multiply);
    }
}
