// Logarithms, powers, trigonometry and gradients of floats.

#include <float.h>

#include "kernels/elementwise/lanes.h"

FL_ALWAYS_INLINE fl_floats flip_sign(fl_int32s where_negative, fl_floats x) {
    return (fl_floats)((fl_int32s)x ^ (where_negative & INT32_MIN));
}

// A positive x is 2^exponent * (1 + fraction), with a factor from sqrt(1/2) to sqrt(2).
typedef struct log_parts {
    fl_floats exponent;
    fl_floats fraction;
} log_parts;

FL_ALWAYS_INLINE log_parts split_log(fl_floats x) {
    const fl_int32s is_denormal = x < FLT_MIN;
    const fl_uint32s least = (fl_uint32s)fl_splat((float)M_SQRT1_2);
    const fl_uint32s above = (fl_uint32s)fl_select(is_denormal, x * 0x1p23F, x) - least;
    return (log_parts){TO_FLOATS(((fl_int32s)above >> 23) - (is_denormal & 23)),
                       (fl_floats)((above & 0x7fffff) + least) - 1};
}

// Puts right the logarithm of whatever is not positive and finite.
FL_ALWAYS_INLINE fl_floats log_limits(fl_floats x, fl_floats ordinary) {
    const fl_floats limit =
        fl_select(x == 0, fl_splat(-INFINITY), (fl_floats)((fl_int32s)x | (x < 0)));
    return fl_select((x > 0) & (x < INFINITY), ordinary, limit);
}

// By the series of log(1 + f) = 2 atanh(s), where s = f / (2 + f) and so 2s = f - sf.
FL_ALWAYS_INLINE fl_floats logarithm(fl_floats x) {
    static const float series[] = {2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3, 0};
    const log_parts parts = split_log(x);
    const fl_floats f = parts.fraction;
    const fl_floats s = f / (2 + f);
    const fl_floats rest = fl_fma(s, polynomial(s * s, series, FL_COUNT(series)) - f, f);
    return log_limits(x, fl_fma(parts.exponent, fl_splat((float)M_LN2), rest));
}

// The last term makes up for what adding 1 rounds away.
FL_ALWAYS_INLINE fl_floats softplus(fl_floats x) {
    const fl_floats small = fl_exp_nonpositive(-fl_abs(x));
    const fl_floats sum = 1 + small;
    return fl_at_least(x, fl_splat(0)) + (logarithm(sum) + (small - (sum - 1)) / sum);
}

// The polynomial is fitted to erfc(x) * e^(x^2) / t.
FL_ALWAYS_INLINE fl_floats error_complement(fl_floats x) {
    static const float fit[] = {-5.912182e-02F, 2.8483436e-01F,  -4.8774034e-01F,
                                2.7868953e-01F, -2.7057406e-02F, 2.0287089e-01F,
                                2.430569e-01F,  2.823818e-01F,   2.8208604e-01F};
    const fl_floats reach = fl_at_most(fl_abs(x), fl_splat(11));
    const fl_floats t = 2 / (2 + reach);
    // The exponential would magnify the rounding of the square. That of 12 bits is exact.
    const fl_floats square = reach * reach;
    const fl_floats high = (fl_floats)((fl_int32s)reach & ~0xfff);
    const fl_floats lost = (high * high - square) + (reach - high) * (reach + high);
    const fl_floats factor = t * polynomial(t, fit, FL_COUNT(fit));
    const fl_floats tail = fl_exp_nonpositive(-square) * fl_fma(-lost, factor, factor);
    return fl_select(x < 0, 2 - tail, tail);
}

// A cosine is the sine of a quarter turn more.
FL_ALWAYS_INLINE fl_floats sine(fl_floats x, bool is_cosine) {
    static const float odd[] = {1.0F / 362880, -1.0F / 5040, 1.0F / 120, -1.0F / 6, 0};
    static const float even[] = {-1.0F / 3628800, 1.0F / 40320, -1.0F / 720, 1.0F / 24, -0.5F, 1};
    const fl_floats biased = fl_abs(x) * (float)M_2_PI + FL_ROUNDER;
    // A quarter turn comes in two parts, the first so short that its product is exact.
    const doubles quarters = TO_DOUBLES(biased - FL_ROUNDER);
    const fl_floats rest = TO_FLOATS((TO_DOUBLES(fl_abs(x)) - quarters * 0x1.921fb544p0) -
                                     quarters * 0x1.0b4611a626331p-34);
    const fl_uint32s quadrant = (fl_uint32s)biased + (uint32_t)is_cosine;
    fl_floats y = fl_select((quadrant & 1) != 0, polynomial(rest * rest, even, FL_COUNT(even)),
                            fl_fma(rest, polynomial(rest * rest, odd, FL_COUNT(odd)), rest));
    y = flip_sign((fl_int32s)(quadrant << 30) ^ (is_cosine ? (fl_int32s){0} : (fl_int32s)x), y);

    const fl_int32s is_far = fl_abs(x) > 0x1p17F;
    if (fl_any_lane(is_far)) {
        for (size_t lane = 0; lane < FL_LANES; lane++) {
            if (is_far[lane]) {
                y[lane] = is_cosine ? cosf(x[lane]) : sinf(x[lane]);
            }
        }
    }
    return y;
}

// The angle is folded to within a sixteenth of a turn, where the series is short.
FL_ALWAYS_INLINE fl_floats angle(fl_floats y, fl_floats x) {
    static const float series[] = {1.0F / 17, -1.0F / 15, 1.0F / 13, -1.0F / 11, 1.0F / 9,
                                   -1.0F / 7, 1.0F / 5,   -1.0F / 3, 0};
    const fl_int32s is_steep = fl_abs(y) > fl_abs(x);
    const fl_floats less = fl_abs(fl_select(is_steep, x, y));
    const fl_floats more = fl_abs(fl_select(is_steep, y, x));
    // Two zeros and two infinities have no quotient.
    const fl_floats slope = fl_select(less == more, keep_where(more > 0, fl_splat(1)), less / more);
    const fl_int32s is_high = slope > (float)(M_SQRT2 - 1);
    const fl_floats t = fl_select(is_high, (slope - 1) / (slope + 1), slope);
    fl_floats turn = fl_fma(t, polynomial(t * t, series, FL_COUNT(series)), t);
    turn += keep_where(is_high, fl_splat((float)M_PI_4));
    turn = fl_select(is_steep, (float)M_PI_2 - turn, turn);
    return fl_copy_sign(fl_select((fl_int32s)x < 0, (float)M_PI - turn, turn), y);
}

// For x from 0 up. It works in float64, so that a power that is a float comes out exactly.
FL_ALWAYS_INLINE fl_floats positive_power(fl_floats x, fl_floats y) {
    const log_parts parts = split_log(x);
    const doubles fraction = TO_DOUBLES(parts.fraction);
    const doubles s = fraction / (2 + fraction);
    doubles series = {0};
    FL_UNROLL
    for (int term = 13; term > 0; term -= 2) {
        series = series * (s * s) + 2 * M_LOG2E / term;
    }
    const doubles bits = TO_DOUBLES(parts.exponent) + s * series;
    const fl_floats rough = y * log_limits(x, TO_FLOATS(bits));
    const fl_floats biased = rough + FL_ROUNDER;
    const doubles rest = (TO_DOUBLES(y) * bits - TO_DOUBLES(biased - FL_ROUNDER)) * M_LN2;

    static const double inverse_factorials[] = {
        1.0 / 40320, 1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1, 1};
    series = (doubles){0};
    FL_UNROLL
    for (size_t i = 0; i < FL_COUNT(inverse_factorials); i++) {
        series = series * rest + inverse_factorials[i];
    }
    // As in fl_exp, the power of two is applied in halves.
    const fl_uint32s sum = (fl_uint32s)biased - (fl_uint32s)fl_splat(FL_ROUNDER) + 2 * 127;
    const fl_uint32s half = sum >> 1;
    const fl_floats power = TO_FLOATS(series) * fl_power_of_two(half) * fl_power_of_two(sum - half);
    return fl_select(fl_abs(rough) < 160, power, keep_where(~(rough < 0), rough * INFINITY));
}

FL_ALWAYS_INLINE fl_floats power(fl_floats x, fl_floats y) {
    const fl_int32s is_whole = round_to_even(y) == y;
    const fl_int32s is_odd = is_whole & (round_to_even(y / 2) != y / 2);
    const fl_int32s is_one = (y == 0) | (x == 1) | ((x == -1) & is_whole);
    const fl_int32s is_imaginary = (x < 0) & (x > -INFINITY) & ~is_whole;
    const fl_floats magnitude = fl_select(is_one, fl_splat(1), positive_power(fl_abs(x), y));
    return (fl_floats)((fl_int32s)flip_sign((fl_int32s)x & is_odd, magnitude) | is_imaginary);
}

// Unlike a square root, a power of -0 or of minus infinity is positive.
FL_ALWAYS_INLINE fl_floats half_power(fl_floats x) {
    return fl_abs(fl_select(x == -INFINITY, x, fl_sqrt(x)));
}

// `common` is the exponent of every element, or NaN.
FL_ALWAYS_INLINE fl_floats quick_power(fl_floats x, fl_floats y, float common) {
    if (common == 2 || common == 3) {
        return common == 2 ? x * x : x * x * x;
    }
    if (fabsf(common) == 0.5F) {
        return common > 0 ? half_power(x) : 1 / half_power(x);
    }
    if (fabsf(common) == 1) {
        return common > 0 ? x : 1 / x;
    }
    return power(x, y);
}

FL_ALWAYS_INLINE fl_floats apply(fl_unary_function function, fl_floats x) {
    switch (function) {
    case FL_UNARY_LOG:
        return logarithm(x);
    case FL_UNARY_SIN:
    case FL_UNARY_COS:
        return sine(x, function == FL_UNARY_COS);
    case FL_UNARY_ASIN:
        return angle(x, fl_sqrt((1 - x) * (1 + x)));
    case FL_UNARY_ACOS:
        return angle(fl_sqrt((1 - x) * (1 + x)), x);
    case FL_UNARY_ATAN:
        return angle(x, fl_splat(1));
    case FL_UNARY_ERFC:
        return error_complement(x);
    case FL_UNARY_SOFTPLUS:
        return softplus(x);
    case FL_UNARY_SOFTSIGN:
        return x / (1 + fl_abs(x));
    case FL_UNARY_SELU:
        return fl_select(x < 0, (float)FL_SELU_DEPTH * fl_exp_less_one(-fl_abs(x)),
                         (float)FL_SELU_SLOPE * x);
    default:
        return 1 / x;
    }
}

void FL_VECTOR_NAME(fl_unary_curves)(void *to, const void *from, size_t count, const void *params) {
    const fl_unary_function function = ((const fl_unary *)params)->function;
    for (size_t i = 0; i < count; i += FL_LANES) {
        const size_t lanes = fl_min_size(count - i, FL_LANES);
        const fl_floats x = fl_load_lanes((const float *)from + i, lanes);
        store_lanes((float *)to + i, apply(function, x), lanes);
    }
}

FL_ALWAYS_INLINE fl_floats combine(fl_binary binary, fl_floats a, fl_floats b, bool b_repeats) {
    switch (binary.function) {
    case FL_BINARY_POW:
        return quick_power(a, b, b_repeats ? b[0] : NAN);
    case FL_BINARY_ATAN2:
        return angle(a, b);
    case FL_BINARY_DIV_NO_NAN:
        return keep_where(b != 0, a / b);
    case FL_BINARY_MUL_NO_NAN:
        return keep_where(b != 0, a * b);
    case FL_BINARY_LEAKY_RELU_GRAD:
        return fl_select(b > 0, a, a * binary.slope);
    case FL_BINARY_LOGISTIC_GRAD:
        return b * a * (1 - a);
    case FL_BINARY_TANH_GRAD:
        return b * (1 - a) * (1 + a);
    case FL_BINARY_SQRT_GRAD:
        return keep_where(b != 0, 0.5F * b / a);
    default:
        return keep_where(b != 0, -0.5F * (b * a) * (a * a));
    }
}

void FL_VECTOR_NAME(fl_binary_curves)(const fl_tile *shared, const void *params) {
    const fl_tile tile = *shared;
    const fl_binary binary = *(const fl_binary *)params;
    for (size_t row = 0; row < tile.rows; row++) {
        float *output = (float *)tile.output + row * tile.columns;
        for (size_t i = 0; i < tile.columns; i += FL_LANES) {
            const size_t lanes = fl_min_size(tile.columns - i, FL_LANES);
            const fl_floats a = load_operand(&tile.inputs[0], row, i, lanes);
            const fl_floats b = load_operand(&tile.inputs[1], row, i, lanes);
            const fl_floats result = combine(binary, a, b, tile.inputs[1].step == 0);
            store_lanes(output + i, fl_clamp_floats(result, binary.clamp), lanes);
        }
    }
}
