#include "kernels/neon.h"
#include "kernels/reduce/reduce.h"

enum { WORDS = 8, BAND_VECTORS = 4, BAND = BAND_VECTORS * WORDS };

_Static_assert(FL_FOLD_MOST_IN_ROW / WORDS * UINT8_MAX <= UINT16_MAX, "a lane holds its share");

static void sum_row(const fl_fold_args *args) {
    const uint8_t *input = args->input;
    const size_t whole = args->length - args->length % FL_NEON_BYTES;
    uint16x8_t words = vdupq_n_u16(0);
    for (size_t i = 0; i < whole; i += FL_NEON_BYTES) {
        words = vpadalq_u8(words, vld1q_u8(input + i) ^ args->flip);
    }
    const uint32x4_t sums = vpaddlq_u16(words);
    int32_t sum = (int32_t)(sums[0] + sums[1] + sums[2] + sums[3]);
    for (size_t i = whole; i < args->length; i++) {
        sum += input[i] ^ args->flip;
    }
    *(float *)args->output = (float)(sum - (int32_t)args->length * args->offset);
}

// Sums `vectors` times 8 columns, starting at column `first`.
FL_ALWAYS_INLINE void sum_band(const fl_fold_args *args, size_t first, size_t vectors) {
    const uint8_t *input = (const uint8_t *)args->input + first;
    uint16x8_t sums[BAND_VECTORS] = {0};
    for (size_t row = 0; row < args->length; row++) {
        FL_UNROLL
        for (size_t k = 0; k < vectors; k++) {
            const uint8x8_t bytes = vld1_u8(input + row * args->stride + k * WORDS);
            sums[k] = vaddw_u8(sums[k], bytes ^ args->flip);
        }
    }
    const int16x4_t excess = vdup_n_s16((int16_t)(args->length * args->offset));
    FL_UNROLL
    for (size_t i = 0; i < 2 * vectors; i++) {
        const int32x4_t sum = vsubl_s16(fl_half_of((int16x8_t)sums[i / 2], i % 2), excess);
        vst1q_f32((float *)args->output + first + i * FL_LANES, vcvtq_f32_s32(sum));
    }
}

// The last vector overlaps the one before it.
static void sum_columns(const fl_fold_args *args) {
    const size_t columns = args->columns;
    if (columns < WORDS) {
        fl_sum_columns_q8(args);
        return;
    }
    for (size_t first = 0; first + BAND <= columns; first += BAND) {
        sum_band(args, first, BAND_VECTORS);
    }
    for (size_t first = columns - columns % BAND; first < columns; first += WORDS) {
        sum_band(args, fl_min_size(first, columns - WORDS), 1);
    }
}

void fl_reduce_init_q8_neon(fl_reduce_kernels *kernels) {
    kernels->sum_q8 = (fl_fold_kernels){sum_row, sum_columns};
}
