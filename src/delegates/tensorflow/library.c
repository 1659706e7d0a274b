#include "delegates/tensorflow/library.h"

#include "base/library.h"

#define SYMBOL(name) FL_SYMBOL(fl_tf_library, name)

static const fl_symbol symbols[] = {
    {SYMBOL(TF_NewStatus)},
    {SYMBOL(TF_DeleteStatus)},
    {SYMBOL(TF_GetCode)},
    {SYMBOL(TF_Message)},
    {SYMBOL(TF_NewBuffer)},
    {SYMBOL(TF_DeleteBuffer)},
    {SYMBOL(TF_NewGraph)},
    {SYMBOL(TF_DeleteGraph)},
    {SYMBOL(TF_GraphGetOpDef)},
    {SYMBOL(TF_AllocateTensor)},
    {SYMBOL(TF_NewTensor)},
    {SYMBOL(TF_DeleteTensor)},
    {SYMBOL(TF_TensorData)},
    {SYMBOL(TF_StringCopy)},
    {SYMBOL(TF_StringDealloc)},
    {SYMBOL(TF_StringGetDataPointer)},
    {SYMBOL(TF_StringGetSize)},
    {SYMBOL(TFE_NewContextOptions)},
    {SYMBOL(TFE_DeleteContextOptions)},
    {SYMBOL(TFE_ContextOptionsSetConfig)},
    {SYMBOL(TFE_NewContext)},
    {SYMBOL(TFE_DeleteContext)},
    {SYMBOL(TFE_ContextClearCaches)},
    {SYMBOL(TFE_ContextStartStep)},
    {SYMBOL(TFE_ContextEndStep)},
    {SYMBOL(TFE_NewTensorHandle)},
    {SYMBOL(TFE_TensorHandleCopySharingTensor)},
    {SYMBOL(TFE_DeleteTensorHandle)},
    {SYMBOL(TFE_TensorHandleDataType)},
    {SYMBOL(TFE_TensorHandleNumDims)},
    {SYMBOL(TFE_TensorHandleDim)},
    {SYMBOL(TFE_TensorHandleResolve)},
    {SYMBOL(TFE_NewOp)},
    {SYMBOL(TFE_DeleteOp)},
    {SYMBOL(TFE_OpSetAttrValueProto)},
    {SYMBOL(TFE_OpAddInput)},
    {SYMBOL(TFE_Execute)},
};

_Static_assert(FL_COUNT(symbols) * sizeof(void *) == sizeof(fl_tf_library), "one for each member");

fl_status fl_tf_library_load(fl_error *error, const char *path, fl_tf_library *library) {
    static const fl_library tensorflow = {"TensorFlow's C library", symbols, FL_COUNT(symbols)};
    return fl_library_load(error, &tensorflow, path, library);
}
