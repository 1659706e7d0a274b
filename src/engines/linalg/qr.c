#include "base/cancellation.h"
#include "engines/linalg/factor.h"
#include "engines/linalg/reflector.h"

void fl_qr(const fl_env *env, const fl_matrix *a, const fl_matrix *q, const fl_matrix *r,
           double *room) {
    const size_t steps = fl_min_size(a->rows, a->columns);
    const fl_matrix store = fl_matrix_take(&room, steps, 1 + a->rows, a->is_complex);
    const fl_matrix spare = fl_matrix_take(&room, 1, a->columns, a->is_complex);
    const fl_matrix basis = fl_matrix_take(&room, q->columns, q->rows, a->is_complex);
    const double scale = fl_row_normalize(fl_matrix_as_row(a));
    for (size_t k = 0; k < steps && !fl_should_stop(env); k++) {
        const fl_reflector reflector = {env, &store, k, k};
        fl_matrix_set(a, k, k, fl_reflect_column(reflector, a, k, fl_matrix_as_row(&spare)));
        fl_row_add(fl_matrix_row(r, k, k), scale > 0 ? 1 / scale : 1, fl_matrix_row(a, k, k));
    }
    fl_expand_reflectors(env, &store, 0, &basis);
    fl_matrix_adjoint(q, &basis);
}
