// What the integer GEMMs for Arm share: the shape of a tile, and what becomes of its sums. Those
// come through memory, which leaves every register to the loop that makes them.

#ifndef FL_KERNELS_GEMM_TILE_NEON_H
#define FL_KERNELS_GEMM_TILE_NEON_H

#include "kernels/gemm/gemm.h"
#include "kernels/neon.h"

// The sums take 24 of AArch64's 32 registers, and 8 of armv7's 16.
#if defined(__aarch64__)
enum { ROWS = 6, VECTORS = 4 };
#else
enum { ROWS = 4, VECTORS = 2 };
#endif

enum { COLUMNS = VECTORS * FL_LANES };

typedef struct tile_sums {
    size_t row;
    size_t column;
    size_t rows;
    int32x4_t lanes[ROWS][VECTORS];
} tile_sums;

// A vector of results is one row or, with 8 columns, two.
FL_ALWAYS_INLINE void store_bytes(const fl_gemm *gemm, const tile_sums *sums, const size_t count) {
    enum { QUARTERS = 4, TOGETHER = QUARTERS / VECTORS };
    const fl_narrowing narrowing =
        fl_narrowing_for(gemm->epilogue.quant, gemm->epilogue.is_unsigned);
    const size_t stride = gemm->output_stride;
    const size_t last = sums->rows - 1;
    uint8_t *output = (uint8_t *)gemm->output + sums->row * stride + sums->column;
    float32x4_t scales[VECTORS];
    FL_UNROLL
    for (size_t v = 0; v < VECTORS; v++) {
        scales[v] = vld1q_f32(gemm->scales + sums->column + v * FL_LANES);
    }
    for (size_t top = 0; top <= last; top += TOGETHER) {
        const size_t rows[] = {top, fl_min_size(top + 1, last)};
        float32x4_t steps[QUARTERS];
        FL_UNROLL
        for (size_t i = 0; i < QUARTERS; i++) {
            steps[i] =
                fl_scale_sums(sums->lanes[rows[i / VECTORS]][i % VECTORS], scales[i % VECTORS]);
        }
        const uint8x16_t bytes = fl_narrow_steps(steps, &narrowing);
        FL_UNROLL
        for (size_t i = 0; i < TOGETHER; i++) {
            uint8_t *to = output + rows[i] * stride;
            if (TOGETHER == 2 && count == COLUMNS) {
                vst1_u8(to, fl_half_of_bytes(bytes, i));
            } else {
                fl_store_some(to, i ? vextq_u8(bytes, bytes, 8) : bytes, count);
            }
        }
    }
}

// As floats, or as the bare sums.
static void store_wide(const fl_gemm *gemm, const tile_sums *sums, size_t count) {
    const fl_clamp clamp = gemm->epilogue.clamp;
    for (size_t r = 0, row = sums->row; r < sums->rows; r++, row++) {
        int32_t *output = (int32_t *)gemm->output + row * gemm->output_stride + sums->column;
        for (size_t i = 0; i < count; i += FL_LANES) {
            int32x4_t result = sums->lanes[r][i / FL_LANES];
            if (gemm->row_scales) {
                const size_t column = sums->column + i;
                const float32x4_t real = vmulq_n_f32(
                    fl_scale_sums(result, vld1q_f32(gemm->scales + column)), gemm->row_scales[row]);
                const float32x4_t bias = vld1q_f32((const float *)gemm->bias + column);
                result = (int32x4_t)fl_clamp_floats(vaddq_f32(real, bias), clamp);
            }
            fl_store_some(output + i, (uint8x16_t)result, (count - i) * sizeof *output);
        }
    }
}

static __attribute__((noinline)) void finish_tile(const fl_gemm *gemm, const tile_sums *sums) {
    const size_t count = fl_min_size(gemm->column_count - sums->column, COLUMNS);
    if (gemm->row_scales || gemm->keeps_sums) {
        store_wide(gemm, sums, count);
    } else if (count == COLUMNS) {
        store_bytes(gemm, sums, COLUMNS);
    } else {
        store_bytes(gemm, sums, count);
    }
}

// Tiles are ROWS high, and then 4, 2 or 1.
static inline size_t next_height(const fl_gemm *gemm, size_t row) {
    const size_t rest = gemm->row_count - row;
    if (rest >= ROWS) {
        return ROWS;
    }
    return rest >= 4 ? 4 : fl_min_size(rest, 2);
}

#endif
