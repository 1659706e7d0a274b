#include "engines/linalg/matrix.h"

#include <float.h>
#include <math.h>

void fl_row_add(fl_row to, fl_scalar factor, fl_row from) {
    double *restrict sums = to.data;
    const double *restrict terms = from.data;
    const double re = creal(factor);
    const double im = cimag(factor);
    if (!to.is_complex) {
        for (size_t i = 0; i < to.length; i++) {
            sums[i] += re * terms[i];
        }
        return;
    }
    for (size_t i = 0; i < 2 * to.length; i += 2) {
        sums[i] += re * terms[i] - im * terms[i + 1];
        sums[i + 1] += re * terms[i + 1] + im * terms[i];
    }
}

void fl_row_swap(fl_row a, fl_row b) {
    for (size_t i = 0; i < fl_doubles(a.length, a.is_complex); i++) {
        const double first = a.data[i];
        a.data[i] = b.data[i];
        b.data[i] = first;
    }
}

void fl_row_multiply(fl_row row, fl_scalar factor) {
    for (size_t i = 0; row.is_complex && i < row.length; i++) {
        fl_row_set(row, i, fl_row_get(row, i) * factor);
    }
    for (size_t i = 0; !row.is_complex && i < row.length; i++) {
        row.data[i] *= creal(factor);
    }
}

void fl_row_divide(fl_row row, fl_scalar divisor) {
    if (row.is_complex && cimag(divisor) != 0) {
        for (size_t i = 0; i < row.length; i++) {
            fl_row_set(row, i, fl_row_get(row, i) / divisor);
        }
        return;
    }
    for (size_t i = 0; i < fl_doubles(row.length, row.is_complex); i++) {
        row.data[i] /= creal(divisor);
    }
}

void fl_row_fill(fl_row row, double part) {
    for (size_t i = 0; i < fl_doubles(row.length, row.is_complex); i++) {
        row.data[i] = part;
    }
}

void fl_row_conjugate(fl_row row) {
    for (size_t i = 0; row.is_complex && i < row.length; i++) {
        row.data[2 * i + 1] = -row.data[2 * i + 1];
    }
}

double fl_row_squared_norm(fl_row row) {
    double sum = 0;
    for (size_t i = 0; i < fl_doubles(row.length, row.is_complex); i++) {
        sum += row.data[i] * row.data[i];
    }
    return sum;
}

double fl_row_normalize(fl_row row) {
    double most = DBL_MIN;
    for (size_t i = 0; i < fl_doubles(row.length, row.is_complex); i++) {
        if (!isfinite(row.data[i])) {
            return 0;
        }
        most = fabs(row.data[i]) > most ? fabs(row.data[i]) : most;
    }
    const double divisor = ldexp(1, ilogb(most) / 2 * 2);
    fl_row_divide(row, divisor);
    return 1 / divisor;
}

fl_matrix fl_matrix_take(double **room, size_t rows, size_t columns, bool is_complex) {
    const fl_matrix matrix = {*room, rows, columns, is_complex};
    fl_row_fill(fl_matrix_as_row(&matrix), 0);
    *room += fl_doubles(rows * columns, is_complex);
    return matrix;
}

void fl_matrix_set_ones(const fl_matrix *matrix) {
    for (size_t i = 0; i < fl_min_size(matrix->rows, matrix->columns); i++) {
        fl_matrix_set(matrix, i, i, 1);
    }
}

void fl_matrix_adjoint(const fl_matrix *to, const fl_matrix *from) {
    for (size_t row = 0; row < to->rows; row++) {
        for (size_t column = 0; column < to->columns; column++) {
            fl_matrix_set(to, row, column, conj(fl_matrix_get(from, column, row)));
        }
    }
}
