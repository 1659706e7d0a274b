// The ops that quantisation tools put into a model, and TensorFlow's own quantisation.

#ifndef FL_OPS_QUANTIZED_QUANTIZED_H
#define FL_OPS_QUANTIZED_QUANTIZED_H

#include "graph/op.h"

typedef struct fl_hadamard_params {
    int32_t size;
} fl_hadamard_params;

typedef struct fl_verify_params {
    float tolerance;  // In steps of the quantised input.
    bool fails;
} fl_verify_params;

typedef enum fl_fake_function {
    FL_RANGE_IN_ATTRIBUTES,
    FL_RANGE_IN_SCALARS,
    FL_RANGE_PER_CHANNEL
} fl_fake_function;

typedef struct fl_fake_params {
    float least;
    float most;
    int32_t bits;
    bool narrow_range;  // Leaves out the lowest step.
} fl_fake_params;

typedef struct fl_range_params {
    enum { FL_MIN_COMBINED, FL_MIN_FIRST, FL_SCALED } mode;
    int32_t rounds_to_even;
    bool narrow_range;
    int32_t axis;  // With a range for each place along it, or -1.
    float least_range;
} fl_range_params;

extern const fl_op fl_op_hadamard;
extern const fl_op fl_op_numeric_verify;
extern const fl_op fl_op_quantize_by_range;
extern const fl_op fl_op_dequantize_by_range;

// The function of these two is an fl_fake_function.
extern const fl_op fl_op_fake_quantize;
extern const fl_op fl_op_fake_quantize_gradient;

#endif
