#include "kernels/stage/stage.h"

static void widen(int16_t *to, const uint8_t *from, size_t count, uint8_t flip,
                  int16_t zero_point) {
    for (size_t i = 0; i < count; i++) {
        to[i] = (int16_t)((from[i] ^ flip) - zero_point);
    }
}

static fl_clamp find_range(const float *from, size_t count) {
    fl_clamp range = {0, 0};
    for (size_t i = 0; i < count; i++) {
        range.min = from[i] < range.min ? from[i] : range.min;
        range.max = from[i] > range.max ? from[i] : range.max;
    }
    return range;
}

static void quantize(int16_t *to, const float *from, size_t count, float inverse_scale,
                     fl_quant_clamp steps) {
    for (size_t i = 0; i < count; i++) {
        to[i] = (int16_t)fl_round_quantized(from[i] * inverse_scale, steps);
    }
}

// The scale of `range` in 8 bits, and the steps from its zero point that they reach.
static float fit_range(fl_clamp range, bool symmetric, fl_quant_clamp *steps) {
    const double span =
        symmetric ? 2.0 * fmaxf(-range.min, range.max) : (double)range.max - range.min;
    const float scale = (float)(span / (symmetric ? 254 : 255));
    *steps = (fl_quant_clamp){.min = -127, .max = 127};
    if (!symmetric && isnormal(scale)) {
        steps->min = (int32_t)round(range.min / (span / 255));
        steps->max = steps->min + 255;
    }
    return scale;
}

float fl_stage_dynamic(const fl_stage_kernels *kernels, int16_t *to, const float *from,
                       size_t count, bool symmetric) {
    fl_quant_clamp steps;
    const float scale = fit_range(kernels->find_range(from, count), symmetric, &steps);
    kernels->quantize(to, from, count, scale > 0 ? 1 / scale : 0, steps);
    return scale;
}

void fl_stage_init(fl_stage_kernels *kernels, fl_isa isa) {
    *kernels = (fl_stage_kernels){widen, find_range, quantize};
    if (isa & FL_ISA_V128) {
        fl_stage_init_v128(kernels);
    }
#if defined(__x86_64__)
    if (isa & FL_ISA_AVX2) {
        fl_stage_init_avx2(kernels);
    }
#endif
}
