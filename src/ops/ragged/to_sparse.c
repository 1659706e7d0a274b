// From a ragged tensor to a sparse one with the same values.

#include "graph/cells.h"
#include "ops/ragged/ragged.h"

enum { POINTS, VALUES, DENSE_SHAPE };

static void write_dense_shape(const fl_call *call, int levels, int64_t *dims) {
    const fl_shape *values = &call->inputs[levels]->shape;
    dims[0] = fl_row_count(call->inputs[0]);
    for (int level = 0; level < levels; level++) {
        const fl_tensor *splits = call->inputs[level];
        dims[1 + level] = 0;
        for (int64_t row = 0; row < fl_row_count(splits); row++) {
            dims[1 + level] = fl_max_int(dims[1 + level],
                                         fl_row_start(splits, row + 1) - fl_row_start(splits, row));
        }
    }
    for (int axis = 1; axis < values->rank; axis++) {
        dims[levels + axis] = values->dims[axis];
    }
}

static void write_points(const fl_call *call, int levels, size_t rank, int64_t *point) {
    const fl_shape *values = &call->inputs[levels]->shape;
    int64_t rows[FL_MAX_RANK] = {0};  // Of each level, that the present value is in.
    for (size_t i = 0, count = fl_shape_count(values); i < count; i++, point += rank) {
        int64_t item = (int64_t)i;
        for (int axis = values->rank - 1; axis > 0; axis--) {
            point[levels + axis] = item % values->dims[axis];
            item /= values->dims[axis];
        }
        for (int level = levels - 1; level >= 0; level--) {
            while (fl_row_start(call->inputs[level], rows[level] + 1) <= item) {
                rows[level]++;
            }
            point[1 + level] = item - fl_row_start(call->inputs[level], rows[level]);
            item = rows[level];
        }
        point[0] = item;
    }
}

static fl_status to_sparse_run(fl_call *call) {
    const int levels = call->input_count - 1;
    FL_TRY(fl_check_nested_splits(call->error, call->inputs, levels));
    fl_tensor flat = *call->inputs[levels];
    const size_t count = fl_tensor_count(&flat);
    const size_t rank = (size_t)levels + (size_t)flat.shape.rank;
    FL_TRY(fl_call_allocate_matrix(call, POINTS, count, rank));
    FL_TRY(fl_call_allocate_vector(call, DENSE_SHAPE, rank));
    write_points(call, levels, rank, call->outputs[POINTS]->data);
    write_dense_shape(call, levels, call->outputs[DENSE_SHAPE]->data);
    flat.shape = (fl_shape){1, {(int32_t)count}};
    return fl_call_forward(call, VALUES, &flat);
}

const fl_op fl_op_ragged_to_sparse = {
    .inputs = FL_OPERANDS({"splits", FL_TYPES_INDEX}, {"inner", FL_TYPES_MOVABLE},
                          {"others", FL_TYPES_MOVABLE, FL_VARIADIC}),
    .outputs = FL_OPERANDS({"sparse_indices", FL_TYPE(Int64)}, {"sparse_values", FL_TYPES_MOVABLE},
                           {"sparse_dense_shape", FL_TYPE(Int64)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .run = to_sparse_run,
};
