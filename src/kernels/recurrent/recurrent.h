// What a recurrent cell computes between its matrix products.

#ifndef FL_KERNELS_RECURRENT_RECURRENT_H
#define FL_KERNELS_RECURRENT_RECURRENT_H

#include "kernels/clamp.h"
#include "kernels/dispatch.h"
#include "kernels/recurrent/fixed_point.h"

typedef enum fl_curve {
    FL_CURVE_CLAMP,
    FL_CURVE_TANH,
    FL_CURVE_LOGISTIC,
    FL_CURVE_SIGN_BIT,
} fl_curve;

typedef struct fl_cell_activation {
    fl_curve curve;
    fl_clamp clamp;  // Of FL_CURVE_CLAMP.
} fl_cell_activation;

// Without an input gate, a cell lets in as much as it forgets.
typedef struct fl_cell_gates {
    const void *input;
    const void *forget;
    const void *candidate;
} fl_cell_gates;

// Keeps the variance of a layer normalisation above 0.
#define FL_NORM_EPSILON 1e-8F

// `to` may be the very memory of an operand.
typedef struct fl_recurrent_kernels {
    // to += a, or to += a * b if there is a `b`.
    void (*accumulate)(float *to, const float *a, const float *b, size_t count);
    // Brings the row to a mean of 0 and a variance of 1, and then scales and shifts it.
    void (*normalize)(float *row, const float *weights, const float *bias, size_t count);
    // The activation of `from`, times the logistic function of `gate` if there is one.
    void (*activate)(float *to, const float *from, const float *gate, size_t count,
                     fl_cell_activation activation);
    // The gates are sums, before their activations.
    void (*update)(float *cell, const fl_cell_gates *gates, size_t count,
                   fl_cell_activation activation, fl_clamp clip);
    // The dot product of each row of `a` with the same row of `b`.
    void (*dot_rows)(float *to, const float *a, const float *b, size_t rows, size_t length);

    // sums * multiplier + zero point + addend, clamped. `addend` may be NULL.
    void (*rescale_q16)(int16_t *to, const int32_t *sums, const int16_t *addend, size_t count,
                        fl_multiplier multiplier, fl_quant_clamp clamp);
    void (*multiply_q16)(int32_t *to, const int16_t *a, const int16_t *b, size_t count);
    void (*logistic_q16)(int16_t *to, const int16_t *from, size_t count);
    void (*tanh_q16)(int16_t *to, const int16_t *from, size_t count, int integer_bits);
    // The gates have had their activations. The cell has 0 to 30 bits of fraction.
    void (*update_q16)(int16_t *cell, const fl_cell_gates *gates, size_t count, int fraction_bits,
                       fl_quant_clamp clip);
} fl_recurrent_kernels;

void fl_recurrent_init(fl_recurrent_kernels *kernels, fl_isa isa);
FL_DECLARE_VECTORS(fl_recurrent_init, fl_recurrent_kernels *kernels);
void fl_recurrent_init_q8_avx2(fl_recurrent_kernels *kernels);
void fl_recurrent_init_q8_neon(fl_recurrent_kernels *kernels);

#endif
