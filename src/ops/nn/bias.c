// Adding a value to each channel, and the gradient of that.

#include "engines/elementwise/binary.h"
#include "engines/reduce/reduce.h"
#include "ops/nn/nn.h"

enum { INPUT, BIAS };

static int channel_axis(const fl_call *call) {
    const fl_bias_params *params = call->params;
    return fl_has_channels_first(params->data_format) ? 1 : call->inputs[INPUT]->shape.rank - 1;
}

static int32_t channel_count(const fl_call *call) {
    return call->inputs[INPUT]->shape.dims[channel_axis(call)];
}

static fl_status add_shape(fl_call *call) {
    const int32_t biases = call->inputs[BIAS]->shape.dims[0];
    if (biases != channel_count(call)) {
        return FL_FAIL(call->error, "there are %d biases for %d channels", biases,
                       channel_count(call));
    }
    return fl_shape_like_input(call);
}

static fl_status add_plan(fl_call *call) {
    const fl_tensor *input = call->inputs[INPUT];
    fl_binary_plan *plan = call->state;
    FL_TRY(fl_plan_binary(call->env, plan, (fl_binary){FL_BINARY_ADD, FL_NO_CLAMP}, input,
                          call->inputs[BIAS], call->outputs[0]));
    fl_shape bias = {input->shape.rank - channel_axis(call), {channel_count(call)}};
    for (int axis = 1; axis < bias.rank; axis++) {
        bias.dims[axis] = 1;
    }
    fl_broadcast_plan(&plan->broadcast, (const fl_shape *[]){&input->shape, &bias}, &input->shape);
    return FL_OK;
}

static fl_status add_run(fl_call *call) {
    return fl_run_binary(call->env, call->state, call->inputs[INPUT], call->inputs[BIAS],
                         call->outputs[0]);
}

static fl_status gradient_shape(fl_call *call) {
    call->outputs[0]->shape = (fl_shape){1, {channel_count(call)}};
    return FL_OK;
}

static fl_status gradient_plan(fl_call *call) {
    const fl_tensor *input = call->inputs[INPUT];
    fl_reduction *sum = call->state;
    const unsigned all = (1U << input->shape.rank) - 1;
    *sum = (fl_reduction){.fold = FL_FOLD_SUM, .axes = all & ~(1U << channel_axis(call))};
    return fl_reduction_plan(call->env, sum, input, call->outputs[0]);
}

static fl_status gradient_run(fl_call *call) {
    fl_reduction_run(call->env, call->state, call->inputs[INPUT], call->outputs[0]);
    return FL_OK;
}

const fl_op fl_op_bias_add = {
    .inputs = FL_OPERANDS({"value", FL_TYPES_NUMBER, FL_SAME_TYPE, FL_RANK_AT_LEAST(2)},
                          {"bias", FL_TYPES_NUMBER, FL_SAME_TYPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_NUMBER, FL_SAME_TYPE}),
    .flags = FL_OP_IN_PLACE,
    .params_size = sizeof(fl_bias_params),
    .state_size = sizeof(fl_binary_plan),
    .shape = add_shape,
    .plan = add_plan,
    .run = add_run,
};

const fl_op fl_op_bias_gradient = {
    .inputs = FL_OPERANDS({"out_backprop", FL_TYPES_NUMBER, FL_SAME_TYPE, FL_RANK_AT_LEAST(2)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_NUMBER, FL_SAME_TYPE}),
    .params_size = sizeof(fl_bias_params),
    .state_size = sizeof(fl_reduction),
    .shape = gradient_shape,
    .plan = gradient_plan,
    .run = gradient_run,
};
