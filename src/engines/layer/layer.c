#include "engines/layer/drivers.h"

static bool is_depthwise(const fl_layer *layer) {
    return layer->window_rank == 2 && layer->groups > 1 && layer->groups == layer->input_channels;
}

// To the convolution engine, the gradient of the input is the output of a transposed convolution.
static fl_conv_operands conv_operands(const fl_layer *layer, const fl_tensor parts[]) {
    const bool forward = layer->result == FL_LAYER_OUTPUT;
    return (fl_conv_operands){
        .input = &parts[forward ? FL_LAYER_INPUT : FL_LAYER_OUTPUT],
        .filter = &parts[FL_LAYER_FILTER],
        .output = &parts[layer->result],
    };
}

static int64_t reach_of(const fl_window *window) {
    return (int64_t)(window->size - 1) * window->dilation;
}

// Without strides, the gradient of a planar layer's input is such a layer too, by the filter
// backwards.
static bool is_reversible(const fl_layer *layer) {
    bool fits = layer->result == FL_LAYER_INPUT && layer->window_rank == 2 &&
                (is_depthwise(layer) ? layer->output_channels == layer->input_channels
                                     : layer->groups == 1);
    for (int axis = FL_LAYER_Y; axis < FL_LAYER_AXES; axis++) {
        const fl_window *window = &layer->windows[axis];
        fits &= window->stride == 1 && reach_of(window) <= INT16_MAX &&
                fl_max_int(window->pad_before, window->pad_after) <= reach_of(window);
    }
    return fits;
}

static fl_window reverse(fl_window window) {
    const int32_t input = window.input;
    window.input = window.output;
    window.output = input;
    window.pad_before = (int32_t)reach_of(&window) - window.pad_before;
    window.pad_after = (int32_t)reach_of(&window) - window.pad_after;
    return window;
}

static fl_status plan_conv(fl_env *env, fl_layer_plan *plan, const fl_tensor parts[]) {
    const fl_layer *layer = &plan->piece;
    const size_t inputs = layer->input_channels;
    const size_t outputs = layer->output_channels;
    const int last = layer->window_rank + 1;
    fl_conv_problem problem = {
        .form = layer->window_rank == 2 ? FL_CONV_PLANAR : FL_CONV_VOLUME,
        .batch = layer->batch,
        .z = layer->windows[FL_LAYER_Z],
        .y = layer->windows[FL_LAYER_Y],
        .x = layer->windows[FL_LAYER_X],
        .input_channels = inputs,
        .output_channels = outputs,
        .groups = is_depthwise(layer) ? 1 : layer->groups,
        .is_depthwise = is_depthwise(layer),
        .clamp = FL_NO_CLAMP,
        .filter = {last, 1, outputs, inputs / layer->groups * outputs},
    };
    if (plan->is_reversed) {
        problem.y = reverse(problem.y);
        problem.x = reverse(problem.x);
        problem.input_channels = outputs;
        problem.output_channels = inputs;
        problem.filter.input_stride = inputs;
    } else if (layer->result == FL_LAYER_INPUT) {
        problem.form = FL_CONV_TRANSPOSED;
        problem.input_channels = outputs;
        problem.output_channels = inputs;
        problem.filter = (fl_filter_layout){last - 1, outputs, 1, inputs * outputs};
    }
    const fl_conv_operands operands = conv_operands(layer, parts);
    return fl_conv_plan(env, &plan->conv, &problem, &operands);
}

static fl_status run_conv(fl_env *env, fl_layer_plan *plan, const fl_tensor parts[]) {
    const fl_conv_operands operands = conv_operands(&plan->piece, parts);
    return fl_conv_run(env, &plan->conv, &operands);
}

static const fl_layer_driver conv_driver = {plan_conv, run_conv};

// Stacks the channels of one part: in runs, or else dealt to the pieces by turns.
static void cut_channels(fl_layer_plan *plan, fl_layer_part part, bool by_turns) {
    fl_view *view = &plan->staging.forms[part].view;
    fl_view_axis *channels = &view->axes[FL_CHANNEL_AXIS];
    const int64_t pieces = (int64_t)plan->piece_count;
    const int64_t stride = channels->stride;
    *channels = (fl_view_axis){channels->length / pieces, by_turns ? stride * pieces : stride};
    const int64_t step = by_turns ? stride : stride * channels->length;
    const int64_t pixels = view->axes[FL_IMAGE_AXIS].length * view->axes[FL_PIXEL_AXIS].length;
    plan->piece_steps[part] = (size_t)(pixels * channels->length) * sizeof(float);
    fl_view_repeat(view, 0, pieces);
    view->axes[0].stride = step;
}

// Each group becomes a layer of its own.
static void cut_groups(fl_layer_plan *plan) {
    fl_layer *piece = &plan->piece;
    plan->piece_count = piece->groups;
    piece->input_channels /= piece->groups;
    piece->output_channels /= piece->groups;
    piece->groups = 1;
    for (fl_layer_part part = 0; part < FL_LAYER_PARTS; part++) {
        cut_channels(plan, part, false);
    }
}

// A depth multiplier becomes that many layers without one, which share the input.
static void cut_multiplier(fl_layer_plan *plan) {
    fl_layer *piece = &plan->piece;
    plan->piece_count = piece->output_channels / piece->input_channels;
    piece->output_channels = piece->input_channels;
    cut_channels(plan, FL_LAYER_FILTER, true);
    cut_channels(plan, FL_LAYER_OUTPUT, true);
}

static bool is_pointwise(const fl_layer *layer) {
    bool keeps_pixels = layer->groups == 1 && fl_layer_taps(layer) == 1;
    for (int axis = 0; axis < FL_LAYER_AXES; axis++) {
        const fl_window *window = &layer->windows[axis];
        keeps_pixels &= window->stride == 1 && window->pad_before == 0 && window->pad_after == 0;
    }
    return keeps_pixels;
}

// Its inputs become its outputs, too.
static void reverse_filter(fl_layer_plan *plan) {
    const int64_t taps = (int64_t)fl_layer_taps(&plan->piece);
    fl_view *view = &plan->staging.forms[FL_LAYER_FILTER].view;
    fl_view_narrow(view, FL_IMAGE_AXIS, taps - 1, taps, -1);
    const fl_view_axis inputs = view->axes[FL_PIXEL_AXIS];
    view->axes[FL_PIXEL_AXIS] = view->axes[FL_CHANNEL_AXIS];
    view->axes[FL_CHANNEL_AXIS] = inputs;
    plan->is_reversed = true;
}

static void choose_driver(fl_layer_plan *plan, TfLiteType type, const fl_tensor *filter) {
    const fl_layer *layer = &plan->piece;
    if (type != kTfLiteFloat32) {
        plan->driver = &fl_direct_driver;
    } else if (layer->result != FL_LAYER_FILTER && is_pointwise(layer) &&
               filter->constancy != FL_CONSTANT) {
        plan->driver = &fl_pointwise_driver;
    } else if (layer->result == FL_LAYER_OUTPUT && layer->window_rank == 2) {
        plan->driver = &conv_driver;
    } else if (is_reversible(layer) && (is_depthwise(layer) || filter->constancy != FL_CONSTANT)) {
        reverse_filter(plan);
        plan->driver = &conv_driver;
    } else if (is_depthwise(layer)) {
        plan->driver = &fl_depthwise_gradient_driver;
        cut_multiplier(plan);
    } else {
        plan->driver = layer->result == FL_LAYER_FILTER ? &fl_filter_gradient_driver : &conv_driver;
        cut_groups(plan);
    }
}

// To the staging, each tap of the filter is an image.
static void choose_forms(fl_layer_plan *plan, const fl_tensor *const tensors[], TfLiteType type) {
    const fl_layer *layer = &plan->piece;
    fl_shape filter = tensors[FL_LAYER_FILTER]->shape;
    filter.dims[filter.rank - 2] = (int32_t)(layer->input_channels / layer->groups);
    filter.dims[filter.rank - 1] = (int32_t)layer->output_channels;
    plan->staging.count = FL_LAYER_PARTS;
    for (fl_layer_part part = 0; part < FL_LAYER_PARTS; part++) {
        fl_form *form = &plan->staging.forms[part];
        *form = part == FL_LAYER_FILTER
                    ? fl_channels_last(type, &filter, 1, false)
                    : fl_channels_last(type, &tensors[part]->shape, layer->window_rank,
                                       layer->channels_first);
        form->is_result = part == layer->result;
        plan->piece_steps[part] = 0;
    }
}

// No plan may pack a piece, and no run may keep it packed, since the next has other weights.
static fl_tensor take_piece(const fl_layer_plan *plan, fl_layer_part part, fl_tensor whole,
                            size_t index) {
    const size_t step = plan->piece_steps[part];
    if (step > 0 && plan->piece_count > 1) {
        const bool channels_first = plan->piece.channels_first && part != FL_LAYER_FILTER;
        const int channel_axis = whole.shape.rank - 1 - channels_first * plan->piece.window_rank;
        whole.shape.dims[channel_axis] /= (int32_t)plan->piece_count;
        whole.data = whole.data ? (char *)whole.data + index * step : NULL;
        whole.bytes = step;
        whole.constancy = FL_VARYING;
        whole.edition = 0;
    }
    return whole;
}

fl_status fl_plan_layer(fl_env *env, fl_layer_plan *plan, const fl_layer *layer,
                        const fl_tensor *const tensors[FL_LAYER_PARTS]) {
    plan->piece = *layer;
    plan->piece_count = 1;
    plan->driver = NULL;
    plan->is_reversed = false;
    for (fl_layer_part part = 0; part < FL_LAYER_PARTS; part++) {
        if (tensors[part]->bytes == 0) {
            return FL_OK;
        }
    }
    const TfLiteType own_type = tensors[FL_LAYER_INPUT]->type;
    const TfLiteType type = own_type == kTfLiteInt32 ? own_type : fl_computing_type(own_type);
    choose_forms(plan, tensors, type);
    choose_driver(plan, type, tensors[FL_LAYER_FILTER]);
    fl_tensor parts[FL_LAYER_PARTS];
    for (fl_layer_part part = 0; part < FL_LAYER_PARTS; part++) {
        const fl_tensor staged = fl_describe_staged(&plan->staging.forms[part], tensors[part]);
        parts[part] = take_piece(plan, part, staged, 0);
    }
    return plan->driver->plan ? plan->driver->plan(env, plan, parts) : FL_OK;
}

static void clear(const fl_tensor *tensor) {
    memset(tensor->data, 0, tensor->bytes);
}

static fl_status run_pieces(fl_env *env, void *context, const fl_tensor staged[]) {
    fl_layer_plan *plan = context;
    if (plan->driver->adds) {
        clear(&staged[plan->piece.result]);
    }
    for (size_t index = 0; index < plan->piece_count; index++) {
        fl_tensor parts[FL_LAYER_PARTS];
        for (fl_layer_part part = 0; part < FL_LAYER_PARTS; part++) {
            parts[part] = take_piece(plan, part, staged[part], index);
        }
        plan->piece_index = index;
        FL_TRY(plan->driver->run(env, plan, parts));
        FL_TRY(fl_env_poll(env));
    }
    return FL_OK;
}

// Without a driver, the result is a sum of no terms.
fl_status fl_run_layer(fl_env *env, fl_pool *pool, fl_layer_plan *plan,
                       const fl_tensor *const tensors[FL_LAYER_PARTS]) {
    if (!plan->driver) {
        clear(tensors[plan->piece.result]);
        return FL_OK;
    }
    return fl_run_staged(env, pool, &plan->staging, tensors, run_pieces, plan);
}

void fl_release_layer(fl_env *env, fl_layer_plan *plan) {
    fl_conv_release(env, &plan->conv);
}
