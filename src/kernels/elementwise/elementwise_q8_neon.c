// The 8-bit kernels for NEON, on 16 elements at a time.

#include "kernels/elementwise/elementwise.h"
#include "kernels/neon.h"

enum { WIDTH = FL_NEON_BYTES, QUARTERS = 4 };

typedef struct q8_lanes {
    uint8x16_t input_flip;
    uint8x16_t output_flip;
    uint8x16_t zero_points[2];
    float32x4_t scales[2];
    float32x4_t bias;
    fl_narrowing narrowing;
} q8_lanes;

FL_ALWAYS_INLINE q8_lanes spread(const fl_q8_params *params) {
    q8_lanes q8 = {
        .input_flip = vdupq_n_u8(params->input_flip),
        .output_flip = vdupq_n_u8(params->output_flip),
        .bias = vdupq_n_f32(fl_q8_sum_bias(params)),
        .narrowing = fl_narrowing_for(params->output, true),
    };
    q8.narrowing.flip ^= q8.output_flip;
    FL_UNROLL
    for (size_t i = 0; i < 2; i++) {
        q8.zero_points[i] = vdupq_n_u8((uint8_t)params->zero_points[i]);
        q8.scales[i] = vdupq_n_f32(params->scales[i]);
    }
    return q8;
}

// Four of the bytes, less their zero point.
FL_ALWAYS_INLINE int16x4_t center(uint8x16_t bytes, uint8x16_t zero_point, size_t quarter) {
    const uint16x8_t words =
        vsubl_u8(fl_half_of_bytes(bytes, quarter / 2), fl_half_of_bytes(zero_point, quarter / 2));
    return fl_half_of(vreinterpretq_s16_u16(words), quarter % 2);
}

FL_ALWAYS_INLINE float32x4_t as_floats(uint8x16_t bytes, size_t quarter) {
    const int16x8_t words = vreinterpretq_s16_u16(vmovl_u8(fl_half_of_bytes(bytes, quarter / 2)));
    return vcvtq_f32_s32(vmovl_s16(fl_half_of(words, quarter % 2)));
}

FL_ALWAYS_INLINE float32x4_t steps_of(fl_binary_function function, const q8_lanes *q8, uint8x16_t a,
                                      uint8x16_t b, size_t quarter) {
    if (function == FL_BINARY_ADD) {
        return fl_fma(as_floats(a, quarter), q8->scales[0],
                      fl_fma(as_floats(b, quarter), q8->scales[1], q8->bias));
    }
    const int16x4_t x = center(a, q8->zero_points[0], quarter);
    const float32x4_t product =
        fl_scale_sums(vmull_s16(x, center(b, q8->zero_points[1], quarter)), q8->scales[0]);
    if (function == FL_BINARY_MUL) {
        return product;
    }
    const int32x4_t wide = vmovl_s16(x);
    return vbslq_f32(vcltq_s32(wide, vdupq_n_s32(0)), product, fl_scale_sums(wide, q8->scales[1]));
}

FL_ALWAYS_INLINE uint8x16_t combine(fl_binary_function function, const q8_lanes *q8, uint8x16_t a,
                                    uint8x16_t b) {
    if (function == FL_BINARY_MAXIMUM || function == FL_BINARY_MINIMUM) {
        return (function == FL_BINARY_MAXIMUM ? vmaxq_u8(a, b) : vminq_u8(a, b)) ^ q8->output_flip;
    }
    float32x4_t steps[QUARTERS];
    FL_UNROLL
    for (size_t i = 0; i < QUARTERS; i++) {
        steps[i] = steps_of(function, q8, a, b, i);
    }
    return fl_narrow_steps(steps, &q8->narrowing);
}

FL_ALWAYS_INLINE uint8x16_t load_input(const uint8_t *row, size_t step, size_t at, size_t count) {
    return step ? fl_load_some(row + at, count) : vld1q_dup_u8(row);
}

FL_ALWAYS_INLINE void combine_tile(fl_binary_function function, fl_tile tile, const q8_lanes *q8) {
    uint8_t *output = tile.output;
    for (size_t row = 0; row < tile.rows; row++, output += tile.columns) {
        const uint8_t *a = fl_tile_at(&tile.inputs[0], row, 0);
        const uint8_t *b = fl_tile_at(&tile.inputs[1], row, 0);
        for (size_t i = 0; i < tile.columns; i += WIDTH) {
            const size_t rest = tile.columns - i;
            const uint8x16_t x = load_input(a, tile.inputs[0].step, i, rest) ^ q8->input_flip;
            const uint8x16_t y = load_input(b, tile.inputs[1].step, i, rest) ^ q8->input_flip;
            fl_store_some(output + i, combine(function, q8, x, y), rest);
        }
    }
}

static void binary_q8(const fl_tile *tile, const void *params) {
    const q8_lanes q8 = spread(params);
    const fl_binary_function function = ((const fl_q8_params *)params)->function;
    if (function == FL_BINARY_ADD) {
        combine_tile(FL_BINARY_ADD, *tile, &q8);
    } else if (function == FL_BINARY_MUL) {
        combine_tile(FL_BINARY_MUL, *tile, &q8);
    } else if (function == FL_BINARY_PRELU) {
        combine_tile(FL_BINARY_PRELU, *tile, &q8);
    } else if (function == FL_BINARY_MAXIMUM) {
        combine_tile(FL_BINARY_MAXIMUM, *tile, &q8);
    } else {
        combine_tile(FL_BINARY_MINIMUM, *tile, &q8);
    }
}

#if defined(__aarch64__)

// An instruction looks in 64 entries, and gives 0 for an index beyond them.
static void lookup_q8(void *to, const void *from, size_t count, const void *params) {
    enum { ENTRIES = FL_Q8_VALUES / QUARTERS };
    uint8x16x4_t tables[QUARTERS];
    FL_UNROLL
    for (size_t i = 0; i < QUARTERS; i++) {
        tables[i] = vld1q_u8_x4((const uint8_t *)params + i * ENTRIES);
    }
    for (size_t at = 0; at < count; at += WIDTH) {
        const uint8x16_t bytes = fl_load_some((const uint8_t *)from + at, count - at);
        uint8x16_t found = vdupq_n_u8(0);
        FL_UNROLL
        for (size_t i = 0; i < QUARTERS; i++) {
            found |= vqtbl4q_u8(tables[i], bytes ^ vdupq_n_u8((uint8_t)(i * ENTRIES)));
        }
        fl_store_some((uint8_t *)to + at, found, count - at);
    }
}

#endif

// NaN of either sign gives the maximum.
static void quantize_q8(void *to, const void *from, size_t count, const void *params) {
    const q8_lanes q8 = spread(params);
    const float32x4_t most = vdupq_n_f32(UINT8_MAX);
    float tail[WIDTH] = {0};
    const size_t whole = count - count % WIDTH;
    fl_store_bytes(tail, (const float *)from + whole, (count - whole) * sizeof(float), sizeof tail);
    for (size_t at = 0; at < count; at += WIDTH) {
        const float *input = at < whole ? (const float *)from + at : tail;
        float32x4_t steps[QUARTERS];
        FL_UNROLL
        for (size_t i = 0; i < QUARTERS; i++) {
            const float32x4_t scaled = vmulq_f32(vld1q_f32(input + i * FL_LANES), q8.scales[0]);
            steps[i] = vbslq_f32(vcltq_f32(scaled, most), scaled, most);
        }
        fl_store_some((uint8_t *)to + at, fl_narrow_steps(steps, &q8.narrowing), count - at);
    }
}

FL_ALWAYS_INLINE void scale_bytes(float32x4_t steps[QUARTERS], const q8_lanes *q8,
                                  const uint8_t *from, size_t count) {
    const uint8x16_t bytes = fl_load_some(from, count) ^ q8->input_flip;
    FL_UNROLL
    for (size_t i = 0; i < QUARTERS; i++) {
        steps[i] = fl_scale_sums(vmovl_s16(center(bytes, q8->zero_points[0], i)), q8->scales[0]);
    }
}

static void dequantize_q8(void *to, const void *from, size_t count, const void *params) {
    const q8_lanes q8 = spread(params);
    float tail[WIDTH] = {0};
    const size_t whole = count - count % WIDTH;
    for (size_t at = 0; at < count; at += WIDTH) {
        float *output = at < whole ? (float *)to + at : tail;
        float32x4_t reals[QUARTERS];
        scale_bytes(reals, &q8, (const uint8_t *)from + at, count - at);
        FL_UNROLL
        for (size_t i = 0; i < QUARTERS; i++) {
            vst1q_f32(output + i * FL_LANES, reals[i]);
        }
    }
    fl_store_bytes((float *)to + whole, tail, (count - whole) * sizeof(float), sizeof tail);
}

static void requantize_q8(void *to, const void *from, size_t count, const void *params) {
    const q8_lanes q8 = spread(params);
    for (size_t at = 0; at < count; at += WIDTH) {
        float32x4_t steps[QUARTERS];
        scale_bytes(steps, &q8, (const uint8_t *)from + at, count - at);
        fl_store_some((uint8_t *)to + at, fl_narrow_steps(steps, &q8.narrowing), count - at);
    }
}

void fl_elementwise_init_q8_neon(fl_elementwise_kernels *kernels) {
#if defined(__aarch64__)
    kernels->lookup_q8 = lookup_q8;
#endif
    kernels->binary_q8 = binary_q8;
    kernels->quantize_q8 = quantize_q8;
    kernels->dequantize_q8 = dequantize_q8;
    kernels->requantize_q8 = requantize_q8;
}
