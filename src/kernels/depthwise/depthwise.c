// The reference kernels, with one channel to a block, and the choice among the variants.

#include "kernels/depthwise/depthwise.h"

static const void *block_of(const fl_depthwise_row *row, size_t channel) {
    return (const char *)row->blocks + channel * row->block_bytes;
}

static float convolve_f32(const fl_depthwise_row *row, size_t x, size_t channel) {
    const fl_depthwise_shape *shape = &row->shape;
    const float *block = block_of(row, channel);
    float sum = *block++;
    for (size_t y = 0; y < shape->window_height; y++) {
        for (size_t tap = 0; tap < shape->window_width; tap++, block++) {
            const size_t column = fl_depthwise_column(row, x, tap);
            if (column < row->input_width) {
                sum += ((const float *)row->inputs[y])[column * shape->channels + channel] * *block;
            }
        }
    }
    return sum;
}

static void depthwise_f32(const fl_depthwise_row *row) {
    float *output = row->output;
    for (size_t x = 0; x < row->output_width; x++) {
        for (size_t channel = 0; channel < row->shape.channels; channel++) {
            *output++ = fl_clamp_f32(convolve_f32(row, x, channel), row->epilogue.clamp);
        }
    }
}

static int32_t read_integer(const fl_depthwise_row *row, size_t y, size_t column, size_t channel) {
    const size_t at = column * row->shape.channels + channel;
    if (column >= row->input_width) {
        return row->input_zero_point;
    }
    if (row->shape.arithmetic == FL_ARITHMETIC_Q16) {
        return ((const int16_t *)row->inputs[y])[at];
    }
    return row->epilogue.is_unsigned ? ((const uint8_t *)row->inputs[y])[at]
                                     : ((const int8_t *)row->inputs[y])[at];
}

static uint64_t convolve_integer(const fl_depthwise_row *row, size_t x, size_t channel,
                                 const int16_t *weights) {
    int64_t sum = 0;
    for (size_t y = 0; y < row->shape.window_height; y++) {
        for (size_t tap = 0; tap < row->shape.window_width; tap++) {
            sum += (int64_t)read_integer(row, y, fl_depthwise_column(row, x, tap), channel) *
                   *weights++;
        }
    }
    return (uint64_t)sum;
}

static void depthwise_integer(const fl_depthwise_row *row) {
    const fl_arithmetic arithmetic = row->shape.arithmetic;
    for (size_t x = 0; x < row->output_width; x++) {
        for (size_t channel = 0; channel < row->shape.channels; channel++) {
            const void *bias = block_of(row, channel);
            const float *scale = (const float *)((const char *)bias + fl_bias_size(arithmetic));
            const uint64_t sum = convolve_integer(row, x, channel, (const int16_t *)(scale + 1));
            const size_t at = x * row->shape.channels + channel;
            if (arithmetic == FL_ARITHMETIC_Q16) {
                ((int16_t *)row->output)[at] =
                    fl_requantize_q16(sum + *(const uint64_t *)bias, *scale, &row->epilogue);
            } else {
                ((uint8_t *)row->output)[at] = fl_requantize_q8(
                    (uint32_t)sum + *(const uint32_t *)bias, *scale, &row->epilogue);
            }
        }
    }
}

void fl_depthwise_prefer(fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape,
                         const fl_depthwise_kernel *candidates, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const fl_depthwise_kernel *candidate = &candidates[i];
        const bool same_window = shape->window_height == candidate->square &&
                                 shape->window_width == candidate->square &&
                                 shape->stride == candidate->stride && shape->dilation == 1;
        if (candidate->channels <= shape->channels && (candidate->square == 0 || same_window)) {
            *kernel = *candidate;
            return;
        }
    }
}

void fl_depthwise_init(fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape, fl_isa isa) {
    const bool is_float = shape->arithmetic == FL_ARITHMETIC_F32;
    *kernel = (fl_depthwise_kernel){is_float ? depthwise_f32 : depthwise_integer, 1, 1, 1,
                                    .name = "depthwise_c"};
    if (is_float && (isa & FL_ISA_V128)) {
        fl_depthwise_init_v128(kernel, shape);
    }
#if defined(__x86_64__)
    if (is_float && (isa & FL_ISA_AVX2)) {
        fl_depthwise_init_avx2(kernel, shape);
    }
    if (shape->arithmetic == FL_ARITHMETIC_Q8 && (isa & FL_ISA_AVX2)) {
        fl_depthwise_init_q8_avx2(kernel, shape);
    }
#endif
}
