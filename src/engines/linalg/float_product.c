#include "engines/linalg/float_product.h"

#include "base/scratch.h"
#include "engines/parts.h"
#include "kernels/blocks/blocks.h"

enum {
    // A block of each factor and one of the result fit the second-level cache together.
    BLOCK_ROWS = 192,
    BLOCK_DEPTH = 256,
    BLOCK_COLUMNS = 1024,
    BLOCK_WEIGHTS = 32 << 10,
    LEAST_BLOCK_ROWS = 48,
    LEAST_SPAN_BLOCKS = 4,
    MOST_SPAN_BLOCKS = 32,
    ITEMS_PER_THREAD = 4,
    MULTIPLY_ADDS_PER_CYCLE = 16,
};

// The head of a thread's scratch. The panels follow it.
typedef struct workspace {
    const float *packed;  // Where the panels came from. Tiles above each other may share them.
    const void *rows[BLOCK_ROWS];
    size_t run_offsets[BLOCK_DEPTH];
} workspace;

static fl_view line(size_t length, size_t stride) {
    return (fl_view){.rank = 1, .axes = {{(int64_t)length, (int64_t)stride}}};
}

fl_float_product fl_matrix_product(size_t rows, size_t depth, size_t columns, bool transposes_left,
                                   bool transposes_right) {
    return (fl_float_product){
        .row_view = line(rows, transposes_left ? 1 : depth),
        .depth_view = line(depth, transposes_left ? rows : 1),
        .column_count = columns,
        .transposes_right = transposes_right,
        .stack = {.count = 1, .right_count = 1, .rows = rows},
    };
}

// Returns the number of cells.
static size_t merge_axes(fl_view *view) {
    size_t count = 1;
    fl_view_merge(view, 0);
    for (int axis = 0; axis < view->rank; axis++) {
        count *= (size_t)view->axes[axis].length;
    }
    return count;
}

// Into even parts of at most `most`, whose length is a multiple of `unit`.
static fl_cut cut(size_t whole, size_t most, size_t unit) {
    const size_t length = fl_aligned_part(whole, most / unit * unit, unit);
    return (fl_cut){whole, length, fl_divide_up(whole, length)};
}

static size_t part_length(const fl_cut *parts, size_t index) {
    return fl_min_size(parts->length, parts->whole - index * parts->length);
}

static size_t block_depth(const fl_float_product *product) {
    return product->runs.length * product->pieces.length;
}

static size_t tile_count(const fl_float_product *product) {
    return product->stack.count * product->rows.count * product->columns.count;
}

// No result depends on how the rows and columns are cut. The longer side goes first, so that less
// of the other factor is read twice.
static void share_tiles(fl_float_product *product, size_t wanted) {
    const fl_gemm_kernel *kernel = &product->kernel;
    fl_cut *rows = &product->rows;
    fl_cut *columns = &product->columns;
    while (tile_count(product) * product->spans.count < wanted) {
        if (columns->length > 2 * kernel->columns && 2 * columns->length >= rows->length) {
            *columns = cut(columns->whole, fl_round_up(columns->length / 2, kernel->columns),
                           kernel->columns);
        } else if (rows->length >= 2 * (size_t)LEAST_BLOCK_ROWS) {
            *rows = cut(rows->whole, fl_round_up(rows->length / 2, kernel->rows), kernel->rows);
        } else {
            return;
        }
    }
}

size_t fl_plan_float_product(const fl_env *env, fl_float_product *product) {
    fl_gemm_kernels kernels;
    fl_gemm_init(&kernels, env->isa);
    product->kernel = kernels.by_arithmetic[FL_ARITHMETIC_F32];
    fl_gemm_init_packing(&product->packing, env->isa);
    const size_t rows = merge_axes(&product->row_view);
    const size_t depth = merge_axes(&product->depth_view);
    const size_t run = (size_t)product->depth_view.axes[product->depth_view.rank - 1].length;
    product->pieces = cut(run, BLOCK_DEPTH, 1 + product->is_complex);
    product->runs = cut(depth / run, fl_max_size(BLOCK_DEPTH / run, 1), 1);
    product->rows = cut(rows, BLOCK_ROWS, product->kernel.rows);
    const size_t widest = fl_min_size(BLOCK_WEIGHTS / block_depth(product), BLOCK_COLUMNS);
    product->columns = cut(product->column_count, widest, product->kernel.columns);
    product->spans = fl_cut_spans(product->runs.count * product->pieces.count, LEAST_SPAN_BLOCKS,
                                  MOST_SPAN_BLOCKS, tile_count(product));
    const size_t threads = (size_t)fl_threads_count(env->threads);
    share_tiles(product, threads > 1 ? threads * ITEMS_PER_THREAD : 1);

    product->thread_scratch =
        fl_scratch_size(1, sizeof(workspace)) +
        fl_scratch_size(block_depth(product) * product->columns.length, sizeof(float));
    const size_t result_bytes = product->stack.count * rows * product->column_count * sizeof(float);
    return fl_size_add(threads * product->thread_scratch,
                       fl_size_mul(product->spans.count - 1, result_bytes));
}

typedef struct product_job {
    const fl_float_product *product;
    const float *left;
    const float *right;
    const fl_tensor *result;
    char *scratch;
    void *partials;
} product_job;

// One call of the kernel.
typedef struct block {
    const float *left;  // The whole matrix.
    const float *right;
    float *result;
    size_t row;
    size_t row_count;
    size_t column_count;
    size_t run;
    size_t run_count;
    size_t start;  // Within each run.
    size_t length;
    bool adds;
} block;

// Block `index` of an item, which is one span of one tile of the result.
static block locate_block(const product_job *job, size_t item, size_t index) {
    const fl_float_product *product = job->product;
    const size_t down = item % product->rows.count;
    const size_t across = item / product->rows.count % product->columns.count;
    const size_t matrix =
        item / product->rows.count / product->columns.count % product->stack.count;
    const size_t span = item / tile_count(product);
    const size_t group = (span * product->spans.length + index) / product->pieces.count;
    const size_t piece = (span * product->spans.length + index) % product->pieces.count;
    block area = {
        .row = down * product->rows.length,
        .row_count = part_length(&product->rows, down),
        .column_count = part_length(&product->columns, across),
        .run = group * product->runs.length,
        .run_count = part_length(&product->runs, group),
        .start = piece * product->pieces.length,
        .length = part_length(&product->pieces, piece),
        .adds = index > 0,
    };
    const fl_matrix_pair pair = fl_stack_pair(&product->stack, matrix);
    const size_t depth = product->runs.whole * product->pieces.whole;
    const size_t width = product->column_count;
    const size_t column = across * product->columns.length;
    const size_t parts = 1 + product->is_complex;
    const size_t k = area.run * product->pieces.whole + area.start;
    area.left = job->left + pair.left * product->rows.whole * depth;
    const size_t right = pair.right * depth * width / parts;
    area.right =
        job->right + right +
        (product->transposes_right ? column / parts * depth + k : k / parts * width + column);
    area.result = fl_partial_result(job->result, job->partials, span) +
                  (matrix * product->rows.whole + area.row) * width + column;
    return area;
}

static void point_at_rows(const fl_view *view, const float *left, size_t first, size_t count,
                          const void **rows) {
    const fl_view_axis last = view->axes[view->rank - 1];
    for (size_t done = 0; done < count;) {
        const size_t rest = (size_t)last.length - (first + done) % (size_t)last.length;
        const size_t end = fl_min_size(count, done + rest);
        size_t offset = fl_view_locate(view, view->rank, first + done);
        for (; done < end; done++, offset += (size_t)last.stride) {
            rows[done] = left + offset;
        }
    }
}

static void point_at_runs(const fl_view *view, const block *area, size_t *offsets) {
    const size_t step = (size_t)view->axes[view->rank - 1].stride;
    for (size_t i = 0; i < area->run_count; i++) {
        offsets[i] = fl_view_locate(view, view->rank - 1, area->run + i) + area->start * step;
    }
}

// Each number becomes the real matrix of two by two that multiplies as it does.
static void pack_complex_block(const fl_float_product *product, const float *from, size_t depth,
                               size_t columns, float *panels) {
    const size_t width = product->kernel.columns;
    const size_t down = product->transposes_right ? 2 : product->column_count;
    const size_t across = product->transposes_right ? product->pieces.whole : 2;
    const float left_sign = product->conjugates[0] ? -1 : 1;
    const float right_sign = product->conjugates[1] ? -1 : 1;
    for (size_t first = 0; first < columns; first += width) {
        const size_t count = fl_min_size(width, columns - first);
        float *to = panels + first * depth;
        if (count < width) {
            memset(to, 0, depth * width * sizeof(float));
        }
        for (size_t k = 0; k < depth / 2; k++, to += 2 * width) {
            const float *number = from + k * down + first / 2 * across;
            for (size_t i = 0; i < count; i += 2, number += across) {
                const float re = number[0];
                const float im = number[1] * right_sign;
                to[i] = re;
                to[i + 1] = im;
                to[width + i] = -im * left_sign;
                to[width + i + 1] = re * left_sign;
            }
        }
    }
}

static void pack_block(const fl_float_product *product, const float *from, size_t depth,
                       size_t columns, float *panels) {
    const size_t width = product->kernel.columns;
    const bool is_transposed = product->transposes_right;
    const fl_gemm_weights source = {
        .data = from,
        .element_size = sizeof(float),
        .column_stride = is_transposed ? product->runs.whole * product->pieces.whole : 1,
        .depth_stride = is_transposed ? 1 : product->column_count,
        .segment_count = 1,
        .segment_length = depth,
        .transpose_words = product->packing.transpose_words,
    };
    // Whole panels go together, so that each row is read in order.
    const size_t together = is_transposed ? 0 : columns / width;
    const ptrdiff_t bytes = (ptrdiff_t)(width * sizeof(float));
    const fl_loop across = {together, (ptrdiff_t)depth * bytes, bytes};
    const fl_loop down = {together ? depth : 0, bytes,
                          (ptrdiff_t)(source.depth_stride * sizeof(float))};
    fl_move_plane((char *)panels, (const char *)from, &(fl_plane){(size_t)bytes, across, down});
    for (size_t first = together * width; first < columns; first += width) {
        fl_gemm_pack_panel(&product->kernel, &source, first, fl_min_size(width, columns - first),
                           panels + first * depth);
    }
}

static void compute_block(const product_job *job, const block *area, workspace *space) {
    static const float no_bias[BLOCK_COLUMNS];
    const fl_float_product *product = job->product;
    const fl_view *depth_view = &product->depth_view;
    float *panels = (float *)((char *)space + fl_scratch_size(1, sizeof(workspace)));
    if (!area->adds) {
        point_at_rows(&product->row_view, area->left, area->row, area->row_count, space->rows);
    }
    point_at_runs(depth_view, area, space->run_offsets);
    if (space->packed != area->right) {
        space->packed = area->right;
        (product->is_complex ? pack_complex_block : pack_block)(
            product, area->right, area->run_count * area->length, area->column_count, panels);
    }
    product->kernel.run(&(fl_gemm){
        .rows = space->rows,
        .row_count = area->row_count,
        .segment_offsets = space->run_offsets,
        .segment_count = area->run_count,
        .segment_length = area->length,
        .left_gap = (size_t)depth_view->axes[depth_view->rank - 1].stride - 1,
        .panels = panels,
        .column_count = area->column_count,
        .bias = no_bias,
        .output = area->result,
        .output_stride = product->column_count,
        .epilogue.clamp = FL_NO_CLAMP,
        .adds = area->adds,
    });
}

static workspace *workspace_of(const product_job *job, int thread) {
    return (workspace *)(job->scratch + (size_t)thread * job->product->thread_scratch);
}

static void compute_items(void *context, size_t begin, size_t end, int thread) {
    const product_job *job = context;
    const fl_float_product *product = job->product;
    const size_t blocks = product->runs.count * product->pieces.count;
    for (size_t item = begin; item < end; item++) {
        const size_t first = item / tile_count(product) * product->spans.length;
        for (size_t index = 0; index < fl_min_size(product->spans.length, blocks - first);
             index++) {
            const block area = locate_block(job, item, index);
            compute_block(job, &area, workspace_of(job, thread));
        }
    }
}

void fl_run_float_product(fl_env *env, const fl_float_product *product, const float *left,
                          const float *right, const fl_tensor *result, void *scratch) {
    const int threads = fl_threads_count(env->threads);
    product_job job = {product, left, right, result, scratch};
    job.partials = workspace_of(&job, threads);
    for (int thread = 0; thread < threads; thread++) {
        workspace_of(&job, thread)->packed = NULL;
    }
    const uint64_t work =
        (uint64_t)(result->bytes / sizeof(float)) * product->runs.whole * product->pieces.whole;
    const size_t items = tile_count(product) * product->spans.count;
    fl_env_note_work(env, product->kernel.name, work);
    fl_parallel(env, items, fl_grain((size_t)(work / items) / MULTIPLY_ADDS_PER_CYCLE),
                compute_items, &job);
    fl_join_spans(&product->spans, result, job.partials);
}
