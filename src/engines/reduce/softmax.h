// Softmax and its logarithm, over the last axis.

#ifndef FL_ENGINES_REDUCE_SOFTMAX_H
#define FL_ENGINES_REDUCE_SOFTMAX_H

#include "engines/quantize.h"
#include "engines/reduce/softmax_q16.h"
#include "kernels/reduce/reduce.h"

// How the rows of one tensor become floats, or come from them.
typedef struct fl_softmax_side {
    fl_encoding encoding;
    fl_map_kernel *kernel;  // For 8 bits. Otherwise NULL.
    fl_q8_params q8;
} fl_softmax_side;

typedef struct fl_softmax {
    bool logarithm;
    float beta;

    // The rest is the plan.
    fl_softmax_kernel *kernel;
    fl_column_softmax_kernel *column_kernel;  // If the rows are short, and are taken in groups.
    fl_softmax_side input;
    fl_softmax_side output;
    size_t staged_floats;  // The scratch of one thread, if a row must be converted first.
    bool tabulated;
    fl_softmax_q16 tables;
} fl_softmax;

// The tensors have one shape, which is not empty. They have one float type, or both are quantised.
fl_status fl_softmax_plan(fl_env *env, fl_softmax *softmax, const fl_tensor *input,
                          const fl_tensor *output);

// The output may be the input's memory, if their elements have one size.
void fl_softmax_run(fl_env *env, const fl_softmax *softmax, const fl_tensor *input,
                    const fl_tensor *output);

#endif
