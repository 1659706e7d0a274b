// How the AVX2 kernels for integer weights store a tile of 8-bit results.

#ifndef FL_KERNELS_GEMM_TILE_AVX2_H
#define FL_KERNELS_GEMM_TILE_AVX2_H

#include "kernels/requantize_x86.h"

enum { VECTORS = 2, COLUMNS = VECTORS * FL_LANES };

FL_ALWAYS_INLINE void fl_store_tile_row(uint8_t *to, __m128i bytes, size_t count,
                                        const size_t vectors) {
    if (__builtin_expect(count >= vectors * FL_LANES, 1)) {
        memcpy(to, &bytes, vectors * FL_LANES);
    } else {
        fl_store_bytes(to, &bytes, count, vectors * FL_LANES / 2);
    }
}

// Stores as many of `count` columns as the vectors hold. Four vectors are narrowed together.
FL_ALWAYS_INLINE void fl_store_tile(uint8_t *output, size_t stride, size_t count,
                                    fl_sums sums[][VECTORS], const float *scales,
                                    const fl_narrowing *narrowing, const size_t rows,
                                    const size_t vectors) {
    FL_UNROLL
    for (size_t top = 0; top < rows; top += 4 / vectors) {
        __m256 steps[4];
        FL_UNROLL
        for (size_t i = 0; i < 4; i++) {
            const size_t r = top + i / vectors < rows ? top + i / vectors : top;
            steps[i] = fl_scale_sums(sums[r][i % vectors], scales + i % vectors * FL_LANES);
        }
        const __m256i mixed =
            fl_narrow_to_bytes(fl_narrow_to_words(steps[0], steps[1], narrowing),
                               fl_narrow_to_words(steps[2], steps[3], narrowing), narrowing);
        const __m128i low = _mm256_castsi256_si128(mixed);
        const __m128i high = _mm256_extracti128_si256(mixed, 1);
        FL_UNROLL
        for (size_t i = 0; i < 4; i += vectors) {
            const __m128i two =
                i < 2 ? _mm_unpacklo_epi32(low, high) : _mm_unpackhi_epi32(low, high);
            if (top + i / vectors < rows) {
                fl_store_tile_row(output + (top + i / vectors) * stride,
                                  i % 2 ? _mm_unpackhi_epi64(two, two) : two, count, vectors);
            }
        }
    }
}

#endif
