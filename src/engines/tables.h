// A lookup table as a resource.

#ifndef FL_ENGINES_TABLES_H
#define FL_ENGINES_TABLES_H

#include "values/resources.h"
#include "values/table.h"

// A table follows the rules of the op that made it.
typedef enum fl_table_sort {
    FL_TABLE_FIXED,    // Filled once. A key may recur only with the same value.
    FL_TABLE_MUTABLE,  // Of a repeated key, the last value counts.
    FL_TABLE_BUILTIN,  // Filled once, and the first value counts. Handles and sizes have rank 1.
} fl_table_sort;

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

extern const fl_resource_kind fl_table_kind;

fl_status fl_get_table(const fl_resources *resources, int64_t id, fl_table_resource **table);
fl_status fl_open_table(const fl_resources *resources, const fl_tensor *handle,
                        fl_table_resource **table);

// A fixed table is readable once it is filled.
fl_status fl_check_table_readable(fl_error *error, const fl_table_resource *table);

#endif
