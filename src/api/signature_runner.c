#include "api/handles.h"
#include "api/placeholder.h"
#include "tensorflow/lite/c/c_api_experimental.h"

struct TfLiteSignatureRunner {
    TfLiteInterpreter *interpreter;
    const fl_signature *signature;
    fl_entry *entry;
};

int32_t TfLiteInterpreterGetSignatureCount(const TfLiteInterpreter *interpreter) {
    return FL_IS_NULL(NULL, interpreter) ? 0 : interpreter->core.module.signature_count;
}

const char *TfLiteInterpreterGetSignatureKey(const TfLiteInterpreter *interpreter,
                                             int32_t signature_index) {
    if (signature_index < 0 || signature_index >= TfLiteInterpreterGetSignatureCount(interpreter)) {
        return NULL;
    }
    return interpreter->core.module.signatures[signature_index].key;
}

static fl_status find_signature(TfLiteInterpreter *interpreter, const char *key,
                                const fl_signature **signature) {
    fl_module *module = &interpreter->core.module;
    if (module->signature_count == 0 && (!key || strcmp(key, FL_PLACEHOLDER_KEY) == 0)) {
        *signature = &interpreter->placeholder;
        return (*signature)->key ? FL_OK : fl_make_placeholder(module, &interpreter->placeholder);
    }
    for (int i = 0; i < module->signature_count; i++) {
        if (key ? strcmp(module->signatures[i].key, key) == 0 : module->signatures[i].graph == 0) {
            *signature = &module->signatures[i];
            return FL_OK;
        }
    }
    fl_error *error = module->memory->error;
    if (key) {
        fl_error_set(error, "the model has no signature '%s'", key);
    } else {
        fl_error_set(error, "the model has no signature for its main graph");
    }
    for (int i = 0; i < module->signature_count; i++) {
        fl_error_append(error, "%s'%s'", i ? ", " : "; it has ", module->signatures[i].key);
    }
    return FL_INVALID;
}

static fl_status create_runner(TfLiteInterpreter *interpreter, const char *key,
                               TfLiteSignatureRunner **result) {
    TfLiteSignatureRunner runner = {interpreter};
    FL_TRY(find_signature(interpreter, key, &runner.signature));
    FL_TRY(fl_interpreter_entry(&interpreter->core, runner.signature->graph, &runner.entry));
    *result = fl_alloc_public(&interpreter->core.env.memory, 1, sizeof runner);
    if (!*result) {
        return FL_NO_MEMORY;
    }
    **result = runner;
    return FL_OK;
}

TfLiteSignatureRunner *TfLiteInterpreterGetSignatureRunner(const TfLiteInterpreter *interpreter,
                                                           const char *signature_key) {
    TfLiteSignatureRunner *runner = NULL;
    if (!FL_IS_NULL(NULL, interpreter)) {
        fl_interpreter_report(
            interpreter, create_runner((TfLiteInterpreter *)interpreter, signature_key, &runner));
    }
    return runner;
}

void TfLiteSignatureRunnerDelete(TfLiteSignatureRunner *signature_runner) {
    free(signature_runner);
}

size_t TfLiteSignatureRunnerGetInputCount(const TfLiteSignatureRunner *signature_runner) {
    return FL_IS_NULL(NULL, signature_runner) ? 0
                                              : (size_t)signature_runner->signature->input_count;
}

size_t TfLiteSignatureRunnerGetOutputCount(const TfLiteSignatureRunner *signature_runner) {
    return FL_IS_NULL(NULL, signature_runner) ? 0
                                              : (size_t)signature_runner->signature->output_count;
}

const char *TfLiteSignatureRunnerGetInputName(const TfLiteSignatureRunner *signature_runner,
                                              int32_t input_index) {
    const bool exists = (size_t)input_index < TfLiteSignatureRunnerGetInputCount(signature_runner);
    return exists ? signature_runner->signature->inputs[input_index].name : NULL;
}

const char *TfLiteSignatureRunnerGetOutputName(const TfLiteSignatureRunner *signature_runner,
                                               int32_t output_index) {
    const bool exists =
        (size_t)output_index < TfLiteSignatureRunnerGetOutputCount(signature_runner);
    return exists ? signature_runner->signature->outputs[output_index].name : NULL;
}

static TfLiteTensor *find_port(const TfLiteSignatureRunner *runner, bool input, const char *name) {
    if (FL_IS_MISSING(NULL, runner, "the signature runner") ||
        FL_IS_MISSING(&runner->interpreter->options.reporter, name, "the name of the tensor")) {
        return NULL;
    }
    const fl_signature *signature = runner->signature;
    const fl_port *ports = input ? signature->inputs : signature->outputs;
    const int count = input ? signature->input_count : signature->output_count;
    for (int i = 0; i < count; i++) {
        if (strcmp(ports[i].name, name) == 0) {
            return &runner->entry->graph->context.tensors[ports[i].tensor];
        }
    }
    fl_error error;
    fl_error_set(&error, "signature '%s' has no %s '%s'", signature->key,
                 input ? "input" : "output", name);
    for (int i = 0; i < count; i++) {
        fl_error_append(&error, "%s'%s'", i ? ", " : "; it has ", ports[i].name);
    }
    fl_report(&runner->interpreter->options.reporter, &error, FL_INVALID);
    return NULL;
}

TfLiteTensor *TfLiteSignatureRunnerGetInputTensor(TfLiteSignatureRunner *signature_runner,
                                                  const char *input_name) {
    return find_port(signature_runner, true, input_name);
}

const TfLiteTensor *TfLiteSignatureRunnerGetOutputTensor(
    const TfLiteSignatureRunner *signature_runner, const char *output_name) {
    return find_port(signature_runner, false, output_name);
}

TfLiteStatus TfLiteSignatureRunnerResizeInputTensor(TfLiteSignatureRunner *signature_runner,
                                                    const char *input_name, const int *input_dims,
                                                    int32_t input_dims_size) {
    const TfLiteTensor *tensor = find_port(signature_runner, true, input_name);
    if (!tensor) {
        return kTfLiteError;
    }
    fl_entry *entry = signature_runner->entry;
    const int index = (int)(tensor - entry->graph->context.tensors);
    return fl_interpreter_report(signature_runner->interpreter,
                                 fl_interpreter_resize(&signature_runner->interpreter->core, entry,
                                                       index, input_dims, input_dims_size));
}

TfLiteStatus TfLiteSignatureRunnerAllocateTensors(TfLiteSignatureRunner *signature_runner) {
    if (FL_IS_NULL(NULL, signature_runner)) {
        return kTfLiteError;
    }
    return fl_interpreter_report(
        signature_runner->interpreter,
        fl_interpreter_allocate(&signature_runner->interpreter->core, signature_runner->entry));
}

TfLiteStatus TfLiteSignatureRunnerInvoke(TfLiteSignatureRunner *signature_runner) {
    if (FL_IS_NULL(NULL, signature_runner)) {
        return kTfLiteError;
    }
    return fl_interpreter_report(
        signature_runner->interpreter,
        fl_interpreter_invoke(&signature_runner->interpreter->core, signature_runner->entry));
}

TfLiteStatus TfLiteSignatureRunnerCancel(TfLiteSignatureRunner *signature_runner) {
    if (FL_IS_NULL(NULL, signature_runner)) {
        return kTfLiteError;
    }
    return TfLiteInterpreterCancel(signature_runner->interpreter);
}
