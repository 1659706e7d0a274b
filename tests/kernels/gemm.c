#include "kernels/gemm/gemm.h"

#include <string.h>

#include "harness.h"
#include "kernels/gemm/slim.h"
#include "kernels/stage/stage.h"

enum { TRIALS = 400, MOST_ROWS = 30, MOST_SEGMENTS = 3 };

static size_t output_size(fl_arithmetic arithmetic) {
    return arithmetic == FL_ARITHMETIC_Q8 ? 1 : arithmetic == FL_ARITHMETIC_Q16 ? 2 : 4;
}

static bool is_slim(const fl_gemm_kernel *kernel, size_t element_size) {
    return element_size == sizeof(float) && kernel->depth_group > 1;
}

// Packs the weights for `kernel`, and runs it.
static void *multiply(const fl_gemm_kernel *kernel, fl_gemm gemm, const fl_gemm_weights *weights,
                      size_t output_bytes) {
    const size_t panel_bytes = fl_gemm_panel_bytes(kernel, weights);
    const size_t stored = fl_gemm_stored_bytes(panel_bytes, gemm.folded_bits);
    uint8_t *panels = guarded(fl_divide_up(gemm.column_count, kernel->columns) * stored);
    void *unfolded = guarded(panel_bytes);
    for (size_t first = 0; first < gemm.column_count; first += kernel->columns) {
        void *panel = panels + first / kernel->columns * stored;
        fl_gemm_pack_panel(kernel, weights, first,
                           fl_min_size(kernel->columns, gemm.column_count - first),
                           gemm.folded_bits ? unfolded : panel);
        if (gemm.folded_bits) {
            fl_gemm_fold_panel(kernel, panel, unfolded, panel_bytes, gemm.folded_bits);
        }
    }
    gemm.panels = panels;
    gemm.segment_length = fl_round_up(
        weights->segment_length, is_slim(kernel, weights->element_size) ? 1 : kernel->depth_group);
    gemm.scratch = guarded(fl_round_up(2 * panel_bytes, FL_CACHE_LINE));
    gemm.output = guarded(output_bytes);
    for (size_t i = 0; gemm.adds && i < output_bytes / sizeof(float); i++) {
        ((float *)gemm.output)[i] = (float)(i % 7);
    }
    kernel->run(&gemm);
    return gemm.output;
}

static void *random_left(fl_arithmetic arithmetic, size_t count, bool special) {
    if (arithmetic == FL_ARITHMETIC_F32) {
        // None is merely huge, since such terms cancel and leave only their rounding errors.
        static const float specials[] = {NAN, INFINITY, -INFINITY};
        float *floats = random_floats(count, -1, 1, false);
        for (size_t i = 0; special && i < fl_divide_up(count, 64); i++) {
            floats[random_size(0, count - 1)] = specials[random_size(0, 2)];
        }
        return floats;
    }
    if (arithmetic == FL_ARITHMETIC_Q16) {
        int16_t *words = random_bytes(count * sizeof *words);
        for (size_t i = 0; special && i < count; i++) {
            words[i] = INT16_MIN;
        }
        return words;
    }
    const uint8_t *bytes = random_bytes(count);
    const int zero_point = random_int(0, 1) ? random_int(0, 255) : 255 * random_int(0, 1);
    int16_t *left = guarded(count * sizeof *left);
    for (size_t i = 0; i < count; i++) {
        left[i] = (int16_t)(bytes[i] - zero_point);
    }
    return left;
}

// Sometimes they are all the least, which makes the largest sums.
static void *random_weights(size_t count, size_t folded_bits) {
    int8_t *weights = random_bytes(count);
    if (random_int(0, 3) == 0) {
        memset(weights, INT8_MIN, count);
    }
    for (size_t i = 0; folded_bits && i < count; i++) {
        weights[i] = (int8_t)(weights[i] >> (8 - folded_bits));
    }
    return weights;
}

static void check_product(const fl_gemm_kernel *kernel, const fl_gemm_kernel *reference,
                          fl_arithmetic arithmetic, fl_isa isa) {
    const bool is_float = arithmetic == FL_ARITHMETIC_F32;
    const size_t row_count = random_size(1, random_int(0, 2) ? MOST_ROWS : 3);
    const size_t columns =
        random_int(0, 5) == 0 ? kernel->columns : random_size(1, row_count <= 3 ? 150 : 70);
    const size_t segments = random_size(1, MOST_SEGMENTS);
    const size_t length = random_size(0, random_int(0, 7) ? 20 : 300);
    begin_trial("gemm %d: %zu rows, %zu columns, %zu segments of %zu", arithmetic, row_count,
                columns, segments, length);

    const size_t depth = segments * length;
    const bool transposed = random_int(0, 1);
    const size_t folded_bits = is_float || random_int(0, 1) ? 0 : 2 * random_size(1, 2);
    const fl_gemm_weights weights = {
        .data = is_float ? random_floats(columns * depth, -1, 1, false)
                         : random_weights(columns * depth, folded_bits),
        .element_size = is_float ? sizeof(float) : 1,
        .column_stride = transposed ? 1 : depth,
        .depth_stride = transposed ? columns : 1,
        .segment_count = segments,
        .segment_length = length,
        .flip = (uint8_t)(is_float || folded_bits ? 0 : 0x80 * random_int(0, 1)),
        .zero_point = (int8_t)(is_float || folded_bits ? 0 : random_int(-128, 127)),
    };

    // Rows and segments overlap, as those of a convolution do.
    size_t offsets[MOST_SEGMENTS] = {0};
    for (size_t i = 0; i < segments; i++) {
        offsets[i] = i * 5;
    }
    const bool is_usual = is_float && !is_slim(kernel, weights.element_size);
    const size_t gap = is_usual && length > 0 ? random_size(0, 2) * 40 : 0;
    const size_t count = (row_count - 1) * 3 + (segments - 1) * 5 +
                         fl_round_up(length, is_float ? 1 : kernel->depth_group) * (1 + gap) - gap;
    const char *left = random_left(arithmetic, count, random_int(0, 3) == 0);
    const void *rows[MOST_ROWS];
    for (size_t i = 0; i < row_count; i++) {
        rows[i] = left + i * 3 * (is_float ? sizeof(float) : sizeof(int16_t));
    }

    const size_t padded = fl_max_size(fl_round_up(columns, kernel->columns),
                                      fl_round_up(columns, reference->columns));
    const bool is_dynamic = arithmetic == FL_ARITHMETIC_DYNAMIC;
    fl_epilogue epilogue = random_epilogue();
    if (arithmetic == FL_ARITHMETIC_Q16 && random_int(0, 3)) {
        epilogue.quant = (fl_quant_clamp){random_int(-9, 9), INT16_MIN, INT16_MAX};
    }
    const fl_gemm gemm = {
        .rows = rows,
        .row_count = row_count,
        .segment_offsets = offsets,
        .segment_count = segments,
        .left_gap = gap,
        .column_count = columns,
        .weight_zero_point = weights.zero_point,
        .folded_bits = folded_bits,
        .bias = is_float || is_dynamic ? random_floats(padded, -1, 1, false)
                                       : random_bias(arithmetic, padded),
        .scales = random_floats(padded, 0, arithmetic == FL_ARITHMETIC_Q16 ? 1e-5F : 0.004F,
                                !is_dynamic && random_int(0, 3) == 0),
        .row_scales = is_dynamic ? random_floats(row_count, 0, 0.01F, false) : NULL,
        .output_stride = columns + random_size(0, 2),
        .epilogue = epilogue,
        .adds = is_usual && random_int(0, 1),
        .keeps_sums = arithmetic == FL_ARITHMETIC_Q8 && random_int(0, 3) == 0,
    };
    const size_t results = (row_count - 1) * gemm.output_stride + columns;
    const size_t bytes = results * (gemm.keeps_sums ? sizeof(int32_t) : output_size(arithmetic));
    fl_gemm_weights quickly_packed = weights;
    fl_gemm_init_packing(&quickly_packed, isa);
    const void *got = multiply(kernel, gemm, &quickly_packed, bytes);
    const void *want = multiply(reference, gemm, &weights, bytes);
    if (is_float) {
        expect_close(got, want, results, 1e-7F * (float)(depth + 1), 1e-5F);
    } else {
        expect_same_bytes(got, want, bytes);
    }
}

static void check_staging(const fl_stage_kernels *kernels, const fl_stage_kernels *reference) {
    const size_t count = random_size(0, 100);
    begin_trial("staging %zu elements", count);
    int16_t *got = guarded(count * sizeof *got);
    int16_t *want = guarded(count * sizeof *want);

    const uint8_t *bytes = random_bytes(count);
    const uint8_t flip = (uint8_t)(0x80 * random_int(0, 1));
    const int16_t zero_point = (int16_t)random_int(0, 255);
    kernels->widen(got, bytes, count, flip, zero_point);
    reference->widen(want, bytes, count, flip, zero_point);
    expect_same_bytes(got, want, count * sizeof *got);

    const fl_loop halves = {2, (ptrdiff_t)count, (ptrdiff_t)(count - count / 2)};
    kernels->flip((uint8_t *)got, bytes, count / 2, &halves);
    reference->flip((uint8_t *)want, bytes, count / 2, &halves);
    expect_same_bytes(got, want, count * sizeof *got);

    const float *values = random_floats(count, random_float(-3, 1), 2, random_int(0, 1));
    const fl_clamp range = kernels->find_range(values, count);
    const fl_clamp true_range = reference->find_range(values, count);
    expect_same_bytes(&range, &true_range, sizeof range);

    const fl_quant_clamp steps = {.min = -zero_point, .max = 255 - zero_point};
    const float inverse_scale = random_float(0, 200);
    kernels->quantize(got, values, count, inverse_scale, steps);
    reference->quantize(want, values, count, inverse_scale, steps);
    expect_same_bytes(got, want, count * sizeof *got);

    const size_t rows = random_size(1, MOST_ROWS);
    const bool symmetric = random_int(0, 1);
    float *scales = guarded(rows * sizeof *scales);
    float *true_scales = guarded(rows * sizeof *scales);
    kernels->round_rows(got, scales, values, rows, count / rows, symmetric);
    reference->round_rows(want, true_scales, values, rows, count / rows, symmetric);
    expect_same_bytes(got, want, count * sizeof *got);
    expect_same_bytes(scales, true_scales, rows * sizeof *scales);
}

static void check_byte_rounding(const fl_stage_kernels *kernels,
                                const fl_stage_kernels *reference) {
    const size_t rows = random_size(1, 40);
    const size_t length = random_size(0, random_int(0, 7) ? 40 : 300);
    begin_trial("rounding %zu rows of %zu to bytes", rows, length);
    const float *values = random_floats(rows * length, random_float(-3, 1), 2, random_int(0, 1));
    const bool is_signed = random_int(0, 1);
    const bool symmetric = random_int(0, 1);
    fl_byte_rows both[2];
    for (size_t i = 0; i < FL_COUNT(both); i++) {
        both[i] = (fl_byte_rows){guarded(rows * length), guarded(rows * sizeof(float)),
                                 guarded(rows * sizeof(int32_t)), is_signed};
        (i ? reference : kernels)->round_byte_rows(&both[i], values, rows, length, symmetric);
    }
    expect_same_bytes(both[0].bytes, both[1].bytes, rows * length);
    expect_same_bytes(both[0].scales, both[1].scales, rows * sizeof(float));
    expect_same_bytes(both[0].zero_points, both[1].zero_points, rows * sizeof(int32_t));

    const fl_quant_clamp steps = {random_int(0, 255), 0, 255};
    const float inverse_scale = random_float(0, 200);
    kernels->quantize_bytes(both[0].bytes, values, rows * length, inverse_scale, steps);
    reference->quantize_bytes(both[1].bytes, values, rows * length, inverse_scale, steps);
    expect_same_bytes(both[0].bytes, both[1].bytes, rows * length);
}

void check_gemm(fl_isa isa) {
    fl_gemm_kernels kernels;
    fl_gemm_kernels reference;
    fl_gemm_init(&kernels, isa);
    fl_gemm_init(&reference, FL_ISA_REFERENCE);
    for (fl_arithmetic arithmetic = 0; arithmetic < FL_ARITHMETIC_COUNT; arithmetic++) {
        const fl_gemm_kernel *kernel = &kernels.by_arithmetic[arithmetic];
        for (int i = 0; i < TRIALS && kernel->run != reference.by_arithmetic[arithmetic].run; i++) {
            check_product(kernel, &reference.by_arithmetic[arithmetic], arithmetic, isa);
        }
    }
    fl_slim_kernels slim;
    fl_slim_init(&slim, isa);
    for (size_t i = 0; i < slim.count * TRIALS / 4; i++) {
        check_product(slim.variants[i % slim.count], &reference.by_arithmetic[FL_ARITHMETIC_F32],
                      FL_ARITHMETIC_F32, isa);
    }
    fl_stage_kernels staging;
    fl_stage_kernels reference_staging;
    fl_stage_init(&staging, isa);
    fl_stage_init(&reference_staging, FL_ISA_REFERENCE);
    for (int i = 0; i < TRIALS; i++) {
        check_staging(&staging, &reference_staging);
        check_byte_rounding(&staging, &reference_staging);
    }
}
