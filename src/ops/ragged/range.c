// A row of evenly spaced numbers for each start, limit and step.

#include "engines/range.h"

#include "ops/ragged/ragged.h"

enum { STARTS, LIMITS, DELTAS };
enum { SPLITS, VALUES };

// A scalar serves every row.
static fl_range range_at(const fl_call *call, int32_t row) {
    const TfLiteType type = call->inputs[STARTS]->type;
    const size_t offset = (size_t)row * fl_type_size(type);
    const void *elements[DELTAS + 1];
    for (int i = STARTS; i <= DELTAS; i++) {
        elements[i] =
            (const char *)call->inputs[i]->data + (call->inputs[i]->shape.rank ? offset : 0);
    }
    return (fl_range){type, elements[STARTS], elements[LIMITS], elements[DELTAS]};
}

static fl_status count_rows(fl_call *call, int32_t *rows) {
    const fl_tensor *vector = NULL;
    for (int i = STARTS; i <= DELTAS; i++) {
        const fl_tensor *input = call->inputs[i];
        if (input->shape.rank > 0 && vector && !fl_shape_equal(&input->shape, &vector->shape)) {
            return FL_FAIL(call->error, "'%s' and '%s' differ in length", vector->name,
                           input->name);
        }
        vector = input->shape.rank > 0 ? input : vector;
    }
    *rows = vector ? vector->shape.dims[0] : 1;
    return FL_OK;
}

static fl_status ragged_range_shape(fl_call *call) {
    int32_t rows;
    FL_TRY(count_rows(call, &rows));
    int64_t total = 0;
    for (int32_t row = 0; row < rows; row++) {
        const fl_range range = range_at(call, row);
        int32_t count;
        FL_TRY(fl_range_count(call->error, &range, true, &count));
        total += count;
    }
    call->outputs[SPLITS]->shape.rank = 0;
    call->outputs[VALUES]->shape.rank = 0;
    FL_TRY(fl_shape_append(call->error, &call->outputs[SPLITS]->shape, (int64_t)rows + 1));
    return fl_shape_append(call->error, &call->outputs[VALUES]->shape, total);
}

static fl_status ragged_range_run(fl_call *call) {
    fl_tensor *splits = call->outputs[SPLITS];
    const fl_tensor *values = call->outputs[VALUES];
    size_t done = 0;
    FL_TRY(fl_tensor_set_index(call->error, splits, 0, 0));
    for (int32_t row = 0; row < fl_row_count(splits); row++) {
        const fl_range range = range_at(call, row);
        int32_t count;
        FL_TRY(fl_range_count(call->error, &range, true, &count));
        fl_range_write(&range, (char *)values->data + done * fl_type_size(values->type), count);
        done += (size_t)count;
        FL_TRY(fl_tensor_set_index(call->error, splits, (size_t)row + 1, (int64_t)done));
    }
    return FL_OK;
}

enum { BOUND = FL_SAME_TYPE | FL_DECIDES_SHAPE };

const fl_op fl_op_ragged_range = {
    .inputs = FL_OPERANDS({"starts", FL_TYPES_RANGE, BOUND, FL_RANK(0) | FL_RANK(1)},
                          {"limits", FL_TYPES_RANGE, BOUND, FL_RANK(0) | FL_RANK(1)},
                          {"deltas", FL_TYPES_RANGE, BOUND, FL_RANK(0) | FL_RANK(1)}),
    .outputs = FL_OPERANDS({"splits", FL_TYPES_INDEX}, {"values", FL_TYPES_RANGE, FL_SAME_TYPE}),
    .shape = ragged_range_shape,
    .run = ragged_range_run,
};
