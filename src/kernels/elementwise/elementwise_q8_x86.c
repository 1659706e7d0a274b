// The 8-bit kernels for AVX2 and AVX-512, on a vector of bytes at a time. Those are widened within
// each 128 bits, in the order that packing undoes, so nothing has to cross between such parts.

#include "kernels/elementwise/elementwise.h"
#include "kernels/x86.h"

enum { WIDTH = FL_BYTE_LANES, QUARTERS = 4 };

// fl_q8_params, in every lane.
typedef struct q8_vectors {
    fl_bits input_flip;
    fl_bits output_flip;
    fl_bits zero_points[2];  // int16
    fl_floats scales[2];
    fl_floats bias;
    fl_bits output_zero_point;  // int16
    fl_bits min;
    fl_bits max;
} q8_vectors;

FL_ALWAYS_INLINE q8_vectors splat_params(const fl_q8_params *q8) {
    return (q8_vectors){
        .input_flip = FL_X86(set1_epi8)((char)q8->input_flip),
        .output_flip = FL_X86(set1_epi8)((char)q8->output_flip),
        .zero_points = {FL_X86(set1_epi16)((int16_t)q8->zero_points[0]),
                        FL_X86(set1_epi16)((int16_t)q8->zero_points[1])},
        .scales = {fl_splat(q8->scales[0]), fl_splat(q8->scales[1])},
        .bias = fl_splat(fl_q8_sum_bias(q8)),
        .output_zero_point = FL_X86(set1_epi16)((int16_t)q8->output.zero_point),
        .min = FL_X86(set1_epi8)((char)q8->output.min),
        .max = FL_X86(set1_epi8)((char)q8->output.max),
    };
}

// `count` is at most WIDTH, and a constant in the main loops.
FL_ALWAYS_INLINE fl_bits load_bytes(const uint8_t *from, size_t count) {
    return count == WIDTH ? fl_load_bits(from) : fl_load_some_bytes(from, count);
}

FL_ALWAYS_INLINE void store_bytes(uint8_t *to, fl_bits bytes, size_t count) {
    if (count == WIDTH) {
        fl_store_bits(to, bytes);
    } else {
        fl_store_some_bytes(to, bytes, count);
    }
}

// Four bytes of each 128 bits, as int32.
FL_ALWAYS_INLINE fl_bits widen_quarter(fl_bits bytes, int quarter) {
    const fl_int32s picks = (fl_int32s)fl_repeat_bytes(_mm_setr_epi32(0, 1, 2, 3)) + 4 * quarter;
    return FL_X86(shuffle_epi8)(bytes, (fl_bits)(picks | ~0xff));
}

// A result below the range of int32 saturates as it should. One above it would not.
FL_ALWAYS_INLINE fl_bits round_quarters(const q8_vectors *q8, const fl_floats steps[QUARTERS]) {
    fl_bits words[2];
    FL_UNROLL
    for (size_t i = 0; i < 2; i++) {
        words[i] = FL_X86(packs_epi32)(FL_X86(cvtps_epi32)(steps[2 * i]),
                                       FL_X86(cvtps_epi32)(steps[2 * i + 1]));
        words[i] = FL_X86(adds_epi16)(words[i], q8->output_zero_point);
    }
    const fl_bits bytes = FL_X86(packus_epi16)(words[0], words[1]);
    return FL_X86(min_epu8)(FL_X86(max_epu8)(bytes, q8->min), q8->max) ^ q8->output_flip;
}

FL_ALWAYS_INLINE fl_bits add(const q8_vectors *q8, fl_bits a, fl_bits b) {
    fl_floats steps[QUARTERS];
    FL_UNROLL
    for (int i = 0; i < QUARTERS; i++) {
        steps[i] = fl_fma(FL_X86(cvtepi32_ps)(widen_quarter(b, i)), q8->scales[1], q8->bias);
        steps[i] = fl_fma(FL_X86(cvtepi32_ps)(widen_quarter(a, i)), q8->scales[0], steps[i]);
    }
    return round_quarters(q8, steps);
}

// Eight bytes of each 128 bits, as int16 less the zero point.
FL_ALWAYS_INLINE fl_bits center(fl_bits bytes, bool upper, fl_bits zero_point) {
    const fl_bits zero = {0};
    return FL_X86(sub_epi16)(
        upper ? FL_X86(unpackhi_epi8)(bytes, zero) : FL_X86(unpacklo_epi8)(bytes, zero),
        zero_point);
}

FL_ALWAYS_INLINE fl_bits multiply(const q8_vectors *q8, fl_bits a, fl_bits b) {
    fl_floats steps[QUARTERS];
    FL_UNROLL
    for (size_t i = 0; i < 2; i++) {
        const fl_bits x = center(a, i, q8->zero_points[0]);
        const fl_bits y = center(b, i, q8->zero_points[1]);
        const fl_bits low = FL_X86(mullo_epi16)(x, y);
        const fl_bits high = FL_X86(mulhi_epi16)(x, y);
        steps[2 * i] = FL_X86(cvtepi32_ps)(FL_X86(unpacklo_epi16)(low, high)) * q8->scales[0];
        steps[2 * i + 1] = FL_X86(cvtepi32_ps)(FL_X86(unpackhi_epi16)(low, high)) * q8->scales[0];
    }
    return round_quarters(q8, steps);
}

FL_ALWAYS_INLINE fl_bits rectify(const q8_vectors *q8, fl_bits a, fl_bits b) {
    const fl_int32s zero_point = (fl_int32s)q8->zero_points[0] & UINT8_MAX;
    fl_floats steps[QUARTERS];
    FL_UNROLL
    for (int i = 0; i < QUARTERS; i++) {
        steps[i] = FL_X86(cvtepi32_ps)((fl_bits)((fl_int32s)widen_quarter(a, i) - zero_point)) *
                   q8->scales[1];
    }
    const fl_bits zero = FL_X86(packus_epi16)(q8->zero_points[0], q8->zero_points[0]);
    const fl_bits below_zero = FL_X86(subs_epu8)(zero, a);
    const fl_bits is_negative = FL_X86(adds_epu8)(below_zero, FL_X86(set1_epi8)(INT8_MAX));
    return fl_select_bytes(is_negative, multiply(q8, a, b), round_quarters(q8, steps));
}

FL_ALWAYS_INLINE fl_bits combine(fl_binary_function function, const q8_vectors *q8, fl_bits a,
                                 fl_bits b) {
    a ^= q8->input_flip;
    b ^= q8->input_flip;
    switch (function) {
    case FL_BINARY_ADD:
        return add(q8, a, b);
    case FL_BINARY_MUL:
        return multiply(q8, a, b);
    case FL_BINARY_PRELU:
        return rectify(q8, a, b);
    case FL_BINARY_MAXIMUM:
        return FL_X86(max_epu8)(a, b) ^ q8->output_flip;
    default:
        return FL_X86(min_epu8)(a, b) ^ q8->output_flip;
    }
}

FL_ALWAYS_INLINE void combine_rows(fl_binary_function function, bool a_repeats, bool b_repeats,
                                   fl_tile tile, const q8_vectors *q8) {
    for (size_t row = 0; row < tile.rows; row++) {
        const uint8_t *a = fl_tile_at(&tile.inputs[0], row, 0);
        const uint8_t *b = fl_tile_at(&tile.inputs[1], row, 0);
        const fl_bits repeated = FL_X86(set1_epi8)((char)(a_repeats ? *a : *b));
        uint8_t *output = (uint8_t *)tile.output + row * tile.columns;
        size_t i = 0;
        for (; i + WIDTH <= tile.columns; i += WIDTH) {
            const fl_bits x = a_repeats ? repeated : load_bytes(a + i, WIDTH);
            const fl_bits y = b_repeats ? repeated : load_bytes(b + i, WIDTH);
            store_bytes(output + i, combine(function, q8, x, y), WIDTH);
        }
        if (i < tile.columns) {
            const size_t rest = tile.columns % WIDTH;
            const fl_bits x = a_repeats ? repeated : load_bytes(a + i, rest);
            const fl_bits y = b_repeats ? repeated : load_bytes(b + i, rest);
            store_bytes(output + i, combine(function, q8, x, y), rest);
        }
    }
}

FL_ALWAYS_INLINE void combine_tile(fl_binary_function function, const fl_tile *tile,
                                   const fl_q8_params *params) {
    const q8_vectors q8 = splat_params(params);
    if (tile->inputs[1].step == 0) {
        combine_rows(function, false, true, *tile, &q8);
    } else if (tile->inputs[0].step == 0) {
        combine_rows(function, true, false, *tile, &q8);
    } else {
        combine_rows(function, false, false, *tile, &q8);
    }
}

static void binary_q8(const fl_tile *tile, const void *params) {
    switch (((const fl_q8_params *)params)->function) {
    case FL_BINARY_ADD:
        combine_tile(FL_BINARY_ADD, tile, params);
        break;
    case FL_BINARY_MUL:
        combine_tile(FL_BINARY_MUL, tile, params);
        break;
    case FL_BINARY_MAXIMUM:
        combine_tile(FL_BINARY_MAXIMUM, tile, params);
        break;
    case FL_BINARY_PRELU:
        combine_tile(FL_BINARY_PRELU, tile, params);
        break;
    default:
        combine_tile(FL_BINARY_MINIMUM, tile, params);
    }
}

#if FL_LANES == 16

typedef struct lookup_table {
    fl_bits quarters[QUARTERS];
} lookup_table;

FL_ALWAYS_INLINE void load_table(lookup_table *table, const uint8_t *entries) {
    FL_UNROLL
    for (size_t i = 0; i < QUARTERS; i++) {
        table->quarters[i] = fl_load_bits(entries + i * WIDTH);
    }
}

// The pair of entries that holds the one for byte `half` of each word.
FL_ALWAYS_INLINE fl_bits look_up_pairs(const lookup_table *table, fl_bits words, const int half) {
    const fl_bits *quarters = table->quarters;
    const fl_bits pairs = half ? _mm512_srli_epi16(words, 9) : _mm512_srli_epi16(words, 1);
    return _mm512_mask_blend_epi16(_mm512_test_epi16_mask(pairs, _mm512_set1_epi16(64)),
                                   _mm512_permutex2var_epi16(quarters[0], pairs, quarters[1]),
                                   _mm512_permutex2var_epi16(quarters[2], pairs, quarters[3]));
}

FL_ALWAYS_INLINE fl_bits look_up(const lookup_table *table, fl_bits bytes) {
    const fl_bits places = fl_repeat_bytes(_mm_set_epi64x(0x0e0e0c0c0a0a0808, 0x0606040402020000));
    const fl_bits picks = places | (bytes & _mm512_set1_epi8(1));
    return _mm512_mask_shuffle_epi8(_mm512_shuffle_epi8(look_up_pairs(table, bytes, 0), picks),
                                    0xaaaaaaaaaaaaaaaaU, look_up_pairs(table, bytes, 1), picks);
}

#else

// vpshufb looks up one row of 16 entries, and gives 0 for a negative index. Counting the index
// down by 16 so picks from every row up to the right one, and as each row is stored XORed with
// the one before it, all the others cancel. The halves of the table share the countdown.
enum { TABLE_ROWS = 16 };

typedef struct lookup_table {
    fl_bits rows[TABLE_ROWS];
} lookup_table;

FL_ALWAYS_INLINE void load_table(lookup_table *table, const uint8_t *entries) {
    const __m128i_u *rows = (const __m128i_u *)entries;
    for (int row = 0; row < TABLE_ROWS; row++) {
        __m128i changes = rows[row];
        if (row % (TABLE_ROWS / 2) != 0) {
            changes ^= rows[row - 1];
        }
        table->rows[row] = fl_repeat_bytes(changes);
    }
}

FL_ALWAYS_INLINE fl_bits look_up(const lookup_table *table, fl_bits bytes) {
    fl_bits index = bytes & _mm256_set1_epi8(0x7f);
    fl_bits lower = {0};
    fl_bits upper = {0};
    FL_UNROLL
    for (int row = 0; row < TABLE_ROWS / 2; row++) {
        lower ^= _mm256_shuffle_epi8(table->rows[row], index);
        upper ^= _mm256_shuffle_epi8(table->rows[row + TABLE_ROWS / 2], index);
        index = _mm256_subs_epi8(index, _mm256_set1_epi8(16));
    }
    return fl_select_bytes(bytes, upper, lower);
}

#endif

static void lookup_q8(void *to, const void *from, size_t count, const void *params) {
    lookup_table table;
    load_table(&table, params);
    uint8_t *output = to;
    const uint8_t *input = from;
    for (; count >= WIDTH; count -= WIDTH, input += WIDTH, output += WIDTH) {
        store_bytes(output, look_up(&table, load_bytes(input, WIDTH)), WIDTH);
    }
    if (count > 0) {
        store_bytes(output, look_up(&table, load_bytes(input, count)), count);
    }
}

FL_ALWAYS_INLINE fl_bits quantize(const q8_vectors *q8, const float *from, size_t count) {
    fl_floats steps[QUARTERS];
    FL_UNROLL
    for (size_t i = 0; i < QUARTERS; i++) {
        const size_t first = fl_min_size(i * FL_LANES, count);
        const fl_floats reals = fl_load_lanes(from + first, fl_min_size(count - first, FL_LANES));
        // In this order of operands, NaN gives the bound.
        steps[i] = FL_X86(min_ps)(reals * q8->scales[0], fl_splat(UINT8_MAX));
    }
    return fl_order_packed(round_quarters(q8, steps));
}

static void quantize_q8(void *to, const void *from, size_t count, const void *params) {
    const q8_vectors q8 = splat_params(params);
    uint8_t *output = to;
    const float *input = from;
    for (; count >= WIDTH; count -= WIDTH, input += WIDTH, output += WIDTH) {
        store_bytes(output, quantize(&q8, input, WIDTH), WIDTH);
    }
    if (count > 0) {
        store_bytes(output, quantize(&q8, input, count), count);
    }
}

FL_ALWAYS_INLINE fl_floats scale_ints(fl_bits ints, int32_t zero_point, fl_floats scale) {
    return FL_X86(cvtepi32_ps)((fl_bits)((fl_int32s)ints - zero_point)) * scale;
}

FL_ALWAYS_INLINE fl_floats dequantize(const fl_q8_params *q8, const uint8_t *from, size_t count) {
#if FL_LANES == 16
    const __m128i bytes = _mm_maskz_loadu_epi8(fl_first_lanes(count), from);
#else
    __m128i bytes = {0};
    memcpy(&bytes, from, count);
#endif
    const fl_bits ints = FL_X86(cvtepu8_epi32)(bytes);
    return scale_ints(ints ^ FL_X86(set1_epi32)(q8->input_flip), q8->zero_points[0],
                      fl_splat(q8->scales[0]));
}

static void dequantize_q8(void *to, const void *from, size_t count, const void *params) {
    const fl_q8_params q8 = *(const fl_q8_params *)params;
    float *output = to;
    const uint8_t *input = from;
    for (; count >= WIDTH; count -= WIDTH, input += WIDTH, output += WIDTH) {
        FL_UNROLL
        for (size_t i = 0; i < WIDTH; i += FL_LANES) {
            fl_store(output + i, dequantize(&q8, input + i, FL_LANES));
        }
    }
    for (size_t i = 0; i < count; i += FL_LANES) {
        const size_t lanes = fl_min_size(count - i, FL_LANES);
        fl_store_part(output + i, dequantize(&q8, input + i, lanes), lanes);
    }
}

FL_ALWAYS_INLINE fl_bits requantize(const q8_vectors *q8, int32_t zero_point, fl_bits bytes) {
    fl_floats steps[QUARTERS];
    FL_UNROLL
    for (int i = 0; i < QUARTERS; i++) {
        steps[i] = scale_ints(widen_quarter(bytes ^ q8->input_flip, i), zero_point, q8->scales[0]);
    }
    return round_quarters(q8, steps);
}

static void requantize_each(void *to, const void *from, size_t count, const void *params) {
    const q8_vectors q8 = splat_params(params);
    const int32_t zero_point = ((const fl_q8_params *)params)->zero_points[0];
    uint8_t *output = to;
    const uint8_t *input = from;
    for (; count >= WIDTH; count -= WIDTH, input += WIDTH, output += WIDTH) {
        store_bytes(output, requantize(&q8, zero_point, load_bytes(input, WIDTH)), WIDTH);
    }
    if (count > 0) {
        store_bytes(output, requantize(&q8, zero_point, load_bytes(input, count)), count);
    }
}

// With AVX-512, looking a result up is quicker than computing it.
static void requantize_q8(void *to, const void *from, size_t count, const void *params) {
    enum { WORTH_A_TABLE = 8 * FL_Q8_VALUES };
    if (FL_LANES < 16 || count < WORTH_A_TABLE) {
        requantize_each(to, from, count, params);
        return;
    }
    uint8_t table[FL_Q8_VALUES];
    for (size_t i = 0; i < FL_Q8_VALUES; i++) {
        table[i] = (uint8_t)i;
    }
    requantize_each(table, table, FL_Q8_VALUES, params);
    lookup_q8(to, from, count, table);
}

void FL_VECTOR_NAME(fl_elementwise_init_q8)(fl_elementwise_kernels *kernels) {
    kernels->lookup_q8 = lookup_q8;
    kernels->quantize_q8 = quantize_q8;
    kernels->dequantize_q8 = dequantize_q8;
    kernels->requantize_q8 = requantize_q8;
    kernels->binary_q8 = binary_q8;
}
