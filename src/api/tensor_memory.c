// The functions of common.h that allocate, copy and free the parts of a tensor.

#include "api/handles.h"
#include "graph/storage.h"

static bool is_usable(const TfLiteAllocator *allocator) {
    return allocator && allocator->allocate && allocator->deallocate;
}

void TfLiteTensorDataFreeWithAllocator(TfLiteTensor *tensor, TfLiteAllocator *allocator) {
    if (!tensor || !tensor->data.data) {
        return;
    }
    if (fl_public_owns_block(tensor) && is_usable(allocator)) {
        allocator->deallocate(allocator->data, tensor->data.data, tensor->bytes + FL_SPARE_BYTES,
                              _Alignof(max_align_t));
    } else if (fl_public_owns_block(tensor)) {
        free(tensor->data.data);
    }
    tensor->data.data = NULL;
}

void TfLiteTensorDataFree(TfLiteTensor *tensor) {
    TfLiteTensorDataFreeWithAllocator(tensor, NULL);
}

static bool reallocate(TfLiteTensor *tensor, size_t bytes, TfLiteAllocator *allocator) {
    void *block =
        bytes > FL_MAX_BYTES
            ? NULL
            : allocator->allocate(allocator->data, bytes + FL_SPARE_BYTES, _Alignof(max_align_t));
    if (!block) {
        return false;
    }
    if (tensor->data.data) {
        memcpy(block, tensor->data.data, fl_min_size(bytes, tensor->bytes));
    }
    TfLiteTensorDataFreeWithAllocator(tensor, allocator);
    tensor->data.data = block;
    tensor->bytes = bytes;
    return true;
}

// As in TFLite, a tensor of fixed size is left as it is.
TfLiteStatus TfLiteTensorReallocWithAllocator(size_t num_bytes, TfLiteTensor *tensor,
                                              TfLiteAllocator *allocator) {
    if (FL_IS_NULL(NULL, tensor)) {
        return kTfLiteError;
    }
    if (!fl_public_owns_block(tensor)) {
        return kTfLiteOk;
    }
    const bool resized = is_usable(allocator) ? reallocate(tensor, num_bytes, allocator)
                                              : fl_public_realloc(tensor, num_bytes);
    return resized ? kTfLiteOk : fl_refuse_tensor(tensor, "cannot grow: out of memory");
}

TfLiteStatus TfLiteTensorRealloc(size_t num_bytes, TfLiteTensor *tensor) {
    return TfLiteTensorReallocWithAllocator(num_bytes, tensor, NULL);
}

// The data is always kept, so that a failure loses nothing.
TfLiteStatus TfLiteTensorResizeMaybeCopyWithAllocator(size_t num_bytes, TfLiteTensor *tensor,
                                                      bool preserve_data,
                                                      TfLiteAllocator *allocator) {
    (void)preserve_data;
    return TfLiteTensorReallocWithAllocator(num_bytes, tensor, allocator);
}

TfLiteStatus TfLiteTensorResizeMaybeCopy(size_t num_bytes, TfLiteTensor *tensor,
                                         bool preserve_data) {
    return TfLiteTensorResizeMaybeCopyWithAllocator(num_bytes, tensor, preserve_data, NULL);
}

void TfLiteTensorFree(TfLiteTensor *tensor) {
    if (tensor) {
        fl_public_free(tensor);
    }
}

void TfLiteTensorReset(TfLiteType type, const char *name, TfLiteIntArray *dims,
                       TfLiteQuantizationParams quantization, char *buffer, size_t size,
                       TfLiteAllocationType allocation_type, const void *allocation,
                       bool is_variable, TfLiteTensor *tensor) {
    (void)allocation;
    if (FL_IS_NULL(NULL, tensor)) {
        return;
    }
    fl_public_free(tensor);
    tensor->type = type;
    tensor->name = name;
    tensor->dims = dims;
    tensor->params = quantization;
    tensor->data.raw = buffer;
    tensor->bytes = size;
    tensor->allocation_type = allocation_type;
    tensor->is_variable = is_variable;
}

TfLiteStatus TfLiteTensorCopy(const TfLiteTensor *source, TfLiteTensor *target) {
    if (!source || !target || source == target) {
        return kTfLiteOk;
    }
    TF_LITE_ENSURE_STATUS(TfLiteTensorCopyFromBuffer(target, source->data.data, source->bytes));
    TfLiteIntArray *dims = TfLiteIntArrayCopy(source->dims);
    if (source->dims && !dims) {
        return fl_refuse_tensor(target, "cannot take a shape: out of memory");
    }
    free(target->dims);
    target->dims = dims;
    target->type = source->type;
    target->delegate = source->delegate;
    target->buffer_handle = source->buffer_handle;
    target->data_is_stale = source->data_is_stale;
    return kTfLiteOk;
}

// NULL stays NULL. A failure clears `*whole`, and the cloning goes on so that all can be freed.
static void *clone_block(const void *block, size_t bytes, size_t spare, bool *whole) {
    void *copy = block ? malloc(fl_size_add(bytes, spare)) : NULL;
    *whole &= copy || !block;
    return copy ? memcpy(copy, block, bytes) : NULL;
}

// Of ints or of floats.
static void *clone_array(const void *array, bool *whole) {
    const size_t bytes = array ? TfLiteIntArrayGetSizeInBytes(*(const int *)array) : 0;
    return clone_block(array, bytes, 0, whole);
}

static void *clone_quantization(TfLiteQuantization source, bool *whole) {
    if (source.type == kTfLiteAffineQuantization) {
        TfLiteAffineQuantization *copy = clone_block(source.params, sizeof *copy, 0, whole);
        if (copy) {
            copy->scale = clone_array(copy->scale, whole);
            copy->zero_point = clone_array(copy->zero_point, whole);
        }
        return copy;
    }
    if (source.type == kTfLiteMultiAxisQuantization) {
        TfLiteMultiAxisQuantization *copy = clone_block(source.params, sizeof *copy, 0, whole);
        if (copy) {
            copy->quantized_dimensions = clone_array(copy->quantized_dimensions, whole);
        }
        return copy;
    }
    if (source.type == kTfLiteBlockwiseQuantizationV2) {
        TfLiteBlockwiseQuantizationV2 *copy = clone_block(source.params, sizeof *copy, 0, whole);
        if (copy) {
            copy->block_shape = clone_array(copy->block_shape, whole);
        }
        return copy;
    }
    const void *blockwise = source.type == kTfLiteBlockwiseQuantization ? source.params : NULL;
    return clone_block(blockwise, sizeof(TfLiteBlockwiseQuantization), 0, whole);
}

static TfLiteSparsity *clone_sparsity(const TfLiteSparsity *source, bool *whole) {
    TfLiteSparsity *copy = clone_block(source, sizeof *copy, 0, whole);
    if (!copy) {
        return NULL;
    }
    copy->traversal_order = clone_array(source->traversal_order, whole);
    copy->block_map = clone_array(source->block_map, whole);
    const size_t bytes = (size_t)source->dim_metadata_size * sizeof(TfLiteDimensionMetadata);
    copy->dim_metadata = clone_block(source->dim_metadata, bytes, 0, whole);
    copy->dim_metadata_size = copy->dim_metadata ? source->dim_metadata_size : 0;
    for (int i = 0; i < copy->dim_metadata_size; i++) {
        TfLiteDimensionMetadata *dim = &copy->dim_metadata[i];
        dim->array_segments = clone_array(dim->array_segments, whole);
        dim->array_indices = clone_array(dim->array_indices, whole);
    }
    return copy;
}

TfLiteTensor TfLiteTensorClone(TfLiteTensor source) {
    bool whole = true;
    TfLiteTensor copy = source;
    copy.allocation = NULL;  // It may outlive the interpreter.
    if (fl_public_owns_block(&source)) {
        copy.data.data = clone_block(source.data.data, source.bytes, FL_SPARE_BYTES, &whole);
    }
    copy.dims = clone_array(source.dims, &whole);
    copy.dims_signature = clone_array(source.dims_signature, &whole);
    copy.quantization.params = clone_quantization(source.quantization, &whole);
    copy.sparsity = clone_sparsity(source.sparsity, &whole);
    if (!whole) {
        fl_public_free(&copy);
        return (TfLiteTensor){0};
    }
    return copy;
}
