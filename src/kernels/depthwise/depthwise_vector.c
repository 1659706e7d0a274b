// The float kernels.

#include "kernels/depthwise/depthwise.h"
#include "kernels/vector.h"

enum { MOST_VECTORS = 2, LARGEST_SQUARE = 5 };

// Sliding sums. Each input column is loaded once, and added to every output whose window covers
// it. A step takes `stride` columns, which complete the oldest of the sums under way.
FL_ALWAYS_INLINE void slide_block(const fl_depthwise_row *row, size_t channel, const float *block,
                                  const int square, const int stride, const int vectors) {
    const int open = (square + stride - 1) / stride;
    const ptrdiff_t lanes = (ptrdiff_t)vectors * FL_LANES;
    const size_t channels = row->shape.channels;
    const size_t input_width = row->input_width;
    const fl_clamp clamp = row->epilogue.clamp;
    const float *inputs[LARGEST_SQUARE];
    fl_floats sums[LARGEST_SQUARE][MOST_VECTORS];
    FL_UNROLL
    for (int y = 0; y < square; y++) {
        inputs[y] = (const float *)row->inputs[y] + channel;
        FL_UNROLL
        for (ptrdiff_t v = 0; v < vectors; v++) {
            sums[y][v] = fl_load(block + v * FL_LANES);
        }
    }
    float *output = (float *)row->output + channel;
    size_t column = (size_t)(square - open * stride) - row->pad_before;  // Wraps in the padding.
    for (ptrdiff_t x = 1 - open, end = (ptrdiff_t)row->output_width; x < end; x++) {
        FL_UNROLL
        for (int tap = square - stride; tap < square; tap++, column++) {
            if (__builtin_expect(column >= input_width, 0)) {
                continue;
            }
            FL_UNROLL
            for (int y = 0; y < square; y++) {
                FL_UNROLL
                for (ptrdiff_t v = 0; v < vectors; v++) {
                    const fl_floats value = fl_load(inputs[y] + column * channels + v * FL_LANES);
                    FL_UNROLL
                    for (int i = 0; i < open; i++) {
                        if (tap >= i * stride) {
                            const float *weights =
                                block + (1 + y * square + tap - i * stride) * lanes;
                            sums[i][v] = fl_fma(value, fl_load(weights + v * FL_LANES), sums[i][v]);
                        }
                    }
                }
            }
        }
        FL_UNROLL
        for (ptrdiff_t v = 0; v < vectors; v++) {
            if (x >= 0) {
                fl_store(output + (size_t)x * channels + v * FL_LANES,
                         fl_clamp_floats(sums[0][v], clamp));
            }
            FL_UNROLL
            for (int i = 0; i < open; i++) {
                sums[i][v] = i + 1 < open ? sums[i + 1][v] : fl_load(block + v * FL_LANES);
            }
        }
    }
}

FL_ALWAYS_INLINE void convolve_block(const fl_depthwise_row *row, size_t channel,
                                     const float *block, const int vectors) {
    const fl_depthwise_shape *shape = &row->shape;
    const size_t lanes = (size_t)vectors * FL_LANES;
    for (size_t x = 0; x < row->output_width; x++) {
        fl_floats sums[MOST_VECTORS];
        FL_UNROLL
        for (ptrdiff_t v = 0; v < vectors; v++) {
            sums[v] = fl_load(block + v * FL_LANES);
        }
        for (size_t tap = 0; tap < shape->window_width; tap++) {
            const size_t column = fl_depthwise_column(row, x, tap);
            for (size_t y = 0; column < row->input_width && y < shape->window_height; y++) {
                const float *input =
                    (const float *)row->inputs[y] + column * shape->channels + channel;
                const float *weights = block + (1 + y * shape->window_width + tap) * lanes;
                FL_UNROLL
                for (ptrdiff_t v = 0; v < vectors; v++) {
                    sums[v] = fl_fma(fl_load(input + v * FL_LANES), fl_load(weights + v * FL_LANES),
                                     sums[v]);
                }
            }
        }
        float *output = (float *)row->output + x * shape->channels + channel;
        FL_UNROLL
        for (ptrdiff_t v = 0; v < vectors; v++) {
            fl_store(output + v * FL_LANES, fl_clamp_floats(sums[v], row->epilogue.clamp));
        }
    }
}

FL_ALWAYS_INLINE void each_block(const fl_depthwise_row *row, const int square, const int stride,
                                 const int vectors) {
    const size_t lanes = (size_t)vectors * FL_LANES;
    const float *block = row->blocks;
    for (size_t start = 0; start < row->shape.channels; start += lanes) {
        const size_t channel = fl_depthwise_block_start(&row->shape, start, lanes);
        if (square > 0) {
            slide_block(row, channel, block, square, stride, vectors);
        } else {
            convolve_block(row, channel, block, vectors);
        }
        block += row->block_bytes / sizeof(float);
    }
}

// Name, window, stride and vectors to a block, in order of preference.
#define VARIANTS(X)           \
    X(wide_3x3, 3, 1, 2)      \
    X(wide_3x3_s2, 3, 2, 2)   \
    X(wide_5x5, 5, 1, 2)      \
    X(wide_5x5_s2, 5, 2, 2)   \
    X(wide_any, 0, 0, 2)      \
    X(narrow_3x3, 3, 1, 1)    \
    X(narrow_3x3_s2, 3, 2, 1) \
    X(narrow_any, 0, 0, 1)

#define DEFINE(name, square, stride, vectors)       \
    static void name(const fl_depthwise_row *row) { \
        each_block(row, square, stride, vectors);   \
    }
VARIANTS(DEFINE)

#define DESCRIBE(name, square, stride, vectors) \
    {name,                                      \
     (size_t)(vectors)*FL_LANES,                \
     (size_t)(vectors)*FL_LANES,                \
     1,                                         \
     NULL,                                      \
     NULL,                                      \
     square,                                    \
     stride,                                    \
     "dw_f32_" #name},
static const fl_depthwise_kernel variants[] = {VARIANTS(DESCRIBE)};

void FL_VECTOR_NAME(fl_depthwise_init)(fl_depthwise_kernel *kernel,
                                       const fl_depthwise_shape *shape) {
    fl_depthwise_prefer(kernel, shape, variants, FL_COUNT(variants));
}
