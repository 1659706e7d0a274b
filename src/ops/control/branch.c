// Ops that run one of their subgraphs: IF, CASE, and a plain call. An output has a planned shape
// where all the branches agree on one.

#include "graph/call.h"
#include "ops/control/control.h"

enum { SELECTOR };

// The selector, if there is one, comes before the arguments.
static int first_argument(const fl_call *call) {
    return fl_operands_fixed_count(call->op->inputs);
}

static fl_status prepare_branch(fl_call *call, fl_callee *branch) {
    fl_tensor *const *arguments = call->inputs + first_argument(call);
    FL_TRY(fl_check_callee_types(call->error, "a branch's inputs", branch->inputs,
                                 branch->input_count, arguments,
                                 call->input_count - first_argument(call)));
    FL_TRY(fl_check_callee_types(call->error, "a branch's outputs", branch->outputs,
                                 branch->output_count, call->outputs, call->output_count));
    for (int i = 0; i < branch->input_count; i++) {
        fl_declare_argument(branch->inputs[i], arguments[i]);
    }
    return branch->methods->prepare(branch);
}

static fl_status branch_shape(fl_call *call) {
    fl_callee *const *branches = ((const fl_branch_params *)call->params)->branches;
    if (!branches[0]) {
        return FL_FAIL(call->error, "it has no branches");
    }
    for (int k = 0; branches[k]; k++) {
        FL_TRY(prepare_branch(call, branches[k]));
        for (int i = 0; i < call->output_count; i++) {
            fl_shape *shape = &call->outputs[i]->shape;
            if (k == 0) {
                *shape = branches[k]->outputs[i]->shape;
            } else if (!fl_shape_equal(shape, &branches[k]->outputs[i]->shape)) {
                shape->rank = FL_UNKNOWN_RANK;
            }
        }
    }
    return FL_OK;
}

static fl_status run_branch(fl_call *call, int index) {
    fl_callee *branch = ((const fl_branch_params *)call->params)->branches[index];
    const int first = call->input_count - branch->input_count;
    for (int i = 0; i < branch->input_count; i++) {
        fl_tensor_alias(branch->inputs[i], call->inputs[first + i]);
        fl_call_drop_input(call, first + i);
    }
    FL_TRY(branch->methods->run(branch));
    fl_status status = FL_OK;
    for (int i = 0; i < call->output_count && status == FL_OK; i++) {
        status = call->unused[i] ? FL_OK : fl_call_forward(call, i, branch->outputs[i]);
    }
    branch->methods->release_outputs(branch);
    return status;
}

static fl_status if_run(fl_call *call) {
    bool holds;
    FL_TRY(fl_read_condition(call->error, call->inputs[SELECTOR], &holds));
    return run_branch(call, holds ? 0 : 1);
}

// An index that names no branch takes the last.
static fl_status case_run(fl_call *call) {
    fl_callee *const *branches = ((const fl_branch_params *)call->params)->branches;
    int64_t wanted;
    FL_TRY(fl_tensor_scalar(call->error, call->inputs[SELECTOR], &wanted));
    int index = 0;
    while (index != wanted && branches[index + 1]) {
        index++;
    }
    return run_branch(call, index);
}

static fl_status call_run(fl_call *call) {
    return run_branch(call, 0);
}

const fl_op fl_op_if = {
    .inputs = FL_OPERANDS({"condition", FL_TYPE(Bool)}, {"arguments", FL_TYPES_ANY, FL_VARIADIC}),
    .outputs = FL_OPERANDS({"results", FL_TYPES_ANY, FL_VARIADIC}),
    .flags = FL_OP_STATEFUL | FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_branch_params),
    .shape = branch_shape,
    .run = if_run,
};

const fl_op fl_op_case = {
    .inputs = FL_OPERANDS({"index", FL_TYPE(Int32)}, {"arguments", FL_TYPES_ANY, FL_VARIADIC}),
    .outputs = FL_OPERANDS({"results", FL_TYPES_ANY, FL_VARIADIC}),
    .flags = FL_OP_STATEFUL | FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_branch_params),
    .shape = branch_shape,
    .run = case_run,
};

const fl_op fl_op_call = {
    .inputs = FL_OPERANDS({"arguments", FL_TYPES_ANY, FL_VARIADIC}),
    .outputs = FL_OPERANDS({"results", FL_TYPES_ANY, FL_VARIADIC}),
    .flags = FL_OP_STATEFUL | FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_branch_params),
    .shape = branch_shape,
    .run = call_run,
};
