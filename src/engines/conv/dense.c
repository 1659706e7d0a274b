// The GEMM driver. A task computes some panels of output channels for one block of pixels.
//
// An input that needs neither padding nor widening is read where it lies. Otherwise the band of it
// under a block is first staged in the thread's scratch, and all the panels share that.

#include "engines/conv/drivers.h"

enum {
    MOST_BLOCK_PIXELS = 240,
    LEAST_BLOCK_PIXELS = 24,
    LEAST_BAND_PIXELS = 96,
    // A block is read once for each panel, so it must stay in the second-level cache. The larger
    // it is, the less often the weights come from further away.
    BLOCK_BYTES = 192 << 10,
    MULTIPLY_ADDS_PER_CYCLE = 16,
};

// The head of a thread's scratch. The kernel's scratch and the band follow it.
typedef struct workspace {
    size_t block;  // Whose rows are set up. SIZE_MAX for none.
    const void *rows[MOST_BLOCK_PIXELS];
    float row_scales[MOST_BLOCK_PIXELS];
} workspace;

// A rectangle of output pixels that is contiguous in memory: whole rows, or part of one.
typedef struct block {
    size_t image;
    size_t top;
    size_t left;
    size_t height;
    size_t width;
} block;

static bool is_padded(const fl_window *window) {
    return window->pad_before > 0 || window->pad_after > 0;
}

static bool is_identity(const fl_window *window) {
    return window->size == 1 && window->stride == 1 && !is_padded(window);
}

static bool is_pointwise(const fl_conv *conv) {
    return is_identity(&conv->problem.y) && is_identity(&conv->problem.x);
}

// How much input lies under one tap of `outputs` consecutive windows.
static size_t tap_run(const fl_window *window, size_t outputs) {
    return (outputs - 1) * (size_t)window->stride + 1;
}

static void plan_geometry(fl_conv *conv) {
    const fl_conv_problem *problem = &conv->problem;
    fl_dense_plan *dense = &conv->dense;
    dense->batch = problem->batch;
    dense->y = problem->y;
    dense->x = problem->x;
    const size_t pixels = problem->batch * (size_t)problem->y.output * (size_t)problem->x.output;
    if (is_pointwise(conv) && pixels <= INT32_MAX) {
        dense->batch = 1;
        dense->y.input = dense->y.output = 1;
        dense->x.input = dense->x.output = (int32_t)pixels;
    }
}

// The taps of a window's row are adjacent in memory, unless dilation or groups part them.
static fl_gemm_weights describe_filter(const fl_conv_problem *problem) {
    const size_t taps = (size_t)problem->y.size * (size_t)problem->x.size;
    const size_t channels = problem->input_channels / problem->groups;
    const size_t joined =
        problem->groups == 1 && problem->x.dilation == 1 ? (size_t)problem->x.size : 1;
    const bool outputs_last = problem->filter.output_axis > 0;
    return (fl_gemm_weights){
        .column_stride = outputs_last ? 1 : taps * channels,
        .depth_stride = outputs_last ? problem->output_channels : 1,
        .segment_count = taps / joined,
        .segment_length = joined * channels,
    };
}

static bool sifts(const fl_conv *conv) {
    return conv->dense.sifter.sift != NULL;
}

// The pixels of an image span their whole range, so a first layer would be all outliers. Windows
// are copied out to be sifted, which takes more than one panel to repay.
static bool is_worth_sifting(const fl_conv *conv, const fl_tensor *output) {
    const fl_conv_problem *problem = &conv->problem;
    const fl_dense_plan *dense = &conv->dense;
    return conv->arithmetic == FL_ARITHMETIC_Q8 && output->type != kTfLiteInt32 &&
           !conv->panels.folded_bits && problem->groups == 1 &&
           problem->input_channels >= FL_SIFTED_GROUP &&
           dense->segment_count * dense->segment_length <= FL_SIFTED_MOST_DEPTH &&
           (conv->panels.count > 1 || (problem->y.size == 1 && problem->x.size == 1));
}

// The sieve's limits follow the panels.
static void plan_kernel(fl_conv *conv, const fl_env *env, const fl_conv_operands *operands) {
    fl_dense_plan *dense = &conv->dense;
    const fl_gemm_weights layout = describe_filter(&conv->problem);
    fl_panels_plan(conv, env, operands->filter, layout, 1);
    dense->segment_count = layout.segment_count;
    dense->segment_length = layout.segment_length;
    fl_sifter_init(&dense->sifter,
                   is_worth_sifting(conv, operands->output) ? env->isa : FL_ISA_REFERENCE);
    dense->left_size = sifts(conv) ? 1 : fl_conv_left_size(conv);
    if (sifts(conv)) {
        conv->panels.layout.segment_count = 1;
        conv->panels.layout.segment_length *= layout.segment_count;
        fl_panels_set_kernel(conv, &dense->sifter.kernel, 1);
        conv->packed_bytes =
            fl_size_add(conv->packed_bytes, fl_sieve_bytes(conv->panels.layout.segment_length));
    }
}

// The size of the fewest equal parts of `total` that are no larger than `most`.
static size_t even_part(size_t total, size_t most) {
    return fl_divide_up(total, fl_divide_up(total, most));
}

static void plan_blocks(fl_conv *conv) {
    fl_dense_plan *dense = &conv->dense;
    const size_t pixel_bytes =
        sifts(conv) ? conv->panels.layout.segment_length
                    : fl_max_size(conv->problem.input_channels * dense->left_size, 1);
    size_t pixels = fl_min_size(BLOCK_BYTES / pixel_bytes, MOST_BLOCK_PIXELS);
    const size_t tile = conv->panels.kernel.rows;
    pixels = fl_max_size(pixels, LEAST_BLOCK_PIXELS) / tile * tile;

    const size_t height = (size_t)dense->y.output;
    const size_t width = (size_t)dense->x.output;
    dense->block_width = width <= pixels ? width : fl_round_up(even_part(width, pixels), tile);
    dense->block_height = width <= pixels ? even_part(height, pixels / width) : 1;
    dense->blocks_down = fl_divide_up(height, dense->block_height);
    dense->blocks_across = fl_divide_up(width, dense->block_width);
}

static fl_band_axis band_axis(const fl_window *window, size_t outputs) {
    const size_t run = tap_run(window, outputs);
    const size_t tap_step = fl_min_size((size_t)window->dilation, run);
    return (fl_band_axis){(size_t)(window->size - 1) * tap_step + run, tap_step};
}

static void plan_band(fl_conv *conv, TfLiteType input_type) {
    fl_dense_plan *dense = &conv->dense;
    // A segment that was padded to whole groups reads on past the last pixel.
    const size_t group = conv->panels.kernel.depth_group;
    const bool is_readable =
        input_type == kTfLiteFloat32 || sifts(conv) ||
        (input_type == kTfLiteInt16 && conv->panels.layout.segment_length % group == 0);
    if (is_readable && !is_padded(&dense->y) && !is_padded(&dense->x)) {
        dense->band_y = (fl_band_axis){(size_t)dense->y.input, (size_t)dense->y.dilation};
        dense->band_x = (fl_band_axis){(size_t)dense->x.input, (size_t)dense->x.dilation};
        dense->band_bytes = 0;
        return;
    }
    dense->band_y = band_axis(&dense->y, dense->block_height);
    dense->band_x = band_axis(&dense->x, dense->block_width);
    const size_t pixels = fl_size_mul(dense->band_y.length, dense->band_x.length);
    const size_t elements = fl_size_mul(pixels, conv->problem.input_channels);
    dense->band_bytes = fl_scratch_size(fl_size_add(elements, group), dense->left_size);
}

static size_t count_blocks(const fl_dense_plan *dense) {
    return dense->batch * dense->blocks_down * dense->blocks_across;
}

static void plan(fl_conv *conv, const fl_env *env, const fl_conv_operands *operands) {
    fl_dense_plan *dense = &conv->dense;
    plan_kernel(conv, env, operands);
    plan_geometry(conv);
    plan_blocks(conv);
    plan_band(conv, operands->input->type);
    const size_t depth = fl_round_up(conv->panels.layout.segment_length, FL_SIFTED_GROUP);
    dense->kernel_scratch =
        sifts(conv) ? dense->sifter.scratch_bytes(dense->block_height * dense->block_width, depth)
                    : fl_panels_scratch(conv, 1);
    conv->shared_scratch =
        fl_scratch_size(conv->problem.groups * dense->segment_count, sizeof(size_t));
    conv->thread_scratch = fl_size_add(fl_scratch_size(1, sizeof(workspace)),
                                       fl_size_add(dense->kernel_scratch, dense->band_bytes));
    const size_t work = dense->block_height * dense->block_width *
                        conv->panels.layout.segment_count * conv->panels.layout.segment_length *
                        conv->panels.kernel.columns;
    dense->grain = fl_grain(work / MULTIPLY_ADDS_PER_CYCLE);
    dense->is_one_task = count_blocks(dense) == 1 && conv->problem.groups == 1 &&
                         conv->panels.count / 2 < dense->grain;
}

static fl_sieve sieve_of(const fl_conv *conv, const fl_conv_input *input) {
    const uint8_t flip = input->type == kTfLiteInt8 ? 0x80 : 0;
    const size_t depth = conv->panels.layout.segment_length;
    return (fl_sieve){
        .flip = flip,
        .zero_point = (uint8_t)((uint8_t)input->zero_point ^ flip),
        .is_dense = is_pointwise(conv) && depth % FL_SIFTED_GROUP == 0,
        .limits = (char *)conv->packed + conv->packed_bytes - fl_sieve_bytes(depth),
    };
}

static void pack(const fl_conv *conv, fl_env *env, const fl_conv_operands *operands,
                 const fl_conv_weights *weights) {
    fl_panels_pack(conv, env, weights, 1);
    if (sifts(conv)) {
        const fl_conv_input input = fl_conv_plain_input(operands->input, NULL);
        const fl_sieve sieve = sieve_of(conv, &input);
        fl_gemm gemm = fl_panels_gemm(conv, 0, conv->panels.count, 0);
        gemm.scratch = weights->thread_scratch;
        conv->dense.sifter.arrange(&gemm, &sieve);
    }
}

typedef struct dense_job {
    const fl_conv *conv;
    const fl_conv_input *input;
    const fl_tensor *output;
    char *scratch;  // It starts with the segment offsets of each group.
    char *results;
    size_t input_origin;  // The pixels at which the input and the results start.
    size_t output_origin;
} dense_job;

static workspace *workspace_of(const dense_job *job, int thread) {
    const fl_conv *conv = job->conv;
    return (workspace *)(job->scratch + conv->shared_scratch +
                         (size_t)thread * conv->thread_scratch);
}

static char *kernel_scratch_of(workspace *space) {
    return (char *)space + fl_scratch_size(1, sizeof(workspace));
}

static block locate_block(const fl_dense_plan *dense, size_t index) {
    const size_t top = index / dense->blocks_across % dense->blocks_down * dense->block_height;
    const size_t left = index % dense->blocks_across * dense->block_width;
    return (block){
        .image = index / dense->blocks_across / dense->blocks_down,
        .top = top,
        .left = left,
        .height = fl_min_size(dense->block_height, (size_t)dense->y.output - top),
        .width = fl_min_size(dense->block_width, (size_t)dense->x.output - left),
    };
}

static size_t first_output_pixel(const fl_dense_plan *dense, const block *area) {
    return (area->image * (size_t)dense->y.output + area->top) * (size_t)dense->x.output +
           area->left;
}

// The first element of a pixel.
static size_t input_element(const dense_job *job, size_t image, int64_t y, int64_t x) {
    const fl_dense_plan *dense = &job->conv->dense;
    const size_t pixel =
        (image * (size_t)dense->y.input + (size_t)y) * (size_t)dense->x.input + (size_t)x;
    return (pixel - job->input_origin) * job->conv->problem.input_channels;
}

// Stages `width` pixels of row `y` from column `left` on, with zeros where the image has none.
static void stage_run(const dense_job *job, char *to, size_t image, int64_t y, int64_t left,
                      size_t width) {
    const fl_dense_plan *dense = &job->conv->dense;
    const size_t pixel_bytes = job->conv->problem.input_channels * dense->left_size;
    const size_t begin = (size_t)fl_clamp_int(-left, 0, (int64_t)width);
    const size_t end = (size_t)fl_clamp_int(dense->x.input - left, (int64_t)begin, (int64_t)width);
    const int zero = sifts(job->conv) ? job->input->zero_point : 0;
    if (y < 0 || y >= dense->y.input || begin == end) {
        memset(to, zero, width * pixel_bytes);
        return;
    }
    memset(to, zero, begin * pixel_bytes);
    const size_t first = input_element(job, image, y, left + (int64_t)begin);
    const size_t count = (end - begin) * job->conv->problem.input_channels;
    if (sifts(job->conv)) {
        memcpy(to + begin * pixel_bytes, (const char *)job->input->data + first, count);
    } else {
        fl_conv_stage(job->conv, job->input, to + begin * pixel_bytes, first, count);
    }
    memset(to + end * pixel_bytes, zero, (width - end) * pixel_bytes);
}

// Where place `at` of a band lies in the input, for the block whose first output is `first`.
static int64_t band_source(const fl_window *window, const fl_band_axis *axis, size_t first,
                           size_t at) {
    const size_t gap = (size_t)window->dilation - axis->tap_step;
    return fl_window_start(window, first) + (int64_t)(gap ? at + at / axis->tap_step * gap : at);
}

static void stage_band(const dense_job *job, const block *area, char *band) {
    const fl_dense_plan *dense = &job->conv->dense;
    const fl_band_axis *across = &dense->band_x;
    const size_t pixel_bytes = job->conv->problem.input_channels * dense->left_size;
    const size_t run =
        across->tap_step < (size_t)dense->x.dilation ? across->tap_step : across->length;
    // The rows that a 1x1 window strides over are never read.
    const size_t step = dense->y.size == 1 ? (size_t)dense->y.stride : 1;
    const size_t rows =
        dense->band_y.length - (dense->block_height - area->height) * (size_t)dense->y.stride;
    const size_t columns =
        across->length - (dense->block_width - area->width) * (size_t)dense->x.stride;
    for (size_t row = 0; row < rows; row += step) {
        const int64_t y = band_source(&dense->y, &dense->band_y, area->top, row);
        for (size_t column = 0; column < columns; column += run) {
            stage_run(job, band + (row * across->length + column) * pixel_bytes, area->image, y,
                      band_source(&dense->x, across, area->left, column),
                      fl_min_size(run, columns - column));
        }
    }
}

static void sift_rows(const dense_job *job, const block *area, workspace *space) {
    const fl_conv *conv = job->conv;
    const fl_sieve sieve = sieve_of(conv, job->input);
    const fl_gemm gemm = {
        .rows = space->rows,
        .row_count = area->height * area->width,
        .segment_offsets = (const size_t *)job->scratch,
        .segment_count = conv->dense.segment_count,
        .segment_length = conv->dense.segment_length,
        .column_count = conv->problem.output_channels,
        .weight_zero_point = conv->panels.layout.zero_point,
        .scratch = kernel_scratch_of(space),
    };
    conv->dense.sifter.sift(&gemm, &sieve);
}

static void set_up_rows(const dense_job *job, const block *area, workspace *space) {
    const fl_conv *conv = job->conv;
    const fl_dense_plan *dense = &conv->dense;
    const char *origin;
    if (dense->band_bytes > 0) {
        char *band = kernel_scratch_of(space) + dense->kernel_scratch;
        stage_band(job, area, band);
        origin = band;
    } else {
        const size_t first = input_element(job, area->image, fl_window_start(&dense->y, area->top),
                                           fl_window_start(&dense->x, area->left));
        origin = (const char *)job->input->data + first * dense->left_size;
    }
    const size_t pixel_bytes = conv->problem.input_channels * dense->left_size;
    const size_t down = (size_t)dense->y.stride * dense->band_x.length * pixel_bytes;
    const size_t across = (size_t)dense->x.stride * pixel_bytes;
    for (size_t y = 0; y < area->height; y++) {
        for (size_t x = 0; x < area->width; x++) {
            space->rows[y * area->width + x] = origin + y * down + x * across;
        }
    }
    if (sifts(conv)) {
        sift_rows(job, area, space);
    }
    const size_t item_pixels = (size_t)conv->problem.y.output * (size_t)conv->problem.x.output;
    for (size_t i = 0; job->input->scales && i < area->height * area->width; i++) {
        space->row_scales[i] =
            job->input->scales[(first_output_pixel(dense, area) + i) / item_pixels];
    }
}

// Computes up to `count` panels from `panel` on, as far as its group goes, and returns how many.
static size_t multiply(const dense_job *job, const block *area, workspace *space, size_t panel,
                       size_t count) {
    const fl_conv *conv = job->conv;
    const size_t output = (first_output_pixel(&conv->dense, area) - job->output_origin) *
                              conv->problem.output_channels +
                          fl_panels_first_channel(conv, panel);
    const size_t group = fl_panels_group_of(conv, panel);
    fl_gemm gemm = fl_panels_gemm(conv, panel, count, panel);
    gemm.rows = space->rows;
    gemm.row_count = area->height * area->width;
    gemm.segment_offsets = (const size_t *)job->scratch + group * gemm.segment_count;
    gemm.row_scales = job->input->scales ? space->row_scales : NULL;
    gemm.output = job->results + output * fl_type_size(job->output->type);
    gemm.scratch = kernel_scratch_of(space);
    conv->panels.kernel.run(&gemm);
    return fl_min_size(count, (group + 1) * conv->panels.per_group - panel);
}

// An item is one panel of one block.
static void compute_items(void *context, size_t begin, size_t end, int thread) {
    const dense_job *job = context;
    const size_t panels = job->conv->panels.count;
    workspace *space = workspace_of(job, thread);
    for (size_t item = begin; item < end;) {
        const block area = locate_block(&job->conv->dense, item / panels);
        if (space->block != item / panels) {
            space->block = item / panels;
            set_up_rows(job, &area, space);
        }
        item += multiply(job, &area, space, item % panels, end - item);
    }
}

static void fill_segment_offsets(const fl_conv *conv, size_t *offsets) {
    const fl_dense_plan *dense = &conv->dense;
    const size_t channels = conv->problem.input_channels;
    const size_t per_row =
        dense->segment_count == (size_t)dense->y.size ? 1 : (size_t)dense->x.size;
    for (size_t group = 0; group < conv->problem.groups; group++) {
        for (size_t y = 0; y < (size_t)dense->y.size; y++) {
            for (size_t x = 0; x < per_row; x++) {
                const size_t pixel =
                    y * dense->band_y.tap_step * dense->band_x.length + x * dense->band_x.tap_step;
                *offsets++ = pixel * channels + group * dense->segment_length;
            }
        }
    }
}

static void run(const fl_conv *conv, fl_env *env, const fl_conv_operands *operands,
                const fl_conv_input *input, char *scratch) {
    const fl_dense_plan *dense = &conv->dense;
    dense_job job = {conv, input, operands->output, scratch, operands->output->data};
    fill_segment_offsets(conv, (size_t *)scratch);
    if (dense->is_one_task) {
        const block area = {.height = (size_t)dense->y.output, .width = (size_t)dense->x.output};
        set_up_rows(&job, &area, workspace_of(&job, 0));
        multiply(&job, &area, workspace_of(&job, 0), 0, conv->panels.count);
        return;
    }
    for (int thread = 0; thread < fl_threads_count(env->threads); thread++) {
        workspace_of(&job, thread)->block = SIZE_MAX;
    }
    fl_parallel(env, count_blocks(dense) * conv->panels.count, dense->grain, compute_items, &job);
}

static size_t least_band_rows(const fl_conv *conv) {
    if (conv->dense.band_y.tap_step < (size_t)conv->dense.y.dilation) {
        return 0;  // A low block would stage rows that lie under none of its taps.
    }
    return fl_divide_up(LEAST_BAND_PIXELS, (size_t)conv->problem.x.output);
}

// Cuts a rectangle of any size into blocks.
static void compute_area(const dense_job *job, const block *whole) {
    const fl_conv *conv = job->conv;
    const size_t height = even_part(whole->height, conv->dense.block_height);
    const size_t width = fl_min_size(
        fl_round_up(even_part(whole->width, conv->dense.block_width), conv->panels.kernel.rows),
        conv->dense.block_width);
    workspace *space = workspace_of(job, 0);
    for (size_t y = 0; y < whole->height; y += height) {
        for (size_t x = 0; x < whole->width; x += width) {
            const block area = {whole->image, whole->top + y, whole->left + x,
                                fl_min_size(height, whole->height - y),
                                fl_min_size(width, whole->width - x)};
            set_up_rows(job, &area, space);
            for (size_t panel = 0; panel < conv->panels.count;) {
                panel += multiply(job, &area, space, panel, conv->panels.count - panel);
            }
        }
    }
}

static void run_band(const fl_conv *conv, const fl_conv_operands *operands,
                     const fl_conv_input *input, const fl_band *band) {
    const fl_conv_problem *problem = &conv->problem;
    const size_t width = (size_t)problem->x.output;
    const dense_job job = {
        conv,
        input,
        operands->output,
        band->scratch,
        band->output,
        .input_origin =
            (band->image * (size_t)problem->y.input + band->input_top) * (size_t)problem->x.input,
        .output_origin = (band->image * (size_t)problem->y.output + band->top) * width,
    };
    fill_segment_offsets(conv, (size_t *)band->scratch);
    const bool is_one_row = conv->dense.x.output != problem->x.output;
    compute_area(&job, is_one_row ? &(block){0, 0, job.output_origin, 1, band->height * width}
                                  : &(block){band->image, band->top, 0, band->height, width});
}

const fl_conv_driver fl_dense_driver = {plan, pack, run, least_band_rows, run_band};
