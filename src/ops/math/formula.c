// What the compiler puts in the place of several element-wise steps.

#include "engines/elementwise/formula.h"

#include "ops/math/math.h"

static fl_status formula_plan(fl_call *call) {
    fl_formula_prepare(call->env, call->state, call->params, call->inputs, call->input_count);
    return FL_OK;
}

static fl_status formula_run(fl_call *call) {
    fl_formula_run(call->env, call->state, call->inputs, call->outputs[0]->data);
    return FL_OK;
}

const fl_op fl_op_formula = {
    .inputs = FL_OPERANDS({"inputs", FL_TYPE(Float32), FL_VARIADIC}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(Float32)}),
    .flags = FL_OP_IN_PLACE,
    .params_size = sizeof(fl_formula),
    .state_size = sizeof(fl_formula_plan),
    .plan = formula_plan,
    .run = formula_run,
};
