// The singular value decomposition of Golub and Kahan. Reflectors make the matrix real and
// bidiagonal, and then rotations chase what is off the diagonal away.

#include <float.h>
#include <math.h>

#include "base/cancellation.h"
#include "engines/linalg/factor.h"
#include "engines/linalg/reflector.h"

enum { MOST_SWEEPS_PER_VALUE = 40 };  // Two or three are usual.

// The matrix is left* B right. The bases have no rows if nobody wants them.
typedef struct bidiagonal {
    size_t size;
    double *diagonal;
    double *above;
    fl_matrix left;
    fl_matrix right;
} bidiagonal;

typedef struct rotation {
    double cosine;
    double sine;
    double length;
} rotation;

// The one that takes (x, y) to (length, 0).
static rotation rotation_of(double x, double y) {
    const double length = hypot(x, y);
    return length > 0 ? (rotation){x / length, y / length, length} : (rotation){1, 0, 0};
}

static void rotate(rotation by, double *x, double *y) {
    const double first = *x;
    *x = by.cosine * first + by.sine * *y;
    *y = by.cosine * *y - by.sine * first;
}

static void rotate_rows(rotation by, const fl_matrix *basis, size_t first, size_t second) {
    if (basis->rows == 0) {
        return;
    }
    double *restrict x = fl_matrix_row(basis, first, 0).data;
    double *restrict y = fl_matrix_row(basis, second, 0).data;
    for (size_t i = 0; i < fl_doubles(basis->columns, basis->is_complex); i++) {
        rotate(by, &x[i], &y[i]);
    }
}

// `a` is at least as tall as it is wide.
static void bidiagonalize(const fl_env *env, const fl_matrix *a, const bidiagonal *b,
                          double *room) {
    const size_t size = b->size;
    const fl_matrix lefts = fl_matrix_take(&room, size, 1 + a->rows, a->is_complex);
    const fl_matrix rights = fl_matrix_take(&room, size - (size > 0), 1 + size, a->is_complex);
    const fl_matrix spare = fl_matrix_take(&room, 1, size, a->is_complex);
    for (size_t k = 0; k < size && !fl_should_stop(env); k++) {
        b->diagonal[k] =
            fl_reflect_column((fl_reflector){env, &lefts, k, k}, a, k, fl_matrix_as_row(&spare));
        if (k + 1 < size) {
            b->above[k] = fl_reflect_row((fl_reflector){env, &rights, k, k + 1}, a, k);
        }
    }
    fl_expand_reflectors(env, &lefts, 0, &b->left);
    fl_expand_reflectors(env, &rights, 1, &b->right);
}

// Empties a row whose diagonal element is negligible, which splits the matrix there.
static void clear_row(const bidiagonal *b, size_t row, size_t last) {
    double bulge = b->above[row];
    b->diagonal[row] = 0;
    b->above[row] = 0;
    for (size_t k = row + 1; k <= last; k++) {
        const rotation by = rotation_of(b->diagonal[k], bulge);
        b->diagonal[k] = by.length;
        bulge = 0;
        rotate(by, &b->above[k], &bulge);
        rotate_rows(by, &b->left, k, row);
    }
}

// Wilkinson's: the eigenvalue of the last corner of B* B that is nearer to its last element.
static double find_shift(const bidiagonal *b, size_t first, size_t last) {
    const double outer = last - 1 > first ? b->above[last - 2] : 0;
    const double upper = b->diagonal[last - 1];
    const double inner = b->above[last - 1];
    const double corner = b->diagonal[last] * b->diagonal[last] + inner * inner;
    const double half_gap = (upper * upper + outer * outer - corner) / 2;
    const double beside = upper * inner;
    return corner - beside * beside / (half_gap + copysign(hypot(half_gap, beside), half_gap));
}

// One implicit QR step on a block. The element of `above` that ends the block is 0.
static void sweep(const bidiagonal *b, size_t first, size_t last) {
    double *diagonal = b->diagonal;
    double *above = b->above;
    const double shifted = diagonal[first] * diagonal[first] - find_shift(b, first, last);
    double bulge = diagonal[first] * above[first];
    for (size_t k = first; k < last; k++) {
        rotation by = rotation_of(k > first ? above[k - 1] : shifted, bulge);
        if (k > first) {
            above[k - 1] = by.length;
        }
        bulge = 0;
        rotate(by, &diagonal[k], &above[k]);
        rotate(by, &bulge, &diagonal[k + 1]);
        rotate_rows(by, &b->right, k, k + 1);

        by = rotation_of(diagonal[k], bulge);
        diagonal[k] = by.length;
        bulge = 0;
        rotate(by, &above[k], &diagonal[k + 1]);
        rotate(by, &bulge, &above[k + 1]);
        rotate_rows(by, &b->left, k, k + 1);
    }
}

static bool diagonalize(const fl_env *env, const bidiagonal *b) {
    double negligible = 0;
    for (size_t k = 0; k < b->size; k++) {
        negligible = fmax(negligible, DBL_EPSILON * (fabs(b->diagonal[k]) + fabs(b->above[k])));
    }
    size_t sweeps_left = MOST_SWEEPS_PER_VALUE * b->size;
    for (size_t last = b->size - (b->size > 0); last > 0;) {
        size_t first = last;
        while (first > 0 && fabs(b->above[first - 1]) > negligible) {
            first--;
        }
        if (first == last) {
            b->above[--last] = 0;
            continue;
        }
        if (sweeps_left-- == 0 || fl_should_stop(env)) {
            return false;
        }
        size_t zero = first;
        while (zero < last && fabs(b->diagonal[zero]) > negligible) {
            zero++;
        }
        if (zero < last) {
            clear_row(b, zero, last);
        } else {
            sweep(b, first, last);
        }
    }
    return true;
}

// Makes the values positive, and puts the largest first.
static void sort_values(const bidiagonal *b) {
    double *values = b->diagonal;
    for (size_t k = 0; k < b->size; k++) {
        size_t largest = k;
        for (size_t i = k + 1; i < b->size; i++) {
            largest = fabs(values[i]) > fabs(values[largest]) ? i : largest;
        }
        const double value = values[largest];
        values[largest] = values[k];
        values[k] = fabs(value);
        if (b->left.rows > 0) {
            fl_row_swap(fl_matrix_row(&b->left, k, 0), fl_matrix_row(&b->left, largest, 0));
            fl_row_swap(fl_matrix_row(&b->right, k, 0), fl_matrix_row(&b->right, largest, 0));
            fl_row_divide(fl_matrix_row(&b->left, k, 0), value < 0 ? -1 : 1);
        }
    }
}

void fl_svd(const fl_env *env, const fl_matrix *a, fl_row values, const fl_matrix *u,
            const fl_matrix *v, double *room) {
    if (a->rows < a->columns) {
        const fl_matrix tall = fl_matrix_take(&room, a->columns, a->rows, a->is_complex);
        fl_matrix_adjoint(&tall, a);
        fl_svd(env, &tall, values, v, u, room);
        return;
    }
    bidiagonal b = {.size = a->columns};
    b.diagonal = fl_matrix_take(&room, 1, b.size, false).data;
    b.above = fl_matrix_take(&room, 1, b.size, false).data;
    b.left = fl_matrix_take(&room, u->columns, u->rows, a->is_complex);
    b.right = fl_matrix_take(&room, v->columns, v->rows, a->is_complex);
    const double scale = fl_row_normalize(fl_matrix_as_row(a));
    if (scale > 0) {
        bidiagonalize(env, a, &b, room);
    }
    if (scale == 0 || !diagonalize(env, &b)) {
        fl_row_fill(values, NAN);
        fl_row_fill(fl_matrix_as_row(u), NAN);
        fl_row_fill(fl_matrix_as_row(v), NAN);
        return;
    }
    sort_values(&b);
    for (size_t k = 0; k < b.size; k++) {
        fl_row_set(values, k, b.diagonal[k] / scale);
    }
    fl_matrix_adjoint(u, &b.left);
    fl_matrix_adjoint(v, &b.right);
}
