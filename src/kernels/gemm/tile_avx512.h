// How the AVX-512 kernels for integer weights store a tile of 8-bit results.

#ifndef FL_KERNELS_GEMM_TILE_AVX512_H
#define FL_KERNELS_GEMM_TILE_AVX512_H

#include "kernels/requantize_x86.h"

enum { VECTORS = 4, COLUMNS = VECTORS * FL_LANES };

// `bytes` holds four vectors of results, and these are the ones from the `first` on.
FL_ALWAYS_INLINE void fl_store_tile_row(uint8_t *to, __m512i bytes, __mmask64 mask,
                                        const size_t first, const size_t vectors) {
    if (vectors > 2) {
        _mm512_mask_storeu_epi8(to, mask, bytes);
    } else if (vectors == 2) {
        const __m256i half =
            first ? _mm512_extracti64x4_epi64(bytes, 1) : _mm512_castsi512_si256(bytes);
        _mm256_mask_storeu_epi8(to, (__mmask32)mask, half);
    } else {
        const __m128i quarters[] = {
            _mm512_castsi512_si128(bytes), _mm512_extracti32x4_epi32(bytes, 1),
            _mm512_extracti32x4_epi32(bytes, 2), _mm512_extracti32x4_epi32(bytes, 3)};
        _mm_mask_storeu_epi8(to, (__mmask16)mask, quarters[first]);
    }
}

// Stores `count` columns, which the vectors hold. Four vectors are narrowed together.
FL_ALWAYS_INLINE void fl_store_tile(uint8_t *output, size_t stride, size_t count,
                                    fl_sums sums[][VECTORS], const float *scales,
                                    const fl_narrowing *narrowing, const size_t rows,
                                    const size_t vectors) {
    const __mmask64 mask = UINT64_MAX >> (COLUMNS - count);
    const size_t span = vectors > 2 ? 4 : vectors == 2 ? 2 : 1;  // Of a row, in those four.
    // Narrow rows that follow each other are closed up, four results to a word, and stored as one.
    const bool are_joined = span < 4 && rows >= 4 && stride == count && count % 4 == 0;
    const __mmask16 words = (__mmask16)(fl_first_lanes(count / 4) * (span == 1 ? 0x1111 : 0x101));
    const fl_bits order = _mm512_maskz_compress_epi32(
        words, _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15));
    FL_UNROLL
    for (size_t top = 0; top < rows; top += 4 / span) {
        __m512 steps[4];
        FL_UNROLL
        for (size_t i = 0; i < 4; i++) {
            const size_t r = top + i / span < rows ? top + i / span : top;
            const size_t v = i % span < vectors ? i % span : 0;
            steps[i] = fl_scale_sums(sums[r][v], scales + v * FL_LANES);
        }
        const fl_bits mixed =
            fl_narrow_to_bytes(fl_narrow_to_words(steps[0], steps[1], narrowing),
                               fl_narrow_to_words(steps[2], steps[3], narrowing), narrowing);
        if (are_joined) {
            _mm512_mask_storeu_epi32(output + top * stride, fl_first_lanes(count / span),
                                     _mm512_permutexvar_epi32(order, mixed));
            continue;
        }
        const fl_bits bytes = fl_order_packed(mixed);
        FL_UNROLL
        for (size_t i = 0; i < 4; i += span) {
            if (top + i / span < rows) {
                fl_store_tile_row(output + (top + i / span) * stride, bytes, mask, i, vectors);
            }
        }
    }
}

#endif
