// Treats bytes as a model, and does with it what an application would.

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "api/handles.h"
#include "flexlite.h"
#include "formats/crc32c.h"
#include "libfuzzer.h"
#include "patience.h"

enum { MAX_SIGNATURES = 4, MAX_STRINGS = 256, MAX_FILLED_BYTES = 1 << 14 };

// Formats the message, so that a bad format shows, and drops it.
static void drop_message(void *user_data, const char *format, va_list args) {
    (void)user_data;
    char text[256];
    vsnprintf(text, sizeof text, format, args);
}

// The inputs follow from the model's bytes, so that a finding repeats.
static uint64_t random_state;
static size_t wildness;  // One element in so many is extreme, or none if it is 0.

static size_t below(size_t count) {
    random_state = random_state * UINT64_C(6364136223846793005) + 1;
    return (size_t)(random_state >> 33) % count;
}

static bool is_extreme(void) {
    return wildness > 0 && below(wildness) == 0;
}

// A model may save to a path that is its input, so none of these leaves the working directory.
static void fill_strings(TfLiteTensor *tensor, size_t count) {
    // The last is a tf.Example.
    static const char *const samples[] = {
        "",
        "a",
        "Two  words, and more",
        "-12.5e3",
        "\xc3\xa9\xe4\xb8\xad \xff\xf0\x9f",
        "(a*|\\pL)+$",
        "\n\x0c\n\n\n\x01z\x12\x05\x1a\x03\n\x01\x07",
    };
    const char *texts[MAX_STRINGS];
    if (count <= MAX_STRINGS) {
        for (size_t i = 0; i < count; i++) {
            texts[i] = samples[below(FL_COUNT(samples))];
        }
        FlexliteTensorSetStrings(tensor, texts, NULL, count);
    }
}

// Small values make usable indices and sizes.
static void fill(TfLiteTensor *tensor) {
    static const int64_t ints[] = {-1, -3, 7, 1 << 16, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN};
    static const float floats[] = {-0.5F, 1e-30F, 3e9F, -1e20F, FLT_MAX, INFINITY, -INFINITY, NAN};
    if (!tensor) {
        return;
    }
    if (tensor->type == kTfLiteString) {
        size_t count = 1;
        for (int axis = 0; axis < tensor->dims->size; axis++) {
            count = fl_size_mul(count, (size_t)tensor->dims->data[axis]);
        }
        fill_strings(tensor, count);
        return;
    }
    const size_t size =
        (size_t)fl_clamp_int((int64_t)fl_type_size(tensor->type), 1, sizeof(int64_t));
    const size_t bytes = tensor->data.data ? fl_min_size(tensor->bytes, MAX_FILLED_BYTES) : 0;
    const size_t range = 1 + below(4);
    for (size_t at = 0; at + size <= bytes; at += size) {
        const int64_t integer = is_extreme() ? ints[below(FL_COUNT(ints))] : (int64_t)below(range);
        const float real = is_extreme() ? floats[below(FL_COUNT(floats))] : (float)below(9) / 8;
        memcpy(tensor->data.raw + at,
               tensor->type == kTfLiteFloat32 ? (const void *)&real : &integer, size);
    }
}

// Touches both ends of an output, for the sanitisers to judge.
static void touch(const TfLiteTensor *tensor) {
    const volatile unsigned char *data = tensor ? TfLiteTensorData(tensor) : NULL;
    if (data && TfLiteTensorByteSize(tensor) > 0) {
        (void)data[0];
        (void)data[TfLiteTensorByteSize(tensor) - 1];
    }
}

static void run_main_graph(TfLiteInterpreter *interpreter) {
    if (TfLiteInterpreterAllocateTensors(interpreter) != kTfLiteOk) {
        return;
    }
    for (int32_t i = 0; i < TfLiteInterpreterGetInputTensorCount(interpreter); i++) {
        fill(TfLiteInterpreterGetInputTensor(interpreter, i));
    }
    // The second run starts from whatever the first has left, even if that failed.
    TfLiteInterpreterInvoke(interpreter);
    if (TfLiteInterpreterInvoke(interpreter) != kTfLiteOk) {
        return;
    }
    for (int32_t i = 0; i < TfLiteInterpreterGetOutputTensorCount(interpreter); i++) {
        touch(TfLiteInterpreterGetOutputTensor(interpreter, i));
    }
}

static void run_signature(TfLiteSignatureRunner *runner) {
    if (TfLiteSignatureRunnerAllocateTensors(runner) != kTfLiteOk) {
        return;
    }
    for (size_t i = 0; i < TfLiteSignatureRunnerGetInputCount(runner); i++) {
        const char *name = TfLiteSignatureRunnerGetInputName(runner, (int32_t)i);
        fill(TfLiteSignatureRunnerGetInputTensor(runner, name));
    }
    if (TfLiteSignatureRunnerInvoke(runner) != kTfLiteOk) {
        return;
    }
    for (size_t i = 0; i < TfLiteSignatureRunnerGetOutputCount(runner); i++) {
        const char *name = TfLiteSignatureRunnerGetOutputName(runner, (int32_t)i);
        touch(TfLiteSignatureRunnerGetOutputTensor(runner, name));
    }
}

static void run_everything(TfLiteInterpreter *interpreter) {
    run_main_graph(interpreter);
    const int32_t count = TfLiteInterpreterGetSignatureCount(interpreter);
    for (int32_t i = 0; i < count && i < MAX_SIGNATURES; i++) {
        const char *key = TfLiteInterpreterGetSignatureKey(interpreter, i);
        TfLiteSignatureRunner *runner = TfLiteInterpreterGetSignatureRunner(interpreter, key);
        if (runner) {
            run_signature(runner);
            TfLiteSignatureRunnerDelete(runner);
        }
    }
}

static void try_model(const uint8_t *data, size_t size) {
    TfLiteModel *model = TfLiteModelCreateWithErrorReporter(data, size, drop_message, NULL);
    if (!model) {
        return;
    }
    random_state = fl_crc32c(0, data, size);
    wildness = below(3) * below(20);
    TfLiteInterpreterOptions *options = TfLiteInterpreterOptionsCreate();
    FlexliteInterpreterOptionsSetFileDirectory(options, "");
    TfLiteInterpreterOptionsSetNumThreads(options, 1);
    TfLiteInterpreterOptionsSetErrorReporter(options, drop_message, NULL);
    FlexliteInterpreterOptionsSetMemoryLimit(options, MEMORY_LIMIT);
    TfLiteInterpreter *interpreter = TfLiteInterpreterCreate(model, options);
    TfLiteInterpreterOptionsDelete(options);
    TfLiteModelDelete(model);
    if (interpreter) {
        patience_watch(&interpreter->core.env);
        run_everything(interpreter);
        TfLiteInterpreterDelete(interpreter);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    patience_start();
    try_model(data, size);
    patience_stop();
    return 0;
}
