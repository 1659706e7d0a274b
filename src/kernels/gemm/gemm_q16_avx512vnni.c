// The kernel for int16 activations: tiles of 6 rows by 32 columns, two steps of depth to each
// vpdpwssd. The weights are widened as they are read.

#include "kernels/dot_x86.h"
#include "kernels/gemm/gemm.h"
#include "kernels/gemm/unfold.h"

enum {
    ROWS = 6,
    VECTORS = 2,
    COLUMNS = VECTORS * FL_LANES,
    DEPTH_GROUP = 2,
    STEP_SIZE = COLUMNS * DEPTH_GROUP,
    // The steps that an int32 sum can take of any values. After that many it joins an int64 one.
    MOST_STEPS = 128,
};

typedef uint64_t totals __attribute__((vector_size(2 * sizeof(fl_sums))));
typedef int64_t signed_totals __attribute__((vector_size(sizeof(totals))));

// The few sums of a lone row would wait on vpdpwssd, but not on an addition.
FL_ALWAYS_INLINE fl_sums add_products(fl_sums sums, fl_sums pair, fl_bits weights,
                                      const bool is_lone) {
    if (is_lone) {
        return sums + (fl_sums)_mm512_madd_epi16((fl_bits)pair, weights);
    }
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(pair), "v"(weights));
    return sums;
}

FL_ALWAYS_INLINE void carry(totals all[ROWS][VECTORS], fl_sums sums[ROWS][VECTORS],
                            const size_t rows) {
    FL_UNROLL
    for (size_t r = 0; r < rows; r++) {
        FL_UNROLL
        for (size_t v = 0; v < VECTORS; v++) {
            all[r][v] += __builtin_convertvector((fl_int32s)sums[r][v], totals);
            sums[r][v] = (fl_sums){0};
        }
    }
}

// Past the last row, a tile takes that again.
FL_ALWAYS_INLINE void tile(const fl_gemm *gemm, const int8_t *weights, size_t top,
                           totals all[ROWS][VECTORS], const size_t rows) {
    const fl_bits zero_point = _mm512_set1_epi16((int16_t)gemm->weight_zero_point);
    fl_sums sums[ROWS][VECTORS];
    const int16_t *left[ROWS];
    FL_UNROLL
    for (size_t r = 0; r < rows; r++) {
        left[r] = gemm->rows[fl_min_size(top + r, gemm->row_count - 1)];
        sums[r][0] = sums[r][1] = (fl_sums){0};
        all[r][0] = all[r][1] = (totals){0};
    }
    size_t steps_left = MOST_STEPS;
    for (size_t segment = 0; segment < gemm->segment_count; segment++) {
        const size_t end = gemm->segment_offsets[segment] + gemm->segment_length;
        for (size_t k = gemm->segment_offsets[segment]; k < end; k += DEPTH_GROUP) {
            fl_bits right[VECTORS];
            FL_UNROLL
            for (size_t v = 0; v < VECTORS; v++, weights += STEP_SIZE / VECTORS) {
                const __m256i bytes = _mm256_loadu_si256((const __m256i *)weights);
                right[v] = _mm512_sub_epi16(_mm512_cvtepi8_epi16(bytes), zero_point);
            }
            FL_UNROLL
            for (size_t r = 0; r < rows; r++) {
                const fl_sums pair = fl_load_group((const uint8_t *)(left[r] + k));
                FL_UNROLL
                for (size_t v = 0; v < VECTORS; v++) {
                    sums[r][v] = add_products(sums[r][v], pair, right[v], rows == 1);
                }
            }
            if (__builtin_expect(--steps_left == 0, 0)) {
                carry(all, sums, rows);
                steps_left = MOST_STEPS;
            }
        }
    }
    carry(all, sums, rows);
}

static void store_words(const fl_gemm *gemm, size_t row, size_t column, const totals *sums) {
    const fl_quant_clamp clamp = gemm->epilogue.quant;
    totals bias;
    memcpy(&bias, (const uint64_t *)gemm->bias + column, sizeof bias);
    const fl_floats steps = __builtin_convertvector((signed_totals)(*sums + bias), fl_floats) *
                            fl_load(gemm->scales + column);
    // In this order of operands, NaN gives the bound.
    const fl_floats bounded =
        fl_at_least(fl_at_most(fl_splat((float)(clamp.max - clamp.zero_point)), steps),
                    fl_splat((float)(clamp.min - clamp.zero_point)));
    const fl_int32s words = (fl_int32s)_mm512_cvtps_epi32(bounded) + clamp.zero_point;
    _mm256_mask_storeu_epi16((int16_t *)gemm->output + row * gemm->output_stride + column,
                             fl_first_lanes(fl_min_size(gemm->column_count - column, FL_LANES)),
                             _mm512_cvtepi32_epi16((fl_bits)words));
}

static void multiply(const fl_gemm *gemm) {
    const size_t count = gemm->segment_count * gemm->segment_length * COLUMNS;
    const char *panel = gemm->panels;
    for (size_t first = 0; first < gemm->column_count; first += COLUMNS) {
        const int8_t *weights =
            fl_unfold(gemm->scratch, panel, count, gemm->folded_bits, STEP_SIZE);
        panel += fl_gemm_stored_bytes(count, gemm->folded_bits);
        const size_t vectors = first + FL_LANES < gemm->column_count ? 2 : 1;
        for (size_t top = 0; top < gemm->row_count; top += ROWS) {
            const size_t rows = fl_min_size(gemm->row_count - top, ROWS);
            totals all[ROWS][VECTORS];
            if (rows == 1) {
                tile(gemm, weights, top, all, 1);
            } else {
                tile(gemm, weights, top, all, ROWS);
            }
            for (size_t r = 0; r < rows; r++) {
                for (size_t v = 0; v < vectors; v++) {
                    store_words(gemm, top + r, first + v * FL_LANES, &all[r][v]);
                }
            }
        }
    }
}

void fl_gemm_init_q16_avx512vnni(fl_gemm_kernels *kernels) {
    kernels->by_arithmetic[FL_ARITHMETIC_Q16] =
        (fl_gemm_kernel){multiply, ROWS, COLUMNS, DEPTH_GROUP, "gemm_q16_vnni"};
}
