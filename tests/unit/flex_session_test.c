// The Flex delegate beside a user's own delegates and kernels.

#include "flex_options.h"
#include "flexlite_delegate.h"
#include "host_kit.h"

static const attr of_floats[] = {{"element_dtype", ATTR_TYPE, DT_FLOAT}, {0}};

static int add_scalar(FlexliteBuilder *builder, TfLiteType type) {
    return FlexliteBuilderAddTensor(builder, &(FlexliteTensorSpec){type});
}

static int add_flex(FlexliteBuilder *builder, const char *op, FlexliteInts inputs,
                    TfLiteType type) {
    char name[64];
    snprintf(name, sizeof name, "Flex%s", op);
    const message options = flex_options(op, of_floats);
    const int output = add_scalar(builder, type);
    FlexliteBuilderAddCustomNode(builder, name, inputs, INTS(output), options.bytes, options.size);
    return output;
}

static int add_call(FlexliteBuilder *builder, int subgraph, int input, TfLiteType type) {
    const FlexliteTensorSpec yes = {kTfLiteBool, INTS(1), .data = "\1", .bytes = 1};
    const int condition = FlexliteBuilderAddTensor(builder, &yes);
    const int output = add_scalar(builder, type);
    const TfLiteIfParams branches = {subgraph, subgraph};
    FlexliteBuilderAddBuiltinNode(builder, kTfLiteBuiltinIf, INTS(condition, input), INTS(output),
                                  &branches, sizeof branches);
    return output;
}

// The main graph has no Flex node. It gets two lists from a subgraph, and another measures them.
static TfLiteInterpreter *new_holder_of_lists(void) {
    enum { MAKE = 1, MEASURE };
    FlexliteBuilder *builder = new_builder(new_options());
    const int x = add_vector(builder);
    const int first = add_call(builder, MAKE, x, kTfLiteVariant);
    const int second = add_call(builder, MAKE, x, kTfLiteVariant);
    const int first_length = add_call(builder, MEASURE, first, kTfLiteInt32);
    const int second_length = add_call(builder, MEASURE, second, kTfLiteInt32);
    FlexliteBuilderSetInputsAndOutputs(builder, INTS(x), INTS(first_length, second_length));

    FlexliteBuilderSelectSubgraph(builder, FlexliteBuilderAddSubgraph(builder, "make"));
    const int items = add_vector(builder);
    const FlexliteTensorSpec minus_one = {kTfLiteInt32, .data = &(int32_t){-1}, .bytes = 4};
    const int any_shape = FlexliteBuilderAddTensor(builder, &minus_one);
    const int made =
        add_flex(builder, "TensorListFromTensor", INTS(items, any_shape), kTfLiteVariant);
    FlexliteBuilderSetInputsAndOutputs(builder, INTS(items), INTS(made));

    FlexliteBuilderSelectSubgraph(builder, FlexliteBuilderAddSubgraph(builder, "measure"));
    const int list = add_scalar(builder, kTfLiteVariant);
    const int length = add_flex(builder, "TensorListLength", INTS(list), kTfLiteInt32);
    FlexliteBuilderSetInputsAndOutputs(builder, INTS(list), INTS(length));
    return FlexliteBuilderFinish(builder);
}

static TfLiteStatus claim_a_lone_node(TfLiteContext *context, TfLiteDelegate *delegate) {
    TfLiteIntArray *plan;
    TF_LITE_ENSURE_STATUS(context->GetExecutionPlan(context, &plan));
    return plan->size == 1 ? context->ReplaceNodeSubsetsWithDelegateKernels(
                                 context, FlexliteFlexKernel(), plan, delegate)
                           : kTfLiteOk;
}

static void test_lists_that_only_the_host_holds(void) {
    TfLiteDelegate delegate = *FlexliteFlexDelegateCreate();
    delegate.Prepare = claim_a_lone_node;
    for (int turn = 0; turn < 20; turn++) {
        // It has nothing to delegate, and the next interpreter may get its address.
        TfLiteInterpreter *interpreter = new_chain("a", new_options());
        CHECK_OK(FlexliteFlexDelegateApply(interpreter));
        TfLiteInterpreterDelete(interpreter);

        interpreter = new_holder_of_lists();
        CHECK_OK(TfLiteInterpreterModifyGraphWithDelegate(interpreter, &delegate));
        if (CHECK_OK(run(interpreter, 5))) {
            CHECK_EQUAL(TfLiteInterpreterGetOutputTensor(interpreter, 0)->data.i32[0], 5);
            CHECK_EQUAL(TfLiteInterpreterGetOutputTensor(interpreter, 1)->data.i32[0], 5);
        }
        TfLiteInterpreterDelete(interpreter);
    }
    CHECK_EQUAL(messages[0], '\0');
}

static TfLiteStatus (*host_acquire)(TfLiteContext *, int, TfLiteContext **);
static int acquisitions;

static TfLiteStatus count_acquisition(TfLiteContext *context, int index, TfLiteContext **acquired) {
    acquisitions++;
    return host_acquire(context, index, acquired);
}

static TfLiteStatus prepare_and_count(TfLiteContext *context, TfLiteDelegate *delegate) {
    host_acquire = context->AcquireSubgraphContext;
    context->AcquireSubgraphContext = count_acquisition;
    const TfLiteStatus status = FlexliteFlexDelegateCreate()->Prepare(context, delegate);
    context->AcquireSubgraphContext = host_acquire;
    return status;
}

static void test_the_start_is_linear_in_the_subgraphs(void) {
    enum { SUBGRAPHS = 300 };
    FlexliteBuilder *builder = new_builder(new_options());
    for (int i = 0; i < SUBGRAPHS; i++) {
        FlexliteBuilderSelectSubgraph(builder, i ? FlexliteBuilderAddSubgraph(builder, "part") : 0);
        const int x = add_vector(builder);
        const int y = add_flex(builder, "Identity", INTS(x), kTfLiteFloat32);
        FlexliteBuilderSetInputsAndOutputs(builder, INTS(x), INTS(y));
    }
    TfLiteInterpreter *interpreter = FlexliteBuilderFinish(builder);
    TfLiteDelegate delegate = *FlexliteFlexDelegateCreate();
    delegate.Prepare = prepare_and_count;
    CHECK_OK(TfLiteInterpreterModifyGraphWithDelegate(interpreter, &delegate));
    CHECK(acquisitions > SUBGRAPHS && acquisitions <= 3 * SUBGRAPHS);
    TfLiteInterpreterDelete(interpreter);
}

static void test_a_kernel_of_the_user_wins(void) {
    TfLiteInterpreterOptions *options = new_options();
    TfLiteInterpreterOptionsAddCustomOp(options, "FlexAdd",
                                        &(TfLiteRegistration){.invoke = multiply}, 1, 1);
    TfLiteInterpreter *interpreter = new_chain("f", options);
    CHECK_OK(FlexliteFlexDelegateApply(interpreter));
    CHECK(computes(interpreter, "m", 3));
    TfLiteInterpreterDelete(interpreter);
}

int main(void) {
    test_lists_that_only_the_host_holds();
    test_the_start_is_linear_in_the_subgraphs();
    test_a_kernel_of_the_user_wins();
    return check_status();
}
