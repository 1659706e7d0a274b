// Delegates and their buffer handles.

#include "api/handles.h"
#include "flexlite.h"
#include "graph/callbacks.h"
#include "runtime/delegation.h"
#include "tensorflow/lite/c/c_api_experimental.h"

fl_status fl_use_delegate(fl_interpreter *core, TfLiteDelegate *delegate) {
    int threads;
    return fl_is_cpu_delegate(delegate, &threads) ? fl_interpreter_raise_threads(core, threads)
                                                  : fl_apply_delegate(core, delegate);
}

TfLiteStatus TfLiteInterpreterModifyGraphWithDelegate(const TfLiteInterpreter *interpreter,
                                                      TfLiteDelegate *delegate) {
    if (FL_IS_NULL(NULL, interpreter)) {
        return kTfLiteError;
    }
    if (FL_IS_NULL(&interpreter->options.reporter, delegate)) {
        return kTfLiteDelegateError;
    }
    return fl_interpreter_report(interpreter,
                                 fl_use_delegate((fl_interpreter *)&interpreter->core, delegate));
}

TfLiteStatus TfLiteInterpreterSetBufferHandle(TfLiteInterpreter *interpreter, TfLiteTensor *tensor,
                                              TfLiteBufferHandle buffer_handle,
                                              TfLiteOpaqueDelegate *delegate) {
    if (FL_IS_NULL(NULL, interpreter) || FL_IS_NULL(&interpreter->options.reporter, tensor) ||
        FL_IS_NULL(&interpreter->options.reporter, delegate)) {
        return kTfLiteError;
    }
    return fl_interpreter_report(
        interpreter, fl_set_buffer_handle(&interpreter->core, tensor, buffer_handle, delegate));
}

TfLiteStatus TfLiteInterpreterGetBufferHandle(TfLiteInterpreter *interpreter, int tensor_index,
                                              TfLiteBufferHandle *buffer_handle,
                                              TfLiteOpaqueDelegate **delegate) {
    const TfLiteTensor *tensor = fl_require_tensor(interpreter, tensor_index);
    if (!tensor || FL_IS_NULL(&interpreter->options.reporter, buffer_handle) ||
        FL_IS_NULL(&interpreter->options.reporter, delegate)) {
        return kTfLiteError;
    }
    *buffer_handle = tensor->buffer_handle;
    *delegate = tensor->delegate;
    return kTfLiteOk;
}

void TfLiteSetAllowBufferHandleOutput(const TfLiteInterpreter *interpreter,
                                      bool allow_buffer_handle_output) {
    if (!FL_IS_NULL(NULL, interpreter)) {
        fl_allow_stale_outputs((fl_interpreter *)&interpreter->core, allow_buffer_handle_output);
    }
}

TfLiteStatus TfLiteInterpreterEnsureTensorDataIsReadable(TfLiteInterpreter *interpreter,
                                                         int tensor_index) {
    if (!fl_require_tensor(interpreter, tensor_index)) {
        return kTfLiteError;
    }
    return fl_interpreter_report(interpreter,
                                 fl_make_readable(interpreter->main->graph, tensor_index));
}

TfLiteContext *FlexliteInterpreterGetContext(const TfLiteInterpreter *interpreter) {
    return FL_IS_NULL(NULL, interpreter) ? NULL : &interpreter->main->graph->context;
}
