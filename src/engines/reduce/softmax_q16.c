#include "engines/reduce/softmax_q16.h"

#include <math.h>

enum { ONE = 1 << 15, LEAST_EXPONENT = -10 };

static double reciprocal(double x) {
    return 1 / x;
}

// Each entry moves by half of the error that interpolation makes in the middle of its segment.
static void tabulate(int16_t *table, double (*function)(double), double from, double to) {
    const double step = (to - from) / FL_Q16_SEGMENTS;
    for (int i = 0; i <= FL_Q16_SEGMENTS; i++) {
        const double x = from + i * step;
        double entry = round(function(x) * ONE);
        if (i < FL_Q16_SEGMENTS) {
            const double interpolated = round((entry + function(x + step) * ONE) / 2);
            entry -= round((interpolated - round(function(x + step / 2) * ONE)) / 2);
        }
        table[i] = (int16_t)fmin(entry, INT16_MAX);
    }
}

bool fl_softmax_q16_plan(fl_softmax_q16 *softmax, const fl_tensor *input, const fl_tensor *output,
                         float beta) {
    const float scale = input->quant.scale * beta;
    if (input->type != kTfLiteInt16 || output->type != kTfLiteInt16 || !(scale > 0) ||
        isinf(scale) || output->quant.zero_point != 0 ||
        fabsf(output->quant.scale * ONE - 1) > 1e-3F) {
        return false;
    }
    if (softmax->scale == 0) {
        tabulate(softmax->exponential, exp, LEAST_EXPONENT, 0);
        tabulate(softmax->reciprocal, reciprocal, 1, 2);
    }
    softmax->scale = (double)scale * UINT16_MAX / -LEAST_EXPONENT;
    return true;
}

static uint64_t shift_rounding(uint64_t value, int bits) {
    return (value + (UINT64_C(1) << bits) / 2) >> bits;
}

void fl_softmax_q16_row(const fl_softmax_q16 *softmax, int16_t *output, const int16_t *input,
                        size_t length) {
    int32_t max = INT16_MIN;
    for (size_t i = 0; i < length; i++) {
        max = input[i] > max ? input[i] : max;
    }
    uint64_t sum = 0;
    for (size_t i = 0; i < length; i++) {
        const double place = UINT16_MAX + 0.5 + (input[i] - max) * softmax->scale;
        output[i] =
            (int16_t)fl_q16_interpolate(softmax->exponential, place > 0 ? (int32_t)place : 0);
        sum += (uint64_t)output[i];
    }

    // The sum is 2^power * (1 + fraction / 65536).
    const int power = 63 - __builtin_clzll(sum | 1);
    const int64_t fraction = (int64_t)shift_rounding(sum << 16, power) - (1 << 16);
    const int32_t factor =
        fl_q16_interpolate(softmax->reciprocal, (int32_t)fl_clamp_int(fraction, 0, UINT16_MAX));
    for (size_t i = 0; i < length; i++) {
        const uint64_t result = shift_rounding((uint64_t)output[i] * (uint64_t)factor, power);
        output[i] = (int16_t)fl_min_int((int64_t)result, INT16_MAX);
    }
}
