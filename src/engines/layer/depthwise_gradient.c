// The gradients of a depthwise convolution. Each tap is one sweep along a row of the input and a
// row of the output, so neither the padding nor the gaps of a stride are ever multiplied.

#include "base/cancellation.h"
#include "engines/layer/drivers.h"

enum { LEAST_SPAN_PIXELS = 64, MOST_SPAN_PIXELS = 1024, MULTIPLY_ADDS_PER_CYCLE = 6 };

static size_t output_rows(const fl_layer *layer) {
    return layer->batch * (size_t)layer->windows[FL_LAYER_Y].output;
}

// The scratch holds the reach of each tap along a row, and then any partial results.
static size_t reaches_bytes(const fl_layer *layer) {
    return fl_size_mul((size_t)layer->windows[FL_LAYER_X].size, sizeof(fl_tap_reach));
}

static fl_status plan_gradient(fl_env *env, fl_layer_plan *plan, const fl_tensor parts[]) {
    const fl_layer *layer = &plan->piece;
    fl_channel_kernels kernels;
    fl_channels_init(&kernels, env->isa);
    plan->sweep = kernels.sweep;
    size_t partials = 0;
    if (layer->result == FL_LAYER_FILTER) {
        const size_t width = (size_t)layer->windows[FL_LAYER_X].output;
        plan->spans = fl_cut_spans(output_rows(layer), fl_divide_up(LEAST_SPAN_PIXELS, width),
                                   fl_divide_up(MOST_SPAN_PIXELS, width), 1);
        partials = fl_size_mul(plan->spans.count - 1, parts[FL_LAYER_FILTER].bytes);
    }
    return fl_env_reserve_scratch(env, fl_size_add(reaches_bytes(layer), partials));
}

typedef struct gradient_job {
    const fl_layer_plan *plan;
    const fl_tensor *parts;
    const fl_tap_reach *reaches;
    void *partials;
    fl_pacer pacer;  // Each task has a copy of the job, for this.
} gradient_job;

// Joins two rows, which are counted through the whole batch, by one row of `filter`.
static void join_rows(gradient_job *job, size_t input_row, size_t output_row, float *filter,
                      size_t filter_row) {
    const fl_layer *layer = &job->plan->piece;
    const fl_window *x = &layer->windows[FL_LAYER_X];
    const size_t channels = layer->input_channels;
    const bool is_filter = layer->result == FL_LAYER_FILTER;
    fl_sweep sweep = {
        .function = is_filter ? FL_SWEEP_CORRELATE : FL_SWEEP_SPREAD,
        .channels = channels,
        .x_step = (size_t)x->stride * channels,
        .result_step = (size_t)x->stride * channels,
    };
    for (size_t tap = 0; tap < (size_t)x->size; tap++) {
        const fl_tap_reach *reach = &job->reaches[tap];
        if (fl_pacer_stops(&job->pacer, reach->count * channels)) {
            return;
        }
        if (reach->count == 0) {
            continue;
        }
        float *weights = filter + (filter_row * (size_t)x->size + tap) * channels;
        float *input = (float *)job->parts[FL_LAYER_INPUT].data +
                       (input_row * (size_t)x->input + reach->input) * channels;
        sweep.pixels = reach->count;
        sweep.x = input;
        sweep.y = (const float *)job->parts[FL_LAYER_OUTPUT].data +
                  (output_row * (size_t)x->output + reach->output) * channels;
        sweep.y_scale = weights;
        sweep.result = is_filter ? weights : input;
        job->plan->sweep(&sweep);
    }
}

static void compute_input_rows(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    gradient_job own = *(const gradient_job *)context;
    gradient_job *job = &own;
    const fl_layer *layer = &job->plan->piece;
    const fl_window *y = &layer->windows[FL_LAYER_Y];
    const size_t row_size = (size_t)layer->windows[FL_LAYER_X].input * layer->input_channels;
    for (size_t row = begin; row < end; row++) {
        if (job->plan->piece_index == 0) {  // The pieces of a multiplier share the input.
            memset((float *)job->parts[FL_LAYER_INPUT].data + row * row_size, 0,
                   row_size * sizeof(float));
        }
        const size_t first_output = row / (size_t)y->input * (size_t)y->output;
        int64_t start = (int64_t)(row % (size_t)y->input) + y->pad_before;
        for (size_t tap = 0; tap < (size_t)y->size && start >= 0; tap++, start -= y->dilation) {
            if (start % y->stride == 0 && start / y->stride < y->output) {
                join_rows(job, row, first_output + (size_t)(start / y->stride),
                          job->parts[FL_LAYER_FILTER].data, tap);
            }
        }
    }
}

static void add_output_row(gradient_job *job, size_t row, float *sums) {
    const fl_window *y = &job->plan->piece.windows[FL_LAYER_Y];
    const size_t first_input = row / (size_t)y->output * (size_t)y->input;
    int64_t at = fl_window_start(y, row % (size_t)y->output);
    for (size_t tap = 0; tap < (size_t)y->size; tap++, at += y->dilation) {
        if (at >= 0 && at < y->input) {
            join_rows(job, first_input + (size_t)at, row, sums, tap);
        }
    }
}

static void compute_spans(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    gradient_job own = *(const gradient_job *)context;
    gradient_job *job = &own;
    const fl_tensor *filter = &job->parts[FL_LAYER_FILTER];
    const size_t length = job->plan->spans.length;
    for (size_t span = begin; span < end; span++) {
        float *sums = memset(fl_partial_result(filter, job->partials, span), 0, filter->bytes);
        const size_t span_end = fl_min_size((span + 1) * length, output_rows(&job->plan->piece));
        for (size_t row = span * length; row < span_end; row++) {
            add_output_row(job, row, sums);
        }
    }
}

static fl_status run_gradient(fl_env *env, fl_layer_plan *plan, const fl_tensor parts[]) {
    const fl_layer *layer = &plan->piece;
    const fl_window *x = &layer->windows[FL_LAYER_X];
    fl_tap_reach *reaches = env->scratch;
    for (size_t tap = 0; tap < (size_t)x->size; tap++) {
        reaches[tap] = fl_reach_of_tap(x, tap);
    }
    gradient_job job = {plan, parts, reaches, (char *)env->scratch + reaches_bytes(layer), {env}};
    const size_t weights = parts[FL_LAYER_FILTER].bytes / sizeof(float);
    const size_t row_cycles = fl_size_mul((size_t)x->output, weights) / MULTIPLY_ADDS_PER_CYCLE;
    fl_env_note_work(env, "sweep_f32", (uint64_t)output_rows(layer) * (size_t)x->output * weights);
    if (layer->result == FL_LAYER_INPUT) {
        fl_parallel(env, layer->batch * (size_t)layer->windows[FL_LAYER_Y].input,
                    fl_grain(row_cycles), compute_input_rows, &job);
    } else {
        fl_parallel(env, plan->spans.count, fl_grain(fl_size_mul(row_cycles, plan->spans.length)),
                    compute_spans, &job);
        fl_join_spans(&plan->spans, &parts[FL_LAYER_FILTER], job.partials);
    }
    return FL_OK;
}

const fl_layer_driver fl_depthwise_gradient_driver = {plan_gradient, run_gradient};
