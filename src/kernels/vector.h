// A thin layer over the machine's float vectors. The build compiles each *_vector.c once for
// each instruction set, with FL_VECTOR_ISA as its name.

#ifndef FL_KERNELS_VECTOR_H
#define FL_KERNELS_VECTOR_H

#include <string.h>

#include "kernels/clamp.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#endif

#if defined(__AVX512F__)
#define FL_LANES 16
#elif defined(__AVX2__) && defined(__FMA__)
#define FL_LANES 8
#else
#define FL_LANES 4
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
#define FL_REGISTERS 32
#else
#define FL_REGISTERS 16
#endif

// Appends the name of the instruction set, as in fl_gemm_init_avx2.
#define FL_VECTOR_NAME(name) FL_JOIN(name, FL_VECTOR_ISA)
#define FL_JOIN(name, isa) FL_JOIN_EXPANDED(name, isa)
#define FL_JOIN_EXPANDED(name, isa) name##_##isa

// For a loop with a constant count, whose arrays must live in registers. Clang ignores GCC's
// pragma in an inlined function. With a sanitiser's checks, unrolled tiles take minutes to compile.
#if defined(FL_SANITIZED)
#define FL_UNROLL
#elif defined(__clang__)
#define FL_UNROLL _Pragma("clang loop unroll(full)")
#else
#define FL_UNROLL _Pragma("GCC unroll 64")
#endif

// C's operators work on both, and a comparison gives an fl_int32s mask.
typedef float fl_floats __attribute__((vector_size(FL_LANES * sizeof(float))));
typedef int32_t fl_int32s __attribute__((vector_size(FL_LANES * sizeof(int32_t))));

FL_ALWAYS_INLINE fl_floats fl_splat(float value) {
    return value - (fl_floats){0};
}

FL_ALWAYS_INLINE fl_floats fl_load(const float *from) {
    fl_floats vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

FL_ALWAYS_INLINE void fl_store(float *to, fl_floats vector) {
    memcpy(to, &vector, sizeof vector);
}

// Asks for a line in the second-level cache. It may lie past the end of the buffer.
FL_ALWAYS_INLINE void fl_prefetch(const void *buffer, size_t offset) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch((const void *)((uintptr_t)buffer + offset), 0, 2);
}

FL_ALWAYS_INLINE fl_floats fl_select(fl_int32s mask, fl_floats if_set, fl_floats if_clear) {
    return (fl_floats)((mask & (fl_int32s)if_set) | (~mask & (fl_int32s)if_clear));
}

#if FL_LANES == 16

FL_ALWAYS_INLINE __mmask16 fl_first_lanes(size_t count) {
    return (__mmask16)((1U << count) - 1);
}

FL_ALWAYS_INLINE fl_floats fl_load_part(const float *from, size_t count) {
    return _mm512_maskz_loadu_ps(fl_first_lanes(count), from);
}

FL_ALWAYS_INLINE fl_floats fl_fma(fl_floats a, fl_floats b, fl_floats c) {
    return _mm512_fmadd_ps(a, b, c);
}

FL_ALWAYS_INLINE fl_floats fl_at_least(fl_floats value, fl_floats bound) {
    return _mm512_max_ps(bound, value);
}

FL_ALWAYS_INLINE fl_floats fl_at_most(fl_floats value, fl_floats bound) {
    return _mm512_min_ps(bound, value);
}

#elif FL_LANES == 8

FL_ALWAYS_INLINE __m256i fl_first_lanes(size_t count) {
    return (__m256i)((fl_int32s){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)count);
}

// The first `count` lanes, at most FL_LANES. The rest load as zero, and their memory is not
// touched.
FL_ALWAYS_INLINE fl_floats fl_load_part(const float *from, size_t count) {
    return _mm256_maskload_ps(from, fl_first_lanes(count));
}

// a * b + c, with one rounding where the machine has that.
FL_ALWAYS_INLINE fl_floats fl_fma(fl_floats a, fl_floats b, fl_floats c) {
    return _mm256_fmadd_ps(a, b, c);
}

// Both keep a NaN in `value`. `bound` must not be one.
FL_ALWAYS_INLINE fl_floats fl_at_least(fl_floats value, fl_floats bound) {
    return _mm256_max_ps(bound, value);
}

FL_ALWAYS_INLINE fl_floats fl_at_most(fl_floats value, fl_floats bound) {
    return _mm256_min_ps(bound, value);
}

#else

FL_ALWAYS_INLINE fl_floats fl_load_part(const float *from, size_t count) {
    fl_floats vector = {0};
    FL_UNROLL
    for (size_t lane = 0; lane < FL_LANES; lane++) {
        vector[lane] = lane < count ? from[lane] : 0;
    }
    return vector;
}

FL_ALWAYS_INLINE fl_floats fl_fma(fl_floats a, fl_floats b, fl_floats c) {
#if defined(__aarch64__)
    return vfmaq_f32(c, a, b);
#elif defined(__ARM_NEON)
    return vmlaq_f32(c, a, b);
#else
    return a * b + c;
#endif
}

FL_ALWAYS_INLINE fl_floats fl_at_least(fl_floats value, fl_floats bound) {
#if defined(__x86_64__)
    return _mm_max_ps(bound, value);
#elif defined(__ARM_NEON)
    return vmaxq_f32(bound, value);
#else
    return fl_select(value < bound, bound, value);
#endif
}

FL_ALWAYS_INLINE fl_floats fl_at_most(fl_floats value, fl_floats bound) {
#if defined(__x86_64__)
    return _mm_min_ps(bound, value);
#elif defined(__ARM_NEON)
    return vminq_f32(bound, value);
#else
    return fl_select(value > bound, bound, value);
#endif
}

#endif

// For a body that serves both whole vectors, with a constant `lanes`, and the tail.
FL_ALWAYS_INLINE fl_floats fl_load_lanes(const float *from, size_t lanes) {
    return lanes == FL_LANES ? fl_load(from) : fl_load_part(from, lanes);
}

// Stores the first `count` of `bytes`, which are `capacity` long, a power of two. Masked stores
// are slow on many processors, and a memcpy of variable size would be a call.
FL_ALWAYS_INLINE void fl_store_bytes(void *to, const void *bytes, size_t count, size_t capacity) {
    size_t done = 0;
    FL_UNROLL
    for (int shift = 6; shift >= 0; shift--) {
        const size_t piece = (size_t)1 << shift;
        if (piece <= capacity && (count & piece)) {
            memcpy((char *)to + done, (const char *)bytes + done, piece);
            done += piece;
        }
    }
}

FL_ALWAYS_INLINE void fl_store_part(float *to, fl_floats vector, size_t count) {
#if FL_LANES == 16
    _mm512_mask_storeu_ps(to, fl_first_lanes(count), vector);
#else
    fl_store_bytes(to, &vector, count * sizeof(float), sizeof vector);
#endif
}

FL_ALWAYS_INLINE fl_int32s fl_is_nan(fl_floats x) {
    return x != x;  // NOLINT(misc-redundant-expression)
}

// Both give NaN if either operand is one. A mask with every bit set is a NaN itself.
FL_ALWAYS_INLINE fl_floats fl_greater(fl_floats a, fl_floats b) {
    return (fl_floats)((fl_int32s)fl_at_least(a, b) | fl_is_nan(b));
}

FL_ALWAYS_INLINE fl_floats fl_lesser(fl_floats a, fl_floats b) {
    return (fl_floats)((fl_int32s)fl_at_most(a, b) | fl_is_nan(b));
}

FL_ALWAYS_INLINE fl_floats fl_clamp_floats(fl_floats value, fl_clamp clamp) {
    return fl_at_most(fl_at_least(value, fl_splat(clamp.min)), fl_splat(clamp.max));
}

#endif
