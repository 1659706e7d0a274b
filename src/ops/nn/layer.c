// TensorFlow's convolutions and their gradients. The operands are in the order of fl_layer_part,
// and that of a gradient's result holds only its shape.

#include "ops/nn/nn.h"

static fl_layer_part result_of(const fl_call *call) {
    if (call->op == &fl_op_layer) {
        return FL_LAYER_OUTPUT;
    }
    return call->op == &fl_op_layer_input_gradient ? FL_LAYER_INPUT : FL_LAYER_FILTER;
}

// These count from the batch axis or, if there are several, from the last of them.
static int channel_axis(const fl_layer *layer) {
    return layer->channels_first ? 1 : layer->window_rank + 1;
}

static int first_window_axis(const fl_layer *layer) {
    return layer->channels_first ? 2 : 1;
}

// Each axis has `width` items in the list, and `neutral` is the least that one may be.
static fl_status check_list(fl_error *error, const fl_layer *layer, const char *name,
                            const fl_shape *list, int width, int32_t neutral) {
    const int length = width * (layer->window_rank + 2);
    bool fits = list->rank == length;
    for (int i = 0; fits && i < length; i++) {
        const bool slides = i / width != 0 && i / width != channel_axis(layer);
        fits = slides ? list->dims[i] >= neutral : list->dims[i] == neutral;
    }
    if (!fits) {
        return FL_FAIL(error,
                       "%s %s must be %d numbers from %d up, and %d for the batch and the channels",
                       name, fl_shape_text(list).text, length, neutral, neutral);
    }
    return FL_OK;
}

static fl_status check_lists(const fl_call *call, const fl_layer *layer) {
    const fl_layer_params *params = call->params;
    FL_TRY(check_list(call->error, layer, "strides", &params->strides, 1, 1));
    if (fl_shape_is_known(&params->dilations)) {
        FL_TRY(check_list(call->error, layer, "dilations", &params->dilations, 1, 1));
    }
    if (params->padding == FL_LAYER_EXPLICIT) {
        return check_list(call->error, layer, "explicit_paddings", &params->paddings, 2, 0);
    }
    if (params->paddings.rank > 0) {
        return FL_FAIL(call->error, "there are explicit_paddings, but the padding is not EXPLICIT");
    }
    return FL_OK;
}

// A planar input may be given by its height and width alone.
static void complete_input_shape(const fl_layer *layer, fl_shape shapes[]) {
    fl_shape *input = &shapes[FL_LAYER_INPUT];
    fl_shape whole = {4, {shapes[FL_LAYER_OUTPUT].dims[0]}};
    whole.dims[channel_axis(layer)] = shapes[FL_LAYER_FILTER].dims[2];
    whole.dims[first_window_axis(layer)] = input->dims[0];
    whole.dims[first_window_axis(layer) + 1] = input->dims[1];
    *input = whole;
}

static fl_status read_shapes(const fl_call *call, const fl_layer *layer, fl_shape shapes[]) {
    for (int part = 0; part < call->input_count; part++) {
        shapes[part] = call->inputs[part]->shape;
    }
    if (layer->result != FL_LAYER_OUTPUT) {
        fl_shape *result = &shapes[layer->result];
        size_t bytes;
        FL_TRY(fl_tensor_as_shape(call->error, call->inputs[layer->result], result));
        FL_TRY(fl_tensor_size(call->error, call->outputs[0]->type, result, &bytes));
    }
    if (layer->result == FL_LAYER_INPUT && call->function == FL_LAYER_PLANAR &&
        shapes[FL_LAYER_INPUT].rank == 2) {
        complete_input_shape(layer, shapes);
    }
    const int rank = layer->window_rank + 2;
    if (shapes[FL_LAYER_INPUT].rank < rank || shapes[FL_LAYER_FILTER].rank != rank) {
        return FL_FAIL(call->error, "the input %s and the filter %s must both have rank %d",
                       fl_shape_text(&shapes[FL_LAYER_INPUT]).text,
                       fl_shape_text(&shapes[FL_LAYER_FILTER]).text, rank);
    }
    return FL_OK;
}

// A depthwise filter ends in the channels and their multiplier.
static fl_status describe_channels(const fl_call *call, fl_layer *layer, int32_t channels,
                                   const fl_shape *filter) {
    const int32_t taken = filter->dims[filter->rank - 2];
    const int32_t given = filter->dims[filter->rank - 1];
    const bool is_depthwise = call->function == FL_LAYER_DEPTHWISE;
    if (is_depthwise ? channels != taken : channels == 0 || taken == 0 || channels % taken != 0) {
        return FL_FAIL(call->error, "the input has %d channels, but the filter takes %d", channels,
                       taken);
    }
    layer->input_channels = (size_t)channels;
    layer->groups = (size_t)(is_depthwise ? channels : channels / taken);
    layer->output_channels = (size_t)given * (is_depthwise ? layer->groups : 1);
    if (!is_depthwise && layer->output_channels % layer->groups != 0) {
        return FL_FAIL(call->error, "%d output channels do not divide into %zu groups", given,
                       layer->groups);
    }
    return FL_OK;
}

// Turns the lengths of the input in `dims` into those of the output.
static fl_status fit_windows(const fl_call *call, fl_layer *layer, const fl_shape *filter,
                             int32_t *dims) {
    const fl_layer_params *params = call->params;
    layer->windows[FL_LAYER_Z] = FL_POINT_WINDOW;
    for (int i = 0; i < layer->window_rank; i++) {
        const int axis = first_window_axis(layer) + i;
        fl_window *window = &layer->windows[FL_LAYER_AXES - layer->window_rank + i];
        *window = (fl_window){dims[axis], filter->dims[i], params->strides.dims[axis], 1};
        if (fl_shape_is_known(&params->dilations)) {
            window->dilation = params->dilations.dims[axis];
        }
        if (params->padding == FL_LAYER_EXPLICIT) {
            window->pad_before = params->paddings.dims[2 * (size_t)axis];
            window->pad_after = params->paddings.dims[2 * (size_t)axis + 1];
        }
        const bool is_same = params->padding == FL_LAYER_SAME;
        FL_TRY(
            fl_window_fit(call->error, window, is_same ? kTfLitePaddingSame : kTfLitePaddingValid));
        dims[axis] = window->output;
    }
    return FL_OK;
}

static fl_status describe(const fl_call *call, fl_layer *layer, fl_shape *result) {
    const fl_layer_params *params = call->params;
    *layer = (fl_layer){
        .result = result_of(call),
        .window_rank = call->function == FL_LAYER_VOLUME ? 3 : 2,
        .channels_first = fl_has_channels_first(params->data_format),
    };
    fl_shape shapes[FL_LAYER_PARTS] = {0};
    FL_TRY(check_lists(call, layer));
    FL_TRY(read_shapes(call, layer, shapes));

    const fl_shape *filter = &shapes[FL_LAYER_FILTER];
    fl_shape output = shapes[FL_LAYER_INPUT];
    const int batch_axis = output.rank - filter->rank;
    const int channels = batch_axis + channel_axis(layer);
    layer->batch = fl_shape_span(&output, 0, batch_axis + 1);
    FL_TRY(describe_channels(call, layer, output.dims[channels], filter));
    FL_TRY(fl_shape_set(call->error, &output, channels, (int64_t)layer->output_channels));
    FL_TRY(fit_windows(call, layer, filter, output.dims + batch_axis));
    if (layer->result != FL_LAYER_OUTPUT && !fl_shape_equal(&output, &shapes[FL_LAYER_OUTPUT])) {
        return FL_FAIL(call->error,
                       "the gradient has shape %s, but a batch of %s and a filter of %s give %s",
                       fl_shape_text(&shapes[FL_LAYER_OUTPUT]).text,
                       fl_shape_text(&shapes[FL_LAYER_INPUT]).text, fl_shape_text(filter).text,
                       fl_shape_text(&output).text);
    }
    *result = layer->result == FL_LAYER_OUTPUT ? output : shapes[layer->result];
    return FL_OK;
}

static fl_status layer_shape(fl_call *call) {
    fl_layer layer;
    return describe(call, &layer, &call->outputs[0]->shape);
}

static void find_parts(const fl_call *call, const fl_tensor *parts[]) {
    for (fl_layer_part part = 0; part < FL_LAYER_PARTS; part++) {
        parts[part] = part == result_of(call) ? call->outputs[0] : call->inputs[part];
    }
}

static fl_status layer_plan(fl_call *call) {
    fl_layer layer;
    fl_shape result;
    FL_TRY(describe(call, &layer, &result));
    const fl_tensor *parts[FL_LAYER_PARTS];
    find_parts(call, parts);
    return fl_plan_layer(call->env, call->state, &layer, parts);
}

static fl_status layer_run(fl_call *call) {
    const fl_tensor *parts[FL_LAYER_PARTS];
    find_parts(call, parts);
    return fl_run_layer(call->env, call->pool, call->state, parts);
}

static void layer_release(fl_call *call) {
    fl_release_layer(call->env, call->state);
}

enum { TYPES = FL_TYPES_FLOAT | FL_TYPE(Int32) };

const fl_op fl_op_layer = {
    .inputs = FL_OPERANDS({"input", TYPES, FL_SAME_TYPE}, {"filter", TYPES, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"output", TYPES, FL_SAME_TYPE}),
    .params_size = sizeof(fl_layer_params),
    .state_size = sizeof(fl_layer_plan),
    .shape = layer_shape,
    .plan = layer_plan,
    .run = layer_run,
    .release = layer_release,
};

const fl_op fl_op_layer_input_gradient = {
    .inputs = FL_OPERANDS({"input_sizes", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"filter", TYPES, FL_SAME_TYPE}, {"out_backprop", TYPES, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"output", TYPES, FL_SAME_TYPE}),
    .params_size = sizeof(fl_layer_params),
    .state_size = sizeof(fl_layer_plan),
    .shape = layer_shape,
    .plan = layer_plan,
    .run = layer_run,
    .release = layer_release,
};

const fl_op fl_op_layer_filter_gradient = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_FLOAT, FL_SAME_TYPE},
                          {"filter_sizes", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"out_backprop", FL_TYPES_FLOAT, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_FLOAT, FL_SAME_TYPE}),
    .params_size = sizeof(fl_layer_params),
    .state_size = sizeof(fl_layer_plan),
    .shape = layer_shape,
    .plan = layer_plan,
    .run = layer_run,
    .release = layer_release,
};
