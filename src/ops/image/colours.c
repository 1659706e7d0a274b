// Changing the hue, the saturation or the contrast of images.

#include <math.h>

#include "engines/elements.h"
#include "kernels/reduce/reduce.h"
#include "ops/image/image.h"

enum { IMAGES, AMOUNT };
enum { RED, GREEN, BLUE, CHANNELS };
enum { HUE, SATURATION, VALUE };

// These two keep a NaN, which fmin and fmax would drop.
static double extreme(fl_fold fold, const double *rgb) {
    return fl_fold_reals(fold, fl_fold_reals(fold, rgb[RED], rgb[GREEN]), rgb[BLUE]);
}

static double clamp_to_unit(double x) {
    return x < 0 ? 0 : x > 1 ? 1 : x;
}

// In turns. It also gives the greatest channel, and how far the least is below that.
static double hue_of(const double *rgb, double *value, double *range) {
    *value = extreme(FL_FOLD_MAX, rgb);
    *range = *value - extreme(FL_FOLD_MIN, rgb);
    int top = RED;
    while (top < BLUE && rgb[top] != *value) {
        top++;
    }
    const double sixths =
        2 * top + (rgb[(top + 1) % CHANNELS] - rgb[(top + 2) % CHANNELS]) / *range;
    return *range == 0 ? 0 : sixths / 6 + (sixths < 0);
}

static void mix_hue(double *rgb, double hue, double value, double range) {
    const double shares[] = {fabs(6 * hue - 3) - 1, 2 - fabs(6 * hue - 2), 2 - fabs(6 * hue - 4)};
    for (int i = RED; i < CHANNELS; i++) {
        rgb[i] = value - range * (1 - clamp_to_unit(shares[i]));
    }
}

static void change_pixel(fl_colour_function function, double *pixel, double amount) {
    if (function == FL_HSV_TO_RGB) {
        mix_hue(pixel, pixel[HUE], pixel[VALUE], pixel[SATURATION] * pixel[VALUE]);
        return;
    }
    double value;
    double range;
    const double hue = hue_of(pixel, &value, &range);
    const double saturation = value <= 0 ? 0 : range / value;
    if (function == FL_ADJUST_HUE) {
        mix_hue(pixel, hue + amount - floor(hue + amount), value, range);
    } else if (function == FL_ADJUST_SATURATION) {
        mix_hue(pixel, hue, value, clamp_to_unit(saturation * amount) * value);
    } else {
        memcpy(pixel, (double[]){hue, saturation, value}, CHANNELS * sizeof *pixel);
    }
}

static void change_pixels(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const fl_call *call = context;
    const double amount = call->input_count > AMOUNT ? fl_real_at(call->inputs[AMOUNT], 0) : 0;
    for (size_t at = begin * CHANNELS; at < end * CHANNELS; at += CHANNELS) {
        double pixel[CHANNELS];
        for (size_t i = 0; i < CHANNELS; i++) {
            pixel[i] = fl_real_at(call->inputs[IMAGES], at + i);
        }
        change_pixel((fl_colour_function)call->function, pixel, amount);
        for (size_t i = 0; i < CHANNELS; i++) {
            fl_set_real(call->outputs[0], at + i, pixel[i]);
        }
    }
}

// Each channel of each image moves away from its mean.
static fl_status change_contrast(fl_call *call) {
    const fl_tensor *images = call->inputs[IMAGES];
    const size_t channels = (size_t)images->shape.dims[images->shape.rank - 1];
    const size_t size = fl_shape_span(&images->shape, images->shape.rank - 3, images->shape.rank);
    const double factor = fl_real_at(call->inputs[AMOUNT], 0);
    for (size_t start = 0; start < fl_tensor_count(images); start += size) {
        FL_TRY(fl_env_poll(call->env));
        for (size_t first = start; first < start + channels; first++) {
            double mean = 0;
            for (size_t i = first; i < start + size; i += channels) {
                mean += fl_real_at(images, i);
            }
            mean *= (double)channels / (double)size;
            for (size_t i = first; i < start + size; i += channels) {
                fl_set_real(call->outputs[0], i, (fl_real_at(images, i) - mean) * factor + mean);
            }
        }
    }
    return FL_OK;
}

static fl_status colours_shape(fl_call *call) {
    const fl_shape *shape = &call->inputs[IMAGES]->shape;
    if (call->function != FL_ADJUST_CONTRAST && shape->dims[shape->rank - 1] != CHANNELS) {
        return FL_FAIL(call->error, "the images have %d channels, but need 3",
                       shape->dims[shape->rank - 1]);
    }
    return fl_shape_like_input(call);
}

static fl_status colours_run(fl_call *call) {
    enum { CYCLES = 60 };
    if (call->function == FL_ADJUST_CONTRAST) {
        return change_contrast(call);
    }
    fl_parallel(call->env, fl_tensor_count(call->inputs[IMAGES]) / CHANNELS, fl_grain(CYCLES),
                change_pixels, call);
    return FL_OK;
}

const fl_op fl_op_convert_colours = {
    .inputs = FL_OPERANDS({"images", FL_TYPES_FLOAT, FL_SAME_TYPE, FL_RANK_AT_LEAST(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_FLOAT, FL_SAME_TYPE}),
    .shape = colours_shape,
    .run = colours_run,
};

const fl_op fl_op_adjust_colours = {
    .inputs = FL_OPERANDS({"images", FL_TYPES_FLOAT, FL_SAME_TYPE, FL_RANK_AT_LEAST(3)},
                          {"amount", FL_TYPE(Float32), 0, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_FLOAT, FL_SAME_TYPE}),
    .shape = colours_shape,
    .run = colours_run,
};
