// Projective transforms of images. Each says where in the input a pixel of the output comes from.

#include <math.h>

#include "engines/elements.h"
#include "graph/expect.h"
#include "ops/image/image.h"

enum { IMAGES, TRANSFORMS, SIZE, FILLER };
enum { COEFFICIENTS = 8 };

static fl_status project_shape(fl_call *call) {
    const int32_t *images = call->inputs[IMAGES]->shape.dims;
    const int32_t transforms = call->inputs[TRANSFORMS]->shape.dims[0] == 1 ? 1 : images[0];
    FL_TRY(fl_expect_input(call, TRANSFORMS, &(fl_shape){2, {transforms, COEFFICIENTS}}));
    return fl_canvas_shape(call, call->inputs[SIZE]);
}

// Brings a place that is outside the image into it, with TensorFlow's roundings.
static float fold_place(fl_fill_mode mode, float place, float length) {
    const float last = length - 1;
    if (mode == FL_FILL_CONSTANT || (place >= 0 && place <= last)) {
        return place;
    }
    if (mode == FL_FILL_REFLECT) {
        const float rest = place - 2 * length * truncf(place / (2 * length));
        const float below = rest < -length ? rest + 2 * length : -rest - 1;
        const float above = rest >= length ? 2 * length - rest - 1 : rest;
        place = place < 0 ? below : above;
    } else if (mode == FL_FILL_WRAP) {
        place += length * ((float)(place < 0) - truncf(place / last));
    }
    return fminf(fmaxf(place, 0), last);
}

typedef struct sampler {
    const fl_tensor *images;
    size_t first;  // Of a channel of an image.
    float filler;
} sampler;

static double read_pixel(const sampler *from, float y, float x) {
    const int32_t *dims = from->images->shape.dims;
    if (!(y >= 0 && y < (double)dims[1] && x >= 0 && x < (double)dims[2])) {
        return from->filler;
    }
    return fl_real_at(from->images,
                      from->first + ((size_t)y * (size_t)dims[2] + (size_t)x) * (size_t)dims[3]);
}

static float mix_columns(const sampler *from, float y, float x) {
    const float left = floorf(x);
    return (left + 1 - x) * (float)read_pixel(from, y, left) +
           (x - left) * (float)read_pixel(from, y, left + 1);
}

static double sample(const sampler *from, fl_crop_method method, float y, float x) {
    if (method == FL_CROP_NEAREST) {
        return read_pixel(from, roundf(y), roundf(x));
    }
    const float top = floorf(y);
    return (top + 1 - y) * mix_columns(from, top, x) + (y - top) * mix_columns(from, top + 1, x);
}

static void project_pixels(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const fl_call *call = context;
    const fl_project_params *params = call->params;
    const fl_tensor *output = call->outputs[0];
    const size_t width = (size_t)output->shape.dims[2];
    const size_t area = (size_t)output->shape.dims[1] * width;
    const size_t channels = (size_t)output->shape.dims[3];
    sampler from = {call->inputs[IMAGES], 0,
                    call->inputs[FILLER] ? *(const float *)call->inputs[FILLER]->data : 0};
    from.filler = fl_type_in(output->type, FL_TYPES_INTEGER) ? truncf(from.filler) : from.filler;
    const fl_shape *shape = &from.images->shape;
    for (size_t pixel = begin; pixel < end; pixel++) {
        const size_t image = pixel / area;
        const size_t output_row = pixel % area / width;
        const float *t = (const float *)call->inputs[TRANSFORMS]->data +
                         (call->inputs[TRANSFORMS]->shape.dims[0] > 1 ? image * COEFFICIENTS : 0);
        const float row = (float)output_row;
        const float column = (float)(pixel % width);
        const float depth = t[6] * column + t[7] * row + 1;
        const float x = fold_place(params->fill, (t[0] * column + t[1] * row + t[2]) / depth,
                                   (float)shape->dims[2]);
        const float y = fold_place(params->fill, (t[3] * column + t[4] * row + t[5]) / depth,
                                   (float)shape->dims[1]);
        for (size_t channel = 0; channel < channels; channel++) {
            from.first = image * fl_shape_span(shape, 1, 4) + channel;
            fl_set_real(output, pixel * channels + channel,
                        depth == 0 ? from.filler : sample(&from, params->method, y, x));
        }
    }
}

static fl_status project_run(fl_call *call) {
    enum { CYCLES = 100 };
    fl_parallel(call->env, fl_shape_span(&call->outputs[0]->shape, 0, 3), fl_grain(CYCLES),
                project_pixels, call);
    return FL_OK;
}

const fl_op fl_op_project = {
    .inputs = FL_OPERANDS({"images", FL_TYPES_REAL, FL_SAME_TYPE, FL_RANK(4)},
                          {"transforms", FL_TYPE(Float32), 0, FL_RANK(2)},
                          {"output_shape", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"fill_value", FL_TYPE(Float32), FL_OPTIONAL, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"transformed_images", FL_TYPES_REAL, FL_SAME_TYPE}),
    .params_size = sizeof(fl_project_params),
    .shape = project_shape,
    .run = project_run,
};
