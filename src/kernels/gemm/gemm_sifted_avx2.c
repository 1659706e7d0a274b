// The kernel for sifted rows. Two vpmaddubsw are added before each vpmaddwd, so three
// multiplications do the work of four.

#include "kernels/gemm/sifted_avx2.h"

enum { ROWS = 4 };

// Copies of what the tiles of a panel read, which no store to the output can be taken to change.
typedef struct panel_job {
    fl_sifted_rows rows;
    size_t row_count;
    size_t depth;
    bool has_terms;
    const int8_t *weights;
    const float *scales;
    uint8_t *output;
    size_t output_stride;
    size_t column_count;  // From this panel on.
    fl_narrowing narrowing;
} panel_job;

FL_ALWAYS_INLINE __m256i splat_word(const void *from) {
    int32_t word;
    memcpy(&word, from, sizeof word);
    return _mm256_set1_epi32(word);
}

FL_ALWAYS_INLINE void accumulate(const panel_job *job, const uint8_t *left, fl_sums sums[][VECTORS],
                                 const size_t rows, const size_t vectors) {
    const uint8_t *end = left + job->depth;
    const int8_t *weights = job->weights;
    do {
        FL_UNROLL
        for (size_t r = 0; r < rows; r++) {
            const __m256i first = splat_word(left + r * job->depth);
            const __m256i second = splat_word(left + r * job->depth + QUAD);
            FL_UNROLL
            for (size_t v = 0; v < vectors; v++) {
                const int8_t *half = weights + v * HALF_BYTES;
                const __m256i words = _mm256_add_epi16(
                    _mm256_maddubs_epi16(first, fl_load_bits(half)),
                    _mm256_maddubs_epi16(second, fl_load_bits(half + VECTOR_BYTES)));
                sums[r][v] += (fl_sums)_mm256_madd_epi16(words, _mm256_set1_epi16(1));
            }
        }
        weights += (size_t)VECTORS * HALF_BYTES;
        left += FL_SIFTED_GROUP;
    } while (left < end);
}

// One loop serves the outliers of all the rows, since a loop for each would be mispredicted.
FL_ALWAYS_INLINE void find_starts(const panel_job *job, const int32_t *bias, const size_t vectors) {
    fl_sums shared[VECTORS] = {{0}};
    if (job->rows.floors) {
        accumulate(job, job->rows.floors, &shared, 1, vectors);
    }
    fl_sums sums[VECTORS];
    FL_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        shared[v] = (shared[v] << FLOOR_SHIFT) + (fl_sums)fl_load_bits(bias + v * FL_LANES);
        job->rows.starts[0][v] = sums[v] = shared[v];
    }
    const fl_outlier *end = job->rows.outliers + job->rows.outlier_count;
    for (const fl_outlier *outlier = job->rows.outliers; outlier < end; outlier++) {
        const __m256i halves = splat_word(&outlier->halves);
        const __m256 opens_row = (__m256)splat_word(&outlier->opens_row);
        const int8_t *weights = job->weights + outlier->offset;
        fl_sums *start = job->rows.starts[outlier->start];
        FL_UNROLL
        for (size_t v = 0; v < vectors; v++) {
            const __m256i words =
                _mm256_maddubs_epi16(halves, fl_load_bits(weights + v * HALF_BYTES));
            sums[v] = (fl_sums)_mm256_blendv_ps((__m256)sums[v], (__m256)shared[v], opens_row) +
                      (fl_sums)_mm256_madd_epi16(words, _mm256_set1_epi16(2));
            start[v] = sums[v];
        }
    }
}

FL_ALWAYS_INLINE void tile(const panel_job *job, size_t row, const size_t rows,
                           const size_t vectors) {
    fl_sums sums[ROWS][VECTORS];
    FL_UNROLL
    for (size_t r = 0; r < rows; r++) {
        FL_UNROLL
        for (size_t v = 0; v < vectors; v++) {
            sums[r][v] = job->rows.starts[job->rows.start_of[row + r]][v];
        }
    }
    FL_UNROLL
    for (size_t r = 0; r < rows; r++) {
        FL_UNROLL
        for (size_t v = 0; v < vectors; v++) {
            if (job->has_terms) {
                sums[r][v] += job->rows.terms[row + r];
            }
        }
    }
    accumulate(job, job->rows.bytes + row * job->depth, sums, rows, vectors);
    fl_store_tile(job->output + row * job->output_stride, job->output_stride, job->column_count,
                  sums, job->scales, &job->narrowing, rows, vectors);
}

FL_ALWAYS_INLINE void multiply_panel(const panel_job *job, const int32_t *bias,
                                     const size_t vectors) {
    find_starts(job, bias, vectors);
    // Each tile fetches its share of the next panel.
    const size_t panel_bytes = job->depth * COLUMNS;
    size_t row = 0;
    if (job->row_count >= ROWS) {
        const size_t share = panel_bytes / (job->row_count / ROWS);
        size_t fetched = panel_bytes;
        for (size_t due = fetched + share; row + ROWS <= job->row_count;
             row += ROWS, due += share) {
            for (; fetched < due; fetched += FL_CACHE_LINE) {
                fl_prefetch(job->weights, fetched);
            }
            tile(job, row, ROWS, vectors);
        }
    }
    for (; row < job->row_count; row++) {
        tile(job, row, 1, vectors);
    }
}

// Lays a panel out as the kernel of widened rows takes it.
static void split_quads(__m128i *to, const __m256i *from, size_t depth) {
    const __m256i pairs = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15));
    for (size_t k = 0; k < depth; k += FL_SIFTED_GROUP, to += 8) {
        FL_UNROLL
        for (size_t i = 0; i < 4; i++) {
            const __m256i steps =
                _mm256_permute4x64_epi64(_mm256_shuffle_epi8(fl_load_bits(from++), pairs), 0xD8);
            __m128i *first = to + i % 2 * 4 + i / 2;
            first[0] = _mm256_castsi256_si128(steps);
            first[2] = _mm256_extracti128_si256(steps, 1);
        }
    }
}

static void multiply_widened(const fl_gemm *gemm, const fl_sifted_rows *rows) {
    fl_gemm_kernels kernels;
    fl_gemm_init_q8_avx2(&kernels);
    fl_gemm part = *gemm;
    part.rows = rows->widened;
    part.segment_offsets = &(const size_t){0};
    part.segment_count = 1;
    part.segment_length = fl_sifted_depth(gemm);
    part.panels = rows->panel;
    part.scratch = rows->scratch;
    for (size_t column = 0; column < gemm->column_count; column += COLUMNS) {
        split_quads(rows->panel,
                    (const __m256i *)((const int8_t *)gemm->panels + column * part.segment_length),
                    part.segment_length);
        part.column_count = fl_min_size(COLUMNS, gemm->column_count - column);
        part.bias = (const int32_t *)gemm->bias + column;
        part.scales = gemm->scales + column;
        part.output = (uint8_t *)gemm->output + column;
        kernels.by_arithmetic[FL_ARITHMETIC_Q8].run(&part);
    }
}

static void gemm_sifted(const fl_gemm *gemm) {
    const fl_sifted_rows *rows = gemm->scratch;
    if (rows->is_widened) {
        multiply_widened(gemm, rows);
        return;
    }
    panel_job job = {
        .rows = *rows,
        .row_count = gemm->row_count,
        .depth = fl_sifted_depth(gemm),
        .has_terms = gemm->weight_zero_point != 0,
        .output_stride = gemm->output_stride,
        .narrowing = fl_narrowing_for(gemm->epilogue.quant, gemm->epilogue.is_unsigned),
    };
    for (size_t column = 0; column < gemm->column_count; column += COLUMNS) {
        job.weights = (const int8_t *)gemm->panels + column * job.depth;
        job.scales = gemm->scales + column;
        job.output = (uint8_t *)gemm->output + column;
        job.column_count = gemm->column_count - column;
        if (job.column_count > FL_LANES) {
            multiply_panel(&job, (const int32_t *)gemm->bias + column, VECTORS);
        } else {
            multiply_panel(&job, (const int32_t *)gemm->bias + column, 1);
        }
    }
}

void fl_sifter_init_avx2(fl_sifter *sifter) {
    *sifter = (fl_sifter){
        .kernel = {gemm_sifted, ROWS, COLUMNS, FL_SIFTED_GROUP, "gemm_q8_sifted"},
        .scratch_bytes = fl_sifted_scratch_avx2,
        .arrange = fl_sifted_arrange_avx2,
        .sift = fl_sift_avx2,
    };
}
