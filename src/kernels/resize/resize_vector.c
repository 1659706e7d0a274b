#include "kernels/resize/resize.h"
#include "kernels/vector.h"

FL_ALWAYS_INLINE void blend_vector(float *to, const float *a, const float *b, float weight) {
    const fl_floats start = fl_load(a);
    fl_store(to, start + (fl_load(b) - start) * weight);
}

FL_ALWAYS_INLINE void blend(float *to, const float *a, const float *b, float weight, size_t count) {
    if (count < FL_LANES) {
        for (size_t i = 0; i < count; i++) {
            to[i] = a[i] + (b[i] - a[i]) * weight;
        }
        return;
    }
    // The last vector overlaps the one before it.
    const size_t last = count - FL_LANES;
    for (size_t i = 0; i < last; i += FL_LANES) {
        blend_vector(to + i, a + i, b + i, weight);
    }
    blend_vector(to + last, a + last, b + last, weight);
}

FL_ALWAYS_INLINE void stretch_pixels(float *to, const float *from, const fl_resize_tap *taps,
                                     size_t width, size_t channels) {
    for (const fl_resize_tap *tap = taps; tap < taps + width; tap++, to += channels) {
        blend(to, from + tap->before * channels, from + tap->after * channels, tap->weight,
              channels);
    }
}

// Masks and colour images have loops of their own.
static void stretch(float *to, const float *from, const fl_resize_tap *taps, size_t width,
                    size_t channels) {
    if (channels == 1) {
        stretch_pixels(to, from, taps, width, 1);
    } else if (channels == 3) {
        stretch_pixels(to, from, taps, width, 3);
    } else {
        stretch_pixels(to, from, taps, width, channels);
    }
}

enum { MOST_VECTORS = 4 };

// Sums `vectors` vectors of channels, of which each has `lanes` in use.
FL_ALWAYS_INLINE void mix(float *to, const float *from, const float *weights, size_t taps,
                          size_t channels, size_t vectors, size_t lanes) {
    fl_floats sums[MOST_VECTORS] = {{0}};
    for (size_t tap = 0; tap < taps; tap++, from += channels) {
        FL_UNROLL
        for (size_t k = 0; k < vectors; k++) {
            sums[k] += fl_load_lanes(from + k * FL_LANES, lanes) * weights[tap];
        }
    }
    FL_UNROLL
    for (size_t k = 0; k < vectors; k++) {
        fl_store_part(to + k * FL_LANES, sums[k], lanes);
    }
}

FL_ALWAYS_INLINE void filter_pixels(float *to, const float *from, fl_resize_filter filter,
                                    size_t channels) {
    enum { MOST_CHANNELS = MOST_VECTORS * FL_LANES };
    for (size_t x = 0; x < filter.width; x++, to += channels) {
        const float *first = from + filter.spans[x].first * channels;
        const float *weights = filter.weights + x * filter.taps;
        const size_t taps = filter.spans[x].count;
        size_t done = 0;
        for (; done + MOST_CHANNELS <= channels; done += MOST_CHANNELS) {
            mix(to + done, first + done, weights, taps, channels, MOST_VECTORS, FL_LANES);
        }
        for (; done + FL_LANES <= channels; done += FL_LANES) {
            mix(to + done, first + done, weights, taps, channels, 1, FL_LANES);
        }
        if (done < channels) {
            mix(to + done, first + done, weights, taps, channels, 1, channels % FL_LANES);
        }
    }
}

static void filter_row(float *to, const float *from, const fl_resize_filter *filter,
                       size_t channels) {
    if (channels == 1) {
        filter_pixels(to, from, *filter, 1);
    } else if (channels == 3) {
        filter_pixels(to, from, *filter, 3);
    } else {
        filter_pixels(to, from, *filter, channels);
    }
}

void FL_VECTOR_NAME(fl_resize_init)(fl_resize_kernels *kernels) {
    *kernels = (fl_resize_kernels){stretch, blend, filter_row};
}
