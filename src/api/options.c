#include "api/handles.h"
#include "flexlite.h"
#include "tensorflow/lite/c/c_api_experimental.h"

static bool add_delegate(TfLiteInterpreterOptions *options, TfLiteDelegate *delegate) {
    TfLiteDelegate **delegates =
        realloc(options->delegates, (options->delegate_count + 1) * sizeof(TfLiteDelegate *));
    if (delegates) {
        options->delegates = delegates;
        delegates[options->delegate_count++] = delegate;
    }
    return delegates;
}

static bool replace_text(char **field, const char *text) {
    free(*field);
    *field = text ? strdup(text) : NULL;
    return !text || *field;
}

bool fl_options_copy(TfLiteInterpreterOptions *to, const TfLiteInterpreterOptions *from) {
    *to = *from;
    to->delegates = NULL;
    to->delegate_count = 0;
    to->tensorflow_library = NULL;
    to->file_directory = NULL;
    bool copied = fl_resolver_copy(&to->resolver, &from->resolver) &&
                  replace_text(&to->tensorflow_library, from->tensorflow_library) &&
                  replace_text(&to->file_directory, from->file_directory);
    for (size_t i = 0; copied && i < from->delegate_count; i++) {
        copied = add_delegate(to, from->delegates[i]);
    }
    if (!copied) {
        fl_options_release(to);
    }
    return copied;
}

void fl_options_release(TfLiteInterpreterOptions *options) {
    fl_resolver_release(&options->resolver);
    free(options->delegates);
    free(options->tensorflow_library);
    free(options->file_directory);
}

TfLiteInterpreterOptions *TfLiteInterpreterOptionsCreate(void) {
    TfLiteInterpreterOptions *options = malloc(sizeof *options);
    if (options) {
        *options = fl_default_options();
    }
    return options;
}

TfLiteInterpreterOptions *TfLiteInterpreterOptionsCopy(const TfLiteInterpreterOptions *from) {
    TfLiteInterpreterOptions *copy = FL_IS_NULL(NULL, from) ? NULL : malloc(sizeof *copy);
    if (copy && !fl_options_copy(copy, from)) {
        free(copy);
        return NULL;
    }
    return copy;
}

void TfLiteInterpreterOptionsDelete(TfLiteInterpreterOptions *options) {
    if (options) {
        fl_options_release(options);
        free(options);
    }
}

void TfLiteInterpreterOptionsSetNumThreads(TfLiteInterpreterOptions *options, int32_t num_threads) {
    if (!FL_IS_NULL(NULL, options)) {
        options->threads = num_threads;
    }
}

void TfLiteInterpreterOptionsSetErrorReporter(TfLiteInterpreterOptions *options,
                                              void (*reporter)(void *, const char *, va_list),
                                              void *user_data) {
    if (!FL_IS_NULL(NULL, options)) {
        options->reporter = (fl_reporter){reporter, user_data};
    }
}

TfLiteStatus TfLiteInterpreterOptionsEnableCancellation(TfLiteInterpreterOptions *options,
                                                        bool enable) {
    if (FL_IS_NULL(NULL, options)) {
        return kTfLiteError;
    }
    options->cancellable = enable;
    return kTfLiteOk;
}

void FlexliteInterpreterOptionsSetMemoryLimit(TfLiteInterpreterOptions *options, size_t bytes) {
    if (!FL_IS_NULL(NULL, options)) {
        options->memory_limit = bytes;
    }
}

void FlexliteInterpreterOptionsSetPreserveAllTensors(TfLiteInterpreterOptions *options,
                                                     bool preserve) {
    if (!FL_IS_NULL(NULL, options)) {
        options->preserves_all_tensors = preserve;
    }
}

void FlexliteInterpreterOptionsSetReferenceKernels(TfLiteInterpreterOptions *options, bool use) {
    if (!FL_IS_NULL(NULL, options)) {
        options->uses_reference_kernels = use;
    }
}

void FlexliteInterpreterOptionsSetTensorFlowLibrary(TfLiteInterpreterOptions *options,
                                                    const char *path) {
    if (!FL_IS_NULL(NULL, options)) {
        options->is_incomplete |= !replace_text(&options->tensorflow_library, path);
    }
}

void FlexliteInterpreterOptionsSetFileDirectory(TfLiteInterpreterOptions *options,
                                                const char *path) {
    if (!FL_IS_NULL(NULL, options)) {
        options->is_incomplete |= !replace_text(&options->file_directory, path);
    }
}

void TfLiteInterpreterOptionsAddDelegate(TfLiteInterpreterOptions *options,
                                         TfLiteOpaqueDelegate *delegate) {
    if (!FL_IS_NULL(NULL, options)) {
        options->is_incomplete |=
            FL_IS_NULL(&options->reporter, delegate) || !add_delegate(options, delegate);
    }
}

void TfLiteInterpreterOptionsSetEnableDelegateFallback(TfLiteInterpreterOptions *options,
                                                       bool enable) {
    if (!FL_IS_NULL(NULL, options)) {
        options->retries_without_delegates = enable;
    }
}

void TfLiteInterpreterOptionsSetUseNNAPI(TfLiteInterpreterOptions *options, bool enable) {
    (void)options;
    (void)enable;
}

void TfLiteInterpreterOptionsSetTelemetryProfiler(TfLiteInterpreterOptions *options,
                                                  struct TfLiteTelemetryProfilerStruct *profiler) {
    if (!FL_IS_NULL(NULL, options) && profiler) {
        fl_refuse(&options->reporter, "flexlite has no telemetry, so the profiler is not called");
    }
}
