// Lookup tables, from integers or strings to single elements. A table owns copies of its strings.

#ifndef FL_VALUES_TABLE_H
#define FL_VALUES_TABLE_H

#include "values/key_set.h"

enum {
    FL_TYPES_TABLE_KEY = FL_TYPES_INDEX | FL_TYPE(String),
    FL_TYPES_TABLE_VALUE = FL_TYPES_TABLE_KEY | FL_TYPE(Float32) | FL_TYPE(Float64) | FL_TYPE(Bool),
};

// Zero-initialised but for the first three fields. The tensors that it is given have its types.
typedef struct fl_table {
    fl_memory *memory;
    TfLiteType key_type;
    TfLiteType value_type;
    fl_key_set set;
    union fl_table_value *values;  // By the number of the key.
    size_t capacity;
} fl_table;

// What becomes of a key that the table already has.
typedef enum fl_repeated_key {
    FL_KEEP_FIRST_VALUE,
    FL_KEEP_LAST_VALUE,
    FL_REFUSE_OTHER_VALUE,
} fl_repeated_key;

// Takes a value for each key, in amortised constant time. A failure may leave some of them in.
fl_status fl_table_insert(fl_table *table, const fl_tensor *keys, const fl_tensor *values,
                          fl_repeated_key rule);

// Writes the value of each key to `cells`, a string as an fl_string that borrows. Key i, if it is
// absent, gets element i * `default_step` of `defaults`.
void fl_table_find(const fl_table *table, const fl_tensor *keys, const fl_tensor *defaults,
                   size_t default_step, void *cells);

bool fl_table_has(const fl_table *table, const fl_tensor *keys, size_t index);

// For a table from strings to int64. Gives `absent` if it lacks the key.
int64_t fl_table_find_number(const fl_table *table, fl_string key, int64_t absent);

// Keys that it lacks are no error. The second removes those of another table.
void fl_table_remove(fl_table *table, const fl_tensor *keys);
void fl_table_subtract(fl_table *table, const fl_table *other);

// Writes all the keys, or all the values, as fl_table_find writes cells.
void fl_table_list_keys(const fl_table *table, void *cells);
void fl_table_list_values(const fl_table *table, void *cells);

// Removes every entry, and frees all memory.
void fl_table_clear(fl_table *table);

#endif
