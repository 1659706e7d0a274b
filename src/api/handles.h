// What stands behind the opaque pointers of the C API.

#ifndef FL_API_HANDLES_H
#define FL_API_HANDLES_H

#include "api/report.h"
#include "api/resolver.h"
#include "base/file.h"
#include "delegates/tensorflow/fallback.h"
#include "loader/weight_files.h"
#include "runtime/interpreter.h"
#include "tensorflow/lite/c/c_api.h"
#include "values/weight_cache.h"

// Only bytes that have passed the loader once. Each interpreter builds its own graphs from them,
// because clients write to those.
struct TfLiteModel {
    atomic_size_t references;  // The caller's, and one for each interpreter.
    fl_mapping bytes;
    bool is_mapped;
    fl_weight_files weight_files;
    fl_weight_cache *weight_cache;
    fl_metadata *metadata;
    int metadata_count;
};

struct TfLiteInterpreterOptions {
    int32_t threads;
    size_t memory_limit;
    fl_limits limits;
    bool cancellable;
    bool preserves_all_tensors;
    bool uses_reference_kernels;
    fl_reporter reporter;
    fl_resolver resolver;
    TfLiteDelegate **delegates;
    size_t delegate_count;
    char *tensorflow_library;
    char *file_directory;
    bool retries_without_delegates;
    bool is_incomplete;  // Something could not be added, so no interpreter may be made with them.
};

static inline TfLiteInterpreterOptions fl_default_options(void) {
    return (TfLiteInterpreterOptions){.limits = fl_default_limits};
}

// False if memory runs out, and then there is nothing to release.
bool fl_options_copy(TfLiteInterpreterOptions *to, const TfLiteInterpreterOptions *from);
void fl_options_release(TfLiteInterpreterOptions *options);

// The `allocation` of each of its tensors points to options.reporter, so that a function that is
// given only a tensor can report too.
struct TfLiteInterpreter {
    fl_interpreter core;  // First, so that it leads back here.
    fl_entry *main;
    TfLiteModel *model;  // NULL if the graph was built in code.
    TfLiteInterpreterOptions options;
    fl_fallback *fallback;
    fl_signature placeholder;  // For a model without signatures. It has no key until it is used.
};

// An interpreter is made in two halves, between which the caller builds its module. The second
// takes the status of that, and deletes the interpreter unless all went well. Both report.
TfLiteInterpreter *fl_begin_interpreter(const TfLiteInterpreterOptions *optional_options);
TfLiteInterpreter *fl_finish_interpreter(TfLiteInterpreter *interpreter, fl_status status);

// Whether it is one of our XNNPACK and NNAPI delegates, and then how many threads it asks for.
bool fl_is_cpu_delegate(const TfLiteDelegate *delegate, int *threads);

// Applies a delegate of the user's.
fl_status fl_use_delegate(fl_interpreter *core, TfLiteDelegate *delegate);

// A tensor of the main graph, or NULL after a report.
TfLiteTensor *fl_require_tensor(const TfLiteInterpreter *interpreter, int index);

// Reports "tensor 'name'" and the cause, and returns kTfLiteError.
TfLiteStatus fl_refuse_tensor(const TfLiteTensor *tensor, const char *cause);

// Lets the tensor own memory of any size. Refuses a constant.
TfLiteStatus fl_make_dynamic(TfLiteTensor *tensor);

static inline TfLiteStatus fl_interpreter_report(const TfLiteInterpreter *interpreter,
                                                 fl_status status) {
    return fl_report(&interpreter->options.reporter, &interpreter->core.env.error, status);
}

#endif
