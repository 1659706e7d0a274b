// The TensorFlow Lite C API. In outline:
//
//     TfLiteModel *model = TfLiteModelCreateFromFile("model.tflite");
//     TfLiteInterpreter *interpreter = TfLiteInterpreterCreate(model, NULL);
//     TfLiteInterpreterAllocateTensors(interpreter);
//     TfLiteTensorCopyFromBuffer(TfLiteInterpreterGetInputTensor(interpreter, 0), x, sizeof x);
//     TfLiteInterpreterInvoke(interpreter);
//     TfLiteTensorCopyToBuffer(TfLiteInterpreterGetOutputTensor(interpreter, 0), y, sizeof y);
//     TfLiteInterpreterDelete(interpreter);
//     TfLiteModelDelete(model);
//
// A call that fails returns NULL or a status other than kTfLiteOk, and says why on stderr or to
// the error reporter. Threads may share a model, but an interpreter serves one at a time.

#ifndef FL_TFLITE_C_C_API_H
#define FL_TFLITE_C_C_API_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "tensorflow/lite/builtin_ops.h"
#include "tensorflow/lite/c/c_api_types.h"
#include "tensorflow/lite/c/operator.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TfLiteModel TfLiteModel;
typedef struct TfLiteInterpreterOptions TfLiteInterpreterOptions;
typedef struct TfLiteInterpreter TfLiteInterpreter;
typedef struct TfLiteSignatureRunner TfLiteSignatureRunner;
typedef struct TfLiteTensor TfLiteTensor;

// ---- Versions.

// The release of TensorFlow Lite whose interface this library offers, as "major.minor.patch".
TFL_CAPI_EXPORT const char *TfLiteVersion(void);

// The same for the interface of custom ops and delegates.
TFL_CAPI_EXPORT const char *TfLiteExtensionApisVersion(void);

// The version of the .tflite schema that the library reads.
TFL_CAPI_EXPORT int TfLiteSchemaVersion(void);

// ---- Models.

// Checks a model in memory. The bytes are borrowed: they must stay, unchanged, for as long as the
// model or an interpreter made from it lives.
TFL_CAPI_EXPORT TfLiteModel *TfLiteModelCreate(const void *model_data, size_t model_size);

// The same, with messages going to `reporter` as they would to vprintf.
TFL_CAPI_EXPORT TfLiteModel *TfLiteModelCreateWithErrorReporter(
    const void *model_data, size_t model_size,
    void (*reporter)(void *user_data, const char *format, va_list args), void *user_data);

// Maps a file and checks it. The file must not change while it is in use.
TFL_CAPI_EXPORT TfLiteModel *TfLiteModelCreateFromFile(const char *model_path);

// The same, with messages going to `reporter`.
TFL_CAPI_EXPORT TfLiteModel *TfLiteModelCreateFromFileWithErrorReporter(
    const char *model_path, void (*reporter)(void *user_data, const char *format, va_list args),
    void *user_data);

// Interpreters that were made from the model go on working.
TFL_CAPI_EXPORT void TfLiteModelDelete(TfLiteModel *model);

// ---- Options.

// The default options.
TFL_CAPI_EXPORT TfLiteInterpreterOptions *TfLiteInterpreterOptionsCreate(void);

// A copy, which is changed and deleted apart from the original.
TFL_CAPI_EXPORT TfLiteInterpreterOptions *TfLiteInterpreterOptionsCopy(
    const TfLiteInterpreterOptions *from);

// Interpreters that were made with the options go on working.
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsDelete(TfLiteInterpreterOptions *options);

// The number of threads that compute, the caller's included. -1 leaves it to the library.
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsSetNumThreads(TfLiteInterpreterOptions *options,
                                                           int32_t num_threads);

// Sends the interpreter's messages to `reporter` instead of stderr.
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsSetErrorReporter(
    TfLiteInterpreterOptions *options,
    void (*reporter)(void *user_data, const char *format, va_list args), void *user_data);

// Has each new interpreter apply the delegate, after those that were added before. If one fails,
// so does TfLiteInterpreterCreate. The delegate must outlive the interpreters.
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsAddDelegate(TfLiteInterpreterOptions *options,
                                                         TfLiteOpaqueDelegate *delegate);

// Runs the nodes of the operator's code, name and version with it. It must outlive the
// interpreters.
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsAddOperator(TfLiteInterpreterOptions *options,
                                                         TfLiteOperator *op);

// Allows TfLiteInterpreterCancel.
TFL_CAPI_EXPORT TfLiteStatus
TfLiteInterpreterOptionsEnableCancellation(TfLiteInterpreterOptions *options, bool enable);

// ---- Interpreters. These functions work on the model's first subgraph.

// `optional_options` may be NULL.
TFL_CAPI_EXPORT TfLiteInterpreter *TfLiteInterpreterCreate(
    const TfLiteModel *model, const TfLiteInterpreterOptions *optional_options);

// Frees the interpreter and its tensors. Delete its signature runners first.
TFL_CAPI_EXPORT void TfLiteInterpreterDelete(TfLiteInterpreter *interpreter);

// The numbers of inputs and of outputs.
TFL_CAPI_EXPORT int32_t TfLiteInterpreterGetInputTensorCount(const TfLiteInterpreter *interpreter);
TFL_CAPI_EXPORT int32_t TfLiteInterpreterGetOutputTensorCount(const TfLiteInterpreter *interpreter);

// For each input or output, its index among all the tensors. The interpreter owns the arrays.
TFL_CAPI_EXPORT const int *TfLiteInterpreterInputTensorIndices(
    const TfLiteInterpreter *interpreter);
TFL_CAPI_EXPORT const int *TfLiteInterpreterOutputTensorIndices(
    const TfLiteInterpreter *interpreter);

// An input to fill, or NULL if there is none of that number.
TFL_CAPI_EXPORT TfLiteTensor *TfLiteInterpreterGetInputTensor(const TfLiteInterpreter *interpreter,
                                                              int32_t input_index);

// An output, or NULL. Its shape and the address of its data may change with each invocation.
TFL_CAPI_EXPORT const TfLiteTensor *TfLiteInterpreterGetOutputTensor(
    const TfLiteInterpreter *interpreter, int32_t output_index);

// Any tensor by its index in the file, or NULL. One in the midst of the graph may have no data.
TFL_CAPI_EXPORT TfLiteTensor *TfLiteInterpreterGetTensor(const TfLiteInterpreter *interpreter,
                                                         int index);

// Gives an input a new shape. Allocate the tensors again before filling it.
TFL_CAPI_EXPORT TfLiteStatus TfLiteInterpreterResizeInputTensor(TfLiteInterpreter *interpreter,
                                                                int32_t input_index,
                                                                const int *input_dims,
                                                                int32_t input_dims_size);

// Works out the shapes and gives the tensors memory. Needed once, and again after resizing.
TFL_CAPI_EXPORT TfLiteStatus TfLiteInterpreterAllocateTensors(TfLiteInterpreter *interpreter);

// Computes the outputs from the inputs.
TFL_CAPI_EXPORT TfLiteStatus TfLiteInterpreterInvoke(TfLiteInterpreter *interpreter);

// From any thread, makes the invocation under way return kTfLiteCancelled. Later ones run as
// usual. Fails unless the options enabled cancellation.
TFL_CAPI_EXPORT TfLiteStatus TfLiteInterpreterCancel(const TfLiteInterpreter *interpreter);

// ---- Signatures: the named entry points of a model, with named inputs and outputs.

// The number of signatures, which may be 0.
TFL_CAPI_EXPORT int32_t TfLiteInterpreterGetSignatureCount(const TfLiteInterpreter *interpreter);

// The name of a signature, or NULL. The interpreter owns it.
TFL_CAPI_EXPORT const char *TfLiteInterpreterGetSignatureKey(const TfLiteInterpreter *interpreter,
                                                             int32_t signature_index);

// A runner for the signature of that name, or NULL. The caller deletes it. A NULL key means the
// main graph's signature. In a model without any, that one has the names of the tensors.
TFL_CAPI_EXPORT TfLiteSignatureRunner *TfLiteInterpreterGetSignatureRunner(
    const TfLiteInterpreter *interpreter, const char *signature_key);

// The tensors belong to the interpreter, and stay.
TFL_CAPI_EXPORT void TfLiteSignatureRunnerDelete(TfLiteSignatureRunner *signature_runner);

// The numbers of inputs and of outputs.
TFL_CAPI_EXPORT size_t
TfLiteSignatureRunnerGetInputCount(const TfLiteSignatureRunner *signature_runner);
TFL_CAPI_EXPORT size_t
TfLiteSignatureRunnerGetOutputCount(const TfLiteSignatureRunner *signature_runner);

// Their names in sorted order, or NULL past the last.
TFL_CAPI_EXPORT const char *TfLiteSignatureRunnerGetInputName(
    const TfLiteSignatureRunner *signature_runner, int32_t input_index);
TFL_CAPI_EXPORT const char *TfLiteSignatureRunnerGetOutputName(
    const TfLiteSignatureRunner *signature_runner, int32_t output_index);

// The input or output of that name, or NULL.
TFL_CAPI_EXPORT TfLiteTensor *TfLiteSignatureRunnerGetInputTensor(
    TfLiteSignatureRunner *signature_runner, const char *input_name);
TFL_CAPI_EXPORT const TfLiteTensor *TfLiteSignatureRunnerGetOutputTensor(
    const TfLiteSignatureRunner *signature_runner, const char *output_name);

// These three do for a signature what their namesakes do for an interpreter.
TFL_CAPI_EXPORT TfLiteStatus TfLiteSignatureRunnerResizeInputTensor(
    TfLiteSignatureRunner *signature_runner, const char *input_name, const int *input_dims,
    int32_t input_dims_size);
TFL_CAPI_EXPORT TfLiteStatus
TfLiteSignatureRunnerAllocateTensors(TfLiteSignatureRunner *signature_runner);
TFL_CAPI_EXPORT TfLiteStatus TfLiteSignatureRunnerInvoke(TfLiteSignatureRunner *signature_runner);

// ---- Tensors.

// The type of the elements.
TFL_CAPI_EXPORT TfLiteType TfLiteTensorType(const TfLiteTensor *tensor);

// The rank, or -1 if the tensor has no shape.
TFL_CAPI_EXPORT int32_t TfLiteTensorNumDims(const TfLiteTensor *tensor);

// One dimension. `dim_index` runs from 0 to the rank less one.
TFL_CAPI_EXPORT int32_t TfLiteTensorDim(const TfLiteTensor *tensor, int32_t dim_index);

// The size of the data.
TFL_CAPI_EXPORT size_t TfLiteTensorByteSize(const TfLiteTensor *tensor);

// The data itself, in row-major order. NULL until the tensor has memory.
TFL_CAPI_EXPORT void *TfLiteTensorData(const TfLiteTensor *tensor);

// The name that the file gives the tensor.
TFL_CAPI_EXPORT const char *TfLiteTensorName(const TfLiteTensor *tensor);

// The scale and the zero point, or zeros unless one pair serves the whole tensor.
TFL_CAPI_EXPORT TfLiteQuantizationParams TfLiteTensorQuantizationParams(const TfLiteTensor *tensor);

// Both copy all of the data, and fail unless the size given is the tensor's.
TFL_CAPI_EXPORT TfLiteStatus TfLiteTensorCopyFromBuffer(TfLiteTensor *tensor,
                                                        const void *input_data,
                                                        size_t input_data_size);
TFL_CAPI_EXPORT TfLiteStatus TfLiteTensorCopyToBuffer(const TfLiteTensor *output_tensor,
                                                      void *output_data, size_t output_data_size);

#ifdef __cplusplus
}
#endif

#endif
