// Looking up the outermost rows of a ragged tensor. On both sides, the splits of each level come
// before the values. All axes of the indices but the last give the result a level of equal rows.

#include "engines/copy/gather.h"

#include "ops/ragged/ragged.h"

enum { INDICES, FIRST_LEVEL };

static int level_count(const fl_call *call) {
    return call->input_count - FIRST_LEVEL - 1;
}

static const fl_tensor *level_at(const fl_call *call, int level) {
    return call->inputs[FIRST_LEVEL + level];
}

// The output that the splits of input level 0 go to. It is -1 for a scalar index, which drops them.
static int first_output(const fl_call *call) {
    return call->inputs[INDICES]->shape.rank - 1;
}

static fl_status check_operands(fl_call *call) {
    const int levels = level_count(call);
    if (levels < 1 || call->output_count != first_output(call) + levels + 1) {
        return FL_FAIL(call->error,
                       "%d levels of splits and indices of rank %d cannot give %d outputs",
                       (int)fl_max_int(levels, 0), first_output(call) + 1, call->output_count);
    }
    FL_TRY(fl_check_level_count(call->error, levels));
    const fl_tensor *values = level_at(call, levels);
    if (values->shape.rank == 0) {
        return FL_FAIL(call->error, "the values must not be a scalar");
    }
    for (int i = 0; i < call->output_count; i++) {
        const fl_tensor *like = i + 1 < call->output_count ? level_at(call, 0) : values;
        if (call->outputs[i]->type != like->type) {
            return FL_FAIL(call->error, "output '%s' must be %s like '%s'", call->outputs[i]->name,
                           fl_type_name(like->type), like->name);
        }
    }
    int64_t count = values->shape.dims[0];
    for (int level = levels - 1; level >= 0; level--) {
        FL_TRY(fl_check_splits(call->error, level_at(call, level), count));
        count = fl_row_count(level_at(call, level));
    }
    return FL_OK;
}

// Adjacent rows of one level.
typedef struct span {
    int64_t begin;
    int64_t end;
} span;

static fl_status find_row(fl_call *call, size_t pick, span *rows) {
    size_t row;
    FL_TRY(fl_read_index(call->error, call->inputs[INDICES], pick,
                         (size_t)fl_row_count(level_at(call, 0)), &row));
    *rows = (span){(int64_t)row, (int64_t)row + 1};
    return fl_env_poll(call->env);
}

static span descend(const fl_tensor *splits, span rows) {
    return (span){fl_row_start(splits, rows.begin), fl_row_start(splits, rows.end)};
}

static fl_status lengthen(fl_call *call, int output, int64_t more) {
    fl_shape *shape = &call->outputs[output]->shape;
    return fl_shape_set(call->error, shape, 0, shape->dims[0] + more);
}

static fl_status ragged_gather_shape(fl_call *call) {
    FL_TRY(check_operands(call));
    const int levels = level_count(call);
    const int first = first_output(call);
    const fl_shape *indices = &call->inputs[INDICES]->shape;
    for (int i = 0; i < first + levels; i++) {
        call->outputs[i]->shape = (fl_shape){1, {1}};
        FL_TRY(lengthen(call, i, i < first ? (int64_t)fl_shape_span(indices, 0, i + 1) : 0));
    }
    call->outputs[first + levels]->shape = level_at(call, levels)->shape;
    call->outputs[first + levels]->shape.dims[0] = 0;
    for (size_t pick = 0; pick < fl_shape_count(indices); pick++) {
        span rows;
        FL_TRY(find_row(call, pick, &rows));
        for (int level = 0; level < levels; level++) {
            FL_TRY(first + level < 0 ? FL_OK
                                     : lengthen(call, first + level, rows.end - rows.begin));
            rows = descend(level_at(call, level), rows);
        }
        FL_TRY(lengthen(call, first + levels, rows.end - rows.begin));
    }
    return FL_OK;
}

// The scratch counts the rows that each output has so far.
static fl_status ragged_gather_plan(fl_call *call) {
    return fl_env_reserve_scratch(call->env, (size_t)call->output_count * sizeof(size_t));
}

static fl_status append_rows(fl_error *error, fl_tensor *to, size_t *done, const fl_tensor *from,
                             span rows) {
    const int64_t shift = fl_tensor_int(to, *done) - fl_row_start(from, rows.begin);
    for (int64_t row = rows.begin; row < rows.end; row++) {
        FL_TRY(fl_tensor_set_index(error, to, ++*done, fl_row_start(from, row + 1) + shift));
    }
    return FL_OK;
}

static fl_status start_splits(fl_call *call) {
    const int32_t *dims = call->inputs[INDICES]->shape.dims;
    for (int i = 0; i + 1 < call->output_count; i++) {
        fl_tensor *splits = call->outputs[i];
        FL_TRY(fl_tensor_set_index(call->error, splits, 0, 0));
        for (int64_t row = 1; i < first_output(call) && row <= fl_row_count(splits); row++) {
            FL_TRY(fl_tensor_set_index(call->error, splits, (size_t)row, row * dims[i + 1]));
        }
    }
    return FL_OK;
}

static fl_status ragged_gather_run(fl_call *call) {
    const int levels = level_count(call);
    const int first = first_output(call);
    const fl_tensor *values = level_at(call, levels);
    const size_t bytes =
        fl_shape_span(&values->shape, 1, values->shape.rank) * fl_cell_size(values->type);
    const size_t picks = fl_tensor_count(call->inputs[INDICES]);
    char *to = call->outputs[first + levels]->data;
    size_t *done = memset(call->env->scratch, 0, (size_t)call->output_count * sizeof *done);
    FL_TRY(start_splits(call));
    for (size_t pick = 0; pick < picks; pick++) {
        span rows;
        FL_TRY(find_row(call, pick, &rows));
        for (int level = 0; level < levels; level++) {
            const int output = first + level;
            if (output >= 0) {
                FL_TRY(append_rows(call->error, call->outputs[output], &done[output],
                                   level_at(call, level), rows));
            }
            rows = descend(level_at(call, level), rows);
        }
        const size_t length = (size_t)(rows.end - rows.begin) * bytes;
        memcpy(to, (const char *)values->data + (size_t)rows.begin * bytes, length);
        to += length;
    }
    return FL_OK;
}

const fl_op fl_op_ragged_gather = {
    .inputs = FL_OPERANDS({"indices", FL_TYPES_INDEX, FL_DECIDES_SHAPE},
                          {"splits_and_values", FL_TYPES_MOVABLE, FL_VARIADIC | FL_DECIDES_SHAPE}),
    .outputs = FL_OPERANDS({"splits_and_values", FL_TYPES_MOVABLE, FL_VARIADIC}),
    .flags = FL_OP_MOVES_CELLS,
    .shape = ragged_gather_shape,
    .plan = ragged_gather_plan,
    .run = ragged_gather_run,
};
