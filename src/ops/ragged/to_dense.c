// Padding or cropping every row of a ragged tensor to one length.

#include <inttypes.h>

#include "engines/copy/copy.h"
#include "ops/ragged/ragged.h"
#include "values/list.h"

enum { SHAPE, VALUES, PADDING, PARTITIONS };

// Level 0 divides the outermost axis into rows.
typedef struct layout {
    int levels;
    int64_t rows;
    const fl_tensor *partitions[FL_MAX_RANK];
    bool has_ids[FL_MAX_RANK];
} layout;

// The first item of the next level that belongs to `row` or a later one.
static int64_t row_start(const layout *ragged, int level, int64_t row) {
    const fl_tensor *partition = ragged->partitions[level];
    if (!ragged->has_ids[level]) {
        return fl_row_start(partition, fl_min_int(row, fl_row_count(partition)));
    }
    int64_t first = 0;
    for (int64_t end = partition->shape.dims[0]; first < end;) {
        const int64_t middle = (first + end) / 2;
        if (fl_tensor_int(partition, (size_t)middle) < row) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    return first;
}

static fl_status find_levels(fl_call *call, layout *ragged) {
    const fl_attr_list *list = &((const fl_ragged_to_dense_params *)call->params)->kinds;
    const int32_t *kinds = list->items;
    const int count = call->input_count - PARTITIONS;
    if (count == 0 || (size_t)count != list->count) {
        return FL_FAIL(call->error, "there are %d row partitions, and types for %zu", count,
                       list->count);
    }
    const int first = kinds[0] == FL_ROW_COUNT;
    ragged->levels = count - first;
    if (ragged->levels < 1 || ragged->levels >= FL_MAX_RANK) {
        return FL_FAIL(call->error, "a tensor cannot have %d ragged axes", ragged->levels);
    }
    for (int i = first; i < count; i++) {
        if (kinds[i] == FL_ROW_COUNT || (i == 0 && kinds[i] == FL_VALUE_ROW_IDS)) {
            return FL_FAIL(call->error,
                           "only the first row partition may be FIRST_DIM_SIZE, and it may not be "
                           "VALUE_ROWIDS");
        }
        ragged->partitions[i - first] = call->inputs[PARTITIONS + i];
        ragged->has_ids[i - first] = kinds[i] == FL_VALUE_ROW_IDS;
    }
    if (first == 0) {
        ragged->rows = (int64_t)fl_tensor_count(call->inputs[PARTITIONS]) - 1;
        return FL_OK;
    }
    FL_TRY(fl_tensor_scalar(call->error, call->inputs[PARTITIONS], &ragged->rows));
    return ragged->rows < 0 ? FL_FAIL(call->error, "there cannot be %" PRId64 " rows", ragged->rows)
                            : FL_OK;
}

static fl_status check_levels(fl_call *call, const layout *ragged) {
    int64_t count = ragged->rows;
    for (int level = 0; level < ragged->levels; level++) {
        const fl_tensor *partition = ragged->partitions[level];
        if (ragged->has_ids[level]) {
            FL_TRY(fl_check_ascending(call->error, partition, count - 1));
        } else {
            FL_TRY(fl_check_splits(call->error, partition, INT32_MAX));
            if (fl_row_start(partition, 0) != 0 || fl_row_count(partition) > count) {
                return FL_FAIL(call->error,
                               "the row splits '%s' must begin at 0, and make at most %" PRId64
                               " rows",
                               partition->name, count);
            }
        }
        count = row_start(ragged, level, count);
    }
    if (count > call->inputs[VALUES]->shape.dims[0]) {
        return FL_FAIL(call->error, "the rows hold %" PRId64 " values, but there are %d", count,
                       call->inputs[VALUES]->shape.dims[0]);
    }
    return FL_OK;
}

static int64_t longest_row(const layout *ragged, int level) {
    const fl_tensor *partition = ragged->partitions[level];
    int64_t longest = 0;
    int64_t run = 1;
    for (size_t i = 1; i < (size_t)partition->shape.dims[0]; i++) {
        const int64_t step = fl_tensor_int(partition, i) - fl_tensor_int(partition, i - 1);
        run = step == 0 ? run + 1 : 1;
        longest = fl_max_int(longest, ragged->has_ids[level] ? run : step);
    }
    return ragged->has_ids[level] && partition->shape.dims[0] == 1 ? 1 : longest;
}

// The padding broadcasts to one value, and so to the whole result.
static fl_status check_padding(fl_call *call) {
    fl_shape value = call->inputs[VALUES]->shape;
    fl_shape_remove(&value, 0);
    fl_view view;
    return fl_view_broadcast(call->error, &view, &call->inputs[PADDING]->shape, &value);
}

static fl_status to_dense_shape(fl_call *call) {
    layout *ragged = call->state;
    FL_TRY(find_levels(call, ragged));
    FL_TRY(check_levels(call, ragged));
    FL_TRY(check_padding(call));
    fl_shape *shape = &call->outputs[0]->shape;
    *shape = call->inputs[VALUES]->shape;
    for (int axis = 0; axis < ragged->levels; axis++) {
        FL_TRY(fl_shape_insert(call->error, shape, 0, 0));
    }
    for (int axis = 0; axis <= ragged->levels; axis++) {
        shape->dims[axis] = FL_UNKNOWN_DIM;
    }
    fl_shape asked;
    FL_TRY(fl_partial_shape_read(call->error, call->inputs[SHAPE], &asked));
    if (fl_partial_shape_merge(call->error, shape, &asked) != FL_OK) {
        return FL_FAIL(call->error, "a ragged tensor of shape %s cannot be given shape %s",
                       fl_shape_text(shape).text, fl_shape_text(&asked).text);
    }
    for (int axis = 0; axis <= ragged->levels; axis++) {
        if (shape->dims[axis] == FL_UNKNOWN_DIM) {
            FL_TRY(fl_shape_set(call->error, shape, axis,
                                axis ? longest_row(ragged, axis - 1) : ragged->rows));
        }
    }
    return FL_OK;
}

// Places the items from `begin` to `end - 1` along `axis`, which spans `bytes` from `to` on.
static void place(const fl_call *call, int axis, int64_t begin, int64_t end, char *to,
                  size_t bytes) {
    const layout *ragged = call->state;
    const int32_t length = call->outputs[0]->shape.dims[axis];
    const size_t item_bytes = bytes / (size_t)length;
    end = fl_min_int(end, begin + length);
    if (axis == ragged->levels) {
        memcpy(to, (const char *)call->inputs[VALUES]->data + (size_t)begin * item_bytes,
               (size_t)(end - begin) * item_bytes);
        return;
    }
    int64_t first = row_start(ragged, axis, begin);
    for (int64_t row = begin; row < end; row++, to += item_bytes) {
        const int64_t next = row_start(ragged, axis, row + 1);
        place(call, axis + 1, first, next, to, item_bytes);
        first = next;
    }
}

static fl_status to_dense_run(fl_call *call) {
    const fl_tensor *output = call->outputs[0];
    const fl_tensor *padding = call->inputs[PADDING];
    fl_view from;
    fl_view to;
    fl_copy copy;
    fl_view_init(&to, &output->shape);
    FL_TRY(fl_view_broadcast(call->error, &from, &padding->shape, &output->shape));
    fl_copy_plan(&copy, &to, &from, fl_cell_size(output->type));
    FL_TRY(fl_copy_run(call->env, &copy, output, padding));
    place(call, 0, 0, ((const layout *)call->state)->rows, output->data, output->bytes);
    return FL_OK;
}

const fl_op fl_op_ragged_to_dense = {
    .inputs = FL_OPERANDS({"shape", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(0) | FL_RANK(1)},
                          {"values", FL_TYPES_MOVABLE, FL_SAME_TYPE, FL_RANK_AT_LEAST(1)},
                          {"default_value", FL_TYPES_MOVABLE, FL_SAME_TYPE},
                          {"row_partitions", FL_TYPES_INDEX, FL_VARIADIC | FL_DECIDES_SHAPE}),
    .outputs = FL_OPERANDS({"result", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .params_size = sizeof(fl_ragged_to_dense_params),
    .state_size = sizeof(layout),
    .shape = to_dense_shape,
    .run = to_dense_run,
};
