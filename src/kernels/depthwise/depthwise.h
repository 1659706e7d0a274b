// Depthwise convolution, one output row at a time.
//
// A kernel works through the channels in blocks. The last block overlaps the one before it, so
// no kernel has a tail, and there must be at least one whole block.

#ifndef FL_KERNELS_DEPTHWISE_DEPTHWISE_H
#define FL_KERNELS_DEPTHWISE_DEPTHWISE_H

#include "base/cpu.h"
#include "kernels/arithmetic.h"

// All that the choice of a kernel depends on. The stride and the dilation are those along a row.
typedef struct fl_depthwise_shape {
    fl_arithmetic arithmetic;  // Not FL_ARITHMETIC_DYNAMIC.
    size_t channels;
    size_t window_height;
    size_t window_width;
    size_t stride;
    size_t dilation;
} fl_depthwise_shape;

typedef struct fl_depthwise_row {
    fl_depthwise_shape shape;
    const void *const *inputs;  // For each row of the window, a row of the image or of padding.
    size_t input_width;
    size_t pad_before;
    int32_t input_zero_point;  // What padding holds.
    const void *blocks;
    size_t block_bytes;
    void *output;
    size_t output_width;
    fl_epilogue epilogue;
} fl_depthwise_row;

// A packed block holds the bias of each lane, in integer arithmetic then its scale, and then for
// each group of `tap_group` slots, that many weights of each lane in turn. Weights are floats, or
// else int16 less their zero point. The bias makes up for the zero point of the input.
typedef struct fl_depthwise_kernel {
    void (*run)(const fl_depthwise_row *row);
    size_t channels;  // In a block.
    size_t lanes;     // The room that a block has for them.
    size_t tap_group;
    const uint8_t *lane_channels;  // The channel in each lane. NULL for their own order.
    const int8_t *slot_taps;       // The tap in each slot, or -1. NULL for their own order.
    size_t square;  // It needs a window of this size, and this stride. 0 if it takes any.
    size_t stride;
    const char *name;
} fl_depthwise_kernel;

// Chooses the best kernel for `shape`.
void fl_depthwise_init(fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape, fl_isa isa);
void fl_depthwise_init_v128(fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape);
void fl_depthwise_init_avx2(fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape);
void fl_depthwise_init_q8_avx2(fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape);

// Replaces `kernel` by the first of the candidates that fits `shape`, if one does.
void fl_depthwise_prefer(fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape,
                         const fl_depthwise_kernel *candidates, size_t count);

// Weights as a model has them, with the channels of each tap together.
typedef struct fl_depthwise_weights {
    const void *data;   // Floats, or else bytes.
    uint8_t flip;       // XORed into each byte, which makes uint8 into int8.
    int8_t zero_point;  // After that.
    const void *bias;
    const float *scales;
    int32_t input_zero_point;
} fl_depthwise_weights;

size_t fl_depthwise_block_bytes(const fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape);
void fl_depthwise_pack(const fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape,
                       const fl_depthwise_weights *weights, void *blocks);

// The first channel of the block that would start at `channel` if blocks did not overlap.
static inline size_t fl_depthwise_block_start(const fl_depthwise_shape *shape, size_t channel,
                                              size_t block_channels) {
    return fl_min_size(channel, shape->channels - block_channels);
}

// The column under tap `tap` of an output. In the padding it is input_width or more.
static inline size_t fl_depthwise_column(const fl_depthwise_row *row, size_t output, size_t tap) {
    return output * row->shape.stride + tap * row->shape.dilation - row->pad_before;
}

#endif
