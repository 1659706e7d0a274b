// Some functions of int16 values, which TFLite interpolates from tables. Its results lie several
// steps from the exact ones, so these tables put their knots in the same places.

#ifndef FL_ENGINES_ELEMENTWISE_Q16_H
#define FL_ENGINES_ELEMENTWISE_Q16_H

#include "engines/quantize.h"

enum { FL_Q16_SEGMENTS = 512, FL_Q16_DIGITS = 4, FL_Q16_DIGIT_BITS = 4 };

// Between the FL_Q16_SEGMENTS + 1 knots of a table. `place` is from 0 to 65535.
static inline int32_t fl_q16_interpolate(const int16_t *knots, int32_t place) {
    enum { SEGMENT_BITS = 7 };
    const int16_t *knot = &knots[place >> SEGMENT_BITS];
    const int32_t rise = (knot[1] - knot[0]) * (place % (1 << SEGMENT_BITS));
    return knot[0] + ((rise + (1 << (SEGMENT_BITS - 1))) >> SEGMENT_BITS);
}

typedef struct fl_q16_curve {
    union {
        int16_t knots[FL_Q16_SEGMENTS + 1];
        // The logistic function is exact. Its e^-x is a product, with a factor for each digit of x.
        double factors[FL_Q16_DIGITS][1 << FL_Q16_DIGIT_BITS];
    };
    int shift;  // These two rescale the input of tanh.
    int64_t multiplier;
} fl_q16_curve;

// Fills in `curve`, and gives the kernel that takes it as its parameters. NULL if the function or
// the encodings have no table.
fl_map_kernel *fl_plan_q16_curve(fl_q16_curve *curve, fl_unary_function function,
                                 const fl_encoding *input, const fl_encoding *output);

#endif
