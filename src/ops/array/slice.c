// Taking a box out of a tensor, or what a Python subscript names.

#include <inttypes.h>

#include "ops/array/common.h"

enum { INPUT, BEGIN, SIZE, END = SIZE, STRIDES, GRADIENT };

// One for each bit of a mask.
enum { MAX_ENTRIES = 32 };

fl_status fl_slice_view(fl_call *call, fl_view *view) {
    FL_TRY(fl_check_one_per_axis(call, BEGIN));
    FL_TRY(fl_check_one_per_axis(call, SIZE));
    for (int axis = 0; axis < view->rank; axis++) {
        const int64_t length = view->axes[axis].length;
        const int64_t begin = fl_tensor_int(call->inputs[BEGIN], (size_t)axis);
        const int64_t size = fl_tensor_int(call->inputs[SIZE], (size_t)axis);
        if (begin < 0 || begin > length || size < -1 || size > length - begin) {
            return FL_FAIL(call->error,
                           "begin %" PRId64 " and size %" PRId64
                           " do not fit axis %d of length %" PRId64,
                           begin, size, axis, length);
        }
        fl_view_narrow(view, axis, begin, size == -1 ? length - begin : size, 1);
    }
    return FL_OK;
}

static bool has_bit(int32_t mask, int entry) {
    return ((uint32_t)mask >> entry) & 1;
}

// Beyond the longest axis all values act alike, and within these bounds no sum overflows.
static int64_t read_entry(const fl_call *call, int input, int entry) {
    const int64_t far = INT64_C(1) << 40;
    return fl_clamp_int(fl_tensor_int(call->inputs[input], (size_t)entry), -far, far);
}

static int64_t from_either_end(int64_t position, int64_t length) {
    return position < 0 ? position + length : position;
}

// A walk backwards starts at the last position at most, and ends just before the first.
static int64_t clamp_bound(int64_t position, int64_t length, int64_t stride) {
    return stride > 0 ? fl_clamp_int(position, 0, length) : fl_clamp_int(position, -1, length - 1);
}

static int64_t find_begin(const fl_call *call, int entry, int64_t length, int64_t stride) {
    const fl_strided_slice_params *params = call->params;
    if (has_bit(params->begin_mask, entry)) {
        return stride > 0 ? 0 : length - 1;
    }
    return clamp_bound(from_either_end(read_entry(call, BEGIN, entry), length), length, stride);
}

static void take_range(const fl_call *call, int entry, int64_t stride, fl_view *view, int axis) {
    const fl_strided_slice_params *params = call->params;
    const int64_t length = view->axes[axis].length;
    const int64_t begin = find_begin(call, entry, length, stride);
    int64_t end = read_entry(call, END, entry);
    if (has_bit(params->end_mask, entry)) {
        end = stride > 0 ? length : -1;
    } else {
        end = params->offset ? begin + end : from_either_end(end, length);
    }
    const int64_t distance = clamp_bound(end, length, stride) - begin;
    const int64_t count = (distance + stride - (stride > 0 ? 1 : -1)) / stride;
    fl_view_narrow(view, axis, begin, fl_max_int(count, 0), stride);
}

static fl_status take_index(fl_call *call, int entry, int64_t stride, fl_view *view, int axis) {
    const fl_strided_slice_params *params = call->params;
    const int64_t length = view->axes[axis].length;
    const int64_t index = fl_tensor_int(call->inputs[BEGIN], (size_t)entry);
    const int64_t position =
        params->lenient ? find_begin(call, entry, length, stride) : from_either_end(index, length);
    if (position < 0 || position >= length) {
        return FL_FAIL(call->error,
                       "index %" PRId64 " is out of range for an axis of length %" PRId64, index,
                       length);
    }
    fl_view_select(view, axis, position);
    return FL_OK;
}

// How many axes of the input no entry is about. An ellipsis stands for those.
static fl_status count_skipped(fl_call *call, int rank, int entries, int *skipped) {
    const fl_strided_slice_params *params = call->params;
    const uint32_t all = (uint32_t)((UINT64_C(1) << entries) - 1);
    const uint32_t ellipses = (uint32_t)params->ellipsis_mask & all;
    const uint32_t new_axes = (uint32_t)params->new_axis_mask & all & ~ellipses;
    const int named = __builtin_popcount(all & ~ellipses & ~new_axes);
    if (__builtin_popcount(ellipses) > 1) {
        return FL_FAIL(call->error, "only one entry may be an ellipsis");
    }
    if (__builtin_popcount(new_axes) > FL_MAX_RANK) {
        return FL_FAIL(call->error, "the rank would pass the limit of %d", FL_MAX_RANK);
    }
    if (named > rank && (!params->lenient || ellipses)) {
        return FL_FAIL(call->error, "it slices %d axes, but the input has rank %d", named, rank);
    }
    *skipped = rank - named;
    return FL_OK;
}

fl_status fl_strided_slice_view(fl_call *call, fl_view *view) {
    const fl_strided_slice_params *params = call->params;
    const int entries = call->inputs[BEGIN]->shape.dims[0];
    if (call->inputs[END]->shape.dims[0] != entries ||
        call->inputs[STRIDES]->shape.dims[0] != entries || entries > MAX_ENTRIES) {
        return FL_FAIL(call->error, "`begin`, `end` and `strides` must have one length, up to %d",
                       MAX_ENTRIES);
    }
    int skipped;
    FL_TRY(count_skipped(call, view->rank, entries, &skipped));
    int axis = 0;
    for (int entry = 0; entry < entries; entry++) {
        const int64_t stride = read_entry(call, STRIDES, entry);
        if (has_bit(params->ellipsis_mask, entry)) {
            axis += skipped;
        } else if (has_bit(params->new_axis_mask, entry)) {
            fl_view_repeat(view, axis++, 1);
        } else if (axis == view->rank) {
            break;
        } else if (stride == 0) {
            return FL_FAIL(call->error, "stride %d is zero", entry);
        } else if (has_bit(params->shrink_axis_mask, entry)) {
            FL_TRY(take_index(call, entry, stride, view, axis));
        } else {
            take_range(call, entry, stride, view, axis++);
        }
    }
    return FL_OK;
}

fl_status fl_view_subscript(fl_call *call, fl_view *view) {
    fl_view_init(view, &call->inputs[INPUT]->shape);
    return fl_strided_slice_view(call, view);
}

static fl_status slice_shape(fl_call *call) {
    return fl_shape_by_view(call, fl_slice_view);
}

static fl_status slice_plan(fl_call *call) {
    return fl_plan_by_view(call, fl_slice_view);
}

static fl_status strided_slice_shape(fl_call *call) {
    return fl_shape_by_view(call, fl_strided_slice_view);
}

static fl_status strided_slice_plan(fl_call *call) {
    return fl_plan_by_view(call, fl_strided_slice_view);
}

// The gradient of a slice goes where that was taken from, and input 0 is only the shape of that.
static fl_status gradient_shape(fl_call *call) {
    fl_tensor *output = call->outputs[0];
    FL_TRY(fl_tensor_as_shape(call->error, call->inputs[INPUT], &output->shape));
    FL_TRY(fl_tensor_size(call->error, output->type, &output->shape, &output->bytes));
    fl_view view;
    fl_view_init(&view, &output->shape);
    FL_TRY(fl_strided_slice_view(call, &view));
    fl_shape sliced;
    FL_TRY(fl_shape_of_view(call->error, &view, &sliced));
    if (!fl_shape_equal(&sliced, &call->inputs[GRADIENT]->shape)) {
        return FL_FAIL(call->error, "`dy` must have the shape of the slice, %s",
                       fl_shape_text(&sliced).text);
    }
    return FL_OK;
}

static fl_status gradient_plan(fl_call *call) {
    fl_view from;
    fl_view to;
    fl_view_init(&from, &call->inputs[GRADIENT]->shape);
    fl_view_init(&to, &call->outputs[0]->shape);
    FL_TRY(fl_strided_slice_view(call, &to));
    fl_copy_plan(call->state, &to, &from, fl_cell_size(call->outputs[0]->type));
    return FL_OK;
}

static fl_status gradient_run(fl_call *call) {
    const fl_tensor *output = call->outputs[0];
    memset(output->data, 0, output->bytes);
    return fl_copy_run(call->env, call->state, output, call->inputs[GRADIENT]);
}

const fl_op fl_op_slice = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_ANY, FL_SAME_TYPE},
                          {"begin", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"size", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_ANY, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .state_size = sizeof(fl_copy),
    .shape = slice_shape,
    .plan = slice_plan,
    .run = fl_run_by_view,
};

const fl_op fl_op_strided_slice = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_ANY, FL_SAME_TYPE},
                          {"begin", FL_TYPES_SIGNED, FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"end", FL_TYPES_SIGNED, FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"strides", FL_TYPES_SIGNED, FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_ANY, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .params_size = sizeof(fl_strided_slice_params),
    .state_size = sizeof(fl_copy),
    .shape = strided_slice_shape,
    .plan = strided_slice_plan,
    .run = fl_run_by_view,
};

const fl_op fl_op_strided_slice_gradient = {
    .inputs = FL_OPERANDS({"shape", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"begin", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"end", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"strides", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"dy", FL_TYPES_WITH_ZERO, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_WITH_ZERO, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .params_size = sizeof(fl_strided_slice_params),
    .state_size = sizeof(fl_copy),
    .shape = gradient_shape,
    .plan = gradient_plan,
    .run = gradient_run,
};
