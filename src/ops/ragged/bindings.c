#include "ops/ragged/ragged.h"
#include "ops/table.h"

static const fl_attr to_dense_attrs[] = {
    {"row_partition_types", FL_ATTR_CHOICE, FL_PARAM(fl_ragged_to_dense_params, kinds),
     .choices = "ROW_SPLITS|VALUE_ROWIDS|FIRST_DIM_SIZE", .is_list = true, .required = true},
    {0},
};

static const fl_attr bincount_attrs[] = {
    {"binary_output", FL_ATTR_BOOL, FL_PARAM(fl_bincount_params, is_binary)},
    {0},
};

static const fl_attr variant_attrs[] = {
    {"batched_input", FL_ATTR_BOOL, FL_PARAM(fl_ragged_variant_params, is_batched)},
    {"input_ragged_rank", FL_ATTR_INT, FL_PARAM(fl_ragged_variant_params, inner_levels),
     .fallback = -1},
    {0},
};

const fl_binding fl_ragged_bindings[] = {
    {FL_TENSORFLOW("RaggedRange", &fl_op_ragged_range)},
    {FL_TENSORFLOW("RaggedGather", &fl_op_ragged_gather), .sources = {FL_LAST_INPUT}},
    {FL_TENSORFLOW("RaggedTensorToTensor", &fl_op_ragged_to_dense), .attrs = to_dense_attrs},

    {FL_TENSORFLOW("Bincount", &fl_op_bincount), .function = FL_BIN_ALL},
    {FL_TENSORFLOW("DenseBincount", &fl_op_bincount), .function = FL_BIN_MATRIX_ROWS,
     .attrs = bincount_attrs},
    {FL_TENSORFLOW("RaggedBincount", &fl_op_ragged_bincount), .attrs = bincount_attrs,
     .sources = {FL_NEXT_INPUT, FL_NEXT_INPUT, FL_NEXT_INPUT, FL_INPUT(0)}},
    {FL_TENSORFLOW("SparseBincount", &fl_op_sparse_bincount), .attrs = bincount_attrs,
     .sources = {FL_INPUT(1), FL_INPUT(3), FL_INPUT(4)}},
    {FL_TENSORFLOW("RaggedTensorToSparse", &fl_op_ragged_to_sparse)},
    {FL_TENSORFLOW("RaggedTensorToVariant", &fl_op_ragged_to_variant), .attrs = variant_attrs},
    {FL_TENSORFLOW("RaggedTensorFromVariant", &fl_op_ragged_from_variant), .attrs = variant_attrs},
    {FL_TENSORFLOW("RaggedTensorToVariantGradient", &fl_op_ragged_to_variant_gradient)},
    {0},
};
