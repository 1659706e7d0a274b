// Kernels of the user's, and what their context offers, through the public API.

#include "host_kit.h"

static int live_states;

static void *keep_options(TfLiteContext *context, const char *options, size_t bytes) {
    (void)context;
    CHECK(bytes == 5 && memcmp(options, "bytes", 5) == 0);
    live_states++;
    return &live_states;
}

static void drop_options(TfLiteContext *context, void *state) {
    (void)context;
    --*(int *)state;
}

static TfLiteStatus refuse(TfLiteContext *context, TfLiteNode *node) {
    (void)node;
    TF_LITE_KERNEL_LOG(context, "%d%% refused", 100);
    return kTfLiteError;
}

static const TfLiteRegistration multiplier = {.prepare = shape_like_input, .invoke = multiply};
static const TfLiteRegistration refuser = {.prepare = shape_like_input, .invoke = refuse};

static void check_chain(const char *ops, TfLiteInterpreterOptions *options, const char *acts_as) {
    TfLiteInterpreter *interpreter = new_chain(ops, options);
    CHECK(computes(interpreter, acts_as, 3) && computes(interpreter, acts_as, 5));
    TfLiteInterpreterDelete(interpreter);
}

static void test_a_registration_with_garbage_after_its_callbacks(void) {
    TfLiteRegistration kernel;
    memset(&kernel, 0xA5, sizeof kernel);
    const TfLiteRegistration callbacks = {keep_options, drop_options, shape_like_input, multiply};
    memcpy(&kernel, &callbacks, offsetof(TfLiteRegistration, builtin_code));
    char name[] = "Custom";
    TfLiteInterpreterOptions *options = new_options();
    TfLiteInterpreterOptionsAddCustomOp(options, name, &kernel, 1, 1);
    memset(&kernel, 0, sizeof kernel);
    name[0] = '?';
    TfLiteInterpreter *interpreter = new_chain("cac", options);
    CHECK(computes(interpreter, "mam", 4) && live_states == 2);
    TfLiteInterpreterDelete(interpreter);
    CHECK_EQUAL(live_states, 0);
}

static void test_overrides_and_versions(void) {
    TfLiteInterpreterOptions *options = new_options();
    TfLiteInterpreterOptionsAddBuiltinOp(options, kTfLiteBuiltinAdd, &refuser, 1, 1);
    TfLiteInterpreterOptionsAddBuiltinOp(options, kTfLiteBuiltinAdd, &multiplier, 0, 3);
    TfLiteInterpreterOptionsAddBuiltinOp(options, kTfLiteBuiltinSub, &refuser, 2, 9);
    TfLiteInterpreterOptionsAddCustomOp(options, "FlexAdd", &multiplier, 1, 1);
    TfLiteInterpreterOptionsAddCustomOp(options, "Custom", &multiplier, 0, 0);
    check_chain("asf", TfLiteInterpreterOptionsCopy(options), "msm");

    TfLiteInterpreter *interpreter = new_chain("c", TfLiteInterpreterOptionsCopy(options));
    CHECK_REPORTS(run(interpreter, 3), kTfLiteUnresolvedOps, "does not have: Custom");
    TfLiteInterpreterDelete(interpreter);

    TfLiteInterpreterOptionsAddCustomOp(options, NULL, &multiplier, 1, 1);
    CHECK_REPORTS(new_chain("a", options), NULL, "the options lack an op");
}

static void *fail_to_start(TfLiteContext *context, const char *options, size_t bytes) {
    return live_states == 0 ? keep_options(context, options, bytes) : TfLiteKernelInitFailed();
}

static void test_kernels_that_fail(void) {
    TfLiteInterpreterOptions *options = new_options();
    TfLiteInterpreterOptionsAddCustomOp(options, "Custom", &refuser, 1, 1);
    TfLiteInterpreter *interpreter = new_chain("ac", TfLiteInterpreterOptionsCopy(options));
    CHECK_REPORTS(run(interpreter, 3), kTfLiteError, "100% refused");
    CHECK_CONTAINS(messages, "node 1 (Custom): its kernel failed to invoke");
    TfLiteInterpreterDelete(interpreter);

    const TfLiteRegistration second_fails = {fail_to_start, drop_options, .invoke = multiply};
    TfLiteInterpreterOptionsAddCustomOp(options, "Custom", &second_fails, 1, 1);
    CHECK_REPORTS(new_chain("cc", options), NULL, "node 1 (Custom): its kernel failed to start");
    CHECK_EQUAL(live_states, 0);
}

// Adds the tensors in `prepare`, while it holds a pointer to another.
static TfLiteStatus prepare_with_temporaries(TfLiteContext *context, TfLiteNode *node) {
    const TfLiteTensor *input = &context->tensors[node->inputs->data[0]];
    if (node->temporaries->size == 0) {
        TfLiteIntArrayFree(node->temporaries);
        node->temporaries = TfLiteIntArrayCreate(3);
        for (int i = 0; i < 3; i++) {
            TF_LITE_ENSURE_STATUS(context->AddTensors(context, 1, &node->temporaries->data[i]));
        }
    }
    const TfLiteAllocationType kinds[] = {kTfLiteArenaRw, kTfLiteArenaRwPersistent, kTfLiteDynamic};
    for (int i = 0; i < 3; i++) {
        TfLiteTensor *temporary = &context->tensors[node->temporaries->data[i]];
        temporary->type = kTfLiteFloat32;
        temporary->allocation_type = kinds[i];
        TF_LITE_ENSURE_STATUS(
            context->ResizeTensor(context, temporary, TfLiteIntArrayCopy(input->dims)));
    }
    return shape_like_input(context, node);
}

// Passes the product through each temporary in turn.
static TfLiteStatus multiply_through_temporaries(TfLiteContext *context, TfLiteNode *node) {
    TfLiteTensor *output = &context->tensors[node->outputs->data[0]];
    const TfLiteTensor *from = output;
    multiply(context, node);
    for (int i = 0; i < node->temporaries->size; i++) {
        TfLiteTensor *to = &context->tensors[node->temporaries->data[i]];
        TF_LITE_ENSURE_STATUS(TfLiteTensorCopy(from, to));
        memset(from->data.f, 0, from->bytes);
        from = to;
    }
    return TfLiteTensorCopy(from, output);
}

static void test_temporaries(void) {
    const TfLiteRegistration kernel = {.prepare = prepare_with_temporaries,
                                       .invoke = multiply_through_temporaries};
    TfLiteInterpreterOptions *options = new_options();
    TfLiteInterpreterOptionsAddCustomOp(options, "Custom", &kernel, 1, 1);
    TfLiteInterpreter *interpreter = new_chain("ccccccccc", options);
    CHECK(computes(interpreter, "mmmmmmmmm", 3) && computes(interpreter, "mmmmmmmmm", 6));
    TfLiteContext *context = FlexliteInterpreterGetContext(interpreter);
    CHECK_EQUAL(context->tensors_size, 10 + 9 * 3);
    CHECK_REPORTS(context->AddTensors(context, -1, NULL), kTfLiteError, "cannot add -1 tensors");
    CHECK_REPORTS(context->ResizeTensor(context, &(TfLiteTensor){0}, TfLiteIntArrayCreate(1)),
                  kTfLiteError, "a tensor of this subgraph");
    CHECK_OK(context->AddTensors(context, 1000, NULL));
    CHECK(computes(interpreter, "mmmmmmmmm", 6));
    TfLiteInterpreterDelete(interpreter);
}

static void test_subgraphs_share_external_contexts(void) {
    FlexliteBuilder *builder = new_builder(new_options());
    FlexliteBuilderAddSubgraph(builder, "other");
    TfLiteInterpreter *interpreter = FlexliteBuilderFinish(builder);
    TfLiteContext *context = FlexliteInterpreterGetContext(interpreter);
    TfLiteContext *other;
    CHECK_REPORTS(context->AcquireSubgraphContext(context, 2, &other), kTfLiteError,
                  "no subgraph 2");
    CHECK_OK(context->AcquireSubgraphContext(context, 1, &other));
    TfLiteExternalContext external = {kTfLiteEdgeTpuContext};
    context->SetExternalContext(context, kTfLiteEdgeTpuContext, &external);
    context->SetExternalContext(context, kTfLiteMaxExternalContexts, &external);
    CHECK(other != context && other->GetExternalContext(other, kTfLiteEdgeTpuContext) == &external);
    CHECK(other->GetExternalContext(other, kTfLiteEigenContext) == NULL);
    CHECK(other->GetExternalContext(other, kTfLiteMaxExternalContexts) == NULL);
    CHECK_OK(context->ReleaseSubgraphContext(context, 1));
    TfLiteInterpreterDelete(interpreter);
}

// The user data of each of these is what it returns, and only for SUB or "Custom".
static void *for_sub(void *found, int op, int version) {
    return op == kTfLiteBuiltinSub && version == 1 ? found : NULL;
}

static void *for_custom(void *found, const char *name, int version) {
    return strcmp(name, "Custom") == 0 && version == 1 ? found : NULL;
}

#define DEFINE_FINDERS(type, builtin, custom)                                        \
    static const type *builtin(void *found, TfLiteBuiltinOperator op, int version) { \
        return for_sub(found, (int)op, version);                                     \
    }                                                                                \
    static const type *custom(void *found, const char *name, int version) {          \
        return for_custom(found, name, version);                                     \
    }

DEFINE_FINDERS(TfLiteRegistration, find_builtin, find_custom)
DEFINE_FINDERS(TfLiteRegistration_V1, find_builtin_v1, find_custom_v1)
DEFINE_FINDERS(TfLiteRegistration_V2, find_builtin_v2, find_custom_v2)
DEFINE_FINDERS(TfLiteRegistration_V3, find_builtin_v3, find_custom_v3)

static const TfLiteOperator *find_no_operator(void *found, int op, int version) {
    (void)found;
    CHECK(op != kTfLiteBuiltinCustom && version == 1);
    return NULL;
}

static void test_resolver_callbacks(void) {
    TfLiteRegistration whole = multiplier;
    TfLiteRegistration_V1 v1 = {.prepare = shape_like_input, .invoke = multiply};
    TfLiteRegistration_V2 v2 = {.prepare = shape_like_input, .invoke = multiply};
    TfLiteRegistration_V3 v3 = {.prepare = shape_like_input, .invoke = multiply};
    TfLiteInterpreterOptions *options = new_options();
    TfLiteInterpreterOptionsAddBuiltinOp(options, kTfLiteBuiltinSub, &refuser, 1, 1);
    TfLiteInterpreterOptionsSetOpResolverV1(options, find_builtin_v1, find_custom_v1, &v1);
    check_chain("asc", TfLiteInterpreterOptionsCopy(options), "amm");
    TfLiteInterpreterOptionsSetOpResolverV2(options, find_builtin_v2, find_custom_v2, &v2);
    check_chain("asc", TfLiteInterpreterOptionsCopy(options), "amm");
    TfLiteInterpreterOptionsSetOpResolverV3(options, find_builtin_v3, find_custom_v3, &v3);
    check_chain("asc", TfLiteInterpreterOptionsCopy(options), "amm");
    TfLiteInterpreterOptionsSetOpResolver(options, find_builtin, find_custom, &whole);
    check_chain("asc", TfLiteInterpreterOptionsCopy(options), "amm");
    TfLiteInterpreterOptionsSetOpResolverExternalWithFallback(options, find_no_operator, NULL,
                                                              find_builtin, find_custom, &whole);
    check_chain("asc", options, "amm");
}

// The second node's input already has its new shape by the time that node is due.
static void test_a_subgraph_that_is_called_with_two_shapes(void) {
    TfLiteInterpreterOptions *options = new_options();
    TfLiteInterpreterOptionsAddCustomOp(options, "Custom", &multiplier, 1, 1);
    FlexliteBuilder *builder = new_builder(options);
    const int yes = FlexliteBuilderAddTensor(
        builder, &(FlexliteTensorSpec){kTfLiteBool, INTS(1), .data = "\1", .bytes = 1});
    const int inputs[] = {add_vector(builder), add_vector(builder)};
    const int outputs[] = {add_vector(builder), add_vector(builder)};
    for (int i = 0; i < 2; i++) {
        FlexliteBuilderAddBuiltinNode(builder, kTfLiteBuiltinIf, INTS(yes, inputs[i]),
                                      INTS(outputs[i]), &(TfLiteIfParams){1, 1},
                                      sizeof(TfLiteIfParams));
    }
    FlexliteBuilderSetInputsAndOutputs(builder, (FlexliteInts){inputs, 2},
                                       (FlexliteInts){outputs, 2});
    FlexliteBuilderSelectSubgraph(builder, FlexliteBuilderAddSubgraph(builder, "branch"));
    add_chain(builder, "cc");
    TfLiteInterpreter *interpreter = FlexliteBuilderFinish(builder);
    CHECK(computes(interpreter, "mm", 100) && computes(interpreter, "mm", 2));
    TfLiteInterpreterDelete(interpreter);
}

int main(void) {
    test_a_subgraph_that_is_called_with_two_shapes();
    test_a_registration_with_garbage_after_its_callbacks();
    test_overrides_and_versions();
    test_kernels_that_fail();
    check_chain("acam", dynamic_options(), "amam");
    test_temporaries();
    test_subgraphs_share_external_contexts();
    test_resolver_callbacks();
    return check_status();
}
