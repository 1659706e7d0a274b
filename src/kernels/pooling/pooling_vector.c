#include "kernels/pooling/pooling.h"
#include "kernels/vector_math.h"

enum { MOST_VECTORS = 4 };

FL_ALWAYS_INLINE fl_floats fold(fl_pooling_function function, fl_floats result, fl_floats value) {
    if (function == FL_POOLING_MAX) {
        return fl_at_least(result, value);
    }
    return result + (function == FL_POOLING_L2 ? value * value : value);
}

FL_ALWAYS_INLINE void fold_taps(const fl_pooling_args *args, fl_pooling_function function,
                                fl_floats *results, const float *corner, size_t rows,
                                size_t columns, size_t vectors, size_t lanes) {
    // Kept apart, NaN does not lengthen the chain from one tap to the next.
    fl_int32s nans[MOST_VECTORS] = {{0}};
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < columns; column++) {
            const float *input = corner + (row * args->width + column) * args->channels;
            FL_UNROLL
            for (size_t k = 0; k < vectors; k++) {
                const fl_floats values = fl_load_lanes(input + k * FL_LANES, lanes);
                results[k] = fold(function, results[k], values);
                nans[k] |= fl_is_nan(values);
            }
        }
    }
    FL_UNROLL
    for (size_t k = 0; k < vectors; k++) {
        if (function == FL_POOLING_MAX) {
            results[k] = (fl_floats)((fl_int32s)results[k] | nans[k]);
        }
    }
}

// Pools `vectors` vectors of channels from `channel` on, of which each has `lanes` in use.
FL_ALWAYS_INLINE void pool_channels(const fl_pooling_args *args, fl_pooling_function function,
                                    size_t x, size_t channel, size_t vectors, size_t lanes) {
    const fl_pooling_span span = fl_pooling_columns(args, x);
    fl_floats results[MOST_VECTORS];
    FL_UNROLL
    for (size_t k = 0; k < vectors; k++) {
        results[k] = fl_splat(function == FL_POOLING_MAX ? -INFINITY : 0);
    }
    const float *corner = (const float *)args->input + fl_pooling_tap(args, span, 0, 0) + channel;
    // The commonest window is spared its loops.
    if (function == FL_POOLING_MAX && args->rows == 2 && span.count == 2) {
        fold_taps(args, function, results, corner, 2, 2, vectors, lanes);
    } else {
        fold_taps(args, function, results, corner, args->rows, span.count, vectors, lanes);
    }
    float *output = (float *)args->output + x * args->channels + channel;
    FL_UNROLL
    for (size_t k = 0; k < vectors; k++) {
        if (function != FL_POOLING_MAX) {
            results[k] /= (float)(int64_t)(args->rows * span.count);
        }
        if (function == FL_POOLING_L2) {
            results[k] = fl_sqrt(results[k]);
        }
        fl_store_part(output + k * FL_LANES, fl_clamp_floats(results[k], args->clamp), lanes);
    }
}

FL_ALWAYS_INLINE void pool_row(const fl_pooling_args *shared, fl_pooling_function function) {
    enum { MOST_CHANNELS = MOST_VECTORS * FL_LANES };
    // A copy, which the stores cannot alias.
    const fl_pooling_args args = *shared;
    for (size_t x = 0; x < args.output_width; x++) {
        size_t channel = 0;
        for (; channel + MOST_CHANNELS <= args.channels; channel += MOST_CHANNELS) {
            pool_channels(&args, function, x, channel, MOST_VECTORS, FL_LANES);
        }
        for (; channel + FL_LANES <= args.channels; channel += FL_LANES) {
            pool_channels(&args, function, x, channel, 1, FL_LANES);
        }
        if (channel < args.channels) {
            pool_channels(&args, function, x, channel, 1, args.channels % FL_LANES);
        }
    }
}

static void average(const fl_pooling_args *args) {
    pool_row(args, FL_POOLING_AVERAGE);
}

static void max(const fl_pooling_args *args) {
    pool_row(args, FL_POOLING_MAX);
}

static void l2(const fl_pooling_args *args) {
    pool_row(args, FL_POOLING_L2);
}

FL_ALWAYS_INLINE void find_maxima(const fl_pooling_args *args, size_t x, size_t channel,
                                  size_t lanes) {
    const fl_pooling_span span = fl_pooling_columns(args, x);
    const float *input = (const float *)args->input + channel;
    fl_floats maxima = fl_load_lanes(input + fl_pooling_tap(args, span, 0, 0), lanes);
    fl_int32s places = (fl_int32s){0} + fl_pooling_place(args, span, 0, 0);
    for (size_t row = 0; row < args->rows; row++) {
        for (size_t column = row == 0; column < span.count; column++) {
            const fl_floats value =
                fl_load_lanes(input + fl_pooling_tap(args, span, row, column), lanes);
            const fl_int32s wins = value > maxima;
            maxima = fl_select(wins, value, maxima);
            places = (wins & fl_pooling_place(args, span, row, column)) | (~wins & places);
        }
    }
    const size_t first = x * args->channels + channel;
    fl_store_part((float *)args->output + first, fl_clamp_floats(maxima, args->clamp), lanes);
    fl_store_bytes(args->places + first, &places, lanes * sizeof(int32_t), sizeof places);
}

static void argmax(const fl_pooling_args *shared) {
    const fl_pooling_args args = *shared;
    for (size_t x = 0; x < args.output_width; x++) {
        size_t channel = 0;
        for (; channel + FL_LANES <= args.channels; channel += FL_LANES) {
            find_maxima(&args, x, channel, FL_LANES);
        }
        if (channel < args.channels) {
            find_maxima(&args, x, channel, args.channels % FL_LANES);
        }
    }
}

void FL_VECTOR_NAME(fl_pooling_init)(fl_pooling_kernels *kernels) {
    kernels->rows[FL_POOLING_AVERAGE][FL_POOLING_F32] = average;
    kernels->rows[FL_POOLING_MAX][FL_POOLING_F32] = max;
    kernels->rows[FL_POOLING_L2][FL_POOLING_F32] = l2;
    kernels->argmax_f32 = argmax;
}
