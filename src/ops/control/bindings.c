#include "ops/control/control.h"
#include "ops/table.h"

static const fl_attr while_attrs[] = {
    {"cond", FL_ATTR_SUBGRAPH, FL_PARAM(fl_while_params, condition),
     FL_OPTION(TfLiteWhileParams, cond_subgraph_index)},
    {"body", FL_ATTR_SUBGRAPH, FL_PARAM(fl_while_params, body),
     FL_OPTION(TfLiteWhileParams, body_subgraph_index)},
    {0},
};

static const fl_attr if_attrs[] = {
    {"then_branch", FL_ATTR_SUBGRAPH, FL_PARAM(fl_branch_params, branches[0]),
     FL_OPTION(TfLiteIfParams, then_subgraph_index)},
    {"else_branch", FL_ATTR_SUBGRAPH, FL_PARAM(fl_branch_params, branches[1]),
     FL_OPTION(TfLiteIfParams, else_subgraph_index)},
    {0},
};

static const fl_attr case_attrs[] = {
    {"branches", FL_ATTR_SUBGRAPH, FL_PARAM(fl_branch_params, branches),
     FL_OPTION(TfLiteStablehloCaseParams, branch_subgraph_indices),
     FL_OPTION_COUNT(TfLiteStablehloCaseParams, num_branches)},
    {0},
};

static const fl_attr composite_attrs[] = {
    {"decomposition", FL_ATTR_SUBGRAPH, FL_PARAM(fl_branch_params, branches),
     FL_OPTION(TfLiteStablehloCompositeParams, subgraph_index)},
    {0},
};

static const fl_attr call_once_attrs[] = {
    {"initializer", FL_ATTR_SUBGRAPH, FL_PARAM(fl_call_once_params, initializer),
     FL_OPTION(TfLiteCallOnceParams, init_subgraph_index)},
    {0},
};

const fl_binding fl_control_bindings[] = {
    {FL_BUILTIN(While, 1, &fl_op_while), .attrs = while_attrs},
    {FL_BUILTIN(If, 1, &fl_op_if), .attrs = if_attrs},
    {FL_BUILTIN(StablehloCase, 1, &fl_op_case), .attrs = case_attrs},
    {FL_BUILTIN(StablehloComposite, 1, &fl_op_call), .attrs = composite_attrs},
    {FL_BUILTIN(CallOnce, 1, &fl_op_call_once), .attrs = call_once_attrs},
    {FL_TENSORFLOW("Case", &fl_op_case), .attrs = case_attrs},
    {FL_TENSORFLOW("NoOp", &fl_op_nothing)},
    {FL_TENSORFLOW("Timestamp", &fl_op_timestamp)},
    {0},
};
