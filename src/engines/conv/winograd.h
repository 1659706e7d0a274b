// What the plan of a Winograd convolution shares with its driver.

#ifndef FL_ENGINES_CONV_WINOGRAD_H
#define FL_ENGINES_CONV_WINOGRAD_H

#include "engines/conv/drivers.h"

enum { FL_MOST_BLOCK_TILES = 60 };

// Where a tile lies in the output, and how much of it is inside.
typedef struct fl_tile_place {
    size_t image;
    size_t top;
    size_t left;
    size_t height;
    size_t width;
} fl_tile_place;

// The head of a thread's scratch.
typedef struct fl_winograd_space {
    size_t block;  // Whose inputs are transformed. SIZE_MAX for none.
    size_t tile_count;
    fl_tile_place places[FL_MOST_BLOCK_TILES];
} fl_winograd_space;

// The pixels of a tile are a dilation apart, so that many tiles interleave to cover this length.
static inline size_t fl_tile_period(const fl_window *window) {
    return fl_winograd_outputs((size_t)window->size) * (size_t)window->dilation;
}

// The tiles that begin among the first `outputs` of an axis.
static inline size_t fl_count_tiles(const fl_window *window, size_t outputs) {
    const size_t period = fl_tile_period(window);
    const size_t dilation = (size_t)window->dilation;
    return outputs / period * dilation + fl_min_size(outputs % period, dilation);
}

// The transformed weights of one chunk of one panel.
static inline size_t fl_winograd_chunk_bytes(const fl_conv *conv) {
    const fl_winograd_plan *plan = &conv->winograd;
    return FL_WINOGRAD_POINTS *
           fl_winograd_point_step(plan->chunk_depth, plan->kernel.columns, fl_conv_left_size(conv));
}

// Whether the whole layer is better off with the kernel's multiply_window.
static inline bool fl_winograd_has_few_tiles(const fl_conv *conv) {
    enum { FEW_TILES = 3 * FL_WINOGRAD_FEW_ROWS };
    const fl_winograd_plan *plan = &conv->winograd;
    return plan->kernel.multiply_window && conv->problem.x.size == FL_WINOGRAD_LEAST_TAPS &&
           conv->problem.batch * plan->tiles_down * plan->tiles_across <= FEW_TILES;
}

// About how long one panel of a block takes.
size_t fl_winograd_item_cycles(const fl_conv *conv);

bool fl_conv_suits_winograd(const fl_conv *conv, const fl_env *env, const fl_tensor *filter);
void fl_conv_plan_winograd(fl_conv *conv, const fl_env *env, const fl_conv_operands *operands);

#endif
