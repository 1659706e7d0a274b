// Evenly spaced numbers.

#include "engines/range.h"

#include "ops/array/array.h"

enum { START, LIMIT, DELTA };

static fl_range range_of(const fl_call *call) {
    fl_tensor *const *inputs = call->inputs;
    return (fl_range){inputs[START]->type, inputs[START]->data, inputs[LIMIT]->data,
                      inputs[DELTA]->data};
}

static fl_status range_shape(fl_call *call) {
    for (int i = START; i <= DELTA; i++) {
        if (fl_tensor_count(call->inputs[i]) != 1) {
            return FL_FAIL(call->error, "`%s` must have one element", call->op->inputs[i].name);
        }
    }
    const fl_range range = range_of(call);
    call->outputs[0]->shape.rank = 1;
    return fl_range_count(call->error, &range, false, &call->outputs[0]->shape.dims[0]);
}

static fl_status range_run(fl_call *call) {
    const fl_range range = range_of(call);
    fl_range_write(&range, call->outputs[0]->data, call->outputs[0]->shape.dims[0]);
    return FL_OK;
}

const fl_op fl_op_range = {
    .inputs = FL_OPERANDS({"start", FL_TYPES_RANGE, FL_SAME_TYPE | FL_DECIDES_SHAPE},
                          {"limit", FL_TYPES_RANGE, FL_SAME_TYPE | FL_DECIDES_SHAPE},
                          {"delta", FL_TYPES_RANGE, FL_SAME_TYPE | FL_DECIDES_SHAPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_RANGE, FL_SAME_TYPE}),
    .shape = range_shape,
    .run = range_run,
};
