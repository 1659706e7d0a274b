#include "engines/copy/gather.h"
#include "kernels/reduce/reduce.h"
#include "ops/index/index.h"
#include "ops/table.h"

static const fl_attr scatter_nd_attrs[] = {
    {"bad_indices_policy", FL_ATTR_CHOICE, FL_PARAM(fl_scatter_nd_params, policy),
     .choices = FL_BAD_INDICES_POLICIES},
    {0},
};

// TFLite has this option too, and ignores it.
static const fl_attr sparse_to_dense_attrs[] = {
    {"validate_indices", FL_ATTR_BOOL, FL_PARAM(fl_sparse_to_dense_params, needs_order),
     .fallback = true},
    {0},
};

static const fl_attr embedding_bag_options[] = {
    {"combiner", FL_ATTR_INT, FL_PARAM(fl_embedding_bag_params, combiner),
     FL_OPTION(TfLiteEmbeddingLookupSparseParams, combiner)},
    {0},
};

// The node has the indices before the ids.
#define SPARSE(name, op, which) \
    FL_TENSORFLOW(name, op), .function = (which), .sources = {FL_NEXT_INPUT, FL_INPUT(2)}

const fl_binding fl_index_bindings[] = {
    {FL_BUILTIN(ScatterNd, 1, &fl_op_scatter_nd)},
    {FL_TENSORFLOW("ScatterNd", &fl_op_scatter_nd), .attrs = scatter_nd_attrs},
    {FL_BUILTIN(SparseToDense, 3, &fl_op_sparse_to_dense)},
    {FL_TENSORFLOW("SparseToDense", &fl_op_sparse_to_dense), .attrs = sparse_to_dense_attrs},

    {FL_BUILTIN(SegmentSum, 1, &fl_op_segment_sum), .function = FL_FOLD_SUM},
    {FL_TENSORFLOW("SegmentSum", &fl_op_segment_sum), .function = FL_FOLD_SUM},
    {FL_BUILTIN(UnsortedSegmentSum, 1, &fl_op_unsorted_segments), .function = FL_FOLD_SUM},
    {FL_TENSORFLOW("UnsortedSegmentSum", &fl_op_unsorted_segments), .function = FL_FOLD_SUM},
    {FL_BUILTIN(UnsortedSegmentProd, 1, &fl_op_unsorted_segments), .function = FL_FOLD_PRODUCT},
    {FL_TENSORFLOW("UnsortedSegmentProd", &fl_op_unsorted_segments), .function = FL_FOLD_PRODUCT},
    {FL_BUILTIN(UnsortedSegmentMax, 1, &fl_op_unsorted_segments), .function = FL_FOLD_MAX},
    {FL_TENSORFLOW("UnsortedSegmentMax", &fl_op_unsorted_segments), .function = FL_FOLD_MAX},
    {FL_BUILTIN(UnsortedSegmentMin, 1, &fl_op_unsorted_segments), .function = FL_FOLD_MIN},
    {FL_TENSORFLOW("UnsortedSegmentMin", &fl_op_unsorted_segments), .function = FL_FOLD_MIN},

    {FL_BUILTIN(EmbeddingLookup, 6, &fl_op_embedding)},
    {FL_BUILTIN(EmbeddingLookupSparse, 1, &fl_op_embedding_bag), .attrs = embedding_bag_options},
    {FL_TENSORFLOW("SegmentProd", &fl_op_sorted_segments), .function = FL_FOLD_PRODUCT},
    {FL_TENSORFLOW("SegmentMax", &fl_op_sorted_segments), .function = FL_FOLD_MAX},
    {FL_TENSORFLOW("SegmentMin", &fl_op_sorted_segments), .function = FL_FOLD_MIN},
    {FL_TENSORFLOW("SegmentMean", &fl_op_sorted_segments), .function = FL_SEGMENT_MEAN},
    {SPARSE("SparseSegmentSum", &fl_op_sparse_segments, FL_FOLD_SUM)},
    {SPARSE("SparseSegmentSumWithNumSegments", &fl_op_sparse_segments, FL_FOLD_SUM)},
    {SPARSE("SparseSegmentSumGrad", &fl_op_sparse_segments_gradient, FL_FOLD_SUM)},
    {SPARSE("SparseSegmentMean", &fl_op_sparse_segments, FL_SEGMENT_MEAN)},
    {SPARSE("SparseSegmentMeanWithNumSegments", &fl_op_sparse_segments, FL_SEGMENT_MEAN)},
    {SPARSE("SparseSegmentMeanGrad", &fl_op_sparse_segments_gradient, FL_SEGMENT_MEAN)},
    {SPARSE("SparseSegmentSqrtN", &fl_op_sparse_segments, FL_SEGMENT_SQRT_N)},
    {SPARSE("SparseSegmentSqrtNWithNumSegments", &fl_op_sparse_segments, FL_SEGMENT_SQRT_N)},
    {SPARSE("SparseSegmentSqrtNGrad", &fl_op_sparse_segments_gradient, FL_SEGMENT_SQRT_N)},
    {0},
};
