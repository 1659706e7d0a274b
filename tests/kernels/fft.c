#include "kernels/fft/fft.h"

#include <string.h>

#include "harness.h"

enum { TRIALS = 100, MOST_COUNT = 21 };

typedef struct fft_trial {
    fl_fft_kernels tuned;
    fl_fft_kernels reference;
    size_t size;  // Of a real number.
} fft_trial;

static void *random_reals(const fft_trial *trial, size_t count) {
    float *floats = random_floats(count, -9, 9, false);
    if (trial->size == sizeof(float)) {
        return floats;
    }
    double *doubles = guarded(count * sizeof(double));
    for (size_t i = 0; i < count; i++) {
        doubles[i] = floats[i] / 3.0;
    }
    return doubles;
}

static fl_planes random_planes(const fft_trial *trial, size_t count) {
    return (fl_planes){random_reals(trial, count), random_reals(trial, count)};
}

static void expect_same_planes(fl_planes got, fl_planes want, size_t bytes) {
    expect_same_bytes(got.re, want.re, bytes);
    expect_same_bytes(got.im, want.im, bytes);
}

// Copies one lane into planes of its own, which the reference kernels take.
static void copy_lane(const fft_trial *trial, fl_planes to, fl_planes from, size_t lane,
                      size_t rows) {
    for (size_t row = 0; row < rows; row++) {
        const size_t at = (row * trial->tuned.lanes + lane) * trial->size;
        memcpy((char *)to.re + row * trial->size, (char *)from.re + at, trial->size);
        memcpy((char *)to.im + row * trial->size, (char *)from.im + at, trial->size);
    }
}

static void check_pass(const fft_trial *trial) {
    static const size_t radices[] = {2, 3, 4, 5, 7, 11, 13};
    fl_fft_pass pass = {.radix = radices[random_size(0, FL_COUNT(radices) - 1)]};
    pass.count = random_size(1, 5);
    pass.root_step = random_size(1, 3);
    pass.width = random_size(1, 3) * trial->tuned.lanes;
    begin_trial("FFT pass of radix %zu, %zu by %zu", pass.radix, pass.count, pass.width);
    const size_t count = pass.radix * pass.count * pass.width;
    pass.roots = random_planes(trial, pass.radix * pass.count * pass.root_step);
    pass.from = random_planes(trial, count);
    const fl_planes got = pass.to = random_planes(trial, count);
    trial->tuned.pass(&pass);
    pass.to = random_planes(trial, count);
    trial->reference.pass(&pass);
    expect_same_planes(got, pass.to, count * trial->size);
}

static void check_rows(const fft_trial *trial) {
    const size_t rows = random_size(2, MOST_COUNT);
    const size_t lane = random_size(0, trial->tuned.lanes - 1);
    begin_trial("FFT factors for lane %zu of %zu rows", lane, rows);
    const fl_planes factors = random_planes(trial, rows);
    const fl_planes all = random_planes(trial, rows * trial->tuned.lanes);
    const fl_planes got = random_planes(trial, rows);
    const fl_planes want = random_planes(trial, rows);
    copy_lane(trial, want, all, lane, rows);
    trial->tuned.multiply(all, factors, rows);
    trial->tuned.untangle(all, factors, rows - 1);
    trial->reference.multiply(want, factors, rows);
    trial->reference.untangle(want, factors, rows - 1);
    copy_lane(trial, got, all, lane, rows);
    expect_same_planes(got, want, rows * trial->size);
}

static void check_transfers(const fft_trial *trial) {
    const size_t rows = random_size(1, MOST_COUNT);
    const size_t step = 2 * random_size(1, 2);
    const size_t lane = random_size(0, trial->tuned.lanes - 1);
    begin_trial("FFT transfer of lane %zu of %zu rows, with step %zu", lane, rows, step);
    const size_t im_count = rows - random_size(0, 1);
    const size_t length = (rows - 1) * step + 1 + (im_count == rows);
    void *lines[FL_FFT_MOST_LANES] = {0};
    for (size_t i = 0; i < trial->tuned.lanes; i++) {
        lines[i] = random_reals(trial, length);
    }
    void *line = memcpy(guarded(length * trial->size), lines[lane], length * trial->size);
    const fl_fft_transfer all = {
        random_planes(trial, rows * trial->tuned.lanes), lines, step, rows, im_count, 0.3};
    const fl_fft_transfer one = {random_planes(trial, rows), &line, step, rows, im_count, 0.3};
    const fl_planes got = random_planes(trial, rows);
    trial->tuned.gather(&all);
    trial->reference.gather(&one);
    copy_lane(trial, got, all.planes, lane, rows);
    expect_same_planes(got, one.planes, im_count * trial->size);
    trial->tuned.scatter(&all);
    trial->reference.scatter(&one);
    expect_same_bytes(lines[lane], line, length * trial->size);
}

static void check_type(void (*init)(fl_fft_kernels *, fl_isa), size_t size, fl_isa isa) {
    fft_trial trial = {.size = size};
    init(&trial.tuned, isa);
    init(&trial.reference, FL_ISA_REFERENCE);
    for (int i = 0; i < TRIALS; i++) {
        check_pass(&trial);
        check_rows(&trial);
        check_transfers(&trial);
    }
}

void check_fft(fl_isa isa) {
    check_type(fl_fft_init_float, sizeof(float), isa);
    check_type(fl_fft_init_double, sizeof(double), isa);
}
