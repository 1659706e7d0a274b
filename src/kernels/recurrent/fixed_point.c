#include "kernels/recurrent/fixed_point.h"

#include <math.h>

const int16_t fl_q15_exp_factors[FL_MAX_TANH_BITS + 3] = {25520, 19875, 12055, 4435, 600, 11};

fl_multiplier fl_multiplier_for(double real) {
    if (!(real >= 0x1p-32)) {
        return (fl_multiplier){0};
    }
    int exponent;
    const int64_t mantissa = llround(frexp(fmin(real, 0x1p30 - 1), &exponent) * 0x1p31);
    const bool carries = mantissa > INT32_MAX;
    return (fl_multiplier){(int32_t)(mantissa >> carries), exponent + carries};
}

static int64_t product_q31(int64_t a, int64_t b) {
    return fl_fixed_product(a, b, 31);
}

static int64_t raise_q31(int64_t value, int bits) {
    return fl_clamp_int(value * (1 << bits), INT32_MIN, INT32_MAX);
}

// Newton's method, with 28 bits of fraction.
fl_multiplier fl_inverse_root(int32_t value) {
    enum { ONE = 1 << 28, HALF_ROOT_OF_TWO = 1518500250, ROUNDS = 5 };
    if (value <= 1) {
        return (fl_multiplier){INT32_MAX, 0};
    }
    int exponent = -11;
    for (; value >= 2 * ONE; value /= 4) {
        exponent--;
    }
    for (; value < ONE / 2; value *= 4) {
        exponent++;
    }
    const int64_t half = fl_shift_rounding(value / 2, 1);
    int64_t root = ONE;
    for (int round = 0; round < ROUNDS; round++) {
        const int64_t cube = raise_q31(product_q31(product_q31(root, root), root), 6);
        root = raise_q31(product_q31(ONE + ONE / 2, root) - product_q31(half, cube), 3);
    }
    const int left = exponent > 0 ? exponent : 0;
    const int64_t mantissa = raise_q31(product_q31(root, HALF_ROOT_OF_TWO), left);
    return (fl_multiplier){(int32_t)mantissa, exponent - left};
}

static int32_t product_q15(int32_t a, int32_t b) {
    return (int32_t)fl_fixed_product(a, b, 15);
}

static int32_t raise_q15(int32_t value, int bits) {
    return fl_saturate_q16((int64_t)value * (1 << bits));
}

// e^-magnitude: a series about -1/8 for the last quarter, and a factor for each bit of the rest.
static int32_t exp_of_negated(int32_t magnitude, int integer_bits) {
    if (magnitude == 0) {
        return FL_Q15_ONE;
    }
    const int quarter_bit = 13 - integer_bits;
    const int32_t quarters = (magnitude - 1) >> quarter_bit;
    const int32_t x = FL_Q15_EIGHTH - ((magnitude - (quarters << quarter_bit)) << integer_bits);
    const int32_t square = product_q15(x, x);
    const int32_t high = ((product_q15(square, square) + 2) >> 2) + product_q15(square, x);
    const int32_t series = x + ((product_q15(high, FL_Q15_THIRD) + square + 1) >> 1);
    int32_t result = fl_saturate_q16(FL_Q15_EXP_OF_MINUS_EIGHTH +
                                     product_q15(FL_Q15_EXP_OF_MINUS_EIGHTH, series));
    for (int bit = 0; quarters >> bit; bit++) {
        result = (quarters >> bit) & 1 ? product_q15(result, fl_q15_exp_factors[bit]) : result;
    }
    return result;
}

// 2 / (1 + x), with 13 bits of fraction.
static int32_t two_over_one_plus(int32_t x) {
    const int32_t divisor = (x + FL_Q15_ONE + 1) / 2;
    int32_t result = FL_Q13_GUESS_OFFSET + product_q15(divisor, FL_Q13_GUESS_SLOPE);
    for (int round = 0; round < FL_RECIPROCAL_ROUNDS; round++) {
        result += raise_q15(product_q15(result, FL_Q13_ONE - product_q15(divisor, result)), 2);
    }
    return result;
}

int16_t fl_fixed_logistic(int16_t value) {
    if (value == 0) {
        return FL_Q15_HALF;
    }
    const int32_t small = exp_of_negated(value < 0 ? -value : value, FL_GATE_BITS);
    const int32_t upper = raise_q15(two_over_one_plus(small), 1);
    return (int16_t)(value > 0 ? upper : FL_Q15_ONE - upper);
}

int16_t fl_fixed_tanh(int16_t value, int integer_bits) {
    if (value == 0) {
        return 0;
    }
    const int32_t small = exp_of_negated(value < 0 ? -value : value, integer_bits + 1);
    const int32_t magnitude = raise_q15(two_over_one_plus(small) - FL_Q13_ONE, 2);
    return (int16_t)(value > 0 ? magnitude : -magnitude);
}
