// Functions of two values, which broadcast.

#include "engines/elementwise/binary.h"
#include "engines/activation.h"
#include "ops/math/math.h"
#include "ops/math/string_pairs.h"

enum { X, Y };

typedef struct binary_state {
    fl_binary_plan plan;
    bool mismatched;  // The operands of a tolerant comparison do not broadcast.
} binary_state;

static fl_status binary_shape(fl_call *call) {
    return fl_shape_broadcast(call->error, &call->inputs[X]->shape, &call->inputs[Y]->shape,
                              &call->outputs[0]->shape);
}

static fl_status plan_with(fl_call *call, fl_clamp clamp, float slope) {
    fl_binary_plan *plan = &((binary_state *)call->state)->plan;
    const fl_tensor *x = call->inputs[X];
    const fl_tensor *y = call->inputs[Y];
    if (x->type == kTfLiteString) {
        FL_TRY(fl_plan_string_pairs(call, &plan->broadcast));
    } else if (!plan->broadcast.kernel) {
        const fl_binary binary = {(fl_binary_function)call->function, clamp, slope};
        FL_TRY(fl_plan_binary(call->env, plan, binary, x, y, call->outputs[0]));
    }
    fl_broadcast_plan(&plan->broadcast, (const fl_shape *[]){&x->shape, &y->shape},
                      &call->outputs[0]->shape);
    return FL_OK;
}

static fl_status binary_plan(fl_call *call) {
    const fl_binary_params *params = call->params;
    return plan_with(call, fl_activation_clamp(params->activation), 0);
}

static fl_status binary_run(fl_call *call) {
    const fl_binary_plan *plan = &((const binary_state *)call->state)->plan;
    if (call->inputs[X]->type == kTfLiteString) {
        return fl_run_string_pairs(call, &plan->broadcast);
    }
    return fl_run_binary(call->env, plan, call->inputs[X], call->inputs[Y], call->outputs[0]);
}

static bool binary_band_rule(const fl_call *call, fl_band_rule *rule) {
    (void)rule;
    const fl_binary_plan *plan = &((const binary_state *)call->state)->plan;
    return !plan->checks_divisor && !plan->checks_exponent;
}

static void binary_run_band(const fl_call *call, const fl_band *band) {
    fl_broadcast_run_band(&((const binary_state *)call->state)->plan.broadcast, band);
}

static fl_status logical_plan(fl_call *call) {
    return plan_with(call, FL_NO_CLAMP, 0);
}

static fl_status gradient_shape(fl_call *call) {
    if (!fl_shape_equal(&call->inputs[X]->shape, &call->inputs[Y]->shape)) {
        return FL_FAIL(call->error, "the gradient and the values differ in shape");
    }
    return fl_shape_like_input(call);
}

static fl_status gradient_plan(fl_call *call) {
    return plan_with(call, FL_NO_CLAMP, ((const fl_gradient_params *)call->params)->slope);
}

static bool is_tolerated_mismatch(const fl_call *call) {
    const fl_compare_params *params = call->params;
    const bool is_equality =
        call->function == FL_BINARY_EQUAL || call->function == FL_BINARY_NOT_EQUAL;
    fl_shape shape;
    return is_equality && !params->must_broadcast &&
           fl_shape_broadcast(call->error, &call->inputs[X]->shape, &call->inputs[Y]->shape,
                              &shape) != FL_OK;
}

static fl_status compare_shape(fl_call *call) {
    if (is_tolerated_mismatch(call)) {
        call->outputs[0]->shape = (fl_shape){0};
        return FL_OK;
    }
    return binary_shape(call);
}

static fl_status compare_plan(fl_call *call) {
    binary_state *state = call->state;
    state->mismatched = is_tolerated_mismatch(call);
    return state->mismatched ? FL_OK : plan_with(call, FL_NO_CLAMP, 0);
}

static fl_status compare_run(fl_call *call) {
    if (((const binary_state *)call->state)->mismatched) {
        *(uint8_t *)call->outputs[0]->data = call->function == FL_BINARY_NOT_EQUAL;
        return FL_OK;
    }
    return binary_run(call);
}

enum {
    TYPES_COMBINED = FL_TYPES_NUMBER | FL_TYPE(String),
    TYPES_COMPARED = TYPES_COMBINED | FL_TYPE(Bool),
};

const fl_op fl_op_binary = {
    .inputs = FL_OPERANDS({"x", TYPES_COMBINED, FL_SAME_TYPE}, {"y", TYPES_COMBINED, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"z", TYPES_COMBINED}),
    .flags = FL_OP_IN_PLACE,
    .params_size = sizeof(fl_binary_params),
    .state_size = sizeof(binary_state),
    .shape = binary_shape,
    .plan = binary_plan,
    .run = binary_run,
    .band_rule = binary_band_rule,
    .run_band = binary_run_band,
};

// The slopes of int16 activations are int8.
const fl_op fl_op_prelu = {
    .inputs = FL_OPERANDS({"x", FL_TYPES_REAL}, {"slopes", FL_TYPES_REAL}),
    .outputs = FL_OPERANDS({"z", FL_TYPES_REAL}),
    .flags = FL_OP_IN_PLACE,
    .params_size = sizeof(fl_binary_params),
    .state_size = sizeof(binary_state),
    .shape = binary_shape,
    .plan = binary_plan,
    .run = binary_run,
    .band_rule = binary_band_rule,
    .run_band = binary_run_band,
};

const fl_op fl_op_compare = {
    .inputs = FL_OPERANDS({"x", TYPES_COMPARED, FL_SAME_TYPE}, {"y", TYPES_COMPARED, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"z", FL_TYPE(Bool)}),
    .flags = FL_OP_IN_PLACE,
    .params_size = sizeof(fl_compare_params),
    .state_size = sizeof(binary_state),
    .shape = compare_shape,
    .plan = compare_plan,
    .run = compare_run,
};

const fl_op fl_op_logical = {
    .inputs = FL_OPERANDS({"x", FL_TYPE(Bool)}, {"y", FL_TYPE(Bool)}),
    .outputs = FL_OPERANDS({"z", FL_TYPE(Bool)}),
    .flags = FL_OP_IN_PLACE,
    .state_size = sizeof(binary_state),
    .shape = binary_shape,
    .plan = logical_plan,
    .run = binary_run,
};

const fl_op fl_op_gradient = {
    .inputs =
        FL_OPERANDS({"x", FL_TYPES_NUMBER, FL_SAME_TYPE}, {"y", FL_TYPES_NUMBER, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"z", FL_TYPES_NUMBER, FL_SAME_TYPE}),
    .flags = FL_OP_IN_PLACE,
    .params_size = sizeof(fl_gradient_params),
    .state_size = sizeof(binary_state),
    .shape = gradient_shape,
    .plan = gradient_plan,
    .run = binary_run,
    .band_rule = binary_band_rule,
    .run_band = binary_run_band,
};
