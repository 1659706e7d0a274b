// Putting any number of slices in the place of one, along the first axis. Where one replaces one
// and nothing else needs the old contents, only that slice is written.

#include "engines/copy/gather.h"
#include "ops/array/common.h"

enum { INPUT, INDEX, SLICES };

static fl_status replace_shape(fl_call *call) {
    const fl_tensor *input = call->inputs[INPUT];
    const fl_tensor *slices = call->inputs[SLICES];
    if (input->shape.rank != call->function) {
        return FL_FAIL(call->error, "it slices %d axes, but the input has rank %d", call->function,
                       input->shape.rank);
    }
    fl_shape *shape = &call->outputs[0]->shape;
    *shape = input->shape;
    shape->dims[0] = slices->shape.dims[0];
    if (!fl_shape_equal(shape, &slices->shape)) {
        return FL_FAIL(call->error, "%s and %s may differ only along axis 0",
                       fl_tensor_text(input).text, fl_tensor_text(slices).text);
    }
    return fl_shape_set(call->error, shape, 0, (int64_t)input->shape.dims[0] - 1 + shape->dims[0]);
}

static fl_status copy_bytes(fl_call *call, size_t to, const fl_tensor *source, size_t from,
                            size_t bytes) {
    return fl_copy_rows(call->env, (fl_rows){call->outputs[0], to}, (fl_rows){source, from}, 1,
                        bytes);
}

static fl_status replace_run(fl_call *call) {
    const fl_tensor *input = call->inputs[INPUT];
    const fl_tensor *slices = call->inputs[SLICES];
    const size_t length = (size_t)input->shape.dims[0];
    size_t index;
    FL_TRY(fl_read_index(call->error, call->inputs[INDEX], 0, length, &index));
    const size_t begin = input->bytes / length * index;
    const size_t end = begin + input->bytes / length;
    if (slices->shape.dims[0] == 1) {
        FL_TRY(fl_take_over(call, INPUT));
    } else {
        FL_TRY(fl_call_allocate(call, 0, &call->outputs[0]->shape));
        FL_TRY(copy_bytes(call, 0, input, 0, begin));
        FL_TRY(copy_bytes(call, begin + slices->bytes, input, end, input->bytes - end));
    }
    return copy_bytes(call, begin, slices, 0, slices->bytes);
}

const fl_op fl_op_replace_slice = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_PLAIN, FL_SAME_TYPE, FL_RANK_AT_LEAST(1)},
                          {"index", FL_TYPE(Int32), 0, FL_RANK(0)},
                          {"slices", FL_TYPES_PLAIN, FL_SAME_TYPE, FL_RANK_AT_LEAST(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_PLAIN, FL_SAME_TYPE}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .shape = replace_shape,
    .run = replace_run,
};
