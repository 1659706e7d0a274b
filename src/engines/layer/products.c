// The parts of a layer that are one product of matrices. In the gradient of a filter, a row of the
// left factor is one input channel under one tap, and the depth is the pixels of the output.

#include "base/scratch.h"
#include "engines/copy/copy.h"
#include "engines/layer/drivers.h"

enum { IMAGES, FIRST_AXIS, CHANNELS = FIRST_AXIS + FL_LAYER_AXES };

static size_t padded_length(const fl_window *window) {
    return (size_t)window->pad_before + (size_t)window->input + (size_t)window->pad_after;
}

// The size of the input with its padding, or 0 if it has none. That starts the scratch.
static size_t padded_bytes(const fl_layer *layer, const fl_tensor *input) {
    size_t bytes = layer->batch * layer->input_channels * sizeof(float);
    for (int axis = 0; axis < FL_LAYER_AXES; axis++) {
        bytes = fl_size_mul(bytes, padded_length(&layer->windows[axis]));
    }
    return bytes == input->bytes ? 0 : fl_scratch_size(bytes, 1);
}

static fl_view view_padded(const fl_layer *layer) {
    fl_view lengths = {.rank = CHANNELS + 1, .axes[IMAGES].length = (int64_t)layer->batch};
    for (int axis = 0; axis < FL_LAYER_AXES; axis++) {
        lengths.axes[FIRST_AXIS + axis].length = (int64_t)padded_length(&layer->windows[axis]);
    }
    lengths.axes[CHANNELS].length = (int64_t)layer->input_channels;
    fl_view view;
    fl_view_init_like(&view, &lengths);
    return view;
}

static fl_status plan_gradient(fl_env *env, fl_layer_plan *plan, const fl_tensor parts[]) {
    const fl_layer *layer = &plan->piece;
    const size_t padded = padded_bytes(layer, &parts[FL_LAYER_INPUT]);
    FL_TRY(fl_env_reserve_scratch(env, padded));  // Then no stride of its view overflows.
    fl_float_product *product = &plan->product;
    *product = (fl_float_product){view_padded(layer), view_padded(layer), layer->output_channels,
                                  .stack.count = 1};
    for (int axis = 0; axis < FL_LAYER_AXES; axis++) {
        const fl_window *window = &layer->windows[axis];
        fl_view_narrow(&product->row_view, FIRST_AXIS + axis, 0, window->size, window->dilation);
        fl_view_narrow(&product->depth_view, FIRST_AXIS + axis, 0, window->output, window->stride);
    }
    fl_view_select(&product->row_view, IMAGES, 0);
    fl_view_select(&product->depth_view, CHANNELS, 0);
    return fl_env_reserve_scratch(env, fl_size_add(padded, fl_plan_float_product(env, product)));
}

static fl_status pad(fl_env *env, const fl_layer *layer, const fl_tensor *padded,
                     const fl_tensor *input) {
    fl_view middle = view_padded(layer);
    for (int axis = 0; axis < FL_LAYER_AXES; axis++) {
        const fl_window *window = &layer->windows[axis];
        fl_view_narrow(&middle, FIRST_AXIS + axis, window->pad_before, window->input, 1);
    }
    fl_view whole;
    fl_view_init_like(&whole, &middle);
    fl_copy copy;
    fl_copy_plan(&copy, &middle, &whole, sizeof(float));
    memset(padded->data, 0, padded->bytes);
    return fl_copy_run(env, &copy, padded, input);
}

static fl_status run_gradient(fl_env *env, fl_layer_plan *plan, const fl_tensor parts[]) {
    const fl_tensor *input = &parts[FL_LAYER_INPUT];
    const fl_tensor padded = {env->scratch, padded_bytes(&plan->piece, input)};
    if (padded.bytes > 0) {
        FL_TRY(pad(env, &plan->piece, &padded, input));
        input = &padded;
    }
    fl_run_float_product(env, &plan->product, input->data, parts[FL_LAYER_OUTPUT].data,
                         &parts[FL_LAYER_FILTER], (char *)env->scratch + padded.bytes);
    return FL_OK;
}

const fl_layer_driver fl_filter_gradient_driver = {plan_gradient, run_gradient};

static fl_status plan_pointwise(fl_env *env, fl_layer_plan *plan, const fl_tensor parts[]) {
    const fl_layer *layer = &plan->piece;
    const bool is_forward = layer->result == FL_LAYER_OUTPUT;
    const size_t inputs = layer->input_channels;
    const size_t outputs = layer->output_channels;
    plan->product = fl_matrix_product(parts[FL_LAYER_INPUT].bytes / sizeof(float) / inputs,
                                      is_forward ? inputs : outputs, is_forward ? outputs : inputs,
                                      false, !is_forward);
    return fl_env_reserve_scratch(env, fl_plan_float_product(env, &plan->product));
}

static fl_status run_pointwise(fl_env *env, fl_layer_plan *plan, const fl_tensor parts[]) {
    const fl_layer_part result = plan->piece.result;
    const fl_tensor *left = &parts[result == FL_LAYER_OUTPUT ? FL_LAYER_INPUT : FL_LAYER_OUTPUT];
    fl_run_float_product(env, &plan->product, left->data, parts[FL_LAYER_FILTER].data,
                         &parts[result], env->scratch);
    return FL_OK;
}

const fl_layer_driver fl_pointwise_driver = {plan_pointwise, run_pointwise};
