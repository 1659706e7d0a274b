// Turning serialised tf.Example messages into tensors.

#ifndef FL_OPS_EXAMPLE_EXAMPLE_H
#define FL_OPS_EXAMPLE_EXAMPLE_H

#include "formats/example.h"
#include "graph/binding.h"
#include "values/strings.h"

typedef struct fl_parse_params {
    int32_t sparse_count;
    int32_t dense_count;  // With FL_SCALAR_KEYS.
    fl_attr_list dense_shapes;
} fl_parse_params;

// How the inputs give the names of the features.
typedef enum fl_parse_function {
    FL_KEY_VECTORS,  // Of the sparse ones, the dense ones and the ragged ones.
    FL_SCALAR_KEYS,  // And there are no ragged ones.
} fl_parse_function;

// Its function is an fl_parse_function.
extern const fl_op fl_op_parse_example;

typedef struct fl_found_feature {
    fl_feature feature;
    size_t count;
} fl_found_feature;

// One feature of every example. Its lists are well formed, and of the type of the output.
typedef struct fl_column {
    bool is_batch;  // Otherwise there is one example, and the outputs have no axis for it.
    size_t rows;
    const fl_found_feature *found;
    size_t total;  // Of the counts.
    size_t longest;
} fl_column;

// Each provides the outputs whose indices it is given.
fl_status fl_write_sparse_column(fl_call *call, const fl_column *column, int points, int values,
                                 int dense_shape);
fl_status fl_write_ragged_column(fl_call *call, const fl_column *column, int values, int splits);

// If `shape` begins with an unknown dimension, `fallback` pads. Otherwise it stands in for a
// feature that is absent, unless it is empty.
fl_status fl_write_dense_column(fl_call *call, const fl_column *column, const fl_shape *shape,
                                const fl_tensor *fallback, int values);

#endif
