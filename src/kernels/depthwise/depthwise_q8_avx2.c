// The integer kernels. Two taps are interleaved, so that each vpmaddwd does two multiply-adds for
// each of eight channels: five of them cover a 3x3 window.

#include "kernels/depthwise/stretch.h"
#include "kernels/requantize_x86.h"

enum { LANES = 16, LARGEST_SQUARE = 5, LEAST_PASS = 4 };

// The taps that an int32 sum can take of any int16 values.
enum { MOST_Q16_TAPS = 256 };

// The order that unpacking the low and the high words leaves, and that packing undoes.
static const uint8_t lane_channels[LANES] = {0, 1, 2, 3, 8, 9, 10, 11, 4, 5, 6, 7, 12, 13, 14, 15};

// Rows are paired column by column. The odd row at the bottom pairs each tap with the one before.
static const int8_t slots_3x3[] = {0, 3, 1, 4, 2, 5, -1, 6, 7, 8};
static const int8_t slots_5x5[] = {0,  5,  1,  6,  2,  7,  3,  8,  4,  9,  10, 15, 11,
                                   16, 12, 17, 13, 18, 14, 19, -1, 20, 21, 22, 23, 24};

typedef __m256i_u tap_pair[2];

typedef struct q8_block {
    int32_t bias[LANES];
    float scales[LANES];
    tap_pair pairs[];
} q8_block;

typedef struct q16_block {
    uint64_t bias[LANES];
    float scales[LANES];
    tap_pair pairs[];
} q16_block;

typedef enum element { INT8, UINT8, INT16 } element;

// The constants of one loop.
typedef struct variant {
    int square;
    int stride;
    element type;
} variant;

typedef struct lane_sums {
    fl_sums low;
    fl_sums high;
} lane_sums;

FL_ALWAYS_INLINE __m256i load_words(const void *input, size_t place, const element type) {
    if (type == INT16) {
        return fl_load_bits((const int16_t *)input + place);
    }
    const __m128i bytes = _mm_loadu_si128((const __m128i *)((const uint8_t *)input + place));
    return type == UINT8 ? _mm256_cvtepu8_epi16(bytes) : _mm256_cvtepi8_epi16(bytes);
}

FL_ALWAYS_INLINE lane_sums load_bias(const q8_block *block) {
    return (lane_sums){(fl_sums)fl_load_bits(block->bias), (fl_sums)fl_load_bits(block->bias + 8)};
}

FL_ALWAYS_INLINE void add_pair(lane_sums *sums, __m256i a, __m256i b, const __m256i_u *weights) {
    sums->low += (fl_sums)_mm256_madd_epi16(_mm256_unpacklo_epi16(a, b), weights[0]);
    sums->high += (fl_sums)_mm256_madd_epi16(_mm256_unpackhi_epi16(a, b), weights[1]);
}

// One output, or two that share the last steps.
FL_ALWAYS_INLINE void store_pair(const fl_stretch *part, const lane_sums *sums, uint8_t *output,
                                 const fl_narrowing *narrowing, const size_t count) {
    const float *scales = ((const q8_block *)part->block)->scales;
    __m256i words[2];
    FL_UNROLL
    for (size_t i = 0; i < count; i++) {
        words[i] = fl_narrow_to_words(fl_scale_sums(sums[i].low, scales),
                                      fl_scale_sums(sums[i].high, scales + 8), narrowing);
    }
    const __m256i bytes = _mm256_permute4x64_epi64(
        fl_narrow_to_bytes(words[0], words[count - 1], narrowing), _MM_SHUFFLE(3, 1, 2, 0));
    _mm_storeu_si128((__m128i *)output, _mm256_castsi256_si128(bytes));
    if (count > 1) {
        _mm_storeu_si128((__m128i *)(output + part->walk->output_step),
                         _mm256_extracti128_si256(bytes, 1));
    }
}

FL_ALWAYS_INLINE void store_bytes(const fl_stretch *part, const lane_sums *sums,
                                  const fl_narrowing *narrowing) {
    const size_t step = part->walk->output_step;
    uint8_t *output = (uint8_t *)part->walk->outputs[0] + part->first * step + part->channel;
    size_t x = 0;
    for (; x + 2 <= part->count; x += 2) {
        store_pair(part, sums + x, output + x * step, narrowing, 2);
    }
    if (x < part->count) {
        store_pair(part, sums + x, output + x * step, narrowing, 1);
    }
}

// The results of eight lanes from `first` on.
FL_ALWAYS_INLINE __m256i round_q16(const fl_stretch *part, const fl_sums *sums, size_t first) {
    const q16_block *block = part->block;
    const fl_quant_clamp clamp = part->row->epilogue.quant;
    fl_floats steps = {0};
    FL_UNROLL
    for (size_t i = 0; i < FL_LANES; i++) {
        steps[i] = (float)(int64_t)((uint64_t)(int32_t)(*sums)[i] + block->bias[first + i]);
    }
    steps *= fl_load(block->scales + first);
    steps = _mm256_min_ps(steps, fl_splat((float)(clamp.max - clamp.zero_point)));
    steps = _mm256_max_ps(steps, fl_splat((float)(clamp.min - clamp.zero_point)));
    return _mm256_add_epi32(_mm256_cvtps_epi32(steps), _mm256_set1_epi32(clamp.zero_point));
}

FL_ALWAYS_INLINE void store_words(const fl_stretch *part, const lane_sums *sums) {
    for (size_t x = 0; x < part->count; x++) {
        const size_t at = (part->first + x) * part->walk->output_step + part->channel;
        _mm256_storeu_si256((__m256i *)((int16_t *)part->walk->outputs[0] + at),
                            _mm256_packs_epi32(round_q16(part, &sums[x].low, 0),
                                               round_q16(part, &sums[x].high, FL_LANES)));
    }
}

// What lies at a place, which may be in the padding.
FL_ALWAYS_INLINE __m256i read_place(const fl_stretch *part, const void *input, size_t place,
                                    const element type) {
    return __builtin_expect(place < part->walk->input_length, 1)
               ? load_words(input, place, type)
               : _mm256_set1_epi16((int16_t)part->row->input_zero_point);
}

// Weights are best read by the instructions that use them. If GCC sees that two steps read the
// same ones, it keeps those in registers and spills the sums.
FL_ALWAYS_INLINE const q8_block *disguised(const q8_block *block) {
    __asm__ volatile("" : "+r"(block));
    return block;
}

// The sums under way, the oldest first, and the last value from the bottom row.
typedef struct slider {
    const void *inputs[LARGEST_SQUARE];
    size_t place;
    lane_sums sums[LARGEST_SQUARE];
    __m256i before;
} slider;

// Adds one input column, which lies under tap `tap` of the oldest sum, to all that cover it.
FL_ALWAYS_INLINE void add_column(slider *row, const __m256i *values, const int tap,
                                 const q8_block *block, const variant kind) {
    const int row_pairs = kind.square / 2;
    FL_UNROLL
    for (int i = 0; i < LARGEST_SQUARE; i++) {
        const int own_tap = tap - i * kind.stride;
        FL_UNROLL
        for (ptrdiff_t pair = 0; pair < LARGEST_SQUARE / 2; pair++) {
            if (own_tap >= 0 && pair < row_pairs) {
                add_pair(&row->sums[i], values[2 * pair], values[2 * pair + 1],
                         block->pairs[pair * kind.square + own_tap]);
            }
        }
        if (own_tap >= 0 && own_tap % 2 == 0) {
            add_pair(&row->sums[i], row->before, values[kind.square - 1],
                     block->pairs[row_pairs * kind.square + own_tap / 2]);
        }
    }
    row->before = values[kind.square - 1];
}

// Takes `stride` columns, and returns the sums that they complete.
FL_ALWAYS_INLINE lane_sums slide_once(const fl_stretch *part, slider *row, const variant kind) {
    const int open = (kind.square + kind.stride - 1) / kind.stride;
    const q8_block *block = disguised(part->block);
    FL_UNROLL
    for (int tap = kind.square - kind.stride; tap < kind.square; tap++) {
        __m256i values[LARGEST_SQUARE];
        FL_UNROLL
        for (int y = 0; y < kind.square; y++) {
            values[y] = read_place(part, row->inputs[y], row->place, kind.type);
        }
        add_column(row, values, tap, block, kind);
        row->place += part->walk->tap_step;
    }
    const lane_sums oldest = row->sums[0];
    FL_UNROLL
    for (int i = 0; i < open; i++) {
        row->sums[i] = i + 1 < open ? row->sums[i + 1] : load_bias(block);
    }
    return oldest;
}

// Sliding sums, as in the float kernel. The first steps complete nothing, so much of their work is
// compiled away.
FL_ALWAYS_INLINE void slide(const fl_stretch *part, lane_sums *results, const variant kind) {
    const fl_depthwise_walk *walk = part->walk;
    const int open = (kind.square + kind.stride - 1) / kind.stride;
    const size_t first_tap = (size_t)(kind.square - open * kind.stride);
    slider row = {.place = fl_depthwise_place(walk, part->first, first_tap) + part->channel};
    FL_UNROLL
    for (int y = 0; y < kind.square; y++) {
        row.inputs[y] = walk->inputs[y];
        row.sums[y] = load_bias(part->block);
    }
    FL_UNROLL
    for (int i = 1; i < open; i++) {
        slide_once(part, &row, kind);
    }
    for (size_t x = 0; x < part->count; x++) {
        results[x] = slide_once(part, &row, kind);
    }
}

// Any window, for `count` outputs from `x` on. Each pair of taps passes over all of their sums.
FL_ALWAYS_INLINE void add_taps(const fl_stretch *part, size_t x, lane_sums *sums, size_t count,
                               const element type) {
    const fl_depthwise_shape *shape = &part->row->shape;
    const tap_pair *pairs = type == INT16 ? ((const q16_block *)part->block)->pairs
                                          : ((const q8_block *)part->block)->pairs;
    const lane_sums bias = type == INT16 ? (lane_sums){0} : load_bias(part->block);
    const size_t first = fl_depthwise_place(part->walk, x, 0) + part->channel;
    const size_t taps = shape->window_height * shape->window_width;
    fl_tap_cursor a = {part->walk->inputs, first, shape->window_width};
    for (size_t tap = 0; tap < taps; tap += 2, pairs++) {
        const fl_tap_cursor b =
            tap + 1 < taps ? fl_next_tap(part, a, first) : a;  // Or it weighs nothing.
        const void *const inputs[] = {*a.input, *b.input};
        const tap_pair weights = {(*pairs)[0], (*pairs)[1]};
        for (size_t i = 0; i < count; i++) {
            const size_t offset = i * part->walk->input_step;
            lane_sums sum = tap == 0 ? bias : sums[i];
            add_pair(&sum, read_place(part, inputs[0], a.place + offset, type),
                     read_place(part, inputs[1], b.place + offset, type), weights);
            sums[i] = sum;
        }
        a = fl_next_tap(part, b, first);
    }
}

// The sums of a few outputs are better kept in registers, one output at a time.
FL_ALWAYS_INLINE void convolve(const fl_stretch *part, lane_sums *results, const element type) {
    if (part->count >= LEAST_PASS) {
        add_taps(part, part->first, results, part->count, type);
        return;
    }
    for (size_t i = 0; i < part->count; i++) {
        lane_sums sums = {0};
        add_taps(part, part->first + i, &sums, 1, type);
        results[i] = sums;
    }
}

FL_ALWAYS_INLINE void each_stretch(const fl_depthwise_row *shared_row,
                                   const fl_depthwise_walk *shared_walk, const variant kind) {
    // Copies, which no store to the output can be taken to change.
    const fl_depthwise_row row = *shared_row;
    const fl_depthwise_walk walk = *shared_walk;
    const fl_narrowing narrowing = fl_narrowing_for(row.epilogue.quant, kind.type == UINT8);
    lane_sums sums[FL_LONGEST_STRETCH];
    fl_stretch part = {&row, &walk, row.blocks};
    for (size_t start = 0; start < walk.channels; start += LANES) {
        part.channel = fl_min_size(start, walk.channels - LANES);
        for (part.first = 0; part.first < walk.count; part.first += FL_LONGEST_STRETCH) {
            part.count = fl_min_size(FL_LONGEST_STRETCH, walk.count - part.first);
            if (kind.square > 0) {
                slide(&part, sums, kind);
            } else {
                convolve(&part, sums, kind.type);
            }
            if (kind.type == INT16) {
                store_words(&part, sums);
            } else {
                store_bytes(&part, sums, &narrowing);
            }
        }
        part.block = (const char *)part.block + row.block_bytes;
    }
}

// Name, window, stride and order of the taps, in order of preference.
#define VARIANTS(X)                  \
    X(dw_q8_3x3, 3, 1, slots_3x3)    \
    X(dw_q8_3x3_s2, 3, 2, slots_3x3) \
    X(dw_q8_5x5, 5, 1, slots_5x5)    \
    X(dw_q8_5x5_s2, 5, 2, slots_5x5) \
    X(dw_q8_any, 0, 0, NULL)

#define DEFINE(name, square, stride, slots)                                        \
    static void name(const fl_depthwise_row *row, const fl_depthwise_walk *walk) { \
        if (row->epilogue.is_unsigned) {                                           \
            each_stretch(row, walk, (variant){square, stride, UINT8});             \
        } else {                                                                   \
            each_stretch(row, walk, (variant){square, stride, INT8});              \
        }                                                                          \
    }
VARIANTS(DEFINE)

#define DESCRIBE(name, square, stride, slots) \
    {name, LANES, 2, lane_channels, slots, square, stride, false, false, 0, #name},
static const fl_depthwise_kernel variants[] = {VARIANTS(DESCRIBE)};

static void dw_q16_any(const fl_depthwise_row *row, const fl_depthwise_walk *walk) {
    each_stretch(row, walk, (variant){.type = INT16});
}

void fl_depthwise_init_q8_avx2(fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape) {
    if (shape->arithmetic == FL_ARITHMETIC_Q8) {
        fl_depthwise_prefer(kernel, shape, variants, FL_COUNT(variants));
    } else if (shape->window_height * shape->window_width <= MOST_Q16_TAPS) {
        *kernel = (fl_depthwise_kernel){dw_q16_any, LANES, 2, lane_channels, .name = "dw_q16_any"};
    }
}
