// Kernels that put activations into the form in which the GEMM multiplies them.

#ifndef FL_KERNELS_STAGE_STAGE_H
#define FL_KERNELS_STAGE_STAGE_H

#include "kernels/blocks/blocks.h"
#include "kernels/clamp.h"
#include "kernels/dispatch.h"

// Rows that are rounded to bytes, each over its own range.
typedef struct fl_byte_rows {
    uint8_t *bytes;
    float *scales;
    int32_t *zero_points;
    bool is_signed;
} fl_byte_rows;

typedef struct fl_stage_kernels {
    // (from ^ flip) - zero_point, with `from` read as uint8.
    void (*widen)(int16_t *to, const uint8_t *from, size_t count, uint8_t flip, int16_t zero_point);
    // The least range that holds 0 and every value but NaN.
    fl_clamp (*find_range)(const float *from, size_t count);
    // from * inverse_scale, rounded and clamped. `steps` has a zero point of 0.
    void (*quantize)(int16_t *to, const float *from, size_t count, float inverse_scale,
                     fl_quant_clamp steps);
    // Quantises each row to 8 bits over its own range, less the zero point.
    void (*round_rows)(int16_t *to, float *scales, const float *from, size_t rows, size_t length,
                       bool symmetric);
    // The same two for bytes, which keep their zero point.
    void (*quantize_bytes)(uint8_t *to, const float *from, size_t count, float inverse_scale,
                           fl_quant_clamp steps);
    void (*round_byte_rows)(const fl_byte_rows *to, const float *from, size_t rows, size_t length,
                            bool symmetric);
    // Makes int8 into uint8, or the reverse, in rows of `count`.
    void (*flip)(uint8_t *to, const uint8_t *from, size_t count, const fl_loop *rows);
} fl_stage_kernels;

void fl_stage_init(fl_stage_kernels *kernels, fl_isa isa);
FL_DECLARE_VECTORS(fl_stage_init, fl_stage_kernels *kernels);

// How a range is spread over 8 bits.
typedef struct fl_stage_grid {
    float scale;
    float inverse_scale;
    fl_quant_clamp steps;  // From the zero point.
} fl_stage_grid;

static inline fl_stage_grid fl_stage_fit(fl_clamp range, bool symmetric) {
    const float reach = -range.min > range.max ? -range.min : range.max;
    const double step = symmetric ? reach / 127.0 : ((double)range.max - range.min) / 255;
    fl_stage_grid grid = {.scale = (float)step, .steps = {.min = -127, .max = 127}};
    grid.inverse_scale = grid.scale > 0 ? 1 / grid.scale : 0;
    if (!symmetric && isnormal(grid.scale)) {
        grid.steps.min = (int32_t)(range.min / step - 0.5);
        grid.steps.max = grid.steps.min + 255;
    }
    return grid;
}

// The same steps, counted from the least value of a byte.
static inline fl_quant_clamp fl_stage_byte_steps(fl_quant_clamp steps, bool is_signed) {
    const int32_t zero_point = (is_signed ? INT8_MIN : 0) - steps.min;
    return (fl_quant_clamp){zero_point, steps.min + zero_point, steps.max + zero_point};
}

// Rounds one row, and returns its scale.
static inline float fl_stage_dynamic(const fl_stage_kernels *kernels, int16_t *to,
                                     const float *from, size_t count, bool symmetric) {
    float scale;
    kernels->round_rows(to, &scale, from, 1, count, symmetric);
    return scale;
}

#endif
