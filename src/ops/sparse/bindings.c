#include "ops/sparse/sparse.h"
#include "ops/table.h"

static const fl_attr sets_attrs[] = {
    {"set_operation", FL_ATTR_CHOICE, FL_PARAM(fl_sets_params, operation),
     .choices = "a-b|b-a|intersection|union", .required = true},
    {"validate_indices", FL_ATTR_BOOL, FL_PARAM(fl_sets_params, needs_order), .fallback = true},
    {0},
};

static const fl_attr sum_attrs[] = {
    {"keep_dims", FL_ATTR_BOOL, FL_PARAM(fl_sparse_sum_params, keeps_dims)},
    {0},
};

static const fl_attr product_attrs[] = {
    {"adjoint_a", FL_ATTR_BOOL, FL_PARAM(fl_sparse_product_params, adjoints[0])},
    {"adjoint_b", FL_ATTR_BOOL, FL_PARAM(fl_sparse_product_params, adjoints[1])},
    {0},
};

static const fl_attr cross_attrs[] = {
    {"N", FL_ATTR_INT, FL_PARAM(fl_cross_params, sparse_count), .required = true},
    {"num_buckets", FL_ATTR_INT64, FL_PARAM(fl_cross_params, buckets)},
    {"hash_key", FL_ATTR_INT64, FL_PARAM(fl_cross_params, hash_key)},
    {0},
};

const fl_binding fl_sparse_bindings[] = {
    {FL_TENSORFLOW("SparseFillEmptyRows", &fl_op_fill_empty_rows)},
    {FL_TENSORFLOW("DenseToDenseSetOperation", &fl_op_combine_sets), .attrs = sets_attrs},
    {FL_TENSORFLOW("DenseToSparseSetOperation", &fl_op_combine_sets), .function = 1,
     .attrs = sets_attrs},
    {FL_TENSORFLOW("SparseToSparseSetOperation", &fl_op_combine_sets), .function = 2,
     .attrs = sets_attrs},
    {FL_TENSORFLOW("SparseFillEmptyRowsGrad", &fl_op_fill_empty_rows_gradient)},
    {FL_TENSORFLOW("SparseReorder", &fl_op_sparse_reorder)},
    {FL_TENSORFLOW("SparseReshape", &fl_op_sparse_reshape)},
    {FL_TENSORFLOW("SparseSlice", &fl_op_sparse_slice)},
    {FL_TENSORFLOW("SparseAdd", &fl_op_sparse_add)},
    {FL_TENSORFLOW("SparseReduceSum", &fl_op_sparse_sum), .attrs = sum_attrs},
    {FL_TENSORFLOW("SparseTensorDenseMatMul", &fl_op_sparse_product), .attrs = product_attrs},
    {FL_TENSORFLOW("SparseCross", &fl_op_sparse_cross), .function = FL_CROSS_BY_ATTRIBUTES,
     .attrs = cross_attrs},
    {FL_TENSORFLOW("SparseCrossV2", &fl_op_sparse_cross), .function = FL_CROSS_TO_TEXT,
     .attrs = cross_attrs},
    {FL_TENSORFLOW("SparseCrossHashed", &fl_op_sparse_cross), .function = FL_CROSS_TO_HASHES,
     .attrs = cross_attrs},
    {0},
};
