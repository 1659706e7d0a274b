#include "kernels/reduce/reduce.h"

#include <string.h>

static float fold_f32(fl_fold fold, const float *input, size_t length, size_t stride) {
    double result = fl_fold_identity(fold);
    for (size_t i = 0; i < length; i++) {
        result = fl_fold_reals(fold, result, input[i * stride]);
    }
    return (float)result;
}

static void fold_row(fl_fold fold, const fl_fold_args *args) {
    *(float *)args->output = fold_f32(fold, args->input, args->length, 1);
}

static void fold_columns(fl_fold fold, const fl_fold_args *args) {
    const float *input = args->input;
    float *output = args->output;
    for (size_t column = 0; column < args->columns; column++) {
        output[column] = fold_f32(fold, input + column, args->length, args->stride);
    }
}

static void sum_row(const fl_fold_args *args) {
    fold_row(FL_FOLD_SUM, args);
}

static void sum_columns(const fl_fold_args *args) {
    fold_columns(FL_FOLD_SUM, args);
}

static void product_row(const fl_fold_args *args) {
    fold_row(FL_FOLD_PRODUCT, args);
}

static void product_columns(const fl_fold_args *args) {
    fold_columns(FL_FOLD_PRODUCT, args);
}

static void max_row(const fl_fold_args *args) {
    fold_row(FL_FOLD_MAX, args);
}

static void max_columns(const fl_fold_args *args) {
    fold_columns(FL_FOLD_MAX, args);
}

static void min_row(const fl_fold_args *args) {
    fold_row(FL_FOLD_MIN, args);
}

static void min_columns(const fl_fold_args *args) {
    fold_columns(FL_FOLD_MIN, args);
}

static float sum_q8(const fl_fold_args *args, size_t first, size_t stride) {
    const uint8_t *input = args->input;
    int32_t sum = 0;
    for (size_t i = 0; i < args->length; i++) {
        sum += (input[first + i * stride] ^ args->flip) - args->offset;
    }
    return (float)sum;
}

static void sum_row_q8(const fl_fold_args *args) {
    *(float *)args->output = sum_q8(args, 0, 1);
}

void fl_sum_columns_q8(const fl_fold_args *args) {
    float *output = args->output;
    for (size_t column = 0; column < args->columns; column++) {
        output[column] = sum_q8(args, column, args->stride);
    }
}

static double sum_exponentials(const float *input, size_t length, float max, float beta) {
    double sum = 0;
    for (size_t i = 0; i < length; i++) {
        sum += expf((input[i] - max) * beta);
    }
    return sum;
}

static void softmax(float *output, const float *input, size_t length, float beta) {
    const float max = fold_f32(FL_FOLD_MAX, input, length, 1);
    const float sum = (float)sum_exponentials(input, length, max, beta);
    for (size_t i = 0; i < length; i++) {
        output[i] = expf((input[i] - max) * beta) / sum;
    }
}

static void log_softmax(float *output, const float *input, size_t length, float beta) {
    const float max = fold_f32(FL_FOLD_MAX, input, length, 1);
    const float log_sum = (float)log(sum_exponentials(input, length, max, beta));
    for (size_t i = 0; i < length; i++) {
        output[i] = (input[i] - max) * beta - log_sum;
    }
}

static void column_softmax(const fl_softmax_columns *args) {
    const size_t end = args->length * args->stride;
    for (size_t column = 0; column < args->columns; column++) {
        float *values = args->values + column;
        for (size_t row = 0; row < args->length; row++) {
            const size_t at = row * args->stride;
            const float term = args->row_terms ? args->row_terms[row * args->row_term_stride] : 0;
            values[at] = values[at] * args->scale + (args->terms ? args->terms[at + column] : term);
        }
        const float max = fold_f32(FL_FOLD_MAX, values, args->length, args->stride);
        double sum = 0;
        for (size_t at = 0; at < end; at += args->stride) {
            values[at] = expf(values[at] - max);
            sum += values[at];
        }
        for (size_t at = 0; at < end; at += args->stride) {
            values[at] /= (float)sum;
        }
    }
}

void fl_argmax_q8(int64_t *positions, fl_argmax_rows rows) {
    for (size_t row = 0; row < rows.count; row++, rows.bytes += rows.length) {
        const uint8_t best = fl_best_byte_key(rows.bytes, rows.length, rows.flips) ^ rows.flips;
        positions[row] = (const uint8_t *)memchr(rows.bytes, best, rows.length) - rows.bytes;
    }
}

void fl_reduce_init(fl_reduce_kernels *kernels, fl_isa isa) {
    *kernels = (fl_reduce_kernels){
        .f32[FL_FOLD_SUM] = {sum_row, sum_columns},
        .f32[FL_FOLD_PRODUCT] = {product_row, product_columns},
        .f32[FL_FOLD_MAX] = {max_row, max_columns},
        .f32[FL_FOLD_MIN] = {min_row, min_columns},
        .argmax_q8 = fl_argmax_q8,
        .sum_q8 = {sum_row_q8, fl_sum_columns_q8},
        .softmax = softmax,
        .log_softmax = log_softmax,
        .column_softmax = column_softmax,
    };
    FL_INIT_VECTORS(fl_reduce_init, isa, kernels);
    if (FL_USES(isa, FL_ISA_AVX2)) {
        fl_reduce_init_q8_avx2(kernels);
    }
    if (FL_USES(isa, FL_ISA_NEON)) {
        fl_reduce_init_q8_neon(kernels);
    }
}
