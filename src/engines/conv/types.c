// Which types and quantisations a convolution takes, and in what arithmetic it computes them.

#include "engines/activation.h"
#include "engines/conv/drivers.h"

typedef struct type_rule {
    fl_types inputs;
    TfLiteType output;  // kTfLiteNoType for that of the input.
    fl_types filters;
    fl_types biases;
    fl_arithmetic arithmetic;
} type_rule;

enum {
    FLOATS = FL_TYPE(Float32) | FL_TYPE(Float16) | FL_TYPE(BFloat16),
    SIGNED_FILTERS = FL_TYPE(Int8) | FL_TYPE(Int4) | FL_TYPE(Int2),
};

static const type_rule type_rules[] = {
    {FLOATS, kTfLiteNoType, FLOATS, FLOATS, FL_ARITHMETIC_F32},
    {FL_TYPE(Int8), kTfLiteNoType, SIGNED_FILTERS, FL_TYPE(Int32), FL_ARITHMETIC_Q8},
    {FL_TYPE(Int8), kTfLiteInt32, SIGNED_FILTERS, FL_TYPE(Int32), FL_ARITHMETIC_Q8},
    {FL_TYPE(UInt8), kTfLiteNoType, FL_TYPE(UInt8), FL_TYPE(Int32), FL_ARITHMETIC_Q8},
    {FL_TYPE(Int16), kTfLiteNoType, SIGNED_FILTERS, FL_TYPES_INDEX, FL_ARITHMETIC_Q16},
    {FL_TYPE(UInt8), kTfLiteInt16, FL_TYPE(UInt8), FL_TYPE(Int32), FL_ARITHMETIC_Q16},
    // Early converters labelled the signed weights of such a layer uint8.
    {FLOATS, kTfLiteNoType, SIGNED_FILTERS | FL_TYPE(UInt8), FLOATS, FL_ARITHMETIC_DYNAMIC},
    {0},
};

// For the filters that the integer kernels cannot take.
static const type_rule dequantizing_rules[] = {
    {FLOATS, kTfLiteNoType, FL_TYPES_SCALED, FLOATS, FL_ARITHMETIC_F32},
    {FL_TYPES_QUANTIZED, kTfLiteNoType, FL_TYPES_SCALED, FL_TYPES_INDEX, FL_ARITHMETIC_F32},
    {0},
};

static fl_status choose_arithmetic(fl_error *error, fl_conv *conv, const type_rule *rule,
                                   const fl_conv_operands *operands) {
    const TfLiteType input = operands->input->type;
    for (; rule->inputs; rule++) {
        const bool keeps_type = rule->output == kTfLiteNoType;
        if (fl_type_in(input, rule->inputs) &&
            operands->output->type == (keeps_type ? input : rule->output) &&
            fl_type_in(operands->filter->type, rule->filters) &&
            (!operands->bias || fl_type_in(operands->bias->type, rule->biases)) &&
            (keeps_type || !conv->problem.is_depthwise)) {
            conv->arithmetic = rule->arithmetic;
            return FL_OK;
        }
    }
    return FL_FAIL(error, "no kernel makes %s from inputs of these types",
                   fl_type_name(operands->output->type));
}

static bool is_matrix(const fl_conv *conv, const fl_tensor *filter) {
    return filter->shape.rank == 2 || conv->problem.form == FL_CONV_MATRICES;
}

static bool has_scale_per_output(const fl_conv *conv, const fl_tensor *filter) {
    const int output_axis =
        conv->problem.is_depthwise ? filter->shape.rank - 1 : conv->problem.filter.output_axis;
    return (size_t)filter->quant.channels == conv->problem.output_channels &&
           filter->quant.axis == output_axis;
}

static bool needs_dequantizing(const fl_conv *conv, const fl_tensor *filter) {
    const bool has_odd_axis = filter->quant.channels > 1 && !has_scale_per_output(conv, filter);
    return fl_type_in(filter->type, FL_TYPES_SCALED) &&
           (filter->quant.block_scales || conv->problem.rounding != FL_ROUND_TO_8_BITS ||
            fl_type_in(filter->type, FL_TYPE(Int16) | FL_TYPE(UInt4)) ||
            (has_odd_axis && conv->problem.form == FL_CONV_MATRICES));
}

bool fl_conv_has_unsigned_weights(const fl_conv *conv, const fl_tensor *filter) {
    return filter->type == kTfLiteUInt8 && !conv->problem.is_shuffled &&
           (conv->arithmetic == FL_ARITHMETIC_Q8 || conv->arithmetic == FL_ARITHMETIC_Q16);
}

// TFLite honours the zero point of signed weights only in a quantised layer with one scale.
int8_t fl_conv_weight_zero_point(const fl_conv *conv, const fl_tensor *filter) {
    if (fl_conv_has_unsigned_weights(conv, filter)) {
        return (int8_t)(filter->quant.zero_point - 128);
    }
    const bool honoured = conv->arithmetic == FL_ARITHMETIC_Q8 && is_matrix(conv, filter) &&
                          filter->quant.channels == 1 && !conv->problem.is_shuffled;
    return (int8_t)(honoured ? fl_clamp_int(filter->quant.zero_point, INT8_MIN, INT8_MAX) : 0);
}

static fl_status check_filter(fl_error *error, const fl_conv *conv, const fl_tensor *filter) {
    const fl_quant *quant = &filter->quant;
    if (quant->channels != 1 && !has_scale_per_output(conv, filter)) {
        return FL_FAIL(error, "filter '%s' needs one scale, or one for each output channel",
                       filter->name);
    }
    if (fl_conv_has_unsigned_weights(conv, filter) &&
        (quant->zero_point < 0 || quant->zero_point > 255)) {
        return FL_FAIL(error, "the zero point %d of filter '%s' is outside uint8",
                       quant->zero_point, filter->name);
    }
    return FL_OK;
}

static fl_status check_activations(fl_error *error, fl_conv *conv,
                                   const fl_conv_operands *operands) {
    FL_TRY(fl_check_tensor_quantized(error, operands->input));
    FL_TRY(fl_check_tensor_quantized(error, operands->output));
    if (operands->input->type == kTfLiteInt16 && conv->arithmetic == FL_ARITHMETIC_Q16 &&
        operands->input->quant.zero_point != 0) {
        return FL_FAIL(error, "int16 tensor '%s' needs a zero point of 0", operands->input->name);
    }
    conv->epilogue.quant = fl_quantize_clamp(conv->problem.clamp, operands->output);
    conv->epilogue.is_unsigned = operands->output->type == kTfLiteUInt8;
    return FL_OK;
}

// The compact and thin drivers take any matrix as a stack.
static void restate_as_stack(fl_conv_problem *problem) {
    problem->form = FL_CONV_MATRICES;
    problem->filter = (fl_filter_layout){0, problem->input_channels, 1};
    problem->stack = (fl_stack){.count = 1, .right_count = 1, .rows = problem->batch};
}

fl_status fl_conv_check_types(fl_error *error, fl_conv *conv, const fl_conv_operands *operands) {
    const fl_tensor *filter = operands->filter;
    const bool has_runs = is_matrix(conv, filter) && fl_conv_suits_runs(conv, operands) &&
                          (filter->quant.channels == 1 || has_scale_per_output(conv, filter));
    const bool dequantizes = has_runs || needs_dequantizing(conv, filter);
    FL_TRY(choose_arithmetic(error, conv, dequantizes ? dequantizing_rules : type_rules, operands));
    const bool has_float_input = fl_type_in(operands->input->type, FLOATS);
    conv->converts_activations =
        operands->input->type != kTfLiteFloat32 && (has_float_input || dequantizes);
    conv->rounds_inputs = has_float_input && !fl_type_in(filter->type, FLOATS) &&
                          conv->problem.rounding != FL_ROUND_NEVER && !conv->problem.is_depthwise;
    conv->epilogue = (fl_epilogue){.clamp = conv->problem.clamp};
    const bool has_halves =
        filter->type == kTfLiteFloat16 && conv->problem.form != FL_CONV_MATRICES;
    conv->is_compact = (dequantizes || has_halves) && is_matrix(conv, filter);
    conv->is_thin = is_matrix(conv, filter) && fl_conv_suits_thin(&conv->problem, operands);
    if (operands->output->type == kTfLiteInt32) {
        return FL_OK;  // The bare sums need no scales.
    }
    if ((conv->is_compact || conv->is_thin) && conv->problem.form != FL_CONV_MATRICES) {
        restate_as_stack(&conv->problem);
    }
    if (conv->is_compact) {
        FL_TRY(fl_conv_choose_format(error, conv, operands));
    } else if (conv->arithmetic != FL_ARITHMETIC_F32) {
        FL_TRY(check_filter(error, conv, filter));
    }
    return has_float_input ? FL_OK : check_activations(error, conv, operands);
}
