// Copying a tensor into another type or another quantisation.

#ifndef FL_ENGINES_ELEMENTWISE_RECODE_H
#define FL_ENGINES_ELEMENTWISE_RECODE_H

#include "engines/quantize.h"

enum { FL_TYPES_FLOAT8 = FL_TYPE(Float8E4M3FN) | FL_TYPE(Float8E5M2) };

// It must not move.
typedef struct fl_recode_plan {
    fl_map map;  // Without a kernel, the elements go through the wide types.
    fl_q8_params q8;
    bool scaled;
} fl_recode_plan;

// With `scaled`, each integer tensor stands for real values, by one scale or one for each channel.
// Without it, the rules are those of fl_convert, but a packed output always saturates. Either
// tensor may be packed, and the input may be of an 8-bit float type.
fl_status fl_plan_recode(fl_env *env, fl_recode_plan *plan, bool scaled, const fl_tensor *input,
                         const fl_tensor *output);

void fl_run_recode(fl_env *env, const fl_recode_plan *plan, const fl_tensor *input,
                   fl_tensor *output);

// A float32 tensor for `input` to be recoded into.
static inline fl_tensor fl_floats_like(const fl_tensor *input, float *data) {
    return (fl_tensor){.data = data,
                       .bytes = fl_size_mul(fl_tensor_count(input), sizeof(float)),
                       .type = kTfLiteFloat32,
                       .shape = input->shape,
                       .name = input->name};
}

#endif
