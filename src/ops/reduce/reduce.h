// Ops that combine many elements into each result.

#ifndef FL_OPS_REDUCE_REDUCE_H
#define FL_OPS_REDUCE_REDUCE_H

#include "engines/pooling.h"
#include "graph/op.h"
#include "tensorflow/lite/c/builtin_op_data.h"

typedef enum fl_reduce_function {
    FL_REDUCE_SUM,
    FL_REDUCE_MEAN,
    FL_REDUCE_PRODUCT,
    FL_REDUCE_MAX,
    FL_REDUCE_MIN,
    FL_REDUCE_ANY,
    FL_REDUCE_ALL,
} fl_reduce_function;

typedef struct fl_reduce_params {
    bool keep_dims;
    bool has_strict_axes;  // Otherwise one may be named twice, and a scalar ignores them.
} fl_reduce_params;

typedef struct fl_cumsum_params {
    bool exclusive;  // Each sum leaves out the element at its own place.
    bool reverse;
} fl_cumsum_params;

typedef enum fl_image_layout {
    FL_LAYOUT_NHWC,
    FL_LAYOUT_NCHW,
} fl_image_layout;

// Its function is an fl_pooling_function.
typedef struct fl_pooling_params {
    fl_image_layout layout;
    TfLitePadding padding;
    TfLiteFusedActivation activation;
    fl_shape sizes;  // Of the window, along each axis of the input.
    fl_shape strides;
    bool pads_explicitly;
    fl_shape paddings;   // Then, before and after each axis.
    bool indexes_batch;  // The indices of the maxima run on from one image to the next.
} fl_pooling_params;

typedef enum fl_softmax_function {
    FL_SOFTMAX,
    FL_LOG_SOFTMAX,
} fl_softmax_function;

typedef struct fl_softmax_params {
    float beta;
} fl_softmax_params;

typedef enum fl_running_function { FL_RUNNING_PRODUCT, FL_RUNNING_LOG_SUM } fl_running_function;

typedef enum fl_dilation_function {
    FL_DILATE,
    FL_DILATION_INPUT_GRADIENT,
    FL_DILATION_FILTER_GRADIENT,
} fl_dilation_function;

typedef struct fl_dilation_params {
    fl_shape strides;  // Each has a number for every axis of the input.
    fl_shape rates;
    int32_t pads;  // As SAME does.
} fl_dilation_params;

extern const fl_op fl_op_pooling;
// Its second and third inputs take the place of `sizes` and `strides`.
extern const fl_op fl_op_pooling_by_inputs;
extern const fl_op fl_op_pooling_3d;
// Integer indices count the elements of the input, and float ones the pixels of the window.
extern const fl_op fl_op_argmax_pooling;
extern const fl_op fl_op_unpooling;
extern const fl_op fl_op_average_pooling_gradient;
extern const fl_op fl_op_max_pooling_gradient;
extern const fl_op fl_op_max_pooling_gradient_by_inputs;
extern const fl_op fl_op_argmax_pooling_gradient;
extern const fl_op fl_op_average_volume_gradient;
extern const fl_op fl_op_max_volume_gradient;
extern const fl_op fl_op_max_second_gradient;
extern const fl_op fl_op_dilation;  // Its function is an fl_dilation_function.
extern const fl_op fl_op_reduce;
extern const fl_op fl_op_cumsum;
extern const fl_op fl_op_running;  // Its function is an fl_running_function.
extern const fl_op fl_op_softmax;

// Checks the parameters against the input. A volume is pooled along its depth, as `deep` says, and
// then as a stack of images.
fl_status fl_pooling_describe(fl_call *call, fl_pooling *planar, fl_pooling *deep,
                              fl_shape *output);

// The same for the call of a gradient, where what was pooled had the shape of `input`.
fl_status fl_pooling_describe_forward(const fl_call *call, fl_tensor *input, fl_pooling *planar,
                                      fl_pooling *deep, fl_shape *pooled);

#endif
