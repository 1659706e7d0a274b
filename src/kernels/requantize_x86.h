// fl_requantize_q8 for AVX2 and AVX-512. Results are narrowed as int8, and then flipped if they are
// uint8.

#ifndef FL_KERNELS_REQUANTIZE_X86_H
#define FL_KERNELS_REQUANTIZE_X86_H

#include "kernels/arithmetic.h"
#include "kernels/x86.h"

// GCC spills an array of fl_bits accumulators, but keeps one of these in registers.
typedef uint32_t fl_sums __attribute__((vector_size(sizeof(fl_bits))));

typedef struct fl_narrowing {
    fl_floats most_steps;
    fl_bits zero_point;  // int16
    fl_bits least;       // int8
    fl_bits flip;
} fl_narrowing;

FL_ALWAYS_INLINE fl_narrowing fl_narrowing_for(fl_quant_clamp clamp, bool is_unsigned) {
    const int32_t offset = is_unsigned ? 128 : 0;
    return (fl_narrowing){
        .most_steps = fl_splat((float)(clamp.max - clamp.zero_point)),
        .zero_point = FL_X86(set1_epi16)((int16_t)(clamp.zero_point - offset)),
        .least = FL_X86(set1_epi8)((char)(clamp.min - offset)),
        .flip = FL_X86(set1_epi8)((char)offset),
    };
}

// Only the upper bound needs applying here: the conversion turns any overflow into INT32_MIN.
FL_ALWAYS_INLINE fl_bits fl_round_steps(fl_floats steps, const fl_narrowing *narrowing) {
    return FL_X86(cvtps_epi32)(FL_X86(min_ps)(steps, narrowing->most_steps));
}

// Gives int16 lanes in the order of vpackssdw: four of `a`, four of `b`, and again.
FL_ALWAYS_INLINE fl_bits fl_narrow_to_words(fl_floats a, fl_floats b,
                                            const fl_narrowing *narrowing) {
    const fl_bits words =
        FL_X86(packs_epi32)(fl_round_steps(a, narrowing), fl_round_steps(b, narrowing));
    return FL_X86(adds_epi16)(words, narrowing->zero_point);
}

// Gives bytes in the order of vpacksswb: eight of `a`, eight of `b`, and again.
FL_ALWAYS_INLINE fl_bits fl_narrow_to_bytes(fl_bits a, fl_bits b, const fl_narrowing *narrowing) {
    return FL_X86(max_epi8)(FL_X86(packs_epi16)(a, b), narrowing->least) ^ narrowing->flip;
}

FL_ALWAYS_INLINE fl_floats fl_scale_sums(fl_sums sums, const float *scales) {
    return FL_X86(cvtepi32_ps)((fl_bits)sums) * fl_load(scales);
}

#endif
