#include "ops/stablehlo/slices.h"

#include <inttypes.h>

// Gives a bit for each axis in the list.
static fl_status check_axes(fl_error *error, const fl_axis_list *list, int rank, bool must_rise,
                            unsigned *mask) {
    *mask = 0;
    for (int i = 0; i < list->count; i++) {
        const int64_t axis = list->axes[i];
        if (axis < 0 || axis >= rank) {
            return FL_FAIL(error, "`%s` has axis %" PRId64 ", but the rank is %d", list->name, axis,
                           rank);
        }
        if ((*mask >> axis) & (must_rise ? ~0U : 1)) {
            return FL_FAIL(error, "`%s` has axis %" PRId64 " twice or out of order", list->name,
                           axis);
        }
        *mask |= 1U << axis;
    }
    return FL_OK;
}

static fl_status find_points(fl_error *error, fl_slices *slices, int64_t vector_axis,
                             const fl_shape *indices) {
    if (vector_axis < 0 || vector_axis > indices->rank) {
        return FL_FAIL(error, "`index_vector_dim` is %" PRId64 ", but the indices have rank %d",
                       vector_axis, indices->rank);
    }
    fl_view_init(&slices->points, indices);
    fl_view_axis vector = {1, 0};
    if (vector_axis < indices->rank) {
        vector = slices->points.axes[vector_axis];
        fl_view_select(&slices->points, (int)vector_axis, 0);
    }
    if (vector.length != slices->indexed.count) {
        return FL_FAIL(error, "an index vector has length %" PRId64 ", but `%s` has %d axes",
                       vector.length, slices->indexed.name, slices->indexed.count);
    }
    slices->vector_stride = vector.stride;
    return FL_OK;
}

fl_status fl_slices_init(fl_error *error, fl_slices *slices, const fl_dimension_numbers *numbers,
                         const fl_shape *operand, const fl_shape *indices) {
    fl_view_init(&slices->operand, operand);
    slices->indexed = numbers->indexed;
    FL_TRY(find_points(error, slices, numbers->vector_axis, indices));
    if (numbers->slice_axes.count + numbers->collapsed.count != operand->rank) {
        return FL_FAIL(error, "`%s` and `%s` have %d and %d axes, but the operand has %d",
                       numbers->slice_axes.name, numbers->collapsed.name, numbers->slice_axes.count,
                       numbers->collapsed.count, operand->rank);
    }
    slices->stack_rank = slices->points.rank + numbers->slice_axes.count;
    if (slices->stack_rank > FL_MAX_RANK) {
        return FL_FAIL(error, "the slices need rank %d, and the limit is %d", slices->stack_rank,
                       FL_MAX_RANK);
    }
    unsigned indexed;
    unsigned collapsed;
    unsigned slice_axes;
    FL_TRY(check_axes(error, &numbers->indexed, operand->rank, false, &indexed));
    FL_TRY(check_axes(error, &numbers->collapsed, operand->rank, false, &collapsed));
    FL_TRY(check_axes(error, &numbers->slice_axes, slices->stack_rank, true, &slice_axes));
    unsigned remaining = ~collapsed;
    for (int axis = 0; axis < slices->stack_rank; axis++) {
        slices->operand_axes[axis] = FL_BATCH_AXIS;
        if (slice_axes & (1U << axis)) {
            slices->operand_axes[axis] = __builtin_ctz(remaining);
            remaining &= remaining - 1;
        }
    }
    return FL_OK;
}

void fl_slices_stack_shape(const fl_slices *slices, const int64_t *sizes, fl_shape *stack) {
    const fl_view_axis *batch = slices->points.axes;
    stack->rank = slices->stack_rank;
    for (int axis = 0; axis < stack->rank; axis++) {
        const int source = slices->operand_axes[axis];
        stack->dims[axis] = (int32_t)(source == FL_BATCH_AXIS ? (batch++)->length : sizes[source]);
    }
}

void fl_slices_plan(fl_slices *slices, const fl_shape *stack) {
    slices->stack = *stack;
    for (int axis = 0; axis < slices->operand.rank; axis++) {
        slices->sizes[axis] = 1;
    }
    slices->point_count = 1;
    slices->run_length = 1;
    slices->run_rank = stack->rank;
    for (int axis = stack->rank - 1; axis >= 0; axis--) {
        const int source = slices->operand_axes[axis];
        const size_t length = (size_t)stack->dims[axis];
        if (source == FL_BATCH_AXIS) {
            slices->point_steps[axis] = slices->point_count;
            slices->offset_steps[axis] = 0;
            slices->point_count *= length;
        } else {
            slices->point_steps[axis] = 0;
            slices->offset_steps[axis] = (size_t)slices->operand.axes[source].stride;
            slices->sizes[source] = (int64_t)length;
        }
        if (slices->run_rank == axis + 1 &&
            (length == 1 || slices->offset_steps[axis] == slices->run_length)) {
            slices->run_rank = axis;
            slices->run_length *= length;
        }
    }
    slices->run_count = fl_shape_span(stack, 0, slices->run_rank);
}

void fl_slices_start(const fl_slices *slices, const fl_tensor *indices, size_t point,
                     int64_t *start) {
    size_t at = 0;
    for (int axis = slices->points.rank - 1; axis > 0; axis--) {
        const fl_view_axis *along = &slices->points.axes[axis];
        at += point % (size_t)along->length * (size_t)along->stride;
        point /= (size_t)along->length;
    }
    at += slices->points.rank > 0 ? point * (size_t)slices->points.axes[0].stride : 0;
    memset(start, 0, FL_MAX_RANK * sizeof *start);
    for (int i = 0; i < slices->indexed.count; i++, at += (size_t)slices->vector_stride) {
        start[slices->indexed.axes[i]] = fl_tensor_int(indices, at);
    }
}

fl_run_cursor fl_slices_seek(const fl_slices *slices, size_t run) {
    fl_run_cursor at = {0};
    for (int axis = slices->run_rank - 1; axis >= 0; axis--) {
        const size_t position = run % (size_t)slices->stack.dims[axis];
        run /= (size_t)slices->stack.dims[axis];
        at.positions[axis] = (int32_t)position;
        at.point += position * slices->point_steps[axis];
        at.offset += position * slices->offset_steps[axis];
    }
    return at;
}
