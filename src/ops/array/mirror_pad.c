// Padding a tensor with reflections of its own edges, and folding such margins back in.

#include <inttypes.h>

#include "engines/reduce/scatter.h"
#include "ops/array/common.h"

enum { INPUT, PADDINGS };

// 1 if the element at the edge is the mirror itself, and so is not repeated.
static int64_t edge_width(const fl_call *call) {
    const fl_mirror_pad_params *params = call->params;
    return params->mode != kTfLiteMirrorPaddingSymmetric;
}

static fl_status check_widths(fl_call *call, const fl_shape *middle) {
    const fl_tensor *paddings = call->inputs[PADDINGS];
    for (int axis = 0; axis < middle->rank; axis++) {
        const int64_t width =
            fl_max_int(fl_margin_before(paddings, axis), fl_margin_after(paddings, axis));
        if (width > fl_max_int(middle->dims[axis] - edge_width(call), 0)) {
            return FL_FAIL(call->error, "axis %d has length %d, too short to mirror %" PRId64, axis,
                           middle->dims[axis], width);
        }
    }
    return FL_OK;
}

static fl_status mirror_pad_shape(fl_call *call) {
    FL_TRY(fl_check_same_quantization(call->error, call->inputs[INPUT], call->outputs[0]));
    FL_TRY(fl_shape_padded(call));
    return check_widths(call, &call->inputs[INPUT]->shape);
}

// Fills `width` positions from `start` on, by reading backwards from `source`.
static fl_status reflect(fl_call *call, const fl_view *region, int axis, int64_t start,
                         int64_t width, int64_t source) {
    if (width == 0) {
        return FL_OK;
    }
    fl_view to = *region;
    fl_view from = *region;
    fl_view_narrow(&to, axis, start, width, 1);
    fl_view_narrow(&from, axis, source, width, -1);
    return fl_copy_view(call->env, call->outputs[0], &to, call->outputs[0], &from);
}

// The finished region grows from the last axis to the first, so later reflections move whole rows.
static fl_status mirror_pad_run(fl_call *call) {
    const fl_shape *input = &call->inputs[INPUT]->shape;
    const fl_tensor *paddings = call->inputs[PADDINGS];
    const int64_t edge = edge_width(call);
    FL_TRY(fl_run_by_view(call));
    for (int axis = input->rank - 1; axis >= 0; axis--) {
        fl_view region;
        fl_view_init(&region, &call->outputs[0]->shape);
        for (int outer = 0; outer < axis; outer++) {
            fl_view_narrow(&region, outer, fl_margin_before(paddings, outer), input->dims[outer],
                           1);
        }
        const int64_t begin = fl_margin_before(paddings, axis);
        const int64_t end = begin + input->dims[axis];
        FL_TRY(reflect(call, &region, axis, 0, begin, 2 * begin - 1 + edge));
        FL_TRY(reflect(call, &region, axis, end, fl_margin_after(paddings, axis), end - 1 - edge));
    }
    return FL_OK;
}

static fl_status gradient_shape(fl_call *call) {
    const fl_tensor *paddings = call->inputs[PADDINGS];
    fl_shape *shape = &call->outputs[0]->shape;
    *shape = call->inputs[INPUT]->shape;
    FL_TRY(fl_check_margins(call, PADDINGS, shape->rank));
    for (int axis = 0; axis < shape->rank; axis++) {
        const int64_t added = fl_margin_before(paddings, axis) + fl_margin_after(paddings, axis);
        FL_TRY(fl_shape_set(call->error, shape, axis, shape->dims[axis] - added));
    }
    return check_widths(call, shape);
}

// The element of the middle that element `index` of the padded tensor shows.
static size_t find_original(const fl_call *call, size_t index) {
    const fl_shape *padded = &call->inputs[INPUT]->shape;
    const int64_t edge = edge_width(call);
    size_t original = 0;
    size_t stride = 1;
    for (int axis = padded->rank - 1; axis >= 0; axis--) {
        const int64_t length = call->outputs[0]->shape.dims[axis];
        int64_t place = (int64_t)(index % (size_t)padded->dims[axis]) -
                        fl_margin_before(call->inputs[PADDINGS], axis);
        if (place < 0 || place >= length) {
            place = place < 0 ? edge - 1 - place : 2 * length - 1 - edge - place;
        }
        original += (size_t)place * stride;
        stride *= (size_t)length;
        index /= (size_t)padded->dims[axis];
    }
    return original;
}

static fl_status gradient_run(fl_call *call) {
    const fl_scatter scatter = {FL_FOLD_SUM, fl_tensor_count(call->inputs[INPUT]), 1};
    FL_TRY(fl_scatter_plan(call->env, &scatter, call->outputs[0]));
    size_t *targets = fl_scatter_targets(call->env);
    for (size_t i = 0; i < scatter.rows; i++) {
        targets[i] = find_original(call, i);
    }
    fl_scatter_run(call->env, &scatter, call->outputs[0], call->inputs[INPUT]);
    return FL_OK;
}

const fl_op fl_op_mirror_pad = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_MOVABLE, FL_SAME_TYPE},
                          {"paddings", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(2)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .params_size = sizeof(fl_mirror_pad_params),
    .state_size = sizeof(fl_copy),
    .shape = mirror_pad_shape,
    .plan = fl_plan_padded,
    .run = mirror_pad_run,
};

const fl_op fl_op_mirror_pad_gradient = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_NUMBER, FL_SAME_TYPE},
                          {"paddings", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(2)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_NUMBER, FL_SAME_TYPE}),
    .params_size = sizeof(fl_mirror_pad_params),
    .shape = gradient_shape,
    .run = gradient_run,
};
