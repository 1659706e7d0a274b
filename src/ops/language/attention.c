// Scaled dot-product attention on [batch, position, head, depth], where a group of query heads may
// share one head of keys and values. That head is packed once, and its queries pass through both
// products in blocks, so the scores never leave the cache.

#include "kernels/elementwise/elementwise.h"
#include "kernels/reduce/reduce.h"
#include "ops/language/language.h"

enum { QUERY, KEY, VALUE, MASK };
enum { BATCH, POSITION, HEAD, DEPTH, RANK };
enum { BLOCK_ROWS = 24, MULTIPLY_ADDS_PER_CYCLE = 16 };

// Sizes are in floats. A "table" is one head of keys and values in one batch item.
typedef struct attention_state {
    fl_gemm_kernel gemm;
    fl_softmax_kernel *softmax;
    fl_map_kernel *unary;
    float query_scale;
    size_t depth;
    size_t key_count;
    size_t key_heads;
    size_t group;  // The query heads of a table,
    size_t rows;   // and its queries.
    size_t tables;
    size_t mask_strides[RANK];  // By batch item, head, query and key.

    // The scratch has a bias of zeros, then each table's panels, then each thread's block.
    size_t key_panels;
    size_t value_panels;
    size_t zeros_size;
    size_t keys_size;
    size_t table_size;
    size_t thread_size;
} attention_state;

static fl_status attention_shape(fl_call *call) {
    const fl_shape *query = &call->inputs[QUERY]->shape;
    const fl_shape *key = &call->inputs[KEY]->shape;
    if (!fl_shape_equal(key, &call->inputs[VALUE]->shape) ||
        key->dims[BATCH] != query->dims[BATCH] || key->dims[DEPTH] != query->dims[DEPTH]) {
        return FL_FAIL(call->error,
                       "the keys and values must have one shape, with the batch size "
                       "and the depth of the queries");
    }
    if (key->dims[HEAD] == 0 || query->dims[HEAD] % key->dims[HEAD] != 0) {
        return FL_FAIL(call->error, "%d heads of queries cannot share %d of keys evenly",
                       query->dims[HEAD], key->dims[HEAD]);
    }
    const fl_shape scores = {
        RANK, {query->dims[BATCH], query->dims[HEAD], query->dims[POSITION], key->dims[POSITION]}};
    fl_shape masked;
    if (call->inputs[MASK] &&
        (fl_shape_broadcast(call->error, &scores, &call->inputs[MASK]->shape, &masked) != FL_OK ||
         !fl_shape_equal(&masked, &scores))) {
        return FL_FAIL(call->error, "the mask must broadcast to the scores, which have shape %s",
                       fl_shape_text(&scores).text);
    }
    return fl_shape_like_input(call);
}

static void plan_mask(attention_state *state, const fl_shape *mask) {
    size_t stride = 1;
    for (int back = 1; back <= RANK; back++) {
        const size_t length = back <= mask->rank ? (size_t)mask->dims[mask->rank - back] : 1;
        state->mask_strides[RANK - back] = length > 1 ? stride : 0;
        stride *= length;
    }
}

static fl_status plan_scratch(fl_env *env, attention_state *state) {
    const size_t columns = state->gemm.columns;
    state->key_panels = fl_divide_up(state->key_count, columns);
    state->value_panels = fl_divide_up(state->depth, columns);
    state->zeros_size = fl_max_size(state->key_panels, state->value_panels) * columns;
    state->keys_size = fl_size_mul(state->key_panels * columns, state->depth);
    state->table_size =
        fl_size_add(state->keys_size, fl_size_mul(state->value_panels * columns, state->key_count));
    state->thread_size = fl_size_mul(BLOCK_ROWS, state->key_count + state->depth);
    const size_t shared =
        fl_size_add(state->zeros_size, fl_size_mul(state->tables, state->table_size));
    const size_t blocks = fl_size_mul((size_t)fl_threads_count(env->threads), state->thread_size);
    return fl_env_reserve_scratch(env, fl_size_mul(fl_size_add(shared, blocks), sizeof(float)));
}

static fl_status attention_plan(fl_call *call) {
    const fl_attention_params *params = call->params;
    const int32_t *query = call->inputs[QUERY]->shape.dims;
    const int32_t *key = call->inputs[KEY]->shape.dims;
    fl_reduce_kernels reduce;
    fl_elementwise_kernels elementwise;
    fl_reduce_init(&reduce, call->env->isa);
    fl_elementwise_init(&elementwise, call->env->isa);
    const float scale = params->scale != 0 ? params->scale : 1 / sqrtf((float)query[DEPTH]);
    const size_t group = (size_t)(query[HEAD] / key[HEAD]);
    attention_state *state = call->state;
    *state = (attention_state){
        .gemm = fl_float_gemm(call->env),
        .softmax = reduce.softmax,
        .unary = elementwise.unary_f32,
        .query_scale = params->logit_cap != 0 ? scale / params->logit_cap : scale,
        .depth = (size_t)query[DEPTH],
        .key_count = (size_t)key[POSITION],
        .key_heads = (size_t)key[HEAD],
        .group = group,
        .rows = (size_t)query[POSITION] * group,
        .tables = (size_t)key[BATCH] * (size_t)key[HEAD],
    };
    if (call->inputs[MASK]) {
        plan_mask(state, &call->inputs[MASK]->shape);
    }
    return plan_scratch(call->env, state);
}

static float *table_panels(const fl_call *call, size_t table) {
    const attention_state *state = call->state;
    return (float *)call->env->scratch + state->zeros_size + table * state->table_size;
}

// A key is a column of the first product, and a value is a step along the depth of the second.
static void pack_panels(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const fl_call *call = context;
    const attention_state *state = call->state;
    const size_t position_stride = state->key_heads * state->depth;
    for (size_t item = begin; item < end; item++) {
        const size_t table = item / (state->key_panels + state->value_panels);
        const size_t panel = item % (state->key_panels + state->value_panels);
        const bool of_keys = panel < state->key_panels;
        const size_t start = table / state->key_heads * state->key_count * position_stride +
                             table % state->key_heads * state->depth;
        const fl_gemm_weights weights = {
            .data = (const float *)call->inputs[of_keys ? KEY : VALUE]->data + start,
            .element_size = sizeof(float),
            .column_stride = of_keys ? position_stride : 1,
            .depth_stride = of_keys ? 1 : position_stride,
            .segment_count = 1,
            .segment_length = of_keys ? state->depth : state->key_count,
        };
        const size_t first = (of_keys ? panel : panel - state->key_panels) * state->gemm.columns;
        const size_t rest = (of_keys ? state->key_count : state->depth) - first;
        float *panels = table_panels(call, table) + (of_keys ? 0 : state->keys_size);
        fl_gemm_pack_panel(&state->gemm, &weights, first, fl_min_size(rest, state->gemm.columns),
                           panels + first * weights.segment_length);
    }
}

// Where one query is in the queries and in the output, and where its row of the mask is.
typedef struct place {
    size_t query;
    size_t mask;
} place;

static place place_of(const attention_state *state, size_t table, size_t row) {
    const size_t batch = table / state->key_heads;
    const size_t head = table % state->key_heads * state->group + row % state->group;
    const size_t position = row / state->group;
    const size_t token = batch * (state->rows / state->group) + position;
    const size_t *strides = state->mask_strides;
    return (place){(token * state->key_heads * state->group + head) * state->depth,
                   batch * strides[0] + head * strides[1] + position * strides[2]};
}

static void scale_floats(float *to, const float *from, size_t count, float factor) {
    for (size_t i = 0; i < count; i++) {
        to[i] = from[i] * factor;
    }
}

static void weigh_keys(const fl_call *call, float *restrict scores, size_t mask_offset) {
    const attention_state *state = call->state;
    const float cap = ((const fl_attention_params *)call->params)->logit_cap;
    const size_t count = state->key_count;
    if (cap != 0) {
        state->unary(scores, scores, count, &(fl_unary){FL_UNARY_TANH});
        scale_floats(scores, scores, count, cap);
    }
    if (call->inputs[MASK]) {
        const float *mask = (const float *)call->inputs[MASK]->data + mask_offset;
        const bool varies = state->mask_strides[RANK - 1] != 0;
        for (size_t i = 0; i < count; i++) {
            scores[i] += varies ? mask[i] : mask[0];
        }
    }
    state->softmax(scores, scores, count, 1);
}

static void attend(const fl_call *call, size_t table, size_t top, float *scores) {
    const attention_state *state = call->state;
    const size_t count = fl_min_size(BLOCK_ROWS, state->rows - top);
    const size_t depth = state->depth;
    const float *zeros = call->env->scratch;
    const float *keys = table_panels(call, table);
    float *vectors = scores + BLOCK_ROWS * state->key_count;  // The queries, and then the results.
    place places[BLOCK_ROWS];
    const void *rows[BLOCK_ROWS];
    for (size_t row = 0; row < count; row++) {
        places[row] = place_of(state, table, top + row);
        rows[row] = vectors + row * depth;
        const float *query = (const float *)call->inputs[QUERY]->data + places[row].query;
        scale_floats(vectors + row * depth, query, depth, state->query_scale);
    }
    fl_gemm gemm = fl_float_product(rows, count, depth, keys, state->key_count, zeros, scores);
    state->gemm.run(&gemm);
    for (size_t row = 0; row < count; row++) {
        rows[row] = scores + row * state->key_count;
        weigh_keys(call, scores + row * state->key_count, places[row].mask);
    }
    const float *values = keys + state->keys_size;
    gemm = fl_float_product(rows, count, state->key_count, values, depth, zeros, vectors);
    state->gemm.run(&gemm);
    for (size_t row = 0; row < count; row++) {
        memcpy((float *)call->outputs[0]->data + places[row].query, vectors + row * depth,
               depth * sizeof(float));
    }
}

static void attend_blocks(void *context, size_t begin, size_t end, int thread) {
    const fl_call *call = context;
    const attention_state *state = call->state;
    const size_t blocks = fl_divide_up(state->rows, BLOCK_ROWS);
    float *scores = table_panels(call, state->tables) + (size_t)thread * state->thread_size;
    for (size_t item = begin; item < end; item++) {
        attend(call, item / blocks, item % blocks * BLOCK_ROWS, scores);
    }
}

static fl_status attention_run(fl_call *call) {
    const attention_state *state = call->state;
    if (state->key_count == 0) {
        memset(call->outputs[0]->data, 0, call->outputs[0]->bytes);
        return FL_OK;
    }
    memset(call->env->scratch, 0, state->zeros_size * sizeof(float));
    const size_t panels = state->key_panels + state->value_panels;
    fl_parallel(call->env, state->tables * panels, fl_grain(state->table_size / panels),
                pack_panels, call);
    const size_t work = fl_min_size(state->rows, BLOCK_ROWS) * state->table_size;
    fl_parallel(call->env, state->tables * fl_divide_up(state->rows, BLOCK_ROWS),
                fl_grain(work / MULTIPLY_ADDS_PER_CYCLE), attend_blocks, call);
    return FL_OK;
}

const fl_op fl_op_attention = {
    .inputs = FL_OPERANDS(
        {"query", FL_TYPE(Float32), 0, FL_RANK(RANK)}, {"key", FL_TYPE(Float32), 0, FL_RANK(RANK)},
        {"value", FL_TYPE(Float32), 0, FL_RANK(RANK)}, {"mask", FL_TYPE(Float32), FL_OPTIONAL}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(Float32)}),
    .params_size = sizeof(fl_attention_params),
    .state_size = sizeof(attention_state),
    .shape = attention_shape,
    .plan = attention_plan,
    .run = attention_run,
};
