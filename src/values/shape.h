// Shapes, and the checks on dimensions and axes that all ops share.

#ifndef FL_VALUES_SHAPE_H
#define FL_VALUES_SHAPE_H

#include <string.h>

#include "base/error.h"

// The rank of a tensor whose shape only a run will tell.
enum { FL_UNKNOWN_RANK = -1 };

typedef struct fl_shape {
    int32_t rank;
    int32_t dims[FL_MAX_RANK];
} fl_shape;

// Returned by value, to be used within one printf call: fl_shape_text(shape).text.
typedef struct fl_label {
    char text[256];
} fl_label;

fl_label fl_shape_text(const fl_shape *shape);

static inline bool fl_shape_is_known(const fl_shape *shape) {
    return shape->rank != FL_UNKNOWN_RANK;
}

static inline bool fl_shape_equal(const fl_shape *a, const fl_shape *b) {
    bool equal = a->rank == b->rank;
    for (int axis = 0; equal && axis < a->rank; axis++) {
        equal = a->dims[axis] == b->dims[axis];
    }
    return equal;
}

// The product of dimensions `begin` to `end - 1`. It cannot overflow for the shape of a tensor.
static inline size_t fl_shape_span(const fl_shape *shape, int begin, int end) {
    size_t product = 1;
    for (int axis = begin; axis < end; axis++) {
        product *= (size_t)shape->dims[axis];
    }
    return product;
}

static inline size_t fl_shape_count(const fl_shape *shape) {
    return fl_shape_span(shape, 0, shape->rank);
}

// These refuse a negative dimension, one beyond int32 and a rank beyond the limit.
fl_status fl_shape_append(fl_error *error, fl_shape *shape, int64_t dim);
fl_status fl_shape_insert(fl_error *error, fl_shape *shape, int axis, int64_t dim);
fl_status fl_shape_set(fl_error *error, fl_shape *shape, int axis, int64_t dim);
fl_status fl_shape_from_ints(fl_error *error, const int *dims, int rank, fl_shape *shape);

void fl_shape_remove(fl_shape *shape, int axis);

// The shape that `a` and `b` broadcast to, as in NumPy.
fl_status fl_shape_broadcast(fl_error *error, const fl_shape *a, const fl_shape *b,
                             fl_shape *result);

// Checks `value` against `rank`, and counts a negative one from the end.
fl_status fl_resolve_axis(fl_error *error, int64_t value, int rank, int *axis);

static inline fl_status fl_check_rank_limit(fl_error *error, const fl_limits *limits,
                                            const fl_shape *shape) {
    if (shape->rank > limits->rank) {
        return FL_FAIL(error, "rank %d passes the limit of %d", shape->rank, limits->rank);
    }
    return FL_OK;
}

#endif
