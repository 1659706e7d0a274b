// Trading blocks of space for channels or for batches, in either direction.

#include <inttypes.h>

#include "ops/array/common.h"

enum { INPUT, BLOCKS, MARGINS };
enum { BATCH, HEIGHT, WIDTH, DEPTH };

static fl_status divide_axis(fl_error *error, fl_shape *shape, int axis, int64_t length,
                             int64_t divisor) {
    if (length % divisor != 0) {
        return FL_FAIL(error, "axis %d has length %" PRId64 ", which is no multiple of %" PRId64,
                       axis, length, divisor);
    }
    return fl_shape_set(error, shape, axis, length / divisor);
}

static fl_status scale_axis(fl_error *error, fl_shape *shape, int axis, int64_t factor,
                            bool grows) {
    const int64_t length = shape->dims[axis];
    return grows ? fl_shape_set(error, shape, axis, length * factor)
                 : divide_axis(error, shape, axis, length, factor);
}

static fl_status space_depth_shape(fl_call *call) {
    const fl_space_depth_params *params = call->params;
    const bool to_space = call->function == FL_TO_SPACE;
    fl_shape *shape = &call->outputs[0]->shape;
    *shape = call->inputs[INPUT]->shape;
    for (int axis = HEIGHT; axis <= WIDTH; axis++) {
        FL_TRY(scale_axis(call->error, shape, axis, params->block_size, to_space));
        FL_TRY(scale_axis(call->error, shape, DEPTH, params->block_size, !to_space));
    }
    return FL_OK;
}

// Both sides are [batch, row of blocks, x, y, row within a block]. In space, x is the row within
// the block and y the column of blocks. In depth they change places.
static fl_status space_depth_view(fl_call *call, fl_view *view) {
    const int32_t block = ((const fl_space_depth_params *)call->params)->block_size;
    const bool to_space = call->function == FL_TO_SPACE;
    const int32_t *deep = (to_space ? call->inputs[INPUT] : call->outputs[0])->shape.dims;
    const int32_t x = to_space ? deep[WIDTH] : block;
    const int32_t y = to_space ? block : deep[WIDTH];
    fl_view_init(view, &(fl_shape){5, {deep[BATCH], deep[HEIGHT], x, y, deep[DEPTH] / block}});
    const fl_view_axis first = view->axes[2];
    view->axes[2] = view->axes[3];
    view->axes[3] = first;
    return FL_OK;
}

static fl_status space_depth_plan(fl_call *call) {
    return fl_plan_by_view(call, space_depth_view);
}

// The spatial axes follow the batch. A scalar stands for a square block.
static int spatial_rank(const fl_call *call) {
    const fl_shape *blocks = &call->inputs[BLOCKS]->shape;
    return blocks->rank > 0 ? blocks->dims[0] : 2;
}

static int64_t block_length(const fl_call *call, int axis) {
    const fl_tensor *blocks = call->inputs[BLOCKS];
    return fl_tensor_int(blocks, blocks->shape.rank > 0 ? (size_t)axis : 0);
}

static fl_status space_batch_shape(fl_call *call) {
    const bool to_space = call->function == FL_TO_SPACE;
    const fl_tensor *margins = call->inputs[MARGINS];
    fl_tensor *output = call->outputs[0];
    fl_shape *shape = &output->shape;
    FL_TRY(fl_check_same_quantization(call->error, call->inputs[INPUT], output));
    FL_TRY(fl_check_filler(call->error, NULL, output));
    *shape = call->inputs[INPUT]->shape;
    if (spatial_rank(call) >= shape->rank) {
        return FL_FAIL(call->error, "a block has %d axes, but the input has %d after its batch",
                       spatial_rank(call), shape->rank - 1);
    }
    FL_TRY(fl_check_margins(call, MARGINS, spatial_rank(call)));
    for (int i = 0; i < spatial_rank(call); i++) {
        const int64_t block = block_length(call, i);
        if (block < (call->inputs[BLOCKS]->shape.rank > 0 ? 1 : 2) || block > INT32_MAX) {
            return FL_FAIL(call->error, "a block cannot have length %" PRId64, block);
        }
        const int64_t length = shape->dims[1 + i];
        const int64_t margin = fl_margin_before(margins, i) + fl_margin_after(margins, i);
        FL_TRY(scale_axis(call->error, shape, BATCH, block, !to_space));
        FL_TRY(to_space ? fl_shape_set(call->error, shape, 1 + i, length * block - margin)
                        : divide_axis(call->error, shape, 1 + i, length + margin, block));
    }
    return FL_OK;
}

// Each place within a block has a range of batches. Narrows the views to the elements at `place`,
// and tells whether any lie outside the margins.
static bool narrow_to_place(const fl_call *call, int64_t place, fl_view *space, fl_view *batches) {
    const int64_t batch = space->axes[BATCH].length;
    fl_view_narrow(batches, BATCH, place * batch, batch, 1);
    for (int i = spatial_rank(call) - 1; i >= 0; i--) {
        const int64_t block = block_length(call, i);
        const int64_t origin = place % block - fl_margin_before(call->inputs[MARGINS], i);
        const int64_t skipped = (block - 1 - origin) / block;
        const int64_t start = origin + skipped * block;
        const int64_t count = (space->axes[1 + i].length - start + block - 1) / block;
        if (count == 0) {
            return false;
        }
        fl_view_narrow(space, 1 + i, start, count, block);
        fl_view_narrow(batches, 1 + i, skipped, count, 1);
        place /= block;
    }
    return true;
}

static fl_status space_batch_run(fl_call *call) {
    const bool to_space = call->function == FL_TO_SPACE;
    const fl_tensor *input = call->inputs[INPUT];
    const fl_tensor *output = call->outputs[0];
    if (output->bytes > input->bytes) {
        const fl_cell zero = fl_filler(NULL, output);
        fl_fill(call->env, output, &zero);
    }
    const int32_t many = (to_space ? input : output)->shape.dims[BATCH];
    const int32_t few = (to_space ? output : input)->shape.dims[BATCH];
    for (int64_t place = 0; place < many / few; place++) {
        fl_view from;
        fl_view to;
        fl_view_init(&from, &input->shape);
        fl_view_init(&to, &output->shape);
        if (narrow_to_place(call, place, to_space ? &to : &from, to_space ? &from : &to)) {
            FL_TRY(fl_copy_view(call->env, output, &to, input, &from));
        }
    }
    return FL_OK;
}

const fl_op fl_op_space_depth = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_MOVABLE, FL_SAME_TYPE, FL_RANK(4)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .params_size = sizeof(fl_space_depth_params),
    .state_size = sizeof(fl_copy),
    .shape = space_depth_shape,
    .plan = space_depth_plan,
    .run = fl_run_by_view,
};

const fl_op fl_op_space_batch = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_WITH_ZERO, FL_SAME_TYPE, FL_RANK_AT_LEAST(1)},
                          {"block_shape", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"margins", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(2)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_WITH_ZERO, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .shape = space_batch_shape,
    .run = space_batch_run,
};

const fl_op fl_op_square_space_batch = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_WITH_ZERO, FL_SAME_TYPE, FL_RANK(4)},
                          {"block_size", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(0)},
                          {"margins", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(2)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_WITH_ZERO, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .shape = space_batch_shape,
    .run = space_batch_run,
};
