#include "ops/nn/nn.h"
#include "ops/table.h"

static const fl_attr planar_attrs[] = {
    {"padding", FL_ATTR_CHOICE, FL_PARAM(fl_layer_params, padding),
     .choices = "SAME|VALID|EXPLICIT", .required = true},
    {"data_format", FL_ATTR_CHOICE, FL_PARAM(fl_layer_params, data_format), .choices = "NHWC|NCHW"},
    {"strides", FL_ATTR_INTS, FL_PARAM(fl_layer_params, strides), .required = true},
    {"dilations", FL_ATTR_INTS, FL_PARAM(fl_layer_params, dilations)},
    {"explicit_paddings", FL_ATTR_INTS, FL_PARAM(fl_layer_params, paddings)},
    {0},
};

static const fl_attr volume_attrs[] = {
    {"padding", FL_ATTR_CHOICE, FL_PARAM(fl_layer_params, padding), .choices = "SAME|VALID",
     .required = true},
    {"data_format", FL_ATTR_CHOICE, FL_PARAM(fl_layer_params, data_format),
     .choices = "NDHWC|NCDHW"},
    {"strides", FL_ATTR_INTS, FL_PARAM(fl_layer_params, strides), .required = true},
    {"dilations", FL_ATTR_INTS, FL_PARAM(fl_layer_params, dilations)},
    {0},
};

static const fl_attr bias_attrs[] = {
    {"data_format", FL_ATTR_CHOICE, FL_PARAM(fl_bias_params, data_format), .choices = "NHWC|NCHW"},
    {0},
};

static const fl_attr batch_norm_attrs[] = {
    {"epsilon", FL_ATTR_FLOAT, FL_PARAM(fl_batch_norm_params, epsilon), .fallback = 1e-4},
    {"exponential_avg_factor", FL_ATTR_FLOAT, FL_PARAM(fl_batch_norm_params, average_factor),
     .fallback = 1},
    {"data_format", FL_ATTR_CHOICE, FL_PARAM(fl_batch_norm_params, data_format),
     .choices = "NHWC|NCHW|NDHWC|NCDHW"},
    {"is_training", FL_ATTR_BOOL, FL_PARAM(fl_batch_norm_params, is_training), .fallback = 1},
    {0},
};

const fl_binding fl_nn_bindings[] = {
    {FL_TENSORFLOW("Conv2D", &fl_op_layer), .attrs = planar_attrs},
    {FL_TENSORFLOW("Conv2DBackpropInput", &fl_op_layer_input_gradient), .attrs = planar_attrs},
    {FL_TENSORFLOW("Conv2DBackpropFilter", &fl_op_layer_filter_gradient), .attrs = planar_attrs},
    {FL_TENSORFLOW("DepthwiseConv2dNative", &fl_op_layer), .function = FL_LAYER_DEPTHWISE,
     .attrs = planar_attrs},
    {FL_TENSORFLOW("DepthwiseConv2dNativeBackpropInput", &fl_op_layer_input_gradient),
     .function = FL_LAYER_DEPTHWISE, .attrs = planar_attrs},
    {FL_TENSORFLOW("DepthwiseConv2dNativeBackpropFilter", &fl_op_layer_filter_gradient),
     .function = FL_LAYER_DEPTHWISE, .attrs = planar_attrs},
    {FL_TENSORFLOW("Conv3D", &fl_op_layer), .function = FL_LAYER_VOLUME, .attrs = volume_attrs},
    {FL_TENSORFLOW("Conv3DBackpropInputV2", &fl_op_layer_input_gradient),
     .function = FL_LAYER_VOLUME, .attrs = volume_attrs},
    {FL_TENSORFLOW("Conv3DBackpropFilterV2", &fl_op_layer_filter_gradient),
     .function = FL_LAYER_VOLUME, .attrs = volume_attrs},

    {FL_TENSORFLOW("BiasAdd", &fl_op_bias_add), .attrs = bias_attrs},
    {FL_TENSORFLOW("BiasAddV1", &fl_op_bias_add), .attrs = bias_attrs},
    {FL_TENSORFLOW("BiasAddGrad", &fl_op_bias_gradient), .attrs = bias_attrs},

    {FL_TENSORFLOW("FusedBatchNorm", &fl_op_batch_norm), .attrs = batch_norm_attrs},
    {FL_TENSORFLOW("FusedBatchNormV2", &fl_op_batch_norm), .attrs = batch_norm_attrs},
    {FL_TENSORFLOW("FusedBatchNormV3", &fl_op_batch_norm), .attrs = batch_norm_attrs},
    {FL_TENSORFLOW("FusedBatchNormGrad", &fl_op_batch_norm_gradient), .attrs = batch_norm_attrs},
    {FL_TENSORFLOW("FusedBatchNormGradV2", &fl_op_batch_norm_gradient), .attrs = batch_norm_attrs},
    {FL_TENSORFLOW("FusedBatchNormGradV3", &fl_op_batch_norm_gradient), .attrs = batch_norm_attrs},

    {FL_TENSORFLOW("SoftmaxCrossEntropyWithLogits", &fl_op_cross_entropy)},
    {FL_TENSORFLOW("SparseSoftmaxCrossEntropyWithLogits", &fl_op_sparse_cross_entropy)},

    {FL_TENSORFLOW("BroadcastGradientArgs", &fl_op_broadcast_gradient_axes)},
    {FL_TENSORFLOW("ConcatOffset", &fl_op_concat_offsets)},
    {0},
};
