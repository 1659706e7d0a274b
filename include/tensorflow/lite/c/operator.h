// A kernel behind a handle, for code that keeps clear of the structs in common.h. Its callbacks
// work through c_api_opaque.h.

#ifndef FL_TFLITE_C_OPERATOR_H
#define FL_TFLITE_C_OPERATOR_H

#include <stddef.h>

#include "tensorflow/lite/builtin_ops.h"
#include "tensorflow/lite/c/c_api_types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TfLiteOperator TfLiteOperator;
struct TfLiteAsyncKernel;

// For a custom op, `builtin_code` is kTfLiteBuiltinCustom. The name is borrowed.
TFL_CAPI_EXPORT TfLiteOperator *TfLiteOperatorCreate(TfLiteBuiltinOperator builtin_code,
                                                     const char *custom_name, int version,
                                                     void *user_data);
TFL_CAPI_EXPORT void TfLiteOperatorDelete(TfLiteOperator *op);

// What TensorFlow Lite 2.17 calls TfLiteOperatorCreate.
TFL_CAPI_EXPORT TfLiteOperator *TfLiteOperatorCreateWithData(TfLiteBuiltinOperator builtin_code,
                                                             const char *custom_name, int version,
                                                             void *user_data);

TFL_CAPI_EXPORT TfLiteBuiltinOperator TfLiteOperatorGetBuiltInCode(const TfLiteOperator *op);
TFL_CAPI_EXPORT const char *TfLiteOperatorGetCustomName(const TfLiteOperator *op);
TFL_CAPI_EXPORT int TfLiteOperatorGetVersion(const TfLiteOperator *op);
TFL_CAPI_EXPORT void *TfLiteOperatorGetUserData(const TfLiteOperator *op);

// The callbacks are those of a TfLiteRegistration. Only `invoke` is required.
TFL_CAPI_EXPORT void TfLiteOperatorSetInit(TfLiteOperator *op,
                                           void *(*init)(TfLiteOpaqueContext *context,
                                                         const char *buffer, size_t length));
TFL_CAPI_EXPORT void TfLiteOperatorSetFree(TfLiteOperator *op,
                                           void (*release)(TfLiteOpaqueContext *context,
                                                           void *data));
TFL_CAPI_EXPORT void TfLiteOperatorSetPrepare(TfLiteOperator *op,
                                              TfLiteStatus (*prepare)(TfLiteOpaqueContext *context,
                                                                      TfLiteOpaqueNode *node));
TFL_CAPI_EXPORT void TfLiteOperatorSetInvoke(TfLiteOperator *op,
                                             TfLiteStatus (*invoke)(TfLiteOpaqueContext *context,
                                                                    TfLiteOpaqueNode *node));

// These forms receive the operator's user data too, and win over the ones above.
TFL_CAPI_EXPORT TfLiteStatus TfLiteOperatorSetInitWithData(
    TfLiteOperator *op, void *(*init)(void *user_data, TfLiteOpaqueContext *context,
                                      const char *buffer, size_t length));
TFL_CAPI_EXPORT TfLiteStatus TfLiteOperatorSetFreeWithData(
    TfLiteOperator *op, void (*release)(void *user_data, TfLiteOpaqueContext *context, void *data));
TFL_CAPI_EXPORT TfLiteStatus TfLiteOperatorSetPrepareWithData(
    TfLiteOperator *op,
    TfLiteStatus (*prepare)(void *user_data, TfLiteOpaqueContext *context, TfLiteOpaqueNode *node));
TFL_CAPI_EXPORT TfLiteStatus TfLiteOperatorSetInvokeWithData(
    TfLiteOperator *op,
    TfLiteStatus (*invoke)(void *user_data, TfLiteOpaqueContext *context, TfLiteOpaqueNode *node));

// Bits of TfLiteInPlaceOp. They are a hint, which flexlite does not use.
TFL_CAPI_EXPORT void TfLiteOperatorSetInplaceOperator(TfLiteOperator *op,
                                                      uint64_t inplace_operator);

// flexlite runs no asynchronous kernels. Both report that, and leave the operator as it was.
TFL_CAPI_EXPORT void TfLiteOperatorSetAsyncKernel(
    TfLiteOperator *op, struct TfLiteAsyncKernel *(*async_kernel)(TfLiteOpaqueContext *context,
                                                                  TfLiteOpaqueNode *node));
TFL_CAPI_EXPORT TfLiteStatus TfLiteOperatorSetAsyncKernelWithData(
    TfLiteOperator *op,
    struct TfLiteAsyncKernel *(*async_kernel)(void *user_data, TfLiteOpaqueContext *context,
                                              TfLiteOpaqueNode *node));

#ifdef __cplusplus
}
#endif

#endif
