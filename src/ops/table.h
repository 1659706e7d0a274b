// The op table: every spelling that flexlite can run.

#ifndef FL_OPS_TABLE_H
#define FL_OPS_TABLE_H

#include "graph/binding.h"

// Each family's rows, ended by one without an op.
extern const fl_binding fl_array_bindings[];
extern const fl_binding fl_control_bindings[];
extern const fl_binding fl_conv_bindings[];
extern const fl_binding fl_ctc_bindings[];
extern const fl_binding fl_dataset_bindings[];
extern const fl_binding fl_detection_bindings[];
extern const fl_binding fl_example_bindings[];
extern const fl_binding fl_image_bindings[];
extern const fl_binding fl_index_bindings[];
extern const fl_binding fl_io_bindings[];
extern const fl_binding fl_language_bindings[];
extern const fl_binding fl_linalg_bindings[];
extern const fl_binding fl_list_bindings[];
extern const fl_binding fl_lookup_bindings[];
extern const fl_binding fl_math_bindings[];
extern const fl_binding fl_nn_bindings[];
extern const fl_binding fl_order_bindings[];
extern const fl_binding fl_quantized_bindings[];
extern const fl_binding fl_ragged_bindings[];
extern const fl_binding fl_random_bindings[];
extern const fl_binding fl_recurrent_bindings[];
extern const fl_binding fl_reduce_bindings[];
extern const fl_binding fl_signal_bindings[];
extern const fl_binding fl_sparse_bindings[];
extern const fl_binding fl_stablehlo_bindings[];
extern const fl_binding fl_state_bindings[];
extern const fl_binding fl_text_bindings[];
extern const fl_binding fl_tokenize_bindings[];

typedef struct fl_family {
    const char *title;
    const fl_binding *rows;
} fl_family;

// Ended by one without rows. docs/ops.md is made from these.
extern const fl_family fl_families[];

// The TensorFlow op that a custom op's name stands for, or NULL if it is no Flex name.
const char *fl_flex_op_name(const char *custom_name);

// The same, or else the custom op's own name: the converter's allow_custom_ops leaves a TensorFlow
// op under its bare name. NULL for a builtin.
const char *fl_tensorflow_op_name(const TfLiteRegistration *registration);

// The row for a builtin code or a TensorFlow name, whatever its version; NULL if there is none.
const fl_binding *fl_find_binding(const TfLiteRegistration *registration);

#endif
