#include "kernels/gemm/sifted.h"

#include <string.h>

#include "harness.h"

enum { TRIALS = 600, MOST_ROWS = 120, MOST_SEGMENTS = 3 };

// Within a random spread of `centre`, but for a random share of them.
static uint8_t *random_around(size_t count, int centre, uint8_t flip) {
    uint8_t *bytes = random_bytes(count);
    const int spread = random_int(0, 128);
    const int one_in = 1 << random_int(0, 8);
    for (size_t i = 0; i < count; i++) {
        if (random_int(1, one_in) > 1) {
            const int value = centre + random_int(-spread, spread);
            bytes[i] = (uint8_t)((value < 0 ? 0 : value > 255 ? 255 : value) ^ flip);
        }
    }
    return bytes;
}

static int32_t exact_sum(const fl_gemm *gemm, const fl_sieve *sieve, const int8_t *weights,
                         size_t row) {
    int32_t sum = 0;
    for (size_t segment = 0; segment < fl_min_size(gemm->segment_count, MOST_SEGMENTS); segment++) {
        const uint8_t *left = (const uint8_t *)gemm->rows[row] + gemm->segment_offsets[segment];
        for (size_t k = 0; k < gemm->segment_length; k++) {
            sum += ((left[k] ^ sieve->flip) - sieve->zero_point) *
                   (*weights++ - gemm->weight_zero_point);
        }
    }
    return sum;
}

static void *pack(const fl_gemm_kernel *kernel, const fl_gemm *gemm, const int8_t *weights) {
    const size_t depth = gemm->segment_count * gemm->segment_length;
    const fl_gemm_weights source = {
        weights, 1, depth, 1, 1, depth, .zero_point = (int8_t)gemm->weight_zero_point};
    const size_t bytes = fl_gemm_panel_bytes(kernel, &source);
    char *panels = guarded(fl_divide_up(gemm->column_count, kernel->columns) * bytes);
    char *panel = panels;
    for (size_t first = 0; first < gemm->column_count; first += kernel->columns, panel += bytes) {
        fl_gemm_pack_panel(kernel, &source, first,
                           fl_min_size(kernel->columns, gemm->column_count - first), panel);
    }
    return panels;
}

// Eight bits hide small errors. So each column's bias cancels the sum of one row, and half of the
// scales are 1.
static void check_product(const fl_sifter *sifter, fl_gemm gemm, fl_sieve sieve) {
    const size_t columns = gemm.column_count;
    const size_t depth = gemm.segment_count * gemm.segment_length;
    const int8_t *weights = (int8_t *)random_around(columns * depth, 128, 0x80);
    const size_t padded = fl_round_up(columns, sifter->kernel.columns);
    uint32_t *bias = guarded(padded * sizeof *bias);
    float *scales = random_floats(padded, 0, 0.002F, random_int(0, 7) == 0);
    const size_t results = (gemm.row_count - 1) * gemm.output_stride + columns;
    uint8_t *want = guarded(results);
    for (size_t column = 0; column < columns; column++) {
        const int8_t *own = weights + column * depth;
        bias[column] = (uint32_t)-exact_sum(&gemm, &sieve, own, random_size(0, gemm.row_count - 1));
        scales[column] = random_int(0, 1) ? 1 : scales[column];
        for (size_t row = 0; row < gemm.row_count; row++) {
            want[row * gemm.output_stride + column] =
                fl_requantize_q8((uint32_t)exact_sum(&gemm, &sieve, own, row) + bias[column],
                                 scales[column], &gemm.epilogue);
        }
    }
    gemm.panels = pack(&sifter->kernel, &gemm, weights);
    gemm.bias = bias;
    gemm.scales = scales;
    gemm.output = guarded(results);
    gemm.scratch = guarded(sifter->scratch_bytes(gemm.row_count, fl_sifted_depth(&gemm)));
    sieve.limits = guarded(fl_sieve_bytes(depth));
    sifter->arrange(&gemm, &sieve);
    sifter->sift(&gemm, &sieve);
    sifter->kernel.run(&gemm);
    expect_same_bytes(gemm.output, want, results);
}

void check_sifted(fl_isa isa) {
    fl_sifter sifter;
    fl_sifter_init(&sifter, isa);
    for (int trial = 0; trial < TRIALS && sifter.sift; trial++) {
        const fl_sieve sieve = {
            .flip = (uint8_t)(0x80 * random_int(0, 1)),
            .zero_point = (uint8_t)(random_int(0, 1) * random_int(0, 255)),
            .is_dense = random_int(0, 1),
        };
        const size_t row_count = random_size(1, random_int(0, 7) ? 14 : MOST_ROWS);
        const size_t columns = random_size(1, 70);
        const size_t segments = sieve.is_dense ? 1 : random_size(1, MOST_SEGMENTS);
        const size_t length = sieve.is_dense ? FL_SIFTED_GROUP * random_size(1, 12)
                                             : random_size(FL_SIFTED_GROUP, 70);
        begin_trial("sifted: %zu rows, %zu columns, %zu segments of %zu", row_count, columns,
                    segments, length);
        const size_t offsets[MOST_SEGMENTS] = {0, 5, 10};
        const size_t step = sieve.is_dense ? length : 3;
        const uint8_t *left = random_around((row_count - 1) * step + offsets[segments - 1] + length,
                                            sieve.zero_point, sieve.flip);
        const void *rows[MOST_ROWS];
        for (size_t i = 0; i < row_count; i++) {
            rows[i] = left + i * step;
        }
        const fl_gemm gemm = {
            .rows = rows,
            .row_count = row_count,
            .segment_offsets = offsets,
            .segment_count = segments,
            .segment_length = length,
            .column_count = columns,
            .weight_zero_point = random_int(0, 1) * random_int(-128, 127),
            .output_stride = columns + random_size(0, 2),
            .epilogue = random_epilogue(),
        };
        check_product(&sifter, gemm, sieve);
    }
}
