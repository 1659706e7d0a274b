// Kernels that put activations into the form in which the GEMM multiplies them.

#ifndef FL_KERNELS_STAGE_STAGE_H
#define FL_KERNELS_STAGE_STAGE_H

#include "base/cpu.h"
#include "kernels/clamp.h"

typedef struct fl_stage_kernels {
    // (from ^ flip) - zero_point, with `from` read as uint8.
    void (*widen)(int16_t *to, const uint8_t *from, size_t count, uint8_t flip, int16_t zero_point);
    // The least range that holds 0 and every value but NaN.
    fl_clamp (*find_range)(const float *from, size_t count);
    // from * inverse_scale, rounded and clamped. `steps` has a zero point of 0.
    void (*quantize)(int16_t *to, const float *from, size_t count, float inverse_scale,
                     fl_quant_clamp steps);
} fl_stage_kernels;

void fl_stage_init(fl_stage_kernels *kernels, fl_isa isa);
void fl_stage_init_v128(fl_stage_kernels *kernels);
void fl_stage_init_avx2(fl_stage_kernels *kernels);

// Quantises floats to 8 bits over their own range, less the zero point. Returns the scale.
float fl_stage_dynamic(const fl_stage_kernels *kernels, int16_t *to, const float *from,
                       size_t count, bool symmetric);

#endif
