#include <float.h>

#include "kernels/stage/stage.h"
#include "kernels/vector.h"

// Compilers vectorise this well, given the instruction set.
static void widen(int16_t *restrict to, const uint8_t *restrict from, size_t count, uint8_t flip,
                  int16_t zero_point) {
    for (size_t i = 0; i < count; i++) {
        to[i] = (int16_t)((uint8_t)(from[i] ^ flip) - zero_point);
    }
}

enum { PAIR = 2 * FL_LANES };

// A NaN in `other` leaves `kept` as it is, and so does a zero of the other sign. NEON's own
// instructions do neither.
FL_ALWAYS_INLINE fl_floats lower(fl_floats kept, fl_floats other) {
#if defined(__ARM_NEON)
    return fl_select(other < kept, other, kept);
#else
    return fl_at_most(kept, other);
#endif
}

FL_ALWAYS_INLINE void stretch(fl_floats *least, fl_floats *most, fl_floats values) {
    *least = lower(*least, values);
#if defined(__ARM_NEON)
    *most = fl_select(values > *most, values, *most);
#else
    *most = fl_at_least(*most, values);
#endif
}

FL_ALWAYS_INLINE float least_lane(fl_floats lanes) {
#if FL_LANES == 16
    lanes = fl_splat(_mm512_reduce_min_ps(lanes));
#elif FL_LANES == 8
    lanes = fl_at_most(lanes, __builtin_shufflevector(lanes, lanes, 4, 5, 6, 7, 0, 1, 2, 3));
    lanes = fl_at_most(lanes, __builtin_shufflevector(lanes, lanes, 2, 3, 0, 1, 6, 7, 4, 5));
#else
    lanes = fl_at_most(lanes, __builtin_shufflevector(lanes, lanes, 2, 3, 0, 1));
#endif
    return lanes[0] < lanes[1] ? lanes[0] : lanes[1];
}

// The bounds of each lane.
FL_ALWAYS_INLINE void scan(const float *from, size_t count, fl_floats *lows, fl_floats *highs) {
    fl_floats least[2] = {{0}};
    fl_floats most[2] = {{0}};
    size_t i = 0;
    for (; i + PAIR <= count; i += PAIR) {
        stretch(&least[0], &most[0], fl_load(from + i));
        stretch(&least[1], &most[1], fl_load(from + i + FL_LANES));
    }
    if (i + FL_LANES <= count) {
        stretch(&least[0], &most[0], fl_load(from + i));
        i += FL_LANES;
    }
    if (i < count) {
        stretch(&least[1], &most[1], fl_load_part(from + i, count - i));
    }
    *lows = fl_at_most(least[0], least[1]);
    *highs = fl_at_least(most[0], most[1]);
}

static fl_clamp find_range(const float *from, size_t count) {
    fl_floats lows;
    fl_floats highs;
    scan(from, count, &lows, &highs);
    return (fl_clamp){least_lane(lows), -least_lane(-highs)};
}

typedef int16_t words __attribute__((vector_size(sizeof(fl_floats))));

// Each result is the low half of its lane, as the rounder leaves it. NaN gives `most`.
FL_ALWAYS_INLINE words round_steps(fl_floats steps, fl_floats least, fl_floats most) {
    return (words)(fl_at_least(lower(most, steps), least) + FL_ROUNDER);
}

FL_ALWAYS_INLINE words low_halves(words a, words b) {
#if FL_LANES == 16
    return (words)_mm512_inserti64x4(_mm512_castsi256_si512(_mm512_cvtepi32_epi16((__m512i)a)),
                                     _mm512_cvtepi32_epi16((__m512i)b), 1);
#elif FL_LANES == 8
    return __builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
#else
    return __builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14);
#endif
}

FL_ALWAYS_INLINE void round_row(int16_t *to, const float *from, size_t count, float inverse_scale,
                                fl_quant_clamp steps) {
    const fl_floats least = fl_splat((float)steps.min);
    const fl_floats most = fl_splat((float)steps.max);
    size_t i = 0;
    for (; i + PAIR <= count; i += PAIR) {
        const words result =
            low_halves(round_steps(fl_load(from + i) * inverse_scale, least, most),
                       round_steps(fl_load(from + i + FL_LANES) * inverse_scale, least, most));
        memcpy(to + i, &result, sizeof result);
    }
    for (; i < count; i += FL_LANES) {
        const size_t lanes = fl_min_size(count - i, FL_LANES);
        const words rounded =
            round_steps(fl_load_lanes(from + i, lanes) * inverse_scale, least, most);
        const words result = low_halves(rounded, rounded);
        fl_store_bytes(to + i, &result, lanes * sizeof *to, sizeof result / 2);
    }
}

static void quantize(int16_t *to, const float *from, size_t count, float inverse_scale,
                     fl_quant_clamp steps) {
    round_row(to, from, count, inverse_scale, steps);
}

// Stores the low byte of each of the first `count` lanes.
FL_ALWAYS_INLINE void store_low_bytes(uint8_t *to, words lanes, size_t count) {
#if FL_LANES == 16
    _mm_mask_storeu_epi8(to, fl_first_lanes(count), _mm512_cvtepi32_epi8((__m512i)lanes));
#else
    typedef uint8_t half_bytes __attribute__((vector_size(sizeof(words) / 2)));
    const half_bytes result = __builtin_convertvector(low_halves(lanes, lanes), half_bytes);
    fl_store_bytes(to, &result, count, FL_LANES);
#endif
}

FL_ALWAYS_INLINE void round_byte_row(uint8_t *to, const float *from, size_t count,
                                     float inverse_scale, fl_quant_clamp steps) {
    const fl_floats least = fl_splat((float)(steps.min - steps.zero_point));
    const fl_floats most = fl_splat((float)(steps.max - steps.zero_point));
    const int16_t zero_point = (int16_t)steps.zero_point;
    size_t i = 0;
    for (; i + FL_LANES <= count; i += FL_LANES) {
        const words rounded = round_steps(fl_load(from + i) * inverse_scale, least, most);
        store_low_bytes(to + i, rounded + zero_point, FL_LANES);
    }
    if (i < count) {
        const fl_floats last = fl_load_part(from + i, count - i);
        store_low_bytes(to + i, round_steps(last * inverse_scale, least, most) + zero_point,
                        count - i);
    }
}

static void quantize_bytes(uint8_t *to, const float *from, size_t count, float inverse_scale,
                           fl_quant_clamp steps) {
    round_byte_row(to, from, count, inverse_scale, steps);
}

#if FL_LANES == 16
#define EVERY_OTHER(i) (i), (i) + 2, (i) + 4, (i) + 6, (i) + 8, (i) + 10, (i) + 12, (i) + 14
#elif FL_LANES == 8
#define EVERY_OTHER(i) (i), (i) + 2, (i) + 4, (i) + 6
#else
#define EVERY_OTHER(i) (i), (i) + 2
#endif

// The least lane of each vector. Each two make one, which takes the next free place in the queue.
FL_ALWAYS_INLINE fl_floats least_lanes(fl_floats queue[FL_LANES]) {
    FL_UNROLL
    for (size_t i = 0; i < FL_LANES - 1; i++) {
        const fl_floats a = queue[2 * i % FL_LANES];
        const fl_floats b = queue[(2 * i + 1) % FL_LANES];
        queue[i] =
            fl_at_most(__builtin_shufflevector(a, b, EVERY_OTHER(0), EVERY_OTHER(FL_LANES)),
                       __builtin_shufflevector(a, b, EVERY_OTHER(1), EVERY_OTHER(FL_LANES + 1)));
    }
    return queue[FL_LANES - 2];
}

// The fl_stage_grid of some rows, with a lane for each.
typedef struct grids {
    fl_floats scales;
    fl_floats inverse_scales;
    fl_int32s least;
    fl_int32s most;
} grids;

// This is fl_stage_fit.
static void fit_lanes(grids *to, fl_floats lows, fl_floats highs, bool symmetric) {
    typedef double doubles __attribute__((vector_size(2 * sizeof(fl_floats))));
    const doubles low = __builtin_convertvector(lows, doubles);
    const doubles high =
        __builtin_convertvector(symmetric ? fl_at_least(highs, -lows) : highs, doubles);
    const doubles step = symmetric ? high / 127 : (high - low) / 255;
    to->scales = __builtin_convertvector(step, fl_floats);
    to->inverse_scales = fl_select(to->scales > 0, 1 / to->scales, fl_splat(0));
    to->least = -127 + (fl_int32s){0};
    to->most = -to->least;
    if (!symmetric) {
        const fl_int32s is_normal = (to->scales >= FLT_MIN) & (to->scales <= FLT_MAX);
        const fl_int32s least = __builtin_convertvector(low / step - 0.5, fl_int32s);
        to->least = (is_normal & least) | (~is_normal & to->least);
        to->most = to->least + 254 - is_normal;
    }
}

// Fits some of the rows, and returns how many. They must stay in the cache until they are rounded.
static size_t fit_rows(grids *to, const float *from, size_t rows, size_t length, bool symmetric) {
    enum { SHORT_ROW = 4096 / FL_LANES };
    if (rows == 1 || length > SHORT_ROW) {
        const fl_stage_grid grid = fl_stage_fit(find_range(from, length), symmetric);
        *to = (grids){{grid.scale}, {grid.inverse_scale}, {grid.steps.min}, {grid.steps.max}};
        return 1;
    }
    const size_t count = fl_min_size(rows, FL_LANES);
    fl_floats lows[FL_LANES];
    fl_floats negated_highs[FL_LANES];
    for (size_t i = 0; i < FL_LANES; i++) {
        fl_floats highs;
        scan(from + (i < count ? i * length : 0), i < count ? length : 0, &lows[i], &highs);
        negated_highs[i] = -highs;
    }
    fit_lanes(to, least_lanes(lows), -least_lanes(negated_highs), symmetric);
    return count;
}

FL_ALWAYS_INLINE fl_quant_clamp steps_of(const grids *fits, size_t row) {
    return (fl_quant_clamp){.min = fits->least[row], .max = fits->most[row]};
}

static void round_rows(int16_t *to, float *scales, const float *from, size_t rows, size_t length,
                       bool symmetric) {
    for (size_t row = 0; row < rows;) {
        grids fits;
        const size_t count = fit_rows(&fits, from, rows - row, length, symmetric);
        for (size_t i = 0; i < count; i++, row++, to += length, from += length) {
            round_row(to, from, length, fits.inverse_scales[i], steps_of(&fits, i));
            scales[row] = fits.scales[i];
        }
    }
}

static void round_byte_rows(const fl_byte_rows *to, const float *from, size_t rows, size_t length,
                            bool symmetric) {
    const fl_byte_rows target = *to;
    for (size_t row = 0; row < rows;) {
        grids fits;
        const size_t count = fit_rows(&fits, from, rows - row, length, symmetric);
        for (size_t i = 0; i < count; i++, row++, from += length) {
            const fl_quant_clamp steps = fl_stage_byte_steps(steps_of(&fits, i), target.is_signed);
            round_byte_row(target.bytes + row * length, from, length, fits.inverse_scales[i],
                           steps);
            target.scales[row] = fits.scales[i];
            target.zero_points[row] = steps.zero_point;
        }
    }
}

typedef uint8_t bytes __attribute__((vector_size(sizeof(fl_floats))));

FL_ALWAYS_INLINE void flip_vector(uint8_t *to, const uint8_t *from) {
    bytes vector;
    memcpy(&vector, from, sizeof vector);
    vector ^= 0x80;
    memcpy(to, &vector, sizeof vector);
}

// The last vector overlaps the one before it.
FL_ALWAYS_INLINE void flip_row(uint8_t *to, const uint8_t *from, size_t count) {
    if (count >= sizeof(bytes)) {
        for (size_t i = 0; i + sizeof(bytes) < count; i += sizeof(bytes)) {
            flip_vector(to + i, from + i);
        }
        flip_vector(to + count - sizeof(bytes), from + count - sizeof(bytes));
        return;
    }
#if FL_LANES == 16
    const __mmask64 mask = ((uint64_t)1 << count) - 1;
    _mm512_mask_storeu_epi8(to, mask, (__m512i)((bytes)_mm512_maskz_loadu_epi8(mask, from) ^ 0x80));
#else
    for (size_t i = 0; i < count; i++) {
        to[i] = from[i] ^ 0x80;
    }
#endif
}

static void flip_signs(uint8_t *to, const uint8_t *from, size_t count, const fl_loop *rows) {
    const fl_loop loop = *rows;
    for (size_t row = 0; row < loop.count; row++, to += loop.to_step, from += loop.from_step) {
        flip_row(to, from, count);
    }
}

void FL_VECTOR_NAME(fl_stage_init)(fl_stage_kernels *kernels) {
    *kernels = (fl_stage_kernels){widen,          find_range,      quantize,  round_rows,
                                  quantize_bytes, round_byte_rows, flip_signs};
}
