// Teaches a model the sine, and keeps what it has learnt. Each run goes on from the last.
//
//     train_on_device examples/trainable.tflite sine.ckpt
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "flexlite.h"

enum { POINTS = 64, STEPS = 200 };

// Runs "save" or "restore". A path that the program passes as an input needs no permission.
static bool run_on_path(TfLiteInterpreter *interpreter, const char *signature, const char *path) {
    TfLiteSignatureRunner *runner = TfLiteInterpreterGetSignatureRunner(interpreter, signature);
    const bool ok = runner && TfLiteSignatureRunnerAllocateTensors(runner) == kTfLiteOk &&
                    FlexliteTensorSetStrings(TfLiteSignatureRunnerGetInputTensor(runner, "path"),
                                             &path, NULL, 1) == kTfLiteOk &&
                    TfLiteSignatureRunnerInvoke(runner) == kTfLiteOk;
    TfLiteSignatureRunnerDelete(runner);
    return ok;
}

static bool set_column(TfLiteSignatureRunner *runner, const char *name, const float *values) {
    return TfLiteTensorCopyFromBuffer(TfLiteSignatureRunnerGetInputTensor(runner, name), values,
                                      POINTS * sizeof(float)) == kTfLiteOk;
}

static bool feed(TfLiteSignatureRunner *runner) {
    float x[POINTS];
    float y[POINTS];
    for (int i = 0; i < POINTS; i++) {
        x[i] = 6.0F * (float)i / (POINTS - 1) - 3.0F;
        y[i] = sinf(x[i]);
    }
    const int shape[] = {POINTS, 1};
    return TfLiteSignatureRunnerResizeInputTensor(runner, "x", shape, 2) == kTfLiteOk &&
           TfLiteSignatureRunnerResizeInputTensor(runner, "y", shape, 2) == kTfLiteOk &&
           TfLiteSignatureRunnerAllocateTensors(runner) == kTfLiteOk &&
           set_column(runner, "x", x) && set_column(runner, "y", y);
}

static bool train(TfLiteInterpreter *interpreter) {
    TfLiteSignatureRunner *runner = TfLiteInterpreterGetSignatureRunner(interpreter, "train");
    bool ok = runner && feed(runner);
    for (int step = 1; ok && step <= STEPS; step++) {
        float loss;
        ok = TfLiteSignatureRunnerInvoke(runner) == kTfLiteOk &&
             TfLiteTensorCopyToBuffer(TfLiteSignatureRunnerGetOutputTensor(runner, "loss"), &loss,
                                      sizeof loss) == kTfLiteOk;
        if (ok && (step == 1 || step == STEPS)) {
            printf("step %3d: loss %.6f\n", step, loss);
        }
    }
    TfLiteSignatureRunnerDelete(runner);
    return ok;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: train_on_device MODEL.tflite CHECKPOINT\n", stderr);
        return EXIT_FAILURE;
    }
    const char *checkpoint = argv[2];
    TfLiteModel *model = TfLiteModelCreateFromFile(argv[1]);
    TfLiteInterpreter *interpreter = model ? TfLiteInterpreterCreate(model, NULL) : NULL;
    const bool is_first_run = access(checkpoint, F_OK) != 0;
    const bool ok = interpreter &&
                    (is_first_run || run_on_path(interpreter, "restore", checkpoint)) &&
                    train(interpreter) && run_on_path(interpreter, "save", checkpoint);
    TfLiteInterpreterDelete(interpreter);
    TfLiteModelDelete(model);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
