// Kernels of training that treat each channel of a run of pixels on its own.

#ifndef FL_KERNELS_CHANNELS_CHANNELS_H
#define FL_KERNELS_CHANNELS_CHANNELS_H

#include "kernels/clamp.h"
#include "kernels/dispatch.h"

// What a sweep does for each pixel p, to all its channels.
typedef enum fl_sweep_function {
    FL_SWEEP_SPREAD,     // result[p] += y[p] * y_scale
    FL_SWEEP_CORRELATE,  // result[0] += x[p] * y[p]
    // result[0] += y[p] - y_center, and result[1] += (x[p] - x_center) * (y[p] - y_center)
    FL_SWEEP_MOMENTS,
    FL_SWEEP_NORMALIZE,  // result[p] = (x[p] - x_center) * x_scale + offset
    FL_SWEEP_BLEND,      // The same, plus y[p] * y_scale.
    FL_SWEEP_FUNCTIONS,
} fl_sweep_function;

// Only what the function names need be set. The result overlaps nothing else, unless
// a normalised pixel takes the place of one that it is made from.
typedef struct fl_sweep {
    fl_sweep_function function;
    size_t pixels;
    size_t channels;
    const float *x;
    const float *y;  // Its pixels are adjacent.
    float *result;
    size_t x_step;  // From one pixel to the next.
    size_t result_step;

    // One for each channel.
    const float *x_center;
    const float *y_center;
    const float *x_scale;
    const float *y_scale;
    const float *offset;

    const fl_clamp *clamp;  // Optional, for FL_SWEEP_NORMALIZE.
} fl_sweep;

// The gradient of one pooled pixel, on its way back to the pixels under its window.
typedef struct fl_unpooling {
    const size_t *offsets;  // Of those pixels, in both `input` and `result`.
    size_t taps;            // At least one.
    size_t channels;
    const void *input;  // Read only for a maximum.
    const void *gradient;
    void *result;
    bool is_alone;  // No other window has these pixels, so the zeros in `result` need not be read.
} fl_unpooling;

typedef void fl_sweep_kernel(const fl_sweep *sweep);
typedef void fl_unpool_kernel(const fl_unpooling *window);

typedef struct fl_channel_kernels {
    fl_sweep_kernel *sweep;
    fl_unpool_kernel *unpool_average;  // Each pixel gets an equal share.
    fl_unpool_kernel *unpool_max;      // All goes to the first pixel that no later one exceeds.
} fl_channel_kernels;

void fl_channels_init(fl_channel_kernels *kernels, fl_isa isa);
FL_DECLARE_VECTORS(fl_channels_init, fl_channel_kernels *kernels);

#endif
