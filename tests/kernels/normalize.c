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

void check_normalize(fl_isa isa) {
    fl_normalize_kernels tuned;
    fl_normalize_init(&tuned, isa);
    for (int trial = 0; trial < TRIALS; trial++) {
        check_response(tuned.response);
    }
}
