// Convolutions, fully connected layers and products of matrices.

#ifndef FL_OPS_CONV_CONV_H
#define FL_OPS_CONV_CONV_H

#include "engines/conv/conv.h"
#include "graph/op.h"

enum fl_conv_function { FL_CONV_DENSE, FL_CONV_DEPTHWISE };
enum fl_conv_operand { FL_CONV_INPUT, FL_CONV_FILTER, FL_CONV_BIAS };

enum {
    FL_CONV_FLOATS = FL_TYPE(Float32) | FL_TYPE(Float16),
    FL_CONV_ACTIVATIONS = FL_CONV_FLOATS | FL_TYPES_QUANTIZED,
    FL_CONV_FILTERS = FL_CONV_ACTIVATIONS | FL_TYPES_PACKED,
    FL_CONV_BIASES = FL_CONV_FLOATS | FL_TYPES_INDEX,
};

// The optimiser narrows `clamp`, and adds to the padding of the windows.
typedef struct fl_conv_params {
    TfLitePadding padding;
    fl_window y;  // Only the strides, the dilations and any explicit padding.
    fl_window x;
    fl_window z;
    TfLiteFusedActivation activation;
    fl_clamp clamp;

    // Of a fully connected layer. The last three are those of fl_conv_problem.
    bool ends_in_curve;  // Its activation applies, and is no clamp.
    TfLiteFullyConnectedWeightsFormat weights_format;
    bool keep_dims;
    bool asymmetric_inputs;
    const uint8_t *quant_spec;
    int32_t quant_spec_size;
    fl_conv_rounding rounding;
    float overshoot;
    float weight_offset;
} fl_conv_params;

typedef struct fl_matmul_params {
    bool transposes_x;
    bool transposes_y;
    bool asymmetric_inputs;
} fl_matmul_params;

extern const fl_op fl_op_conv;
extern const fl_op fl_op_conv_3d;
extern const fl_op fl_op_transposed_conv;
extern const fl_op fl_op_transposed_conv_3d;
extern const fl_op fl_op_upsampling_conv;  // Transposed, and without an output shape.
extern const fl_op fl_op_matmul;
extern const fl_op fl_op_fully_connected;

// For the ops whose operands begin with those of fl_conv_operand, and whose state is an fl_conv.
fl_conv_operands fl_conv_operands_of(const fl_call *call);
fl_status fl_conv_check_bias(const fl_call *call, const fl_conv_problem *problem);

typedef fl_status fl_conv_describer(const fl_call *call, fl_conv_problem *problem,
                                    fl_shape *output);

fl_status fl_conv_call_plan(fl_call *call, fl_conv_describer *describe_call);
fl_status fl_conv_call_run(fl_call *call);
void fl_conv_call_release(fl_call *call);

#endif
