// Doing nothing, and telling the time.

#include "base/clock.h"
#include "ops/control/control.h"

static fl_status nothing_run(fl_call *call) {
    (void)call;
    return FL_OK;
}

static fl_status timestamp_run(fl_call *call) {
    *(double *)call->outputs[0]->data = fl_seconds_since_1970();
    return FL_OK;
}

const fl_op fl_op_nothing = {.run = nothing_run};

const fl_op fl_op_timestamp = {
    .outputs = FL_OPERANDS({"ts", FL_TYPE(Float64)}),
    .flags = FL_OP_STATEFUL,
    .shape = fl_shape_scalar,
    .run = timestamp_run,
};
