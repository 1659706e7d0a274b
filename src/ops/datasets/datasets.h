// tf.data pipelines. A dataset is a variant that says how to make its elements, and nothing is
// computed until a reduction walks it.

#ifndef FL_OPS_DATASETS_DATASETS_H
#define FL_OPS_DATASETS_DATASETS_H

#include "graph/binding.h"

typedef struct fl_dataset_params {
    fl_callee *function;
    fl_attr_list state_types;  // Of a scan.
} fl_dataset_params;

// The function of each op that makes a dataset.
typedef enum fl_dataset_kind {
    // fl_op_dataset_of_tensors
    FL_DATASET_SLICES,
    FL_DATASET_SINGLE,
    // fl_op_dataset_range
    FL_DATASET_RANGE,
    // fl_op_dataset_apply
    FL_DATASET_MAP,
    FL_DATASET_SCAN,
    FL_DATASET_FLAT_MAP,
    FL_DATASET_FILTER,
    FL_DATASET_TAKE_WHILE,
    // fl_op_dataset_count
    FL_DATASET_TAKE,
    FL_DATASET_SKIP,
    FL_DATASET_REPEAT,
    FL_DATASET_BATCH,
    // fl_op_dataset_chain
    FL_DATASET_CHAIN,
} fl_dataset_kind;

extern const fl_op fl_op_dataset_of_tensors;
extern const fl_op fl_op_dataset_range;
extern const fl_op fl_op_dataset_apply;
extern const fl_op fl_op_dataset_parallel_map;
extern const fl_op fl_op_dataset_count;
extern const fl_op fl_op_dataset_chain;
extern const fl_op fl_op_dataset_unchanged;
extern const fl_op fl_op_dataset_reduce;

#endif
