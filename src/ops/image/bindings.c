#include "ops/image/image.h"
#include "ops/table.h"

static const fl_attr bilinear_attrs[] = {
    {"align_corners", FL_ATTR_BOOL, FL_PARAM(fl_resize_params, align_corners),
     FL_OPTION(TfLiteResizeBilinearParams, align_corners)},
    {"half_pixel_centers", FL_ATTR_BOOL, FL_PARAM(fl_resize_params, half_pixel_centers),
     FL_OPTION(TfLiteResizeBilinearParams, half_pixel_centers)},
    {0},
};

static const fl_attr nearest_attrs[] = {
    {"align_corners", FL_ATTR_BOOL, FL_PARAM(fl_resize_params, align_corners),
     FL_OPTION(TfLiteResizeNearestNeighborParams, align_corners)},
    {"half_pixel_centers", FL_ATTR_BOOL, FL_PARAM(fl_resize_params, half_pixel_centers),
     FL_OPTION(TfLiteResizeNearestNeighborParams, half_pixel_centers)},
    {0},
};

static const fl_attr l2_norm_attrs[] = {
    {"activation", FL_ATTR_INT, FL_PARAM(fl_l2_norm_params, activation),
     FL_OPTION(TfLiteL2NormParams, activation)},
    {0},
};

static const fl_attr response_norm_attrs[] = {
    {"depth_radius", FL_ATTR_INT, FL_PARAM(fl_response_norm_params, radius),
     FL_OPTION(TfLiteLocalResponseNormParams, radius), .fallback = 5},
    {"bias", FL_ATTR_FLOAT, FL_PARAM(fl_response_norm_params, bias),
     FL_OPTION(TfLiteLocalResponseNormParams, bias), .fallback = 1},
    {"alpha", FL_ATTR_FLOAT, FL_PARAM(fl_response_norm_params, alpha),
     FL_OPTION(TfLiteLocalResponseNormParams, alpha), .fallback = 1},
    {"beta", FL_ATTR_FLOAT, FL_PARAM(fl_response_norm_params, beta),
     FL_OPTION(TfLiteLocalResponseNormParams, beta), .fallback = 0.5},
    {0},
};

const fl_binding fl_image_bindings[] = {
    {FL_BUILTIN(L2Normalization, 2, &fl_op_l2_norm), .attrs = l2_norm_attrs},
    {FL_BUILTIN(LocalResponseNormalization, 1, &fl_op_response_norm), .attrs = response_norm_attrs},
    {FL_TENSORFLOW("LRN", &fl_op_response_norm), .attrs = response_norm_attrs},
    {FL_BUILTIN(ResizeBilinear, 4, &fl_op_resize_bilinear), .attrs = bilinear_attrs},
    {FL_TENSORFLOW("ResizeBilinear", &fl_op_resize_bilinear), .attrs = bilinear_attrs},
    {FL_BUILTIN(ResizeNearestNeighbor, 4, &fl_op_resize_nearest), .attrs = nearest_attrs},
    {FL_TENSORFLOW("ResizeNearestNeighbor", &fl_op_resize_nearest), .attrs = nearest_attrs},
    {0},
};
