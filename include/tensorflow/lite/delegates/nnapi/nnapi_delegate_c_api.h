// flexlite does not use Android's NNAPI. This delegate takes no nodes, like TFLite's on a system
// without it.

#ifndef FL_TFLITE_DELEGATES_NNAPI_NNAPI_DELEGATE_C_API_H
#define FL_TFLITE_DELEGATES_NNAPI_NNAPI_DELEGATE_C_API_H

#include "tensorflow/lite/c/common.h"

#ifdef __cplusplus
extern "C" {
#endif

// None is read.
typedef struct TfLiteNnapiDelegateOptions {
    enum ExecutionPreference {
        kUndefined = -1,
        kLowPower = 0,
        kFastSingleAnswer = 1,
        kSustainedSpeed = 2,
    } execution_preference;
    const char *accelerator_name;
    const char *cache_dir;
    const char *model_token;
    int disallow_nnapi_cpu;
    int allow_fp16;
    int max_number_delegated_partitions;
    void *nnapi_support_library_handle;
} TfLiteNnapiDelegateOptions;

TFL_CAPI_EXPORT TfLiteNnapiDelegateOptions TfLiteNnapiDelegateOptionsDefault(void);
TFL_CAPI_EXPORT TfLiteDelegate *TfLiteNnapiDelegateCreate(
    const TfLiteNnapiDelegateOptions *options);
TFL_CAPI_EXPORT void TfLiteNnapiDelegateDelete(TfLiteDelegate *delegate);

#ifdef __cplusplus
}
#endif

#endif
