// The XNNPACK and NNAPI delegates, which leave every node to the interpreter.

#include "api/handles.h"
#include "tensorflow/lite/delegates/nnapi/nnapi_delegate_c_api.h"
#include "tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h"

typedef struct cpu_delegate {
    TfLiteDelegate base;
    TfLiteXNNPackDelegateOptions options;
} cpu_delegate;

typedef struct TfLiteXNNPackDelegateWeightsCache {
    char unused;
} weights_cache;

static TfLiteStatus take_no_nodes(TfLiteContext *context, TfLiteDelegate *delegate) {
    (void)context;
    (void)delegate;
    return kTfLiteOk;
}

static const cpu_delegate *as_cpu_delegate(const TfLiteDelegate *delegate) {
    return delegate && delegate->Prepare == take_no_nodes ? delegate->data_ : NULL;
}

bool fl_is_cpu_delegate(const TfLiteDelegate *delegate, int *threads) {
    const cpu_delegate *self = as_cpu_delegate(delegate);
    *threads = self ? self->options.num_threads : 0;
    return self;
}

static TfLiteDelegate *create(int32_t threads) {
    cpu_delegate *self = calloc(1, sizeof *self);
    if (!self) {
        fl_refuse(NULL, "out of memory for a delegate");
        return NULL;
    }
    self->base.data_ = self;
    self->base.Prepare = take_no_nodes;
    self->base.flags = kTfLiteDelegateFlagsAllowDynamicTensors;
    self->options.num_threads = threads;
    return &self->base;
}

TfLiteDelegate *TfLiteXNNPackDelegateCreate(const TfLiteXNNPackDelegateOptions *optional_options) {
    // The caller's struct may be of any release, and only its first field is the same in all.
    return create(optional_options ? *(const int32_t *)optional_options : 0);
}

TfLiteDelegate *TfLiteXNNPackDelegateCreateWithThreadpool(
    const TfLiteXNNPackDelegateOptions *optional_options, TfLiteContext *context) {
    (void)context;
    return TfLiteXNNPackDelegateCreate(optional_options);
}

void TfLiteXNNPackDelegateDelete(TfLiteDelegate *delegate) {
    free(delegate);
}

const TfLiteXNNPackDelegateOptions *TfLiteXNNPackDelegateGetOptions(TfLiteDelegate *delegate) {
    const cpu_delegate *self = as_cpu_delegate(delegate);
    return self ? &self->options : NULL;
}

int TfLiteXNNPackDelegateGetFlags(TfLiteDelegate *delegate) {
    (void)delegate;
    return 0;
}

void *TfLiteXNNPackDelegateGetThreadPool(TfLiteDelegate *delegate) {
    (void)delegate;
    return NULL;
}

weights_cache *TfLiteXNNPackDelegateWeightsCacheCreate(void) {
    return calloc(1, sizeof(weights_cache));
}

weights_cache *TfLiteXNNPackDelegateWeightsCacheCreateWithSize(size_t size) {
    (void)size;
    return TfLiteXNNPackDelegateWeightsCacheCreate();
}

bool TfLiteXNNPackDelegateWeightsCacheFinalizeSoft(weights_cache *cache) {
    return !FL_IS_NULL(NULL, cache);
}

bool TfLiteXNNPackDelegateWeightsCacheFinalizeHard(weights_cache *cache) {
    return !FL_IS_NULL(NULL, cache);
}

void TfLiteXNNPackDelegateWeightsCacheDelete(weights_cache *cache) {
    free(cache);
}

bool TfLiteXNNPackDelegateCanUseInMemoryWeightCacheProvider(void) {
    return false;
}

const char *TfLiteXNNPackDelegateInMemoryFilePath(void) {
    return ":memory";
}

TfLiteNnapiDelegateOptions TfLiteNnapiDelegateOptionsDefault(void) {
    return (TfLiteNnapiDelegateOptions){kUndefined, .disallow_nnapi_cpu = 1,
                                        .max_number_delegated_partitions = 3};
}

TfLiteDelegate *TfLiteNnapiDelegateCreate(const TfLiteNnapiDelegateOptions *options) {
    (void)options;
    return create(0);
}

void TfLiteNnapiDelegateDelete(TfLiteDelegate *delegate) {
    free(delegate);
}
