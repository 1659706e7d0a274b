// How the integer kernels cut up a walk.
//
// The sums of a stretch of outputs are all finished before any is narrowed. Narrowing is a long
// chain of dependent steps, which would otherwise fill the scheduler and hold up the products.

#ifndef FL_KERNELS_DEPTHWISE_STRETCH_H
#define FL_KERNELS_DEPTHWISE_STRETCH_H

#include "kernels/depthwise/variants.h"

enum { FL_LONGEST_STRETCH = 64 };

// Some outputs of one block of channels.
typedef struct fl_stretch {
    const fl_depthwise_row *row;
    const fl_depthwise_walk *walk;
    const void *block;
    size_t channel;
    size_t first;
    size_t count;
} fl_stretch;

// The taps of a window in their own order.
typedef struct fl_tap_cursor {
    const void *const *input;
    size_t place;
    size_t left;  // In its row.
} fl_tap_cursor;

// `first` is the place under the first tap.
FL_ALWAYS_INLINE fl_tap_cursor fl_next_tap(const fl_stretch *part, fl_tap_cursor tap,
                                           size_t first) {
    if (tap.left > 1) {
        return (fl_tap_cursor){tap.input, tap.place + part->walk->tap_step, tap.left - 1};
    }
    return (fl_tap_cursor){tap.input + 1, first, part->row->shape.window_width};
}

#endif
