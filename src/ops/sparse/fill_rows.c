// Giving each empty row one value. The points come out by rows, and in their order within each.

#include "engines/copy/gather.h"
#include "engines/elements.h"
#include "engines/reduce/wide.h"
#include "graph/cells.h"
#include "ops/sparse/sparse.h"

enum { POINTS, VALUES, DENSE_SHAPE, FILLER };
enum { WAS_EMPTY = 2, PLACES };

static fl_status fill_rows_shape(fl_call *call) {
    const fl_shape *points = &call->inputs[POINTS]->shape;
    const fl_shape *values = &call->inputs[VALUES]->shape;
    const int32_t rank = call->inputs[DENSE_SHAPE]->shape.dims[0];
    if (values->dims[0] != points->dims[0]) {
        return FL_FAIL(call->error, "there are %d values for %d points", values->dims[0],
                       points->dims[0]);
    }
    if (rank == 0 || points->dims[1] != rank) {
        return FL_FAIL(call->error, "each point has %d indices, and the dense shape has rank %d",
                       points->dims[1], rank);
    }
    call->outputs[PLACES]->shape = *values;
    call->outputs[WAS_EMPTY]->shape.rank = 0;
    return fl_shape_append(call->error, &call->outputs[WAS_EMPTY]->shape,
                           fl_tensor_int(call->inputs[DENSE_SHAPE], 0));
}

// The scratch counts the points of each row, and then tells where its next one goes.
static fl_status fill_rows_plan(fl_call *call) {
    return fl_env_reserve_scratch(
        call->env, fl_size_mul(fl_tensor_count(call->outputs[WAS_EMPTY]), sizeof(size_t)));
}

static fl_status place_points(fl_call *call) {
    const size_t rank = (size_t)call->inputs[POINTS]->shape.dims[1];
    const size_t size = fl_cell_size(call->inputs[VALUES]->type);
    const int64_t *from = call->inputs[POINTS]->data;
    int64_t *points = call->outputs[POINTS]->data;
    char *values = call->outputs[VALUES]->data;
    uint8_t *was_empty = call->outputs[WAS_EMPTY]->data;
    size_t *next = call->env->scratch;
    for (size_t row = 0, place = 0; row < call->outputs[WAS_EMPTY]->bytes; row++) {
        const size_t count = next[row];
        was_empty[row] = count == 0;
        if (count == 0) {
            memset(points + place * rank, 0, rank * sizeof *points);
            points[place * rank] = (int64_t)row;
            memcpy(values + place * size, call->inputs[FILLER]->data, size);
        }
        next[row] = place;
        place += fl_max_size(count, 1);
    }
    for (size_t i = 0; i < (size_t)call->inputs[VALUES]->shape.dims[0]; i++) {
        const size_t place = next[from[i * rank]]++;
        memcpy(points + place * rank, from + i * rank, rank * sizeof *points);
        memcpy(values + place * size, (const char *)call->inputs[VALUES]->data + i * size, size);
        ((int64_t *)call->outputs[PLACES]->data)[i] = (int64_t)place;
    }
    return FL_OK;
}

static fl_status fill_rows_run(fl_call *call) {
    const fl_tensor *points = call->inputs[POINTS];
    const size_t rows = fl_tensor_count(call->outputs[WAS_EMPTY]);
    size_t *counts = memset(call->env->scratch, 0, rows * sizeof *counts);
    int64_t total = (int64_t)rows;
    for (size_t i = 0; i < (size_t)points->shape.dims[0]; i++) {
        size_t row;
        FL_TRY(fl_read_index(call->error, points, i * (size_t)points->shape.dims[1], rows, &row));
        total += counts[row]++ > 0;
    }
    fl_shape shape = points->shape;
    FL_TRY(fl_shape_set(call->error, &shape, 0, total));
    FL_TRY(fl_call_allocate(call, POINTS, &shape));
    FL_TRY(fl_call_allocate(call, VALUES, &(fl_shape){1, {shape.dims[0]}}));
    FL_TRY(fl_call_allocate(call, WAS_EMPTY, &call->outputs[WAS_EMPTY]->shape));
    FL_TRY(fl_call_allocate(call, PLACES, &call->outputs[PLACES]->shape));
    return fl_run_on_cells(call, place_points);
}

enum { FORWARD_PLACES, GRADIENT };
enum { VALUES_GRADIENT, FILLER_GRADIENT };

// The filler gets the sum of all that no value gets.
static fl_status gradient_run(fl_call *call) {
    const fl_tensor *gradient = call->inputs[GRADIENT];
    const fl_encoding encoding = {.type = gradient->type};
    const size_t count = fl_tensor_count(call->inputs[FORWARD_PLACES]);
    const size_t filled = fl_tensor_count(gradient);
    size_t *picks = fl_zeroed_scratch(call->env, count + filled, sizeof *picks);
    if (!picks) {
        return FL_NO_MEMORY;
    }
    size_t *uses = picks + count;
    for (size_t i = 0; i < count; i++) {
        FL_TRY(fl_read_index(call->error, call->inputs[FORWARD_PLACES], i, filled, &picks[i]));
        uses[picks[i]]++;
    }
    fl_block sum;
    fl_fold_start(FL_FOLD_SUM, &encoding, &sum, 1);
    for (size_t i = 0; i < filled; i++) {
        if (uses[i] == 0) {
            fl_fold_absorb(FL_FOLD_SUM, &encoding, &sum, 0,
                           (const char *)gradient->data + i * fl_type_size(gradient->type), 1);
        }
    }
    FL_TRY(fl_call_allocate(call, FILLER_GRADIENT, &(fl_shape){0}));
    fl_narrow(gradient->type, call->outputs[FILLER_GRADIENT]->data, &sum, 1);
    return fl_call_pick_vector(call, VALUES_GRADIENT, count, gradient, picks);
}

const fl_op fl_op_fill_empty_rows = {
    .inputs = FL_OPERANDS({"indices", FL_TYPE(Int64), 0, FL_RANK(2)},
                          {"values", FL_TYPES_MOVABLE, FL_SAME_TYPE, FL_RANK(1)},
                          {"dense_shape", FL_TYPE(Int64), FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"default_value", FL_TYPES_MOVABLE, FL_SAME_TYPE, FL_RANK(0)}),
    .outputs = FL_OPERANDS(
        {"output_indices", FL_TYPE(Int64)}, {"output_values", FL_TYPES_MOVABLE, FL_SAME_TYPE},
        {"empty_row_indicator", FL_TYPE(Bool)}, {"reverse_index_map", FL_TYPE(Int64)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .shape = fill_rows_shape,
    .plan = fill_rows_plan,
    .run = fill_rows_run,
};

const fl_op fl_op_fill_empty_rows_gradient = {
    .inputs = FL_OPERANDS({"reverse_index_map", FL_TYPE(Int64), 0, FL_RANK(1)},
                          {"grad_values", FL_TYPES_NUMBER, FL_SAME_TYPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"d_values", FL_TYPES_NUMBER, FL_SAME_TYPE},
                           {"d_default_value", FL_TYPES_NUMBER, FL_SAME_TYPE}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .run = gradient_run,
};
