#include "kernels/gemm/dot.h"

#include <string.h>

#include "harness.h"

enum { TRIALS = 800, MOST_ROWS = 30, MOST_SEGMENTS = 3 };

static uint32_t exact_sum(const fl_gemm_kernel *kernel, const fl_gemm *gemm,
                          const fl_gemm_weights *weights, size_t row, size_t column) {
    const int32_t zero_point =
        gemm->row_scales ? gemm->row_zero_points[row] : gemm->left_zero_point;
    const uint8_t *weight = (const uint8_t *)weights->data + column * weights->column_stride;
    uint32_t sum = 0;
    for (size_t segment = 0; segment < weights->segment_count; segment++) {
        const uint8_t *left = (const uint8_t *)gemm->rows[row] + gemm->segment_offsets[segment];
        for (size_t k = 0; k < weights->segment_length; k++, weight += weights->depth_stride) {
            const int32_t value = kernel->left == FL_LEFT_INT8 ? (int8_t)left[k] : left[k];
            sum += (uint32_t)((value - zero_point) *
                              ((int8_t)(*weight ^ weights->flip) - weights->zero_point));
        }
    }
    return sum;
}

// The reference, which reads the weights as they were before packing.
static void multiply_plainly(const fl_gemm_kernel *kernel, const fl_gemm *gemm,
                             const fl_gemm_weights *weights, void *output) {
    for (size_t row = 0; row < gemm->row_count; row++) {
        for (size_t column = 0; column < gemm->column_count; column++) {
            const size_t at = row * gemm->output_stride + column;
            uint32_t sum = exact_sum(kernel, gemm, weights, row, column);
            if (gemm->row_scales) {
                const float real =
                    (float)(int32_t)sum * gemm->scales[column] * gemm->row_scales[row];
                ((float *)output)[at] =
                    fl_clamp_f32(real + ((const float *)gemm->bias)[column], gemm->epilogue.clamp);
                continue;
            }
            sum += ((const uint32_t *)gemm->bias)[column];
            if (gemm->keeps_sums) {
                ((uint32_t *)output)[at] = sum;
            } else {
                ((uint8_t *)output)[at] =
                    fl_requantize_q8(sum, gemm->scales[column], &gemm->epilogue);
            }
        }
    }
}

static void pack(const fl_gemm_kernel *kernel, fl_gemm *gemm, const fl_gemm_weights *weights) {
    const size_t panel_bytes = fl_gemm_panel_bytes(kernel, weights);
    const size_t count = fl_divide_up(gemm->column_count, kernel->columns);
    const size_t stored = fl_gemm_stored_bytes(panel_bytes, gemm->folded_bits);
    char *panels = guarded(count * stored);
    void *unfolded = guarded(panel_bytes);
    int32_t *sums = guarded(count * kernel->columns * sizeof *sums);
    gemm->scratch = guarded(
        fl_round_up(fl_dot_scratch_bytes(kernel, weights) + (gemm->folded_bits ? panel_bytes : 0),
                    FL_CACHE_LINE));
    for (size_t i = 0; i < count; i++) {
        const size_t first = i * kernel->columns;
        const size_t columns = fl_min_size(kernel->columns, gemm->column_count - first);
        void *panel = gemm->folded_bits ? unfolded : panels + i * stored;
        fl_gemm_pack_panel(kernel, weights, first, columns, panel);
        fl_dot_sum_columns(kernel, weights, panel, columns, sums + first, gemm->scratch);
        if (gemm->folded_bits) {
            fl_gemm_fold_panel(kernel, (uint8_t *)panels + i * stored, panel, panel_bytes,
                               gemm->folded_bits);
        }
    }
    gemm->panels = panels;
    gemm->column_sums = sums;
}

static fl_gemm_weights random_weights(size_t columns, size_t folded_bits) {
    const size_t segments = random_size(1, MOST_SEGMENTS);
    const size_t length = random_size(0, random_int(0, 7) ? 20 : 300);
    const bool is_transposed = random_int(0, 1);
    begin_trial("dot products: %zu columns, %zu segments of %zu", columns, segments, length);
    int8_t *weights = random_bytes(columns * segments * length);
    for (size_t i = 0; folded_bits && i < columns * segments * length; i++) {
        weights[i] = (int8_t)(weights[i] >> (8 - folded_bits));
    }
    return (fl_gemm_weights){
        .data = weights,
        .element_size = 1,
        .column_stride = is_transposed ? 1 : segments * length,
        .depth_stride = is_transposed ? columns : 1,
        .segment_count = segments,
        .segment_length = length,
        .flip = (uint8_t)(folded_bits ? 0 : 0x80 * random_int(0, 1)),
        .zero_point = (int8_t)(folded_bits ? 0 : random_int(0, 1) * random_int(-128, 127)),
    };
}

static void check_product(const fl_gemm_kernel *kernel, fl_isa isa) {
    const size_t row_count = random_size(1, random_int(0, 2) ? MOST_ROWS : 3);
    const size_t columns = random_size(1, random_int(0, 2) ? 70 : 300);
    const size_t folded_bits = random_int(0, 3) == 0 ? 2 * random_size(1, 2) : 0;
    fl_gemm_weights weights = random_weights(columns, folded_bits);
    fl_gemm_init_packing(&weights, isa);
    const size_t length = fl_round_up(weights.segment_length, kernel->depth_group);

    // Rows and segments overlap, as those of a convolution do.
    const size_t offsets[MOST_SEGMENTS] = {0, 5, 10};
    const char *left =
        random_bytes((row_count - 1) * 3 + offsets[weights.segment_count - 1] + length);
    const int32_t least = kernel->left == FL_LEFT_INT8 ? INT8_MIN : 0;
    const void *rows[MOST_ROWS];
    int32_t zero_points[MOST_ROWS];
    for (size_t i = 0; i < row_count; i++) {
        rows[i] = left + i * 3;
        zero_points[i] = least + random_int(0, 255);
    }

    const size_t padded = fl_round_up(columns, kernel->columns);
    const bool is_dynamic = random_int(0, 2) == 0;
    fl_gemm gemm = {
        .rows = rows,
        .row_count = row_count,
        .segment_offsets = offsets,
        .segment_count = weights.segment_count,
        .segment_length = length,
        .left_zero_point = least + random_int(0, 255),
        .row_zero_points = is_dynamic ? zero_points : NULL,
        .column_count = columns,
        .weight_zero_point = weights.zero_point,
        .folded_bits = folded_bits,
        .bias = is_dynamic ? random_floats(padded, -1, 1, false)
                           : random_bias(FL_ARITHMETIC_Q8, padded),
        .scales = random_floats(padded, 0, 0.004F, !is_dynamic && random_int(0, 3) == 0),
        .row_scales = is_dynamic ? random_floats(row_count, 0, 0.01F, false) : NULL,
        .output_stride = columns + random_size(0, 1) * random_size(1, 2),
        .epilogue = random_epilogue(),
        .keeps_sums = !is_dynamic && random_int(0, 3) == 0,
    };
    const size_t results = (row_count - 1) * gemm.output_stride + columns;
    const size_t bytes = results * (is_dynamic || gemm.keeps_sums ? sizeof(int32_t) : 1);
    void *want = guarded(bytes);
    gemm.output = guarded(bytes);
    pack(kernel, &gemm, &weights);
    kernel->run(&gemm);
    multiply_plainly(kernel, &gemm, &weights, want);
    expect_same_bytes(gemm.output, want, bytes);
}

void check_dot(fl_isa isa) {
    fl_gemm_kernel kernel;
    fl_dot_init(&kernel, isa);
    for (int i = 0; i < TRIALS && kernel.run; i++) {
        check_product(&kernel, isa);
    }
}
