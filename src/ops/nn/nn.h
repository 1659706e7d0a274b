// TensorFlow's layers and losses, with their gradients.

#ifndef FL_OPS_NN_NN_H
#define FL_OPS_NN_NN_H

#include "engines/layer/layer.h"
#include "graph/op.h"

// Every list of data formats has those with the channels last in its even places.
static inline bool fl_has_channels_first(int32_t data_format) {
    return data_format % 2 == 1;
}

typedef enum fl_layer_kind { FL_LAYER_PLANAR, FL_LAYER_DEPTHWISE, FL_LAYER_VOLUME } fl_layer_kind;

typedef enum fl_layer_padding {
    FL_LAYER_SAME,
    FL_LAYER_VALID,
    FL_LAYER_EXPLICIT,
} fl_layer_padding;

// The lists are in the order of the data format.
typedef struct fl_layer_params {
    fl_layer_padding padding;
    int32_t data_format;
    fl_shape strides;
    fl_shape dilations;
    fl_shape paddings;
} fl_layer_params;

typedef struct fl_bias_params {
    int32_t data_format;
} fl_bias_params;

typedef struct fl_batch_norm_params {
    float epsilon;
    float average_factor;  // The weight of this batch in the running mean and variance.
    int32_t data_format;
    bool is_training;
    bool has_clamp;  // From the optimiser.
    fl_clamp clamp;
} fl_batch_norm_params;

// The `function` of these three is an fl_layer_kind.
extern const fl_op fl_op_layer;
extern const fl_op fl_op_layer_input_gradient;
extern const fl_op fl_op_layer_filter_gradient;

extern const fl_op fl_op_bias_add;
extern const fl_op fl_op_bias_gradient;
extern const fl_op fl_op_batch_norm;
extern const fl_op fl_op_batch_norm_gradient;
extern const fl_op fl_op_cross_entropy;
extern const fl_op fl_op_sparse_cross_entropy;
extern const fl_op fl_op_broadcast_gradient_axes;
extern const fl_op fl_op_fused_norm;  // Its parameters are an fl_norm_problem.
extern const fl_op fl_op_concat_offsets;

#endif
