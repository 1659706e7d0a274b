// The weights with which each way of resampling mixes the pixels along one axis.

#ifndef FL_OPS_IMAGE_FILTERS_H
#define FL_OPS_IMAGE_FILTERS_H

#include "kernels/resize/resize.h"

typedef enum fl_filter {
    // Those of ScaleAndTranslate, its default first.
    FL_FILTER_LANCZOS3,
    FL_FILTER_LANCZOS1,
    FL_FILTER_LANCZOS5,
    FL_FILTER_GAUSSIAN,
    FL_FILTER_BOX,
    FL_FILTER_TRIANGLE,
    FL_FILTER_KEYS_CUBIC,
    FL_FILTER_MITCHELL_CUBIC,

    FL_FILTER_AREA,
    FL_FILTER_BICUBIC,
    FL_FILTER_CENTRED_BICUBIC,
} fl_filter;

typedef struct fl_filter_axis {
    fl_filter filter;
    size_t inputs;
    size_t outputs;
    float step;    // In the input, from one output to the next.
    float origin;  // These two are for the filters of ScaleAndTranslate.
    float blur;    // By which the filter is widened. At least 1.
} fl_filter_axis;

// The most inputs that an output mixes.
size_t fl_filter_taps(const fl_filter_axis *axis);

// `weights` has room for fl_filter_taps().
fl_resize_span fl_filter_weigh(const fl_filter_axis *axis, size_t output, float *weights);

#endif
