// The fixed-point kernels, with the roundings of fixed_point.c. Its products are those of vqrdmulh.

#include "kernels/neon.h"
#include "kernels/recurrent/recurrent.h"

enum { WORDS = 8 };

// The words from element `at` of an array of `count`.
FL_ALWAYS_INLINE int16x8_t load(const int16_t *from, size_t at, size_t count) {
    return vreinterpretq_s16_u8(fl_load_some(from + at, (count - at) * sizeof *from));
}

FL_ALWAYS_INLINE void store(int16_t *to, size_t at, size_t count, int16x8_t words) {
    fl_store_some(to + at, vreinterpretq_u8_s16(words), (count - at) * sizeof *to);
}

FL_ALWAYS_INLINE int16x8_t splat(int value) {
    return vdupq_n_s16((int16_t)value);
}

FL_ALWAYS_INLINE int16x8_t narrow(const int32x4_t halves[2], fl_quant_clamp clamp) {
    const int16x8_t words = fl_saturate_to_words(halves[0], halves[1]);
    return vminq_s16(vmaxq_s16(words, splat(clamp.min)), splat(clamp.max));
}

// The instruction rounds halves up, so a negative value first loses 1, unless nothing is shifted.
FL_ALWAYS_INLINE int32x4_t shift_rounding(int32x4_t value, int bits) {
    const int32x4_t shift = vdupq_n_s32(-bits);
    return vrshlq_s32(vqaddq_s32(value, vshrq_n_s32(value & shift, 31)), shift);
}

FL_ALWAYS_INLINE int32x4_t apply_multiplier(int32x4_t value, fl_multiplier multiplier) {
    const int left = multiplier.exponent > 0 ? multiplier.exponent : 0;
    const int32x4_t raised = vqshlq_s32(value, vdupq_n_s32(left)) & -(1 << left);
    return shift_rounding(vqrdmulhq_n_s32(raised, multiplier.mantissa), left - multiplier.exponent);
}

static void rescale_q16(int16_t *to, const int32_t *sums, const int16_t *addend, size_t count,
                        fl_multiplier multiplier, fl_quant_clamp clamp) {
    for (size_t i = 0; i < count; i += WORDS) {
        const int16x8_t addends = addend ? load(addend, i, count) : splat(0);
        int32x4_t results[2];
        FL_UNROLL
        for (size_t half = 0; half < 2; half++) {
            const size_t at = fl_min_size(i + half * FL_LANES, count);
            const int32x4_t sum = (int32x4_t)fl_load_some(sums + at, (count - at) * sizeof *sums);
            results[half] =
                vqaddq_s32(apply_multiplier(sum, multiplier),
                           vaddw_s16(vdupq_n_s32(clamp.zero_point), fl_half_of(addends, half)));
        }
        store(to, i, count, narrow(results, clamp));
    }
}

FL_ALWAYS_INLINE int32x4_t wide_products(int16x8_t a, int16x8_t b, size_t half) {
    return vmull_s16(fl_half_of(a, half), fl_half_of(b, half));
}

static void multiply_q16(int32_t *to, const int16_t *a, const int16_t *b, size_t count) {
    for (size_t i = 0; i < count; i += FL_LANES) {
        const int32x4_t products = wide_products(load(a, i, count), load(b, i, count), 0);
        fl_store_some(to + i, vreinterpretq_u8_s32(products), (count - i) * sizeof *to);
    }
}

// e^-|value|, for a value other than 0.
FL_ALWAYS_INLINE int16x8_t exp_of_negated(int16x8_t value, int integer_bits) {
    const int16x8_t less = (int16x8_t)((uint16x8_t)vabsq_s16(value) - 1);
    const int16x8_t quarters = vshlq_s16(less, splat(integer_bits - 13));
    const int16x8_t rest = vshlq_s16(less, splat(integer_bits)) & (2 * FL_Q15_EIGHTH - 1);
    const int16x8_t x = splat(FL_Q15_EIGHTH - (1 << integer_bits)) - rest;
    const int16x8_t square = vqrdmulhq_s16(x, x);
    const int16x8_t high = vrsraq_n_s16(vqrdmulhq_s16(square, x), vqrdmulhq_s16(square, square), 2);
    const int16x8_t series = vrsraq_n_s16(x, vqrdmulhq_n_s16(high, FL_Q15_THIRD) + square, 1);
    const int16x8_t centre = splat(FL_Q15_EXP_OF_MINUS_EIGHTH);
    int16x8_t result = vqaddq_s16(centre, vqrdmulhq_s16(centre, series));
    for (int bit = 0; bit < integer_bits + 2; bit++) {
        result = vbslq_s16(vtstq_s16(quarters, splat(1 << bit)),
                           vqrdmulhq_n_s16(result, fl_q15_exp_factors[bit]), result);
    }
    return result;
}

FL_ALWAYS_INLINE int16x8_t two_over_one_plus(int16x8_t x) {
    const int16x8_t divisor = vrhaddq_s16(x, splat(FL_Q15_ONE));
    int16x8_t result = FL_Q13_GUESS_OFFSET + vqrdmulhq_n_s16(divisor, FL_Q13_GUESS_SLOPE);
    FL_UNROLL
    for (int round = 0; round < FL_RECIPROCAL_ROUNDS; round++) {
        const int16x8_t error = FL_Q13_ONE - vqrdmulhq_s16(divisor, result);
        result += vqshlq_n_s16(vqrdmulhq_s16(result, error), 2);
    }
    return result;
}

FL_ALWAYS_INLINE int16x8_t by_sign(int16x8_t value, int16x8_t below, int at_zero, int16x8_t above) {
    return vbslq_s16(vceqq_s16(value, splat(0)), splat(at_zero),
                     vbslq_s16(vcltq_s16(value, splat(0)), below, above));
}

static void logistic_q16(int16_t *to, const int16_t *from, size_t count) {
    for (size_t i = 0; i < count; i += WORDS) {
        const int16x8_t value = load(from, i, count);
        const int16x8_t ratio = two_over_one_plus(exp_of_negated(value, FL_GATE_BITS));
        const int16x8_t upper = vqshlq_n_s16(ratio, 1);
        store(to, i, count, by_sign(value, FL_Q15_ONE - upper, FL_Q15_HALF, upper));
    }
}

static void tanh_q16(int16_t *to, const int16_t *from, size_t count, int integer_bits) {
    for (size_t i = 0; i < count; i += WORDS) {
        const int16x8_t value = load(from, i, count);
        const int16x8_t ratio = two_over_one_plus(exp_of_negated(value, integer_bits + 1));
        const int16x8_t magnitude = vqshlq_n_s16(ratio - FL_Q13_ONE, 2);
        store(to, i, count, by_sign(value, -magnitude, 0, magnitude));
    }
}

static void update_q16(int16_t *cell, const fl_cell_gates *gates, size_t count, int fraction_bits,
                       fl_quant_clamp clip) {
    for (size_t i = 0; i < count; i += WORDS) {
        const int16x8_t kept = load(gates->forget, i, count);
        const int16x8_t admitted = gates->input ? load(gates->input, i, count) : FL_Q15_ONE - kept;
        const int16x8_t candidate = load(gates->candidate, i, count);
        const int16x8_t old = load(cell, i, count);
        int32x4_t sums[2];
        FL_UNROLL
        for (size_t half = 0; half < 2; half++) {
            sums[half] =
                shift_rounding(wide_products(old, kept, half), 15) +
                shift_rounding(wide_products(candidate, admitted, half), 30 - fraction_bits);
        }
        store(cell, i, count, narrow(sums, clip));
    }
}

void fl_recurrent_init_q8_neon(fl_recurrent_kernels *kernels) {
    kernels->rescale_q16 = rescale_q16;
    kernels->multiply_q16 = multiply_q16;
    kernels->logistic_q16 = logistic_q16;
    kernels->tanh_q16 = tanh_q16;
    kernels->update_q16 = update_q16;
}
