#include "kernels/reduce/reduce.h"

#include <string.h>

#include "harness.h"

enum { TRIALS = 200 };

// Mostly short, and now and then the most that is allowed.
static size_t random_length(size_t most) {
    const size_t kind = random_size(0, 7);
    return kind == 0 ? most : random_size(0, kind == 1 ? most : 70);
}

static fl_fold_args random_fold(bool row) {
    fl_fold_args args = {
        .length = random_length(row ? FL_FOLD_MOST_IN_ROW : FL_FOLD_MOST_IN_COLUMN),
        .columns = row ? 1 : random_size(1, 150),
        .flip = random_size(0, 1) ? 0x80 : 0,
        .offset = (uint8_t)random_size(0, UINT8_MAX),
    };
    args.stride = row ? 1 : args.columns + random_size(0, 3);
    return args;
}

static size_t input_count(const fl_fold_args *args) {
    return (fl_max_size(args->length, 1) - 1) * args->stride + args->columns;
}

static void compare_folds(const fl_fold_kernels *tuned, const fl_fold_kernels *reference, bool row,
                          fl_fold_args *args, float tolerance) {
    const float *want = args->output = guarded(args->columns * sizeof(float));
    (row ? reference->row : reference->columns)(args);
    args->output = guarded(args->columns * sizeof(float));
    (row ? tuned->row : tuned->columns)(args);
    expect_close(args->output, want, args->columns, 0, tolerance);
}

// The terms of a sum have one sign, so that its error is relative to the result.
static float *random_terms(size_t count) {
    float *terms = random_floats(count, 0, 3, random_size(0, 1));
    const float sign = random_size(0, 1) ? 1 : -1;
    for (size_t i = 0; i < count; i++) {
        terms[i] = copysignf(terms[i], sign);
    }
    return terms;
}

static void check_f32(const fl_fold_kernels *tuned, const fl_fold_kernels *reference, fl_fold fold,
                      bool row) {
    fl_fold_args args = random_fold(row);
    begin_trial("fold %d of [%zu,%zu], stride %zu", fold, args.length, args.columns, args.stride);
    args.input = random_terms(input_count(&args));
    compare_folds(tuned, reference, row, &args, fold == FL_FOLD_SUM ? 2e-6F : 0);
}

static void check_q8(const fl_fold_kernels *tuned, const fl_fold_kernels *reference, bool row) {
    fl_fold_args args = random_fold(row);
    begin_trial("8-bit sum of [%zu,%zu], stride %zu", args.length, args.columns, args.stride);
    args.input = random_bytes(input_count(&args));
    compare_folds(tuned, reference, row, &args, 0);
}

static void check_argmax(fl_argmax_kernel *tuned, fl_argmax_kernel *reference) {
    fl_argmax_rows rows = {.count = random_size(1, 40),
                           .length = 1 + random_length(300),
                           .flips = (uint8_t)(0x80 * random_int(0, 1) ^ 0xff * random_int(0, 1))};
    begin_trial("argmax of [%zu,%zu], flips %d", rows.count, rows.length, rows.flips);
    rows.bytes = random_bytes(rows.count * rows.length);
    int64_t *got = guarded(rows.count * sizeof *got);
    int64_t *want = guarded(rows.count * sizeof *want);
    tuned(got, rows);
    reference(want, rows);
    expect_same_bytes(got, want, rows.count * sizeof *got);
}

static void check_softmax(const char *name, fl_softmax_kernel *tuned, fl_softmax_kernel *reference,
                          float absolute) {
    const size_t length = 1 + random_length(5000);
    const float beta = random_size(0, 1) ? 1 : random_float(0.1F, 3);
    const float centre = random_float(-200, 200);
    const float spread = random_size(0, 1) ? 3 : 80;
    begin_trial("%s of %zu, beta %g", name, length, beta);
    const float *input = random_floats(length, centre - spread, centre + spread, random_size(0, 1));
    float *want = guarded(length * sizeof(float));
    reference(want, input, length, beta);
    float *got = guarded(length * sizeof(float));
    tuned(got, input, length, beta);
    expect_close(got, want, length, absolute, 2e-6F);

    float *in_place = memcpy(guarded(length * sizeof(float)), input, length * sizeof(float));
    tuned(in_place, in_place, length, beta);
    expect_close(in_place, got, length, 0, 0);
}

static void check_column_softmax(fl_column_softmax_kernel *tuned,
                                 fl_column_softmax_kernel *reference) {
    enum { STRIDE = 32 };
    const size_t length = random_size(1, 60);
    const size_t count = length * STRIDE;
    const size_t kind = random_size(0, 2);
    const size_t columns = random_size(1, STRIDE);
    begin_trial("softmax down %zu columns of %zu, terms %zu", columns, length, kind);
    fl_softmax_columns args = {
        .values = random_floats(count, -9, 9, random_size(0, 3) == 0),
        .length = length,
        .columns = columns,
        .stride = STRIDE,
        .scale = random_size(0, 1) ? 1 : -0.25F,
        .terms = kind == 1 ? random_floats(count, -5, 5, false) : NULL,
        .row_terms = kind == 2 ? random_floats(2 * length - 1, -5, 5, false) : NULL,
        .row_term_stride = 2,
    };
    float *got = memcpy(guarded(count * sizeof(float)), args.values, count * sizeof(float));
    const float *want = args.values;
    reference(&args);
    args.values = got;
    tuned(&args);
    for (size_t first = 0; first < count; first += STRIDE) {
        expect_close(got + first, want + first, columns, 1e-37F, 2e-6F);
    }
}

void check_reduce(fl_isa isa) {
    fl_reduce_kernels reference;
    fl_reduce_init(&reference, FL_ISA_REFERENCE);
    fl_reduce_kernels tuned;
    fl_reduce_init(&tuned, isa);
    for (int trial = 0; trial < TRIALS; trial++) {
        const bool row = trial % 2;
        for (fl_fold fold = 0; fold < FL_FOLD_COUNT; fold++) {
            if (tuned.f32[fold].row != reference.f32[fold].row) {
                check_f32(&tuned.f32[fold], &reference.f32[fold], fold, row);
            }
        }
        if (tuned.sum_q8.row != reference.sum_q8.row) {
            check_q8(&tuned.sum_q8, &reference.sum_q8, row);
        }
        check_argmax(tuned.argmax_q8, reference.argmax_q8);
        check_softmax("softmax", tuned.softmax, reference.softmax, 1e-37F);
        check_softmax("log softmax", tuned.log_softmax, reference.log_softmax, 1e-6F);
        check_column_softmax(tuned.column_softmax, reference.column_softmax);
    }
}
