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

extern const fl_op fl_op_list_difference;
extern const fl_op fl_op_in_top_k;

// Its function is one of these.
enum { FL_BEFORE_EQUALS, FL_AFTER_EQUALS };
extern const fl_op fl_op_sorted_bound;

#endif
