// Tensor lists. A list is a buffer, and the elements of a variant tensor are references to it.
// Only its sole owner changes it, so it behaves as a value and can never come to contain itself.

#ifndef FL_VALUES_LIST_H
#define FL_VALUES_LIST_H

#include "values/tensor.h"

// In a partial shape, where the rank may be unknown too.
enum { FL_UNKNOWN_DIM = -1 };

// What a list promises of its items.
typedef struct fl_list_form {
    TfLiteType type;
    fl_shape shape;      // Partial.
    int64_t max_length;  // For pushes. Negative if there is none.
} fl_list_form;

typedef struct fl_list {
    fl_list_form form;
    size_t length;
    fl_tensor items[];  // One without data is unset. Several may share an owner.
} fl_list;

// Puts a list of `length` unset items in `handle`, which must be empty.
fl_status fl_list_create(fl_pool *pool, fl_buffer **handle, const fl_list_form *form, size_t length,
                         fl_list **list);

// Fails if `handle`, an element of a variant tensor, holds no list.
fl_status fl_list_open(fl_error *error, fl_buffer *handle, const fl_list **list);

// The other variants that hold tensors are stored as lists too, without a form. No op takes one
// for another.
typedef enum fl_holding {
    FL_HOLDS_LIST,
    FL_HOLDS_MAP,       // Each key and then its value, sorted by key.
    FL_HOLDS_OPTIONAL,  // The components, or none.
    FL_HOLDS_RAGGED,    // The row splits of each level, and then the values.
} fl_holding;

fl_status fl_holder_create(fl_pool *pool, fl_holding holding, fl_buffer **handle, size_t length,
                           fl_list **list);
fl_status fl_holder_open(fl_error *error, fl_holding holding, fl_buffer *handle,
                         const fl_list **list);

// Makes the list in `handle` fit to be written, and cuts or extends it to `length`. A list that is
// shared is replaced by a shallow copy. Growth takes amortised constant time for each item.
fl_status fl_list_edit(fl_buffer **handle, size_t length, fl_list **list);

// Makes `item` keep `value`, in place of what it held.
fl_status fl_item_keep(fl_pool *pool, fl_tensor *item, const fl_tensor *value);

// Makes `item` the part of `whole`, another item, that has `shape` and starts at element `first`.
fl_status fl_item_slice(fl_pool *pool, fl_tensor *item, const fl_tensor *whole, size_t first,
                        const fl_shape *shape);

// Some items, in order.
typedef struct fl_selection {
    const fl_tensor *items;
    size_t stride;
    size_t count;
    const int32_t *indices;  // NULL for the first `count`.
    const int64_t *rows;     // How many rows of a whole each item fills. NULL for one each.
} fl_selection;

static inline const fl_tensor *fl_selected(const fl_selection *selection, size_t i) {
    return &selection->items[(selection->indices ? (size_t)selection->indices[i] : i) *
                             selection->stride];
}

// Fills `whole`, which has its shape and, unless it holds strings, its memory. Unset items read as
// zeros, and the others must have been held to their part of that shape.
fl_status fl_items_join(fl_pool *pool, const fl_selection *selection, fl_tensor *whole);

// Reads a vector in which -1 is an unknown dimension, or the scalar -1 for an unknown rank.
fl_status fl_partial_shape_read(fl_error *error, const fl_tensor *tensor, fl_shape *shape);

bool fl_partial_shape_is_complete(const fl_shape *shape);

// Fails unless one shape can fit both.
fl_status fl_partial_shape_check(fl_error *error, const fl_shape *shape, const fl_shape *other);

// Checks in the same way, and adds what `other` knows to `shape`.
fl_status fl_partial_shape_merge(fl_error *error, fl_shape *shape, const fl_shape *other);

#endif
