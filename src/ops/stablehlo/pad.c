#include "ops/stablehlo/pad.h"

#include <inttypes.h>

#include "ops/stablehlo/stablehlo.h"

enum { OPERAND, PADDING_VALUE };

static bool is_width(int64_t width, int64_t least) {
    return width >= least && width <= INT32_MAX;
}

fl_status fl_padded_shape(fl_error *error, const fl_shape *input, const fl_axis_padding *padding,
                          fl_shape *padded) {
    *padded = *input;
    for (int axis = 0; axis < input->rank; axis++) {
        const fl_axis_padding pad = padding[axis];
        if (!is_width(pad.low, INT32_MIN) || !is_width(pad.high, INT32_MIN) ||
            !is_width(pad.interior, 0)) {
            return FL_FAIL(error,
                           "axis %d cannot be padded by %" PRId64 " and %" PRId64
                           " at its ends and %" PRId64 " between its elements",
                           axis, pad.low, pad.high, pad.interior);
        }
        const int64_t gaps = fl_max_int(input->dims[axis] - 1, 0);
        const int64_t length = pad.low + input->dims[axis] + gaps * pad.interior + pad.high;
        FL_TRY(fl_shape_set(error, padded, axis, fl_max_int(length, 0)));
    }
    return FL_OK;
}

// How many of the input's elements land before `position`.
static int64_t count_before(fl_axis_padding pad, int64_t length, int64_t position) {
    return fl_clamp_int((position - pad.low + pad.interior) / (pad.interior + 1), 0, length);
}

void fl_plan_padding(fl_copy *copy, const fl_shape *input, const fl_axis_padding *padding,
                     const fl_shape *padded, size_t cell_bytes) {
    fl_view from;
    fl_view to;
    fl_view_init(&from, input);
    fl_view_init(&to, padded);
    for (int axis = 0; axis < input->rank; axis++) {
        const fl_axis_padding pad = padding[axis];
        const int64_t first = count_before(pad, input->dims[axis], 0);
        const int64_t count = count_before(pad, input->dims[axis], padded->dims[axis]) - first;
        const int64_t step = pad.interior + 1;
        fl_view_narrow(&from, axis, first, count, 1);
        fl_view_narrow(&to, axis, count > 0 ? pad.low + first * step : 0, count, step);
    }
    fl_copy_plan(copy, &to, &from, cell_bytes);
}

fl_status fl_run_padding(fl_env *env, const fl_copy *copy, const fl_tensor *to,
                         const fl_tensor *from, const fl_tensor *filler) {
    fl_cell cell = {filler->bytes};
    memcpy(cell.data, filler->data, cell.bytes);
    fl_fill(env, to, &cell);
    return fl_copy_run(env, copy, to, from);
}

fl_status fl_check_padded_inputs(fl_error *error, const fl_tensor *input, const fl_tensor *filler) {
    if (input->shape.rank > FL_STABLEHLO_MAX_RANK) {
        return FL_FAIL(error, "the input has rank %d, and the limit is %d", input->shape.rank,
                       FL_STABLEHLO_MAX_RANK);
    }
    if (fl_tensor_count(filler) != 1) {
        return FL_FAIL(error, "%s must have one element", fl_tensor_text(filler).text);
    }
    return FL_OK;
}

static void read_padding(const fl_call *call, fl_axis_padding *padding) {
    const TfLiteStablehloPadParams *options = fl_stablehlo_options(call);
    for (int axis = 0; axis < FL_STABLEHLO_MAX_RANK; axis++) {
        padding[axis] =
            (fl_axis_padding){options->edge_padding_low[axis], options->edge_padding_high[axis],
                              options->interior_padding[axis]};
    }
}

static fl_status pad_shape(fl_call *call) {
    const fl_tensor *input = call->inputs[OPERAND];
    FL_TRY(fl_check_padded_inputs(call->error, input, call->inputs[PADDING_VALUE]));
    fl_axis_padding padding[FL_STABLEHLO_MAX_RANK];
    read_padding(call, padding);
    return fl_padded_shape(call->error, &input->shape, padding, &call->outputs[0]->shape);
}

static fl_status pad_plan(fl_call *call) {
    const fl_tensor *input = call->inputs[OPERAND];
    fl_axis_padding padding[FL_STABLEHLO_MAX_RANK];
    read_padding(call, padding);
    fl_plan_padding(call->state, &input->shape, padding, &call->outputs[0]->shape,
                    fl_type_size(input->type));
    return FL_OK;
}

static fl_status pad_run(fl_call *call) {
    return fl_run_padding(call->env, call->state, call->outputs[0], call->inputs[OPERAND],
                          call->inputs[PADDING_VALUE]);
}

const fl_op fl_op_stablehlo_pad = {
    .inputs = FL_OPERANDS({"operand", FL_TYPES_PLAIN, FL_SAME_TYPE},
                          {"padding_value", FL_TYPES_PLAIN, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"result", FL_TYPES_PLAIN, FL_SAME_TYPE}),
    .params_size = sizeof(fl_stablehlo_params),
    .state_size = sizeof(fl_copy),
    .shape = pad_shape,
    .plan = pad_plan,
    .run = pad_run,
};
