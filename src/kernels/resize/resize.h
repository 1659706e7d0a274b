// Kernels that interpolate, along a row of pixels and between rows. None fuses a multiply and an
// add, so all instruction sets give the same bits. The linear ones compute a + (b - a) * weight.

#ifndef FL_KERNELS_RESIZE_RESIZE_H
#define FL_KERNELS_RESIZE_RESIZE_H

#include "base/common.h"
#include "kernels/dispatch.h"

// The two pixels, or rows, between which an output lies.
typedef struct fl_resize_tap {
    uint32_t before;
    uint32_t after;
    float weight;  // Of the one after.
} fl_resize_tap;

// The adjacent pixels that an output is a weighted sum of. There may be none.
typedef struct fl_resize_span {
    uint32_t first;
    uint32_t count;
} fl_resize_span;

typedef struct fl_resize_filter {
    const fl_resize_span *spans;
    const float *weights;  // [width, taps]
    size_t taps;
    size_t width;
} fl_resize_filter;

typedef struct fl_resize_kernels {
    // One pixel for each of `width` taps.
    void (*stretch)(float *to, const float *from, const fl_resize_tap *taps, size_t width,
                    size_t channels);
    void (*blend)(float *to, const float *a, const float *b, float weight, size_t count);
    void (*filter)(float *to, const float *from, const fl_resize_filter *filter, size_t channels);
} fl_resize_kernels;

void fl_resize_init(fl_resize_kernels *kernels, fl_isa isa);
FL_DECLARE_VECTORS(fl_resize_init, fl_resize_kernels *kernels);

#endif
