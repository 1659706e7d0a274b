// Making a system triangular, and solving it.

#include <math.h>

#include "engines/linalg/factor.h"

// A NaN counts as the largest.
static size_t find_pivot(const fl_matrix *a, size_t column) {
    size_t pivot = column;
    double most = 0;
    for (size_t row = column; row < a->rows && !isnan(most); row++) {
        const fl_scalar value = fl_matrix_get(a, row, column);
        const double size = a->is_complex ? cabs(value) : fabs(creal(value));
        if (!(size <= most)) {
            most = size;
            pivot = row;
        }
    }
    return pivot;
}

double fl_eliminate(const fl_env *env, const fl_matrix *a, const fl_matrix *b) {
    double sign = 1;
    for (size_t k = 0; k < a->rows && !env->cancelled; k++) {
        const size_t chosen = find_pivot(a, k);
        if (chosen != k) {
            fl_row_swap(fl_matrix_row(a, k, k), fl_matrix_row(a, chosen, k));
            fl_row_swap(fl_matrix_row(b, k, 0), fl_matrix_row(b, chosen, 0));
            sign = -sign;
        }
        const fl_scalar pivot = fl_matrix_get(a, k, k);
        for (size_t row = k + 1; pivot != 0 && row < a->rows; row++) {
            const fl_scalar factor = -fl_quotient(fl_matrix_get(a, row, k), pivot);
            fl_row_add(fl_matrix_row(a, row, k + 1), factor, fl_matrix_row(a, k, k + 1));
            fl_row_add(fl_matrix_row(b, row, 0), factor, fl_matrix_row(b, k, 0));
        }
    }
    return sign;
}

void fl_substitute(const fl_env *env, const fl_matrix *a, bool is_lower, const fl_matrix *b) {
    for (size_t solved = 0; solved < a->rows && !env->cancelled; solved++) {
        const size_t row = is_lower ? solved : a->rows - 1 - solved;
        const size_t first = is_lower ? 0 : row + 1;
        const fl_row unknown = fl_matrix_row(b, row, 0);
        for (size_t k = first; k < first + solved; k++) {
            fl_row_add(unknown, -fl_matrix_get(a, row, k), fl_matrix_row(b, k, 0));
        }
        fl_row_divide(unknown, fl_matrix_get(a, row, row));
    }
}

static fl_row row_start(const fl_matrix *matrix, size_t row, size_t length) {
    fl_row start = fl_matrix_row(matrix, row, 0);
    start.length = length;
    return start;
}

// What the columns before it leave of an element.
static fl_scalar remainder_at(const fl_matrix *a, const fl_matrix *lower, size_t row,
                              size_t column) {
    return fl_matrix_get(a, row, column) -
           fl_row_dot(row_start(lower, row, column), row_start(lower, column, column));
}

void fl_cholesky(const fl_env *env, const fl_matrix *a, const fl_matrix *lower) {
    bool is_definite = true;
    for (size_t row = 0; row < a->rows && is_definite && !env->cancelled; row++) {
        for (size_t column = 0; column < row; column++) {
            const fl_scalar diagonal = fl_matrix_get(lower, column, column);
            fl_matrix_set(lower, row, column,
                          fl_quotient(remainder_at(a, lower, row, column), diagonal));
        }
        const double square = creal(remainder_at(a, lower, row, row));
        is_definite = !(square <= 0);
        fl_matrix_set(lower, row, row, sqrt(square));
    }
    for (size_t row = 0; row < a->rows && !is_definite; row++) {
        fl_row_fill(row_start(lower, row, row + 1), NAN);
    }
}
