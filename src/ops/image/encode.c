// Making JPEG and PNG files of images.

#include "ops/image/image.h"

enum { IMAGES, QUALITY };
enum { IMAGE_RANK = 3 };

static fl_status encode_shape(fl_call *call) {
    const fl_shape *images = &call->inputs[IMAGES]->shape;
    const int32_t *dims = images->dims + images->rank - IMAGE_RANK;
    if (dims[0] == 0 || dims[1] == 0 ||
        fl_shape_span(images, images->rank - IMAGE_RANK, images->rank) >= INT32_MAX) {
        return FL_FAIL(call->error, "an image of %dx%d pixels cannot be encoded", dims[0], dims[1]);
    }
    call->outputs[0]->shape = *images;
    call->outputs[0]->shape.rank -= IMAGE_RANK;
    return FL_OK;
}

static fl_pixels pixels_of(const fl_call *call, size_t index) {
    const fl_tensor *images = call->inputs[IMAGES];
    const int32_t *dims = images->shape.dims + images->shape.rank - IMAGE_RANK;
    const size_t bytes = images->bytes / fl_tensor_count(call->outputs[0]);
    return (fl_pixels){(const uint8_t *)images->data + index * bytes, (size_t)dims[0],
                       (size_t)dims[1], (size_t)dims[2], fl_type_size(images->type)};
}

static fl_status write_jpeg(void *context, size_t index, fl_text *file) {
    enum { ANY, GREY, RGB };
    const fl_call *call = context;
    const fl_encode_params *params = call->params;
    const fl_pixels pixels = pixels_of(call, index);
    fl_jpeg_settings settings = params->jpeg;
    if (call->inputs[QUALITY]) {
        settings.quality = (int32_t)fl_tensor_int(call->inputs[QUALITY], 0);
    }
    if (settings.quality < 0 || settings.quality > 100) {
        return FL_FAIL(call->error, "the quality is %d, but must be from 0 to 100",
                       settings.quality);
    }
    if (!(pixels.channels == 1 && params->format != RGB) &&
        !(pixels.channels == 3 && params->format != GREY)) {
        return FL_FAIL(call->error, "the image has %zu channels, but grayscale has 1 and rgb 3",
                       pixels.channels);
    }
    return fl_encode_jpeg(call->env, &pixels, &settings, file);
}

static fl_status write_png(void *context, size_t index, fl_text *file) {
    const fl_call *call = context;
    const int32_t level = ((const fl_encode_params *)call->params)->level;
    const fl_pixels pixels = pixels_of(call, index);
    if (level < -1 || level > 9) {
        return FL_FAIL(call->error, "`compression` is %d, but must be from -1 to 9", level);
    }
    if (pixels.channels < 1 || pixels.channels > 4) {
        return FL_FAIL(call->error, "the image has %zu channels, but needs 1 to 4",
                       pixels.channels);
    }
    return fl_encode_png(call->env, &pixels, level, file);
}

static fl_status encode_run(fl_call *call) {
    return fl_write_strings(call->env, call->pool, call->outputs[0],
                            call->op == &fl_op_encode_png ? write_png : write_jpeg, call);
}

const fl_op fl_op_encode_jpeg = {
    .inputs = FL_OPERANDS({"image", FL_TYPE(UInt8), 0, FL_RANK(IMAGE_RANK)},
                          {"quality", FL_TYPE(Int32), FL_OPTIONAL, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"contents", FL_TYPE(String)}),
    .params_size = sizeof(fl_encode_params),
    .shape = encode_shape,
    .run = encode_run,
};

const fl_op fl_op_encode_png = {
    .inputs =
        FL_OPERANDS({"image", FL_TYPE(UInt8) | FL_TYPE(UInt16), 0, FL_RANK_AT_LEAST(IMAGE_RANK)}),
    .outputs = FL_OPERANDS({"contents", FL_TYPE(String)}),
    .params_size = sizeof(fl_encode_params),
    .shape = encode_shape,
    .run = encode_run,
};
