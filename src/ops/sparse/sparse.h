// Ops on sparse tensors. One is a matrix of points, a value for each, and a dense shape.

#ifndef FL_OPS_SPARSE_SPARSE_H
#define FL_OPS_SPARSE_SPARSE_H

#include "engines/points.h"
#include "graph/op.h"

typedef enum fl_set_operation {
    FL_SET_FIRST_ONLY,
    FL_SET_SECOND_ONLY,
    FL_SET_INTERSECTION,
    FL_SET_UNION,
} fl_set_operation;

typedef struct fl_sets_params {
    fl_set_operation operation;
    bool needs_order;  // Of the points.
} fl_sets_params;

typedef struct fl_sparse_sum_params {
    bool keeps_dims;
} fl_sparse_sum_params;

typedef struct fl_sparse_product_params {
    bool adjoints[2];  // Whether each factor is conjugated and transposed first.
} fl_sparse_product_params;

typedef enum fl_cross_function {
    FL_CROSS_BY_ATTRIBUTES,  // To text or to hashes, as the type of the output says.
    FL_CROSS_TO_TEXT,        // The last input is the separator.
    FL_CROSS_TO_HASHES,      // The last inputs are the buckets, the kind of hash and its salt.
} fl_cross_function;

typedef struct fl_cross_params {
    int32_t sparse_count;
    int64_t buckets;  // 0 for as many as int64 has.
    int64_t hash_key;
} fl_cross_params;

extern const fl_op fl_op_fill_empty_rows;
extern const fl_op fl_op_fill_empty_rows_gradient;
extern const fl_op fl_op_sparse_reorder;
extern const fl_op fl_op_sparse_reshape;
extern const fl_op fl_op_sparse_slice;
extern const fl_op fl_op_sparse_add;
extern const fl_op fl_op_sparse_sum;
extern const fl_op fl_op_sparse_product;
extern const fl_op fl_op_sparse_cross;  // Its function is an fl_cross_function.

// Its function is how many of the two sets are sparse. The first is so only if both are.
extern const fl_op fl_op_combine_sets;

#endif
