// LevelDB's table of sorted keys and their values, in which TensorFlow keeps checkpoints.
//
// A file is data blocks, an index block that locates them, and a footer that locates the index.
// Each block ends in a checksum, and a key in it borrows a prefix from the key before.

#ifndef FL_FORMATS_SORTED_TABLE_H
#define FL_FORMATS_SORTED_TABLE_H

#include "base/memory.h"
#include "base/staged_file.h"
#include "formats/protobuf.h"

typedef struct fl_table_entry {
    fl_bytes key;
    fl_bytes value;  // Borrowed from the file.
} fl_table_entry;

typedef struct fl_sorted_table {
    fl_table_entry *entries;  // One block, with the keys. Free it with fl_free, even on failure.
    size_t count;
} fl_sorted_table;

// Whether the bytes end as a table does.
bool fl_is_sorted_table(fl_bytes file);

// Verifies the whole file.
fl_status fl_sorted_table_read(fl_memory *memory, fl_bytes file, fl_sorted_table *table);

// NULL if it has no such key.
const fl_table_entry *fl_sorted_table_find(const fl_sorted_table *table, fl_bytes key);

typedef struct fl_table_row {
    fl_proto_encoder *encode_key;
    fl_proto_encoder *encode_value;
    const void *subject;  // Of both.

    // For the writer's use.
    fl_bytes key;
    uint64_t offset;
    uint64_t size;
} fl_table_row;

// Sorts the rows, of which no two may have the same key, and writes them to an empty file.
fl_status fl_sorted_table_write(fl_memory *memory, fl_staged_file *file, fl_table_row *rows,
                                size_t count);

#endif
