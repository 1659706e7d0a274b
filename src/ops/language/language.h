// The custom ops of language models. As composites, the same names run their decompositions.

#ifndef FL_OPS_LANGUAGE_LANGUAGE_H
#define FL_OPS_LANGUAGE_LANGUAGE_H

#include "graph/op.h"
#include "kernels/gemm/gemm.h"

typedef struct fl_attention_params {
    float scale;      // 0 stands for the inverse root of the size of a head.
    float logit_cap;  // 0 for none.
} fl_attention_params;

typedef struct fl_cache_params {
    int32_t capacity;
    int32_t layer;
} fl_cache_params;

typedef enum fl_expert_weights {
    FL_EXPERTS_FLOAT32,
    FL_EXPERTS_INT8,
    FL_EXPERTS_INT4,
} fl_expert_weights;

typedef struct fl_experts_params {
    int32_t experts;
    int32_t routes;  // For each token.
    int32_t width;
    int32_t hidden_width;
    fl_expert_weights weights;
    int32_t gelu_by_tanh;
} fl_experts_params;

extern const fl_op fl_op_attention;
extern const fl_op fl_op_fused_attention;  // Its parameters are an fl_attention_problem.
extern const fl_op fl_op_update_cache;
extern const fl_op fl_op_update_external_cache;
extern const fl_op fl_op_experts;

static inline fl_gemm_kernel fl_float_gemm(const fl_env *env) {
    fl_gemm_kernels kernels;
    fl_gemm_init(&kernels, env->isa);
    return kernels.by_arithmetic[FL_ARITHMETIC_F32];
}

// The product of rows of `depth` floats with panels, as a dense matrix of `columns` columns.
// `zeros` has one for each column of the panels.
static inline fl_gemm fl_float_product(const void *const *rows, size_t row_count, size_t depth,
                                       const float *panels, size_t columns, const float *zeros,
                                       float *output) {
    static const size_t start = 0;
    return (fl_gemm){
        .rows = rows,
        .row_count = row_count,
        .segment_offsets = &start,
        .segment_count = 1,
        .segment_length = depth,
        .panels = panels,
        .column_count = columns,
        .bias = zeros,
        .output = output,
        .output_stride = columns,
        .epilogue = {.clamp = FL_NO_CLAMP},
    };
}

#endif
