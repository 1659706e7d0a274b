// TFLite's fixed-point arithmetic. A recurrence feeds each rounding back, so the integer cells must
// round exactly as the original does.

#ifndef FL_KERNELS_RECURRENT_FIXED_POINT_H
#define FL_KERNELS_RECURRENT_FIXED_POINT_H

#include "base/common.h"

// mantissa * 2^(exponent - 31). The exponent is from -31 to 30.
typedef struct fl_multiplier {
    int32_t mantissa;
    int exponent;
} fl_multiplier;

// NaN and whatever is too small give 0, and whatever is too large the greatest multiplier.
fl_multiplier fl_multiplier_for(double real);
fl_multiplier fl_inverse_root(int32_t value);

// Halves round away from zero.
static inline int64_t fl_shift_rounding(int64_t value, int bits) {
    return bits > 0 ? (value + (INT64_C(1) << (bits - 1)) - (value < 0)) >> bits : value;
}

// The product of two numbers of which one has this many bits of fraction. Halves round up.
static inline int64_t fl_fixed_product(int64_t a, int64_t b, int bits) {
    return (a * b + (INT64_C(1) << (bits - 1))) >> bits;
}

static inline int16_t fl_saturate_q16(int64_t value) {
    return (int16_t)fl_clamp_int(value, INT16_MIN, INT16_MAX);
}

// It rounds twice.
static inline int32_t fl_apply_multiplier(int64_t value, fl_multiplier multiplier) {
    const int left = multiplier.exponent > 0 ? multiplier.exponent : 0;
    const int64_t raised = fl_clamp_int(value, INT32_MIN >> left, INT32_MAX >> left) * (1 << left);
    return (int32_t)fl_shift_rounding(fl_fixed_product(raised, multiplier.mantissa, 31),
                                      left - multiplier.exponent);
}

enum {
    FL_GATE_BITS = 3,  // The integer bits of what a gate sums.
    FL_MAX_TANH_BITS = 6,

    // With 15 bits of fraction.
    FL_Q15_ONE = INT16_MAX,
    FL_Q15_HALF = 1 << 14,
    FL_Q15_THIRD = 10923,
    FL_Q15_EIGHTH = 1 << 12,
    FL_Q15_EXP_OF_MINUS_EIGHTH = 28918,

    // With 13. Newton's method for 1 / d starts from 48/17 - 32/17 d.
    FL_Q13_ONE = 1 << 13,
    FL_Q13_GUESS_OFFSET = 23130,
    FL_Q13_GUESS_SLOPE = -15420,
    FL_RECIPROCAL_ROUNDS = 3,
};

// e^(-1/4), e^(-1/2), e^-1, e^-2 and so on, with 15 bits of fraction.
extern const int16_t fl_q15_exp_factors[FL_MAX_TANH_BITS + 3];

// Both give 15 bits of fraction.
int16_t fl_fixed_logistic(int16_t value);
int16_t fl_fixed_tanh(int16_t value, int integer_bits);

#endif
