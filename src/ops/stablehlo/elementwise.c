// Functions of two tensors of one shape.

#include "ops/stablehlo/stablehlo.h"

enum { LEFT, RIGHT };

static fl_status pair_shape(fl_call *call) {
    if (!fl_shape_equal(&call->inputs[LEFT]->shape, &call->inputs[RIGHT]->shape)) {
        return FL_FAIL(call->error, "the inputs must have one shape");
    }
    return fl_shape_like_input(call);
}

// The sum of bools is their "or", and the product their "and".
static fl_binary_function function_of(fl_fold fold, TfLiteType type) {
    switch (fold) {
    case FL_FOLD_SUM:
        return type == kTfLiteBool ? FL_BINARY_MAXIMUM : FL_BINARY_ADD;
    case FL_FOLD_PRODUCT:
        return type == kTfLiteBool ? FL_BINARY_MINIMUM : FL_BINARY_MUL;
    default:
        return fold == FL_FOLD_MAX ? FL_BINARY_MAXIMUM : FL_BINARY_MINIMUM;
    }
}

fl_status fl_plan_pairwise_fold(fl_env *env, fl_binary_plan *plan, fl_fold fold, TfLiteType type,
                                const fl_shape *shape, const fl_shape *other) {
    const fl_binary binary = {function_of(fold, type), FL_NO_CLAMP};
    const fl_tensor stored = {.type = type, .name = ""};
    FL_TRY(fl_plan_binary(env, plan, binary, &stored, &stored, &stored));
    fl_broadcast_plan(&plan->broadcast, (const fl_shape *[]){shape, other}, shape);
    return FL_OK;
}

static fl_status fold_plan(fl_call *call) {
    const fl_tensor *output = call->outputs[0];
    return fl_plan_pairwise_fold(call->env, call->state, (fl_fold)call->function, output->type,
                                 &output->shape, &output->shape);
}

static fl_status fold_run(fl_call *call) {
    return fl_run_binary(call->env, call->state, call->inputs[LEFT], call->inputs[RIGHT],
                         call->outputs[0]);
}

static void and_bytes(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const fl_call *call = context;
    const uint8_t *left = call->inputs[LEFT]->data;
    const uint8_t *right = call->inputs[RIGHT]->data;
    uint8_t *output = call->outputs[0]->data;
    if (call->outputs[0]->type == kTfLiteBool) {
        for (size_t i = begin; i < end; i++) {
            output[i] = (left[i] != 0) & (right[i] != 0);
        }
        return;
    }
    for (size_t i = begin; i < end; i++) {
        output[i] = left[i] & right[i];
    }
}

static fl_status and_run(fl_call *call) {
    enum { BYTES_PER_CYCLE = 16 };
    fl_parallel(call->env, call->outputs[0]->bytes, fl_grain(1) * BYTES_PER_CYCLE, and_bytes, call);
    return FL_OK;
}

// A distance that is negative, or as long as the type, leaves no bits.
static void shift_elements(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const fl_call *call = context;
    const TfLiteType type = call->outputs[0]->type;
    const size_t size = fl_type_size(type);
    for (size_t first = begin; first < end; first += FL_BLOCK) {
        const size_t count = fl_min_size(FL_BLOCK, end - first);
        uint64_t values[FL_BLOCK];
        uint64_t distances[FL_BLOCK];
        fl_widen(type, values, (const char *)call->inputs[LEFT]->data + first * size, count);
        fl_widen(type, distances, (const char *)call->inputs[RIGHT]->data + first * size, count);
        for (size_t i = 0; i < count; i++) {
            values[i] = distances[i] < 64 ? values[i] << distances[i] : 0;
        }
        fl_narrow(type, (char *)call->outputs[0]->data + first * size, values, count);
    }
}

static fl_status shift_left_run(fl_call *call) {
    fl_parallel(call->env, fl_tensor_count(call->outputs[0]), fl_grain(2), shift_elements, call);
    return FL_OK;
}

const fl_op fl_op_stablehlo_fold = {
    .inputs =
        FL_OPERANDS({"lhs", FL_TYPES_FOLDED, FL_SAME_TYPE}, {"rhs", FL_TYPES_FOLDED, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"result", FL_TYPES_FOLDED, FL_SAME_TYPE}),
    .flags = FL_OP_IN_PLACE,
    .state_size = sizeof(fl_binary_plan),
    .shape = pair_shape,
    .plan = fold_plan,
    .run = fold_run,
};

enum { BITS = FL_TYPES_INTEGER | FL_TYPE(Bool) };

const fl_op fl_op_stablehlo_and = {
    .inputs = FL_OPERANDS({"lhs", BITS, FL_SAME_TYPE}, {"rhs", BITS, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"result", BITS, FL_SAME_TYPE}),
    .flags = FL_OP_IN_PLACE,
    .shape = pair_shape,
    .run = and_run,
};

const fl_op fl_op_stablehlo_shift_left = {
    .inputs = FL_OPERANDS({"lhs", FL_TYPES_INTEGER, FL_SAME_TYPE},
                          {"rhs", FL_TYPES_INTEGER, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"result", FL_TYPES_INTEGER, FL_SAME_TYPE}),
    .flags = FL_OP_IN_PLACE,
    .shape = pair_shape,
    .run = shift_left_run,
};
