// Functions of one value.

#include "engines/elementwise/unary.h"
#include "ops/math/math.h"

typedef struct unary_state {
    fl_unary_plan plan;
    size_t count;
} unary_state;

bool fl_unary_as_clamp(const fl_call *call, fl_clamp *clamp) {
    if (call->op != &fl_op_unary || call->function != FL_UNARY_CLAMP) {
        return false;
    }
    *clamp = ((const fl_unary_params *)call->params)->clamp;
    return true;
}

static fl_status unary_plan(fl_call *call) {
    const fl_unary_params *params = call->params;
    unary_state *state = call->state;
    state->count = fl_tensor_count(call->inputs[0]);
    if (state->plan.map.kernel) {
        return FL_OK;
    }
    const fl_unary unary = {(fl_unary_function)call->function, params->clamp, params->slope,
                            params->step};
    return fl_plan_unary(call->env, &state->plan, unary, call->inputs[0], call->outputs[0]);
}

static bool refuses_negatives(const fl_call *call) {
    return call->function == FL_UNARY_RSQRT &&
           ((const unary_state *)call->state)->plan.input.quantized;
}

static fl_status unary_run(fl_call *call) {
    const unary_state *state = call->state;
    const fl_tensor *input = call->inputs[0];
    if (refuses_negatives(call) && fl_tensor_holds(input, INT64_MIN, input->quant.zero_point - 1)) {
        return FL_FAIL(call->error, "'%s' holds a negative value, which has no quantised result",
                       input->name);
    }
    fl_map_run(call->env, &state->plan.map, call->outputs[0]->data, input->data, state->count);
    return FL_OK;
}

static bool unary_band_rule(const fl_call *call, fl_band_rule *rule) {
    (void)rule;
    return !refuses_negatives(call);
}

static void unary_run_band(const fl_call *call, const fl_band *band) {
    fl_map_run_band(&((const unary_state *)call->state)->plan.map, band);
}

const fl_op fl_op_unary = {
    .inputs = FL_OPERANDS({"x", FL_TYPES_CONVERTIBLE, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"y", FL_TYPES_CONVERTIBLE, FL_SAME_TYPE}),
    .flags = FL_OP_IN_PLACE,
    .params_size = sizeof(fl_unary_params),
    .state_size = sizeof(unary_state),
    .shape = fl_shape_like_input,
    .plan = unary_plan,
    .run = unary_run,
    .band_rule = unary_band_rule,
    .run_band = unary_run_band,
};
