// Sums, means, products and extremes over any set of axes.

#include "ops/reduce/reduce.h"

#include "engines/convert.h"
#include "engines/reduce/reduce.h"

enum { INPUT, AXES };

static const struct {
    fl_fold fold;
    fl_types types;
} functions[] = {
    [FL_REDUCE_SUM] = {FL_FOLD_SUM, FL_TYPES_NUMBER},
    [FL_REDUCE_MEAN] = {FL_FOLD_SUM, FL_TYPES_NUMBER},
    [FL_REDUCE_PRODUCT] = {FL_FOLD_PRODUCT, FL_TYPES_NUMBER},
    [FL_REDUCE_MAX] = {FL_FOLD_MAX, FL_TYPES_REAL | FL_TYPE(Bool)},
    [FL_REDUCE_MIN] = {FL_FOLD_MIN, FL_TYPES_REAL | FL_TYPE(Bool)},
    [FL_REDUCE_ANY] = {FL_FOLD_MAX, FL_TYPE(Bool)},
    [FL_REDUCE_ALL] = {FL_FOLD_MIN, FL_TYPE(Bool)},
};

static fl_status read_axes(fl_call *call, unsigned *axes) {
    const int rank = call->inputs[INPUT]->shape.rank;
    const bool is_strict = ((const fl_reduce_params *)call->params)->has_strict_axes;
    const size_t count = rank > 0 || is_strict ? fl_tensor_count(call->inputs[AXES]) : 0;
    *axes = 0;
    for (size_t i = 0; i < count; i++) {
        int axis;
        FL_TRY(fl_resolve_axis(call->error, fl_tensor_int(call->inputs[AXES], i), rank, &axis));
        if (is_strict && (*axes & 1U << axis)) {
            return FL_FAIL(call->error, "axis %d is named twice", axis);
        }
        *axes |= 1U << axis;
    }
    return FL_OK;
}

static fl_status reduce_shape(fl_call *call) {
    const fl_reduce_params *params = call->params;
    const fl_tensor *input = call->inputs[INPUT];
    if (!fl_type_in(input->type, functions[call->function].types)) {
        return FL_FAIL(call->error, "this reduction is not defined for %s",
                       fl_type_name(input->type));
    }
    unsigned axes;
    FL_TRY(read_axes(call, &axes));
    fl_shape *shape = &call->outputs[0]->shape;
    shape->rank = 0;
    for (int axis = 0; axis < input->shape.rank; axis++) {
        const bool folded = axes & (1U << axis);
        if (!folded || params->keep_dims) {
            shape->dims[shape->rank++] = folded ? 1 : input->shape.dims[axis];
        }
    }
    return FL_OK;
}

static fl_status reduce_plan(fl_call *call) {
    fl_reduction *reduction = call->state;
    reduction->fold = functions[call->function].fold;
    reduction->mean = call->function == FL_REDUCE_MEAN;
    FL_TRY(read_axes(call, &reduction->axes));
    return fl_reduction_plan(call->env, reduction, call->inputs[INPUT], call->outputs[0]);
}

static fl_status reduce_run(fl_call *call) {
    fl_reduction_run(call->env, call->state, call->inputs[INPUT], call->outputs[0]);
    return FL_OK;
}

const fl_op fl_op_reduce = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_CONVERTIBLE, FL_SAME_TYPE},
                          {"axes", FL_TYPES_INDEX, FL_DECIDES_SHAPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_CONVERTIBLE, FL_SAME_TYPE}),
    .params_size = sizeof(fl_reduce_params),
    .state_size = sizeof(fl_reduction),
    .shape = reduce_shape,
    .plan = reduce_plan,
    .run = reduce_run,
};
