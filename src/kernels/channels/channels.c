#include "kernels/channels/channels.h"

static float normalized(const fl_sweep *sweep, size_t pixel, size_t c) {
    const float x = sweep->x[pixel * sweep->x_step + c];
    return (x - sweep->x_center[c]) * sweep->x_scale[c] + sweep->offset[c];
}

static void sweep_element(const fl_sweep *sweep, size_t pixel, size_t c) {
    const size_t in_x = pixel * sweep->x_step + c;
    const size_t in_y = pixel * sweep->channels + c;
    const size_t in_result = pixel * sweep->result_step + c;
    switch (sweep->function) {
    case FL_SWEEP_SPREAD:
        sweep->result[in_result] += sweep->y[in_y] * sweep->y_scale[c];
        break;
    case FL_SWEEP_CORRELATE:
        sweep->result[c] += sweep->x[in_x] * sweep->y[in_y];
        break;
    case FL_SWEEP_MOMENTS: {
        const float y = sweep->y[in_y] - sweep->y_center[c];
        sweep->result[c] += y;
        sweep->result[sweep->result_step + c] += (sweep->x[in_x] - sweep->x_center[c]) * y;
        break;
    }
    case FL_SWEEP_NORMALIZE:
        sweep->result[in_result] =
            fl_clamp_f32(normalized(sweep, pixel, c), sweep->clamp ? *sweep->clamp : FL_NO_CLAMP);
        break;
    default:
        sweep->result[in_result] = normalized(sweep, pixel, c) + sweep->y[in_y] * sweep->y_scale[c];
    }
}

static void sweep_pixels(const fl_sweep *sweep) {
    for (size_t pixel = 0; pixel < sweep->pixels; pixel++) {
        for (size_t c = 0; c < sweep->channels; c++) {
            sweep_element(sweep, pixel, c);
        }
    }
}

static void unpool_average(const fl_unpooling *window) {
    const float *gradient = window->gradient;
    float *result = window->result;
    const float share = 1 / (float)window->taps;
    for (size_t tap = 0; tap < window->taps; tap++) {
        for (size_t c = 0; c < window->channels; c++) {
            result[window->offsets[tap] + c] += gradient[c] * share;
        }
    }
}

static void unpool_max(const fl_unpooling *window) {
    const float *input = window->input;
    for (size_t c = 0; c < window->channels; c++) {
        size_t best = window->offsets[0] + c;
        for (size_t tap = 1; tap < window->taps; tap++) {
            const size_t at = window->offsets[tap] + c;
            best = input[at] > input[best] ? at : best;
        }
        ((float *)window->result)[best] += ((const float *)window->gradient)[c];
    }
}

void fl_channels_init(fl_channel_kernels *kernels, fl_isa isa) {
    *kernels = (fl_channel_kernels){sweep_pixels, unpool_average, unpool_max};
    FL_INIT_VECTORS(fl_channels_init, isa, kernels);
}
