// The integer kernels, at the points 0, 1, -1, 2, -2 and infinity. Each transform runs down the
// columns, and then along the rows.
//
// An input grows at most 100 times, and so fits in int16. Nothing is divided until the end, where
// a result is 9 times a power of two too large. The 9 has an inverse modulo 2^32.

#include "kernels/requantize_x86.h"

typedef int16_t element;
typedef fl_sums lanes;

FL_ALWAYS_INLINE lanes multiply_add(const char *word, lanes weights, lanes sums) {
    int32_t pair;
    memcpy(&pair, word, sizeof pair);
    return sums + (lanes)_mm256_madd_epi16(_mm256_set1_epi32(pair), (__m256i)weights);
}

#include "kernels/winograd/multiply.h"

enum { SIDE = FL_WINOGRAD_SIDE, CHANNELS = 16, WIDE_TAPS = 4 };

#define INVERSE_OF_9 0x38E38E39U

typedef uint16_t shorts __attribute__((vector_size(32)));

FL_ALWAYS_INLINE shorts load_shorts(const char *from, size_t k, const fl_winograd_source source) {
    if (source == FL_WINOGRAD_INT16) {
        return (shorts)fl_load_bits((const int16_t *)from + k);
    }
    const __m128i bytes = _mm_loadu_si128((const __m128i *)(from + k));
    return (shorts)(source == FL_WINOGRAD_INT8 ? _mm256_cvtepi8_epi16(bytes)
                                               : _mm256_cvtepu8_epi16(bytes));
}

FL_ALWAYS_INLINE void spread_inputs(shorts *to, size_t step, const shorts from[SIDE]) {
    const shorts near_even = from[4] - (from[2] << 2);
    const shorts near_odd = from[3] - (from[1] << 2);
    const shorts far_even = from[4] - from[2];
    const shorts far_odd = (from[3] - from[1]) << 1;
    to[0] = ((from[0] - from[2]) << 2) + far_even;
    to[step] = near_even + near_odd;
    to[2 * step] = near_even - near_odd;
    to[3 * step] = far_even + far_odd;
    to[4 * step] = far_even - far_odd;
    to[5 * step] = from[5] - from[3] - (far_odd + far_odd);
}

FL_ALWAYS_INLINE void spread_columns(shorts *to, const fl_winograd_patch *patch, size_t k,
                                     const fl_winograd_source source) {
    ROLLED
    for (size_t x = 0; x < SIDE; x++) {
        shorts line[SIDE];
        FL_UNROLL
        for (size_t y = 0; y < SIDE; y++) {
            line[y] = load_shorts(patch->pixels[y * SIDE + x], k, source);
        }
        spread_inputs(to + x, SIDE, line);
    }
}

static void transform_input(void *to, const fl_winograd_patch *patch, size_t first, size_t depth) {
    const size_t step = depth / CHANNELS;
    for (size_t k = 0; k < depth; k += CHANNELS) {
        shorts half[FL_WINOGRAD_POINTS];
        if (patch->source == FL_WINOGRAD_INT8) {
            spread_columns(half, patch, first + k, FL_WINOGRAD_INT8);
        } else if (patch->source == FL_WINOGRAD_UINT8) {
            spread_columns(half, patch, first + k, FL_WINOGRAD_UINT8);
        } else {
            spread_columns(half, patch, first + k, FL_WINOGRAD_INT16);
        }
        shorts *points = (shorts *)to + k / CHANNELS;
        ROLLED
        for (size_t y = 0; y < SIDE; y++) {
            spread_inputs(points + y * SIDE * step, step, half + y * SIDE);
        }
        // A constant reaches this point alone.
        points[(SIDE + 1) * step] -= (uint16_t)(FL_WINOGRAD_POINTS * patch->zero_point);
    }
}

// Evaluates the taps as a polynomial. The factors of 6 spare the output transform some work.
FL_ALWAYS_INLINE void spread_taps(shorts *to, size_t step, const shorts *from, const size_t taps) {
    const shorts near_even = from[0] + from[2];
    const shorts near_odd = taps > 3 ? from[1] + from[3] : from[1];
    const shorts far_even = from[0] + (from[2] << 2);
    const shorts far_odd = (taps > 3 ? from[1] + (from[3] << 2) : from[1]) << 1;
    to[0] = from[0] * 6;
    to[step] = near_even + near_odd;
    to[2 * step] = near_even - near_odd;
    to[3 * step] = far_even + far_odd;
    to[4 * step] = far_even - far_odd;
    to[5 * step] = from[taps - 1] * 6;
}

FL_ALWAYS_INLINE void transform_window(shorts *to, const fl_winograd_window *shared, size_t depth,
                                       const size_t taps) {
    const fl_winograd_window window = *shared;
    const size_t step = fl_winograd_point_step(depth, COLUMNS, sizeof(int16_t)) / sizeof(shorts);
    for (size_t at = 0; at < depth * COLUMNS; at += CHANNELS, to++) {
        shorts half[SIDE * WIDE_TAPS];
        FL_UNROLL
        for (size_t x = 0; x < taps; x++) {
            shorts line[WIDE_TAPS];
            FL_UNROLL
            for (size_t y = 0; y < taps; y++) {
                const char *tap = window.data + (y * taps + x) * window.tap_step;
                line[y] = load_shorts(tap, at, FL_WINOGRAD_INT8) - (uint16_t)window.zero_point;
            }
            spread_taps(half + x, taps, line, taps);
        }
        ROLLED
        for (size_t y = 0; y < SIDE; y++) {
            spread_taps(to + y * SIDE * step, step, half + y * taps, taps);
        }
    }
}

static void transform_weights(void *to, const fl_winograd_window *window, size_t depth) {
    if (window->taps == WIDE_TAPS) {
        transform_window(to, window, depth, WIDE_TAPS);
    } else {
        transform_window(to, window, depth, FL_WINOGRAD_LEAST_TAPS);
    }
}

// The outputs come 24, 12, 6 and 6 times too large.
FL_ALWAYS_INLINE void gather_sums(lanes *to, const lanes *from, size_t step, const size_t outputs) {
    const lanes near_sum = from[step] + from[2 * step];
    const lanes near_difference = from[step] - from[2 * step];
    const lanes far_sum = from[3 * step] + from[4 * step];
    const lanes far_difference = from[3 * step] - from[4 * step];
    to[0] = from[0] + far_sum - (near_sum << 2);
    to[1] = far_difference - (near_difference << 1);
    to[2] = far_sum - near_sum;
    to[3] = (far_difference << 1) - near_difference;
    to[outputs - 1] += from[5 * step];
}

// The total of each pixel becomes its exact sum plus what came before.
FL_ALWAYS_INLINE void add_results(const fl_winograd_tile *tile, size_t vector, const lanes *before,
                                  size_t before_step, const size_t outputs) {
    static const int twos[FL_WINOGRAD_MOST_OUTPUTS] = {3, 2, 1, 1};
    const lanes *sums = (const lanes *)tile->sums + vector;
    lanes *totals = (lanes *)tile->totals + vector;
    lanes half[SIDE * FL_WINOGRAD_MOST_OUTPUTS];
    ROLLED
    for (size_t x = 0; x < SIDE; x++) {
        gather_sums(half + x * outputs, sums + x * VECTORS, (size_t)SIDE * VECTORS, outputs);
    }
    ROLLED
    for (size_t y = 0; y < outputs; y++) {
        const __m256i inverse = _mm256_set1_epi32((int32_t)(INVERSE_OF_9 << (3 - twos[y])));
        lanes row[FL_WINOGRAD_MOST_OUTPUTS];
        gather_sums(row, half + y, outputs, outputs);
        FL_UNROLL
        for (size_t x = 0; x < outputs; x++) {
            const size_t pixel = y * FL_WINOGRAD_MOST_OUTPUTS + x;
            const __m256i raised = _mm256_mullo_epi32((__m256i)row[x], inverse);
            totals[pixel * VECTORS] =
                before[pixel * before_step] + (lanes)_mm256_srai_epi32(raised, 3 + twos[x]);
        }
    }
}

FL_ALWAYS_INLINE void store_pixel(char *to, __m128i bytes, size_t count) {
    if (__builtin_expect(count == COLUMNS, 1)) {
        _mm_storeu_si128((__m128i *)to, bytes);
    } else {
        fl_store_bytes(to, &bytes, count, COLUMNS / 2);
    }
}

static void store_bytes(const fl_winograd_tile *tile) {
    const fl_narrowing narrowing =
        fl_narrowing_for(tile->epilogue.quant, tile->epilogue.is_unsigned);
    const __m256 scales[VECTORS] = {fl_load(tile->scales), fl_load(tile->scales + FL_LANES)};
    const size_t count = tile->column_count;
    const size_t width = tile->width;
    const size_t pixel_step = tile->pixel_step;
    for (size_t y = 0; y < tile->height; y++) {
        const __m256i *totals =
            (const __m256i *)tile->totals + y * FL_WINOGRAD_MOST_OUTPUTS * VECTORS;
        char *to = tile->output + y * tile->row_step;
        for (size_t x = 0; x < width; x += 2) {
            __m256i words[2];
            FL_UNROLL
            for (size_t i = 0; i < 2; i++, totals += VECTORS) {
                words[i] =
                    fl_narrow_to_words(_mm256_cvtepi32_ps(totals[0]) * scales[0],
                                       _mm256_cvtepi32_ps(totals[1]) * scales[1], &narrowing);
            }
            const __m256i both =
                _mm256_permutevar8x32_epi32(fl_narrow_to_bytes(words[0], words[1], &narrowing),
                                            _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
            store_pixel(to + x * pixel_step, _mm256_castsi256_si128(both), count);
            if (x + 1 < width) {
                store_pixel(to + (x + 1) * pixel_step, _mm256_extracti128_si256(both, 1), count);
            }
        }
    }
}

static void store_floats(const fl_winograd_tile *tile, size_t column) {
    const fl_floats scales = fl_load(tile->scales + column);
    const fl_floats bias = fl_load((const float *)tile->bias + column);
    const float input_scale = *tile->input_scale;
    const fl_clamp clamp = tile->epilogue.clamp;
    const size_t count = tile->column_count - column;
    const size_t width = tile->width;
    const size_t pixel_step = tile->pixel_step / sizeof(float);
    for (size_t y = 0; y < tile->height; y++) {
        const uint32_t *totals = tile->totals + y * FL_WINOGRAD_MOST_OUTPUTS * COLUMNS + column;
        float *to = (float *)(tile->output + y * tile->row_step) + column;
        for (size_t x = 0; x < width; x++) {
            const fl_floats real =
                _mm256_cvtepi32_ps(fl_load_bits(totals + x * COLUMNS)) * scales * input_scale;
            const fl_floats result = fl_clamp_floats(real + bias, clamp);
            if (count >= FL_LANES) {
                fl_store(to + x * pixel_step, result);
            } else {
                fl_store_part(to + x * pixel_step, result, count);
            }
        }
    }
}

static bool transform_output(const fl_winograd_tile *tile) {
    ROLLED
    for (size_t vector = 0; vector * FL_LANES < tile->column_count; vector++) {
        const lanes start =
            tile->input_scale
                ? (lanes){0}
                : (lanes)fl_load_bits((const int32_t *)tile->bias + vector * FL_LANES);
        const lanes *before = tile->is_first_pass ? &start : (const lanes *)tile->totals + vector;
        const size_t before_step = tile->is_first_pass ? 0 : VECTORS;
        if (tile->taps == WIDE_TAPS) {
            add_results(tile, vector, before, before_step, fl_winograd_outputs(WIDE_TAPS));
        } else {
            add_results(tile, vector, before, before_step, FL_WINOGRAD_MOST_OUTPUTS);
        }
        if (tile->is_last_pass && tile->input_scale) {
            store_floats(tile, vector * FL_LANES);
        }
    }
    if (tile->is_last_pass && !tile->input_scale) {
        store_bytes(tile);
    }
    return true;
}

void fl_winograd_init_q8_avx2(fl_winograd_kernels *kernels) {
    kernels->integers = (fl_winograd_kernel){
        transform_input, transform_weights, multiply, transform_output, WIDE_TAPS,
        CHANNELS,        COLUMNS,           2,        "winograd_q8"};
}
