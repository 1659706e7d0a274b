// How the outputs of a volume fall into phases, and how the filter is packed for those.

#include "engines/conv/volume.h"
#include "kernels/blocks/blocks.h"

static bool is_transposed(const fl_conv *conv) {
    return conv->problem.form == FL_CONV_TRANSPOSED;
}

static size_t common_divisor(size_t a, size_t b) {
    while (b != 0) {
        const size_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static fl_volume_axis forward_axis(const fl_window *window) {
    return (fl_volume_axis){
        .window = *window,
        .inputs = (size_t)window->input,
        .outputs = (size_t)window->output,
        .margin = (size_t)window->pad_before,
        .staged = (size_t)window->pad_before + (size_t)window->input + (size_t)window->pad_after,
        .span = 1,
        .taps = (size_t)window->size,
        .phases = 1,
        .input_step = (size_t)window->stride,
        .output_step = 1,
        .tap_period = 1,
        .tap_step = (size_t)window->dilation,
    };
}

// Adjacent outputs read the same inputs if they all have as many taps.
static size_t span_of(const fl_window *window) {
    const bool is_even = window->size < window->stride || window->size % window->stride == 0;
    const bool spans = is_even && window->dilation == 1 && window->pad_before < window->size;
    return spans ? (size_t)fl_min_int(window->size, window->stride) : 1;
}

static fl_volume_axis transposed_axis(const fl_window *window) {
    const size_t stride = (size_t)window->stride;
    const size_t common = common_divisor(stride, (size_t)window->dilation);
    const int64_t last_tap = (int64_t)(window->size - 1) * window->dilation;
    const size_t margin = (size_t)fl_max_int(last_tap - window->pad_before, 0) / stride;
    const size_t reached = ((size_t)window->input - 1 + (size_t)window->pad_before) / stride + 1;
    const size_t span = span_of(window);
    const size_t skipped = span > 1 ? (size_t)window->pad_before % stride : 0;
    return (fl_volume_axis){
        .window = *window,
        .inputs = (size_t)window->output,
        .outputs = (size_t)window->input,
        .margin = margin,
        .staged = margin + fl_max_size(reached, (size_t)window->output),
        .span = span,
        .taps = (size_t)window->size / span,
        .phases = fl_divide_up(fl_min_size(stride, skipped + (size_t)window->input), span),
        .input_step = 1,
        .output_step = stride,
        .tap_period = span > 1 ? 1 : stride / common,
        .tap_step = (size_t)window->dilation / common,
    };
}

// How many taps share a phase with `first_tap`, which is the first of them.
static size_t taps_from(const fl_volume_axis *axis, size_t first_tap) {
    return fl_divide_up(axis->taps - first_tap, axis->tap_period);
}

// A phase that no tap reaches has only the bias.
static fl_phase_axis transposed_phase(const fl_volume_axis *axis, size_t index) {
    const fl_window *window = &axis->window;
    const int64_t skipped = axis->span > 1 ? window->pad_before % window->stride : 0;
    fl_phase_axis phase = {.first_output = (int64_t)(index * axis->span) - skipped};
    phase.cells = fl_divide_up((size_t)(window->input - phase.first_output), axis->output_step);
    phase.span = fl_min_size(axis->span, axis->output_step - index * axis->span);
    for (size_t tap = 0; tap < fl_min_size(axis->tap_period, axis->taps); tap++) {
        const int64_t start =
            phase.first_output + window->pad_before - (int64_t)tap * window->dilation;
        if (start % window->stride == 0) {
            phase.first_tap = tap;
            phase.taps = taps_from(axis, tap);
            phase.origin = (size_t)((int64_t)axis->margin + start / window->stride) -
                           (phase.taps - 1) * axis->tap_step;
            break;
        }
    }
    return phase;
}

void fl_volume_locate_phase(const fl_conv *conv, size_t index, fl_phase_axis phase[FL_AXES]) {
    for (int i = FL_AXES - 1; i >= 0; i--) {
        const fl_volume_axis *axis = &conv->volume.axes[i];
        phase[i] = is_transposed(conv)
                       ? transposed_phase(axis, index % axis->phases)
                       : (fl_phase_axis){.cells = axis->outputs, .span = 1, .taps = axis->taps};
        index /= axis->phases;
    }
}

// Returns the outputs in a cell. A sequence that runs down a single column is laid along the last
// axis, where its cells make one run.
static size_t plan_axes(fl_conv *conv) {
    const fl_conv_problem *problem = &conv->problem;
    const bool is_column = problem->x.size == 1 && problem->x.input == 1 && problem->x.output == 1;
    const fl_window *windows[] = {&problem->x, &problem->z, &problem->y, &problem->x};
    fl_volume_plan *volume = &conv->volume;
    *volume = (fl_volume_plan){.taps = 1, .phases = 1, .phase_taps = 1};
    volume->phase_cells = problem->batch;
    volume->staged_pixels = problem->batch;
    size_t cell = 1;
    for (int i = 0; i < FL_AXES; i++) {
        const fl_window *window = windows[is_column ? i : i + 1];
        fl_volume_axis *axis = &volume->axes[i];
        *axis = is_transposed(conv) ? transposed_axis(window) : forward_axis(window);
        volume->taps *= axis->taps;
        volume->phases *= axis->phases;
        volume->phase_taps *= taps_from(axis, 0);
        volume->phase_cells *=
            is_transposed(conv) ? transposed_phase(axis, 0).cells : axis->outputs;
        volume->staged_pixels = fl_size_mul(volume->staged_pixels, axis->staged);
        cell *= axis->span;
    }
    return cell;
}

// The weights of one slot, before they are packed.
static size_t gathered_bytes(const fl_conv *conv) {
    return fl_scratch_size(conv->panels.kernel.columns * conv->problem.input_channels,
                           conv->panels.layout.element_size);
}

// The padding decides which axes have spans, and the rest of the key how long those are.
static uint64_t spanned_axes(const fl_conv *conv) {
    const fl_window *windows[] = {&conv->problem.z, &conv->problem.y, &conv->problem.x};
    uint64_t axes = 0;
    for (int i = 0; is_transposed(conv) && i < FL_AXES; i++) {
        axes |= (uint64_t)(span_of(windows[i]) > 1) << i;
    }
    return axes;
}

void fl_conv_plan_volume(fl_conv *conv, const fl_env *env, const fl_conv_operands *operands) {
    fl_volume_plan *volume = &conv->volume;
    const size_t cell = plan_axes(conv);
    fl_panels_plan(conv, env, operands, fl_panels_tap_layout(conv), volume->taps);
    conv->packing = spanned_axes(conv);
    conv->panels.cell_pixels = cell;
    fl_panels_set_kernel(conv, &conv->panels.kernel, volume->taps);

    const size_t staged = fl_size_mul(volume->staged_pixels, conv->problem.input_channels);
    const bool is_readable =
        conv->arithmetic == FL_ARITHMETIC_F32 && staged == fl_tensor_count(operands->input);
    volume->staged_pixels = is_readable ? 0 : volume->staged_pixels;
    // A kernel reads on to the end of a group of channels.
    conv->shared_scratch =
        is_readable ? 0
                    : fl_scratch_size(fl_size_add(staged, conv->panels.kernel.depth_group),
                                      fl_conv_left_size(conv));
    const size_t before = fl_max_size(fl_volume_kernel_offset(conv), gathered_bytes(conv));
    conv->thread_scratch = fl_size_add(before, fl_panels_scratch(conv, volume->phase_taps));
}

// Phases are packed in the order of their first taps, which no resize changes.
size_t fl_volume_first_slot(const fl_conv *conv, const fl_phase_axis phase[FL_AXES]) {
    size_t before = 0;
    size_t taps = 1;
    for (int i = 0; i < FL_AXES; i++) {
        const size_t size = conv->volume.axes[i].taps;
        const size_t period = conv->volume.axes[i].tap_period;
        const size_t first = phase[i].first_tap;
        const size_t earlier = first * (size / period) + fl_min_size(first, size % period);
        before = before * size + taps * earlier;
        taps *= phase[i].taps;
    }
    return before * conv->panels.count;
}

// Where the weights of a column lie in the filter, for the tap at `position`.
static const char *find_column(const fl_pack_job *job, const size_t position[FL_AXES],
                               size_t column) {
    const fl_conv *conv = job->conv;
    size_t rest = column / conv->problem.output_channels;
    size_t start = column % conv->problem.output_channels * conv->problem.filter.output_stride;
    size_t tap_stride = conv->problem.filter.tap_stride;
    for (int i = FL_AXES - 1; i >= 0; i--) {
        const fl_volume_axis *axis = &conv->volume.axes[i];
        start += (position[i] * axis->span + rest % axis->span) * tap_stride;
        rest /= axis->span;
        tap_stride *= (size_t)axis->window.size;
    }
    return (const char *)job->weights->data + start * conv->panels.layout.element_size;
}

// The columns of a panel that spans several outputs are first gathered in the scratch.
static void pack_panel(const fl_pack_job *job, const size_t position[FL_AXES], size_t panel,
                       size_t slot, char *scratch) {
    const fl_conv *conv = job->conv;
    const size_t channels = conv->problem.output_channels;
    const size_t first = panel * conv->panels.kernel.columns;
    const size_t count =
        fl_min_size(conv->panels.kernel.columns, channels * conv->panels.cell_pixels - first);
    fl_gemm_weights source = conv->panels.layout;
    source.data = find_column(job, position, first);
    if (first % channels + count > channels) {
        const size_t size = source.element_size;
        const fl_loop depth = {source.segment_length, (ptrdiff_t)size,
                               (ptrdiff_t)(source.depth_stride * size)};
        for (size_t i = 0; i < count; i++) {
            fl_move_plane(scratch + i * depth.count * size, find_column(job, position, first + i),
                          &(fl_plane){size, depth, {.count = 1}});
        }
        source.data = scratch;
        source.column_stride = depth.count;
        source.depth_stride = 1;
    }
    fl_panels_pack_slot(conv, &source, count, slot, scratch + gathered_bytes(conv));
}

// An item is one tap of one panel.
static void pack_items(void *context, size_t begin, size_t end, int thread) {
    const fl_pack_job *job = context;
    const fl_conv *conv = job->conv;
    for (size_t item = begin; item < end; item++) {
        fl_phase_axis phase[FL_AXES];
        size_t position[FL_AXES];
        size_t rest = item % conv->volume.taps;
        size_t place = 0;
        size_t taps = 1;
        for (int i = FL_AXES - 1; i >= 0; i--) {
            const fl_volume_axis *axis = &conv->volume.axes[i];
            position[i] = rest % axis->taps;
            rest /= axis->taps;
            phase[i].first_tap = position[i] % axis->tap_period;
            phase[i].taps = taps_from(axis, phase[i].first_tap);
            place += taps * (position[i] / axis->tap_period);
            taps *= phase[i].taps;
        }
        const size_t panel = item / conv->volume.taps;
        pack_panel(job, position, panel, fl_volume_first_slot(conv, phase) + panel * taps + place,
                   job->weights->thread_scratch + (size_t)thread * conv->thread_scratch);
    }
}

void fl_conv_pack_volume(const fl_conv *conv, fl_env *env, const fl_conv_operands *operands,
                         const fl_conv_weights *weights) {
    (void)operands;
    fl_panels_pack_epilogue(conv, weights);
    fl_parallel(env, conv->volume.taps * conv->panels.count, fl_grain(conv->panels.slot_bytes / 2),
                pack_items, &(fl_pack_job){conv, weights});
}
