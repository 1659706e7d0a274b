// Evenly spaced numbers.

#include "engines/range.h"

#include "engines/elements.h"
#include "ops/array/array.h"

enum { START, LIMIT, DELTA, COUNT = DELTA };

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

static fl_status linear_space_shape(fl_call *call) {
    const int64_t count = fl_tensor_int(call->inputs[COUNT], 0);
    if (count < 1) {
        return FL_FAIL(call->error, "`num` must be positive");
    }
    call->outputs[0]->shape.rank = 0;
    return fl_shape_append(call->error, &call->outputs[0]->shape, count);
}

// Both ends are exact.
static fl_status linear_space_run(fl_call *call) {
    const fl_tensor *output = call->outputs[0];
    const size_t last = fl_tensor_count(output) - 1;
    const double start = fl_real_at(call->inputs[START], 0);
    const double stop = fl_real_at(call->inputs[LIMIT], 0);
    for (size_t i = 1; i < last; i++) {
        fl_set_real(output, i, start + (stop - start) / (double)last * (double)i);
    }
    fl_set_real(output, last, stop);
    fl_set_real(output, 0, start);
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

const fl_op fl_op_linear_space = {
    .inputs = FL_OPERANDS({"start", FL_TYPES_FLOAT, FL_SAME_TYPE, FL_RANK(0)},
                          {"stop", FL_TYPES_FLOAT, FL_SAME_TYPE, FL_RANK(0)},
                          {"num", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_FLOAT, FL_SAME_TYPE}),
    .shape = linear_space_shape,
    .run = linear_space_run,
};
