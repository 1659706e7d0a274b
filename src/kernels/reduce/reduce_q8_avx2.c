#include "kernels/reduce/reduce.h"
#include "kernels/vector.h"

enum { WORDS = 16, BAND_VECTORS = 4, BAND = BAND_VECTORS * WORDS };

static void sum_row(const fl_fold_args *args) {
    const uint8_t *input = args->input;
    const __m256i flip = _mm256_set1_epi8((char)args->flip);
    __m256i sums = _mm256_setzero_si256();
    size_t i = 0;
    for (; i + sizeof(__m256i) <= args->length; i += sizeof(__m256i)) {
        const __m256i bytes = _mm256_loadu_si256((const __m256i_u *)(input + i)) ^ flip;
        sums = _mm256_add_epi64(sums, _mm256_sad_epu8(bytes, _mm256_setzero_si256()));
    }
    int64_t sum = sums[0] + sums[1] + sums[2] + sums[3];
    for (; i < args->length; i++) {
        sum += input[i] ^ args->flip;
    }
    *(float *)args->output = (float)(sum - (int64_t)args->length * args->offset);
}

FL_ALWAYS_INLINE void store_sums(float *output, __m128i words, __m256i excess) {
    fl_store(output, _mm256_cvtepi32_ps(_mm256_sub_epi32(_mm256_cvtepu16_epi32(words), excess)));
}

// Sums `vectors` times 16 columns, starting at column `first`.
FL_ALWAYS_INLINE void sum_band(const fl_fold_args *args, size_t first, size_t vectors) {
    const __m256i flip = _mm256_set1_epi16(args->flip);
    __m256i sums[BAND_VECTORS] = {0};
    for (size_t row = 0; row < args->length; row++) {
        const uint8_t *input = (const uint8_t *)args->input + row * args->stride + first;
        FL_UNROLL
        for (size_t k = 0; k < vectors; k++) {
            const __m128i bytes = _mm_loadu_si128((const __m128i_u *)(input + k * WORDS));
            sums[k] = _mm256_add_epi16(sums[k], _mm256_cvtepu8_epi16(bytes) ^ flip);
        }
    }
    const __m256i excess = _mm256_set1_epi32((int32_t)args->length * args->offset);
    FL_UNROLL
    for (size_t k = 0; k < vectors; k++) {
        float *output = (float *)args->output + first + k * WORDS;
        store_sums(output, _mm256_castsi256_si128(sums[k]), excess);
        store_sums(output + FL_LANES, _mm256_extracti128_si256(sums[k], 1), excess);
    }
}

// The last vector overlaps the one before it.
static void sum_columns(const fl_fold_args *args) {
    if (args->columns < WORDS) {
        fl_sum_columns_q8(args);
        return;
    }
    size_t first = 0;
    for (; first + BAND <= args->columns; first += BAND) {
        sum_band(args, first, BAND_VECTORS);
    }
    for (; first + BAND / 2 <= args->columns; first += BAND / 2) {
        sum_band(args, first, BAND_VECTORS / 2);
    }
    for (; first < args->columns; first += WORDS) {
        sum_band(args, fl_min_size(first, args->columns - WORDS), 1);
    }
}

// Each byte is inverted, and joined with its position in a word. The least word is the answer.
FL_ALWAYS_INLINE void search_short_rows(int64_t *positions, fl_argmax_rows rows, size_t vectors) {
    typedef uint16_t words __attribute__((vector_size(sizeof(__m256i))));
    const words lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const words marks = lanes | (uint16_t)((uint8_t)~rows.flips << 8);
    const words past_end = (words)(lanes >= (uint16_t)(rows.length - (vectors - 1) * WORDS));
    for (size_t row = 0; row < rows.count; row++, rows.bytes += rows.length) {
        __m256i least = _mm256_set1_epi16(-1);
        for (size_t i = 0; i < vectors; i++) {
            const __m128i bytes = _mm_loadu_si128((const __m128i_u *)rows.bytes + i);
            words keys = (words)_mm256_cvtepu8_epi16(bytes) << 8 ^ (marks | (uint16_t)(i * WORDS));
            keys = i + 1 < vectors ? keys : keys | past_end;
            least = _mm256_min_epu16(least, (__m256i)keys);
        }
        const __m128i halves =
            _mm_min_epu16(_mm256_castsi256_si128(least), _mm256_extracti128_si256(least, 1));
        positions[row] = (uint8_t)_mm_cvtsi128_si32(_mm_minpos_epu16(halves));
    }
}

// The last vector of a row runs on into the next rows.
static void argmax(int64_t *positions, fl_argmax_rows rows) {
    enum { LONGEST = 128 };
    const size_t vectors = fl_divide_up(rows.length, WORDS);
    const size_t overrun_rows = fl_divide_up(vectors * WORDS - rows.length, rows.length);
    fl_argmax_rows first = rows;
    first.count = rows.length <= LONGEST ? rows.count - fl_min_size(overrun_rows, rows.count) : 0;
    if (vectors == 1) {
        search_short_rows(positions, first, 1);
    } else if (vectors == 2) {
        search_short_rows(positions, first, 2);
    } else {
        search_short_rows(positions, first, vectors);
    }
    rows.bytes += first.count * rows.length;
    rows.count -= first.count;
    fl_argmax_q8(positions + first.count, rows);
}

void fl_reduce_init_q8_avx2(fl_reduce_kernels *kernels) {
    kernels->sum_q8 = (fl_fold_kernels){sum_row, sum_columns};
    kernels->argmax_q8 = argmax;
}
