// The gradient of a filter, as a GEMM whose depth is the pixels of the output.
//
// A row of the left operand is one input channel under one tap. Those rows are gathered from the
// input, and the panels packed from the gradient of the output, a chunk of pixels at a time.

#include "engines/conv/drivers.h"
#include "engines/copy/copy.h"
#include "engines/layer/drivers.h"
#include "kernels/blocks/blocks.h"

enum {
    TILE_ROWS = 96,
    TILE_COLUMNS = 128,  // Whole panels, for every kernel.
    CHUNK_PIXELS = 256,
    MOST_SPAN_CHUNKS = 64,
    MULTIPLY_ADDS_PER_CYCLE = 16,
};

// A thread's scratch.
typedef struct workspace {
    float panels[CHUNK_PIXELS * TILE_COLUMNS];
    float products[TILE_ROWS * TILE_COLUMNS];
    float patches[CHUNK_PIXELS * TILE_ROWS];
    float lines[TILE_ROWS][CHUNK_PIXELS + FL_CACHE_LINE / sizeof(float)];  // In many cache sets.
    const void *rows[TILE_ROWS];
    const float *sources[TILE_ROWS];  // Of the rows, in the first window.
    size_t offsets[CHUNK_PIXELS];     // Of the other windows, in bytes.
} workspace;

static size_t padded_length(const fl_window *window) {
    return (size_t)window->pad_before + (size_t)window->input + (size_t)window->pad_after;
}

// The size of the input with its padding, or 0 if it has none.
static size_t padded_bytes(const fl_layer *layer, const fl_tensor *input) {
    size_t bytes = layer->batch * layer->input_channels * sizeof(float);
    for (int axis = 0; axis < FL_LAYER_AXES; axis++) {
        bytes = fl_size_mul(bytes, padded_length(&layer->windows[axis]));
    }
    return bytes == input->bytes ? 0 : fl_scratch_size(bytes, 1);
}

static size_t pixel_count(const fl_layer *layer, const fl_tensor parts[]) {
    return parts[FL_LAYER_OUTPUT].bytes / sizeof(float) / layer->output_channels;
}

static size_t row_count(const fl_layer *layer) {
    return fl_layer_taps(layer) * layer->input_channels;
}

static size_t tiles_across(const fl_layer *layer) {
    return fl_divide_up(layer->output_channels, TILE_COLUMNS);
}

static size_t tile_count(const fl_layer *layer) {
    return fl_divide_up(row_count(layer), TILE_ROWS) * tiles_across(layer);
}

// The scratch holds the workspaces, the padded input and the partial results.
static size_t workspace_bytes(const fl_env *env) {
    return fl_scratch_size((size_t)fl_threads_count(env->threads), sizeof(workspace));
}

static fl_status plan_gradient(fl_env *env, fl_layer_plan *plan, const fl_tensor parts[]) {
    const fl_layer *layer = &plan->piece;
    fl_gemm_kernels kernels;
    fl_gemm_init(&kernels, env->isa);
    plan->gemm = kernels.by_arithmetic[FL_ARITHMETIC_F32];
    plan->spans = fl_cut_spans(pixel_count(layer, parts), CHUNK_PIXELS,
                               (size_t)MOST_SPAN_CHUNKS * CHUNK_PIXELS, tile_count(layer));
    const size_t partials = fl_size_mul(plan->spans.count - 1, parts[FL_LAYER_FILTER].bytes);
    const size_t shared = fl_size_add(padded_bytes(layer, &parts[FL_LAYER_INPUT]), partials);
    return fl_env_reserve_scratch(env, fl_size_add(workspace_bytes(env), shared));
}

typedef struct gradient_job {
    const fl_layer_plan *plan;
    const fl_tensor *parts;
    workspace *spaces;
    const float *input;  // Padded.
    fl_view view;        // Of that: the images, the three axes and the channels.
    void *partials;
} gradient_job;

// A block of the filter, as a matrix with a column for each output channel.
typedef struct tile {
    size_t row;
    size_t rows;
    size_t column;
    size_t columns;
} tile;

static size_t axis_step(const gradient_job *job, int axis, int32_t pixels) {
    return (size_t)job->view.axes[1 + axis].stride * (size_t)pixels;
}

static void set_up_rows(const gradient_job *job, const tile *area, workspace *space) {
    const fl_layer *layer = &job->plan->piece;
    for (size_t row = 0; row < area->rows;) {
        size_t channel = (area->row + row) % layer->input_channels;
        size_t tap = (area->row + row) / layer->input_channels;
        const float *pixel = job->input;
        for (int axis = FL_LAYER_AXES - 1; axis >= 0; axis--) {
            const fl_window *window = &layer->windows[axis];
            pixel += tap % (size_t)window->size * axis_step(job, axis, window->dilation);
            tap /= (size_t)window->size;
        }
        for (; channel < layer->input_channels && row < area->rows; channel++) {
            space->rows[row] = space->lines[row];
            space->sources[row++] = pixel + channel;
        }
    }
}

// Where the windows of `count` output pixels from `first` on begin.
static void find_windows(const gradient_job *job, size_t first, size_t count, size_t *offsets) {
    const fl_window *windows = job->plan->piece.windows;
    const size_t width = (size_t)windows[FL_LAYER_X].output;
    const size_t step = axis_step(job, FL_LAYER_X, windows[FL_LAYER_X].stride);
    for (size_t done = 0; done < count;) {
        size_t rest = first + done;
        const size_t end = fl_min_size(count, done + width - rest % width);
        size_t offset = 0;
        for (int axis = FL_LAYER_AXES - 1; axis >= 0; axis--) {
            const fl_window *window = &windows[axis];
            offset += rest % (size_t)window->output * axis_step(job, axis, window->stride);
            rest /= (size_t)window->output;
        }
        offset += rest * (size_t)job->view.axes[0].stride;
        for (; done < end; done++, offset += step) {
            offsets[done] = offset * sizeof(float);
        }
    }
}

// Rows whose sources are adjacent go together.
static void gather_rows(const tile *area, size_t count, workspace *space) {
    const ptrdiff_t size = sizeof(float);
    for (size_t row = 0, run; row < area->rows; row += run) {
        run = 1;
        while (row + run < area->rows && space->sources[row + run] == space->sources[row] + run) {
            run++;
        }
        fl_pick_blocks((char *)space->patches, (const char *)space->sources[row], space->offsets,
                       count, run * sizeof(float));
        const fl_loop pixels = {count, size, (ptrdiff_t)run * size};
        const fl_loop lines = {run, sizeof space->lines[0], size};
        fl_transpose_plane((char *)&space->lines[row], (const char *)space->patches,
                           &(fl_plane){sizeof(float), pixels, lines});
    }
}

static void pack_chunk(const gradient_job *job, const tile *area, size_t first, size_t count,
                       float *panels) {
    const fl_gemm_kernel *kernel = &job->plan->gemm;
    const size_t channels = job->plan->piece.output_channels;
    const fl_gemm_weights source = {
        .data = (const float *)job->parts[FL_LAYER_OUTPUT].data + first * channels,
        .element_size = sizeof(float),
        .column_stride = 1,
        .depth_stride = channels,
        .segment_count = 1,
        .segment_length = count,
    };
    for (size_t column = 0; column < area->columns; column += kernel->columns) {
        fl_gemm_pack_panel(kernel, &source, area->column + column,
                           fl_min_size(kernel->columns, area->columns - column),
                           panels + column * count);
    }
}

static void compute_tile(const gradient_job *job, const tile *area, size_t span, workspace *space) {
    static const float no_bias[TILE_COLUMNS];
    const fl_layer_plan *plan = job->plan;
    const size_t stride = plan->piece.output_channels;
    const size_t begin = span * plan->spans.length;
    const size_t end =
        fl_min_size(begin + plan->spans.length, pixel_count(&plan->piece, job->parts));
    float *sums = fl_partial_result(&job->parts[FL_LAYER_FILTER], job->partials, span) +
                  area->row * stride + area->column;
    set_up_rows(job, area, space);
    for (size_t first = begin; first < end; first += CHUNK_PIXELS) {
        const size_t count = fl_min_size(CHUNK_PIXELS, end - first);
        find_windows(job, first, count, space->offsets);
        gather_rows(area, count, space);
        pack_chunk(job, area, first, count, space->panels);
        plan->gemm.run(&(fl_gemm){
            .rows = space->rows,
            .row_count = area->rows,
            .segment_offsets = &(size_t){0},
            .segment_count = 1,
            .segment_length = count,
            .panels = space->panels,
            .column_count = area->columns,
            .bias = no_bias,
            .output = first == begin ? sums : space->products,
            .output_stride = first == begin ? stride : TILE_COLUMNS,
            .epilogue.clamp = FL_NO_CLAMP,
        });
        for (size_t row = 0; first > begin && row < area->rows; row++) {
            fl_add_floats(sums + row * stride, space->products + row * TILE_COLUMNS, area->columns);
        }
    }
}

// An item is one tile of one span.
static void compute_items(void *context, size_t begin, size_t end, int thread) {
    const gradient_job *job = context;
    const fl_layer *layer = &job->plan->piece;
    const size_t tiles = tile_count(layer);
    for (size_t item = begin; item < end; item++) {
        const size_t row = item % tiles / tiles_across(layer) * TILE_ROWS;
        const size_t column = item % tiles_across(layer) * TILE_COLUMNS;
        const tile area = {row, fl_min_size(TILE_ROWS, row_count(layer) - row), column,
                           fl_min_size(TILE_COLUMNS, layer->output_channels - column)};
        compute_tile(job, &area, item / tiles, &job->spaces[thread]);
    }
}

static void view_padded(const fl_layer *layer, fl_view *view) {
    fl_view lengths = {.rank = FL_LAYER_AXES + 2, .axes[0].length = (int64_t)layer->batch};
    for (int axis = 0; axis < FL_LAYER_AXES; axis++) {
        lengths.axes[1 + axis].length = (int64_t)padded_length(&layer->windows[axis]);
    }
    lengths.axes[1 + FL_LAYER_AXES].length = (int64_t)layer->input_channels;
    fl_view_init_like(view, &lengths);
}

static fl_status pad(fl_env *env, const fl_layer *layer, const fl_tensor *padded, fl_view middle,
                     const fl_tensor *input) {
    for (int axis = 0; axis < FL_LAYER_AXES; axis++) {
        const fl_window *window = &layer->windows[axis];
        fl_view_narrow(&middle, 1 + axis, window->pad_before, window->input, 1);
    }
    fl_view whole;
    fl_view_init_like(&whole, &middle);
    fl_copy copy;
    fl_copy_plan(&copy, &middle, &whole, sizeof(float));
    memset(padded->data, 0, padded->bytes);
    return fl_copy_run(env, &copy, padded, input);
}

static fl_status run_gradient(fl_env *env, fl_layer_plan *plan, const fl_tensor parts[]) {
    const fl_layer *layer = &plan->piece;
    const fl_tensor *input = &parts[FL_LAYER_INPUT];
    const fl_tensor padded = {(char *)env->scratch + workspace_bytes(env),
                              padded_bytes(layer, input)};
    gradient_job job = {plan, parts, env->scratch, input->data,
                        .partials = (char *)padded.data + padded.bytes};
    view_padded(layer, &job.view);
    if (padded.bytes > 0) {
        FL_TRY(pad(env, layer, &padded, job.view, input));
        job.input = padded.data;
    }
    const size_t work = fl_min_size(plan->spans.length, pixel_count(layer, parts)) *
                        fl_min_size(TILE_ROWS, row_count(layer)) *
                        fl_min_size(TILE_COLUMNS, layer->output_channels);
    fl_parallel(env, plan->spans.count * tile_count(layer),
                fl_grain(work / MULTIPLY_ADDS_PER_CYCLE), compute_items, &job);
    fl_join_spans(&plan->spans, &parts[FL_LAYER_FILTER], job.partials);
    return FL_OK;
}

const fl_layer_driver fl_filter_gradient_driver = {plan_gradient, run_gradient};
