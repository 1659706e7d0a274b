// Spreading a tensor out over a background: at even steps, or along diagonals.

#include <inttypes.h>

#include "ops/array/common.h"

enum { INPUT, DILATIONS, BACKGROUND, DIAGONALS = DILATIONS };

// The state is the copy of the input to its places.
static fl_status spread_over(fl_call *call, const fl_tensor *background) {
    const fl_cell cell = fl_filler(background, call->outputs[0]);
    fl_fill(call->env, call->outputs[0], &cell);
    return fl_run_by_view(call);
}

static fl_status dilate_shape(fl_call *call) {
    FL_TRY(fl_check_one_per_axis(call, DILATIONS));
    FL_TRY(fl_check_filler(call->error, call->inputs[BACKGROUND], call->outputs[0]));
    fl_shape *shape = &call->outputs[0]->shape;
    *shape = call->inputs[INPUT]->shape;
    for (int axis = 0; axis < shape->rank; axis++) {
        const int64_t step = fl_tensor_int(call->inputs[DILATIONS], (size_t)axis);
        if (step < 1) {
            return FL_FAIL(call->error, "axis %d cannot be dilated by %" PRId64, axis, step);
        }
        const int64_t length = (shape->dims[axis] - 1) * step + 1;
        FL_TRY(fl_shape_set(call->error, shape, axis, fl_max_int(length, 0)));
    }
    return FL_OK;
}

static fl_status dilate_plan(fl_call *call) {
    const fl_tensor *input = call->inputs[INPUT];
    fl_view from;
    fl_view to;
    fl_view_init(&from, &input->shape);
    fl_view_init(&to, &call->outputs[0]->shape);
    for (int axis = 0; axis < to.rank; axis++) {
        const int64_t step = fl_tensor_int(call->inputs[DILATIONS], (size_t)axis);
        fl_view_narrow(&to, axis, 0, input->shape.dims[axis], step);
    }
    fl_copy_plan(call->state, &to, &from, fl_cell_size(input->type));
    return FL_OK;
}

static fl_status dilate_run(fl_call *call) {
    return spread_over(call, call->inputs[BACKGROUND]);
}

static fl_status diag_shape(fl_call *call) {
    FL_TRY(fl_check_filler(call->error, NULL, call->outputs[0]));
    fl_shape *shape = &call->outputs[0]->shape;
    *shape = call->inputs[INPUT]->shape;
    return fl_shape_append(call->error, shape, shape->dims[shape->rank - 1]);
}

static fl_status set_diag_shape(fl_call *call) {
    fl_shape needed = call->inputs[INPUT]->shape;
    const int32_t columns = needed.dims[--needed.rank];
    needed.dims[needed.rank - 1] = (int32_t)fl_min_int(needed.dims[needed.rank - 1], columns);
    if (!fl_shape_equal(&needed, &call->inputs[DIAGONALS]->shape)) {
        return FL_FAIL(call->error, "the diagonals must have shape %s",
                       fl_shape_text(&needed).text);
    }
    return fl_shape_like_input(call);
}

// The diagonals are the last input.
static fl_status diagonals_plan(fl_call *call) {
    const fl_tensor *diagonals = call->inputs[call->input_count - 1];
    fl_view from;
    fl_view to;
    fl_view_init(&from, &diagonals->shape);
    fl_view_init(&to, &call->outputs[0]->shape);
    const int last = from.rank - 1;
    to.rank = from.rank;
    to.axes[last] = (fl_view_axis){from.axes[last].length, to.axes[last].stride + 1};
    fl_copy_plan(call->state, &to, &from, fl_cell_size(diagonals->type));
    return FL_OK;
}

static fl_status diag_run(fl_call *call) {
    return spread_over(call, NULL);
}

static fl_status set_diag_run(fl_call *call) {
    FL_TRY(fl_copy_whole(call->env, call->outputs[0], call->inputs[INPUT]));
    return fl_copy_run(call->env, call->state, call->outputs[0], call->inputs[DIAGONALS]);
}

// Between a tensor and one with its axes twice over, which is to it as a matrix is to a vector.
static fl_status tensor_diag_shape(fl_call *call) {
    const fl_shape *input = &call->inputs[INPUT]->shape;
    fl_shape *output = &call->outputs[0]->shape;
    *output = *input;
    if (call->function == FL_MAKE_DIAGONAL) {
        for (int axis = 0; axis < input->rank; axis++) {
            FL_TRY(fl_shape_append(call->error, output, input->dims[axis]));
        }
        return FL_OK;
    }
    output->rank /= 2;
    const size_t half = (size_t)output->rank * sizeof *input->dims;
    if (input->rank % 2 != 0 || memcmp(input->dims, input->dims + output->rank, half) != 0) {
        return FL_FAIL(call->error, "the two halves of shape %s differ", fl_shape_text(input).text);
    }
    return FL_OK;
}

static fl_status tensor_diag_run(fl_call *call) {
    const fl_tensor *input = call->inputs[INPUT];
    const fl_tensor *output = call->outputs[0];
    const bool makes = call->function == FL_MAKE_DIAGONAL;
    const int64_t length = (int64_t)fl_tensor_count(makes ? input : output);
    const fl_view line = {0, 1, {{length, 1}}};
    const fl_view slant = {0, 1, {{length, length + 1}}};
    memset(output->data, 0, output->bytes);
    return fl_copy_view(call->env, output, makes ? &slant : &line, input, makes ? &line : &slant);
}

const fl_op fl_op_dilate = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_MOVABLE, FL_SAME_TYPE},
                          {"dilations", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"padding_value", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .state_size = sizeof(fl_copy),
    .shape = dilate_shape,
    .plan = dilate_plan,
    .run = dilate_run,
};

const fl_op fl_op_matrix_diag = {
    .inputs = FL_OPERANDS({"diagonals", FL_TYPES_WITH_ZERO, FL_SAME_TYPE, FL_RANK_AT_LEAST(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_WITH_ZERO, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .state_size = sizeof(fl_copy),
    .shape = diag_shape,
    .plan = diagonals_plan,
    .run = diag_run,
};

const fl_op fl_op_matrix_set_diag = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_MOVABLE, FL_SAME_TYPE, FL_RANK_AT_LEAST(2)},
                          {"diagonals", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .state_size = sizeof(fl_copy),
    .shape = set_diag_shape,
    .plan = diagonals_plan,
    .run = set_diag_run,
};

const fl_op fl_op_tensor_diag = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_NUMBER, FL_SAME_TYPE, FL_RANK_AT_LEAST(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_NUMBER, FL_SAME_TYPE}),
    .shape = tensor_diag_shape,
    .run = tensor_diag_run,
};
