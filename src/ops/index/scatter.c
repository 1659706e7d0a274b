// Building a tensor from the values at some of its points.

#include "engines/reduce/scatter.h"

#include "engines/copy/copy.h"
#include "engines/copy/gather.h"
#include "ops/index/index.h"

enum { INDICES, UPDATES, SCATTER_SHAPE };
enum { DENSE_SHAPE = 1, VALUES, BACKGROUND };

typedef struct scatter_state {
    fl_gather_points points;
    fl_scatter scatter;
} scatter_state;

static fl_status scatter_nd_shape(fl_call *call) {
    fl_shape *output = &call->outputs[0]->shape;
    FL_TRY(fl_tensor_as_shape(call->error, call->inputs[SCATTER_SHAPE], output));
    return fl_check_point_updates(call->error, output, &call->inputs[INDICES]->shape,
                                  &call->inputs[UPDATES]->shape);
}

// Updates to one place add up.
static fl_status scatter_nd_plan(fl_call *call) {
    const fl_shape *indices = &call->inputs[INDICES]->shape;
    const fl_shape *output = &call->outputs[0]->shape;
    const int32_t depth = indices->dims[indices->rank - 1];
    const size_t rows = fl_shape_span(indices, 0, indices->rank - 1);
    scatter_state *state = call->state;
    state->points = (fl_gather_points){.axes = *output, .picks = rows, .slice_bytes = 1};
    state->points.axes.rank = depth;
    state->points.zeroes_missing =
        ((const fl_scatter_nd_params *)call->params)->policy == FL_IGNORE_BAD_INDICES;
    state->scatter = (fl_scatter){FL_FOLD_SUM, rows, fl_shape_span(output, depth, output->rank)};
    return fl_scatter_plan(call->env, &state->scatter, call->outputs[0]);
}

static fl_status scatter_nd_run(fl_call *call) {
    const scatter_state *state = call->state;
    FL_TRY(fl_find_points(call->error, &state->points, call->inputs[INDICES],
                          fl_scatter_targets(call->env)));
    fl_scatter_run(call->env, &state->scatter, call->outputs[0], call->inputs[UPDATES]);
    return FL_OK;
}

// The indices are a matrix of points or, for a vector, may be plain numbers.
static int32_t point_count(const fl_call *call) {
    const fl_shape *indices = &call->inputs[INDICES]->shape;
    return indices->rank > 0 ? indices->dims[0] : 1;
}

static fl_status sparse_to_dense_shape(fl_call *call) {
    const fl_shape *indices = &call->inputs[INDICES]->shape;
    const fl_shape *values = &call->inputs[VALUES]->shape;
    fl_shape *output = &call->outputs[0]->shape;
    FL_TRY(fl_tensor_as_shape(call->error, call->inputs[DENSE_SHAPE], output));
    const int32_t depth = indices->rank == 2 ? indices->dims[1] : 1;
    if (depth != output->rank) {
        return FL_FAIL(call->error, "each point has %d indices, but the output has rank %d", depth,
                       output->rank);
    }
    if (values->rank > 0 && values->dims[0] != point_count(call)) {
        return FL_FAIL(call->error, "there are %d values for %d points", values->dims[0],
                       point_count(call));
    }
    if (fl_tensor_count(call->inputs[BACKGROUND]) != 1) {
        return FL_FAIL(call->error, "`default_value` must have one element");
    }
    return FL_OK;
}

static fl_status sparse_to_dense_plan(fl_call *call) {
    const fl_tensor *output = call->outputs[0];
    fl_gather_points *points = call->state;
    *points =
        (fl_gather_points){output->shape, (size_t)point_count(call), fl_cell_size(output->type)};
    return fl_gather_points_plan(call->env, points);
}

static fl_status sparse_to_dense_run(fl_call *call) {
    const fl_sparse_to_dense_params *params = call->params;
    const fl_gather_points *points = call->state;
    const fl_tensor *values = call->inputs[VALUES];
    const fl_tensor *output = call->outputs[0];
    size_t *offsets = call->env->scratch;
    FL_TRY(fl_find_points(call->error, points, call->inputs[INDICES], offsets));
    fl_cell background = {.bytes = points->slice_bytes};
    memcpy(background.data, call->inputs[BACKGROUND]->data, background.bytes);
    fl_fill(call->env, output, &background);
    const size_t step = values->shape.rank > 0 ? background.bytes : 0;
    for (size_t i = 0; i < points->picks; i++) {
        if (params->needs_order && i > 0 && offsets[i] <= offsets[i - 1]) {
            return FL_FAIL(call->error, "point %zu is repeated or out of order", i);
        }
        memcpy((char *)output->data + offsets[i], (const char *)values->data + i * step,
               background.bytes);
    }
    return FL_OK;
}

const fl_op fl_op_scatter_nd = {
    .inputs = FL_OPERANDS({"indices", FL_TYPES_SIGNED, 0, FL_RANK_AT_LEAST(1)},
                          {"updates", FL_TYPES_CONVERTIBLE, FL_SAME_TYPE},
                          {"shape", FL_TYPES_SIGNED, FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_CONVERTIBLE, FL_SAME_TYPE}),
    .params_size = sizeof(fl_scatter_nd_params),
    .state_size = sizeof(scatter_state),
    .shape = scatter_nd_shape,
    .plan = scatter_nd_plan,
    .run = scatter_nd_run,
};

const fl_op fl_op_sparse_to_dense = {
    .inputs = FL_OPERANDS({"indices", FL_TYPES_INDEX, 0, FL_RANK(0) | FL_RANK(1) | FL_RANK(2)},
                          {"shape", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"values", FL_TYPES_MOVABLE, FL_SAME_TYPE, FL_RANK(0) | FL_RANK(1)},
                          {"default_value", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .params_size = sizeof(fl_sparse_to_dense_params),
    .state_size = sizeof(fl_gather_points),
    .shape = sparse_to_dense_shape,
    .plan = sparse_to_dense_plan,
    .run = sparse_to_dense_run,
};
