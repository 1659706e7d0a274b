#include "ops/datasets/datasets.h"
#include "ops/table.h"

static const fl_attr function_attrs[] = {
    {"f", FL_ATTR_SUBGRAPH, FL_PARAM(fl_dataset_params, function)},
    {0},
};

static const fl_attr scan_attrs[] = {
    {"f", FL_ATTR_SUBGRAPH, FL_PARAM(fl_dataset_params, function)},
    {"Tstate", FL_ATTR_TYPE, FL_PARAM(fl_dataset_params, state_types), .is_list = true},
    {0},
};

static const fl_attr predicate_attrs[] = {
    {"predicate", FL_ATTR_SUBGRAPH, FL_PARAM(fl_dataset_params, function)},
    {0},
};

const fl_binding fl_dataset_bindings[] = {
    {FL_TENSORFLOW("TensorSliceDataset", &fl_op_dataset_of_tensors), .function = FL_DATASET_SLICES},
    {FL_TENSORFLOW("TensorDataset", &fl_op_dataset_of_tensors), .function = FL_DATASET_SINGLE},
    {FL_TENSORFLOW("RangeDataset", &fl_op_dataset_range), .function = FL_DATASET_RANGE},

    {FL_TENSORFLOW("MapDataset", &fl_op_dataset_apply), .function = FL_DATASET_MAP,
     .attrs = function_attrs},
    {FL_TENSORFLOW("ParallelMapDatasetV2", &fl_op_dataset_parallel_map), .function = FL_DATASET_MAP,
     .attrs = function_attrs, .sources = {FL_NEXT_INPUT, FL_LAST_INPUT}},
    {FL_TENSORFLOW("ScanDataset", &fl_op_dataset_apply), .function = FL_DATASET_SCAN,
     .attrs = scan_attrs},
    {FL_TENSORFLOW("FlatMapDataset", &fl_op_dataset_apply), .function = FL_DATASET_FLAT_MAP,
     .attrs = function_attrs},
    {FL_TENSORFLOW("FilterDataset", &fl_op_dataset_apply), .function = FL_DATASET_FILTER,
     .attrs = predicate_attrs},
    {FL_TENSORFLOW("TakeWhileDataset", &fl_op_dataset_apply), .function = FL_DATASET_TAKE_WHILE,
     .attrs = predicate_attrs},

    {FL_TENSORFLOW("TakeDataset", &fl_op_dataset_count), .function = FL_DATASET_TAKE},
    {FL_TENSORFLOW("SkipDataset", &fl_op_dataset_count), .function = FL_DATASET_SKIP},
    {FL_TENSORFLOW("RepeatDataset", &fl_op_dataset_count), .function = FL_DATASET_REPEAT},
    {FL_TENSORFLOW("BatchDatasetV2", &fl_op_dataset_count), .function = FL_DATASET_BATCH},
    {FL_TENSORFLOW("ConcatenateDataset", &fl_op_dataset_chain), .function = FL_DATASET_CHAIN},

    // These only tune how TensorFlow runs a pipeline.
    {FL_TENSORFLOW("FinalizeDataset", &fl_op_dataset_unchanged)},
    {FL_TENSORFLOW("ModelDataset", &fl_op_dataset_unchanged)},
    {FL_TENSORFLOW("OptimizeDatasetV2", &fl_op_dataset_unchanged)},
    {FL_TENSORFLOW("OptionsDataset", &fl_op_dataset_unchanged)},
    {FL_TENSORFLOW("PrefetchDataset", &fl_op_dataset_unchanged)},

    {FL_TENSORFLOW("ReduceDataset", &fl_op_dataset_reduce), .attrs = function_attrs},
    {0},
};
