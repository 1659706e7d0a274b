// The gather engine: it lines up the slices of a tensor that indices name. It checks every index,
// and the sizes of the tensors, before it moves anything.

#ifndef FL_ENGINES_COPY_GATHER_H
#define FL_ENGINES_COPY_GATHER_H

#include "base/env.h"
#include "values/tensor.h"

// Takes slices from [batches, tables, length] into [batches, tables, picks], by indices of shape
// [batches, picks]. Only `length` may be 0.
typedef struct fl_gather {
    size_t batches;
    size_t tables;
    size_t length;
    size_t picks;
    size_t slice_bytes;
} fl_gather;

// Takes `picks` slices from a tensor whose first axes are `axes`, each by one index for every axis.
typedef struct fl_gather_points {
    fl_shape axes;
    size_t picks;
    size_t slice_bytes;
    bool zeroes_missing;  // An index out of range is no error, and gives zeros.
} fl_gather_points;

// TensorFlow's `bad_indices_policy`. All but one make a bad index an error.
#define FL_BAD_INDICES_POLICIES "''|DEFAULT|ERROR|IGNORE"
enum { FL_IGNORE_BAD_INDICES = 3 };

// Reserves the scratch that a run needs.
fl_status fl_gather_plan(fl_env *env, const fl_gather *gather);

// `indices` has any integer type.
fl_status fl_gather_run(fl_env *env, const fl_gather *gather, const fl_tensor *to,
                        const fl_tensor *from, const fl_tensor *indices);

// The same two for points.
fl_status fl_gather_points_plan(fl_env *env, const fl_gather_points *points);
fl_status fl_gather_points_run(fl_env *env, const fl_gather_points *points, const fl_tensor *to,
                               const fl_tensor *from, const fl_tensor *indices);

// For ops that do something else with the slices. The first checks element `at` against the length
// of an axis, and the second finds where the slice of each point begins: SIZE_MAX if it is missing.
fl_status fl_read_index(fl_error *error, const fl_tensor *indices, size_t at, size_t length,
                        size_t *index);
fl_status fl_find_points(fl_error *error, const fl_gather_points *points, const fl_tensor *indices,
                         size_t *offsets);

// No index fits an axis of length 0. A `shape` asks, since an op with an empty result does not run.
fl_status fl_check_indexable(fl_error *error, const fl_tensor *indices, int64_t length);

// Whether `updates` has a slice of `whole` for each point. The last axis of `indices` is a point.
fl_status fl_check_point_updates(fl_error *error, const fl_shape *whole, const fl_shape *indices,
                                 const fl_shape *updates);

#endif
