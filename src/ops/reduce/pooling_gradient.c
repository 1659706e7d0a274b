// The gradients of average and maximum pooling. Windows may overlap, so a task takes some channels
// of a whole image.

#include "base/cancellation.h"
#include "engines/copy/copy.h"
#include "engines/staging.h"
#include "kernels/channels/channels.h"
#include "ops/reduce/reduce.h"

// A maximum's. An average has only the shape of the input, and the gradient.
enum { INPUT, MAXIMA, GRADIENT, SIZES, STRIDES };
enum { AVERAGE_GRADIENT = 1 };

enum { STAGED_RESULT, STAGED_GRADIENT, STAGED_INPUT };
enum { BAND = 64 };

typedef struct gradient_state {
    fl_pooling pooling;
    fl_staging staging;
    fl_unpool_kernel *kernel;
    size_t most_taps;  // Each thread has that many offsets in the scratch.
} gradient_state;

static bool is_maximum(const fl_call *call) {
    return call->function == FL_POOLING_MAX;
}

static const fl_tensor *gradient_of(const fl_call *call) {
    return call->inputs[is_maximum(call) ? GRADIENT : AVERAGE_GRADIENT];
}

fl_status fl_pooling_describe_forward(const fl_call *call, fl_tensor *input, fl_pooling *planar,
                                      fl_pooling *deep, fl_shape *pooled) {
    fl_tensor *inputs[] = {input, NULL, NULL};
    fl_call forward = *call;
    forward.inputs = inputs;
    forward.input_count = 1;
    for (int i = SIZES; i < call->input_count && call->inputs[i]; i++) {
        inputs[forward.input_count++] = call->inputs[i];
    }
    return fl_pooling_describe(&forward, planar, deep, pooled);
}

// The output has its shape already.
static fl_status describe(const fl_call *call, fl_pooling *pooling, fl_shape *pooled) {
    fl_pooling deep;
    return fl_pooling_describe_forward(call, call->outputs[0], pooling, &deep, pooled);
}

static fl_status gradient_shape(fl_call *call) {
    fl_tensor *output = call->outputs[0];
    output->shape = call->inputs[INPUT]->shape;
    if (!is_maximum(call)) {
        FL_TRY(fl_tensor_as_shape(call->error, call->inputs[INPUT], &output->shape));
        FL_TRY(fl_tensor_size(call->error, output->type, &output->shape, &output->bytes));
    }
    if (output->shape.rank != 4) {
        return FL_FAIL(call->error, "the input shape %s must have rank 4",
                       fl_shape_text(&output->shape).text);
    }
    fl_pooling pooling;
    fl_shape pooled;
    FL_TRY(describe(call, &pooling, &pooled));
    for (int i = INPUT + 1; i < call->input_count && i < SIZES; i++) {
        if (!fl_shape_equal(&call->inputs[i]->shape, &pooled)) {
            return FL_FAIL(call->error, "`%s` must have the pooled shape %s",
                           call->op->inputs[i].name, fl_shape_text(&pooled).text);
        }
    }
    return FL_OK;
}

static void unpool_average_reals(const fl_unpooling *window) {
    const double *gradient = window->gradient;
    double *result = window->result;
    for (size_t tap = 0; tap < window->taps; tap++) {
        for (size_t c = 0; c < window->channels; c++) {
            result[window->offsets[tap] + c] += gradient[c] / (double)window->taps;
        }
    }
}

static void unpool_max_reals(const fl_unpooling *window) {
    const double *input = window->input;
    for (size_t c = 0; c < window->channels; c++) {
        size_t best = window->offsets[0] + c;
        for (size_t tap = 1; tap < window->taps; tap++) {
            const size_t at = window->offsets[tap] + c;
            best = input[at] > input[best] ? at : best;
        }
        ((double *)window->result)[best] += ((const double *)window->gradient)[c];
    }
}

static fl_status gradient_plan(fl_call *call) {
    gradient_state *state = call->state;
    const fl_tensor *output = call->outputs[0];
    fl_shape pooled;
    FL_TRY(describe(call, &state->pooling, &pooled));
    const TfLiteType type = fl_computing_type(output->type);
    fl_form *forms = state->staging.forms;
    forms[STAGED_INPUT] = forms[STAGED_RESULT] = fl_channels_last(type, &output->shape, 2, false);
    forms[STAGED_RESULT].is_result = true;
    forms[STAGED_GRADIENT] = fl_channels_last(type, &pooled, 2, false);
    state->staging.count = STAGED_INPUT + is_maximum(call);

    fl_channel_kernels kernels = {.unpool_average = unpool_average_reals,
                                  .unpool_max = unpool_max_reals};
    if (type == kTfLiteFloat32) {
        fl_channels_init(&kernels, call->env->isa);
    }
    state->kernel = is_maximum(call) ? kernels.unpool_max : kernels.unpool_average;
    const size_t taps = fl_window_most_taps(&state->pooling.vertical) *
                        fl_window_most_taps(&state->pooling.horizontal);
    state->most_taps = fl_round_up(taps, FL_CACHE_LINE / sizeof(size_t));
    const size_t threads = (size_t)fl_threads_count(call->env->threads);
    return fl_env_reserve_scratch(call->env,
                                  fl_size_mul(state->most_taps, threads * sizeof(size_t)));
}

typedef struct gradient_job {
    const fl_env *env;
    const gradient_state *state;
    const char *input;  // For an average, which reads none, the result.
    const char *gradient;
    char *result;
    size_t size;
    size_t *offsets;
} gradient_job;

// The part of the input under one window.
typedef struct extent {
    size_t begin;
    size_t end;
} extent;

static extent find_extent(const fl_window *window, size_t output) {
    const int64_t start = fl_window_start(window, output);
    return (extent){(size_t)fl_max_int(start, 0),
                    (size_t)fl_min_int(start + window->size, window->input)};
}

// Returns their number.
static size_t list_pixels(const fl_pooling *pooling, extent rows, extent columns, size_t *offsets) {
    const size_t width = (size_t)pooling->horizontal.input;
    const size_t channels = pooling->channels;
    size_t count = 0;
    for (size_t y = rows.begin; y < rows.end; y++) {
        for (size_t x = columns.begin; x < columns.end; x++) {
            offsets[count++] = (y * width + x) * channels;
        }
    }
    return count;
}

static void unpool_band(const gradient_job *job, size_t image, size_t channel, size_t *offsets) {
    const fl_pooling *pooling = &job->state->pooling;
    const fl_window *vertical = &pooling->vertical;
    const fl_window *horizontal = &pooling->horizontal;
    const size_t pixel_bytes = pooling->channels * job->size;
    const size_t start = image * (size_t)vertical->input * (size_t)horizontal->input * pixel_bytes +
                         channel * job->size;
    fl_unpooling window = {
        .offsets = offsets,
        .channels = fl_min_size(BAND, pooling->channels - channel),
        .input = job->input + start,
        .result = job->result + start,
        .is_alone = vertical->stride >= vertical->size && horizontal->stride >= horizontal->size,
    };
    fl_pacer pacer = {job->env};
    size_t pixel = image * (size_t)vertical->output * (size_t)horizontal->output;
    for (size_t y = 0; y < (size_t)vertical->output; y++) {
        const extent rows = find_extent(vertical, y);
        for (size_t x = 0; x < (size_t)horizontal->output; x++, pixel++) {
            window.taps = list_pixels(pooling, rows, find_extent(horizontal, x), offsets);
            if (fl_pacer_stops(&pacer, window.taps * window.channels)) {
                return;
            }
            window.gradient = job->gradient + pixel * pixel_bytes + channel * job->size;
            job->state->kernel(&window);
        }
    }
}

static void unpool_items(void *context, size_t begin, size_t end, int thread) {
    const gradient_job *job = context;
    const size_t bands = fl_divide_up(job->state->pooling.channels, BAND);
    for (size_t item = begin; item < end; item++) {
        unpool_band(job, item / bands, item % bands * BAND,
                    job->offsets + (size_t)thread * job->state->most_taps);
    }
}

static fl_status unpool(fl_env *env, void *context, const fl_tensor staged[]) {
    enum { BYTES_PER_CYCLE = 16 };
    const fl_call *call = context;
    const gradient_state *state = call->state;
    const fl_tensor *result = &staged[STAGED_RESULT];
    gradient_job job = {
        .env = env,
        .state = state,
        .input = staged[is_maximum(call) ? STAGED_INPUT : STAGED_RESULT].data,
        .gradient = staged[STAGED_GRADIENT].data,
        .result = result->data,
        .size = fl_type_size(result->type),
        .offsets = env->scratch,
    };
    fl_fill(env, result, &(fl_cell){.bytes = job.size});
    const size_t items = state->pooling.images * fl_divide_up(state->pooling.channels, BAND);
    const size_t work = fl_size_mul(staged[STAGED_GRADIENT].bytes / items, state->most_taps);
    fl_parallel(env, items, fl_grain(work / BYTES_PER_CYCLE), unpool_items, &job);
    return FL_OK;
}

static fl_status gradient_run(fl_call *call) {
    const gradient_state *state = call->state;
    const fl_tensor *tensors[] = {call->outputs[0], gradient_of(call), call->inputs[INPUT]};
    return fl_run_staged(call->env, call->pool, &state->staging, tensors, unpool, call);
}

const fl_op fl_op_average_pooling_gradient = {
    .inputs = FL_OPERANDS({"orig_input_shape", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"grad", FL_TYPES_FLOAT, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_FLOAT, FL_SAME_TYPE}),
    .params_size = sizeof(fl_pooling_params),
    .state_size = sizeof(gradient_state),
    .shape = gradient_shape,
    .plan = gradient_plan,
    .run = gradient_run,
};

const fl_op fl_op_max_pooling_gradient = {
    .inputs = FL_OPERANDS({"orig_input", FL_TYPES_REAL, FL_SAME_TYPE},
                          {"orig_output", FL_TYPES_REAL, FL_SAME_TYPE | FL_SHAPE_ONLY},
                          {"grad", FL_TYPES_REAL, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_REAL, FL_SAME_TYPE}),
    .params_size = sizeof(fl_pooling_params),
    .state_size = sizeof(gradient_state),
    .shape = gradient_shape,
    .plan = gradient_plan,
    .run = gradient_run,
};

const fl_op fl_op_max_pooling_gradient_by_inputs = {
    .inputs = FL_OPERANDS({"orig_input", FL_TYPES_REAL, FL_SAME_TYPE},
                          {"orig_output", FL_TYPES_REAL, FL_SAME_TYPE | FL_SHAPE_ONLY},
                          {"grad", FL_TYPES_REAL, FL_SAME_TYPE},
                          {"ksize", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"strides", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_REAL, FL_SAME_TYPE}),
    .params_size = sizeof(fl_pooling_params),
    .state_size = sizeof(gradient_state),
    .shape = gradient_shape,
    .plan = gradient_plan,
    .run = gradient_run,
};
