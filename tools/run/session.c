// One interface over an interpreter and a signature runner.

#include <string.h>

#include "run.h"
#include "tensorflow/lite/delegates/external/external_delegate.h"

// Cuts up `pairs`, which is as in "key:value;key:value".
static bool load_delegate(session *self, const char *path, char *pairs) {
    TfLiteExternalDelegateOptions options = TfLiteExternalDelegateOptionsDefault(path);
    for (char *key = pairs ? strtok(pairs, ";") : NULL; key; key = strtok(NULL, ";")) {
        char *colon = strchr(key, ':');
        if (!colon) {
            return complain("--external_delegate_options has '%s', which is not KEY:VALUE", key);
        }
        *colon = '\0';
        if (TfLiteExternalDelegateOptionsInsert(&options, key, colon + 1) != kTfLiteOk) {
            return complain("--external_delegate_options has too many options");
        }
    }
    self->delegate = TfLiteExternalDelegateCreate(&options);
    return self->delegate != NULL;
}

bool open_session(session *self, const settings *chosen) {
    *self = (session){.model = TfLiteModelCreateFromFile(chosen->model)};
    if (!self->model ||
        (chosen->delegate && !load_delegate(self, chosen->delegate, chosen->delegate_options))) {
        return false;
    }
    TfLiteInterpreterOptions *options = TfLiteInterpreterOptionsCreate();
    TfLiteInterpreterOptionsSetNumThreads(options, chosen->threads);
    if (self->delegate) {
        TfLiteInterpreterOptionsAddDelegate(options, self->delegate);
    }
    self->interpreter = TfLiteInterpreterCreate(self->model, options);
    TfLiteInterpreterOptionsDelete(options);
    if (self->interpreter && chosen->signature) {
        self->runner = TfLiteInterpreterGetSignatureRunner(self->interpreter, chosen->signature);
        return self->runner != NULL;
    }
    return self->interpreter != NULL;
}

void close_session(session *self) {
    TfLiteSignatureRunnerDelete(self->runner);
    TfLiteInterpreterDelete(self->interpreter);
    TfLiteExternalDelegateDelete(self->delegate);
    TfLiteModelDelete(self->model);
}

int input_count(const session *self) {
    return self->runner ? (int)TfLiteSignatureRunnerGetInputCount(self->runner)
                        : TfLiteInterpreterGetInputTensorCount(self->interpreter);
}

int output_count(const session *self) {
    return self->runner ? (int)TfLiteSignatureRunnerGetOutputCount(self->runner)
                        : TfLiteInterpreterGetOutputTensorCount(self->interpreter);
}

port input_port(const session *self, int index) {
    if (self->runner) {
        const char *name = TfLiteSignatureRunnerGetInputName(self->runner, index);
        return (port){name, TfLiteSignatureRunnerGetInputTensor(self->runner, name)};
    }
    TfLiteTensor *tensor = TfLiteInterpreterGetInputTensor(self->interpreter, index);
    return (port){tensor->name ? tensor->name : "", tensor};
}

port output_port(const session *self, int index) {
    if (self->runner) {
        const char *name = TfLiteSignatureRunnerGetOutputName(self->runner, index);
        return (port){name,
                      (TfLiteTensor *)TfLiteSignatureRunnerGetOutputTensor(self->runner, name)};
    }
    const TfLiteTensor *tensor = TfLiteInterpreterGetOutputTensor(self->interpreter, index);
    return (port){tensor->name ? tensor->name : "", (TfLiteTensor *)tensor};
}

bool resize_input(session *self, int index, const int *dims, int rank) {
    if (self->runner) {
        const char *name = input_port(self, index).name;
        return TfLiteSignatureRunnerResizeInputTensor(self->runner, name, dims, rank) == kTfLiteOk;
    }
    return TfLiteInterpreterResizeInputTensor(self->interpreter, index, dims, rank) == kTfLiteOk;
}

bool allocate(session *self) {
    return (self->runner ? TfLiteSignatureRunnerAllocateTensors(self->runner)
                         : TfLiteInterpreterAllocateTensors(self->interpreter)) == kTfLiteOk;
}

bool invoke(session *self) {
    return (self->runner ? TfLiteSignatureRunnerInvoke(self->runner)
                         : TfLiteInterpreterInvoke(self->interpreter)) == kTfLiteOk;
}
