// A convolution or a fully connected layer takes over what alone reads its result: a RELU or one of
// its kin and, in floats, a constant term or factor for each channel. A sum and a batch norm take
// over a RELU too.

#include "compiler/passes/passes.h"
#include "engines/activation.h"
#include "engines/quantize.h"
#include "ops/array/array.h"
#include "ops/conv/conv.h"
#include "ops/math/math.h"
#include "ops/nn/nn.h"

// Beyond this, scaling a copy of the weights costs more at the start than it saves in many runs.
enum { MOST_SCALED_BYTES = 1 << 17 };

static bool is_layer(const fl_call *call) {
    return call &&
           (call->op == &fl_op_conv || call->op == &fl_op_transposed_conv ||
            call->op == &fl_op_fully_connected) &&
           call->output_count == 1 && !((const fl_conv_params *)call->params)->ends_in_curve;
}

// The producer of a private tensor, or that of its input if it is a view. Convolutions in one
// dimension end in one.
static fl_call *find_source(const fl_program *program, fl_tensor *tensor) {
    fl_call *call = fl_is_private(tensor) ? fl_producer_of(program, tensor) : NULL;
    if (!call || !(call->op->flags & FL_OP_VIEW)) {
        return call;
    }
    return fl_is_private(call->inputs[0]) && fl_is_interchangeable(call->inputs[0], tensor)
               ? fl_producer_of(program, call->inputs[0])
               : NULL;
}

static void narrow_clamp(fl_call *layer, fl_clamp clamp) {
    fl_clamp *own = &((fl_conv_params *)layer->params)->clamp;
    *own = (fl_clamp){fl_clamp_f32(own->min, clamp), fl_clamp_f32(own->max, clamp)};
}

// Lets the producer of `between` give the result of `call`, which is removed.
static void take_over(fl_program *program, fl_call *call, fl_tensor *between) {
    fl_tensor *result = call->outputs[0];
    fl_remove_step(fl_step_of(call));
    fl_replace_output(program, fl_producer_of(program, between), 0, result);
}

static bool is_plain_sum(const fl_call *call, const fl_tensor *result) {
    const fl_tensor *sum = call ? call->outputs[0] : NULL;
    return fl_call_is(call, &fl_op_binary, FL_BINARY_ADD) &&
           ((const fl_binary_params *)call->params)->activation == kTfLiteActNone &&
           (sum->type == kTfLiteFloat32 ||
            (fl_computes_quantized(sum) && fl_computes_quantized(result)));
}

static bool is_plain_batch_norm(const fl_call *call, const fl_tensor *result) {
    return fl_call_is(call, &fl_op_batch_norm, FL_ANY_FUNCTION) && call->outputs[0] == result &&
           result->type == kTfLiteFloat32 &&
           !((const fl_batch_norm_params *)call->params)->has_clamp;
}

static void fuse_clamp(fl_program *program, fl_call *call, fl_clamp clamp) {
    fl_tensor *between = call->inputs[0];
    fl_call *source = find_source(program, between);
    if (!fl_tensor_same_encoding(between, call->outputs[0]) || !fl_is_stable(call->outputs[0])) {
        return;
    }
    if (is_layer(source)) {
        narrow_clamp(source, clamp);
        take_over(program, call, between);
    } else if (is_plain_batch_norm(source, between)) {
        fl_batch_norm_params *params = source->params;
        params->has_clamp = true;
        params->clamp = clamp;
        take_over(program, call, between);
    } else if (is_plain_sum(source, call->outputs[0]) && clamp.min == 0 && clamp.max == INFINITY) {
        ((fl_binary_params *)source->params)->activation = kTfLiteActRelu;
        take_over(program, call, between);
    }
}

static bool is_float_constant(const fl_tensor *tensor) {
    return tensor->type == kTfLiteFloat32 && tensor->constancy == FL_CONSTANT;
}

static bool is_depthwise(const fl_call *layer) {
    return fl_call_is(layer, &fl_op_conv, FL_CONV_DEPTHWISE);
}

// 0 if that is not sure.
static size_t count_channels(const fl_call *layer) {
    fl_tensor *filter = layer->inputs[FL_CONV_FILTER];
    if (!fl_has_sure_shape(filter) || filter->shape.rank == 0) {
        return 0;
    }
    return (size_t)filter->shape.dims[is_depthwise(layer) ? filter->shape.rank - 1 : 0];
}

static bool keeps_last_axis(const fl_call *view, size_t channels) {
    if (view->op == &fl_op_squeeze) {
        return channels > 1;
    }
    const int rank = view->op == &fl_op_reshape ? fl_sure_rank(view->outputs[0]) : 0;
    const fl_tensor *dims = rank > 0 ? view->inputs[1] : NULL;
    return dims && dims->constancy == FL_CONSTANT && fl_tensor_count(dims) == (size_t)rank &&
           fl_tensor_int(dims, (size_t)rank - 1) == (int64_t)channels;
}

// Whether `numbers` has one for all channels or one for each, and leaves the shape of `between`.
static bool fits_channels(const fl_call *producer, fl_tensor *between, const fl_tensor *numbers,
                          size_t channels) {
    const fl_shape *shape = &numbers->shape;
    const size_t count = fl_shape_count(shape);
    if (!is_layer(producer) && !keeps_last_axis(producer, channels)) {
        return false;
    }
    return shape->rank <= fl_max_int(fl_sure_rank(between), 1) &&
           (count == 1 || (count == channels && (size_t)shape->dims[shape->rank - 1] == channels));
}

static float number_at(const fl_tensor *numbers, size_t channel) {
    return ((const float *)numbers->data)[numbers->bytes > sizeof(float) ? channel : 0];
}

// Other factors could make weights vanish or overflow.
static bool are_moderate(const fl_tensor *factors) {
    bool moderate = true;
    for (size_t i = 0; i < fl_tensor_count(factors); i++) {
        moderate &=
            fabsf(number_at(factors, i)) >= 0x1p-20F && fabsf(number_at(factors, i)) <= 0x1p20F;
    }
    return moderate;
}

static fl_status scale_filter(fl_program *program, fl_call *layer, const fl_tensor *factors,
                              size_t channels) {
    const fl_tensor *old = layer->inputs[FL_CONV_FILTER];
    fl_tensor *filter;
    FL_TRY(fl_new_constant(program, old->name, old->type, &old->shape, old->data, &filter));
    const size_t count = fl_tensor_count(old);
    const size_t run = is_depthwise(layer) ? 1 : count / channels;
    float *weights = filter->data;
    for (size_t first = 0; first < count; first += run) {
        const float factor = number_at(factors, first / run % channels);
        for (size_t i = first; i < first + run; i++) {
            weights[i] *= factor;
        }
    }
    fl_replace_input(layer, FL_CONV_FILTER, filter);
    return FL_OK;
}

static fl_status change_bias(fl_program *program, fl_call *layer, bool scales,
                             const fl_tensor *numbers, size_t channels) {
    const fl_tensor *old = layer->inputs[FL_CONV_BIAS];
    fl_tensor *bias;
    FL_TRY(fl_new_constant(program, "bias", kTfLiteFloat32, &(fl_shape){1, {(int32_t)channels}},
                           NULL, &bias));
    for (size_t i = 0; i < channels; i++) {
        const float term = old ? number_at(old, i) : 0;
        ((float *)bias->data)[i] =
            scales ? term * number_at(numbers, i) : term + number_at(numbers, i);
    }
    fl_replace_input(layer, FL_CONV_BIAS, bias);
    return FL_OK;
}

static fl_status fuse_numbers(fl_program *program, fl_call *call) {
    const bool comes_first = is_float_constant(call->inputs[0]);
    const fl_tensor *numbers = call->inputs[!comes_first];
    fl_tensor *between = call->inputs[comes_first];
    fl_call *layer = find_source(program, between);
    if (!is_float_constant(numbers) || !is_layer(layer) ||
        layer->inputs[FL_CONV_INPUT]->type != kTfLiteFloat32 ||
        call->outputs[0]->type != kTfLiteFloat32 || !fl_is_stable(call->outputs[0]) ||
        fl_has_bounds(((const fl_conv_params *)layer->params)->clamp) ||
        !fl_has_room(program, 2, 0)) {
        return FL_OK;
    }
    const fl_tensor *filter = layer->inputs[FL_CONV_FILTER];
    const fl_tensor *bias = layer->inputs[FL_CONV_BIAS];
    const size_t channels = count_channels(layer);
    const bool scales = call->function == FL_BINARY_MUL;
    if (channels == 0 || channels > MOST_SCALED_BYTES / sizeof(float) ||
        (bias && (!is_float_constant(bias) || fl_tensor_count(bias) != channels)) ||
        !fits_channels(fl_producer_of(program, between), between, numbers, channels) ||
        (scales && (!is_float_constant(filter) || filter->bytes > MOST_SCALED_BYTES ||
                    !are_moderate(numbers)))) {
        return FL_OK;
    }
    FL_TRY(scales ? scale_filter(program, layer, numbers, channels) : FL_OK);
    FL_TRY(change_bias(program, layer, scales, numbers, channels));
    narrow_clamp(layer, fl_activation_clamp(((const fl_binary_params *)call->params)->activation));
    take_over(program, call, between);
    return FL_OK;
}

fl_status fl_fuse_into_layers(fl_program *program) {
    for (int i = 0; i < program->step_count; i++) {
        fl_call *call = &program->steps[i].call;
        fl_clamp clamp;
        if (fl_unary_as_clamp(call, &clamp)) {
            fuse_clamp(program, call, clamp);
        } else if (fl_call_is(call, &fl_op_binary, FL_BINARY_ADD) ||
                   fl_call_is(call, &fl_op_binary, FL_BINARY_MUL)) {
            FL_TRY(fuse_numbers(program, call));
        }
    }
    return FL_OK;
}
