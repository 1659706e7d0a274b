// A band of the diagonals of each matrix: left where it is, lined up as rows, or made from such.

#include <inttypes.h>

#include "graph/expect.h"
#include "ops/array/common.h"

enum { INPUT, BELOW, ABOVE, LIMITS = BELOW, PADDING };
enum { NEW_DIAGONALS = 1, NEW_LIMITS };
enum { ROW_COUNT = LIMITS + 1, COLUMN_COUNT, BACKGROUND };

// Diagonal 0 is the main one, and those above it are positive. Both limits are included.
typedef struct band {
    int64_t rows;
    int64_t columns;
    int64_t lowest;
    int64_t highest;
} band;

static band main_diagonal(const fl_call *call) {
    const fl_shape *shape = &call->inputs[INPUT]->shape;
    return (band){shape->dims[shape->rank - 2], shape->dims[shape->rank - 1]};
}

typedef struct mask_job {
    band kept;
    size_t size;
    char *to;
    const char *from;
} mask_job;

static void mask_rows(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const mask_job *job = context;
    const band *kept = &job->kept;
    const size_t row_bytes = (size_t)kept->columns * job->size;
    int64_t row = (int64_t)begin % kept->rows;
    for (size_t at = begin * row_bytes; at < end * row_bytes; at += row_bytes) {
        const size_t first = (size_t)fl_clamp_int(row + kept->lowest, 0, kept->columns) * job->size;
        const size_t stop = (size_t)fl_min_int(row + kept->highest + 1, kept->columns) * job->size;
        memset(job->to + at, 0, first);
        memmove(job->to + at + first, job->from + at + first, stop - first);
        memset(job->to + at + stop, 0, row_bytes - stop);
        row = row + 1 < kept->rows ? row + 1 : 0;
    }
}

// A negative width keeps the whole triangle.
static fl_status read_width(fl_call *call, int index, int64_t most, int64_t *width) {
    *width = fl_tensor_int(call->inputs[index], 0);
    if (*width > most) {
        return FL_FAIL(call->error, "`%s` is %" PRId64 ", but may be at most %" PRId64,
                       call->op->inputs[index].name, *width, most);
    }
    *width = *width < 0 ? most : *width;
    return FL_OK;
}

static fl_status band_part_run(fl_call *call) {
    const fl_tensor *output = call->outputs[0];
    band kept = main_diagonal(call);
    FL_TRY(read_width(call, BELOW, kept.rows, &kept.lowest));
    FL_TRY(read_width(call, ABOVE, kept.columns, &kept.highest));
    kept.lowest = -kept.lowest;
    mask_job job = {kept, fl_type_size(output->type), output->data, call->inputs[INPUT]->data};
    const size_t row_bytes = (size_t)kept.columns * job.size;
    fl_parallel(call->env, output->bytes / row_bytes, fl_grain(fl_block_cycles(row_bytes)),
                mask_rows, &job);
    return FL_OK;
}

static fl_status read_limits(fl_call *call, const fl_tensor *limits, band *taken) {
    const size_t count = fl_tensor_count(limits);
    if (count < 1 || count > 2) {
        return FL_FAIL(call->error, "`k` must have one element or two");
    }
    taken->lowest = fl_tensor_int(limits, 0);
    taken->highest = fl_tensor_int(limits, count - 1);
    if (taken->lowest > taken->highest) {
        return FL_FAIL(call->error, "`k` runs down, from %" PRId64 " to %" PRId64, taken->lowest,
                       taken->highest);
    }
    return FL_OK;
}

// Of the matrices in input 0.
static fl_status read_band(fl_call *call, const fl_tensor *limits, band *taken) {
    *taken = main_diagonal(call);
    FL_TRY(limits ? read_limits(call, limits, taken) : FL_OK);
    for (int i = 0; i < 2; i++) {
        const int64_t diagonal = i == 0 ? taken->lowest : taken->highest;
        if (diagonal != 0 && (diagonal <= -taken->rows || diagonal >= taken->columns)) {
            return FL_FAIL(call->error, "the matrices have no diagonal %" PRId64, diagonal);
        }
    }
    return FL_OK;
}

static int64_t longest_diagonal(const band *taken) {
    return fl_min_int(taken->rows + fl_min_int(taken->highest, 0),
                      taken->columns - fl_max_int(taken->lowest, 0));
}

static fl_status find_lined_up_shape(fl_call *call, const fl_tensor *limits, fl_shape *shape) {
    band taken;
    FL_TRY(read_band(call, limits, &taken));
    *shape = call->inputs[INPUT]->shape;
    shape->rank -= 2;
    if (taken.highest > taken.lowest) {
        FL_TRY(fl_shape_append(call->error, shape, taken.highest - taken.lowest + 1));
    }
    return fl_shape_append(call->error, shape, longest_diagonal(&taken));
}

// Copies to the output, which is one of the two tensors. The highest diagonal comes first.
static fl_status copy_diagonals(fl_call *call, const band *taken, const fl_tensor *matrices,
                                const fl_tensor *lined_up) {
    const fl_diagonals_params *params = call->params;
    const int64_t batch = (int64_t)fl_shape_span(&matrices->shape, 0, matrices->shape.rank - 2);
    const int64_t count = taken->highest - taken->lowest + 1;
    const int64_t width = longest_diagonal(taken);
    for (int64_t i = 0; i < count && width > 0; i++) {
        const int64_t diagonal = taken->highest - i;
        const int64_t length =
            longest_diagonal(&(band){taken->rows, taken->columns, diagonal, diagonal});
        if (length <= 0) {
            continue;
        }
        const bool to_right =
            params->alignment & (diagonal > 0 ? FL_UPPER_TO_RIGHT : FL_LOWER_TO_RIGHT);
        const fl_view row = {
            i * width + (to_right ? width - length : 0), 2, {{batch, count * width}, {length, 1}}};
        const fl_view slant = {
            diagonal > 0 ? diagonal : -diagonal * taken->columns,
            2,
            {{batch, taken->rows * taken->columns}, {length, taken->columns + 1}}};
        FL_TRY(lined_up == call->outputs[0]
                   ? fl_copy_view(call->env, lined_up, &row, matrices, &slant)
                   : fl_copy_view(call->env, matrices, &slant, lined_up, &row));
    }
    return FL_OK;
}

static fl_status diagonals_shape(fl_call *call) {
    return find_lined_up_shape(call, call->inputs[LIMITS], &call->outputs[0]->shape);
}

static fl_status diagonals_run(fl_call *call) {
    const fl_tensor *output = call->outputs[0];
    band taken;
    FL_TRY(read_band(call, call->inputs[LIMITS], &taken));
    if (taken.highest > taken.lowest) {
        const fl_cell padding = fl_filler(call->inputs[PADDING], output);
        fl_fill(call->env, output, &padding);
    }
    return copy_diagonals(call, &taken, call->inputs[INPUT], output);
}

static fl_status set_band_shape(fl_call *call) {
    fl_shape needed;
    FL_TRY(find_lined_up_shape(call, call->inputs[NEW_LIMITS], &needed));
    FL_TRY(fl_expect_input(call, NEW_DIAGONALS, &needed));
    return fl_shape_like_input(call);
}

static fl_status set_band_run(fl_call *call) {
    band taken;
    FL_TRY(read_band(call, call->inputs[NEW_LIMITS], &taken));
    FL_TRY(fl_copy_whole(call->env, call->outputs[0], call->inputs[INPUT]));
    return copy_diagonals(call, &taken, call->outputs[0], call->inputs[NEW_DIAGONALS]);
}

// A side of -1 is as short as the diagonals allow. If both are, the matrices are square.
static fl_status fit_matrices(fl_call *call, band *made) {
    const fl_shape *lined_up = &call->inputs[INPUT]->shape;
    FL_TRY(read_limits(call, call->inputs[LIMITS], made));
    const int64_t count = made->highest - made->lowest + 1;
    if (count > 1 && (lined_up->rank < 2 || lined_up->dims[lined_up->rank - 2] != count)) {
        return FL_FAIL(call->error, "`k` names %" PRId64 " diagonals, but the input has shape %s",
                       count, fl_shape_text(lined_up).text);
    }
    const int64_t least_rows = lined_up->dims[lined_up->rank - 1] - fl_min_int(made->highest, 0);
    const int64_t least_columns = lined_up->dims[lined_up->rank - 1] + fl_max_int(made->lowest, 0);
    made->rows = fl_tensor_int(call->inputs[ROW_COUNT], 0);
    made->columns = fl_tensor_int(call->inputs[COLUMN_COUNT], 0);
    if (made->rows == -1 && made->columns == -1) {
        made->rows = made->columns = fl_max_int(least_rows, least_columns);
    }
    made->rows = made->rows == -1 ? least_rows : made->rows;
    made->columns = made->columns == -1 ? least_columns : made->columns;
    if (fl_min_int(made->rows - least_rows, made->columns - least_columns) != 0) {
        return FL_FAIL(call->error,
                       "the diagonals do not fit matrices of %" PRId64 " rows and %" PRId64
                       " columns",
                       made->rows, made->columns);
    }
    return FL_OK;
}

static fl_status from_band_shape(fl_call *call) {
    band made;
    FL_TRY(fit_matrices(call, &made));
    fl_shape *shape = &call->outputs[0]->shape;
    *shape = call->inputs[INPUT]->shape;
    shape->rank -= made.highest > made.lowest ? 2 : 1;
    FL_TRY(fl_shape_append(call->error, shape, made.rows));
    return fl_shape_append(call->error, shape, made.columns);
}

static fl_status from_band_run(fl_call *call) {
    band made;
    FL_TRY(fit_matrices(call, &made));
    const fl_cell background = fl_filler(call->inputs[BACKGROUND], call->outputs[0]);
    fl_fill(call->env, call->outputs[0], &background);
    return copy_diagonals(call, &made, call->outputs[0], call->inputs[INPUT]);
}

enum { TYPES_MASKED = FL_TYPES_NUMBER | FL_TYPE(Bool) };

const fl_op fl_op_band_part = {
    .inputs = FL_OPERANDS({"input", TYPES_MASKED, FL_SAME_TYPE, FL_RANK_AT_LEAST(2)},
                          {"num_lower", FL_TYPES_INDEX, 0, FL_RANK(0)},
                          {"num_upper", FL_TYPES_INDEX, 0, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"band", TYPES_MASKED, FL_SAME_TYPE}),
    .flags = FL_OP_IN_PLACE,
    .shape = fl_shape_like_input,
    .run = band_part_run,
};

const fl_op fl_op_diagonals = {
    .inputs =
        FL_OPERANDS({"input", FL_TYPES_WITH_ZERO, FL_SAME_TYPE, FL_RANK_AT_LEAST(2)},
                    {"k", FL_TYPE(Int32), FL_OPTIONAL | FL_DECIDES_SHAPE, FL_RANK(0) | FL_RANK(1)},
                    {"padding_value", FL_TYPES_WITH_ZERO, FL_OPTIONAL | FL_SAME_TYPE, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"diagonals", FL_TYPES_WITH_ZERO, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .params_size = sizeof(fl_diagonals_params),
    .shape = diagonals_shape,
    .run = diagonals_run,
};

const fl_op fl_op_set_band = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_WITH_ZERO, FL_SAME_TYPE, FL_RANK_AT_LEAST(2)},
                          {"diagonal", FL_TYPES_WITH_ZERO, FL_SAME_TYPE},
                          {"k", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(0) | FL_RANK(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_WITH_ZERO, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .params_size = sizeof(fl_diagonals_params),
    .shape = set_band_shape,
    .run = set_band_run,
};

const fl_op fl_op_from_band = {
    .inputs = FL_OPERANDS({"diagonal", FL_TYPES_WITH_ZERO, FL_SAME_TYPE, FL_RANK_AT_LEAST(1)},
                          {"k", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(0) | FL_RANK(1)},
                          {"num_rows", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(0)},
                          {"num_cols", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(0)},
                          {"padding_value", FL_TYPES_WITH_ZERO, FL_SAME_TYPE, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_WITH_ZERO, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .params_size = sizeof(fl_diagonals_params),
    .shape = from_band_shape,
    .run = from_band_run,
};
