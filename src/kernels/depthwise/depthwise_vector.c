// The float kernels. A block is one vector, and they take two blocks at a time where they can.

#include "kernels/depthwise/variants.h"
#include "kernels/vector.h"

enum { MOST_VECTORS = 2, MOST_ROWS = 2, LARGEST_SQUARE = 5, TILE_SUMS = 8 };
enum { LARGEST_STRIDE = 2, MOST_INPUTS = LARGEST_SQUARE + LARGEST_STRIDE };

// The constants of one loop.
typedef struct variant {
    int square;
    int stride;
    int rows;
    int vectors;
} variant;

// For a vector with several uses, which GCC would load again for each.
FL_ALWAYS_INLINE fl_floats load_once(const float *from) {
    fl_floats vector = fl_load(from);
#if defined(__x86_64__) && !defined(__clang__)
    __asm__("" : "+v"(vector));
#endif
    return vector;
}

// Adds one input column, which lies under tap `tap` of the oldest sums, to all that cover it.
FL_ALWAYS_INLINE void add_column(fl_floats sums[][MOST_ROWS], const float *const *inputs,
                                 size_t place, const float *weights, const int tap,
                                 const variant kind) {
    FL_UNROLL
    for (int y = 0; y < kind.square; y++) {
        FL_UNROLL
        for (int i = 0; i < LARGEST_SQUARE; i++) {
            if (tap < i * kind.stride) {
                continue;
            }
            const ptrdiff_t slot = y * kind.square + tap - i * kind.stride;
            const fl_floats weight = kind.rows > 1 ? load_once(weights + slot * FL_LANES)
                                                   : fl_load(weights + slot * FL_LANES);
            FL_UNROLL
            for (int r = 0; r < kind.rows; r++) {
                sums[i][r] =
                    fl_fma(load_once(inputs[y + r * kind.stride] + place), weight, sums[i][r]);
            }
        }
    }
}

// Sliding sums. Each input column is loaded once, and added to every output whose window covers
// it. A step takes `stride` columns, which complete the oldest of the sums under way.
FL_ALWAYS_INLINE void slide(const fl_depthwise_row *row, const fl_depthwise_walk *walk,
                            size_t channel, const float *block, const variant kind) {
    const int open = (kind.square + kind.stride - 1) / kind.stride;
    const ptrdiff_t block_size = (ptrdiff_t)(1 + kind.square * kind.square) * FL_LANES;
    const size_t length = walk->input_length;
    const size_t step = walk->tap_step;
    const fl_clamp clamp = row->epilogue.clamp;
    const float *inputs[MOST_INPUTS];
    FL_UNROLL
    for (int y = 0; y < kind.square + (kind.rows - 1) * kind.stride; y++) {
        inputs[y] = walk->inputs[y];
    }
    float *const outputs[MOST_ROWS] = {walk->outputs[0], walk->outputs[1]};
    const size_t output_step = walk->output_step;
    fl_floats sums[MOST_VECTORS][LARGEST_SQUARE][MOST_ROWS];
    FL_UNROLL
    for (int i = 0; i < MOST_VECTORS * LARGEST_SQUARE * MOST_ROWS; i++) {
        sums[i / MOST_ROWS / LARGEST_SQUARE][i / MOST_ROWS % LARGEST_SQUARE][i % MOST_ROWS] =
            fl_load(block + i / MOST_ROWS / LARGEST_SQUARE % kind.vectors * block_size);
    }
    size_t place =
        fl_depthwise_place(walk, 0, (size_t)(kind.square - open * kind.stride)) + channel;
    size_t to = channel;
    for (ptrdiff_t x = 1 - open, end = (ptrdiff_t)walk->count; x < end; x++) {
        FL_UNROLL
        for (ptrdiff_t v = 0; v < kind.vectors; v++) {
            FL_UNROLL
            for (int i = 0; i < kind.stride; i++) {
                const size_t column = place + (size_t)i * step;
                if (__builtin_expect(column < length, 1)) {
                    add_column(sums[v], inputs, column + (size_t)v * FL_LANES,
                               block + v * block_size + FL_LANES, kind.square - kind.stride + i,
                               kind);
                }
            }
            FL_UNROLL
            for (int r = 0; r < MOST_ROWS; r++) {
                if (r < kind.rows && __builtin_expect(x >= 0, 1)) {
                    fl_store(outputs[r] + to + v * FL_LANES, fl_clamp_floats(sums[v][0][r], clamp));
                }
                FL_UNROLL
                for (int i = 0; i < open; i++) {
                    sums[v][i][r] =
                        i + 1 < open ? sums[v][i + 1][r] : fl_load(block + v * block_size);
                }
            }
        }
        place += (size_t)kind.stride * step;
        to += x >= 0 ? output_step : 0;
    }
}

// One tap of some pixels. With `checks`, a few of them may be padding.
FL_ALWAYS_INLINE void add_tap(fl_floats sums[][MOST_VECTORS], const fl_depthwise_walk *walk,
                              const float *input, size_t place, const fl_floats *weights,
                              const bool checks, const size_t pixels, const size_t vectors) {
    FL_UNROLL
    for (size_t p = 0; p < pixels; p++, place += walk->input_step) {
        if (!checks || place < walk->input_length) {
            FL_UNROLL
            for (size_t v = 0; v < vectors; v++) {
                sums[p][v] = fl_fma(fl_load(input + place + v * FL_LANES), weights[v], sums[p][v]);
            }
        }
    }
}

// Any window, for some pixels from `x` on.
FL_ALWAYS_INLINE void tile(const fl_depthwise_row *row, const fl_depthwise_walk *walk, size_t x,
                           size_t channel, const float *block, const bool checks,
                           const size_t pixels, const size_t vectors) {
    const size_t block_size = row->block_bytes / sizeof(float);
    fl_floats sums[TILE_SUMS][MOST_VECTORS];
    FL_UNROLL
    for (size_t i = 0; i < pixels * vectors; i++) {
        sums[i / vectors][i % vectors] = fl_load(block + i % vectors * block_size);
    }
    for (size_t y = 0; y < row->shape.window_height; y++) {
        const float *input = walk->inputs[y];
        size_t place = fl_depthwise_place(walk, x, 0) + channel;
        for (size_t tap = 0; tap < row->shape.window_width; tap++, place += walk->tap_step) {
            block += FL_LANES;
            const fl_floats weights[] = {fl_load(block),
                                         fl_load(block + (vectors - 1) * block_size)};
            add_tap(sums, walk, input, place, weights, checks, pixels, vectors);
        }
    }
    float *output = (float *)walk->outputs[0] + x * walk->output_step + channel;
    FL_UNROLL
    for (size_t p = 0; p < pixels; p++) {
        FL_UNROLL
        for (size_t v = 0; v < vectors; v++) {
            fl_store(output + p * walk->output_step + v * FL_LANES,
                     fl_clamp_floats(sums[p][v], row->epilogue.clamp));
        }
    }
}

// Whether `count` outputs from `x` on read no padding.
static inline bool is_inside(const fl_depthwise_row *row, const fl_depthwise_walk *walk, size_t x,
                             size_t count) {
    const size_t last = fl_depthwise_place(walk, x + count - 1, row->shape.window_width - 1);
    return fl_depthwise_place(walk, x, 0) < walk->input_length && last < walk->input_length;
}

// The last tile overlaps the one before it.
FL_ALWAYS_INLINE void each_tile(const fl_depthwise_row *shared_row,
                                const fl_depthwise_walk *shared_walk, size_t channel,
                                const float *block, const size_t vectors) {
    // Copies, which no store to the output can be taken to change.
    const fl_depthwise_row row = *shared_row;
    const fl_depthwise_walk walk = *shared_walk;
    const size_t pixels = TILE_SUMS / vectors;
    for (size_t next = 0; next < walk.count; next += walk.count < pixels ? 1 : pixels) {
        if (walk.count < pixels) {
            tile(&row, &walk, next, channel, block, true, 1, vectors);
            continue;
        }
        const size_t x = fl_min_size(next, walk.count - pixels);
        if (is_inside(&row, &walk, x, pixels)) {
            tile(&row, &walk, x, channel, block, false, pixels, vectors);
        } else {
            tile(&row, &walk, x, channel, block, true, pixels, vectors);
        }
    }
}

FL_ALWAYS_INLINE void convolve_blocks(const fl_depthwise_row *row, const fl_depthwise_walk *walk,
                                      size_t channel, const float *block, const variant kind) {
    if (kind.square > 0) {
        slide(row, walk, channel, block, kind);
    } else {
        each_tile(row, walk, channel, block, (size_t)kind.vectors);
    }
}

FL_ALWAYS_INLINE void each_block(const fl_depthwise_row *row, const fl_depthwise_walk *walk,
                                 const int square, const int stride, const int rows) {
    enum { PAIR = MOST_VECTORS * FL_LANES };
    const size_t block_size = row->block_bytes / sizeof(float);
    const float *block = row->blocks;
    size_t channel = 0;
    for (; channel + PAIR <= walk->channels; channel += PAIR, block += MOST_VECTORS * block_size) {
        convolve_blocks(row, walk, channel, block, (variant){square, stride, rows, MOST_VECTORS});
    }
    for (; channel < walk->channels; channel += FL_LANES, block += block_size) {
        convolve_blocks(row, walk, fl_min_size(channel, walk->channels - FL_LANES), block,
                        (variant){square, stride, rows, 1});
    }
}

// Name, window, stride and the most rows, in order of preference.
#define VARIANTS(X)                           \
    X(dw_f32_3x3, 3, 1, 2)                    \
    X(dw_f32_3x3_s2, 3, 2, 2)                 \
    X(dw_f32_5x5, 5, 1, FL_REGISTERS / 16)    \
    X(dw_f32_5x5_s2, 5, 2, FL_REGISTERS / 16) \
    X(dw_f32_any, 0, 0, 1)

#define DEFINE(name, square, stride, rows)                                         \
    static void name(const fl_depthwise_row *row, const fl_depthwise_walk *walk) { \
        if ((rows) > 1 && walk->outputs[1]) {                                      \
            each_block(row, walk, square, stride, 2);                              \
        } else {                                                                   \
            each_block(row, walk, square, stride, 1);                              \
        }                                                                          \
    }
VARIANTS(DEFINE)

#define DESCRIBE(name, square, stride, rows) \
    {name, FL_LANES, 1, NULL, NULL, square, stride, (rows) > 1, false, 0, #name},
static const fl_depthwise_kernel variants[] = {VARIANTS(DESCRIBE)};

void FL_VECTOR_NAME(fl_depthwise_init)(fl_depthwise_kernel *kernel,
                                       const fl_depthwise_shape *shape) {
    fl_depthwise_prefer(kernel, shape, variants, FL_COUNT(variants));
}
