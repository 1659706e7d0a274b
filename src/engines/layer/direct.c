// Layers of float64 and of int32. Under one tap, a row of the input and a row of the output are
// two of the matrices in a product, and the tap's weights are the third.

#include "base/cancellation.h"
#include "engines/layer/drivers.h"
#include "engines/linalg/wide_product.h"

typedef struct direct_job {
    const fl_env *env;
    const fl_layer *layer;
    const fl_tensor *parts;
} direct_job;

static fl_strided_matrix matrix_at(const fl_tensor *tensor, size_t start, size_t row_step) {
    return (fl_strided_matrix){(char *)tensor->data + start * fl_type_size(tensor->type), row_step,
                               1};
}

// `input` and `output` are the first of the pixels.
static void join_pixels(const direct_job *job, size_t input, size_t tap, size_t output,
                        size_t pixels) {
    const fl_layer *layer = job->layer;
    const fl_wide_element element = fl_wide_element_of(job->parts->type);
    const size_t inputs = layer->input_channels / layer->groups;
    const size_t outputs = layer->output_channels / layer->groups;
    for (size_t group = 0; group < layer->groups; group++) {
        const fl_strided_matrix x =
            matrix_at(&job->parts[FL_LAYER_INPUT], input * layer->input_channels + group * inputs,
                      layer->input_channels * (size_t)layer->windows[FL_LAYER_X].stride);
        const fl_strided_matrix weights = matrix_at(
            &job->parts[FL_LAYER_FILTER], tap * inputs * layer->output_channels + group * outputs,
            layer->output_channels);
        const fl_strided_matrix y =
            matrix_at(&job->parts[FL_LAYER_OUTPUT],
                      output * layer->output_channels + group * outputs, layer->output_channels);
        const fl_wide_gemm products[FL_LAYER_PARTS] = {
            [FL_LAYER_INPUT] = {element, pixels, outputs, inputs, x, y, fl_transposed(weights)},
            [FL_LAYER_FILTER] = {element, inputs, pixels, outputs, weights, fl_transposed(x), y},
            [FL_LAYER_OUTPUT] = {element, pixels, inputs, outputs, y, x, weights},
        };
        fl_add_product(job->env, &products[layer->result]);
    }
}

// Joins all the pairs of pixels that `tap` does, from `axis` inwards.
// NOLINTNEXTLINE(misc-no-recursion): it is as deep as there are axes.
static void join_from(const direct_job *job, const fl_tap_reach reaches[], int axis, size_t input,
                      size_t tap, size_t output) {
    const fl_window *window = &job->layer->windows[axis];
    const fl_tap_reach *reach = &reaches[axis];
    input = input * (size_t)window->input + reach->input;
    output = output * (size_t)window->output + reach->output;
    if (axis == FL_LAYER_X && reach->count > 0) {
        join_pixels(job, input, tap, output, reach->count);
        return;
    }
    for (size_t i = 0; i < reach->count && !fl_should_stop(job->env); i++) {
        join_from(job, reaches, axis + 1, input + i * (size_t)window->stride, tap, output + i);
    }
}

static void apply_tap(const direct_job *job, size_t image, size_t tap) {
    fl_tap_reach reaches[FL_LAYER_AXES];
    size_t rest = tap;
    for (int axis = FL_LAYER_AXES - 1; axis >= 0; axis--) {
        const fl_window *window = &job->layer->windows[axis];
        reaches[axis] = fl_reach_of_tap(window, rest % (size_t)window->size);
        rest /= (size_t)window->size;
    }
    join_from(job, reaches, 0, image, tap, image);
}

// The items are what no two threads may both add to: the taps of a filter, or else the images.
static void compute_items(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const direct_job *job = context;
    const bool by_taps = job->layer->result == FL_LAYER_FILTER;
    const size_t terms = by_taps ? job->layer->batch : fl_layer_taps(job->layer);
    for (size_t item = begin; item < end; item++) {
        for (size_t term = 0; term < terms && !fl_should_stop(job->env); term++) {
            apply_tap(job, by_taps ? term : item, by_taps ? item : term);
        }
    }
}

static fl_status run_directly(fl_env *env, fl_layer_plan *plan, const fl_tensor parts[]) {
    const fl_layer *layer = &plan->piece;
    const size_t items = layer->result == FL_LAYER_FILTER ? fl_layer_taps(layer) : layer->batch;
    const size_t pixels = fl_tensor_count(&parts[FL_LAYER_OUTPUT]) / layer->output_channels;
    const size_t work = fl_size_mul(pixels, fl_tensor_count(&parts[FL_LAYER_FILTER]));
    fl_parallel(env, items, fl_grain(work / items), compute_items,
                &(direct_job){env, layer, parts});
    return FL_OK;
}

const fl_layer_driver fl_direct_driver = {.run = run_directly, .adds = true};
