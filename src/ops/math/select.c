// Picking each element from one of two tensors.

#include "engines/elementwise/elementwise.h"
#include "ops/math/math.h"

enum { CONDITION, IF_TRUE, IF_FALSE };

FL_ALWAYS_INLINE void select_cells(fl_tile tile, size_t size) {
    char *output = tile.output;
    for (size_t row = 0; row < tile.rows; row++) {
        for (size_t column = 0; column < tile.columns; column++, output += size) {
            const uint8_t *condition = fl_tile_at(&tile.inputs[CONDITION], row, column);
            // An index, since a branch on the condition would often be mispredicted.
            const void *cells[] = {fl_tile_at(&tile.inputs[IF_FALSE], row, column),
                                   fl_tile_at(&tile.inputs[IF_TRUE], row, column)};
            memmove(output, cells[*condition != 0], size);
        }
    }
}

static void select_tile(const fl_tile *tile, const void *params) {
    const size_t size = *(const size_t *)params;
    if (size == sizeof(int64_t)) {
        select_cells(*tile, sizeof(int64_t));
    } else if (size == sizeof(int8_t)) {
        select_cells(*tile, sizeof(int8_t));
    } else {
        select_cells(*tile, size);
    }
}

static fl_status select_shape(fl_call *call) {
    fl_shape values;
    FL_TRY(fl_shape_broadcast(call->error, &call->inputs[IF_TRUE]->shape,
                              &call->inputs[IF_FALSE]->shape, &values));
    return fl_shape_broadcast(call->error, &call->inputs[CONDITION]->shape, &values,
                              &call->outputs[0]->shape);
}

static fl_status select_rows_shape(fl_call *call) {
    const fl_shape *condition = &call->inputs[CONDITION]->shape;
    const fl_shape *values = &call->inputs[IF_TRUE]->shape;
    const fl_shape *others = &call->inputs[IF_FALSE]->shape;
    // Converters mix scalars with other shapes of one element, and TFLite allows that.
    if (fl_shape_count(condition) == 1 && fl_shape_count(values) == 1 &&
        fl_shape_count(others) == 1) {
        call->outputs[0]->shape = *values;
        return FL_OK;
    }
    if (!fl_shape_equal(values, others)) {
        return FL_FAIL(call->error, "the values must have one shape, but have %s and %s",
                       fl_shape_text(values).text, fl_shape_text(others).text);
    }
    const bool picks_rows =
        condition->rank == 1 && values->rank > 0 && condition->dims[0] == values->dims[0];
    if (condition->rank > 0 && !picks_rows && !fl_shape_equal(condition, values)) {
        return FL_FAIL(call->error,
                       "the condition has shape %s, which matches neither %s nor its first axis",
                       fl_shape_text(condition).text, fl_shape_text(values).text);
    }
    call->outputs[0]->shape = *values;
    return FL_OK;
}

static fl_status plan_with_condition(fl_call *call, const fl_shape *condition) {
    fl_broadcast *broadcast = call->state;
    const size_t size = fl_cell_size(call->outputs[0]->type);
    fl_elementwise_kernels kernels;
    fl_elementwise_init(&kernels, call->env->isa);
    *broadcast = (fl_broadcast){
        .kernel = size == sizeof(float) ? kernels.select_x32 : select_tile,
        .params = &broadcast->output_size,
        .cost = size == sizeof(float) ? FL_COST_LIGHT : FL_COST_HEAVY,
        .input_count = 3,
        .input_sizes = {sizeof(uint8_t), size, size},
        .output_size = size,
    };
    const fl_shape *shapes[] = {condition, &call->inputs[IF_TRUE]->shape,
                                &call->inputs[IF_FALSE]->shape};
    fl_broadcast_plan(broadcast, shapes, &call->outputs[0]->shape);
    return FL_OK;
}

static fl_status select_plan(fl_call *call) {
    return plan_with_condition(call, &call->inputs[CONDITION]->shape);
}

// The condition lines up with the first axes, where broadcasting would take the last.
static fl_status select_rows_plan(fl_call *call) {
    fl_shape condition = call->inputs[CONDITION]->shape;
    while (condition.rank < call->outputs[0]->shape.rank) {
        condition.dims[condition.rank++] = 1;
    }
    return plan_with_condition(call, &condition);
}

static fl_status select_run(fl_call *call) {
    const void *inputs[] = {call->inputs[CONDITION]->data, call->inputs[IF_TRUE]->data,
                            call->inputs[IF_FALSE]->data};
    fl_broadcast_run(call->env, call->state, inputs, call->outputs[0]->data);
    return FL_OK;
}

static const fl_operand select_inputs[] = {
    {"condition", FL_TYPE(Bool)},
    {"if_true", FL_TYPES_MOVABLE, FL_SAME_TYPE},
    {"if_false", FL_TYPES_MOVABLE, FL_SAME_TYPE},
    {0},
};

const fl_op fl_op_select = {
    .inputs = select_inputs,
    .outputs = FL_OPERANDS({"output", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS | FL_OP_IN_PLACE,
    .state_size = sizeof(fl_broadcast),
    .shape = select_shape,
    .plan = select_plan,
    .run = select_run,
};

const fl_op fl_op_select_rows = {
    .inputs = select_inputs,
    .outputs = FL_OPERANDS({"output", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS | FL_OP_IN_PLACE,
    .state_size = sizeof(fl_broadcast),
    .shape = select_rows_shape,
    .plan = select_rows_plan,
    .run = select_run,
};
