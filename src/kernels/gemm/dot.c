#include "kernels/gemm/dot.h"

#include <string.h>

void fl_dot_init(fl_gemm_kernel *kernel, fl_isa isa) {
    *kernel = (fl_gemm_kernel){0};
    if (FL_USES(isa, FL_ISA_AVXVNNI)) {
        fl_dot_init_avxvnni(kernel);
    }
    if (FL_USES(isa, FL_ISA_AVX512VNNI)) {
        fl_dot_init_avx512vnni(kernel);
    }
    if (FL_USES(isa, FL_ISA_NEON)) {
        fl_dot_init_neon(kernel);
    }
    if (FL_USES(isa, FL_ISA_DOT)) {
        fl_dot_init_dot(kernel);
    }
    if (FL_USES(isa, FL_ISA_I8MM)) {
        fl_dot_init_i8mm(kernel);
    }
}

size_t fl_dot_scratch_bytes(const fl_gemm_kernel *kernel, const fl_gemm_weights *weights) {
    return fl_size_add(FL_DOT_ROW_BYTES, fl_round_up(weights->segment_length, kernel->depth_group));
}

// Each segment meets a row of ones, with the sums so far as its bias.
void fl_dot_sum_columns(const fl_gemm_kernel *kernel, const fl_gemm_weights *weights,
                        const void *panel, size_t count, int32_t *sums, void *scratch) {
    const size_t length = fl_round_up(weights->segment_length, kernel->depth_group);
    const void *ones = memset((char *)scratch + FL_DOT_ROW_BYTES, 1, length);
    fl_gemm gemm = {
        .rows = &ones,
        .row_count = 1,
        .segment_offsets = &(size_t){0},
        .segment_count = 1,
        .segment_length = length,
        .column_count = count,
        .weight_zero_point = weights->zero_point,
        .column_sums = sums,
        .bias = sums,
        .output = memset(sums, 0, kernel->columns * sizeof *sums),
        .keeps_sums = true,
        .scratch = scratch,
    };
    for (size_t segment = 0; segment < weights->segment_count; segment++) {
        gemm.panels = (const char *)panel + segment * length * kernel->columns;
        kernel->run(&gemm);
    }
}
