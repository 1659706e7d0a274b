#include "kernels/recurrent/recurrent.h"

#include <string.h>

#include "harness.h"

enum { TRIALS = 200, MOST_CELLS = 50, WORD_VALUES = 1 << 16 };

static void *copy_of(const void *data, size_t bytes) {
    return memcpy(guarded(bytes), data, bytes);
}

static const float *floats_or_null(size_t count) {
    return random_int(0, 1) ? random_floats(count, -9, 9, true) : NULL;
}

static void check_floats(const fl_recurrent_kernels *tuned, const fl_recurrent_kernels *reference) {
    const size_t count = random_size(1, MOST_CELLS);
    const fl_cell_activation activation = {(fl_curve)random_int(0, FL_CURVE_SIGN_BIT), {-1, 6}};
    begin_trial("%zu float cells with curve %d", count, activation.curve);
    const float *a = random_floats(count, -3, 3, false);
    const float *b = random_floats(count, -3, 3, false);
    float *got = random_floats(count, -3, 3, false);
    float *want = copy_of(got, count * sizeof *got);

    const float *factors = random_int(0, 1) ? b : NULL;
    tuned->accumulate(got, a, factors, count);
    reference->accumulate(want, a, factors, count);
    expect_close(got, want, count, 1e-6F, 1e-6F);

    memcpy(got, want, count * sizeof *got);
    tuned->normalize(got, a, b, count);
    reference->normalize(want, a, b, count);
    expect_close(got, want, count, 2e-5F, 1e-5F);

    const fl_cell_gates gates = {floats_or_null(count), random_floats(count, -9, 9, true),
                                 random_floats(count, -9, 9, true)};
    memcpy(got, want, count * sizeof *got);
    tuned->update(got, &gates, count, activation, (fl_clamp){-4, 4});
    reference->update(want, &gates, count, activation, (fl_clamp){-4, 4});
    expect_close(got, want, count, 4e-6F, 1e-6F);

    tuned->activate(got, gates.candidate, gates.input, count, activation);
    reference->activate(want, gates.candidate, gates.input, count, activation);
    expect_close(got, want, count, 1e-30F, 1e-6F);

    const size_t length = random_size(1, count);
    tuned->dot_rows(got, a, b, count / length, length);
    reference->dot_rows(want, a, b, count / length, length);
    expect_close(got, want, count / length, 1e-5F, 1e-5F);
}

// What the logistic function can give.
static int16_t *random_gate(size_t count) {
    int16_t *gate = random_bytes(count * sizeof *gate);
    for (size_t i = 0; i < count; i++) {
        gate[i] &= INT16_MAX;
    }
    return gate;
}

static void check_words(const fl_recurrent_kernels *tuned, const fl_recurrent_kernels *reference) {
    const size_t count = random_size(1, MOST_CELLS);
    const size_t bytes = count * sizeof(int16_t);
    const fl_multiplier multiplier = {random_int(0, INT32_MAX - 1), random_int(-31, 30)};
    const fl_quant_clamp clamp = {random_int(-128, 127), random_int(INT16_MIN, 0),
                                  random_int(0, INT16_MAX)};
    begin_trial("%zu int16 cells with exponent %d", count, multiplier.exponent);
    const int16_t *a = random_bytes(bytes);
    int16_t *got = random_bytes(bytes);
    int16_t *want = copy_of(got, bytes);

    int32_t *sums = guarded(2 * bytes);
    int32_t *true_sums = guarded(2 * bytes);
    tuned->multiply_q16(sums, a, got, count);
    reference->multiply_q16(true_sums, a, want, count);
    expect_same_bytes(sums, true_sums, 2 * bytes);

    const fl_cell_gates gates = {random_int(0, 1) ? random_gate(count) : NULL, random_gate(count),
                                 a};
    const int fraction_bits = random_int(0, 30);
    tuned->update_q16(got, &gates, count, fraction_bits, clamp);
    reference->update_q16(want, &gates, count, fraction_bits, clamp);
    expect_same_bytes(got, want, bytes);

    sums = random_int(0, 1) ? random_bytes(2 * bytes) : random_bias(FL_ARITHMETIC_Q8, count);
    const int16_t *addend = random_int(0, 1) ? a : NULL;
    tuned->rescale_q16(got, sums, addend, count, multiplier, clamp);
    reference->rescale_q16(want, sums, addend, count, multiplier, clamp);
    expect_same_bytes(got, want, bytes);
}

// Every value, and a few more for a tail.
static void check_curves(const fl_recurrent_kernels *tuned, const fl_recurrent_kernels *reference) {
    const size_t count = WORD_VALUES + 3;
    begin_trial("the int16 curves");
    int16_t *values = guarded(count * sizeof *values);
    int16_t *got = guarded(count * sizeof *got);
    int16_t *want = guarded(count * sizeof *want);
    for (size_t i = 0; i < count; i++) {
        values[i] = (int16_t)i;
    }
    tuned->logistic_q16(got, values, count);
    reference->logistic_q16(want, values, count);
    expect_same_bytes(got, want, count * sizeof *got);
    for (int bits = 0; bits <= FL_MAX_TANH_BITS; bits++) {
        tuned->tanh_q16(got, values, count, bits);
        reference->tanh_q16(want, values, count, bits);
        expect_same_bytes(got, want, count * sizeof *got);
    }
}

void check_recurrent(fl_isa isa) {
    fl_recurrent_kernels tuned;
    fl_recurrent_kernels reference;
    fl_recurrent_init(&tuned, isa);
    fl_recurrent_init(&reference, FL_ISA_REFERENCE);
    const bool has_words = tuned.tanh_q16 != reference.tanh_q16;
    for (int trial = 0; trial < TRIALS; trial++) {
        check_floats(&tuned, &reference);
        if (has_words) {
            check_words(&tuned, &reference);
        }
    }
    if (has_words) {
        check_curves(&tuned, &reference);
    }
}
