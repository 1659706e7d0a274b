// What the list ops share. The list that one reads is its input 0, and the list that it makes
// is its output 0.

#ifndef FL_OPS_LISTS_HANDLES_H
#define FL_OPS_LISTS_HANDLES_H

#include "ops/lists/lists.h"
#include "values/list.h"

#define FL_LIST_OPERAND \
    { "list", FL_TYPE(Variant), 0, FL_RANK(0) }
#define FL_ROWS_OPERAND \
    { "tensor", FL_TYPES_MOVABLE, 0, FL_RANK_AT_LEAST(1) }
#define FL_ITEM_SHAPE_OPERAND(flags) \
    { "element_shape", FL_TYPES_INDEX, (flags), FL_RANK(0) | FL_RANK(1) }

static inline fl_buffer **fl_handles(const fl_tensor *variants) {
    return variants->data;
}

// Opens a list whose items must have this type.
fl_status fl_open_list_of(fl_error *error, fl_buffer *handle, TfLiteType type,
                          const fl_list **list);

// The same for input 0.
fl_status fl_call_list(fl_call *call, TfLiteType type, const fl_list **list);

// Moves the handles of input 0 to output 0, where they may be replaced. Any other input that is
// a variant may be the same tensor, so it must have been retained before.
fl_status fl_call_take_handles(fl_call *call);

// Takes the list of input 0 in that way, and edits it to have `length` items.
fl_status fl_call_edit_list(fl_call *call, size_t length, fl_list **list);

// Runs `use` while input `index` is kept as an item, which it may slice or move away.
fl_status fl_call_with_item(fl_call *call, int index, fl_status (*use)(fl_call *, fl_tensor *));

// What the list and the operand `item_shape` together know of the shape of the items.
fl_status fl_known_item_shape(fl_error *error, const fl_list *list, const fl_tensor *item_shape,
                              fl_shape *shape);

// Fails unless zeros of this partial shape can stand for unset items.
fl_status fl_check_item_shape_complete(fl_error *error, const fl_shape *shape);

fl_status fl_check_item_index(fl_error *error, int64_t index, size_t length);

// The value of an operand that counts items.
fl_status fl_read_list_length(fl_error *error, const fl_tensor *tensor, size_t *length);

// The length of the shortest list that has a place for each row.
fl_status fl_scattered_length(fl_call *call, const fl_tensor *rows, const fl_tensor *indices,
                              size_t *length);

// Fails unless `lengths` cut `total` rows into pieces.
fl_status fl_check_split_lengths(fl_call *call, const fl_tensor *lengths, int32_t total);

// Provides output 0, with fl_items_join.
fl_status fl_call_join(fl_call *call, const fl_selection *items, const fl_shape *shape);

static inline fl_shape fl_row_shape(const fl_tensor *tensor) {
    fl_shape shape = tensor->shape;
    fl_shape_remove(&shape, 0);
    return shape;
}

#endif
