// The depthwise driver: each task computes a band of output rows. An image that is a single row or
// column, as in a 1-D convolution, is one line for the kernel, and a task computes part of that.

#include "base/cancellation.h"
#include "engines/conv/drivers.h"

static bool is_point(const fl_window *window) {
    return window->input == 1 && window->size == 1 && window->output == 1 &&
           window->pad_before == 0;
}

// The axis that tasks share out.
static const fl_window *shared_axis(const fl_conv_problem *problem) {
    return is_point(&problem->y) ? &problem->x : &problem->y;
}

static bool is_line(const fl_conv_problem *problem) {
    return is_point(&problem->x) || is_point(&problem->y);
}

// Of one step along the shared axis, in an image of that width.
static size_t step_bytes(const fl_conv *conv, int32_t width) {
    const fl_depthwise_shape *shape = &conv->depthwise.shape;
    return fl_size_mul(is_line(&conv->problem) ? 1 : (size_t)width,
                       shape->channels * fl_depthwise_element_size(shape));
}

// A thread's scratch has the pointers to the input rows, a row of padding, and the kernel's part.
static size_t padding_offset(const fl_conv *conv) {
    return fl_scratch_size(2 * conv->depthwise.shape.window_height, sizeof(void *));
}

static size_t kernel_offset(const fl_conv *conv) {
    return fl_size_add(padding_offset(conv),
                       fl_scratch_size(1, step_bytes(conv, conv->problem.x.input)));
}

// Kernels tell padding by its place in the row, and may look a few steps past the end. With a
// 32-bit size_t, a huge dilation or stride could wrap such a place back into the row.
static bool places_wrap(const fl_conv *conv) {
    enum { SPARE_STEPS = 8 };
    const fl_conv_problem *problem = &conv->problem;
    const fl_window *axis = is_line(problem) ? shared_axis(problem) : &problem->x;
    const size_t width = (size_t)axis->input + (size_t)axis->pad_before + (size_t)axis->pad_after;
    const size_t step = fl_max_size(width, (size_t)axis->stride);
    return fl_size_mul(fl_size_mul(step, problem->output_channels), SPARE_STEPS) == SIZE_MAX;
}

static void plan(fl_conv *conv, const fl_env *env, const fl_conv_operands *operands) {
    const fl_conv_problem *problem = &conv->problem;
    fl_depthwise_plan *depthwise = &conv->depthwise;
    depthwise->shape = (fl_depthwise_shape){
        .arithmetic =
            conv->arithmetic == FL_ARITHMETIC_DYNAMIC ? FL_ARITHMETIC_F32 : conv->arithmetic,
        .channels = problem->output_channels,
        .window_height = (size_t)problem->y.size,
        .window_width = (size_t)problem->x.size,
        .stride = (size_t)problem->x.stride,
        .dilation = (size_t)problem->x.dilation,
        .weight_zero_point = fl_conv_weight_zero_point(conv, operands->filter),
    };
    fl_depthwise_init(&depthwise->kernel, &depthwise->shape, env->isa);
    conv->kernel_name = depthwise->kernel.name;
    depthwise->block_bytes = fl_depthwise_block_bytes(&depthwise->kernel, &depthwise->shape);
    conv->packed_bytes = fl_size_mul(
        depthwise->block_bytes, fl_divide_up(problem->output_channels, depthwise->kernel.channels));
    if (is_line(problem)) {
        // Only now, since the packed weights must suit an input of any size.
        const fl_window *axis = shared_axis(problem);
        depthwise->shape.window_height = 1;
        depthwise->shape.window_width = (size_t)axis->size;
        depthwise->shape.stride = (size_t)axis->stride;
        depthwise->shape.dilation = (size_t)axis->dilation;
    }
    conv->shared_scratch = places_wrap(conv) ? SIZE_MAX : 0;
    conv->thread_scratch = fl_size_add(
        kernel_offset(conv), fl_depthwise_scratch_bytes(&depthwise->kernel, &depthwise->shape));
}

static void pack(const fl_conv *conv, fl_env *env, const fl_conv_operands *operands,
                 const fl_conv_weights *weights) {
    (void)env;
    const fl_depthwise_weights source = {
        .data = weights->data,
        .flip = weights->flip,
        .bias = weights->bias,
        .scales = weights->scales,
        .input_zero_point = operands->input->quant.zero_point,
        .input_is_unsigned = conv->epilogue.is_unsigned,
    };
    fl_depthwise_pack(&conv->depthwise.kernel, &conv->depthwise.shape, &source, conv->packed);
}

static void compute_line(const fl_conv *conv, const fl_band *band, fl_depthwise_row *row) {
    const fl_window *axis = shared_axis(&conv->problem);
    row->inputs = band->inputs;
    // A kernel may read ahead as far as the row goes, and a band holds only what lies under it.
    const int64_t end = fl_window_end(axis, band->top + band->height - 1);
    row->input_width =
        (size_t)fl_clamp_int(end, (int64_t)band->input_top, axis->input) - band->input_top;
    row->start = fl_window_start(axis, band->top) - (int64_t)band->input_top;
    row->output = band->output;
    row->output_width = band->height;
    fl_depthwise_convolve(&conv->depthwise.kernel, row);
}

// With a huge window, a row goes in pieces, so that it can be cancelled. `env` may be NULL.
static void convolve_row(const fl_conv *conv, const fl_env *env, const fl_depthwise_row *row) {
    enum { MOST_TAPS = 1024, PIECE_PIXELS = 64 };
    const fl_depthwise_shape *shape = &row->shape;
    if (!env || shape->window_height * shape->window_width <= MOST_TAPS) {
        fl_depthwise_convolve(&conv->depthwise.kernel, row);
        return;
    }
    for (size_t x = 0; x < row->output_width && !fl_should_stop(env); x += PIECE_PIXELS) {
        const size_t offset = x * shape->channels * fl_depthwise_element_size(shape);
        fl_depthwise_row piece = *row;
        piece.start += (int64_t)(x * shape->stride);
        piece.output = (char *)row->output + offset;
        piece.next_output = row->next_output ? (char *)row->next_output + offset : NULL;
        piece.output_width = fl_min_size(PIECE_PIXELS, row->output_width - x);
        fl_depthwise_convolve(&conv->depthwise.kernel, &piece);
    }
}

// How far apart two rows are that the kernel can take at once, or 0.
static size_t pair_distance(const fl_conv *conv) {
    enum { MOST_DILATION = 4 };
    const fl_depthwise_kernel *kernel = &conv->depthwise.kernel;
    const fl_window *y = &conv->problem.y;
    const bool pairs = kernel->takes_two_rows && (size_t)y->stride == kernel->stride &&
                       y->dilation <= (y->stride == 1 ? MOST_DILATION : 1);
    return pairs && !is_line(&conv->problem) ? (size_t)y->dilation : 0;
}

static void compute_rows(const fl_conv *conv, const fl_env *env, const fl_band *band,
                         fl_depthwise_row *row) {
    const fl_window *y = &conv->problem.y;
    const size_t input_bytes = step_bytes(conv, conv->problem.x.input);
    const size_t output_bytes = step_bytes(conv, conv->problem.x.output);
    const void **inputs = (const void **)band->scratch;
    char *padding = band->scratch + padding_offset(conv);
    if (fl_window_start(y, band->top) < 0 ||
        fl_window_end(y, band->top + band->height - 1) > y->input) {
        memset(padding, row->input_zero_point, input_bytes);
    }
    row->inputs = inputs;
    row->input_width = (size_t)conv->problem.x.input;
    row->start = fl_window_start(&conv->problem.x, 0);
    row->output_width = (size_t)conv->problem.x.output;
    const size_t distance = pair_distance(conv);
    for (size_t i = 0, paired = 0; i < band->height; i++) {
        row->output = (char *)band->output + i * output_bytes;
        row->next_output = distance > 0 && i + distance < band->height
                               ? (char *)row->output + distance * output_bytes
                               : NULL;
        const int32_t taps = row->next_output ? y->size + y->stride : y->size;
        int64_t at = fl_window_start(y, band->top + i);
        for (int32_t tap = 0; tap < taps; tap++, at += y->dilation) {
            const bool is_inside = at >= 0 && at < y->input;
            inputs[tap] = is_inside ? (const char *)band->inputs[0] +
                                          ((size_t)at - band->input_top) * input_bytes
                                    : padding;
        }
        convolve_row(conv, env, row);
        if (++paired == distance) {
            i += distance;
            paired = 0;
        }
    }
}

// The "rows" of this band are steps along the shared axis.
static void compute_band(const fl_conv *conv, const fl_env *env, int32_t zero_point,
                         const fl_band *band) {
    fl_depthwise_row row = {
        .shape = conv->depthwise.shape,
        .input_zero_point = zero_point,
        .blocks = conv->packed,
        .block_bytes = conv->depthwise.block_bytes,
        .epilogue = conv->epilogue,
        .scratch = band->scratch + kernel_offset(conv),
    };
    if (is_line(&conv->problem)) {
        compute_line(conv, band, &row);
    } else {
        compute_rows(conv, env, band, &row);
    }
}

typedef struct depthwise_job {
    const fl_conv *conv;
    const fl_env *env;
    const fl_conv_input *input;
    char *output;
    char *scratch;
} depthwise_job;

// The steps along the shared axis that go together.
static size_t steps_at_once(const fl_conv *conv) {
    return fl_max_size(2 * pair_distance(conv), 1);
}

static size_t items_per_image(const fl_conv *conv) {
    return fl_divide_up((size_t)shared_axis(&conv->problem)->output, steps_at_once(conv));
}

// Items are counted through the whole batch.
static void compute_items(void *context, size_t begin, size_t end, int thread) {
    const depthwise_job *job = context;
    const fl_conv *conv = job->conv;
    const fl_window *axis = shared_axis(&conv->problem);
    const size_t image_bytes = (size_t)axis->input * step_bytes(conv, conv->problem.x.input);
    const size_t output_bytes = step_bytes(conv, conv->problem.x.output);
    const size_t items = items_per_image(conv);
    const size_t steps = steps_at_once(conv);
    for (size_t image = begin / items; begin < end; begin = ++image * items) {
        const size_t top = (begin - image * items) * steps;
        const fl_band band = {
            .top = top,
            .height = fl_min_size((end - begin) * steps, (size_t)axis->output - top),
            .inputs = {(const char *)job->input->data + image * image_bytes},
            .output = job->output + (image * (size_t)axis->output + top) * output_bytes,
            .scratch = job->scratch + (size_t)thread * conv->thread_scratch,
        };
        compute_band(conv, job->env, job->input->zero_point, &band);
    }
}

static void run(const fl_conv *conv, fl_env *env, const fl_conv_operands *operands,
                const fl_conv_input *input, char *scratch) {
    enum { MULTIPLY_ADDS_PER_CYCLE = 16 };
    const fl_conv_problem *problem = &conv->problem;
    const fl_depthwise_shape *shape = &conv->depthwise.shape;
    depthwise_job job = {conv, env, input, operands->output->data, scratch};
    const size_t pixels = is_line(problem) ? 1 : (size_t)problem->x.output * steps_at_once(conv);
    const size_t work =
        fl_size_mul(pixels, shape->window_height * shape->window_width * shape->channels);
    fl_parallel(env, problem->batch * items_per_image(conv),
                fl_grain(work / MULTIPLY_ADDS_PER_CYCLE), compute_items, &job);
}

static size_t least_band_rows(const fl_conv *conv) {
    enum { LEAST_LINE = 32 };
    return is_line(&conv->problem) ? LEAST_LINE : steps_at_once(conv);
}

static void run_band(const fl_conv *conv, const fl_conv_operands *operands,
                     const fl_conv_input *input, const fl_band *band) {
    (void)operands;
    compute_band(conv, NULL, input->zero_point, band);
}

const fl_conv_driver fl_depthwise_driver = {plan, pack, run, least_band_rows, run_band};
