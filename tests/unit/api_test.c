// The C API, on the sample model. Runs from the root of the repository.

#include <math.h>

#include "api/handles.h"
#include "check.h"
#include "flexlite.h"
#include "loader/loader.h"
#include "tensorflow/lite/c/c_api_experimental.h"

static const char sample[] = "examples/digits_lstm.tflite";
static char message[FL_MAX_MESSAGE];

static void keep_message(void *user_data, const char *format, va_list args) {
    vsnprintf(user_data, sizeof message, format, args);
}

#define CHECK_REFUSED(call, failure, text) \
    (message[0] = '\0', CHECK((call) == (failure)), CHECK_CONTAINS(message, text))

// The model and the options are gone by the time that this returns.
static TfLiteInterpreter *open_sample(void) {
    TfLiteModel *model = TfLiteModelCreateFromFile(sample);
    TfLiteInterpreterOptions *original = TfLiteInterpreterOptionsCreate();
    TfLiteInterpreterOptionsSetErrorReporter(original, keep_message, message);
    TfLiteInterpreterOptions *options = TfLiteInterpreterOptionsCopy(original);
    TfLiteInterpreterOptionsDelete(original);
    TfLiteInterpreter *interpreter = TfLiteInterpreterCreate(model, options);
    TfLiteInterpreterOptionsDelete(options);
    TfLiteModelDelete(model);
    return interpreter;
}

static float total_probability(const TfLiteTensor *output) {
    float total = 0;
    for (size_t i = 0; i < output->bytes / sizeof(float); i++) {
        total += output->data.f[i];
    }
    return total;
}

static void test_mistaken_calls(void) {
    TfLiteInterpreter *interpreter = open_sample();
    TfLiteTensor *input = TfLiteInterpreterGetInputTensor(interpreter, 0);
    float image[64] = {0};
    CHECK_REFUSED(TfLiteInterpreterInvoke(interpreter), kTfLiteError, "not allocated");
    CHECK_REFUSED(TfLiteTensorCopyFromBuffer(input, image, sizeof image), kTfLiteError, "no data");
    CHECK_REFUSED(TfLiteInterpreterGetInputTensor(interpreter, 1), NULL, "there is no input 1");
    CHECK_REFUSED(TfLiteInterpreterGetOutputTensor(interpreter, -1), NULL, "no output -1");
    CHECK_REFUSED(TfLiteInterpreterResizeInputTensor(interpreter, 0, (const int[]){-1}, 1),
                  kTfLiteError, "dimension 0 would be -1");
    CHECK_REFUSED(TfLiteInterpreterResizeInputTensor(interpreter, 0, NULL, 2), kTfLiteError,
                  "NULL");
    CHECK_REFUSED(TfLiteInterpreterCancel(interpreter), kTfLiteError, "EnableCancellation");
    CHECK_REFUSED(TfLiteInterpreterGetSignatureRunner(interpreter, "100%s\n"), NULL,
                  "no signature '100%s\\x0a'; it has '");
    const TfLiteCustomAllocation odd = {(char *)image + 1, 1};
    CHECK_REFUSED(TfLiteInterpreterSetCustomAllocationForTensor(interpreter, 0, &odd, 0),
                  kTfLiteError, "not aligned to 64 bytes");
    CHECK(TfLiteInterpreterGetTensor(interpreter, 1 << 20) == NULL);

    CHECK_EQUAL(TfLiteInterpreterAllocateTensors(interpreter), kTfLiteOk);
    CHECK_REFUSED(TfLiteTensorCopyFromBuffer(input, image, 4), kTfLiteError,
                  "holds 256 bytes, but the buffer 4");
    CHECK_EQUAL(TfLiteTensorCopyFromBuffer(input, image, sizeof image), kTfLiteOk);
    CHECK_EQUAL(TfLiteInterpreterInvoke(interpreter), kTfLiteOk);
    CHECK(fabsf(total_probability(TfLiteInterpreterGetOutputTensor(interpreter, 0)) - 1) < 1e-5F);
    TfLiteInterpreterDelete(interpreter);
}

static void test_a_signature_with_a_batch(void) {
    TfLiteInterpreter *interpreter = open_sample();
    TfLiteSignatureRunner *runner = TfLiteInterpreterGetSignatureRunner(
        interpreter, TfLiteInterpreterGetSignatureKey(interpreter, 0));
    const char *input = TfLiteSignatureRunnerGetInputName(runner, 0);
    CHECK(TfLiteSignatureRunnerGetInputName(runner, 1) == NULL);
    CHECK_REFUSED(TfLiteSignatureRunnerGetInputTensor(runner, "z"), NULL,
                  "has no input 'z'; it has");
    CHECK_EQUAL(TfLiteSignatureRunnerResizeInputTensor(runner, input, (const int[]){3, 8, 8}, 3),
                kTfLiteOk);
    CHECK_EQUAL(TfLiteSignatureRunnerAllocateTensors(runner), kTfLiteOk);
    CHECK_EQUAL(TfLiteSignatureRunnerInvoke(runner), kTfLiteOk);
    const TfLiteTensor *output =
        TfLiteSignatureRunnerGetOutputTensor(runner, TfLiteSignatureRunnerGetOutputName(runner, 0));
    CHECK(TfLiteTensorDim(output, 0) == 3 && fabsf(total_probability(output) - 3) < 1e-5F);

    // Lists and dynamic shapes allocate at first, and then live off the pool.
    const uint64_t allocations = FlexliteInterpreterGetMemoryUse(interpreter).allocations;
    CHECK_EQUAL(TfLiteSignatureRunnerInvoke(runner), kTfLiteOk);
    CHECK_EQUAL(FlexliteInterpreterGetMemoryUse(interpreter).allocations, allocations);
    TfLiteSignatureRunnerDelete(runner);
    TfLiteInterpreterDelete(interpreter);
}

static fl_status allocate_and_invoke(fl_entry *entry) {
    FL_TRY(fl_entry_allocate(entry));
    return fl_entry_invoke(entry);
}

// Returns whether request `number` was reached.
static bool survives_failing_request(fl_mapping bytes, uint64_t number) {
    static fl_interpreter core;
    CHECK_EQUAL(fl_interpreter_init(&core, &(fl_settings){1, 0, fl_cpu_isa(), true}), FL_OK);
    core.env.memory.failing_request = core.env.memory.requests + number;
    fl_entry *entry = NULL;
    fl_status status = fl_load_model(&core.module, bytes.data, bytes.size, NULL);
    status = status == FL_OK ? fl_interpreter_start(&core) : status;
    status = status == FL_OK ? fl_interpreter_entry(&core, 0, &entry) : status;
    status = status == FL_OK ? allocate_and_invoke(entry) : status;
    const bool reached = core.env.memory.requests >= core.env.memory.failing_request;
    CHECK_EQUAL(status, reached ? FL_NO_MEMORY : FL_OK);
    if (reached && CHECK_CONTAINS(core.env.error.text, "out of memory") && entry) {
        CHECK_EQUAL(allocate_and_invoke(entry), FL_OK);
        const fl_graph *graph = entry->graph;
        CHECK(fabsf(total_probability(&graph->context.tensors[graph->outputs->data[0]]) - 1) <
              1e-5F);
    }
    fl_interpreter_destroy(&core);
    CHECK_EQUAL(core.env.memory.used, 0);
    return reached;
}

static void test_each_allocation_failing(void) {
    fl_error error;
    fl_mapping bytes;
    CHECK_EQUAL(fl_map_file(&error, sample, &bytes), FL_OK);
    uint64_t number = 1;
    while (survives_failing_request(bytes, number)) {
        number++;
    }
    CHECK(number > 100);
    fl_unmap_file(&bytes);
}

int main(void) {
    test_mistaken_calls();
    test_a_signature_with_a_batch();
    test_each_allocation_failing();
    return check_status();
}
