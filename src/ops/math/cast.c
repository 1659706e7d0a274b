// Changing the type of a tensor, or its quantisation.

#include <float.h>

#include "engines/elementwise/recode.h"
#include "engines/scales.h"
#include "ops/math/math.h"

static int fraction_bits(TfLiteType type) {
    switch (type) {
    case kTfLiteBFloat16:
        return 7;
    case kTfLiteFloat16:
        return 10;
    case kTfLiteFloat32:
    case kTfLiteComplex64:
        return FLT_MANT_DIG - 1;
    default:
        return DBL_MANT_DIG - 1;
    }
}

// TensorFlow heeds `Truncate` between float types, but to bfloat16 only from float32.
static bool truncates(const fl_call *call) {
    const TfLiteType from = call->inputs[0]->type;
    const TfLiteType to = call->outputs[0]->type;
    return ((const fl_cast_params *)call->params)->truncates &&
           fl_type_in(from, FL_TYPES_FLOAT | FL_TYPES_COMPLEX) &&
           fraction_bits(to) < fraction_bits(from) &&
           (to != kTfLiteBFloat16 || from == kTfLiteFloat32);
}

// Clears the bits that the result has no room for, which leaves nothing to round.
static void cast_by_truncating(void *to, const void *from, size_t count, const void *params) {
    const fl_call *call = params;
    const TfLiteType from_type = call->inputs[0]->type;
    const TfLiteType to_type = call->outputs[0]->type;
    const uint64_t kept = UINT64_MAX << (DBL_MANT_DIG - 1 - fraction_bits(to_type));
    const size_t parts = fl_type_in(from_type, FL_TYPES_COMPLEX) ? 2 : 1;
    for (size_t first = 0; first < count; first += FL_BLOCK / 2) {
        const size_t length = fl_min_size(count - first, FL_BLOCK / 2);
        fl_block block;
        fl_widen(from_type, &block, (const char *)from + first * fl_type_size(from_type), length);
        for (size_t i = 0; i < length * parts; i++) {
            block.uints[i] &= isnan(block.reals[i]) ? UINT64_MAX : kept;
        }
        fl_convert(to_type, (char *)to + first * fl_type_size(to_type), fl_wide_type(from_type),
                   &block, length);
    }
}

static fl_status cast_plan(fl_call *call) {
    fl_recode_plan *plan = call->state;
    FL_TRY(fl_plan_recode(call->env, plan, false, call->inputs[0], call->outputs[0]));
    if (truncates(call)) {
        plan->map = (fl_map){cast_by_truncating, call, FL_COST_WIDE, plan->map.input_size,
                             plan->map.output_size};
    }
    return FL_OK;
}

static fl_status quantize_plan(fl_call *call) {
    return fl_plan_recode(call->env, call->state, true, call->inputs[0], call->outputs[0]);
}

static fl_status recode_run(fl_call *call) {
    fl_run_recode(call->env, call->state, call->inputs[0], call->outputs[0]);
    return FL_OK;
}

static bool recode_band_rule(const fl_call *call, fl_band_rule *rule) {
    (void)rule;
    return ((const fl_recode_plan *)call->state)->map.kernel != NULL;
}

static void recode_run_band(const fl_call *call, const fl_band *band) {
    fl_map_run_band(&((const fl_recode_plan *)call->state)->map, band);
}

static bool has_blocks(const fl_tensor *tensor) {
    return tensor->quant.block_scales && fl_type_in(tensor->type, FL_TYPES_SCALED);
}

static fl_status dequantize_plan(fl_call *call) {
    return has_blocks(call->inputs[0]) ? FL_OK : quantize_plan(call);
}

static fl_status dequantize_run(fl_call *call) {
    const fl_tensor *input = call->inputs[0];
    return has_blocks(input) ? fl_dequantize(call->env, call->outputs[0]->data, input)
                             : recode_run(call);
}

const fl_op fl_op_cast = {
    .inputs = FL_OPERANDS({"x", FL_TYPES_CONVERTIBLE | FL_TYPES_PACKED | FL_TYPES_FLOAT8}),
    .outputs = FL_OPERANDS({"y", FL_TYPES_CONVERTIBLE | FL_TYPES_PACKED}),
    .flags = FL_OP_IN_PLACE,
    .params_size = sizeof(fl_cast_params),
    .state_size = sizeof(fl_recode_plan),
    .shape = fl_shape_like_input,
    .plan = cast_plan,
    .run = recode_run,
    .band_rule = recode_band_rule,
    .run_band = recode_run_band,
};

// XNNPACK also takes QUANTIZE for a conversion between floats.
enum {
    TYPES_REQUANTIZED = FL_TYPE(Float32) | FL_TYPE(Float16) | FL_TYPES_QUANTIZED | FL_TYPE(Int32)
};

const fl_op fl_op_quantize = {
    .inputs = FL_OPERANDS({"input", TYPES_REQUANTIZED}),
    .outputs = FL_OPERANDS({"output", TYPES_REQUANTIZED | FL_TYPES_PACKED}),
    .flags = FL_OP_IN_PLACE,
    .state_size = sizeof(fl_recode_plan),
    .shape = fl_shape_like_input,
    .plan = quantize_plan,
    .run = recode_run,
    .band_rule = recode_band_rule,
    .run_band = recode_run_band,
};

const fl_op fl_op_dequantize = {
    .inputs = FL_OPERANDS(
        {"input", FL_TYPES_QUANTIZED | FL_TYPES_PACKED | FL_TYPE(Float16) | FL_TYPES_FLOAT8}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(Float32)}),
    .state_size = sizeof(fl_recode_plan),
    .shape = fl_shape_like_input,
    .plan = dequantize_plan,
    .run = dequantize_run,
    .band_rule = recode_band_rule,
    .run_band = recode_run_band,
};
