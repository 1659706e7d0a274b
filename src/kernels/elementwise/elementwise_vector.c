// The commonest float kernels. Each switch turns its function into a constant, once for a whole
// call.

#include "base/selection.h"
#include "kernels/elementwise/lanes.h"

// How many vectors a turn of the main loops handles, and how many floats that is.
enum { UNROLL = FL_IS_SELECTIVE ? 1 : 2, STRIDE = UNROLL * FL_LANES };

typedef uint16_t halves __attribute__((vector_size(FL_LANES * sizeof(uint16_t))));

FL_ALWAYS_INLINE fl_floats round_down(fl_floats x) {
    const fl_floats nearest = round_to_even(x);
    return fl_select(nearest > x, nearest - 1, nearest);
}

// The normal distribution function. Its tail is a power of two, whose exponent is fitted so that
// the error stays below 1e-7 when GELU multiplies it by x.
FL_ALWAYS_INLINE fl_floats normal_share(fl_floats x) {
    static const float fit[] = {3.0309513e-05F,
                                -7.427365e-04F,
                                7.984872e-03F,
                                -5.324608e-02F,
                                -4.5891267e-01F,
                                -1.1511472F,
                                -1};
    static const float power[] = {1.3264742e-03F, 9.671518e-03F, 5.5507336e-02F,
                                  2.4022242e-01F, 6.93147e-01F,  1};
    const fl_floats exponent = polynomial(fl_abs(x), fit, FL_COUNT(fit));
    const fl_floats biased = exponent + FL_ROUNDER;
    const fl_floats factor = polynomial(exponent - (biased - FL_ROUNDER), power, FL_COUNT(power));
    const fl_floats tail =
        keep_where(fl_abs(x) < 7, (fl_floats)((fl_uint32s)factor + ((fl_uint32s)biased << 23)));
    return fl_select(x < 0, tail, 1 - tail);
}

// The polynomial is fitted to log(erfc(x)) / x. From 4 on, the result rounds to 1.
FL_ALWAYS_INLINE fl_floats error_function(fl_floats x) {
    static const float fit[] = {-5.342756e-06F,  3.7039126e-06F, 2.359125e-04F,
                                -1.0135209e-03F, -4.143112e-04F, 1.9416884e-02F,
                                -1.0283478e-01F, -6.366149e-01F, -1.1283792e+00F};
    const fl_floats reach = fl_at_most(fl_abs(x), fl_splat(4));
    return fl_copy_sign(fl_exp_less_one(reach * polynomial(reach, fit, FL_COUNT(fit))), x);
}

FL_ALWAYS_INLINE fl_floats snap(fl_unary unary, fl_floats x) {
    const fl_floats steps = (fl_clamp_floats(x, unary.clamp) - unary.clamp.min) * (1 / unary.step);
    return round_down(steps + 0.5F) * unary.step + unary.clamp.min;
}

FL_ALWAYS_INLINE fl_floats apply(fl_unary_function function, fl_unary unary, fl_floats x) {
    switch (function) {
    case FL_UNARY_CLAMP:
        return fl_clamp_floats(x, unary.clamp);
    case FL_UNARY_LEAKY_RELU:
        return fl_select(x > 0, x, x * unary.slope);
    case FL_UNARY_LOGISTIC:
        return fl_logistic(x);
    case FL_UNARY_TANH:
        return fl_tanh(x);
    case FL_UNARY_HARD_SWISH:
        return x * fl_clamp_floats(fl_fma(x, fl_splat(1.0F / 6), fl_splat(0.5F)), (fl_clamp){0, 1});
    case FL_UNARY_SWISH:
        return x / fl_logistic_divisor(x);
    case FL_UNARY_EXP:
        return fl_exp(x);
    case FL_UNARY_SQRT:
        return fl_sqrt(x);
    case FL_UNARY_RSQRT:
        return 1 / fl_sqrt(x);
    case FL_UNARY_SQUARE:
        return x * x;
    case FL_UNARY_NEG:
        return -x;
    case FL_UNARY_ELU:
        return fl_select(x < 0, fl_exp_less_one(-fl_abs(x)), x);
    case FL_UNARY_GELU:
        return x * normal_share(x);
    case FL_UNARY_GELU_BY_TANH:
        return x / fl_logistic_divisor(x * fl_fma(x * x, fl_splat((float)FL_GELU_CUBIC),
                                                  fl_splat((float)FL_GELU_LINEAR)));
    case FL_UNARY_FLOOR:
        return round_down(x);
    case FL_UNARY_CEIL:
        return -round_down(-x);
    case FL_UNARY_ROUND:
        return round_to_even(x);
    case FL_UNARY_SIGN:
        return fl_select(fl_abs(x) > 0, fl_copy_sign(fl_splat(1), x), x);
    case FL_UNARY_SNAP:
        return snap(unary, x);
    case FL_UNARY_ERF:
        return error_function(x);
    default:
        return fl_abs(x);
    }
}

FL_ALWAYS_INLINE void map(fl_unary_function function, fl_unary unary, float *to, const float *from,
                          size_t count) {
    size_t i = 0;
    for (; i + STRIDE <= count; i += STRIDE) {
        FL_UNROLL
        for (size_t lane = 0; lane < STRIDE; lane += FL_LANES) {
            fl_store(to + i + lane, apply(function, unary, fl_load(from + i + lane)));
        }
    }
    for (; i < count; i += FL_LANES) {
        const size_t lanes = fl_min_size(count - i, FL_LANES);
        fl_store_part(to + i, apply(function, unary, fl_load_part(from + i, lanes)), lanes);
    }
}

static void unary_f32(void *to, const void *from, size_t count, const void *params) {
    const fl_unary unary = *(const fl_unary *)params;
    switch (unary.function) {
    case FL_UNARY_CLAMP:
        map(FL_UNARY_CLAMP, unary, to, from, count);
        break;
    case FL_UNARY_LEAKY_RELU:
        map(FL_UNARY_LEAKY_RELU, unary, to, from, count);
        break;
    case FL_UNARY_LOGISTIC:
        map(FL_UNARY_LOGISTIC, unary, to, from, count);
        break;
    case FL_UNARY_TANH:
        map(FL_UNARY_TANH, unary, to, from, count);
        break;
    case FL_UNARY_HARD_SWISH:
        map(FL_UNARY_HARD_SWISH, unary, to, from, count);
        break;
    case FL_UNARY_SWISH:
        map(FL_UNARY_SWISH, unary, to, from, count);
        break;
    case FL_UNARY_EXP:
        map(FL_UNARY_EXP, unary, to, from, count);
        break;
    case FL_UNARY_SQRT:
        map(FL_UNARY_SQRT, unary, to, from, count);
        break;
    case FL_UNARY_RSQRT:
        map(FL_UNARY_RSQRT, unary, to, from, count);
        break;
    case FL_UNARY_SQUARE:
        map(FL_UNARY_SQUARE, unary, to, from, count);
        break;
    case FL_UNARY_NEG:
        map(FL_UNARY_NEG, unary, to, from, count);
        break;
    case FL_UNARY_ABS:
        map(FL_UNARY_ABS, unary, to, from, count);
        break;
    case FL_UNARY_ELU:
        map(FL_UNARY_ELU, unary, to, from, count);
        break;
    case FL_UNARY_GELU:
        map(FL_UNARY_GELU, unary, to, from, count);
        break;
    case FL_UNARY_GELU_BY_TANH:
        map(FL_UNARY_GELU_BY_TANH, unary, to, from, count);
        break;
    case FL_UNARY_FLOOR:
        map(FL_UNARY_FLOOR, unary, to, from, count);
        break;
    case FL_UNARY_CEIL:
        map(FL_UNARY_CEIL, unary, to, from, count);
        break;
    case FL_UNARY_ROUND:
        map(FL_UNARY_ROUND, unary, to, from, count);
        break;
    case FL_UNARY_SIGN:
        map(FL_UNARY_SIGN, unary, to, from, count);
        break;
    case FL_UNARY_SNAP:
        map(FL_UNARY_SNAP, unary, to, from, count);
        break;
    case FL_UNARY_ERF:
        map(FL_UNARY_ERF, unary, to, from, count);
        break;
    default:
        FL_VECTOR_NAME(fl_unary_curves)(to, from, count, params);
    }
}

FL_ALWAYS_INLINE fl_floats widen_halves(const uint16_t *from, size_t count) {
    halves narrow = {0};
    memcpy(&narrow, from, count * sizeof *from);
    return fl_from_float16s(__builtin_convertvector(narrow, fl_uint32s));
}

static void f16_to_f32(void *to, const void *from, size_t count, const void *params) {
    (void)params;
    float *output = to;
    const uint16_t *input = from;
    size_t i = 0;
    for (; i + FL_LANES <= count; i += FL_LANES) {
        fl_store(output + i, widen_halves(input + i, FL_LANES));
    }
    if (i < count) {
        fl_store_part(output + i, widen_halves(input + i, count - i), count - i);
    }
}

FL_ALWAYS_INLINE fl_floats combine(fl_binary_function function, fl_floats a, fl_floats b) {
    const fl_int32s a_is_nan = (fl_int32s)fl_abs(a) > FL_FLOAT32_INFINITY;
    switch (function) {
    case FL_BINARY_ADD:
        return a + b;
    case FL_BINARY_SUB:
        return a - b;
    case FL_BINARY_MUL:
        return a * b;
    case FL_BINARY_DIV:
        return a / b;
    case FL_BINARY_MAXIMUM:
        return fl_select((a > b) | a_is_nan, a, b);
    case FL_BINARY_MINIMUM:
        return fl_select((a < b) | a_is_nan, a, b);
    case FL_BINARY_PRELU:
        return fl_select(a < 0, a * b, a);
    case FL_BINARY_RAMPS:
        return fl_at_least(a, fl_splat(0)) + (a - fl_abs(a)) * b;
    case FL_BINARY_RELU_GRAD:
        return a * keep_where(b > 0, fl_splat(1));
    case FL_BINARY_RELU6_GRAD:
        return a * keep_where((b > 0) & (b < 6), fl_splat(1));
    default:
        return (a - b) * (a - b);
    }
}

FL_ALWAYS_INLINE void combine_rows(fl_binary_function function, bool a_repeats, bool b_repeats,
                                   fl_tile tile, fl_clamp clamp) {
    for (size_t row = 0; row < tile.rows; row++) {
        const float *a = fl_tile_at(&tile.inputs[0], row, 0);
        const float *b = fl_tile_at(&tile.inputs[1], row, 0);
        const fl_floats repeated = fl_splat(a_repeats ? *a : *b);
        float *output = (float *)tile.output + row * tile.columns;
        size_t i = 0;
        for (; i + STRIDE <= tile.columns; i += STRIDE) {
            FL_UNROLL
            for (size_t lane = 0; lane < STRIDE; lane += FL_LANES) {
                const fl_floats x = a_repeats ? repeated : fl_load(a + i + lane);
                const fl_floats y = b_repeats ? repeated : fl_load(b + i + lane);
                fl_store(output + i + lane, fl_clamp_floats(combine(function, x, y), clamp));
            }
        }
        for (; i < tile.columns; i += FL_LANES) {
            const size_t lanes = fl_min_size(tile.columns - i, FL_LANES);
            const fl_floats x = a_repeats ? repeated : fl_load_part(a + i, lanes);
            const fl_floats y = b_repeats ? repeated : fl_load_part(b + i, lanes);
            fl_store_part(output + i, fl_clamp_floats(combine(function, x, y), clamp), lanes);
        }
    }
}

FL_ALWAYS_INLINE void combine_operands(fl_binary_function function, const fl_tile *tile,
                                       fl_clamp clamp) {
    if (tile->inputs[1].step == 0) {
        combine_rows(function, false, true, *tile, clamp);
    } else if (tile->inputs[0].step == 0) {
        combine_rows(function, true, false, *tile, clamp);
    } else {
        combine_rows(function, false, false, *tile, clamp);
    }
}

__attribute__((noinline)) static void combine_any(fl_binary_function function, const fl_tile *tile,
                                                  fl_clamp clamp) {
    combine_operands(function, tile, clamp);
}

// In a selective build, all but the two commonest functions share one set of loops.
FL_ALWAYS_INLINE void combine_tile(fl_binary_function function, const fl_tile *tile,
                                   fl_clamp clamp) {
    if (FL_IS_SELECTIVE && function != FL_BINARY_ADD && function != FL_BINARY_MUL) {
        combine_any(function, tile, clamp);
    } else {
        combine_operands(function, tile, clamp);
    }
}

static void binary_f32(const fl_tile *tile, const void *params) {
    const fl_binary *binary = params;
    switch (binary->function) {
    case FL_BINARY_ADD:
        combine_tile(FL_BINARY_ADD, tile, binary->clamp);
        break;
    case FL_BINARY_SUB:
        combine_tile(FL_BINARY_SUB, tile, binary->clamp);
        break;
    case FL_BINARY_MUL:
        combine_tile(FL_BINARY_MUL, tile, binary->clamp);
        break;
    case FL_BINARY_DIV:
        combine_tile(FL_BINARY_DIV, tile, binary->clamp);
        break;
    case FL_BINARY_MAXIMUM:
        combine_tile(FL_BINARY_MAXIMUM, tile, binary->clamp);
        break;
    case FL_BINARY_MINIMUM:
        combine_tile(FL_BINARY_MINIMUM, tile, binary->clamp);
        break;
    case FL_BINARY_PRELU:
        combine_tile(FL_BINARY_PRELU, tile, binary->clamp);
        break;
    case FL_BINARY_RAMPS:
        combine_tile(FL_BINARY_RAMPS, tile, binary->clamp);
        break;
    case FL_BINARY_RELU_GRAD:
        combine_tile(FL_BINARY_RELU_GRAD, tile, binary->clamp);
        break;
    case FL_BINARY_RELU6_GRAD:
        combine_tile(FL_BINARY_RELU6_GRAD, tile, binary->clamp);
        break;
    case FL_BINARY_SQUARED_DIFFERENCE:
        combine_tile(FL_BINARY_SQUARED_DIFFERENCE, tile, binary->clamp);
        break;
    default:
        FL_VECTOR_NAME(fl_binary_curves)(tile, params);
    }
}

void FL_VECTOR_NAME(fl_elementwise_init)(fl_elementwise_kernels *kernels) {
    kernels->unary_f32 = unary_f32;
    kernels->f16_to_f32 = f16_to_f32;
    kernels->binary_f32 = binary_f32;
    FL_VECTOR_NAME(fl_elementwise_init_words)(kernels);
}
