// Visits every window of every channel, one element at a time. It serves the seldom used ops, in
// any real type and with up to three axes.

#ifndef FL_OPS_REDUCE_WALK_H
#define FL_OPS_REDUCE_WALK_H

#include "engines/window.h"
#include "graph/op.h"

enum { FL_WALK_AXES = 3 };

// Over [images, the three axes, channels].
typedef struct fl_walk {
    size_t images;
    size_t channels;
    fl_window axes[FL_WALK_AXES];
} fl_walk;

// An element under a window, and its place in a filter of [the three sizes, channels].
typedef struct fl_tap {
    size_t input;
    size_t filter;
} fl_tap;

// The taps that are not in the padding, in order, and the element of the result that they make.
typedef struct fl_visit {
    const fl_tap *taps;
    size_t count;
    size_t pooled;
} fl_visit;

// An element in its wide type, so that no integer loses bits.
typedef union fl_wide {
    double real;
    int64_t integer;
    uint64_t bits;
} fl_wide;

fl_wide fl_wide_at(const fl_tensor *tensor, size_t index);

// Adds to `sums`, which start at zero and end as the elements of output 0.
typedef void fl_visitor(const fl_call *call, const fl_visit *visit, fl_wide *sums);

fl_status fl_walk_windows(fl_call *call, const fl_walk *walk, fl_visitor *visitor);

#endif
