// Functions of float vectors. The exponential ones are within three units in the last place. NaN
// stays NaN, and an infinite or huge argument gives the limit.

#ifndef FL_KERNELS_VECTOR_MATH_H
#define FL_KERNELS_VECTOR_MATH_H

#include "kernels/half.h"
#include "kernels/vector.h"

// For the bits of floats, where sums and shifts must wrap.
typedef uint32_t fl_uint32s __attribute__((vector_size(sizeof(fl_floats))));

FL_ALWAYS_INLINE fl_floats fl_abs(fl_floats x) {
    return (fl_floats)((fl_int32s)x & INT32_MAX);
}

FL_ALWAYS_INLINE fl_floats fl_copy_sign(fl_floats magnitude, fl_floats sign) {
    return (fl_floats)((fl_int32s)fl_abs(magnitude) | ((fl_int32s)sign & INT32_MIN));
}

FL_ALWAYS_INLINE fl_floats fl_sqrt(fl_floats x) {
#if FL_LANES == 16
    return _mm512_sqrt_ps(x);
#elif FL_LANES == 8
    return _mm256_sqrt_ps(x);
#elif defined(__aarch64__)
    return vsqrtq_f32(x);
#else
    return (fl_floats){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
#endif
}

FL_ALWAYS_INLINE bool fl_any_lane(fl_int32s mask) {
    uint64_t words[sizeof mask / sizeof(uint64_t)];
    memcpy(words, &mask, sizeof mask);
    uint64_t any = 0;
    for (size_t i = 0; i < FL_COUNT(words); i++) {
        any |= words[i];
    }
    return any != 0;
}

// As fl_from_float16, with masks in place of its branches.
FL_ALWAYS_INLINE fl_floats fl_from_float16s(fl_uint32s halves) {
    const fl_int32s magnitude = (fl_int32s)halves & 0x7fff;
    const fl_int32s normal = ((magnitude << FL_FLOAT16_SHIFT) + FL_FLOAT16_REBIAS) |
                             ((magnitude >= FL_FLOAT16_INFINITY) & FL_FLOAT32_INFINITY);
    const fl_floats denormal = __builtin_convertvector(magnitude, fl_floats) * 0x1p-24F;
    const fl_floats value =
        fl_select(magnitude < FL_FLOAT16_LEAST_NORMAL, denormal, (fl_floats)normal);
    return (fl_floats)((fl_uint32s)value | (halves & 0x8000) << 16);
}

// e^x is 2^(exponent - 127) * e^rest, where only the low 9 bits of `exponent` count, and |rest| is
// at most ln 2 / 2.
typedef struct fl_exp_parts {
    fl_uint32s exponent;
    fl_floats rest;
} fl_exp_parts;

FL_ALWAYS_INLINE fl_exp_parts fl_split_exp(fl_floats x) {
    // Adding 1.5 * 2^23 leaves the nearest integer in the low bits.
    const fl_floats rounder = fl_splat(0x1.8p23F + 127);
    const fl_floats biased = fl_fma(x, fl_splat(0x1.715476p0F), rounder);
    const fl_floats power = biased - rounder;

    // ln 2 comes in two parts, the first so short that its product is exact.
    const fl_floats rest = fl_fma(power, fl_splat(-0x1.62e4p-1F), x);
    return (fl_exp_parts){(fl_uint32s)biased, fl_fma(power, fl_splat(-0x1.7f7d1cp-20F), rest)};
}

// The minimax polynomial of e^rest.
FL_ALWAYS_INLINE fl_floats fl_exp_rest(fl_floats rest) {
    fl_floats series = fl_fma(rest, fl_splat(8.290324e-03F), fl_splat(4.1897953e-02F));
    series = fl_fma(rest, series, fl_splat(1.6667636e-01F));
    series = fl_fma(rest, series, fl_splat(4.999915e-01F));
    series = fl_fma(rest, series, fl_splat(9.999997e-01F));
    return fl_fma(rest, series, fl_splat(1));
}

FL_ALWAYS_INLINE fl_floats fl_power_of_two(fl_uint32s exponent) {
    return (fl_floats)(exponent << 23);
}

// Quicker than fl_exp, for x up to 0. Results far below FLT_MIN are 0.
FL_ALWAYS_INLINE fl_floats fl_exp_nonpositive(fl_floats x) {
    // The exponent of -88 is 0, which encodes a scale of 0.
    const fl_exp_parts parts = fl_split_exp(fl_at_least(x, fl_splat(-88)));
    return fl_power_of_two(parts.exponent) * fl_exp_rest(parts.rest);
}

FL_ALWAYS_INLINE fl_floats fl_exp(fl_floats x) {
    const fl_exp_parts parts = fl_split_exp(fl_clamp_floats(x, (fl_clamp){-104, 89}));
    // At both ends the power of two is no float, so it is applied in halves.
    const fl_uint32s sum = parts.exponent + 127;
    const fl_uint32s half = sum >> 1;
    return fl_exp_rest(parts.rest) * fl_power_of_two(half) * fl_power_of_two(sum - half);
}

// 1 + e^-x. The exponent of 89 encodes an infinite scale.
FL_ALWAYS_INLINE fl_floats fl_logistic_divisor(fl_floats x) {
    const fl_exp_parts parts = fl_split_exp(fl_clamp_floats(-x, (fl_clamp){-20, 89}));
    return fl_fma(fl_power_of_two(parts.exponent), fl_exp_rest(parts.rest), fl_splat(1));
}

FL_ALWAYS_INLINE fl_floats fl_logistic(fl_floats x) {
    return 1 / fl_logistic_divisor(x);
}

// e^x - 1 for x up to 0, which keeps its precision near 0 with a polynomial of its own.
FL_ALWAYS_INLINE fl_floats fl_exp_less_one(fl_floats x) {
    const fl_exp_parts parts = fl_split_exp(fl_at_least(x, fl_splat(-20)));
    const fl_floats rest = parts.rest;
    fl_floats series = fl_fma(rest, fl_splat(0x1.6b7338p-10F), fl_splat(0x1.12278ep-7F));
    series = fl_fma(rest, series, fl_splat(0x1.555716p-5F));
    series = fl_fma(rest, series, fl_splat(0x1.5554b0p-3F));
    series = fl_fma(rest, series, fl_splat(0x1.fffffep-2F));
    const fl_floats scale = fl_power_of_two(parts.exponent);
    return fl_fma(scale, fl_fma(rest * rest, series, rest), scale - 1);
}

FL_ALWAYS_INLINE fl_floats fl_tanh(fl_floats x) {
    const fl_floats less_one = fl_exp_less_one(-2 * fl_abs(x));
    return fl_copy_sign(less_one / (less_one + 2), x);
}

#endif
