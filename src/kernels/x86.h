// Vectors of integers, as wide as those of kernels/vector.h, for the sources that are built for
// both AVX2 and AVX-512. Most intrinsics differ only in their prefix, and work within each 128
// bits.

#ifndef FL_KERNELS_X86_H
#define FL_KERNELS_X86_H

#include "kernels/vector.h"

#if FL_LANES == 16
#define FL_X86(intrinsic) _mm512_##intrinsic
typedef __m512i fl_bits;
#else
#define FL_X86(intrinsic) _mm256_##intrinsic
typedef __m256i fl_bits;
#endif

enum { FL_BYTE_LANES = sizeof(fl_bits) };

FL_ALWAYS_INLINE fl_bits fl_load_bits(const void *from) {
    fl_bits bits;
    memcpy(&bits, from, sizeof bits);
    return bits;
}

FL_ALWAYS_INLINE void fl_store_bits(void *to, fl_bits bits) {
    memcpy(to, &bits, sizeof bits);
}

#if FL_LANES == 16

// The first `count` bytes, which are some but not all. The rest load as zero.
FL_ALWAYS_INLINE fl_bits fl_load_some_bytes(const void *from, size_t count) {
    return _mm512_maskz_loadu_epi8(((__mmask64)1 << count) - 1, from);
}

FL_ALWAYS_INLINE void fl_store_some_bytes(void *to, fl_bits bytes, size_t count) {
    _mm512_mask_storeu_epi8(to, ((__mmask64)1 << count) - 1, bytes);
}

// Sixteen bytes, in each 128 bits.
FL_ALWAYS_INLINE fl_bits fl_repeat_bytes(__m128i bytes) {
    return _mm512_broadcast_i32x4(bytes);
}

// Takes each byte from `if_set` where that of `signs` has its top bit.
FL_ALWAYS_INLINE fl_bits fl_select_bytes(fl_bits signs, fl_bits if_set, fl_bits if_clear) {
    return _mm512_mask_blend_epi8(_mm512_movepi8_mask(signs), if_clear, if_set);
}

// Packing four vectors of int32 into bytes interleaves them. This puts them one after another.
FL_ALWAYS_INLINE fl_bits fl_order_packed(fl_bits bytes) {
    const fl_int32s order = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    return _mm512_permutexvar_epi32((fl_bits)order, bytes);
}

#else

FL_ALWAYS_INLINE fl_bits fl_load_some_bytes(const void *from, size_t count) {
    fl_bits bytes = {0};
    memcpy(&bytes, from, count);
    return bytes;
}

FL_ALWAYS_INLINE void fl_store_some_bytes(void *to, fl_bits bytes, size_t count) {
    fl_store_bytes(to, &bytes, count, sizeof bytes / 2);
}

FL_ALWAYS_INLINE fl_bits fl_repeat_bytes(__m128i bytes) {
    return _mm256_broadcastsi128_si256(bytes);
}

FL_ALWAYS_INLINE fl_bits fl_select_bytes(fl_bits signs, fl_bits if_set, fl_bits if_clear) {
    return _mm256_blendv_epi8(if_clear, if_set, signs);
}

FL_ALWAYS_INLINE fl_bits fl_order_packed(fl_bits bytes) {
    return _mm256_permutevar8x32_epi32(bytes, (fl_bits)(fl_int32s){0, 4, 1, 5, 2, 6, 3, 7});
}

#endif

#endif
