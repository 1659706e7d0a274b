// The driver for Winograd's convolution. A task computes some panels for one block of tiles.
//
// Transformed weights are four or eight times as large, so they are never stored. The filter is
// packed as for the GEMM, and each chunk of a panel is transformed in the cache just before use.

#include "engines/conv/winograd.h"

enum { SIDE = FL_WINOGRAD_SIDE, POINTS = FL_WINOGRAD_POINTS, LEAST_BAND_TILES = 48 };

static void pack(const fl_conv *conv, fl_env *env, const fl_conv_operands *operands,
                 const fl_conv_weights *weights) {
    (void)operands;
    fl_panels_pack(conv, env, weights, 1);
}

typedef struct winograd_job {
    const fl_conv *conv;
    const fl_conv_input *input;
    char *results;
    char *scratch;
    size_t input_size;  // Of an element.
    size_t output_size;
    size_t input_origin;  // The rows, counted through all the images, at which those two start.
    size_t output_origin;
    size_t input_rows;
    size_t first_tile;
    size_t tile_count;
} winograd_job;

// Part of the depth.
typedef struct chunk {
    size_t index;
    size_t first;
    size_t depth;   // In whole groups of the GEMM.
    size_t padded;  // In whole steps of the input transform.
} chunk;

// Its depth is 0 past the last.
static chunk chunk_at(const fl_conv *conv, size_t index) {
    const fl_winograd_plan *plan = &conv->winograd;
    const size_t first = index * plan->chunk_depth;
    const size_t rest = fl_max_size(conv->problem.input_channels, first) - first;
    if (rest >= plan->chunk_depth) {
        return (chunk){index, first, plan->chunk_depth, plan->chunk_depth};
    }
    return (chunk){index, first, fl_round_up(rest, plan->kernel.depth_group),
                   fl_round_up(rest, plan->kernel.channels)};
}

static char *scratch_at(fl_winograd_space *space, size_t offset) {
    return (char *)space + offset;
}

static char *inputs_of(const fl_conv *conv, fl_winograd_space *space, const chunk *part,
                       size_t tile) {
    const size_t elements = part->first * space->tile_count + tile * part->padded;
    return scratch_at(space, conv->winograd.at.inputs) +
           elements * POINTS * fl_conv_left_size(conv);
}

// Returns how many of its pixels lie in the output.
static size_t place_on_axis(const fl_window *window, size_t tile, size_t *first) {
    const size_t side = fl_winograd_outputs((size_t)window->size);
    const size_t dilation = (size_t)window->dilation;
    if (dilation == 1) {
        *first = tile * side;
        return fl_min_size(side, (size_t)window->output - *first);
    }
    *first = tile / dilation * fl_tile_period(window) + tile % dilation;
    return fl_min_size(side, fl_divide_up((size_t)window->output - *first, dilation));
}

static void place_tiles(const winograd_job *job, size_t block, fl_winograd_space *space) {
    const fl_conv_problem *problem = &job->conv->problem;
    const fl_winograd_plan *plan = &job->conv->winograd;
    const size_t first = job->first_tile + block * plan->block_tiles;
    size_t across = first % plan->tiles_across;
    size_t row = first / plan->tiles_across;
    space->block = block;
    space->tile_count = fl_min_size(plan->block_tiles, job->tile_count - block * plan->block_tiles);
    fl_tile_place place;
    for (size_t i = 0; i < space->tile_count; i++) {
        if (i == 0 || across == 0) {
            place.image = row / plan->tiles_down;
            place.height = place_on_axis(&problem->y, row++ % plan->tiles_down, &place.top);
        }
        place.width = place_on_axis(&problem->x, across, &place.left);
        space->places[i] = place;
        across = across + 1 < plan->tiles_across ? across + 1 : 0;
    }
}

// The input transform reads whole vectors, so the last pixels of all may have to be copied.
static void find_pixels(const winograd_job *job, fl_winograd_space *space,
                        const fl_tile_place *place, const char *pixels[POINTS]) {
    const fl_conv_problem *problem = &job->conv->problem;
    const fl_winograd_plan *plan = &job->conv->winograd;
    const size_t height = (size_t)problem->y.input;
    const size_t width = (size_t)problem->x.input;
    const size_t pixel_bytes = problem->input_channels * job->input_size;
    const size_t read_bytes =
        fl_round_up(problem->input_channels, plan->kernel.channels) * job->input_size;
    const size_t end = job->input_rows * width * pixel_bytes;
    const size_t down = (size_t)problem->y.dilation;
    const size_t across = (size_t)problem->x.dilation;
    // In the padding, these wrap around.
    const size_t top = (size_t)fl_window_start(&problem->y, place->top);
    const size_t left = (size_t)fl_window_start(&problem->x, place->left);
    const char *data = job->input->data;
    for (size_t y = top, at = 0; at < POINTS; y += down, at += SIDE) {
        size_t offset =
            ((place->image * height + y - job->input_origin) * width + left) * pixel_bytes;
        const size_t step = across * pixel_bytes;
        if (y < height && left < width && left + (SIDE - 1) * across < width &&
            offset + (SIDE - 1) * step + read_bytes <= end) {
            for (size_t i = 0; i < SIDE; i++) {
                pixels[at + i] = data + offset + i * step;
            }
            continue;
        }
        for (size_t i = 0; i < SIDE; i++, offset += step) {
            if (y >= height || left + i * across >= width) {
                pixels[at + i] = scratch_at(space, plan->at.padding);
            } else if (offset + read_bytes > end) {
                char *copy = scratch_at(space, plan->at.copies + (at + i) * read_bytes);
                pixels[at + i] = memcpy(copy, data + offset, pixel_bytes);
            } else {
                pixels[at + i] = data + offset;
            }
        }
    }
}

static fl_winograd_source source_of(TfLiteType type) {
    switch (type) {
    case kTfLiteInt8:
        return FL_WINOGRAD_INT8;
    case kTfLiteUInt8:
        return FL_WINOGRAD_UINT8;
    default:
        return type == kTfLiteInt16 ? FL_WINOGRAD_INT16 : FL_WINOGRAD_FLOATS;
    }
}

static void transform_inputs(const winograd_job *job, fl_winograd_space *space) {
    const fl_conv *conv = job->conv;
    fl_winograd_patch patch = {.source = source_of(job->input->type),
                               .zero_point = job->input->zero_point};
    for (size_t tile = 0; tile < space->tile_count; tile++) {
        find_pixels(job, space, &space->places[tile], patch.pixels);
        for (chunk part = chunk_at(conv, 0); part.depth > 0;
             part = chunk_at(conv, part.index + 1)) {
            conv->winograd.kernel.transform_input(inputs_of(conv, space, &part, tile), &patch,
                                                  part.first, part.padded);
        }
    }
}

static char *weights_of(const fl_conv *conv, fl_winograd_space *space, size_t panel,
                        const chunk *part) {
    const fl_winograd_plan *plan = &conv->winograd;
    const size_t slot = plan->keeps_weights ? part->index * conv->panels.count + panel : 0;
    return scratch_at(space, plan->at.weights + slot * fl_winograd_chunk_bytes(conv));
}

static fl_winograd_window window_of(const fl_conv *conv, const fl_gemm *panel, const chunk *part) {
    const size_t row_bytes = conv->winograd.kernel.columns * conv->panels.layout.element_size;
    return (fl_winograd_window){
        .data = (const char *)panel->panels + part->first * row_bytes,
        .tap_step = panel->segment_length * row_bytes,
        .taps = (size_t)conv->problem.x.size,
        .zero_point = panel->weight_zero_point,
    };
}

// A NaN or an infinity spreads through its whole tile, where it must reach only the outputs whose
// windows hold it. So the GEMM computes that tile again.
static void convolve_directly(const winograd_job *job, fl_winograd_space *space,
                              const fl_tile_place *place, const fl_winograd_tile *tile,
                              fl_gemm gemm) {
    const size_t channels = job->conv->problem.input_channels;
    const char *pixels[POINTS];
    find_pixels(job, space, place, pixels);
    float *patch = (float *)scratch_at(space, job->conv->winograd.at.patch);
    for (size_t i = 0; i < POINTS; i++) {
        memcpy(patch + i * channels, pixels[i], channels * sizeof(float));
    }
    size_t offsets[FL_WINOGRAD_MOST_TAPS];
    for (size_t y = 0; y < tile->taps; y++) {
        offsets[y] = y * SIDE * channels;
    }
    const void *rows[FL_WINOGRAD_MOST_OUTPUTS];
    gemm.rows = rows;
    gemm.row_count = tile->width;
    gemm.segment_offsets = offsets;
    gemm.segment_count = tile->taps;
    gemm.segment_length = tile->taps * channels;
    gemm.output_stride = tile->pixel_step / sizeof(float);
    for (size_t y = 0; y < tile->height; y++) {
        for (size_t x = 0; x < tile->width; x++) {
            rows[x] = patch + (y * SIDE + x) * channels;
        }
        gemm.output = tile->output + y * tile->row_step;
        job->conv->panels.kernel.run(&gemm);
    }
}

// `tile` says what all the tiles of the panel have in common.
static void finish_tiles(const winograd_job *job, fl_winograd_space *space, size_t first,
                         const fl_winograd_product *product, const fl_gemm *panel,
                         fl_winograd_tile *tile) {
    const fl_conv_problem *problem = &job->conv->problem;
    const fl_winograd_plan *plan = &job->conv->winograd;
    const size_t columns = plan->kernel.columns;
    uint32_t *totals = (uint32_t *)scratch_at(space, plan->at.totals);
    const bool has_passes = !tile->is_first_pass || !tile->is_last_pass;
    for (size_t i = 0; i < product->tile_count; i++) {
        const fl_tile_place *place = &space->places[first + i];
        const size_t row =
            place->image * (size_t)problem->y.output + place->top - job->output_origin;
        const size_t pixel = row * (size_t)problem->x.output + place->left;
        tile->sums = (const uint32_t *)product->sums + i * POINTS * columns;
        tile->height = place->height;
        tile->width = place->width;
        tile->output = (char *)panel->output + pixel * problem->output_channels * job->output_size;
        tile->input_scale = job->input->scales ? &job->input->scales[place->image] : NULL;
        tile->totals = totals + (has_passes ? first + i : 0) * FL_WINOGRAD_MOST_PIXELS * columns;
        if (!plan->kernel.transform_output(tile)) {
            convolve_directly(job, space, place, tile, *panel);
        }
    }
}

static fl_winograd_tile describe_tiles(const winograd_job *job, const fl_gemm *panel) {
    const fl_conv_problem *problem = &job->conv->problem;
    const size_t pixel_bytes = problem->output_channels * job->output_size;
    return (fl_winograd_tile){
        .taps = (size_t)problem->x.size,
        .column_count = panel->column_count,
        .row_step = (size_t)problem->y.dilation * (size_t)problem->x.output * pixel_bytes,
        .pixel_step = (size_t)problem->x.dilation * pixel_bytes,
        .bias = panel->bias,
        .scales = panel->scales,
        .epilogue = panel->epilogue,
    };
}

// What to fetch while a chunk is multiplied: the weights of the one after it.
static fl_winograd_fetch fetch_weights(const fl_conv *conv, const fl_gemm *panel, const chunk *part,
                                       size_t products) {
    const size_t row_bytes = conv->winograd.kernel.columns * conv->panels.layout.element_size;
    const size_t next = part->first + part->depth;
    const size_t lines =
        panel->segment_count * conv->winograd.chunk_depth * row_bytes / FL_CACHE_LINE;
    return (fl_winograd_fetch){
        .data = (const char *)panel->panels +
                (next < panel->segment_length ? next * row_bytes : conv->panels.slot_bytes),
        .row_step = panel->segment_length * row_bytes,
        .end = conv->panels.slot_bytes,
        .lines_per_point = fl_divide_up(lines, products * POINTS),
    };
}

static void compute_panel(const winograd_job *job, fl_winograd_space *space, size_t index) {
    const fl_conv *conv = job->conv;
    const fl_winograd_plan *plan = &conv->winograd;
    const size_t channels = conv->problem.input_channels;
    fl_gemm panel = fl_panels_gemm(conv, index, 1, index);
    panel.output = job->results + index * plan->kernel.columns * job->output_size;
    fl_winograd_tile tile = describe_tiles(job, &panel);
    fl_winograd_fetch fetch = {0};
    fl_winograd_product product = {.column_count = panel.column_count, .fetch = &fetch};
    // Sums that are finished at once need no place of their own.
    const size_t sums_step =
        channels > plan->chunk_depth ? POINTS * plan->kernel.columns * sizeof(uint32_t) : 0;
    for (chunk part = chunk_at(conv, 0); part.depth > 0; part = chunk_at(conv, part.index + 1)) {
        char *weights = weights_of(conv, space, index, &part);
        const fl_winograd_window window = window_of(conv, &panel, &part);
        const bool is_fused =
            fl_winograd_has_few_tiles(conv) && part.depth == FL_WINOGRAD_FEW_DEPTH;
        const size_t rows = is_fused ? FL_WINOGRAD_FEW_ROWS : FL_WINOGRAD_ROWS;
        if (!plan->keeps_weights) {
            fetch = fetch_weights(conv, &panel, &part, fl_divide_up(space->tile_count, rows));
        }
        if (!plan->keeps_weights && !is_fused) {
            plan->kernel.transform_weights(weights, &window, part.depth);
        }
        const size_t in_pass = part.first % plan->pass_depth;
        tile.is_first_pass = part.first == in_pass;
        tile.is_last_pass = part.first + part.depth >= channels;
        product.weights = weights;
        product.depth = part.depth;
        product.input_step = part.padded;
        product.adds = in_pass > 0;
        for (size_t first = 0; first < space->tile_count; first += product.tile_count) {
            product.tile_count = fl_gemm_tile_rows(space->tile_count - first, rows);
            product.inputs = inputs_of(conv, space, &part, first);
            product.sums = scratch_at(space, plan->at.sums + first * sums_step);
            if (is_fused) {
                plan->kernel.multiply_window(&product, &window);
            } else {
                plan->kernel.multiply(&product);
            }
            if (tile.is_last_pass || in_pass + part.depth == plan->pass_depth) {
                finish_tiles(job, space, first, &product, &panel, &tile);
            }
        }
    }
}

static void set_up_space(const winograd_job *job, fl_winograd_space *space) {
    const fl_conv *conv = job->conv;
    const fl_winograd_plan *plan = &conv->winograd;
    memset(scratch_at(space, plan->at.padding), job->input->zero_point,
           plan->at.copies - plan->at.padding);
    for (size_t index = 0; plan->keeps_weights && index < conv->panels.count; index++) {
        const fl_gemm panel = fl_panels_gemm(conv, index, 1, index);
        for (chunk part = chunk_at(conv, 0); part.depth > 0;
             part = chunk_at(conv, part.index + 1)) {
            const fl_winograd_window window = window_of(conv, &panel, &part);
            plan->kernel.transform_weights(weights_of(conv, space, index, &part), &window,
                                           part.depth);
        }
    }
}

static fl_winograd_space *space_of(const winograd_job *job, int thread) {
    return (fl_winograd_space *)(job->scratch + (size_t)thread * job->conv->thread_scratch);
}

// An item is one panel of one block.
static void compute_items(void *context, size_t begin, size_t end, int thread) {
    const winograd_job *job = context;
    const size_t panels = job->conv->panels.count;
    fl_winograd_space *space = space_of(job, thread);
    if (space->block == SIZE_MAX) {
        set_up_space(job, space);
    }
    for (size_t item = begin; item < end; item++) {
        if (space->block != item / panels) {
            place_tiles(job, item / panels, space);
            transform_inputs(job, space);
        }
        compute_panel(job, space, item % panels);
    }
}

static size_t count_items(const winograd_job *job) {
    return fl_divide_up(job->tile_count, job->conv->winograd.block_tiles) * job->conv->panels.count;
}

static void run(const fl_conv *conv, fl_env *env, const fl_conv_operands *operands,
                const fl_conv_input *input, char *scratch) {
    winograd_job job = {
        conv,
        input,
        operands->output->data,
        scratch,
        fl_type_size(input->type),
        fl_type_size(operands->output->type),
        .input_rows = conv->problem.batch * (size_t)conv->problem.y.input,
        .tile_count = conv->problem.batch * conv->winograd.tiles_down * conv->winograd.tiles_across,
    };
    for (int thread = 0; thread < fl_threads_count(env->threads); thread++) {
        space_of(&job, thread)->block = SIZE_MAX;
    }
    fl_parallel(env, count_items(&job), fl_grain(fl_winograd_item_cycles(conv)), compute_items,
                &job);
}

// Each band transforms the weights again.
static size_t least_band_rows(const fl_conv *conv) {
    const fl_window *y = &conv->problem.y;
    const size_t per_period = conv->winograd.tiles_across * (size_t)y->dilation;
    return fl_divide_up(LEAST_BAND_TILES, per_period) * fl_tile_period(y);
}

static void run_band(const fl_conv *conv, const fl_conv_operands *operands,
                     const fl_conv_input *input, const fl_band *band) {
    const fl_window *y = &conv->problem.y;
    const fl_winograd_plan *plan = &conv->winograd;
    const size_t bottom = band->top + band->height;
    const size_t above = fl_count_tiles(y, band->top);
    winograd_job job = {
        conv,
        input,
        band->output,
        band->scratch,
        fl_type_size(input->type),
        fl_type_size(operands->output->type),
        .input_origin = band->image * (size_t)y->input + band->input_top,
        .output_origin = band->image * (size_t)y->output + band->top,
        .input_rows = (size_t)fl_min_int(fl_window_end(y, bottom - 1), y->input) - band->input_top,
        .first_tile = (band->image * plan->tiles_down + above) * plan->tiles_across,
        .tile_count = (fl_count_tiles(y, bottom) - above) * plan->tiles_across,
    };
    space_of(&job, 0)->block = SIZE_MAX;
    compute_items(&job, 0, count_items(&job), 0);
}

const fl_conv_driver fl_winograd_driver = {fl_conv_plan_winograd, pack, run, least_band_rows,
                                           run_band};
