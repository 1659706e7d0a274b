#include "kernels/resize/resize.h"

static void blend(float *to, const float *a, const float *b, float weight, size_t count) {
    for (size_t i = 0; i < count; i++) {
        to[i] = a[i] + (b[i] - a[i]) * weight;
    }
}

static void stretch(float *to, const float *from, const fl_resize_tap *taps, size_t width,
                    size_t channels) {
    for (size_t x = 0; x < width; x++) {
        blend(to + x * channels, from + taps[x].before * channels, from + taps[x].after * channels,
              taps[x].weight, channels);
    }
}

static void filter_row(float *to, const float *from, const fl_resize_filter *filter,
                       size_t channels) {
    for (size_t x = 0; x < filter->width; x++) {
        const fl_resize_span span = filter->spans[x];
        const float *weights = filter->weights + x * filter->taps;
        for (size_t channel = 0; channel < channels; channel++) {
            float sum = 0;
            for (size_t tap = 0; tap < span.count; tap++) {
                sum += from[(span.first + tap) * channels + channel] * weights[tap];
            }
            *to++ = sum;
        }
    }
}

void fl_resize_init(fl_resize_kernels *kernels, fl_isa isa) {
    *kernels = (fl_resize_kernels){stretch, blend, filter_row};
    FL_INIT_VECTORS(fl_resize_init, isa, kernels);
}
