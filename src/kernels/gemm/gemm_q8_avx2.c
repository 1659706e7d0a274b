// The 8-bit kernel: tiles of 6 rows by 16 columns, two steps of depth to each vpmaddwd.
//
// Both operands are 16 bits wide by the time that they meet. The left one comes so, and each
// panel is widened once for all the rows, so the inner loop is nothing but multiply and add.

#include "kernels/gemm/gemm.h"
#include "kernels/requantize_avx2.h"

enum { ROWS = 6, VECTORS = 2, COLUMNS = 16, DEPTH_GROUP = 2, STEP_SIZE = COLUMNS * DEPTH_GROUP };

typedef struct panel_job {
    const fl_gemm *gemm;
    size_t column;
    const int8_t *packed;
    fl_narrowing narrowing;
} panel_job;

FL_ALWAYS_INLINE __m256i widen(const int8_t *weights, __m256i zero_point) {
    const __m128i bytes = _mm_loadu_si128((const __m128i *)weights);
    return _mm256_sub_epi16(_mm256_cvtepi8_epi16(bytes), zero_point);
}

FL_ALWAYS_INLINE void store_row(uint8_t *to, __m128i bytes, size_t count) {
    if (count >= COLUMNS) {
        _mm_storeu_si128((__m128i *)to, bytes);
    } else {
        fl_store_bytes(to, &bytes, count, COLUMNS / 2);
    }
}

FL_ALWAYS_INLINE void store_bytes(const panel_job *job, size_t row, fl_sums sums[ROWS][VECTORS],
                                  const size_t rows, const size_t vectors) {
    const fl_gemm *gemm = job->gemm;
    const float *scales = gemm->scales + job->column;
    const size_t count = gemm->column_count - job->column;
    const size_t stride = gemm->output_stride;
    uint8_t *output = (uint8_t *)gemm->output + row * stride + job->column;
    __m256i words[ROWS];
    FL_UNROLL
    for (size_t r = 0; r < rows; r++) {
        const __m256 low = fl_scale_sums(sums[r][0], scales);
        const __m256 high = vectors > 1 ? fl_scale_sums(sums[r][1], scales + FL_LANES) : low;
        words[r] = fl_narrow_to_words(low, high, &job->narrowing);
    }
    FL_UNROLL
    for (size_t r = 0; r < rows; r += 2) {
        const __m256i mixed =
            fl_narrow_to_bytes(words[r], words[r + 1 < rows ? r + 1 : r], &job->narrowing);
        const __m256i both =
            _mm256_permutevar8x32_epi32(mixed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
        store_row(output + r * stride, _mm256_castsi256_si128(both), count);
        if (r + 1 < rows) {
            store_row(output + (r + 1) * stride, _mm256_extracti128_si256(both, 1), count);
        }
    }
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

// With `from_packed` the tile widens the weights as it goes, which suits a lone row.
FL_ALWAYS_INLINE void tile(const panel_job *job, size_t row, const size_t rows,
                           const size_t vectors, const bool from_packed) {
    const fl_gemm *gemm = job->gemm;
    const __m256i zero_point = _mm256_set1_epi16((int16_t)gemm->weight_zero_point);
    const int8_t *packed = job->packed;
    const int16_t *widened = gemm->scratch;
    fl_sums sums[ROWS][VECTORS];
    const int16_t *left[ROWS];
    FL_UNROLL
    for (size_t r = 0; r < rows; r++) {
        left[r] = gemm->rows[row + r];
        FL_UNROLL
        for (size_t v = 0; v < vectors; v++) {
            const int32_t *bias = (const int32_t *)gemm->bias + job->column + v * FL_LANES;
            sums[r][v] = gemm->row_scales ? (fl_sums){0} : (fl_sums)fl_load_bits(bias);
        }
    }
    for (size_t segment = 0; segment < gemm->segment_count; segment++) {
        const size_t end = gemm->segment_offsets[segment] + gemm->segment_length;
        for (size_t k = gemm->segment_offsets[segment]; k < end; k += DEPTH_GROUP) {
            __m256i right[VECTORS];
            FL_UNROLL
            for (size_t v = 0; v < vectors; v++) {
                right[v] = from_packed ? widen(packed + v * COLUMNS, zero_point)
                                       : fl_load_bits(widened + v * COLUMNS);
            }
            packed += STEP_SIZE;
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
        }
    }
    if (gemm->row_scales) {
        store_floats(job, row, sums, rows, vectors);
    } else if (gemm->keeps_sums) {
        store_sums(job, row, sums, rows, vectors);
    } else {
        store_bytes(job, row, sums, rows, vectors);
    }
}

FL_ALWAYS_INLINE void multiply_panel(const panel_job *job, size_t panel_bytes,
                                     const size_t vectors) {
    const fl_gemm *gemm = job->gemm;
    if (gemm->row_count == 1) {
        tile(job, 0, 1, vectors, true);
        return;
    }
    const __m256i zero_point = _mm256_set1_epi16((int16_t)gemm->weight_zero_point);
    __m256i *widened = gemm->scratch;
    for (size_t at = 0; at < panel_bytes; at += STEP_SIZE) {
        *widened++ = widen(job->packed + at, zero_point);
        *widened++ = widen(job->packed + at + COLUMNS, zero_point);
    }
    // Each tile fetches its share of the next panel.
    const size_t share = fl_divide_up(panel_bytes, fl_divide_up(gemm->row_count, ROWS));
    size_t fetched = 0;
    for (size_t row = 0, due = share; row < gemm->row_count; due += share) {
        for (; fetched < due; fetched += FL_CACHE_LINE) {
            fl_prefetch(job->packed, panel_bytes + fetched);
        }
        const size_t rows = fl_gemm_tile_rows(gemm->row_count - row, ROWS);
        FL_UNROLL
        for (size_t height = ROWS; height > 1; height--) {
            if (rows == height) {
                tile(job, row, height, vectors, false);
            }
        }
        row += rows;
    }
}

static void gemm_q8(const fl_gemm *gemm) {
    const size_t panel_bytes = gemm->segment_count * gemm->segment_length * COLUMNS;
    panel_job job = {
        .gemm = gemm,
        .packed = gemm->panels,
        .narrowing = fl_narrowing_for(gemm->epilogue.quant, gemm->epilogue.is_unsigned),
    };
    for (; job.column + FL_LANES < gemm->column_count; job.column += COLUMNS) {
        multiply_panel(&job, panel_bytes, VECTORS);
        job.packed += panel_bytes;
    }
    if (job.column < gemm->column_count) {
        multiply_panel(&job, panel_bytes, 1);
    }
}

void fl_gemm_init_q8_avx2(fl_gemm_kernels *kernels) {
    const fl_gemm_kernel kernel = {gemm_q8, ROWS, COLUMNS, DEPTH_GROUP};
    kernels->by_arithmetic[FL_ARITHMETIC_Q8] = kernel;
    kernels->by_arithmetic[FL_ARITHMETIC_DYNAMIC] = kernel;
}
