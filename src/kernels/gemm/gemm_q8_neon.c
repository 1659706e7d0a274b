// The kernel for a left operand of int16. Each step along the depth widens a row of the panel,
// and multiplies it by one lane for each row of the tile.

#include "kernels/gemm/tile_neon.h"
#include "kernels/gemm/unfold.h"

// The steps that an int32 sum can take of any int16 values. After that many it joins an int64 one.
enum { MOST_Q16_STEPS = 256 };

// The weights of one step, in the first COLUMNS lanes.
FL_ALWAYS_INLINE int8x16_t load_step(const int8_t *step, const size_t bits) {
    if (bits == 8) {
        return VECTORS == 4 ? vld1q_s8(step) : fl_load_repeated(step, COLUMNS);
    }
    const size_t bytes = COLUMNS * bits / 8;
    int8x16_t lifts = {0};
    FL_UNROLL
    for (size_t i = 0; i < COLUMNS; i++) {
        lifts[i] = (int8_t)(8 - (i / bytes + 1) * bits);
    }
    const int8x16_t raised = vshlq_s8(fl_load_repeated(step, bytes), lifts);
    return bits == 4 ? vshrq_n_s8(raised, 4) : vshrq_n_s8(raised, 6);
}

#if defined(__aarch64__)

// Given intrinsics, compilers repeat the value in every lane, which takes time from the products.
typedef int16x8_t value;

FL_ALWAYS_INLINE value load_value(const int16_t *row, size_t at) {
    value lane;
    __asm__ volatile("ldr %h0, [%1, %2, lsl #1]" : "=x"(lane) : "r"(row), "r"(at));
    return lane;
}

FL_ALWAYS_INLINE void add_products(int32x4_t *sums, int16x8_t weights, size_t half, value lane) {
    if (half) {
        __asm__ volatile("smlal2 %0.4s, %1.8h, %2.h[0]" : "+w"(*sums) : "w"(weights), "x"(lane));
    } else {
        __asm__ volatile("smlal %0.4s, %1.4h, %2.h[0]" : "+w"(*sums) : "w"(weights), "x"(lane));
    }
}

#else

typedef int16x4_t value;

FL_ALWAYS_INLINE value load_value(const int16_t *row, size_t at) {
    return vld1_dup_s16(row + at);
}

FL_ALWAYS_INLINE void add_products(int32x4_t *sums, int16x8_t weights, size_t half, value lanes) {
    *sums = vmlal_s16(*sums, fl_half_of(weights, half), lanes);
}

#endif

// Adds `count` steps from element `k` of the rows on.
FL_ALWAYS_INLINE void add_steps(int32x4_t sums[ROWS][VECTORS], const fl_gemm *gemm, size_t row,
                                size_t k, size_t count, const int8_t *weights, const size_t rows,
                                const size_t bits) {
    const int8x16_t zero_point = vdupq_n_s8((int8_t)gemm->weight_zero_point);
    const int16_t *left[ROWS];
    FL_UNROLL
    for (size_t r = 0; r < rows; r++) {
        left[r] = (const int16_t *)gemm->rows[row + r] + k;
    }
    for (size_t i = 0; i < count; i++, weights += COLUMNS * bits / 8) {
        const int8x16_t bytes = load_step(weights, bits);
        value values[ROWS];
        values[0] = load_value(left[0], i);
        int16x8_t right[VECTORS / 2];
        FL_UNROLL
        for (size_t half = 0; half < VECTORS / 2; half++) {
            right[half] = fl_subtract_half(bytes, zero_point, half);
            FL_PIN(right[half]);
        }
        FL_UNROLL
        for (size_t j = 0; j < rows * VECTORS; j++) {
            const size_t r = j / VECTORS;
            add_products(&sums[r][j % VECTORS], right[j % VECTORS / 2], j % 2, values[r]);
            if (j % VECTORS == 0 && r + 1 < rows) {
                values[r + 1] = load_value(left[r + 1], i);
            }
        }
    }
}

FL_ALWAYS_INLINE void tile_q8(const fl_gemm *gemm, const int8_t *weights, size_t row, size_t column,
                              const size_t rows, const size_t bits) {
    const int32_t *bias = (const int32_t *)gemm->bias + column;
    int32x4_t sums[ROWS][VECTORS];
    FL_UNROLL
    for (size_t i = 0; i < rows * VECTORS; i++) {
        sums[i / VECTORS][i % VECTORS] =
            gemm->row_scales ? vdupq_n_s32(0) : vld1q_s32(bias + i % VECTORS * FL_LANES);
    }
    const size_t length = gemm->segment_length;
    for (size_t segment = 0; segment < gemm->segment_count; segment++) {
        add_steps(sums, gemm, row, gemm->segment_offsets[segment], length, weights, rows, bits);
        weights += length * (COLUMNS * bits / 8);
    }
    tile_sums done;
    FL_UNROLL
    for (size_t i = 0; i < rows * VECTORS; i++) {
        done.lanes[i / VECTORS][i % VECTORS] = sums[i / VECTORS][i % VECTORS];
    }
    done.row = row;
    done.column = column;
    done.rows = rows;
    finish_tile(gemm, &done);
}

static void store_words(const fl_gemm *gemm, size_t row, size_t column, const int64_t *totals) {
    const uint64_t *bias = (const uint64_t *)gemm->bias + column;
    int16_t *output = (int16_t *)gemm->output + row * gemm->output_stride + column;
    for (size_t i = 0; i < fl_min_size(COLUMNS, gemm->column_count - column); i++) {
        output[i] = fl_requantize_q16((uint64_t)totals[i] + bias[i], gemm->scales[column + i],
                                      &gemm->epilogue);
    }
}

FL_ALWAYS_INLINE void tile_q16(const fl_gemm *gemm, const int8_t *weights, size_t row,
                               size_t column, const size_t rows) {
    int64_t totals[ROWS][COLUMNS];
    memset(totals, 0, rows * sizeof *totals);
    for (size_t segment = 0; segment < gemm->segment_count; segment++) {
        for (size_t k = 0; k < gemm->segment_length; k += MOST_Q16_STEPS) {
            const size_t count = fl_min_size(gemm->segment_length - k, MOST_Q16_STEPS);
            int32x4_t sums[ROWS][VECTORS] = {0};
            add_steps(sums, gemm, row, gemm->segment_offsets[segment] + k, count, weights, rows, 8);
            weights += count * COLUMNS;
            FL_UNROLL
            for (size_t i = 0; i < rows * VECTORS; i++) {
                int64_t *to = &totals[i / VECTORS][i % VECTORS * FL_LANES];
                const int32x4_t sum = sums[i / VECTORS][i % VECTORS];
                vst1q_s64(to, vaddw_s32(vld1q_s64(to), vget_low_s32(sum)));
                vst1q_s64(to + 2, vaddw_s32(vld1q_s64(to + 2), vget_high_s32(sum)));
            }
        }
    }
    for (size_t r = 0; r < rows; r++) {
        store_words(gemm, row + r, column, totals[r]);
    }
}

static size_t step_count(const fl_gemm *gemm) {
    return gemm->segment_count * gemm->segment_length;
}

static const int8_t *stored_panel(const fl_gemm *gemm, size_t column) {
    return (const int8_t *)gemm->panels +
           column / COLUMNS * fl_gemm_stored_bytes(step_count(gemm) * COLUMNS, gemm->folded_bits);
}

FL_ALWAYS_INLINE void multiply_panel(const fl_gemm *gemm, size_t column, const bool is_q16) {
    const int8_t *weights = fl_unfold(gemm->scratch, stored_panel(gemm, column),
                                      step_count(gemm) * COLUMNS, gemm->folded_bits, COLUMNS);
    for (size_t row = 0, rows; row < gemm->row_count; row += rows) {
        rows = next_height(gemm, row);
        FL_UNROLL
        for (size_t i = 0; i <= ROWS / 2; i++) {
            const size_t height = fl_max_size(2 * i, 1);
            if (rows == height && is_q16) {
                tile_q16(gemm, weights, row, column, height);
            } else if (rows == height) {
                tile_q8(gemm, weights, row, column, height, 8);
            }
        }
    }
}

// A lone row unfolds the weights as it goes.
static void gemm_q8(const fl_gemm *gemm) {
    for (size_t column = 0; column < gemm->column_count; column += COLUMNS) {
        if (gemm->row_count != 1 || !gemm->folded_bits) {
            multiply_panel(gemm, column, false);
        } else if (gemm->folded_bits == 4) {
            tile_q8(gemm, stored_panel(gemm, column), 0, column, 1, 4);
        } else {
            tile_q8(gemm, stored_panel(gemm, column), 0, column, 1, 2);
        }
    }
}

static void gemm_q16(const fl_gemm *gemm) {
    for (size_t column = 0; column < gemm->column_count; column += COLUMNS) {
        multiply_panel(gemm, column, true);
    }
}

void fl_gemm_init_q8_neon(fl_gemm_kernels *kernels) {
    kernels->by_arithmetic[FL_ARITHMETIC_Q8] =
        (fl_gemm_kernel){gemm_q8, ROWS, COLUMNS, 1, "gemm_q8"};
    kernels->by_arithmetic[FL_ARITHMETIC_DYNAMIC] =
        (fl_gemm_kernel){gemm_q8, ROWS, COLUMNS, 1, "gemm_dynamic"};
    kernels->by_arithmetic[FL_ARITHMETIC_Q16] =
        (fl_gemm_kernel){gemm_q16, ROWS, COLUMNS, 1, "gemm_q16"};
}
