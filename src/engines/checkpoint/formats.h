// What the two formats and the code that they share offer each other.

#ifndef FL_ENGINES_CHECKPOINT_FORMATS_H
#define FL_ENGINES_CHECKPOINT_FORMATS_H

#include "base/file.h"
#include "engines/checkpoint/checkpoint.h"
#include "formats/sorted_table.h"

typedef struct fl_checkpoint_file {
    char *path;
    fl_file_stamp stamp;
    fl_mapping mapping;
    fl_sorted_table table;  // Unless it is a data file.
    uint64_t shard;         // If it is, and so is the next.
    size_t claimed_bytes;
} fl_checkpoint_file;

// Maps a file as the last of checkpoint->files.
fl_status fl_checkpoint_add_file(fl_checkpoint *checkpoint, const fl_path *path);

// The same for a table, whose header it gives too.
fl_status fl_checkpoint_add_table(fl_checkpoint *checkpoint, const fl_path *path,
                                  fl_sorted_table *table, fl_bytes *header);

fl_status fl_checkpoint_add_piece(fl_checkpoint *checkpoint, const fl_piece *piece);

// The value that a table has for a slice.
fl_status fl_find_slice(fl_error *error, const fl_sorted_table *table, const fl_piece *piece,
                        fl_bytes *value);

// Resolves where a table is to be written, and fails if anything else is there.
fl_status fl_claim_table(fl_env *env, const char *path, bool is_given, fl_path *real);

fl_status fl_single_file_load(fl_checkpoint *checkpoint, const fl_path *path);
bool fl_single_file_decode(const fl_piece *piece, void *cells);
fl_status fl_single_file_save(fl_env *env, const fl_path *path, fl_piece *pieces, size_t count);

fl_status fl_bundle_load(fl_checkpoint *checkpoint, const fl_path *index);
bool fl_bundle_decode(const fl_piece *piece, void *cells);
fl_status fl_bundle_save(fl_env *env, const fl_path *prefix, fl_piece *pieces, size_t count);

#endif
