#include <string.h>

#include "harness.h"
#include "kernels/channels/channels.h"
#include "kernels/optimizer/optimizer.h"

enum { TRIALS = 200, MOST_PIXELS = 11, MOST_CHANNELS = 35 };

static float *copy_floats(const float *from, size_t count) {
    return memcpy(guarded(count * sizeof(float)), from, count * sizeof(float));
}

static float *random_values(size_t count) {
    return random_floats(count, -2, 2, false);
}

static void check_sweep(const fl_channel_kernels *tuned, const fl_channel_kernels *reference) {
    const fl_sweep_function function = (fl_sweep_function)random_int(0, FL_SWEEP_FUNCTIONS - 1);
    const size_t pixels = random_size(1, MOST_PIXELS);
    const size_t channels = random_size(1, MOST_CHANNELS);
    const size_t step = channels * random_size(1, 2);
    begin_trial("sweep %d over %zu pixels of %zu, %zu apart", function, pixels, channels, step);
    const size_t results = function == FL_SWEEP_CORRELATE ? 1
                           : function == FL_SWEEP_MOMENTS ? 2
                                                          : pixels;
    const size_t count = (results - 1) * step + channels;
    float *want = random_values(count);
    fl_sweep sweep = {function, pixels, channels, .x_step = step, .result_step = step};
    sweep.x = random_values((pixels - 1) * step + channels);
    sweep.y = random_values(pixels * channels);
    sweep.x_center = random_values(channels);
    sweep.y_center = random_values(channels);
    sweep.x_scale = random_values(channels);
    sweep.y_scale = random_values(channels);
    sweep.offset = random_values(channels);
    const fl_clamp clamp = random_epilogue().clamp;
    sweep.clamp = random_int(0, 1) ? &clamp : NULL;
    float *got = sweep.result = copy_floats(want, count);
    tuned->sweep(&sweep);
    sweep.result = want;
    reference->sweep(&sweep);
    expect_close(got, want, count, 2e-5F, 1e-6F);
}

static void check_unpooling(fl_unpool_kernel *tuned, fl_unpool_kernel *reference) {
    const size_t taps = random_size(1, MOST_PIXELS);
    const size_t channels = random_size(1, MOST_CHANNELS);
    begin_trial("unpooling to %zu pixels of %zu", taps, channels);
    size_t offsets[MOST_PIXELS];
    for (size_t tap = 0; tap < taps; tap++) {
        offsets[tap] = tap * channels;
    }
    const size_t count = taps * channels;
    const bool is_alone = random_int(0, 1);
    float *want = is_alone ? random_floats(count, 0, 0, false) : random_values(count);
    float *got = copy_floats(want, count);
    fl_unpooling window = {offsets, taps, channels, random_floats(count, -9, 9, true), NULL, got};
    window.is_alone = is_alone;
    window.gradient = random_floats(channels, -9, 9, true);
    tuned(&window);
    window.result = want;
    reference(&window);
    expect_close(got, want, count, 0, 0);
}

void check_channels(fl_isa isa) {
    fl_channel_kernels tuned;
    fl_channel_kernels reference;
    fl_channels_init(&tuned, isa);
    fl_channels_init(&reference, FL_ISA_REFERENCE);
    for (int trial = 0; trial < TRIALS; trial++) {
        check_sweep(&tuned, &reference);
        check_unpooling(tuned.unpool_average, reference.unpool_average);
        check_unpooling(tuned.unpool_max, reference.unpool_max);
    }
}

static void check_update(const fl_optimizer_kernels *tuned, const fl_optimizer_kernels *reference) {
    fl_update want = {.rule = (fl_update_rule)random_int(0, FL_UPDATE_RULES - 1)};
    want.nesterov = random_int(0, 1);
    want.updates_slots = random_int(0, 1);
    want.count = random_size(1, MOST_CHANNELS);
    begin_trial("update %d of %zu", want.rule, want.count);
    want.gradient = random_floats(want.count, -1, 1, true);
    want.scalars = random_floats(FL_UPDATE_MOST_SCALARS, 0, 1, false);
    fl_update got = want;
    for (int i = 0; i < FL_UPDATE_MOST_VARIABLES; i++) {
        want.variables[i] = random_floats(want.count, 0, 1, false);
        got.variables[i] = copy_floats(want.variables[i], want.count);
    }
    tuned->f32(&got);
    reference->f32(&want);
    for (int i = 0; i < FL_UPDATE_MOST_VARIABLES; i++) {
        expect_close(got.variables[i], want.variables[i], want.count, 0, 0);
    }
}

void check_optimizer(fl_isa isa) {
    fl_optimizer_kernels tuned;
    fl_optimizer_kernels reference;
    fl_optimizer_init(&tuned, isa);
    fl_optimizer_init(&reference, FL_ISA_REFERENCE);
    for (int trial = 0; trial < TRIALS; trial++) {
        check_update(&tuned, &reference);
    }
}
