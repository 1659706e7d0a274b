// The 8-bit kernels for AVX2, on 32 elements at a time. Bytes are widened within each 128-bit
// half, in the order that packing undoes, so nothing has to cross between the halves.

#include "kernels/elementwise/elementwise.h"
#include "kernels/vector.h"

enum { WIDTH = 32, QUARTERS = 4, TABLE_ROWS = 16 };

// fl_q8_params, in every lane.
typedef struct q8_vectors {
    __m256i input_flip;
    __m256i output_flip;
    __m256i zero_points[2];  // int16
    __m256 scales[2];
    __m256 bias;
    __m256i output_zero_point;  // int16
    __m256i min;
    __m256i max;
} q8_vectors;

FL_ALWAYS_INLINE q8_vectors splat_params(const fl_q8_params *q8) {
    return (q8_vectors){
        .input_flip = _mm256_set1_epi8((char)q8->input_flip),
        .output_flip = _mm256_set1_epi8((char)q8->output_flip),
        .zero_points = {_mm256_set1_epi16((int16_t)q8->zero_points[0]),
                        _mm256_set1_epi16((int16_t)q8->zero_points[1])},
        .scales = {_mm256_set1_ps(q8->scales[0]), _mm256_set1_ps(q8->scales[1])},
        .bias = _mm256_set1_ps(fl_q8_sum_bias(q8)),
        .output_zero_point = _mm256_set1_epi16((int16_t)q8->output.zero_point),
        .min = _mm256_set1_epi8((char)q8->output.min),
        .max = _mm256_set1_epi8((char)q8->output.max),
    };
}

// `count` is at most WIDTH, and a constant in the main loops.
FL_ALWAYS_INLINE __m256i load_bytes(const uint8_t *from, size_t count) {
    if (count == WIDTH) {
        return _mm256_loadu_si256((const __m256i *)from);
    }
    __m256i bytes = _mm256_setzero_si256();
    memcpy(&bytes, from, count);
    return bytes;
}

FL_ALWAYS_INLINE void store_bytes(uint8_t *to, __m256i bytes, size_t count) {
    if (count == WIDTH) {
        _mm256_storeu_si256((__m256i *)to, bytes);
    } else {
        fl_store_bytes(to, &bytes, count, WIDTH);
    }
}

// Four bytes of each half, as int32.
FL_ALWAYS_INLINE __m256i widen_quarter(__m256i bytes, int quarter) {
    const fl_int32s picks = (fl_int32s){0, 1, 2, 3, 0, 1, 2, 3} + 4 * quarter;
    return _mm256_shuffle_epi8(bytes, (__m256i)(picks | ~0xff));
}

// A result below the range of int32 saturates as it should. One above it would not.
FL_ALWAYS_INLINE __m256i round_quarters(const q8_vectors *q8, const __m256 steps[QUARTERS]) {
    __m256i words[2];
    FL_UNROLL
    for (size_t i = 0; i < 2; i++) {
        words[i] = _mm256_packs_epi32(_mm256_cvtps_epi32(steps[2 * i]),
                                      _mm256_cvtps_epi32(steps[2 * i + 1]));
        words[i] = _mm256_adds_epi16(words[i], q8->output_zero_point);
    }
    const __m256i bytes = _mm256_packus_epi16(words[0], words[1]);
    return _mm256_min_epu8(_mm256_max_epu8(bytes, q8->min), q8->max) ^ q8->output_flip;
}

FL_ALWAYS_INLINE __m256i add(const q8_vectors *q8, __m256i a, __m256i b) {
    __m256 steps[QUARTERS];
    FL_UNROLL
    for (int i = 0; i < QUARTERS; i++) {
        steps[i] = fl_fma(_mm256_cvtepi32_ps(widen_quarter(b, i)), q8->scales[1], q8->bias);
        steps[i] = fl_fma(_mm256_cvtepi32_ps(widen_quarter(a, i)), q8->scales[0], steps[i]);
    }
    return round_quarters(q8, steps);
}

// Eight bytes of each half, as int16 less the zero point.
FL_ALWAYS_INLINE __m256i center(__m256i bytes, bool upper, __m256i zero_point) {
    const __m256i zero = _mm256_setzero_si256();
    return _mm256_sub_epi16(
        upper ? _mm256_unpackhi_epi8(bytes, zero) : _mm256_unpacklo_epi8(bytes, zero), zero_point);
}

FL_ALWAYS_INLINE __m256i multiply(const q8_vectors *q8, __m256i a, __m256i b) {
    __m256 steps[QUARTERS];
    FL_UNROLL
    for (size_t i = 0; i < 2; i++) {
        const __m256i x = center(a, i, q8->zero_points[0]);
        const __m256i y = center(b, i, q8->zero_points[1]);
        const __m256i low = _mm256_mullo_epi16(x, y);
        const __m256i high = _mm256_mulhi_epi16(x, y);
        steps[2 * i] = _mm256_cvtepi32_ps(_mm256_unpacklo_epi16(low, high)) * q8->scales[0];
        steps[2 * i + 1] = _mm256_cvtepi32_ps(_mm256_unpackhi_epi16(low, high)) * q8->scales[0];
    }
    return round_quarters(q8, steps);
}

FL_ALWAYS_INLINE __m256i rectify(const q8_vectors *q8, __m256i a, __m256i b) {
    const fl_int32s zero_point = (fl_int32s)q8->zero_points[0] & UINT8_MAX;
    __m256 steps[QUARTERS];
    FL_UNROLL
    for (int i = 0; i < QUARTERS; i++) {
        steps[i] = _mm256_cvtepi32_ps((__m256i)((fl_int32s)widen_quarter(a, i) - zero_point)) *
                   q8->scales[1];
    }
    const __m256i zero = _mm256_packus_epi16(q8->zero_points[0], q8->zero_points[0]);
    const __m256i is_nonnegative = _mm256_cmpeq_epi8(_mm256_max_epu8(a, zero), a);
    return _mm256_blendv_epi8(multiply(q8, a, b), round_quarters(q8, steps), is_nonnegative);
}

FL_ALWAYS_INLINE __m256i combine(fl_binary_function function, const q8_vectors *q8, __m256i a,
                                 __m256i b) {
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
        return _mm256_max_epu8(a, b) ^ q8->output_flip;
    default:
        return _mm256_min_epu8(a, b) ^ q8->output_flip;
    }
}

FL_ALWAYS_INLINE void combine_rows(fl_binary_function function, bool a_repeats, bool b_repeats,
                                   fl_tile tile, const q8_vectors *q8) {
    for (size_t row = 0; row < tile.rows; row++) {
        const uint8_t *a = fl_tile_at(&tile.inputs[0], row, 0);
        const uint8_t *b = fl_tile_at(&tile.inputs[1], row, 0);
        const __m256i repeated = _mm256_set1_epi8((char)(a_repeats ? *a : *b));
        uint8_t *output = (uint8_t *)tile.output + row * tile.columns;
        size_t i = 0;
        for (; i + WIDTH <= tile.columns; i += WIDTH) {
            const __m256i x = a_repeats ? repeated : load_bytes(a + i, WIDTH);
            const __m256i y = b_repeats ? repeated : load_bytes(b + i, WIDTH);
            store_bytes(output + i, combine(function, q8, x, y), WIDTH);
        }
        if (i < tile.columns) {
            const size_t rest = tile.columns % WIDTH;
            const __m256i x = a_repeats ? repeated : load_bytes(a + i, rest);
            const __m256i y = b_repeats ? repeated : load_bytes(b + i, rest);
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

// vpshufb looks up one row of 16 entries, and gives 0 for a negative index. Counting the index
// down by 16 so picks from every row up to the right one, and as each row is stored XORed with
// the one before it, all the others cancel. The halves of the table share the countdown.
FL_ALWAYS_INLINE __m256i look_up(const __m256i rows[TABLE_ROWS], __m256i bytes) {
    __m256i index = bytes & _mm256_set1_epi8(0x7f);
    __m256i lower = _mm256_setzero_si256();
    __m256i upper = _mm256_setzero_si256();
    FL_UNROLL
    for (int row = 0; row < TABLE_ROWS / 2; row++) {
        lower ^= _mm256_shuffle_epi8(rows[row], index);
        upper ^= _mm256_shuffle_epi8(rows[row + TABLE_ROWS / 2], index);
        index = _mm256_subs_epi8(index, _mm256_set1_epi8(16));
    }
    return _mm256_blendv_epi8(lower, upper, bytes);
}

static void lookup_q8(void *to, const void *from, size_t count, const void *params) {
    const __m128i *table = params;
    __m256i rows[TABLE_ROWS];
    for (int row = 0; row < TABLE_ROWS; row++) {
        __m128i entries = _mm_loadu_si128(table + row);
        if (row % (TABLE_ROWS / 2) != 0) {
            entries ^= _mm_loadu_si128(table + row - 1);
        }
        rows[row] = _mm256_broadcastsi128_si256(entries);
    }
    uint8_t *output = to;
    const uint8_t *input = from;
    for (; count >= WIDTH; count -= WIDTH, input += WIDTH, output += WIDTH) {
        store_bytes(output, look_up(rows, load_bytes(input, WIDTH)), WIDTH);
    }
    if (count > 0) {
        store_bytes(output, look_up(rows, load_bytes(input, count)), count);
    }
}

FL_ALWAYS_INLINE __m256i quantize(const q8_vectors *q8, const float *from) {
    __m256 steps[QUARTERS];
    FL_UNROLL
    for (size_t i = 0; i < QUARTERS; i++) {
        // In this order of operands, NaN gives the bound.
        steps[i] = _mm256_min_ps(fl_load(from + i * FL_LANES) * q8->scales[0], fl_splat(UINT8_MAX));
    }
    return _mm256_permutevar8x32_epi32(round_quarters(q8, steps),
                                       _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

static void quantize_q8(void *to, const void *from, size_t count, const void *params) {
    const q8_vectors q8 = splat_params(params);
    uint8_t *output = to;
    const float *input = from;
    for (; count >= WIDTH; count -= WIDTH, input += WIDTH, output += WIDTH) {
        store_bytes(output, quantize(&q8, input), WIDTH);
    }
    if (count > 0) {
        float rest[WIDTH] = {0};
        memcpy(rest, input, count * sizeof *input);
        store_bytes(output, quantize(&q8, rest), count);
    }
}

FL_ALWAYS_INLINE __m256 scale_ints(__m256i ints, int32_t zero_point, __m256 scale) {
    return _mm256_cvtepi32_ps((__m256i)((fl_int32s)ints - zero_point)) * scale;
}

FL_ALWAYS_INLINE __m256 dequantize(const fl_q8_params *q8, const uint8_t *from, size_t count) {
    int64_t bytes = 0;
    memcpy(&bytes, from, count);
    const __m256i ints = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(bytes));
    return scale_ints(ints ^ _mm256_set1_epi32(q8->input_flip), q8->zero_points[0],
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

FL_ALWAYS_INLINE __m256i requantize(const q8_vectors *q8, int32_t zero_point, __m256i bytes) {
    __m256 steps[QUARTERS];
    FL_UNROLL
    for (int i = 0; i < QUARTERS; i++) {
        steps[i] = scale_ints(widen_quarter(bytes ^ q8->input_flip, i), zero_point, q8->scales[0]);
    }
    return round_quarters(q8, steps);
}

static void requantize_q8(void *to, const void *from, size_t count, const void *params) {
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

void fl_elementwise_init_q8_avx2(fl_elementwise_kernels *kernels) {
    kernels->lookup_q8 = lookup_q8;
    kernels->quantize_q8 = quantize_q8;
    kernels->dequantize_q8 = dequantize_q8;
    kernels->requantize_q8 = requantize_q8;
    kernels->binary_q8 = binary_q8;
}
