// When Winograd's convolution pays, and how its work is cut to fit the caches.

#include "engines/conv/winograd.h"

// A word is a float or two int16. Times are counted in products of a word by a row of a panel.
enum {
    WORD = 4,
    MULTIPLY_TIME = 44,  // For a word of a tile by a panel.
    INPUT_TIME = 28,     // For a word of a patch.
    WEIGHT_TIME = 150,   // For a word of a panel's depth.
    OUTPUT_TIME = 350,   // For a panel of a tile.
    LEAST_OUTPUT_CHANNELS = 5,
};

enum {
    // Transformed weights up to this size stay in the second-level cache for the whole layer. Then
    // a block is a single product, whose inputs and sums stay in the first. Machines with wider
    // vectors have larger caches.
    KEPT_BYTES_PER_COLUMN = 20 << 10,
    CHUNK_BYTES = 256,  // Of one point of one tile.
};

static fl_winograd_kernel kernel_for(const fl_conv *conv, const fl_env *env) {
    fl_winograd_kernels kernels;
    fl_winograd_init(&kernels, env->isa);
    return conv->arithmetic == FL_ARITHMETIC_F32 ? kernels.floats : kernels.integers;
}

// In whole steps of the input transform.
static size_t exact_depth(const fl_conv *conv, const fl_winograd_kernel *kernel,
                          const fl_tensor *filter) {
    const size_t depth = conv->arithmetic == FL_ARITHMETIC_F32
                             ? INT32_MAX
                             : fl_winograd_exact_depth((size_t)conv->problem.x.size,
                                                       fl_conv_weight_zero_point(conv, filter));
    return depth / kernel->channels * kernel->channels;
}

static size_t count_tiles(const fl_conv_problem *problem) {
    return problem->batch * fl_count_tiles(&problem->y, (size_t)problem->y.output) *
           fl_count_tiles(&problem->x, (size_t)problem->x.output);
}

static bool has_suitable_form(const fl_conv *conv, const fl_tensor *filter) {
    const fl_conv_problem *problem = &conv->problem;
    return problem->form == FL_CONV_PLANAR && !problem->is_depthwise && problem->groups == 1 &&
           problem->filter.output_axis == 0 && problem->x.size == problem->y.size &&
           problem->x.stride == 1 && problem->y.stride == 1 &&
           problem->output_channels >= LEAST_OUTPUT_CHANNELS &&
           conv->arithmetic != FL_ARITHMETIC_Q16 && !fl_type_in(filter->type, FL_TYPES_PACKED) &&
           fl_tensor_constancy(filter) == FL_CONSTANT;
}

// With less than a vector of columns, the direct convolution has the slim kernels.
static double direct_share(const fl_conv *conv, const fl_winograd_kernel *kernel) {
    const double filled = (double)conv->problem.output_channels / (double)kernel->channels;
    return conv->arithmetic == FL_ARITHMETIC_F32 && filled < 1 ? filled : 1;
}

bool fl_conv_suits_winograd(const fl_conv *conv, const fl_env *env, const fl_tensor *filter) {
    // Its products are of words, and dot products of bytes are twice as quick.
    if (!has_suitable_form(conv, filter) ||
        fl_panels_choose_kernel(conv, env).left != FL_LEFT_WIDE) {
        return false;
    }
    const fl_conv_problem *problem = &conv->problem;
    const fl_winograd_kernel kernel = kernel_for(conv, env);
    const size_t taps = (size_t)problem->x.size;
    if (!kernel.name || (taps != FL_WINOGRAD_LEAST_TAPS && taps != kernel.wide_taps) ||
        exact_depth(conv, &kernel, filter) == 0) {
        return false;
    }
    const size_t channels = problem->input_channels;
    const double words_per_channel = (double)fl_conv_left_size(conv) / WORD;
    const double words = (double)channels * words_per_channel;
    const double spread = (double)fl_round_up(channels, kernel.channels) * words_per_channel;
    const double panels = (double)fl_divide_up(problem->output_channels, kernel.columns / 2) / 2;
    const double per_tile = words * MULTIPLY_TIME + spread * INPUT_TIME / panels + OUTPUT_TIME;
    const double direct = (double)problem->batch * problem->y.output * problem->x.output *
                          (double)(taps * taps) * words * direct_share(conv, &kernel);
    return (double)count_tiles(problem) * per_tile + words * WEIGHT_TIME < direct;
}

size_t fl_winograd_item_cycles(const fl_conv *conv) {
    const size_t words = conv->problem.input_channels * fl_conv_left_size(conv) / WORD;
    return conv->winograd.block_tiles * (words * MULTIPLY_TIME + OUTPUT_TIME);
}

// Threads share the panels of a lone block, and otherwise take as many blocks each.
static size_t choose_block(size_t tiles, size_t threads) {
    const size_t blocks = fl_divide_up(tiles, FL_MOST_BLOCK_TILES);
    if (blocks >= threads && threads > 1) {
        return fl_shared_part(tiles, FL_MOST_BLOCK_TILES, threads);
    }
    return fl_min_size(fl_aligned_part(tiles, FL_MOST_BLOCK_TILES, FL_WINOGRAD_ROWS), tiles);
}

static void plan_blocks(fl_conv *conv, size_t exact, size_t threads) {
    fl_winograd_plan *plan = &conv->winograd;
    const size_t channels = conv->problem.input_channels;
    const size_t size = fl_conv_left_size(conv);
    const size_t tiles = count_tiles(&conv->problem);
    const size_t tile_bytes = FL_WINOGRAD_POINTS * channels * size;
    const size_t weight_bytes = fl_size_mul(tile_bytes, conv->panels.count * plan->kernel.columns);
    plan->keeps_weights = weight_bytes <= KEPT_BYTES_PER_COLUMN * plan->kernel.columns &&
                          tiles > FL_MOST_BLOCK_TILES / 2;
    plan->block_tiles = plan->keeps_weights ? FL_WINOGRAD_ROWS : choose_block(tiles, threads);
    plan->chunk_depth =
        fl_aligned_part(channels, fl_min_size(CHUNK_BYTES / size, exact), plan->kernel.channels);
    plan->pass_depth = exact / plan->chunk_depth * plan->chunk_depth;
}

static void lay_out_scratch(fl_conv *conv) {
    fl_winograd_plan *plan = &conv->winograd;
    const size_t chunks = fl_divide_up(conv->problem.input_channels, plan->chunk_depth);
    const size_t pixel_bytes = chunks * plan->chunk_depth * fl_conv_left_size(conv);
    const size_t row_bytes = plan->kernel.columns * WORD;
    size_t bytes = fl_scratch_size(1, sizeof(fl_winograd_space));
    plan->at.inputs = fl_claim(&bytes, plan->block_tiles * FL_WINOGRAD_POINTS, pixel_bytes);
    plan->at.weights = fl_claim(&bytes, plan->keeps_weights ? conv->panels.count * chunks : 1,
                                fl_winograd_chunk_bytes(conv));
    plan->at.sums = fl_claim(&bytes, plan->block_tiles * FL_WINOGRAD_POINTS, row_bytes);
    plan->at.totals = fl_claim(&bytes, plan->block_tiles * FL_WINOGRAD_MOST_PIXELS, row_bytes);
    plan->at.padding = fl_claim(&bytes, 1, pixel_bytes);
    plan->at.copies = fl_claim(&bytes, FL_WINOGRAD_POINTS, pixel_bytes);
    plan->at.patch = fl_claim(&bytes, FL_WINOGRAD_POINTS, pixel_bytes);
    conv->shared_scratch = 0;
    conv->thread_scratch = bytes;
}

void fl_conv_plan_winograd(fl_conv *conv, const fl_env *env, const fl_conv_operands *operands) {
    const fl_conv_problem *problem = &conv->problem;
    const size_t taps = (size_t)problem->y.size * (size_t)problem->x.size;
    const fl_gemm_weights layout = {
        .column_stride = taps * problem->input_channels,
        .depth_stride = 1,
        .segment_count = taps,
        .segment_length = problem->input_channels,
    };
    fl_panels_plan(conv, env, operands, layout, 1);
    conv->winograd = (fl_winograd_plan){
        .kernel = kernel_for(conv, env),
        .tiles_down = fl_count_tiles(&problem->y, (size_t)problem->y.output),
        .tiles_across = fl_count_tiles(&problem->x, (size_t)problem->x.output),
    };
    conv->kernel_name = conv->winograd.kernel.name;
    plan_blocks(conv, exact_depth(conv, &conv->winograd.kernel, operands->filter),
                (size_t)fl_threads_count(env->threads));
    lay_out_scratch(conv);
}
