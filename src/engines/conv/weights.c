// How a filter and its bias become the weights that the kernels pack from.

#include "engines/conv/drivers.h"
#include "engines/convert.h"
#include "engines/elementwise/recode.h"

// The depthwise kernels take the weights of a dynamically quantised layer as floats.
static bool needs_floats(const fl_conv *conv) {
    return conv->problem.is_depthwise && conv->arithmetic == FL_ARITHMETIC_DYNAMIC;
}

// The size of a weight in the scratch, or 0 if the filter is read where it lies.
static size_t converted_size(const fl_conv *conv, const fl_tensor *filter) {
    if (filter->type == kTfLiteFloat32 || conv->is_compact) {
        return 0;
    }
    if (conv->arithmetic == FL_ARITHMETIC_F32 || needs_floats(conv)) {
        return sizeof(float);
    }
    return fl_type_in(filter->type, FL_TYPES_PACKED) || conv->problem.is_shuffled;
}

static size_t epilogue_scratch(const fl_conv *conv) {
    return fl_scratch_size(conv->problem.output_channels, sizeof(int64_t) + sizeof(float));
}

size_t fl_conv_weights_scratch(const fl_conv *conv, const fl_conv_operands *operands) {
    const fl_tensor *filter = operands->filter;
    return fl_size_add(epilogue_scratch(conv),
                       fl_scratch_size(fl_tensor_count(filter), converted_size(conv, filter)));
}

// A bias is in steps of the sum, unless blockwise scales give the sum no one step.
static fl_status dequantize_bias(fl_error *error, const fl_conv_operands *operands, float *to) {
    const fl_tensor *bias = operands->bias;
    const bool has_own_scales = operands->filter->quant.block_scales != NULL;
    const fl_quant *quant = has_own_scales ? &bias->quant : &operands->filter->quant;
    const double factor = has_own_scales ? 1 : operands->input->quant.scale;
    const size_t channels = fl_tensor_count(bias);
    if (quant->channels != 1 && (size_t)quant->channels != channels) {
        return FL_FAIL(error, "bias '%s' needs one scale, or one for each output channel",
                       bias->name);
    }
    for (size_t channel = 0; channel < channels; channel++) {
        const double steps = (double)fl_tensor_int(bias, channel);
        to[channel] = (float)(steps * factor * fl_channel_scale(quant, channel));
    }
    return FL_OK;
}

static fl_status read_bias(fl_error *error, const fl_conv *conv, const fl_conv_operands *operands,
                           void *to) {
    const fl_tensor *bias = operands->bias;
    const size_t channels = conv->problem.output_channels;
    if (!bias) {
        memset(to, 0, channels * fl_bias_size(conv->arithmetic));
    } else if (fl_type_in(bias->type, FL_TYPES_FLOAT)) {
        fl_convert(kTfLiteFloat32, to, bias->type, bias->data, channels);
    } else if (conv->arithmetic == FL_ARITHMETIC_F32) {
        return dequantize_bias(error, operands, to);
    } else {
        const TfLiteType type = conv->arithmetic == FL_ARITHMETIC_Q16 ? kTfLiteInt64 : kTfLiteInt32;
        fl_convert(type, to, bias->type, bias->data, channels);
    }
    return FL_OK;
}

static void read_scales(const fl_conv *conv, const fl_conv_operands *operands, float *to) {
    const bool is_dynamic = conv->arithmetic == FL_ARITHMETIC_DYNAMIC;
    for (size_t channel = 0; channel < conv->problem.output_channels; channel++) {
        const float scale = fl_channel_scale(&operands->filter->quant, channel);
        to[channel] = is_dynamic
                          ? scale
                          : operands->input->quant.scale * scale / operands->output->quant.scale;
    }
}

static void unshuffle(const fl_conv_problem *problem, const char *from, char *to) {
    const size_t depth = problem->input_channels;
    for (size_t top = 0; top < problem->output_channels; top += FL_SHUFFLED_ROWS) {
        for (size_t k = 0; k < depth; k += FL_SHUFFLED_DEPTH) {
            for (size_t row = top; row < top + FL_SHUFFLED_ROWS; row++) {
                memcpy(to + row * depth + k, from, FL_SHUFFLED_DEPTH);
                from += FL_SHUFFLED_DEPTH;
            }
        }
    }
}

static fl_status convert_filter(fl_env *env, const fl_conv *conv, const fl_tensor *filter,
                                const float *scales, void *to) {
    const size_t count = fl_tensor_count(filter);
    if (fl_type_in(filter->type, FL_TYPES_FLOAT)) {
        fl_tensor floats = fl_floats_like(filter, to);
        fl_recode_plan plan;
        FL_TRY(fl_plan_recode(env, &plan, false, filter, &floats));
        fl_run_recode(env, &plan, filter, &floats);
    } else if (conv->arithmetic == FL_ARITHMETIC_F32) {
        return fl_dequantize(env, to, filter);
    } else if (needs_floats(conv)) {
        for (size_t i = 0; i < count; i++) {
            const int8_t weight = (int8_t)fl_tensor_int(filter, i);
            ((float *)to)[i] = (float)weight * scales[i % conv->problem.output_channels];
        }
    } else if (conv->problem.is_shuffled) {
        unshuffle(&conv->problem, filter->data, to);
    } else {
        fl_unpack(to, filter, 0, count);
    }
    return FL_OK;
}

fl_status fl_conv_read_weights(fl_env *env, const fl_conv *conv, const fl_conv_operands *operands,
                               char *scratch, fl_conv_weights *weights) {
    const fl_tensor *filter = operands->filter;
    const size_t channels = conv->problem.output_channels;
    float *scales = (float *)((int64_t *)scratch + channels);
    *weights = (fl_conv_weights){
        .data = filter->data,
        .flip = fl_conv_has_unsigned_weights(conv, filter) ? 0x80 : 0,
        .bias = scratch,
        .scales = scales,
        .thread_scratch = scratch + fl_conv_weights_scratch(conv, operands),
    };
    FL_TRY(read_bias(&env->error, conv, operands, scratch));
    if (conv->arithmetic == FL_ARITHMETIC_F32 || operands->output->type == kTfLiteInt32) {
        memset(scales, 0, channels * sizeof(float));
    } else {
        read_scales(conv, operands, scales);
    }
    if (converted_size(conv, filter) > 0) {
        weights->data = scratch + epilogue_scratch(conv);
        return convert_filter(env, conv, filter, scales, scratch + epilogue_scratch(conv));
    }
    const bool has_blocks = conv->is_compact && filter->type != kTfLiteFloat16;
    return has_blocks ? fl_scale_grid_of(&env->error, filter, &weights->grid) : FL_OK;
}
