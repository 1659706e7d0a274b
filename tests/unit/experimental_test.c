// The XNNPACK and NNAPI delegates, the placeholder signature and the rest of the experimental API.
// Runs from the root of the repository.

#include <stdlib.h>

#include "api/handles.h"
#include "host_kit.h"
#include "tflite/delegates/nnapi/nnapi_delegate_c_api.h"
#include "tflite/delegates/xnnpack/xnnpack_delegate.h"

static TfLiteDelegate *new_xnnpack(int threads) {
    TfLiteXNNPackDelegateOptions options = TfLiteXNNPackDelegateOptionsDefault();
    options.num_threads = threads;
    return TfLiteXNNPackDelegateCreate(&options);
}

static void check_threads(TfLiteInterpreter *interpreter, int threads) {
    CHECK_EQUAL(fl_threads_count(interpreter->core.env.threads), threads);
    CHECK_EQUAL(FlexliteInterpreterGetContext(interpreter)->recommended_num_threads, threads);
}

static void test_the_larger_thread_count_wins(void) {
    static const struct {
        int own, xnnpack, result;
    } cases[] = {{1, 3, 3}, {-1, 2, 2}, {3, 2, 3}, {2, 0, 2}, {1, -1, 1}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        TfLiteDelegate *delegate = new_xnnpack(cases[i].xnnpack);
        TfLiteInterpreterOptions *options = new_options();
        TfLiteInterpreterOptionsSetNumThreads(options, cases[i].own);
        TfLiteInterpreterOptionsAddDelegate(options, delegate);
        TfLiteInterpreter *interpreter = new_chain("ams", options);
        check_threads(interpreter, cases[i].result);
        CHECK(has_plan(interpreter, INTS(0, 1, 2)) && computes(interpreter, "ams", 3));
        TfLiteInterpreterDelete(interpreter);
        TfLiteXNNPackDelegateDelete(delegate);
    }
}

// A convolution plans scratch memory for each thread.
static TfLiteInterpreter *new_convolution(void) {
    static float weights[8 * 3 * 3 * 4];
    for (size_t i = 0; i < sizeof weights / sizeof *weights; i++) {
        weights[i] = (float)(i % 7);
    }
    FlexliteBuilder *builder = new_builder(new_options());
    FlexliteBuilderAddTensor(builder, &(FlexliteTensorSpec){kTfLiteFloat32, INTS(1, 96, 96, 4)});
    FlexliteBuilderAddTensor(
        builder, &(FlexliteTensorSpec){kTfLiteFloat32, INTS(8, 3, 3, 4), .data = weights,
                                       .bytes = sizeof weights});
    add_vector(builder);
    const TfLiteConvParams options = {kTfLitePaddingSame, 1, 1, kTfLiteActNone, 1, 1};
    FlexliteBuilderAddBuiltinNode(builder, kTfLiteBuiltinConv2d, INTS(0, 1, -1), INTS(2), &options,
                                  sizeof options);
    FlexliteBuilderSetInputsAndOutputs(builder, INTS(0), INTS(2));
    return FlexliteBuilderFinish(builder);
}

static void test_threads_added_after_a_run(void) {
    TfLiteInterpreter *interpreter = new_convolution();
    CHECK_OK(TfLiteInterpreterAllocateTensors(interpreter));
    const TfLiteTensor *input = TfLiteInterpreterGetInputTensor(interpreter, 0);
    for (size_t i = 0; i < input->bytes / sizeof(float); i++) {
        input->data.f[i] = (float)(1 + i % 11);
    }
    CHECK_OK(TfLiteInterpreterInvoke(interpreter));
    const TfLiteTensor *output = TfLiteInterpreterGetOutputTensor(interpreter, 0);
    char *before = malloc(output->bytes);
    CHECK_OK(TfLiteTensorCopyToBuffer(output, before, output->bytes));
    memset(output->data.raw, 0, output->bytes);

    TfLiteDelegate *delegate = new_xnnpack(4);
    CHECK_OK(TfLiteInterpreterModifyGraphWithDelegate(interpreter, delegate));
    check_threads(interpreter, 4);
    CHECK_OK(TfLiteInterpreterInvoke(interpreter));
    CHECK(output->data.f[0] > 0 && memcmp(before, output->data.raw, output->bytes) == 0);
    free(before);
    TfLiteInterpreterDelete(interpreter);
    TfLiteXNNPackDelegateDelete(delegate);
}

static void test_xnnpack_reads_the_thread_count_alone(void) {
    TfLiteXNNPackDelegateOptions options = TfLiteXNNPackDelegateOptionsDefault();
    CHECK(!options.weight_cache_file_path && !options.weight_cache_lock_memory);
    memset(&options, 0xff, sizeof options);
    options.num_threads = 5;
    TfLiteDelegate *delegate = TfLiteXNNPackDelegateCreateWithThreadpool(&options, NULL);
    const TfLiteXNNPackDelegateOptions *kept = TfLiteXNNPackDelegateGetOptions(delegate);
    CHECK(kept->num_threads == 5 && kept->flags == 0 && !kept->weight_cache_file_path);
    TfLiteXNNPackDelegateDelete(delegate);

    delegate = TfLiteXNNPackDelegateCreate(NULL);
    CHECK_EQUAL(TfLiteXNNPackDelegateGetOptions(delegate)->num_threads, 0);
    TfLiteXNNPackDelegateDelete(delegate);
    CHECK(!TfLiteXNNPackDelegateGetOptions(&(TfLiteDelegate){0}));

    struct TfLiteXNNPackDelegateWeightsCache *cache =
        TfLiteXNNPackDelegateWeightsCacheCreateWithSize(SIZE_MAX);
    CHECK(TfLiteXNNPackDelegateWeightsCacheFinalizeSoft(cache));
    CHECK(TfLiteXNNPackDelegateWeightsCacheFinalizeHard(cache));
    TfLiteXNNPackDelegateWeightsCacheDelete(cache);
}

static void test_nnapi_and_telemetry_leave_a_working_interpreter(void) {
    const TfLiteNnapiDelegateOptions defaults = TfLiteNnapiDelegateOptionsDefault();
    TfLiteDelegate *delegate = TfLiteNnapiDelegateCreate(&defaults);
    TfLiteInterpreterOptions *options = new_options();
    TfLiteInterpreterOptionsAddDelegate(options, delegate);
    TfLiteInterpreterOptionsSetUseNNAPI(options, true);
    messages[0] = '\0';
    TfLiteInterpreterOptionsSetTelemetryProfiler(options, (void *)messages);
    CHECK_CONTAINS(messages, "has no telemetry");
    TfLiteInterpreter *interpreter = new_chain("am", options);
    CHECK(computes(interpreter, "am", 3));
    TfLiteInterpreterDelete(interpreter);
    TfLiteNnapiDelegateDelete(delegate);
}

static void test_the_placeholder_signature(void) {
    FlexliteBuilder *builder = new_builder(new_options());
    const char *const names[] = {"x", "", "x", NULL};
    for (int i = 0; i < 4; i++) {
        FlexliteBuilderAddTensor(builder, &(FlexliteTensorSpec){kTfLiteFloat32, INTS(1), names[i]});
    }
    FlexliteBuilderAddBuiltinNode(builder, kTfLiteBuiltinSub, INTS(2, 1), INTS(3), NULL, 0);
    FlexliteBuilderSetInputsAndOutputs(builder, INTS(0, 1, 2), INTS(3));
    TfLiteInterpreter *interpreter = FlexliteBuilderFinish(builder);
    CHECK_REPORTS(TfLiteInterpreterGetSignatureRunner(interpreter, "serving_default"), NULL,
                  "no signature 'serving_default'");

    TfLiteSignatureRunner *runner = TfLiteInterpreterGetSignatureRunner(interpreter, NULL);
    CHECK_EQUAL(TfLiteInterpreterGetSignatureCount(interpreter), 0);
    CHECK_EQUAL(TfLiteSignatureRunnerGetInputCount(runner), 2);
    CHECK_CONTAINS(TfLiteSignatureRunnerGetInputName(runner, 0), "input1");
    CHECK_OK(TfLiteSignatureRunnerAllocateTensors(runner));
    *TfLiteSignatureRunnerGetInputTensor(runner, "x")->data.f = 7;
    *TfLiteSignatureRunnerGetInputTensor(runner, "input1")->data.f = 2;
    CHECK_OK(TfLiteSignatureRunnerInvoke(runner));
    TfLiteSignatureRunnerDelete(runner);

    runner = TfLiteInterpreterGetSignatureRunner(interpreter, "<placeholder signature>");
    CHECK(*TfLiteSignatureRunnerGetOutputTensor(runner, "output0")->data.f == 5);
    CHECK_REPORTS(TfLiteSignatureRunnerCancel(runner), kTfLiteError, "EnableCancellation");
    TfLiteSignatureRunnerDelete(runner);
    TfLiteInterpreterDelete(interpreter);
}

static TfLiteSignatureRunner *runner_to_cancel;

static TfLiteStatus multiply_and_cancel(TfLiteContext *context, TfLiteNode *node) {
    TF_LITE_ENSURE_STATUS(multiply(context, node));
    return runner_to_cancel ? TfLiteSignatureRunnerCancel(runner_to_cancel) : kTfLiteOk;
}

static void test_cancelling_a_runner(void) {
    TfLiteInterpreterOptions *options = new_options();
    TfLiteInterpreterOptionsEnableCancellation(options, true);
    const TfLiteRegistration kernel = {.prepare = shape_like_input, .invoke = multiply_and_cancel};
    TfLiteInterpreterOptionsAddCustomOp(options, "Custom", &kernel, 1, 1);
    TfLiteInterpreter *interpreter = new_chain("ca", options);
    TfLiteSignatureRunner *runner = TfLiteInterpreterGetSignatureRunner(interpreter, NULL);
    CHECK_OK(feed(interpreter, 3));
    runner_to_cancel = runner;
    CHECK_REPORTS(TfLiteSignatureRunnerInvoke(runner), kTfLiteCancelled, "cancelled");
    runner_to_cancel = NULL;
    CHECK(computes(interpreter, "ma", 3));
    TfLiteSignatureRunnerDelete(runner);
    TfLiteInterpreterDelete(interpreter);
}

static const TfLiteRegistration *find_any(void *user_data, TfLiteBuiltinOperator op, int version) {
    (void)op;
    (void)version;
    return user_data;
}

static void test_selected_ops(void) {
    TfLiteModel *model = TfLiteModelCreateFromFile("examples/digits_lstm.tflite");
    TfLiteInterpreterOptions *options = new_options();
    CHECK_REPORTS(TfLiteInterpreterCreateWithSelectedOps(model, options), NULL,
                  ") is not among the selected ops");
    TfLiteRegistration kernel = {.invoke = multiply};
    TfLiteInterpreterOptionsSetOpResolver(options, find_any, NULL, &kernel);
    TfLiteInterpreter *interpreter = TfLiteInterpreterCreateWithSelectedOps(model, options);
    CHECK(interpreter != NULL);
    TfLiteInterpreterDelete(interpreter);
    TfLiteInterpreterOptionsDelete(options);
    TfLiteModelDelete(model);
}

int main(void) {
    setenv("FLEXLITE_CORES", "8", 1);
    test_the_larger_thread_count_wins();
    test_threads_added_after_a_run();
    test_xnnpack_reads_the_thread_count_alone();
    test_nnapi_and_telemetry_leave_a_working_interpreter();
    test_the_placeholder_signature();
    test_cancelling_a_runner();
    test_selected_ops();
    return check_status();
}
