// Filling a tensor, or a border around one, with a single value.

#include "engines/band.h"
#include "engines/convert.h"
#include "ops/array/common.h"

enum { FILL_DIMS, FILL_VALUE };
enum { PAD_INPUT, PAD_WIDTHS, PAD_VALUE };

static fl_status fill_shape(fl_call *call) {
    FL_TRY(fl_check_filler(call->error, call->inputs[FILL_VALUE], call->outputs[0]));
    return fl_tensor_as_shape(call->error, call->inputs[FILL_DIMS], &call->outputs[0]->shape);
}

static fl_status fill_run(fl_call *call) {
    const fl_cell value = fl_filler(call->inputs[FILL_VALUE], call->outputs[0]);
    fl_fill(call->env, call->outputs[0], &value);
    return FL_OK;
}

static fl_status zeros_like_shape(fl_call *call) {
    FL_TRY(fl_check_filler(call->error, NULL, call->outputs[0]));
    return fl_shape_like_input(call);
}

static fl_status empty_shape(fl_call *call) {
    FL_TRY(fl_check_filler(call->error, NULL, call->outputs[0]));
    return fl_tensor_as_shape(call->error, call->inputs[FILL_DIMS], &call->outputs[0]->shape);
}

static fl_status zeros_like_run(fl_call *call) {
    fl_tensor *output = call->outputs[0];
    if (output->type == kTfLiteString) {
        return fl_tensor_allocate_zeros(call->pool, output);
    }
    const fl_cell zero = fl_filler(NULL, output);
    fl_fill(call->env, output, &zero);
    return FL_OK;
}

static fl_status ones_like_run(fl_call *call) {
    const fl_tensor *output = call->outputs[0];
    fl_block wide;
    fl_convert(output->type, &wide, kTfLiteInt32, &(int32_t){1}, 1);
    const fl_cell one = fl_filler(&(fl_tensor){.data = &wide}, output);
    fl_fill(call->env, output, &one);
    return FL_OK;
}

static fl_status pad_shape(fl_call *call) {
    FL_TRY(fl_check_filler(call->error, call->inputs[PAD_VALUE], call->outputs[0]));
    return fl_shape_padded(call);
}

static fl_status fill_slab(fl_call *call, fl_view view, int axis, int64_t start, int64_t width,
                           const fl_cell *value) {
    fl_view_narrow(&view, axis, start, width, 1);
    return fl_fill_view(call->env, call->outputs[0], &view, value);
}

// Peels a slab off both ends of each axis, until only the place of the input is left.
static fl_status fill_border(fl_call *call, const fl_cell *value) {
    fl_view rest;
    fl_view_init(&rest, &call->outputs[0]->shape);
    for (int axis = 0; axis < rest.rank; axis++) {
        const int64_t before = fl_margin_before(call->inputs[PAD_WIDTHS], axis);
        const int64_t length = call->inputs[PAD_INPUT]->shape.dims[axis];
        FL_TRY(fill_slab(call, rest, axis, 0, before, value));
        FL_TRY(fill_slab(call, rest, axis, before + length,
                         fl_margin_after(call->inputs[PAD_WIDTHS], axis), value));
        fl_view_narrow(&rest, axis, before, length, 1);
    }
    return FL_OK;
}

static fl_status pad_run(fl_call *call) {
    // Up to this size, writing the middle twice is cheaper than finding the border.
    enum { SMALL_BYTES = 1 << 14 };
    const fl_tensor *output = call->outputs[0];
    const fl_cell value = fl_filler(call->inputs[PAD_VALUE], output);
    if (output->bytes <= SMALL_BYTES) {
        fl_fill(call->env, output, &value);
    } else {
        FL_TRY(fill_border(call, &value));
    }
    return fl_copy_run(call->env, call->state, output, call->inputs[PAD_INPUT]);
}

// For more channels, with a filler whose bytes are all alike. Convolutions pad images themselves.
static bool pad_band_rule(const fl_call *call, fl_band_rule *rule) {
    const fl_tensor *output = call->outputs[0];
    const int last = output->shape.rank - 1;
    rule->inputs = 1U << PAD_INPUT;
    return !call->inputs[PAD_VALUE] && output->type != kTfLiteInt16 &&
           fl_shape_span(&call->inputs[PAD_INPUT]->shape, 0, last) ==
               fl_shape_span(&output->shape, 0, last);
}

static void pad_run_band(const fl_call *call, const fl_band *band) {
    const fl_tensor *output = call->outputs[0];
    const int last = output->shape.rank - 1;
    const fl_cell value = fl_filler(NULL, output);
    const size_t channels = (size_t)output->shape.dims[last];
    const size_t bytes = (size_t)call->inputs[PAD_INPUT]->shape.dims[last] * value.bytes;
    const size_t before = (size_t)fl_margin_before(call->inputs[PAD_WIDTHS], last) * value.bytes;
    const fl_loop pixels = {band->count / channels, (ptrdiff_t)(channels * value.bytes),
                            (ptrdiff_t)bytes};
    memset(band->output, value.data[0], band->count * value.bytes);
    fl_move_plane((char *)band->output + before, band->inputs[PAD_INPUT],
                  &(fl_plane){bytes, pixels, {.count = 1}});
}

const fl_op fl_op_fill = {
    .inputs = FL_OPERANDS({"dims", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(0) | FL_RANK(1)},
                          {"value", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .shape = fill_shape,
    .run = fill_run,
};

const fl_op fl_op_zeros_like = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_WITH_ZERO, FL_SAME_TYPE | FL_SHAPE_ONLY}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_WITH_ZERO, FL_SAME_TYPE}),
    .shape = zeros_like_shape,
    .run = zeros_like_run,
};

const fl_op fl_op_ones_like = {
    .inputs = FL_OPERANDS({"x", FL_TYPES_CONVERTIBLE, FL_SAME_TYPE | FL_SHAPE_ONLY}),
    .outputs = FL_OPERANDS({"y", FL_TYPES_CONVERTIBLE, FL_SAME_TYPE}),
    .shape = fl_shape_like_input,
    .run = ones_like_run,
};

// Zeros even where any contents would do, so that nothing stale shows.
const fl_op fl_op_empty = {
    .inputs = FL_OPERANDS({"shape", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_WITH_ZERO}),
    .shape = empty_shape,
    .run = zeros_like_run,
};

const fl_op fl_op_pad = {
    .inputs =
        FL_OPERANDS({"input", FL_TYPES_WITH_ZERO, FL_SAME_TYPE},
                    {"paddings", FL_TYPES_SIGNED | FL_TYPE(Bool), FL_DECIDES_SHAPE, FL_RANK(2)},
                    {"value", FL_TYPES_WITH_ZERO, FL_SAME_TYPE | FL_OPTIONAL}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_WITH_ZERO, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .state_size = sizeof(fl_copy),
    .shape = pad_shape,
    .plan = fl_plan_padded,
    .run = pad_run,
    .band_rule = pad_band_rule,
    .run_band = pad_run_band,
};
