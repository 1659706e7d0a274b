#include "ops/lists/lists.h"
#include "ops/table.h"
#include "values/list.h"

static const fl_attr new_list_attrs[] = {
    {"element_dtype", FL_ATTR_TYPE, FL_PARAM(fl_new_list_params, type), .required = true},
    {0},
};

static const fl_attr set_item_attrs[] = {
    {"resize_if_index_out_of_bounds", FL_ATTR_BOOL, FL_PARAM(fl_set_item_params, may_grow)},
    {0},
};

static const fl_attr stack_attrs[] = {
    {"num_elements", FL_ATTR_INT, FL_PARAM(fl_stack_params, length), .fallback = -1},
    {0},
};

static const fl_attr concat_attrs[] = {
    {"element_shape", FL_ATTR_SHAPE, FL_PARAM(fl_list_concat_params, item_shape)},
    {0},
};

static const fl_attr array_attrs[] = {
    {"dtype", FL_ATTR_TYPE, FL_PARAM(fl_tensor_array_params, type), .required = true},
    {"element_shape", FL_ATTR_SHAPE, FL_PARAM(fl_tensor_array_params, item_shape)},
    {"dynamic_size", FL_ATTR_BOOL, FL_PARAM(fl_tensor_array_params, may_grow)},
    {"clear_after_read", FL_ATTR_BOOL, FL_PARAM(fl_tensor_array_params, clears_after_read),
     .fallback = true},
    {"identical_element_shapes", FL_ATTR_BOOL,
     FL_PARAM(fl_tensor_array_params, has_identical_shapes)},
    {0},
};

static const fl_attr array_gather_attrs[] = {
    {"element_shape", FL_ATTR_SHAPE, FL_PARAM(fl_tensor_array_params, item_shape)},
    {0},
};

static const fl_attr array_concat_attrs[] = {
    {"element_shape_except0", FL_ATTR_SHAPE, FL_PARAM(fl_tensor_array_params, item_shape)},
    {0},
};

static const fl_attr new_stack_attrs[] = {
    {"elem_type", FL_ATTR_TYPE, FL_PARAM(fl_new_list_params, type), .required = true},
    {0},
};

static const fl_attr optional_attrs[] = {
    {"output_shapes", FL_ATTR_SHAPE, FL_PARAM(fl_optional_params, shapes), .is_list = true},
    {0},
};

const fl_binding fl_list_bindings[] = {
    {FL_TENSORFLOW("EmptyTensorList", &fl_op_list_empty), .attrs = new_list_attrs},
    {FL_TENSORFLOW("TensorArrayCloseV3", &fl_op_tensor_array_close)},
    {FL_TENSORFLOW("TensorArrayConcatV3", &fl_op_tensor_array_concat), .attrs = array_concat_attrs},
    {FL_TENSORFLOW("TensorArrayGatherV3", &fl_op_tensor_array_gather), .attrs = array_gather_attrs},
    {FL_TENSORFLOW("TensorArrayReadV3", &fl_op_tensor_array_read)},
    {FL_TENSORFLOW("TensorArrayScatterV3", &fl_op_tensor_array_scatter)},
    {FL_TENSORFLOW("TensorArraySizeV3", &fl_op_tensor_array_size)},
    {FL_TENSORFLOW("TensorArraySplitV3", &fl_op_tensor_array_split)},
    {FL_TENSORFLOW("TensorArrayV3", &fl_op_tensor_array_new), .attrs = array_attrs},
    {FL_TENSORFLOW("TensorArrayWriteV3", &fl_op_tensor_array_write)},
    {FL_TENSORFLOW("TensorListConcat", &fl_op_list_concat), .attrs = concat_attrs},
    {FL_TENSORFLOW("TensorListConcatLists", &fl_op_list_extend)},
    {FL_TENSORFLOW("TensorListConcatV2", &fl_op_list_concat), .attrs = concat_attrs},
    {FL_TENSORFLOW("TensorListElementShape", &fl_op_list_item_shape)},
    {FL_TENSORFLOW("TensorListFromTensor", &fl_op_list_from_tensor)},
    {FL_TENSORFLOW("TensorListGather", &fl_op_list_gather)},
    {FL_TENSORFLOW("TensorListGetItem", &fl_op_list_get_item)},
    {FL_TENSORFLOW("TensorListLength", &fl_op_list_length)},
    {FL_TENSORFLOW("TensorListPopBack", &fl_op_list_pop)},
    {FL_TENSORFLOW("TensorListPushBack", &fl_op_list_push)},
    {FL_TENSORFLOW("TensorListPushBackBatch", &fl_op_list_push_batch)},
    {FL_TENSORFLOW("TensorListReserve", &fl_op_list_reserve), .attrs = new_list_attrs},
    {FL_TENSORFLOW("TensorListResize", &fl_op_list_resize)},
    {FL_TENSORFLOW("TensorListScatter", &fl_op_list_scatter)},
    {FL_TENSORFLOW("TensorListScatterIntoExistingList", &fl_op_list_scatter_into)},
    {FL_TENSORFLOW("TensorListScatterV2", &fl_op_list_scatter)},
    {FL_TENSORFLOW("TensorListSetItem", &fl_op_list_set_item), .attrs = set_item_attrs},
    {FL_TENSORFLOW("TensorListSplit", &fl_op_list_split)},
    {FL_TENSORFLOW("TensorListStack", &fl_op_list_stack), .attrs = stack_attrs},
    {FL_TENSORFLOW("StackV2", &fl_op_stack_new), .attrs = new_stack_attrs},
    {FL_TENSORFLOW("StackPushV2", &fl_op_stack_push)},
    {FL_TENSORFLOW("StackPopV2", &fl_op_stack_pop)},
    {FL_TENSORFLOW("StackCloseV2", &fl_op_stack_close)},
    {FL_TENSORFLOW("OptionalNone", &fl_op_hold_nothing), .function = FL_HOLDS_OPTIONAL},
    {FL_TENSORFLOW("OptionalFromValue", &fl_op_hold_inputs), .function = FL_HOLDS_OPTIONAL},
    {FL_TENSORFLOW("OptionalHasValue", &fl_op_optional_has_value)},
    {FL_TENSORFLOW("OptionalGetValue", &fl_op_optional_value), .attrs = optional_attrs},
    {FL_TENSORFLOW("EmptyTensorMap", &fl_op_hold_nothing), .function = FL_HOLDS_MAP},
    {FL_TENSORFLOW("TensorMapInsert", &fl_op_map_insert)},
    {FL_TENSORFLOW("TensorMapErase", &fl_op_map_erase)},
    {FL_TENSORFLOW("TensorMapLookup", &fl_op_map_lookup)},
    {FL_TENSORFLOW("TensorMapHasKey", &fl_op_map_has_key)},
    {FL_TENSORFLOW("TensorMapSize", &fl_op_map_size)},
    {FL_TENSORFLOW("TensorMapStackKeys", &fl_op_map_keys)},
    {0},
};
