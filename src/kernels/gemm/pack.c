#include <string.h>

#include "kernels/blocks/blocks.h"
#include "kernels/gemm/gemm.h"

void fl_gemm_init_packing(fl_gemm_weights *weights, fl_isa isa) {
    weights->transpose_words = NULL;
    FL_INIT_VECTORS(fl_gemm_init_packing, isa, weights);
}

size_t fl_gemm_panel_bytes(const fl_gemm_kernel *kernel, const fl_gemm_weights *weights) {
    const size_t depth = fl_size_mul(weights->segment_count,
                                     fl_round_up(weights->segment_length, kernel->depth_group));
    return fl_size_mul(depth, kernel->columns * weights->element_size);
}

// Interleaves each `group` rows of bytes.
FL_ALWAYS_INLINE void zip_rows(char *restrict to, const char *restrict from, fl_loop steps,
                               size_t count, const size_t group) {
    const size_t stride = (size_t)steps.from_step / group;
    for (size_t step = 0; step < steps.count;
         step++, to += steps.to_step, from += steps.from_step) {
        for (size_t i = 0; i < count; i++) {
            for (size_t row = 0; row < group; row++) {
                to[i * group + row] = from[row * stride + i];
            }
        }
    }
}

static size_t panel_width(const fl_gemm_kernel *kernel, size_t count) {
    return kernel->column_unit ? fl_round_up(count, kernel->column_unit) : kernel->columns;
}

// Weights that vary are packed for each run, so the usual layouts move by rows or by squares.
static void pack_segment(const fl_gemm_kernel *kernel, const fl_gemm_weights *weights,
                         const char *from, size_t count, char *to) {
    const size_t size = weights->element_size;
    const size_t group = kernel->depth_group;
    const size_t depth_stride = weights->depth_stride * size;
    const fl_loop columns = {count, (ptrdiff_t)(group * size),
                             (ptrdiff_t)(weights->column_stride * size)};
    const size_t width = panel_width(kernel, count);
    const fl_loop steps = {weights->segment_length / group, (ptrdiff_t)width * columns.to_step,
                           (ptrdiff_t)(group * depth_stride)};
    size_t done = steps.count * group;
    if (weights->depth_stride == 1) {
        const bool has_words = group * size == 4 && weights->transpose_words;
        (has_words ? weights->transpose_words : fl_transpose_plane)(
            to, from, &(fl_plane){group * size, columns, steps});
    } else if (weights->column_stride == 1 && group == 1) {
        fl_move_plane(to, from, &(fl_plane){count * size, steps, {.count = 1}});
    } else if (weights->column_stride == 1 && group == 2 && size == 1) {
        zip_rows(to, from, steps, count, 2);
    } else if (weights->column_stride == 1 && group == 4 && size == 1) {
        zip_rows(to, from, steps, count, 4);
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
    const size_t length = fl_round_up(weights->segment_length, kernel->depth_group);
    const size_t width = panel_width(kernel, count);
    const size_t bytes = length * width * weights->element_size;
    const uint8_t flip = weights->flip;
    for (size_t segment = 0; segment < weights->segment_count; segment++) {
        char *to = (char *)panel + segment * length * kernel->columns * weights->element_size;
        if (count < width || weights->segment_length < length) {
            memset(to, (uint8_t)weights->zero_point ^ flip, bytes);
        }
        const size_t start = first * weights->column_stride +
                             segment * weights->segment_length * weights->depth_stride;
        pack_segment(kernel, weights, (const char *)weights->data + start * weights->element_size,
                     count, to);
        for (size_t i = 0; flip && i < bytes; i++) {
            ((uint8_t *)to)[i] ^= flip;
        }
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
