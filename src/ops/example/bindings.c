#include "ops/example/example.h"
#include "ops/table.h"

static const fl_attr example_attrs[] = {
    {"Nsparse", FL_ATTR_INT, FL_PARAM(fl_parse_params, counts[FL_SPARSE_FEATURE])},
    {"Ndense", FL_ATTR_INT, FL_PARAM(fl_parse_params, counts[FL_DENSE_FEATURE])},
    {"sparse_keys", FL_ATTR_TEXT, FL_PARAM(fl_parse_params, keys[FL_SPARSE_FEATURE]),
     .is_list = true},
    {"dense_keys", FL_ATTR_TEXT, FL_PARAM(fl_parse_params, keys[FL_DENSE_FEATURE]),
     .is_list = true},
    {"dense_shapes", FL_ATTR_SHAPE, FL_PARAM(fl_parse_params, dense_shapes), .is_list = true},
    {0},
};

static const fl_attr sequence_attrs[] = {
    {"Ncontext_sparse", FL_ATTR_INT, FL_PARAM(fl_parse_params, counts[FL_SPARSE_FEATURE])},
    {"Ncontext_dense", FL_ATTR_INT, FL_PARAM(fl_parse_params, counts[FL_DENSE_FEATURE])},
    {"Nfeature_list_sparse", FL_ATTR_INT, FL_PARAM(fl_parse_params, counts[FL_SPARSE_SEQUENCE])},
    {"Nfeature_list_dense", FL_ATTR_INT, FL_PARAM(fl_parse_params, counts[FL_DENSE_SEQUENCE])},
    {"context_sparse_keys", FL_ATTR_TEXT, FL_PARAM(fl_parse_params, keys[FL_SPARSE_FEATURE]),
     .is_list = true},
    {"context_dense_keys", FL_ATTR_TEXT, FL_PARAM(fl_parse_params, keys[FL_DENSE_FEATURE]),
     .is_list = true},
    {"feature_list_sparse_keys", FL_ATTR_TEXT, FL_PARAM(fl_parse_params, keys[FL_SPARSE_SEQUENCE]),
     .is_list = true},
    {"feature_list_dense_keys", FL_ATTR_TEXT, FL_PARAM(fl_parse_params, keys[FL_DENSE_SEQUENCE]),
     .is_list = true},
    {"context_dense_shapes", FL_ATTR_SHAPE, FL_PARAM(fl_parse_params, dense_shapes),
     .is_list = true},
    {"feature_list_dense_shapes", FL_ATTR_SHAPE, FL_PARAM(fl_parse_params, step_shapes),
     .is_list = true},
    {"feature_list_dense_missing_assumed_empty", FL_ATTR_TEXT,
     FL_PARAM(fl_parse_params, optional_names), .is_list = true},
    {0},
};

const fl_binding fl_example_bindings[] = {
    {FL_TENSORFLOW("ParseExample", &fl_op_parse_example), .function = FL_PARSE_EXAMPLE,
     .attrs = example_attrs},
    {FL_TENSORFLOW("ParseExampleV2", &fl_op_parse_example), .function = FL_PARSE_EXAMPLE_V2,
     .attrs = example_attrs},
    {FL_TENSORFLOW("ParseSingleExample", &fl_op_parse_example), .function = FL_PARSE_SINGLE_EXAMPLE,
     .attrs = example_attrs},
    {FL_TENSORFLOW("ParseSequenceExample", &fl_op_parse_example), .function = FL_PARSE_SEQUENCE,
     .attrs = sequence_attrs},
    {FL_TENSORFLOW("ParseSequenceExampleV2", &fl_op_parse_example),
     .function = FL_PARSE_SEQUENCE_V2, .attrs = sequence_attrs},
    {FL_TENSORFLOW("ParseSingleSequenceExample", &fl_op_parse_example),
     .function = FL_PARSE_SINGLE_SEQUENCE, .attrs = sequence_attrs,
     .sources = {FL_NEXT_INPUT, FL_LAST_INPUT}},
    {0},
};
