// What the integer kernels for NEON share. They are one source for AArch64 and armv7.

#ifndef FL_KERNELS_NEON_H
#define FL_KERNELS_NEON_H

#include "kernels/arithmetic.h"
#include "kernels/vector.h"

#if defined(__aarch64__)
enum { FL_NEON_REGISTERS = 32 };
#else
enum { FL_NEON_REGISTERS = 16 };
#endif

enum { FL_NEON_BYTES = 16 };

// Has a value made here, and not in the order that a compiler likes. They gather the loads of a
// tile at its top, which spills sums, or put each just before its use, which stalls the small
// cores.
#define FL_PIN(vector) __asm__ volatile("" : : "w"(vector))

// At most `count` bytes. The rest of the vector is zero.
FL_ALWAYS_INLINE uint8x16_t fl_load_some(const void *from, size_t count) {
    if (__builtin_expect(count >= FL_NEON_BYTES, 1)) {
        return vld1q_u8(from);
    }
    uint8_t bytes[FL_NEON_BYTES] = {0};
    fl_store_bytes(bytes, from, count, FL_NEON_BYTES / 2);
    return vld1q_u8(bytes);
}

FL_ALWAYS_INLINE void fl_store_some(void *to, uint8x16_t vector, size_t count) {
    if (__builtin_expect(count >= FL_NEON_BYTES, 1)) {
        vst1q_u8(to, vector);
        return;
    }
    uint8_t bytes[FL_NEON_BYTES];
    vst1q_u8(bytes, vector);
    fl_store_bytes(to, bytes, count, FL_NEON_BYTES / 2);
}

// 2, 4 or 8 bytes of an input, at any address, again and again.
FL_ALWAYS_INLINE int8x16_t fl_load_repeated(const void *from, const size_t count) {
    if (count == 8) {
        return vcombine_s8(vld1_s8(from), vld1_s8(from));
    }
#if defined(__aarch64__)
    uint16_t two;
    uint32_t four;
    __asm__("" : "+r"(from));  // The instruction for this takes no index.
    if (count == sizeof two) {
        memcpy(&two, from, sizeof two);
        return vreinterpretq_s8_u16(vdupq_n_u16(two));
    }
    memcpy(&four, from, sizeof four);
    return vreinterpretq_s8_u32(vdupq_n_u32(four));
#else
    // For an address that may be odd, GCC goes by way of a core register, which is slow.
    int8x16_t vector;
    if (count == 2) {
        __asm__ volatile("vld1.16 {%e0[], %f0[]}, [%1]" : "=w"(vector) : "r"(from));
    } else {
        __asm__ volatile("vld1.32 {%e0[], %f0[]}, [%1]" : "=w"(vector) : "r"(from));
    }
    return vector;
#endif
}

// Four bytes in the first lane of a register, for a dot product in assembly. Loading one lane,
// unlike repeating it, takes nothing from the multipliers, but no intrinsic does only that.
FL_ALWAYS_INLINE float fl_load_lane(const void *from) {
    float lane;
    memcpy(&lane, from, sizeof lane);
    FL_PIN(lane);
    return lane;
}

FL_ALWAYS_INLINE int16x4_t fl_half_of(int16x8_t words, size_t half) {
    return half ? vget_high_s16(words) : vget_low_s16(words);
}

FL_ALWAYS_INLINE uint8x8_t fl_half_of_bytes(uint8x16_t bytes, size_t half) {
    return half ? vget_high_u8(bytes) : vget_low_u8(bytes);
}

// AArch64 has instructions for the upper halves, which GCC does not always find by itself.
FL_ALWAYS_INLINE int16x8_t fl_subtract_half(int8x16_t a, int8x16_t b, size_t half) {
#if defined(__aarch64__)
    if (half) {
        return vsubl_high_s8(a, b);
    }
#endif
    return half ? vsubl_s8(vget_high_s8(a), vget_high_s8(b))
                : vsubl_s8(vget_low_s8(a), vget_low_s8(b));
}

FL_ALWAYS_INLINE int32x4_t fl_add_half(int32x4_t sums, int16x8_t a, int16x8_t b, size_t half) {
#if defined(__aarch64__)
    if (half) {
        return vmlal_high_s16(sums, a, b);
    }
#endif
    return vmlal_s16(sums, fl_half_of(a, half), fl_half_of(b, half));
}

FL_ALWAYS_INLINE int16x8_t fl_saturate_to_words(int32x4_t low, int32x4_t high) {
    return vcombine_s16(vqmovn_s32(low), vqmovn_s32(high));
}

// fl_round_quantized for 8-bit results, which are narrowed as int8 and then flipped if need be.
typedef struct fl_narrowing {
    int32x4_t excess;  // The bits of FL_ROUNDER, less the zero point.
    int8x16_t least;
    int8x16_t most;
    uint8x16_t flip;
} fl_narrowing;

FL_ALWAYS_INLINE fl_narrowing fl_narrowing_for(fl_quant_clamp clamp, bool is_unsigned) {
    const int32_t offset = is_unsigned ? 128 : 0;
    return (fl_narrowing){
        .excess = vreinterpretq_s32_f32(vdupq_n_f32(FL_ROUNDER)) - (clamp.zero_point - offset),
        .least = vdupq_n_s8((int8_t)(clamp.min - offset)),
        .most = vdupq_n_s8((int8_t)(clamp.max - offset)),
        .flip = vdupq_n_u8((uint8_t)offset),
    };
}

// armv7 has no conversion that rounds to even, and AArch64's is slower than this sum. Steps too
// large for it still give bits on the right side of the bounds, as does the NaN of 0 * infinity.
FL_ALWAYS_INLINE int32x4_t fl_round_steps(float32x4_t steps, const fl_narrowing *narrowing) {
    const float32x4_t sum = vaddq_f32(steps, vdupq_n_f32(FL_ROUNDER));
    return vqsubq_s32(vreinterpretq_s32_f32(sum), narrowing->excess);
}

FL_ALWAYS_INLINE int16x8_t fl_narrow_to_words(float32x4_t low, float32x4_t high,
                                              const fl_narrowing *narrowing) {
    return fl_saturate_to_words(fl_round_steps(low, narrowing), fl_round_steps(high, narrowing));
}

FL_ALWAYS_INLINE uint8x16_t fl_narrow_to_bytes(int16x8_t low, int16x8_t high,
                                               const fl_narrowing *narrowing) {
    const int8x16_t bytes = vcombine_s8(vqmovn_s16(low), vqmovn_s16(high));
    const int8x16_t bounded = vminq_s8(vmaxq_s8(bytes, narrowing->least), narrowing->most);
    return vreinterpretq_u8_s8(bounded) ^ narrowing->flip;
}

FL_ALWAYS_INLINE uint8x16_t fl_narrow_steps(const float32x4_t steps[4],
                                            const fl_narrowing *narrowing) {
    return fl_narrow_to_bytes(fl_narrow_to_words(steps[0], steps[1], narrowing),
                              fl_narrow_to_words(steps[2], steps[3], narrowing), narrowing);
}

FL_ALWAYS_INLINE float32x4_t fl_scale_sums(int32x4_t sums, float32x4_t scales) {
    return vmulq_f32(vcvtq_f32_s32(sums), scales);
}

#endif
