// The ways to compute a piece of a layer.

#ifndef FL_ENGINES_LAYER_DRIVERS_H
#define FL_ENGINES_LAYER_DRIVERS_H

#include "engines/layer/layer.h"

// No tensor is empty, and the channels come last.
typedef struct fl_layer_driver {
    fl_status (*plan)(fl_env *env, fl_layer_plan *plan, const fl_tensor parts[]);  // Optional.
    fl_status (*run)(fl_env *env, fl_layer_plan *plan, const fl_tensor parts[]);
    bool adds;  // To the result, which starts as zeros.
} fl_layer_driver;

// For float32. The first two take one group, and the third a plane with a group for each channel of
// both the input and the output. A pointwise layer has windows of one pixel that skip none.
extern const fl_layer_driver fl_pointwise_driver;
extern const fl_layer_driver fl_filter_gradient_driver;
extern const fl_layer_driver fl_depthwise_gradient_driver;

// For any layer of float64 or int32.
extern const fl_layer_driver fl_direct_driver;

static inline size_t fl_layer_taps(const fl_layer *layer) {
    const fl_window *windows = layer->windows;
    return (size_t)windows[FL_LAYER_Z].size * (size_t)windows[FL_LAYER_Y].size *
           (size_t)windows[FL_LAYER_X].size;
}

// The outputs for which one tap lies within the input, and where it lies for the first of them.
typedef struct fl_tap_reach {
    size_t output;
    size_t count;
    size_t input;
} fl_tap_reach;

static inline fl_tap_reach fl_reach_of_tap(const fl_window *window, size_t tap) {
    const int64_t start = fl_window_start(window, 0) + (int64_t)tap * window->dilation;
    const size_t stride = (size_t)window->stride;
    const size_t first = fl_divide_up((size_t)fl_max_int(-start, 0), stride);
    const size_t end = fl_min_size(
        fl_divide_up((size_t)fl_max_int(window->input - start, 0), stride), (size_t)window->output);
    return (fl_tap_reach){first, end > first ? end - first : 0,
                          (size_t)(start + (int64_t)(first * stride))};
}

#endif
