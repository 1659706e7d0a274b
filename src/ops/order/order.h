// Ops that compare elements with one another, and report their positions.

#ifndef FL_OPS_ORDER_ORDER_H
#define FL_OPS_ORDER_ORDER_H

#include "graph/binding.h"

typedef struct fl_bucketize_params {
    fl_attr_list boundaries;  // Floats.
} fl_bucketize_params;

// Its function is an fl_order.
extern const fl_op fl_op_arg_extremum;
extern const fl_op fl_op_top_k;
extern const fl_op fl_op_unique;
extern const fl_op fl_op_bucketize;

#endif
