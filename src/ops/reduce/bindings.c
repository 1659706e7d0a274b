#include "ops/reduce/reduce.h"
#include "ops/table.h"

static const fl_attr reduce_attrs[] = {
    {"keep_dims", FL_ATTR_BOOL, FL_PARAM(fl_reduce_params, keep_dims),
     FL_OPTION(TfLiteReducerParams, keep_dims)},
    {0},
};

static fl_status adapt_reduction(fl_call *call) {
    ((fl_reduce_params *)call->params)->has_strict_axes = true;
    return FL_OK;
}

static const fl_attr cumsum_attrs[] = {
    {"exclusive", FL_ATTR_BOOL, FL_PARAM(fl_cumsum_params, exclusive),
     FL_OPTION(TfLiteCumsumParams, exclusive)},
    {"reverse", FL_ATTR_BOOL, FL_PARAM(fl_cumsum_params, reverse),
     FL_OPTION(TfLiteCumsumParams, reverse)},
    {0},
};

static const fl_attr pooling_attrs[] = {
    {"padding", FL_ATTR_INT, FL_PARAM(fl_pooling_params, padding),
     FL_OPTION(TfLitePoolParams, padding)},
    {"fused_activation_function", FL_ATTR_INT, FL_PARAM(fl_pooling_params, activation),
     FL_OPTION(TfLitePoolParams, activation)},
    {"filter_height", FL_ATTR_INT, FL_PARAM(fl_pooling_params, sizes.dims[1]),
     FL_OPTION(TfLitePoolParams, filter_height), .positive = true},
    {"filter_width", FL_ATTR_INT, FL_PARAM(fl_pooling_params, sizes.dims[2]),
     FL_OPTION(TfLitePoolParams, filter_width), .positive = true},
    {"stride_h", FL_ATTR_INT, FL_PARAM(fl_pooling_params, strides.dims[1]),
     FL_OPTION(TfLitePoolParams, stride_height), .positive = true},
    {"stride_w", FL_ATTR_INT, FL_PARAM(fl_pooling_params, strides.dims[2]),
     FL_OPTION(TfLitePoolParams, stride_width), .positive = true},
    {0},
};

static fl_status adapt_builtin_pooling(fl_call *call) {
    fl_pooling_params *params = call->params;
    params->sizes = (fl_shape){4, {1, params->sizes.dims[1], params->sizes.dims[2], 1}};
    params->strides = (fl_shape){4, {1, params->strides.dims[1], params->strides.dims[2], 1}};
    return FL_OK;
}

static const fl_attr tensorflow_pooling_attrs[] = {
    {"padding", FL_ATTR_CHOICE, FL_PARAM(fl_pooling_params, padding),
     .choices = "SAME|VALID|EXPLICIT", .required = true},
    {"explicit_paddings", FL_ATTR_INTS, FL_PARAM(fl_pooling_params, paddings)},
    {"data_format", FL_ATTR_CHOICE, FL_PARAM(fl_pooling_params, layout), .choices = "NHWC|NCHW"},
    {"ksize", FL_ATTR_INTS, FL_PARAM(fl_pooling_params, sizes), .required = true},
    {"strides", FL_ATTR_INTS, FL_PARAM(fl_pooling_params, strides), .required = true},
    {0},
};

static const fl_attr pooling_by_inputs_attrs[] = {
    {"padding", FL_ATTR_CHOICE, FL_PARAM(fl_pooling_params, padding), .choices = "SAME|VALID",
     .required = true},
    {"data_format", FL_ATTR_CHOICE, FL_PARAM(fl_pooling_params, layout), .choices = "NHWC|NCHW"},
    {0},
};

static const fl_attr pooling_3d_attrs[] = {
    {"padding", FL_ATTR_CHOICE, FL_PARAM(fl_pooling_params, padding), .choices = "SAME|VALID",
     .required = true},
    {"data_format", FL_ATTR_CHOICE, FL_PARAM(fl_pooling_params, layout), .choices = "NDHWC|NCDHW"},
    {"ksize", FL_ATTR_INTS, FL_PARAM(fl_pooling_params, sizes), .required = true},
    {"strides", FL_ATTR_INTS, FL_PARAM(fl_pooling_params, strides), .required = true},
    {0},
};

static const fl_attr argmax_pooling_attrs[] = {
    {"padding", FL_ATTR_CHOICE, FL_PARAM(fl_pooling_params, padding), .choices = "SAME|VALID",
     .required = true},
    {"include_batch_in_index", FL_ATTR_BOOL, FL_PARAM(fl_pooling_params, indexes_batch)},
    {"ksize", FL_ATTR_INTS, FL_PARAM(fl_pooling_params, sizes), .required = true},
    {"strides", FL_ATTR_INTS, FL_PARAM(fl_pooling_params, strides), .required = true},
    {0},
};

static fl_status adapt_pooling(fl_call *call) {
    enum { SAME, VALID, EXPLICIT };
    fl_pooling_params *params = call->params;
    const int choice = (int)params->padding;
    if (choice == EXPLICIT && call->function != FL_POOLING_MAX) {
        return FL_FAIL(call->error, "the padding of an average must be SAME or VALID");
    }
    params->pads_explicitly = choice == EXPLICIT;
    params->padding = choice == SAME ? kTfLitePaddingSame : kTfLitePaddingValid;
    return FL_OK;
}

static const fl_attr softmax_attrs[] = {
    {"beta", FL_ATTR_FLOAT, FL_PARAM(fl_softmax_params, beta),
     FL_OPTION(TfLiteSoftmaxParams, beta)},
    {0},
};

static const fl_attr unit_beta_attrs[] = {
    {"beta", FL_ATTR_FLOAT, FL_PARAM(fl_softmax_params, beta), .fallback = 1},
    {0},
};

static const fl_attr dilation_attrs[] = {
    {"strides", FL_ATTR_INTS, FL_PARAM(fl_dilation_params, strides), .required = true},
    {"rates", FL_ATTR_INTS, FL_PARAM(fl_dilation_params, rates), .required = true},
    {"padding", FL_ATTR_CHOICE, FL_PARAM(fl_dilation_params, pads), .choices = "VALID|SAME",
     .required = true},
    {0},
};

#define REDUCTION(name, which)                                                      \
    FL_TENSORFLOW(name, &fl_op_reduce), .function = (which), .attrs = reduce_attrs, \
                                        .adapt = adapt_reduction

const fl_binding fl_reduce_bindings[] = {
    {FL_BUILTIN(Sum, 2, &fl_op_reduce), .function = FL_REDUCE_SUM, .attrs = reduce_attrs},
    {REDUCTION("Sum", FL_REDUCE_SUM)},
    {FL_BUILTIN(Mean, 3, &fl_op_reduce), .function = FL_REDUCE_MEAN, .attrs = reduce_attrs},
    {REDUCTION("Mean", FL_REDUCE_MEAN)},
    {FL_BUILTIN(ReduceProd, 2, &fl_op_reduce), .function = FL_REDUCE_PRODUCT,
     .attrs = reduce_attrs},
    {REDUCTION("Prod", FL_REDUCE_PRODUCT)},
    {FL_BUILTIN(ReduceMax, 3, &fl_op_reduce), .function = FL_REDUCE_MAX, .attrs = reduce_attrs},
    {REDUCTION("Max", FL_REDUCE_MAX)},
    {FL_BUILTIN(ReduceMin, 3, &fl_op_reduce), .function = FL_REDUCE_MIN, .attrs = reduce_attrs},
    {REDUCTION("Min", FL_REDUCE_MIN)},
    {FL_BUILTIN(ReduceAny, 1, &fl_op_reduce), .function = FL_REDUCE_ANY, .attrs = reduce_attrs},
    {REDUCTION("Any", FL_REDUCE_ANY)},
    {FL_BUILTIN(ReduceAll, 1, &fl_op_reduce), .function = FL_REDUCE_ALL, .attrs = reduce_attrs},
    {REDUCTION("All", FL_REDUCE_ALL)},
    {FL_BUILTIN(Cumsum, 1, &fl_op_cumsum), .attrs = cumsum_attrs},
    {FL_TENSORFLOW("Cumsum", &fl_op_cumsum), .attrs = cumsum_attrs},

    {FL_BUILTIN(AveragePool2d, 3, &fl_op_pooling), .function = FL_POOLING_AVERAGE,
     .attrs = pooling_attrs, .adapt = adapt_builtin_pooling},
    {FL_TENSORFLOW("AvgPool", &fl_op_pooling), .function = FL_POOLING_AVERAGE,
     .attrs = tensorflow_pooling_attrs, .adapt = adapt_pooling},
    {FL_BUILTIN(MaxPool2d, 3, &fl_op_pooling), .function = FL_POOLING_MAX, .attrs = pooling_attrs,
     .adapt = adapt_builtin_pooling},
    {FL_TENSORFLOW("MaxPool", &fl_op_pooling), .function = FL_POOLING_MAX,
     .attrs = tensorflow_pooling_attrs, .adapt = adapt_pooling},
    {FL_TENSORFLOW("MaxPoolV2", &fl_op_pooling_by_inputs), .function = FL_POOLING_MAX,
     .attrs = pooling_by_inputs_attrs, .adapt = adapt_pooling},
    {FL_BUILTIN(L2Pool2d, 1, &fl_op_pooling), .function = FL_POOLING_L2, .attrs = pooling_attrs,
     .adapt = adapt_builtin_pooling},
    {FL_TENSORFLOW("AvgPool3D", &fl_op_pooling_3d), .function = FL_POOLING_AVERAGE,
     .attrs = pooling_3d_attrs, .adapt = adapt_pooling},
    {FL_TENSORFLOW("MaxPool3D", &fl_op_pooling_3d), .function = FL_POOLING_MAX,
     .attrs = pooling_3d_attrs, .adapt = adapt_pooling},
    {FL_TENSORFLOW("MaxPoolWithArgmax", &fl_op_argmax_pooling), .function = FL_POOLING_MAX,
     .attrs = argmax_pooling_attrs, .adapt = adapt_pooling},
    {FL_TENSORFLOW("AvgPoolGrad", &fl_op_average_pooling_gradient), .function = FL_POOLING_AVERAGE,
     .attrs = tensorflow_pooling_attrs, .adapt = adapt_pooling},
    {FL_TENSORFLOW("MaxPoolGrad", &fl_op_max_pooling_gradient), .function = FL_POOLING_MAX,
     .attrs = tensorflow_pooling_attrs, .adapt = adapt_pooling},
    {FL_TENSORFLOW("MaxPoolGradV2", &fl_op_max_pooling_gradient_by_inputs),
     .function = FL_POOLING_MAX, .attrs = pooling_by_inputs_attrs, .adapt = adapt_pooling},
    {FL_TENSORFLOW("MaxPoolGradWithArgmax", &fl_op_argmax_pooling_gradient),
     .function = FL_POOLING_MAX, .attrs = argmax_pooling_attrs, .adapt = adapt_pooling},
    {FL_CUSTOM("MaxPoolingWithArgmax2D", &fl_op_argmax_pooling), .function = FL_POOLING_MAX,
     .options_size = offsetof(TfLitePoolParams, computed), .attrs = pooling_attrs,
     .adapt = adapt_builtin_pooling},
    {FL_CUSTOM("MaxUnpooling2D", &fl_op_unpooling),
     .options_size = offsetof(TfLitePoolParams, computed), .attrs = pooling_attrs,
     .adapt = adapt_builtin_pooling},

    {FL_BUILTIN(Softmax, 4, &fl_op_softmax), .function = FL_SOFTMAX, .attrs = softmax_attrs},
    {FL_TENSORFLOW("Softmax", &fl_op_softmax), .function = FL_SOFTMAX, .attrs = unit_beta_attrs},
    {FL_BUILTIN(LogSoftmax, 2, &fl_op_softmax), .function = FL_LOG_SOFTMAX,
     .attrs = unit_beta_attrs},
    {FL_TENSORFLOW("LogSoftmax", &fl_op_softmax), .function = FL_LOG_SOFTMAX,
     .attrs = unit_beta_attrs},
    {FL_TENSORFLOW("Cumprod", &fl_op_running), .function = FL_RUNNING_PRODUCT,
     .attrs = cumsum_attrs},
    {FL_TENSORFLOW("CumulativeLogsumexp", &fl_op_running), .function = FL_RUNNING_LOG_SUM,
     .attrs = cumsum_attrs},
    {FL_TENSORFLOW("AvgPool3DGrad", &fl_op_average_volume_gradient), .function = FL_POOLING_AVERAGE,
     .attrs = pooling_3d_attrs, .adapt = adapt_pooling},
    {FL_TENSORFLOW("MaxPool3DGrad", &fl_op_max_volume_gradient), .function = FL_POOLING_MAX,
     .attrs = pooling_3d_attrs, .adapt = adapt_pooling},
    {FL_TENSORFLOW("MaxPool3DGradGrad", &fl_op_max_second_gradient), .function = FL_POOLING_MAX,
     .attrs = pooling_3d_attrs, .adapt = adapt_pooling},
    {FL_TENSORFLOW("MaxPoolGradGrad", &fl_op_max_second_gradient), .function = FL_POOLING_MAX,
     .attrs = tensorflow_pooling_attrs, .adapt = adapt_pooling},
    {FL_TENSORFLOW("MaxPoolGradGradV2", &fl_op_max_second_gradient), .function = FL_POOLING_MAX,
     .attrs = pooling_by_inputs_attrs, .adapt = adapt_pooling},
    {FL_TENSORFLOW("Dilation2D", &fl_op_dilation), .function = FL_DILATE, .attrs = dilation_attrs},
    {FL_TENSORFLOW("Dilation2DBackpropInput", &fl_op_dilation),
     .function = FL_DILATION_INPUT_GRADIENT, .attrs = dilation_attrs},
    {FL_TENSORFLOW("Dilation2DBackpropFilter", &fl_op_dilation),
     .function = FL_DILATION_FILTER_GRADIENT, .attrs = dilation_attrs},
    {0},
};
