// Making a system triangular, and solving it.

#include <math.h>

#include "base/cancellation.h"
#include "engines/linalg/factor.h"
#include "engines/linalg/wide_product.h"

// The rows of a band affect the later ones all at once, as a product of matrices.
enum { BAND = 18 };

// From `begin` to `end - 1`.
typedef struct range {
    size_t begin;
    size_t end;
} range;

// Takes multiples of the rows `sources` from the rows `targets`, within some columns of `b`. Each
// factor is the element of `a` in the target's row and the source's column.
static void subtract_rows(const fl_env *env, const fl_matrix *a, range targets, range sources,
                          const fl_matrix *b, range columns) {
    if (targets.begin == targets.end || sources.begin == sources.end) {
        return;
    }
    fl_add_product(env, &(fl_wide_gemm){
                            .element = fl_matrix_element(a),
                            .rows = targets.end - targets.begin,
                            .depth = sources.end - sources.begin,
                            .columns = columns.end - columns.begin,
                            .sums = fl_matrix_corner(b, targets.begin, columns.begin),
                            .left = fl_matrix_corner(a, targets.begin, sources.begin),
                            .right = fl_matrix_corner(b, sources.begin, columns.begin),
                            .subtracts = true,
                        });
}

// Below the diagonal of `from`, into the same places of `to`.
static void divide_column(const fl_matrix *to, const fl_matrix *from, size_t column,
                          fl_scalar divisor) {
    for (size_t row = column + 1; row < from->rows; row++) {
        fl_matrix_set(to, row, column, fl_quotient(fl_matrix_get(from, row, column), divisor));
    }
}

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

// Works on the columns of the band alone, and leaves the factors where it would make zeros.
static double eliminate_band(const fl_env *env, const fl_matrix *a, range band,
                             const fl_matrix *b) {
    double sign = 1;
    for (size_t k = band.begin; k < band.end; k++) {
        const size_t chosen = find_pivot(a, k);
        if (chosen != k) {
            fl_row_swap(fl_matrix_row(a, k, band.begin), fl_matrix_row(a, chosen, band.begin));
            fl_row_swap(fl_matrix_row(b, k, 0), fl_matrix_row(b, chosen, 0));
            sign = -sign;
        }
        const fl_scalar pivot = fl_matrix_get(a, k, k);
        if (pivot != 0) {
            divide_column(a, a, k, pivot);
            subtract_rows(env, a, (range){k + 1, a->rows}, (range){k, k + 1}, a,
                          (range){k + 1, band.end});
        }
    }
    return sign;
}

// Does the same to the columns of `b` from `first` on.
static void follow_band(const fl_env *env, const fl_matrix *a, range band, const fl_matrix *b,
                        size_t first) {
    const range columns = {first, b->columns};
    for (size_t k = band.begin + 1; k < band.end && first < b->columns; k++) {
        subtract_rows(env, a, (range){k, k + 1}, (range){band.begin, k}, b, columns);
    }
    subtract_rows(env, a, (range){band.end, a->rows}, band, b, columns);
}

double fl_eliminate(const fl_env *env, const fl_matrix *a, const fl_matrix *b) {
    double sign = 1;
    for (size_t first = 0; first < a->rows && !fl_should_stop(env); first += BAND) {
        const range band = {first, fl_min_size(first + BAND, a->rows)};
        sign *= eliminate_band(env, a, band, b);
        follow_band(env, a, band, a, band.end);
        follow_band(env, a, band, b, 0);
    }
    return sign;
}

// The rows that a substitution solves in these steps.
static range rows_of(const fl_matrix *a, bool is_lower, size_t begin, size_t end) {
    return is_lower ? (range){begin, end} : (range){a->rows - end, a->rows - begin};
}

void fl_substitute(const fl_env *env, const fl_matrix *a, bool is_lower, const fl_matrix *b) {
    const range columns = {0, b->columns};
    for (size_t first = 0; first < a->rows && !fl_should_stop(env); first += BAND) {
        const size_t end = fl_min_size(first + BAND, a->rows);
        subtract_rows(env, a, rows_of(a, is_lower, first, end), rows_of(a, is_lower, 0, first), b,
                      columns);
        for (size_t step = first; step < end; step++) {
            const range row = rows_of(a, is_lower, step, step + 1);
            subtract_rows(env, a, row, rows_of(a, is_lower, first, step), b, columns);
            fl_row_divide(fl_matrix_row(b, row.begin, 0), fl_matrix_get(a, row.begin, row.begin));
        }
    }
}

void fl_cholesky(const fl_env *env, const fl_matrix *a, const fl_matrix *lower) {
    bool is_definite = true;
    for (size_t k = 0; k < a->rows && is_definite && !fl_should_stop(env); k++) {
        const fl_strided_matrix known = fl_matrix_corner(lower, k, 0);
        fl_add_product(env, &(fl_wide_gemm){fl_matrix_element(a), a->rows - k, k, 1,
                                            fl_matrix_corner(a, k, k), known, fl_transposed(known),
                                            .subtracts = true, .conjugates_right = true});
        const double square = creal(fl_matrix_get(a, k, k));
        is_definite = !(square <= 0);
        fl_matrix_set(lower, k, k, sqrt(square));
        divide_column(lower, a, k, sqrt(square));
    }
    for (size_t row = 0; row < a->rows && !is_definite; row++) {
        fl_row_fill((fl_row){fl_matrix_row(lower, row, 0).data, row + 1, a->is_complex}, NAN);
    }
}
