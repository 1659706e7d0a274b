// A filter that is packed for the GEMM: the bias, the scales and the slots, each on a cache line.

#include "engines/conv/drivers.h"
#include "kernels/gemm/dot.h"

static char *slot_at(const fl_conv *conv, size_t slot) {
    return (char *)conv->packed + conv->panels.slots_at + slot * conv->panels.slot_bytes;
}

static int32_t *sums_of(const fl_conv *conv, size_t slot) {
    return (int32_t *)((char *)conv->packed + conv->panels.sums_at) +
           slot * conv->panels.kernel.columns;
}

// In `count` panels from `panel` on, as far as its group goes.
static size_t count_channels(const fl_conv *conv, size_t panel, size_t count) {
    const fl_panels *panels = &conv->panels;
    const size_t before = panel - fl_panels_group_of(conv, panel) * panels->per_group;
    return fl_min_size(count * panels->kernel.columns,
                       panels->group_channels - before * panels->kernel.columns);
}

fl_gemm_weights fl_panels_tap_layout(const fl_conv *conv) {
    return (fl_gemm_weights){
        .column_stride = conv->problem.filter.output_stride,
        .depth_stride = conv->problem.filter.input_stride,
        .segment_count = 1,
        .segment_length = conv->problem.input_channels,
    };
}

void fl_panels_set_kernel(fl_conv *conv, const fl_gemm_kernel *kernel, size_t taps) {
    fl_panels *panels = &conv->panels;
    panels->kernel = *kernel;
    panels->slot_bytes =
        fl_gemm_stored_bytes(fl_gemm_panel_bytes(kernel, &panels->layout), panels->folded_bits);
    conv->kernel_name = kernel->name;
    panels->padded_length = fl_round_up(panels->layout.segment_length, kernel->depth_group);
    panels->group_channels =
        conv->problem.output_channels / conv->problem.groups * panels->cell_pixels;
    panels->per_group = fl_divide_up(panels->group_channels, kernel->columns);
    panels->count = panels->per_group * conv->problem.groups;
    const size_t columns = panels->count * kernel->columns;
    panels->scales_at = fl_scratch_size(columns, fl_bias_size(conv->arithmetic));
    panels->sums_at = panels->scales_at + fl_scratch_size(columns, sizeof(float));
    const size_t sums = fl_conv_dots(conv) ? fl_size_mul(columns, taps) : 0;
    panels->slots_at = fl_size_add(panels->sums_at, fl_scratch_size(sums, sizeof(int32_t)));
    conv->packed_bytes = fl_size_add(
        panels->slots_at, fl_size_mul(fl_size_mul(panels->count, taps), panels->slot_bytes));
}

fl_gemm_kernel fl_panels_choose_kernel(const fl_conv *conv, const fl_env *env) {
    fl_gemm_kernel dot;
    fl_dot_init(&dot, env->isa);
    if (dot.run &&
        (conv->arithmetic == FL_ARITHMETIC_Q8 || conv->arithmetic == FL_ARITHMETIC_DYNAMIC)) {
        return dot;
    }
    fl_gemm_kernels kernels;
    fl_gemm_init(&kernels, env->isa);
    return kernels.by_arithmetic[conv->arithmetic];
}

static int32_t left_zero_point(const fl_conv *conv, const fl_tensor *input) {
    if (!fl_conv_dots(conv) || conv->arithmetic != FL_ARITHMETIC_Q8) {
        return 0;
    }
    const int32_t shift = input->type == fl_conv_left_type(conv) ? 0 : 128;
    return (int16_t)input->quant.zero_point + (input->type == kTfLiteInt8 ? shift : -shift);
}

void fl_panels_plan(fl_conv *conv, const fl_env *env, const fl_conv_operands *operands,
                    fl_gemm_weights layout, size_t taps) {
    const fl_tensor *filter = operands->filter;
    const bool is_float = conv->arithmetic == FL_ARITHMETIC_F32;
    layout.element_size = is_float ? sizeof(float) : 1;
    layout.flip = fl_conv_has_unsigned_weights(conv, filter) ? 0x80 : 0;
    layout.zero_point = fl_conv_weight_zero_point(conv, filter);
    fl_gemm_init_packing(&layout, env->isa);
    const bool folds =
        !is_float && fl_type_in(filter->type, FL_TYPES_PACKED) && layout.zero_point == 0;

    const fl_gemm_kernel kernel = fl_panels_choose_kernel(conv, env);
    conv->panels = (fl_panels){
        .layout = layout, .cell_pixels = 1, .folded_bits = folds ? fl_type_bits(filter->type) : 0};
    fl_panels_set_kernel(conv, &kernel, taps);
    conv->panels.left_zero_point = left_zero_point(conv, operands->input);
}

static size_t dot_scratch(const fl_conv *conv) {
    const fl_panels *panels = &conv->panels;
    return fl_conv_dots(conv)
               ? fl_scratch_size(fl_dot_scratch_bytes(&panels->kernel, &panels->layout), 1)
               : 0;
}

size_t fl_panels_scratch(const fl_conv *conv, size_t slots) {
    const size_t bytes = fl_gemm_panel_bytes(&conv->panels.kernel, &conv->panels.layout);
    if (conv->arithmetic == FL_ARITHMETIC_F32) {
        return 0;
    }
    if (fl_conv_dots(conv)) {
        return fl_size_add(dot_scratch(conv),
                           fl_scratch_size(conv->panels.folded_bits ? slots : 0, bytes));
    }
    return fl_scratch_size(fl_size_mul(slots, bytes), sizeof(int16_t));
}

void fl_panels_pack_epilogue(const fl_conv *conv, const fl_conv_weights *weights) {
    const size_t pixels = conv->panels.cell_pixels;
    const size_t channels = conv->panels.group_channels / pixels;
    const size_t columns = conv->panels.per_group * conv->panels.kernel.columns;
    const size_t bias_size = fl_bias_size(conv->arithmetic);
    char *packed = memset(conv->packed, 0, conv->panels.slots_at);
    for (size_t part = 0; part < conv->problem.groups * pixels; part++) {
        const size_t from = part / pixels * channels;
        const size_t to = part / pixels * columns + part % pixels * channels;
        memcpy(packed + to * bias_size, (const char *)weights->bias + from * bias_size,
               channels * bias_size);
        memcpy((float *)(packed + conv->panels.scales_at) + to, weights->scales + from,
               channels * sizeof(float));
    }
}

void fl_panels_pack_slot(const fl_conv *conv, const fl_gemm_weights *source, size_t count,
                         size_t slot, void *scratch) {
    const fl_panels *panels = &conv->panels;
    void *to = slot_at(conv, slot);
    void *unfolded = panels->folded_bits ? (char *)scratch + dot_scratch(conv) : to;
    fl_gemm_pack_panel(&panels->kernel, source, 0, count, unfolded);
    if (fl_conv_dots(conv)) {
        fl_dot_sum_columns(&panels->kernel, source, unfolded, count, sums_of(conv, slot), scratch);
    }
    if (panels->folded_bits) {
        fl_gemm_fold_panel(&panels->kernel, to, unfolded,
                           fl_gemm_panel_bytes(&panels->kernel, source), panels->folded_bits);
    }
}

static void pack_slots(void *context, size_t begin, size_t end, int thread) {
    const fl_pack_job *job = context;
    const fl_conv *conv = job->conv;
    fl_gemm_weights source = conv->panels.layout;
    for (size_t slot = begin; slot < end; slot++) {
        const size_t panel = slot % conv->panels.count;
        const size_t start = slot / conv->panels.count * conv->problem.filter.tap_stride +
                             fl_panels_first_channel(conv, panel) * source.column_stride;
        source.data = (const char *)job->weights->data + start * source.element_size;
        fl_panels_pack_slot(conv, &source, count_channels(conv, panel, 1), slot,
                            job->weights->thread_scratch + (size_t)thread * conv->thread_scratch);
    }
}

void fl_panels_pack(const fl_conv *conv, fl_env *env, const fl_conv_weights *weights, size_t taps) {
    fl_panels_pack_epilogue(conv, weights);
    fl_parallel(env, taps * conv->panels.count, fl_grain(conv->panels.slot_bytes / 2), pack_slots,
                &(fl_pack_job){conv, weights});
}

fl_gemm fl_panels_gemm(const fl_conv *conv, size_t panel, size_t count, size_t slot) {
    const fl_panels *panels = &conv->panels;
    const char *packed = conv->packed;
    const size_t column = panel * panels->kernel.columns;
    // If any member is left out, GCC first clears them all with a slow string instruction.
    return (fl_gemm){
        .rows = NULL,
        .row_count = 0,
        .segment_offsets = NULL,
        .left_gap = 0,
        .row_zero_points = NULL,
        .row_scales = NULL,
        .output = NULL,
        .adds = false,
        .keeps_sums = false,
        .scratch = NULL,
        .segment_count = panels->layout.segment_count,
        .segment_length = panels->padded_length,
        .left_zero_point = panels->left_zero_point,
        .panels = slot_at(conv, slot),
        .column_sums = fl_conv_dots(conv) ? sums_of(conv, slot) : NULL,
        .column_count = count_channels(conv, panel, count),
        .weight_zero_point = panels->layout.zero_point,
        .folded_bits = panels->folded_bits,
        .bias = packed + column * fl_bias_size(conv->arithmetic),
        .scales = (const float *)(packed + panels->scales_at) + column,
        .output_stride = conv->problem.output_channels,
        .epilogue = conv->epilogue,
    };
}
