#include "engines/activation.h"
#include "ops/conv/conv.h"
#include "ops/table.h"

// TFLite's convolutions name their options alike.
#define WINDOW_ATTRS(options)                                                                 \
    {"padding", FL_ATTR_INT, FL_PARAM(fl_conv_params, padding), FL_OPTION(options, padding)}, \
        {"stride_h", FL_ATTR_INT, FL_PARAM(fl_conv_params, y.stride),                         \
         FL_OPTION(options, stride_height)},                                                  \
        {"stride_w", FL_ATTR_INT, FL_PARAM(fl_conv_params, x.stride),                         \
         FL_OPTION(options, stride_width)},                                                   \
        {"dilation_h", FL_ATTR_INT, FL_PARAM(fl_conv_params, y.dilation),                     \
         FL_OPTION(options, dilation_height_factor)},                                         \
        {"dilation_w", FL_ATTR_INT, FL_PARAM(fl_conv_params, x.dilation),                     \
         FL_OPTION(options, dilation_width_factor)},                                          \
    {                                                                                         \
        "activation", FL_ATTR_INT, FL_PARAM(fl_conv_params, activation),                      \
            FL_OPTION(options, activation)                                                    \
    }

static const fl_attr conv_attrs[] = {WINDOW_ATTRS(TfLiteConvParams), {0}};
static const fl_attr depthwise_attrs[] = {WINDOW_ATTRS(TfLiteDepthwiseConvParams), {0}};

static const fl_attr conv_3d_attrs[] = {
    WINDOW_ATTRS(TfLiteConv3DParams),
    {"stride_d", FL_ATTR_INT, FL_PARAM(fl_conv_params, z.stride),
     FL_OPTION(TfLiteConv3DParams, stride_depth)},
    {"dilation_d", FL_ATTR_INT, FL_PARAM(fl_conv_params, z.dilation),
     FL_OPTION(TfLiteConv3DParams, dilation_depth_factor)},
    {0},
};

static const fl_attr transposed_attrs[] = {
    {"padding", FL_ATTR_INT, FL_PARAM(fl_conv_params, padding),
     FL_OPTION(TfLiteTransposeConvParams, padding)},
    {"stride_h", FL_ATTR_INT, FL_PARAM(fl_conv_params, y.stride),
     FL_OPTION(TfLiteTransposeConvParams, stride_height)},
    {"stride_w", FL_ATTR_INT, FL_PARAM(fl_conv_params, x.stride),
     FL_OPTION(TfLiteTransposeConvParams, stride_width)},
    {"dilation_h", FL_ATTR_INT, FL_PARAM(fl_conv_params, y.dilation), .fallback = 1},
    {"dilation_w", FL_ATTR_INT, FL_PARAM(fl_conv_params, x.dilation), .fallback = 1},
    {"activation", FL_ATTR_INT, FL_PARAM(fl_conv_params, activation),
     FL_OPTION(TfLiteTransposeConvParams, activation)},
    {0},
};

// MediaPipe's options date from when TFLite's ended with the strides.
static const fl_attr upsampling_attrs[] = {
    {"padding", FL_ATTR_INT, FL_PARAM(fl_conv_params, padding),
     FL_OPTION(TfLiteTransposeConvParams, padding)},
    {"stride_h", FL_ATTR_INT, FL_PARAM(fl_conv_params, y.stride),
     FL_OPTION(TfLiteTransposeConvParams, stride_height), .positive = true},
    {"stride_w", FL_ATTR_INT, FL_PARAM(fl_conv_params, x.stride),
     FL_OPTION(TfLiteTransposeConvParams, stride_width), .positive = true},
    {"dilation_h", FL_ATTR_INT, FL_PARAM(fl_conv_params, y.dilation), .fallback = 1},
    {"dilation_w", FL_ATTR_INT, FL_PARAM(fl_conv_params, x.dilation), .fallback = 1},
    {0},
};

static const fl_attr matmul_attrs[] = {
    {"adj_x", FL_ATTR_BOOL, FL_PARAM(fl_matmul_params, transposes_x),
     FL_OPTION(TfLiteBatchMatMulParams, adj_x)},
    {"adj_y", FL_ATTR_BOOL, FL_PARAM(fl_matmul_params, transposes_y),
     FL_OPTION(TfLiteBatchMatMulParams, adj_y)},
    {"asymmetric_quantize_inputs", FL_ATTR_BOOL, FL_PARAM(fl_matmul_params, asymmetric_inputs),
     FL_OPTION(TfLiteBatchMatMulParams, asymmetric_quantize_inputs)},
    {0},
};

static const fl_attr fully_connected_attrs[] = {
    {"activation", FL_ATTR_INT, FL_PARAM(fl_conv_params, activation),
     FL_OPTION(TfLiteFullyConnectedParams, activation)},
    {"weights_format", FL_ATTR_INT, FL_PARAM(fl_conv_params, weights_format),
     FL_OPTION(TfLiteFullyConnectedParams, weights_format)},
    {"keep_num_dims", FL_ATTR_BOOL, FL_PARAM(fl_conv_params, keep_dims),
     FL_OPTION(TfLiteFullyConnectedParams, keep_num_dims)},
    {"asymmetric_quantize_inputs", FL_ATTR_BOOL, FL_PARAM(fl_conv_params, asymmetric_inputs),
     FL_OPTION(TfLiteFullyConnectedParams, asymmetric_quantize_inputs)},
    {0},
};

static fl_status adapt_builtin(fl_call *call) {
    fl_conv_params *params = call->params;
    if (params->activation > kTfLiteActRelu6) {
        return FL_FAIL(call->error, "a fused activation other than a clamp is not supported");
    }
    if (params->weights_format != kTfLiteFullyConnectedWeightsFormatDefault) {
        return FL_FAIL(call->error, "shuffled weights are not supported");
    }
    params->clamp = fl_activation_clamp(params->activation);
    return FL_OK;
}

const fl_binding fl_conv_bindings[] = {
    {FL_BUILTIN(Conv2d, 8, &fl_op_conv), .attrs = conv_attrs, .adapt = adapt_builtin},
    {FL_BUILTIN(DepthwiseConv2d, 7, &fl_op_conv), .function = FL_CONV_DEPTHWISE,
     .attrs = depthwise_attrs, .adapt = adapt_builtin},
    {FL_BUILTIN(Conv3d, 1, &fl_op_conv_3d), .attrs = conv_3d_attrs, .adapt = adapt_builtin},
    {FL_BUILTIN(TransposeConv, 5, &fl_op_transposed_conv), .attrs = transposed_attrs,
     .sources = {FL_INPUT(2), FL_INPUT(1), FL_NEXT_INPUT, FL_INPUT(0)}, .adapt = adapt_builtin},
    {FL_BUILTIN(Conv3dTranspose, 1, &fl_op_transposed_conv_3d), .attrs = conv_3d_attrs,
     .sources = {FL_INPUT(2), FL_INPUT(1), FL_NEXT_INPUT, FL_INPUT(0)}, .adapt = adapt_builtin},
    {FL_CUSTOM("Convolution2DTransposeBias", &fl_op_upsampling_conv),
     .options_size = offsetof(TfLiteTransposeConvParams, activation), .attrs = upsampling_attrs,
     .adapt = adapt_builtin},
    {FL_BUILTIN(BatchMatmul, 5, &fl_op_matmul), .attrs = matmul_attrs},
    {FL_BUILTIN(FullyConnected, 17, &fl_op_fully_connected), .attrs = fully_connected_attrs,
     .adapt = adapt_builtin},
    {0},
};
