// The reference kernel, with one channel to a block, and the choice among the variants.

#include "kernels/depthwise/variants.h"

static float convolve_f32(const fl_depthwise_row *row, const fl_depthwise_walk *walk, size_t x,
                          size_t channel, const float *block) {
    float sum = *block++;
    for (size_t y = 0; y < row->shape.window_height; y++) {
        for (size_t tap = 0; tap < row->shape.window_width; tap++, block++) {
            const size_t place = fl_depthwise_place(walk, x, tap);
            if (place < walk->input_length) {
                sum += ((const float *)walk->inputs[y])[place + channel] * *block;
            }
        }
    }
    return sum;
}

static int32_t read_integer(const fl_depthwise_row *row, const void *input, size_t at) {
    if (row->shape.arithmetic == FL_ARITHMETIC_Q16) {
        return ((const int16_t *)input)[at];
    }
    return row->epilogue.is_unsigned ? ((const uint8_t *)input)[at] : ((const int8_t *)input)[at];
}

static uint64_t convolve_integer(const fl_depthwise_row *row, const fl_depthwise_walk *walk,
                                 size_t x, size_t channel, const int16_t *weights) {
    int64_t sum = 0;
    for (size_t y = 0; y < row->shape.window_height; y++) {
        for (size_t tap = 0; tap < row->shape.window_width; tap++) {
            const size_t place = fl_depthwise_place(walk, x, tap);
            const int64_t value = place < walk->input_length
                                      ? read_integer(row, walk->inputs[y], place + channel)
                                      : row->input_zero_point;
            sum += value * *weights++;
        }
    }
    return (uint64_t)sum;
}

static void compute_output(const fl_depthwise_row *row, const fl_depthwise_walk *walk, size_t x,
                           size_t channel) {
    const fl_arithmetic arithmetic = row->shape.arithmetic;
    const void *block = (const char *)row->blocks + channel * row->block_bytes;
    const size_t at = x * walk->output_step + channel;
    if (arithmetic == FL_ARITHMETIC_F32) {
        ((float *)walk->outputs[0])[at] =
            fl_clamp_f32(convolve_f32(row, walk, x, channel, block), row->epilogue.clamp);
        return;
    }
    const float *scale = (const float *)((const char *)block + fl_bias_size(arithmetic));
    const uint64_t sum = convolve_integer(row, walk, x, channel, (const int16_t *)(scale + 1));
    if (arithmetic == FL_ARITHMETIC_Q16) {
        ((int16_t *)walk->outputs[0])[at] =
            fl_requantize_q16(sum + *(const uint64_t *)block, *scale, &row->epilogue);
    } else {
        ((uint8_t *)walk->outputs[0])[at] =
            fl_requantize_q8((uint32_t)sum + *(const uint32_t *)block, *scale, &row->epilogue);
    }
}

static void depthwise_c(const fl_depthwise_row *row, const fl_depthwise_walk *walk) {
    for (size_t x = 0; x < walk->count; x++) {
        for (size_t channel = 0; channel < walk->channels; channel++) {
            compute_output(row, walk, x, channel);
        }
    }
}

static bool is_better(const fl_depthwise_kernel *candidate, const fl_depthwise_kernel *kernel,
                      const fl_depthwise_shape *shape) {
    if (candidate->channels > shape->channels) {
        // It would need staging. With a stride, the lanes past one pixel are wasted too.
        const bool is_staged = kernel->channels > shape->channels;
        return candidate->square == 0 &&
               (kernel->channels == 1 || (is_staged && shape->stride == 1));
    }
    return candidate->square == 0 ||
           (shape->window_height == candidate->square && shape->window_width == candidate->square &&
            shape->stride == candidate->stride && (shape->stride == 1 || shape->dilation == 1));
}

void fl_depthwise_prefer(fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape,
                         const fl_depthwise_kernel *candidates, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (is_better(&candidates[i], kernel, shape)) {
            *kernel = candidates[i];
            return;
        }
    }
}

void fl_depthwise_init(fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape, fl_isa isa) {
    const bool is_float = shape->arithmetic == FL_ARITHMETIC_F32;
    *kernel = (fl_depthwise_kernel){depthwise_c, 1, 1, .name = "depthwise_c"};
    if (shape->channels == 0) {
        return;
    }
    if (is_float) {
        FL_INIT_VECTORS(fl_depthwise_init, isa, kernel, shape);
    } else if (FL_USES(isa, FL_ISA_AVX512VNNI) && shape->arithmetic == FL_ARITHMETIC_Q8) {
        fl_depthwise_init_q8_avx512vnni(kernel, shape);
    } else if (FL_USES(isa, FL_ISA_AVX2)) {
        fl_depthwise_init_q8_avx2(kernel, shape);
    } else if (FL_USES(isa, FL_ISA_NEON)) {
        fl_depthwise_init_q8_neon(kernel, shape);
    }
}
