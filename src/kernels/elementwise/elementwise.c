// The plain C reference kernels.

#include "kernels/elementwise/elementwise.h"

// In float32, as TFLite does it, since rounding decides which step a value lands on.
static float snap(const fl_unary *unary, float x) {
    const float steps = (fl_clamp_f32(x, unary->clamp) - unary->clamp.min) * (1 / unary->step);
    return floorf(steps + 0.5F) * unary->step + unary->clamp.min;
}

double fl_unary_real(const fl_unary *unary, double x) {
    switch (unary->function) {
    case FL_UNARY_CLAMP:
        return fl_clamp_real(x, unary->clamp);
    case FL_UNARY_LEAKY_RELU:
        return x > 0 ? x : x * unary->slope;
    case FL_UNARY_LOGISTIC:
        return 1 / (1 + exp(-x));
    case FL_UNARY_TANH:
        return tanh(x);
    case FL_UNARY_HARD_SWISH:
        return x * fl_clamp_real(x / 6 + 0.5, (fl_clamp){0, 1});
    case FL_UNARY_SWISH:
        return x / (1 + exp(-x));
    case FL_UNARY_EXP:
        return exp(x);
    case FL_UNARY_LOG:
        return log(x);
    case FL_UNARY_SIN:
        return sin(x);
    case FL_UNARY_COS:
        return cos(x);
    case FL_UNARY_SQRT:
        return sqrt(x);
    case FL_UNARY_RSQRT:
        return 1 / sqrt(x);
    case FL_UNARY_SQUARE:
        return x * x;
    case FL_UNARY_NEG:
        return -x;
    case FL_UNARY_ABS:
        return fabs(x);
    case FL_UNARY_ELU:
        return x < 0 ? expm1(x) : x;
    case FL_UNARY_GELU:
        return x * (erfc(-x * M_SQRT1_2) / 2);
    case FL_UNARY_GELU_BY_TANH:
        return x / (1 + exp(-x * (FL_GELU_LINEAR + FL_GELU_CUBIC * x * x)));
    case FL_UNARY_FLOOR:
        return floor(x);
    case FL_UNARY_CEIL:
        return ceil(x);
    case FL_UNARY_ROUND:
        return rint(x);
    case FL_UNARY_SIGN:
        return fabs(x) > 0 ? copysign(1, x) : x;
    case FL_UNARY_SNAP:
        return snap(unary, (float)x);
    case FL_UNARY_ERF:
        return erf(x);
    case FL_UNARY_ERFC:
        return erfc(x);
    case FL_UNARY_ASIN:
        return asin(x);
    case FL_UNARY_ACOS:
        return acos(x);
    case FL_UNARY_ATAN:
        return atan(x);
    case FL_UNARY_TAN:
        return tan(x);
    case FL_UNARY_SINH:
        return sinh(x);
    case FL_UNARY_COSH:
        return cosh(x);
    case FL_UNARY_ASINH:
        return asinh(x);
    case FL_UNARY_ACOSH:
        return acosh(x);
    case FL_UNARY_ATANH:
        return atanh(x);
    case FL_UNARY_RECIPROCAL:
        return 1 / x;
    case FL_UNARY_SOFTPLUS:
        return (x > 0 ? x : 0) + log1p(exp(-fabs(x)));
    case FL_UNARY_SOFTSIGN:
        return x / (1 + fabs(x));
    case FL_UNARY_SELU:
        return x < 0 ? FL_SELU_DEPTH * expm1(x) : FL_SELU_SLOPE * x;
    case FL_UNARY_CONJUGATE:
        return x;
    case FL_UNARY_NOT:
    case FL_UNARY_INVERT:
        break;
    }
    return x == 0;
}

static void unary_f32(void *to, const void *from, size_t count, const void *params) {
    for (size_t i = 0; i < count; i++) {
        ((float *)to)[i] = (float)fl_unary_real(params, ((const float *)from)[i]);
    }
}

static void f16_to_f32(void *to, const void *from, size_t count, const void *params) {
    (void)params;
    for (size_t i = 0; i < count; i++) {
        ((float *)to)[i] = fl_from_float16(((const uint16_t *)from)[i]);
    }
}

static void lookup_q8(void *to, const void *from, size_t count, const void *params) {
    const uint8_t *table = params;
    for (size_t i = 0; i < count; i++) {
        ((uint8_t *)to)[i] = table[((const uint8_t *)from)[i]];
    }
}

static uint8_t round_q8(float steps, const fl_q8_params *q8) {
    return (uint8_t)(fl_round_quantized(steps, q8->output) ^ q8->output_flip);
}

static float scale_q8(uint8_t stored, const fl_q8_params *q8) {
    return (float)((stored ^ q8->input_flip) - q8->zero_points[0]) * q8->scales[0];
}

// Each 8-bit kernel copies its parameters, which a store of bytes might otherwise change.
static void quantize_q8(void *to, const void *from, size_t count, const void *params) {
    const fl_q8_params q8 = *(const fl_q8_params *)params;
    for (size_t i = 0; i < count; i++) {
        ((uint8_t *)to)[i] = round_q8(((const float *)from)[i] * q8.scales[0], &q8);
    }
}

static void dequantize_q8(void *to, const void *from, size_t count, const void *params) {
    const fl_q8_params q8 = *(const fl_q8_params *)params;
    for (size_t i = 0; i < count; i++) {
        ((float *)to)[i] = scale_q8(((const uint8_t *)from)[i], &q8);
    }
}

static void requantize_q8(void *to, const void *from, size_t count, const void *params) {
    const fl_q8_params q8 = *(const fl_q8_params *)params;
    for (size_t i = 0; i < count; i++) {
        ((uint8_t *)to)[i] = round_q8(scale_q8(((const uint8_t *)from)[i], &q8), &q8);
    }
}

static double floor_mod(double a, double b) {
    const double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

// The gradients that multiply by a mask do so in TensorFlow too, where infinity gives NaN.
static double gradient(const fl_binary *binary, double a, double b) {
    switch (binary->function) {
    case FL_BINARY_RELU_GRAD:
        return a * (b > 0);
    case FL_BINARY_RELU6_GRAD:
        return a * (b > 0 && b < 6);
    case FL_BINARY_LEAKY_RELU_GRAD:
        return b > 0 ? a : a * binary->slope;
    case FL_BINARY_LOGISTIC_GRAD:
        return b * a * (1 - a);
    case FL_BINARY_TANH_GRAD:
        return b * (1 - a * a);
    case FL_BINARY_SQRT_GRAD:
        return b == 0 ? 0 : 0.5 * b / a;
    case FL_BINARY_RSQRT_GRAD:
        return b == 0 ? 0 : -0.5 * (b * a) * (a * a);
    case FL_BINARY_RECIPROCAL_GRAD:
        return b == 0 ? 0 : -b * a * a;
    case FL_BINARY_ELU_GRAD:
        return b < 0 ? a * (b + 1) : a;
    case FL_BINARY_SELU_GRAD:
        return a * (b < 0 ? b + FL_SELU_DEPTH : FL_SELU_SLOPE);
    case FL_BINARY_SOFTPLUS_GRAD:
        return a / (1 + exp(-b));
    default:
        return a / ((1 + fabs(b)) * (1 + fabs(b)));
    }
}

double fl_binary_real(const fl_binary *binary, double a, double b) {
    switch (binary->function) {
    case FL_BINARY_ADD:
        return a + b;
    case FL_BINARY_SUB:
        return a - b;
    case FL_BINARY_MUL:
        return a * b;
    case FL_BINARY_MAXIMUM:
        return a > b || isnan(a) ? a : b;
    case FL_BINARY_MINIMUM:
        return a < b || isnan(a) ? a : b;
    case FL_BINARY_SQUARED_DIFFERENCE:
        return (a - b) * (a - b);
    case FL_BINARY_FLOOR_DIV:
        return floor(a / b);
    case FL_BINARY_FLOOR_MOD:
        return floor_mod(a, b);
    case FL_BINARY_PRELU:
        return a < 0 ? a * b : a;
    case FL_BINARY_RAMPS:
        return (a < 0 ? 0 : a) + (float)(a - fabs(a)) * b;
    case FL_BINARY_POW:
        // Variances and GELU ask for these two, and pow is slow.
        return b == 2 || b == 3 ? a * a * (b == 3 ? a : 1) : pow(a, b);
    case FL_BINARY_ATAN2:
        return atan2(a, b);
    case FL_BINARY_DIV_NO_NAN:
        return b == 0 ? 0 : a / b;
    case FL_BINARY_MUL_NO_NAN:
        return b == 0 ? 0 : a * b;
    case FL_BINARY_XDIVY:
        return a == 0 ? 0 : a / b;
    case FL_BINARY_XLOGY:
        return a == 0 ? 0 : a * log(b);
    case FL_BINARY_XLOG1PY:
        return a == 0 ? 0 : a * log1p(b);
    case FL_BINARY_DIV:
    case FL_BINARY_TRUNCATE_DIV:
    case FL_BINARY_FLOOR_ROUNDED_DIV:
        return a / b;
    default:
        return gradient(binary, a, b);
    }
}

// The difference is rounded before it is squared. Nothing else rounds on the way.
static float combine_f32(const fl_binary *binary, float a, float b) {
    if (binary->function == FL_BINARY_SQUARED_DIFFERENCE) {
        return (a - b) * (a - b);
    }
    return (float)fl_binary_real(binary, a, b);
}

static void binary_f32(const fl_tile *tile, const void *params) {
    const fl_binary *binary = params;
    float *output = tile->output;
    for (size_t row = 0; row < tile->rows; row++) {
        for (size_t column = 0; column < tile->columns; column++) {
            const float *a = fl_tile_at(&tile->inputs[0], row, column);
            const float *b = fl_tile_at(&tile->inputs[1], row, column);
            *output++ = fl_clamp_f32(combine_f32(binary, *a, *b), binary->clamp);
        }
    }
}

static uint8_t combine_q8(const fl_q8_params *q8, int32_t a, int32_t b) {
    switch (q8->function) {
    case FL_BINARY_ADD:
        return round_q8(fl_q8_sum_bias(q8) + (float)b * q8->scales[1] + (float)a * q8->scales[0],
                        q8);
    case FL_BINARY_PRELU:
    case FL_BINARY_MUL:
        if (q8->function == FL_BINARY_PRELU && a >= q8->zero_points[0]) {
            return round_q8((float)(a - q8->zero_points[0]) * q8->scales[1], q8);
        }
        return round_q8(
            (float)((a - q8->zero_points[0]) * (b - q8->zero_points[1])) * q8->scales[0], q8);
    case FL_BINARY_MAXIMUM:
        return (uint8_t)(fl_max_int(a, b) ^ q8->output_flip);
    default:
        return (uint8_t)(fl_min_int(a, b) ^ q8->output_flip);
    }
}

static void binary_q8(const fl_tile *shared, const void *params) {
    const fl_tile tile = *shared;
    const fl_q8_params q8 = *(const fl_q8_params *)params;
    uint8_t *output = tile.output;
    for (size_t row = 0; row < tile.rows; row++) {
        for (size_t column = 0; column < tile.columns; column++) {
            const uint8_t *a = fl_tile_at(&tile.inputs[0], row, column);
            const uint8_t *b = fl_tile_at(&tile.inputs[1], row, column);
            *output++ = combine_q8(&q8, *a ^ q8.input_flip, *b ^ q8.input_flip);
        }
    }
}

void fl_elementwise_init(fl_elementwise_kernels *kernels, fl_isa isa) {
    *kernels = (fl_elementwise_kernels){
        .unary_f32 = unary_f32,
        .f16_to_f32 = f16_to_f32,
        .lookup_q8 = lookup_q8,
        .quantize_q8 = quantize_q8,
        .dequantize_q8 = dequantize_q8,
        .requantize_q8 = requantize_q8,
        .binary_f32 = binary_f32,
        .binary_q8 = binary_q8,
    };
    fl_elementwise_init_words(kernels);
    FL_INIT_VECTORS(fl_elementwise_init, isa, kernels);
    if (FL_USES(isa, FL_ISA_AVX2)) {
        fl_elementwise_init_q8_avx2(kernels);
    }
    if (FL_USES(isa, FL_ISA_AVX512)) {
        fl_elementwise_init_q8_avx512(kernels);
    }
    if (FL_USES(isa, FL_ISA_NEON)) {
        fl_elementwise_init_q8_neon(kernels);
    }
}
