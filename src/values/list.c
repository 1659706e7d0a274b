#include "values/list.h"

#include <inttypes.h>

#include "values/strings.h"

static void release_items(fl_list *list, size_t first) {
    for (size_t i = first; i < list->length; i++) {
        fl_tensor_release(&list->items[i]);
    }
}

static void release_list(fl_buffer *buffer) {
    release_items(fl_buffer_data(buffer), 0);
}

static const fl_buffer_kind kinds[] = {
    [FL_HOLDS_LIST] = {"tensor list", release_list},
    [FL_HOLDS_MAP] = {"tensor map", release_list},
    [FL_HOLDS_OPTIONAL] = {"optional", release_list},
    [FL_HOLDS_RAGGED] = {"ragged tensor", release_list},
};

static size_t list_bytes(size_t capacity) {
    return fl_size_add(sizeof(fl_list), fl_size_mul(capacity, sizeof(fl_tensor)));
}

// The room beyond the length holds unset items.
static fl_status allocate(fl_pool *pool, const fl_buffer_kind *kind, const fl_list_form *form,
                          size_t length, size_t capacity, fl_buffer **handle) {
    if (length > INT32_MAX) {
        return FL_FAIL(pool->memory->error, "a list cannot hold %zu items", length);
    }
    *handle = fl_buffer_create(pool, list_bytes(capacity), kind);
    if (!*handle) {
        return FL_NO_MEMORY;
    }
    fl_list *list = fl_buffer_data(*handle);
    list->form = *form;
    list->length = length;
    return FL_OK;
}

fl_status fl_list_create(fl_pool *pool, fl_buffer **handle, const fl_list_form *form, size_t length,
                         fl_list **list) {
    FL_TRY(allocate(pool, &kinds[FL_HOLDS_LIST], form, length, length, handle));
    *list = fl_buffer_data(*handle);
    return FL_OK;
}

fl_status fl_holder_create(fl_pool *pool, fl_holding holding, fl_buffer **handle, size_t length,
                           fl_list **list) {
    FL_TRY(allocate(pool, &kinds[holding], &(fl_list_form){0}, length, length, handle));
    *list = fl_buffer_data(*handle);
    return FL_OK;
}

fl_status fl_holder_open(fl_error *error, fl_holding holding, fl_buffer *handle,
                         const fl_list **list) {
    if (!handle || handle->kind != &kinds[holding]) {
        return FL_FAIL(error, "the variant holds no %s", kinds[holding].name);
    }
    *list = fl_buffer_data(handle);
    return FL_OK;
}

fl_status fl_list_open(fl_error *error, fl_buffer *handle, const fl_list **list) {
    return fl_holder_open(error, FL_HOLDS_LIST, handle, list);
}

static fl_status replace_with_copy(fl_buffer **handle, size_t length, size_t capacity) {
    const fl_list *original = fl_buffer_data(*handle);
    fl_buffer *buffer;
    FL_TRY(allocate((*handle)->pool, (*handle)->kind, &original->form, length, capacity, &buffer));
    fl_list *copy = fl_buffer_data(buffer);
    for (size_t i = 0; i < fl_min_size(length, original->length); i++) {
        copy->items[i] = original->items[i];
        fl_buffer_retain(copy->items[i].owner);
    }
    fl_buffer_release(*handle);
    *handle = buffer;
    return FL_OK;
}

fl_status fl_list_edit(fl_buffer **handle, size_t length, fl_list **list) {
    fl_list *original = fl_buffer_data(*handle);
    if (fl_buffer_is_shared(*handle)) {
        FL_TRY(replace_with_copy(handle, length, length));
    } else if (list_bytes(length) > (*handle)->bytes || length > INT32_MAX) {
        FL_TRY(replace_with_copy(handle, length, fl_max_size(length, 2 * original->length)));
    } else {
        release_items(original, length);
        original->length = length;
    }
    *list = fl_buffer_data(*handle);
    return FL_OK;
}

fl_status fl_item_keep(fl_pool *pool, fl_tensor *item, const fl_tensor *value) {
    fl_tensor_release(item);
    item->type = value->type;
    item->constancy = value->constancy;
    return fl_tensor_retain(pool, item, value);
}

// Strings cannot share their bytes, since each tensor starts with its own offsets.
static fl_status slice_strings(fl_pool *pool, fl_tensor *item, const fl_tensor *whole,
                               size_t first) {
    const size_t count = fl_tensor_count(item);
    fl_buffer *buffer = fl_buffer_create(pool, fl_size_mul(count, sizeof(fl_string)), NULL);
    if (!buffer) {
        return FL_NO_MEMORY;
    }
    fl_string *strings = fl_buffer_data(buffer);
    for (size_t i = 0; i < count; i++) {
        strings[i] = fl_strings_get(whole, first + i);
    }
    const fl_status status = fl_strings_pack(pool, item, strings);
    fl_buffer_release(buffer);
    return status;
}

fl_status fl_item_slice(fl_pool *pool, fl_tensor *item, const fl_tensor *whole, size_t first,
                        const fl_shape *shape) {
    fl_tensor_release(item);
    *item = (fl_tensor){.type = whole->type, .shape = *shape};
    if (whole->type == kTfLiteString) {
        return slice_strings(pool, item, whole, first);
    }
    const size_t size = fl_type_size(whole->type);
    item->data = (char *)whole->data + first * size;
    item->bytes = fl_shape_count(shape) * size;
    item->owner = fl_buffer_retain(whole->owner);
    item->constancy = whole->constancy;
    return FL_OK;
}

static void copy_cells(void *cells, const fl_tensor *item, size_t count) {
    if (item->type == kTfLiteString) {
        for (size_t i = 0; i < count; i++) {
            ((fl_string *)cells)[i] = fl_strings_get(item, i);
        }
    } else if (item->type == kTfLiteVariant) {
        for (size_t i = 0; i < count; i++) {
            ((fl_buffer **)cells)[i] = fl_buffer_retain(((fl_buffer **)item->data)[i]);
        }
    } else {
        memcpy(cells, item->data, item->bytes);
    }
}

static void fill_cells(char *cells, size_t cell_size, const fl_selection *selection,
                       const fl_tensor *whole) {
    const size_t row_count = fl_shape_span(&whole->shape, 1, whole->shape.rank);
    for (size_t i = 0; i < selection->count; i++) {
        const fl_tensor *item = fl_selected(selection, i);
        const size_t count = row_count * (selection->rows ? (size_t)selection->rows[i] : 1);
        if (item->data) {
            copy_cells(cells, item, count);
        } else {
            memset(cells, 0, count * cell_size);
        }
        cells += count * cell_size;
    }
}

fl_status fl_items_join(fl_pool *pool, const fl_selection *selection, fl_tensor *whole) {
    if (whole->type != kTfLiteString) {
        fill_cells(whole->data, fl_type_size(whole->type), selection, whole);
        return FL_OK;
    }
    fl_buffer *cells =
        fl_buffer_create(pool, fl_size_mul(fl_tensor_count(whole), sizeof(fl_string)), NULL);
    if (!cells) {
        return FL_NO_MEMORY;
    }
    fill_cells(fl_buffer_data(cells), sizeof(fl_string), selection, whole);
    const fl_status status = fl_strings_pack(pool, whole, fl_buffer_data(cells));
    fl_buffer_release(cells);
    return status;
}

fl_status fl_partial_shape_read(fl_error *error, const fl_tensor *tensor, fl_shape *shape) {
    if (tensor->shape.rank == 0) {
        shape->rank = FL_UNKNOWN_RANK;
        if (fl_tensor_int(tensor, 0) != -1) {
            return FL_FAIL(error, "a scalar element shape must be -1, but is %" PRId64,
                           fl_tensor_int(tensor, 0));
        }
        return FL_OK;
    }
    shape->rank = 0;
    for (size_t i = 0; i < fl_tensor_count(tensor); i++) {
        const int64_t dim = fl_tensor_int(tensor, i);
        FL_TRY(fl_shape_append(error, shape, dim == FL_UNKNOWN_DIM ? 0 : dim));
        shape->dims[i] = (int32_t)dim;
    }
    return FL_OK;
}

bool fl_partial_shape_is_complete(const fl_shape *shape) {
    bool complete = fl_shape_is_known(shape);
    for (int axis = 0; axis < shape->rank; axis++) {
        complete &= shape->dims[axis] != FL_UNKNOWN_DIM;
    }
    return complete;
}

fl_status fl_partial_shape_check(fl_error *error, const fl_shape *shape, const fl_shape *other) {
    if (!fl_shape_is_known(shape) || !fl_shape_is_known(other)) {
        return FL_OK;
    }
    bool fits = shape->rank == other->rank;
    for (int axis = 0; fits && axis < shape->rank; axis++) {
        const int32_t a = shape->dims[axis];
        const int32_t b = other->dims[axis];
        fits = a == b || a == FL_UNKNOWN_DIM || b == FL_UNKNOWN_DIM;
    }
    if (!fits) {
        return FL_FAIL(error, "shape %s does not fit the element shape %s",
                       fl_shape_text(other).text, fl_shape_text(shape).text);
    }
    return FL_OK;
}

fl_status fl_partial_shape_merge(fl_error *error, fl_shape *shape, const fl_shape *other) {
    FL_TRY(fl_partial_shape_check(error, shape, other));
    if (!fl_shape_is_known(shape)) {
        *shape = *other;
    }
    for (int axis = 0; axis < other->rank; axis++) {
        if (shape->dims[axis] == FL_UNKNOWN_DIM) {
            shape->dims[axis] = other->dims[axis];
        }
    }
    return FL_OK;
}
