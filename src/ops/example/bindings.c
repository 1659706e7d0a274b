#include "ops/example/example.h"
#include "ops/table.h"

static const fl_attr parse_attrs[] = {
    {"Nsparse", FL_ATTR_INT, FL_PARAM(fl_parse_params, sparse_count)},
    {"Ndense", FL_ATTR_INT, FL_PARAM(fl_parse_params, dense_count)},
    {"dense_shapes", FL_ATTR_SHAPE, FL_PARAM(fl_parse_params, dense_shapes), .is_list = true},
    {0},
};

static const fl_attr parse_v2_attrs[] = {
    {"num_sparse", FL_ATTR_INT, FL_PARAM(fl_parse_params, sparse_count)},
    {"dense_shapes", FL_ATTR_SHAPE, FL_PARAM(fl_parse_params, dense_shapes), .is_list = true},
    {0},
};

const fl_binding fl_example_bindings[] = {
    {FL_TENSORFLOW("ParseExample", &fl_op_parse_example), .function = FL_SCALAR_KEYS,
     .attrs = parse_attrs},
    {FL_TENSORFLOW("ParseExampleV2", &fl_op_parse_example), .function = FL_KEY_VECTORS,
     .attrs = parse_v2_attrs},
    {0},
};
