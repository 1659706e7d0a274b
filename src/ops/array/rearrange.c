// Reordering and repeating the elements of a tensor.

#include <inttypes.h>

#include "ops/array/common.h"

enum { INPUT, AXES, MULTIPLES = AXES, SHAPE = AXES };

// Reads element `index` of the axes, which must not be among those already `seen`.
static fl_status read_new_axis(fl_call *call, size_t index, bool *seen, int *axis) {
    const int64_t value = fl_tensor_int(call->inputs[AXES], index);
    FL_TRY(fl_resolve_axis(call->error, value, call->inputs[INPUT]->shape.rank, axis));
    if (seen[*axis]) {
        return FL_FAIL(call->error, "axis %d is named twice", *axis);
    }
    seen[*axis] = true;
    return FL_OK;
}

fl_status fl_transpose_view(fl_call *call, fl_view *view) {
    FL_TRY(fl_check_one_per_axis(call, AXES));
    const fl_view input = *view;
    bool seen[FL_MAX_RANK] = {0};
    for (int i = 0; i < view->rank; i++) {
        int axis;
        FL_TRY(read_new_axis(call, (size_t)i, seen, &axis));
        view->axes[i] = input.axes[axis];
    }
    return FL_OK;
}

// The axes are numbers, or a flag for each.
static fl_status reverse_view(fl_call *call, fl_view *view) {
    const fl_tensor *axes = call->inputs[AXES];
    bool is_named[FL_MAX_RANK] = {0};
    FL_TRY(axes->type == kTfLiteBool ? fl_check_one_per_axis(call, AXES) : FL_OK);
    for (size_t i = 0; i < fl_tensor_count(axes); i++) {
        int axis;
        if (axes->type == kTfLiteBool) {
            is_named[i] = fl_tensor_int(axes, i);
        } else {
            FL_TRY(read_new_axis(call, i, is_named, &axis));
        }
    }
    for (int axis = 0; axis < view->rank; axis++) {
        const int64_t length = view->axes[axis].length;
        if (is_named[axis]) {
            fl_view_narrow(view, axis, length - 1, length, -1);
        }
    }
    return FL_OK;
}

fl_status fl_broadcast_view(fl_call *call, fl_view *view) {
    fl_shape target;
    FL_TRY(fl_tensor_as_shape(call->error, call->inputs[SHAPE], &target));
    return fl_view_broadcast(call->error, view, &call->inputs[INPUT]->shape, &target);
}

static fl_status tile_shape(fl_call *call) {
    FL_TRY(fl_check_one_per_axis(call, MULTIPLES));
    fl_shape *shape = &call->outputs[0]->shape;
    *shape = call->inputs[INPUT]->shape;
    for (int axis = 0; axis < shape->rank; axis++) {
        const int64_t times = fl_tensor_int(call->inputs[MULTIPLES], (size_t)axis);
        if (times < 0 || times > INT32_MAX) {
            return FL_FAIL(call->error, "axis %d cannot be repeated %" PRId64 " times", axis,
                           times);
        }
        FL_TRY(fl_shape_set(call->error, shape, axis, times * shape->dims[axis]));
    }
    return FL_OK;
}

// Each axis of the output is a pair here: which repetition, and where in it.
fl_status fl_tile_view(fl_call *call, fl_view *view) {
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        fl_view_repeat(view, axis, fl_tensor_int(call->inputs[MULTIPLES], (size_t)axis));
    }
    return FL_OK;
}

static fl_status tile_plan(fl_call *call) {
    return fl_plan_by_view(call, fl_tile_view);
}

static fl_status transpose_shape(fl_call *call) {
    return fl_shape_by_view(call, fl_transpose_view);
}

static fl_status transpose_plan(fl_call *call) {
    return fl_plan_by_view(call, fl_transpose_view);
}

static fl_status conjugate_transpose_run(fl_call *call) {
    const fl_tensor *output = call->outputs[0];
    const size_t size = fl_type_size(output->type);
    FL_TRY(fl_run_by_view(call));
    if (fl_type_in(output->type, FL_TYPES_COMPLEX)) {
        for (size_t end = size; end <= output->bytes; end += size) {
            ((uint8_t *)output->data)[end - 1] ^= 0x80;  // The sign of the imaginary part.
        }
    }
    return FL_OK;
}

static fl_status reverse_shape(fl_call *call) {
    return fl_shape_by_view(call, reverse_view);
}

static fl_status reverse_plan(fl_call *call) {
    return fl_plan_by_view(call, reverse_view);
}

static fl_status broadcast_shape(fl_call *call) {
    return fl_shape_by_view(call, fl_broadcast_view);
}

static fl_status broadcast_plan(fl_call *call) {
    return fl_plan_by_view(call, fl_broadcast_view);
}

const fl_op fl_op_transpose = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_ANY, FL_SAME_TYPE},
                          {"permutation", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_ANY, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .state_size = sizeof(fl_copy),
    .shape = transpose_shape,
    .plan = transpose_plan,
    .run = fl_run_by_view,
};

const fl_op fl_op_reverse = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_ANY, FL_SAME_TYPE},
                          {"axes", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_ANY, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .state_size = sizeof(fl_copy),
    .shape = reverse_shape,
    .plan = reverse_plan,
    .run = fl_run_by_view,
};

const fl_op fl_op_reverse_flagged = {
    .inputs = FL_OPERANDS({"tensor", FL_TYPES_MOVABLE, FL_SAME_TYPE},
                          {"dims", FL_TYPE(Bool), FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .state_size = sizeof(fl_copy),
    .shape = reverse_shape,
    .plan = reverse_plan,
    .run = fl_run_by_view,
};

const fl_op fl_op_conjugate_transpose = {
    .inputs = FL_OPERANDS({"x", FL_TYPES_MOVABLE, FL_SAME_TYPE},
                          {"perm", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"y", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .state_size = sizeof(fl_copy),
    .shape = transpose_shape,
    .plan = transpose_plan,
    .run = conjugate_transpose_run,
};

const fl_op fl_op_tile = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_ANY, FL_SAME_TYPE},
                          {"multiples", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_ANY, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .state_size = sizeof(fl_copy),
    .shape = tile_shape,
    .plan = tile_plan,
    .run = fl_run_by_view,
};

const fl_op fl_op_broadcast_to = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_ANY, FL_SAME_TYPE},
                          {"shape", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_ANY, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .state_size = sizeof(fl_copy),
    .shape = broadcast_shape,
    .plan = broadcast_plan,
    .run = fl_run_by_view,
};
