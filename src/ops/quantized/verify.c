// How far a quantised tensor lies from the float one that it stands for.

#include "engines/elementwise/recode.h"
#include "ops/quantized/quantized.h"

enum { INPUT, REFERENCE };

// Below this, LiteRT only measures.
#define LEAST_TOLERANCE 0.1

static fl_status verify_shape(fl_call *call) {
    if (fl_tensor_count(call->inputs[INPUT]) != fl_tensor_count(call->inputs[REFERENCE])) {
        return FL_FAIL(call->error, "the input and the reference differ in size");
    }
    return fl_shape_like_input(call);
}

static fl_status verify_plan(fl_call *call) {
    return fl_plan_recode(call->env, call->state, true, call->inputs[INPUT], call->outputs[0]);
}

static fl_status verify_run(fl_call *call) {
    const fl_verify_params *params = call->params;
    const size_t count = fl_tensor_count(call->outputs[0]);
    const float *reference = call->inputs[REFERENCE]->data;
    float *differences = call->outputs[0]->data;
    fl_run_recode(call->env, call->state, call->inputs[INPUT], call->outputs[0]);
    for (size_t i = 0; i < count; i++) {
        differences[i] -= reference[i];
    }
    const float most = params->tolerance * call->inputs[INPUT]->quant.scale;
    for (size_t i = 0; params->fails && params->tolerance >= LEAST_TOLERANCE && i < count; i++) {
        if (fabsf(differences[i]) > most) {
            return FL_FAIL(call->error, "element %zu is off by %g from %g, and the tolerance is %g",
                           i, (double)differences[i], (double)reference[i], (double)most);
        }
    }
    return FL_OK;
}

const fl_op fl_op_numeric_verify = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_QUANTIZED | FL_TYPE(Float16)},
                          {"reference", FL_TYPE(Float32)}),
    .outputs = FL_OPERANDS({"differences", FL_TYPE(Float32)}),
    .flags = FL_OP_STATEFUL,  // Its check counts even if nothing reads the differences.
    .params_size = sizeof(fl_verify_params),
    .state_size = sizeof(fl_recode_plan),
    .shape = verify_shape,
    .plan = verify_plan,
    .run = verify_run,
};
