// Looking slices up by their indices, along one axis or along several.

#include "engines/copy/gather.h"

#include "graph/cells.h"
#include "ops/array/common.h"

enum { INPUT, INDICES, AXIS };

// The first `batch_rank` axes are common to the input and the indices.
static fl_status read_axes(fl_call *call, int *axis, int *batch_rank) {
    const fl_gather_params *params = call->params;
    const int index_rank = call->inputs[INDICES]->shape.rank;
    FL_TRY(fl_read_axis(call->error, call->inputs[AXIS], call->inputs[INPUT]->shape.rank, axis));
    *batch_rank = params->batch_dims + (params->batch_dims < 0 ? index_rank : 0);
    if (*batch_rank < 0 || *batch_rank > index_rank || *batch_rank > *axis) {
        return FL_FAIL(call->error, "batch_dims %d does not fit axis %d and indices of rank %d",
                       params->batch_dims, *axis, index_rank);
    }
    return FL_OK;
}

static fl_status gather_shape(fl_call *call) {
    const fl_shape *input = &call->inputs[INPUT]->shape;
    const fl_shape *indices = &call->inputs[INDICES]->shape;
    int axis;
    int batch_rank;
    FL_TRY(read_axes(call, &axis, &batch_rank));
    for (int i = 0; i < batch_rank; i++) {
        if (input->dims[i] != indices->dims[i]) {
            return FL_FAIL(call->error, "shapes %s and %s differ on batch axis %d",
                           fl_shape_text(input).text, fl_shape_text(indices).text, i);
        }
    }
    fl_shape *output = &call->outputs[0]->shape;
    *output = *input;
    fl_shape_remove(output, axis);
    for (int i = batch_rank; i < indices->rank; i++) {
        FL_TRY(fl_shape_insert(call->error, output, axis++, indices->dims[i]));
    }
    return FL_OK;
}

typedef struct gather_state {
    fl_gather gather;
    bool needs_cells;  // Packed slices that are whole bytes spare unpacking the whole input.
} gather_state;

static fl_status gather_plan(fl_call *call) {
    const fl_shape *input = &call->inputs[INPUT]->shape;
    const fl_shape *indices = &call->inputs[INDICES]->shape;
    const TfLiteType type = call->inputs[INPUT]->type;
    int axis;
    int batch_rank;
    FL_TRY(read_axes(call, &axis, &batch_rank));
    const size_t slice = fl_shape_span(input, axis + 1, input->rank);
    const size_t slice_bits = slice * fl_type_bits(type);
    gather_state *state = call->state;
    state->needs_cells = !fl_type_in(type, FL_TYPES_PLAIN | FL_TYPES_PACKED) || slice_bits % 8 != 0;
    state->gather = (fl_gather){
        .batches = fl_shape_span(input, 0, batch_rank),
        .tables = fl_shape_span(input, batch_rank, axis),
        .length = (size_t)input->dims[axis],
        .picks = fl_shape_span(indices, batch_rank, indices->rank),
        .slice_bytes = state->needs_cells ? slice * fl_cell_size(type) : slice_bits / 8,
    };
    return fl_gather_plan(call->env, &state->gather);
}

static fl_status gather_slices(fl_call *call) {
    return fl_gather_run(call->env, &((const gather_state *)call->state)->gather, call->outputs[0],
                         call->inputs[INPUT], call->inputs[INDICES]);
}

static fl_status gather_run(fl_call *call) {
    return ((const gather_state *)call->state)->needs_cells ? fl_run_on_cells(call, gather_slices)
                                                            : gather_slices(call);
}

// The last axis of the indices runs over this many of the first axes of the input.
static int32_t point_depth(const fl_call *call) {
    const fl_shape *indices = &call->inputs[INDICES]->shape;
    return indices->dims[indices->rank - 1];
}

static fl_status gather_nd_shape(fl_call *call) {
    const fl_shape *input = &call->inputs[INPUT]->shape;
    const int32_t depth = point_depth(call);
    if (depth > input->rank) {
        return FL_FAIL(call->error, "each point has %d indices, but the input has rank %d", depth,
                       input->rank);
    }
    fl_shape *output = &call->outputs[0]->shape;
    *output = call->inputs[INDICES]->shape;
    output->rank--;
    for (int axis = depth; axis < input->rank; axis++) {
        FL_TRY(fl_shape_append(call->error, output, input->dims[axis]));
    }
    return FL_OK;
}

static fl_status gather_nd_plan(fl_call *call) {
    const fl_points_params *params = call->params;
    const fl_shape *input = &call->inputs[INPUT]->shape;
    const fl_shape *indices = &call->inputs[INDICES]->shape;
    const size_t cell_bytes = fl_cell_size(call->inputs[INPUT]->type);
    fl_gather_points *points = call->state;
    *points = (fl_gather_points){
        .axes = *input,
        .picks = fl_shape_span(indices, 0, indices->rank - 1),
        .slice_bytes = fl_shape_span(input, point_depth(call), input->rank) * cell_bytes,
        .zeroes_missing = params->policy == FL_IGNORE_BAD_INDICES,
    };
    points->axes.rank = point_depth(call);
    return fl_gather_points_plan(call->env, points);
}

static fl_status gather_nd_run(fl_call *call) {
    return fl_gather_points_run(call->env, call->state, call->outputs[0], call->inputs[INPUT],
                                call->inputs[INDICES]);
}

const fl_op fl_op_gather = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_ANY, FL_SAME_TYPE}, {"indices", FL_TYPES_SIGNED},
                          {"axis", FL_TYPES_INDEX, FL_DECIDES_SHAPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_ANY, FL_SAME_TYPE}),
    .params_size = sizeof(fl_gather_params),
    .state_size = sizeof(gather_state),
    .shape = gather_shape,
    .plan = gather_plan,
    .run = gather_run,
};

const fl_op fl_op_gather_nd = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_ANY, FL_SAME_TYPE, FL_RANK_AT_LEAST(1)},
                          {"indices", FL_TYPES_SIGNED, 0, FL_RANK_AT_LEAST(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_ANY, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .params_size = sizeof(fl_points_params),
    .state_size = sizeof(fl_gather_points),
    .shape = gather_nd_shape,
    .plan = gather_nd_plan,
    .run = gather_nd_run,
};
