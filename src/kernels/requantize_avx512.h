// fl_requantize_q8 for AVX-512, under the names that requantize_avx2.h has.

#ifndef FL_KERNELS_REQUANTIZE_AVX512_H
#define FL_KERNELS_REQUANTIZE_AVX512_H

#include "kernels/arithmetic.h"
#include "kernels/vector.h"

typedef uint32_t fl_sums __attribute__((vector_size(64)));

typedef struct fl_narrowing {
    __m512 most_steps;
    __m512i zero_point;  // int16
    __m512i least;       // int8
    __m512i flip;
} fl_narrowing;

FL_ALWAYS_INLINE __m512i fl_load_bits(const void *from) {
    return _mm512_loadu_si512(from);
}

FL_ALWAYS_INLINE fl_narrowing fl_narrowing_for(fl_quant_clamp clamp, bool is_unsigned) {
    const int32_t offset = is_unsigned ? 128 : 0;
    return (fl_narrowing){
        .most_steps = _mm512_set1_ps((float)(clamp.max - clamp.zero_point)),
        .zero_point = _mm512_set1_epi16((int16_t)(clamp.zero_point - offset)),
        .least = _mm512_set1_epi8((char)(clamp.min - offset)),
        .flip = _mm512_set1_epi8((char)offset),
    };
}

// Only the upper bound needs applying here: the conversion turns any overflow into INT32_MIN.
FL_ALWAYS_INLINE __m512i fl_round_steps(__m512 steps, const fl_narrowing *narrowing) {
    return _mm512_cvtps_epi32(_mm512_min_ps(steps, narrowing->most_steps));
}

// Gives int16 lanes in the order of _mm512_packs_epi32: four of `a`, four of `b`, and so on.
FL_ALWAYS_INLINE __m512i fl_narrow_to_words(__m512 a, __m512 b, const fl_narrowing *narrowing) {
    const __m512i words =
        _mm512_packs_epi32(fl_round_steps(a, narrowing), fl_round_steps(b, narrowing));
    return _mm512_adds_epi16(words, narrowing->zero_point);
}

// Gives bytes in the order of _mm512_packs_epi16: eight of `a`, eight of `b`, and so on.
FL_ALWAYS_INLINE __m512i fl_narrow_to_bytes(__m512i a, __m512i b, const fl_narrowing *narrowing) {
    return _mm512_max_epi8(_mm512_packs_epi16(a, b), narrowing->least) ^ narrowing->flip;
}

// Lines up the results of four vectors that were narrowed to words and then to bytes.
FL_ALWAYS_INLINE __m512i fl_order_bytes(__m512i bytes) {
    const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    return _mm512_permutexvar_epi32(order, bytes);
}

FL_ALWAYS_INLINE __m512 fl_scale_sums(fl_sums sums, const float *scales) {
    return _mm512_cvtepi32_ps((__m512i)sums) * _mm512_loadu_ps(scales);
}

#endif
