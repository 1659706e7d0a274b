// The GEMM of signed bytes, built three times: for smmla, for sdot, and for plain NEON, where
// products of 16 bits are added in pairs. Only a step along the depth differs between them.

#include "kernels/gemm/dot.h"
#include "kernels/gemm/tile_neon.h"
#include "kernels/gemm/unfold.h"

typedef struct panel_job {
    const fl_gemm *gemm;
    const int8_t *weights;
    const int32_t *row_terms;  // NULL if the weights have no zero point.
    int32x4_t bias[VECTORS];
    tile_sums done;
} panel_job;

FL_ALWAYS_INLINE void load_weights(int8x16_t *right, const int8_t *weights, const size_t count) {
    FL_UNROLL
    for (size_t i = 0; i < count; i++) {
        right[i] = vld1q_s8(weights + i * FL_NEON_BYTES);
        FL_PIN(right[i]);
    }
}

#if defined(__ARM_FEATURE_MATMUL_INT8)

#define NAME "gemm_i8mm"
enum { DEPTH_GROUP = 8 };

// While they are summed, the vectors of two rows each hold two columns of both. This step is its
// own inverse.
FL_ALWAYS_INLINE void arrange(int32x4_t *upper, int32x4_t *lower) {
    const int64x2_t a = vreinterpretq_s64_s32(*upper);
    const int64x2_t b = vreinterpretq_s64_s32(*lower);
    *upper = vreinterpretq_s32_s64(vzip1q_s64(a, b));
    *lower = vreinterpretq_s32_s64(vzip2q_s64(a, b));
}

FL_ALWAYS_INLINE void add_step(int32x4_t sums[ROWS][VECTORS], const int8_t *const *left, size_t k,
                               const int8_t *weights, const size_t rows, const size_t vectors) {
    int8x16_t pairs[ROWS / 2];
    FL_UNROLL
    for (size_t r = 0; r < rows; r += 2) {
        pairs[r / 2] = vcombine_s8(vld1_s8(left[r] + k), vld1_s8(left[r + (rows > 1)] + k));
        FL_PIN(pairs[r / 2]);
    }
    FL_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        int8x16_t right[2];
        load_weights(right, weights + 2 * v * FL_NEON_BYTES, 2);
        FL_UNROLL
        for (size_t r = 0; r < rows + rows % 2; r++) {
            sums[r][v] = vmmlaq_s32(sums[r][v], pairs[r / 2], right[r % 2]);
            FL_PIN(sums[r][v]);
        }
    }
}

#else

#if defined(__ARM_FEATURE_DOTPROD)

#define NAME "gemm_sdot"
enum { DEPTH_GROUP = 4 };

FL_ALWAYS_INLINE void add_step(int32x4_t sums[ROWS][VECTORS], const int8_t *const *left, size_t k,
                               const int8_t *weights, const size_t rows, const size_t vectors) {
    float lanes[ROWS];
    int8x16_t right[VECTORS];
    lanes[0] = fl_load_lane(left[0] + k);
    load_weights(right, weights, vectors);
    FL_UNROLL
    for (size_t i = 0; i < rows * vectors; i++) {
        const size_t r = i / vectors;
        __asm__ volatile("sdot %0.4s, %1.16b, %2.4b[0]"
                         : "+w"(sums[r][i % vectors])
                         : "w"(right[i % vectors]), "w"(lanes[r]));
        if (i % vectors == 0 && r + 1 < rows) {
            lanes[r + 1] = fl_load_lane(left[r + 1] + k);
        }
    }
}

#else

#define NAME "gemm_smull"
enum { DEPTH_GROUP = 2 };

// Given intrinsics, Clang moves the upper halves down and runs out of registers.
FL_ALWAYS_INLINE int16x8_t multiply_half(int8x16_t a, int8x16_t b, size_t half) {
    int16x8_t products;
#if defined(__aarch64__)
    if (half) {
        __asm__ volatile("smull2 %0.8h, %1.16b, %2.16b" : "=w"(products) : "w"(a), "w"(b));
    } else {
        __asm__ volatile("smull %0.8h, %1.8b, %2.8b" : "=w"(products) : "w"(a), "w"(b));
    }
#else
    products = vmull_s8(vget_low_s8(a), half ? vget_high_s8(b) : vget_low_s8(b));
#endif
    return products;
}

FL_ALWAYS_INLINE void add_pairs(int32x4_t *sums, int16x8_t products) {
#if defined(__aarch64__)
    __asm__ volatile("sadalp %0.4s, %1.8h" : "+w"(*sums) : "w"(products));
#else
    *sums = vpadalq_s16(*sums, products);
#endif
}

// Twice the products of smlal for each instruction of the multiplier, and the large cores do the
// additions elsewhere.
FL_ALWAYS_INLINE void add_step(int32x4_t sums[ROWS][VECTORS], const int8_t *const *left, size_t k,
                               const int8_t *weights, const size_t rows, const size_t vectors) {
    int8x16_t pairs[ROWS];
    pairs[0] = fl_load_repeated(left[0] + k, DEPTH_GROUP);
    FL_PIN(pairs[0]);
    int8x16_t right[VECTORS / 2];
    load_weights(right, weights, vectors / 2);
    FL_UNROLL
    for (size_t r = 0; r < rows; r++) {
        int16x8_t products[VECTORS];
        FL_UNROLL
        for (size_t v = 0; v < vectors; v++) {
            products[v] = multiply_half(pairs[r], right[v / 2], v % 2);
            if (v + 2 == vectors && r + 1 < rows) {
                pairs[r + 1] = fl_load_repeated(left[r + 1] + k, DEPTH_GROUP);
                FL_PIN(pairs[r + 1]);
            }
        }
        FL_UNROLL
        for (size_t v = 0; v < vectors; v++) {
            add_pairs(&sums[r][v], products[v]);
        }
    }
}

#endif

FL_ALWAYS_INLINE void arrange(int32x4_t *upper, int32x4_t *lower) {
    (void)upper;
    (void)lower;
}

#endif

FL_ALWAYS_INLINE void arrange_all(int32x4_t sums[ROWS][VECTORS], const size_t rows,
                                  const size_t vectors) {
    FL_UNROLL
    for (size_t i = 0; i < (rows + 1) / 2 * vectors; i++) {
        arrange(&sums[i / vectors * 2][i % vectors], &sums[i / vectors * 2 + 1][i % vectors]);
    }
}

FL_ALWAYS_INLINE void tile(panel_job *job, const size_t rows, const size_t vectors) {
    const fl_gemm *gemm = job->gemm;
    int32x4_t sums[ROWS][VECTORS];
    const int8_t *left[ROWS];
    FL_UNROLL
    for (size_t i = 0; i < ROWS * vectors; i++) {
        sums[i / vectors][i % vectors] = job->bias[i % vectors];
    }
    FL_UNROLL
    for (size_t r = 0; r < rows; r++) {
        left[r] = gemm->rows[job->done.row + r];
    }
    arrange_all(sums, rows, vectors);
    const int8_t *weights = job->weights;
    for (size_t segment = 0; segment < gemm->segment_count; segment++) {
        const size_t end = gemm->segment_offsets[segment] + gemm->segment_length;
        for (size_t k = gemm->segment_offsets[segment]; k != end; k += DEPTH_GROUP) {
            add_step(sums, left, k, weights, rows, vectors);
            weights += (size_t)COLUMNS * DEPTH_GROUP;
        }
    }
    arrange_all(sums, rows, vectors);
    FL_UNROLL
    for (size_t i = 0; i < rows * vectors; i++) {
        job->done.lanes[i / vectors][i % vectors] = sums[i / vectors][i % vectors];
    }
}

FL_ALWAYS_INLINE void tile_of_height(panel_job *job, const size_t vectors) {
    if (job->done.rows == ROWS) {
        tile(job, ROWS, vectors);
    } else if (job->done.rows == 4) {
        tile(job, 4, vectors);
    } else if (job->done.rows == 2) {
        tile(job, 2, vectors);
    } else {
        tile(job, 1, vectors);
    }
}

// The terms for zero points that differ from row to row.
static void correct_rows(panel_job *job) {
    const fl_gemm *gemm = job->gemm;
    tile_sums *done = &job->done;
    for (size_t r = 0, row = done->row; r < done->rows; r++, row++) {
        const uint32x4_t term = vdupq_n_u32(job->row_terms ? (uint32_t)job->row_terms[row] : 0);
        const int32_t zero_point = gemm->row_scales ? gemm->row_zero_points[row] : 0;
        FL_UNROLL
        for (size_t v = 0; v < VECTORS; v++) {
            const uint32x4_t sums =
                (uint32x4_t)vld1q_s32(gemm->column_sums + done->column + v * FL_LANES);
            done->lanes[r][v] =
                (int32x4_t)((uint32x4_t)done->lanes[r][v] + term - sums * (uint32_t)zero_point);
        }
    }
}

static void multiply_panel(panel_job *job) {
    const fl_gemm *gemm = job->gemm;
    tile_sums *done = &job->done;
    for (size_t v = 0; !gemm->row_scales && v < VECTORS; v++) {
        const size_t column = done->column + v * FL_LANES;
        const uint32x4_t sums = (uint32x4_t)vld1q_s32(gemm->column_sums + column);
        job->bias[v] = (int32x4_t)(vld1q_u32((const uint32_t *)gemm->bias + column) -
                                   sums * (uint32_t)gemm->left_zero_point);
    }
    for (done->row = 0; done->row < gemm->row_count; done->row += done->rows) {
        done->rows = next_height(gemm, done->row);
        if (VECTORS == 2 || gemm->column_count - done->column <= 2 * (size_t)FL_LANES) {
            tile_of_height(job, 2);
        } else {
            tile_of_height(job, VECTORS);
        }
        if (job->row_terms || gemm->row_scales) {
            correct_rows(job);
        }
        finish_tile(gemm, done);
    }
}

static const int32_t *find_row_terms(const fl_gemm *gemm) {
    uint32_t *terms = gemm->scratch;
    for (size_t row = 0; row < gemm->row_count; row++) {
        int32x4_t sums = vdupq_n_s32(0);
        for (size_t segment = 0; segment < gemm->segment_count; segment++) {
            const int8_t *left = (const int8_t *)gemm->rows[row] + gemm->segment_offsets[segment];
            for (size_t k = 0; k < gemm->segment_length; k += FL_NEON_BYTES) {
                const uint8x16_t bytes = fl_load_some(left + k, gemm->segment_length - k);
                sums = vpadalq_s16(sums, vpaddlq_s8(vreinterpretq_s8_u8(bytes)));
            }
        }
        const uint32x4_t lanes = vreinterpretq_u32_s32(sums);
        terms[row] =
            (lanes[0] + lanes[1] + lanes[2] + lanes[3]) * (uint32_t)-gemm->weight_zero_point;
    }
    return gemm->scratch;
}

static void multiply(const fl_gemm *gemm) {
    const size_t count = gemm->segment_count * gemm->segment_length * COLUMNS;
    const uint8_t *panel = gemm->panels;
    panel_job job = {gemm, .row_terms = gemm->weight_zero_point ? find_row_terms(gemm) : NULL};
    for (; job.done.column < gemm->column_count; job.done.column += COLUMNS) {
        job.weights = fl_unfold((char *)gemm->scratch + FL_DOT_ROW_BYTES, panel, count,
                                gemm->folded_bits, (size_t)COLUMNS * DEPTH_GROUP);
        multiply_panel(&job);
        panel += fl_gemm_stored_bytes(count, gemm->folded_bits);
    }
}

void FL_VECTOR_NAME(fl_dot_init)(fl_gemm_kernel *kernel) {
    *kernel = (fl_gemm_kernel){multiply, ROWS, COLUMNS, DEPTH_GROUP, NAME, FL_LEFT_INT8};
}
