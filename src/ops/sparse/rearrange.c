// Sorting the points of a sparse tensor, renumbering them, and keeping some.

#include <inttypes.h>
#include <stdlib.h>

#include "engines/elements.h"
#include "graph/cells.h"
#include "graph/expect.h"
#include "ops/sparse/sparse.h"

enum { POINTS, VALUES, DENSE_SHAPE, START, SIZE };

// Provides the first two outputs, with the points counted from `origin` unless that is NULL.
static fl_status give_picked(fl_call *call, const fl_points *points, const size_t *picks,
                             size_t count, const int64_t *origin) {
    FL_TRY(fl_call_allocate_matrix(call, POINTS, count, points->rank));
    int64_t *to = call->outputs[POINTS]->data;
    for (size_t i = 0; i < count; i++) {
        for (size_t axis = 0; axis < points->rank; axis++) {
            *to++ = fl_point(points, picks[i])[axis] - (origin ? origin[axis] : 0);
        }
    }
    return fl_call_pick_vector(call, VALUES, count, points->values, picks);
}

typedef struct sorted_point {
    const fl_points *points;
    size_t index;
} sorted_point;

static int compare_sorted(const void *first, const void *second) {
    const sorted_point *a = first;
    const sorted_point *b = second;
    const fl_points *points = a->points;
    const int order =
        fl_compare_points(fl_point(points, a->index), fl_point(points, b->index), points->rank);
    return order != 0 ? order : (a->index > b->index) - (a->index < b->index);
}

static fl_status reorder_run(fl_call *call) {
    fl_points points;
    FL_TRY(fl_points_open(call->error, call->inputs, &points));
    sorted_point *sorted =
        fl_zeroed_scratch(call->env, points.count, sizeof *sorted + sizeof(size_t));
    if (!sorted) {
        return FL_NO_MEMORY;
    }
    size_t *picks = (size_t *)(sorted + points.count);
    for (size_t i = 0; i < points.count; i++) {
        sorted[i] = (sorted_point){&points, i};
    }
    qsort(sorted, points.count, sizeof *sorted, compare_sorted);
    for (size_t i = 0; i < points.count; i++) {
        picks[i] = sorted[i].index;
    }
    return give_picked(call, &points, picks, points.count, NULL);
}

// The slice is cut to the dense shape.
static fl_status slice_run(fl_call *call) {
    fl_points points;
    FL_TRY(fl_points_open(call->error, call->inputs, &points));
    FL_TRY(fl_expect_input(call, START, &call->inputs[DENSE_SHAPE]->shape));
    FL_TRY(fl_expect_input(call, SIZE, &call->inputs[DENSE_SHAPE]->shape));
    FL_TRY(fl_call_allocate_vector(call, DENSE_SHAPE, points.rank));
    const int64_t *start = call->inputs[START]->data;
    const int64_t *size = call->inputs[SIZE]->data;
    int64_t *dims = call->outputs[DENSE_SHAPE]->data;
    for (size_t axis = 0; axis < points.rank; axis++) {
        if (start[axis] < 0 || size[axis] < 0) {
            return FL_FAIL(call->error, "the start and the size must not be negative");
        }
        dims[axis] = fl_clamp_int(points.dims[axis] - start[axis], 0, size[axis]);
    }
    size_t *picks = fl_zeroed_scratch(call->env, points.count, sizeof *picks);
    if (!picks) {
        return FL_NO_MEMORY;
    }
    size_t kept = 0;
    for (size_t i = 0; i < points.count; i++) {
        const int64_t *point = fl_point(&points, i);
        bool is_within = true;
        for (size_t axis = 0; is_within && axis < points.rank; axis++) {
            is_within = point[axis] >= start[axis] && point[axis] - start[axis] < size[axis];
        }
        picks[kept] = i;
        kept += is_within;
    }
    return give_picked(call, &points, picks, kept, start);
}

// One of the `rank` dimensions may be -1, and becomes what is left of `total`.
static fl_status resolve_dims(fl_error *error, int64_t *dims, size_t rank, int64_t total) {
    int64_t *unknown = NULL;
    for (size_t axis = 0; axis < rank; axis++) {
        if (dims[axis] == -1 && !unknown) {
            unknown = &dims[axis];
            *unknown = 1;
        } else if (dims[axis] < 0) {
            return FL_FAIL(error, "the new shape cannot have %" PRId64 " on axis %zu", dims[axis],
                           axis);
        }
    }
    int64_t known;
    FL_TRY(fl_count_dense(error, dims, rank, &known));
    if (unknown ? known == 0 || total % known != 0 : known != total) {
        return FL_FAIL(error, "the new shape does not fit the %" PRId64 " elements", total);
    }
    if (unknown) {
        *unknown = total / known;
    }
    return FL_OK;
}

static fl_status reshape_run(fl_call *call) {
    enum { OLD_SHAPE = 1, NEW_SHAPE, RESULT_SHAPE = 1 };
    fl_tensor no_values = {.shape = {1, {call->inputs[POINTS]->shape.dims[0]}}, .name = "values"};
    fl_points points;
    FL_TRY(fl_points_open(
        call->error, (fl_tensor *[]){call->inputs[POINTS], &no_values, call->inputs[OLD_SHAPE]},
        &points));
    const size_t rank = fl_tensor_count(call->inputs[NEW_SHAPE]);
    FL_TRY(fl_call_allocate_matrix(call, POINTS, points.count, rank));
    FL_TRY(fl_call_allocate_vector(call, RESULT_SHAPE, rank));
    int64_t *dims = memcpy(call->outputs[RESULT_SHAPE]->data, call->inputs[NEW_SHAPE]->data,
                           rank * sizeof *dims);
    int64_t total;
    FL_TRY(fl_count_dense(call->error, points.dims, points.rank, &total));
    FL_TRY(resolve_dims(call->error, dims, rank, total));
    if (total == 0 && points.count > 0) {
        return FL_FAIL(call->error, "a tensor without elements has %zu points", points.count);
    }
    int64_t *to = call->outputs[POINTS]->data;
    for (size_t i = 0; i < points.count && rank > 0; i++, to += rank) {
        uint64_t place = 0;
        for (size_t axis = 0; axis < points.rank; axis++) {
            place = place * (uint64_t)points.dims[axis] + (uint64_t)fl_point(&points, i)[axis];
        }
        to[0] = (int64_t)place;
        for (size_t axis = rank - 1; axis > 0; axis--) {
            to[axis] = to[0] % dims[axis];
            to[0] /= dims[axis];
        }
    }
    return FL_OK;
}

const fl_op fl_op_sparse_reorder = {
    .inputs = FL_OPERANDS({"indices", FL_TYPE(Int64)}, {"values", FL_TYPES_MOVABLE, FL_SAME_TYPE},
                          {"shape", FL_TYPE(Int64)}),
    .outputs = FL_OPERANDS({"output_indices", FL_TYPE(Int64)},
                           {"output_values", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .run = reorder_run,
};

const fl_op fl_op_sparse_slice = {
    .inputs =
        FL_OPERANDS({"indices", FL_TYPE(Int64)}, {"values", FL_TYPES_MOVABLE, FL_SAME_TYPE},
                    {"shape", FL_TYPE(Int64)}, {"start", FL_TYPE(Int64)}, {"size", FL_TYPE(Int64)}),
    .outputs = FL_OPERANDS({"output_indices", FL_TYPE(Int64)},
                           {"output_values", FL_TYPES_MOVABLE, FL_SAME_TYPE},
                           {"output_shape", FL_TYPE(Int64)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .run = slice_run,
};

const fl_op fl_op_sparse_reshape = {
    .inputs = FL_OPERANDS({"indices", FL_TYPE(Int64), 0, FL_RANK(2)}, {"shape", FL_TYPE(Int64)},
                          {"new_shape", FL_TYPE(Int64), 0, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"output_indices", FL_TYPE(Int64)}, {"output_shape", FL_TYPE(Int64)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .run = reshape_run,
};
