// Kernels that pool one row of an NHWC image.

#ifndef FL_KERNELS_POOLING_POOLING_H
#define FL_KERNELS_POOLING_POOLING_H

#include "kernels/clamp.h"
#include "kernels/dispatch.h"

// A maximum keeps NaN. An average of integers is exact, and rounds halves away from zero.
typedef enum fl_pooling_function {
    FL_POOLING_AVERAGE,
    FL_POOLING_MAX,
    FL_POOLING_L2,  // The root of the mean square, of floats alone.
    FL_POOLING_FUNCTIONS,
} fl_pooling_function;

typedef enum fl_pooling_element {
    FL_POOLING_F32,
    FL_POOLING_S8,
    FL_POOLING_U8,
    FL_POOLING_Q16,
    FL_POOLING_ELEMENTS,
} fl_pooling_element;

// Every window covers at least one pixel, and only those that it covers are visited.
typedef struct fl_pooling_args {
    const void *input;  // [rows, width, channels]: the rows that the windows cover.
    void *output;       // [output_width, channels]
    size_t rows;
    size_t width;
    size_t channels;
    size_t output_width;
    size_t window;
    size_t stride;
    size_t padding;  // On the left.
    fl_clamp clamp;  // Of floats.
    int32_t min;     // Of integers, within their type.
    int32_t max;
    int32_t *places;  // Of the maxima, shaped like the output, and numbered by fl_pooling_place.
    size_t place_step;
} fl_pooling_args;

typedef void fl_pooling_kernel(const fl_pooling_args *args);

typedef struct fl_pooling_kernels {
    fl_pooling_kernel *rows[FL_POOLING_FUNCTIONS][FL_POOLING_ELEMENTS];
    // Also fills `places`. As in TensorFlow, only a greater value displaces the window's first.
    fl_pooling_kernel *argmax_f32;
} fl_pooling_kernels;

void fl_pooling_init(fl_pooling_kernels *kernels, fl_isa isa);
FL_DECLARE_VECTORS(fl_pooling_init, fl_pooling_kernels *kernels);
void fl_pooling_init_q8_avx2(fl_pooling_kernels *kernels);
void fl_pooling_init_q8_neon(fl_pooling_kernels *kernels);

// The reference for integers, which tuned kernels use for the shapes that they do not suit.
void fl_pool_integers(const fl_pooling_args *args, fl_pooling_function function,
                      fl_pooling_element element);

// The columns of the input that one window covers.
typedef struct fl_pooling_span {
    size_t first;
    size_t count;
} fl_pooling_span;

static inline fl_pooling_span fl_pooling_columns(const fl_pooling_args *args, size_t x) {
    const size_t start = x * args->stride;
    const size_t first = fl_max_size(start, args->padding) - args->padding;
    const size_t end = fl_min_size(start + args->window - args->padding, args->width);
    return (fl_pooling_span){first, end - first};
}

// Where a pixel of the window starts in the input, in elements.
static inline size_t fl_pooling_tap(const fl_pooling_args *args, fl_pooling_span span, size_t row,
                                    size_t column) {
    return (row * args->width + span.first + column) * args->channels;
}

static inline int32_t fl_pooling_place(const fl_pooling_args *args, fl_pooling_span span,
                                       size_t row, size_t column) {
    return (int32_t)(row * args->place_step + span.first + column);
}

#endif
