// How a window slides along one axis, for convolution and pooling.

#ifndef FL_ENGINES_WINDOW_H
#define FL_ENGINES_WINDOW_H

#include "base/error.h"
#include "tensorflow/lite/c/builtin_op_data.h"

// Tap t of output o reads input o * stride + t * dilation - pad_before, which needs 64 bits.
typedef struct fl_window {
    int32_t input;
    int32_t size;
    int32_t stride;
    int32_t dilation;
    int32_t pad_before;
    int32_t pad_after;
    int32_t output;
} fl_window;

// Along an axis that an op does not have.
#define FL_POINT_WINDOW \
    ((fl_window){.input = 1, .size = 1, .stride = 1, .dilation = 1, .output = 1})

// Sets `output`, and adds what SAME needs to the padding that the window already has.
fl_status fl_window_fit(fl_error *error, fl_window *window, TfLitePadding padding);

static inline int64_t fl_window_start(const fl_window *window, size_t output) {
    return (int64_t)output * window->stride - window->pad_before;
}

// That fall within the input, for any one output.
static inline size_t fl_window_most_taps(const fl_window *window) {
    return (size_t)fl_min_int(window->size, window->input);
}

#endif
