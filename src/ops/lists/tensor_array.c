// TensorArrays: lists that are changed in place through a handle, and last for one Invoke. Each
// item is written once. One that a read has cleared has a type but no data.
//
// The `flow` operands carry nothing. They are there to put the ops in order.

#include <inttypes.h>

#include "ops/lists/handles.h"

enum { HANDLE, INDEX, VALUE };

typedef struct tensor_array {
    fl_buffer *handle;  // Of the list. NULL once the array is closed.
    fl_list *list;
    fl_tensor_array_params rules;
} tensor_array;

static void release_array(fl_buffer *buffer) {
    fl_buffer_release(((tensor_array *)fl_buffer_data(buffer))->handle);
}

static const fl_buffer_kind array_kind = {"TensorArray", release_array};

static fl_status new_shape(fl_call *call) {
    const fl_tensor_array_params *params = call->params;
    if (!fl_type_in(params->type, FL_TYPES_MOVABLE)) {
        return FL_FAIL(call->error, "a TensorArray cannot hold %s", fl_type_name(params->type));
    }
    call->outputs[1]->shape.rank = 0;
    return fl_shape_scalar(call);
}

static fl_status new_run(fl_call *call) {
    const fl_tensor_array_params *params = call->params;
    size_t length;
    FL_TRY(fl_read_list_length(call->error, call->inputs[0], &length));
    fl_buffer *buffer = fl_buffer_create(call->pool, sizeof(tensor_array), &array_kind);
    if (!buffer) {
        return FL_NO_MEMORY;
    }
    tensor_array *array = fl_buffer_data(buffer);
    array->rules = *params;
    const fl_list_form form = {params->type, params->item_shape, -1};
    fl_status status = fl_list_create(call->pool, &array->handle, &form, length, &array->list);
    if (status == FL_OK) {
        status = fl_resources_add_transient(call->resources, buffer, call->outputs[0]->data);
    }
    fl_buffer_release(buffer);
    *(float *)call->outputs[1]->data = 0;
    return status;
}

// The array must hold the type of `value`, unless that is NULL.
static fl_status open_array(fl_call *call, const fl_tensor *value, tensor_array **array) {
    if (fl_tensor_count(call->inputs[HANDLE]) == 0) {
        return FL_FAIL(call->error, "the handle is empty");
    }
    void *contents;
    FL_TRY(fl_resources_get_transient(call->resources, &array_kind,
                                      fl_tensor_int(call->inputs[HANDLE], 0), &contents));
    *array = contents;
    if (!(*array)->handle) {
        return FL_FAIL(call->error, "the TensorArray has been closed");
    }
    const fl_list *list;
    return value ? fl_open_list_of(call->error, (*array)->handle, value->type, &list) : FL_OK;
}

static fl_status size_run(fl_call *call) {
    tensor_array *array;
    FL_TRY(open_array(call, NULL, &array));
    return fl_tensor_set_index(call->error, call->outputs[0], 0, (int64_t)array->list->length);
}

static fl_status close_run(fl_call *call) {
    tensor_array *array;
    FL_TRY(open_array(call, NULL, &array));
    fl_buffer_release(array->handle);
    array->handle = NULL;
    return FL_OK;
}

// Finds the place for an item of this shape.
static fl_status claim(fl_call *call, tensor_array *array, int64_t index, const fl_shape *shape,
                       fl_tensor **item) {
    if (array->rules.may_grow && index >= (int64_t)array->list->length) {
        FL_TRY(fl_list_edit(&array->handle, (size_t)index + 1, &array->list));
    }
    fl_list *list = array->list;
    FL_TRY(fl_check_item_index(call->error, index, list->length));
    FL_TRY(fl_partial_shape_check(call->error, &list->form.shape, shape));
    *item = &list->items[index];
    if ((*item)->type != kTfLiteNoType) {
        return FL_FAIL(call->error, "item %" PRId64 " has already been written or read", index);
    }
    if (array->rules.has_identical_shapes) {
        list->form.shape = *shape;
    }
    return FL_OK;
}

static fl_status flow_shape(fl_call *call) {
    call->outputs[0]->shape = call->inputs[call->input_count - 1]->shape;
    return FL_OK;
}

static fl_status pass_flow(fl_call *call) {
    return fl_call_forward(call, 0, call->inputs[call->input_count - 1]);
}

static fl_status write_run(fl_call *call) {
    const fl_tensor *value = call->inputs[VALUE];
    tensor_array *array;
    fl_tensor *item;
    FL_TRY(open_array(call, value, &array));
    FL_TRY(claim(call, array, fl_tensor_int(call->inputs[INDEX], 0), &value->shape, &item));
    FL_TRY(fl_item_keep(call->pool, item, value));
    return pass_flow(call);
}

static fl_status scatter(fl_call *call, fl_tensor *rows) {
    const fl_tensor *indices = call->inputs[INDEX];
    const fl_shape shape = fl_row_shape(rows);
    tensor_array *array;
    size_t needed;
    FL_TRY(open_array(call, rows, &array));
    FL_TRY(fl_scattered_length(call, rows, indices, &needed));
    for (size_t i = 0; i < fl_tensor_count(indices); i++) {
        fl_tensor *item;
        FL_TRY(claim(call, array, fl_tensor_int(indices, i), &shape, &item));
        FL_TRY(fl_item_slice(call->pool, item, rows, i * fl_shape_count(&shape), &shape));
    }
    return pass_flow(call);
}

static fl_status scatter_run(fl_call *call) {
    return fl_call_with_item(call, VALUE, scatter);
}

static fl_status split(fl_call *call, fl_tensor *rows) {
    const fl_tensor *lengths = call->inputs[2];
    const size_t count = fl_tensor_count(lengths);
    tensor_array *array;
    FL_TRY(open_array(call, rows, &array));
    FL_TRY(fl_check_split_lengths(call, lengths, rows->shape.dims[0]));
    if (count < array->list->length || (count > array->list->length && !array->rules.may_grow)) {
        return FL_FAIL(call->error, "it has %zu lengths for a TensorArray of %zu items", count,
                       array->list->length);
    }
    fl_shape shape = rows->shape;
    for (size_t i = 0, first = 0; i < count; i++, first += fl_shape_count(&shape)) {
        shape.dims[0] = (int32_t)fl_tensor_int(lengths, i);
        fl_tensor *item;
        FL_TRY(claim(call, array, (int64_t)i, &shape, &item));
        FL_TRY(fl_item_slice(call->pool, item, rows, first, &shape));
    }
    return pass_flow(call);
}

static fl_status split_run(fl_call *call) {
    return fl_call_with_item(call, 1, split);
}

// Puts a reference in `taken`. An item that was never written becomes zeros.
static fl_status take(fl_call *call, tensor_array *array, int64_t index, fl_tensor *taken) {
    fl_list *list = array->list;
    FL_TRY(fl_check_item_index(call->error, index, list->length));
    fl_tensor *item = &list->items[index];
    if (item->type == kTfLiteNoType) {
        FL_TRY(fl_check_item_shape_complete(call->error, &list->form.shape));
        *item = (fl_tensor){.type = list->form.type, .shape = list->form.shape};
        FL_TRY(fl_tensor_size(call->error, item->type, &item->shape, &item->bytes));
        FL_TRY(fl_tensor_allocate_zeros(call->pool, item));
    }
    if (!item->data) {
        return FL_FAIL(call->error, "item %" PRId64 " was cleared by an earlier read", index);
    }
    *taken = *item;
    fl_buffer_retain(taken->owner);
    if (array->rules.clears_after_read) {
        fl_tensor_release(item);
    }
    return FL_OK;
}

static fl_status read_run(fl_call *call) {
    tensor_array *array;
    fl_tensor item;
    FL_TRY(open_array(call, call->outputs[0], &array));
    FL_TRY(take(call, array, fl_tensor_int(call->inputs[INDEX], 0), &item));
    const fl_status status = fl_call_forward(call, 0, &item);
    fl_tensor_release(&item);
    return status;
}

// Takes the items at `indices`, or all if that is NULL, and has `join` make the outputs of them.
static fl_status take_and_join(fl_call *call, tensor_array *array, const fl_tensor *indices,
                               fl_status (*join)(fl_call *, const fl_list *)) {
    const size_t count = indices ? fl_tensor_count(indices) : array->list->length;
    fl_buffer *handle;
    fl_list *taken;
    FL_TRY(fl_list_create(call->pool, &handle, &array->list->form, count, &taken));
    fl_status status = FL_OK;
    for (size_t i = 0; i < count && status == FL_OK; i++) {
        const int64_t index = indices ? fl_tensor_int(indices, i) : (int64_t)i;
        status = take(call, array, index, &taken->items[i]);
    }
    status = status == FL_OK ? join(call, taken) : status;
    fl_buffer_release(handle);
    return status;
}

static fl_status stack(fl_call *call, const fl_list *taken) {
    fl_shape shape = ((const fl_tensor_array_params *)call->params)->item_shape;
    for (size_t i = 0; i < taken->length; i++) {
        FL_TRY(fl_partial_shape_merge(call->error, &shape, &taken->items[i].shape));
    }
    FL_TRY(fl_check_item_shape_complete(call->error, &shape));
    FL_TRY(fl_shape_insert(call->error, &shape, 0, (int64_t)taken->length));
    return fl_call_join(call, &(fl_selection){taken->items, 1, taken->length}, &shape);
}

static fl_status gather_run(fl_call *call) {
    const fl_tensor_array_params *params = call->params;
    tensor_array *array;
    FL_TRY(open_array(call, call->outputs[0], &array));
    FL_TRY(fl_partial_shape_merge(call->error, &array->list->form.shape, &params->item_shape));
    return take_and_join(call, array, call->inputs[INDEX], stack);
}

static fl_status concatenate(fl_call *call, const fl_list *taken) {
    fl_shape shape = ((const fl_tensor_array_params *)call->params)->item_shape;
    FL_TRY(fl_call_allocate(call, 1, &(fl_shape){1, {(int32_t)taken->length}}));
    int64_t *rows = call->outputs[1]->data;
    int64_t total = 0;
    for (size_t i = 0; i < taken->length; i++) {
        const fl_tensor *item = &taken->items[i];
        if (item->shape.rank == 0) {
            return FL_FAIL(call->error, "item %zu is a scalar, which cannot be concatenated", i);
        }
        const fl_shape row = fl_row_shape(item);
        FL_TRY(fl_partial_shape_merge(call->error, &shape, &row));
        rows[i] = item->shape.dims[0];
        total += rows[i];
    }
    FL_TRY(fl_check_item_shape_complete(call->error, &shape));
    FL_TRY(fl_shape_insert(call->error, &shape, 0, total));
    return fl_call_join(call, &(fl_selection){taken->items, 1, taken->length, .rows = rows},
                        &shape);
}

static fl_status concat_run(fl_call *call) {
    tensor_array *array;
    FL_TRY(open_array(call, call->outputs[0], &array));
    return take_and_join(call, array, NULL, concatenate);
}

// clang-format off
#define ARRAY {"handle", FL_TYPE(Resource)}
#define FLOW {"flow", FL_TYPE(Float32)}
#define INDICES(name, rank) {name, FL_TYPE(Int32), 0, FL_RANK(rank)}
// clang-format on

enum { PROVIDES = FL_OP_STATEFUL | FL_OP_PROVIDES_OUTPUTS };

const fl_op fl_op_tensor_array_new = {
    .inputs = FL_OPERANDS(INDICES("size", 0)),
    .outputs = FL_OPERANDS(ARRAY, FLOW),
    .flags = FL_OP_STATEFUL,
    .params_size = sizeof(fl_tensor_array_params),
    .shape = new_shape,
    .run = new_run,
};

const fl_op fl_op_tensor_array_size = {
    .inputs = FL_OPERANDS(ARRAY, FLOW),
    .outputs = FL_OPERANDS({"size", FL_TYPE(Int32)}),
    .flags = FL_OP_STATEFUL,
    .shape = fl_shape_scalar,
    .run = size_run,
};

const fl_op fl_op_tensor_array_close = {
    .inputs = FL_OPERANDS(ARRAY),
    .flags = FL_OP_STATEFUL,
    .run = close_run,
};

const fl_op fl_op_tensor_array_write = {
    .inputs = FL_OPERANDS(ARRAY, INDICES("index", 0), {"value", FL_TYPES_MOVABLE}, FLOW),
    .outputs = FL_OPERANDS(FLOW),
    .flags = PROVIDES,
    .shape = flow_shape,
    .run = write_run,
};

const fl_op fl_op_tensor_array_scatter = {
    .inputs = FL_OPERANDS(ARRAY, INDICES("indices", 1), FL_ROWS_OPERAND, FLOW),
    .outputs = FL_OPERANDS(FLOW),
    .flags = PROVIDES,
    .shape = flow_shape,
    .run = scatter_run,
};

const fl_op fl_op_tensor_array_split = {
    .inputs = FL_OPERANDS(ARRAY, FL_ROWS_OPERAND, {"lengths", FL_TYPE(Int64), 0, FL_RANK(1)}, FLOW),
    .outputs = FL_OPERANDS(FLOW),
    .flags = PROVIDES,
    .shape = flow_shape,
    .run = split_run,
};

const fl_op fl_op_tensor_array_read = {
    .inputs = FL_OPERANDS(ARRAY, INDICES("index", 0), FLOW),
    .outputs = FL_OPERANDS({"value", FL_TYPES_MOVABLE}),
    .flags = PROVIDES,
    .run = read_run,
};

const fl_op fl_op_tensor_array_gather = {
    .inputs = FL_OPERANDS(ARRAY, INDICES("indices", 1), FLOW),
    .outputs = FL_OPERANDS({"value", FL_TYPES_MOVABLE}),
    .flags = PROVIDES,
    .params_size = sizeof(fl_tensor_array_params),
    .run = gather_run,
};

const fl_op fl_op_tensor_array_concat = {
    .inputs = FL_OPERANDS(ARRAY, FLOW),
    .outputs = FL_OPERANDS({"value", FL_TYPES_MOVABLE}, {"lengths", FL_TYPE(Int64)}),
    .flags = PROVIDES,
    .params_size = sizeof(fl_tensor_array_params),
    .run = concat_run,
};
