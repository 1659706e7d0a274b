// Giving the same elements another shape, or leaving them as they are.

#include "ops/array/common.h"
#include "values/list.h"

enum { INPUT, SHAPE, AXIS = SHAPE };

static bool options_decide(const fl_reshape_params *params, const fl_tensor *shape) {
    if (!params->has_options) {
        return false;
    }
    if (!shape || shape->shape.rank != 1) {
        return true;
    }
    // TFLite reads only an int32 vector, but an int64 one is all there is if the options are empty.
    return shape->type != kTfLiteInt32 && (shape->type != kTfLiteInt64 || params->shape.rank > 0);
}

// The shape as the node spells it, which may have a -1.
static fl_status read_target(fl_call *call, fl_shape *target) {
    const fl_reshape_params *params = call->params;
    const fl_tensor *shape = call->inputs[SHAPE];
    if (options_decide(params, shape)) {
        *target = params->shape;
        // The first converters could not write an empty list, and wrote [0] for a scalar.
        if (!fl_shape_is_known(target) || (target->rank == 1 && target->dims[0] == 0)) {
            target->rank = 0;
        }
        return FL_OK;
    }
    if (!shape || !fl_type_in(shape->type, FL_TYPES_INDEX) || shape->shape.rank > 1) {
        return FL_FAIL(call->error, "input `shape` must be a vector of int32 or int64");
    }
    target->rank = 0;
    for (size_t i = 0; i < fl_tensor_count(shape); i++) {
        const int64_t dim = fl_tensor_int(shape, i);
        FL_TRY(fl_shape_append(call->error, target, dim == -1 ? 0 : dim));
        target->dims[i] = (int32_t)dim;
    }
    return FL_OK;
}

// The product of the positive dimensions, which saturates.
static size_t positive_count(const fl_shape *shape) {
    size_t count = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        count = fl_size_mul(count, (size_t)fl_max_int(shape->dims[axis], 1));
    }
    return count;
}

static fl_status reshape_shape(fl_call *call) {
    const fl_shape *input = &call->inputs[INPUT]->shape;
    fl_shape *output = &call->outputs[0]->shape;
    fl_shape target;
    FL_TRY(read_target(call, &target));
    int open_axis = -1;
    bool empty = false;
    output->rank = target.rank;
    for (int axis = 0; axis < target.rank; axis++) {
        if (target.dims[axis] != -1) {
            FL_TRY(fl_shape_set(call->error, output, axis, target.dims[axis]));
            empty |= target.dims[axis] == 0;
        } else if (open_axis < 0) {
            open_axis = axis;
        } else {
            return FL_FAIL(call->error, "only one dimension of %s may be -1",
                           fl_shape_text(&target).text);
        }
    }
    size_t count = positive_count(&target);
    if (open_axis >= 0) {
        // Where both shapes have zeros, the other dimensions decide.
        const size_t rest = (empty ? positive_count(input) : fl_shape_count(input)) / count;
        FL_TRY(fl_shape_set(call->error, output, open_axis, (int64_t)rest));
        count *= rest;
    }
    if ((empty ? 0 : count) != fl_shape_count(input)) {
        return FL_FAIL(call->error, "the %zu elements of shape %s do not fit shape %s",
                       fl_shape_count(input), fl_shape_text(input).text,
                       fl_shape_text(&target).text);
    }
    return FL_OK;
}

static fl_status squeeze_shape(fl_call *call) {
    const fl_shape *axes = &((const fl_squeeze_params *)call->params)->axes;
    fl_shape *shape = &call->outputs[0]->shape;
    *shape = call->inputs[INPUT]->shape;
    bool named[FL_MAX_RANK] = {0};
    for (int i = 0; i < axes->rank; i++) {
        int axis;
        FL_TRY(fl_resolve_axis(call->error, axes->dims[i], shape->rank, &axis));
        if (shape->dims[axis] != 1) {
            return FL_FAIL(call->error, "axis %d has length %d, and cannot be squeezed", axis,
                           shape->dims[axis]);
        }
        named[axis] = true;
    }
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        if (axes->rank > 0 ? named[axis] : shape->dims[axis] == 1) {
            fl_shape_remove(shape, axis);
        }
    }
    return FL_OK;
}

static fl_status expand_dims_shape(fl_call *call) {
    const fl_tensor *input = call->inputs[INPUT];
    fl_tensor *output = call->outputs[0];
    int axis;
    FL_TRY(fl_check_same_quantization(call->error, input, output));
    FL_TRY(fl_read_axis(call->error, call->inputs[AXIS], input->shape.rank + 1, &axis));
    output->shape = input->shape;
    return fl_shape_insert(call->error, &output->shape, axis, 1);
}

static fl_status ensured_shape(fl_call *call) {
    const fl_shape *expected = &((const fl_ensure_shape_params *)call->params)->shape;
    const fl_shape *shape = &call->inputs[INPUT]->shape;
    if (fl_partial_shape_check(call->error, expected, shape) != FL_OK) {
        return FL_FAIL(call->error, "shape %s does not fit the expected %s",
                       fl_shape_text(shape).text, fl_shape_text(expected).text);
    }
    return fl_shape_like_input(call);
}

static fl_status identities_shape(fl_call *call) {
    FL_TRY(fl_check_one_output_each(call));
    for (int i = 0; i < call->input_count; i++) {
        call->outputs[i]->shape = call->inputs[i]->shape;
    }
    return FL_OK;
}

static fl_status identities_run(fl_call *call) {
    for (int i = 0; i < call->input_count; i++) {
        FL_TRY(fl_call_forward(call, i, call->inputs[i]));
    }
    return FL_OK;
}

const fl_op fl_op_identity = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_ANY, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_ANY, FL_SAME_TYPE}),
    .flags = FL_OP_VIEW,
    .shape = fl_shape_like_input,
};

const fl_op fl_op_identities = {
    .inputs = FL_OPERANDS({"inputs", FL_TYPES_ANY, FL_VARIADIC}),
    .outputs = FL_OPERANDS({"outputs", FL_TYPES_ANY, FL_VARIADIC}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .shape = identities_shape,
    .run = identities_run,
};

const fl_op fl_op_ensure_shape = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_ANY, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_ANY, FL_SAME_TYPE}),
    .flags = FL_OP_VIEW,
    .params_size = sizeof(fl_ensure_shape_params),
    .shape = ensured_shape,
};

const fl_op fl_op_reshape = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_ANY, FL_SAME_TYPE},
                          {"shape", FL_TYPES_ANY, FL_OPTIONAL | FL_DECIDES_SHAPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_ANY, FL_SAME_TYPE}),
    .flags = FL_OP_VIEW,
    .params_size = sizeof(fl_reshape_params),
    .shape = reshape_shape,
};

const fl_op fl_op_squeeze = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_ANY, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_ANY, FL_SAME_TYPE}),
    .flags = FL_OP_VIEW,
    .params_size = sizeof(fl_squeeze_params),
    .shape = squeeze_shape,
};

const fl_op fl_op_expand_dims = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_ANY, FL_SAME_TYPE},
                          {"axis", FL_TYPES_INDEX, FL_DECIDES_SHAPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_ANY, FL_SAME_TYPE}),
    .flags = FL_OP_VIEW,
    .shape = expand_dims_shape,
};
