#include "ops/lists/handles.h"

#include <inttypes.h>

fl_status fl_open_list_of(fl_error *error, fl_buffer *handle, TfLiteType type,
                          const fl_list **list) {
    FL_TRY(fl_list_open(error, handle, list));
    if ((*list)->form.type != type) {
        return FL_FAIL(error, "the list holds %s, not %s", fl_type_name((*list)->form.type),
                       fl_type_name(type));
    }
    return FL_OK;
}

fl_status fl_call_list(fl_call *call, TfLiteType type, const fl_list **list) {
    return fl_open_list_of(call->error, *fl_handles(call->inputs[0]), type, list);
}

fl_status fl_call_take_handles(fl_call *call) {
    FL_TRY(fl_call_forward(call, 0, call->inputs[0]));
    fl_call_drop_input(call, 0);
    return fl_tensor_unshare(call->pool, call->outputs[0]);
}

fl_status fl_call_edit_list(fl_call *call, size_t length, fl_list **list) {
    FL_TRY(fl_call_take_handles(call));
    return fl_list_edit(fl_handles(call->outputs[0]), length, list);
}

fl_status fl_call_with_item(fl_call *call, int index, fl_status (*use)(fl_call *, fl_tensor *)) {
    fl_tensor item = {0};
    FL_TRY(fl_item_keep(call->pool, &item, call->inputs[index]));
    const fl_status status = use(call, &item);
    fl_tensor_release(&item);
    return status;
}

fl_status fl_known_item_shape(fl_error *error, const fl_list *list, const fl_tensor *item_shape,
                              fl_shape *shape) {
    FL_TRY(fl_partial_shape_read(error, item_shape, shape));
    return fl_partial_shape_merge(error, shape, &list->form.shape);
}

fl_status fl_check_item_shape_complete(fl_error *error, const fl_shape *shape) {
    if (!fl_partial_shape_is_complete(shape)) {
        return FL_FAIL(error, "the element shape %s is not fully defined, and no item tells it",
                       fl_shape_text(shape).text);
    }
    return FL_OK;
}

fl_status fl_check_item_index(fl_error *error, int64_t index, size_t length) {
    if (index < 0 || (uint64_t)index >= length) {
        return FL_FAIL(error, "index %" PRId64 " is out of range for a list of %zu items", index,
                       length);
    }
    return FL_OK;
}

fl_status fl_read_list_length(fl_error *error, const fl_tensor *tensor, size_t *length) {
    int64_t value;
    FL_TRY(fl_tensor_scalar(error, tensor, &value));
    if (value < 0) {
        return FL_FAIL(error, "a list cannot have the negative length %" PRId64, value);
    }
    *length = (size_t)value;
    return FL_OK;
}

fl_status fl_scattered_length(fl_call *call, const fl_tensor *rows, const fl_tensor *indices,
                              size_t *length) {
    const size_t count = fl_tensor_count(indices);
    if (count != (size_t)rows->shape.dims[0]) {
        return FL_FAIL(call->error, "it has %zu indices for %d rows", count, rows->shape.dims[0]);
    }
    *length = 0;
    for (size_t i = 0; i < count; i++) {
        const int64_t index = fl_tensor_int(indices, i);
        if (index < 0) {
            return FL_FAIL(call->error, "index %" PRId64 " is negative", index);
        }
        *length = fl_max_size(*length, (size_t)index + 1);
    }
    return FL_OK;
}

fl_status fl_check_split_lengths(fl_call *call, const fl_tensor *lengths, int32_t total) {
    int64_t sum = 0;
    for (size_t i = 0; i < fl_tensor_count(lengths); i++) {
        const int64_t length = fl_tensor_int(lengths, i);
        if (length < 0 || length > total) {
            return FL_FAIL(call->error, "length %" PRId64 " is not from 0 to the %d rows", length,
                           total);
        }
        sum += length;
    }
    if (sum != total) {
        return FL_FAIL(call->error, "the lengths add up to %" PRId64 ", but there are %d rows", sum,
                       total);
    }
    return FL_OK;
}

fl_status fl_call_join(fl_call *call, const fl_selection *items, const fl_shape *shape) {
    FL_TRY(fl_call_allocate(call, 0, shape));
    return fl_items_join(call->pool, items, call->outputs[0]);
}
