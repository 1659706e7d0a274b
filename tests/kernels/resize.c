#include "kernels/resize/resize.h"

#include "harness.h"

enum { TRIALS = 300, MOST_WIDTH = 12, MOST_CHANNELS = 35 };

static void check_rows(const fl_resize_kernels *tuned, const fl_resize_kernels *reference) {
    const size_t pixels = random_size(1, MOST_WIDTH);
    const size_t width = random_size(1, MOST_WIDTH);
    const size_t channels = random_size(1, MOST_CHANNELS);
    begin_trial("resize from %zu to %zu pixels of %zu", pixels, width, channels);
    fl_resize_tap taps[MOST_WIDTH];
    for (size_t x = 0; x < width; x++) {
        taps[x].before = (uint32_t)random_size(0, pixels - 1);
        taps[x].after = (uint32_t)random_size(0, pixels - 1);
        taps[x].weight = random_float(0, 1);
    }
    const size_t count = width * channels;
    const float *row = random_floats(pixels * channels, -9, 9, true);
    float *got = guarded(count * sizeof(float));
    float *want = guarded(count * sizeof(float));
    tuned->stretch(got, row, taps, width, channels);
    reference->stretch(want, row, taps, width, channels);
    expect_close(got, want, count, 0, 0);

    const float *upper = random_floats(count, -9, 9, true);
    const float *lower = random_floats(count, -9, 9, true);
    const float weight = random_float(0, 1);
    tuned->blend(got, upper, lower, weight, count);
    reference->blend(want, upper, lower, weight, count);
    expect_close(got, want, count, 0, 0);
}

static void check_filter(const fl_resize_kernels *tuned, const fl_resize_kernels *reference) {
    const size_t pixels = random_size(1, MOST_WIDTH);
    const size_t width = random_size(1, MOST_WIDTH);
    const size_t channels = random_size(1, random_size(0, 1) ? 4 : 2 * MOST_CHANNELS);
    begin_trial("filter from %zu to %zu pixels of %zu", pixels, width, channels);
    fl_resize_span spans[MOST_WIDTH];
    for (size_t x = 0; x < width; x++) {
        spans[x].first = (uint32_t)random_size(0, pixels - 1);
        spans[x].count = (uint32_t)random_size(0, pixels - spans[x].first);
    }
    const fl_resize_filter filter = {spans, random_floats(width * pixels, -1, 1, false), pixels,
                                     width};
    const float *row = random_floats(pixels * channels, -9, 9, true);
    float *got = guarded(width * channels * sizeof(float));
    float *want = guarded(width * channels * sizeof(float));
    tuned->filter(got, row, &filter, channels);
    reference->filter(want, row, &filter, channels);
    expect_close(got, want, width * channels, 0, 0);
}

void check_resize(fl_isa isa) {
    fl_resize_kernels tuned;
    fl_resize_kernels reference;
    fl_resize_init(&tuned, isa);
    fl_resize_init(&reference, FL_ISA_REFERENCE);
    for (int trial = 0; trial < TRIALS; trial++) {
        check_rows(&tuned, &reference);
        check_filter(&tuned, &reference);
    }
}
