// Each op here describes its problem, from which both its shape and its plan follow.

#include "ops/conv/conv.h"

enum { LEAST_DENSE_MULTIPLIER = 4 };

static fl_status fit_windows(const fl_call *call, fl_conv_problem *problem, fl_shape *output) {
    const fl_conv_params *params = call->params;
    const int32_t *input = call->inputs[FL_CONV_INPUT]->shape.dims;
    const int32_t *filter = call->inputs[FL_CONV_FILTER]->shape.dims;
    problem->batch = (size_t)input[0];
    problem->input_channels = (size_t)input[3];
    problem->y = params->y;
    problem->y.input = input[1];
    problem->y.size = filter[1];
    problem->x = params->x;
    problem->x.input = input[2];
    problem->x.size = filter[2];
    FL_TRY(fl_window_fit(call->error, &problem->y, params->padding));
    FL_TRY(fl_window_fit(call->error, &problem->x, params->padding));
    *output = (fl_shape){
        4, {input[0], problem->y.output, problem->x.output, (int32_t)problem->output_channels}};
    return FL_OK;
}

static fl_status describe_conv(const fl_call *call, fl_conv_problem *problem, fl_shape *output) {
    const fl_tensor *filter = call->inputs[FL_CONV_FILTER];
    const int32_t channels = call->inputs[FL_CONV_INPUT]->shape.dims[3];
    const int32_t per_group = filter->shape.dims[3];
    if (per_group == 0 || channels == 0 || channels % per_group != 0) {
        return FL_FAIL(call->error, "the input has %d channels, but the filter takes %d", channels,
                       per_group);
    }
    problem->groups = (size_t)(channels / per_group);
    problem->output_channels = (size_t)filter->shape.dims[0];
    if (problem->output_channels % problem->groups != 0) {
        return FL_FAIL(call->error, "%zu output channels do not divide into %zu groups",
                       problem->output_channels, problem->groups);
    }
    problem->symmetric_inputs = filter->quant.channels == 1 && problem->groups == 1;
    return fit_windows(call, problem, output);
}

// The depth multiplier comes from the shapes, since files may declare 0.
static fl_status describe_depthwise(const fl_call *call, fl_conv_problem *problem,
                                    fl_shape *output) {
    const int32_t *filter = call->inputs[FL_CONV_FILTER]->shape.dims;
    const int32_t channels = call->inputs[FL_CONV_INPUT]->shape.dims[3];
    if (filter[0] != 1) {
        return FL_FAIL(call->error, "the filter's first dimension must be 1");
    }
    if (channels == 0 || filter[3] % channels != 0) {
        return FL_FAIL(call->error, "the filter's %d channels are no multiple of the input's %d",
                       filter[3], channels);
    }
    // One channel with a large multiplier is an ordinary convolution, with the outputs last.
    problem->is_depthwise = channels > 1 || filter[3] < LEAST_DENSE_MULTIPLIER ||
                            call->outputs[0]->type != call->inputs[FL_CONV_INPUT]->type;
    problem->filter.output_axis = 3;
    problem->output_channels = (size_t)filter[3];
    return fit_windows(call, problem, output);
}

fl_status fl_conv_check_bias(const fl_call *call, const fl_conv_problem *problem) {
    const fl_tensor *bias = call->inputs[FL_CONV_BIAS];
    if (bias && fl_tensor_count(bias) != problem->output_channels) {
        return FL_FAIL(call->error, "the bias has %zu elements for %zu output channels",
                       fl_tensor_count(bias), problem->output_channels);
    }
    return FL_OK;
}

static fl_status describe(const fl_call *call, fl_conv_problem *problem, fl_shape *output) {
    *problem =
        (fl_conv_problem){.groups = 1, .clamp = ((const fl_conv_params *)call->params)->clamp};
    if (call->function == FL_CONV_DEPTHWISE) {
        FL_TRY(describe_depthwise(call, problem, output));
    } else {
        FL_TRY(describe_conv(call, problem, output));
    }
    return fl_conv_check_bias(call, problem);
}

fl_conv_operands fl_conv_operands_of(const fl_call *call) {
    return (fl_conv_operands){call->inputs[FL_CONV_INPUT], call->inputs[FL_CONV_FILTER],
                              call->inputs[FL_CONV_BIAS], call->outputs[0]};
}

static fl_status conv_shape(fl_call *call) {
    fl_conv_problem problem;
    return describe(call, &problem, &call->outputs[0]->shape);
}

fl_status fl_conv_call_plan(fl_call *call, fl_conv_describer *describe_call) {
    fl_conv_problem problem;
    fl_shape output;
    FL_TRY(describe_call(call, &problem, &output));
    const fl_conv_operands operands = fl_conv_operands_of(call);
    return fl_conv_plan(call->env, call->state, &problem, &operands);
}

static fl_status conv_plan(fl_call *call) {
    return fl_conv_call_plan(call, describe);
}

fl_status fl_conv_call_run(fl_call *call) {
    const fl_conv_operands operands = fl_conv_operands_of(call);
    return fl_conv_run(call->env, call->state, &operands);
}

void fl_conv_call_release(fl_call *call) {
    fl_conv_release(call->env, call->state);
}

static bool conv_band_rule(const fl_call *call, fl_band_rule *rule) {
    const fl_conv_operands operands = fl_conv_operands_of(call);
    return fl_conv_band_rule(call->state, &operands, rule);
}

static void conv_run_band(const fl_call *call, const fl_band *band) {
    const fl_conv_operands operands = fl_conv_operands_of(call);
    fl_conv_run_band(call->state, &operands, band);
}

const fl_op fl_op_conv = {
    .inputs = FL_OPERANDS({"input", FL_CONV_ACTIVATIONS, 0, FL_RANK(4)},
                          {"filter", FL_CONV_FILTERS, 0, FL_RANK(4)},
                          {"bias", FL_CONV_BIASES, FL_OPTIONAL}),
    .outputs = FL_OPERANDS({"output", FL_CONV_ACTIVATIONS}),
    .params_size = sizeof(fl_conv_params),
    .state_size = sizeof(fl_conv),
    .shape = conv_shape,
    .plan = conv_plan,
    .run = fl_conv_call_run,
    .band_rule = conv_band_rule,
    .run_band = conv_run_band,
    .release = fl_conv_call_release,
};
