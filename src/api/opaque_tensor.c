// The tensors of c_api_opaque.h. A handle is the address of a TfLiteTensor.

#include "api/handles.h"
#include "graph/storage.h"
#include "tensorflow/lite/c/c_api_opaque.h"

static TfLiteTensor *plain(const TfLiteOpaqueTensor *tensor) {
    return (TfLiteTensor *)tensor;
}

TfLiteType TfLiteOpaqueTensorType(const TfLiteOpaqueTensor *tensor) {
    return TfLiteTensorType(plain(tensor));
}

int32_t TfLiteOpaqueTensorNumDims(const TfLiteOpaqueTensor *tensor) {
    return TfLiteTensorNumDims(plain(tensor));
}

int32_t TfLiteOpaqueTensorDim(const TfLiteOpaqueTensor *tensor, int32_t dim_index) {
    return TfLiteTensorDim(plain(tensor), dim_index);
}

size_t TfLiteOpaqueTensorByteSize(const TfLiteOpaqueTensor *tensor) {
    return TfLiteTensorByteSize(plain(tensor));
}

void *TfLiteOpaqueTensorData(const TfLiteOpaqueTensor *tensor) {
    return TfLiteTensorData(plain(tensor));
}

const char *TfLiteOpaqueTensorName(const TfLiteOpaqueTensor *tensor) {
    return TfLiteTensorName(plain(tensor));
}

TfLiteQuantizationParams TfLiteOpaqueTensorGetQuantizationParams(const TfLiteOpaqueTensor *tensor) {
    return TfLiteTensorQuantizationParams(plain(tensor));
}

TfLiteStatus TfLiteOpaqueTensorCopyFromBuffer(TfLiteOpaqueTensor *tensor, const void *input_data,
                                              size_t input_data_size) {
    return TfLiteTensorCopyFromBuffer(plain(tensor), input_data, input_data_size);
}

TfLiteStatus TfLiteOpaqueTensorCopyToBuffer(const TfLiteOpaqueTensor *tensor, void *output_data,
                                            size_t output_data_size) {
    return TfLiteTensorCopyToBuffer(plain(tensor), output_data, output_data_size);
}

TfLiteAllocationStrategy TfLiteOpaqueTensorGetAllocationStrategy(const TfLiteOpaqueTensor *tensor) {
    return TfLiteTensorGetAllocationStrategy(plain(tensor));
}

TfLiteRunStability TfLiteOpaqueTensorGetBufferAddressStability(const TfLiteOpaqueTensor *tensor) {
    return TfLiteTensorGetBufferAddressStability(plain(tensor));
}

TfLiteRunStability TfLiteOpaqueTensorGetDataStability(const TfLiteOpaqueTensor *tensor) {
    return TfLiteTensorGetDataStability(plain(tensor));
}

TfLiteRunStep TfLiteOpaqueTensorGetDataKnownStep(const TfLiteOpaqueTensor *tensor) {
    return TfLiteTensorGetDataKnownStep(plain(tensor));
}

TfLiteRunStep TfLiteOpaqueTensorGetShapeKnownStep(const TfLiteOpaqueTensor *tensor) {
    return TfLiteTensorGetShapeKnownStep(plain(tensor));
}

TfLiteStatus TfLiteOpaqueTensorGetNumDimsSignature(const TfLiteOpaqueTensor *tensor,
                                                   int32_t *num_dims) {
    if (FL_IS_NULL(NULL, tensor) || FL_IS_NULL(plain(tensor)->allocation, num_dims)) {
        return kTfLiteError;
    }
    const TfLiteIntArray *signature = plain(tensor)->dims_signature;
    *num_dims = signature ? signature->size : -1;
    return kTfLiteOk;
}

TfLiteStatus TfLiteOpaqueTensorGetDimSignature(const TfLiteOpaqueTensor *tensor, int32_t dim_index,
                                               int32_t *dim_length) {
    if (FL_IS_NULL(NULL, tensor) || FL_IS_NULL(plain(tensor)->allocation, dim_length)) {
        return kTfLiteError;
    }
    const TfLiteIntArray *signature = TfLiteTensorGetDimsSignature(plain(tensor));
    if (!signature || dim_index < 0 || dim_index >= signature->size) {
        return fl_refuse_tensor(plain(tensor), "has no dimension of that index");
    }
    *dim_length = signature->data[dim_index];
    return kTfLiteOk;
}

int TfLiteOpaqueTensorIsVariable(const TfLiteOpaqueTensor *tensor) {
    return !FL_IS_NULL(NULL, tensor) && plain(tensor)->is_variable;
}

TfLiteQuantization TfLiteOpaqueTensorGetQuantization(const TfLiteOpaqueTensor *tensor) {
    return FL_IS_NULL(NULL, tensor) ? (TfLiteQuantization){0} : plain(tensor)->quantization;
}

TfLiteAllocationType TfLiteOpaqueTensorGetAllocationType(const TfLiteOpaqueTensor *tensor) {
    return FL_IS_NULL(NULL, tensor) ? kTfLiteMemNone : plain(tensor)->allocation_type;
}

TfLiteStatus fl_make_dynamic(TfLiteTensor *tensor) {
    if (tensor->allocation_type == kTfLiteMmapRo) {
        return fl_refuse_tensor(tensor, "is constant");
    }
    if (tensor->allocation_type != kTfLiteDynamic) {
        TfLiteTensorDataFree(tensor);
        tensor->allocation_type = kTfLiteDynamic;
    }
    return kTfLiteOk;
}

void TfLiteOpaqueTensorSetAllocationTypeToDynamic(TfLiteOpaqueTensor *tensor) {
    if (!FL_IS_NULL(NULL, tensor)) {
        fl_make_dynamic(plain(tensor));
    }
}

void TfLiteOpaqueTensorSetNonCpuAllocation(TfLiteOpaqueTensor *tensor) {
    if (!FL_IS_NULL(NULL, tensor)) {
        fl_refuse_tensor(plain(tensor), "must keep its CPU memory: flexlite has no other kind");
    }
}
