// Rounding floats as quantisation would, for training, and the gradients of that. The range is in
// attributes, in two scalars, or in two vectors with an element for each channel.

#include <math.h>

#include "engines/elements.h"
#include "graph/expect.h"
#include "ops/quantized/quantized.h"

enum { INPUT, LEAST, MOST, GRADIENT };

// The range moves so that 0 is one of its steps. One from 0 to 0 has not been learned yet.
typedef struct grid {
    bool is_unset;
    float least;
    float most;
    float step;
    float inverse_step;
} grid;

static grid grid_of(const fl_call *call, size_t channel) {
    const fl_fake_params *params = call->params;
    const bool has_inputs = call->function != FL_RANGE_IN_ATTRIBUTES;
    const float least =
        has_inputs ? ((const float *)call->inputs[LEAST]->data)[channel] : params->least;
    const float most =
        has_inputs ? ((const float *)call->inputs[MOST]->data)[channel] : params->most;
    const float first = params->narrow_range;
    const float last = (float)((1 << params->bits) - 1);
    const float step = (most - least) / (last - first);
    const float zero = roundf(fminf(fmaxf(first - least / step, first), last));
    const bool is_unset = call->function == FL_RANGE_IN_SCALARS && least == 0 && most == 0;
    return (grid){is_unset, (first - zero) * step, (last - zero) * step, step,
                  (last - first) / (most - least)};
}

static size_t channel_count(const fl_call *call) {
    return call->function == FL_RANGE_PER_CHANNEL ? fl_tensor_count(call->inputs[LEAST]) : 1;
}

static fl_status fake_shape(fl_call *call) {
    const fl_fake_params *params = call->params;
    const fl_shape *input = &call->inputs[INPUT]->shape;
    const bool has_inputs = call->function != FL_RANGE_IN_ATTRIBUTES;
    if (params->bits < 2 || params->bits > 16) {
        return FL_FAIL(call->error, "`num_bits` is %d, but must be from 2 to 16", params->bits);
    }
    if (has_inputs ? !call->inputs[LEAST] || !call->inputs[MOST]
                   : !(params->least < params->most)) {
        return FL_FAIL(call->error, "it needs a `min` that is below its `max`");
    }
    fl_shape range = {0};
    if (call->function == FL_RANGE_PER_CHANNEL) {
        range = (fl_shape){1, {input->rank > 0 ? input->dims[input->rank - 1] : 1}};
    }
    for (int i = LEAST; has_inputs && i <= MOST; i++) {
        FL_TRY(fl_expect_input(call, i, &range));
    }
    for (int i = LEAST; i < call->output_count; i++) {
        call->outputs[i]->shape = range;
    }
    if (call->input_count > GRADIENT) {
        FL_TRY(fl_expect_input(call, GRADIENT, input));
        if (call->output_count != (has_inputs ? MOST + 1 : 1)) {
            return FL_FAIL(call->error, "it cannot have %d outputs", call->output_count);
        }
    }
    return fl_shape_like_input(call);
}

static fl_status fake_run(fl_call *call) {
    const float *from = call->inputs[INPUT]->data;
    float *to = call->outputs[0]->data;
    const size_t count = fl_tensor_count(call->inputs[INPUT]);
    const size_t channels = channel_count(call);
    for (size_t channel = 0; channel < channels; channel++) {
        const grid steps = grid_of(call, channel);
        const float zero = floorf(-steps.least * steps.inverse_step + 0.5F);
        for (size_t i = channel; i < count; i += channels) {
            const float capped = from[i] > steps.most ? steps.most : from[i];
            const float shifted = (capped < steps.least ? steps.least : capped) - steps.least;
            to[i] = steps.is_unset
                        ? 0
                        : floorf(shifted * steps.inverse_step - zero + 0.5F) * steps.step;
        }
    }
    return FL_OK;
}

// The gradient of an element outside the range goes to the end that it passes. As in TensorFlow,
// the masks multiply, so that they hide no NaN.
static fl_status gradient_run(fl_call *call) {
    const float *inputs = call->inputs[INPUT]->data;
    const float *gradient = call->inputs[GRADIENT]->data;
    float *to = call->outputs[0]->data;
    const size_t count = fl_tensor_count(call->inputs[INPUT]);
    const size_t channels = channel_count(call);
    for (size_t channel = 0; channel < channels; channel++) {
        const grid steps = grid_of(call, channel);
        double sums[MOST + 1] = {0};
        for (size_t i = channel; i < count; i += channels) {
            const bool is_within = inputs[i] >= steps.least && inputs[i] <= steps.most;
            to[i] = gradient[i] * (float)(steps.is_unset || is_within);
            if (!steps.is_unset) {
                sums[LEAST] += gradient[i] * (float)(inputs[i] < steps.least);
                sums[MOST] += gradient[i] * (float)(inputs[i] > steps.most);
            }
        }
        for (int end = LEAST; end < call->output_count; end++) {
            fl_set_real(call->outputs[end], channel, sums[end]);
        }
    }
    return FL_OK;
}

const fl_op fl_op_fake_quantize = {
    .inputs = FL_OPERANDS({"inputs", FL_TYPE(Float32)}, {"min", FL_TYPE(Float32), FL_OPTIONAL},
                          {"max", FL_TYPE(Float32), FL_OPTIONAL}),
    .outputs = FL_OPERANDS({"outputs", FL_TYPE(Float32)}),
    .params_size = sizeof(fl_fake_params),
    .shape = fake_shape,
    .run = fake_run,
};

const fl_op fl_op_fake_quantize_gradient = {
    .inputs = FL_OPERANDS({"inputs", FL_TYPE(Float32)}, {"min", FL_TYPE(Float32), FL_OPTIONAL},
                          {"max", FL_TYPE(Float32), FL_OPTIONAL}, {"gradients", FL_TYPE(Float32)}),
    .outputs =
        FL_OPERANDS({"backprops", FL_TYPE(Float32)}, {"of_range", FL_TYPE(Float32), FL_VARIADIC}),
    .params_size = sizeof(fl_fake_params),
    .shape = fake_shape,
    .run = gradient_run,
};
