#include "ops/array/common.h"

#include <inttypes.h>

#include "graph/cells.h"

fl_status fl_check_one_output_each(fl_call *call) {
    if (call->input_count != call->output_count) {
        return FL_FAIL(call->error, "it has %d inputs, but %d outputs", call->input_count,
                       call->output_count);
    }
    return FL_OK;
}

fl_status fl_check_one_per_axis(fl_call *call, int index) {
    const size_t count = fl_tensor_count(call->inputs[index]);
    const int rank = call->inputs[0]->shape.rank;
    if (count != (size_t)rank) {
        return FL_FAIL(call->error, "`%s` has %zu elements, but the input has rank %d",
                       call->op->inputs[index].name, count, rank);
    }
    return FL_OK;
}

// Converters leave a scale of 0 on plain integers.
static bool has_scale(const fl_tensor *tensor) {
    return fl_type_in(tensor->type, FL_TYPES_QUANTIZED) && tensor->quant.scale != 0;
}

bool fl_quantization_differs(const fl_tensor *a, const fl_tensor *b) {
    return has_scale(a) && has_scale(b) &&
           (a->quant.scale != b->quant.scale || a->quant.zero_point != b->quant.zero_point);
}

fl_status fl_check_same_quantization(fl_error *error, const fl_tensor *a, const fl_tensor *b) {
    if (fl_quantization_differs(a, b)) {
        return FL_FAIL(error, "'%s' has scale %g and zero point %d, but '%s' has %g and %d",
                       a->name, a->quant.scale, a->quant.zero_point, b->name, b->quant.scale,
                       b->quant.zero_point);
    }
    return FL_OK;
}

_Static_assert(sizeof(fl_string) <= sizeof((fl_cell){0}.data), "a string is a cell");

fl_status fl_check_filler(fl_error *error, const fl_tensor *value, const fl_tensor *output) {
    if (value && fl_tensor_count(value) != 1) {
        return FL_FAIL(error, "%s must have one element", fl_tensor_text(value).text);
    }
    if (value) {
        return fl_check_same_quantization(error, value, output);
    }
    const int32_t zero = output->quant.zero_point;
    if (fl_type_in(output->type, FL_TYPES_QUANTIZED) &&
        (zero < fl_type_min(output->type) || zero > fl_type_max(output->type))) {
        return FL_FAIL(error, "the zero point %d of tensor '%s' is outside %s", zero, output->name,
                       fl_type_name(output->type));
    }
    return FL_OK;
}

fl_cell fl_filler(const fl_tensor *value, const fl_tensor *output) {
    fl_cell cell = {.bytes = fl_cell_size(output->type)};
    if (value) {
        memcpy(cell.data, value->data, cell.bytes);
    } else if (output->type == kTfLiteInt16) {
        memcpy(cell.data, &(int16_t){(int16_t)output->quant.zero_point}, sizeof(int16_t));
    } else if (fl_type_in(output->type, FL_TYPES_QUANTIZED)) {
        cell.data[0] = (char)output->quant.zero_point;
    }
    return cell;
}

fl_status fl_check_margins(fl_call *call, int index, int count) {
    const fl_tensor *margins = call->inputs[index];
    const char *name = call->op->inputs[index].name;
    if (margins->shape.dims[0] != count || margins->shape.dims[1] != 2) {
        return FL_FAIL(call->error, "the %s have shape %s, but must have [%d,2]", name,
                       fl_shape_text(&margins->shape).text, count);
    }
    for (int axis = 0; axis < count; axis++) {
        const int64_t before = fl_margin_before(margins, axis);
        const int64_t after = fl_margin_after(margins, axis);
        if (fl_min_int(before, after) < 0 || fl_max_int(before, after) > INT32_MAX) {
            return FL_FAIL(call->error, "axis %d cannot have %s of %" PRId64 " and %" PRId64, axis,
                           name, before, after);
        }
    }
    return FL_OK;
}

fl_status fl_shape_padded(fl_call *call) {
    const fl_tensor *paddings = call->inputs[1];
    fl_shape *shape = &call->outputs[0]->shape;
    *shape = call->inputs[0]->shape;
    FL_TRY(fl_check_margins(call, 1, shape->rank));
    for (int axis = 0; axis < shape->rank; axis++) {
        const int64_t added = fl_margin_before(paddings, axis) + fl_margin_after(paddings, axis);
        FL_TRY(fl_shape_set(call->error, shape, axis, shape->dims[axis] + added));
    }
    return FL_OK;
}

fl_status fl_plan_padded(fl_call *call) {
    const fl_tensor *input = call->inputs[0];
    fl_view from;
    fl_view to;
    fl_view_init(&from, &input->shape);
    fl_view_init(&to, &call->outputs[0]->shape);
    for (int axis = 0; axis < to.rank; axis++) {
        const int64_t before = fl_margin_before(call->inputs[1], axis);
        fl_view_narrow(&to, axis, before, input->shape.dims[axis], 1);
    }
    fl_copy_plan(call->state, &to, &from, fl_cell_size(input->type));
    return FL_OK;
}

fl_status fl_copy_view(fl_env *env, const fl_tensor *to, const fl_view *to_view,
                       const fl_tensor *from, const fl_view *from_view) {
    fl_copy copy;
    fl_copy_plan(&copy, to_view, from_view, fl_cell_size(to->type));
    return fl_copy_run(env, &copy, to, from);
}

fl_status fl_copy_whole(fl_env *env, const fl_tensor *to, const fl_tensor *from) {
    if (to->data == from->data) {
        return FL_OK;
    }
    return fl_copy_rows(env, (fl_rows){to}, (fl_rows){from}, 1, to->bytes);
}

fl_status fl_take_over(fl_call *call, int index) {
    const fl_tensor *input = call->inputs[index];
    fl_tensor *output = call->outputs[0];
    if (output->data) {
        return fl_copy_whole(call->env, output, input);
    }
    fl_tensor_alias(output, input);
    fl_call_drop_input(call, index);
    return fl_tensor_unshare(call->pool, output);
}

fl_status fl_overwrite(fl_call *call, fl_overwriter *write) {
    fl_tensor *output = call->outputs[0];
    if (!fl_type_in(output->type, FL_TYPES_PLAIN) && !output->data) {
        FL_TRY(fl_call_allocate(call, 0, &output->shape));
        return fl_run_on_cells(call, call->op->run);
    }
    // The output may be the memory of the updates, which then need a copy.
    fl_tensor updates = *call->inputs[call->input_count - 1];
    updates.owner = NULL;
    if (output->data == updates.data) {
        FL_TRY(fl_tensor_unshare(call->pool, &updates));
    }
    fl_status status = fl_take_over(call, 0);
    status = status == FL_OK ? write(call, &updates) : status;
    fl_tensor_release(&updates);
    return status;
}

fl_status fl_shape_of_view(fl_error *error, const fl_view *view, fl_shape *shape) {
    shape->rank = 0;
    for (int axis = 0; axis < view->rank; axis++) {
        FL_TRY(fl_shape_append(error, shape, view->axes[axis].length));
    }
    return FL_OK;
}

fl_status fl_shape_by_view(fl_call *call, fl_view_change *change) {
    fl_view view;
    fl_view_init(&view, &call->inputs[0]->shape);
    FL_TRY(change(call, &view));
    return fl_shape_of_view(call->error, &view, &call->outputs[0]->shape);
}

fl_status fl_plan_by_view(fl_call *call, fl_view_change *change) {
    fl_view from;
    fl_view to;
    fl_view_init(&from, &call->inputs[0]->shape);
    FL_TRY(change(call, &from));
    fl_view_init_like(&to, &from);
    fl_copy_plan(call->state, &to, &from, fl_cell_size(call->inputs[0]->type));
    return FL_OK;
}

fl_status fl_run_by_view(fl_call *call) {
    return fl_copy_run(call->env, call->state, call->outputs[0], call->inputs[0]);
}

bool fl_copies_view(fl_call *call, fl_view *view) {
    static const struct {
        const fl_op *op;
        fl_view_change *change;
    } changes[] = {
        {&fl_op_transpose, fl_transpose_view},         {&fl_op_tile, fl_tile_view},
        {&fl_op_broadcast_to, fl_broadcast_view},      {&fl_op_slice, fl_slice_view},
        {&fl_op_strided_slice, fl_strided_slice_view},
    };
    for (size_t i = 0; i < FL_COUNT(changes); i++) {
        if (call->op == changes[i].op) {
            fl_view_init(view, &call->inputs[0]->shape);
            return changes[i].change(call, view) == FL_OK;
        }
    }
    return false;
}
