#include "engines/order/keys.h"
#include "ops/order/order.h"
#include "ops/table.h"

static const fl_attr bucketize_attrs[] = {
    {"boundaries", FL_ATTR_FLOAT, FL_PARAM(fl_bucketize_params, boundaries),
     FL_OPTION(TfLiteBucketizeParams, boundaries),
     FL_OPTION_COUNT(TfLiteBucketizeParams, num_boundaries), .is_list = true},
    {0},
};

static const fl_attr in_top_attrs[] = {
    {"k", FL_ATTR_INT, .required = true},
    {0},
};

const fl_binding fl_order_bindings[] = {
    {FL_BUILTIN(ArgMax, 3, &fl_op_arg_extremum), .function = FL_LARGEST_FIRST},
    {FL_TENSORFLOW("ArgMax", &fl_op_arg_extremum), .function = FL_LARGEST_FIRST},
    {FL_BUILTIN(ArgMin, 3, &fl_op_arg_extremum), .function = FL_SMALLEST_FIRST},
    {FL_TENSORFLOW("ArgMin", &fl_op_arg_extremum), .function = FL_SMALLEST_FIRST},
    {FL_BUILTIN(TopkV2, 3, &fl_op_top_k)},
    {FL_TENSORFLOW("TopKV2", &fl_op_top_k)},
    {FL_BUILTIN(Unique, 1, &fl_op_unique)},
    {FL_TENSORFLOW("Unique", &fl_op_unique)},
    {FL_BUILTIN(Bucketize, 1, &fl_op_bucketize), .attrs = bucketize_attrs},
    {FL_TENSORFLOW("Bucketize", &fl_op_bucketize), .attrs = bucketize_attrs},
    {FL_TENSORFLOW("UniqueV2", &fl_op_unique)},
    {FL_TENSORFLOW("UniqueWithCounts", &fl_op_unique)},
    {FL_TENSORFLOW("UniqueWithCountsV2", &fl_op_unique)},
    {FL_TENSORFLOW("ListDiff", &fl_op_list_difference)},
    {FL_TENSORFLOW("LowerBound", &fl_op_sorted_bound), .function = FL_BEFORE_EQUALS},
    {FL_TENSORFLOW("UpperBound", &fl_op_sorted_bound), .function = FL_AFTER_EQUALS},
    {FL_TENSORFLOW("InTopK", &fl_op_in_top_k), .attrs = in_top_attrs,
     .sources = {FL_NEXT_INPUT, FL_NEXT_INPUT, FL_ATTRIBUTE}},
    {FL_TENSORFLOW("InTopKV2", &fl_op_in_top_k)},
    {0},
};
