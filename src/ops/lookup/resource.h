// A table as a resource, which the ops that make, read and change it share.

#ifndef FL_OPS_LOOKUP_RESOURCE_H
#define FL_OPS_LOOKUP_RESOURCE_H

#include "ops/lookup/lookup.h"
#include "values/table.h"

// What one key or one value is. The entries hold a vector as a string.
typedef struct fl_table_side {
    TfLiteType type;
    fl_shape shape;  // Of rank 0 or 1.
} fl_table_side;

typedef struct fl_table_resource {
    fl_table entries;
    fl_table_sort sort;
    fl_table_side keys;
    fl_table_side values;
    fl_table reserved;  // The keys that a dense table cannot have, each as its own value.
    bool is_filled;
} fl_table_resource;

// Of the handle in input `index`.
fl_status fl_open_table(fl_call *call, int index, fl_table_resource **table);

fl_status fl_check_table_types(fl_error *error, const fl_table_resource *table, TfLiteType key_type,
                               TfLiteType value_type);

// Makes `stored` a tensor with one element for each key or value in `tensor`, as the entries hold
// them. The caller releases it.
fl_status fl_store_side(fl_call *call, const fl_table_side *side, const fl_tensor *tensor,
                        fl_tensor *stored);

// The reverse. It provides output `index` from as many cells as `shape` has elements.
fl_status fl_give_side(fl_call *call, int index, const fl_table_side *side, fl_shape shape,
                       const void *cells);

// Replaces the entries, by the rules of the table's sort. The tensors are as it stores them.
fl_status fl_fill_table(fl_error *error, fl_table_resource *table, const fl_tensor *keys,
                        const fl_tensor *values);

#endif
