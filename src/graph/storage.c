#include "graph/storage.h"

#include <stdlib.h>

#include "graph/arrays.h"
#include "values/foreign_handles.h"

static fl_error *error_of(const fl_graph *graph) {
    return graph->module->memory->error;
}

static const char *name_of(const fl_graph *graph, int index) {
    return graph->extras[index].declared.name;
}

static bool in_own_storage(const TfLiteTensor *tensor) {
    return tensor->allocation_type == kTfLiteArenaRw ||
           tensor->allocation_type == kTfLiteArenaRwPersistent;
}

bool fl_public_realloc(TfLiteTensor *tensor, size_t bytes) {
    if (!tensor->data.data || bytes != tensor->bytes) {
        void *block =
            bytes <= FL_MAX_BYTES ? realloc(tensor->data.data, bytes + FL_SPARE_BYTES) : NULL;
        if (!block) {
            return false;
        }
        tensor->data.data = block;
        tensor->bytes = bytes;
    }
    return true;
}

void fl_public_free(TfLiteTensor *tensor) {
    if (fl_public_owns_block(tensor)) {
        free(tensor->data.data);
    }
    free(tensor->dims);
    free((void *)tensor->dims_signature);
    fl_quantization_free(tensor->quantization);
    fl_sparsity_free(tensor->sparsity);
    tensor->data.data = NULL;
    tensor->dims_signature = tensor->dims = NULL;
    tensor->quantization = (TfLiteQuantization){kTfLiteNoQuantization};
    tensor->sparsity = NULL;
}

static fl_status set_dims(fl_memory *memory, TfLiteTensor *tensor, const fl_shape *shape) {
    if (!tensor->dims || tensor->dims->size != shape->rank) {
        TfLiteIntArray *dims = fl_alloc_public(memory, 1 + (size_t)shape->rank, sizeof(int));
        if (!dims) {
            return FL_NO_MEMORY;
        }
        dims->size = shape->rank;
        free(tensor->dims);
        tensor->dims = dims;
    }
    memcpy(tensor->dims->data, shape->dims, (size_t)shape->rank * sizeof(int));
    return FL_OK;
}

fl_status fl_public_set_shape(fl_graph *graph, int index, const fl_shape *shape) {
    TfLiteTensor *tensor = &graph->context.tensors[index];
    const TfLiteType type = tensor->type;
    size_t bytes;
    FL_TRY(fl_tensor_size(error_of(graph), type, shape, &bytes));
    FL_TRY(set_dims(graph->module->memory, tensor, shape));
    const bool sized_by_contents = type == kTfLiteString || type == kTfLiteVariant ||
                                   (type == kTfLiteResource && tensor->delegate);
    if (sized_by_contents || bytes == tensor->bytes) {
        return FL_OK;
    }
    if (fl_public_owns_block(tensor)) {
        free(tensor->data.data);
    }
    tensor->data.data = NULL;
    tensor->bytes = bytes;
    return FL_OK;
}

fl_status fl_public_get_shape(const fl_graph *graph, int index, fl_shape *shape) {
    const TfLiteIntArray *dims = graph->context.tensors[index].dims;
    if (!dims) {
        return FL_FAIL(error_of(graph), "tensor '%s' has no shape", name_of(graph, index));
    }
    const fl_status status = fl_shape_from_ints(error_of(graph), dims->data, dims->size, shape);
    if (status != FL_OK) {
        fl_error_locate(error_of(graph), "tensor '%s'", name_of(graph, index));
    }
    return status;
}

bool fl_public_has_shape(const fl_graph *graph, int index, const fl_shape *shape) {
    const TfLiteIntArray *dims = graph->context.tensors[index].dims;
    bool same = dims && dims->size == shape->rank;
    for (int axis = 0; same && axis < shape->rank; axis++) {
        same = dims->data[axis] == shape->dims[axis];
    }
    return same;
}

static fl_status allocate_own(fl_memory *memory, TfLiteTensor *tensor, fl_tensor_extra *extra) {
    // A buffer is kept while it is at least half used, so varying shapes seldom allocate.
    if (!extra->storage || tensor->bytes > extra->storage_bytes ||
        tensor->bytes < extra->storage_bytes / 2) {
        fl_free(memory, extra->storage);
        extra->storage = fl_alloc_data(memory, fl_size_add(tensor->bytes, FL_SPARE_BYTES));
        extra->storage_bytes = tensor->bytes;
        if (!extra->storage) {
            return FL_NO_MEMORY;
        }
    }
    tensor->data.data = memset(extra->storage, 0, tensor->bytes + FL_SPARE_BYTES);
    return FL_OK;
}

// A client may replace the block of a dynamic tensor, so it counts at the size that we last gave
// it.
static fl_status count_block(fl_memory *memory, fl_tensor_extra *extra, size_t bytes) {
    if (bytes > extra->block_bytes) {
        FL_TRY(fl_memory_count(memory, bytes - extra->block_bytes));
    } else {
        memory->used -= extra->block_bytes - bytes;
    }
    extra->block_bytes = bytes;
    return FL_OK;
}

static fl_status resize_block(fl_graph *graph, int index, size_t bytes) {
    FL_TRY(count_block(graph->module->memory, &graph->extras[index], bytes));
    if (!fl_public_realloc(&graph->context.tensors[index], bytes)) {
        fl_error_set(error_of(graph), "out of memory for tensor '%s'", name_of(graph, index));
        return FL_NO_MEMORY;
    }
    return FL_OK;
}

fl_status fl_public_allocate(fl_graph *graph, int index) {
    TfLiteTensor *tensor = &graph->context.tensors[index];
    fl_tensor_extra *extra = &graph->extras[index];
    if (tensor->allocation_type == kTfLiteCustom) {
        if (tensor->bytes > extra->custom.bytes) {
            return FL_FAIL(error_of(graph), "tensor '%s' needs %zu bytes, but its buffer has %zu",
                           name_of(graph, index), tensor->bytes, extra->custom.bytes);
        }
        tensor->data.data = extra->custom.data;
    }
    if (tensor->data.data) {
        return FL_OK;
    }
    if (fl_public_owns_block(tensor)) {
        FL_TRY(resize_block(graph, index, tensor->bytes));
        memset(tensor->data.data, 0, tensor->bytes + FL_SPARE_BYTES);
        return FL_OK;
    }
    return allocate_own(graph->module->memory, tensor, extra);
}

// Takes back the memory that fl_public_allocate gave.
static void withdraw(fl_graph *graph, int index) {
    TfLiteTensor *tensor = &graph->context.tensors[index];
    if (in_own_storage(tensor)) {
        fl_free(graph->module->memory, graph->extras[index].storage);
        graph->extras[index].storage = NULL;
        tensor->data.data = NULL;
    }
}

fl_status fl_public_adopt(fl_graph *graph, int index, void *data, size_t bytes) {
    TfLiteTensor *tensor = &graph->context.tensors[index];
    if (!in_own_storage(tensor) && tensor->allocation_type != kTfLiteCustom) {
        return FL_FAIL(error_of(graph), "tensor '%s' is constant or has no fixed size",
                       name_of(graph, index));
    }
    if (!data || (uintptr_t)data % fl_type_alignment(tensor->type) != 0) {
        return FL_FAIL(error_of(graph), "the buffer for tensor '%s' is NULL or not aligned for %s",
                       name_of(graph, index), fl_type_name(tensor->type));
    }
    withdraw(graph, index);
    graph->extras[index].custom = (TfLiteCustomAllocation){data, bytes};
    tensor->allocation_type = kTfLiteCustom;
    tensor->data.data = tensor->bytes <= bytes ? data : NULL;
    return FL_OK;
}

void fl_public_give_back(fl_graph *graph, int index) {
    TfLiteTensor *tensor = &graph->context.tensors[index];
    if (tensor->allocation_type == kTfLiteCustom) {
        tensor->allocation_type = tensor->is_variable ? kTfLiteArenaRwPersistent : kTfLiteArenaRw;
        tensor->data.data = NULL;
        graph->extras[index].custom = (TfLiteCustomAllocation){0};
    }
}

static fl_status check_data(fl_error *error, const TfLiteTensor *source, fl_tensor *tensor) {
    FL_TRY(fl_tensor_size(error, tensor->type, &tensor->shape, &tensor->bytes));
    if (source->type != tensor->type) {
        return FL_FAIL(error, "its type was changed to %s", fl_type_name(source->type));
    }
    if (!source->data.data || (uintptr_t)source->data.data % fl_type_alignment(tensor->type)) {
        return FL_FAIL(error, "its data is NULL or misaligned");
    }
    if (tensor->type == kTfLiteString) {
        tensor->bytes = source->bytes;
        return fl_strings_check(error, source->data.data, source->bytes, fl_tensor_count(tensor));
    }
    if (source->bytes < tensor->bytes) {
        return FL_FAIL(error, "it has %zu bytes, but needs %zu", source->bytes, tensor->bytes);
    }
    return FL_OK;
}

fl_status fl_public_borrow(const fl_graph *graph, int index, fl_tensor *tensor) {
    const TfLiteTensor *source = &graph->context.tensors[index];
    FL_TRY(fl_public_get_shape(graph, index, &tensor->shape));
    if (check_data(error_of(graph), source, tensor) != FL_OK) {
        fl_error_locate(error_of(graph), "tensor %s", fl_tensor_text(tensor).text);
        return FL_INVALID;
    }
    tensor->data = source->data.data;
    return FL_OK;
}

fl_status fl_public_assign(fl_graph *graph, int index, const fl_tensor *tensor) {
    TfLiteTensor *target = &graph->context.tensors[index];
    FL_TRY(fl_public_set_shape(graph, index, &tensor->shape));
    const bool is_variant = tensor->type == kTfLiteVariant;
    const size_t bytes = is_variant ? fl_foreign_handles_size(tensor) : tensor->bytes;
    FL_TRY(fl_public_owns_block(target) ? resize_block(graph, index, bytes) : FL_OK);
    target->bytes = bytes;
    FL_TRY(fl_public_allocate(graph, index));
    if (!is_variant) {
        memmove(target->data.data, tensor->data, bytes);
    } else if (bytes > 0) {
        fl_foreign_handles_unwrap(tensor, target->data.data);
    }
    return FL_OK;
}

bool fl_public_holds_string(const TfLiteTensor *tensor, fl_string text) {
    if (tensor->type != kTfLiteString || !tensor->data.data || tensor->bytes < sizeof(uint32_t)) {
        return false;
    }
    const size_t count = (size_t)fl_read_unsigned(tensor->data.data, sizeof(uint32_t));
    fl_error ignored;
    if (fl_strings_check(&ignored, tensor->data.data, tensor->bytes, count) != FL_OK) {
        return false;
    }
    const fl_tensor strings = {tensor->data.data};
    size_t index = 0;
    while (index < count && !fl_string_equal(fl_strings_get(&strings, index), text)) {
        index++;
    }
    return index < count;
}

void fl_public_reset(fl_graph *graph, int index) {
    TfLiteTensor *tensor = &graph->context.tensors[index];
    if (tensor->data.data) {
        const int zero = tensor->type == kTfLiteInt8 ? tensor->params.zero_point : 0;
        memset(tensor->data.data, zero, tensor->bytes);
    }
}
