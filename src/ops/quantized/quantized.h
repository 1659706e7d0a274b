// The custom ops that quantisation tools put into a model.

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

extern const fl_op fl_op_hadamard;
extern const fl_op fl_op_numeric_verify;

#endif
