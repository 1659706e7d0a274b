// Positions are rounded as TensorFlow's are, since they decide which pixels take part.

#include "ops/image/filters.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const float radii[] = {
    [FL_FILTER_LANCZOS1] = 1,   [FL_FILTER_LANCZOS3] = 3,
    [FL_FILTER_LANCZOS5] = 5,   [FL_FILTER_GAUSSIAN] = 1.5F,
    [FL_FILTER_BOX] = 1,        [FL_FILTER_TRIANGLE] = 1,
    [FL_FILTER_KEYS_CUBIC] = 2, [FL_FILTER_MITCHELL_CUBIC] = 2,
    [FL_FILTER_BICUBIC] = 2,    [FL_FILTER_CENTRED_BICUBIC] = 2,
};

// The family of Mitchell and Netravali, for x from 0 to 2.
static float cubic(double b, double c, double x) {
    if (x < 1) {
        return (float)((((12 - 9 * b - 6 * c) * x - 18 + 12 * b + 6 * c) * x * x + 6 - 2 * b) / 6);
    }
    return (float)((2 - x) * (2 - x) * (b * (2 - x) + 6 * c * (1 - x)) / 6);
}

// At the distance `x`, which is not negative.
static float response(fl_filter filter, float x) {
    const float radius = radii[filter];
    if (!(x < radius)) {
        return 0;
    }
    switch (filter) {
    case FL_FILTER_GAUSSIAN:
        return expf(-2 * x * x);
    case FL_FILTER_BOX:
        return x < 0.5F ? 1 : x == 0.5F ? 0.5F : 0;
    case FL_FILTER_TRIANGLE:
        return 1 - x;
    case FL_FILTER_KEYS_CUBIC:
    case FL_FILTER_CENTRED_BICUBIC:
        return cubic(0, 0.5, x);
    case FL_FILTER_BICUBIC:
        return cubic(0, 0.75, x);
    case FL_FILTER_MITCHELL_CUBIC:
        return cubic(1.0 / 3, 1.0 / 3, x);
    default: {
        const float angle = (float)M_PI * x;
        return x <= 1e-3F ? 1 : radius * sinf(angle) * sinf(angle / radius) / (angle * angle);
    }
    }
}

size_t fl_filter_taps(const fl_filter_axis *axis) {
    const double reach =
        axis->filter == FL_FILTER_AREA ? axis->step + 1 : 2 * radii[axis->filter] * axis->blur;
    return (size_t)fmin(ceil(reach) + 2, (double)axis->inputs);
}

// The input that is nearest to a whole number.
static uint32_t bound(const fl_filter_axis *axis, double position) {
    return (uint32_t)fmin(fmax(position, 0), (double)axis->inputs - 1);
}

// The inputs from `first` to `last`, without weight so far.
static fl_resize_span open_span(const fl_filter_axis *axis, double first, double last,
                                float *weights) {
    const uint32_t start = bound(axis, first);
    const size_t count =
        fl_min_size(bound(axis, fmax(first, last)) - start + 1, fl_filter_taps(axis));
    memset(weights, 0, count * sizeof(float));
    return (fl_resize_span){start, (uint32_t)count};
}

// What lies beyond the span counts towards the pixel at its edge.
static void add_weight(fl_resize_span span, float *weights, int64_t input, float weight) {
    weights[fl_clamp_int(input - span.first, 0, span.count - 1)] += weight;
}

static void normalize(float *weights, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += weights[i];
    }
    const double factor = fabs(sum) >= 1000 * FLT_MIN ? 1 / sum : 0;
    for (size_t i = 0; i < count; i++) {
        weights[i] = (float)(weights[i] * factor);
    }
}

// Each input counts by how much of it the output covers.
static fl_resize_span weigh_area(const fl_filter_axis *axis, size_t output, float *weights) {
    const double begin = (float)output * axis->step;
    const double end = (float)(output + 1) * axis->step;
    const fl_resize_span span = open_span(axis, floor(begin), ceil(end) - 1, weights);
    if (begin == end) {
        weights[0] = 1;
        return span;
    }
    for (int64_t input = (int64_t)begin; (double)input < end; input++) {
        const double covered = fmin((double)input + 1, end) - fmax((double)input, begin);
        const bool holds_all = (double)input < begin && (double)input + 1 > end;
        add_weight(span, weights, input, holds_all ? 1 : (float)(covered / axis->step));
    }
    return span;
}

// Outputs are placed in 1024ths of a pixel. The older form repeats the edge of the image, and the
// centred one leaves out what lies beyond it.
static fl_resize_span weigh_bicubic(const fl_filter_axis *axis, size_t output, float *weights) {
    enum { PIXEL = 1024 };
    const bool is_centred = axis->filter == FL_FILTER_CENTRED_BICUBIC;
    const float half = is_centred ? 0.5F : 0;
    const float place = ((float)output + half) * axis->step - half;
    const float whole = floorf(place);
    const float fraction = rintf((place - whole) * PIXEL) / PIXEL;
    const fl_resize_span span = open_span(axis, whole - 1.0, whole + 2.0, weights);
    for (int offset = -1; offset <= 2; offset++) {
        const int64_t input = (int64_t)whole + offset;
        if (!is_centred || (input >= 0 && input < (int64_t)axis->inputs)) {
            add_weight(span, weights, input,
                       response(axis->filter, fabsf((float)offset - fraction)));
        }
    }
    if (is_centred) {
        normalize(weights, span.count);
    }
    return span;
}

// An output whose centre is outside the image is zero.
static fl_resize_span weigh_scaled(const fl_filter_axis *axis, size_t output, float *weights) {
    const float centre = ((float)output + 0.5F) * axis->step + axis->origin;
    if (!(centre >= 0 && centre <= (float)axis->inputs)) {
        return (fl_resize_span){0, 0};
    }
    const float reach = radii[axis->filter] * axis->blur;
    const fl_resize_span span =
        open_span(axis, ceilf(centre - reach - 0.5F), floorf(centre + reach - 0.5F), weights);
    for (uint32_t i = 0; i < span.count; i++) {
        const float distance = (float)(span.first + i) + 0.5F - centre;
        weights[i] = response(axis->filter, fabsf(distance * (1 / axis->blur)));
    }
    normalize(weights, span.count);
    return span;
}

fl_resize_span fl_filter_weigh(const fl_filter_axis *axis, size_t output, float *weights) {
    switch (axis->filter) {
    case FL_FILTER_AREA:
        return weigh_area(axis, output, weights);
    case FL_FILTER_BICUBIC:
    case FL_FILTER_CENTRED_BICUBIC:
        return weigh_bicubic(axis, output, weights);
    default:
        return weigh_scaled(axis, output, weights);
    }
}
