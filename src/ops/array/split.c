// Cutting a tensor into pieces along one axis.

#include <inttypes.h>

#include "ops/array/common.h"

enum { INPUT, AXIS, SIZES };

// The input is a matrix with a row for each index before the axis, and each piece is a band of
// its columns. On axis 0 there is one row, and so one block for each output.
typedef struct split_state {
    size_t rows;
} split_state;

static fl_status read_axis(fl_call *call, int *axis) {
    return fl_read_axis(call->error, call->inputs[AXIS], call->inputs[INPUT]->shape.rank, axis);
}

// Gives every output the input's shape, for the caller to cut along `axis`.
static fl_status start_pieces(fl_call *call, int *axis) {
    const fl_split_params *params = call->params;
    if (call->output_count != params->count) {
        return FL_FAIL(call->error, "it has %d outputs, but asks for %d pieces", call->output_count,
                       params->count);
    }
    for (int i = 0; i < call->output_count; i++) {
        call->outputs[i]->shape = call->inputs[INPUT]->shape;
    }
    return read_axis(call, axis);
}

static fl_status split_shape(fl_call *call) {
    int axis;
    FL_TRY(start_pieces(call, &axis));
    const int32_t length = call->inputs[INPUT]->shape.dims[axis];
    if (length % call->output_count != 0) {
        return FL_FAIL(call->error, "axis %d of length %d does not split evenly into %d pieces",
                       axis, length, call->output_count);
    }
    for (int i = 0; i < call->output_count; i++) {
        call->outputs[i]->shape.dims[axis] = length / call->output_count;
    }
    return FL_OK;
}

static fl_status split_sizes_shape(fl_call *call) {
    int axis;
    FL_TRY(start_pieces(call, &axis));
    const fl_tensor *sizes = call->inputs[SIZES];
    if (fl_tensor_count(sizes) != (size_t)call->output_count) {
        return FL_FAIL(call->error, "it has %zu sizes for %d outputs", fl_tensor_count(sizes),
                       call->output_count);
    }
    fl_shape *rest = NULL;
    int64_t total = 0;
    for (int i = 0; i < call->output_count; i++) {
        const int64_t size = fl_tensor_int(sizes, (size_t)i);
        if (size != -1) {
            FL_TRY(fl_shape_set(call->error, &call->outputs[i]->shape, axis, size));
            total += size;
        } else if (rest) {
            return FL_FAIL(call->error, "only one size may be -1");
        } else {
            rest = &call->outputs[i]->shape;
        }
    }
    const int32_t length = call->inputs[INPUT]->shape.dims[axis];
    if (rest ? total > length : total != length) {
        return FL_FAIL(call->error, "the sizes add up to %" PRId64 ", but axis %d has length %d",
                       total, axis, length);
    }
    if (rest) {
        rest->dims[axis] = length - (int32_t)total;
    }
    return FL_OK;
}

static fl_status unpack_shape(fl_call *call) {
    int axis;
    FL_TRY(start_pieces(call, &axis));
    const fl_split_params *params = call->params;
    const fl_tensor *input = call->inputs[INPUT];
    if (params->refuses_empty && fl_tensor_count(input) == 0) {
        return FL_FAIL(call->error, "the input is empty");
    }
    const int32_t length = input->shape.dims[axis];
    if (length != call->output_count) {
        return FL_FAIL(call->error, "num is %d, but axis %d has length %d", call->output_count,
                       axis, length);
    }
    for (int i = 0; i < call->output_count; i++) {
        FL_TRY(fl_check_same_quantization(call->error, input, call->outputs[i]));
        fl_shape_remove(&call->outputs[i]->shape, axis);
    }
    return FL_OK;
}

static fl_status split_plan(fl_call *call) {
    split_state *state = call->state;
    int axis;
    FL_TRY(read_axis(call, &axis));
    state->rows = fl_shape_span(&call->inputs[INPUT]->shape, 0, axis);
    return FL_OK;
}

static fl_status split_run(fl_call *call) {
    const split_state *state = call->state;
    const fl_tensor *input = call->inputs[INPUT];
    const size_t rows = state->rows;
    fl_rows from = {.tensor = input, .stride = input->bytes / rows};
    for (int i = 0; i < call->output_count; i++) {
        const fl_rows to = {.tensor = call->outputs[i], .stride = call->outputs[i]->bytes / rows};
        if (!call->unused[i]) {
            FL_TRY(fl_copy_rows(call->env, to, from, rows, to.stride));
        }
        from.offset += to.stride;
    }
    return FL_OK;
}

bool fl_cuts_runs_of_bytes(const fl_call *call, size_t *start) {
    if (call->op->run == fl_run_by_view) {
        const fl_copy *copy = call->state;
        *start = copy->from.start;
        return copy->depth == 1 && copy->loops[0].count == call->outputs[0]->bytes &&
               copy->from.needed <= call->inputs[0]->bytes;
    }
    *start = 0;
    return call->op->run == split_run && ((const split_state *)call->state)->rows == 1;
}

const fl_op fl_op_split = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_ANY, FL_SAME_TYPE},
                          {"axis", FL_TYPES_INDEX, FL_DECIDES_SHAPE}),
    .outputs = FL_OPERANDS({"pieces", FL_TYPES_ANY, FL_SAME_TYPE | FL_VARIADIC}),
    .flags = FL_OP_MOVES_CELLS,
    .params_size = sizeof(fl_split_params),
    .state_size = sizeof(split_state),
    .shape = split_shape,
    .plan = split_plan,
    .run = split_run,
};

const fl_op fl_op_split_sizes = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_ANY, FL_SAME_TYPE},
                          {"axis", FL_TYPES_INDEX, FL_DECIDES_SHAPE},
                          {"sizes", FL_TYPES_SIGNED, FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"pieces", FL_TYPES_ANY, FL_SAME_TYPE | FL_VARIADIC}),
    .flags = FL_OP_MOVES_CELLS,
    .params_size = sizeof(fl_split_params),
    .state_size = sizeof(split_state),
    .shape = split_sizes_shape,
    .plan = split_plan,
    .run = split_run,
};

const fl_op fl_op_unpack = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_ANY, FL_SAME_TYPE},
                          {"axis", FL_TYPES_INDEX, FL_DECIDES_SHAPE}),
    .outputs = FL_OPERANDS({"pieces", FL_TYPES_ANY, FL_SAME_TYPE | FL_VARIADIC}),
    .flags = FL_OP_MOVES_CELLS,
    .params_size = sizeof(fl_split_params),
    .state_size = sizeof(split_state),
    .shape = unpack_shape,
    .plan = split_plan,
    .run = split_run,
};
