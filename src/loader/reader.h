// What the parts of the loader share. They read on past a fault in the FlatBuffer, where all is
// absent, and fl_load_model reports that fault in place of whatever came of it.

#ifndef FL_LOADER_READER_H
#define FL_LOADER_READER_H

#include "formats/flatbuffer.h"
#include "graph/builder.h"
#include "loader/weight_files.h"
#include "values/type_codes.h"

typedef struct fl_file_slice fl_file_slice;

typedef struct fl_reader {
    fl_module *module;
    fl_error *error;
    fl_flatbuffer file;
    fl_flat_vector buffers;
    fl_flat_vector op_codes;

    // Data in other files.
    fl_weight_files *files;
    fl_flat_vector groups;
    size_t largest_file;          // So far. It alone counts towards the budget.
    const fl_file_slice *slices;  // Sorted by id.
    size_t slice_count;
    size_t host_limit;  // On memory. While it loads, the module has a lower one.
} fl_reader;

// Raises that lower limit, for a file of this size.
static inline void fl_reader_allow_memory(fl_reader *reader, size_t file_bytes) {
    fl_memory *memory = reader->module->memory;
    memory->limit =
        fl_min_size(fl_size_add(memory->limit, fl_size_mul(file_bytes, FL_MAX_LOAD_GROWTH)),
                    reader->host_limit);
}

// Points into the file, or at a copy of a vector that is misaligned there. NULL without memory.
const void *fl_read_aligned(fl_reader *reader, fl_flat_vector vector);

fl_status fl_read_ints(fl_reader *reader, fl_flat_table table, int field, fl_ints *ints);

// Bytes that the table holds in `field`, or else that lie past the FlatBuffer, at the position in
// `position_field` and of the size in the field after that. The data is NULL if there are neither.
fl_bytes fl_read_payload(fl_flat_table table, int field, int position_field);

// Counts one pass over a payload against the budget, since many tables may share it.
void fl_reader_spend_on(fl_reader *reader, fl_bytes payload);

// The contents of one of the model's buffers.
fl_status fl_read_buffer(fl_reader *reader, uint64_t index, fl_bytes *contents);

// The same for one in another file, once the model's list of those has been indexed.
fl_status fl_index_external_buffers(fl_reader *reader, fl_flat_table model);
fl_status fl_read_external_buffer(fl_reader *reader, uint32_t id, fl_bytes *contents);

// Adds the next tensor to `graph`.
fl_status fl_read_tensor(fl_reader *reader, fl_flat_table tensor, fl_graph *graph);

// Decodes the options of a builtin node. Leaves `builtin_data` alone if the op has none.
fl_status fl_read_options(fl_reader *reader, fl_flat_table node, int32_t code, void **builtin_data);

#endif
