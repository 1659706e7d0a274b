#include <string.h>

#include "kernels/gemm/gemm.h"

size_t fl_gemm_panel_bytes(const fl_gemm_kernel *kernel, const fl_gemm_weights *weights) {
    const size_t depth = fl_size_mul(weights->segment_count,
                                     fl_round_up(weights->segment_length, kernel->depth_group));
    return fl_size_mul(depth, kernel->columns * weights->element_size);
}

// Moves `size` bytes from each of `count` columns, for each of `steps` steps along the depth.
FL_ALWAYS_INLINE void interleave(char *to, size_t to_step, const char *from, size_t from_step,
                                 size_t column_stride, size_t steps, size_t count, size_t size) {
    for (size_t step = 0; step < steps; step++) {
        for (size_t column = 0; column < count; column++) {
            memcpy(to + step * to_step + column * size,
                   from + step * from_step + column * column_stride, size);
        }
    }
}

static void pack_segment(const fl_gemm_kernel *kernel, const fl_gemm_weights *weights,
                         const char *from, size_t count, char *to) {
    const size_t size = weights->element_size;
    const size_t group = kernel->depth_group;
    const size_t to_step = kernel->columns * group * size;
    const size_t column_stride = weights->column_stride * size;
    const size_t depth_stride = weights->depth_stride * size;

    // Adjacent columns of floats are in the panel's order already.
    enum { RUN = 4 * sizeof(float) };
    if (group == 1 && size == sizeof(float) && weights->column_stride == 1) {
        const size_t runs = count * size / RUN;
        const size_t length = weights->segment_length;
        interleave(to, to_step, from, depth_stride, RUN, length, runs, RUN);
        interleave(to + runs * RUN, to_step, from + runs * RUN, depth_stride, sizeof(float), length,
                   count % (RUN / sizeof(float)), sizeof(float));
        return;
    }

    // Where the weights of a group are adjacent, they move as one word.
    size_t done = 0;
    if (group == 1 || weights->depth_stride == 1) {
        const size_t steps = weights->segment_length / group;
        if (group * size == 4) {
            interleave(to, to_step, from, group * depth_stride, column_stride, steps, count, 4);
            done = steps * group;
        } else if (group * size == 2) {
            interleave(to, to_step, from, group * depth_stride, column_stride, steps, count, 2);
            done = steps * group;
        }
    }
    for (size_t k = done; k < weights->segment_length; k++) {
        for (size_t column = 0; column < count; column++) {
            memcpy(to + k / group * to_step + (column * group + k % group) * size,
                   from + k * depth_stride + column * column_stride, size);
        }
    }
}

void fl_gemm_pack_panel(const fl_gemm_kernel *kernel, const fl_gemm_weights *weights, size_t first,
                        size_t count, void *panel) {
    const size_t bytes = fl_gemm_panel_bytes(kernel, weights);
    const uint8_t flip = weights->flip;
    if (count < kernel->columns || weights->segment_length % kernel->depth_group != 0) {
        memset(panel, (uint8_t)weights->zero_point ^ flip, bytes);
    }
    for (size_t segment = 0; segment < weights->segment_count; segment++) {
        const size_t start = first * weights->column_stride +
                             segment * weights->segment_length * weights->depth_stride;
        pack_segment(kernel, weights, (const char *)weights->data + start * weights->element_size,
                     count, (char *)panel + segment * (bytes / weights->segment_count));
    }
    for (size_t i = 0; flip && i < bytes; i++) {
        ((uint8_t *)panel)[i] ^= flip;
    }
}

// Each byte has one weight from each half, or quarter, of the panel, so no lanes are crossed.
void fl_gemm_fold_panel(uint8_t *to, const int8_t *from, size_t count, size_t bits) {
    const size_t bytes = count * bits / 8;
    memset(to, 0, bytes);
    for (size_t shift = 0; shift < 8; shift += bits, from += bytes) {
        for (size_t i = 0; i < bytes; i++) {
            to[i] |= (uint8_t)((unsigned)(from[i] + fl_gemm_fold_bias(bits)) << shift);
        }
    }
}

FL_ALWAYS_INLINE void unfold(int8_t *restrict to, const uint8_t *restrict from, size_t bytes,
                             size_t bits) {
    for (size_t i = 0; i < bytes; i++) {
        for (size_t part = 0; part < 8 / bits; part++) {
            to[part * bytes + i] = (int8_t)(from[i] >> (part * bits) & ((1 << bits) - 1));
        }
    }
}

void fl_gemm_unfold_panel(int8_t *to, const uint8_t *from, size_t count, size_t bits) {
    if (bits == 4) {
        unfold(to, from, count / 2, 4);
    } else {
        unfold(to, from, count / 4, 2);
    }
}
