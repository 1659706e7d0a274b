// Reporting the shape of a tensor, or the shape that two others broadcast to.

#include "ops/array/common.h"

static fl_status one_per_axis_shape(fl_call *call) {
    FL_TRY(fl_check_one_output_each(call));
    for (int i = 0; i < call->input_count; i++) {
        call->outputs[i]->shape = (fl_shape){1, {call->inputs[i]->shape.rank}};
    }
    return FL_OK;
}

static fl_status write_shape(fl_error *error, fl_tensor *output, const fl_shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++) {
        FL_TRY(fl_tensor_set_index(error, output, (size_t)axis, shape->dims[axis]));
    }
    return FL_OK;
}

static fl_status shape_run(fl_call *call) {
    for (int i = 0; i < call->input_count; i++) {
        FL_TRY(write_shape(call->error, call->outputs[i], &call->inputs[i]->shape));
    }
    return FL_OK;
}

static fl_status rank_run(fl_call *call) {
    return fl_tensor_set_index(call->error, call->outputs[0], 0, call->inputs[0]->shape.rank);
}

static fl_status size_run(fl_call *call) {
    const size_t count = fl_tensor_count(call->inputs[0]);
    return fl_tensor_set_index(call->error, call->outputs[0], 0, (int64_t)count);
}

static fl_status broadcast_inputs(fl_call *call, fl_shape *result) {
    fl_shape a;
    fl_shape b;
    FL_TRY(fl_tensor_as_shape(call->error, call->inputs[0], &a));
    FL_TRY(fl_tensor_as_shape(call->error, call->inputs[1], &b));
    return fl_shape_broadcast(call->error, &a, &b, result);
}

static fl_status broadcast_args_shape(fl_call *call) {
    const bool second_is_longer = call->inputs[1]->shape.dims[0] > call->inputs[0]->shape.dims[0];
    call->outputs[0]->shape = call->inputs[second_is_longer]->shape;
    return FL_OK;
}

static fl_status broadcast_args_run(fl_call *call) {
    fl_shape shape;
    FL_TRY(broadcast_inputs(call, &shape));
    return write_shape(call->error, call->outputs[0], &shape);
}

const fl_op fl_op_shape = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_ANY, FL_SHAPE_ONLY}),
    .outputs = FL_OPERANDS({"shape", FL_TYPES_INDEX}),
    .shape = one_per_axis_shape,
    .run = shape_run,
};

const fl_op fl_op_shapes = {
    .inputs = FL_OPERANDS({"inputs", FL_TYPES_ANY, FL_SHAPE_ONLY | FL_VARIADIC}),
    .outputs = FL_OPERANDS({"shapes", FL_TYPES_INDEX, FL_VARIADIC}),
    .shape = one_per_axis_shape,
    .run = shape_run,
};

const fl_op fl_op_rank = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_ANY, FL_SHAPE_ONLY}),
    .outputs = FL_OPERANDS({"rank", FL_TYPES_INDEX}),
    .shape = fl_shape_scalar,
    .run = rank_run,
};

const fl_op fl_op_size = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_ANY, FL_SHAPE_ONLY}),
    .outputs = FL_OPERANDS({"size", FL_TYPES_INDEX}),
    .shape = fl_shape_scalar,
    .run = size_run,
};

const fl_op fl_op_broadcast_args = {
    .inputs = FL_OPERANDS({"a", FL_TYPES_INDEX, FL_SAME_TYPE, FL_RANK(1)},
                          {"b", FL_TYPES_INDEX, FL_SAME_TYPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"shape", FL_TYPES_INDEX, FL_SAME_TYPE}),
    .shape = broadcast_args_shape,
    .run = broadcast_args_run,
};
