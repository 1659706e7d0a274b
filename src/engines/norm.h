// Layer, instance and RMS norm: (x - mean) / sqrt(variance + epsilon) * gain + bias, in float32.

#ifndef FL_ENGINES_NORM_H
#define FL_ENGINES_NORM_H

#include "base/env.h"
#include "kernels/normalize/normalize.h"
#include "values/tensor.h"

enum fl_norm_operand { FL_NORM_INPUT, FL_NORM_GAIN, FL_NORM_BIAS };

// The input is [outer, length, inner], and the statistics are taken along the length.
//
// The gain and the bias are optional. If `inner` is 1, they are [length]. Otherwise they are
// [inner] or [outer, inner].
typedef struct fl_norm_problem {
    size_t outer;
    size_t length;
    size_t inner;
    bool is_centred;  // Otherwise the mean counts as 0.
    float epsilon;
    fl_clamp clamp;
} fl_norm_problem;

// Past this, the float sums along a row would stray.
enum { FL_NORM_MOST_IN_ROW = 1 << 16 };

typedef struct fl_norm {
    fl_norm_problem problem;
    fl_normalize_kernels kernels;

    // With an inner axis, each outer item is a matrix whose rows hold one or more positions.
    size_t rows;
    size_t width;
    size_t blocks;  // Of rows.
} fl_norm;

fl_status fl_norm_plan(fl_env *env, fl_norm *norm, const fl_norm_problem *problem);

// The output may be the memory of an input with as many elements.
void fl_norm_run(fl_env *env, const fl_norm *norm, fl_tensor *const *inputs, float *output);

#endif
