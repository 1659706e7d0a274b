// What the drivers for volumes and for matrices share: a filter that is packed one tap, or one
// matrix, at a time, behind its bias and its scales.

#include "engines/conv/drivers.h"
#include "engines/copy/blocks.h"

static fl_gemm_weights describe_tap(const fl_conv *conv) {
    return (fl_gemm_weights){
        .element_size = conv->arithmetic == FL_ARITHMETIC_F32 ? sizeof(float) : 1,
        .column_stride = conv->problem.filter.output_stride,
        .depth_stride = conv->problem.filter.input_stride,
        .segment_count = 1,
        .segment_length = conv->problem.input_channels,
    };
}

void fl_panels_plan(fl_conv *conv, const fl_env *env, size_t taps) {
    fl_panels *panels = &conv->panels;
    fl_gemm_kernels kernels;
    fl_gemm_init(&kernels, env->isa);
    if (fl_conv_has_blocks(conv)) {
        const size_t words = fl_gemm_column_words(&conv->blocks, conv->problem.input_channels);
        panels->kernel = kernels.blockwise;
        panels->tap_bytes = fl_size_mul(words, panels->kernel.columns * sizeof(uint32_t));
    } else {
        const fl_gemm_weights tap = describe_tap(conv);
        panels->kernel = kernels.by_arithmetic[conv->arithmetic];
        panels->tap_bytes = fl_gemm_panel_bytes(&panels->kernel, &tap);
    }
    panels->count = fl_divide_up(conv->problem.output_channels, panels->kernel.columns);
    conv->padded_columns = panels->count * panels->kernel.columns;
    conv->packed_bytes =
        fl_size_add(fl_packed_panels_offset(conv),
                    fl_size_mul(fl_size_mul(panels->count, taps), panels->tap_bytes));
}

size_t fl_panels_scratch(const fl_conv *conv, size_t taps) {
    if (fl_conv_has_blocks(conv)) {
        return fl_scratch_size(conv->problem.input_channels,
                               conv->panels.kernel.columns * sizeof(float));
    }
    const size_t size = conv->arithmetic == FL_ARITHMETIC_F32 ? 0 : sizeof(int16_t);
    return fl_scratch_size(fl_size_mul(taps, conv->panels.tap_bytes), size);
}

void fl_panels_pack_epilogue(const fl_conv *conv, const fl_conv_weights *weights) {
    const size_t channels = conv->problem.output_channels;
    memset(conv->packed, 0, fl_packed_panels_offset(conv));
    memcpy(conv->packed, weights->bias, channels * fl_bias_size(conv->arithmetic));
    memcpy((char *)conv->packed + fl_packed_scales_offset(conv), weights->scales,
           channels * sizeof(float));
}

// Weights that vary are packed for each run, so floats go by whole rows or by squares. Either the
// columns of `source` or its steps along the depth are adjacent.
static void pack_floats(const fl_gemm_kernel *kernel, const fl_gemm_weights *source, size_t first,
                        size_t count, char *to) {
    const ptrdiff_t size = sizeof(float);
    const char *from = (const char *)source->data + first * source->column_stride * sizeof(float);
    const fl_loop columns = {count, size, (ptrdiff_t)source->column_stride * size};
    const fl_loop depth = {source->segment_length, (ptrdiff_t)kernel->columns * size,
                           (ptrdiff_t)source->depth_stride * size};
    if (count < kernel->columns) {
        memset(to, 0, fl_gemm_panel_bytes(kernel, source));
    }
    if (source->column_stride == 1) {
        fl_move_plane(to, from, &(fl_plane){count * sizeof(float), depth, {.count = 1}});
    } else {
        fl_transpose_plane(to, from, &(fl_plane){sizeof(float), columns, depth});
    }
}

void fl_panels_pack_tap(const fl_conv *conv, const fl_conv_weights *weights, size_t tap,
                        size_t panel, size_t slot) {
    const fl_gemm_kernel *kernel = &conv->panels.kernel;
    const fl_filter_layout *layout = &conv->problem.filter;
    const size_t first = panel * kernel->columns;
    const size_t count = fl_min_size(kernel->columns, conv->problem.output_channels - first);
    char *to = (char *)conv->packed + fl_packed_panels_offset(conv) + slot * conv->panels.tap_bytes;
    if (fl_conv_has_blocks(conv)) {
        const size_t start = tap * layout->tap_stride + first * layout->output_stride;
        fl_conv_pack_blocks(conv, &weights->grid, start, count, to);
        return;
    }
    fl_gemm_weights source = describe_tap(conv);
    source.data = (const char *)weights->data + tap * layout->tap_stride * source.element_size;
    source.flip = weights->flip;
    source.zero_point = weights->zero_point;
    if (conv->arithmetic == FL_ARITHMETIC_F32 &&
        (source.column_stride == 1 || source.depth_stride == 1)) {
        pack_floats(kernel, &source, first, count, to);
    } else {
        fl_gemm_pack_panel(kernel, &source, first, count, to);
    }
}

fl_gemm fl_panels_gemm(const fl_conv *conv, const fl_tensor *filter, size_t panel, size_t count,
                       size_t slot) {
    const fl_gemm_kernel *kernel = &conv->panels.kernel;
    const char *packed = conv->packed;
    const size_t first = panel * kernel->columns;
    return (fl_gemm){
        .segment_length = fl_round_up(conv->problem.input_channels, kernel->depth_group),
        .panels = packed + fl_packed_panels_offset(conv) + slot * conv->panels.tap_bytes,
        .column_count = fl_min_size(count * kernel->columns, conv->problem.output_channels - first),
        .weight_zero_point = fl_conv_weight_zero_point(conv, filter),
        .bias = packed + first * fl_bias_size(conv->arithmetic),
        .scales = (const float *)(packed + fl_packed_scales_offset(conv)) + first,
        .blocks = &conv->blocks,
        .output_stride = conv->problem.output_channels,
        .epilogue = conv->epilogue,
    };
}
