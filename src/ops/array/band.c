// A band of the diagonals of each matrix: left where it is, or lined up as rows.

#include <inttypes.h>

#include "ops/array/common.h"

enum { INPUT, BELOW, ABOVE, LIMITS = BELOW, PADDING };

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

static fl_status read_band(fl_call *call, band *taken) {
    const fl_tensor *limits = call->inputs[LIMITS];
    *taken = main_diagonal(call);
    if (!limits) {
        return FL_OK;
    }
    const size_t count = fl_tensor_count(limits);
    if (count < 1 || count > 2) {
        return FL_FAIL(call->error, "`k` must have one element or two");
    }
    taken->lowest = fl_tensor_int(limits, 0);
    taken->highest = fl_tensor_int(limits, count - 1);
    for (size_t i = 0; i < count; i++) {
        const int64_t diagonal = fl_tensor_int(limits, i);
        if (diagonal != 0 && (diagonal <= -taken->rows || diagonal >= taken->columns)) {
            return FL_FAIL(call->error, "the matrices have no diagonal %" PRId64, diagonal);
        }
    }
    if (taken->lowest > taken->highest) {
        return FL_FAIL(call->error, "`k` runs down, from %" PRId64 " to %" PRId64, taken->lowest,
                       taken->highest);
    }
    return FL_OK;
}

static int64_t longest_diagonal(const band *taken) {
    return fl_min_int(taken->rows + fl_min_int(taken->highest, 0),
                      taken->columns - fl_max_int(taken->lowest, 0));
}

static fl_status diagonals_shape(fl_call *call) {
    band taken;
    FL_TRY(read_band(call, &taken));
    fl_shape *shape = &call->outputs[0]->shape;
    *shape = call->inputs[INPUT]->shape;
    shape->rank -= 2;
    if (taken.highest > taken.lowest) {
        FL_TRY(fl_shape_append(call->error, shape, taken.highest - taken.lowest + 1));
    }
    return fl_shape_append(call->error, shape, longest_diagonal(&taken));
}

// The highest diagonal comes first.
static fl_status diagonals_run(fl_call *call) {
    const fl_diagonals_params *params = call->params;
    const fl_tensor *input = call->inputs[INPUT];
    const fl_tensor *output = call->outputs[0];
    band taken;
    FL_TRY(read_band(call, &taken));
    const int64_t matrices = (int64_t)fl_shape_span(&input->shape, 0, input->shape.rank - 2);
    const int64_t count = taken.highest - taken.lowest + 1;
    const int64_t width = longest_diagonal(&taken);
    if (count > 1) {
        const fl_cell padding = fl_filler(call->inputs[PADDING], output);
        fl_fill(call->env, output, &padding);
    }
    for (int64_t i = 0; i < count; i++) {
        const int64_t diagonal = taken.highest - i;
        const int64_t length =
            longest_diagonal(&(band){taken.rows, taken.columns, diagonal, diagonal});
        const bool to_right =
            params->alignment & (diagonal > 0 ? FL_UPPER_TO_RIGHT : FL_LOWER_TO_RIGHT);
        const fl_view to = {i * width + (to_right ? width - length : 0),
                            2,
                            {{matrices, count * width}, {length, 1}}};
        const fl_view from = {
            diagonal > 0 ? diagonal : -diagonal * taken.columns,
            2,
            {{matrices, taken.rows * taken.columns}, {length, taken.columns + 1}}};
        FL_TRY(fl_copy_view(call->env, output, &to, input, &from));
    }
    return FL_OK;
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
