// Ops that send rows to, or combine rows from, the places that indices name.

#ifndef FL_OPS_INDEX_INDEX_H
#define FL_OPS_INDEX_INDEX_H

#include "graph/op.h"
#include "kernels/reduce/reduce.h"
#include "tensorflow/lite/c/builtin_op_data.h"

typedef struct fl_scatter_nd_params {
    int32_t policy;  // For bad indices.
} fl_scatter_nd_params;

typedef struct fl_sparse_to_dense_params {
    bool needs_order;  // Each point must come after the one before it.
} fl_sparse_to_dense_params;

typedef struct fl_embedding_bag_params {
    TfLiteCombinerType combiner;
} fl_embedding_bag_params;

extern const fl_op fl_op_scatter_nd;
extern const fl_op fl_op_sparse_to_dense;

extern const fl_op fl_op_segment_sum;
// Its function is an fl_fold.
extern const fl_op fl_op_unsorted_segments;

extern const fl_op fl_op_embedding;
extern const fl_op fl_op_embedding_bag;

// The function of these three is an fl_fold, or a sum that is divided by the number of its terms
// or by the root of that.
enum { FL_SEGMENT_MEAN = FL_FOLD_COUNT, FL_SEGMENT_SQRT_N };
extern const fl_op fl_op_sorted_segments;
extern const fl_op fl_op_sparse_segments;
extern const fl_op fl_op_sparse_segments_gradient;

// One more than the last of the ids, which must be a vector in ascending order.
fl_status fl_count_segments(fl_error *error, const fl_tensor *ids, int64_t *count);

#endif
