// What the ops that make, read and change a table share.

#ifndef FL_OPS_LOOKUP_RESOURCE_H
#define FL_OPS_LOOKUP_RESOURCE_H

#include "ops/lookup/lookup.h"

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
