// Folding together the rows that have the same segment id.

#include "engines/copy/gather.h"
#include "engines/ragged.h"
#include "engines/reduce/scatter.h"
#include "graph/expect.h"
#include "ops/index/index.h"

enum { INPUT, IDS, COUNT };

// The axes that the ids cover give way to one of `count` segments.
static fl_status set_shape(fl_call *call, int64_t count) {
    if (fl_computes_quantized(call->inputs[INPUT])) {
        return FL_FAIL(call->error, "segments of quantised values are not supported");
    }
    fl_shape *shape = &call->outputs[0]->shape;
    FL_TRY(fl_expect_prefix(call, INPUT, IDS, shape));
    return fl_shape_insert(call->error, shape, 0, count);
}

fl_status fl_count_segments(fl_error *error, const fl_tensor *ids, int64_t *count) {
    FL_TRY(fl_check_ascending(error, ids, INT32_MAX - 1));
    *count = ids->bytes > 0 ? fl_tensor_int(ids, fl_tensor_count(ids) - 1) + 1 : 0;
    return FL_OK;
}

static fl_status sorted_shape(fl_call *call) {
    int64_t count;
    FL_TRY(fl_count_segments(call->error, call->inputs[IDS], &count));
    return set_shape(call, count);
}

static fl_status unsorted_shape(fl_call *call) {
    const bool selects = call->function == FL_FOLD_MAX || call->function == FL_FOLD_MIN;
    if (selects && fl_type_in(call->inputs[INPUT]->type, FL_TYPES_COMPLEX)) {
        return FL_FAIL(call->error, "complex numbers have no maximum or minimum");
    }
    int64_t count;
    FL_TRY(fl_tensor_scalar(call->error, call->inputs[COUNT], &count));
    return set_shape(call, count);
}

static fl_status segments_plan(fl_call *call) {
    const fl_tensor *output = call->outputs[0];
    fl_scatter *scatter = call->state;
    *scatter = (fl_scatter){(fl_fold)call->function, fl_tensor_count(call->inputs[IDS]),
                            fl_shape_span(&output->shape, 1, output->shape.rank)};
    return fl_scatter_plan(call->env, scatter, output);
}

// A negative id drops its row.
static fl_status segments_run(fl_call *call) {
    const fl_scatter *scatter = call->state;
    const fl_tensor *ids = call->inputs[IDS];
    const size_t count = (size_t)call->outputs[0]->shape.dims[0];
    size_t *targets = fl_scatter_targets(call->env);
    for (size_t row = 0; row < scatter->rows; row++) {
        targets[row] = FL_DROPPED_ROW;
        if (fl_tensor_int(ids, row) >= 0) {
            FL_TRY(fl_read_index(call->error, ids, row, count, &targets[row]));
        }
    }
    fl_scatter_run(call->env, scatter, call->outputs[0], call->inputs[INPUT]);
    return FL_OK;
}

const fl_op fl_op_segment_sum = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_NUMBER, FL_SAME_TYPE},
                          {"segment_ids", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_NUMBER, FL_SAME_TYPE}),
    .state_size = sizeof(fl_scatter),
    .shape = sorted_shape,
    .plan = segments_plan,
    .run = segments_run,
};

const fl_op fl_op_unsorted_segments = {
    .inputs =
        FL_OPERANDS({"input", FL_TYPES_NUMBER, FL_SAME_TYPE}, {"segment_ids", FL_TYPES_SIGNED},
                    {"num_segments", FL_TYPES_INDEX, FL_DECIDES_SHAPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_NUMBER, FL_SAME_TYPE}),
    .state_size = sizeof(fl_scatter),
    .shape = unsorted_shape,
    .plan = segments_plan,
    .run = segments_run,
};
