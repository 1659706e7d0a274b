// The integer kernels for NEON, on blocks of 8 channels.

#include "kernels/depthwise/stretch.h"
#include "kernels/neon.h"

enum { LANES = 8, LARGEST_SQUARE = 5, TILE = 4, MOST_UNROLLED = 3 };

// The taps that an int32 sum can take of any int16 values.
enum { MOST_Q16_TAPS = 256 };

typedef enum element { INT8, UINT8, INT16 } element;

typedef struct lane_sums {
    int32x4_t halves[2];
} lane_sums;

// One block of channels.
typedef struct block {
    const fl_depthwise_row *row;
    fl_depthwise_walk walk;
    const void *bias;
    const float *scales;
    const int16_t *weights;
    size_t channel;
    int16x8_t padding;
} block;

FL_ALWAYS_INLINE int16x8_t load_words(const void *input, size_t place, const element type) {
    if (type == INT16) {
        return vld1q_s16((const int16_t *)input + place);
    }
    return type == INT8 ? vmovl_s8(vld1_s8((const int8_t *)input + place))
                        : vreinterpretq_s16_u16(vmovl_u8(vld1_u8((const uint8_t *)input + place)));
}

// 16-bit results add their bias later.
FL_ALWAYS_INLINE lane_sums first_sums(const block *part, const element type) {
    const int32_t *bias = part->bias;
    return type == INT16 ? (lane_sums){0} : (lane_sums){{vld1q_s32(bias), vld1q_s32(bias + 4)}};
}

FL_ALWAYS_INLINE void add_tap(lane_sums *sums, int16x8_t values, int16x8_t weights) {
    sums->halves[0] = fl_add_half(sums->halves[0], values, weights, 0);
    sums->halves[1] = fl_add_half(sums->halves[1], values, weights, 1);
}

// Adds the column at `place`, which lies under tap `tap` of the oldest sum, to all that cover it.
FL_ALWAYS_INLINE void add_column(lane_sums *sums, const block *part, const void *const *inputs,
                                 size_t place, const int tap, const int square, const int stride,
                                 const element type) {
    const int16_t *weights = part->weights;
    if (square * square + 2 * square > FL_NEON_REGISTERS / 2) {
        __asm__ volatile("" : "+r"(weights));  // Or compilers hold the weights, and spill the sums.
    }
    int16x8_t values[LARGEST_SQUARE];
    if (__builtin_expect(place < part->walk.input_length, 1)) {
        FL_UNROLL
        for (int y = 0; y < square; y++) {
            values[y] = load_words(inputs[y], place, type);
        }
    } else {
        FL_UNROLL
        for (int y = 0; y < square; y++) {
            values[y] = part->padding;
        }
    }
    FL_UNROLL
    for (int i = 0; i < square * square; i++) {
        const int y = i / square;
        const ptrdiff_t own_tap = tap - i % square * stride;
        if (own_tap >= 0) {
            add_tap(&sums[i % square], values[y],
                    vld1q_s16(weights + ((ptrdiff_t)y * square + own_tap) * LANES));
        }
    }
}

// Sliding sums, as in the float kernel. The first steps complete nothing and the last may be
// spare, so `results` has room at both ends.
FL_ALWAYS_INLINE void slide(const block *part, size_t first, size_t count, lane_sums *results,
                            const int square, const int stride, const element type) {
    const int open = (square + stride - 1) / stride;
    const lane_sums bias = first_sums(part, type);
    const void *inputs[LARGEST_SQUARE];
    lane_sums sums[LARGEST_SQUARE];
    FL_UNROLL
    for (int i = 0; i < square; i++) {
        inputs[i] = part->walk.inputs[i];
        sums[i] = bias;
    }
    size_t place =
        fl_depthwise_place(&part->walk, first, (size_t)(square - open * stride)) + part->channel;
    // After `open` steps each sum is back in its register, so none has to be moved.
    const int steps = open <= MOST_UNROLLED ? open : 1;
    for (lane_sums *to = results + 1 - open; to < results + count; to += steps) {
        FL_UNROLL
        for (int step = 0; step < steps; step++) {
            FL_UNROLL
            for (int tap = square - stride; tap < square; tap++, place += part->walk.tap_step) {
                add_column(sums, part, inputs, place, tap, square, stride, type);
            }
            to[step] = sums[0];
            FL_UNROLL
            for (int i = 0; i < open; i++) {
                sums[i] = i + 1 < open ? sums[i + 1] : bias;
            }
        }
    }
}

// Any window, for TILE outputs from `x` on. Those past the row read padding, or what is never used.
FL_ALWAYS_INLINE void tile(const block *part, size_t x, lane_sums *results, const element type) {
    const fl_depthwise_walk *walk = &part->walk;
    const int16_t *weights = part->weights;
    lane_sums sums[TILE];
    FL_UNROLL
    for (size_t i = 0; i < TILE; i++) {
        sums[i] = first_sums(part, type);
    }
    for (size_t y = 0; y < part->row->shape.window_height; y++) {
        for (size_t tap = 0; tap < part->row->shape.window_width; tap++, weights += LANES) {
            size_t place = fl_depthwise_place(walk, x, tap) + part->channel;
            FL_UNROLL
            for (size_t i = 0; i < TILE; i++, place += walk->input_step) {
                add_tap(&sums[i],
                        place < walk->input_length ? load_words(walk->inputs[y], place, type)
                                                   : part->padding,
                        vld1q_s16(weights));
            }
        }
    }
    FL_UNROLL
    for (size_t i = 0; i < TILE; i++) {
        results[i] = sums[i];
    }
}

// Two outputs at a time. The last may be stored twice.
static void store_bytes(const block *part, size_t first, size_t count, const lane_sums *sums) {
    const fl_epilogue *epilogue = &part->row->epilogue;
    const fl_narrowing narrowing = fl_narrowing_for(epilogue->quant, epilogue->is_unsigned);
    const float32x4_t scales[] = {vld1q_f32(part->scales), vld1q_f32(part->scales + 4)};
    const size_t step = part->walk.output_step;
    uint8_t *output = (uint8_t *)part->walk.outputs[0] + first * step + part->channel;
    for (size_t x = 0; x < count; x += 2) {
        const size_t pair[] = {x, fl_min_size(x + 1, count - 1)};
        float32x4_t steps[4];
        FL_UNROLL
        for (size_t i = 0; i < 4; i++) {
            steps[i] = fl_scale_sums(sums[pair[i / 2]].halves[i % 2], scales[i % 2]);
        }
        const uint8x16_t bytes = fl_narrow_steps(steps, &narrowing);
        vst1_u8(output + pair[0] * step, vget_low_u8(bytes));
        vst1_u8(output + pair[1] * step, vget_high_u8(bytes));
    }
}

static void store_words(const block *part, size_t first, size_t count, const lane_sums *sums) {
    const uint64_t *bias = part->bias;
    for (size_t x = 0; x < count; x++) {
        int16_t *output =
            (int16_t *)part->walk.outputs[0] + (first + x) * part->walk.output_step + part->channel;
        for (size_t i = 0; i < LANES; i++) {
            output[i] = fl_requantize_q16((uint64_t)sums[x].halves[i / 4][i % 4] + bias[i],
                                          part->scales[i], &part->row->epilogue);
        }
    }
}

FL_ALWAYS_INLINE void convolve(const fl_depthwise_row *row, const fl_depthwise_walk *walk,
                               const int square, const int stride, const element type) {
    lane_sums room[LARGEST_SQUARE + FL_LONGEST_STRETCH + MOST_UNROLLED];
    lane_sums *sums = room + LARGEST_SQUARE;
    block shared = {row, *walk, .padding = vdupq_n_s16((int16_t)row->input_zero_point)};
    for (size_t start = 0; start < walk->channels; start += LANES) {
        shared.bias = (const char *)row->blocks + start / LANES * row->block_bytes;
        shared.scales = (const float *)shared.bias + (type == INT16 ? 2 * LANES : LANES);
        shared.weights = (const int16_t *)(shared.scales + LANES);
        shared.channel = fl_min_size(start, walk->channels - LANES);
        const block part = shared;  // A copy, which no store can be taken to change.
        for (size_t first = 0; first < walk->count; first += FL_LONGEST_STRETCH) {
            const size_t count = fl_min_size(FL_LONGEST_STRETCH, walk->count - first);
            if (square > 0) {
                slide(&part, first, count, sums, square, stride, type);
            }
            for (size_t x = 0; square == 0 && x < count; x += TILE) {
                tile(&part, first + x, sums + x, type);
            }
            (type == INT16 ? store_words : store_bytes)(&shared, first, count, sums);
        }
    }
}

#define DEFINE(name, square, stride)                                               \
    static void name(const fl_depthwise_row *row, const fl_depthwise_walk *walk) { \
        if (row->epilogue.is_unsigned) {                                           \
            convolve(row, walk, square, stride, UINT8);                            \
        } else {                                                                   \
            convolve(row, walk, square, stride, INT8);                             \
        }                                                                          \
    }
#define DESCRIBE(function, size, step) \
    {function, LANES, 1, .square = (size), .stride = (step), .name = #function},

// In order of preference.
#define VARIANTS(X)       \
    X(dw_q8_3x3, 3, 1)    \
    X(dw_q8_3x3_s2, 3, 2) \
    X(dw_q8_5x5, 5, 1)    \
    X(dw_q8_5x5_s2, 5, 2) \
    X(dw_q8_any, 0, 0)

VARIANTS(DEFINE)

static void dw_q16_any(const fl_depthwise_row *row, const fl_depthwise_walk *walk) {
    convolve(row, walk, 0, 0, INT16);
}

void fl_depthwise_init_q8_neon(fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape) {
    static const fl_depthwise_kernel variants[] = {VARIANTS(DESCRIBE)};
    if (shape->arithmetic == FL_ARITHMETIC_Q8) {
        fl_depthwise_prefer(kernel, shape, variants, FL_COUNT(variants));
    } else if (shape->window_height * shape->window_width <= MOST_Q16_TAPS) {
        *kernel = (fl_depthwise_kernel){dw_q16_any, LANES, 1, .name = "dw_q16_any"};
    }
}
