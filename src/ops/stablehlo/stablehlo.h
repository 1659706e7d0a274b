// The StableHLO ops that TFLite has kernels for. As there, they compute on stored values, whatever
// their quantisation.

#ifndef FL_OPS_STABLEHLO_STABLEHLO_H
#define FL_OPS_STABLEHLO_STABLEHLO_H

#include "engines/elementwise/binary.h"
#include "graph/op.h"
#include "kernels/reduce/reduce.h"
#include "tensorflow/lite/c/builtin_op_data.h"

enum {
    FL_TYPES_FOLDED = FL_TYPES_REAL | FL_TYPE(Bool),
    FL_STABLEHLO_MAX_RANK = TFLITE_STABLEHLO_PAD_PARAMS_MAX_DIMENSION_COUNT,
};

typedef struct fl_stablehlo_params {
    const void *options;  // The builtin's own struct, with its arrays of one item for each axis.
    int32_t body;         // As the row names it. `adapt` turns it into the next two.
    fl_fold fold;
    bool is_logical;  // The fold is over truth values.
} fl_stablehlo_params;

typedef struct fl_rng_params {
    TfLiteRngAlgorithm algorithm;
    fl_shape shape;  // Nothing but the declaration of the output gives it.
} fl_rng_params;

static inline const void *fl_stablehlo_options(const fl_call *call) {
    return ((const fl_stablehlo_params *)call->params)->options;
}

// Its `function` is an fl_fold.
extern const fl_op fl_op_stablehlo_fold;

extern const fl_op fl_op_stablehlo_and;
extern const fl_op fl_op_stablehlo_shift_left;
extern const fl_op fl_op_stablehlo_pad;
extern const fl_op fl_op_stablehlo_gather;
extern const fl_op fl_op_stablehlo_scatter;
extern const fl_op fl_op_stablehlo_reduce_window;
extern const fl_op fl_op_reduce_window;
extern const fl_op fl_op_rng_bit_generator;

// Plans to fold each element of a tensor of `shape` with one of a tensor of shape `other`.
fl_status fl_plan_pairwise_fold(fl_env *env, fl_binary_plan *plan, fl_fold fold, TfLiteType type,
                                const fl_shape *shape, const fl_shape *other);

#endif
