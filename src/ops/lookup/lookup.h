// Ops that look keys up.

#ifndef FL_OPS_LOOKUP_LOOKUP_H
#define FL_OPS_LOOKUP_LOOKUP_H

#include "graph/op.h"

// The function of each table op. A table follows the rules of the op that made it.
typedef enum fl_table_sort {
    FL_TABLE_FIXED,    // Filled once. A key may recur only with the same value.
    FL_TABLE_MUTABLE,  // Of a repeated key, the last value counts.
    FL_TABLE_BUILTIN,  // Filled once, and the first value counts. Handles and sizes have rank 1.
} fl_table_sort;

typedef struct fl_table_params {
    TfLiteType key_type;
    TfLiteType value_type;
    fl_string container;
    fl_string name;
    bool shares_node_name;  // Where `name` is empty.
    int32_t number;         // Names a builtin table.
} fl_table_params;

extern const fl_op fl_op_table;
extern const fl_op fl_op_table_find;
extern const fl_op fl_op_table_import;
extern const fl_op fl_op_table_insert;
extern const fl_op fl_op_table_size;
extern const fl_op fl_op_sorted_lookup;

#endif
