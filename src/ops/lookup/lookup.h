// Ops that look keys up.

#ifndef FL_OPS_LOOKUP_LOOKUP_H
#define FL_OPS_LOOKUP_LOOKUP_H

#include "engines/tables.h"
#include "graph/op.h"

typedef struct fl_table_params {
    TfLiteType key_type;
    TfLiteType value_type;
    fl_string container;
    fl_string name;
    bool shares_node_name;  // Where `name` is empty.
    int32_t number;         // Names a builtin table.
    fl_shape value_shape;   // Of a vector. Otherwise the values are scalars.
} fl_table_params;

typedef struct fl_table_find_params {
    int32_t declared_rank;  // Of the output.
} fl_table_find_params;

typedef struct fl_text_table_params {
    // Of the keys and the values: a field, -1 for the number of the line, or -2 for all of it.
    int32_t sources[2];
    int64_t most_lines;  // Or -1.
    int64_t offset;      // The number of the first line.
    fl_string delimiter;
} fl_text_table_params;

// The function of each op on a table is an fl_table_sort.
extern const fl_op fl_op_table;
extern const fl_op fl_op_table_find;
extern const fl_op fl_op_table_import;
extern const fl_op fl_op_table_insert;
extern const fl_op fl_op_table_remove;
extern const fl_op fl_op_table_export;
extern const fl_op fl_op_table_from_file;
extern const fl_op fl_op_table_size;
extern const fl_op fl_op_sorted_lookup;

#endif
