#include "engines/elementwise/elementwise.h"

#include <stdalign.h>

enum {
    // Threads share out groups of this many elements, so that they share no cache line.
    GROUP = 2 * FL_TILE_COLUMNS,
    // Fewer elements than this go straight to the kernel.
    FEW = 512,
    JOINED_ROW_BYTES = 4096,
    TINY_ROW_BYTES = 16,
};

static void spread(fl_env *env, size_t count, size_t cost, fl_range_task *task, void *job) {
    fl_parallel(env, fl_divide_up(count, GROUP), fl_grain(cost * (GROUP / FL_TILE_COLUMNS)), task,
                job);
}

typedef struct map_job {
    const fl_map *map;
    char *to;
    const char *from;
    size_t count;
} map_job;

static void map_groups(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const map_job *job = context;
    const fl_map *map = job->map;
    const size_t first = begin * GROUP;
    map->kernel(job->to + first * map->output_size, job->from + first * map->input_size,
                fl_min_size(end * GROUP, job->count) - first, map->params);
}

void fl_map_run(fl_env *env, const fl_map *map, void *to, const void *from, size_t count) {
    if (count < FEW) {
        map->kernel(to, from, count, map->params);
    } else {
        spread(env, count, map->cost, map_groups, &(map_job){map, to, from, count});
    }
}

// Whether an axis with these strides only carries on from the last one.
static bool continues_last_axis(const fl_broadcast *broadcast, const size_t *strides) {
    const int last = broadcast->rank - 1;
    bool continues = last >= 0;
    for (int i = 0; continues && i < broadcast->input_count; i++) {
        continues = strides[i] == broadcast->strides[i][last] * broadcast->dims[last];
    }
    return continues;
}

static void append_axis(fl_broadcast *broadcast, size_t dim, const size_t *strides) {
    for (int i = 0; i < broadcast->input_count; i++) {
        broadcast->strides[i][broadcast->rank] = strides[i];
    }
    broadcast->dims[broadcast->rank++] = dim;
}

void fl_broadcast_plan(fl_broadcast *broadcast, const fl_shape *const inputs[],
                       const fl_shape *output) {
    size_t spans[FL_TILE_INPUTS];
    memcpy(spans, broadcast->input_sizes, sizeof spans);
    broadcast->rank = 0;
    broadcast->count = fl_shape_count(output);
    for (int back = 1; back <= output->rank; back++) {
        const int32_t dim = output->dims[output->rank - back];
        if (dim == 1) {
            continue;
        }
        // An input only advances along an axis that it has in full, so it is never overrun.
        size_t strides[FL_TILE_INPUTS] = {0};
        for (int i = 0; i < broadcast->input_count; i++) {
            if (back <= inputs[i]->rank && inputs[i]->dims[inputs[i]->rank - back] == dim) {
                strides[i] = spans[i];
                spans[i] *= (size_t)dim;
            }
        }
        if (continues_last_axis(broadcast, strides)) {
            broadcast->dims[broadcast->rank - 1] *= (size_t)dim;
        } else {
            append_axis(broadcast, (size_t)dim, strides);
        }
    }
    while (broadcast->rank < 2) {
        append_axis(broadcast, 1, (const size_t[FL_TILE_INPUTS]){0});
    }
}

// The first tile, whole.
static fl_tile first_tile(const fl_broadcast *broadcast, const void *const inputs[], void *output) {
    fl_tile tile = {.rows = broadcast->dims[1], .columns = broadcast->dims[0], .output = output};
    for (int i = 0; i < broadcast->input_count; i++) {
        const size_t *strides = broadcast->strides[i];
        tile.inputs[i] = (fl_tile_input){inputs[i], strides[0], strides[1]};
    }
    return tile;
}

// If one of two inputs is a single row and the other is dense, the index of the row. Otherwise -1.
static int single_row_input(const fl_broadcast *broadcast, const fl_tile *tile) {
    const fl_tile_input *inputs = tile->inputs;
    if (broadcast->input_count != 2 || inputs[0].step == 0 || inputs[1].step == 0) {
        return -1;
    }
    if (inputs[1].row_stride == 0) {
        return 1;
    }
    return inputs[0].row_stride == 0 ? 0 : -1;
}

// Short rows would each end in a tail. Against a single row, as in [H,W,3] * [3], they are joined
// into rows of whole vectors, which meet as many copies of it.
static void run_tile(const fl_broadcast *broadcast, fl_tile tile) {
    const int single = single_row_input(broadcast, &tile);
    size_t joined = 1;
    const size_t whole = broadcast->output_size == 1 ? FL_CACHE_LINE : FL_TILE_COLUMNS;
    while ((joined * tile.columns & (whole - 1)) != 0) {
        joined *= 2;
    }
    // Copying a row is worth it if the copies are used again, or if it is a fraction of a vector.
    const bool is_tiny = tile.columns * broadcast->output_size <= TINY_ROW_BYTES;
    joined = is_tiny ? fl_min_size(joined, tile.rows) : joined;
    if (single < 0 || joined == 1 || tile.rows < 4 * (is_tiny ? 1 : joined) ||
        joined * tile.columns * tile.inputs[single].step > JOINED_ROW_BYTES) {
        broadcast->kernel(&tile, broadcast->params);
        return;
    }
    alignas(FL_CACHE_LINE) char copies[JOINED_ROW_BYTES];
    const size_t row_bytes = tile.columns * tile.inputs[single].step;
    for (size_t i = 0; i < joined; i++) {
        memcpy(copies + i * row_bytes, tile.inputs[single].data, row_bytes);
    }
    fl_tile wide = tile;
    wide.rows /= joined;
    wide.columns *= joined;
    wide.inputs[single].data = copies;
    wide.inputs[!single].row_stride *= joined;
    broadcast->kernel(&wide, broadcast->params);

    const size_t done = wide.rows * joined;
    if (done < tile.rows) {
        wide.rows = 1;
        wide.columns = (tile.rows - done) * tile.columns;
        wide.inputs[!single].data = fl_tile_at(&tile.inputs[!single], done, 0);
        wide.output = (char *)tile.output + done * tile.columns * broadcast->output_size;
        broadcast->kernel(&wide, broadcast->params);
    }
}

typedef struct broadcast_job {
    const fl_broadcast *broadcast;
    const void *const *inputs;
    char *output;
    size_t origin;  // The element at which the output starts, and the inputs in `banded`.
    unsigned banded;
} broadcast_job;

// The largest tile that starts at element `at` of the output and has at most `most` elements.
static fl_tile tile_from(const broadcast_job *job, size_t at, size_t most) {
    const fl_broadcast *broadcast = job->broadcast;
    const size_t skipped = at - job->origin;
    fl_tile tile =
        first_tile(broadcast, job->inputs, job->output + skipped * broadcast->output_size);
    size_t position[FL_MAX_RANK] = {0};
    size_t offsets[FL_TILE_INPUTS] = {0};
    for (int axis = 0; at > 0; axis++) {
        position[axis] = at % broadcast->dims[axis];
        at /= broadcast->dims[axis];
        for (int i = 0; i < broadcast->input_count; i++) {
            offsets[i] += position[axis] * broadcast->strides[i][axis];
        }
    }
    for (int i = 0; i < broadcast->input_count; i++) {
        const bool is_banded = job->banded & (1U << i);
        tile.inputs[i].data = (const char *)tile.inputs[i].data +
                              (is_banded ? skipped * broadcast->input_sizes[i] : offsets[i]);
    }
    if (position[0] > 0 || most < tile.columns) {
        tile.rows = 1;
        tile.columns = fl_min_size(tile.columns - position[0], most);
    } else {
        tile.rows = fl_min_size(tile.rows - position[1], most / tile.columns);
    }
    return tile;
}

static void run_elements(const broadcast_job *job, size_t at, size_t stop) {
    while (at < stop) {
        const fl_tile tile = tile_from(job, at, stop - at);
        run_tile(job->broadcast, tile);
        at += tile.rows * tile.columns;
    }
}

static void broadcast_groups(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const broadcast_job *job = context;
    run_elements(job, begin * GROUP, fl_min_size(end * GROUP, job->broadcast->count));
}

void fl_broadcast_run_band(const fl_broadcast *broadcast, const fl_band *band) {
    const broadcast_job job = {broadcast, band->inputs, band->output, band->first, band->banded};
    run_elements(&job, band->first, band->first + band->count);
}

void fl_broadcast_run(fl_env *env, const fl_broadcast *broadcast, const void *const inputs[],
                      void *output) {
    if (broadcast->count < FEW && broadcast->rank == 2) {
        const fl_tile tile = first_tile(broadcast, inputs, output);
        if (tile.rows == 1) {
            broadcast->kernel(&tile, broadcast->params);
        } else {
            run_tile(broadcast, tile);
        }
    } else {
        spread(env, broadcast->count, broadcast->cost, broadcast_groups,
               &(broadcast_job){broadcast, inputs, output});
    }
}
