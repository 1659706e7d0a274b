#include "engines/linalg/reflector.h"

#include <math.h>
#include <string.h>

#include "base/cancellation.h"
#include "engines/linalg/wide_product.h"

static fl_row vector_of(fl_reflector reflector) {
    return fl_matrix_row(reflector.store, reflector.row, 1 + reflector.first);
}

static fl_scalar tau_of(fl_reflector reflector) {
    return fl_matrix_get(reflector.store, reflector.row, 0);
}

// The place of the vector holds the row to be reflected.
static double complete(fl_reflector reflector) {
    // Nothing beside a normalised matrix, yet well above where squares underflow.
    static const double negligible = 1e-280;
    const fl_row vector = vector_of(reflector);
    const fl_row tail = fl_matrix_row(reflector.store, reflector.row, 2 + reflector.first);
    const fl_scalar head = fl_row_get(vector, 0);
    const double rest = fl_row_squared_norm(tail) + cimag(head) * cimag(head);
    double left = creal(head);
    fl_scalar tau = 0;
    if (!(rest < negligible)) {
        left = sqrt(left * left + rest) * (left >= 0 ? -1 : 1);
        tau = fl_quotient(left - conj(head), left);
        fl_row_divide(tail, head - left);
    }
    fl_row_set(vector, 0, 1);
    fl_matrix_set(reflector.store, reflector.row, 0, tau);
    return left;
}

static fl_strided_matrix as_matrix(fl_row row) {
    return (fl_strided_matrix){row.data, row.length, 1};
}

// Takes the product of a column and a row from a corner of `a`.
static void subtract_outer(const fl_env *env, const fl_matrix *a, fl_strided_matrix corner,
                           fl_row column, fl_row row) {
    fl_add_product(
        env, &(fl_wide_gemm){fl_matrix_element(a), column.length, 1, row.length, corner,
                             fl_transposed(as_matrix(column)), as_matrix(row), .subtracts = true});
}

void fl_reflect_left(fl_reflector reflector, const fl_matrix *a, size_t column, fl_row spare) {
    const fl_row vector = vector_of(reflector);
    const fl_strided_matrix corner = fl_matrix_corner(a, reflector.first, column);
    if (tau_of(reflector) == 0) {
        return;
    }
    spare.length = a->columns - column;
    fl_row_fill(spare, 0);
    fl_add_product(reflector.env,
                   &(fl_wide_gemm){fl_matrix_element(a), 1, vector.length, spare.length,
                                   as_matrix(spare), as_matrix(vector), corner});
    fl_row_multiply(spare, conj(tau_of(reflector)));
    fl_row_conjugate(vector);
    subtract_outer(reflector.env, a, corner, vector, spare);
    fl_row_conjugate(vector);
}

// A few at a time, so that they stay in the cache.
static void reflect_rows(fl_reflector reflector, fl_scalar tau, const fl_matrix *a, size_t row) {
    enum { ROWS = 8 };
    const fl_row vector = vector_of(reflector);
    for (; tau != 0 && row < a->rows; row += ROWS) {
        double parts[2 * ROWS] = {0};
        const fl_row dots = {parts, fl_min_size(ROWS, a->rows - row), a->is_complex};
        const fl_strided_matrix corner = fl_matrix_corner(a, row, reflector.first);
        fl_add_product(
            reflector.env,
            &(fl_wide_gemm){fl_matrix_element(a), 1, vector.length, dots.length, as_matrix(dots),
                            as_matrix(vector), fl_transposed(corner), .conjugates_right = true});
        fl_row_conjugate(dots);
        fl_row_multiply(dots, tau);
        subtract_outer(reflector.env, a, corner, dots, vector);
    }
}

void fl_reflect_right(fl_reflector reflector, const fl_matrix *a, size_t row) {
    reflect_rows(reflector, tau_of(reflector), a, row);
}

double fl_reflect_column(fl_reflector reflector, const fl_matrix *a, size_t column, fl_row spare) {
    const fl_row vector = vector_of(reflector);
    for (size_t i = 0; i < vector.length; i++) {
        fl_row_set(vector, i, conj(fl_matrix_get(a, reflector.first + i, column)));
    }
    const double left = complete(reflector);
    fl_reflect_left(reflector, a, column + 1, spare);
    return left;
}

double fl_reflect_row(fl_reflector reflector, const fl_matrix *a, size_t row) {
    const fl_row vector = vector_of(reflector);
    memcpy(vector.data, fl_matrix_row(a, row, reflector.first).data,
           fl_doubles(vector.length, vector.is_complex) * sizeof(double));
    const double left = complete(reflector);
    fl_reflect_right(reflector, a, row + 1);
    return left;
}

// From the last to the first, so that each has only a corner to change.
void fl_expand_reflectors(const fl_env *env, const fl_matrix *store, size_t shift,
                          const fl_matrix *basis) {
    fl_matrix_set_ones(basis);
    for (size_t row = store->rows; row > 0 && !fl_should_stop(env); row--) {
        const fl_reflector reflector = {env, store, row - 1, row - 1 + shift};
        reflect_rows(reflector, conj(tau_of(reflector)), basis, reflector.first);
    }
}
