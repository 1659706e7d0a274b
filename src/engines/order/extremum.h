// Finds where along an axis the largest or the smallest element is. The first of equals wins, and
// NaN only if there is nothing else.

#ifndef FL_ENGINES_ORDER_EXTREMUM_H
#define FL_ENGINES_ORDER_EXTREMUM_H

#include "base/env.h"
#include "engines/order/keys.h"
#include "kernels/reduce/reduce.h"
#include "values/tensor.h"

// Searches the middle axis of [outer, length, inner], none of which is 0.
typedef struct fl_extremum {
    fl_order order;
    size_t outer;
    size_t length;
    size_t inner;
    fl_fold_kernel *fold_floats;
    fl_argmax_kernel *search_bytes;
} fl_extremum;

void fl_extremum_plan(fl_isa isa, fl_extremum *search, fl_order order, const fl_shape *shape,
                      int axis);

// `positions` has any integer type that holds them.
void fl_extremum_run(fl_env *env, const fl_extremum *search, const fl_tensor *positions,
                     const fl_tensor *input);

#endif
