// The reference kernels, and the choice among the variants.

#include "kernels/gemm/gemm.h"

#include "kernels/gemm/sifted.h"

enum { COLUMNS = 8 };

static size_t panel_size(const fl_gemm *gemm) {
    return gemm->segment_count * gemm->segment_length * COLUMNS;
}

static void gemm_f32(const fl_gemm *gemm) {
    for (size_t first = 0; first < gemm->column_count; first += COLUMNS) {
        for (size_t row = 0; row < gemm->row_count; row++) {
            const float *weights = (const float *)gemm->panels + first / COLUMNS * panel_size(gemm);
            float sums[COLUMNS];
            for (size_t i = 0; i < COLUMNS; i++) {
                sums[i] = ((const float *)gemm->bias)[first + i];
            }
            for (size_t segment = 0; segment < gemm->segment_count; segment++) {
                const float *left = (const float *)gemm->rows[row] + gemm->segment_offsets[segment];
                for (size_t k = 0; k < gemm->segment_length; k++, weights += COLUMNS) {
                    for (size_t i = 0; i < COLUMNS; i++) {
                        sums[i] += left[k * (1 + gemm->left_gap)] * weights[i];
                    }
                }
            }
            float *output = (float *)gemm->output + row * gemm->output_stride + first;
            for (size_t i = 0; i < fl_min_size(COLUMNS, gemm->column_count - first); i++) {
                const float result = fl_clamp_f32(sums[i], gemm->epilogue.clamp);
                output[i] = gemm->adds ? result + output[i] : result;
            }
        }
    }
}

FL_ALWAYS_INLINE void finish(const fl_gemm *gemm, size_t row, size_t column, uint64_t sum,
                             fl_arithmetic arithmetic) {
    const size_t at = row * gemm->output_stride + column;
    const float scale = gemm->scales[column];
    if (arithmetic == FL_ARITHMETIC_Q8) {
        sum += ((const uint32_t *)gemm->bias)[column];
        if (gemm->keeps_sums) {
            ((uint32_t *)gemm->output)[at] = (uint32_t)sum;
            return;
        }
        ((uint8_t *)gemm->output)[at] = fl_requantize_q8((uint32_t)sum, scale, &gemm->epilogue);
    } else if (arithmetic == FL_ARITHMETIC_Q16) {
        sum += ((const uint64_t *)gemm->bias)[column];
        ((int16_t *)gemm->output)[at] = fl_requantize_q16(sum, scale, &gemm->epilogue);
    } else {
        const float real = (float)(int32_t)sum * scale * gemm->row_scales[row];
        const float bias = ((const float *)gemm->bias)[column];
        ((float *)gemm->output)[at] = fl_clamp_f32(real + bias, gemm->epilogue.clamp);
    }
}

FL_ALWAYS_INLINE void unfold(int8_t *restrict to, const uint8_t *restrict from, size_t count,
                             size_t bits) {
    const size_t bytes = COLUMNS * bits / 8;
    for (size_t at = 0; at < count; at += COLUMNS, from += bytes) {
        for (size_t i = 0; i < COLUMNS; i++) {
            const int8_t raised = (int8_t)(from[i % bytes] << (8 - (i / bytes + 1) * bits));
            to[at + i] = (int8_t)(raised >> (8 - bits));
        }
    }
}

// The panel that starts at column `first`. A folded one comes by way of the scratch.
static const int8_t *integer_panel(const fl_gemm *gemm, size_t first) {
    const size_t bytes = fl_gemm_stored_bytes(panel_size(gemm), gemm->folded_bits);
    const void *panel = (const char *)gemm->panels + first / COLUMNS * bytes;
    if (gemm->folded_bits == 4) {
        unfold(gemm->scratch, panel, panel_size(gemm), 4);
    } else if (gemm->folded_bits == 2) {
        unfold(gemm->scratch, panel, panel_size(gemm), 2);
    }
    return gemm->folded_bits ? gemm->scratch : panel;
}

FL_ALWAYS_INLINE void gemm_integer(const fl_gemm *gemm, fl_arithmetic arithmetic) {
    for (size_t first = 0; first < gemm->column_count; first += COLUMNS) {
        const int8_t *panel = integer_panel(gemm, first);
        for (size_t row = 0; row < gemm->row_count; row++) {
            const int8_t *weights = panel;
            int64_t sums[COLUMNS] = {0};
            for (size_t segment = 0; segment < gemm->segment_count; segment++) {
                const int16_t *left =
                    (const int16_t *)gemm->rows[row] + gemm->segment_offsets[segment];
                for (size_t k = 0; k < gemm->segment_length; k++, weights += COLUMNS) {
                    for (size_t i = 0; i < COLUMNS; i++) {
                        const int32_t product =
                            left[k] * (int16_t)(weights[i] - gemm->weight_zero_point);
                        sums[i] += product;
                    }
                }
            }
            for (size_t i = 0; i < fl_min_size(COLUMNS, gemm->column_count - first); i++) {
                finish(gemm, row, first + i, (uint64_t)sums[i], arithmetic);
            }
        }
    }
}

static void gemm_q8(const fl_gemm *gemm) {
    gemm_integer(gemm, FL_ARITHMETIC_Q8);
}

static void gemm_q16(const fl_gemm *gemm) {
    gemm_integer(gemm, FL_ARITHMETIC_Q16);
}

static void gemm_dynamic(const fl_gemm *gemm) {
    gemm_integer(gemm, FL_ARITHMETIC_DYNAMIC);
}

void fl_gemm_init(fl_gemm_kernels *kernels, fl_isa isa) {
    *kernels = (fl_gemm_kernels){
        .by_arithmetic = {
            [FL_ARITHMETIC_F32] = {gemm_f32, 1, COLUMNS, 1, "gemm_f32_c"},
            [FL_ARITHMETIC_Q8] = {gemm_q8, 1, COLUMNS, 1, "gemm_q8_c"},
            [FL_ARITHMETIC_Q16] = {gemm_q16, 1, COLUMNS, 1, "gemm_q16_c"},
            [FL_ARITHMETIC_DYNAMIC] = {gemm_dynamic, 1, COLUMNS, 1, "gemm_dynamic_c"},
        }};
    FL_INIT_VECTORS(fl_gemm_init, isa, kernels);
    if (FL_USES(isa, FL_ISA_AVX2)) {
        fl_gemm_init_q8_avx2(kernels);
    }
    if (FL_USES(isa, FL_ISA_AVX512VNNI)) {
        fl_gemm_init_q16_avx512vnni(kernels);
    }
    if (FL_USES(isa, FL_ISA_NEON)) {
        fl_gemm_init_q8_neon(kernels);
    }
}

void fl_sifter_init(fl_sifter *sifter, fl_isa isa) {
    *sifter = (fl_sifter){0};
    if (FL_USES(isa, FL_ISA_AVX2)) {
        fl_sifter_init_avx2(sifter);
    }
}
