// Counting the bits of integers, and making sure that floats are finite.

#include <math.h>

#include "engines/elements.h"
#include "formats/bytes.h"
#include "ops/math/math.h"

static fl_status count_bits_run(fl_call *call) {
    const uint8_t *from = call->inputs[0]->data;
    const size_t size = fl_type_size(call->inputs[0]->type);
    uint8_t *counts = call->outputs[0]->data;
    for (size_t i = 0; i < call->outputs[0]->bytes; i++) {
        counts[i] = (uint8_t)__builtin_popcountll(fl_read_unsigned(from + i * size, size));
    }
    return FL_OK;
}

static fl_status check_run(fl_call *call) {
    const fl_string message = ((const fl_check_numerics_params *)call->params)->message;
    const fl_tensor *input = call->inputs[0];
    for (size_t i = 0, count = fl_tensor_count(input); i < count; i++) {
        const double value = fl_real_at(input, i);
        if (!isfinite(value)) {
            const char *infinity = value < 0 ? "-Inf" : "+Inf";
            return FL_FAIL(call->error, "%.*s: element %zu of '%s' is %s",
                           (int)fl_min_size(message.length, 256), message.data, i, input->name,
                           isnan(value) ? "NaN" : infinity);
        }
    }
    return fl_call_forward(call, 0, input);
}

const fl_op fl_op_count_bits = {
    .inputs = FL_OPERANDS({"x", FL_TYPES_INTEGER}),
    .outputs = FL_OPERANDS({"y", FL_TYPE(UInt8)}),
    .shape = fl_shape_like_input,
    .run = count_bits_run,
};

// It is stateful so that it runs even if nothing reads its output.
const fl_op fl_op_check_numerics = {
    .inputs = FL_OPERANDS({"tensor", FL_TYPES_FLOAT, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_FLOAT, FL_SAME_TYPE}),
    .flags = FL_OP_STATEFUL | FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_check_numerics_params),
    .shape = fl_shape_like_input,
    .run = check_run,
};
