// Tells what each request is about, with a model that takes and gives raw strings.
//
//     route_request examples/requests.tflite "Will it rain today?" "Dim the lamp"
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "flexlite.h"

static bool route(TfLiteSignatureRunner *runner, const char *const *requests, int count) {
    if (TfLiteSignatureRunnerResizeInputTensor(runner, "request", &count, 1) != kTfLiteOk ||
        TfLiteSignatureRunnerAllocateTensors(runner) != kTfLiteOk) {
        return false;
    }
    TfLiteTensor *input = TfLiteSignatureRunnerGetInputTensor(runner, "request");
    if (FlexliteTensorSetStrings(input, requests, NULL, (size_t)count) != kTfLiteOk ||
        TfLiteSignatureRunnerInvoke(runner) != kTfLiteOk) {
        return false;
    }
    const TfLiteTensor *topics = TfLiteSignatureRunnerGetOutputTensor(runner, "topic");
    const TfLiteTensor *scores = TfLiteSignatureRunnerGetOutputTensor(runner, "probability");
    if (FlexliteTensorGetStringCount(topics) != (size_t)count ||
        TfLiteTensorByteSize(scores) != (size_t)count * sizeof(float)) {
        return false;
    }
    const float *probabilities = TfLiteTensorData(scores);
    for (int i = 0; i < count; i++) {
        size_t length;
        const char *topic = FlexliteTensorGetString(topics, (size_t)i, &length);
        printf("%-8.*s %.4f  %s\n", (int)length, topic, probabilities[i], requests[i]);
    }
    return true;
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: route_request MODEL.tflite REQUEST...\n", stderr);
        return EXIT_FAILURE;
    }
    TfLiteModel *model = TfLiteModelCreateFromFile(argv[1]);
    TfLiteInterpreter *interpreter = model ? TfLiteInterpreterCreate(model, NULL) : NULL;
    TfLiteSignatureRunner *runner =
        interpreter ? TfLiteInterpreterGetSignatureRunner(interpreter, "serving_default") : NULL;
    const bool ok = runner && route(runner, (const char *const *)argv + 2, argc - 2);
    TfLiteSignatureRunnerDelete(runner);
    TfLiteInterpreterDelete(interpreter);
    TfLiteModelDelete(model);
    if (!ok) {
        fprintf(stderr, "%s: cannot route requests with this model\n", argv[1]);
    }
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
