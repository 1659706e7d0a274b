#include "kernels/pooling/pooling.h"

static float pool_window_f32(const fl_pooling_args *args, fl_pooling_function function,
                             fl_pooling_span span, size_t channel) {
    const float *input = args->input;
    float sum = 0;
    float max = -INFINITY;
    for (size_t row = 0; row < args->rows; row++) {
        for (size_t column = 0; column < span.count; column++) {
            const float value = input[fl_pooling_tap(args, span, row, column) + channel];
            sum += function == FL_POOLING_L2 ? value * value : value;
            max = value > max || isnan(value) ? value : max;
        }
    }
    if (function == FL_POOLING_MAX) {
        return max;
    }
    const float mean = sum / (float)(args->rows * span.count);
    return function == FL_POOLING_L2 ? sqrtf(mean) : mean;
}

static void pool_floats(const fl_pooling_args *args, fl_pooling_function function) {
    float *output = args->output;
    for (size_t x = 0; x < args->output_width; x++) {
        const fl_pooling_span span = fl_pooling_columns(args, x);
        for (size_t channel = 0; channel < args->channels; channel++) {
            *output++ = fl_clamp_f32(pool_window_f32(args, function, span, channel), args->clamp);
        }
    }
}

static int64_t load_integer(const void *data, fl_pooling_element element, size_t index) {
    switch (element) {
    case FL_POOLING_S8:
        return ((const int8_t *)data)[index];
    case FL_POOLING_U8:
        return ((const uint8_t *)data)[index];
    default:
        return ((const int16_t *)data)[index];
    }
}

static int64_t pool_window(const fl_pooling_args *args, fl_pooling_function function,
                           fl_pooling_element element, fl_pooling_span span, size_t channel) {
    int64_t sum = 0;
    int64_t max = INT64_MIN;
    for (size_t row = 0; row < args->rows; row++) {
        for (size_t column = 0; column < span.count; column++) {
            const size_t index = fl_pooling_tap(args, span, row, column) + channel;
            const int64_t value = load_integer(args->input, element, index);
            sum += value;
            max = fl_max_int(max, value);
        }
    }
    const int64_t taps = fl_max_int((int64_t)(args->rows * span.count), 1);
    return function == FL_POOLING_MAX ? max : (sum + (sum < 0 ? -taps : taps) / 2) / taps;
}

void fl_pool_integers(const fl_pooling_args *args, fl_pooling_function function,
                      fl_pooling_element element) {
    for (size_t x = 0; x < args->output_width; x++) {
        const fl_pooling_span span = fl_pooling_columns(args, x);
        for (size_t channel = 0; channel < args->channels; channel++) {
            const int64_t pooled = pool_window(args, function, element, span, channel);
            const int64_t result = fl_clamp_int(pooled, args->min, args->max);
            if (element == FL_POOLING_Q16) {
                ((int16_t *)args->output)[x * args->channels + channel] = (int16_t)result;
            } else {
                ((uint8_t *)args->output)[x * args->channels + channel] = (uint8_t)result;
            }
        }
    }
}

static void average_f32(const fl_pooling_args *args) {
    pool_floats(args, FL_POOLING_AVERAGE);
}

static void average_s8(const fl_pooling_args *args) {
    fl_pool_integers(args, FL_POOLING_AVERAGE, FL_POOLING_S8);
}

static void average_u8(const fl_pooling_args *args) {
    fl_pool_integers(args, FL_POOLING_AVERAGE, FL_POOLING_U8);
}

static void average_q16(const fl_pooling_args *args) {
    fl_pool_integers(args, FL_POOLING_AVERAGE, FL_POOLING_Q16);
}

static void max_f32(const fl_pooling_args *args) {
    pool_floats(args, FL_POOLING_MAX);
}

static void max_s8(const fl_pooling_args *args) {
    fl_pool_integers(args, FL_POOLING_MAX, FL_POOLING_S8);
}

static void max_u8(const fl_pooling_args *args) {
    fl_pool_integers(args, FL_POOLING_MAX, FL_POOLING_U8);
}

static void max_q16(const fl_pooling_args *args) {
    fl_pool_integers(args, FL_POOLING_MAX, FL_POOLING_Q16);
}

static void l2_f32(const fl_pooling_args *args) {
    pool_floats(args, FL_POOLING_L2);
}

static float find_max(const fl_pooling_args *args, fl_pooling_span span, size_t channel,
                      int32_t *place) {
    const float *input = (const float *)args->input + channel;
    float max = input[fl_pooling_tap(args, span, 0, 0)];
    *place = fl_pooling_place(args, span, 0, 0);
    for (size_t row = 0; row < args->rows; row++) {
        for (size_t column = 0; column < span.count; column++) {
            const float value = input[fl_pooling_tap(args, span, row, column)];
            if (value > max) {
                max = value;
                *place = fl_pooling_place(args, span, row, column);
            }
        }
    }
    return max;
}

static void argmax_f32(const fl_pooling_args *args) {
    float *output = args->output;
    int32_t *place = args->places;
    for (size_t x = 0; x < args->output_width; x++) {
        const fl_pooling_span span = fl_pooling_columns(args, x);
        for (size_t channel = 0; channel < args->channels; channel++) {
            *output++ = fl_clamp_f32(find_max(args, span, channel, place++), args->clamp);
        }
    }
}

void fl_pooling_init(fl_pooling_kernels *kernels, fl_isa isa) {
    *kernels = (fl_pooling_kernels){
        .rows[FL_POOLING_AVERAGE] = {average_f32, average_s8, average_u8, average_q16},
        .rows[FL_POOLING_MAX] = {max_f32, max_s8, max_u8, max_q16},
        .rows[FL_POOLING_L2] = {l2_f32},
        .argmax_f32 = argmax_f32,
    };
    FL_INIT_VECTORS(fl_pooling_init, isa, kernels);
    if (FL_USES(isa, FL_ISA_AVX2)) {
        fl_pooling_init_q8_avx2(kernels);
    }
    if (FL_USES(isa, FL_ISA_NEON)) {
        fl_pooling_init_q8_neon(kernels);
    }
}
