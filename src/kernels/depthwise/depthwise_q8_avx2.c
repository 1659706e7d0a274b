// The 8-bit kernels. Two taps are interleaved, so that each vpmaddwd does two multiply-adds for
// each of eight channels: five of them cover a 3x3 window.

#include "kernels/depthwise/depthwise.h"
#include "kernels/requantize_avx2.h"

enum { LANES = 16, LARGEST_SQUARE = 5 };

// The order that unpacking the low and the high words leaves, and that packing undoes.
static const uint8_t lane_channels[LANES] = {0, 1, 2, 3, 8, 9, 10, 11, 4, 5, 6, 7, 12, 13, 14, 15};

// Rows are paired column by column. The odd row at the bottom pairs each tap with the one before.
static const int8_t slots_3x3[] = {0, 3, 1, 4, 2, 5, -1, 6, 7, 8};
static const int8_t slots_5x5[] = {0,  5,  1,  6,  2,  7,  3,  8,  4,  9,  10, 15, 11,
                                   16, 12, 17, 13, 18, 14, 19, -1, 20, 21, 22, 23, 24};

typedef struct packed_block {
    int32_t bias[LANES];
    float scales[LANES];
    int16_t pairs[][2][LANES];
} packed_block;

// The constants of one variant.
typedef struct variant {
    int square;
    int stride;
    size_t channels;
    bool is_unsigned;
} variant;

typedef struct lane_sums {
    fl_sums low;
    fl_sums high;
} lane_sums;

FL_ALWAYS_INLINE __m256i load_words(const uint8_t *from, const variant kind) {
    const __m128i bytes =
        kind.channels == LANES ? _mm_loadu_si128((const __m128i *)from) : _mm_loadu_si64(from);
    return kind.is_unsigned ? _mm256_cvtepu8_epi16(bytes) : _mm256_cvtepi8_epi16(bytes);
}

FL_ALWAYS_INLINE lane_sums load_bias(const packed_block *block) {
    return (lane_sums){(fl_sums)fl_load_bits(block->bias), (fl_sums)fl_load_bits(block->bias + 8)};
}

FL_ALWAYS_INLINE void add_pair(lane_sums *sums, __m256i a, __m256i b,
                               const int16_t weights[2][LANES]) {
    sums->low += (fl_sums)_mm256_madd_epi16(_mm256_unpacklo_epi16(a, b), fl_load_bits(weights[0]));
    sums->high += (fl_sums)_mm256_madd_epi16(_mm256_unpackhi_epi16(a, b), fl_load_bits(weights[1]));
}

FL_ALWAYS_INLINE void store_sums(uint8_t *to, lane_sums sums, const packed_block *block,
                                 const fl_narrowing *narrowing, const variant kind) {
    const __m256i words =
        fl_narrow_to_words(fl_scale_sums(sums.low, block->scales),
                           fl_scale_sums(sums.high, block->scales + 8), narrowing);
    __m128i bytes =
        _mm_packs_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
    bytes = _mm_max_epi8(bytes, _mm256_castsi256_si128(narrowing->least));
    if (kind.is_unsigned) {
        bytes ^= _mm256_castsi256_si128(narrowing->flip);
    }
    memcpy(to, &bytes, kind.channels);
}

// Adds one input column, which lies under tap `tap` of the oldest sum, to all that cover it.
FL_ALWAYS_INLINE void add_column(lane_sums *sums, const __m256i *values, __m256i before,
                                 const int tap, const packed_block *block, const variant kind) {
    const int row_pairs = kind.square / 2;
    FL_UNROLL
    for (int i = 0; i < LARGEST_SQUARE; i++) {
        const int own_tap = tap - i * kind.stride;
        FL_UNROLL
        for (ptrdiff_t pair = 0; pair < LARGEST_SQUARE / 2; pair++) {
            if (own_tap >= 0 && pair < row_pairs) {
                add_pair(&sums[i], values[2 * pair], values[2 * pair + 1],
                         block->pairs[pair * kind.square + own_tap]);
            }
        }
        if (own_tap >= 0 && own_tap % 2 == 0) {
            add_pair(&sums[i], before, values[kind.square - 1],
                     block->pairs[row_pairs * kind.square + own_tap / 2]);
        }
    }
}

// Sliding sums, as in the float kernel.
FL_ALWAYS_INLINE void slide_block(const fl_depthwise_row *row, size_t channel,
                                  const packed_block *block, const fl_narrowing *narrowing,
                                  const variant kind) {
    const int open = (kind.square + kind.stride - 1) / kind.stride;
    const size_t channels = row->shape.channels;
    const size_t input_width = row->input_width;
    const __m256i padding = _mm256_set1_epi16((int16_t)row->input_zero_point);
    const uint8_t *inputs[LARGEST_SQUARE];
    lane_sums sums[LARGEST_SQUARE];
    FL_UNROLL
    for (int y = 0; y < kind.square; y++) {
        inputs[y] = (const uint8_t *)row->inputs[y] + channel;
        sums[y] = load_bias(block);
    }
    __m256i before = padding;
    uint8_t *output = (uint8_t *)row->output + channel;
    size_t column = (size_t)(kind.square - open * kind.stride) - row->pad_before;
    for (ptrdiff_t x = 1 - open, end = (ptrdiff_t)row->output_width; x < end; x++) {
        FL_UNROLL
        for (int tap = kind.square - kind.stride; tap < kind.square; tap++, column++) {
            __m256i values[LARGEST_SQUARE];
            FL_UNROLL
            for (int y = 0; y < kind.square; y++) {
                values[y] = __builtin_expect(column < input_width, 1)
                                ? load_words(inputs[y] + column * channels, kind)
                                : padding;
            }
            add_column(sums, values, before, tap, block, kind);
            before = values[kind.square - 1];
        }
        if (x >= 0) {
            store_sums(output + (size_t)x * channels, sums[0], block, narrowing, kind);
        }
        FL_UNROLL
        for (int i = 0; i < open; i++) {
            sums[i] = i + 1 < open ? sums[i + 1] : load_bias(block);
        }
    }
}

// Any window, with its taps paired in their own order.
FL_ALWAYS_INLINE void convolve_block(const fl_depthwise_row *row, size_t channel,
                                     const packed_block *block, const fl_narrowing *narrowing,
                                     const variant kind) {
    const fl_depthwise_shape *shape = &row->shape;
    const __m256i padding = _mm256_set1_epi16((int16_t)row->input_zero_point);
    for (size_t x = 0; x < row->output_width; x++) {
        lane_sums sums = load_bias(block);
        __m256i before = padding;
        size_t slot = 0;
        for (size_t y = 0; y < shape->window_height; y++) {
            const uint8_t *input = (const uint8_t *)row->inputs[y] + channel;
            for (size_t tap = 0; tap < shape->window_width; tap++, slot++) {
                const size_t column = fl_depthwise_column(row, x, tap);
                const __m256i value = column < row->input_width
                                          ? load_words(input + column * shape->channels, kind)
                                          : padding;
                if (slot % 2 == 1) {
                    add_pair(&sums, before, value, block->pairs[slot / 2]);
                }
                before = value;
            }
        }
        if (slot % 2 == 1) {
            add_pair(&sums, before, padding, block->pairs[slot / 2]);
        }
        store_sums((uint8_t *)row->output + x * shape->channels + channel, sums, block, narrowing,
                   kind);
    }
}

FL_ALWAYS_INLINE void each_block(const fl_depthwise_row *row, const variant kind) {
    const fl_narrowing narrowing = fl_narrowing_for(row->epilogue.quant, kind.is_unsigned);
    const char *block = row->blocks;
    for (size_t start = 0; start < row->shape.channels; start += kind.channels) {
        const size_t channel = fl_depthwise_block_start(&row->shape, start, kind.channels);
        if (kind.square > 0) {
            slide_block(row, channel, (const packed_block *)block, &narrowing, kind);
        } else {
            convolve_block(row, channel, (const packed_block *)block, &narrowing, kind);
        }
        block += row->block_bytes;
    }
}

// Name, window, stride, channels to a block and order of the taps, in order of preference.
#define VARIANTS(X)                     \
    X(wide_3x3, 3, 1, 16, slots_3x3)    \
    X(wide_3x3_s2, 3, 2, 16, slots_3x3) \
    X(wide_5x5, 5, 1, 16, slots_5x5)    \
    X(wide_5x5_s2, 5, 2, 16, slots_5x5) \
    X(wide_any, 0, 0, 16, NULL)         \
    X(narrow_3x3, 3, 1, 8, slots_3x3)   \
    X(narrow_any, 0, 0, 8, NULL)

#define DEFINE(name, square, stride, channels, slots)                    \
    static void name(const fl_depthwise_row *row) {                      \
        if (row->epilogue.is_unsigned) {                                 \
            each_block(row, (variant){square, stride, channels, true});  \
        } else {                                                         \
            each_block(row, (variant){square, stride, channels, false}); \
        }                                                                \
    }
VARIANTS(DEFINE)

#define DESCRIBE(name, square, stride, channels, slots) \
    {name, channels, LANES, 2, lane_channels, slots, square, stride, "dw_q8_" #name},
static const fl_depthwise_kernel variants[] = {VARIANTS(DESCRIBE)};

void fl_depthwise_init_q8_avx2(fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape) {
    fl_depthwise_prefer(kernel, shape, variants, FL_COUNT(variants));
}
