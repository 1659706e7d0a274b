// Mel-frequency cepstral coefficients. The magnitudes of a frame are summed in triangular bands,
// evenly spaced in mels, and the result is the cosine transform of the logarithms of those sums.

#include <math.h>

#include "base/cancellation.h"
#include "ops/signal/signal.h"

enum { POWERS, SAMPLE_RATE };
enum { CYCLES_PER_BIN = 10, CYCLES_PER_BAND = 50 };

// A bin lies between two peaks and is shared by their bands. The limits count as peaks too, so
// band b has peak b + 1.
typedef struct bin_share {
    size_t lower_peak;
    double lower_weight;
} bin_share;

typedef struct mfcc_state {
    double *cosines;  // Around the circle, in four steps for each band.
    bin_share *shares;
    int32_t sample_rate;  // That the shares are for, or 0.
    size_t first_bin;
    size_t end_bin;
    bool exceeds_spectrum;
} mfcc_state;

static fl_status mfcc_shape(fl_call *call) {
    const fl_mfcc_params *params = call->params;
    const fl_shape *powers = &call->inputs[POWERS]->shape;
    const fl_shape *rate = &call->inputs[SAMPLE_RATE]->shape;
    if (params->rate_may_have_axes ? fl_shape_count(rate) != 1 : rate->rank != 0) {
        return FL_FAIL(call->error, "the sample rate has shape %s, but must be a scalar",
                       fl_shape_text(rate).text);
    }
    if (powers->dims[2] < 2) {
        return FL_FAIL(call->error, "a frame has %d bins, but needs 2 or more", powers->dims[2]);
    }
    if (params->coefficients > params->bands) {
        return FL_FAIL(call->error, "%d coefficients cannot come from %d filterbank channels",
                       params->coefficients, params->bands);
    }
    if (!(params->lowest_frequency >= 0 && params->highest_frequency > params->lowest_frequency)) {
        return FL_FAIL(call->error, "the frequency limits %g and %g must rise from 0 or more",
                       params->lowest_frequency, params->highest_frequency);
    }
    call->outputs[0]->shape = *powers;
    call->outputs[0]->shape.dims[2] = params->coefficients;
    return FL_OK;
}

static fl_status make_cosines(fl_call *call) {
    const size_t bands = (size_t)((const fl_mfcc_params *)call->params)->bands;
    mfcc_state *state = call->state;
    state->cosines = fl_alloc(&call->env->memory, bands, 4 * sizeof(double));
    if (!state->cosines) {
        return FL_NO_MEMORY;
    }
    for (size_t i = 0; i < 4 * bands; i++) {
        state->cosines[i] = sqrt(2 / (double)bands) * cos(M_PI_2 * (double)i / (double)bands);
    }
    return FL_OK;
}

static size_t peak_count(const fl_mfcc_params *params) {
    return (size_t)params->bands + 2;
}

static fl_status mfcc_plan(fl_call *call) {
    mfcc_state *state = call->state;
    FL_TRY(state->cosines ? FL_OK : make_cosines(call));
    const size_t bins = (size_t)call->inputs[POWERS]->shape.dims[2];
    bin_share *shares = fl_grow(&call->env->memory, state->shares, bins, sizeof(bin_share));
    if (!shares) {
        return FL_NO_MEMORY;
    }
    state->shares = shares;
    state->sample_rate = 0;
    const size_t threads = (size_t)fl_threads_count(call->env->threads);
    return fl_env_reserve_scratch(call->env,
                                  fl_size_mul(peak_count(call->params), threads * sizeof(double)));
}

static double to_mels(double hertz) {
    return 1127 * log1p(hertz / 700);
}

static void share_bins(const fl_mfcc_params *params, mfcc_state *state, int32_t bins) {
    const double bin_hertz = 0.5 * state->sample_rate / (bins - 1);
    const double last_bin = floor(params->highest_frequency / bin_hertz);
    state->exceeds_spectrum = last_bin >= bins;
    if (state->exceeds_spectrum) {
        return;
    }
    state->first_bin = (size_t)(params->lowest_frequency / bin_hertz + 1.5);
    state->end_bin = (size_t)last_bin + 1;
    const double lowest = to_mels(params->lowest_frequency);
    const double spacing = (to_mels(params->highest_frequency) - lowest) / (params->bands + 1.0);
    for (size_t bin = state->first_bin; bin < state->end_bin; bin++) {
        const double place = (to_mels((double)bin * bin_hertz) - lowest) / spacing;
        const double peak = fmin(fmax(floor(place), 0), params->bands);
        state->shares[bin] = (bin_share){(size_t)peak, peak + 1 - place};
    }
}

static void sum_bands(const mfcc_state *state, const float *powers, double *sums, size_t peaks) {
    memset(sums, 0, peaks * sizeof(double));
    for (size_t bin = state->first_bin; bin < state->end_bin; bin++) {
        const bin_share share = state->shares[bin];
        const double magnitude = sqrt((double)powers[bin]);
        sums[share.lower_peak] += magnitude * share.lower_weight;
        sums[share.lower_peak + 1] += magnitude - magnitude * share.lower_weight;
    }
}

static double cosine_sum(const double *cosines, const double *logs, size_t bands, size_t order) {
    double sum = 0;
    for (size_t band = 0, turn = order; band < bands; band++) {
        sum += cosines[turn] * logs[band];
        turn += 2 * order;
        turn -= turn < 4 * bands ? 0 : 4 * bands;
    }
    return sum;
}

static void compute_frames(void *context, size_t begin, size_t end, int thread) {
    static const double least_sum = 1e-12;
    const fl_call *call = context;
    const fl_mfcc_params *params = call->params;
    const mfcc_state *state = call->state;
    const size_t bins = (size_t)call->inputs[POWERS]->shape.dims[2];
    const size_t bands = (size_t)params->bands;
    const size_t coefficients = (size_t)params->coefficients;
    double *sums = (double *)call->env->scratch + (size_t)thread * peak_count(params);
    for (size_t frame = begin; frame < end; frame++) {
        const float *powers = (const float *)call->inputs[POWERS]->data + frame * bins;
        sum_bands(state, powers, sums, peak_count(params));
        for (size_t peak = 1; peak <= bands; peak++) {
            sums[peak] = log(sums[peak] < least_sum ? least_sum : sums[peak]);
        }
        float *output = (float *)call->outputs[0]->data + frame * coefficients;
        for (size_t order = 0; order < coefficients && !fl_should_stop(call->env); order++) {
            output[order] = (float)cosine_sum(state->cosines, sums + 1, bands, order);
        }
    }
}

static fl_status mfcc_run(fl_call *call) {
    const fl_mfcc_params *params = call->params;
    mfcc_state *state = call->state;
    const fl_shape *powers = &call->inputs[POWERS]->shape;
    const int32_t sample_rate = *(const int32_t *)call->inputs[SAMPLE_RATE]->data;
    if (sample_rate < 1) {
        return FL_FAIL(call->error, "the sample rate is %d, but must be positive", sample_rate);
    }
    if (sample_rate != state->sample_rate) {
        state->sample_rate = sample_rate;
        share_bins(params, state, powers->dims[2]);
    }
    if (state->exceeds_spectrum) {  // TensorFlow takes this, and gives zeros.
        memset(call->outputs[0]->data, 0, call->outputs[0]->bytes);
        return FL_OK;
    }
    const size_t cycles =
        (size_t)powers->dims[2] * CYCLES_PER_BIN + (size_t)params->bands * CYCLES_PER_BAND;
    fl_parallel(call->env, fl_shape_span(powers, 0, 2), fl_grain(cycles), compute_frames, call);
    return FL_OK;
}

static void mfcc_release(fl_call *call) {
    mfcc_state *state = call->state;
    fl_free(&call->env->memory, state->cosines);
    fl_free(&call->env->memory, state->shares);
    *state = (mfcc_state){0};
}

const fl_op fl_op_mfcc = {
    .inputs = FL_OPERANDS({"spectrogram", FL_TYPE(Float32), 0, FL_RANK(3)},
                          {"sample_rate", FL_TYPE(Int32)}),
    .outputs = FL_OPERANDS({"coefficients", FL_TYPE(Float32)}),
    .params_size = sizeof(fl_mfcc_params),
    .state_size = sizeof(mfcc_state),
    .shape = mfcc_shape,
    .plan = mfcc_plan,
    .run = mfcc_run,
    .release = mfcc_release,
};
