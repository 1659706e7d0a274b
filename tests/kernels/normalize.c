#include "kernels/normalize/normalize.h"

#include <string.h>

#include "harness.h"

enum { TRIALS = 300 };

static void check_response(fl_response_kernel *tuned) {
    const fl_response response = {random_size(1, 40), random_size(0, 12), random_float(-0.2F, 3),
                                  random_float(0, 2), random_float(-0.5F, 1.5F)};
    begin_trial("response of %zu within %zu: (%g + %g s)^-%g", response.length, response.radius,
                response.bias, response.alpha, response.beta);
    const size_t bytes = response.length * sizeof(float);
    const float *row = random_floats(response.length, -9, 9, random_size(0, 3) == 0);
    float *squares = guarded(bytes + 2 * response.radius * sizeof(float));
    float *want = guarded(bytes);
    float *got = memcpy(guarded(bytes), row, bytes);
    tuned(got, got, squares, &response);
    fl_response_scalar(want, row, squares, &response);
    expect_close(got, want, response.length, 1e-9F, 5e-6F);
}

static void check_norms(const fl_normalize_kernels *tuned, const fl_normalize_kernels *reference) {
    const size_t rows = random_size(1, 11);
    const size_t width = random_size(1, 90);
    const size_t count = rows * width;
    const bool is_centred = random_size(0, 1);
    begin_trial("norms of %zu by %zu, centred %d", rows, width, is_centred);
    const fl_norm_block plain = {
        .to = guarded(count * sizeof(float)),
        .from = random_floats(count, -2, 4, false),
        .rows = rows,
        .width = width,
        .gains = random_size(0, 1) ? random_floats(width, -2, 2, false) : NULL,
        .biases = random_size(0, 1) ? random_floats(width, -2, 2, false) : NULL,
        .clamp = random_epilogue().clamp,
    };
    fl_norm_block in_place = plain;
    in_place.from = in_place.to = guarded(count * sizeof(float));
    memcpy(in_place.to, plain.from, count * sizeof(float));
    tuned->rows(&in_place, is_centred, 0.1F);
    reference->rows(&plain, is_centred, 0.1F);
    expect_close(in_place.to, plain.to, count, 5e-6F, 2e-6F);

    float *got = guarded(2 * width * sizeof(float));
    float *want = guarded(2 * width * sizeof(float));
    tuned->moments(&plain, got, got + width);
    reference->moments(&plain, want, want + width);
    expect_close(got, want, 2 * width, 2e-6F, 2e-6F);

    memcpy(in_place.to, plain.from, count * sizeof(float));
    tuned->columns(&in_place, want + width);
    reference->columns(&plain, want + width);
    expect_close(in_place.to, plain.to, count, 2e-6F, 2e-6F);
}

void check_normalize(fl_isa isa) {
    fl_normalize_kernels reference;
    fl_normalize_init(&reference, FL_ISA_REFERENCE);
    fl_normalize_kernels tuned;
    fl_normalize_init(&tuned, isa);
    for (int trial = 0; trial < TRIALS; trial++) {
        check_response(tuned.response);
        check_norms(&tuned, &reference);
    }
}
