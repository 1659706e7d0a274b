// Ops that do to a variable what another op does to a tensor, and so call that op.

#include "graph/call.h"
#include "graph/variables.h"
#include "ops/array/array.h"

enum { HANDLE, INDICES, UPDATES, MOST_INPUTS = 5 };

static fl_status run_once(fl_call *inner) {
    FL_TRY(fl_call_check_operands(inner));
    FL_TRY(fl_call_infer(inner));
    FL_TRY(fl_call_plan(inner));
    return fl_call_run(inner);
}

// Runs `op` on the value in place of the handle, and on the other inputs.
static fl_status relay(const fl_call *call, const fl_op *op, const fl_tensor *value,
                       fl_tensor *output) {
    fl_tensor named = *value;
    named.name = call->inputs[HANDLE]->name;
    fl_tensor *inputs[MOST_INPUTS] = {&named};
    for (int i = HANDLE + 1; i < call->input_count; i++) {
        inputs[i] = call->inputs[i];
    }
    fl_buffer *state = fl_buffer_create(call->pool, op->state_size, NULL);
    if (!state) {
        return FL_NO_MEMORY;
    }
    bool never[MOST_INPUTS] = {false};
    fl_call inner = *call;
    inner.op = op;
    inner.state = memset(fl_buffer_data(state), 0, op->state_size);
    inner.inputs = inputs;
    inner.outputs = &output;
    inner.output_count = 1;
    inner.last_use = never;
    inner.unused = never;
    const fl_status status = run_once(&inner);
    fl_buffer_release(state);
    return status;
}

static fl_status gather_run(fl_call *call) {
    fl_tensor *value;
    FL_TRY(fl_open_variable(call, HANDLE, call->outputs[0]->type, &value));
    return relay(call, &fl_op_gather_nd, value, call->outputs[0]);
}

// Plain elements are written in place, after the op has checked all its inputs.
static fl_status overwrite(fl_call *call, const fl_op *op) {
    fl_tensor *value;
    FL_TRY(fl_open_variable(call, HANDLE, call->inputs[call->input_count - 1]->type, &value));
    FL_TRY(fl_edit_variable(call, value));
    const bool is_plain = fl_type_in(value->type, FL_TYPES_PLAIN);
    fl_tensor result = {.data = is_plain ? value->data : NULL,
                        .type = value->type,
                        .name = "",
                        .edition = value->edition};
    const fl_status status = relay(call, op, value, &result);
    if (status == FL_OK && !is_plain) {
        fl_tensor_release(value);
        *value = result;
    } else {
        fl_tensor_release(&result);
    }
    return status;
}

static fl_status points_run(fl_call *call) {
    return overwrite(call, &fl_op_overwrite_points);
}

static fl_status slice_run(fl_call *call) {
    return overwrite(call, &fl_op_strided_slice_update);
}

// Gives a scalar the shape of the rows that it replaces.
static fl_status broadcast_updates(fl_call *call, fl_tensor *updates) {
    fl_tensor *value;
    FL_TRY(fl_open_variable(call, HANDLE, updates->type, &value));
    fl_shape shape = call->inputs[INDICES]->shape;
    for (int axis = 1; axis < value->shape.rank; axis++) {
        FL_TRY(fl_shape_append(call->error, &shape, value->shape.dims[axis]));
    }
    fl_tensor dims = {
        .data = shape.dims, .type = kTfLiteInt32, .shape = {1, {shape.rank}}, .name = ""};
    fl_tensor *inputs[] = {call->inputs[HANDLE], &dims};
    fl_call shaped = *call;
    shaped.inputs = inputs;
    shaped.input_count = FL_COUNT(inputs);
    return relay(&shaped, &fl_op_broadcast_to, call->inputs[UPDATES], updates);
}

// Each index is a point on the first axis.
static fl_status rows_run(fl_call *call) {
    fl_tensor points = *call->inputs[INDICES];
    FL_TRY(fl_shape_append(call->error, &points.shape, 1));
    fl_tensor repeated = {.type = call->inputs[UPDATES]->type, .name = call->inputs[UPDATES]->name};
    const bool repeats = call->inputs[UPDATES]->shape.rank == 0;
    fl_tensor *inputs[] = {call->inputs[HANDLE], &points,
                           repeats ? &repeated : call->inputs[UPDATES]};
    fl_call by_points = *call;
    by_points.inputs = inputs;
    fl_status status = repeats ? broadcast_updates(call, &repeated) : FL_OK;
    status = status == FL_OK ? points_run(&by_points) : status;
    fl_tensor_release(&repeated);
    return status;
}

const fl_op fl_op_gather_variable_points = {
    .inputs = FL_OPERANDS({"handle", FL_TYPE(Resource)}, {"indices", FL_TYPES_INDEX}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_MOVABLE}),
    .flags = FL_OP_STATEFUL | FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_points_params),
    .run = gather_run,
};

static const fl_operand scatter_inputs[] = {
    {"handle", FL_TYPE(Resource)},
    {"indices", FL_TYPES_INDEX},
    {"updates", FL_TYPES_MOVABLE},
    {0},
};

const fl_op fl_op_overwrite_variable_points = {
    .inputs = scatter_inputs,
    .flags = FL_OP_STATEFUL,
    .params_size = sizeof(fl_points_params),
    .run = points_run,
};

const fl_op fl_op_replace_variable_rows = {
    .inputs = scatter_inputs,
    .flags = FL_OP_STATEFUL,
    .params_size = sizeof(fl_points_params),
    .run = rows_run,
};

const fl_op fl_op_assign_variable_slice = {
    .inputs = FL_OPERANDS({"handle", FL_TYPE(Resource)}, {"begin", FL_TYPES_INDEX},
                          {"end", FL_TYPES_INDEX}, {"strides", FL_TYPES_INDEX},
                          {"value", FL_TYPES_MOVABLE}),
    .flags = FL_OP_STATEFUL,
    .params_size = sizeof(fl_strided_slice_params),
    .run = slice_run,
};
