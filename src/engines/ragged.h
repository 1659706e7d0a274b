// How a ragged tensor is divided into rows.

#ifndef FL_ENGINES_RAGGED_H
#define FL_ENGINES_RAGGED_H

#include "values/tensor.h"

// `tensor` must be a vector of indices from 0 to `most`, none less than the one before it.
fl_status fl_check_ascending(fl_error *error, const fl_tensor *tensor, int64_t most);

// The same for row splits into `count` items. There must be at least one.
fl_status fl_check_splits(fl_error *error, const fl_tensor *splits, int64_t count);

// Likewise, and the rows must take up all the items.
fl_status fl_check_full_splits(fl_error *error, const fl_tensor *splits, int64_t count);

static inline int64_t fl_row_count(const fl_tensor *splits) {
    return splits->shape.dims[0] - 1;
}

static inline int64_t fl_row_start(const fl_tensor *splits, int64_t row) {
    return fl_tensor_int(splits, (size_t)row);
}

// A model can give one long tensor as the splits of any number of levels, so they have a limit.
fl_status fl_check_level_count(fl_error *error, int levels);

// `tensors` are the row splits of `levels` levels, the outermost first, and then the values.
fl_status fl_check_nested_splits(fl_error *error, fl_tensor *const *tensors, int levels);

#endif
