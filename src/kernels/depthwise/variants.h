// What the depthwise kernels share.
//
// A kernel works through the channels in blocks. The last block overlaps the one before it, so
// no kernel has a tail. Fewer channels than a block are repeated to fill one.

#ifndef FL_KERNELS_DEPTHWISE_VARIANTS_H
#define FL_KERNELS_DEPTHWISE_VARIANTS_H

#include "kernels/depthwise/depthwise.h"
#include "kernels/dispatch.h"

// The outputs of one call, which lie at equal steps. Places and steps count elements, and a place
// in the padding is `input_length` or more, since those before the row wrap around.
struct fl_depthwise_walk {
    const void *const *inputs;
    size_t input_length;
    size_t first;  // The place under the first tap of the first output.
    size_t input_step;
    size_t tap_step;
    void *outputs[2];  // The second is NULL, unless there are two rows.
    size_t output_step;
    size_t count;
    size_t channels;  // At least a block. An output is stored after those that it overlaps.
};

static inline size_t fl_depthwise_place(const fl_depthwise_walk *walk, size_t output, size_t tap) {
    return walk->first + output * walk->input_step + tap * walk->tap_step;
}

FL_DECLARE_VECTORS(fl_depthwise_init, fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape);
void fl_depthwise_init_q8_avx2(fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape);
void fl_depthwise_init_q8_avx512vnni(fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape);
void fl_depthwise_init_q8_neon(fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape);

// Replaces `kernel` by the first of the candidates that fits `shape`, if one does.
void fl_depthwise_prefer(fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape,
                         const fl_depthwise_kernel *candidates, size_t count);

#endif
