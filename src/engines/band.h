// Computing a step a few rows at a time, so that a chain of steps can stay in one core's cache.
//
// The first axis of a tensor counts its images, and the second their rows.

#ifndef FL_ENGINES_BAND_H
#define FL_ENGINES_BAND_H

#include "engines/window.h"

enum { FL_BAND_INPUTS = 8 };

// One past the last input that an output reads.
static inline int64_t fl_window_end(const fl_window *window, size_t output) {
    return fl_window_start(window, output) + (int64_t)(window->size - 1) * window->dilation + 1;
}

// What a step asks of its bands. It starts as the rule of an element-wise op: the inputs that are
// shaped like the output come in rows, and any band will do.
typedef struct fl_band_rule {
    unsigned inputs;      // A bit for each input that comes in rows. The others are read whole.
    fl_window y;          // Which rows of those lie under a row of the output.
    size_t least_rows;    // A lower band would waste time.
    size_t row_multiple;  // Bands start at multiples of this.
    size_t weight_bytes;  // What every band reads besides its rows.
    size_t scratch_bytes;
    const char *kernel;  // These two are for the profile.
    uint64_t multiply_adds;
} fl_band_rule;

// A band is computed on one thread, while others compute theirs, and cannot fail.
typedef struct fl_band {
    size_t image;
    size_t top;  // The rows of the output.
    size_t height;
    size_t first;  // The same in elements.
    size_t count;
    unsigned banded;                     // The `inputs` of the rule.
    size_t input_top;                    // The first row under those that is not padding.
    const void *inputs[FL_BAND_INPUTS];  // At that row, or else the whole tensor.
    void *output;                        // At `top`.
    char *scratch;                       // The thread's own.
} fl_band;

#endif
