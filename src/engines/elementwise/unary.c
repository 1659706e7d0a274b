#include "engines/elementwise/unary.h"

#include <complex.h>

#include "engines/elementwise/wide.h"

enum { TYPES_INEXACT = FL_TYPES_FLOAT | FL_TYPES_COMPLEX };

typedef struct unary_rule {
    fl_types types;  // Besides the quantised ones.
    size_t cost;     // In float32, or 0 if it has no kernel.
} unary_rule;

static const unary_rule rules[] = {
    [FL_UNARY_CLAMP] = {FL_TYPES_REAL, FL_COST_LIGHT},
    [FL_UNARY_LEAKY_RELU] = {FL_TYPES_FLOAT, FL_COST_LIGHT},
    [FL_UNARY_LOGISTIC] = {TYPES_INEXACT, FL_COST_HEAVY},
    [FL_UNARY_TANH] = {TYPES_INEXACT, FL_COST_HEAVY},
    [FL_UNARY_HARD_SWISH] = {FL_TYPES_FLOAT, FL_COST_LIGHT},
    [FL_UNARY_SWISH] = {FL_TYPE(Float32), FL_COST_HEAVY},
    [FL_UNARY_EXP] = {TYPES_INEXACT, FL_COST_HEAVY},
    [FL_UNARY_LOG] = {TYPES_INEXACT, FL_COST_HEAVY},
    [FL_UNARY_SIN] = {TYPES_INEXACT, FL_COST_HEAVY},
    [FL_UNARY_COS] = {TYPES_INEXACT, FL_COST_HEAVY},
    [FL_UNARY_SQRT] = {TYPES_INEXACT, FL_COST_HEAVY},
    [FL_UNARY_RSQRT] = {TYPES_INEXACT, FL_COST_HEAVY},
    [FL_UNARY_SQUARE] = {FL_TYPES_NUMBER, FL_COST_LIGHT},
    [FL_UNARY_NEG] = {FL_TYPES_NUMBER & ~FL_TYPES_UNSIGNED, FL_COST_LIGHT},
    [FL_UNARY_ABS] = {FL_TYPES_FLOAT | FL_TYPES_SIGNED, FL_COST_LIGHT},
    [FL_UNARY_ELU] = {FL_TYPES_FLOAT, FL_COST_HEAVY},
    [FL_UNARY_GELU] = {FL_TYPES_FLOAT, FL_COST_HEAVY},
    [FL_UNARY_GELU_BY_TANH] = {FL_TYPES_FLOAT, FL_COST_HEAVY},
    [FL_UNARY_FLOOR] = {FL_TYPES_FLOAT, FL_COST_LIGHT},
    [FL_UNARY_CEIL] = {FL_TYPES_FLOAT, FL_COST_LIGHT},
    [FL_UNARY_ROUND] = {FL_TYPES_REAL, FL_COST_LIGHT},
    [FL_UNARY_SIGN] = {FL_TYPES_NUMBER, FL_COST_LIGHT},
    [FL_UNARY_SNAP] = {FL_TYPE(Float32), FL_COST_LIGHT},
    [FL_UNARY_ERF] = {FL_TYPES_FLOAT, FL_COST_HEAVY},
    [FL_UNARY_ERFC] = {FL_TYPES_FLOAT, FL_COST_HEAVY},
    [FL_UNARY_ASIN] = {TYPES_INEXACT, FL_COST_HEAVY},
    [FL_UNARY_ACOS] = {TYPES_INEXACT, FL_COST_HEAVY},
    [FL_UNARY_ATAN] = {TYPES_INEXACT, FL_COST_HEAVY},
    [FL_UNARY_RECIPROCAL] = {TYPES_INEXACT, FL_COST_LIGHT},
    [FL_UNARY_SOFTPLUS] = {FL_TYPES_FLOAT, FL_COST_HEAVY},
    [FL_UNARY_SOFTSIGN] = {FL_TYPES_FLOAT, FL_COST_HEAVY},
    [FL_UNARY_SELU] = {FL_TYPES_FLOAT, FL_COST_HEAVY},
    [FL_UNARY_NOT] = {FL_TYPE(Bool)},
    [FL_UNARY_INVERT] = {FL_TYPES_INTEGER},
    [FL_UNARY_CONJUGATE] = {FL_TYPES_COMPLEX},
    [FL_UNARY_TAN] = {TYPES_INEXACT},
    [FL_UNARY_SINH] = {TYPES_INEXACT},
    [FL_UNARY_COSH] = {TYPES_INEXACT},
    [FL_UNARY_ASINH] = {TYPES_INEXACT},
    [FL_UNARY_ACOSH] = {TYPES_INEXACT},
    [FL_UNARY_ATANH] = {TYPES_INEXACT},
};

// On the bits of an int64 or a uint64, so that overflow wraps.
static uint64_t unary_int(const fl_unary *unary, uint64_t x, bool is_signed) {
    const bool negative = is_signed && (int64_t)x < 0;
    switch (unary->function) {
    case FL_UNARY_CLAMP:
        return fl_clamp_wide_int(x, is_signed, unary->clamp);
    case FL_UNARY_SQUARE:
        return x * x;
    case FL_UNARY_NEG:
        return -x;
    case FL_UNARY_ABS:
        return negative ? -x : x;
    case FL_UNARY_ROUND:
        return x;
    case FL_UNARY_SIGN:
        return negative ? UINT64_MAX : x != 0;
    case FL_UNARY_INVERT:
        return ~x;
    default:
        return x == 0;
    }
}

static double complex unary_complex(fl_unary_function function, double complex x) {
    switch (function) {
    case FL_UNARY_LOGISTIC:
        return 1 / (1 + cexp(-x));
    case FL_UNARY_TANH:
        return ctanh(x);
    case FL_UNARY_EXP:
        return cexp(x);
    case FL_UNARY_LOG:
        return clog(x);
    case FL_UNARY_SIN:
        return csin(x);
    case FL_UNARY_COS:
        return ccos(x);
    case FL_UNARY_SQRT:
        return csqrt(x);
    case FL_UNARY_RSQRT:
        return 1 / csqrt(x);
    case FL_UNARY_SQUARE:
        return x * x;
    case FL_UNARY_SIGN:
        return x == 0 ? 0 : x / cabs(x);
    case FL_UNARY_RECIPROCAL:
        return 1 / x;
    case FL_UNARY_CONJUGATE:
        return conj(x);
    case FL_UNARY_ASIN:
        return casin(x);
    case FL_UNARY_ACOS:
        return cacos(x);
    case FL_UNARY_ATAN:
        return catan(x);
    case FL_UNARY_TAN:
        return ctan(x);
    case FL_UNARY_SINH:
        return csinh(x);
    case FL_UNARY_COSH:
        return ccosh(x);
    case FL_UNARY_ASINH:
        return casinh(x);
    case FL_UNARY_ACOSH:
        return cacosh(x);
    case FL_UNARY_ATANH:
        return catanh(x);
    default:
        return -x;
    }
}

static void apply_to_block(const fl_unary_plan *plan, fl_block *block, size_t count) {
    const TfLiteType wide = fl_encoding_wide_type(&plan->input);
    // No stored value stands for NaN. As in TFLite, the logarithm of a negative one is the least.
    const bool lifts_negatives = plan->input.quantized && (plan->unary.function == FL_UNARY_LOG ||
                                                           plan->unary.function == FL_UNARY_SQRT);
    for (size_t i = 0; i < count; i++) {
        if (wide == kTfLiteFloat64) {
            const double x = block->reals[i];
            block->reals[i] = fl_unary_real(&plan->unary, lifts_negatives && x < 0 ? 0 : x);
        } else if (wide == kTfLiteComplex128) {
            block->complexes[i] = unary_complex(plan->unary.function, block->complexes[i]);
        } else {
            block->uints[i] = unary_int(&plan->unary, block->uints[i], wide == kTfLiteInt64);
        }
    }
}

static void unary_wide(void *to, const void *from, size_t count, const void *params) {
    const fl_unary_plan *plan = params;
    const size_t size = plan->map.input_size;
    for (size_t done = 0; done < count; done += FL_BLOCK) {
        const size_t length = fl_min_size(count - done, FL_BLOCK);
        fl_block block;
        fl_decode(&plan->input, &block, (const char *)from + done * size, length);
        apply_to_block(plan, &block, length);
        fl_encode(&plan->output, (char *)to + done * size, &block, length);
    }
}

fl_status fl_plan_unary(fl_env *env, fl_unary_plan *plan, fl_unary unary, const fl_tensor *input,
                        const fl_tensor *output) {
    const unary_rule *rule = &rules[unary.function];
    const bool quantized = fl_computes_quantized(input) || fl_computes_quantized(output);
    if (!quantized && !fl_type_in(input->type, rule->types)) {
        return FL_FAIL(&env->error, "it is not defined for %s%s", fl_type_name(input->type),
                       fl_type_in(input->type, FL_TYPES_QUANTIZED) ? " without a scale" : "");
    }
    FL_TRY(fl_encoding_of(&env->error, input, quantized, &plan->input));
    FL_TRY(fl_encoding_of(&env->error, output, quantized, &plan->output));
    plan->unary = unary;

    fl_elementwise_kernels kernels;
    fl_elementwise_init(&kernels, env->isa);
    const size_t size = fl_type_size(input->type);
    plan->map = (fl_map){unary_wide, plan, FL_COST_WIDE, size, size};
    fl_map_kernel *interpolate =
        fl_plan_q16_curve(&plan->curve, unary.function, &plan->input, &plan->output);
    if (interpolate) {
        plan->map = (fl_map){interpolate, &plan->curve, FL_COST_HEAVY, size, size};
    } else if (input->type == kTfLiteFloat32 && rule->cost > 0) {
        plan->map = (fl_map){kernels.unary_f32, &plan->unary, rule->cost, size, size};
    } else if (size == 1) {
        for (size_t value = 0; value < FL_Q8_VALUES; value++) {
            plan->table[value] = (uint8_t)value;
        }
        unary_wide(plan->table, plan->table, FL_Q8_VALUES, plan);
        plan->map = (fl_map){kernels.lookup_q8, plan->table, FL_COST_LIGHT, size, size};
    }
    return FL_OK;
}
