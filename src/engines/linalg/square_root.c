// The square root of a matrix, by the method of Bjorck and Hammarling: that of its Schur form,
// which is triangular, follows from a recurrence.

#include <float.h>
#include <math.h>

#include "base/cancellation.h"
#include "engines/linalg/factor.h"
#include "engines/linalg/reflector.h"
#include "engines/linalg/wide_product.h"

enum { MOST_SWEEPS_PER_VALUE = 100, SWEEPS_BEFORE_A_JOLT = 10 };

// The matrix is basis* form basis. Both are complex.
typedef struct schur {
    fl_matrix form;
    fl_matrix basis;
} schur;

// Clears all below the first subdiagonal.
static void make_hessenberg(const fl_env *env, const schur *s, double *room) {
    const size_t size = s->form.rows;
    const fl_matrix store = fl_matrix_take(&room, 1, 1 + size, true);
    const fl_matrix spare = fl_matrix_take(&room, 1, size, true);
    fl_matrix_set_ones(&s->basis);
    for (size_t k = 0; k + 2 < size && !fl_should_stop(env); k++) {
        const fl_reflector reflector = {env, &store, 0, k + 1};
        const double left = fl_reflect_column(reflector, &s->form, k, fl_matrix_as_row(&spare));
        for (size_t row = k + 1; row < size; row++) {
            fl_matrix_set(&s->form, row, k, row == k + 1 ? left : 0);
        }
        fl_reflect_right(reflector, &s->form, 0);
        fl_reflect_left(reflector, &s->basis, 0, fl_matrix_as_row(&spare));
    }
}

// Mixes two elements by the unitary matrix [a b; -b* a*].
static void mix(fl_row first, size_t i, fl_row second, size_t j, fl_scalar a, fl_scalar b) {
    const fl_scalar x = fl_row_get(first, i);
    const fl_scalar y = fl_row_get(second, j);
    fl_row_set(first, i, a * x + b * y);
    fl_row_set(second, j, conj(a) * y - conj(b) * x);
}

static void mix_rows(const fl_matrix *matrix, size_t row, size_t column, fl_scalar a, fl_scalar b) {
    for (; column < matrix->columns; column++) {
        mix(fl_matrix_row(matrix, row, 0), column, fl_matrix_row(matrix, row + 1, 0), column, a, b);
    }
}

// Wilkinson's: the eigenvalue of the last corner that is nearer to its last element.
static fl_scalar find_shift(const fl_matrix *form, size_t last) {
    const fl_scalar corner = fl_matrix_get(form, last, last);
    const fl_scalar half_gap = (fl_matrix_get(form, last - 1, last - 1) - corner) / 2;
    const fl_scalar beside =
        fl_matrix_get(form, last - 1, last) * fl_matrix_get(form, last, last - 1);
    const fl_scalar root = csqrt(half_gap * half_gap + beside);
    const fl_scalar divisor = creal(conj(half_gap) * root) < 0 ? half_gap - root : half_gap + root;
    return divisor == 0 ? corner : corner - beside / divisor;
}

// One implicit QR step on a block.
static void sweep(const schur *s, size_t first, size_t last, fl_scalar shift) {
    for (size_t k = first; k < last; k++) {
        const size_t column = k > first ? k - 1 : k;
        const fl_scalar x = fl_matrix_get(&s->form, k, column) - (k > first ? 0 : shift);
        const fl_scalar y = fl_matrix_get(&s->form, k + 1, column);
        if (y == 0) {
            return;
        }
        const double length = hypot(cabs(x), cabs(y));
        const fl_scalar a = x / length;
        const fl_scalar b = y / length;
        mix_rows(&s->form, k, column, conj(a), conj(b));
        mix_rows(&s->basis, k, 0, conj(a), conj(b));
        if (k > first) {
            fl_matrix_set(&s->form, k + 1, column, 0);
        }
        for (size_t row = 0; row <= fl_min_size(k + 2, last); row++) {
            const fl_row elements = fl_matrix_row(&s->form, row, 0);
            mix(elements, k, elements, k + 1, a, b);
        }
    }
}

// Whether the element before the diagonal is negligible, in which case it becomes 0.
static bool splits_at(const fl_matrix *form, size_t row) {
    const double near =
        cabs(fl_matrix_get(form, row - 1, row - 1)) + cabs(fl_matrix_get(form, row, row));
    if (cabs(fl_matrix_get(form, row, row - 1)) > DBL_EPSILON * fmax(near, DBL_EPSILON)) {
        return false;
    }
    fl_matrix_set(form, row, row - 1, 0);
    return true;
}

static bool make_triangular(const fl_env *env, const schur *s) {
    int sweeps = 0;
    for (size_t last = s->form.rows - 1; last > 0;) {
        size_t first = last;
        while (first > 0 && !splits_at(&s->form, first)) {
            first--;
        }
        if (first == last) {
            last--;
            sweeps = 0;
            continue;
        }
        if (++sweeps > MOST_SWEEPS_PER_VALUE || fl_should_stop(env)) {
            return false;
        }
        // The usual shift makes no progress on some matrices, such as a cyclic permutation.
        const bool jolts = sweeps % SWEEPS_BEFORE_A_JOLT == 0;
        const double jolt = jolts ? 0.75 * cabs(fl_matrix_get(&s->form, last, last - 1)) : 0;
        sweep(s, first, last, find_shift(&s->form, last) + jolt);
    }
    return true;
}

// In place, from the last row up. Each element, once known, is taken from the rest of its row.
static void take_triangular_root(const fl_env *env, const fl_matrix *form) {
    for (size_t row = form->rows; row-- > 0 && !fl_should_stop(env);) {
        const fl_scalar diagonal = csqrt(fl_matrix_get(form, row, row));
        fl_matrix_set(form, row, row, diagonal);
        for (size_t k = row + 1; k < form->columns; k++) {
            const fl_scalar element =
                fl_quotient(fl_matrix_get(form, row, k), diagonal + fl_matrix_get(form, k, k));
            fl_matrix_set(form, row, k, element);
            fl_row_add(fl_matrix_row(form, row, k + 1), -element, fl_matrix_row(form, k, k + 1));
        }
    }
}

// Replaces the form, which is triangular, with the matrix that it stands for.
static void leave_basis(const fl_env *env, const schur *s, double *room) {
    const size_t size = s->form.rows;
    const fl_matrix half = fl_matrix_take(&room, size, size, true);
    const fl_strided_matrix form = fl_matrix_corner(&s->form, 0, 0);
    const fl_strided_matrix basis = fl_matrix_corner(&s->basis, 0, 0);
    const fl_strided_matrix product = fl_matrix_corner(&half, 0, 0);
    fl_add_product(env,
                   &(fl_wide_gemm){FL_WIDE_COMPLEX128, size, size, size, product, form, basis});
    fl_row_fill(fl_matrix_as_row(&s->form), 0);
    fl_row_conjugate(fl_matrix_as_row(&s->basis));
    fl_add_product(env, &(fl_wide_gemm){FL_WIDE_COMPLEX128, size, size, size, form,
                                        fl_transposed(basis), product});
}

// Rounding can make an eigenvalue of 0 a little negative, and its root is then far larger.
static bool is_nearly_real(fl_row elements) {
    static const double tolerance = 1e-6;
    double real = 0;
    double imaginary = 0;
    for (size_t i = 0; i < elements.length; i++) {
        real += fabs(creal(fl_row_get(elements, i)));
        imaginary += fabs(cimag(fl_row_get(elements, i)));
    }
    return imaginary <= tolerance * real;
}

void fl_square_root(const fl_env *env, const fl_matrix *a, const fl_matrix *root, double *room) {
    schur s;
    s.form = fl_matrix_take(&room, a->rows, a->rows, true);
    s.basis = fl_matrix_take(&room, a->rows, a->rows, true);
    const fl_row elements = fl_matrix_as_row(&s.form);
    const fl_row results = fl_matrix_as_row(root);
    fl_row_fill(results, NAN);
    for (size_t i = 0; i < elements.length; i++) {
        fl_row_set(elements, i, fl_row_get(fl_matrix_as_row(a), i));
    }
    const double scale = fl_row_normalize(elements);
    if (scale == 0) {
        return;
    }
    make_hessenberg(env, &s, room);
    if (!make_triangular(env, &s)) {
        return;
    }
    take_triangular_root(env, &s.form);
    leave_basis(env, &s, room);
    if (a->is_complex || is_nearly_real(elements)) {
        for (size_t i = 0; i < elements.length; i++) {
            fl_row_set(results, i, fl_quotient(fl_row_get(elements, i), sqrt(scale)));
        }
    }
}
