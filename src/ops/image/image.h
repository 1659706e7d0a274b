// Ops that decode, encode, resize, cut up, recolour or normalise images, which are NHWC.

#ifndef FL_OPS_IMAGE_IMAGE_H
#define FL_OPS_IMAGE_IMAGE_H

#include "engines/codecs/codecs.h"
#include "engines/codecs/encoders.h"
#include "graph/op.h"
#include "ops/image/filters.h"
#include "tensorflow/lite/c/builtin_op_data.h"

enum fl_resize_operand { FL_RESIZE_IMAGES, FL_RESIZE_SIZE };

enum fl_nearest_function { FL_NEAREST_TENSORFLOW, FL_NEAREST_BUILTIN };

typedef struct fl_resize_params {
    bool align_corners;
    bool half_pixel_centers;
    fl_filter filter;  // These two are ScaleAndTranslate's.
    bool antialias;
} fl_resize_params;

typedef enum fl_crop_method { FL_CROP_BILINEAR, FL_CROP_NEAREST } fl_crop_method;

typedef struct fl_crop_params {
    fl_crop_method method;
    float extrapolation_value;
} fl_crop_params;

typedef struct fl_patches_params {
    fl_shape sizes;  // Each has a number for every axis of the input.
    fl_shape strides;
    fl_shape rates;
    int32_t pads;  // As SAME does.
} fl_patches_params;

typedef enum fl_decode_function {
    FL_DECODE_JPEG,
    FL_DECODE_AND_CROP,
    FL_DECODE_PNG,
    FL_DECODE_GIF,
    FL_DECODE_BMP,
    FL_DECODE_ANY,
} fl_decode_function;

typedef struct fl_decode_params {
    int32_t channels;
    bool expands_animations;
    int32_t dct_method;  // As it is spelled, on its way into `jpeg`.
    fl_jpeg_options jpeg;
} fl_decode_params;

typedef struct fl_l2_norm_params {
    TfLiteFusedActivation activation;
} fl_l2_norm_params;

typedef struct fl_response_norm_params {
    int32_t radius;
    float bias;
    float alpha;
    float beta;
} fl_response_norm_params;

typedef struct fl_encode_params {
    fl_jpeg_settings jpeg;
    int32_t format;  // Of a JPEG file: any, grey or RGB.
    int32_t level;   // Of a PNG file's compression.
} fl_encode_params;

typedef enum fl_colour_function {
    FL_RGB_TO_HSV,
    FL_HSV_TO_RGB,
    FL_ADJUST_HUE,
    FL_ADJUST_SATURATION,
    FL_ADJUST_CONTRAST
} fl_colour_function;

typedef enum fl_fill_mode {
    FL_FILL_CONSTANT,
    FL_FILL_REFLECT,
    FL_FILL_WRAP,
    FL_FILL_NEAREST
} fl_fill_mode;

typedef struct fl_project_params {
    fl_crop_method method;
    fl_fill_mode fill;
} fl_project_params;

typedef enum fl_image_gradient {
    FL_GRADIENT_OF_NEAREST,
    FL_GRADIENT_OF_BILINEAR,
    FL_GRADIENT_OF_BICUBIC,
    FL_GRADIENT_OF_CROP
} fl_image_gradient;

extern const fl_op fl_op_l2_norm;
extern const fl_op fl_op_response_norm;
extern const fl_op fl_op_resize_bilinear;
extern const fl_op fl_op_resize_nearest;
extern const fl_op fl_op_resample;  // Its function is an fl_filter.
extern const fl_op fl_op_scale_and_translate;
extern const fl_op fl_op_crop_and_resize;
extern const fl_op fl_op_extract_patches;
extern const fl_op fl_op_decode_image;
extern const fl_op fl_op_encode_jpeg;
extern const fl_op fl_op_encode_png;
extern const fl_op fl_op_project;
extern const fl_op fl_op_crop_boxes_gradient;

// The function of these two is an fl_colour_function.
extern const fl_op fl_op_convert_colours;
extern const fl_op fl_op_adjust_colours;

// The function of these three is an fl_image_gradient.
extern const fl_op fl_op_resize_gradient;
extern const fl_op fl_op_nearest_gradient;
extern const fl_op fl_op_crop_images_gradient;

// Gives the output the shape of the images, with the height and width in `size`. The second also
// needs the images to have pixels.
fl_status fl_canvas_shape(fl_call *call, const fl_tensor *size);
fl_status fl_resized_shape(fl_call *call, const fl_tensor *size);

// The `shape` of an op that resizes.
fl_status fl_resize_shape(fl_call *call);

// Only the nearest pixel may be found both with corners aligned and from centres.
fl_status fl_check_alignment(const fl_call *call);

// The distance in the input between two outputs along `axis`.
float fl_resize_step(const fl_call *call, int axis);

// Where along an axis an output of a crop lies, or -1 if it is outside the image. A box runs from 0
// at the centre of the first pixel to 1 at that of the last.
float fl_crop_place(float begin, float end, int32_t inputs, int32_t outputs, size_t output);

#endif
