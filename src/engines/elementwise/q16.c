#include "engines/elementwise/q16.h"

enum {

    // The knots of tanh cover only positive inputs, which are first rescaled to finer steps.
    TANH_SEGMENTS = 255,
    TANH_SEGMENT_BITS = 8,
    TANH_STEPS_IN_ONE = 3 << 12,
};

static void interpolate(void *to, const void *from, size_t count, const void *params) {
    const int16_t *knots = ((const fl_q16_curve *)params)->knots;
    for (size_t i = 0; i < count; i++) {
        const int32_t place = ((const int16_t *)from)[i] - INT16_MIN;
        ((int16_t *)to)[i] = (int16_t)fl_q16_interpolate(knots, place);
    }
}

// Outside their domains, the logarithm gives the least output and the inverse root the greatest.
static float curve_at(fl_unary_function function, float x, float output_scale) {
    if ((function == FL_UNARY_LOG || function == FL_UNARY_RSQRT) && x <= 0) {
        return (float)(function == FL_UNARY_LOG ? INT16_MIN : INT16_MAX) * output_scale;
    }
    return (float)fl_unary_real(&(fl_unary){.function = function}, x);
}

static void place_knots(fl_q16_curve *curve, fl_unary_function function, float input_scale,
                        float output_scale) {
    const float start = input_scale * INT16_MIN;
    const float width = (input_scale * INT16_MAX - start) / FL_Q16_SEGMENTS;
    const float steps_in_one = 0x1p16F / (output_scale * INT16_MAX - output_scale * INT16_MIN);
    for (int i = 0; i <= FL_Q16_SEGMENTS; i++) {
        const float x = start + (float)i * width;
        const float next_x = start + (float)(i + 1) * width;
        const float here = roundf(curve_at(function, x, output_scale) * steps_in_one);
        const float middle = roundf(curve_at(function, x + width / 2, output_scale) * steps_in_one);
        const float next = curve_at(function, next_x, output_scale) * steps_in_one;
        // A knot moves to share the error of the straight line with the middle of its segment.
        const float error = roundf((here + next) / 2) - middle;
        const float knot = here - (i < FL_Q16_SEGMENTS && isfinite(error) ? roundf(error / 2) : 0);
        curve->knots[i] = (int16_t)fmaxf(fminf(knot, INT16_MAX), INT16_MIN);
    }
}

static void interpolate_tanh(void *to, const void *from, size_t count, const void *params) {
    const fl_q16_curve *curve = params;
    const int64_t half = (INT64_C(1) << curve->shift) / 2;
    for (size_t i = 0; i < count; i++) {
        const int64_t x = (((const int16_t *)from)[i] * curve->multiplier + half) >> curve->shift;
        const int64_t position = fl_min_int(x < 0 ? -x : x, TANH_SEGMENTS << TANH_SEGMENT_BITS);
        const int16_t *knot = &curve->knots[position >> TANH_SEGMENT_BITS];
        const int64_t rise = (knot[1] - knot[0]) * (position % (1 << TANH_SEGMENT_BITS));
        const int64_t y = knot[0] + ((rise + (1 << (TANH_SEGMENT_BITS - 1))) >> TANH_SEGMENT_BITS);
        ((int16_t *)to)[i] = (int16_t)(x < 0 ? -y : y);
    }
}

static void place_tanh_knots(fl_q16_curve *curve, float input_scale) {
    for (int i = 0; i < TANH_SEGMENTS; i++) {
        const double x = (double)(i << TANH_SEGMENT_BITS) / TANH_STEPS_IN_ONE;
        curve->knots[i] = (int16_t)round(tanh(x) * 0x1p15);
    }
    curve->knots[TANH_SEGMENTS] = INT16_MAX;
    curve->knots[TANH_SEGMENTS + 1] = INT16_MAX;

    // The multiplier keeps 15 bits. Above the cap, any input but 0 saturates.
    double multiplier = fmin((double)input_scale * TANH_STEPS_IN_ONE, 0x1p16);
    for (curve->shift = 0; multiplier * 2 <= INT16_MAX && curve->shift < 31; curve->shift++) {
        multiplier *= 2;
    }
    curve->multiplier = (int64_t)multiplier;
}

static void multiply_logistic(void *to, const void *from, size_t count, const void *params) {
    const fl_q16_curve *curve = params;
    for (size_t i = 0; i < count; i++) {
        unsigned digits = ((const uint16_t *)from)[i];
        double power = 1;
        for (int place = 0; place < FL_Q16_DIGITS; place++, digits >>= FL_Q16_DIGIT_BITS) {
            power *= curve->factors[place][digits % (1 << FL_Q16_DIGIT_BITS)];
        }
        ((int16_t *)to)[i] = (int16_t)fl_min_int((int64_t)(0x1p15 / (1 + power) + 0.5), INT16_MAX);
    }
}

static void find_factors(fl_q16_curve *curve, double input_scale) {
    for (int place = 0; place < FL_Q16_DIGITS; place++) {
        for (int digit = 0; digit < 1 << FL_Q16_DIGIT_BITS; digit++) {
            const int bits = digit << (place * FL_Q16_DIGIT_BITS);
            curve->factors[place][digit] =
                exp(-input_scale * (bits > INT16_MAX ? bits - 0x10000 : bits));
        }
    }
}

fl_map_kernel *fl_plan_q16_curve(fl_q16_curve *curve, fl_unary_function function,
                                 const fl_encoding *input, const fl_encoding *output) {
    if (input->type != kTfLiteInt16 || !input->quantized || input->zero_point != 0 ||
        output->zero_point != 0) {
        return NULL;
    }
    if (function == FL_UNARY_EXP || function == FL_UNARY_LOG || function == FL_UNARY_RSQRT ||
        function == FL_UNARY_GELU || function == FL_UNARY_GELU_BY_TANH) {
        place_knots(curve, function, input->scale, output->scale);
        return interpolate;
    }
    if (function == FL_UNARY_TANH && output->scale == 0x1p-15F) {
        place_tanh_knots(curve, input->scale);
        return interpolate_tanh;
    }
    // With larger steps, a factor could be infinite.
    if (function == FL_UNARY_LOGISTIC && output->scale == 0x1p-15F && input->scale <= 0x1p-6F) {
        find_factors(curve, input->scale);
        return multiply_logistic;
    }
    return NULL;
}
