#include "engines/points.h"

#include <inttypes.h>

fl_status fl_points_open(fl_error *error, fl_tensor *const *tensors, fl_points *points) {
    const fl_tensor *indices = tensors[0];
    const fl_tensor *values = tensors[1];
    const fl_tensor *dims = tensors[2];
    if (indices->type != kTfLiteInt64 || dims->type != kTfLiteInt64 || indices->shape.rank != 2 ||
        values->shape.rank != 1 || dims->shape.rank != 1 ||
        indices->shape.dims[0] != values->shape.dims[0] ||
        indices->shape.dims[1] != dims->shape.dims[0]) {
        return FL_FAIL(
            error, "%s, %s and %s are not the indices, values and shape of a sparse tensor",
            fl_tensor_text(indices).text, fl_tensor_text(values).text, fl_tensor_text(dims).text);
    }
    *points = (fl_points){(size_t)indices->shape.dims[0], (size_t)indices->shape.dims[1],
                          indices->data, values, dims->data};
    for (size_t axis = 0; axis < points->rank; axis++) {
        if (points->dims[axis] < 0) {
            return FL_FAIL(error, "the dense shape '%s' has the dimension %" PRId64, dims->name,
                           points->dims[axis]);
        }
    }
    return FL_OK;
}

int fl_compare_points(const int64_t *a, const int64_t *b, size_t rank) {
    for (size_t axis = 0; axis < rank; axis++) {
        if (a[axis] != b[axis]) {
            return a[axis] < b[axis] ? -1 : 1;
        }
    }
    return 0;
}

fl_status fl_points_check_bounds(fl_error *error, const fl_points *points) {
    for (size_t i = 0; i < points->count; i++) {
        for (size_t axis = 0; axis < points->rank; axis++) {
            const int64_t index = fl_point(points, i)[axis];
            if (index < 0 || index >= points->dims[axis]) {
                return FL_FAIL(error,
                               "point %zu has index %" PRId64 " on axis %zu, of length %" PRId64, i,
                               index, axis, points->dims[axis]);
            }
        }
    }
    return FL_OK;
}

fl_status fl_count_dense(fl_error *error, const int64_t *dims, size_t count, int64_t *product) {
    *product = 1;
    for (size_t axis = 0; axis < count; axis++) {
        if (__builtin_mul_overflow(*product, dims[axis], product)) {
            return FL_FAIL(error, "the dense shape has more elements than int64 counts");
        }
    }
    return FL_OK;
}
