// The driver for convolutions in three dimensions, and for transposed ones.
//
// Along a transposed axis, outputs that are a stride apart meet the same taps. Each such phase is
// an ordinary convolution with a part of the filter, so nothing is multiplied by the zeros between
// the inputs, and nothing is added up outside the GEMM. A forward convolution has one phase.

#include "engines/conv/drivers.h"

enum { AXES = 3, BLOCK_PIXELS = 96, MULTIPLY_ADDS_PER_CYCLE = 16 };

// The head of a thread's scratch. The offsets, the column sums, the kernel's scratch and the
// results follow it.
typedef struct workspace {
    const void *rows[BLOCK_PIXELS];
    float row_scales[BLOCK_PIXELS];
    int32_t row_zero_points[BLOCK_PIXELS];
    size_t destinations[BLOCK_PIXELS];  // In pixels of the output.
} workspace;

// One axis of a phase.
typedef struct phase_axis {
    size_t first_output;
    size_t outputs;
    size_t first_tap;
    size_t taps;
    size_t origin;  // The lowest place in the staged input that its first output reads.
} phase_axis;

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
        .input_step = (size_t)window->stride,
        .output_step = 1,
        .tap_period = 1,
        .tap_step = (size_t)window->dilation,
    };
}

static fl_volume_axis transposed_axis(const fl_window *window) {
    const size_t stride = (size_t)window->stride;
    const size_t common = common_divisor(stride, (size_t)window->dilation);
    const int64_t last_tap = (int64_t)(window->size - 1) * window->dilation;
    const size_t margin = (size_t)fl_max_int(last_tap - window->pad_before, 0) / stride;
    const size_t reached = ((size_t)window->input - 1 + (size_t)window->pad_before) / stride + 1;
    return (fl_volume_axis){
        .window = *window,
        .inputs = (size_t)window->output,
        .outputs = (size_t)window->input,
        .margin = margin,
        .staged = margin + fl_max_size(reached, (size_t)window->output),
        .input_step = 1,
        .output_step = stride,
        .tap_period = stride / common,
        .tap_step = (size_t)window->dilation / common,
    };
}

static size_t phase_count(const fl_volume_axis *axis) {
    return fl_min_size(axis->output_step, axis->outputs);
}

// How many taps share a phase with `first_tap`, which is the first of them.
static size_t taps_from(const fl_volume_axis *axis, size_t first_tap) {
    return fl_divide_up((size_t)axis->window.size - first_tap, axis->tap_period);
}

static size_t offsets_bytes(const fl_conv *conv) {
    return fl_scratch_size(conv->volume.phase_taps, sizeof(size_t));
}

static size_t sums_bytes(const fl_conv *conv) {
    const size_t columns = conv->panels.count * conv->panels.kernel.columns;
    return fl_conv_dots(conv) ? fl_scratch_size(columns, sizeof(int32_t)) : 0;
}

static void plan(fl_conv *conv, const fl_env *env, const fl_conv_operands *operands) {
    const fl_conv_problem *problem = &conv->problem;
    const fl_window *windows[AXES] = {&problem->z, &problem->y, &problem->x};
    fl_volume_plan *volume = &conv->volume;
    *volume = (fl_volume_plan){.taps = 1, .phases = 1, .phase_taps = 1};
    volume->phase_pixels = problem->batch;
    volume->staged_pixels = problem->batch;
    for (int i = 0; i < AXES; i++) {
        fl_volume_axis *axis = &volume->axes[i];
        *axis = is_transposed(conv) ? transposed_axis(windows[i]) : forward_axis(windows[i]);
        volume->taps *= (size_t)axis->window.size;
        volume->phases *= phase_count(axis);
        volume->phase_taps *= taps_from(axis, 0);
        volume->phase_pixels *= fl_divide_up(axis->outputs, axis->output_step);
        volume->staged_pixels = fl_size_mul(volume->staged_pixels, axis->staged);
    }
    fl_panels_plan(conv, env, operands, fl_panels_tap_layout(conv), volume->taps);
    // A kernel reads on to the end of a group of channels.
    const size_t staged = fl_size_mul(volume->staged_pixels, problem->input_channels);
    conv->shared_scratch = fl_scratch_size(fl_size_add(staged, conv->panels.kernel.depth_group),
                                           fl_conv_left_size(conv));
    const size_t results = fl_scratch_size(BLOCK_PIXELS * problem->output_channels,
                                           fl_type_size(operands->output->type));
    conv->thread_scratch =
        fl_size_add(fl_scratch_size(1, sizeof(workspace)) + offsets_bytes(conv) + sums_bytes(conv),
                    fl_size_add(fl_panels_scratch(conv, volume->phase_taps), results));
}

// Phases are packed in the order of their first taps, which no resize changes. Each has all its
// taps for one panel, and then for the next. This is the slot at which a phase starts.
static size_t first_slot(const fl_conv *conv, const phase_axis phase[AXES]) {
    size_t before = 0;
    size_t taps = 1;
    for (int i = 0; i < AXES; i++) {
        const size_t size = (size_t)conv->volume.axes[i].window.size;
        const size_t period = conv->volume.axes[i].tap_period;
        const size_t first = phase[i].first_tap;
        const size_t earlier = first * (size / period) + fl_min_size(first, size % period);
        before = before * size + taps * earlier;
        taps *= phase[i].taps;
    }
    return before * conv->panels.count;
}

static void pack_taps(void *context, size_t begin, size_t end, int thread) {
    const fl_pack_job *job = context;
    const fl_conv *conv = job->conv;
    for (size_t tap = begin; tap < end; tap++) {
        phase_axis phase[AXES];
        size_t rest = tap;
        size_t place = 0;
        size_t taps = 1;
        for (int i = AXES - 1; i >= 0; i--) {
            const fl_volume_axis *axis = &conv->volume.axes[i];
            const size_t position = rest % (size_t)axis->window.size;
            rest /= (size_t)axis->window.size;
            phase[i].first_tap = position % axis->tap_period;
            phase[i].taps = taps_from(axis, phase[i].first_tap);
            place += taps * (position / axis->tap_period);
            taps *= phase[i].taps;
        }
        const size_t slot = first_slot(conv, phase) + place;
        for (size_t panel = 0; panel < conv->panels.count; panel++) {
            fl_panels_pack_slot(job, tap, panel, slot + panel * taps, thread);
        }
    }
}

static void pack(const fl_conv *conv, fl_env *env, const fl_conv_operands *operands,
                 const fl_conv_weights *weights) {
    (void)operands;
    fl_panels_pack_epilogue(conv, weights);
    fl_parallel(env, conv->volume.taps, fl_grain(conv->panels.count * conv->panels.slot_bytes / 2),
                pack_taps, &(fl_pack_job){conv, weights});
}

typedef struct volume_job {
    const fl_conv *conv;
    const fl_conv_operands *operands;
    const fl_conv_input *input;
    char *scratch;  // It starts with the staged input: padded, and widened.
} volume_job;

static void stage_rows(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const volume_job *job = context;
    const fl_volume_axis *z = &job->conv->volume.axes[0];
    const fl_volume_axis *y = &job->conv->volume.axes[1];
    const fl_volume_axis *x = &job->conv->volume.axes[2];
    const size_t channels = job->conv->problem.input_channels;
    const size_t pixel_bytes = channels * fl_conv_left_size(job->conv);
    for (size_t row = begin; row < end; row++) {
        char *to = job->scratch + row * x->staged * pixel_bytes;
        // Within a margin, these wrap around.
        const size_t line = row % y->staged - y->margin;
        const size_t plane = row / y->staged % z->staged - z->margin;
        const size_t image = row / y->staged / z->staged;
        const uint8_t zero = fl_conv_left_zero(job->conv, job->input, image);
        if (line >= y->inputs || plane >= z->inputs) {
            memset(to, zero, x->staged * pixel_bytes);
            continue;
        }
        const size_t source = (image * z->inputs + plane) * y->inputs + line;
        const size_t filled = x->margin + x->inputs;
        memset(to, zero, x->margin * pixel_bytes);
        fl_conv_stage(job->conv, job->input, to + x->margin * pixel_bytes,
                      source * x->inputs * channels, x->inputs * channels);
        memset(to + filled * pixel_bytes, zero, (x->staged - filled) * pixel_bytes);
    }
}

// A phase that no tap reaches has only the bias.
static phase_axis transposed_phase(const fl_volume_axis *axis, size_t first_output) {
    const fl_window *window = &axis->window;
    phase_axis phase = {first_output,
                        fl_divide_up(axis->outputs - first_output, axis->output_step)};
    for (size_t tap = 0; tap < fl_min_size(axis->tap_period, (size_t)window->size); tap++) {
        const int64_t start =
            (int64_t)first_output + window->pad_before - (int64_t)tap * window->dilation;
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

static void locate_phase(const fl_conv *conv, size_t index, phase_axis phase[AXES]) {
    for (int i = AXES - 1; i >= 0; i--) {
        const fl_volume_axis *axis = &conv->volume.axes[i];
        phase[i] = is_transposed(conv)
                       ? transposed_phase(axis, index % phase_count(axis))
                       : (phase_axis){.outputs = axis->outputs, .taps = (size_t)axis->window.size};
        index /= phase_count(axis);
    }
}

// Returns their number. The taps of a transposed filter run backwards over the input.
static size_t fill_offsets(const fl_conv *conv, const phase_axis phase[AXES], size_t *offsets) {
    const fl_volume_axis *axes = conv->volume.axes;
    const size_t count = phase[0].taps * phase[1].taps * phase[2].taps;
    size_t tap = 0;
    for (size_t z = 0; z < phase[0].taps; z++) {
        for (size_t y = 0; y < phase[1].taps; y++) {
            const size_t row = z * axes[0].tap_step * axes[1].staged + y * axes[1].tap_step;
            for (size_t x = 0; x < phase[2].taps; x++, tap++) {
                offsets[is_transposed(conv) ? count - 1 - tap : tap] =
                    (row * axes[2].staged + x * axes[2].tap_step) * conv->problem.input_channels;
            }
        }
    }
    return count;
}

// Sets up to a block of a phase's pixels from `first` on, and returns how many.
static size_t set_up_rows(const volume_job *job, const phase_axis phase[AXES], size_t first,
                          workspace *space) {
    const fl_conv *conv = job->conv;
    const fl_volume_axis *axes = conv->volume.axes;
    const size_t pixel_bytes = conv->problem.input_channels * fl_conv_left_size(conv);
    size_t position[AXES];
    size_t image = first;
    for (int i = AXES - 1; i >= 0; i--) {
        position[i] = image % phase[i].outputs;
        image /= phase[i].outputs;
    }
    size_t count = 0;
    for (; count < BLOCK_PIXELS && image < conv->problem.batch; count++) {
        size_t source = image;
        size_t destination = image;
        for (int i = 0; i < AXES; i++) {
            source = source * axes[i].staged + phase[i].origin + position[i] * axes[i].input_step;
            destination = destination * axes[i].outputs + phase[i].first_output +
                          position[i] * axes[i].output_step;
        }
        space->rows[count] = job->scratch + source * pixel_bytes;
        space->row_scales[count] = job->input->scales ? job->input->scales[image] : 0;
        space->row_zero_points[count] =
            job->input->zero_points ? job->input->zero_points[image] : 0;
        space->destinations[count] = destination;

        int axis = AXES - 1;
        for (; axis >= 0 && position[axis] + 1 == phase[axis].outputs; axis--) {
            position[axis] = 0;
        }
        *(axis < 0 ? &image : &position[axis]) += 1;
    }
    return count;
}

// Each slot has the column sums of its own tap.
static const int32_t *add_up_taps(const fl_conv *conv, const fl_gemm *gemm, void *to) {
    const size_t columns = conv->panels.kernel.columns;
    const uint32_t *from = (const uint32_t *)gemm->column_sums;
    uint32_t *sums = memset(to, 0, sums_bytes(conv));
    for (size_t panel = 0; panel < conv->panels.count; panel++, sums += columns) {
        for (size_t tap = 0; tap < gemm->segment_count; tap++, from += columns) {
            for (size_t i = 0; i < columns; i++) {
                sums[i] += from[i];
            }
        }
    }
    return to;
}

static void compute_block(const volume_job *job, const phase_axis phase[AXES], size_t block,
                          char *scratch) {
    const fl_conv *conv = job->conv;
    const fl_tensor *output = job->operands->output;
    workspace *space = (workspace *)scratch;
    size_t *offsets = (size_t *)(scratch + fl_scratch_size(1, sizeof(workspace)));
    fl_gemm gemm = fl_panels_gemm(conv, 0, conv->panels.count, first_slot(conv, phase));
    gemm.rows = space->rows;
    gemm.row_count = set_up_rows(job, phase, block * BLOCK_PIXELS, space);
    gemm.segment_offsets = offsets;
    gemm.segment_count = fill_offsets(conv, phase, offsets);
    gemm.row_scales = job->input->scales ? space->row_scales : NULL;
    gemm.row_zero_points = space->row_zero_points;
    char *sums = (char *)offsets + offsets_bytes(conv);
    gemm.column_sums = fl_conv_dots(conv) ? add_up_taps(conv, &gemm, sums) : NULL;
    gemm.scratch = sums + sums_bytes(conv);
    gemm.output = (char *)gemm.scratch + fl_panels_scratch(conv, conv->volume.phase_taps);
    if (gemm.row_count > 0) {
        conv->panels.kernel.run(&gemm);
    }
    const size_t pixel_bytes = conv->problem.output_channels * fl_type_size(output->type);
    for (size_t row = 0; row < gemm.row_count; row++) {
        memcpy((char *)output->data + space->destinations[row] * pixel_bytes,
               (const char *)gemm.output + row * pixel_bytes, pixel_bytes);
    }
}

// An item is one phase of one block, so that consecutive items read much the same input.
static void compute_items(void *context, size_t begin, size_t end, int thread) {
    const volume_job *job = context;
    const fl_conv *conv = job->conv;
    char *scratch = job->scratch + conv->shared_scratch + (size_t)thread * conv->thread_scratch;
    for (size_t item = begin; item < end; item++) {
        phase_axis phase[AXES];
        locate_phase(conv, item % conv->volume.phases, phase);
        compute_block(job, phase, item / conv->volume.phases, scratch);
    }
}

static void run(const fl_conv *conv, fl_env *env, const fl_conv_operands *operands,
                const fl_conv_input *input, char *scratch) {
    const fl_volume_plan *volume = &conv->volume;
    volume_job job = {conv, operands, input, scratch};
    const size_t width = volume->axes[AXES - 1].staged;
    const size_t pixel_bytes = conv->problem.input_channels * fl_conv_left_size(conv);
    fl_parallel(env, volume->staged_pixels / width, fl_grain(width * pixel_bytes / 8), stage_rows,
                &job);
    memset(scratch + volume->staged_pixels * pixel_bytes, 0,
           conv->panels.kernel.depth_group * fl_conv_left_size(conv));

    const size_t work = fl_min_size(volume->phase_pixels, BLOCK_PIXELS) * volume->phase_taps *
                        conv->problem.input_channels * conv->problem.output_channels;
    fl_parallel(env, volume->phases * fl_divide_up(volume->phase_pixels, BLOCK_PIXELS),
                fl_grain(work / MULTIPLY_ADDS_PER_CYCLE), compute_items, &job);
}

const fl_conv_driver fl_volume_driver = {plan, pack, run};
