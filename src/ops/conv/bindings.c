#include <float.h>

#include "engines/activation.h"
#include "formats/flexbuffer.h"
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
    {"quant_spec", FL_ATTR_POINTER, FL_PARAM(fl_conv_params, quant_spec),
     FL_OPTION(TfLiteFullyConnectedParams, quant_spec)},
    {"quant_spec_size", FL_ATTR_INT, FL_PARAM(fl_conv_params, quant_spec_size),
     FL_OPTION(TfLiteFullyConnectedParams, quant_spec_size)},
    {0},
};

static fl_status adapt_builtin(fl_call *call) {
    fl_conv_params *params = call->params;
    params->clamp = fl_activation_clamp(params->activation);
    return FL_OK;
}

// Both arithmetics multiply 4-bit inputs by 2-bit weights. One centres those on 0.
static fl_status read_quant_spec(fl_error *error, fl_conv_params *params) {
    const fl_flexbuffer map =
        fl_flexbuffer_root((fl_bytes){params->quant_spec, (size_t)params->quant_spec_size});
    const fl_bytes name = fl_flexbuffer_find(&map, "spec").bytes;
    const bool is_centred = fl_bytes_equal_text(name, "cint2_fp32_int4_e8m0_drq");
    if (!is_centred && !fl_bytes_equal_text(name, "int2_fp32_int4_e8m0_drq")) {
        return FL_FAIL(error, "`quant_spec` names the unknown arithmetic '%.*s'",
                       (int)fl_min_size(name.size, 64), name.data ? (const char *)name.data : "");
    }
    const fl_flexbuffer dilation = fl_flexbuffer_find(&map, "act_dilation");
    const double overshoot = dilation.real + (double)dilation.integer;
    if ((dilation.kind != FL_FLEXBUFFER_INT && dilation.kind != FL_FLEXBUFFER_FLOAT) ||
        !(overshoot >= 0 && overshoot <= FLT_MAX)) {
        return FL_FAIL(error, "`quant_spec` needs an `act_dilation` that is finite and 0 or more");
    }
    params->rounding = FL_ROUND_TO_4_BITS;
    params->overshoot = (float)overshoot;
    params->weight_offset = is_centred ? 0.5F : 0;
    return FL_OK;
}

static fl_status adapt_fully_connected(fl_call *call) {
    fl_conv_params *params = call->params;
    const bool is_dynamic = call->inputs[FL_CONV_INPUT]->type == kTfLiteFloat32 &&
                            !fl_type_in(call->inputs[FL_CONV_FILTER]->type, FL_TYPES_FLOAT);
    params->ends_in_curve = params->activation > kTfLiteActRelu6;
    if (params->ends_in_curve && !is_dynamic) {
        return FL_FAIL(call->error,
                       "a fused activation other than a clamp needs float32 inputs and "
                       "integer weights");
    }
    if (params->quant_spec_size > 0) {
        if (!is_dynamic) {
            return FL_FAIL(call->error, "`quant_spec` needs float32 inputs and integer weights");
        }
        FL_TRY(read_quant_spec(call->error, params));
    }
    return adapt_builtin(call);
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
     .adapt = adapt_fully_connected},
    {0},
};
