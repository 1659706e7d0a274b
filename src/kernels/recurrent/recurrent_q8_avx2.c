// The fixed-point kernels, with the roundings of fixed_point.c. Its product of two int16 values is
// exactly vpmulhrsw.

#include "kernels/recurrent/recurrent.h"
#include "kernels/vector.h"

enum { WORDS = 16 };

// The first `bytes` of a vector, at most all of it. The rest are zero.
FL_ALWAYS_INLINE __m256i load_bytes(const void *from, size_t bytes) {
    if (bytes >= sizeof(__m256i)) {
        return _mm256_loadu_si256(from);
    }
    const __m256i pairs = _mm256_maskload_epi32(from, fl_first_lanes(bytes / sizeof(int32_t)));
    const __m256i ends =
        _mm256_setr_epi16(2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30, 32);
    int16_t last;
    memcpy(&last, (const char *)from + bytes - sizeof last, sizeof last);
    return _mm256_blendv_epi8(pairs, _mm256_set1_epi16(last),
                              _mm256_cmpeq_epi16(ends, _mm256_set1_epi16((int16_t)bytes)));
}

// The words from element `at` of an array of `count`.
FL_ALWAYS_INLINE __m256i load(const int16_t *from, size_t at, size_t count) {
    return load_bytes(from + at, (count - at) * sizeof *from);
}

FL_ALWAYS_INLINE void store(int16_t *to, size_t at, size_t count, __m256i words) {
    if (at + WORDS <= count) {
        _mm256_storeu_si256((__m256i *)(to + at), words);
    } else {
        fl_store_bytes(to + at, &words, (count - at) * sizeof *to, sizeof words / 2);
    }
}

FL_ALWAYS_INLINE __m256i splat(int value) {
    return _mm256_set1_epi16((int16_t)value);
}

FL_ALWAYS_INLINE __m256i widen_half(__m256i words, size_t half) {
    return _mm256_cvtepi16_epi32(half ? _mm256_extracti128_si256(words, 1)
                                      : _mm256_castsi256_si128(words));
}

FL_ALWAYS_INLINE __m256i narrow(const __m256i halves[2]) {
    return _mm256_permute4x64_epi64(_mm256_packs_epi32(halves[0], halves[1]), 0xD8);
}

FL_ALWAYS_INLINE __m256i clamp_ints(__m256i value, __m256i least, __m256i most) {
    return _mm256_min_epi32(_mm256_max_epi32(value, least), most);
}

// The magnitude is taken as unsigned, so adding a half to it cannot overflow.
FL_ALWAYS_INLINE __m256i shift_rounding(__m256i value, int bits) {
    const __m256i half = _mm256_set1_epi32((int32_t)((UINT32_C(1) << bits) >> 1));
    const __m256i magnitude = _mm256_add_epi32(_mm256_abs_epi32(value), half);
    return _mm256_sign_epi32(_mm256_srlv_epi32(magnitude, _mm256_set1_epi32(bits)), value);
}

FL_ALWAYS_INLINE __m256i apply_multiplier(__m256i value, fl_multiplier multiplier) {
    const int left = multiplier.exponent > 0 ? multiplier.exponent : 0;
    const __m256i mantissa = _mm256_set1_epi32(multiplier.mantissa);
    const __m256i half = _mm256_set1_epi64x(1 << 30);
    value = clamp_ints(value, _mm256_set1_epi32(INT32_MIN >> left),
                       _mm256_set1_epi32(INT32_MAX >> left));
    value = _mm256_sllv_epi32(value, _mm256_set1_epi32(left));
    const __m256i even = _mm256_add_epi64(_mm256_mul_epi32(value, mantissa), half);
    const __m256i odd =
        _mm256_add_epi64(_mm256_mul_epi32(_mm256_srli_epi64(value, 32), mantissa), half);
    const __m256i high =
        _mm256_blend_epi32(_mm256_srli_epi64(even, 31), _mm256_slli_epi64(odd, 1), 0xAA);
    return shift_rounding(high, left - multiplier.exponent);
}

static void rescale_q16(int16_t *to, const int32_t *sums, const int16_t *addend, size_t count,
                        fl_multiplier multiplier, fl_quant_clamp clamp) {
    const __m256i least = _mm256_set1_epi32(clamp.min);
    const __m256i most = _mm256_set1_epi32(clamp.max);
    for (size_t i = 0; i < count; i += WORDS) {
        const __m256i addends = addend ? load(addend, i, count) : splat(0);
        __m256i results[2] = {0};
        FL_UNROLL
        for (size_t half = 0; half < 2; half++) {
            const size_t at = i + half * FL_LANES;
            if (at < count) {
                const __m256i offset = _mm256_add_epi32(widen_half(addends, half),
                                                        _mm256_set1_epi32(clamp.zero_point));
                const __m256i scaled = apply_multiplier(
                    load_bytes(sums + at, (count - at) * sizeof *sums), multiplier);
                const __m256i bounded = clamp_ints(scaled, _mm256_sub_epi32(least, offset),
                                                   _mm256_sub_epi32(most, offset));
                results[half] = _mm256_add_epi32(bounded, offset);
            }
        }
        store(to, i, count, narrow(results));
    }
}

// Compilers vectorise this well, given the instruction set.
static void multiply_q16(int32_t *restrict to, const int16_t *a, const int16_t *b, size_t count) {
    for (size_t i = 0; i < count; i++) {
        to[i] = a[i] * b[i];
    }
}

FL_ALWAYS_INLINE __m256i product(__m256i a, __m256i b) {
    return _mm256_mulhrs_epi16(a, b);
}

FL_ALWAYS_INLINE __m256i twice(__m256i value) {
    return _mm256_adds_epi16(value, value);
}

// e^-|value|, for a value other than 0.
FL_ALWAYS_INLINE __m256i exp_of_negated(__m256i value, int integer_bits) {
    const __m256i less = _mm256_sub_epi16(_mm256_abs_epi16(value), splat(1));
    const __m256i quarters = _mm256_srli_epi16(less, 13 - integer_bits);
    const __m256i rest =
        _mm256_and_si256(_mm256_slli_epi16(less, integer_bits), splat(2 * FL_Q15_EIGHTH - 1));
    const __m256i x = _mm256_sub_epi16(splat(FL_Q15_EIGHTH - (1 << integer_bits)), rest);
    const __m256i square = product(x, x);
    const __m256i high = _mm256_add_epi16(product(product(square, square), splat(FL_Q15_HALF / 2)),
                                          product(square, x));
    const __m256i doubled = _mm256_add_epi16(product(high, splat(FL_Q15_THIRD)), square);
    const __m256i series = _mm256_add_epi16(x, product(doubled, splat(FL_Q15_HALF)));
    const __m256i centre = splat(FL_Q15_EXP_OF_MINUS_EIGHTH);
    __m256i result = _mm256_adds_epi16(centre, product(centre, series));
    for (int bit = 0; bit < integer_bits + 2; bit++) {
        const __m256i is_clear =
            _mm256_cmpeq_epi16(_mm256_and_si256(quarters, splat(1 << bit)), splat(0));
        result =
            _mm256_blendv_epi8(product(result, splat(fl_q15_exp_factors[bit])), result, is_clear);
    }
    return result;
}

FL_ALWAYS_INLINE __m256i two_over_one_plus(__m256i x) {
    const __m256i divisor = _mm256_avg_epu16(x, splat(FL_Q15_ONE));
    __m256i result =
        _mm256_add_epi16(splat(FL_Q13_GUESS_OFFSET), product(divisor, splat(FL_Q13_GUESS_SLOPE)));
    FL_UNROLL
    for (int round = 0; round < FL_RECIPROCAL_ROUNDS; round++) {
        const __m256i error = _mm256_sub_epi16(splat(FL_Q13_ONE), product(divisor, result));
        result = _mm256_add_epi16(result, twice(twice(product(result, error))));
    }
    return result;
}

static void logistic_q16(int16_t *to, const int16_t *from, size_t count) {
    for (size_t i = 0; i < count; i += WORDS) {
        const __m256i value = load(from, i, count);
        const __m256i upper = twice(two_over_one_plus(exp_of_negated(value, FL_GATE_BITS)));
        const __m256i lower = _mm256_sub_epi16(splat(FL_Q15_ONE), upper);
        const __m256i result = _mm256_blendv_epi8(upper, lower, _mm256_srai_epi16(value, 15));
        store(to, i, count,
              _mm256_blendv_epi8(result, splat(FL_Q15_HALF), _mm256_cmpeq_epi16(value, splat(0))));
    }
}

static void tanh_q16(int16_t *to, const int16_t *from, size_t count, int integer_bits) {
    for (size_t i = 0; i < count; i += WORDS) {
        const __m256i value = load(from, i, count);
        const __m256i ratio = two_over_one_plus(exp_of_negated(value, integer_bits + 1));
        const __m256i magnitude = twice(twice(_mm256_sub_epi16(ratio, splat(FL_Q13_ONE))));
        store(to, i, count, _mm256_sign_epi16(magnitude, value));
    }
}

// The products of the low or the high four words in each lane, the order that vpackssdw undoes.
FL_ALWAYS_INLINE __m256i wide_products(__m256i a, __m256i b, size_t half) {
    const __m256i low = _mm256_mullo_epi16(a, b);
    const __m256i high = _mm256_mulhi_epi16(a, b);
    return half ? _mm256_unpackhi_epi16(low, high) : _mm256_unpacklo_epi16(low, high);
}

static void update_q16(int16_t *cell, const fl_cell_gates *gates, size_t count, int fraction_bits,
                       fl_quant_clamp clip) {
    for (size_t i = 0; i < count; i += WORDS) {
        const __m256i old = load(cell, i, count);
        const __m256i kept = load(gates->forget, i, count);
        const __m256i candidate = load(gates->candidate, i, count);
        const __m256i admitted =
            gates->input ? load(gates->input, i, count) : _mm256_sub_epi16(splat(FL_Q15_ONE), kept);
        __m256i sums[2];
        FL_UNROLL
        for (size_t half = 0; half < 2; half++) {
            sums[half] = _mm256_add_epi32(
                shift_rounding(wide_products(old, kept, half), 15),
                shift_rounding(wide_products(candidate, admitted, half), 30 - fraction_bits));
        }
        const __m256i result = _mm256_packs_epi32(sums[0], sums[1]);
        store(cell, i, count,
              _mm256_min_epi16(_mm256_max_epi16(result, splat(clip.min)), splat(clip.max)));
    }
}

void fl_recurrent_init_q8_avx2(fl_recurrent_kernels *kernels) {
    kernels->rescale_q16 = rescale_q16;
    kernels->multiply_q16 = multiply_q16;
    kernels->logistic_q16 = logistic_q16;
    kernels->tanh_q16 = tanh_q16;
    kernels->update_q16 = update_q16;
}
