// Combining the sets that lie along the last axis of two tensors. Each result is sorted.

#include <stdlib.h>

#include "graph/cells.h"
#include "ops/sparse/sparse.h"
#include "values/strings.h"

enum { POINTS, VALUES, DENSE_SHAPE };

// An element of either input, in the scratch.
typedef struct member {
    int64_t number;  // One of these two is its value, and the other is zero.
    fl_string text;
    size_t index;
    size_t group;
    int side;
} member;

static int compare_members(const void *first, const void *second) {
    const member *a = first;
    const member *b = second;
    if (a->number != b->number) {
        return a->number < b->number ? -1 : 1;
    }
    return fl_string_compare(a->text, b->text);
}

static fl_shape groups_of(const fl_tensor *sets) {
    fl_shape groups = sets->shape;
    groups.rank--;
    return groups;
}

static fl_status sets_shape(fl_call *call) {
    const fl_shape first = groups_of(call->inputs[0]);
    const fl_shape second = groups_of(call->inputs[1]);
    if (!fl_shape_equal(&first, &second)) {
        return FL_FAIL(call->error,
                       "the sets come in groups of shapes %s and %s, which do not match",
                       fl_shape_text(&first).text, fl_shape_text(&second).text);
    }
    call->outputs[DENSE_SHAPE]->shape = (fl_shape){1, {first.rank + 1}};
    return FL_OK;
}

static size_t element_count(const fl_call *call) {
    return fl_tensor_count(call->inputs[0]) + fl_tensor_count(call->inputs[1]);
}

static fl_status sets_plan(fl_call *call) {
    return fl_env_reserve_scratch(call->env, fl_size_mul(element_count(call), sizeof(member)));
}

// Returns how many there are.
static size_t list_members(const fl_call *call, size_t group, member *members) {
    size_t count = 0;
    for (int side = 0; side < 2; side++) {
        const fl_tensor *sets = call->inputs[side];
        const size_t length = (size_t)sets->shape.dims[sets->shape.rank - 1];
        for (size_t index = group * length; index < (group + 1) * length; index++) {
            member *next = &members[count++];
            *next = (member){.index = index, .group = group, .side = side};
            if (sets->type == kTfLiteString) {
                next->text = fl_strings_get(sets, index);
            } else {
                next->number = fl_tensor_int(sets, index);
            }
        }
    }
    return count;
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

static fl_status write_members(fl_call *call) {
    const member *members = call->env->scratch;
    const fl_shape groups = groups_of(call->inputs[0]);
    const size_t size = fl_cell_size(call->outputs[VALUES]->type);
    int64_t *point = call->outputs[POINTS]->data;
    int64_t *dense_shape = call->outputs[DENSE_SHAPE]->data;
    for (int axis = 0; axis <= groups.rank; axis++) {
        dense_shape[axis] = axis < groups.rank ? groups.dims[axis] : 0;
    }
    int64_t place = 0;
    for (size_t i = 0; i < (size_t)call->outputs[VALUES]->shape.dims[0]; i++) {
        size_t group = members[i].group;
        place = i > 0 && group == members[i - 1].group ? place + 1 : 0;
        for (int axis = groups.rank - 1; axis >= 0; axis--) {
            point[axis] = (int64_t)(group % (size_t)groups.dims[axis]);
            group /= (size_t)groups.dims[axis];
        }
        point[groups.rank] = place;
        point += groups.rank + 1;
        dense_shape[groups.rank] = fl_max_int(dense_shape[groups.rank], place + 1);
        const char *cells = call->inputs[members[i].side]->data;
        memcpy((char *)call->outputs[VALUES]->data + i * size, cells + members[i].index * size,
               size);
    }
    return FL_OK;
}

static fl_status sets_run(fl_call *call) {
    const fl_sets_params *params = call->params;
    const fl_shape groups = groups_of(call->inputs[0]);
    const size_t group_count = element_count(call) > 0 ? fl_shape_count(&groups) : 0;
    member *members = call->env->scratch;
    size_t total = 0;
    for (size_t group = 0; group < group_count; group++) {
        FL_TRY(fl_env_poll(call->env));
        const size_t count = list_members(call, group, members + total);
        total += combine(params->operation, members + total, count);
    }
    fl_shape shape = {2, {0, groups.rank + 1}};
    FL_TRY(fl_shape_set(call->error, &shape, 0, (int64_t)total));
    FL_TRY(fl_call_allocate(call, POINTS, &shape));
    FL_TRY(fl_call_allocate(call, VALUES, &(fl_shape){1, {shape.dims[0]}}));
    FL_TRY(fl_call_allocate(call, DENSE_SHAPE, &call->outputs[DENSE_SHAPE]->shape));
    return fl_run_on_cells(call, write_members);
}

enum { TYPES = FL_TYPES_SIGNED | FL_TYPE(UInt8) | FL_TYPE(UInt16) | FL_TYPE(String) };

const fl_op fl_op_combine_sets = {
    .inputs = FL_OPERANDS({"set1", TYPES, FL_SAME_TYPE, FL_RANK_AT_LEAST(2)},
                          {"set2", TYPES, FL_SAME_TYPE, FL_RANK_AT_LEAST(2)}),
    .outputs =
        FL_OPERANDS({"result_indices", FL_TYPE(Int64)}, {"result_values", TYPES, FL_SAME_TYPE},
                    {"result_shape", FL_TYPE(Int64)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_sets_params),
    .shape = sets_shape,
    .plan = sets_plan,
    .run = sets_run,
};
