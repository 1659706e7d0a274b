// A fully connected layer. The input is read as rows as long as the filter's, whatever its own
// shape.

#include "engines/elementwise/unary.h"
#include "ops/conv/conv.h"

// Shuffled weights come with a second output, which is only room for TFLite's kernel to work in.
enum { WORKSPACE = 1 };

typedef struct layer_state {
    fl_conv conv;
    fl_unary_plan *curve;  // Large, and rarely needed.
} layer_state;

static fl_status check_format(const fl_call *call, const fl_conv_problem *problem) {
    if (call->output_count != 1 + problem->is_shuffled) {
        return FL_FAIL(call->error, "it has %d outputs, but its weights' format has %d",
                       call->output_count, 1 + problem->is_shuffled);
    }
    if (problem->is_shuffled && (call->inputs[FL_CONV_FILTER]->type != kTfLiteUInt8 ||
                                 call->inputs[FL_CONV_INPUT]->type != kTfLiteUInt8 ||
                                 call->inputs[FL_CONV_FILTER]->quant.block_scales ||
                                 problem->output_channels % FL_SHUFFLED_ROWS != 0 ||
                                 problem->input_channels % FL_SHUFFLED_DEPTH != 0)) {
        return FL_FAIL(call->error, "shuffled weights need uint8 operands, and tiles of %d by %d",
                       FL_SHUFFLED_ROWS, FL_SHUFFLED_DEPTH);
    }
    if (problem->rounding == FL_ROUND_TO_4_BITS && problem->input_channels % FL_ROUNDED_RUN != 0) {
        return FL_FAIL(call->error, "`quant_spec` needs rows that divide into runs of %d",
                       FL_ROUNDED_RUN);
    }
    return FL_OK;
}

static fl_status describe(const fl_call *call, fl_conv_problem *problem, fl_shape *output) {
    const fl_conv_params *params = call->params;
    const fl_shape *input = &call->inputs[FL_CONV_INPUT]->shape;
    const fl_tensor *filter = call->inputs[FL_CONV_FILTER];
    const int32_t *dims = filter->shape.dims;
    const size_t depth = (size_t)dims[1];
    const bool ends_in_depth = input->rank > 0 && input->dims[input->rank - 1] == dims[1];
    if (params->keep_dims || depth == 0 ? !ends_in_depth : fl_shape_count(input) % depth != 0) {
        return FL_FAIL(call->error,
                       "the input does not divide into rows of the filter's length %zu", depth);
    }
    *problem = (fl_conv_problem){
        .batch = ends_in_depth ? fl_shape_span(input, 0, input->rank - 1)
                               : fl_shape_count(input) / depth,
        .y = FL_POINT_WINDOW,
        .x = FL_POINT_WINDOW,
        .input_channels = depth,
        .output_channels = (size_t)dims[0],
        .groups = 1,
        .clamp = params->clamp,
        .rounding = params->rounding,
        // Given a scale for each channel, or blocks that are plain runs, LiteRT's default kernels
        // disregard the option, and so halve the error on lopsided activations.
        .symmetric_inputs = !params->asymmetric_inputs && filter->quant.channels <= 1 &&
                            filter->quant.block_size == 0,
        .overshoot = params->overshoot,
        .weight_offset = params->weight_offset,
        .is_shuffled = params->weights_format != kTfLiteFullyConnectedWeightsFormatDefault,
    };
    FL_TRY(check_format(call, problem));
    FL_TRY(fl_conv_check_bias(call, problem));
    *output = params->keep_dims ? *input : (fl_shape){2};
    output->dims[output->rank - 1] = dims[0];
    return params->keep_dims ? FL_OK
                             : fl_shape_set(call->error, output, 0, (int64_t)problem->batch);
}

static fl_status layer_shape(fl_call *call) {
    fl_conv_problem problem;
    FL_TRY(describe(call, &problem, &call->outputs[0]->shape));
    if (problem.is_shuffled) {
        call->outputs[WORKSPACE]->shape = call->inputs[FL_CONV_INPUT]->shape;
    }
    return FL_OK;
}

static fl_status plan_curve(fl_call *call, fl_unary_function function) {
    layer_state *state = call->state;
    if (!state->curve) {
        state->curve = fl_alloc(&call->env->memory, 1, sizeof *state->curve);
    }
    const fl_tensor *output = call->outputs[0];
    return state->curve
               ? fl_plan_unary(call->env, state->curve, (fl_unary){function}, output, output)
               : FL_NO_MEMORY;
}

static fl_status layer_plan(fl_call *call) {
    const TfLiteFusedActivation activation = ((const fl_conv_params *)call->params)->activation;
    if (call->outputs[0]->bytes == 0) {
        return FL_OK;
    }
    if (activation == kTfLiteActTanh || activation == kTfLiteActSigmoid) {
        FL_TRY(plan_curve(call, activation == kTfLiteActTanh ? FL_UNARY_TANH : FL_UNARY_LOGISTIC));
    }
    fl_conv_problem problem;
    fl_shape output;
    FL_TRY(describe(call, &problem, &output));
    const fl_conv_operands operands = fl_conv_operands_of(call);
    return fl_conv_plan(call->env, &((layer_state *)call->state)->conv, &problem, &operands);
}

static fl_status layer_run(fl_call *call) {
    layer_state *state = call->state;
    const size_t count = fl_tensor_count(call->outputs[0]);
    if (call->output_count > WORKSPACE) {
        memset(call->outputs[WORKSPACE]->data, 0, call->outputs[WORKSPACE]->bytes);
    }
    const fl_conv_operands operands = fl_conv_operands_of(call);
    FL_TRY(count > 0 ? fl_conv_run(call->env, &state->conv, &operands) : FL_OK);
    float *results = call->outputs[0]->data;
    if (state->curve) {
        fl_map_run(call->env, &state->curve->map, results, results, count);
    } else if (((const fl_conv_params *)call->params)->activation == kTfLiteActSignBit) {
        for (size_t i = 0; i < count; i++) {
            results[i] = signbit(results[i]) ? 1 : 0;
        }
    }
    return FL_OK;
}

static void layer_release(fl_call *call) {
    layer_state *state = call->state;
    fl_conv_release(call->env, &state->conv);
    fl_free(&call->env->memory, state->curve);
    state->curve = NULL;
}

const fl_op fl_op_fully_connected = {
    .inputs =
        FL_OPERANDS({"input", FL_CONV_ACTIVATIONS}, {"filter", FL_CONV_FILTERS, 0, FL_RANK(2)},
                    {"bias", FL_CONV_BIASES, FL_OPTIONAL}),
    .outputs =
        FL_OPERANDS({"output", FL_CONV_ACTIVATIONS}, {"workspace", FL_TYPE(UInt8), FL_VARIADIC}),
    .params_size = sizeof(fl_conv_params),
    .state_size = sizeof(layer_state),
    .shape = layer_shape,
    .plan = layer_plan,
    .run = layer_run,
    .release = layer_release,
};
