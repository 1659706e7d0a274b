// Matrices of float64 or complex128, and the operations on their rows. An algorithm is written once
// with complex scalars, and only the loops along a row know which kind they have.

#ifndef FL_ENGINES_LINALG_MATRIX_H
#define FL_ENGINES_LINALG_MATRIX_H

#include <complex.h>

#include "kernels/wide_gemm/wide_gemm.h"

typedef double _Complex fl_scalar;

// Dense, in row-major order.
typedef struct fl_matrix {
    double *data;
    size_t rows;
    size_t columns;
    bool is_complex;
} fl_matrix;

typedef struct fl_row {
    double *data;
    size_t length;
    bool is_complex;
} fl_row;

static inline fl_scalar fl_scalar_of(double re, double im) {
    const union {
        double parts[2];
        fl_scalar whole;
    } number = {{re, im}};
    return number.whole;
}

// With a real divisor, it rounds and overflows as real division does.
static inline fl_scalar fl_quotient(fl_scalar a, fl_scalar b) {
    return cimag(b) == 0 ? fl_scalar_of(creal(a) / creal(b), cimag(a) / creal(b)) : a / b;
}

// The number of doubles that so many elements take.
static inline size_t fl_doubles(size_t count, bool is_complex) {
    return is_complex ? 2 * count : count;
}

// From `first_column` to the end.
static inline fl_row fl_matrix_row(const fl_matrix *matrix, size_t row, size_t first_column) {
    const size_t start = fl_doubles(row * matrix->columns + first_column, matrix->is_complex);
    return (fl_row){matrix->data + start, matrix->columns - first_column, matrix->is_complex};
}

// All the elements.
static inline fl_row fl_matrix_as_row(const fl_matrix *matrix) {
    return (fl_row){matrix->data, matrix->rows * matrix->columns, matrix->is_complex};
}

// These two describe a matrix to a product. A corner is what lies below and right of an element.
static inline fl_wide_element fl_matrix_element(const fl_matrix *matrix) {
    return matrix->is_complex ? FL_WIDE_COMPLEX128 : FL_WIDE_FLOAT64;
}

static inline fl_strided_matrix fl_matrix_corner(const fl_matrix *matrix, size_t row,
                                                 size_t column) {
    return (fl_strided_matrix){fl_matrix_row(matrix, row, column).data, matrix->columns, 1};
}

static inline fl_scalar fl_row_get(fl_row row, size_t index) {
    const double *parts = row.data + fl_doubles(index, row.is_complex);
    return fl_scalar_of(parts[0], row.is_complex ? parts[1] : 0);
}

// A real row takes the real part, of this and of any other scalar.
static inline void fl_row_set(fl_row row, size_t index, fl_scalar value) {
    double *parts = row.data + fl_doubles(index, row.is_complex);
    parts[0] = creal(value);
    if (row.is_complex) {
        parts[1] = cimag(value);
    }
}

static inline fl_scalar fl_matrix_get(const fl_matrix *matrix, size_t row, size_t column) {
    return fl_row_get(fl_matrix_row(matrix, row, 0), column);
}

static inline void fl_matrix_set(const fl_matrix *matrix, size_t row, size_t column,
                                 fl_scalar value) {
    fl_row_set(fl_matrix_row(matrix, row, 0), column, value);
}

// Of two rows, the first gives the length. Those of a sum do not overlap.
void fl_row_add(fl_row to, fl_scalar factor, fl_row from);
void fl_row_swap(fl_row a, fl_row b);
void fl_row_multiply(fl_row row, fl_scalar factor);
void fl_row_divide(fl_row row, fl_scalar divisor);
void fl_row_fill(fl_row row, double part);  // Sets the real and the imaginary parts.
void fl_row_conjugate(fl_row row);
double fl_row_squared_norm(fl_row row);

// Multiplies by a power of four that brings the largest part near 1, so that squares neither
// overflow nor vanish, and returns it. That is 0 if some part is not finite.
double fl_row_normalize(fl_row row);

// Takes a matrix of zeros from the start of `room`, and moves that on.
fl_matrix fl_matrix_take(double **room, size_t rows, size_t columns, bool is_complex);

// Puts ones on the diagonal.
void fl_matrix_set_ones(const fl_matrix *matrix);

// The conjugate transpose.
void fl_matrix_adjoint(const fl_matrix *to, const fl_matrix *from);

#endif
