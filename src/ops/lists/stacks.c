// Stacks: lists that are pushed and popped in place through a handle, and last for one Invoke.

#include "ops/lists/handles.h"

enum { HANDLE, VALUE };

// A stack holds the handle of its list, which is NULL once it is closed.
static void release_stack(fl_buffer *buffer) {
    fl_buffer_release(*(fl_buffer **)fl_buffer_data(buffer));
}

static const fl_buffer_kind stack_kind = {"stack", release_stack};

static fl_status new_run(fl_call *call) {
    const fl_list_form form = {((const fl_new_list_params *)call->params)->type,
                               .max_length = fl_tensor_int(call->inputs[0], 0)};
    fl_buffer *stack = fl_buffer_create(call->pool, sizeof(fl_buffer *), &stack_kind);
    fl_list *list;
    fl_status status =
        stack ? fl_list_create(call->pool, fl_buffer_data(stack), &form, 0, &list) : FL_NO_MEMORY;
    if (status == FL_OK) {
        status = fl_resources_add_transient(call->resources, stack, call->outputs[0]->data);
    }
    fl_buffer_release(stack);
    return status;
}

static fl_status open_stack(fl_call *call, fl_buffer ***handle) {
    int64_t id;
    void *contents;
    FL_TRY(fl_tensor_scalar(call->error, call->inputs[HANDLE], &id));
    FL_TRY(fl_resources_get_transient(call->resources, &stack_kind, id, &contents));
    *handle = contents;
    return **handle ? FL_OK : FL_FAIL(call->error, "the stack has been closed");
}

static fl_status push_item(fl_call *call, fl_tensor *item) {
    fl_buffer **handle;
    const fl_list *old;
    FL_TRY(open_stack(call, &handle));
    FL_TRY(fl_open_list_of(call->error, *handle, item->type, &old));
    if ((int64_t)old->length == old->form.max_length) {
        return FL_FAIL(call->error, "the stack overflowed its size of %zu", old->length);
    }
    fl_list *list;
    FL_TRY(fl_list_edit(handle, old->length + 1, &list));
    FL_TRY(fl_item_keep(call->pool, &list->items[list->length - 1], item));
    return fl_call_forward(call, 0, item);
}

static fl_status push_run(fl_call *call) {
    return fl_call_with_item(call, VALUE, push_item);
}

static fl_status pop_run(fl_call *call) {
    fl_buffer **handle;
    FL_TRY(open_stack(call, &handle));
    fl_list *list = fl_buffer_data(*handle);
    if (list->length == 0) {
        return FL_FAIL(call->error, "the stack is empty");
    }
    FL_TRY(fl_call_forward(call, 0, &list->items[list->length - 1]));
    return fl_list_edit(handle, list->length - 1, &list);
}

static fl_status close_run(fl_call *call) {
    fl_buffer **handle;
    FL_TRY(open_stack(call, &handle));
    fl_buffer_release(*handle);
    *handle = NULL;
    return FL_OK;
}

const fl_op fl_op_stack_new = {
    .inputs = FL_OPERANDS({"max_size", FL_TYPE(Int32), 0, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"handle", FL_TYPE(Resource)}),
    .flags = FL_OP_STATEFUL,
    .params_size = sizeof(fl_new_list_params),
    .shape = fl_shape_scalar,
    .run = new_run,
};

const fl_op fl_op_stack_push = {
    .inputs = FL_OPERANDS({"handle", FL_TYPE(Resource)}, {"elem", FL_TYPES_MOVABLE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_MOVABLE}),
    .flags = FL_OP_STATEFUL | FL_OP_PROVIDES_OUTPUTS,
    .run = push_run,
};

const fl_op fl_op_stack_pop = {
    .inputs = FL_OPERANDS({"handle", FL_TYPE(Resource)}),
    .outputs = FL_OPERANDS({"elem", FL_TYPES_MOVABLE}),
    .flags = FL_OP_STATEFUL | FL_OP_PROVIDES_OUTPUTS,
    .run = pop_run,
};

const fl_op fl_op_stack_close = {
    .inputs = FL_OPERANDS({"handle", FL_TYPE(Resource)}),
    .flags = FL_OP_STATEFUL,
    .run = close_run,
};
