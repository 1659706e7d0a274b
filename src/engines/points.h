// A sparse tensor, as TensorFlow passes it: a matrix of points, their values, and a dense shape.

#ifndef FL_ENGINES_POINTS_H
#define FL_ENGINES_POINTS_H

#include "values/tensor.h"

typedef struct fl_points {
    size_t count;
    size_t rank;
    const int64_t *indices;
    const fl_tensor *values;
    const int64_t *dims;  // None is negative.
} fl_points;

// Checks the types and the shapes of the three, which follow one another.
fl_status fl_points_open(fl_error *error, fl_tensor *const *tensors, fl_points *points);

static inline const int64_t *fl_point(const fl_points *points, size_t index) {
    return points->indices + index * points->rank;
}

// In row-major order.
int fl_compare_points(const int64_t *a, const int64_t *b, size_t rank);

// Fails unless every point lies within the dense shape.
fl_status fl_points_check_bounds(fl_error *error, const fl_points *points);

// The product of `count` dimensions, which must fit int64.
fl_status fl_count_dense(fl_error *error, const int64_t *dims, size_t count, int64_t *product);

#endif
