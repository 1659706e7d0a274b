// The kernel for integer weights: tiles of 6 rows by 16 columns, two steps of depth to each
// vpmaddwd.
//
// Both operands are 16 bits wide by the time that they meet. The left one comes so, and each
// panel is widened once for all the rows, so the inner loop is nothing but multiply and add.

#include "kernels/gemm/gemm.h"
#include "kernels/gemm/tile_avx2.h"

enum { ROWS = 6, DEPTH_GROUP = 2, STEP_SIZE = COLUMNS * DEPTH_GROUP };

// The steps that an int32 sum can take of any int16 values. After that many it joins an int64 one.
enum { MOST_Q16_STEPS = 128 };

// Where a tile finds its weights: in the scratch, or packed with this many bits each.
enum { WIDENED = 0 };

typedef struct panel_job {
    const fl_gemm *gemm;
    size_t column;
    const int8_t *packed;
    size_t weight_count;  // Of a panel.
    fl_narrowing narrowing;
} panel_job;

// One vector of the step that starts at `step`.
FL_ALWAYS_INLINE __m256i widen(const int8_t *step, size_t vector, __m256i zero_point,
                               const size_t bits) {
    if (bits == 8) {
        const __m128i bytes = _mm_loadu_si128((const __m128i *)step + vector);
        return _mm256_sub_epi16(_mm256_cvtepi8_epi16(bytes), zero_point);
    }
    if (bits == 4) {
        const __m256i both = _mm256_cvtepi8_epi16(_mm_loadu_si128((const __m128i *)step));
        return vector ? _mm256_srai_epi16(both, 4)
                      : _mm256_srai_epi16(_mm256_slli_epi16(both, 12), 12);
    }
    int64_t bytes;
    memcpy(&bytes, step, sizeof bytes);
    const __m256i all = _mm256_cvtepi8_epi16(_mm_set1_epi64x(bytes));
    const __m256i lifts = _mm256_set_m128i(_mm_set1_epi16(vector ? 1 << 8 : 1 << 12),
                                           _mm_set1_epi16(vector ? 1 << 10 : 1 << 14));
    return _mm256_srai_epi16(_mm256_mullo_epi16(all, lifts), 14);
}

FL_ALWAYS_INLINE void store_floats(const panel_job *job, size_t row, fl_sums sums[ROWS][VECTORS],
                                   const size_t rows, const size_t vectors) {
    const fl_gemm *gemm = job->gemm;
    FL_UNROLL
    for (size_t r = 0; r < rows; r++) {
        float *output = (float *)gemm->output + (row + r) * gemm->output_stride;
        FL_UNROLL
        for (size_t v = 0; v < vectors; v++) {
            const size_t column = job->column + v * FL_LANES;
            const fl_floats real =
                fl_scale_sums(sums[r][v], gemm->scales + column) * gemm->row_scales[row + r];
            const fl_floats result = fl_clamp_floats(
                real + fl_load((const float *)gemm->bias + column), gemm->epilogue.clamp);
            if (column + FL_LANES <= gemm->column_count) {
                fl_store(output + column, result);
            } else {
                fl_store_part(output + column, result, gemm->column_count - column);
            }
        }
    }
}

FL_ALWAYS_INLINE void store_sums(const panel_job *job, size_t row, fl_sums sums[ROWS][VECTORS],
                                 const size_t rows, const size_t vectors) {
    const fl_gemm *gemm = job->gemm;
    FL_UNROLL
    for (size_t r = 0; r < rows; r++) {
        int32_t *output = (int32_t *)gemm->output + (row + r) * gemm->output_stride;
        FL_UNROLL
        for (size_t v = 0; v < vectors; v++) {
            const size_t column = job->column + v * FL_LANES;
            if (column + FL_LANES <= gemm->column_count) {
                _mm256_storeu_si256((__m256i *)(output + column), (__m256i)sums[r][v]);
            } else {
                _mm256_maskstore_epi32(output + column, fl_first_lanes(gemm->column_count - column),
                                       (__m256i)sums[r][v]);
            }
        }
    }
}

// Moves the sums into the totals.
FL_ALWAYS_INLINE void carry(uint64_t totals[ROWS][COLUMNS], fl_sums sums[ROWS][VECTORS],
                            const size_t rows) {
    FL_UNROLL
    for (size_t r = 0; r < rows; r++) {
        FL_UNROLL
        for (size_t v = 0; v < VECTORS; v++) {
            __m256i *to = (__m256i *)&totals[r][v * FL_LANES];
            const __m256i low = _mm256_cvtepi32_epi64(_mm256_castsi256_si128((__m256i)sums[r][v]));
            const __m256i high =
                _mm256_cvtepi32_epi64(_mm256_extracti128_si256((__m256i)sums[r][v], 1));
            _mm256_storeu_si256(to, _mm256_add_epi64(fl_load_bits(to), low));
            _mm256_storeu_si256(to + 1, _mm256_add_epi64(fl_load_bits(to + 1), high));
            sums[r][v] = (fl_sums){0};
        }
    }
}

static void store_words(const panel_job *job, size_t row, uint64_t totals[ROWS][COLUMNS],
                        size_t rows) {
    const fl_gemm *gemm = job->gemm;
    const uint64_t *bias = (const uint64_t *)gemm->bias + job->column;
    const size_t count = fl_min_size(COLUMNS, gemm->column_count - job->column);
    for (size_t r = 0; r < rows; r++) {
        float reals[COLUMNS];
        for (size_t i = 0; i < COLUMNS; i++) {
            reals[i] = (float)(int64_t)(totals[r][i] + bias[i]);
        }
        int16_t words[COLUMNS];
        for (size_t i = 0; i < COLUMNS; i++) {
            words[i] = (int16_t)fl_round_quantized(reals[i] * gemm->scales[job->column + i],
                                                   gemm->epilogue.quant);
        }
        fl_store_bytes((int16_t *)gemm->output + (row + r) * gemm->output_stride + job->column,
                       words, count * sizeof *words, sizeof words);
    }
}

// A lone row widens the weights as it goes.
FL_ALWAYS_INLINE void tile(const panel_job *job, size_t row, const size_t rows,
                           const size_t vectors, const size_t bits, const bool is_q16) {
    const fl_gemm *gemm = job->gemm;
    const __m256i zero_point = _mm256_set1_epi16((int16_t)gemm->weight_zero_point);
    const int8_t *packed = job->packed;
    const int16_t *widened = gemm->scratch;
    fl_sums sums[ROWS][VECTORS];
    uint64_t totals[ROWS][COLUMNS];
    size_t steps_left = MOST_Q16_STEPS;
    const int16_t *left[ROWS];
    FL_UNROLL
    for (size_t r = 0; r < rows; r++) {
        left[r] = gemm->rows[row + r];
        memset(totals[r], 0, is_q16 ? sizeof totals[r] : 0);
        FL_UNROLL
        for (size_t v = 0; v < vectors; v++) {
            const int32_t *bias = (const int32_t *)gemm->bias + job->column + v * FL_LANES;
            sums[r][v] = is_q16 || gemm->row_scales ? (fl_sums){0} : (fl_sums)fl_load_bits(bias);
        }
    }
    for (size_t segment = 0; segment < gemm->segment_count; segment++) {
        const size_t end = gemm->segment_offsets[segment] + gemm->segment_length;
        for (size_t k = gemm->segment_offsets[segment]; k < end; k += DEPTH_GROUP) {
            __m256i right[VECTORS];
            FL_UNROLL
            for (size_t v = 0; v < vectors; v++) {
                right[v] = bits == WIDENED ? fl_load_bits(widened + v * COLUMNS)
                                           : widen(packed, v, zero_point, bits);
            }
            packed += STEP_SIZE * bits / 8;
            widened += STEP_SIZE;
            FL_UNROLL
            for (size_t r = 0; r < rows; r++) {
                int32_t pair;
                memcpy(&pair, left[r] + k, sizeof pair);
                FL_UNROLL
                for (size_t v = 0; v < vectors; v++) {
                    sums[r][v] += (fl_sums)_mm256_madd_epi16(_mm256_set1_epi32(pair), right[v]);
                }
            }
            if (is_q16 && __builtin_expect(--steps_left == 0, 0)) {
                carry(totals, sums, rows);
                steps_left = MOST_Q16_STEPS;
            }
        }
    }
    if (is_q16) {
        carry(totals, sums, rows);
        store_words(job, row, totals, rows);
    } else if (gemm->row_scales) {
        store_floats(job, row, sums, rows, vectors);
    } else if (gemm->keeps_sums) {
        store_sums(job, row, sums, rows, vectors);
    } else {
        fl_store_tile((uint8_t *)gemm->output + row * gemm->output_stride + job->column,
                      gemm->output_stride, gemm->column_count - job->column, sums,
                      gemm->scales + job->column, &job->narrowing, rows, vectors);
    }
}

// Multiplies a lone row, or else widens the panel for several.
FL_ALWAYS_INLINE void read_panel(const panel_job *job, const size_t vectors, const size_t bits,
                                 const bool is_q16) {
    if (job->gemm->row_count == 1) {
        tile(job, 0, 1, vectors, bits, is_q16);
        return;
    }
    const __m256i zero_point = _mm256_set1_epi16((int16_t)job->gemm->weight_zero_point);
    const int8_t *packed = job->packed;
    __m256i *widened = job->gemm->scratch;
    for (size_t steps = job->weight_count / STEP_SIZE; steps > 0; steps--) {
        *widened++ = widen(packed, 0, zero_point, bits);
        *widened++ = widen(packed, 1, zero_point, bits);
        packed += STEP_SIZE * bits / 8;
    }
}

FL_ALWAYS_INLINE void multiply_panel(panel_job *job, const size_t vectors, const bool is_q16) {
    const fl_gemm *gemm = job->gemm;
    const size_t panel_bytes = fl_gemm_stored_bytes(job->weight_count, gemm->folded_bits);
    if (!gemm->folded_bits) {
        read_panel(job, vectors, 8, is_q16);
    } else if (gemm->folded_bits == 4) {
        read_panel(job, vectors, 4, is_q16);
    } else {
        read_panel(job, vectors, 2, is_q16);
    }
    job->packed += panel_bytes;
    if (gemm->row_count == 1) {
        return;
    }
    // Each tile fetches its share of the next panel.
    const size_t share = fl_divide_up(panel_bytes, fl_divide_up(gemm->row_count, ROWS));
    size_t fetched = 0;
    for (size_t row = 0, due = share; row < gemm->row_count; due += share) {
        for (; fetched < due; fetched += FL_CACHE_LINE) {
            fl_prefetch(job->packed, fetched);
        }
        const size_t rows = fl_gemm_tile_rows(gemm->row_count - row, ROWS);
        FL_UNROLL
        for (size_t height = ROWS; height > 1; height--) {
            if (rows == height) {
                tile(job, row, height, vectors, WIDENED, is_q16);
            }
        }
        row += rows;
    }
}

static panel_job first_panel(const fl_gemm *gemm) {
    return (panel_job){
        .gemm = gemm,
        .packed = gemm->panels,
        .weight_count = gemm->segment_count * gemm->segment_length * COLUMNS,
    };
}

static void gemm_q8(const fl_gemm *gemm) {
    panel_job job = first_panel(gemm);
    job.narrowing = fl_narrowing_for(gemm->epilogue.quant, gemm->epilogue.is_unsigned);
    for (; job.column + FL_LANES < gemm->column_count; job.column += COLUMNS) {
        multiply_panel(&job, VECTORS, false);
    }
    if (job.column < gemm->column_count) {
        multiply_panel(&job, 1, false);
    }
}

static void gemm_q16(const fl_gemm *gemm) {
    for (panel_job job = first_panel(gemm); job.column < gemm->column_count;
         job.column += COLUMNS) {
        multiply_panel(&job, VECTORS, true);
    }
}

void fl_gemm_init_q8_avx2(fl_gemm_kernels *kernels) {
    kernels->by_arithmetic[FL_ARITHMETIC_Q8] =
        (fl_gemm_kernel){gemm_q8, ROWS, COLUMNS, DEPTH_GROUP, "gemm_q8"};
    kernels->by_arithmetic[FL_ARITHMETIC_DYNAMIC] =
        (fl_gemm_kernel){gemm_q8, ROWS, COLUMNS, DEPTH_GROUP, "gemm_dynamic"};
    kernels->by_arithmetic[FL_ARITHMETIC_Q16] =
        (fl_gemm_kernel){gemm_q16, ROWS, COLUMNS, DEPTH_GROUP, "gemm_q16"};
}
