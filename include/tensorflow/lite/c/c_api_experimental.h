// TensorFlow Lite's experimental C API.

#ifndef FL_TFLITE_C_C_API_EXPERIMENTAL_H
#define FL_TFLITE_C_C_API_EXPERIMENTAL_H

#include "tensorflow/lite/c/c_api.h"
#include "tensorflow/lite/c/common.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- Interpreters.

// Like TfLiteInterpreterCreate, but fails unless the options give a kernel for every builtin op.
TFL_CAPI_EXPORT TfLiteInterpreter *TfLiteInterpreterCreateWithSelectedOps(
    const TfLiteModel *model, const TfLiteInterpreterOptions *options);

// TfLiteInterpreterCancel for the runner's interpreter, whichever signature that is running.
TFL_CAPI_EXPORT TfLiteStatus TfLiteSignatureRunnerCancel(TfLiteSignatureRunner *signature_runner);

// Changes nothing, as in TFLite on a system without NNAPI.
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsSetUseNNAPI(TfLiteInterpreterOptions *options,
                                                         bool enable);

// Reports that flexlite has no telemetry. The options stay usable.
struct TfLiteTelemetryProfilerStruct;
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsSetTelemetryProfiler(
    TfLiteInterpreterOptions *options, struct TfLiteTelemetryProfilerStruct *profiler);

// ---- Tensors.

// The index among all the tensors of an input or an output, or -1.
TFL_CAPI_EXPORT int32_t TfLiteInterpreterGetInputTensorIndex(const TfLiteInterpreter *interpreter,
                                                             int32_t input_index);
TFL_CAPI_EXPORT int32_t TfLiteInterpreterGetOutputTensorIndex(const TfLiteInterpreter *interpreter,
                                                              int32_t output_index);

// The variable tensors of the main graph, which hold the state of the fused recurrent ops.
TFL_CAPI_EXPORT int32_t
TfLiteInterpreterGetVariableTensorCount(const TfLiteInterpreter *interpreter);
TFL_CAPI_EXPORT TfLiteTensor *TfLiteInterpreterGetVariableTensor(
    const TfLiteInterpreter *interpreter, int32_t variable_index);
TFL_CAPI_EXPORT TfLiteStatus TfLiteInterpreterResetVariableTensors(TfLiteInterpreter *interpreter);

// Makes a tensor live in the caller's buffer, which must outlive its use. Allocate the tensors
// afterwards. The buffer must be aligned to 64 bytes or, with
// kTfLiteCustomAllocationFlagsSkipAlignCheck, for the tensor's type. One buffer may serve both an
// input and an output.
TFL_CAPI_EXPORT TfLiteStatus TfLiteInterpreterSetCustomAllocationForTensor(
    TfLiteInterpreter *interpreter, int tensor_index, const TfLiteCustomAllocation *allocation,
    int64_t flags);

// ---- Kernels of your own. They win over flexlite's, and a later one over an earlier one.

// Both run the nodes whose version lies in the range. They copy the name and the callbacks, and
// read nothing else of a registration that has an `invoke`.
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsAddBuiltinOp(TfLiteInterpreterOptions *options,
                                                          TfLiteBuiltinOperator op,
                                                          const TfLiteRegistration *registration,
                                                          int32_t min_version, int32_t max_version);
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsAddCustomOp(TfLiteInterpreterOptions *options,
                                                         const char *name,
                                                         const TfLiteRegistration *registration,
                                                         int32_t min_version, int32_t max_version);

// Has each new interpreter ask the callbacks about every node. Either may be NULL. A node that they
// return NULL for goes to an added kernel, or to flexlite's. An operator that they return must
// outlive the interpreter. Each of these six replaces the callbacks that were set before.
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsSetOpResolver(
    TfLiteInterpreterOptions *options,
    const TfLiteRegistration *(*find_builtin)(void *user_data, TfLiteBuiltinOperator op,
                                              int version),
    const TfLiteRegistration *(*find_custom)(void *user_data, const char *name, int version),
    void *user_data);
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsSetOpResolverExternal(
    TfLiteInterpreterOptions *options,
    const TfLiteOperator *(*find_builtin_operator)(void *user_data, int op, int version),
    const TfLiteOperator *(*find_custom_operator)(void *user_data, const char *name, int version),
    void *user_data);

// Asks for an operator, and then for a registration.
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsSetOpResolverExternalWithFallback(
    TfLiteInterpreterOptions *options,
    const TfLiteOperator *(*find_builtin_operator)(void *user_data, int op, int version),
    const TfLiteOperator *(*find_custom_operator)(void *user_data, const char *name, int version),
    const TfLiteRegistration *(*find_builtin)(void *user_data, TfLiteBuiltinOperator op,
                                              int version),
    const TfLiteRegistration *(*find_custom)(void *user_data, const char *name, int version),
    void *user_data);

// For the shorter forms of a registration.
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsSetOpResolverV1(
    TfLiteInterpreterOptions *options,
    const TfLiteRegistration_V1 *(*find_builtin)(void *user_data, TfLiteBuiltinOperator op,
                                                 int version),
    const TfLiteRegistration_V1 *(*find_custom)(void *user_data, const char *name, int version),
    void *user_data);
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsSetOpResolverV2(
    TfLiteInterpreterOptions *options,
    const TfLiteRegistration_V2 *(*find_builtin)(void *user_data, TfLiteBuiltinOperator op,
                                                 int version),
    const TfLiteRegistration_V2 *(*find_custom)(void *user_data, const char *name, int version),
    void *user_data);
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsSetOpResolverV3(
    TfLiteInterpreterOptions *options,
    const TfLiteRegistration_V3 *(*find_builtin)(void *user_data, TfLiteBuiltinOperator op,
                                                 int version),
    const TfLiteRegistration_V3 *(*find_custom)(void *user_data, const char *name, int version),
    void *user_data);

// ---- Delegates.

// Offers every subgraph to a delegate, which must outlive the interpreter.
//   kTfLiteApplicationError: it needs static shapes, which the model lacks. It was not applied.
//   kTfLiteDelegateError: it or one of its kernels failed. Every delegate has been removed.
TFL_CAPI_EXPORT TfLiteStatus TfLiteInterpreterModifyGraphWithDelegate(
    const TfLiteInterpreter *interpreter, TfLiteDelegate *delegate);

// If TfLiteInterpreterInvoke fails with delegates, it removes them for good and runs again. When
// that succeeds, it returns kTfLiteDelegateError, and the outputs are valid.
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsSetEnableDelegateFallback(
    TfLiteInterpreterOptions *options, bool enable);

// Ties a tensor to a buffer of the delegate's, and frees the handle that it had. Fails if the
// tensor belongs to another delegate.
TFL_CAPI_EXPORT TfLiteStatus TfLiteInterpreterSetBufferHandle(TfLiteInterpreter *interpreter,
                                                              TfLiteTensor *tensor,
                                                              TfLiteBufferHandle buffer_handle,
                                                              TfLiteOpaqueDelegate *delegate);

// Gives kTfLiteNullBufferHandle for a tensor that has none.
TFL_CAPI_EXPORT TfLiteStatus TfLiteInterpreterGetBufferHandle(TfLiteInterpreter *interpreter,
                                                              int tensor_index,
                                                              TfLiteBufferHandle *buffer_handle,
                                                              TfLiteOpaqueDelegate **delegate);

// Lets an invocation leave outputs in their delegate's buffers, with `data_is_stale` set.
TFL_CAPI_EXPORT void TfLiteSetAllowBufferHandleOutput(const TfLiteInterpreter *interpreter,
                                                      bool allow_buffer_handle_output);

// If the data of a tensor is stale, has its delegate copy it back.
TFL_CAPI_EXPORT TfLiteStatus
TfLiteInterpreterEnsureTensorDataIsReadable(TfLiteInterpreter *interpreter, int tensor_index);

#ifdef __cplusplus
}
#endif

#endif
