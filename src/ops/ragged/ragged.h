// Ops on ragged tensors. One is a flat tensor of values, and for each ragged axis its row splits:
// where each row begins in the next level, and where the last ends.

#ifndef FL_OPS_RAGGED_RAGGED_H
#define FL_OPS_RAGGED_RAGGED_H

#include "engines/ragged.h"
#include "graph/binding.h"

// How an input divides a level into rows. A row count comes before the first row ids.
typedef enum fl_partition_kind {
    FL_ROW_SPLITS,
    FL_VALUE_ROW_IDS,
    FL_ROW_COUNT,
} fl_partition_kind;

typedef struct fl_ragged_to_dense_params {
    fl_attr_list kinds;  // Of fl_partition_kind.
} fl_ragged_to_dense_params;

typedef struct fl_bincount_params {
    bool is_binary;  // A bin only tells whether anything fell into it.
} fl_bincount_params;

// What makes a row of bins.
typedef enum fl_bincount_function {
    FL_BIN_ALL,
    FL_BIN_MATRIX_ROWS,
} fl_bincount_function;

typedef struct fl_ragged_variant_params {
    bool is_batched;       // Each row gets a variant of its own.
    int32_t inner_levels;  // The ragged rank of what each variant holds, or -1 for any.
} fl_ragged_variant_params;

extern const fl_op fl_op_ragged_range;
extern const fl_op fl_op_ragged_gather;
extern const fl_op fl_op_ragged_to_dense;
extern const fl_op fl_op_ragged_to_sparse;
extern const fl_op fl_op_ragged_to_variant;
extern const fl_op fl_op_ragged_from_variant;
extern const fl_op fl_op_ragged_to_variant_gradient;

// Its function is an fl_bincount_function.
extern const fl_op fl_op_bincount;
extern const fl_op fl_op_ragged_bincount;
extern const fl_op fl_op_sparse_bincount;

#endif
