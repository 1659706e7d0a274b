// Any function of 8-bit values.

#include "engines/elementwise/elementwise.h"
#include "ops/math/math.h"

enum { TYPES_8_BIT = FL_TYPE(Int8) | FL_TYPE(UInt8) };

static fl_status byte_map_plan(fl_call *call) {
    const fl_byte_map_params *params = call->params;
    fl_elementwise_kernels kernels;
    fl_elementwise_init(&kernels, call->env->isa);
    *(fl_map *)call->state = (fl_map){kernels.lookup_q8, params->table, FL_COST_LIGHT, 1, 1};
    return FL_OK;
}

static fl_status byte_map_run(fl_call *call) {
    const fl_tensor *output = call->outputs[0];
    fl_map_run(call->env, call->state, output->data, call->inputs[0]->data, output->bytes);
    return FL_OK;
}

static bool byte_map_band_rule(const fl_call *call, fl_band_rule *rule) {
    (void)call;
    (void)rule;
    return true;
}

static void byte_map_run_band(const fl_call *call, const fl_band *band) {
    fl_map_run_band(call->state, band);
}

const fl_op fl_op_byte_map = {
    .inputs = FL_OPERANDS({"x", TYPES_8_BIT}),
    .outputs = FL_OPERANDS({"y", TYPES_8_BIT}),
    .flags = FL_OP_IN_PLACE,
    .params_size = sizeof(fl_byte_map_params),
    .state_size = sizeof(fl_map),
    .shape = fl_shape_like_input,
    .plan = byte_map_plan,
    .run = byte_map_run,
    .band_rule = byte_map_band_rule,
    .run_band = byte_map_run_band,
};
