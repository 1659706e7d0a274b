// The four kernels together must give what a plain convolution of each patch does.

#include "kernels/winograd/winograd.h"

#include "harness.h"

enum { TRIALS = 250, SIDE = FL_WINOGRAD_SIDE, POINTS = FL_WINOGRAD_POINTS };

typedef struct trial {
    fl_winograd_kernel kernel;
    size_t tile_count;
    size_t depth;
    size_t padded;   // The channels of a pixel.
    size_t repeats;  // Of the whole depth, as further chunks or as further passes.
    bool is_fused;
    bool has_passes;
    fl_winograd_patch patches[FL_WINOGRAD_ROWS];
    fl_winograd_window window;
    fl_winograd_tile tile;
} trial;

static bool is_float(const trial *t) {
    return t->patches[0].source == FL_WINOGRAD_FLOATS;
}

static double input_at(const fl_winograd_patch *patch, size_t pixel, size_t k) {
    const void *data = patch->pixels[pixel];
    switch (patch->source) {
    case FL_WINOGRAD_INT8:
        return ((const int8_t *)data)[k] - patch->zero_point;
    case FL_WINOGRAD_UINT8:
        return ((const uint8_t *)data)[k] - patch->zero_point;
    case FL_WINOGRAD_INT16:
        return ((const int16_t *)data)[k];
    default:
        return ((const float *)data)[k];
    }
}

static double plain_sum(const trial *t, size_t tile, size_t corner, size_t column) {
    const size_t taps = t->window.taps;
    const size_t group = t->kernel.depth_group;
    double sum = 0;
    for (size_t tap = 0; tap < taps * taps; tap++) {
        const void *weights = t->window.data + tap * t->window.tap_step;
        for (size_t k = 0; k < t->depth; k++) {
            const size_t at = (k / group * t->kernel.columns + column) * group + k % group;
            sum += input_at(&t->patches[tile], corner + tap / taps * SIDE + tap % taps, k) *
                   (is_float(t) ? (double)((const float *)weights)[at]
                                : ((const int8_t *)weights)[at] - t->window.zero_point);
        }
    }
    return sum * (double)t->repeats;
}

static void convolve_plainly(const trial *t, size_t index, char *output) {
    const fl_winograd_tile *tile = &t->tile;
    for (size_t pixel = 0; pixel < tile->height * tile->width; pixel++) {
        void *to = output + pixel * tile->pixel_step;
        for (size_t i = 0; i < tile->column_count; i++) {
            const double sum =
                plain_sum(t, index, pixel / tile->width * SIDE + pixel % tile->width, i);
            if (is_float(t) || tile->input_scale) {
                const float real =
                    is_float(t) ? (float)sum : (float)sum * tile->scales[i] * *tile->input_scale;
                ((float *)to)[i] =
                    fl_clamp_f32(real + ((const float *)tile->bias)[i], tile->epilogue.clamp);
            } else {
                const uint32_t total = (uint32_t)(int32_t)sum + ((const uint32_t *)tile->bias)[i];
                ((uint8_t *)to)[i] = fl_requantize_q8(total, tile->scales[i], &tile->epilogue);
            }
        }
    }
}

static const char *multiply(const trial *t) {
    const size_t size = is_float(t) ? sizeof(float) : sizeof(int16_t);
    char *inputs = guarded(t->tile_count * POINTS * t->padded * size);
    for (size_t i = 0; i < t->tile_count; i++) {
        t->kernel.transform_input(inputs + i * POINTS * t->padded * size, &t->patches[i], 0,
                                  t->padded);
    }
    void *weights = guarded(POINTS * fl_winograd_point_step(t->depth, t->kernel.columns, size));
    t->kernel.transform_weights(weights, &t->window, t->depth);
    fl_winograd_product product = {
        .inputs = inputs,
        .input_step = t->padded,
        .tile_count = t->tile_count,
        .weights = weights,
        .depth = t->depth,
        .column_count = t->tile.column_count,
        .sums = guarded(t->tile_count * POINTS * t->kernel.columns * sizeof(float)),
        .fetch = &(fl_winograd_fetch){inputs, 0, 4096, 8192, random_size(0, 2)},
    };
    for (size_t i = 0; i < (t->has_passes ? 1 : t->repeats); i++) {
        product.adds = i > 0;
        if (t->is_fused) {
            t->kernel.multiply_window(&product, &t->window);
        } else {
            t->kernel.multiply(&product);
        }
    }
    return product.sums;
}

static void make_patches(trial *t, fl_winograd_source source) {
    static const size_t sizes[] = {sizeof(float), 1, 1, sizeof(int16_t)};
    const size_t count = t->tile_count * POINTS * t->padded;
    const uint8_t *bytes = random_bytes(count);
    const int32_t zero_point = random_int(0, 1) ? 255 * random_int(0, 1) : random_int(0, 255);
    const void *data =
        source == FL_WINOGRAD_FLOATS ? (void *)random_floats(count, -1, 1, false) : bytes;
    if (source == FL_WINOGRAD_INT16) {
        int16_t *steps = guarded(count * sizeof *steps);
        for (size_t i = 0; i < count; i++) {
            steps[i] = (int16_t)(bytes[i] - zero_point);
        }
        data = steps;
    }
    for (size_t i = 0; i < t->tile_count * POINTS; i++) {
        fl_winograd_patch *patch = &t->patches[i / POINTS];
        patch->pixels[i % POINTS] = (const char *)data + i * t->padded * sizes[source];
        patch->source = source;
        patch->zero_point =
            sizes[source] > 1 ? 0 : zero_point - (source == FL_WINOGRAD_INT8 ? 128 : 0);
    }
}

// Half of the integer trials are as deep as is said to be exact.
static void make_window(trial *t, bool floats) {
    const size_t taps =
        t->is_fused || random_int(0, 2) ? FL_WINOGRAD_LEAST_TAPS : t->kernel.wide_taps;
    const int32_t reach = taps == FL_WINOGRAD_LEAST_TAPS ? 127 : 17;
    const int32_t zero_point = floats || random_int(0, 1) ? 0 : random_int(-reach - 1, reach);
    const size_t group = t->kernel.depth_group;
    const size_t most = (floats ? 40 : fl_winograd_exact_depth(taps, zero_point)) /
                        (t->has_passes ? 1 : t->repeats);
    t->depth = (floats || random_int(0, 1) ? random_size(group, most) : most) / group * group;
    t->depth = t->is_fused ? FL_WINOGRAD_FEW_DEPTH : t->depth;
    t->padded = fl_round_up(t->depth, t->kernel.channels);
    const size_t count = t->depth * t->kernel.columns;
    t->window = (fl_winograd_window){floats ? random_floats(taps * taps * count, -1, 1, false)
                                            : random_bytes(taps * taps * count),
                                     count * (floats ? sizeof(float) : 1), taps, zero_point};
}

static void make_tile(trial *t, bool gives_floats) {
    const size_t columns = t->kernel.columns;
    const size_t side = fl_winograd_outputs(t->window.taps);
    fl_winograd_tile *tile = &t->tile;
    *tile = (fl_winograd_tile){.taps = t->window.taps, .epilogue = random_epilogue()};
    tile->height = random_size(1, side);
    tile->width = random_size(1, side);
    tile->column_count = random_int(0, 1) ? columns : random_size(1, columns);
    tile->pixel_step = tile->column_count * (gives_floats ? sizeof(float) : 1);
    tile->row_step = tile->width * tile->pixel_step;
    tile->bias = gives_floats ? random_floats(columns, -1, 1, false)
                              : random_bias(FL_ARITHMETIC_Q8, columns);
    tile->scales = random_floats(columns, 0, random_int(0, 1) ? 1e-3F : 4e-6F, false);
    tile->input_scale = gives_floats && !is_float(t) ? random_floats(1, 0, 1, false) : NULL;
    tile->totals = guarded(FL_WINOGRAD_MOST_PIXELS * columns * sizeof(uint32_t));
}

static void check_tiles(const fl_winograd_kernel *kernel, fl_winograd_source source) {
    const bool floats = source == FL_WINOGRAD_FLOATS;
    trial t = {*kernel, random_size(1, FL_WINOGRAD_ROWS)};
    t.is_fused =
        kernel->multiply_window && t.tile_count <= FL_WINOGRAD_FEW_ROWS && random_int(0, 1);
    t.repeats = random_size(1, 2);
    t.has_passes = !floats && random_int(0, 1);
    begin_trial("winograd from %d: %zu tiles, %zu times", source, t.tile_count, t.repeats);
    make_window(&t, floats);
    make_patches(&t, source);
    make_tile(&t, floats || source == FL_WINOGRAD_INT16);
    const char *sums = multiply(&t);

    const size_t index = random_size(0, t.tile_count - 1);
    const size_t bytes = t.tile.height * t.tile.row_step;
    const size_t passes = t.has_passes ? t.repeats : 1;
    t.tile.sums = sums + index * POINTS * kernel->columns * sizeof(float);
    t.tile.output = guarded(bytes);
    for (size_t pass = 0; pass < passes; pass++) {
        t.tile.is_first_pass = pass == 0;
        t.tile.is_last_pass = pass + 1 == passes;
        expect_same_bytes(&(bool){kernel->transform_output(&t.tile)}, &(bool){true}, sizeof(bool));
    }
    void *want = guarded(bytes);
    convolve_plainly(&t, index, want);
    if (floats) {
        expect_close((const float *)t.tile.output, want, bytes / sizeof(float), 1e-4F, 1e-5F);
    } else {
        expect_same_bytes(t.tile.output, want, bytes);
    }
}

void check_winograd(fl_isa isa) {
    fl_winograd_kernels kernels;
    fl_winograd_init(&kernels, isa);
    for (int i = 0; i < TRIALS; i++) {
        check_tiles(&kernels.floats, FL_WINOGRAD_FLOATS);
        if (kernels.integers.name) {
            check_tiles(&kernels.integers,
                        (fl_winograd_source)random_int(FL_WINOGRAD_INT8, FL_WINOGRAD_INT16));
        }
    }
}
