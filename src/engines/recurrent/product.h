// Rows times the weights of several gates, which are packed side by side as one matrix.

#ifndef FL_ENGINES_RECURRENT_PRODUCT_H
#define FL_ENGINES_RECURRENT_PRODUCT_H

#include "base/env.h"
#include "base/scratch.h"
#include "kernels/gemm/gemm.h"
#include "kernels/stage/stage.h"
#include "values/weight_cache.h"

enum { FL_MOST_GATE_MATRICES = 4 };

// Each of the `count` matrices is [height, depth]. Any other, and a bias that is NULL, is zeros.
typedef struct fl_gate_weights {
    const fl_tensor *const *matrices;
    const fl_tensor *const *biases;  // May be NULL itself.
    size_t count;
    size_t height;
    size_t depth;
} fl_gate_weights;

typedef struct fl_product_problem {
    // FL_ARITHMETIC_Q8 gives int32 sums, and the others floats. Only the former has unsigned
    // weights: early converters labelled the signed ones of a hybrid layer uint8.
    fl_arithmetic arithmetic;
    bool symmetric_inputs;
    fl_clamp clamp;
    size_t most_rows;
} fl_product_problem;

// The left operand: a row for each batch item of each step. The strides are in elements.
typedef struct fl_step_rows {
    const void *data;
    TfLiteType type;
    int32_t zero_point;  // Of 8-bit elements.
    size_t steps;
    size_t batch;
    size_t step_stride;
    size_t item_stride;
} fl_step_rows;

// Zeroed before the first plan.
typedef struct fl_product {
    fl_product_problem problem;
    fl_gemm_kernel kernel;
    fl_stage_kernels stage;
    size_t columns;
    size_t depth;
    size_t padded_depth;
    size_t panel_bytes;
    int8_t weight_zero_point;

    // The bias comes first.
    fl_packed packed;
    size_t scales_at;
    size_t panels_at;

    // The pointers to the rows come first.
    size_t scratch_bytes;
    size_t row_scales_at;
    size_t staged_at;
    size_t workspaces_at;
    size_t workspace_bytes;
} fl_product;

// Packs constant weights. The caller reserves product->scratch_bytes for the run.
fl_status fl_product_plan(fl_env *env, fl_product *product, const fl_product_problem *problem,
                          const fl_gate_weights *weights);

// Packs the weights unless they are constant. It spoils all of env->scratch.
void fl_product_refresh(fl_env *env, fl_product *product, const fl_gate_weights *weights);

// The rows of the result are dense, and those of one step adjacent.
void fl_product_run(fl_env *env, const fl_product *product, const fl_step_rows *rows, void *result,
                    void *scratch);

void fl_product_release(fl_env *env, fl_product *product);

// Reads weights of any type as floats.
void fl_dequantize_weights(float *to, const fl_tensor *weights);

#endif
