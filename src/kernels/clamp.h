// The last step of every kernel that has a fused activation, in scalar form. Each vector kernel
// gives the same results as these.

#ifndef FL_KERNELS_CLAMP_H
#define FL_KERNELS_CLAMP_H

#include <math.h>

#include "base/common.h"

typedef struct fl_clamp {
    float min;
    float max;
} fl_clamp;

#define FL_NO_CLAMP ((fl_clamp){-INFINITY, INFINITY})

static inline bool fl_has_bounds(fl_clamp clamp) {
    return clamp.min > -INFINITY || clamp.max < INFINITY;
}

// NaN stays NaN.
static inline float fl_clamp_f32(float value, fl_clamp clamp) {
    value = value < clamp.min ? clamp.min : value;
    return value > clamp.max ? clamp.max : value;
}

// A quantised result. All three are in the range of its type.
typedef struct fl_quant_clamp {
    int32_t zero_point;
    int32_t min;
    int32_t max;
} fl_quant_clamp;

// Adding 1.5 * 2^23 leaves no bits for a fraction, which is quicker than a call to lrintf.
#define FL_ROUNDER 12582912.0F

// `steps` is the real result over the output's scale. It rounds to even, and NaN gives the maximum.
static inline int32_t fl_round_quantized(float steps, fl_quant_clamp clamp) {
    const float least = (float)(clamp.min - clamp.zero_point);
    const float most = (float)(clamp.max - clamp.zero_point);
    steps = steps < most ? steps : most;
    steps = steps > least ? steps : least;
    return (int32_t)((steps + FL_ROUNDER) - FL_ROUNDER) + clamp.zero_point;
}

#endif
