// Counting, or weighing, how often each number occurs: in all, or in each row.

#include <inttypes.h>

#include "engines/copy/gather.h"
#include "engines/points.h"
#include "engines/reduce/scatter.h"
#include "ops/ragged/ragged.h"

enum { VALUES, SIZE, WEIGHTS, SPLITS, POINTS = SPLITS, DENSE_SHAPE };

static const fl_tensor *splits_of(const fl_call *call) {
    return call->input_count == SPLITS + 1 ? call->inputs[SPLITS] : NULL;
}

// The output has a row of bins for each of `rows`, or with -1 is a single one.
static fl_status set_shape(fl_call *call, int64_t rows) {
    const fl_tensor *weights = call->inputs[WEIGHTS];
    if (weights->bytes > 0 && !fl_shape_equal(&weights->shape, &call->inputs[VALUES]->shape)) {
        return FL_FAIL(call->error, "the weights must be empty, or have the shape of the values");
    }
    fl_shape *shape = &call->outputs[0]->shape;
    shape->rank = 0;
    FL_TRY(rows < 0 ? FL_OK : fl_shape_append(call->error, shape, rows));
    return fl_shape_append(call->error, shape, fl_tensor_int(call->inputs[SIZE], 0));
}

static fl_status bincount_shape(fl_call *call) {
    const fl_shape *values = &call->inputs[VALUES]->shape;
    if (call->function == FL_BIN_ALL || values->rank < 2) {
        return set_shape(call, -1);
    }
    if (values->rank > 2) {
        return FL_FAIL(call->error, "the values have rank %d, but need rank 2 or less",
                       values->rank);
    }
    return set_shape(call, values->dims[0]);
}

static fl_status ragged_bincount_shape(fl_call *call) {
    const int64_t rows = fl_row_count(splits_of(call));
    if (rows < 0) {
        return FL_FAIL(call->error, "the row splits '%s' are empty", splits_of(call)->name);
    }
    if (rows == 0 && fl_tensor_count(call->inputs[VALUES]) > 0) {
        return FL_FAIL(call->error, "there are values, but no rows to hold them");
    }
    return set_shape(call, rows);
}

static fl_status open_points(fl_call *call, fl_points *points) {
    fl_tensor *const *inputs = call->inputs;
    return fl_points_open(
        call->error, (fl_tensor *[]){inputs[POINTS], inputs[VALUES], inputs[DENSE_SHAPE]}, points);
}

static fl_status sparse_bincount_shape(fl_call *call) {
    fl_points points;
    FL_TRY(open_points(call, &points));
    if (points.rank == 0) {
        return FL_FAIL(call->error, "the dense shape is empty");
    }
    FL_TRY(fl_check_indexable(call->error, call->inputs[POINTS], points.dims[0]));
    return set_shape(call, points.rank > 1 ? points.dims[0] : -1);
}

static fl_scatter scatter_of(const fl_call *call) {
    return (fl_scatter){FL_FOLD_SUM, fl_tensor_count(call->inputs[VALUES]), 1};
}

static fl_status bincount_plan(fl_call *call) {
    const fl_scatter scatter = scatter_of(call);
    return fl_scatter_plan(call->env, &scatter, call->outputs[0]);
}

// A value beyond the last bin is dropped.
static fl_status find_bins(fl_call *call, size_t count, size_t *targets) {
    const fl_tensor *splits = splits_of(call);
    const fl_shape *shape = &call->outputs[0]->shape;
    const bool is_sparse = call->input_count > DENSE_SHAPE;
    const size_t rows = is_sparse ? 1 : fl_shape_span(shape, 0, shape->rank - 1);
    const size_t bins = (size_t)shape->dims[shape->rank - 1];
    FL_TRY(splits ? fl_check_full_splits(call->error, splits, (int64_t)count) : FL_OK);
    for (size_t row = 0, i = 0; row < rows; row++) {
        const size_t end = splits ? (size_t)fl_tensor_int(splits, row + 1) : i + count / rows;
        for (; i < end; i++) {
            const int64_t value = fl_tensor_int(call->inputs[VALUES], i);
            if (value < 0) {
                return FL_FAIL(call->error, "value %zu is %" PRId64 ", but must not be negative", i,
                               value);
            }
            targets[i] = (uint64_t)value < bins ? row * bins + (size_t)value : FL_DROPPED_ROW;
        }
    }
    return FL_OK;
}

// The first index of each point names its row of bins.
static fl_status move_to_rows(fl_call *call, size_t *targets) {
    const fl_shape *shape = &call->outputs[0]->shape;
    fl_points points;
    FL_TRY(open_points(call, &points));
    FL_TRY(fl_points_check_bounds(call->error, &points));
    for (size_t i = 0; shape->rank > 1 && i < points.count; i++) {
        if (targets[i] != FL_DROPPED_ROW) {
            targets[i] += (size_t)fl_point(&points, i)[0] * (size_t)shape->dims[1];
        }
    }
    return FL_OK;
}

static fl_status bincount_run(fl_call *call) {
    const fl_bincount_params *params = call->params;
    const fl_tensor *output = call->outputs[0];
    const fl_scatter scatter = scatter_of(call);
    FL_TRY(find_bins(call, scatter.rows, fl_scatter_targets(call->env)));
    FL_TRY(call->input_count > DENSE_SHAPE ? move_to_rows(call, fl_scatter_targets(call->env))
                                           : FL_OK);
    if (params->is_binary || call->inputs[WEIGHTS]->bytes == 0) {
        fl_scatter_count(call->env, &scatter, output, params->is_binary);
    } else {
        fl_scatter_run(call->env, &scatter, output, call->inputs[WEIGHTS]);
    }
    return FL_OK;
}

const fl_op fl_op_bincount = {
    .inputs = FL_OPERANDS({"values", FL_TYPES_INDEX},
                          {"size", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(0)},
                          {"weights", FL_TYPES_NUMBER, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"bins", FL_TYPES_NUMBER, FL_SAME_TYPE}),
    .params_size = sizeof(fl_bincount_params),
    .shape = bincount_shape,
    .plan = bincount_plan,
    .run = bincount_run,
};

const fl_op fl_op_ragged_bincount = {
    .inputs = FL_OPERANDS(
        {"values", FL_TYPES_INDEX}, {"size", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(0)},
        {"weights", FL_TYPES_NUMBER, FL_SAME_TYPE}, {"splits", FL_TYPES_INDEX, 0, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"bins", FL_TYPES_NUMBER, FL_SAME_TYPE}),
    .params_size = sizeof(fl_bincount_params),
    .shape = ragged_bincount_shape,
    .plan = bincount_plan,
    .run = bincount_run,
};

const fl_op fl_op_sparse_bincount = {
    .inputs = FL_OPERANDS({"values", FL_TYPES_INDEX},
                          {"size", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(0)},
                          {"weights", FL_TYPES_NUMBER, FL_SAME_TYPE}, {"indices", FL_TYPE(Int64)},
                          {"dense_shape", FL_TYPE(Int64), FL_DECIDES_SHAPE}),
    .outputs = FL_OPERANDS({"bins", FL_TYPES_NUMBER, FL_SAME_TYPE}),
    .params_size = sizeof(fl_bincount_params),
    .shape = sparse_bincount_shape,
    .plan = bincount_plan,
    .run = bincount_run,
};
