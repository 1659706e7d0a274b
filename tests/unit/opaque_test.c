// An operator and a delegate that know only the handles of c_api_opaque.h.

#include "host_kit.h"
#include "tensorflow/lite/c/c_api_opaque.h"

typedef struct counts {
    int offers, inits, frees, invokes, copies, freed_handles;
} counts;

static TfLiteStatus shape_like(TfLiteOpaqueContext *context, TfLiteOpaqueTensor *tensor,
                               const TfLiteOpaqueTensor *model) {
    TfLiteIntArray *dims = TfLiteIntArrayCreate(TfLiteOpaqueTensorNumDims(model));
    for (int i = 0; i < dims->size; i++) {
        dims->data[i] = TfLiteOpaqueTensorDim(model, i);
    }
    return TfLiteOpaqueContextResizeTensor(context, tensor, dims);
}

static TfLiteStatus add_scratch(TfLiteOpaqueContext *context, TfLiteOpaqueNode *node) {
    TfLiteOpaqueTensorBuilder *builder = TfLiteOpaqueTensorBuilderCreate();
    TfLiteOpaqueTensorBuilderSetAllocationType(
        TfLiteOpaqueTensorBuilderSetType(builder, kTfLiteFloat32), kTfLiteArenaRw);
    int index;
    const TfLiteStatus status = TfLiteOpaqueContextAddTensor(context, builder, &index);
    TfLiteOpaqueTensorBuilderDelete(builder);
    return status == kTfLiteOk ? TfLiteOpaqueNodeSetTemporaries(node, &index, 1) : status;
}

static TfLiteOpaqueTensor *scratch_of(TfLiteOpaqueContext *context, const TfLiteOpaqueNode *node) {
    const int *indices;
    int count;
    CHECK_OK(TfLiteOpaqueNodeTemporaries(node, &indices, &count));
    return count > 0 ? TfLiteOpaqueContextGetOpaqueTensor(context, indices[0]) : NULL;
}

// The product of two inputs, by way of a temporary.
static TfLiteStatus product_prepare(TfLiteOpaqueContext *context, TfLiteOpaqueNode *node) {
    TF_LITE_OPAQUE_ENSURE_EQ(context, TfLiteOpaqueNodeNumberOfInputs(node), 2);
    TF_LITE_OPAQUE_ENSURE(context, TfLiteOpaqueNodeNumberOfOutputs(node) == 1);
    const TfLiteOpaqueTensor *input = TfLiteOpaqueNodeGetInput(context, node, 0);
    TF_LITE_OPAQUE_ENSURE_TYPES_EQ(context, TfLiteOpaqueTensorType(input), kTfLiteFloat32);
    TF_LITE_ENSURE_STATUS(scratch_of(context, node) ? kTfLiteOk : add_scratch(context, node));
    TF_LITE_ENSURE_STATUS(shape_like(context, scratch_of(context, node), input));
    return shape_like(context, TfLiteOpaqueNodeGetOutput(context, node, 0), input);
}

static TfLiteStatus product_invoke(TfLiteOpaqueContext *context, TfLiteOpaqueNode *node) {
    TfLiteOpaqueTensor *output = TfLiteOpaqueNodeGetOutput(context, node, 0);
    const size_t bytes = TfLiteOpaqueTensorByteSize(output);
    float *product = TfLiteOpaqueTensorData(scratch_of(context, node));
    TF_LITE_ENSURE_STATUS(
        TfLiteOpaqueTensorCopyToBuffer(TfLiteOpaqueNodeGetInput(context, node, 0), product, bytes));
    const float *factor = TfLiteOpaqueTensorData(TfLiteOpaqueNodeGetInput(context, node, 1));
    for (size_t i = 0; i < bytes / sizeof(float); i++) {
        product[i] *= factor[i];
    }
    return TfLiteOpaqueTensorCopyFromBuffer(output, product, bytes);
}

static void *keep_options(TfLiteOpaqueContext *context, const char *options, size_t bytes) {
    CHECK(context && bytes == 5);
    return memcpy(malloc(bytes), options, bytes);
}

static void drop_options(TfLiteOpaqueContext *context, void *options) {
    CHECK(context && memcmp(options, "bytes", 5) == 0);
    free(options);
}

static const TfLiteOperator *find_operator(void *op, const char *name, int version) {
    return strcmp(name, "FlexAdd") == 0 && version == 1 ? op : NULL;
}

static void test_operators(void) {
    TfLiteOperator *custom = TfLiteOperatorCreate(kTfLiteBuiltinCustom, "Custom", 1, NULL);
    TfLiteOperator *builtin = TfLiteOperatorCreate(kTfLiteBuiltinSub, NULL, 1, NULL);
    TfLiteOperatorSetInit(custom, keep_options);
    TfLiteOperatorSetFree(custom, drop_options);
    TfLiteInterpreterOptions *options = new_options();
    for (int i = 0; i < 2; i++) {
        TfLiteOperator *op = i ? builtin : custom;
        TfLiteOperatorSetPrepare(op, product_prepare);
        TfLiteOperatorSetInvoke(op, product_invoke);
        TfLiteInterpreterOptionsAddOperator(options, op);
    }
    CHECK_EQUAL(TfLiteOperatorSetAsyncKernelWithData(custom, NULL), kTfLiteError);
    TfLiteInterpreterOptionsSetOpResolverExternal(options, NULL, find_operator, custom);
    TfLiteInterpreter *interpreter = new_chain("acsf", options);
    CHECK(computes(interpreter, "ammm", 3) && computes(interpreter, "ammm", 5));

    TfLiteOpaqueContext *context =
        (TfLiteOpaqueContext *)FlexliteInterpreterGetContext(interpreter);
    TfLiteOpaqueNode *node;
    TfLiteOperator *op;
    CHECK_OK(TfLiteOpaqueContextGetNodeAndRegistration(context, 1, &node, &op));
    const void *data;
    int size;
    CHECK_OK(TfLiteOpaqueNodeGetCustomInitialData(node, &data, &size));
    CHECK(op == custom && size == 5 && memcmp(data, TfLiteOpaqueNodeGetUserData(node), 5) == 0);
    TfLiteInterpreterDelete(interpreter);
    TfLiteOperatorDelete(custom);
    TfLiteOperatorDelete(builtin);
}

static void *kernel_init(void *seen, TfLiteOpaqueContext *context, const char *buffer,
                         size_t length) {
    const TfLiteOpaqueDelegateParams *params = (const TfLiteOpaqueDelegateParams *)buffer;
    CHECK(context && length == 0 && params->nodes_to_replace->size == 1);
    CHECK(params->delegate_data == seen && TfLiteOpaqueDelegateGetData(params->delegate) == seen);
    ((counts *)seen)->inits++;
    return seen;
}

static void kernel_free(void *seen, TfLiteOpaqueContext *context, void *state) {
    CHECK(context && state == seen);
    ((counts *)seen)->frees++;
}

static TfLiteStatus kernel_prepare(void *seen, TfLiteOpaqueContext *context,
                                   TfLiteOpaqueNode *node) {
    CHECK(TfLiteOpaqueNodeGetUserData(node) == seen);
    return product_prepare(context, node);
}

static TfLiteStatus kernel_invoke(void *seen, TfLiteOpaqueContext *context,
                                  TfLiteOpaqueNode *node) {
    ((counts *)seen)->invokes++;
    return product_invoke(context, node);
}

static TfLiteOperator *new_kernel(counts *seen) {
    TfLiteOperator *kernel = TfLiteOperatorCreate(kTfLiteBuiltinDelegate, "Product", 1, seen);
    CHECK_OK(TfLiteOperatorSetInitWithData(kernel, kernel_init));
    CHECK_OK(TfLiteOperatorSetFreeWithData(kernel, kernel_free));
    CHECK_OK(TfLiteOperatorSetPrepareWithData(kernel, kernel_prepare));
    CHECK_OK(TfLiteOperatorSetInvokeWithData(kernel, kernel_invoke));
    return kernel;
}

// Claims each MUL alone, so it hands the same operator over several times. It never deletes that.
static TfLiteStatus claim_products(TfLiteOpaqueContext *context, TfLiteOpaqueDelegate *delegate,
                                   void *data) {
    counts *seen = data;
    seen->offers++;
    TfLiteOperator *kernel = new_kernel(seen);
    TfLiteIntArray *plan;
    CHECK_OK(TfLiteOpaqueContextGetExecutionPlan(context, &plan));
    TfLiteIntArray *one = TfLiteIntArrayCreate(1);
    for (int i = 0; i < plan->size; i++) {
        TfLiteOpaqueNode *node;
        TfLiteOperator *op;
        CHECK_OK(TfLiteOpaqueContextGetNodeAndRegistration(context, plan->data[i], &node, &op));
        one->data[0] = plan->data[i];
        one->size = TfLiteOperatorGetBuiltInCode(op) == kTfLiteBuiltinMul;
        CHECK_OK(TfLiteOpaqueContextReplaceNodeSubsetsWithDelegateKernels(context, kernel, one,
                                                                          delegate));
    }
    TfLiteIntArrayFree(one);
    CHECK(TfLiteOperatorGetUserData(kernel) == seen);
    return TfLiteOpaqueContextMarkSubgraphAsDelegationSkippable(context, 1);
}

static TfLiteStatus copy_from_handle(TfLiteOpaqueContext *context, TfLiteOpaqueDelegate *delegate,
                                     void *seen, TfLiteBufferHandle handle,
                                     TfLiteOpaqueTensor *tensor) {
    CHECK(context && delegate && handle == 7);
    ((counts *)seen)->copies++;
    return TfLiteOpaqueTensorCopyFromBuffer(tensor, (const float[]){2, 3, 4, 5}, 4 * sizeof(float));
}

static void free_handle(TfLiteOpaqueContext *context, TfLiteOpaqueDelegate *delegate, void *seen,
                        TfLiteBufferHandle *handle) {
    CHECK(context && delegate && *handle == 7);
    *handle = kTfLiteNullBufferHandle;
    ((counts *)seen)->freed_handles++;
}

static void test_a_delegate(void) {
    counts seen = {0};
    TfLiteOpaqueDelegate *delegate = TfLiteOpaqueDelegateCreate(
        &(TfLiteOpaqueDelegateBuilder){&seen, claim_products, copy_from_handle, NULL, free_handle});
    FlexliteBuilder *builder = new_builder(new_options());
    add_chain(builder, "amm");
    FlexliteBuilderSelectSubgraph(builder, FlexliteBuilderAddSubgraph(builder, "skipped"));
    add_chain(builder, "am");
    TfLiteInterpreter *interpreter = FlexliteBuilderFinish(builder);
    CHECK_OK(TfLiteInterpreterModifyGraphWithDelegate(interpreter, delegate));
    CHECK(has_plan(interpreter, INTS(0, 3, 4)) && seen.offers == 1);
    CHECK(computes(interpreter, "amm", 3) && computes(interpreter, "amm", 4));
    CHECK(seen.offers == 2 && seen.inits == 4 && seen.frees == 2 && seen.invokes == 4);

    TfLiteTensor *input = TfLiteInterpreterGetInputTensor(interpreter, 0);
    CHECK_OK(TfLiteInterpreterSetBufferHandle(interpreter, input, 7, delegate));
    memset(input->data.f, 0, input->bytes);
    input->data_is_stale = true;
    CHECK_OK(TfLiteInterpreterInvoke(interpreter));
    CHECK(holds_chain(TfLiteInterpreterGetOutputTensor(interpreter, 0), "amm", 4));
    TfLiteInterpreterDelete(interpreter);
    CHECK(seen.frees == 4 && seen.copies == 1 && seen.freed_handles == 1);

    // This one has no subgraph to skip, so Prepare fails after it has handed its operator over.
    interpreter = new_chain("am", new_options());
    CHECK_REPORTS(TfLiteInterpreterModifyGraphWithDelegate(interpreter, delegate),
                  kTfLiteDelegateError, "there is no subgraph 1");
    CHECK(seen.frees == 5 && computes(interpreter, "am", 3));
    TfLiteInterpreterDelete(interpreter);
    TfLiteOpaqueDelegateDelete(delegate);
}

// Tensors: 0 a quantised input, 1 a variable, 2 the output, 3 strings. Node 0 lacks an input.
static TfLiteInterpreter *new_specimen(void) {
    FlexliteBuilder *builder = new_builder(new_options());
    FlexliteBuilderAddTensor(builder,
                             &(FlexliteTensorSpec){kTfLiteInt8, INTS(2, 4), "x", .scale_count = 1,
                                                   .scales = (const float[]){0.5F},
                                                   .zero_points = (const int32_t[]){-3}});
    FlexliteBuilderAddTensor(builder,
                             &(FlexliteTensorSpec){kTfLiteFloat32, INTS(3), .is_variable = true});
    add_vector(builder);
    FlexliteBuilderAddTensor(builder, &(FlexliteTensorSpec){kTfLiteString, .name = "words"});
    const TfLiteFullyConnectedParams options = {kTfLiteActRelu6};
    FlexliteBuilderAddBuiltinNode(builder, kTfLiteBuiltinFullyConnected, INTS(0, 1, -1), INTS(2),
                                  &options, sizeof options);
    FlexliteBuilderSetInputsAndOutputs(builder, INTS(0, 3), INTS(2));
    return FlexliteBuilderFinish(builder);
}

static void check_graph(TfLiteOpaqueContext *context) {
    const int *items;
    int count;
    CHECK(strcmp(TfLiteOpaqueContextGetName(context), "main") == 0);
    CHECK(TfLiteOpaqueContextGetNumNodes(context) == 1 &&
          TfLiteOpaqueContextGetNumTensors(context) == 4);
    CHECK(!TfLiteOpaqueContextGetInputs(context, &items, &count) && count == 2 && items[1] == 3);
    CHECK(!TfLiteOpaqueContextGetOutputs(context, &items, &count) && count == 1 && items[0] == 2);
    CHECK(!TfLiteOpaqueContextGetVariables(context, &items, &count) && count == 1 && items[0] == 1);

    TfLiteOpaqueNode *node;
    TfLiteOperator *op;
    CHECK_OK(TfLiteOpaqueContextGetNodeAndRegistration(context, 0, &node, &op));
    CHECK(TfLiteOperatorGetVersion(op) == 1 && TfLiteOperatorGetCustomName(op) == NULL);
    const TfLiteFullyConnectedParams *options = TfLiteOpaqueNodeGetBuiltinData(node);
    CHECK_EQUAL(options->activation, kTfLiteActRelu6);
    CHECK(!TfLiteOpaqueNodeInputs(node, &items, &count) && count == 3 && items[2] == -1);
    CHECK(!TfLiteOpaqueNodeOutputs(node, &items, &count) && count == 1 && items[0] == 2);
    CHECK(!TfLiteOpaqueNodeGetInput(context, node, 2) &&
          !TfLiteOpaqueNodeGetOutput(context, node, 1));

    size_t bytes;
    int descriptor;
    int64_t place[2];
    CHECK(!TfLiteOpaqueContextGetSizeOfType(context, kTfLiteComplex64, &bytes) && bytes == 8);
    CHECK_REPORTS(TfLiteOpaqueContextGetSizeOfType(context, kTfLiteString, &bytes), kTfLiteError,
                  "(STRING) has no fixed size");
    CHECK_REPORTS(
        TfLiteOpaqueContextGetNodeInitDataMmapInfo(context, node, &descriptor, place, place + 1),
        kTfLiteError, "no file descriptor");
    CHECK_REPORTS(TfLiteOpaqueContextMarkSubgraphAsDelegationSkippable(context, 0), kTfLiteError,
                  "cannot skip the main graph");
}

static void check_tensor(TfLiteOpaqueTensor *x) {
    int32_t length;
    CHECK(strcmp(TfLiteOpaqueTensorName(x), "x") == 0 && !TfLiteOpaqueTensorIsVariable(x));
    CHECK(!TfLiteOpaqueTensorGetDimSignature(x, 1, &length) && length == 4);
    CHECK_REPORTS(TfLiteOpaqueTensorGetDimSignature(x, 2, &length), kTfLiteError,
                  "has no dimension");
    CHECK_EQUAL(TfLiteOpaqueTensorGetQuantizationParams(x).zero_point, -3);
    CHECK_EQUAL(TfLiteOpaqueTensorGetQuantization(x).type, kTfLiteAffineQuantization);
    CHECK_REPORTS(TfLiteOpaqueTensorWriteString(x, "a", 1), kTfLiteError, "does not hold strings");
    TfLiteOpaqueTensorSetNonCpuAllocation(x);
    CHECK_CONTAINS(messages, "must keep its CPU memory");
    CHECK_EQUAL(TfLiteOpaqueTensorGetAllocationStrategy(x), kTfLiteAllocationStrategyArena);
    CHECK_EQUAL(TfLiteOpaqueTensorGetShapeKnownStep(x), kTfLiteRunStepPrepare);
    CHECK_EQUAL(TfLiteOpaqueTensorGetDataKnownStep(x), kTfLiteRunStepEval);
    CHECK_EQUAL(TfLiteOpaqueTensorGetBufferAddressStability(x), kTfLiteRunStabilityUnstable);
    CHECK_EQUAL(TfLiteOpaqueTensorGetDataStability(x), kTfLiteRunStabilitySingleRun);
    TfLiteOpaqueTensorSetAllocationTypeToDynamic(x);
    CHECK_EQUAL(TfLiteOpaqueTensorGetAllocationType(x), kTfLiteDynamic);
}

static void check_strings(TfLiteOpaqueTensor *words) {
    const char *text;
    int length;
    CHECK_EQUAL(TfLiteOpaqueTensorGetStringCount(words), 0);
    CHECK_OK(TfLiteOpaqueTensorWriteStrings(words, (const char *[]){"one", NULL, "t\0o"}, 3,
                                            (const int[]){3, 0, 3}));
    CHECK(TfLiteOpaqueTensorGetStringCount(words) == 3 && TfLiteOpaqueTensorDim(words, 0) == 3);
    CHECK_REPORTS(TfLiteOpaqueTensorGetString(words, 3, &text, &length), kTfLiteError,
                  "no string of");
    CHECK_OK(TfLiteOpaqueTensorGetString(words, 2, &text, &length));
    CHECK_OK(TfLiteOpaqueTensorWriteString(words, text, length));
    CHECK_REPORTS(TfLiteOpaqueTensorWriteString(words, "", -1), kTfLiteError, "negative length");
    CHECK_OK(TfLiteOpaqueTensorGetString(words, 0, &text, &length));
    CHECK(length == 3 && memcmp(text, "t\0o", 3) == 0 && TfLiteOpaqueTensorByteSize(words) == 15);
    ((int32_t *)TfLiteOpaqueTensorData(words))[2] = 16;
    CHECK_REPORTS(TfLiteOpaqueTensorGetString(words, 0, &text, &length), kTfLiteError, "offsets");
}

// The tensor has one element.
static void check_plain_strings(TfLiteTensor *words) {
    const char *texts[] = {"t\0o", NULL};
    size_t length = 3;
    CHECK_REPORTS(FlexliteTensorSetStrings(words, texts, NULL, 2), kTfLiteError,
                  "1 elements, not 2");
    CHECK_REPORTS(FlexliteTensorSetStrings(words, texts + 1, NULL, 1), kTfLiteError, "0 is NULL");
    CHECK_OK(FlexliteTensorSetStrings(words, texts, &length, 1));
    CHECK_EQUAL(FlexliteTensorGetStringCount(words), 1);
    const char *text = FlexliteTensorGetString(words, 0, &length);
    CHECK(length == 3 && memcmp(text, "t\0o", 3) == 0);
    CHECK_OK(FlexliteTensorSetStrings(words, texts, NULL, 1));
    CHECK(*FlexliteTensorGetString(words, 0, &length) == 't' && length == 1);
    CHECK_REPORTS(FlexliteTensorGetString(words, 1, &length) == NULL, true, "no string of");
    CHECK_EQUAL(length, 0);
}

static void check_added_tensors(TfLiteOpaqueContext *context) {
    int index;
    TfLiteOpaqueTensorBuilder *builder = TfLiteOpaqueTensorBuilderCreate();
    TfLiteOpaqueTensorBuilderSetAllocationType(builder, kTfLiteDynamic);
    CHECK_REPORTS(TfLiteOpaqueContextAddTensor(context, builder, &index), kTfLiteError,
                  "kTfLiteDynamic with data");
    void *data = malloc(8);
    TfLiteOpaqueTensorBuilderSetData(builder, data);
    CHECK_OK(TfLiteOpaqueContextAddTensor(context, builder, &index));
    CHECK(TfLiteOpaqueTensorData(TfLiteOpaqueContextGetOpaqueTensor(context, index)) == data);
    CHECK(TfLiteOpaqueContextGetOpaqueTensor(context, index + 1) == NULL);
    TfLiteOpaqueTensorBuilderDelete(builder);
}

static void test_views_of_a_graph(void) {
    TfLiteInterpreter *interpreter = new_specimen();
    TfLiteOpaqueContext *context =
        (TfLiteOpaqueContext *)FlexliteInterpreterGetContext(interpreter);
    check_graph(context);
    check_tensor(TfLiteOpaqueContextGetOpaqueTensor(context, 0));
    check_strings(TfLiteOpaqueContextGetOpaqueTensor(context, 3));
    check_plain_strings(TfLiteInterpreterGetTensor(interpreter, 3));
    check_added_tensors(context);
    TfLiteInterpreterDelete(interpreter);
}

int main(void) {
    test_operators();
    test_a_delegate();
    test_views_of_a_graph();
    return check_status();
}
