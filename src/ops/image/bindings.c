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

static const fl_attr area_attrs[] = {
    {"align_corners", FL_ATTR_BOOL, FL_PARAM(fl_resize_params, align_corners)},
    {0},
};

static const fl_attr scale_attrs[] = {
    {"kernel_type", FL_ATTR_CHOICE, FL_PARAM(fl_resize_params, filter),
     .choices = "lanczos3|lanczos1|lanczos5|gaussian|box|triangle|keyscubic|mitchellcubic"},
    {"antialias", FL_ATTR_BOOL, FL_PARAM(fl_resize_params, antialias), .fallback = true},
    {0},
};

static const fl_attr crop_attrs[] = {
    {"method", FL_ATTR_CHOICE, FL_PARAM(fl_crop_params, method), .choices = "bilinear|nearest"},
    {"extrapolation_value", FL_ATTR_FLOAT, FL_PARAM(fl_crop_params, extrapolation_value)},
    {0},
};

static const fl_attr patches_attrs[] = {
    {"ksizes", FL_ATTR_INTS, FL_PARAM(fl_patches_params, sizes), .required = true},
    {"strides", FL_ATTR_INTS, FL_PARAM(fl_patches_params, strides), .required = true},
    {"rates", FL_ATTR_INTS, FL_PARAM(fl_patches_params, rates), .required = true},
    {"padding", FL_ATTR_CHOICE, FL_PARAM(fl_patches_params, pads), .choices = "VALID|SAME",
     .required = true},
    {0},
};

// Any of the ops may meet a JPEG file, and then has the defaults of the attributes that it lacks.
static const fl_attr decode_attrs[] = {
    {"channels", FL_ATTR_INT, FL_PARAM(fl_decode_params, channels)},
    {"expand_animations", FL_ATTR_BOOL, FL_PARAM(fl_decode_params, expands_animations),
     .fallback = true},
    {"ratio", FL_ATTR_INT, FL_PARAM(fl_decode_params, jpeg.ratio), .fallback = 1},
    {"fancy_upscaling", FL_ATTR_BOOL, FL_PARAM(fl_decode_params, jpeg.smooths_chroma),
     .fallback = true},
    {"try_recover_truncated", FL_ATTR_BOOL, FL_PARAM(fl_decode_params, jpeg.recovers)},
    {"acceptable_fraction", FL_ATTR_FLOAT, FL_PARAM(fl_decode_params, jpeg.least_fraction),
     .fallback = 1},
    {"dct_method", FL_ATTR_CHOICE, FL_PARAM(fl_decode_params, dct_method),
     .choices = "''|INTEGER_FAST|INTEGER_ACCURATE"},
    {0},
};

static fl_status adapt_decode(fl_call *call) {
    enum { DEFAULT, FAST, ACCURATE };
    fl_decode_params *params = call->params;
    params->jpeg.accurate_dct = params->dct_method == ACCURATE;
    params->channels = call->function == FL_DECODE_GIF ? 3 : params->channels;
    return FL_OK;
}

static const fl_attr encode_attrs[] = {
    {"format", FL_ATTR_CHOICE, FL_PARAM(fl_encode_params, format), .choices = "''|grayscale|rgb"},
    {"quality", FL_ATTR_INT, FL_PARAM(fl_encode_params, jpeg.quality), .fallback = 95},
    {"progressive", FL_ATTR_BOOL, FL_PARAM(fl_encode_params, jpeg.is_progressive)},
    {"optimize_size", FL_ATTR_BOOL, FL_PARAM(fl_encode_params, jpeg.optimizes_codes)},
    {"chroma_downsampling", FL_ATTR_BOOL, FL_PARAM(fl_encode_params, jpeg.halves_chroma),
     .fallback = true},
    {"density_unit", FL_ATTR_CHOICE, FL_PARAM(fl_encode_params, jpeg.counts_per_centimetre),
     .choices = "in|cm"},
    {"x_density", FL_ATTR_INT, FL_PARAM(fl_encode_params, jpeg.densities[0]), .fallback = 300},
    {"y_density", FL_ATTR_INT, FL_PARAM(fl_encode_params, jpeg.densities[1]), .fallback = 300},
    {"xmp_metadata", FL_ATTR_TEXT, FL_PARAM(fl_encode_params, jpeg.xmp)},
    {"compression", FL_ATTR_INT, FL_PARAM(fl_encode_params, level), .fallback = -1},
    {0},
};

static const fl_attr project_attrs[] = {
    {"interpolation", FL_ATTR_CHOICE, FL_PARAM(fl_project_params, method),
     .choices = "BILINEAR|NEAREST", .required = true},
    {"fill_mode", FL_ATTR_CHOICE, FL_PARAM(fl_project_params, fill),
     .choices = "CONSTANT|REFLECT|WRAP|NEAREST"},
    {0},
};

const fl_binding fl_image_bindings[] = {
    {FL_BUILTIN(L2Normalization, 2, &fl_op_l2_norm), .attrs = l2_norm_attrs},
    {FL_BUILTIN(LocalResponseNormalization, 1, &fl_op_response_norm), .attrs = response_norm_attrs},
    {FL_TENSORFLOW("LRN", &fl_op_response_norm), .attrs = response_norm_attrs},
    {FL_BUILTIN(ResizeBilinear, 4, &fl_op_resize_bilinear), .attrs = bilinear_attrs},
    {FL_TENSORFLOW("ResizeBilinear", &fl_op_resize_bilinear), .attrs = bilinear_attrs},
    {FL_BUILTIN(ResizeNearestNeighbor, 4, &fl_op_resize_nearest), .function = FL_NEAREST_BUILTIN,
     .attrs = nearest_attrs},
    {FL_TENSORFLOW("ResizeNearestNeighbor", &fl_op_resize_nearest), .attrs = nearest_attrs},
    {FL_TENSORFLOW("ResizeArea", &fl_op_resample), .function = FL_FILTER_AREA, .attrs = area_attrs},
    {FL_TENSORFLOW("ResizeBicubic", &fl_op_resample), .function = FL_FILTER_BICUBIC,
     .attrs = bilinear_attrs},
    {FL_TENSORFLOW("ScaleAndTranslate", &fl_op_scale_and_translate), .attrs = scale_attrs},
    {FL_TENSORFLOW("CropAndResize", &fl_op_crop_and_resize), .attrs = crop_attrs},
    {FL_TENSORFLOW("ExtractImagePatches", &fl_op_extract_patches), .attrs = patches_attrs},

    {FL_TENSORFLOW("DecodeJpeg", &fl_op_decode_image), .function = FL_DECODE_JPEG,
     .attrs = decode_attrs, .adapt = adapt_decode},
    {FL_TENSORFLOW("DecodeAndCropJpeg", &fl_op_decode_image), .function = FL_DECODE_AND_CROP,
     .attrs = decode_attrs, .adapt = adapt_decode},
    {FL_TENSORFLOW("DecodePng", &fl_op_decode_image), .function = FL_DECODE_PNG,
     .attrs = decode_attrs, .adapt = adapt_decode},
    {FL_TENSORFLOW("DecodeGif", &fl_op_decode_image), .function = FL_DECODE_GIF,
     .attrs = decode_attrs, .adapt = adapt_decode},
    {FL_TENSORFLOW("DecodeBmp", &fl_op_decode_image), .function = FL_DECODE_BMP,
     .attrs = decode_attrs, .adapt = adapt_decode},
    {FL_TENSORFLOW("DecodeImage", &fl_op_decode_image), .function = FL_DECODE_ANY,
     .attrs = decode_attrs, .adapt = adapt_decode},
    {FL_TENSORFLOW("EncodeJpeg", &fl_op_encode_jpeg), .attrs = encode_attrs},
    {FL_TENSORFLOW("EncodeJpegVariableQuality", &fl_op_encode_jpeg), .attrs = encode_attrs},
    {FL_TENSORFLOW("EncodePng", &fl_op_encode_png), .attrs = encode_attrs},
    {FL_TENSORFLOW("RGBToHSV", &fl_op_convert_colours), .function = FL_RGB_TO_HSV},
    {FL_TENSORFLOW("HSVToRGB", &fl_op_convert_colours), .function = FL_HSV_TO_RGB},
    {FL_TENSORFLOW("AdjustHue", &fl_op_adjust_colours), .function = FL_ADJUST_HUE},
    {FL_TENSORFLOW("AdjustSaturation", &fl_op_adjust_colours), .function = FL_ADJUST_SATURATION},
    {FL_TENSORFLOW("AdjustContrastv2", &fl_op_adjust_colours), .function = FL_ADJUST_CONTRAST},
    {FL_TENSORFLOW("ImageProjectiveTransformV2", &fl_op_project), .attrs = project_attrs},
    {FL_TENSORFLOW("ImageProjectiveTransformV3", &fl_op_project), .attrs = project_attrs},
    {FL_TENSORFLOW("ResizeBilinearGrad", &fl_op_resize_gradient),
     .function = FL_GRADIENT_OF_BILINEAR, .attrs = bilinear_attrs},
    {FL_TENSORFLOW("ResizeBicubicGrad", &fl_op_resize_gradient), .function = FL_GRADIENT_OF_BICUBIC,
     .attrs = bilinear_attrs},
    {FL_TENSORFLOW("ResizeNearestNeighborGrad", &fl_op_nearest_gradient),
     .function = FL_GRADIENT_OF_NEAREST, .attrs = nearest_attrs},
    {FL_TENSORFLOW("CropAndResizeGradImage", &fl_op_crop_images_gradient),
     .function = FL_GRADIENT_OF_CROP, .attrs = crop_attrs,
     .sources = {FL_NEXT_INPUT, FL_LAST_INPUT}},
    {FL_TENSORFLOW("CropAndResizeGradBoxes", &fl_op_crop_boxes_gradient)},
    {0},
};
