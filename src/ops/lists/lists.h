// Ops on tensor lists and TensorArrays, in which TensorFlow's loops keep their sequences, and on
// the other containers of tensors.

#ifndef FL_OPS_LISTS_LISTS_H
#define FL_OPS_LISTS_LISTS_H

#include "graph/binding.h"

typedef struct fl_new_list_params {
    TfLiteType type;
} fl_new_list_params;

typedef struct fl_set_item_params {
    bool may_grow;
} fl_set_item_params;

typedef struct fl_stack_params {
    int32_t length;  // -1 for any.
} fl_stack_params;

typedef struct fl_list_concat_params {
    fl_shape item_shape;  // Partial. It serves where no input gives one.
} fl_list_concat_params;

typedef struct fl_tensor_array_params {
    TfLiteType type;
    fl_shape item_shape;  // Partial. For a concatenation, it lacks the first dimension.
    bool may_grow;
    bool clears_after_read;
    bool has_identical_shapes;
} fl_tensor_array_params;

typedef struct fl_optional_params {
    fl_attr_list shapes;  // Partial.
} fl_optional_params;

extern const fl_op fl_op_list_empty;
extern const fl_op fl_op_list_reserve;
extern const fl_op fl_op_list_from_tensor;
extern const fl_op fl_op_list_split;
extern const fl_op fl_op_list_scatter;
extern const fl_op fl_op_list_scatter_into;

extern const fl_op fl_op_list_set_item;
extern const fl_op fl_op_list_push;
extern const fl_op fl_op_list_push_batch;
extern const fl_op fl_op_list_resize;
extern const fl_op fl_op_list_extend;

extern const fl_op fl_op_list_length;
extern const fl_op fl_op_list_item_shape;
extern const fl_op fl_op_list_get_item;
extern const fl_op fl_op_list_pop;

extern const fl_op fl_op_list_stack;
extern const fl_op fl_op_list_gather;
extern const fl_op fl_op_list_concat;

extern const fl_op fl_op_tensor_array_new;
extern const fl_op fl_op_tensor_array_write;
extern const fl_op fl_op_tensor_array_scatter;
extern const fl_op fl_op_tensor_array_split;
extern const fl_op fl_op_tensor_array_read;
extern const fl_op fl_op_tensor_array_gather;
extern const fl_op fl_op_tensor_array_concat;
extern const fl_op fl_op_tensor_array_size;
extern const fl_op fl_op_tensor_array_close;

extern const fl_op fl_op_stack_new;
extern const fl_op fl_op_stack_push;
extern const fl_op fl_op_stack_pop;
extern const fl_op fl_op_stack_close;

// The function of these two is an fl_holding.
extern const fl_op fl_op_hold_nothing;
extern const fl_op fl_op_hold_inputs;

extern const fl_op fl_op_optional_has_value;
extern const fl_op fl_op_optional_value;
extern const fl_op fl_op_map_insert;
extern const fl_op fl_op_map_erase;
extern const fl_op fl_op_map_lookup;
extern const fl_op fl_op_map_has_key;
extern const fl_op fl_op_map_size;
extern const fl_op fl_op_map_keys;

#endif
