// Scaled dot-product attention: the custom op, on [batch, position, head, depth], where a group of
// query heads may share one head of keys and values; and what the compiler fuses other steps into.

#include "engines/attention.h"

#include "ops/language/language.h"

enum { QUERY = FL_QUERIES, KEY = FL_KEYS, VALUE = FL_VALUES, MASK = FL_MASK };
enum { BATCH, POSITION, HEAD, DEPTH, RANK };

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

static fl_view view_by_heads(const fl_tensor *tensor) {
    fl_view view;
    fl_view_init(&view, &tensor->shape);
    const fl_view_axis heads = view.axes[HEAD];
    view.axes[HEAD] = view.axes[POSITION];
    view.axes[POSITION] = heads;
    return view;
}

// To the engine, the queries of a group are those of one head.
static fl_status attention_plan(fl_call *call) {
    const fl_attention_params *params = call->params;
    const int32_t *query = call->inputs[QUERY]->shape.dims;
    const int32_t *key = call->inputs[KEY]->shape.dims;
    fl_attention_problem problem = {
        .inputs = {view_by_heads(call->inputs[QUERY]), view_by_heads(call->inputs[KEY]),
                   view_by_heads(call->inputs[VALUE])},
        .output = view_by_heads(call->outputs[0]),
        .heads = (size_t)key[BATCH] * (size_t)key[HEAD],
        .queries = (size_t)query[POSITION] * (size_t)(query[HEAD] / key[HEAD]),
        .scale = params->scale != 0 ? params->scale : 1 / sqrtf((float)query[DEPTH]),
        .cap = params->logit_cap,
    };
    if (call->inputs[MASK]) {
        const fl_shape scores = {RANK, {query[BATCH], query[HEAD], query[POSITION], key[POSITION]}};
        FL_TRY(fl_view_broadcast(call->error, &problem.inputs[MASK], &call->inputs[MASK]->shape,
                                 &scores));
    }
    return key[POSITION] > 0 ? fl_attention_plan(call->env, call->state, &problem) : FL_OK;
}

static fl_status fused_plan(fl_call *call) {
    return fl_attention_plan(call->env, call->state, call->params);
}

static fl_status attention_run(fl_call *call) {
    if (call->inputs[KEY]->bytes == 0) {
        memset(call->outputs[0]->data, 0, call->outputs[0]->bytes);
        return FL_OK;
    }
    const float *inputs[FL_ATTENTION_INPUTS];
    for (int i = 0; i < FL_ATTENTION_INPUTS; i++) {
        inputs[i] = call->inputs[i] ? call->inputs[i]->data : NULL;
    }
    fl_attention_run(call->env, call->state, inputs, call->outputs[0]->data);
    return FL_OK;
}

const fl_op fl_op_attention = {
    .inputs = FL_OPERANDS(
        {"query", FL_TYPE(Float32), 0, FL_RANK(RANK)}, {"key", FL_TYPE(Float32), 0, FL_RANK(RANK)},
        {"value", FL_TYPE(Float32), 0, FL_RANK(RANK)}, {"mask", FL_TYPE(Float32), FL_OPTIONAL}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(Float32)}),
    .params_size = sizeof(fl_attention_params),
    .state_size = sizeof(fl_attention),
    .shape = attention_shape,
    .plan = attention_plan,
    .run = attention_run,
};

const fl_op fl_op_fused_attention = {
    .inputs = FL_OPERANDS({"query", FL_TYPE(Float32)}, {"key", FL_TYPE(Float32)},
                          {"value", FL_TYPE(Float32)}, {"mask", FL_TYPE(Float32), FL_OPTIONAL}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(Float32)}),
    .params_size = sizeof(fl_attention_problem),
    .state_size = sizeof(fl_attention),
    .plan = fused_plan,
    .run = attention_run,
};
