// Combining the sets that lie along the last axis of two tensors, dense or sparse. Each
// result is sorted.

#include <stdlib.h>

#include "engines/elements.h"
#include "graph/cells.h"
#include "ops/sparse/sparse.h"
#include "values/strings.h"

enum { POINTS, VALUES, DENSE_SHAPE };

// An element of either input, in the scratch.
typedef struct member {
    int64_t number;  // One of these two is its value, and the other is zero.
    fl_string text;
    size_t index;
    int64_t group;
    int side;
} member;

static int compare_members(const void *first, const void *second) {
    const member *a = first;
    const member *b = second;
    if (a->group != b->group) {
        return a->group < b->group ? -1 : 1;
    }
    if (a->number != b->number) {
        return a->number < b->number ? -1 : 1;
    }
    return fl_string_compare(a->text, b->text);
}

// One input. A dense one has no indices.
typedef struct set_input {
    fl_points points;
    int64_t dense_dims[FL_MAX_RANK];
} set_input;

static bool is_sparse(const fl_call *call, int side) {
    return call->function + side >= 2;
}

static int first_input(const fl_call *call, int side) {
    return side == 0 ? 0 : 1 + 2 * is_sparse(call, 0);
}

static const fl_tensor *values_of(const fl_call *call, int side) {
    return call->inputs[first_input(call, side) + is_sparse(call, side)];
}

static fl_status check_points(fl_call *call, const fl_points *points) {
    FL_TRY(fl_points_check_bounds(call->error, points));
    const bool needs_order = ((const fl_sets_params *)call->params)->needs_order;
    for (size_t i = 1; needs_order && i < points->count; i++) {
        if (fl_compare_points(fl_point(points, i - 1), fl_point(points, i), points->rank) >= 0) {
            return FL_FAIL(call->error, "point %zu is repeated or out of order", i);
        }
    }
    return FL_OK;
}

static fl_status open_input(fl_call *call, int side, set_input *input) {
    const fl_tensor *values = values_of(call, side);
    if (is_sparse(call, side)) {
        FL_TRY(fl_points_open(call->error, call->inputs + first_input(call, side), &input->points));
        FL_TRY(check_points(call, &input->points));
    } else {
        input->points = (fl_points){fl_tensor_count(values), (size_t)values->shape.rank, NULL,
                                    values, input->dense_dims};
        for (int axis = 0; axis < values->shape.rank; axis++) {
            input->dense_dims[axis] = values->shape.dims[axis];
        }
    }
    if (input->points.rank < 2 || values->type != call->outputs[VALUES]->type) {
        return FL_FAIL(call->error, "set %d needs rank 2 or more, and type %s", side + 1,
                       fl_type_name(call->outputs[VALUES]->type));
    }
    int64_t groups;
    return fl_count_dense(call->error, input->points.dims, input->points.rank - 1, &groups);
}

static void list_members(const fl_points *points, int side, member *members) {
    const size_t last = points->rank - 1;
    for (size_t index = 0; index < points->count; index++) {
        member *next = &members[index];
        *next = (member){.index = index,
                         .group = points->indices ? 0 : (int64_t)index / points->dims[last],
                         .side = side};
        for (size_t axis = 0; points->indices && axis < last; axis++) {
            next->group = next->group * points->dims[axis] + fl_point(points, index)[axis];
        }
        if (points->values->type == kTfLiteString) {
            next->text = fl_strings_get(points->values, index);
        } else {
            next->number = fl_tensor_int(points->values, index);
        }
    }
}

// Leaves the members of the result at the front, and returns their number.
static size_t combine(fl_set_operation operation, member *members, size_t count) {
    qsort(members, count, sizeof *members, compare_members);
    size_t kept = 0;
    for (size_t first = 0, next = 0; first < count; first = next) {
        bool is_in[2] = {false, false};
        for (; next < count && compare_members(&members[first], &members[next]) == 0; next++) {
            is_in[members[next].side] = true;
        }
        const fl_set_operation part = is_in[0] ? FL_SET_FIRST_ONLY : FL_SET_SECOND_ONLY;
        if (operation == FL_SET_UNION ||
            operation == (is_in[0] && is_in[1] ? FL_SET_INTERSECTION : part)) {
            members[kept++] = members[first];
        }
    }
    return kept;
}

// The dense shape of the result already has the dimensions of the groups.
static fl_status write_members(fl_call *call) {
    const member *members = call->env->scratch;
    const size_t last = fl_tensor_count(call->outputs[DENSE_SHAPE]) - 1;
    const size_t size = fl_cell_size(call->outputs[VALUES]->type);
    int64_t *point = call->outputs[POINTS]->data;
    int64_t *dims = call->outputs[DENSE_SHAPE]->data;
    int64_t place = 0;
    dims[last] = 0;
    for (size_t i = 0; i < (size_t)call->outputs[VALUES]->shape.dims[0]; i++, point += last + 1) {
        int64_t group = members[i].group;
        place = i > 0 && group == members[i - 1].group ? place + 1 : 0;
        for (size_t axis = last; axis-- > 0;) {
            point[axis] = group % dims[axis];
            group /= dims[axis];
        }
        point[last] = place;
        dims[last] = fl_max_int(dims[last], place + 1);
        const char *cells = values_of(call, members[i].side)->data;
        memcpy((char *)call->outputs[VALUES]->data + i * size, cells + members[i].index * size,
               size);
    }
    return FL_OK;
}

static fl_status sets_run(fl_call *call) {
    const fl_sets_params *params = call->params;
    if (call->input_count != 2 + 2 * call->function) {
        return FL_FAIL(call->error, "it has %d inputs, but the op has %d", call->input_count,
                       2 + 2 * call->function);
    }
    set_input inputs[2];
    FL_TRY(open_input(call, 0, &inputs[0]));
    FL_TRY(open_input(call, 1, &inputs[1]));
    const fl_points *first = &inputs[0].points;
    const fl_points *second = &inputs[1].points;
    if (first->rank != second->rank ||
        fl_compare_points(first->dims, second->dims, first->rank - 1) != 0) {
        return FL_FAIL(call->error, "the sets come in groups whose shapes do not match");
    }
    member *members = fl_zeroed_scratch(call->env, first->count + second->count, sizeof *members);
    if (!members) {
        return FL_NO_MEMORY;
    }
    list_members(first, 0, members);
    list_members(second, 1, members + first->count);
    const size_t total = combine(params->operation, members, first->count + second->count);
    FL_TRY(fl_call_allocate_matrix(call, POINTS, total, first->rank));
    FL_TRY(fl_call_allocate_vector(call, VALUES, total));
    FL_TRY(fl_call_allocate_vector(call, DENSE_SHAPE, first->rank));
    memcpy(call->outputs[DENSE_SHAPE]->data, first->dims, first->rank * sizeof *first->dims);
    return fl_run_on_cells(call, write_members);
}

enum { TYPES = FL_TYPES_SIGNED | FL_TYPE(UInt8) | FL_TYPE(UInt16) | FL_TYPE(String) };

const fl_op fl_op_combine_sets = {
    .inputs = FL_OPERANDS({"sets", TYPES, FL_VARIADIC}),
    .outputs = FL_OPERANDS({"result_indices", FL_TYPE(Int64)}, {"result_values", TYPES},
                           {"result_shape", FL_TYPE(Int64)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_sets_params),
    .run = sets_run,
};
