// Turning serialised tf.Example and tf.SequenceExample messages into tensors.

#ifndef FL_OPS_EXAMPLE_EXAMPLE_H
#define FL_OPS_EXAMPLE_EXAMPLE_H

#include "formats/example.h"
#include "graph/binding.h"
#include "values/strings.h"

// What a feature becomes. The inputs and the outputs are in this order.
typedef enum fl_feature_form {
    FL_SPARSE_FEATURE,
    FL_DENSE_FEATURE,
    FL_RAGGED_FEATURE,
    FL_SPARSE_SEQUENCE,
    FL_DENSE_SEQUENCE,
    FL_RAGGED_SEQUENCE,
    FL_FEATURE_FORMS,
} fl_feature_form;

// Each spelling fills some of these.
typedef struct fl_parse_params {
    int32_t counts[FL_FEATURE_FORMS];
    fl_attr_list keys[FL_FEATURE_FORMS];
    fl_attr_list dense_shapes;
    fl_attr_list step_shapes;     // Of the dense sequences.
    fl_attr_list optional_names;  // Those of them that an example may lack.
} fl_parse_params;

typedef enum fl_parse_function {
    FL_PARSE_EXAMPLE,
    FL_PARSE_EXAMPLE_V2,
    FL_PARSE_SINGLE_EXAMPLE,
    FL_PARSE_SEQUENCE,
    FL_PARSE_SEQUENCE_V2,
    FL_PARSE_SINGLE_SEQUENCE,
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
    fl_found_feature *found;
    size_t total;  // Of the counts.
    size_t longest;
} fl_column;

// Checks the lists against `type`, and counts their items.
fl_status fl_measure_column(fl_error *error, TfLiteType type, fl_column *column);

// Each provides the outputs whose indices it is given.
fl_status fl_write_sparse_column(fl_call *call, const fl_column *column, int points, int values,
                                 int dense_shape);
fl_status fl_write_splits(fl_call *call, const fl_column *column, int splits);
fl_status fl_write_ragged_column(fl_call *call, const fl_column *column, int values, int splits);

// If `shape` begins with an unknown dimension, `fallback` pads. Otherwise it stands in for a
// feature that is absent, unless it is empty.
fl_status fl_write_dense_column(fl_call *call, const fl_column *column, const fl_shape *shape,
                                const fl_tensor *fallback, int values);

// The items of all the rows. With a `fallback`, that pads each to `width`.
fl_status fl_write_column_values(fl_call *call, const fl_column *column, const fl_shape *shape,
                                 const fl_tensor *fallback, size_t width, int values);

// How one sequence of every example is to be written.
typedef struct fl_sequence_request {
    fl_feature_form form;
    int outputs[3];  // In TensorFlow's order. A dense one has its values, and its lengths or -1.
    const fl_shape *step_shape;  // Of a dense one, like the next.
    bool is_optional;
} fl_sequence_request;

fl_status fl_write_sequences(fl_call *call, fl_column *sequences,
                             const fl_sequence_request *request);

#endif
