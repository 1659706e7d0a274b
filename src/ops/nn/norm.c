// What the compiler puts in the place of the steps that spell a norm.

#include "engines/norm.h"

#include "ops/nn/nn.h"

static fl_status norm_plan(fl_call *call) {
    return fl_norm_plan(call->env, call->state, call->params);
}

static fl_status norm_run(fl_call *call) {
    fl_norm_run(call->env, call->state, call->inputs, call->outputs[0]->data);
    return FL_OK;
}

const fl_op fl_op_fused_norm = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(Float32)}, {"gain", FL_TYPE(Float32), FL_OPTIONAL},
                          {"bias", FL_TYPE(Float32), FL_OPTIONAL}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(Float32)}),
    .flags = FL_OP_IN_PLACE,
    .params_size = sizeof(fl_norm_problem),
    .state_size = sizeof(fl_norm),
    .plan = norm_plan,
    .run = norm_run,
};
