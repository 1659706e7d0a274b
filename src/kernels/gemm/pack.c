#include <string.h>

#include "kernels/blocks/blocks.h"
#include "kernels/gemm/gemm.h"

size_t fl_gemm_panel_bytes(const fl_gemm_kernel *kernel, const fl_gemm_weights *weights) {
    const size_t depth = fl_size_mul(weights->segment_count,
                                     fl_round_up(weights->segment_length, kernel->depth_group));
    return fl_size_mul(depth, kernel->columns * weights->element_size);
}

// Interleaves each two rows of bytes.
static void zip_rows(char *restrict to, const char *restrict from, fl_loop pairs, size_t count) {
    for (size_t pair = 0; pair < pairs.count; pair++) {
        const char *upper = from + (ptrdiff_t)pair * pairs.from_step;
        const char *lower = upper + pairs.from_step / 2;
        char *row = to + (ptrdiff_t)pair * pairs.to_step;
        for (size_t i = 0; i < count; i++) {
            row[2 * i] = upper[i];
            row[2 * i + 1] = lower[i];
        }
    }
}

// Weights that vary are packed for each run, so the usual layouts move by rows or by squares.
static void pack_segment(const fl_gemm_kernel *kernel, const fl_gemm_weights *weights,
                         const char *from, size_t count, char *to) {
    const size_t size = weights->element_size;
    const size_t group = kernel->depth_group;
    const size_t depth_stride = weights->depth_stride * size;
    const fl_loop columns = {count, (ptrdiff_t)(group * size),
                             (ptrdiff_t)(weights->column_stride * size)};
    const size_t width =
        kernel->column_unit ? fl_round_up(count, kernel->column_unit) : kernel->columns;
    const fl_loop steps = {weights->segment_length / group, (ptrdiff_t)width * columns.to_step,
                           (ptrdiff_t)(group * depth_stride)};
    size_t done = steps.count * group;
    if (weights->depth_stride == 1) {
        fl_transpose_plane(to, from, &(fl_plane){group * size, columns, steps});
    } else if (weights->column_stride == 1 && group == 1) {
        fl_move_plane(to, from, &(fl_plane){count * size, steps, {.count = 1}});
    } else if (weights->column_stride == 1 && group == 2 && size == 1) {
        zip_rows(to, from, steps, count);
    } else {
        done = 0;
    }
    for (size_t k = done; k < weights->segment_length; k++) {
        fl_move_plane(to + k / group * (size_t)steps.to_step + k % group * size,
                      from + k * depth_stride, &(fl_plane){size, columns, {.count = 1}});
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

FL_ALWAYS_INLINE void fold_step(uint8_t *restrict to, const int8_t *restrict from, size_t bytes,
                                size_t bits) {
    for (size_t i = 0; i < bytes; i++) {
        unsigned byte = 0;
        for (size_t part = 0; part < 8 / bits; part++) {
            byte |= ((uint8_t)from[part * bytes + i] & ((1U << bits) - 1)) << (part * bits);
        }
        to[i] = (uint8_t)byte;
    }
}

void fl_gemm_fold_panel(const fl_gemm_kernel *kernel, uint8_t *to, const int8_t *from, size_t count,
                        size_t bits) {
    const size_t step = kernel->columns * kernel->depth_group;
    const size_t bytes = fl_gemm_stored_bytes(step, bits);
    for (size_t at = 0; at < count; at += step, to += bytes) {
        if (bits == 4) {
            fold_step(to, from + at, bytes, 4);
        } else {
            fold_step(to, from + at, bytes, 2);
        }
    }
}
