// The 8-bit kernels for AVX-512 VNNI. Four taps of each channel are gathered into a quad, so that
// one vpdpbusd weighs them all. In a square window a quad is part of a column, and serves every
// output that covers it, in two rows.
//
// Inputs are multiplied as uint8. If the weights have a zero point, its share is summed apart.

#include "kernels/depthwise/stretch.h"
#include "kernels/requantize_x86.h"

enum { QUAD = 4, MOST_ROWS = 2, MOST_QUADS = 2, LARGEST_SQUARE = 5 };

// The channels of a block, which has one vector or two.
enum { NARROW = FL_LANES, WIDE = 2 * FL_LANES };

// The order in which gathering leaves a wide block.
static const uint8_t wide_lanes[WIDE] = {0,  1,  2,  3,  16, 17, 18, 19, 8,  9,  10,
                                         11, 24, 25, 26, 27, 4,  5,  6,  7,  20, 21,
                                         22, 23, 12, 13, 14, 15, 28, 29, 30, 31};

static const int8_t slots_3x3[] = {0, 3, 6, -1, 1, 4, 7, -1, 2, 5, 8, -1};
static const int8_t slots_5x5[] = {0,  5,  10, 15, 20, -1, -1, -1, 1,  6,  11, 16, 21, -1,
                                   -1, -1, 2,  7,  12, 17, 22, -1, -1, -1, 3,  8,  13, 18,
                                   23, -1, -1, -1, 4,  9,  14, 19, 24, -1, -1, -1};

// The constants of one loop.
typedef struct variant {
    int channels;
    int square;
    int stride;
    int rows;
    bool has_zero_point;
} variant;

// 32 bits for each channel of a block. For a narrow one, all work on `high` is compiled away.
typedef struct lanes {
    fl_sums low;
    fl_sums high;
} lanes;

// A packed block is a list of those.
enum { BIAS, SCALES, WEIGHTS };

FL_ALWAYS_INLINE lanes load_lanes(const void *list, size_t index, const variant kind) {
    const uint32_t *from = (const uint32_t *)list + index * (size_t)kind.channels;
    return (lanes){(fl_sums)fl_load_bits(from),
                   (fl_sums)fl_load_bits(from + kind.channels - FL_LANES)};
}

FL_ALWAYS_INLINE void store_lanes(fl_sums *list, size_t index, lanes value, const variant kind) {
    if (kind.channels == NARROW) {
        list[index] = value.low;
    } else {
        list[2 * index] = value.low;
        list[2 * index + 1] = value.high;
    }
}

FL_ALWAYS_INLINE lanes subtract(lanes a, lanes b) {
    return (lanes){a.low - b.low, a.high - b.high};
}

FL_ALWAYS_INLINE fl_sums dot(fl_sums sums, fl_sums quads, fl_sums weights) {
    return (fl_sums)_mm512_dpbusd_epi32((fl_bits)sums, (fl_bits)quads, (fl_bits)weights);
}

FL_ALWAYS_INLINE lanes add_products(lanes sums, lanes quads, lanes weights) {
    return (lanes){dot(sums.low, quads.low, weights.low), dot(sums.high, quads.high, weights.high)};
}

// The zero point of the weights, in the first `count` slots of a quad.
FL_ALWAYS_INLINE lanes zero_points(const fl_stretch *part, int count) {
    const uint32_t all = (uint8_t)part->row->shape.weight_zero_point * 0x01010101U;
    const fl_sums some = (fl_sums){0} + (all >> 8 * (count < QUAD ? QUAD - count : 0));
    return (lanes){some, some};
}

// ---- Gathering.

typedef struct reader {
    fl_bits padding;
    fl_bits flip;  // It turns an input into uint8.
    __mmask64 slots[QUAD];
    __mmask64 upper_half;
} reader;

// Clang turns a shuffle whose mask it knows into several slower ones.
FL_ALWAYS_INLINE __mmask64 disguised(__mmask64 mask) {
    __asm__("" : "+k"(mask));
    return mask;
}

FL_ALWAYS_INLINE reader reader_for(const fl_depthwise_row *row) {
    const __mmask64 first = 0x1111111111111111;
    return (reader){
        .padding = _mm512_set1_epi8((char)row->input_zero_point),
        .flip = _mm512_set1_epi8(row->epilogue.is_unsigned ? 0 : INT8_MIN),
        .slots = {first, disguised(first << 1), disguised(first << 2), disguised(first << 3)},
        .upper_half = disguised(0xffffffff00000000),
    };
}

// The channels of one tap, repeated to fill a vector.
FL_ALWAYS_INLINE fl_bits load_tap(const uint8_t *from, const variant kind) {
    return kind.channels == NARROW
               ? fl_repeat_bytes(_mm_loadu_si128((const __m128i *)from))
               : _mm512_broadcast_i64x4(_mm256_loadu_si256((const __m256i *)from));
}

FL_ALWAYS_INLINE fl_bits gather_narrow(const fl_bits *taps, const reader *read, const int count) {
    const fl_sums channels = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const fl_bits picks = (fl_bits)(channels * 0x01010101);
    fl_bits quads = _mm512_shuffle_epi8(taps[0], picks);
    FL_UNROLL
    for (int slot = 1; slot < QUAD; slot++) {
        if (slot < count) {
            quads = _mm512_mask_shuffle_epi8(quads, read->slots[slot], taps[slot], picks);
        }
    }
    return quads;
}

// Interleaves two taps of a wide block, or doubles one.
FL_ALWAYS_INLINE fl_bits gather_pair(const fl_bits *taps, const reader *read, const int count) {
    if (count == 1) {
        const fl_sums picks = {0, 2, 4, 6, 0, 2, 4, 6, 8, 10, 12, 14, 8, 10, 12, 14};
        return _mm512_shuffle_epi8(taps[0], (fl_bits)(picks * 0x01010101 + 0x01010000));
    }
    return _mm512_mask_unpackhi_epi8(_mm512_unpacklo_epi8(taps[0], taps[1]), read->upper_half,
                                     taps[0], taps[1]);
}

// Takes up to four taps. The slots past `count` hold anything.
FL_ALWAYS_INLINE lanes gather(const fl_bits *taps, const reader *read, const int count,
                              const variant kind) {
    if (kind.channels == NARROW) {
        return (lanes){(fl_sums)(gather_narrow(taps, read, count) ^ read->flip)};
    }
    const fl_bits first = gather_pair(taps, read, count) ^ read->flip;
    fl_bits second = first;
    if (count > 2) {
        second = gather_pair(taps + 2, read, count - 2) ^ read->flip;
    }
    return (lanes){(fl_sums)_mm512_unpacklo_epi16(first, second),
                   (fl_sums)_mm512_unpackhi_epi16(first, second)};
}

// ---- Square windows.

FL_ALWAYS_INLINE int quads_in_column(const variant kind) {
    return (kind.square + QUAD - 1) / QUAD;
}

FL_ALWAYS_INLINE int input_rows(const variant kind) {
    return kind.square + (kind.rows - 1) * kind.stride;
}

// The weights of a column for each row of outputs. Those of the second lie a stride further down.
typedef struct column_weights {
    lanes quads[MOST_ROWS][MOST_QUADS];
} column_weights;

FL_ALWAYS_INLINE lanes move_down(lanes above, lanes quads, const variant kind) {
    const int bits = 8 * kind.stride;
    return (lanes){quads.low << bits | above.low >> (32 - bits),
                   quads.high << bits | above.high >> (32 - bits)};
}

FL_ALWAYS_INLINE column_weights for_both_rows(lanes upper, lanes lower, const variant kind) {
    const lanes none = {0};
    return (column_weights){
        {{upper, lower}, {move_down(none, upper, kind), move_down(upper, lower, kind)}}};
}

// The columns under one output, and the way to the next.
typedef struct window {
    lanes columns[LARGEST_SQUARE][MOST_QUADS];
    const uint8_t *inputs[MOST_QUADS * QUAD];
    size_t place;
} window;

FL_ALWAYS_INLINE void read_column(const fl_stretch *part, const reader *read, window *view, int tap,
                                  const variant kind) {
    const fl_sums padding = (fl_sums)(read->padding ^ read->flip);
    lanes *quads = view->columns[tap];
    quads[0] = quads[1] = (lanes){padding, padding};
    if (__builtin_expect(view->place < part->walk->input_length, 1)) {
        fl_bits taps[MOST_QUADS * QUAD];
        FL_UNROLL
        for (int y = 0; y < MOST_QUADS * QUAD; y++) {
            taps[y] = y < input_rows(kind) ? load_tap(view->inputs[y] + view->place, kind)
                                           : read->padding;
        }
        quads[0] = gather(taps, read, input_rows(kind), kind);
        if (quads_in_column(kind) > 1) {
            quads[1] = gather(taps + QUAD, read, input_rows(kind) - QUAD, kind);
        }
    }
    view->place += part->walk->tap_step;
}

FL_ALWAYS_INLINE void move_window(const fl_stretch *part, const reader *read, window *view,
                                  const variant kind) {
    FL_UNROLL
    for (int tap = 0; tap < LARGEST_SQUARE; tap++) {
        if (tap + kind.stride < kind.square) {
            view->columns[tap][0] = view->columns[tap + kind.stride][0];
            view->columns[tap][1] = view->columns[tap + kind.stride][1];
        } else if (tap < kind.square) {
            read_column(part, read, view, tap, kind);
        }
    }
}

FL_ALWAYS_INLINE lanes weigh_window(lanes sums, const window *view, const column_weights *weights,
                                    int row, const variant kind) {
    FL_UNROLL
    for (int i = 0; i < LARGEST_SQUARE * MOST_QUADS; i++) {
        const int tap = i / MOST_QUADS;
        const int quad = i % MOST_QUADS;
        if (tap < kind.square && quad < quads_in_column(kind)) {
            sums = add_products(sums, view->columns[tap][quad], weights[tap].quads[row][quad]);
        }
    }
    return sums;
}

// Each column is gathered once. The results of the rows alternate.
FL_ALWAYS_INLINE void slide(const fl_stretch *part, const reader *read, fl_sums *results,
                            const variant kind) {
    const lanes bias = load_lanes(part->block, BIAS, kind);
    column_weights weights[LARGEST_SQUARE];
    column_weights offsets[LARGEST_SQUARE];
    FL_UNROLL
    for (size_t tap = 0; tap < (size_t)kind.square; tap++) {
        const size_t quads = (size_t)quads_in_column(kind);
        weights[tap] =
            for_both_rows(load_lanes(part->block, WEIGHTS + tap * quads, kind),
                          load_lanes(part->block, WEIGHTS + (tap + 1) * quads - 1, kind), kind);
        offsets[tap] = for_both_rows(zero_points(part, kind.square),
                                     zero_points(part, kind.square % QUAD), kind);
    }
    window view = {.place = fl_depthwise_place(part->walk, part->first, 0) + part->channel};
    FL_UNROLL
    for (int y = 0; y < MOST_QUADS * QUAD; y++) {
        view.inputs[y] = y < input_rows(kind) ? part->walk->inputs[y] : NULL;
    }
    FL_UNROLL
    for (int tap = 0; tap < LARGEST_SQUARE; tap++) {
        if (tap >= kind.stride && tap < kind.square) {
            read_column(part, read, &view, tap, kind);
        }
    }
    for (size_t x = 0; x < part->count; x++) {
        move_window(part, read, &view, kind);
        FL_UNROLL
        for (int row = 0; row < kind.rows; row++) {
            lanes sums = weigh_window(bias, &view, weights, row, kind);
            if (kind.has_zero_point) {
                sums = subtract(sums, weigh_window((lanes){0}, &view, offsets, row, kind));
            }
            store_lanes(results, x * (size_t)kind.rows + (size_t)row, sums, kind);
        }
    }
}

// ---- Any window.

// Passes over all the sums with `count` taps from `cursor` on, and moves that past them.
FL_ALWAYS_INLINE void add_taps(const fl_stretch *part, const reader *read, fl_tap_cursor *cursor,
                               size_t quad, fl_sums *results, const int count, const variant kind) {
    const size_t first = fl_depthwise_place(part->walk, part->first, 0) + part->channel;
    const uint8_t *inputs[QUAD] = {0};
    size_t places[QUAD] = {0};
    FL_UNROLL
    for (int slot = 0; slot < QUAD; slot++) {
        if (slot < count) {
            inputs[slot] = *cursor->input;
            places[slot] = cursor->place;
            *cursor = fl_next_tap(part, *cursor, first);
        }
    }
    const lanes weights = load_lanes(part->block, WEIGHTS + quad, kind);
    const lanes offsets = zero_points(part, count);
    const void *before = quad > 0 ? results : part->block;
    for (size_t x = 0; x < part->count; x++) {
        fl_bits taps[QUAD];
        FL_UNROLL
        for (int slot = 0; slot < QUAD; slot++) {
            taps[slot] = read->padding;
            if (slot < count && __builtin_expect(places[slot] < part->walk->input_length, 1)) {
                taps[slot] = load_tap(inputs[slot] + places[slot], kind);
            }
            places[slot] += part->walk->input_step;
        }
        const lanes quads = gather(taps, read, count, kind);
        lanes sums = add_products(load_lanes(before, quad > 0 ? x : BIAS, kind), quads, weights);
        if (kind.has_zero_point) {
            sums = subtract(sums, add_products((lanes){0}, quads, offsets));
        }
        store_lanes(results, x, sums, kind);
    }
}

FL_ALWAYS_INLINE void convolve(const fl_stretch *part, const reader *read, fl_sums *results,
                               const variant kind) {
    const fl_depthwise_shape *shape = &part->row->shape;
    const size_t taps = shape->window_height * shape->window_width;
    fl_tap_cursor cursor = {part->walk->inputs,
                            fl_depthwise_place(part->walk, part->first, 0) + part->channel,
                            shape->window_width};
    for (size_t i = 0; i < taps / QUAD; i++) {
        add_taps(part, read, &cursor, i, results, QUAD, kind);
    }
    FL_UNROLL
    for (int count = 1; count < QUAD; count++) {
        if (taps % QUAD == (size_t)count) {
            add_taps(part, read, &cursor, taps / QUAD, results, count, kind);
        }
    }
}

// ---- Narrowing.

// Stores `count` results from the one at `index` on. They fill a vector, or there is one.
FL_ALWAYS_INLINE void store_results(const fl_stretch *part, const fl_sums *results, size_t index,
                                    lanes scales, const fl_narrowing *narrowing, const size_t count,
                                    const variant kind) {
    const size_t rows = (size_t)kind.rows;
    const size_t vectors = (size_t)kind.channels / FL_LANES;
    fl_floats steps[QUAD];
    FL_UNROLL
    for (size_t i = 0; i < QUAD; i++) {
        steps[i] = _mm512_cvtepi32_ps((fl_bits)results[index * vectors + i % (count * vectors)]) *
                   (fl_floats)(i % vectors ? scales.high : scales.low);
    }
    const fl_bits packed =
        fl_narrow_to_bytes(fl_narrow_to_words(steps[0], steps[1], narrowing),
                           fl_narrow_to_words(steps[2], steps[3], narrowing), narrowing);
    const size_t step = part->walk->output_step;
    const size_t at = (part->first + index / rows) * step + part->channel;
    uint8_t *outputs[QUAD];
    FL_UNROLL
    for (size_t i = 0; i < count; i++) {
        const size_t row = count > 1 || index % rows == 0 ? i % rows : 1;
        outputs[i] = (uint8_t *)part->walk->outputs[row] + at + i / rows * step;
    }
    if (kind.channels == WIDE) {
        const fl_bits bytes = _mm512_permutexvar_epi64((fl_bits){0, 4, 2, 6, 1, 5, 3, 7}, packed);
        const __m256i pixels[] = {_mm512_castsi512_si256(bytes),
                                  _mm512_extracti64x4_epi64(bytes, 1)};
        FL_UNROLL
        for (size_t i = 0; i < count; i++) {
            _mm256_storeu_si256((__m256i *)outputs[i], pixels[i]);
        }
        return;
    }
    const fl_bits bytes = fl_order_packed(packed);
    const __m128i pixels[] = {_mm512_castsi512_si128(bytes), _mm512_extracti32x4_epi32(bytes, 1),
                              _mm512_extracti32x4_epi32(bytes, 2),
                              _mm512_extracti32x4_epi32(bytes, 3)};
    FL_UNROLL
    for (size_t i = 0; i < count; i++) {
        _mm_storeu_si128((__m128i *)outputs[i], pixels[i]);
    }
}

FL_ALWAYS_INLINE void store_stretch(const fl_stretch *part, const fl_sums *results,
                                    const fl_narrowing *narrowing, const variant kind) {
    const lanes scales = load_lanes(part->block, SCALES, kind);
    const size_t at_once = FL_BYTE_LANES / (size_t)kind.channels;
    const size_t total = part->count * (size_t)kind.rows;
    size_t i = 0;
    for (; i + at_once <= total; i += at_once) {
        store_results(part, results, i, scales, narrowing, at_once, kind);
    }
    for (; i < total; i++) {
        store_results(part, results, i, scales, narrowing, 1, kind);
    }
}

FL_ALWAYS_INLINE void each_stretch(const fl_depthwise_row *shared_row,
                                   const fl_depthwise_walk *shared_walk, const variant kind) {
    // Copies, which no store to the output can be taken to change.
    const fl_depthwise_row row = *shared_row;
    const fl_depthwise_walk walk = *shared_walk;
    const fl_narrowing narrowing = fl_narrowing_for(row.epilogue.quant, row.epilogue.is_unsigned);
    const reader read = reader_for(&row);
    const size_t channels = (size_t)kind.channels;
    fl_sums results[FL_LONGEST_STRETCH * 2];
    const size_t longest = FL_COUNT(results) * FL_LANES / channels / (size_t)kind.rows;
    fl_stretch part = {&row, &walk};
    for (; part.first < walk.count; part.first += longest) {
        part.count = fl_min_size(longest, walk.count - part.first);
        part.block = row.blocks;
        for (size_t start = 0; start < walk.channels; start += channels) {
            part.channel = fl_min_size(start, walk.channels - channels);
            if (kind.square > 0) {
                slide(&part, &read, results, kind);
            } else {
                convolve(&part, &read, results, kind);
            }
            store_stretch(&part, results, &narrowing, kind);
            part.block = (const char *)part.block + row.block_bytes;
        }
    }
}

FL_ALWAYS_INLINE void with_zero_point(const fl_depthwise_row *row, const fl_depthwise_walk *walk,
                                      variant kind) {
    if (row->shape.weight_zero_point != 0 && (kind.rows == 1 || kind.square < LARGEST_SQUARE)) {
        kind.has_zero_point = true;
        each_stretch(row, walk, kind);
    } else {
        each_stretch(row, walk, kind);
    }
}

FL_ALWAYS_INLINE void with_rows(const fl_depthwise_row *row, const fl_depthwise_walk *walk,
                                variant kind) {
    if (kind.rows > 1 && !walk->outputs[1]) {
        kind.rows = 1;
        with_zero_point(row, walk, kind);
    } else {
        with_zero_point(row, walk, kind);
    }
}

// Name, block, window, stride, the most rows and the order of the taps, in order of preference.
#define NARROW_VARIANTS(X)                          \
    X(dw_vnni16_3x3, NARROW, 3, 1, 2, slots_3x3)    \
    X(dw_vnni16_3x3_s2, NARROW, 3, 2, 1, slots_3x3) \
    X(dw_vnni16_5x5, NARROW, 5, 1, 2, slots_5x5)    \
    X(dw_vnni16_5x5_s2, NARROW, 5, 2, 1, slots_5x5) \
    X(dw_vnni16_any, NARROW, 0, 0, 1, NULL)

#define WIDE_VARIANTS(X)                        \
    X(dw_vnni_3x3, WIDE, 3, 1, 2, slots_3x3)    \
    X(dw_vnni_3x3_s2, WIDE, 3, 2, 1, slots_3x3) \
    X(dw_vnni_5x5, WIDE, 5, 1, 2, slots_5x5)    \
    X(dw_vnni_5x5_s2, WIDE, 5, 2, 2, slots_5x5) \
    X(dw_vnni_any, WIDE, 0, 0, 1, NULL)

#define DEFINE(name, channels, square, stride, rows, slots)                        \
    static void name(const fl_depthwise_row *row, const fl_depthwise_walk *walk) { \
        with_rows(row, walk, (variant){channels, square, stride, rows});           \
    }
NARROW_VARIANTS(DEFINE)
WIDE_VARIANTS(DEFINE)

#define LANES_OF(channels) ((channels) == WIDE ? wide_lanes : NULL)
#define SLOTS_OF(square) ((size_t)(square) * (((square) + QUAD - 1) / QUAD) * QUAD)
#define DESCRIBE(name, channels, square, stride, rows, slots)     \
    {name,   channels,   QUAD, LANES_OF(channels), slots, square, \
     stride, (rows) > 1, true, SLOTS_OF(square),   #name},
static const fl_depthwise_kernel narrow[] = {NARROW_VARIANTS(DESCRIBE)};
static const fl_depthwise_kernel wide[] = {WIDE_VARIANTS(DESCRIBE)};

void fl_depthwise_init_q8_avx512vnni(fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape) {
    fl_depthwise_prefer(kernel, shape, narrow, FL_COUNT(narrow));
    fl_depthwise_prefer(kernel, shape, wide, FL_COUNT(wide));
    // Such models are too rare for the room that the code would take.
    if (shape->weight_zero_point != 0 && kernel->square == LARGEST_SQUARE) {
        kernel->takes_two_rows = false;
    }
}
