// The 8-bit kernels for AVX-512 VNNI. Four taps of sixteen channels are gathered into a quad, so
// that one vpdpbusd weighs them all. In a square window a quad is part of a column, and serves
// every output that covers it, in two rows.
//
// Inputs are multiplied as uint8. If the weights have a zero point, its share is summed apart.

#include "kernels/depthwise/stretch.h"
#include "kernels/requantize_x86.h"

enum { LANES = 16, QUAD = 4, MOST_ROWS = 2, MOST_QUADS = 2, LARGEST_SQUARE = 5 };

static const int8_t slots_3x3[] = {0, 3, 6, -1, 1, 4, 7, -1, 2, 5, 8, -1};
static const int8_t slots_5x5[] = {0,  5,  10, 15, 20, -1, -1, -1, 1,  6,  11, 16, 21, -1,
                                   -1, -1, 2,  7,  12, 17, 22, -1, -1, -1, 3,  8,  13, 18,
                                   23, -1, -1, -1, 4,  9,  14, 19, 24, -1, -1, -1};

typedef struct q8_block {
    int32_t bias[LANES];
    float scales[LANES];
    __m512i_u quads[];
} q8_block;

// The constants of one loop.
typedef struct variant {
    int square;
    int stride;
    int rows;
    bool has_zero_point;
} variant;

// What turns an input into uint8, and what padding is then. Both in every byte.
typedef struct reader {
    fl_bits flip;
    fl_bits padding;
} reader;

FL_ALWAYS_INLINE fl_sums add_products(fl_sums sums, fl_bits quad, fl_sums weights) {
    return (fl_sums)_mm512_dpbusd_epi32((fl_bits)sums, quad, (fl_bits)weights);
}

FL_ALWAYS_INLINE fl_bits load_channels(const uint8_t *from) {
    return fl_repeat_bytes(_mm_loadu_si128((const __m128i *)from));
}

// Puts each of the sixteen channels into byte `slot` of its lane. The first slot fills them all.
FL_ALWAYS_INLINE fl_bits put_in_quad(fl_bits quad, fl_bits channels, const int slot) {
    const fl_sums lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const fl_bits picks = (fl_bits)(lanes * 0x01010101);
    if (slot == 0) {
        return _mm512_shuffle_epi8(channels, picks);
    }
    return _mm512_mask_shuffle_epi8(quad, 0x1111111111111111ULL << slot, channels, picks);
}

// The zero point of the weights, in the first `count` slots of a quad.
FL_ALWAYS_INLINE fl_sums zero_points(const fl_stretch *part, int count) {
    const uint32_t all = (uint8_t)part->row->shape.weight_zero_point * 0x01010101U;
    return (fl_sums){0} + (all >> 8 * (count < QUAD ? QUAD - count : 0));
}

// ---- Square windows.

FL_ALWAYS_INLINE int quads_in_column(const variant kind) {
    return (kind.square + QUAD - 1) / QUAD;
}

// The weights of a column for each row of outputs. Those of the second lie a stride further down.
typedef struct column_weights {
    fl_sums quads[MOST_ROWS][MOST_QUADS];
} column_weights;

FL_ALWAYS_INLINE column_weights for_both_rows(fl_sums upper, fl_sums lower, const variant kind) {
    const int shift = 8 * kind.stride;
    return (column_weights){
        {{upper, lower}, {upper << shift, lower << shift | upper >> (32 - shift)}}};
}

typedef struct slider {
    const uint8_t *inputs[MOST_QUADS * QUAD];
    size_t place;
    fl_sums bias;
    column_weights taps[LARGEST_SQUARE];
    column_weights zero_points;
    fl_sums sums[MOST_ROWS][LARGEST_SQUARE];  // Those under way, the oldest first.
    fl_sums excess[MOST_ROWS];                // The zero point's share of all columns so far.
} slider;

FL_ALWAYS_INLINE void read_column(const fl_stretch *part, const slider *state, const reader *read,
                                  fl_bits *quads, const variant kind) {
    quads[0] = quads[1] = read->padding;
    if (__builtin_expect(state->place < part->walk->input_length, 1)) {
        FL_UNROLL
        for (int y = 0; y < kind.square + (kind.rows - 1) * kind.stride; y++) {
            const fl_bits channels = load_channels(state->inputs[y] + state->place);
            quads[y / QUAD] = put_in_quad(quads[y / QUAD], channels, y % QUAD);
        }
        quads[0] ^= read->flip;
        quads[1] ^= read->flip;
    }
}

FL_ALWAYS_INLINE fl_sums add_column(fl_sums sums, const fl_bits *quads, const fl_sums *weights,
                                    const variant kind) {
    sums = add_products(sums, quads[0], weights[0]);
    return quads_in_column(kind) > 1 ? add_products(sums, quads[1], weights[1]) : sums;
}

// Adds the next column, which lies under tap `tap` of the oldest sums, to all that cover it.
FL_ALWAYS_INLINE void take_column(const fl_stretch *part, slider *state, const reader *read,
                                  const int tap, const variant kind) {
    fl_bits quads[MOST_QUADS];
    read_column(part, state, read, quads, kind);
    state->place += part->walk->tap_step;
    FL_UNROLL
    for (int r = 0; r < kind.rows; r++) {
        FL_UNROLL
        for (int i = 0; i < LARGEST_SQUARE; i++) {
            const int own_tap = tap - i * kind.stride;
            if (own_tap >= 0) {
                const fl_sums sums =
                    own_tap > 0 ? state->sums[r][i] : state->bias + state->excess[r];
                state->sums[r][i] = add_column(sums, quads, state->taps[own_tap].quads[r], kind);
            }
        }
        if (kind.has_zero_point) {
            state->excess[r] += add_column((fl_sums){0}, quads, state->zero_points.quads[r], kind);
        }
    }
}

// Takes `stride` columns, which complete the oldest sums.
FL_ALWAYS_INLINE void slide_once(const fl_stretch *part, slider *state, const reader *read,
                                 fl_sums *results, const variant kind) {
    FL_UNROLL
    for (int tap = kind.square - kind.stride; tap < kind.square; tap++) {
        take_column(part, state, read, tap, kind);
    }
    FL_UNROLL
    for (int r = 0; r < kind.rows; r++) {
        results[r] = state->sums[r][0] - state->excess[r];
        FL_UNROLL
        for (int i = 0; i + 1 < LARGEST_SQUARE; i++) {
            state->sums[r][i] = state->sums[r][i + 1];
        }
    }
}

// Sliding sums, as in the float kernel. The first steps complete nothing, so much of their work is
// compiled away. The results of the rows alternate.
FL_ALWAYS_INLINE void slide(const fl_stretch *part, const reader *read, fl_sums *results,
                            const variant kind) {
    const q8_block *block = part->block;
    const int open = (kind.square + kind.stride - 1) / kind.stride;
    const size_t first_tap = (size_t)(kind.square - open * kind.stride);
    slider state = {
        .place = fl_depthwise_place(part->walk, part->first, first_tap) + part->channel,
        .bias = (fl_sums)fl_load_bits(block->bias),
        .zero_points = for_both_rows(zero_points(part, kind.square),
                                     zero_points(part, kind.square % QUAD), kind),
    };
    FL_UNROLL
    for (int y = 0; y < kind.square + (kind.rows - 1) * kind.stride; y++) {
        state.inputs[y] = part->walk->inputs[y];
    }
    FL_UNROLL
    for (ptrdiff_t tap = 0; tap < kind.square; tap++) {
        const __m512i_u *quads = block->quads + tap * quads_in_column(kind);
        state.taps[tap] =
            for_both_rows((fl_sums)quads[0], (fl_sums)quads[quads_in_column(kind) - 1], kind);
    }
    FL_UNROLL
    for (int i = 1; i < open; i++) {
        fl_sums incomplete[MOST_ROWS];
        slide_once(part, &state, read, incomplete, kind);
    }
    for (size_t x = 0; x < part->count; x++, results += kind.rows) {
        slide_once(part, &state, read, results, kind);
    }
}

// ---- Any window.

// Passes over all the sums with `count` taps from `cursor` on, and moves that past them.
FL_ALWAYS_INLINE void add_taps(const fl_stretch *part, const reader *read, fl_tap_cursor *cursor,
                               size_t quad_index, fl_sums *results, const int count,
                               const variant kind) {
    const q8_block *block = part->block;
    const size_t first = fl_depthwise_place(part->walk, part->first, 0) + part->channel;
    const uint8_t *inputs[QUAD];
    size_t places[QUAD];
    FL_UNROLL
    for (int slot = 0; slot < count; slot++) {
        inputs[slot] = *cursor->input;
        places[slot] = cursor->place;
        *cursor = fl_next_tap(part, *cursor, first);
    }
    const fl_sums weights = (fl_sums)block->quads[quad_index];
    const fl_sums offsets = zero_points(part, count);
    const fl_bits padding = read->padding ^ read->flip;
    const char *before = quad_index > 0 ? (const char *)results : (const char *)block->bias;
    const size_t before_step = quad_index > 0 ? sizeof *results : 0;
    for (size_t x = 0; x < part->count; x++, before += before_step) {
        fl_bits quad = padding;
        FL_UNROLL
        for (int slot = 0; slot < count; slot++) {
            const bool is_inside = __builtin_expect(places[slot] < part->walk->input_length, 1);
            quad = put_in_quad(
                quad, is_inside ? load_channels(inputs[slot] + places[slot]) : padding, slot);
            places[slot] += part->walk->input_step;
        }
        quad ^= read->flip;
        const fl_sums sums = add_products((fl_sums)fl_load_bits(before), quad, weights);
        results[x] = kind.has_zero_point ? sums - add_products((fl_sums){0}, quad, offsets) : sums;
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

// ---- Both.

// Narrows four results, or one, from the one at `index` on.
FL_ALWAYS_INLINE void store_results(const fl_stretch *part, const fl_sums *results, size_t index,
                                    fl_floats scales, const fl_narrowing *narrowing,
                                    const size_t count, const size_t rows) {
    fl_floats steps[QUAD];
    FL_UNROLL
    for (size_t i = 0; i < QUAD; i++) {
        steps[i] = _mm512_cvtepi32_ps((fl_bits)results[index + i % count]) * scales;
    }
    const fl_bits bytes = fl_order_packed(
        fl_narrow_to_bytes(fl_narrow_to_words(steps[0], steps[1], narrowing),
                           fl_narrow_to_words(steps[2], steps[3], narrowing), narrowing));
    const __m128i pixels[QUAD] = {
        _mm512_castsi512_si128(bytes), _mm512_extracti32x4_epi32(bytes, 1),
        _mm512_extracti32x4_epi32(bytes, 2), _mm512_extracti32x4_epi32(bytes, 3)};
    const size_t step = part->walk->output_step;
    const size_t at = (part->first + index / rows) * step + part->channel;
    FL_UNROLL
    for (size_t i = 0; i < count; i++) {
        uint8_t *output = part->walk->outputs[count > 1 || index % rows == 0 ? i % rows : 1];
        _mm_storeu_si128((__m128i *)(output + at + i / rows * step), pixels[i]);
    }
}

// The last four overlap those before them.
FL_ALWAYS_INLINE void store_stretch(const fl_stretch *part, const fl_sums *results,
                                    const fl_narrowing *narrowing, const size_t rows) {
    const fl_floats scales = fl_load(((const q8_block *)part->block)->scales);
    const size_t total = part->count * rows;
    for (size_t i = 0; total < QUAD && i < total; i++) {
        store_results(part, results, i, scales, narrowing, 1, rows);
    }
    for (size_t i = 0; total >= QUAD && i < total; i += QUAD) {
        store_results(part, results, fl_min_size(i, total - QUAD), scales, narrowing, QUAD, rows);
    }
}

FL_ALWAYS_INLINE void each_stretch(const fl_depthwise_row *shared_row,
                                   const fl_depthwise_walk *shared_walk, const variant kind) {
    // Copies, which no store to the output can be taken to change.
    const fl_depthwise_row row = *shared_row;
    const fl_depthwise_walk walk = *shared_walk;
    const fl_narrowing narrowing = fl_narrowing_for(row.epilogue.quant, row.epilogue.is_unsigned);
    const fl_bits flip = _mm512_set1_epi8(row.epilogue.is_unsigned ? 0 : INT8_MIN);
    const reader read = {flip, _mm512_set1_epi8((char)row.input_zero_point) ^ flip};
    fl_sums results[FL_LONGEST_STRETCH * MOST_ROWS];
    fl_stretch part = {&row, &walk};
    for (; part.first < walk.count; part.first += FL_LONGEST_STRETCH) {
        part.count = fl_min_size(FL_LONGEST_STRETCH, walk.count - part.first);
        part.block = row.blocks;
        for (size_t start = 0; start < walk.channels; start += LANES) {
            part.channel = fl_min_size(start, walk.channels - LANES);
            if (kind.square > 0) {
                slide(&part, &read, results, kind);
            } else {
                convolve(&part, &read, results, kind);
            }
            store_stretch(&part, results, &narrowing, (size_t)kind.rows);
            part.block = (const char *)part.block + row.block_bytes;
        }
    }
}

FL_ALWAYS_INLINE void each_variant(const fl_depthwise_row *row, const fl_depthwise_walk *walk,
                                   const int square, const int stride, const int rows) {
    if (row->shape.weight_zero_point != 0) {
        each_stretch(row, walk, (variant){square, stride, rows, true});
    } else {
        each_stretch(row, walk, (variant){square, stride, rows, false});
    }
}

// Name, window, stride, the most rows and the order of the taps, in order of preference.
#define VARIANTS(X)                       \
    X(dw_vnni_3x3, 3, 1, 2, slots_3x3)    \
    X(dw_vnni_3x3_s2, 3, 2, 1, slots_3x3) \
    X(dw_vnni_5x5, 5, 1, 2, slots_5x5)    \
    X(dw_vnni_5x5_s2, 5, 2, 2, slots_5x5) \
    X(dw_vnni_any, 0, 0, 1, NULL)

#define DEFINE(name, square, stride, rows, slots)                                  \
    static void name(const fl_depthwise_row *row, const fl_depthwise_walk *walk) { \
        if ((rows) > 1 && walk->outputs[1]) {                                      \
            each_variant(row, walk, square, stride, rows);                         \
        } else {                                                                   \
            each_variant(row, walk, square, stride, 1);                            \
        }                                                                          \
    }
VARIANTS(DEFINE)

#define DESCRIBE(name, square, stride, rows, slots)                          \
    {name,                                                                   \
     LANES,                                                                  \
     QUAD,                                                                   \
     NULL,                                                                   \
     slots,                                                                  \
     square,                                                                 \
     stride,                                                                 \
     (rows) > 1,                                                             \
     #name,                                                                  \
     .slot_count = (square) * (((square) + QUAD - 1) / QUAD * (size_t)QUAD), \
     .multiplies_bytes = true},
static const fl_depthwise_kernel variants[] = {VARIANTS(DESCRIBE)};

void fl_depthwise_init_q8_avx512vnni(fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape) {
    fl_depthwise_prefer(kernel, shape, variants, FL_COUNT(variants));
}
