// Channels go in groups of 8, 16 or 32, and the last group of a pixel overlaps the one before it.

#include "kernels/pooling/pooling.h"
#include "kernels/vector.h"

enum { NARROW = 8, MIDDLE = 16, WIDE = 32 };

// Up to this many taps, the error of dividing in float32 cannot change the rounded average.
enum { MOST_AVERAGED_TAPS = 8192 };

FL_ALWAYS_INLINE __m256i load_bytes(const uint8_t *from, size_t count) {
    if (count == WIDE) {
        return _mm256_loadu_si256((const __m256i_u *)from);
    }
    return _mm256_castsi128_si256(count == MIDDLE ? _mm_loadu_si128((const __m128i_u *)from)
                                                  : _mm_loadl_epi64((const __m128i_u *)from));
}

FL_ALWAYS_INLINE __m256i greater(__m256i a, __m256i b, bool is_signed) {
    return is_signed ? _mm256_max_epi8(a, b) : _mm256_max_epu8(a, b);
}

FL_ALWAYS_INLINE __m256i lesser(__m256i a, __m256i b, bool is_signed) {
    return is_signed ? _mm256_min_epi8(a, b) : _mm256_min_epu8(a, b);
}

FL_ALWAYS_INLINE __m256i max_of_taps(const fl_pooling_args *args, const uint8_t *corner,
                                     size_t rows, size_t columns, size_t group, bool is_signed) {
    __m256i max = _mm256_set1_epi8(is_signed ? INT8_MIN : 0);
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < columns; column++) {
            const uint8_t *tap = corner + (row * args->width + column) * args->channels;
            max = greater(max, load_bytes(tap, group), is_signed);
        }
    }
    return max;
}

// The usual windows are spared their loops.
FL_ALWAYS_INLINE __m256i max_window(const fl_pooling_args *args, fl_pooling_span span,
                                    const uint8_t *input, size_t group, bool is_signed) {
    const uint8_t *corner = input + fl_pooling_tap(args, span, 0, 0);
    if (span.count == 2 && args->rows == 2) {
        return max_of_taps(args, corner, 2, 2, group, is_signed);
    }
    if (span.count == 2 && args->rows == 1) {
        return max_of_taps(args, corner, 1, 2, group, is_signed);
    }
    if (span.count == 3 && args->rows == 3) {
        return max_of_taps(args, corner, 3, 3, group, is_signed);
    }
    return max_of_taps(args, corner, args->rows, span.count, group, is_signed);
}

// (|sum| + taps / 2) / taps, with the sign of the sum. The extra half keeps each quotient clear
// of the whole numbers.
FL_ALWAYS_INLINE __m256i divide(__m256i sums, int32_t taps) {
    const int32_t half = taps / 2;
    const fl_floats dividends = _mm256_cvtepi32_ps(_mm256_abs_epi32(sums)) + ((float)half + 0.5F);
    return _mm256_sign_epi32(_mm256_cvttps_epi32(dividends * (1 / (float)taps)), sums);
}

FL_ALWAYS_INLINE __m256i average_window(const fl_pooling_args *args, fl_pooling_span span,
                                        const uint8_t *input, size_t group, bool is_signed) {
    __m256i sums[WIDE / NARROW] = {0};
    for (size_t row = 0; row < args->rows; row++) {
        for (size_t column = 0; column < span.count; column++) {
            const uint8_t *tap = input + fl_pooling_tap(args, span, row, column);
            FL_UNROLL
            for (size_t k = 0; k < group / NARROW; k++) {
                const __m128i bytes = _mm_loadl_epi64((const __m128i_u *)(tap + k * NARROW));
                sums[k] = _mm256_add_epi32(
                    sums[k], is_signed ? _mm256_cvtepi8_epi32(bytes) : _mm256_cvtepu8_epi32(bytes));
            }
        }
    }
    FL_UNROLL
    for (size_t k = 0; k < group / NARROW; k++) {
        sums[k] = divide(sums[k], (int32_t)(args->rows * span.count));
    }
    const __m256i low = _mm256_packs_epi32(sums[0], sums[1]);
    const __m256i high = _mm256_packs_epi32(sums[2], sums[3]);
    const __m256i bytes =
        is_signed ? _mm256_packs_epi16(low, high) : _mm256_packus_epi16(low, high);
    return _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

FL_ALWAYS_INLINE void pool_groups(const fl_pooling_args *shared, fl_pooling_function function,
                                  size_t group, bool is_signed) {
    // A copy, which the stores cannot alias.
    const fl_pooling_args args = *shared;
    const __m256i min = _mm256_set1_epi8((char)args.min);
    const __m256i max = _mm256_set1_epi8((char)args.max);
    for (size_t x = 0; x < args.output_width; x++) {
        const fl_pooling_span span = fl_pooling_columns(&args, x);
        for (size_t next = 0; next < args.channels; next += group) {
            const size_t channel = fl_min_size(next, args.channels - group);
            const uint8_t *input = (const uint8_t *)args.input + channel;
            const __m256i pooled = function == FL_POOLING_MAX
                                       ? max_window(&args, span, input, group, is_signed)
                                       : average_window(&args, span, input, group, is_signed);
            const __m256i result = lesser(greater(pooled, min, is_signed), max, is_signed);
            memcpy((uint8_t *)args.output + x * args.channels + channel, &result, group);
        }
    }
}

FL_ALWAYS_INLINE void pool_row(const fl_pooling_args *args, fl_pooling_function function,
                               fl_pooling_element element) {
    const size_t taps = args->rows * fl_min_size(args->window, args->width);
    const bool is_signed = element == FL_POOLING_S8;
    if (args->channels < NARROW || (function == FL_POOLING_AVERAGE && taps > MOST_AVERAGED_TAPS)) {
        fl_pool_integers(args, function, element);
    } else if (args->channels < MIDDLE) {
        pool_groups(args, function, NARROW, is_signed);
    } else if (args->channels < WIDE) {
        pool_groups(args, function, MIDDLE, is_signed);
    } else {
        pool_groups(args, function, WIDE, is_signed);
    }
}

static void average_s8(const fl_pooling_args *args) {
    pool_row(args, FL_POOLING_AVERAGE, FL_POOLING_S8);
}

static void average_u8(const fl_pooling_args *args) {
    pool_row(args, FL_POOLING_AVERAGE, FL_POOLING_U8);
}

static void max_s8(const fl_pooling_args *args) {
    pool_row(args, FL_POOLING_MAX, FL_POOLING_S8);
}

static void max_u8(const fl_pooling_args *args) {
    pool_row(args, FL_POOLING_MAX, FL_POOLING_U8);
}

void fl_pooling_init_q8_avx2(fl_pooling_kernels *kernels) {
    kernels->rows[FL_POOLING_AVERAGE][FL_POOLING_S8] = average_s8;
    kernels->rows[FL_POOLING_AVERAGE][FL_POOLING_U8] = average_u8;
    kernels->rows[FL_POOLING_MAX][FL_POOLING_S8] = max_s8;
    kernels->rows[FL_POOLING_MAX][FL_POOLING_U8] = max_u8;
}
