// Depthwise convolution, a row or two of the output at a time.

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
    int8_t weight_zero_point;  // Once the weights are int8.
} fl_depthwise_shape;

typedef struct fl_depthwise_row {
    fl_depthwise_shape shape;
    const void *const *inputs;  // For each row of the window, a row of the image or of padding.
    size_t input_width;
    int64_t start;             // The column under the first tap. Negative in the padding.
    int32_t input_zero_point;  // What padding holds.
    const void *blocks;
    size_t block_bytes;
    void *output;
    void *next_output;  // NULL, or a second row, whose window lies `stride` inputs further down.
    size_t output_width;
    fl_epilogue epilogue;
    void *scratch;
} fl_depthwise_row;

typedef struct fl_depthwise_walk fl_depthwise_walk;

// A packed block holds the bias of each channel, in integer arithmetic then its scale, and then for
// each group of `tap_group` slots, that many weights of each channel in turn. Weights are floats,
// or else int16 less their zero point. The bias makes up for the zero point of the input.
typedef struct fl_depthwise_kernel {
    void (*run)(const fl_depthwise_row *row, const fl_depthwise_walk *walk);
    size_t channels;  // In a block.
    size_t tap_group;
    const uint8_t *lane_channels;  // The channel in each lane. NULL for their own order.
    const int8_t *slot_taps;       // The tap in each slot, or -1. NULL for their own order.
    size_t square;  // It needs a window of this size, and this stride. 0 if it takes any.
    size_t stride;
    bool takes_two_rows;
    // Then the weights are int8 with their zero point left in, and the inputs count as uint8.
    bool multiplies_bytes;
    size_t slot_count;  // 0 for as few groups as hold the taps.
    const char *name;
} fl_depthwise_kernel;

// Chooses the best kernel for `shape`.
void fl_depthwise_init(fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape, fl_isa isa);

size_t fl_depthwise_scratch_bytes(const fl_depthwise_kernel *kernel,
                                  const fl_depthwise_shape *shape);
void fl_depthwise_convolve(const fl_depthwise_kernel *kernel, const fl_depthwise_row *row);

// Weights as a model has them, with the channels of each tap together.
typedef struct fl_depthwise_weights {
    const void *data;  // Floats, or else bytes.
    uint8_t flip;      // XORed into each byte, which makes uint8 into int8.
    const void *bias;
    const float *scales;
    int32_t input_zero_point;
    bool input_is_unsigned;
} fl_depthwise_weights;

size_t fl_depthwise_block_bytes(const fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape);
void fl_depthwise_pack(const fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape,
                       const fl_depthwise_weights *weights, void *blocks);

// Of an input or an output.
static inline size_t fl_depthwise_element_size(const fl_depthwise_shape *shape) {
    if (shape->arithmetic == FL_ARITHMETIC_F32) {
        return sizeof(float);
    }
    return shape->arithmetic == FL_ARITHMETIC_Q16 ? sizeof(int16_t) : 1;
}

#endif
