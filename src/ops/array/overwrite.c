// Changing the slices of a tensor that indices or a subscript name.

#include "engines/copy/gather.h"
#include "engines/reduce/scatter.h"
#include "ops/array/common.h"

enum { INPUT, INDICES, UPDATES, SUBSCRIPT_VALUE = 4 };

typedef struct overwrite_state {
    fl_gather_points points;
    fl_scatter scatter;
} overwrite_state;

// A subtraction adds the negated updates.
static fl_fold fold_of(const fl_call *call) {
    return call->function == FL_SUBTRACT ? FL_FOLD_SUM : (fl_fold)call->function;
}

static fl_status check_fold(fl_call *call) {
    const TfLiteType type = call->inputs[INPUT]->type;
    const fl_types types = fold_of(call) == FL_FOLD_SUM ? FL_TYPES_NUMBER : FL_TYPES_REAL;
    if (call->function != FL_REPLACE && !fl_type_in(type, types)) {
        return FL_FAIL(call->error, "it is not defined for %s", fl_type_name(type));
    }
    return fl_shape_like_input(call);
}

static fl_status points_shape(fl_call *call) {
    FL_TRY(fl_check_point_updates(call->error, &call->inputs[INPUT]->shape,
                                  &call->inputs[INDICES]->shape, &call->inputs[UPDATES]->shape));
    return check_fold(call);
}

static fl_status rows_shape(fl_call *call) {
    fl_shape points = call->inputs[INDICES]->shape;
    points.dims[points.rank++] = 1;
    FL_TRY(fl_check_point_updates(call->error, &call->inputs[INPUT]->shape, &points,
                                  &call->inputs[UPDATES]->shape));
    return check_fold(call);
}

static fl_status plan_slices(fl_call *call, size_t count, int32_t depth) {
    const fl_shape *shape = &call->inputs[INPUT]->shape;
    overwrite_state *state = call->state;
    state->points = (fl_gather_points){.axes = *shape, .picks = count, .slice_bytes = 1};
    state->points.axes.rank = depth;
    state->scatter = (fl_scatter){fold_of(call), count, fl_shape_span(shape, depth, shape->rank),
                                  .continues = true};
    return call->function == FL_REPLACE
               ? fl_gather_points_plan(call->env, &state->points)
               : fl_scatter_plan(call->env, &state->scatter, call->outputs[0]);
}

static fl_status points_plan(fl_call *call) {
    const fl_points_params *params = call->params;
    const fl_shape *indices = &call->inputs[INDICES]->shape;
    const int last = indices->rank - 1;
    FL_TRY(plan_slices(call, fl_shape_span(indices, 0, last), indices->dims[last]));
    ((overwrite_state *)call->state)->points.zeroes_missing =
        params->policy == FL_IGNORE_BAD_INDICES;
    return FL_OK;
}

static fl_status rows_plan(fl_call *call) {
    return plan_slices(call, fl_tensor_count(call->inputs[INDICES]), 1);
}

static void negate(const fl_tensor *tensor) {
    const size_t count = fl_tensor_count(tensor);
    const size_t parts = fl_type_in(tensor->type, FL_TYPES_COMPLEX) ? 2 : 1;
    const bool is_integer = fl_type_in(tensor->type, FL_TYPES_INTEGER);
    for (size_t first = 0; first < count; first += FL_BLOCK) {
        const size_t length = fl_min_size(FL_BLOCK, count - first);
        char *elements = (char *)tensor->data + first * fl_type_size(tensor->type);
        union {
            fl_block block;
            uint64_t words[2 * FL_BLOCK];
        } wide;
        fl_widen(tensor->type, &wide.block, elements, length);
        for (size_t i = 0; i < length * parts; i++) {
            wide.words[i] = is_integer ? -wide.words[i] : wide.words[i] ^ UINT64_C(1) << 63;
        }
        fl_narrow(tensor->type, elements, &wide.block, length);
    }
}

static fl_status subtract_slices(fl_call *call, const fl_scatter *scatter,
                                 const fl_tensor *updates) {
    fl_tensor negated = *updates;
    negated.owner = NULL;
    FL_TRY(fl_tensor_unshare(call->pool, &negated));
    negate(&negated);
    fl_scatter_run(call->env, scatter, call->outputs[0], &negated);
    fl_tensor_release(&negated);
    return FL_OK;
}

// Of two replacements for one slice, the later stays.
static fl_status write_slices(fl_call *call, const fl_tensor *updates) {
    const fl_scatter *scatter = &((const overwrite_state *)call->state)->scatter;
    const fl_tensor *output = call->outputs[0];
    if (call->function == FL_SUBTRACT) {
        return subtract_slices(call, scatter, updates);
    }
    if (call->function != FL_REPLACE) {
        fl_scatter_run(call->env, scatter, output, updates);
        return FL_OK;
    }
    const size_t *targets = fl_scatter_targets(call->env);
    const size_t bytes = scatter->columns * fl_cell_size(output->type);
    for (size_t row = 0; row < scatter->rows; row++) {
        if (targets[row] != FL_DROPPED_ROW) {
            memcpy((char *)output->data + targets[row] * bytes,
                   (const char *)updates->data + row * bytes, bytes);
        }
    }
    return FL_OK;
}

static fl_status points_run(fl_call *call) {
    const overwrite_state *state = call->state;
    FL_TRY(fl_find_points(call->error, &state->points, call->inputs[INDICES],
                          fl_scatter_targets(call->env)));
    return fl_overwrite(call, write_slices);
}

// As in TensorFlow, a row number wraps around.
static fl_status rows_run(fl_call *call) {
    const fl_tensor *indices = call->inputs[INDICES];
    const int64_t length = call->inputs[INPUT]->shape.dims[0];
    size_t *targets = fl_scatter_targets(call->env);
    for (size_t i = 0; i < (size_t)indices->shape.dims[0]; i++) {
        targets[i] = length > 0 ? (size_t)((fl_tensor_int(indices, i) % length + length) % length)
                                : FL_DROPPED_ROW;
    }
    return fl_overwrite(call, write_slices);
}

static fl_status write_subscript(fl_call *call, const fl_tensor *value) {
    return fl_copy_run(call->env, call->state, call->outputs[0], value);
}

// As in NumPy's assignments, the value broadcasts, and may have more axes if those are 1.
static fl_status subscript_run(fl_call *call) {
    fl_view to;
    fl_view from;
    fl_shape slice;
    FL_TRY(fl_view_subscript(call, &to));
    FL_TRY(fl_shape_of_view(call->error, &to, &slice));
    // As in TensorFlow, any value fits an empty slice.
    fl_shape value = fl_shape_count(&slice) > 0 ? call->inputs[SUBSCRIPT_VALUE]->shape : slice;
    while (value.rank > slice.rank && value.dims[0] == 1) {
        fl_shape_remove(&value, 0);
    }
    FL_TRY(fl_view_broadcast(call->error, &from, &value, &slice));
    fl_copy_plan(call->state, &to, &from, fl_cell_size(call->outputs[0]->type));
    return fl_overwrite(call, write_subscript);
}

const fl_op fl_op_overwrite_points = {
    .inputs = FL_OPERANDS({"tensor", FL_TYPES_MOVABLE, FL_SAME_TYPE, FL_RANK_AT_LEAST(1)},
                          {"indices", FL_TYPES_SIGNED, 0, FL_RANK_AT_LEAST(1)},
                          {"updates", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .flags = FL_OP_IN_PLACE | FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_points_params),
    .state_size = sizeof(overwrite_state),
    .shape = points_shape,
    .plan = points_plan,
    .run = points_run,
};

const fl_op fl_op_overwrite_rows = {
    .inputs =
        FL_OPERANDS({"x", FL_TYPES_MOVABLE, FL_SAME_TYPE, FL_RANK_AT_LEAST(1)},
                    {"i", FL_TYPE(Int32), 0, FL_RANK(1)}, {"v", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"y", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .flags = FL_OP_IN_PLACE | FL_OP_PROVIDES_OUTPUTS,
    .state_size = sizeof(overwrite_state),
    .shape = rows_shape,
    .plan = rows_plan,
    .run = rows_run,
};

const fl_op fl_op_strided_slice_update = {
    .inputs = FL_OPERANDS(
        {"input", FL_TYPES_MOVABLE, FL_SAME_TYPE}, {"begin", FL_TYPES_SIGNED, 0, FL_RANK(1)},
        {"end", FL_TYPES_SIGNED, 0, FL_RANK(1)}, {"strides", FL_TYPES_SIGNED, 0, FL_RANK(1)},
        {"value", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .flags = FL_OP_IN_PLACE | FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_strided_slice_params),
    .state_size = sizeof(fl_copy),
    .shape = fl_shape_like_input,
    .run = subscript_run,
};
