// The GEMM of bytes for vpdpbusd, which takes unsigned activations. It is built for 256 and for
// 512 bits. A tile spans the panel, which is from one to VECTORS vectors wide.

#include "kernels/dot_x86.h"
#include "kernels/gemm/dot.h"
#include "kernels/gemm/unfold.h"

#if defined(__AVX512F__)
#include "kernels/gemm/tile_avx512.h"
#else
#include "kernels/gemm/tile_avx2.h"
#endif

enum {
    DEPTH_GROUP = 4,
    ROWS = 6,
    MOST_NIBBLE_DEPTH = 1 << 16,  // For sums that are 16 times too large.
    NARROW_ROWS = 8,              // More would not leave a register for the address of each.
};

typedef struct panel_job {
    fl_sums bias[VECTORS];
    fl_sums sums[ROWS * VECTORS];  // Of a tile whose results are wider than bytes.
    fl_narrowing narrowing;
    const fl_gemm *gemm;
    const int8_t *weights;
    size_t column;
    size_t count;
    const uint32_t *row_terms;  // NULL if the weights have no zero point.
    size_t fetched;             // Bytes past the weights. Each step of a tile fetches a little.
    size_t fetch_step;
    bool has_wide_results;
    bool reads_nibbles;  // The weights are still folded.
} panel_job;

FL_ALWAYS_INLINE fl_sums splat(uint32_t value) {
    return value + (fl_sums){0};
}

FL_ALWAYS_INLINE fl_sums load_sums(const void *from) {
    return (fl_sums)fl_load_bits(from);
}

// ---- Tiles.

FL_ALWAYS_INLINE void add_rows(panel_job *job, size_t row, fl_sums sums[][VECTORS],
                               const size_t rows, const size_t vectors) {
    const fl_gemm *gemm = job->gemm;
    const size_t length = gemm->segment_length;
    const uint8_t *left[NARROW_ROWS];
    FL_UNROLL
    for (size_t r = 0; r < rows; r++) {
        left[r] = gemm->rows[row + r];
    }
    size_t fetched = job->fetched;
    for (size_t segment = 0; segment < gemm->segment_count; segment++) {
        const int8_t *weights = job->weights + segment * length * COLUMNS;
        const size_t end = gemm->segment_offsets[segment] + length;
        for (size_t k = gemm->segment_offsets[segment]; k < end; k += DEPTH_GROUP) {
            fl_sums right[VECTORS];
            FL_UNROLL
            for (size_t v = 0; v < vectors; v++, weights += sizeof(fl_sums)) {
                right[v] = load_sums(weights);
            }
            if (vectors == VECTORS && rows == ROWS) {
                fl_prefetch(job->weights, fetched);
                fetched += job->fetch_step;
            }
            FL_UNROLL
            for (size_t r = 0; r < rows; r++) {
                const fl_sums group = fl_load_group(left[r] + k);
                FL_UNROLL
                for (size_t v = 0; v < vectors; v++) {
                    sums[r][v] = fl_add_products(sums[r][v], group, right[v]);
                }
            }
        }
    }
    job->fetched = fetched;
}

// Returns where the weights of the step end.
FL_ALWAYS_INLINE const int8_t *add_step(fl_sums *sums, const uint8_t *left, const int8_t *weights,
                                        const size_t vectors) {
    FL_UNROLL
    for (size_t v = 0; v < vectors; v++, weights += sizeof(fl_sums)) {
        sums[v] = fl_add_products(sums[v], fl_load_group(left), load_sums(weights));
    }
    return weights;
}

// A lone row would wait on its own sums, so it takes turns among several sets of them.
FL_ALWAYS_INLINE void add_lone_row(const panel_job *job, size_t row, fl_sums sums[][VECTORS],
                                   const size_t vectors) {
    const fl_gemm *gemm = job->gemm;
    const size_t sets = vectors > 2 ? 2 : 4;
    FL_UNROLL
    for (size_t r = 1; r < sets; r++) {
        FL_UNROLL
        for (size_t v = 0; v < vectors; v++) {
            sums[r][v] = splat(0);
        }
    }
    for (size_t segment = 0; segment < gemm->segment_count; segment++) {
        const int8_t *weights = job->weights + segment * gemm->segment_length * COLUMNS;
        const uint8_t *left = (const uint8_t *)gemm->rows[row] + gemm->segment_offsets[segment];
        size_t steps = gemm->segment_length / DEPTH_GROUP;
        for (; steps >= sets; steps -= sets) {
            FL_UNROLL
            for (size_t set = 0; set < sets; set++, left += DEPTH_GROUP) {
                weights = add_step(sums[set], left, weights, vectors);
            }
        }
        for (; steps > 0; steps--, left += DEPTH_GROUP) {
            weights = add_step(sums[0], left, weights, vectors);
        }
    }
    FL_UNROLL
    for (size_t r = 1; r < sets; r++) {
        FL_UNROLL
        for (size_t v = 0; v < vectors; v++) {
            sums[0][v] += sums[r][v];
        }
    }
}

// As add_step, for a full panel that is folded to 4 bits. The products are 16 times too large.
FL_ALWAYS_INLINE const int8_t *add_nibble_step(fl_sums sums[VECTORS], const uint8_t *left,
                                               const int8_t *weights) {
    enum { HALF = VECTORS / 2 };
    const fl_sums group = fl_load_group(left);
    FL_UNROLL
    for (size_t v = 0; v < HALF; v++, weights += sizeof(fl_sums)) {
        const fl_sums both = load_sums(weights);
        sums[v] = fl_add_products(sums[v], group, fl_raise_fields(both, 0, 4));
        sums[HALF + v] = fl_add_products(sums[HALF + v], group, fl_raise_fields(both, 4, 4));
    }
    return weights;
}

// Unfolding would take a lone row longer than its products do.
FL_ALWAYS_INLINE void add_nibbles(const panel_job *job, fl_sums totals[VECTORS]) {
    const fl_gemm *gemm = job->gemm;
    const int8_t *weights = job->weights;
    fl_sums even[VECTORS] = {0};
    fl_sums odd[VECTORS] = {0};
    for (size_t segment = 0; segment < gemm->segment_count; segment++) {
        const uint8_t *left = (const uint8_t *)gemm->rows[0] + gemm->segment_offsets[segment];
        size_t steps = gemm->segment_length / DEPTH_GROUP;
        for (; steps >= 2; steps -= 2, left += (size_t)2 * DEPTH_GROUP) {
            weights = add_nibble_step(even, left, weights);
            weights = add_nibble_step(odd, left + DEPTH_GROUP, weights);
        }
        if (steps > 0) {
            weights = add_nibble_step(even, left, weights);
        }
    }
    FL_UNROLL
    for (size_t v = 0; v < VECTORS; v++) {
        totals[v] += (fl_sums)((fl_int32s)(even[v] + odd[v]) >> 4);
    }
}

// Stores 8-bit results, and leaves the sums of any others in the job.
FL_ALWAYS_INLINE void tile(panel_job *job, size_t row, const size_t rows, const size_t vectors) {
    fl_sums sums[NARROW_ROWS][VECTORS];
    FL_UNROLL
    for (size_t r = 0; r < rows; r++) {
        FL_UNROLL
        for (size_t v = 0; v < vectors; v++) {
            sums[r][v] = job->bias[v];
        }
    }
    if (rows == 1 && vectors == VECTORS && job->reads_nibbles) {
        add_nibbles(job, sums[0]);
    } else if (rows == 1) {
        add_lone_row(job, row, sums, vectors);
    } else {
        add_rows(job, row, sums, rows, vectors);
    }
    if (job->row_terms) {
        FL_UNROLL
        for (size_t r = 0; r < rows; r++) {
            FL_UNROLL
            for (size_t v = 0; v < vectors; v++) {
                sums[r][v] += job->row_terms[row + r];
            }
        }
    }
    if (job->has_wide_results) {
        FL_UNROLL
        for (size_t r = 0; r < rows; r++) {
            FL_UNROLL
            for (size_t v = 0; v < vectors; v++) {
                job->sums[r * vectors + v] = sums[r][v];
            }
        }
        return;
    }
    const fl_gemm *gemm = job->gemm;
    const fl_narrowing narrowing = job->narrowing;
    fl_store_tile((uint8_t *)gemm->output + row * gemm->output_stride + job->column,
                  gemm->output_stride, job->count, sums, gemm->scales + job->column, &narrowing,
                  rows, vectors);
}

// Stores the sums of the last tile, bare or as floats.
FL_ALWAYS_INLINE void store_wide(const panel_job *job, size_t row, size_t rows,
                                 const size_t vectors, const bool is_scaled) {
    const fl_gemm gemm = *job->gemm;
    const size_t last_lanes = job->count - (vectors - 1) * FL_LANES;
    const size_t column = job->column;
    const fl_sums *sums = job->sums;
    for (const size_t end = row + rows; row < end; row++) {
        float *output = (float *)gemm.output + row * gemm.output_stride + column;
        const uint32_t zero_point = is_scaled ? (uint32_t)gemm.row_zero_points[row] : 0;
        const float row_scale = is_scaled ? gemm.row_scales[row] : 0;
        FL_UNROLL
        for (size_t v = 0; v < vectors; v++, sums++) {
            const size_t at = column + v * FL_LANES;
            fl_floats result = (fl_floats)*sums;
            if (is_scaled) {
                const fl_sums exact = *sums - load_sums(gemm.column_sums + at) * zero_point;
                result = fl_scale_sums(exact, gemm.scales + at) * row_scale;
                result = fl_clamp_floats(result + fl_load((const float *)gemm.bias + at),
                                         gemm.epilogue.clamp);
            }
            if (v + 1 < vectors || last_lanes == FL_LANES) {
                fl_store(output + v * FL_LANES, result);
            } else {
                fl_store_part(output + v * FL_LANES, result, last_lanes);
            }
        }
    }
}

FL_ALWAYS_INLINE void multiply_panel(panel_job *job, const size_t vectors) {
    const fl_gemm *gemm = job->gemm;
    FL_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        const size_t column = job->column + v * FL_LANES;
        const fl_sums excess =
            load_sums(gemm->column_sums + column) * (uint32_t)gemm->left_zero_point;
        job->bias[v] =
            gemm->row_scales ? splat(0) : load_sums((const int32_t *)gemm->bias + column) - excess;
    }
    const size_t height = vectors == VECTORS ? ROWS : NARROW_ROWS;
    for (size_t row = 0, rows; row < gemm->row_count; row += rows) {
        const size_t rest = gemm->row_count - row;
        if (rest >= height) {
            tile(job, row, rows = height, vectors);
        } else if (rest >= 4) {
            tile(job, row, rows = 4, vectors);
        } else if (rest >= 2) {
            tile(job, row, rows = 2, vectors);
        } else {
            tile(job, row, rows = 1, vectors);
        }
        if (job->has_wide_results && gemm->row_scales) {
            store_wide(job, row, rows, vectors, true);
        } else if (job->has_wide_results) {
            store_wide(job, row, rows, vectors, false);
        }
    }
}

// Apart from its caller, the job stays in memory and leaves the registers to the sums.
__attribute__((noinline)) static void multiply_any_panel(panel_job *job) {
    const size_t vectors = fl_divide_up(job->count, FL_LANES);
    if (vectors == VECTORS) {
        multiply_panel(job, VECTORS);
    } else if (vectors == 1) {
        multiply_panel(job, 1);
    } else if (VECTORS > 2 && vectors == 2) {
        multiply_panel(job, 2);
    } else if (VECTORS > 3) {
        multiply_panel(job, 3);
    }
}

// ---- The terms that a zero point of the weights adds to each row.

// The sums of neighbouring lanes, of `a` and then of `b`.
FL_ALWAYS_INLINE fl_sums add_neighbours(fl_sums a, fl_sums b) {
#if FL_LANES == 16
    const fl_sums even = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    return (fl_sums)_mm512_permutex2var_epi32((fl_bits)a, (fl_bits)even, (fl_bits)b) +
           (fl_sums)_mm512_permutex2var_epi32((fl_bits)a, (fl_bits)(even + 1), (fl_bits)b);
#else
    return (fl_sums)_mm256_permute4x64_epi64(_mm256_hadd_epi32((fl_bits)a, (fl_bits)b),
                                             _MM_SHUFFLE(3, 1, 2, 0));
#endif
}

FL_ALWAYS_INLINE fl_sums sum_rows(const fl_gemm *gemm, const void *const rows[FL_LANES]) {
    fl_sums sums[FL_LANES] = {0};
    for (size_t segment = 0; segment < gemm->segment_count; segment++) {
        const size_t end = gemm->segment_offsets[segment] + gemm->segment_length;
        for (size_t k = gemm->segment_offsets[segment]; k < end; k += sizeof(fl_sums)) {
            const size_t groups = fl_min_size((end - k) / DEPTH_GROUP, FL_LANES);
            FL_UNROLL
            for (size_t r = 0; r < FL_LANES; r++) {
                const void *left = (const char *)rows[r] + k;
                sums[r] = fl_add_products(sums[r], (fl_sums)fl_load_part(left, groups),
                                          splat(0x01010101));
            }
        }
    }
    // Each two vectors make one, which takes the next free place in the queue.
    FL_UNROLL
    for (size_t i = 0; i < FL_LANES - 1; i++) {
        sums[i] = add_neighbours(sums[2 * i % FL_LANES], sums[(2 * i + 1) % FL_LANES]);
    }
    return sums[FL_LANES - 2];
}

__attribute__((noinline)) static const uint32_t *find_row_terms(const fl_gemm *gemm) {
    uint32_t *terms = gemm->scratch;
    for (size_t top = 0; top < gemm->row_count; top += FL_LANES) {
        const void *const *rows = gemm->rows + top;
        const void *last[FL_LANES];
        if (top + FL_LANES > gemm->row_count) {
            for (size_t r = 0; r < FL_LANES; r++) {
                last[r] = rows[top + r < gemm->row_count ? r : 0];
            }
            rows = last;
        }
        fl_store_bits(terms + top,
                      (fl_bits)(sum_rows(gemm, rows) * (uint32_t)-gemm->weight_zero_point));
    }
    return terms;
}

// ---- Panels.

static void multiply(const fl_gemm *gemm) {
    const size_t panel_bytes = gemm->segment_count * gemm->segment_length * COLUMNS;
    const uint32_t tiles = (uint32_t)(gemm->row_count / ROWS);
    const uint8_t *panel = gemm->panels;
    panel_job job;
    job.gemm = gemm;
    job.has_wide_results = gemm->row_scales || gemm->keeps_sums;
    job.row_terms = gemm->weight_zero_point ? find_row_terms(gemm) : NULL;
    job.fetch_step = tiles > VECTORS ? (COLUMNS * DEPTH_GROUP + tiles - 1) / tiles : FL_CACHE_LINE;
    job.narrowing = fl_narrowing_for(gemm->epilogue.quant, gemm->epilogue.is_unsigned);
    for (job.column = 0; job.column < gemm->column_count; job.column += COLUMNS) {
        job.count = fl_min_size(gemm->column_count - job.column, COLUMNS);
        job.reads_nibbles = gemm->folded_bits == 4 && gemm->row_count == 1 &&
                            job.count > COLUMNS - FL_LANES &&
                            panel_bytes <= (size_t)MOST_NIBBLE_DEPTH * COLUMNS;
        job.weights =
            fl_unfold((char *)gemm->scratch + FL_DOT_ROW_BYTES, panel, panel_bytes,
                      job.reads_nibbles ? 0 : gemm->folded_bits, (size_t)COLUMNS * DEPTH_GROUP);
        panel += gemm->folded_bits ? panel_bytes * gemm->folded_bits / 8 : panel_bytes;
        job.fetched = (uintptr_t)panel - (uintptr_t)job.weights;
        multiply_any_panel(&job);
    }
}

void FL_VECTOR_NAME(fl_dot_init)(fl_gemm_kernel *kernel) {
    *kernel = (fl_gemm_kernel){
        .run = multiply,
        .rows = 24,  // Whole tiles of either height.
        .columns = COLUMNS,
        .depth_group = DEPTH_GROUP,
        .name = "gemm_vnni",
        .left = FL_LEFT_UINT8,
        .column_unit = FL_LANES,
    };
}
