// Some functions of int16 values, which TFLite interpolates from tables. Its results lie several
// steps from the exact ones, so these tables put their knots in the same places.

#ifndef FL_ENGINES_ELEMENTWISE_Q16_H
#define FL_ENGINES_ELEMENTWISE_Q16_H

#include "engines/quantize.h"

enum { FL_Q16_SEGMENTS = 512, FL_Q16_DIGITS = 4, FL_Q16_DIGIT_BITS = 4 };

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
