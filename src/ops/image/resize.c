// What all the ways to resize have in common.

#include "ops/image/image.h"

fl_status fl_canvas_shape(fl_call *call, const fl_tensor *size) {
    const fl_shape *images = &call->inputs[FL_RESIZE_IMAGES]->shape;
    if (fl_tensor_count(size) != 2) {
        return FL_FAIL(call->error, "the size must be a height and a width");
    }
    const int32_t *sides = size->data;
    if (sides[0] < 1 || sides[1] < 1) {
        return FL_FAIL(call->error, "the new size %dx%d must be positive", sides[0], sides[1]);
    }
    call->outputs[0]->shape = (fl_shape){4, {images->dims[0], sides[0], sides[1], images->dims[3]}};
    return FL_OK;
}

fl_status fl_resized_shape(fl_call *call, const fl_tensor *size) {
    const fl_shape *images = &call->inputs[FL_RESIZE_IMAGES]->shape;
    if (images->dims[1] == 0 || images->dims[2] == 0) {
        return FL_FAIL(call->error, "an image without pixels cannot be resized");
    }
    return fl_canvas_shape(call, size);
}

fl_status fl_resize_shape(fl_call *call) {
    return fl_resized_shape(call, call->inputs[FL_RESIZE_SIZE]);
}

fl_status fl_check_alignment(const fl_call *call) {
    const fl_resize_params *params = call->params;
    if (params->align_corners && params->half_pixel_centers) {
        return FL_FAIL(call->error, "align_corners and half_pixel_centers exclude each other");
    }
    return FL_OK;
}

float fl_resize_step(const fl_call *call, int axis) {
    const int32_t input = call->inputs[FL_RESIZE_IMAGES]->shape.dims[axis];
    const int32_t output = call->outputs[0]->shape.dims[axis];
    const bool aligns = ((const fl_resize_params *)call->params)->align_corners && output > 1;
    return (float)(input - aligns) / (float)(output - aligns);
}
