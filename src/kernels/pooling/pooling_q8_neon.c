// Channels go in groups of 8 or 16, and the last group of a pixel overlaps the one before it. The
// work is on uint8, and int8 has its sign bit flipped on the way in and out.

#include "kernels/neon.h"
#include "kernels/pooling/pooling.h"

enum { NARROW = 8, WIDE = 16, QUARTERS = 4 };

// A row of a window is summed in 16 bits, and up to this many taps the error of dividing in float32
// cannot change the rounded average.
enum { MOST_AVERAGED_COLUMNS = 256, MOST_AVERAGED_TAPS = 8192 };

typedef struct window {
    const uint8_t *corner;
    size_t columns;
    uint8_t flip;
} window;

FL_ALWAYS_INLINE uint8x16_t load_tap(const fl_pooling_args *args, window taps, size_t row,
                                     size_t column, size_t group) {
    const uint8_t *from = taps.corner + (row * args->width + column) * args->channels;
    const uint8x16_t bytes =
        group == WIDE ? vld1q_u8(from) : vcombine_u8(vld1_u8(from), vdup_n_u8(0));
    return bytes ^ taps.flip;
}

FL_ALWAYS_INLINE uint8x16_t maximum(const fl_pooling_args *args, window taps, size_t group) {
    uint8x16_t max = vdupq_n_u8(0);
    for (size_t row = 0; row < args->rows; row++) {
        for (size_t column = 0; column < taps.columns; column++) {
            max = vmaxq_u8(max, load_tap(args, taps, row, column, group));
        }
    }
    return max;
}

// Halves round away from zero. The extra half keeps each quotient clear of the whole numbers.
FL_ALWAYS_INLINE int32x4_t divide(int32x4_t sums, int32_t count) {
    const int32_t half = count / 2;
    const float32x4_t nudge = vdupq_n_f32((float)half + 0.5F);
    const float32x4_t reals = vcvtq_f32_s32(sums);
    const float32x4_t dividends = vaddq_f32(reals, vbslq_f32(vdupq_n_u32(INT32_MAX), nudge, reals));
    return vcvtq_s32_f32(vmulq_n_f32(dividends, 1 / (float)count));
}

FL_ALWAYS_INLINE uint8x16_t average(const fl_pooling_args *args, window taps, size_t group) {
    const int32_t count = (int32_t)(args->rows * taps.columns);
    const uint32x4_t start = vdupq_n_u32((uint32_t)(-count * taps.flip));
    uint32x4_t sums[QUARTERS] = {start, start, start, start};
    for (size_t row = 0; row < args->rows; row++) {
        uint16x8_t words[2] = {0};
        for (size_t column = 0; column < taps.columns; column++) {
            const uint8x16_t bytes = load_tap(args, taps, row, column, group);
            words[0] = vaddw_u8(words[0], vget_low_u8(bytes));
            words[1] = vaddw_u8(words[1], vget_high_u8(bytes));
        }
        FL_UNROLL
        for (size_t half = 0; half < group / NARROW; half++) {
            sums[2 * half] = vaddw_u16(sums[2 * half], vget_low_u16(words[half]));
            sums[2 * half + 1] = vaddw_u16(sums[2 * half + 1], vget_high_u16(words[half]));
        }
    }
    int8x8_t means[2] = {0};
    FL_UNROLL
    for (size_t half = 0; half < group / NARROW; half++) {
        means[half] = vmovn_s16(fl_saturate_to_words(divide((int32x4_t)sums[2 * half], count),
                                                     divide((int32x4_t)sums[2 * half + 1], count)));
    }
    return vreinterpretq_u8_s8(vcombine_s8(means[0], means[1])) ^ taps.flip;
}

FL_ALWAYS_INLINE void pool_groups(fl_pooling_args args, bool is_max, uint8_t flip, size_t group) {
    const uint8x16_t least = vdupq_n_u8((uint8_t)args.min ^ flip);
    const uint8x16_t most = vdupq_n_u8((uint8_t)args.max ^ flip);
    uint8_t *output = args.output;
    for (size_t x = 0; x < args.output_width; x++, output += args.channels) {
        const fl_pooling_span span = fl_pooling_columns(&args, x);
        const uint8_t *pixel = (const uint8_t *)args.input + fl_pooling_tap(&args, span, 0, 0);
        for (size_t next = 0; next < args.channels; next += group) {
            const size_t channel = fl_min_size(next, args.channels - group);
            const window taps = {pixel + channel, span.count, flip};
            uint8x16_t pooled = is_max ? maximum(&args, taps, group) : average(&args, taps, group);
            pooled = vminq_u8(vmaxq_u8(pooled, least), most) ^ flip;
            memcpy(output + channel, &pooled, group);
        }
    }
}

static void pool(const fl_pooling_args *args, fl_pooling_function function,
                 fl_pooling_element element) {
    const size_t columns = fl_min_size(args->window, args->width);
    const bool is_max = function == FL_POOLING_MAX;
    const bool suits =
        is_max || (columns <= MOST_AVERAGED_COLUMNS && args->rows * columns <= MOST_AVERAGED_TAPS);
    const uint8_t flip = element == FL_POOLING_S8 ? 0x80 : 0;
    if (!suits || args->channels < NARROW) {
        fl_pool_integers(args, function, element);
    } else if (args->channels < WIDE) {
        pool_groups(*args, is_max, flip, NARROW);
    } else {
        pool_groups(*args, is_max, flip, WIDE);
    }
}

static void average_s8(const fl_pooling_args *args) {
    pool(args, FL_POOLING_AVERAGE, FL_POOLING_S8);
}

static void average_u8(const fl_pooling_args *args) {
    pool(args, FL_POOLING_AVERAGE, FL_POOLING_U8);
}

static void max_s8(const fl_pooling_args *args) {
    pool(args, FL_POOLING_MAX, FL_POOLING_S8);
}

static void max_u8(const fl_pooling_args *args) {
    pool(args, FL_POOLING_MAX, FL_POOLING_U8);
}

void fl_pooling_init_q8_neon(fl_pooling_kernels *kernels) {
    kernels->rows[FL_POOLING_AVERAGE][FL_POOLING_S8] = average_s8;
    kernels->rows[FL_POOLING_AVERAGE][FL_POOLING_U8] = average_u8;
    kernels->rows[FL_POOLING_MAX][FL_POOLING_S8] = max_s8;
    kernels->rows[FL_POOLING_MAX][FL_POOLING_U8] = max_u8;
}
