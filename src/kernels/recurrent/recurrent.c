// The reference kernels, and the choice among the variants.

#include "kernels/recurrent/recurrent.h"

static void accumulate(float *to, const float *a, const float *b, size_t count) {
    for (size_t i = 0; i < count; i++) {
        to[i] += b ? a[i] * b[i] : a[i];
    }
}

static void normalize(float *row, const float *weights, const float *bias, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += row[i];
    }
    const float mean = (float)(sum / (double)count);
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        squares += (row[i] - mean) * (row[i] - mean);
    }
    const float factor = 1 / sqrtf((float)(squares / (double)count) + FL_NORM_EPSILON);
    for (size_t i = 0; i < count; i++) {
        row[i] = (row[i] - mean) * factor * weights[i] + bias[i];
    }
}

static float logistic(float x) {
    return 1 / (1 + expf(-x));
}

static float apply(fl_cell_activation activation, float x) {
    switch (activation.curve) {
    case FL_CURVE_TANH:
        return tanhf(x);
    case FL_CURVE_LOGISTIC:
        return logistic(x);
    case FL_CURVE_SIGN_BIT:
        return signbit(x) ? 1.0F : 0.0F;
    default:
        return fl_clamp_f32(x, activation.clamp);
    }
}

static void activate(float *to, const float *from, const float *gate, size_t count,
                     fl_cell_activation activation) {
    for (size_t i = 0; i < count; i++) {
        to[i] = apply(activation, from[i]) * (gate ? logistic(gate[i]) : 1);
    }
}

static void update(float *cell, const fl_cell_gates *gates, size_t count,
                   fl_cell_activation activation, fl_clamp clip) {
    const float *input = gates->input;
    for (size_t i = 0; i < count; i++) {
        const float kept = logistic(((const float *)gates->forget)[i]);
        const float admitted = input ? logistic(input[i]) : 1 - kept;
        const float candidate = apply(activation, ((const float *)gates->candidate)[i]);
        cell[i] = fl_clamp_f32(cell[i] * kept + candidate * admitted, clip);
    }
}

static void dot_rows(float *to, const float *a, const float *b, size_t rows, size_t length) {
    for (size_t row = 0; row < rows; row++) {
        double sum = 0;
        for (size_t i = row * length; i < (row + 1) * length; i++) {
            sum += a[i] * b[i];
        }
        to[row] = (float)sum;
    }
}

static void rescale_q16(int16_t *to, const int32_t *sums, const int16_t *addend, size_t count,
                        fl_multiplier multiplier, fl_quant_clamp clamp) {
    for (size_t i = 0; i < count; i++) {
        const int64_t offset = clamp.zero_point + (addend ? addend[i] : 0);
        to[i] = (int16_t)fl_clamp_int(fl_apply_multiplier(sums[i], multiplier) + offset, clamp.min,
                                      clamp.max);
    }
}

static void multiply_q16(int32_t *to, const int16_t *a, const int16_t *b, size_t count) {
    for (size_t i = 0; i < count; i++) {
        to[i] = a[i] * b[i];
    }
}

static void logistic_q16(int16_t *to, const int16_t *from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        to[i] = fl_fixed_logistic(from[i]);
    }
}

static void tanh_q16(int16_t *to, const int16_t *from, size_t count, int integer_bits) {
    for (size_t i = 0; i < count; i++) {
        to[i] = fl_fixed_tanh(from[i], integer_bits);
    }
}

static void update_q16(int16_t *cell, const fl_cell_gates *gates, size_t count, int fraction_bits,
                       fl_quant_clamp clip) {
    const int16_t *input = gates->input;
    for (size_t i = 0; i < count; i++) {
        const int64_t kept = ((const int16_t *)gates->forget)[i];
        const int64_t admitted = input ? input[i] : FL_Q15_ONE - kept;
        const int64_t candidate = ((const int16_t *)gates->candidate)[i];
        const int64_t old = fl_shift_rounding(cell[i] * kept, 15);
        const int64_t new = fl_shift_rounding(candidate * admitted, 30 - fraction_bits);
        cell[i] = (int16_t)fl_clamp_int(old + new, clip.min, clip.max);
    }
}

void fl_recurrent_init(fl_recurrent_kernels *kernels, fl_isa isa) {
    *kernels = (fl_recurrent_kernels){
        .accumulate = accumulate,
        .normalize = normalize,
        .activate = activate,
        .update = update,
        .dot_rows = dot_rows,
        .rescale_q16 = rescale_q16,
        .multiply_q16 = multiply_q16,
        .logistic_q16 = logistic_q16,
        .tanh_q16 = tanh_q16,
        .update_q16 = update_q16,
    };
    FL_INIT_VECTORS(fl_recurrent_init, isa, kernels);
    if (FL_USES(isa, FL_ISA_AVX2)) {
        fl_recurrent_init_q8_avx2(kernels);
    }
    if (FL_USES(isa, FL_ISA_NEON)) {
        fl_recurrent_init_q8_neon(kernels);
    }
}
