// Layers of float64 and of int32, which have no GEMM.

#include "engines/layer/drivers.h"

typedef struct direct_job {
    const fl_layer *layer;
    const fl_tensor *parts;
} direct_job;

// Along `count` output channels, which one element of the input feeds. `at` has the first element
// of each part. Integers wrap.
FL_ALWAYS_INLINE void multiply_add(const direct_job *job, const size_t at[], size_t count,
                                   const fl_layer_part result) {
    const fl_layer_part first = result == FL_LAYER_INPUT ? FL_LAYER_FILTER : FL_LAYER_INPUT;
    const fl_layer_part second = result == FL_LAYER_OUTPUT ? FL_LAYER_FILTER : FL_LAYER_OUTPUT;
    const fl_tensor *parts = job->parts;
    if (parts->type == kTfLiteFloat64) {
        double *to = (double *)parts[result].data + at[result];
        const double *a = (const double *)parts[first].data + at[first];
        const double *b = (const double *)parts[second].data + at[second];
        for (size_t i = 0; i < count; i++) {
            to[result == FL_LAYER_INPUT ? 0 : i] += a[first == FL_LAYER_INPUT ? 0 : i] * b[i];
        }
    } else {
        uint32_t *to = (uint32_t *)parts[result].data + at[result];
        const uint32_t *a = (const uint32_t *)parts[first].data + at[first];
        const uint32_t *b = (const uint32_t *)parts[second].data + at[second];
        for (size_t i = 0; i < count; i++) {
            to[result == FL_LAYER_INPUT ? 0 : i] += a[first == FL_LAYER_INPUT ? 0 : i] * b[i];
        }
    }
}

static void join_pixels(const direct_job *job, size_t input, size_t tap, size_t output) {
    const fl_layer *layer = job->layer;
    const size_t inputs = layer->input_channels / layer->groups;
    const size_t outputs = layer->output_channels / layer->groups;
    for (size_t group = 0; group < layer->groups; group++) {
        for (size_t channel = 0; channel < inputs; channel++) {
            const size_t at[FL_LAYER_PARTS] = {
                input * layer->input_channels + group * inputs + channel,
                (tap * inputs + channel) * layer->output_channels + group * outputs,
                output * layer->output_channels + group * outputs,
            };
            if (layer->result == FL_LAYER_INPUT) {
                multiply_add(job, at, outputs, FL_LAYER_INPUT);
            } else if (layer->result == FL_LAYER_FILTER) {
                multiply_add(job, at, outputs, FL_LAYER_FILTER);
            } else {
                multiply_add(job, at, outputs, FL_LAYER_OUTPUT);
            }
        }
    }
}

// Joins all the pairs of pixels that `tap` does, from `axis` inwards.
// NOLINTNEXTLINE(misc-no-recursion): it is as deep as there are axes.
static void join_from(const direct_job *job, const fl_tap_reach reaches[], int axis, size_t input,
                      size_t tap, size_t output) {
    if (axis == FL_LAYER_AXES) {
        join_pixels(job, input, tap, output);
        return;
    }
    const fl_window *window = &job->layer->windows[axis];
    const fl_tap_reach *reach = &reaches[axis];
    for (size_t i = 0; i < reach->count; i++) {
        join_from(job, reaches, axis + 1,
                  input * (size_t)window->input + reach->input + i * (size_t)window->stride, tap,
                  output * (size_t)window->output + reach->output + i);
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
        for (size_t term = 0; term < terms; term++) {
            apply_tap(job, by_taps ? term : item, by_taps ? item : term);
        }
    }
}

static fl_status run_directly(fl_env *env, fl_layer_plan *plan, const fl_tensor parts[]) {
    const fl_layer *layer = &plan->piece;
    const size_t items = layer->result == FL_LAYER_FILTER ? fl_layer_taps(layer) : layer->batch;
    const size_t pixels = fl_tensor_count(&parts[FL_LAYER_OUTPUT]) / layer->output_channels;
    const size_t work = fl_size_mul(pixels, fl_tensor_count(&parts[FL_LAYER_FILTER]));
    fl_parallel(env, items, fl_grain(work / items), compute_items, &(direct_job){layer, parts});
    return FL_OK;
}

const fl_layer_driver fl_direct_driver = {.run = run_directly, .adds = true};
