// The function that programs built with TFLite's xnnpack_delegate.h call. Their struct has grown
// from release to release, and every form of it is returned through a hidden pointer. So returning
// the shortest is safe for all. Our header has an inline function instead, and is not included.

#include "tensorflow/lite/c/c_api_types.h"

typedef struct shortest_options {
    int32_t num_threads;
    uint32_t flags;
    void *later_fields[2];
} shortest_options;

TFL_CAPI_EXPORT shortest_options TfLiteXNNPackDelegateOptionsDefault(void);

shortest_options TfLiteXNNPackDelegateOptionsDefault(void) {
    return (shortest_options){0};
}
