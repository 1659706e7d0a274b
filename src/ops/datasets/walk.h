// Goes through the elements of a dataset. Each stage hands its elements to the next as it makes
// them, so its position lives on the stack.

#ifndef FL_OPS_DATASETS_WALK_H
#define FL_OPS_DATASETS_WALK_H

#include "ops/datasets/datasets.h"
#include "ops/datasets/function.h"

// It holds a reference to each of its buffers, any of which may be NULL.
typedef struct fl_dataset {
    fl_dataset_kind kind;
    fl_buffer *source;
    fl_buffer *function;
    fl_buffer *state;     // A tuple with which a scan starts.
    fl_buffer *operands;  // A tuple of the node's other inputs.
} fl_dataset;

extern const fl_buffer_kind fl_dataset_buffer_kind;

static inline int64_t fl_dataset_number(const fl_dataset *dataset, size_t operand) {
    return fl_tensor_int(&fl_tuple(dataset->operands)->items[operand], 0);
}

// The dataset in a variant tensor, without a new reference.
fl_status fl_dataset_open(fl_error *error, const fl_tensor *variant, fl_buffer **dataset);

typedef struct fl_consumer fl_consumer;

struct fl_consumer {
    fl_status (*accept)(fl_consumer *self, fl_buffer *element);
    bool is_sated;  // It wants no more.
    fl_call *call;
    int *depth;  // Of all the walks that are under way.
};

fl_status fl_dataset_walk(fl_buffer *dataset, fl_consumer *consumer);

#endif
