// flexlite's own kernels do XNNPACK's work. This delegate takes no nodes: it gives the interpreter
// that it is applied to at least `num_threads` threads.

#ifndef FL_TFLITE_DELEGATES_XNNPACK_XNNPACK_DELEGATE_H
#define FL_TFLITE_DELEGATES_XNNPACK_XNNPACK_DELEGATE_H

#include <string.h>

#include "tensorflow/lite/c/common.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TFLITE_XNNPACK_DELEGATE_FLAG_QS8 0x1
#define TFLITE_XNNPACK_DELEGATE_FLAG_QU8 0x2
#define TFLITE_XNNPACK_DELEGATE_FLAG_FORCE_FP16 0x4
#define TFLITE_XNNPACK_DELEGATE_FLAG_DYNAMIC_FULLY_CONNECTED 0x8
#define TFLITE_XNNPACK_DELEGATE_FLAG_VARIABLE_OPERATORS 0x10
#define TFLITE_XNNPACK_DELEGATE_FLAG_TRANSIENT_INDIRECTION_BUFFER 0x20
#define TFLITE_XNNPACK_DELEGATE_FLAG_ENABLE_LATEST_OPERATORS 0x40
#define TFLITE_XNNPACK_DELEGATE_FLAG_ENABLE_SUBGRAPH_RESHAPING 0x80
#define TFLITE_XNNPACK_DELEGATE_FLAG_SLOW_CONSISTENT_ARITHMETIC 0x200
#define TFLITE_XNNPACK_DELEGATE_FLAG_DISABLE_SUBGRAPH_RESHAPING 0x400
#define TFLITE_XNNPACK_DELEGATE_FLAG_DISABLE_DYNAMICALLY_QUANTIZED_OPS 0x800

struct TfLiteXNNPackDelegateWeightsCache;

// Only `num_threads` is read. It alone has kept its place through TFLite's releases.
typedef struct TfLiteXNNPackDelegateOptions {
    int32_t num_threads;
    uint32_t runtime_flags;
    uint32_t flags;
    struct TfLiteXNNPackDelegateWeightsCache *weights_cache;
    bool handle_variable_ops;
    const char *weight_cache_file_path;
    int weight_cache_file_descriptor;
    void *weight_cache_provider;
    bool weight_cache_lock_memory;
} TfLiteXNNPackDelegateOptions;

// All zeros. The library exports a function of this name too, for programs that were built with
// other headers. Their struct may be much shorter, so that one fills only the first 24 bytes.
static inline TfLiteXNNPackDelegateOptions TfLiteXNNPackDelegateOptionsDefault(void) {
    TfLiteXNNPackDelegateOptions options;
    memset(&options, 0, sizeof options);
    return options;
}

// The two do the same. NULL if memory runs out.
TFL_CAPI_EXPORT TfLiteDelegate *TfLiteXNNPackDelegateCreate(
    const TfLiteXNNPackDelegateOptions *optional_options);
TFL_CAPI_EXPORT TfLiteDelegate *TfLiteXNNPackDelegateCreateWithThreadpool(
    const TfLiteXNNPackDelegateOptions *optional_options, TfLiteContext *context);
TFL_CAPI_EXPORT void TfLiteXNNPackDelegateDelete(TfLiteDelegate *delegate);

// The options in effect: `num_threads`, and zeros. NULL for another kind of delegate.
TFL_CAPI_EXPORT const TfLiteXNNPackDelegateOptions *TfLiteXNNPackDelegateGetOptions(
    TfLiteDelegate *delegate);
TFL_CAPI_EXPORT int TfLiteXNNPackDelegateGetFlags(TfLiteDelegate *delegate);

// NULL, since flexlite's threads are not a pthreadpool.
TFL_CAPI_EXPORT void *TfLiteXNNPackDelegateGetThreadPool(TfLiteDelegate *delegate);

// ---- Caches of weights. Each interpreter packs its own weights, so a cache stays empty.

TFL_CAPI_EXPORT struct TfLiteXNNPackDelegateWeightsCache *TfLiteXNNPackDelegateWeightsCacheCreate(
    void);
TFL_CAPI_EXPORT struct TfLiteXNNPackDelegateWeightsCache *
TfLiteXNNPackDelegateWeightsCacheCreateWithSize(size_t size);
TFL_CAPI_EXPORT bool TfLiteXNNPackDelegateWeightsCacheFinalizeSoft(
    struct TfLiteXNNPackDelegateWeightsCache *cache);
TFL_CAPI_EXPORT bool TfLiteXNNPackDelegateWeightsCacheFinalizeHard(
    struct TfLiteXNNPackDelegateWeightsCache *cache);
TFL_CAPI_EXPORT void TfLiteXNNPackDelegateWeightsCacheDelete(
    struct TfLiteXNNPackDelegateWeightsCache *cache);

// False, and the path that would ask for such a cache.
TFL_CAPI_EXPORT bool TfLiteXNNPackDelegateCanUseInMemoryWeightCacheProvider(void);
TFL_CAPI_EXPORT const char *TfLiteXNNPackDelegateInMemoryFilePath(void);

#ifdef __cplusplus
}
#endif

#endif
