// A layer whose filters each make one feature of the input, and weigh the last few values of it.
// Each unit sums `rank` filters, which lie side by side, so that is one dot product.

#include "engines/activation.h"
#include "ops/recurrent/recurrent.h"

enum { INPUT, FEATURE_WEIGHTS, TIME_WEIGHTS, BIAS, STATE };

typedef struct svdf_state {
    fl_product product;
    fl_recurrent_kernels kernels;
    float *time_weights;  // Of a hybrid layer.
    fl_multiplier to_state;
    fl_multiplier to_output;
    size_t words_at;  // In the scratch, after the features.
    size_t product_at;
} svdf_state;

static fl_status check_types(const fl_call *call, fl_arithmetic *arithmetic) {
    fl_tensor *const *inputs = call->inputs;
    FL_TRY(fl_choose_arithmetic(call->error, inputs[INPUT], inputs[FEATURE_WEIGHTS], arithmetic));
    if (*arithmetic != FL_ARITHMETIC_Q8) {
        FL_TRY(fl_expect_types(call->error, inputs[BIAS], FL_TYPE(Float32)));
        FL_TRY(fl_expect_types(call->error, inputs[STATE], FL_TYPE(Float32)));
        return fl_expect_weights(call->error, inputs[TIME_WEIGHTS], *arithmetic);
    }
    if (((const fl_recurrent_params *)call->params)->layer.activation != kTfLiteActRelu) {
        return FL_FAIL(call->error, "an int8 SVDF must have RELU as its activation");
    }
    FL_TRY(fl_expect_types(call->error, inputs[BIAS], FL_TYPE(Int32)));
    FL_TRY(fl_expect_types(call->error, inputs[STATE], FL_TYPE(Int16)));
    FL_TRY(fl_expect_types(call->error, inputs[TIME_WEIGHTS], FL_TYPE(Int16)));
    FL_TRY(fl_check_tensor_quantized(call->error, inputs[STATE]));
    FL_TRY(fl_check_tensor_quantized(call->error, inputs[TIME_WEIGHTS]));
    return fl_check_tensor_quantized(call->error, call->outputs[0]);
}

static fl_status svdf_shape(fl_call *call) {
    const int32_t rank = ((const fl_recurrent_params *)call->params)->rank;
    const fl_shape *input = &call->inputs[INPUT]->shape;
    const fl_tensor *time = call->inputs[TIME_WEIGHTS];
    const int32_t filters = time->shape.dims[0];
    if (filters % rank != 0) {
        return FL_FAIL(call->error, "%d filters do not make units of rank %d", filters, rank);
    }
    if (fl_width_of(time) == 0) {
        return FL_FAIL(call->error, "the filters must remember at least one step");
    }
    fl_shape state = {1, {input->dims[0]}};
    FL_TRY(fl_shape_append(call->error, &state, (int64_t)fl_tensor_count(time)));
    FL_TRY(fl_expect_shape(call->error, call->inputs[STATE], &state));
    FL_TRY(fl_expect_shape(call->error, call->inputs[FEATURE_WEIGHTS],
                           &(fl_shape){2, {filters, input->dims[1]}}));
    FL_TRY(fl_expect_shape(call->error, call->inputs[BIAS], &(fl_shape){1, {filters / rank}}));
    call->outputs[0]->shape = (fl_shape){2, {input->dims[0], filters / rank}};
    return fl_expect_variable(call, STATE);
}

static fl_gate_weights describe_weights(const fl_call *call) {
    const fl_shape *shape = &call->inputs[FEATURE_WEIGHTS]->shape;
    return (fl_gate_weights){(const fl_tensor *const *)call->inputs + FEATURE_WEIGHTS, NULL, 1,
                             (size_t)shape->dims[0], (size_t)shape->dims[1]};
}

static fl_multiplier product_multiplier(const fl_tensor *a, const fl_tensor *b,
                                        const fl_tensor *result) {
    return fl_multiplier_for(a->quant.scale * b->quant.scale / result->quant.scale);
}

static fl_status plan_time_weights(fl_call *call) {
    svdf_state *state = call->state;
    const fl_tensor *time = call->inputs[TIME_WEIGHTS];
    fl_free(&call->env->memory, state->time_weights);
    state->time_weights = fl_alloc(&call->env->memory, fl_tensor_count(time), sizeof(float));
    if (state->time_weights && time->constancy == FL_CONSTANT) {
        fl_dequantize_weights(state->time_weights, time);
    }
    return state->time_weights ? FL_OK : FL_NO_MEMORY;
}

static fl_status svdf_plan(fl_call *call) {
    svdf_state *state = call->state;
    fl_tensor *const *inputs = call->inputs;
    const fl_gate_weights weights = describe_weights(call);
    fl_product_problem problem = {
        .symmetric_inputs = !((const fl_recurrent_params *)call->params)->layer.asymmetric_inputs,
        .clamp = FL_NO_CLAMP,
        .most_rows = (size_t)inputs[INPUT]->shape.dims[0],
    };
    FL_TRY(check_types(call, &problem.arithmetic));
    if (problem.arithmetic == FL_ARITHMETIC_DYNAMIC) {
        FL_TRY(plan_time_weights(call));
    } else if (problem.arithmetic == FL_ARITHMETIC_Q8) {
        state->to_state = product_multiplier(inputs[INPUT], inputs[FEATURE_WEIGHTS], inputs[STATE]);
        state->to_output =
            product_multiplier(inputs[STATE], inputs[TIME_WEIGHTS], call->outputs[0]);
    }
    fl_recurrent_init(&state->kernels, call->env->isa);
    FL_TRY(fl_product_plan(call->env, &state->product, &problem, &weights));
    size_t bytes = 0;
    fl_claim(&bytes, problem.most_rows, weights.height * sizeof(float));
    state->words_at = fl_claim(&bytes, problem.most_rows, weights.height * sizeof(int16_t));
    state->product_at = fl_claim(&bytes, state->product.scratch_bytes, 1);
    return fl_env_reserve_scratch(call->env, bytes);
}

// Drops the oldest value of each filter, and appends the newest.
FL_ALWAYS_INLINE void remember(const fl_call *call, const void *features, size_t size) {
    const size_t memory = fl_width_of(call->inputs[TIME_WEIGHTS]);
    const size_t count = fl_tensor_count(call->inputs[STATE]);
    char *values = call->inputs[STATE]->data;
    memmove(values, values + size, (count - 1) * size);
    for (size_t i = 0; i < count / memory; i++) {
        memcpy(values + ((i + 1) * memory - 1) * size, (const char *)features + i * size, size);
    }
}

static void weigh_floats(const fl_call *call, size_t batch, size_t units, size_t length) {
    const svdf_state *state = call->state;
    const fl_tensor *time = call->inputs[TIME_WEIGHTS];
    const TfLiteFusedActivation activation =
        ((fl_recurrent_params *)call->params)->layer.activation;
    float *output = call->outputs[0]->data;
    if (state->time_weights && time->constancy != FL_CONSTANT) {
        fl_dequantize_weights(state->time_weights, time);
    }
    remember(call, call->env->scratch, sizeof(float));
    for (size_t first = 0; first < batch * units; first += units) {
        state->kernels.dot_rows(
            output + first, state->time_weights ? state->time_weights : time->data,
            (const float *)call->inputs[STATE]->data + first * length, units, length);
        if (call->inputs[BIAS]) {
            state->kernels.accumulate(output + first, call->inputs[BIAS]->data, NULL, units);
        }
    }
    state->kernels.activate(output, output, NULL, batch * units,
                            fl_cell_activation_for(activation));
}

// TFLite does not apply the activation that it insists on.
static void weigh_integers(const fl_call *call, size_t batch, size_t units, size_t length) {
    const svdf_state *state = call->state;
    const int32_t *bias = call->inputs[BIAS] ? call->inputs[BIAS]->data : NULL;
    const fl_tensor *output = call->outputs[0];
    int16_t *features = (int16_t *)((char *)call->env->scratch + state->words_at);
    state->kernels.rescale_q16(features, call->env->scratch, NULL, batch * state->product.columns,
                               state->to_state, (fl_quant_clamp){0, INT16_MIN, INT16_MAX});
    remember(call, features, sizeof *features);
    const int16_t *values = call->inputs[STATE]->data;
    int8_t *results = output->data;
    for (size_t item = 0; item < batch; item++) {
        const int16_t *weights = call->inputs[TIME_WEIGHTS]->data;
        for (size_t unit = 0; unit < units; unit++, values += length, weights += length) {
            int64_t sum = bias ? bias[unit] : 0;
            for (size_t i = 0; i < length; i++) {
                sum += (int32_t)(values[i] * weights[i]);
            }
            const int64_t steps = fl_apply_multiplier(sum, state->to_output);
            *results++ = (int8_t)fl_clamp_int(steps + output->quant.zero_point, INT8_MIN, INT8_MAX);
        }
    }
}

static fl_status svdf_run(fl_call *call) {
    svdf_state *state = call->state;
    const fl_tensor *input = call->inputs[INPUT];
    const size_t batch = (size_t)input->shape.dims[0];
    const size_t units = fl_width_of(call->outputs[0]);
    if (batch * units == 0) {
        return FL_OK;
    }
    const fl_gate_weights weights = describe_weights(call);
    const fl_step_rows rows = {input->data, input->type,  input->quant.zero_point, 1, batch,
                               0,           weights.depth};
    char *scratch = call->env->scratch;
    fl_product_refresh(call->env, &state->product, &weights);
    fl_product_run(call->env, &state->product, &rows, scratch, scratch + state->product_at);
    const size_t length = fl_tensor_count(call->inputs[TIME_WEIGHTS]) / units;
    (input->type == kTfLiteFloat32 ? weigh_floats : weigh_integers)(call, batch, units, length);
    return FL_OK;
}

static void svdf_release(fl_call *call) {
    svdf_state *state = call->state;
    fl_product_release(call->env, &state->product);
    fl_free(&call->env->memory, state->time_weights);
    state->time_weights = NULL;
}

enum { VALUES = FL_TYPE(Float32) | FL_TYPE(Int8) };

const fl_op fl_op_svdf = {
    .inputs =
        FL_OPERANDS({"input", VALUES, FL_SAME_TYPE, FL_RANK(2)}, {"feature_weights", FL_TYPES_ANY},
                    {"time_weights", FL_TYPES_ANY, 0, FL_RANK(2)},
                    {"bias", FL_TYPES_ANY, FL_OPTIONAL}, {"state", FL_TYPES_ANY}),
    .outputs = FL_OPERANDS({"output", VALUES, FL_SAME_TYPE}),
    .flags = FL_OP_STATEFUL,
    .params_size = sizeof(fl_recurrent_params),
    .state_size = sizeof(svdf_state),
    .shape = svdf_shape,
    .plan = svdf_plan,
    .run = svdf_run,
    .release = svdf_release,
};
