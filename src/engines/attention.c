// A block of queries is transposed into one panel of the GEMM. The keys, and then the values, are
// its left operand, so neither is packed, and the scores come out as the panel for the second
// product. The softmax then runs down the columns, with no sums across a vector.
//
// Too few queries to fill a vector stay rows, and use the thin products. They may be all
// that a few heads have, so there the threads share spans of the keys.

#include "engines/attention.h"

#include "base/scratch.h"

enum { MOST_THIN_ROWS = 6, MOST_COLUMNS = 128, WIDEST_VECTOR = 16, MULTIPLY_ADDS_PER_CYCLE = 12 };

enum { SPAN_KEYS = 256, SCANNED_TERMS = 128 };

// Beside any greater term of a mask, one as low as this leaves its key a weight of exactly 0.
static const float hiding = -1e30F;

static const fl_view_axis *last_axis(const fl_view *view) {
    return &view->axes[view->rank - 1];
}

// Heads that share their keys and values become one, with the queries of all.
static void join_heads(fl_attention_problem *problem) {
    fl_view_axis *keys = &problem->inputs[FL_KEYS].axes[problem->inputs[FL_KEYS].rank - 3];
    fl_view_axis *values = &problem->inputs[FL_VALUES].axes[problem->inputs[FL_VALUES].rank - 3];
    if (keys->stride == 0 && values->stride == 0 && keys->length == values->length) {
        problem->heads /= (size_t)keys->length;
        problem->queries *= (size_t)keys->length;
        keys->length = values->length = 1;
    }
}

static bool is_thin(const fl_attention *attention) {
    return attention->problem.queries <= MOST_THIN_ROWS;
}

// What a span leaves for each query, as if it had all the keys: a row of results, and then these.
enum { GREATEST_LOGIT, GREATEST_WEIGHT, SPAN_NOTES };

static size_t span_floats(const fl_attention *attention) {
    return attention->block_rows * (attention->value_depth + SPAN_NOTES);
}

static fl_status plan_scratch(fl_env *env, fl_attention *attention) {
    const size_t keys = attention->has_spans ? SPAN_KEYS : attention->key_count;
    const size_t column_bytes = attention->block_rows * sizeof(float);
    size_t *bytes = &attention->thread_bytes;
    fl_claim(bytes, fl_max_size(attention->depth, attention->value_depth), column_bytes);
    attention->scores_offset = fl_claim(bytes, keys, column_bytes);
    attention->mask_offset = fl_claim(bytes, keys, column_bytes);
    attention->pointers_offset =
        fl_claim(bytes, fl_max_size(keys, attention->value_depth), sizeof(void *));
    size_t total = fl_size_mul((size_t)fl_threads_count(env->threads), *bytes);
    if (attention->has_spans) {
        const size_t spans = fl_divide_up(attention->key_count, SPAN_KEYS);
        fl_claim(&total, fl_size_mul(attention->problem.heads, spans),
                 fl_size_mul(span_floats(attention), sizeof(float)));
    }
    return fl_env_reserve_scratch(env, total);
}

fl_status fl_attention_plan(fl_env *env, fl_attention *attention,
                            const fl_attention_problem *problem) {
    fl_gemm_kernels gemms;
    fl_thin_kernels thin;
    fl_reduce_kernels reduce;
    fl_elementwise_kernels elementwise;
    fl_gemm_weights packing;
    fl_gemm_init(&gemms, env->isa);
    fl_gemm_init_packing(&packing, env->isa);
    fl_thin_init(&thin, env->isa);
    fl_reduce_init(&reduce, env->isa);
    fl_elementwise_init(&elementwise, env->isa);
    *attention = (fl_attention){
        .problem = *problem,
        .depth = (size_t)last_axis(&problem->inputs[FL_KEYS])->length,
        .key_count = (size_t)last_axis(&problem->inputs[FL_KEYS])[-1].length,
        .value_depth = (size_t)last_axis(&problem->inputs[FL_VALUES])->length,
        .gemm = gemms.by_arithmetic[FL_ARITHMETIC_F32],
        .transpose = packing.transpose_words ? packing.transpose_words : fl_transpose_plane,
        .thin = thin.multiply,
        .softmax = reduce.softmax,
        .column_softmax = reduce.column_softmax,
        .max = reduce.f32[FL_FOLD_MAX].row,
        .unary = elementwise.unary_f32,
        .binary = elementwise.binary_f32,
    };
    for (int i = 0; i < FL_ATTENTION_INPUTS; i++) {
        if (problem->inputs[i].rank > 0) {
            fl_view_merge(&attention->problem.inputs[i], i == FL_KEYS || i == FL_VALUES ? 2 : 1);
        }
    }
    fl_view_merge(&attention->problem.output, 1);
    join_heads(&attention->problem);

    attention->block_rows =
        is_thin(attention) ? attention->problem.queries : attention->gemm.columns;
    attention->has_spans = is_thin(attention) && attention->key_count > SPAN_KEYS;
    return plan_scratch(env, attention);
}

typedef struct attention_job {
    const fl_attention *attention;
    const float *const *inputs;
    float *output;
    char *scratch;
    size_t visible;  // These three are for spans.
    size_t spans;
    float *span_results;
} attention_job;

// Some queries of one head. In each array, a query's elements are `element_step` apart.
typedef struct block {
    size_t head;
    size_t top;  // Counted through all the heads.
    size_t rows;
    size_t first_key;
    size_t keys;
    float *notes;  // Of a span.
    size_t element_step;
    float *vectors;  // The queries, and later the results.
    float *scores;
    float *mask;
    const void **pointers;
} block;

static size_t offset_of(const fl_view *view, int rank, size_t cell) {
    return (size_t)view->offset + fl_view_locate(view, rank, cell);
}

// How many rows from `top` on are evenly spaced.
static size_t run_from(const fl_view *view, size_t top) {
    const size_t length = (size_t)last_axis(view)[-1].length;
    return length - top % length;
}

static void copy_floats(const fl_attention *attention, float *to, const float *from, fl_loop one,
                        fl_loop other) {
    const fl_loop inner = other.to_step == sizeof(float) ? other : one;
    const fl_loop outer = other.to_step == sizeof(float) ? one : other;
    const bool is_dense = inner.to_step == sizeof(float);
    if (is_dense && inner.from_step == sizeof(float)) {
        fl_move_plane((char *)to, (const char *)from,
                      &(fl_plane){inner.count * sizeof(float), outer, {.count = 1}});
    } else {
        (is_dense && outer.from_step == sizeof(float) ? attention->transpose : fl_move_plane)(
            (char *)to, (const char *)from, &(fl_plane){sizeof(float), inner, outer});
    }
}

// Between the block's rows of `view` and one of its arrays, which is `to` if it `gathers`.
static void move_rows(const attention_job *job, const block *area, const fl_view *view,
                      size_t length, float *to, const float *from, bool gathers) {
    const size_t row_step = area->element_step == 1 ? length : 1;
    const ptrdiff_t size = sizeof(float);
    const ptrdiff_t near[] = {(ptrdiff_t)row_step * size, (ptrdiff_t)area->element_step * size};
    const ptrdiff_t far[] = {(ptrdiff_t)last_axis(view)[-1].stride * size,
                             (ptrdiff_t)last_axis(view)->stride * size};
    const ptrdiff_t *to_steps = gathers ? near : far;
    const ptrdiff_t *from_steps = gathers ? far : near;
    for (size_t row = 0; row < area->rows;) {
        const size_t count = fl_min_size(area->rows - row, run_from(view, area->top + row));
        const size_t offset = offset_of(view, view->rank - 1, area->top + row);
        copy_floats(job->attention, to + (gathers ? row * row_step : offset),
                    from + (gathers ? offset : row * row_step),
                    (fl_loop){count, to_steps[0], from_steps[0]},
                    (fl_loop){length, to_steps[1], from_steps[1]});
        row += count;
    }
}

// Multiplies the queries by the keys, or the scores by the values.
static void multiply(const attention_job *job, const block *area, int operand, const float *from,
                     float *to) {
    static const float no_bias[MOST_COLUMNS];
    const fl_attention *attention = job->attention;
    const fl_view *view = &attention->problem.inputs[operand];
    const fl_view_axis positions = {(int64_t)area->keys, last_axis(view)[-1].stride};
    const float *matrix = job->inputs[operand] + offset_of(view, view->rank - 2, area->head) +
                          area->first_key * (size_t)positions.stride;
    const fl_view_axis summed = operand == FL_KEYS ? *last_axis(view) : positions;
    const fl_view_axis kept = operand == FL_KEYS ? positions : *last_axis(view);
    const size_t count = (size_t)kept.length;
    if (is_thin(attention)) {
        attention->thin(&(fl_thin_product){from, area->rows, (size_t)summed.length, matrix, count,
                                           (size_t)summed.stride, (size_t)kept.stride, to, count});
        return;
    }
    for (size_t i = 0; i < count; i++) {
        area->pointers[i] = matrix + i * (size_t)kept.stride;
    }
    attention->gemm.run(&(fl_gemm){
        .rows = area->pointers,
        .row_count = count,
        .segment_offsets = &(size_t){0},
        .segment_count = 1,
        .segment_length = (size_t)summed.length,
        .left_gap = (size_t)summed.stride - 1,
        .panels = from,
        .column_count = fl_min_size(fl_round_up(area->rows, WIDEST_VECTOR), area->element_step),
        .bias = no_bias,
        .output = to,
        .output_stride = area->element_step,
        .epilogue = {.clamp = FL_NO_CLAMP},
    });
}

static float greatest(const fl_attention *attention, const float *values, size_t count) {
    float max;
    attention->max(&(fl_fold_args){values, &max, count});
    return max;
}

// The step of the terms is 0 for a single one.
static void combine(const attention_job *job, const block *area, fl_binary_function function,
                    const float *terms, size_t step) {
    const fl_tile tile = {1,
                          area->keys * job->attention->block_rows,
                          {{area->scores, sizeof(float)}, {terms, step}},
                          area->scores};
    job->attention->binary(&tile, &(fl_binary){function, FL_NO_CLAMP});
}

static void weigh_rows(const attention_job *job, const block *area, float scale) {
    const fl_attention *attention = job->attention;
    const fl_view *view = &attention->problem.inputs[FL_MASK];
    combine(job, area, FL_BINARY_MUL, &scale, 0);
    if (view->rank > 0) {
        const size_t skipped = area->first_key * (size_t)last_axis(view)->stride;
        move_rows(job, area, view, area->keys, area->mask, job->inputs[FL_MASK] + skipped, true);
        combine(job, area, FL_BINARY_ADD, area->mask, sizeof(float));
    }
    for (size_t row = 0; row < area->rows; row++) {
        float *scores = area->scores + row * area->keys;
        const float logit = area->notes ? greatest(attention, scores, area->keys) : 0;
        attention->softmax(scores, scores, area->keys, 1);
        if (area->notes) {
            area->notes[row * SPAN_NOTES + GREATEST_LOGIT] = logit;
            area->notes[row * SPAN_NOTES + GREATEST_WEIGHT] =
                greatest(attention, scores, area->keys);
        }
    }
}

static void weigh_columns(const attention_job *job, const block *area, float scale) {
    const fl_view *view = &job->attention->problem.inputs[FL_MASK];
    fl_softmax_columns columns = {area->scores, area->keys, area->rows, area->element_step, scale};
    if (view->rank > 0 && last_axis(view)[-1].stride == 0 &&
        run_from(view, area->top) >= area->rows) {
        columns.row_terms = job->inputs[FL_MASK] + offset_of(view, view->rank - 1, area->top);
        columns.row_term_stride = (size_t)last_axis(view)->stride;
    } else if (view->rank > 0) {
        move_rows(job, area, view, area->keys, area->mask, job->inputs[FL_MASK], true);
        columns.terms = area->mask;
    }
    job->attention->column_softmax(&columns);
}

// How many terms of a mask's row are left without those at its end that hide their keys.
static size_t count_shown(const fl_attention *attention, const float *terms, size_t stride) {
    size_t count = attention->key_count;
    while (stride == 1 && count >= SCANNED_TERMS &&
           greatest(attention, terms + count - SCANNED_TERMS, SCANNED_TERMS) <= hiding) {
        count -= SCANNED_TERMS;
    }
    while (count > 0 && terms[(count - 1) * stride] <= hiding) {
        count--;
    }
    return count;
}

// A cache is mostly empty at first, and a causal mask hides half of the rest.
static size_t count_visible(const attention_job *job, size_t top, size_t rows) {
    const fl_view *view = &job->attention->problem.inputs[FL_MASK];
    const size_t all = job->attention->key_count;
    if (view->rank == 0) {
        return all;
    }
    const size_t stride = (size_t)last_axis(view)->stride;
    size_t previous = SIZE_MAX;
    size_t visible = 0;
    for (size_t row = top; row < top + rows && visible < all; row++) {
        const size_t start = offset_of(view, view->rank - 1, row);
        if (start != previous) {
            const size_t count = count_shown(job->attention, job->inputs[FL_MASK] + start, stride);
            visible = fl_max_size(visible, count > 0 ? count : all);
        }
        previous = start;
    }
    return visible;
}

static void attend(const attention_job *job, const block *area, float *results) {
    const fl_attention *attention = job->attention;
    const fl_attention_problem *problem = &attention->problem;
    if (area->rows < attention->block_rows) {
        memset(area->vectors, 0, attention->depth * attention->block_rows * sizeof(float));
    }
    move_rows(job, area, &problem->inputs[FL_QUERIES], attention->depth, area->vectors,
              job->inputs[FL_QUERIES], true);
    multiply(job, area, FL_KEYS, area->vectors, area->scores);
    if (problem->cap != 0) {
        combine(job, area, FL_BINARY_MUL, &(float){problem->scale / problem->cap}, 0);
        attention->unary(area->scores, area->scores, area->keys * attention->block_rows,
                         &(fl_unary){FL_UNARY_TANH});
    }
    (is_thin(attention) ? weigh_rows : weigh_columns)(
        job, area, problem->cap != 0 ? problem->cap : problem->scale);
    multiply(job, area, FL_VALUES, area->scores, results);
}

static void put_results(const attention_job *job, const block *area) {
    const fl_attention *attention = job->attention;
    move_rows(job, area, &attention->problem.output, attention->value_depth, job->output,
              area->vectors, false);
}

// Blocks are counted through all the heads.
static block locate_block(const attention_job *job, size_t index, int thread) {
    const fl_attention *attention = job->attention;
    const size_t queries = attention->problem.queries;
    const size_t blocks = fl_divide_up(queries, attention->block_rows);
    const size_t top = index % blocks * attention->block_rows;
    char *scratch = job->scratch + (size_t)thread * attention->thread_bytes;
    return (block){
        .head = index / blocks,
        .top = index / blocks * queries + top,
        .rows = fl_min_size(attention->block_rows, queries - top),
        .element_step = is_thin(attention) ? 1 : attention->block_rows,
        .vectors = (float *)scratch,
        .scores = (float *)(scratch + attention->scores_offset),
        .mask = (float *)(scratch + attention->mask_offset),
        .pointers = (const void **)(scratch + attention->pointers_offset),
    };
}

static void attend_blocks(void *context, size_t begin, size_t end, int thread) {
    const attention_job *job = context;
    for (size_t index = begin; index < end; index++) {
        block area = locate_block(job, index, thread);
        area.keys = count_visible(job, area.top, area.rows);
        attend(job, &area, area.vectors);
        put_results(job, &area);
    }
}

static void attend_spans(void *context, size_t begin, size_t end, int thread) {
    const attention_job *job = context;
    for (size_t index = begin; index < end; index++) {
        float *results = job->span_results + index * span_floats(job->attention);
        block area = locate_block(job, index / job->spans, thread);
        area.first_key = index % job->spans * SPAN_KEYS;
        area.keys = fl_min_size(SPAN_KEYS, job->visible - area.first_key);
        area.notes = results + area.rows * job->attention->value_depth;
        attend(job, &area, results);
    }
}

// A span counts by the sum of its exponentials, which is the greatest of them over its weight.
static void join_spans(const attention_job *job, const block *area, size_t row) {
    const size_t depth = job->attention->value_depth;
    const size_t step = span_floats(job->attention);
    const float *results = job->span_results + area->head * job->spans * step;
    const float *notes = results + area->rows * depth + row * SPAN_NOTES;
    float max = -INFINITY;
    for (size_t span = 0; span < job->spans; span++) {
        max = fmaxf(max, notes[span * step + GREATEST_LOGIT]);
    }
    float *sums = memset(area->vectors + row * depth, 0, depth * sizeof(float));
    float total = 0;
    for (size_t span = 0; span < job->spans; span++, results += step, notes += step) {
        const float exponential = expf(notes[GREATEST_LOGIT] - max);
        if (exponential != 0) {  // A hidden span may have no numbers for results.
            const float share = exponential / notes[GREATEST_WEIGHT];
            total += share;
            for (size_t i = 0; i < depth; i++) {
                sums[i] += share * results[row * depth + i];
            }
        }
    }
    for (size_t i = 0; i < depth; i++) {
        sums[i] /= total;
    }
}

static void join_spans_of_heads(void *context, size_t begin, size_t end, int thread) {
    const attention_job *job = context;
    for (size_t head = begin; head < end; head++) {
        const block area = locate_block(job, head, thread);
        for (size_t row = 0; row < area.rows; row++) {
            join_spans(job, &area, row);
        }
        put_results(job, &area);
    }
}

void fl_attention_run(fl_env *env, const fl_attention *attention,
                      const float *const inputs[FL_ATTENTION_INPUTS], float *output) {
    const fl_attention_problem *problem = &attention->problem;
    const size_t depths = attention->depth + attention->value_depth;
    const size_t key_cycles = fl_divide_up(attention->block_rows * depths, MULTIPLY_ADDS_PER_CYCLE);
    attention_job job = {attention, inputs, output, env->scratch};
    fl_env_note_work(env, is_thin(attention) ? "attention_thin" : "attention",
                     (uint64_t)problem->heads * problem->queries * attention->key_count * depths);
    if (!attention->has_spans) {
        fl_parallel(env, problem->heads * fl_divide_up(problem->queries, attention->block_rows),
                    fl_grain(attention->key_count * key_cycles), attend_blocks, &job);
        return;
    }
    job.visible = count_visible(&job, 0, problem->heads * problem->queries);
    job.spans = fl_divide_up(job.visible, SPAN_KEYS);
    job.span_results =
        (float *)(job.scratch + (size_t)fl_threads_count(env->threads) * attention->thread_bytes);
    fl_parallel(env, problem->heads * job.spans,
                fl_grain(fl_min_size(job.visible, SPAN_KEYS) * key_cycles), attend_spans, &job);
    fl_parallel(env, problem->heads, fl_grain(job.spans * span_floats(attention)),
                join_spans_of_heads, &job);
}
