// Ops that compute each element from the elements in the same place.

#ifndef FL_OPS_MATH_MATH_H
#define FL_OPS_MATH_MATH_H

#include "graph/op.h"
#include "kernels/elementwise/elementwise.h"
#include "tensorflow/lite/c/builtin_op_data.h"

typedef struct fl_binary_params {
    TfLiteFusedActivation activation;
} fl_binary_params;

typedef struct fl_gradient_params {
    float slope;
} fl_gradient_params;

typedef struct fl_compare_params {
    bool must_broadcast;  // Otherwise, operands that do not are simply unequal.
} fl_compare_params;

typedef struct fl_approximate_params {
    float tolerance;
} fl_approximate_params;

typedef struct fl_unary_params {
    fl_clamp clamp;
    float slope;
    float step;
    bool approximate;  // Of GELU.
    int32_t bits;      // These two, of FAKE_QUANT, decide the step.
    bool narrow_range;
} fl_unary_params;

typedef struct fl_byte_map_params {
    uint8_t table[FL_Q8_VALUES];  // Indexed by the bits of the input.
} fl_byte_map_params;

typedef struct fl_cast_params {
    bool truncates;
} fl_cast_params;

typedef enum fl_complex_part {
    FL_COMPLEX_REAL,
    FL_COMPLEX_IMAGINARY,
    FL_COMPLEX_MAGNITUDE,
    FL_COMPLEX_ANGLE,
} fl_complex_part;

typedef struct fl_check_numerics_params {
    fl_string message;
} fl_check_numerics_params;

// The `function` of these four is an fl_binary_function. Of bools, the minimum is their "and"
// and the maximum their "or".
extern const fl_op fl_op_binary;
extern const fl_op fl_op_prelu;
extern const fl_op fl_op_compare;
extern const fl_op fl_op_logical;
extern const fl_op fl_op_gradient;

// Its `function` is an fl_unary_function.
extern const fl_op fl_op_unary;

extern const fl_op fl_op_formula;  // Its parameters are an fl_formula.

// Its `function` is an fl_complex_part.
extern const fl_op fl_op_complex_part;

// Its `function` is how a magnitude must compare with infinity: FL_GREATER finds NaN.
extern const fl_op fl_op_classify;

extern const fl_op fl_op_add_n;
extern const fl_op fl_op_approximately_equal;
extern const fl_op fl_op_clip;
extern const fl_op fl_op_complex;
extern const fl_op fl_op_select;
extern const fl_op fl_op_select_rows;
extern const fl_op fl_op_cast;
extern const fl_op fl_op_quantize;
extern const fl_op fl_op_dequantize;
extern const fl_op fl_op_byte_map;
extern const fl_op fl_op_count_bits;
extern const fl_op fl_op_check_numerics;

// Whether `call` only clamps real values, as the RELU family does. It may also requantise them.
bool fl_unary_as_clamp(const fl_call *call, fl_clamp *clamp);

#endif
