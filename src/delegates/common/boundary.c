#include "delegates/common/boundary.h"

#include "delegates/common/delegate.h"
#include "graph/arrays.h"

static const char *name_of(const TfLiteTensor *tensor) {
    return tensor->name ? tensor->name : "";
}

static bool holds_ids(TfLiteType type) {
    return type == kTfLiteVariant || type == kTfLiteResource;
}

static size_t host_bytes(const fl_tensor *value) {
    return value->type == kTfLiteVariant ? fl_tensor_count(value) * sizeof(fl_handle)
                                         : value->bytes;
}

fl_status fl_host_shape(fl_error *error, const TfLiteTensor *tensor, fl_shape *shape) {
    const TfLiteIntArray *dims = tensor->dims;
    return fl_shape_from_ints(error, dims ? dims->data : NULL, dims ? dims->size : 0, shape);
}

static fl_status find_value(const fl_host_graph *graph, TfLiteBufferHandle handle,
                            fl_tensor **value) {
    *value = handle >= 0 && handle < graph->tensor_count ? graph->values[handle] : NULL;
    if (!*value) {
        return FL_FAIL(&graph->session->env.error, "buffer handle %d is unknown", handle);
    }
    return FL_OK;
}

static fl_status find_result(const fl_host_graph *graph, TfLiteBufferHandle handle,
                             fl_tensor **value) {
    FL_TRY(find_value(graph, handle, value));
    if (!(*value)->data) {
        return FL_FAIL(&graph->session->env.error, "buffer handle %d has no value yet", handle);
    }
    return FL_OK;
}

static fl_status import_ids(fl_session *session, const void *ids, fl_tensor *value) {
    FL_TRY(fl_tensor_allocate(&session->pool, value));
    for (size_t i = 0; i < fl_tensor_count(value); i++) {
        if (value->type == kTfLiteVariant) {
            fl_handle handle;
            fl_buffer *element;
            memcpy(&handle, (const char *)ids + i * sizeof handle, sizeof handle);
            FL_TRY(fl_handle_table_get(&session->handles, handle, &element));
            ((fl_buffer **)value->data)[i] = fl_buffer_retain(element);
            continue;
        }
        const int32_t id = ((const int32_t *)ids)[i];
        if ((id & ~FL_RESOURCE_ID_MASK) != FL_RESOURCE_TAG) {
            return FL_FAIL(&session->env.error,
                           "it holds a resource that this delegate did not make");
        }
        ((int32_t *)value->data)[i] = id & FL_RESOURCE_ID_MASK;
    }
    return FL_OK;
}

static fl_status import_data(fl_session *session, const TfLiteTensor *tensor, fl_tensor *value) {
    static const max_align_t nothing;
    fl_error *error = &session->env.error;
    if (tensor->type != value->type) {
        return FL_FAIL(error, "it is %s, but must be %s", fl_type_name(tensor->type),
                       fl_type_name(value->type));
    }
    FL_TRY(fl_host_shape(error, tensor, &value->shape));
    FL_TRY(fl_tensor_size(error, value->type, &value->shape, &value->bytes));
    const void *data = tensor->data.data ? tensor->data.data : &nothing;
    const size_t bytes = tensor->data.data ? tensor->bytes : 0;
    if (value->type == kTfLiteString) {
        FL_TRY(fl_strings_check(error, data, bytes, fl_tensor_count(value)));
        value->bytes = bytes;
    }
    if (bytes < host_bytes(value) || (uintptr_t)data % fl_type_alignment(value->type) != 0) {
        return FL_FAIL(error, "it has %zu bytes, but needs %zu that are aligned", bytes,
                       host_bytes(value));
    }
    if (holds_ids(value->type)) {
        return import_ids(session, data, value);
    }
    value->data = (void *)data;
    return FL_OK;
}

// The host reads a stale tensor back first, unless it is this delegate's own.
static fl_status import(const fl_host_graph *graph, const TfLiteTensor *tensor, fl_tensor *value) {
    if (!tensor->data_is_stale) {
        return import_data(graph->session, tensor, value);
    }
    fl_tensor *result;
    FL_TRY(find_result(graph, tensor->buffer_handle, &result));
    if (result->type != value->type) {
        return FL_FAIL(&graph->session->env.error, "its buffer handle is for another type");
    }
    fl_tensor_alias(value, result);
    return FL_OK;
}

fl_status fl_import_tensor(const fl_host_graph *graph, const TfLiteTensor *tensor,
                           fl_tensor *value) {
    const fl_status status = import(graph, tensor, value);
    if (status != FL_OK) {
        fl_tensor_release(value);
        fl_error_locate(&graph->session->env.error, "tensor '%s'", name_of(tensor));
    }
    return status;
}

// A tensor that lives in the caller's buffer stays there.
static void make_dynamic(TfLiteTensor *tensor) {
    if (tensor->allocation_type == kTfLiteArenaRw) {
        tensor->allocation_type = kTfLiteDynamic;
        tensor->data.data = NULL;
    }
}

static fl_status resize(const fl_host_graph *graph, TfLiteTensor *tensor, const fl_shape *shape) {
    fl_env *env = &graph->session->env;
    TfLiteIntArray *dims = fl_int_array_create(&env->memory, shape->dims, (size_t)shape->rank);
    if (!dims) {
        return FL_NO_MEMORY;
    }
    if (graph->context->ResizeTensor(graph->context, tensor, dims) != kTfLiteOk) {
        return FL_FAIL(&env->error, "the host could not resize tensor '%s' to %s", name_of(tensor),
                       fl_shape_text(shape).text);
    }
    return FL_OK;
}

fl_status fl_announce_tensor(const fl_host_graph *graph, int index, const fl_shape *shape) {
    TfLiteTensor *tensor = &graph->context->tensors[index];
    if (!fl_shape_is_known(shape) || tensor->type == kTfLiteString || holds_ids(tensor->type)) {
        make_dynamic(tensor);
    }
    return tensor->allocation_type == kTfLiteDynamic || !fl_shape_is_known(shape)
               ? FL_OK
               : resize(graph, tensor, shape);
}

// ResizeTensor sizes no strings and no ids, and a plug-in cannot count on the host to export
// anything that does. It does size bytes.
static fl_status resize_as_bytes(const fl_host_graph *graph, TfLiteTensor *tensor, size_t bytes) {
    const TfLiteType type = tensor->type;
    fl_shape shape = {0};
    FL_TRY(fl_shape_append(&graph->session->env.error, &shape, (int64_t)bytes));
    tensor->type = kTfLiteUInt8;
    const fl_status status = resize(graph, tensor, &shape);
    tensor->type = type;
    return status;
}

static fl_status make_room(const fl_host_graph *graph, TfLiteTensor *tensor,
                           const fl_tensor *value) {
    fl_error *error = &graph->session->env.error;
    const size_t bytes = host_bytes(value);
    fl_shape shape;
    FL_TRY(fl_host_shape(error, tensor, &shape));
    if (fl_shape_equal(&shape, &value->shape) && tensor->bytes == bytes &&
        (tensor->data.data || bytes == 0)) {
        return FL_OK;
    }
    make_dynamic(tensor);
    if (tensor->allocation_type != kTfLiteDynamic) {
        return FL_FAIL(error, "the result %s does not fit the buffer that it was given",
                       fl_tensor_text(value).text);
    }
    if (value->type == kTfLiteString || holds_ids(value->type)) {
        FL_TRY(resize_as_bytes(graph, tensor, bytes));
    }
    return resize(graph, tensor, &value->shape);
}

static fl_status export_ids(fl_session *session, const fl_tensor *value, void *ids) {
    for (size_t i = 0; i < fl_tensor_count(value); i++) {
        if (value->type == kTfLiteVariant) {
            FL_TRY(fl_handle_table_add(&session->handles, ((fl_buffer **)value->data)[i],
                                       (fl_handle *)ids + i));
        } else {
            ((int32_t *)ids)[i] =
                FL_RESOURCE_TAG | (((const int32_t *)value->data)[i] & FL_RESOURCE_ID_MASK);
        }
    }
    return FL_OK;
}

fl_status fl_export_tensor(const fl_host_graph *graph, int index, TfLiteDelegate *delegate) {
    TfLiteTensor *tensor = &graph->context->tensors[index];
    fl_tensor *value = graph->values[index];
    FL_TRY(make_room(graph, tensor, value));
    if (holds_ids(value->type)) {
        const fl_status status = export_ids(graph->session, value, tensor->data.data);
        if (value->type == kTfLiteVariant) {
            fl_tensor_release(value);
        }
        return status;
    }
    tensor->delegate = delegate;
    tensor->buffer_handle = index;
    tensor->data_is_stale = value->bytes > 0;
    return FL_OK;
}

static fl_status copy_from_handle(const fl_host_graph *graph, TfLiteBufferHandle handle,
                                  TfLiteTensor *tensor) {
    fl_tensor *value;
    FL_TRY(find_result(graph, handle, &value));
    const size_t room = tensor->data.data ? tensor->bytes : 0;
    if (room != value->bytes || tensor->type != value->type) {
        return FL_FAIL(&graph->session->env.error,
                       "tensor '%s' has %zu bytes of %s, but buffer handle %d has %zu of %s",
                       name_of(tensor), room, fl_type_name(tensor->type), handle, value->bytes,
                       fl_type_name(value->type));
    }
    if (room > 0) {
        memcpy(tensor->data.data, value->data, room);
    }
    return FL_OK;
}

static fl_status copy_to_handle(const fl_host_graph *graph, TfLiteBufferHandle handle,
                                TfLiteTensor *tensor) {
    fl_tensor *value;
    FL_TRY(find_value(graph, handle, &value));
    if (holds_ids(value->type) ||
        (value->data && value->type != kTfLiteString && value->bytes != tensor->bytes)) {
        return FL_FAIL(&graph->session->env.error,
                       "tensor '%s' has %zu bytes, but buffer handle %d holds %s", name_of(tensor),
                       tensor->bytes, handle, fl_tensor_text(value).text);
    }
    fl_tensor source = {.type = value->type};
    FL_TRY(import_data(graph->session, tensor, &source));
    fl_tensor_release(value);
    return fl_tensor_retain(&graph->session->pool, value, &source);
}

static TfLiteStatus copy(TfLiteContext *context, TfLiteBufferHandle handle, TfLiteTensor *tensor,
                         fl_status (*direction)(const fl_host_graph *, TfLiteBufferHandle,
                                                TfLiteTensor *)) {
    const fl_host_graph *graph = fl_session_find(context);
    if (!graph) {
        context->ReportError(context, "buffer handle %d is unknown", handle);
        return kTfLiteError;
    }
    return fl_session_result(graph->session, context, direction(graph, handle, tensor));
}

TfLiteStatus fl_flex_copy_from_handle(TfLiteContext *context, TfLiteDelegate *delegate,
                                      TfLiteBufferHandle handle, TfLiteTensor *tensor) {
    (void)delegate;
    return copy(context, handle, tensor, copy_from_handle);
}

TfLiteStatus fl_flex_copy_to_handle(TfLiteContext *context, TfLiteDelegate *delegate,
                                    TfLiteBufferHandle handle, TfLiteTensor *tensor) {
    (void)delegate;
    return copy(context, handle, tensor, copy_to_handle);
}

// A handle owns nothing: its value lasts as long as the kernel that makes it.
void fl_flex_free_handle(TfLiteContext *context, TfLiteDelegate *delegate,
                         TfLiteBufferHandle *handle) {
    (void)context;
    (void)delegate;
    *handle = kTfLiteNullBufferHandle;
}
