// Ops on sparse tensors. One is a matrix of points, a value for each, and a dense shape.

#ifndef FL_OPS_SPARSE_SPARSE_H
#define FL_OPS_SPARSE_SPARSE_H

#include "graph/op.h"

typedef enum fl_set_operation {
    FL_SET_FIRST_ONLY,
    FL_SET_SECOND_ONLY,
    FL_SET_INTERSECTION,
    FL_SET_UNION,
} fl_set_operation;

typedef struct fl_sets_params {
    fl_set_operation operation;
} fl_sets_params;

extern const fl_op fl_op_fill_empty_rows;
extern const fl_op fl_op_combine_sets;

#endif
