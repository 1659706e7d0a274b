// Pooling of images and volumes.

#include "ops/reduce/reduce.h"

enum { INPUT, SIZES, STRIDES };
enum { IMAGE_RANK = 4 };

// The windows slide along axes `first` to `end - 1`, which are one to three.
typedef struct sliding_axes {
    int first;
    int end;
} sliding_axes;

// A list that is no input is an attribute.
static fl_status read_list(fl_call *call, int index, const char *name, fl_shape *list) {
    if (index < call->input_count) {
        FL_TRY(fl_tensor_as_shape(call->error, call->inputs[index], list));
    }
    const int rank = call->inputs[INPUT]->shape.rank;
    bool fits = list->rank == rank && list->dims[0] == 1;
    for (int axis = 0; fits && axis < rank; axis++) {
        fits = list->dims[axis] > 0;
    }
    if (!fits) {
        return FL_FAIL(call->error, "%s %s must be %s positive numbers, of which the first is 1",
                       name, fl_shape_text(list).text, rank == IMAGE_RANK ? "four" : "five");
    }
    return FL_OK;
}

// As in TensorFlow, the strides along the other axes are ignored.
static fl_status choose_axes(fl_call *call, const fl_pooling_params *params, sliding_axes *axes) {
    const int rank = call->inputs[INPUT]->shape.rank;
    const int channel = params->layout == FL_LAYOUT_NCHW ? 1 : rank - 1;
    const int height = params->layout == FL_LAYOUT_NCHW ? 2 : 1;
    const int32_t *sizes = params->sizes.dims;
    if (sizes[channel] == 1) {
        *axes = (sliding_axes){height, height + rank - 2};
        return FL_OK;
    }
    if (rank > IMAGE_RANK) {
        return FL_FAIL(call->error, "ksize %s spans channels", fl_shape_text(&params->sizes).text);
    }
    if (call->function != FL_POOLING_MAX || sizes[height] > 1 || sizes[height + 1] > 1) {
        return FL_FAIL(call->error,
                       "ksize %s spans channels, which only a maximum of one pixel may",
                       fl_shape_text(&params->sizes).text);
    }
    const int32_t channels = call->inputs[INPUT]->shape.dims[channel];
    if (params->strides.dims[channel] != sizes[channel] || channels % sizes[channel] != 0) {
        return FL_FAIL(call->error,
                       "a window of %d and a stride of %d do not divide %d channels evenly",
                       sizes[channel], params->strides.dims[channel], channels);
    }
    *axes = (sliding_axes){channel, channel + 1};
    return FL_OK;
}

// No window may lie wholly in the padding.
static fl_status check_explicit_padding(fl_call *call, const fl_pooling_params *params) {
    const fl_shape *paddings = &params->paddings;
    if (paddings->rank != 2 * IMAGE_RANK) {
        return FL_FAIL(call->error, "EXPLICIT padding needs %d explicit_paddings", 2 * IMAGE_RANK);
    }
    const int channel = params->layout == FL_LAYOUT_NCHW ? 1 : 3;
    for (int i = 0; i < paddings->rank; i++) {
        const int axis = i / 2;
        const bool takes_none = axis == channel || call->inputs[INPUT]->shape.dims[axis] == 0;
        const int32_t most = takes_none ? 0 : params->sizes.dims[axis] - 1;
        if (paddings->dims[i] < 0 || paddings->dims[i] > most) {
            return FL_FAIL(call->error, "the padding of axis %d is %d, but must be from 0 to %d",
                           axis, paddings->dims[i], most);
        }
    }
    return FL_OK;
}

static fl_status fit_window(fl_call *call, const fl_pooling_params *params, int axis,
                            fl_window *window) {
    *window = (fl_window){call->inputs[INPUT]->shape.dims[axis], params->sizes.dims[axis],
                          params->strides.dims[axis], 1};
    if (params->pads_explicitly) {
        window->pad_before = params->paddings.dims[2 * (size_t)axis];
        window->pad_after = params->paddings.dims[2 * (size_t)axis + 1];
    }
    return fl_window_fit(call->error, window, params->padding);
}

// Every form is NHWC to the engine: the axes before those that slide count images, and the axes
// after them count channels. One or two slide, and `shape` becomes that of the result.
static fl_status describe_pass(fl_call *call, const fl_pooling_params *params, sliding_axes axes,
                               fl_pooling *pooling, fl_shape *shape) {
    *pooling = (fl_pooling){
        .function = (fl_pooling_function)call->function,
        .activation = params->activation,
        .images = fl_shape_span(shape, 0, axes.first),
        .channels = fl_shape_span(shape, axes.end, shape->rank),
        .horizontal = FL_POINT_WINDOW,
    };
    for (int axis = axes.first; axis < axes.end; axis++) {
        fl_window *window = axis == axes.first ? &pooling->vertical : &pooling->horizontal;
        FL_TRY(fit_window(call, params, axis, window));
        shape->dims[axis] = window->output;
    }
    return FL_OK;
}

fl_status fl_pooling_describe(fl_call *call, fl_pooling *planar, fl_pooling *deep,
                              fl_shape *output) {
    fl_pooling_params params = *(const fl_pooling_params *)call->params;
    FL_TRY(read_list(call, SIZES, "ksize", &params.sizes));
    FL_TRY(read_list(call, STRIDES, "strides", &params.strides));
    FL_TRY(params.pads_explicitly ? check_explicit_padding(call, &params) : FL_OK);
    sliding_axes axes;
    FL_TRY(choose_axes(call, &params, &axes));
    *output = call->inputs[INPUT]->shape;
    if (output->rank > IMAGE_RANK) {
        FL_TRY(
            describe_pass(call, &params, (sliding_axes){axes.first, axes.first + 1}, deep, output));
        axes.first++;
    }
    return describe_pass(call, &params, axes, planar, output);
}

// With two passes, the scratch holds what lies between them.
typedef struct pooling_state {
    fl_pooling planar;
    fl_pooling deep;
    bool has_two_passes;
} pooling_state;

static fl_status pooling_shape(fl_call *call) {
    pooling_state state;
    return fl_pooling_describe(call, &state.planar, &state.deep, &call->outputs[0]->shape);
}

// The maximum of large windows that overlap takes fewer steps down the columns and then across.
static bool separate_axes(pooling_state *state) {
    enum { STEPS_OF_A_PASS = 8 };
    const fl_pooling whole = state->planar;
    const size_t down = fl_window_most_taps(&whole.vertical);
    const size_t across = fl_window_most_taps(&whole.horizontal);
    if (whole.function != FL_POOLING_MAX || whole.horizontal.stride > 1 ||
        whole.horizontal.output < whole.horizontal.input ||
        down * across <= down + across + STEPS_OF_A_PASS) {
        return false;
    }
    state->deep = whole;
    state->deep.channels *= (size_t)whole.horizontal.input;
    state->planar.images *= (size_t)whole.vertical.output;
    state->planar.vertical = whole.horizontal;
    state->planar.horizontal = state->deep.horizontal = FL_POINT_WINDOW;
    return true;
}

static fl_status pooling_plan(fl_call *call) {
    pooling_state *state = call->state;
    fl_pooling *deep = &state->deep;
    const fl_tensor *output = call->outputs[0];
    fl_shape shape;
    FL_TRY(fl_pooling_describe(call, &state->planar, deep, &shape));
    state->has_two_passes = shape.rank > IMAGE_RANK || separate_axes(state);
    FL_TRY(fl_pooling_plan(call->env, &state->planar, output));
    if (!state->has_two_passes) {
        return FL_OK;
    }
    FL_TRY(fl_pooling_plan(call->env, deep, output));
    const size_t count = deep->images * (size_t)deep->vertical.output * deep->channels;
    return fl_env_reserve_scratch(call->env, count * fl_type_size(output->type));
}

static fl_status pooling_run(fl_call *call) {
    const pooling_state *state = call->state;
    const fl_tensor between = {.data = call->env->scratch, .type = call->outputs[0]->type};
    if (state->has_two_passes) {
        fl_pooling_run(call->env, &state->deep, call->inputs[INPUT], &between);
    }
    fl_pooling_run(call->env, &state->planar,
                   state->has_two_passes ? &between : call->inputs[INPUT], call->outputs[0]);
    return FL_OK;
}

static bool pooling_band_rule(const fl_call *call, fl_band_rule *rule) {
    const pooling_state *state = call->state;
    const fl_pooling_params *params = call->params;
    rule->inputs = 1U << INPUT;
    rule->y = state->planar.vertical;
    return !state->has_two_passes && params->layout != FL_LAYOUT_NCHW &&
           params->sizes.dims[IMAGE_RANK - 1] == 1;
}

static void pooling_run_band(const fl_call *call, const fl_band *band) {
    fl_pooling_run_band(call->env, &((const pooling_state *)call->state)->planar,
                        call->outputs[0]->type, band);
}

const fl_op fl_op_pooling = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_REAL, FL_SAME_TYPE, FL_RANK(IMAGE_RANK)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_REAL, FL_SAME_TYPE}),
    .params_size = sizeof(fl_pooling_params),
    .state_size = sizeof(pooling_state),
    .shape = pooling_shape,
    .plan = pooling_plan,
    .run = pooling_run,
    .band_rule = pooling_band_rule,
    .run_band = pooling_run_band,
};

const fl_op fl_op_pooling_by_inputs = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_REAL, FL_SAME_TYPE, FL_RANK(IMAGE_RANK)},
                          {"ksize", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"strides", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_REAL, FL_SAME_TYPE}),
    .params_size = sizeof(fl_pooling_params),
    .state_size = sizeof(pooling_state),
    .shape = pooling_shape,
    .plan = pooling_plan,
    .run = pooling_run,
};

const fl_op fl_op_pooling_3d = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_FLOAT, FL_SAME_TYPE, FL_RANK(IMAGE_RANK + 1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_FLOAT, FL_SAME_TYPE}),
    .params_size = sizeof(fl_pooling_params),
    .state_size = sizeof(pooling_state),
    .shape = pooling_shape,
    .plan = pooling_plan,
    .run = pooling_run,
};
