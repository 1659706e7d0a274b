// A binary function of two tensors of any type.

#ifndef FL_ENGINES_ELEMENTWISE_BINARY_H
#define FL_ENGINES_ELEMENTWISE_BINARY_H

#include "engines/quantize.h"

// It must not move.
typedef struct fl_binary_plan {
    fl_broadcast broadcast;
    fl_binary binary;
    fl_encoding inputs[2];
    fl_encoding output;
    fl_q8_params q8;
    fl_bitwise bitwise;
    bool is_plain_int32;  // And without a clamp.
    bool checks_divisor;
    bool checks_exponent;
} fl_binary_plan;

// Chooses the kernel, once for all shapes, and leaves fl_broadcast_plan to the caller. The inputs
// have one type. Fails if the function is not defined for the types.
fl_status fl_plan_binary(fl_env *env, fl_binary_plan *plan, fl_binary binary, const fl_tensor *a,
                         const fl_tensor *b, const fl_tensor *output);

// Integers wrap, and fail if they are divided by zero or raised to a negative power.
fl_status fl_run_binary(fl_env *env, const fl_binary_plan *plan, const fl_tensor *a,
                        const fl_tensor *b, fl_tensor *output);

#endif
