#include "api/handles.h"

TfLiteType TfLiteTensorType(const TfLiteTensor *tensor) {
    return FL_IS_NULL(NULL, tensor) ? kTfLiteNoType : tensor->type;
}

int32_t TfLiteTensorNumDims(const TfLiteTensor *tensor) {
    return FL_IS_NULL(NULL, tensor) || !tensor->dims ? -1 : tensor->dims->size;
}

int32_t TfLiteTensorDim(const TfLiteTensor *tensor, int32_t dim_index) {
    const bool exists = dim_index >= 0 && dim_index < TfLiteTensorNumDims(tensor);
    return exists ? tensor->dims->data[dim_index] : -1;
}

size_t TfLiteTensorByteSize(const TfLiteTensor *tensor) {
    return FL_IS_NULL(NULL, tensor) ? 0 : tensor->bytes;
}

void *TfLiteTensorData(const TfLiteTensor *tensor) {
    return FL_IS_NULL(NULL, tensor) ? NULL : tensor->data.data;
}

const char *TfLiteTensorName(const TfLiteTensor *tensor) {
    return FL_IS_NULL(NULL, tensor) ? NULL : tensor->name;
}

TfLiteQuantizationParams TfLiteTensorQuantizationParams(const TfLiteTensor *tensor) {
    return FL_IS_NULL(NULL, tensor) ? (TfLiteQuantizationParams){0} : tensor->params;
}

TfLiteStatus fl_refuse_tensor(const TfLiteTensor *tensor, const char *cause) {
    return fl_refuse(tensor->allocation, "tensor '%s' %s", tensor->name ? tensor->name : "", cause);
}

static TfLiteStatus copy(const TfLiteTensor *tensor, void *to, const void *from, size_t bytes) {
    if (bytes != tensor->bytes) {
        return fl_refuse(tensor->allocation, "tensor '%s' holds %zu bytes, but the buffer %zu",
                         tensor->name ? tensor->name : "", tensor->bytes, bytes);
    }
    if (bytes == 0) {
        return kTfLiteOk;
    }
    if (!tensor->data.data) {
        return fl_refuse_tensor(tensor,
                                "has no data: it is not allocated, or it lies inside the graph, "
                                "and needs FlexliteInterpreterOptionsSetPreserveAllTensors");
    }
    if (!to || !from) {
        return fl_refuse_tensor(tensor, "cannot be copied with a NULL buffer");
    }
    memmove(to, from, bytes);
    return kTfLiteOk;
}

TfLiteStatus TfLiteTensorCopyFromBuffer(TfLiteTensor *tensor, const void *input_data,
                                        size_t input_data_size) {
    if (FL_IS_NULL(NULL, tensor)) {
        return kTfLiteError;
    }
    if (tensor->allocation_type == kTfLiteMmapRo) {
        return fl_refuse_tensor(tensor, "is constant");
    }
    return copy(tensor, tensor->data.data, input_data, input_data_size);
}

TfLiteStatus TfLiteTensorCopyToBuffer(const TfLiteTensor *output_tensor, void *output_data,
                                      size_t output_data_size) {
    if (FL_IS_NULL(NULL, output_tensor)) {
        return kTfLiteError;
    }
    return copy(output_tensor, output_data, output_tensor->data.data, output_data_size);
}

const TfLiteIntArray *TfLiteTensorGetDimsSignature(const TfLiteTensor *tensor) {
    if (FL_IS_NULL(NULL, tensor)) {
        return NULL;
    }
    const TfLiteIntArray *signature = tensor->dims_signature;
    return signature && signature->size > 0 ? signature : tensor->dims;
}

// Each enum has 0 for "unknown".
typedef struct allocation_traits {
    TfLiteAllocationStrategy strategy;
    TfLiteRunStability address;
    TfLiteRunStability data;
    TfLiteRunStep data_known;
    TfLiteRunStep shape_known;
} allocation_traits;

static allocation_traits traits_of(const TfLiteTensor *tensor) {
    static const allocation_traits traits[] = {
        [kTfLiteMemNone] = {kTfLiteAllocationStrategyNone, kTfLiteRunStabilityAcrossRuns,
                            kTfLiteRunStabilityAcrossRuns, kTfLiteRunStepInit, kTfLiteRunStepInit},
        [kTfLiteMmapRo] = {kTfLiteAllocationStrategyMMap, kTfLiteRunStabilityAcrossRuns,
                           kTfLiteRunStabilityAcrossRuns, kTfLiteRunStepInit, kTfLiteRunStepInit},
        [kTfLiteArenaRw] = {kTfLiteAllocationStrategyArena, kTfLiteRunStabilityUnstable,
                            kTfLiteRunStabilitySingleRun, kTfLiteRunStepEval,
                            kTfLiteRunStepPrepare},
        [kTfLiteArenaRwPersistent] = {kTfLiteAllocationStrategyArena, kTfLiteRunStabilityUnstable,
                                      kTfLiteRunStabilityAcrossRuns, kTfLiteRunStepEval,
                                      kTfLiteRunStepPrepare},
        [kTfLiteDynamic] = {kTfLiteAllocationStrategyMalloc, kTfLiteRunStabilitySingleRun,
                            kTfLiteRunStabilitySingleRun, kTfLiteRunStepEval, kTfLiteRunStepEval},
        [kTfLitePersistentRo] = {kTfLiteAllocationStrategyMalloc, kTfLiteRunStabilitySingleRun,
                                 kTfLiteRunStabilitySingleRun, kTfLiteRunStepPrepare,
                                 kTfLiteRunStepPrepare},
        [kTfLiteVariantObject] = {kTfLiteAllocationStrategyNew, kTfLiteRunStabilityAcrossRuns,
                                  kTfLiteRunStabilitySingleRun, kTfLiteRunStepEval,
                                  kTfLiteRunStepEval},
    };
    const bool is_known = !FL_IS_MISSING(NULL, tensor, "the tensor") &&
                          (size_t)tensor->allocation_type < FL_COUNT(traits);
    return is_known ? traits[tensor->allocation_type] : (allocation_traits){0};
}

TfLiteAllocationStrategy TfLiteTensorGetAllocationStrategy(const TfLiteTensor *tensor) {
    return traits_of(tensor).strategy;
}

TfLiteRunStability TfLiteTensorGetBufferAddressStability(const TfLiteTensor *tensor) {
    return traits_of(tensor).address;
}

TfLiteRunStability TfLiteTensorGetDataStability(const TfLiteTensor *tensor) {
    return traits_of(tensor).data;
}

TfLiteRunStep TfLiteTensorGetDataKnownStep(const TfLiteTensor *tensor) {
    return traits_of(tensor).data_known;
}

TfLiteRunStep TfLiteTensorGetShapeKnownStep(const TfLiteTensor *tensor) {
    return traits_of(tensor).shape_known;
}
