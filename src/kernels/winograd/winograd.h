// Winograd's convolution, for square windows with a stride of 1.
//
// A patch of 6 by 6 input pixels yields a tile of outputs: 4 by 4 for a window of 3 by 3. The patch
// and the window are each transformed into 36 points, like points are multiplied and summed over
// the depth, and the 36 sums are transformed into the tile. That is 36 products in place of 144.
//
// Transformed inputs and weights are floats, or else int16. Integer results are exact.

#ifndef FL_KERNELS_WINOGRAD_WINOGRAD_H
#define FL_KERNELS_WINOGRAD_WINOGRAD_H

#include "kernels/arithmetic.h"
#include "kernels/dispatch.h"

enum {
    FL_WINOGRAD_SIDE = 6,
    FL_WINOGRAD_POINTS = FL_WINOGRAD_SIDE * FL_WINOGRAD_SIDE,
    FL_WINOGRAD_LEAST_TAPS = 3,  // Along each axis.
    FL_WINOGRAD_MOST_TAPS = 5,
    FL_WINOGRAD_MOST_OUTPUTS = FL_WINOGRAD_SIDE + 1 - FL_WINOGRAD_LEAST_TAPS,
    FL_WINOGRAD_MOST_PIXELS = FL_WINOGRAD_MOST_OUTPUTS * FL_WINOGRAD_MOST_OUTPUTS,
    FL_WINOGRAD_ROWS = 6,      // The most tiles in one product.
    FL_WINOGRAD_FEW_ROWS = 4,  // These two are for multiply_window.
    FL_WINOGRAD_FEW_DEPTH = 64,
    // Integer sums wrap around, and come out 64 times too large. So they are exact below this.
    FL_WINOGRAD_SUM_LIMIT = 1 << 25,
};

// Floats are evaluated at 0, at infinity and at plus and minus these, which keeps the error to a
// quarter of what it is with the 1 and 2 that integers use.
#define FL_WINOGRAD_NEAR 0.625F
#define FL_WINOGRAD_FAR 1.5F

// The side of a tile.
static inline size_t fl_winograd_outputs(size_t taps) {
    return FL_WINOGRAD_SIDE + 1 - taps;
}

// How deep an integer sum is sure to be exact. 0 if the transformed weights may not fit in int16.
static inline size_t fl_winograd_exact_depth(size_t taps, int32_t weight_zero_point) {
    const size_t weight = 128 + (size_t)fl_max_int(weight_zero_point, -weight_zero_point - 1);
    const size_t gain = ((size_t)1 << taps) - 1;
    return weight * gain * gain > INT16_MAX ? 0
                                            : FL_WINOGRAD_SUM_LIMIT / (taps * taps * weight * 255);
}

typedef enum fl_winograd_source {
    FL_WINOGRAD_FLOATS,
    FL_WINOGRAD_INT8,
    FL_WINOGRAD_UINT8,
    FL_WINOGRAD_INT16,  // No further than 255 from the zero point.
} fl_winograd_source;

typedef struct fl_winograd_patch {
    const char *pixels[FL_WINOGRAD_POINTS];
    fl_winograd_source source;
    int32_t zero_point;
} fl_winograd_patch;

// Part of the depth of a panel that is packed for the GEMM: floats, or else int8.
typedef struct fl_winograd_window {
    const char *data;
    size_t tap_step;  // In bytes.
    size_t taps;
    int32_t zero_point;
} fl_winograd_window;

// The transformed weights of a point are a panel. A cache line parts it from the next, or they
// would all fall in the same sets of the cache.
static inline size_t fl_winograd_point_step(size_t depth, size_t columns, size_t element_size) {
    return depth * columns * element_size + FL_CACHE_LINE;
}

// Lines that are fetched while products are computed: one from each row in turn. They may lie past
// any buffer.
typedef struct fl_winograd_fetch {
    const char *data;
    size_t offset;  // Of the next line.
    size_t row_step;
    size_t end;  // Of the rows.
    size_t lines_per_point;
} fl_winograd_fetch;

typedef struct fl_winograd_product {
    const void *inputs;  // For each tile and each point, `input_step` elements.
    size_t input_step;
    size_t tile_count;
    const void *weights;
    size_t depth;  // A multiple of the kernel's depth_group.
    size_t column_count;
    void *sums;  // For each tile and each point, a row of the kernel's columns: floats, or int32.
    bool adds;   // To what the sums hold.
    fl_winograd_fetch *fetch;
} fl_winograd_product;

typedef struct fl_winograd_tile {
    const void *sums;
    size_t taps;
    size_t height;  // These three say how much of it is stored.
    size_t width;
    size_t column_count;
    char *output;
    size_t row_step;  // In bytes.
    size_t pixel_step;
    const void *bias;  // Both are padded to a whole panel.
    const float *scales;
    const float *input_scale;  // NULL except in FL_ARITHMETIC_DYNAMIC.
    fl_epilogue epilogue;

    // Integer sums that are too deep to be exact come in several passes, which add up here. It has
    // a row of the kernel's columns for each pixel of the largest tile.
    uint32_t *totals;
    bool is_first_pass;
    bool is_last_pass;
} fl_winograd_tile;

typedef struct fl_winograd_kernel {
    // Gives each point the `depth` channels from `first` on. That is a multiple of `channels`.
    void (*transform_input)(void *to, const fl_winograd_patch *patch, size_t first, size_t depth);
    void (*transform_weights)(void *to, const fl_winograd_window *window, size_t depth);
    void (*multiply)(const fl_winograd_product *product);
    // False if a float was not finite, which may have spoilt the rest of the tile.
    bool (*transform_output)(const fl_winograd_tile *tile);
    size_t wide_taps;  // The one size of window that it takes besides the least.
    size_t channels;
    size_t columns;  // These two describe the panels.
    size_t depth_group;
    const char *name;

    // Optional. For so few tiles that storing the transformed weights would take longer than using
    // them, it transforms the least window in registers. The depth and the input step are
    // FL_WINOGRAD_FEW_DEPTH, and what it fetches is the next window.
    void (*multiply_window)(const fl_winograd_product *product, const fl_winograd_window *window);
} fl_winograd_kernel;

typedef struct fl_winograd_kernels {
    fl_winograd_kernel floats;
    fl_winograd_kernel integers;
} fl_winograd_kernels;

void fl_winograd_init(fl_winograd_kernels *kernels, fl_isa isa);
FL_DECLARE_VECTORS(fl_winograd_init, fl_winograd_kernels *kernels);
void fl_winograd_init_q8_avx2(fl_winograd_kernels *kernels);

#endif
