// What the gradients of a broadcast and of a concatenation work out from shapes.

#include <inttypes.h>

#include "ops/nn/nn.h"

enum { SIDES = 2 };
enum { AXIS, FIRST_SHAPE };

static size_t length_of(const fl_tensor *vector) {
    return (size_t)vector->shape.dims[0];
}

static size_t broadcast_rank(const fl_call *call) {
    return fl_max_size(length_of(call->inputs[0]), length_of(call->inputs[1]));
}

// The shorter shape has ones in front.
static int64_t dimension(const fl_call *call, int side, size_t axis) {
    const size_t missing = broadcast_rank(call) - length_of(call->inputs[side]);
    return axis < missing ? 1 : fl_tensor_int(call->inputs[side], axis - missing);
}

// Each side is summed along the axes where it has a 1, unless the two shapes are equal.
static fl_status broadcast_axes_shape(fl_call *call) {
    bool differ = length_of(call->inputs[0]) != length_of(call->inputs[1]);
    int32_t ones[SIDES] = {0};
    for (size_t axis = 0; axis < broadcast_rank(call); axis++) {
        const int64_t a = dimension(call, 0, axis);
        const int64_t b = dimension(call, 1, axis);
        if (a != b && a != 1 && b != 1) {
            return FL_FAIL(call->error,
                           "lengths %" PRId64 " and %" PRId64 " do not broadcast, on axis %zu", a,
                           b, axis);
        }
        differ |= a != b;
        ones[0] += a == 1;
        ones[1] += b == 1;
    }
    for (int side = 0; side < SIDES; side++) {
        call->outputs[side]->shape = (fl_shape){1, {differ ? ones[side] : 0}};
    }
    return FL_OK;
}

static fl_status broadcast_axes_run(fl_call *call) {
    for (int side = 0; side < SIDES; side++) {
        fl_tensor *axes = call->outputs[side];
        size_t found = 0;
        for (size_t axis = 0; found < length_of(axes); axis++) {
            if (dimension(call, side, axis) == 1) {
                FL_TRY(fl_tensor_set_index(call->error, axes, found++, (int64_t)axis));
            }
        }
    }
    return FL_OK;
}

static fl_status offsets_shape(fl_call *call) {
    const int count = call->input_count - FIRST_SHAPE;
    if (count < 2 || call->output_count != count) {
        return FL_FAIL(call->error,
                       "it has %d shapes and %d outputs, but needs two or more of each", count,
                       call->output_count);
    }
    const fl_tensor *first = call->inputs[FIRST_SHAPE];
    for (int i = 0; i < count; i++) {
        const fl_tensor *shape = call->inputs[FIRST_SHAPE + i];
        if (length_of(shape) != length_of(first)) {
            return FL_FAIL(call->error, "shape %d has rank %zu, but the first has rank %zu", i,
                           length_of(shape), length_of(first));
        }
        call->outputs[i]->shape = first->shape;
    }
    int axis;
    return fl_read_axis(call->error, call->inputs[AXIS], first->shape.dims[0], &axis);
}

static fl_status check_other_axes(fl_call *call, int index, size_t joined) {
    const fl_tensor *first = call->inputs[FIRST_SHAPE];
    for (size_t axis = 0; axis < length_of(first); axis++) {
        const int64_t length = fl_tensor_int(call->inputs[FIRST_SHAPE + index], axis);
        if (axis != joined && length != fl_tensor_int(first, axis)) {
            return FL_FAIL(call->error,
                           "shape %d has length %" PRId64 " on axis %zu, but the first %" PRId64,
                           index, length, axis, fl_tensor_int(first, axis));
        }
    }
    return FL_OK;
}

static fl_status offsets_run(fl_call *call) {
    int axis;
    FL_TRY(fl_read_axis(call->error, call->inputs[AXIS], call->outputs[0]->shape.dims[0], &axis));
    int64_t offset = 0;
    for (int i = 0; i < call->output_count; i++) {
        fl_tensor *output = call->outputs[i];
        FL_TRY(check_other_axes(call, i, (size_t)axis));
        memset(output->data, 0, output->bytes);
        FL_TRY(fl_tensor_set_index(call->error, output, (size_t)axis, offset));
        const int64_t length = fl_tensor_int(call->inputs[FIRST_SHAPE + i], (size_t)axis);
        if (__builtin_add_overflow(offset, length, &offset)) {
            return FL_FAIL(call->error, "the lengths on axis %d overflow at shape %d", axis, i);
        }
    }
    return FL_OK;
}

const fl_op fl_op_broadcast_gradient_axes = {
    .inputs = FL_OPERANDS({"s0", FL_TYPES_INDEX, FL_SAME_TYPE | FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"s1", FL_TYPES_INDEX, FL_SAME_TYPE | FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs =
        FL_OPERANDS({"r0", FL_TYPES_INDEX, FL_SAME_TYPE}, {"r1", FL_TYPES_INDEX, FL_SAME_TYPE}),
    .shape = broadcast_axes_shape,
    .run = broadcast_axes_run,
};

const fl_op fl_op_concat_offsets = {
    .inputs = FL_OPERANDS({"concat_dim", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(0)},
                          {"shape", FL_TYPES_INDEX, FL_SAME_TYPE | FL_VARIADIC, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"offset", FL_TYPES_INDEX, FL_SAME_TYPE | FL_VARIADIC}),
    .shape = offsets_shape,
    .run = offsets_run,
};
