// Pooling of NHWC images. The padding takes no part in it.

#ifndef FL_ENGINES_POOLING_H
#define FL_ENGINES_POOLING_H

#include "base/env.h"
#include "engines/band.h"
#include "kernels/pooling/pooling.h"
#include "values/tensor.h"

typedef struct fl_pooling {
    fl_pooling_function function;
    TfLiteFusedActivation activation;
    size_t images;
    size_t channels;
    fl_window vertical;  // Both are fitted to the input, and not dilated.
    fl_window horizontal;

    // The rest is the plan.
    fl_pooling_kernel *kernel;  // Without one, the elements go through the wide types.
    fl_pooling_args args;
} fl_pooling;

// The tensors have one real type, and `output` is not empty. As in TFLite, stored
// values are pooled as they are, whatever their scales.
fl_status fl_pooling_plan(fl_env *env, fl_pooling *pooling, const fl_tensor *output);

// What a kernel needs for one row of the output. The rows of all the images are one sequence.
fl_pooling_args fl_pooling_row(const fl_pooling *pooling, const fl_tensor *input,
                               const fl_tensor *output, size_t row);

// Has `pool` compute a row. Wide windows go one at a time, so that the row can be cancelled.
typedef void fl_row_pooler(const void *context, const fl_pooling_args *args);
void fl_pool_row(const fl_env *env, const fl_pooling_args *row, size_t element_size,
                 fl_row_pooler *pool, const void *context);

void fl_pooling_run(fl_env *env, const fl_pooling *pooling, const fl_tensor *input,
                    const fl_tensor *output);

void fl_pooling_run_band(const fl_env *env, const fl_pooling *pooling, TfLiteType type,
                         const fl_band *band);

#endif
