// The GEMM driver. A task computes some panels of output channels for one block of pixels.

#include "engines/conv/dense.h"

enum { LEAST_BAND_PIXELS = 96 };

static void pack(const fl_conv *conv, fl_env *env, const fl_conv_operands *operands,
                 const fl_conv_weights *weights) {
    fl_panels_pack(conv, env, weights, 1);
    if (fl_dense_sifts(conv)) {
        const fl_conv_input input = fl_conv_plain_input(operands->input, NULL);
        const fl_sieve sieve = fl_dense_sieve(conv, &input);
        fl_gemm gemm = fl_panels_gemm(conv, 0, conv->panels.count, 0);
        gemm.scratch = weights->thread_scratch;
        conv->dense.sifter.arrange(&gemm, &sieve);
    }
}

static fl_dense_workspace *workspace_of(const fl_dense_job *job, int thread) {
    const fl_conv *conv = job->conv;
    return (fl_dense_workspace *)(job->scratch + conv->shared_scratch +
                                  (size_t)thread * conv->thread_scratch);
}

static fl_dense_block locate_block(const fl_dense_plan *dense, size_t index) {
    const size_t top = index / dense->blocks_across % dense->blocks_down * dense->block_height;
    const size_t left = index % dense->blocks_across * dense->block_width;
    return (fl_dense_block){
        .image = index / dense->blocks_across / dense->blocks_down,
        .top = top,
        .left = left,
        .height = fl_min_size(dense->block_height, (size_t)dense->y.output - top),
        .width = fl_min_size(dense->block_width, (size_t)dense->x.output - left),
    };
}

// Computes up to `count` panels from `panel` on, as far as its group goes, and returns how many.
static size_t multiply(const fl_dense_job *job, const fl_dense_block *block,
                       fl_dense_workspace *space, size_t panel, size_t count) {
    const fl_conv *conv = job->conv;
    const size_t output = (fl_dense_first_pixel(&conv->dense, block) - job->output_origin) *
                              conv->problem.output_channels +
                          fl_panels_first_channel(conv, panel);
    const size_t group = fl_panels_group_of(conv, panel);
    fl_gemm gemm = fl_panels_gemm(conv, panel, count, panel);
    gemm.rows = space->rows;
    gemm.row_count = block->height * block->width;
    gemm.segment_offsets = space->segment_offsets + group * gemm.segment_count;
    gemm.row_scales = conv->arithmetic == FL_ARITHMETIC_DYNAMIC ? space->row_scales : NULL;
    gemm.row_zero_points = space->row_zero_points;
    gemm.output = job->results + output * conv->dense.result_size;
    gemm.scratch = fl_dense_kernel_scratch(space);
    conv->panels.kernel.run(&gemm);
    return fl_min_size(count, (group + 1) * conv->panels.per_group - panel);
}

static void compute_block(const fl_dense_job *job, const fl_dense_block *block) {
    const size_t panels = job->conv->panels.count;
    fl_dense_workspace *space = workspace_of(job, 0);
    fl_dense_set_up_rows(job, block, space);
    for (size_t panel = 0; panel < panels;) {
        panel += multiply(job, block, space, panel, panels - panel);
    }
}

// An item is one panel of one block.
static void compute_items(void *context, size_t begin, size_t end, int thread) {
    const fl_dense_job *job = context;
    const size_t panels = job->conv->panels.count;
    fl_dense_workspace *space = workspace_of(job, thread);
    for (size_t item = begin; item < end;) {
        const fl_dense_block block = locate_block(&job->conv->dense, item / panels);
        if (space->block != item / panels) {
            space->block = item / panels;
            fl_dense_set_up_rows(job, &block, space);
        }
        item += multiply(job, &block, space, item % panels, end - item);
    }
}

// For rows of `width` pixels. Returns the end of the offsets.
static size_t *fill_offsets(const fl_conv *conv, size_t width, size_t *offsets) {
    const fl_dense_plan *dense = &conv->dense;
    const size_t channels = conv->problem.input_channels;
    const size_t per_row = dense->joins_taps ? 1 : (size_t)dense->x.size;
    for (size_t group = 0; group < conv->problem.groups; group++) {
        for (size_t y = 0; y < (size_t)dense->y.size; y++) {
            for (size_t x = 0; x < per_row; x++) {
                const size_t pixel =
                    y * dense->band_y.tap_step * width + x * dense->band_x.tap_step;
                *offsets++ = pixel * channels + group * dense->segment_length;
            }
        }
    }
    return offsets;
}

static void fill_segment_offsets(const fl_conv *conv, size_t *offsets) {
    offsets = fill_offsets(conv, conv->dense.band_x.length, offsets);
    if (fl_dense_stages_edges(conv)) {
        fill_offsets(conv, (size_t)conv->dense.x.input, offsets);
    }
}

static void run(const fl_conv *conv, fl_env *env, const fl_conv_operands *operands,
                const fl_conv_input *input, char *scratch) {
    const fl_dense_plan *dense = &conv->dense;
    if (dense->lone_row.run) {
        fl_multiply_lone_row(conv, env, input->data, operands->output->data);
        return;
    }
    fl_dense_job job = {conv, input, scratch, operands->output->data};
    fill_segment_offsets(conv, (size_t *)scratch);
    if (dense->is_one_task) {
        compute_block(&job, &(fl_dense_block){0, 0, 0, dense->block_height, dense->block_width});
        return;
    }
    for (int thread = 0; thread < fl_threads_count(env->threads); thread++) {
        workspace_of(&job, thread)->block = SIZE_MAX;
    }
    const size_t blocks = dense->batch * dense->blocks_down * dense->blocks_across;
    fl_parallel(env, blocks * conv->panels.count, dense->grain, compute_items, &job);
}

static size_t least_band_rows(const fl_conv *conv) {
    if (conv->dense.band_y.tap_step < (size_t)conv->dense.y.dilation) {
        return 0;  // A low block would stage rows that lie under none of its taps.
    }
    return fl_divide_up(LEAST_BAND_PIXELS, (size_t)conv->problem.x.output);
}

// Cuts a rectangle of any size into blocks.
static void compute_area(const fl_dense_job *job, const fl_dense_block *whole) {
    const fl_conv *conv = job->conv;
    const size_t height = fl_even_part(whole->height, conv->dense.block_height);
    const size_t width = fl_min_size(
        fl_aligned_part(whole->width, conv->dense.block_width, conv->panels.kernel.rows),
        conv->dense.block_width);
    for (size_t y = 0; y < whole->height; y += height) {
        for (size_t x = 0; x < whole->width; x += width) {
            const fl_dense_block block = {whole->image, whole->top + y, whole->left + x,
                                          fl_min_size(height, whole->height - y),
                                          fl_min_size(width, whole->width - x)};
            compute_block(job, &block);
        }
    }
}

static void run_band(const fl_conv *conv, const fl_conv_operands *operands,
                     const fl_conv_input *input, const fl_band *band) {
    (void)operands;
    const fl_conv_problem *problem = &conv->problem;
    const size_t width = (size_t)problem->x.output;
    const fl_dense_job job = {
        conv,
        input,
        band->scratch,
        band->output,
        .input_origin =
            (band->image * (size_t)problem->y.input + band->input_top) * (size_t)problem->x.input,
        .output_origin = (band->image * (size_t)problem->y.output + band->top) * width,
    };
    fill_segment_offsets(conv, (size_t *)band->scratch);
    const bool is_one_row = conv->dense.x.output != problem->x.output;
    compute_area(&job, is_one_row
                           ? &(fl_dense_block){0, 0, job.output_origin, 1, band->height * width}
                           : &(fl_dense_block){band->image, band->top, 0, band->height, width});
}

const fl_conv_driver fl_dense_driver = {fl_dense_make_plan, pack, run, least_band_rows, run_band};
