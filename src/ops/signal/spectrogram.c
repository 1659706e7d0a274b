// The magnitudes of the spectra of overlapping frames of sound. They are computed in float64, since
// a logarithm usually follows, and would magnify the rounding in the quiet bins.

#include <math.h>

#include "engines/fft/lines.h"
#include "ops/signal/signal.h"

typedef struct spectrogram_state {
    fl_line_fft fft;
    double *window;
    size_t thread_bytes;  // The transform's work, and then a group of spectra.
} spectrogram_state;

// The first power of two that holds a window.
static size_t transform_length(const fl_spectrogram_params *params) {
    size_t length = 1;
    while (length < (size_t)params->window_size) {
        length *= 2;
    }
    return length;
}

static fl_status spectrogram_shape(fl_call *call) {
    const fl_spectrogram_params *params = call->params;
    if (params->window_size < 2) {
        return FL_FAIL(call->error, "window_size is %d, but must be 2 or more",
                       params->window_size);
    }
    const fl_shape *input = &call->inputs[0]->shape;
    const int32_t slack = input->dims[0] - params->window_size;
    const int32_t frames = slack < 0 ? 0 : slack / params->stride + 1;
    const int32_t bins = (int32_t)(transform_length(params) / 2 + 1);
    call->outputs[0]->shape = (fl_shape){3, {input->dims[1], frames, bins}};
    return FL_OK;
}

// A periodic Hann window.
static fl_status make_window(fl_call *call) {
    const int32_t size = ((const fl_spectrogram_params *)call->params)->window_size;
    spectrogram_state *state = call->state;
    state->window = fl_alloc(&call->env->memory, (size_t)size, sizeof(double));
    if (!state->window) {
        return FL_NO_MEMORY;
    }
    for (int32_t i = 0; i < size; i++) {
        state->window[i] = 0.5 - 0.5 * cos(2 * M_PI * i / size);
    }
    return FL_OK;
}

static fl_status spectrogram_plan(fl_call *call) {
    spectrogram_state *state = call->state;
    const fl_shape *output = &call->outputs[0]->shape;
    FL_TRY(state->window ? FL_OK : make_window(call));
    state->fft.kind = FL_FFT_FROM_REAL;
    state->fft.type = kTfLiteFloat64;
    FL_TRY(fl_line_fft_plan(call->env, &state->fft, transform_length(call->params),
                            fl_shape_span(output, 0, 2)));
    const size_t spectra = state->fft.group * (size_t)output->dims[2] * 2 * sizeof(double);
    state->thread_bytes = fl_size_add(state->fft.work_bytes, fl_round_up(spectra, FL_CACHE_LINE));
    const size_t threads = (size_t)fl_threads_count(call->env->threads);
    return fl_env_reserve_scratch(call->env, fl_size_mul(threads, state->thread_bytes));
}

// Each row of the output is one frame of one channel.
static void read_frame(const fl_call *call, size_t row, double *frame) {
    const fl_spectrogram_params *params = call->params;
    const double *window = ((const spectrogram_state *)call->state)->window;
    const size_t channels = (size_t)call->outputs[0]->shape.dims[0];
    const size_t frames = (size_t)call->outputs[0]->shape.dims[1];
    const size_t start = row % frames * (size_t)params->stride;
    const float *samples = (const float *)call->inputs[0]->data + start * channels + row / frames;
    for (size_t i = 0; i < (size_t)params->window_size; i++) {
        frame[i] = samples[i * channels] * window[i];
    }
}

static void write_row(const fl_call *call, size_t row, const double *spectrum) {
    const bool is_squared = ((const fl_spectrogram_params *)call->params)->is_squared;
    const size_t bins = (size_t)call->outputs[0]->shape.dims[2];
    float *output = (float *)call->outputs[0]->data + row * bins;
    for (size_t bin = 0; bin < bins; bin++) {
        const double *parts = spectrum + 2 * bin;
        const float power = (float)(parts[0] * parts[0] + parts[1] * parts[1]);
        output[bin] = is_squared ? power : sqrtf(power);
    }
}

static void transform_groups(void *context, size_t begin, size_t end, int thread) {
    const fl_call *call = context;
    const spectrogram_state *state = call->state;
    const fl_spectrogram_params *params = call->params;
    const fl_shape *output = &call->outputs[0]->shape;
    const size_t rows = fl_shape_span(output, 0, 2);
    char *work = (char *)call->env->scratch + (size_t)thread * state->thread_bytes;
    double *spectra = (double *)(work + state->fft.work_bytes);
    fl_line_group lines = {.from_step = 1, .to_step = 2, .available = (size_t)params->window_size};
    for (size_t group = begin; group < end; group++) {
        const size_t first = group * state->fft.group;
        for (size_t lane = 0; lane < state->fft.group; lane++) {
            lines.from[lane] = lines.to[lane] = spectra + lane * 2 * (size_t)output->dims[2];
            read_frame(call, fl_min_size(first + lane, rows - 1), lines.from[lane]);
        }
        fl_line_fft_run(&state->fft, &lines, work);
        for (size_t lane = 0; lane < state->fft.group && first + lane < rows; lane++) {
            write_row(call, first + lane, lines.to[lane]);
        }
    }
}

static fl_status spectrogram_run(fl_call *call) {
    const fl_line_fft *fft = &((const spectrogram_state *)call->state)->fft;
    const size_t rows = fl_shape_span(&call->outputs[0]->shape, 0, 2);
    fl_parallel(call->env, fl_divide_up(rows, fft->group), fl_line_fft_grain(fft), transform_groups,
                call);
    return FL_OK;
}

static void spectrogram_release(fl_call *call) {
    spectrogram_state *state = call->state;
    fl_line_fft_release(call->env, &state->fft);
    fl_free(&call->env->memory, state->window);
    state->window = NULL;
}

const fl_op fl_op_spectrogram = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(Float32), 0, FL_RANK(2)}),
    .outputs = FL_OPERANDS({"spectrogram", FL_TYPE(Float32)}),
    .params_size = sizeof(fl_spectrogram_params),
    .state_size = sizeof(spectrogram_state),
    .shape = spectrogram_shape,
    .plan = spectrogram_plan,
    .run = spectrogram_run,
    .release = spectrogram_release,
};
