#include "api/handles.h"
#include "base/selection.h"
#include "flexlite.h"
#include "graph/callbacks.h"
#include "graph/names.h"
#include "loader/loader.h"
#include "runtime/delegation.h"
#include "tensorflow/lite/c/c_api_experimental.h"

static void report_for_context(const fl_interpreter *core, const fl_error *error) {
    fl_report(&((const TfLiteInterpreter *)core)->options.reporter, error, FL_INVALID);
}

static fl_status init(TfLiteInterpreter *interpreter, fl_settings settings) {
    settings.threads = interpreter->options.threads;
    settings.memory_limit = interpreter->options.memory_limit;
    settings.limits = &interpreter->options.limits;
    settings.keep_all |= interpreter->options.preserves_all_tensors;
    if (interpreter->options.uses_reference_kernels) {
        settings.isa = FL_ISA_REFERENCE;
        settings.optimize = false;
    }
    if (interpreter->options.file_directory) {
        settings.file_directory = interpreter->options.file_directory;
    }
    FL_TRY(fl_interpreter_init(&interpreter->core, &settings));
    interpreter->core.report = report_for_context;
    if (FL_IS_SELECTIVE) {
        return FL_OK;
    }
    return fl_fallback_attach(&interpreter->core, interpreter->options.tensorflow_library,
                              &interpreter->fallback);
}

TfLiteInterpreter *fl_begin_interpreter(const TfLiteInterpreterOptions *optional_options) {
    const TfLiteInterpreterOptions defaults = fl_default_options();
    const TfLiteInterpreterOptions *options = optional_options ? optional_options : &defaults;
    if (options->is_incomplete) {
        fl_refuse(&options->reporter,
                  "the options lack an op, a delegate or a path that was NULL or found no memory");
        return NULL;
    }
    fl_error error;
    fl_settings settings;
    if (fl_report(&options->reporter, &error, fl_settings_from_environment(&error, &settings))) {
        return NULL;
    }
    TfLiteInterpreter *interpreter = calloc(1, sizeof *interpreter);
    if (!interpreter || !fl_options_copy(&interpreter->options, options)) {
        free(interpreter);
        fl_refuse(&options->reporter, "out of memory for an interpreter");
        return NULL;
    }
    const fl_status status = init(interpreter, settings);
    return status == FL_OK ? interpreter : fl_finish_interpreter(interpreter, status);
}

static fl_status start(TfLiteInterpreter *interpreter) {
    fl_interpreter *core = &interpreter->core;
    for (int i = 0; i < core->module.graph_count; i++) {
        const TfLiteContext *context = &core->module.graphs[i]->context;
        for (size_t k = 0; k < context->tensors_size; k++) {
            context->tensors[k].allocation = &interpreter->options.reporter;
        }
    }
    fl_resolver_apply(&interpreter->options.resolver, &core->module);
    FL_TRY(fl_interpreter_start(core));
    FL_TRY(fl_interpreter_entry(core, 0, &interpreter->main));
    for (size_t i = 0; i < interpreter->options.delegate_count; i++) {
        FL_TRY(fl_use_delegate(core, interpreter->options.delegates[i]));
    }
    return FL_OK;
}

TfLiteInterpreter *fl_finish_interpreter(TfLiteInterpreter *interpreter, fl_status status) {
    if (fl_interpreter_report(interpreter, status == FL_OK ? start(interpreter) : status)) {
        TfLiteInterpreterDelete(interpreter);
        return NULL;
    }
    return interpreter;
}

static fl_status load(fl_interpreter *core, TfLiteModel *model) {
    FL_TRY(fl_weight_cache_join(model->weight_cache, &core->env));
    return fl_load_model(&core->module, model->bytes.data, model->bytes.size, &model->weight_files);
}

TfLiteInterpreter *TfLiteInterpreterCreate(const TfLiteModel *model,
                                           const TfLiteInterpreterOptions *optional_options) {
    if (FL_IS_NULL(optional_options ? &optional_options->reporter : NULL, model)) {
        return NULL;
    }
    TfLiteInterpreter *interpreter = fl_begin_interpreter(optional_options);
    if (!interpreter) {
        return NULL;
    }
    interpreter->model = (TfLiteModel *)model;
    atomic_fetch_add(&interpreter->model->references, 1);
    return fl_finish_interpreter(interpreter, load(&interpreter->core, interpreter->model));
}

// A custom op may yet be taken by a delegate.
static fl_status require_user_kernels(const fl_module *module) {
    for (int i = 0; i < module->graph_count; i++) {
        const fl_graph *graph = module->graphs[i];
        for (int k = 0; k < graph->node_count; k++) {
            const fl_node *node = &graph->nodes[k];
            if (!fl_node_is_foreign(node) &&
                node->registration.builtin_code != kTfLiteBuiltinCustom) {
                return FL_FAIL(module->memory->error, "%s is not among the selected ops",
                               fl_node_text(graph, k).text);
            }
        }
    }
    return FL_OK;
}

TfLiteInterpreter *TfLiteInterpreterCreateWithSelectedOps(const TfLiteModel *model,
                                                          const TfLiteInterpreterOptions *options) {
    TfLiteInterpreter *interpreter = TfLiteInterpreterCreate(model, options);
    if (interpreter &&
        fl_interpreter_report(interpreter, require_user_kernels(&interpreter->core.module))) {
        TfLiteInterpreterDelete(interpreter);
        return NULL;
    }
    return interpreter;
}

void TfLiteInterpreterDelete(TfLiteInterpreter *interpreter) {
    if (interpreter) {
        fl_interpreter_destroy(&interpreter->core);
        fl_fallback_destroy(interpreter->fallback);
        TfLiteModelDelete(interpreter->model);
        fl_options_release(&interpreter->options);
        free(interpreter);
    }
}

int32_t TfLiteInterpreterGetInputTensorCount(const TfLiteInterpreter *interpreter) {
    return FL_IS_NULL(NULL, interpreter) ? 0 : interpreter->main->graph->inputs->size;
}

int32_t TfLiteInterpreterGetOutputTensorCount(const TfLiteInterpreter *interpreter) {
    return FL_IS_NULL(NULL, interpreter) ? 0 : interpreter->main->graph->outputs->size;
}

const int *TfLiteInterpreterInputTensorIndices(const TfLiteInterpreter *interpreter) {
    return FL_IS_NULL(NULL, interpreter) ? NULL : interpreter->main->graph->inputs->data;
}

const int *TfLiteInterpreterOutputTensorIndices(const TfLiteInterpreter *interpreter) {
    return FL_IS_NULL(NULL, interpreter) ? NULL : interpreter->main->graph->outputs->data;
}

static bool in_range(const TfLiteInterpreter *interpreter, const char *what, int index, int count) {
    if (index < 0 || index >= count) {
        fl_refuse(&interpreter->options.reporter, "there is no %s %d: the model has %d", what,
                  index, count);
        return false;
    }
    return true;
}

static TfLiteTensor *listed_tensor(const TfLiteInterpreter *interpreter, const char *what,
                                   const TfLiteIntArray *list, int index) {
    TfLiteTensor *tensors = interpreter->main->graph->context.tensors;
    return in_range(interpreter, what, index, list->size) ? &tensors[list->data[index]] : NULL;
}

TfLiteTensor *TfLiteInterpreterGetInputTensor(const TfLiteInterpreter *interpreter,
                                              int32_t input_index) {
    if (FL_IS_NULL(NULL, interpreter)) {
        return NULL;
    }
    return listed_tensor(interpreter, "input", interpreter->main->graph->inputs, input_index);
}

const TfLiteTensor *TfLiteInterpreterGetOutputTensor(const TfLiteInterpreter *interpreter,
                                                     int32_t output_index) {
    if (FL_IS_NULL(NULL, interpreter)) {
        return NULL;
    }
    return listed_tensor(interpreter, "output", interpreter->main->graph->outputs, output_index);
}

int32_t TfLiteInterpreterGetInputTensorIndex(const TfLiteInterpreter *interpreter,
                                             int32_t input_index) {
    const bool exists = TfLiteInterpreterGetInputTensor(interpreter, input_index);
    return exists ? interpreter->main->graph->inputs->data[input_index] : -1;
}

int32_t TfLiteInterpreterGetOutputTensorIndex(const TfLiteInterpreter *interpreter,
                                              int32_t output_index) {
    const bool exists = TfLiteInterpreterGetOutputTensor(interpreter, output_index);
    return exists ? interpreter->main->graph->outputs->data[output_index] : -1;
}

TfLiteTensor *fl_require_tensor(const TfLiteInterpreter *interpreter, int index) {
    if (FL_IS_NULL(NULL, interpreter)) {
        return NULL;
    }
    const fl_graph *graph = interpreter->main->graph;
    const bool exists = in_range(interpreter, "tensor", index, fl_graph_tensor_count(graph));
    return exists ? &graph->context.tensors[index] : NULL;
}

// Clients count the tensors by asking until they get NULL, so that is not reported.
TfLiteTensor *TfLiteInterpreterGetTensor(const TfLiteInterpreter *interpreter, int index) {
    if (FL_IS_NULL(NULL, interpreter)) {
        return NULL;
    }
    const fl_graph *graph = interpreter->main->graph;
    return index >= 0 && index < fl_graph_tensor_count(graph) ? &graph->context.tensors[index]
                                                              : NULL;
}

TfLiteStatus TfLiteInterpreterResizeInputTensor(TfLiteInterpreter *interpreter, int32_t input_index,
                                                const int *input_dims, int32_t input_dims_size) {
    if (!TfLiteInterpreterGetInputTensor(interpreter, input_index)) {
        return kTfLiteError;
    }
    const int tensor = interpreter->main->graph->inputs->data[input_index];
    return fl_interpreter_report(
        interpreter, fl_interpreter_resize(&interpreter->core, interpreter->main, tensor,
                                           input_dims, input_dims_size));
}

TfLiteStatus TfLiteInterpreterSetCustomAllocationForTensor(TfLiteInterpreter *interpreter,
                                                           int tensor_index,
                                                           const TfLiteCustomAllocation *allocation,
                                                           int64_t flags) {
    if (!fl_require_tensor(interpreter, tensor_index) ||
        FL_IS_NULL(&interpreter->options.reporter, allocation)) {
        return kTfLiteError;
    }
    if (!(flags & kTfLiteCustomAllocationFlagsSkipAlignCheck) &&
        (uintptr_t)allocation->data % FL_CACHE_LINE != 0) {
        return fl_refuse(&interpreter->options.reporter,
                         "the buffer for tensor %d is not aligned to 64 bytes", tensor_index);
    }
    return fl_interpreter_report(
        interpreter, fl_entry_adopt_buffer(interpreter->main, tensor_index, allocation->data,
                                           allocation->bytes));
}

TfLiteStatus TfLiteInterpreterAllocateTensors(TfLiteInterpreter *interpreter) {
    if (FL_IS_NULL(NULL, interpreter)) {
        return kTfLiteError;
    }
    return fl_interpreter_report(interpreter,
                                 fl_interpreter_allocate(&interpreter->core, interpreter->main));
}

static TfLiteStatus invoke(TfLiteInterpreter *interpreter) {
    return fl_interpreter_report(interpreter,
                                 fl_interpreter_invoke(&interpreter->core, interpreter->main));
}

static TfLiteStatus retry_without_delegates(TfLiteInterpreter *interpreter) {
    const TfLiteIntArray *inputs = interpreter->main->graph->inputs;
    for (int i = 0; i < inputs->size; i++) {
        TF_LITE_ENSURE_STATUS(
            TfLiteInterpreterEnsureTensorDataIsReadable(interpreter, inputs->data[i]));
    }
    fl_remove_delegates(&interpreter->core);
    TF_LITE_ENSURE_STATUS(invoke(interpreter));
    return kTfLiteDelegateError;
}

TfLiteStatus TfLiteInterpreterInvoke(TfLiteInterpreter *interpreter) {
    if (FL_IS_NULL(NULL, interpreter)) {
        return kTfLiteError;
    }
    const TfLiteStatus status = invoke(interpreter);
    const bool retries = status == kTfLiteError && interpreter->options.retries_without_delegates &&
                         interpreter->main->allocated && interpreter->core.delegation.applied > 0;
    return retries ? retry_without_delegates(interpreter) : status;
}

TfLiteStatus TfLiteInterpreterCancel(const TfLiteInterpreter *interpreter) {
    if (FL_IS_NULL(NULL, interpreter)) {
        return kTfLiteError;
    }
    if (!interpreter->options.cancellable) {
        return fl_refuse(&interpreter->options.reporter,
                         "cancelling needs TfLiteInterpreterOptionsEnableCancellation");
    }
    atomic_store(&interpreter->main->options.host.env->cancelled, true);
    return kTfLiteOk;
}

const char *FlexliteInstructionSet(void) {
    fl_error error;
    fl_settings settings;
    const fl_status status = fl_settings_from_environment(&error, &settings);
    return fl_report(NULL, &error, status) == kTfLiteOk ? fl_isa_name(settings.isa) : NULL;
}

const char *FlexliteInterpreterGetInstructionSet(const TfLiteInterpreter *interpreter) {
    return FL_IS_NULL(NULL, interpreter) ? NULL : fl_isa_name(interpreter->core.env.isa);
}

FlexliteMemoryUse FlexliteInterpreterGetMemoryUse(const TfLiteInterpreter *interpreter) {
    if (FL_IS_NULL(NULL, interpreter)) {
        return (FlexliteMemoryUse){0};
    }
    const fl_memory *memory = &interpreter->core.env.memory;
    return (FlexliteMemoryUse){memory->used, memory->peak, memory->requests};
}
