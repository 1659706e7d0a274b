#include "kernels/stage/stage.h"

static void widen(int16_t *to, const uint8_t *from, size_t count, uint8_t flip,
                  int16_t zero_point) {
    for (size_t i = 0; i < count; i++) {
        to[i] = (int16_t)((from[i] ^ flip) - zero_point);
    }
}

static fl_clamp find_range(const float *from, size_t count) {
    fl_clamp range = {0, 0};
    for (size_t i = 0; i < count; i++) {
        range.min = from[i] < range.min ? from[i] : range.min;
        range.max = from[i] > range.max ? from[i] : range.max;
    }
    return range;
}

static void quantize(int16_t *to, const float *from, size_t count, float inverse_scale,
                     fl_quant_clamp steps) {
    for (size_t i = 0; i < count; i++) {
        to[i] = (int16_t)fl_round_quantized(from[i] * inverse_scale, steps);
    }
}

static void round_rows(int16_t *to, float *scales, const float *from, size_t rows, size_t length,
                       bool symmetric) {
    for (size_t row = 0; row < rows; row++, to += length, from += length) {
        const fl_stage_grid grid = fl_stage_fit(find_range(from, length), symmetric);
        quantize(to, from, length, grid.inverse_scale, grid.steps);
        scales[row] = grid.scale;
    }
}

static void quantize_bytes(uint8_t *to, const float *from, size_t count, float inverse_scale,
                           fl_quant_clamp steps) {
    for (size_t i = 0; i < count; i++) {
        to[i] = (uint8_t)fl_round_quantized(from[i] * inverse_scale, steps);
    }
}

static void round_byte_rows(const fl_byte_rows *to, const float *from, size_t rows, size_t length,
                            bool symmetric) {
    for (size_t row = 0; row < rows; row++, from += length) {
        const fl_stage_grid grid = fl_stage_fit(find_range(from, length), symmetric);
        const fl_quant_clamp steps = fl_stage_byte_steps(grid.steps, to->is_signed);
        quantize_bytes(to->bytes + row * length, from, length, grid.inverse_scale, steps);
        to->scales[row] = grid.scale;
        to->zero_points[row] = steps.zero_point;
    }
}

static void flip_signs(uint8_t *to, const uint8_t *from, size_t count, const fl_loop *rows) {
    for (size_t row = 0; row < rows->count; row++, to += rows->to_step, from += rows->from_step) {
        for (size_t i = 0; i < count; i++) {
            to[i] = from[i] ^ 0x80;
        }
    }
}

void fl_stage_init(fl_stage_kernels *kernels, fl_isa isa) {
    *kernels = (fl_stage_kernels){widen,          find_range,      quantize,  round_rows,
                                  quantize_bytes, round_byte_rows, flip_signs};
    FL_INIT_VECTORS(fl_stage_init, isa, kernels);
}
