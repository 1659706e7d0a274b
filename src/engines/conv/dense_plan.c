// How the GEMM driver chooses its kernel, and cuts its output into blocks.

#include "base/selection.h"
#include "engines/conv/dense.h"
#include "kernels/gemm/dot.h"
#include "kernels/gemm/slim.h"

_Static_assert((int)FL_MOST_BLOCK_PIXELS <= FL_DOT_MOST_ROWS, "a block is one product");

enum {
    LEAST_BLOCK_PIXELS = 24,
    // A block is read once for each panel, so it must stay in the second-level cache. The larger
    // it is, the less often the weights come from further away.
    BLOCK_BYTES = 192 << 10,
    // For each output channel. Nothing stops a block midway, so a huge window gets a small one.
    BLOCK_PRODUCTS = 1 << 22,
};

static bool is_padded(const fl_window *window) {
    return window->pad_before > 0 || window->pad_after > 0;
}

static bool is_identity(const fl_window *window) {
    return window->size == 1 && window->stride == 1 && !is_padded(window);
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
    if (dense->is_pointwise && pixels <= INT32_MAX) {
        dense->batch = 1;
        dense->y.input = dense->y.output = 1;
        dense->x.input = dense->x.output = (int32_t)pixels;
    }
}

static fl_gemm_weights describe_filter(const fl_conv *conv) {
    const fl_conv_problem *problem = &conv->problem;
    const size_t taps = (size_t)problem->y.size * (size_t)problem->x.size;
    const size_t channels = problem->input_channels / problem->groups;
    const size_t joined = conv->dense.joins_taps ? (size_t)problem->x.size : 1;
    const bool outputs_last = problem->filter.output_axis > 0;
    return (fl_gemm_weights){
        .column_stride = outputs_last ? 1 : taps * channels,
        .depth_stride = outputs_last ? problem->output_channels : 1,
        .segment_count = taps / joined,
        .segment_length = joined * channels,
    };
}

// The pixels of an image span their whole range, so a first layer would be all outliers. Windows
// are copied out to be sifted, which takes more than one panel to repay.
static bool is_worth_sifting(const fl_conv *conv, const fl_tensor *output) {
    const fl_conv_problem *problem = &conv->problem;
    const fl_dense_plan *dense = &conv->dense;
    return conv->arithmetic == FL_ARITHMETIC_Q8 && output->type != kTfLiteInt32 &&
           !fl_conv_dots(conv) && !conv->panels.folded_bits && problem->groups == 1 &&
           problem->input_channels >= FL_SIFTED_GROUP &&
           dense->segment_count * dense->segment_length <= FL_SIFTED_MOST_DEPTH &&
           (conv->panels.count > 1 || (problem->y.size == 1 && problem->x.size == 1));
}

// Its tiles are always of full height, which only the narrowest can afford with a single pixel. Its
// panels are slow to pack, which a filter that varies must repay in each run.
static void try_slim_kernel(fl_conv *conv, const fl_env *env, const fl_tensor *filter) {
    enum { LEAST_PIXELS = 8, FEW_COLUMNS = 4, MANY_PIXELS = 1024 };
    fl_panels *panels = &conv->panels;
    const size_t pixels = (size_t)conv->problem.y.output * (size_t)conv->problem.x.output;
    const bool repays =
        fl_tensor_constancy(filter) == FL_CONSTANT || conv->problem.batch * pixels >= MANY_PIXELS;
    if (!FL_HAS_CONVOLUTIONS || conv->arithmetic != FL_ARITHMETIC_F32 || !repays ||
        (pixels < LEAST_PIXELS && panels->group_channels > FEW_COLUMNS)) {
        return;
    }
    const fl_gemm_kernel *slim = fl_slim_choose(env->isa, &panels->layout, panels->group_channels);
    if (slim) {
        fl_panels_set_kernel(conv, slim, 1);
        panels->padded_length = panels->layout.segment_length;
    }
}

// The sieve's limits follow the panels.
static void plan_kernel(fl_conv *conv, const fl_env *env, const fl_conv_operands *operands) {
    fl_dense_plan *dense = &conv->dense;
    const fl_gemm_weights layout = describe_filter(conv);
    fl_panels_plan(conv, env, operands, layout, 1);
    try_slim_kernel(conv, env, operands->filter);
    dense->segment_count = layout.segment_count;
    dense->segment_length = layout.segment_length;
    fl_sifter_init(&dense->sifter,
                   is_worth_sifting(conv, operands->output) ? env->isa : FL_ISA_REFERENCE);
    dense->left_size = fl_dense_sifts(conv) ? 1 : fl_conv_left_size(conv);
    if (fl_dense_sifts(conv)) {
        conv->panels.layout.segment_count = 1;
        conv->panels.layout.segment_length *= layout.segment_count;
        fl_panels_set_kernel(conv, &dense->sifter.kernel, 1);
        conv->packed_bytes =
            fl_size_add(conv->packed_bytes, fl_sieve_bytes(conv->panels.layout.segment_length));
    }
}

// A thread that takes rows rather than panels shares no cache line of the output, and finds its
// input where it left it. But it reads all the weights.
static size_t count_row_shares(const fl_conv *conv, size_t threads) {
    enum { ENOUGH_PIXELS = 64 };
    const size_t pixels = (size_t)conv->dense.y.output * (size_t)conv->dense.x.output;
    const size_t panels = conv->panels.count;
    const bool are_uneven = fl_round_up(panels, threads) * 7 > panels * 8;
    const size_t wanted = are_uneven ? 0 : conv->problem.output_channels / 2;
    const size_t enough = fl_max_size(LEAST_BLOCK_PIXELS, fl_min_size(wanted, ENOUGH_PIXELS));
    return conv->dense.batch < threads && pixels / threads >= enough ? threads : 1;
}

static void plan_blocks(fl_conv *conv, size_t threads) {
    fl_dense_plan *dense = &conv->dense;
    const size_t pixel_bytes =
        fl_dense_sifts(conv) ? conv->panels.layout.segment_length
                             : fl_max_size(conv->problem.input_channels * dense->left_size, 1);
    size_t pixels = fl_min_size(BLOCK_BYTES / pixel_bytes, FL_MOST_BLOCK_PIXELS);
    const size_t depth = fl_max_size(dense->segment_count * dense->segment_length, 1);
    pixels = fl_min_size(pixels, BLOCK_PRODUCTS / depth);
    const size_t tile = conv->panels.kernel.rows;
    pixels = fl_max_size(pixels, LEAST_BLOCK_PIXELS) / tile * tile;

    const size_t height = (size_t)dense->y.output;
    const size_t width = (size_t)dense->x.output;
    const size_t shares = count_row_shares(conv, threads);
    if (width <= pixels && height >= shares) {
        dense->block_width = width;
        dense->block_height = fl_shared_part(height, pixels / width, shares);
    } else {
        const size_t part = fl_shared_part(width, pixels, height == 1 ? shares : 1);
        // The float tiles share any number of rows evenly.
        const size_t unit = conv->arithmetic == FL_ARITHMETIC_F32 && width < 2 * pixels ? 1 : tile;
        dense->block_width = fl_min_size(fl_round_up(part, unit), width);
        dense->block_height = 1;
    }
    dense->blocks_down = fl_divide_up(height, dense->block_height);
    dense->blocks_across = fl_divide_up(width, dense->block_width);

    const fl_panels *panels = &conv->panels;
    const size_t work =
        dense->block_height * dense->block_width * panels->layout.segment_count *
        panels->layout.segment_length *
        fl_min_size(panels->kernel.columns, fl_round_up(panels->group_channels, 16));
    dense->grain = fl_grain(fl_conv_gemm_cycles(conv, work));
    dense->is_one_task = dense->batch == 1 && dense->blocks_down * dense->blocks_across == 1 &&
                         panels->count / 2 < dense->grain;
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
    const bool has_left_type = fl_conv_dots(conv)
                                   ? conv->rounds_inputs || input_type == fl_conv_left_type(conv)
                                   : input_type == kTfLiteInt16;
    const bool is_readable = conv->arithmetic == FL_ARITHMETIC_F32 || fl_dense_sifts(conv) ||
                             (has_left_type && conv->panels.layout.segment_length % group == 0);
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

void fl_dense_make_plan(fl_conv *conv, const fl_env *env, const fl_conv_operands *operands) {
    fl_dense_plan *dense = &conv->dense;
    const fl_conv_problem *problem = &conv->problem;
    dense->is_pointwise = is_identity(&problem->y) && is_identity(&problem->x);
    dense->joins_taps = problem->groups == 1 && problem->x.dilation == 1;
    dense->rounds_pixels = conv->arithmetic == FL_ARITHMETIC_DYNAMIC && dense->is_pointwise;
    conv->rounds_inputs &= !dense->rounds_pixels;
    dense->result_size = fl_type_size(operands->output->type);
    plan_kernel(conv, env, operands);
    plan_geometry(conv);
    plan_blocks(conv, (size_t)fl_threads_count(env->threads));
    plan_band(conv, operands->input->type);
    fl_plan_lone_row(conv, env);
    dense->kernel_scratch =
        fl_dense_sifts(conv) ? dense->sifter.scratch_bytes(dense->block_height * dense->block_width,
                                                           conv->panels.padded_length)
                             : fl_panels_scratch(conv, 1);
    conv->shared_scratch =
        fl_scratch_size(conv->problem.groups * dense->segment_count, 2 * sizeof(size_t));
    conv->thread_scratch = fl_size_add(fl_scratch_size(1, sizeof(fl_dense_workspace)),
                                       fl_size_add(dense->kernel_scratch, dense->band_bytes));
}

fl_sieve fl_dense_sieve(const fl_conv *conv, const fl_conv_input *input) {
    const uint8_t flip = input->type == kTfLiteInt8 ? 0x80 : 0;
    const size_t depth = conv->panels.layout.segment_length;
    return (fl_sieve){
        .flip = flip,
        .zero_point = (uint8_t)((uint8_t)input->zero_point ^ flip),
        .is_dense = conv->dense.is_pointwise && depth == conv->panels.padded_length,
        .limits = (char *)conv->packed + conv->packed_bytes - fl_sieve_bytes(depth),
    };
}
