#include "ops/sparse/sparse.h"
#include "ops/table.h"

static const fl_attr sets_attrs[] = {
    {"set_operation", FL_ATTR_CHOICE, FL_PARAM(fl_sets_params, operation),
     .choices = "a-b|b-a|intersection|union", .required = true},
    {0},
};

const fl_binding fl_sparse_bindings[] = {
    {FL_TENSORFLOW("SparseFillEmptyRows", &fl_op_fill_empty_rows)},
    {FL_TENSORFLOW("DenseToDenseSetOperation", &fl_op_combine_sets), .attrs = sets_attrs},
    {0},
};
