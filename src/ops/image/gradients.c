// The gradients of resizing and of cropping. Each pixel of the gradient goes back to the pixels
// that were mixed to make it.

#include <math.h>

#include "engines/copy/gather.h"
#include "engines/elements.h"
#include "graph/expect.h"
#include "ops/image/image.h"

enum { GRADIENT, ORIGINAL, BOXES, BOX_INDEX };
enum { Y, X, AXES, CORNERS = 2 * AXES };

// Along one axis. No filter here has more taps.
typedef struct mixture {
    fl_resize_span span;
    float weights[6];
} mixture;

static mixture mix_two(float place, int32_t length) {
    const float before = floorf(place);
    if (place <= 0 || before >= (double)length - 1) {
        return (mixture){{place <= 0 ? 0 : (uint32_t)length - 1, 1}, {1}};
    }
    return (mixture){{(uint32_t)before, 2}, {1 - (place - before), place - before}};
}

// The taps of a resizing, or of a box. Those that were outside the image have none.
static mixture find_mixture(const fl_call *call, size_t item, int axis, size_t output) {
    const int32_t inputs = call->outputs[0]->shape.dims[1 + axis];
    const int32_t outputs = call->inputs[GRADIENT]->shape.dims[1 + axis];
    if (call->function == FL_GRADIENT_OF_CROP) {
        const float *corners = (const float *)call->inputs[BOXES]->data + item * CORNERS;
        const float place =
            fl_crop_place(corners[axis], corners[AXES + axis], inputs, outputs, output);
        const bool is_nearest = ((const fl_crop_params *)call->params)->method == FL_CROP_NEAREST;
        return place < 0 ? (mixture){{0}} : mix_two(is_nearest ? roundf(place) : place, inputs);
    }
    const fl_resize_params *params = call->params;
    const bool aligns = params->align_corners && outputs > 1;
    const float step = (float)(inputs - aligns) / (float)(outputs - aligns);
    const float half = params->half_pixel_centers ? 0.5F : 0;
    const float place = ((float)output + half) * step;
    if (call->function == FL_GRADIENT_OF_NEAREST) {
        return mix_two(params->align_corners ? roundf(place) : floorf(place), inputs);
    }
    if (call->function == FL_GRADIENT_OF_BILINEAR) {
        return mix_two(place - half, inputs);
    }
    const fl_filter filter =
        params->half_pixel_centers ? FL_FILTER_CENTRED_BICUBIC : FL_FILTER_BICUBIC;
    mixture mixed;
    mixed.span =
        fl_filter_weigh(&(fl_filter_axis){filter, (size_t)inputs, (size_t)outputs, step, 0, 1},
                        output, mixed.weights);
    return mixed;
}

static fl_status check_original(fl_call *call, const fl_shape *original) {
    const int32_t *gradient = call->inputs[GRADIENT]->shape.dims;
    const bool crops = call->input_count > BOXES;
    if (original->rank != 4 || original->dims[1] < 1 || original->dims[2] < 1 ||
        original->dims[3] != gradient[3] || (!crops && original->dims[0] != gradient[0])) {
        return FL_FAIL(call->error, "images of shape %s cannot have had this gradient",
                       fl_shape_text(original).text);
    }
    if (crops) {
        FL_TRY(fl_expect_input(call, BOXES, &(fl_shape){2, {gradient[0], CORNERS}}));
        FL_TRY(fl_check_indexable(call->error, call->inputs[BOX_INDEX], original->dims[0]));
        return fl_expect_vector(call, BOX_INDEX, gradient[0]);
    }
    return call->function == FL_GRADIENT_OF_NEAREST ? FL_OK : fl_check_alignment(call);
}

// The original is given as such, as its shape, or as its height and width.
static fl_status images_shape(fl_call *call) {
    const fl_tensor *original = call->inputs[ORIGINAL];
    const int32_t *gradient = call->inputs[GRADIENT]->shape.dims;
    fl_shape *shape = &call->outputs[0]->shape;
    *shape = original->shape;
    if (call->function == FL_GRADIENT_OF_CROP) {
        FL_TRY(fl_tensor_as_shape(call->error, original, shape));
    } else if (call->function == FL_GRADIENT_OF_NEAREST) {
        FL_TRY(fl_expect_vector(call, ORIGINAL, AXES));
        const int32_t *sides = original->data;
        *shape = (fl_shape){4, {gradient[0], sides[Y], sides[X], gradient[3]}};
    }
    return check_original(call, shape);
}

static fl_status find_image(fl_call *call, size_t item, size_t images, size_t *image) {
    *image = item;
    return call->input_count > BOXES
               ? fl_read_index(call->error, call->inputs[BOX_INDEX], item, images, image)
               : FL_OK;
}

static fl_status images_run(fl_call *call) {
    const fl_tensor *gradient = call->inputs[GRADIENT];
    const fl_shape *shape = &call->outputs[0]->shape;
    const size_t height = (size_t)gradient->shape.dims[1];
    const size_t width = (size_t)gradient->shape.dims[2];
    const size_t channels = (size_t)shape->dims[3];
    double *sums = fl_zeroed_scratch(call->env, fl_shape_count(shape), sizeof *sums);
    if (!sums) {
        return FL_NO_MEMORY;
    }
    for (size_t pixel = 0; pixel < fl_shape_span(&gradient->shape, 0, 3); pixel++) {
        const size_t item = pixel / width / height;
        size_t image;
        FL_TRY(find_image(call, item, (size_t)shape->dims[0], &image));
        FL_TRY(fl_env_poll(call->env));
        const mixture rows = find_mixture(call, item, Y, pixel / width % height);
        const mixture columns = find_mixture(call, item, X, pixel % width);
        for (size_t tap = 0; tap < (size_t)rows.span.count * columns.span.count; tap++) {
            const size_t y = tap / columns.span.count;
            const size_t x = tap % columns.span.count;
            const size_t row = image * (size_t)shape->dims[1] + rows.span.first + y;
            double *to = sums + (row * (size_t)shape->dims[2] + columns.span.first + x) * channels;
            for (size_t i = 0; i < channels; i++) {
                to[i] += fl_real_at(gradient, pixel * channels + i) * rows.weights[y] *
                         columns.weights[x];
            }
        }
    }
    fl_store_reals(call->outputs[0], sums);
    return FL_OK;
}

static fl_status boxes_shape(fl_call *call) {
    call->outputs[0]->shape = call->inputs[BOXES]->shape;
    return check_original(call, &call->inputs[ORIGINAL]->shape);
}

// Adds the slope of the image under one pixel of a crop to the gradients of the box's corners.
static void add_slopes(const fl_call *call, size_t box, size_t image, size_t pixel, double *sums) {
    const fl_tensor *gradient = call->inputs[GRADIENT];
    const fl_tensor *images = call->inputs[ORIGINAL];
    const int32_t *inputs = images->shape.dims + 1;
    const int32_t *outputs = gradient->shape.dims + 1;
    const float *corners = (const float *)call->inputs[BOXES]->data + box * CORNERS;
    const size_t channels = (size_t)inputs[AXES];
    const size_t at[AXES] = {pixel / (size_t)outputs[X], pixel % (size_t)outputs[X]};
    const size_t strides[AXES] = {(size_t)inputs[X] * channels, channels};
    size_t first = image * (size_t)inputs[Y] * strides[Y];
    size_t steps[AXES];
    double fractions[AXES];
    for (int axis = Y; axis < AXES; axis++) {
        const float place = fl_crop_place(corners[axis], corners[AXES + axis], inputs[axis],
                                          outputs[axis], at[axis]);
        if (place < 0) {
            return;
        }
        first += (size_t)place * strides[axis];
        fractions[axis] = place - floorf(place);
        steps[axis] = fractions[axis] > 0 ? strides[axis] : 0;
    }
    const size_t source = (box * (size_t)outputs[Y] * (size_t)outputs[X] + pixel) * channels;
    for (int axis = Y; axis < AXES; axis++) {
        const int other = X - axis;
        const double share = outputs[axis] > 1 ? (double)at[axis] / (outputs[axis] - 1) : 0.5;
        for (size_t i = 0; i < channels; i++) {
            const size_t near = first + i;
            const size_t far = near + steps[other];
            const double slope =
                (1 - fractions[other]) *
                    (fl_real_at(images, near + steps[axis]) - fl_real_at(images, near)) +
                fractions[other] *
                    (fl_real_at(images, far + steps[axis]) - fl_real_at(images, far));
            const double moved = slope * fl_real_at(gradient, source + i) * (inputs[axis] - 1);
            sums[axis] += moved * (1 - share);
            sums[AXES + axis] += moved * share;
        }
    }
}

static fl_status boxes_run(fl_call *call) {
    const fl_shape *gradient = &call->inputs[GRADIENT]->shape;
    for (size_t box = 0; box < (size_t)gradient->dims[0]; box++) {
        size_t image;
        FL_TRY(find_image(call, box, (size_t)call->inputs[ORIGINAL]->shape.dims[0], &image));
        double sums[CORNERS] = {0};
        for (size_t pixel = 0; pixel < fl_shape_span(gradient, 1, 3); pixel++) {
            FL_TRY(fl_env_poll(call->env));
            add_slopes(call, box, image, pixel, sums);
        }
        fl_narrow(kTfLiteFloat32, (float *)call->outputs[0]->data + box * CORNERS, sums, CORNERS);
    }
    return FL_OK;
}

const fl_op fl_op_resize_gradient = {
    .inputs = FL_OPERANDS({"grads", FL_TYPE(Float32), 0, FL_RANK(4)},
                          {"original_image", FL_TYPES_FLOAT, FL_SAME_TYPE | FL_SHAPE_ONLY}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_FLOAT, FL_SAME_TYPE}),
    .params_size = sizeof(fl_resize_params),
    .shape = images_shape,
    .run = images_run,
};

const fl_op fl_op_nearest_gradient = {
    .inputs = FL_OPERANDS({"grads", FL_TYPES_REAL, FL_SAME_TYPE, FL_RANK(4)},
                          {"size", FL_TYPE(Int32), FL_DECIDES_SHAPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_REAL, FL_SAME_TYPE}),
    .params_size = sizeof(fl_resize_params),
    .shape = images_shape,
    .run = images_run,
};

const fl_op fl_op_crop_images_gradient = {
    .inputs = FL_OPERANDS({"grads", FL_TYPE(Float32), 0, FL_RANK(4)},
                          {"image_size", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"boxes", FL_TYPE(Float32)}, {"box_ind", FL_TYPE(Int32)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_FLOAT}),
    .params_size = sizeof(fl_crop_params),
    .shape = images_shape,
    .run = images_run,
};

const fl_op fl_op_crop_boxes_gradient = {
    .inputs = FL_OPERANDS({"grads", FL_TYPE(Float32), 0, FL_RANK(4)}, {"image", FL_TYPES_REAL},
                          {"boxes", FL_TYPE(Float32)}, {"box_ind", FL_TYPE(Int32)}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(Float32)}),
    .shape = boxes_shape,
    .run = boxes_run,
};
