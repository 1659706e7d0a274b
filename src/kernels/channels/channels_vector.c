#include "kernels/channels/channels.h"
#include "kernels/vector.h"

// A sweep takes this many pixels at a time, which share the loads and stores of each channel's own
// values. Memory is still read in order.
enum { TILE_PIXELS = 4 };

FL_ALWAYS_INLINE void add_to(float *to, fl_floats terms, size_t count) {
    fl_store_part(to, fl_load_lanes(to, count) + terms, count);
}

// `count` channels from `channel` on, of `pixels` pixels from `pixel` on.
typedef struct tile {
    size_t pixel;
    size_t pixels;
    size_t channel;
    size_t count;
} tile;

FL_ALWAYS_INLINE fl_floats load_x(const fl_sweep *sweep, tile at, size_t p) {
    return fl_load_lanes(sweep->x + (at.pixel + p) * sweep->x_step + at.channel, at.count);
}

FL_ALWAYS_INLINE fl_floats load_y(const fl_sweep *sweep, tile at, size_t p) {
    return fl_load_lanes(sweep->y + (at.pixel + p) * sweep->channels + at.channel, at.count);
}

FL_ALWAYS_INLINE float *result_of(const fl_sweep *sweep, tile at, size_t p) {
    return sweep->result + (at.pixel + p) * sweep->result_step + at.channel;
}

FL_ALWAYS_INLINE void spread(const fl_sweep *sweep, tile at) {
    const fl_floats scale = fl_load_lanes(sweep->y_scale + at.channel, at.count);
    FL_UNROLL
    for (size_t p = 0; p < at.pixels; p++) {
        float *to = result_of(sweep, at, p);
        fl_store_part(to, fl_fma(load_y(sweep, at, p), scale, fl_load_lanes(to, at.count)),
                      at.count);
    }
}

FL_ALWAYS_INLINE void correlate(const fl_sweep *sweep, tile at) {
    fl_floats sum = {0};
    FL_UNROLL
    for (size_t p = 0; p < at.pixels; p++) {
        sum = fl_fma(load_x(sweep, at, p), load_y(sweep, at, p), sum);
    }
    add_to(sweep->result + at.channel, sum, at.count);
}

FL_ALWAYS_INLINE void add_moments(const fl_sweep *sweep, tile at) {
    const fl_floats x_center = fl_load_lanes(sweep->x_center + at.channel, at.count);
    const fl_floats y_center = fl_load_lanes(sweep->y_center + at.channel, at.count);
    fl_floats sum = {0};
    fl_floats products = {0};
    FL_UNROLL
    for (size_t p = 0; p < at.pixels; p++) {
        const fl_floats y = load_y(sweep, at, p) - y_center;
        sum += y;
        products = fl_fma(load_x(sweep, at, p) - x_center, y, products);
    }
    add_to(sweep->result + at.channel, sum, at.count);
    add_to(sweep->result + sweep->result_step + at.channel, products, at.count);
}

FL_ALWAYS_INLINE void normalize(const fl_sweep *sweep, tile at, const bool blends) {
    const fl_floats center = fl_load_lanes(sweep->x_center + at.channel, at.count);
    const fl_floats scale = fl_load_lanes(sweep->x_scale + at.channel, at.count);
    const fl_floats offset = fl_load_lanes(sweep->offset + at.channel, at.count);
    const fl_floats y_scale =
        blends ? fl_load_lanes(sweep->y_scale + at.channel, at.count) : fl_splat(0);
    const fl_clamp clamp = sweep->clamp ? *sweep->clamp : FL_NO_CLAMP;
    FL_UNROLL
    for (size_t p = 0; p < at.pixels; p++) {
        const fl_floats x = fl_fma(load_x(sweep, at, p) - center, scale, offset);
        fl_store_part(result_of(sweep, at, p),
                      blends ? fl_fma(load_y(sweep, at, p), y_scale, x) : fl_clamp_floats(x, clamp),
                      at.count);
    }
}

FL_ALWAYS_INLINE void sweep_tile(const fl_sweep_function function, const fl_sweep *sweep, tile at) {
    if (function == FL_SWEEP_SPREAD) {
        spread(sweep, at);
    } else if (function == FL_SWEEP_CORRELATE) {
        correlate(sweep, at);
    } else if (function == FL_SWEEP_MOMENTS) {
        add_moments(sweep, at);
    } else {
        normalize(sweep, at, function == FL_SWEEP_BLEND);
    }
}

FL_ALWAYS_INLINE void sweep_across(const fl_sweep_function function, const fl_sweep *sweep,
                                   size_t pixel, const size_t pixels) {
    const size_t rest = sweep->channels % FL_LANES;
    const size_t whole = sweep->channels - rest;
    for (size_t channel = 0; channel < whole; channel += FL_LANES) {
        sweep_tile(function, sweep, (tile){pixel, pixels, channel, FL_LANES});
    }
    if (rest > 0) {
        sweep_tile(function, sweep, (tile){pixel, pixels, whole, rest});
    }
}

FL_ALWAYS_INLINE void sweep_down(const fl_sweep_function function, const fl_sweep *shared) {
    const fl_sweep sweep = *shared;  // A copy, which no store can be taken to change.
    size_t pixel = 0;
    for (; pixel + TILE_PIXELS <= sweep.pixels; pixel += TILE_PIXELS) {
        sweep_across(function, &sweep, pixel, TILE_PIXELS);
    }
    for (; pixel < sweep.pixels; pixel++) {
        sweep_across(function, &sweep, pixel, 1);
    }
}

static void sweep_pixels(const fl_sweep *sweep) {
    switch (sweep->function) {
    case FL_SWEEP_SPREAD:
        sweep_down(FL_SWEEP_SPREAD, sweep);
        break;
    case FL_SWEEP_CORRELATE:
        sweep_down(FL_SWEEP_CORRELATE, sweep);
        break;
    case FL_SWEEP_MOMENTS:
        sweep_down(FL_SWEEP_MOMENTS, sweep);
        break;
    case FL_SWEEP_NORMALIZE:
        sweep_down(FL_SWEEP_NORMALIZE, sweep);
        break;
    default:
        sweep_down(FL_SWEEP_BLEND, sweep);
    }
}

// The tap of each lane's maximum.
FL_ALWAYS_INLINE fl_int32s find_maxima(const fl_unpooling *window, size_t channel, size_t count) {
    const float *input = (const float *)window->input + channel;
    fl_floats best = fl_load_lanes(input + window->offsets[0], count);
    fl_int32s taps = {0};
    for (size_t tap = 1; tap < window->taps; tap++) {
        const fl_floats values = fl_load_lanes(input + window->offsets[tap], count);
        const fl_int32s exceeds = values > best;
        best = fl_select(exceeds, values, best);
        taps = (exceeds & (int32_t)tap) | (~exceeds & taps);
    }
    return taps;
}

FL_ALWAYS_INLINE void unpool_vector(const bool is_max, const fl_unpooling *window, size_t channel,
                                    size_t count) {
    float *result = (float *)window->result + channel;
    const fl_floats gradient = fl_load_lanes((const float *)window->gradient + channel, count);
    const fl_floats share = gradient * (1 / (float)window->taps);
    const fl_int32s maxima = is_max ? find_maxima(window, channel, count) : (fl_int32s){0};
    for (size_t tap = 0; tap < window->taps; tap++) {
        float *to = result + window->offsets[tap];
        const fl_floats term =
            is_max ? fl_select(maxima == (int32_t)tap, gradient, fl_splat(0)) : share;
        fl_store_part(to, window->is_alone ? term : term + fl_load_lanes(to, count), count);
    }
}

FL_ALWAYS_INLINE void unpool(const bool is_max, const fl_unpooling *shared) {
    const fl_unpooling window = *shared;
    const size_t rest = window.channels % FL_LANES;
    const size_t whole = window.channels - rest;
    for (size_t channel = 0; channel < whole; channel += FL_LANES) {
        unpool_vector(is_max, &window, channel, FL_LANES);
    }
    if (rest > 0) {
        unpool_vector(is_max, &window, whole, rest);
    }
}

static void unpool_average(const fl_unpooling *window) {
    unpool(false, window);
}

static void unpool_max(const fl_unpooling *window) {
    unpool(true, window);
}

void FL_VECTOR_NAME(fl_channels_init)(fl_channel_kernels *kernels) {
    *kernels = (fl_channel_kernels){sweep_pixels, unpool_average, unpool_max};
}
