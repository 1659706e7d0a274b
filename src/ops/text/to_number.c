// Reading text as numbers, as strtod and its kin do in the C locale.

#include "engines/numerals.h"
#include "ops/text/text.h"

static fl_status parse_inputs(void *context) {
    const fl_call *call = context;
    return fl_parse_numbers(&call->env->memory, call->inputs[0], call->outputs[0]);
}

static fl_status to_number_run(fl_call *call) {
    return fl_in_c_locale(call->error, parse_inputs, call);
}

const fl_op fl_op_to_number = {
    .inputs = FL_OPERANDS({"string_tensor", FL_TYPE(String)}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(Float32) | FL_TYPE(Float64) | FL_TYPES_INTEGER}),
    .shape = fl_shape_like_input,
    .run = to_number_run,
};
