// Applying delegates, through the public API.

#include <pthread.h>

#include "api/handles.h"
#include "tensorflow/lite/delegates/external/external_delegate.h"
#include "toy_delegate.h"

static void test_runs_become_kernels(void) {
    toy adds = {.claims = "a"};
    TfLiteInterpreter *interpreter = new_chain("aama", new_options());
    CHECK_OK(apply(interpreter, &adds, ANY_SHAPES));
    CHECK(has_plan(interpreter, INTS(4, 2, 5)));

    TfLiteContext *context = FlexliteInterpreterGetContext(interpreter);
    TfLiteNode *node;
    TfLiteRegistration *op;
    CHECK_OK(context->GetNodeAndRegistration(context, 5, &node, &op));
    CHECK_EQUAL(op->builtin_code, kTfLiteBuiltinDelegate);
    CHECK(node->delegate == &adds.base && context->tensors[4].delegate == &adds.base);
    CHECK(is_list(node->inputs, INTS(0, 3)) && is_list(node->outputs, INTS(4)));
    CHECK(is_list(((const TfLiteDelegateParams *)node->builtin_data)->nodes_to_replace, INTS(3)));
    CHECK_REPORTS(context->GetNodeAndRegistration(context, 6, &node, &op), kTfLiteError,
                  "cannot get node 6 of 6");

    CHECK(computes(interpreter, "aama", 3) && computes(interpreter, "aama", 5));
    CHECK(adds.offers == 1 && adds.inits == 2 && adds.invokes == 4 && adds.frees == 0);
    TfLiteInterpreterDelete(interpreter);
    CHECK_EQUAL(adds.frees, 2);
}

static TfLiteStatus look_and_scribble(TfLiteContext *context, TfLiteDelegate *delegate) {
    (void)delegate;
    TfLiteIntArray *nodes = TfLiteIntArrayCreate(3);
    memcpy(nodes->data, (const int[]){3, 0, 1}, 3 * sizeof(int));
    TfLiteDelegateParams *runs;
    int count;
    CHECK_OK(context->PreviewDelegatePartitioning(context, nodes, &runs, &count));
    if (CHECK_EQUAL(count, 2)) {
        CHECK(is_list(runs[0].nodes_to_replace, INTS(0, 1)) &&
              is_list(runs[1].nodes_to_replace, INTS(3)));
        CHECK(is_list(runs[0].input_tensors, INTS(0)) && is_list(runs[0].output_tensors, INTS(2)));
        CHECK(is_list(runs[1].input_tensors, INTS(0, 3)) &&
              is_list(runs[1].output_tensors, INTS(4)));
    }
    nodes->data[0] = 4;
    CHECK_REPORTS(context->PreviewDelegatePartitioning(context, nodes, &runs, &count), kTfLiteError,
                  "claims node 4, but there are 4 nodes");
    nodes->size = 0;
    CHECK_OK(context->PreviewDelegatePartitioning(context, nodes, &runs, &count));
    CHECK(count == 0 && runs == NULL);
    TfLiteIntArrayFree(nodes);

    TfLiteIntArray *plan;
    CHECK_OK(context->GetExecutionPlan(context, &plan));
    plan->data[0] = 99;
    plan->size = 1;
    return kTfLiteOk;
}

static void test_looking_changes_nothing(void) {
    TfLiteDelegate delegate = TfLiteDelegateCreate();
    delegate.Prepare = look_and_scribble;
    TfLiteInterpreter *interpreter = new_chain("aama", new_options());
    CHECK_OK(TfLiteInterpreterModifyGraphWithDelegate(interpreter, &delegate));
    CHECK(has_plan(interpreter, INTS(0, 1, 2, 3)) && computes(interpreter, "aama", 3));

    toy late = {.claims = "a"};
    CHECK_REPORTS(toy_claim(FlexliteInterpreterGetContext(interpreter), toy_start(&late, 0)),
                  kTfLiteError, "only a delegate's Prepare may replace nodes");
    CHECK_REPORTS(TfLiteInterpreterModifyGraphWithDelegate(interpreter, NULL), kTfLiteDelegateError,
                  "delegate is NULL");
    TfLiteInterpreterDelete(interpreter);
}

// No tensor ties READ_VARIABLE to ASSIGN_VARIABLE, so by data alone it could join the first run.
static void test_side_effects_keep_their_order(void) {
    FlexliteBuilder *builder = new_builder(new_options());
    const int x = add_vector(builder);
    const int y = add_vector(builder);
    const int z = add_vector(builder);
    const int handle = FlexliteBuilderAddTensor(builder, &(FlexliteTensorSpec){kTfLiteResource});
    const TfLiteVarHandleParams name = {"", "state"};
    const FlexliteInts none = {0};
    FlexliteBuilderAddBuiltinNode(builder, kTfLiteBuiltinVarHandle, none, INTS(handle), &name,
                                  sizeof name);
    FlexliteBuilderAddBuiltinNode(builder, kTfLiteBuiltinAdd, INTS(x, x), INTS(y), NULL, 0);
    FlexliteBuilderAddBuiltinNode(builder, kTfLiteBuiltinAssignVariable, INTS(handle, y), none,
                                  NULL, 0);
    FlexliteBuilderAddBuiltinNode(builder, kTfLiteBuiltinReadVariable, INTS(handle), INTS(z), NULL,
                                  0);
    FlexliteBuilderSetInputsAndOutputs(builder, INTS(x), INTS(z));
    TfLiteInterpreter *interpreter = FlexliteBuilderFinish(builder);
    toy adds = {.claims = "a"};
    CHECK_OK(apply(interpreter, &adds, ANY_SHAPES));
    CHECK(has_plan(interpreter, INTS(0, 4, 2, 3)));
    TfLiteInterpreterDelete(interpreter);
}

static void test_static_shapes_are_refused_on_a_dynamic_graph(void) {
    toy lenient = {.claims = "s"};
    toy strict = {.claims = "a"};
    TfLiteInterpreter *interpreter = new_chain("acas", dynamic_options());
    CHECK_OK(apply(interpreter, &lenient, ANY_SHAPES));
    CHECK_REPORTS(apply(interpreter, &strict, STATIC_SHAPES), kTfLiteApplicationError,
                  "the size of tensor 2 depends on data");
    CHECK(computes(interpreter, "amas", 4));
    CHECK(strict.offers == 0 && lenient.invokes == 1);
    TfLiteInterpreterDelete(interpreter);
}

// Nothing calls the callers, so each is surveyed on its own.
static void test_many_callers_cannot_multiply_the_survey(void) {
    enum { CALLERS = 2000, OPTION_BYTES = 4 << 20 };
    FlexliteBuilder *builder = new_builder(new_options());
    add_chain(builder, "a");
    const TfLiteCallOnceParams call = {FlexliteBuilderAddSubgraph(builder, "large")};
    FlexliteBuilderSelectSubgraph(builder, call.init_subgraph_index);
    void *options = calloc(1, OPTION_BYTES);
    FlexliteBuilderAddCustomNode(builder, "Unknown", (FlexliteInts){0}, (FlexliteInts){0}, options,
                                 OPTION_BYTES);
    for (int i = 0; i < CALLERS; i++) {
        FlexliteBuilderSelectSubgraph(builder, FlexliteBuilderAddSubgraph(builder, "caller"));
        FlexliteBuilderAddBuiltinNode(builder, kTfLiteBuiltinCallOnce, (FlexliteInts){0},
                                      (FlexliteInts){0}, &call, sizeof call);
    }
    TfLiteInterpreter *interpreter = FlexliteBuilderFinish(builder);
    toy adds = {.claims = "a"};
    CHECK_REPORTS(apply(interpreter, &adds, STATIC_SHAPES), kTfLiteError, "256 times its size");
    CHECK(computes(interpreter, "a", 3));
    TfLiteInterpreterDelete(interpreter);
    free(options);
}

static void test_a_dynamic_kernel_cannot_follow_a_static_delegate(void) {
    toy strict = {.claims = "a"};
    toy dynamic = {.claims = "m", .is_dynamic = true};
    TfLiteInterpreter *interpreter = new_chain("ama", new_options());
    CHECK_OK(apply(interpreter, &strict, STATIC_SHAPES));
    CHECK_REPORTS(apply(interpreter, &dynamic, ANY_SHAPES), kTfLiteApplicationError,
                  "every delegate has been removed");
    CHECK(has_plan(interpreter, INTS(0, 1, 2)) && computes(interpreter, "ama", 3));
    TfLiteInterpreterDelete(interpreter);
}

static void test_a_resize_undoes_and_redoes_static_delegates(void) {
    toy strict = {.claims = "a"};
    toy lenient = {.claims = "m"};
    TfLiteInterpreter *interpreter = new_chain("aam", new_options());
    CHECK_OK(apply(interpreter, &strict, STATIC_SHAPES));
    CHECK(TfLiteInterpreterGetInputTensor(interpreter, 0)->data.f != NULL);
    CHECK_OK(apply(interpreter, &lenient, ANY_SHAPES));
    CHECK(computes(interpreter, "aam", 3) && strict.offers == 1);

    CHECK_OK(TfLiteInterpreterResizeInputTensor(interpreter, 0, (const int[]){6}, 1));
    CHECK(has_plan(interpreter, INTS(0, 1, 2)) && strict.frees == 1 && lenient.frees == 1);
    CHECK_REPORTS(TfLiteInterpreterInvoke(interpreter), kTfLiteError, "not allocated");
    CHECK(computes(interpreter, "aam", 6) && has_plan(interpreter, INTS(3, 4)));
    CHECK(strict.offers == 2 && lenient.offers == 2 && strict.inner_size == 6);

    strict.fault = IN_CLAIM;
    CHECK_REPORTS(feed(interpreter, 2), kTfLiteDelegateError, "every delegate has been removed");
    CHECK(computes(interpreter, "aam", 2) && has_plan(interpreter, INTS(0, 1, 2)));
    TfLiteInterpreterDelete(interpreter);
}

static void test_shapes_are_propagated_on_request(void) {
    for (int asks = 0; asks <= 1; asks++) {
        toy adds = {.claims = "a"};
        TfLiteInterpreter *interpreter = new_chain("maa", new_options());
        CHECK_OK(apply(interpreter, &adds,
                       ANY_SHAPES | (asks ? kTfLiteDelegateFlagsRequirePropagatedShapes : 0)));
        CHECK(computes(interpreter, "maa", 7));
        CHECK_EQUAL(adds.inner_size, asks ? 7 : 3);
        CHECK_EQUAL(adds.offers, 1);
        TfLiteInterpreterDelete(interpreter);
    }
}

static void test_the_promise_to_run_everything(void) {
    const int64_t promise = kTfLiteDelegateFlagsHintFullyDelegatedToSingleDelegate;
    toy some = {.claims = "a"};
    toy all = {.claims = "am"};
    TfLiteInterpreter *interpreter = new_chain("am", new_options());
    CHECK_REPORTS(apply(interpreter, &some, promise), kTfLiteApplicationError,
                  "promised to run all");
    CHECK_OK(apply(interpreter, &all, promise));
    CHECK(computes(interpreter, "am", 3) && all.invokes == 1 && some.invokes == 0);
    TfLiteInterpreterDelete(interpreter);
}

static void check_rollback(toy_fault fault, int64_t flags, const char *cause) {
    toy good = {.claims = "m"};
    toy bad = {.claims = "a", .fault = fault};
    TfLiteInterpreter *interpreter = new_chain("ama", new_options());
    CHECK_OK(apply(interpreter, &good, ANY_SHAPES));
    CHECK_OK(feed(interpreter, 3));
    CHECK_REPORTS(apply(interpreter, &bad, flags), kTfLiteDelegateError, cause);
    CHECK(has_plan(interpreter, INTS(0, 1, 2)));
    CHECK(good.frees == 1 && bad.frees == bad.inits);
    CHECK(TfLiteInterpreterGetOutputTensor(interpreter, 0)->delegate == NULL);

    // It is still allocated, and still has its input.
    CHECK_OK(TfLiteInterpreterInvoke(interpreter));
    CHECK(holds_chain(TfLiteInterpreterGetOutputTensor(interpreter, 0), "ama", 3));
    CHECK_OK(apply(interpreter, &good, ANY_SHAPES));
    CHECK(computes(interpreter, "ama", 4) && good.invokes == 1);
    TfLiteInterpreterDelete(interpreter);
}

static void test_failures_roll_back(void) {
    for (int64_t flags = STATIC_SHAPES; flags <= ANY_SHAPES; flags++) {
        check_rollback(IN_CLAIM, flags, "a delegate failed to prepare subgraph 0");
        check_rollback(IN_INIT, flags, "(DELEGATE): its kernel failed to start");
        check_rollback(IN_PREPARE, flags, "the toy will not prepare");
    }
}

static void test_delegates_in_the_options(void) {
    toy first = {.claims = "a"};
    toy second = {.claims = "am"};
    TfLiteInterpreterOptions *options = new_options();
    TfLiteInterpreterOptionsAddDelegate(options, toy_start(&first, ANY_SHAPES));
    TfLiteInterpreterOptionsAddDelegate(options, toy_start(&second, STATIC_SHAPES));
    TfLiteInterpreter *interpreter = new_chain("amas", TfLiteInterpreterOptionsCopy(options));
    CHECK(has_plan(interpreter, INTS(4, 6, 5, 3)) && computes(interpreter, "amas", 3));
    CHECK(first.invokes == 2 && second.invokes == 1);
    TfLiteInterpreterDelete(interpreter);

    second.fault = IN_CLAIM;
    CHECK_REPORTS(new_chain("amas", TfLiteInterpreterOptionsCopy(options)), NULL,
                  "a delegate failed");
    CHECK(first.frees == first.inits && second.frees == second.inits);
    TfLiteInterpreterOptionsAddDelegate(options, NULL);
    CHECK_REPORTS(new_chain("amas", options), NULL, "the options lack an op");
}

static void test_falling_back_on_the_cpu(void) {
    for (int enabled = 0; enabled <= 1; enabled++) {
        toy bad = {.claims = "a", .fault = IN_INVOKE};
        TfLiteInterpreterOptions *options = new_options();
        TfLiteInterpreterOptionsSetEnableDelegateFallback(options, enabled);
        TfLiteInterpreter *interpreter = new_chain("ma", options);
        CHECK_OK(apply(interpreter, &bad, STATIC_SHAPES));
        CHECK_REPORTS(run(interpreter, 3), enabled ? kTfLiteDelegateError : kTfLiteError,
                      "the toy will not run");
        CHECK_EQUAL(holds_chain(TfLiteInterpreterGetOutputTensor(interpreter, 0), "ma", 3),
                    enabled);
        CHECK_EQUAL(run(interpreter, 4), enabled ? kTfLiteOk : kTfLiteError);
        TfLiteInterpreterDelete(interpreter);
    }
}

// The main graph calls "am" or "sa". A last subgraph is one that delegates are never offered.
static TfLiteInterpreter *new_branches(bool condition) {
    FlexliteBuilder *builder = new_builder(new_options());
    const int x = add_vector(builder);
    const int y = add_vector(builder);
    const int choice = FlexliteBuilderAddTensor(
        builder, &(FlexliteTensorSpec){kTfLiteBool, .data = &condition, .bytes = 1});
    const TfLiteIfParams branches = {1, 2};
    FlexliteBuilderAddBuiltinNode(builder, kTfLiteBuiltinIf, INTS(choice, x), INTS(y), &branches,
                                  sizeof branches);
    FlexliteBuilderSetInputsAndOutputs(builder, INTS(x), INTS(y));
    const char *const chains[] = {"am", "sa", "a"};
    for (int i = 0; i < 3; i++) {
        FlexliteBuilderSelectSubgraph(
            builder, FlexliteBuilderAddSubgraph(builder, i == 2 ? "VALIDATION:main" : "branch"));
        add_chain(builder, chains[i]);
    }
    return FlexliteBuilderFinish(builder);
}

static void test_every_subgraph_is_offered(void) {
    for (int variant = 0; variant < 4; variant++) {
        const bool condition = variant % 2;
        toy adds = {.claims = "a", .uses_handles = true};
        TfLiteInterpreter *interpreter = new_branches(condition);
        CHECK_OK(apply(interpreter, &adds, variant < 2 ? ANY_SHAPES : STATIC_SHAPES));
        CHECK(adds.offers == 3 && adds.inits == 2);
        TfLiteSetAllowBufferHandleOutput(interpreter, true);
        CHECK(computes(interpreter, condition ? "am" : "sa", 5));
        CHECK(adds.invokes == 1 && adds.copies == 1);
        TfLiteInterpreterDelete(interpreter);
    }
}

static void *use_shared_delegate(void *shared) {
    TfLiteInterpreter *interpreter = new_chain("ama", new_options());
    bool right = TfLiteInterpreterModifyGraphWithDelegate(interpreter, shared) == kTfLiteOk;
    for (int size = 4; size < TOY_ITEMS; size++) {
        right &= computes(interpreter, "ama", size);
    }
    TfLiteInterpreterDelete(interpreter);
    return right ? shared : NULL;
}

static void check_sharing(TfLiteDelegate *delegate) {
    pthread_t threads[3];
    for (size_t i = 0; i < FL_COUNT(threads); i++) {
        CHECK_EQUAL(pthread_create(&threads[i], NULL, use_shared_delegate, delegate), 0);
    }
    for (size_t i = 0; i < FL_COUNT(threads); i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        CHECK(result == delegate);
    }
}

static void test_one_delegate_serves_several_interpreters(void) {
    toy adds = {.claims = "a"};
    check_sharing(toy_start(&adds, STATIC_SHAPES));
    CHECK(adds.invokes == 3 * 4 * 2 && adds.frees == adds.inits);
}

static void test_an_external_delegate(void) {
    TfLiteExternalDelegateOptions options = TfLiteExternalDelegateOptionsDefault(PLUGIN);
    CHECK_EQUAL(sizeof options, 514 * sizeof(void *) + sizeof options.insert);
    for (int i = 0; i < kExternalDelegateMaxOptions; i++) {
        CHECK_OK(options.insert(&options, "verbose", "0"));
    }
    CHECK_EQUAL(TfLiteExternalDelegateOptionsInsert(&options, "verbose", "1"), kTfLiteError);
    TfLiteDelegate *first = TfLiteExternalDelegateCreate(&options);
    TfLiteDelegate *second = TfLiteExternalDelegateCreate(&options);
    TfLiteExternalDelegateDelete(first);
    check_sharing(second);
    TfLiteInterpreter *interpreter = new_chain("ams", new_options());
    CHECK_OK(TfLiteInterpreterModifyGraphWithDelegate(interpreter, second));
    CHECK(has_plan(interpreter, INTS(3, 2)));
    TfLiteInterpreterDelete(interpreter);
    TfLiteExternalDelegateDelete(second);
}

static TfLiteStatus delegate_and_run(TfLiteInterpreter *interpreter, toy *first, toy *second) {
    TF_LITE_ENSURE_STATUS(
        apply(interpreter, first, ANY_SHAPES | kTfLiteDelegateFlagsRequirePropagatedShapes));
    TF_LITE_ENSURE_STATUS(run(interpreter, 3));
    TF_LITE_ENSURE_STATUS(apply(interpreter, second, STATIC_SHAPES));
    return run(interpreter, 5);
}

// Returns whether request `number` was reached.
static bool survives_failing_request(bool has_branches, uint64_t number) {
    toy adds = {.claims = "a", .uses_handles = true};
    toy multiplies = {.claims = "m"};
    TfLiteInterpreter *interpreter =
        has_branches ? new_branches(true) : new_chain("amas", new_options());
    fl_memory *memory = &interpreter->core.env.memory;
    memory->failing_request = memory->requests + number;
    messages[0] = '\0';
    const TfLiteStatus status = delegate_and_run(interpreter, &adds, &multiplies);
    const bool reached = memory->requests >= memory->failing_request;
    CHECK_EQUAL(status != kTfLiteOk, reached);
    CHECK_CONTAINS(messages, reached ? "out of memory" : "");
    memory->failing_request = 0;
    CHECK(computes(interpreter, has_branches ? "am" : "amas", 5));
    TfLiteInterpreterDelete(interpreter);
    CHECK(adds.frees == adds.inits && multiplies.frees == multiplies.inits);
    return reached;
}

static void test_each_allocation_failing(void) {
    for (int has_branches = 0; has_branches <= 1; has_branches++) {
        uint64_t number = 1;
        while (survives_failing_request(has_branches, number)) {
            number++;
        }
        CHECK(number > 100);
    }
}

int main(void) {
    test_runs_become_kernels();
    test_looking_changes_nothing();
    test_side_effects_keep_their_order();
    test_static_shapes_are_refused_on_a_dynamic_graph();
    test_many_callers_cannot_multiply_the_survey();
    test_a_dynamic_kernel_cannot_follow_a_static_delegate();
    test_a_resize_undoes_and_redoes_static_delegates();
    test_shapes_are_propagated_on_request();
    test_the_promise_to_run_everything();
    test_failures_roll_back();
    test_delegates_in_the_options();
    test_falling_back_on_the_cpu();
    test_every_subgraph_is_offered();
    test_one_delegate_serves_several_interpreters();
    test_an_external_delegate();
    test_each_allocation_failing();
    return check_status();
}
