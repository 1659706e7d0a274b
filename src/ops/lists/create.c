// New lists, and cutting a tensor into the items of a list.

#include "ops/lists/handles.h"

static fl_status read_form(fl_call *call, TfLiteType type, int shape_input, fl_list_form *form) {
    *form = (fl_list_form){.type = type, .max_length = -1};
    return fl_partial_shape_read(call->error, call->inputs[shape_input], &form->shape);
}

static fl_status create(fl_call *call, const fl_list_form *form, size_t length, fl_list **list) {
    return fl_list_create(call->pool, fl_handles(call->outputs[0]), form, length, list);
}

static fl_status new_list_shape(fl_call *call) {
    const fl_new_list_params *params = call->params;
    if (!fl_type_in(params->type, FL_TYPES_MOVABLE)) {
        return FL_FAIL(call->error, "a list cannot hold %s", fl_type_name(params->type));
    }
    return fl_shape_scalar(call);
}

static fl_status empty_run(fl_call *call) {
    enum { ITEM_SHAPE, MAX_LENGTH };
    const fl_new_list_params *params = call->params;
    fl_list_form form;
    FL_TRY(read_form(call, params->type, ITEM_SHAPE, &form));
    FL_TRY(fl_tensor_scalar(call->error, call->inputs[MAX_LENGTH], &form.max_length));
    fl_list *list;
    return create(call, &form, 0, &list);
}

static fl_status reserve_run(fl_call *call) {
    enum { ITEM_SHAPE, LENGTH };
    const fl_new_list_params *params = call->params;
    fl_list_form form;
    FL_TRY(read_form(call, params->type, ITEM_SHAPE, &form));
    size_t length;
    FL_TRY(fl_read_list_length(call->error, call->inputs[LENGTH], &length));
    fl_list *list;
    return create(call, &form, length, &list);
}

// Row i becomes item indices[i], or item i if there are no indices.
static fl_status place_rows(fl_call *call, fl_list *list, const fl_tensor *rows,
                            const int32_t *indices) {
    const fl_shape shape = fl_row_shape(rows);
    const size_t count = fl_shape_count(&shape);
    for (size_t i = 0; i < (size_t)rows->shape.dims[0]; i++) {
        fl_tensor *item = &list->items[indices ? (size_t)indices[i] : i];
        FL_TRY(fl_item_slice(call->pool, item, rows, i * count, &shape));
    }
    return FL_OK;
}

static fl_status create_for_rows(fl_call *call, const fl_tensor *rows, int shape_input,
                                 size_t length, fl_list **list) {
    fl_list_form form;
    FL_TRY(read_form(call, rows->type, shape_input, &form));
    const fl_shape shape = fl_row_shape(rows);
    FL_TRY(fl_partial_shape_check(call->error, &form.shape, &shape));
    return create(call, &form, length, list);
}

static fl_status unstack(fl_call *call, fl_tensor *rows) {
    enum { ITEM_SHAPE = 1 };
    fl_list *list;
    FL_TRY(create_for_rows(call, rows, ITEM_SHAPE, (size_t)rows->shape.dims[0], &list));
    return place_rows(call, list, rows, NULL);
}

static fl_status from_tensor_run(fl_call *call) {
    return fl_call_with_item(call, 0, unstack);
}

static fl_status scatter(fl_call *call, fl_tensor *rows) {
    enum { INDICES = 1, ITEM_SHAPE, LENGTH };
    size_t needed;
    FL_TRY(fl_scattered_length(call, rows, call->inputs[INDICES], &needed));
    size_t length = needed;
    if (call->inputs[LENGTH] && fl_tensor_int(call->inputs[LENGTH], 0) != -1) {
        FL_TRY(fl_read_list_length(call->error, call->inputs[LENGTH], &length));
    }
    if (needed > 0) {
        FL_TRY(fl_check_item_index(call->error, (int64_t)needed - 1, length));
    }
    fl_list *list;
    FL_TRY(create_for_rows(call, rows, ITEM_SHAPE, length, &list));
    return place_rows(call, list, rows, call->inputs[INDICES]->data);
}

static fl_status scatter_run(fl_call *call) {
    return fl_call_with_item(call, 0, scatter);
}

static fl_status scatter_into(fl_call *call, fl_tensor *rows) {
    enum { INDICES = 2 };
    const fl_list *original;
    FL_TRY(fl_call_list(call, rows->type, &original));
    size_t needed;
    FL_TRY(fl_scattered_length(call, rows, call->inputs[INDICES], &needed));
    fl_list *list;
    FL_TRY(fl_call_edit_list(call, fl_max_size(needed, original->length), &list));
    return place_rows(call, list, rows, call->inputs[INDICES]->data);
}

static fl_status scatter_into_run(fl_call *call) {
    return fl_call_with_item(call, 1, scatter_into);
}

static fl_status split(fl_call *call, fl_tensor *rows) {
    enum { ITEM_SHAPE = 1, LENGTHS };
    const fl_tensor *lengths = call->inputs[LENGTHS];
    FL_TRY(fl_check_split_lengths(call, lengths, rows->shape.dims[0]));
    fl_list_form form;
    FL_TRY(read_form(call, rows->type, ITEM_SHAPE, &form));
    fl_shape shape = rows->shape;
    shape.dims[0] = FL_UNKNOWN_DIM;
    FL_TRY(fl_partial_shape_check(call->error, &form.shape, &shape));
    fl_list *list;
    FL_TRY(create(call, &form, fl_tensor_count(lengths), &list));
    size_t first = 0;
    for (size_t i = 0; i < list->length; i++) {
        shape.dims[0] = (int32_t)fl_tensor_int(lengths, i);
        FL_TRY(fl_item_slice(call->pool, &list->items[i], rows, first, &shape));
        first += fl_shape_count(&shape);
    }
    return FL_OK;
}

static fl_status split_run(fl_call *call) {
    return fl_call_with_item(call, 0, split);
}

const fl_op fl_op_list_empty = {
    .inputs = FL_OPERANDS(FL_ITEM_SHAPE_OPERAND(0), {"max_num_elements", FL_TYPE(Int32)}),
    .outputs = FL_OPERANDS(FL_LIST_OPERAND),
    .params_size = sizeof(fl_new_list_params),
    .shape = new_list_shape,
    .run = empty_run,
};

const fl_op fl_op_list_reserve = {
    .inputs = FL_OPERANDS(FL_ITEM_SHAPE_OPERAND(0), {"num_elements", FL_TYPE(Int32)}),
    .outputs = FL_OPERANDS(FL_LIST_OPERAND),
    .params_size = sizeof(fl_new_list_params),
    .shape = new_list_shape,
    .run = reserve_run,
};

const fl_op fl_op_list_from_tensor = {
    .inputs = FL_OPERANDS(FL_ROWS_OPERAND, FL_ITEM_SHAPE_OPERAND(0)),
    .outputs = FL_OPERANDS(FL_LIST_OPERAND),
    .shape = fl_shape_scalar,
    .run = from_tensor_run,
};

const fl_op fl_op_list_scatter = {
    .inputs = FL_OPERANDS(FL_ROWS_OPERAND, {"indices", FL_TYPE(Int32)}, FL_ITEM_SHAPE_OPERAND(0),
                          {"num_elements", FL_TYPE(Int32), FL_OPTIONAL, FL_RANK(0)}),
    .outputs = FL_OPERANDS(FL_LIST_OPERAND),
    .shape = fl_shape_scalar,
    .run = scatter_run,
};

const fl_op fl_op_list_scatter_into = {
    .inputs =
        FL_OPERANDS(FL_LIST_OPERAND, FL_ROWS_OPERAND, {"indices", FL_TYPE(Int32), 0, FL_RANK(1)}),
    .outputs = FL_OPERANDS(FL_LIST_OPERAND),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .shape = fl_shape_scalar,
    .run = scatter_into_run,
};

const fl_op fl_op_list_split = {
    .inputs = FL_OPERANDS(FL_ROWS_OPERAND, FL_ITEM_SHAPE_OPERAND(0),
                          {"lengths", FL_TYPES_INDEX, 0, FL_RANK(1)}),
    .outputs = FL_OPERANDS(FL_LIST_OPERAND),
    .shape = fl_shape_scalar,
    .run = split_run,
};
