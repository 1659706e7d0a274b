// Joining the items of a list into one tensor. Unset items read as zeros.

#include "ops/lists/handles.h"

// Sets the shape of `count` stacked items, if the operands already tell it.
static fl_status foresee_stack(fl_call *call, int64_t count, const fl_tensor *item_shape) {
    fl_shape shape;
    FL_TRY(fl_partial_shape_read(call->error, item_shape, &shape));
    if (count >= 0 && fl_partial_shape_is_complete(&shape)) {
        FL_TRY(fl_shape_insert(call->error, &shape, 0, count));
        call->outputs[0]->shape = shape;
    }
    return FL_OK;
}

static fl_status stack(fl_call *call, const fl_list *list, const fl_selection *items,
                       const fl_tensor *item_shape) {
    fl_shape shape;
    FL_TRY(fl_known_item_shape(call->error, list, item_shape, &shape));
    for (size_t i = 0; i < items->count; i++) {
        const fl_tensor *item = fl_selected(items, i);
        if (item->data) {
            FL_TRY(fl_partial_shape_merge(call->error, &shape, &item->shape));
        }
    }
    FL_TRY(fl_check_item_shape_complete(call->error, &shape));
    FL_TRY(fl_shape_insert(call->error, &shape, 0, (int64_t)items->count));
    return fl_call_join(call, items, &shape);
}

static fl_status stack_shape(fl_call *call) {
    const fl_stack_params *params = call->params;
    return foresee_stack(call, params->length, call->inputs[1]);
}

static fl_status stack_run(fl_call *call) {
    const fl_stack_params *params = call->params;
    const fl_list *list;
    FL_TRY(fl_call_list(call, call->outputs[0]->type, &list));
    if (params->length != -1 && params->length != (int64_t)list->length) {
        return FL_FAIL(call->error, "num_elements is %d, but the list has %zu items",
                       params->length, list->length);
    }
    return stack(call, list, &(fl_selection){list->items, 1, list->length}, call->inputs[1]);
}

static fl_status gather_shape(fl_call *call) {
    enum { INDICES = 1, ITEM_SHAPE };
    const size_t count = fl_tensor_count(call->inputs[INDICES]);
    return foresee_stack(call, (int64_t)count, call->inputs[ITEM_SHAPE]);
}

static fl_status gather_run(fl_call *call) {
    enum { INDICES = 1, ITEM_SHAPE };
    const fl_list *list;
    FL_TRY(fl_call_list(call, call->outputs[0]->type, &list));
    const fl_selection items = {list->items, 1, fl_tensor_count(call->inputs[INDICES]),
                                call->inputs[INDICES]->data};
    for (size_t i = 0; i < items.count; i++) {
        FL_TRY(fl_check_item_index(call->error, items.indices[i], list->length));
    }
    return stack(call, list, &items, call->inputs[ITEM_SHAPE]);
}

enum { CONCAT_ITEM_SHAPE = 1, CONCAT_LEADING_DIMS };

static fl_status concat_item_shape(fl_call *call, const fl_list *list, fl_shape *shape) {
    if (call->inputs[CONCAT_ITEM_SHAPE]) {
        FL_TRY(fl_known_item_shape(call->error, list, call->inputs[CONCAT_ITEM_SHAPE], shape));
    } else {
        const fl_list_concat_params *params = call->params;
        *shape = params->item_shape;
        shape->dims[0] = FL_UNKNOWN_DIM;
        FL_TRY(fl_partial_shape_merge(call->error, shape, &list->form.shape));
    }
    if (shape->rank == 0) {
        return FL_FAIL(call->error, "scalar items cannot be concatenated");
    }
    return FL_OK;
}

// Completes `shape` from the items. Its first dimension stays unknown unless they agree on it.
static fl_status merge_items(fl_call *call, const fl_list *list, fl_shape *shape) {
    const bool uneven = !fl_shape_is_known(shape) || shape->dims[0] == FL_UNKNOWN_DIM;
    int32_t common = FL_UNKNOWN_DIM;
    bool agree = true;
    for (size_t i = 0; i < list->length; i++) {
        const fl_tensor *item = &list->items[i];
        if (!item->data) {
            continue;
        }
        if (item->shape.rank == 0) {
            return FL_FAIL(call->error, "item %zu is a scalar, which cannot be concatenated", i);
        }
        FL_TRY(fl_partial_shape_merge(call->error, shape, &item->shape));
        if (uneven) {
            agree &= common == FL_UNKNOWN_DIM || common == item->shape.dims[0];
            common = item->shape.dims[0];
            shape->dims[0] = FL_UNKNOWN_DIM;
        }
    }
    if (uneven) {
        shape->dims[0] = agree ? common : FL_UNKNOWN_DIM;
    }
    return FL_OK;
}

// An unset item takes its number of rows from leading_dims, or else from the other items.
static fl_status count_rows(fl_call *call, const fl_list *list, size_t index, int32_t common,
                            int64_t *rows) {
    const fl_tensor *leading_dims = call->inputs[CONCAT_LEADING_DIMS];
    if (list->items[index].data) {
        *rows = list->items[index].shape.dims[0];
    } else if (leading_dims && index < fl_tensor_count(leading_dims)) {
        *rows = fl_tensor_int(leading_dims, index);
    } else {
        *rows = common;
    }
    if (*rows < 0 || *rows > INT32_MAX) {
        return FL_FAIL(call->error, "item %zu is unset, and has no valid leading dimension", index);
    }
    return FL_OK;
}

static fl_status concat_run(fl_call *call) {
    const fl_list *list;
    FL_TRY(fl_call_list(call, call->outputs[0]->type, &list));
    fl_shape shape;
    FL_TRY(concat_item_shape(call, list, &shape));
    FL_TRY(merge_items(call, list, &shape));
    FL_TRY(fl_call_allocate(call, 1, &(fl_shape){1, {(int32_t)list->length}}));
    int64_t *rows = call->outputs[1]->data;
    int64_t total = 0;
    for (size_t i = 0; i < list->length; i++) {
        FL_TRY(count_rows(call, list, i, shape.dims[0], &rows[i]));
        total += rows[i];
    }
    FL_TRY(fl_shape_set(call->error, &shape, 0, total));
    FL_TRY(fl_check_item_shape_complete(call->error, &shape));
    return fl_call_join(call, &(fl_selection){list->items, 1, list->length, .rows = rows}, &shape);
}

const fl_op fl_op_list_stack = {
    .inputs = FL_OPERANDS(FL_LIST_OPERAND, FL_ITEM_SHAPE_OPERAND(FL_DECIDES_SHAPE)),
    .outputs = FL_OPERANDS({"tensor", FL_TYPES_MOVABLE}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_stack_params),
    .shape = stack_shape,
    .run = stack_run,
};

const fl_op fl_op_list_gather = {
    .inputs = FL_OPERANDS(FL_LIST_OPERAND, {"indices", FL_TYPE(Int32)},
                          FL_ITEM_SHAPE_OPERAND(FL_DECIDES_SHAPE)),
    .outputs = FL_OPERANDS({"tensor", FL_TYPES_MOVABLE}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .shape = gather_shape,
    .run = gather_run,
};

const fl_op fl_op_list_concat = {
    .inputs = FL_OPERANDS(FL_LIST_OPERAND, FL_ITEM_SHAPE_OPERAND(FL_OPTIONAL),
                          {"leading_dims", FL_TYPES_INDEX, FL_OPTIONAL}),
    .outputs = FL_OPERANDS({"tensor", FL_TYPES_MOVABLE}, {"lengths", FL_TYPE(Int64)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_list_concat_params),
    .run = concat_run,
};
