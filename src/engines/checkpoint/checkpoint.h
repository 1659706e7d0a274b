// TensorFlow's two checkpoint formats: the single file of Save, and the bundle of SaveV2, which is
// PREFIX.index and its data files.

#ifndef FL_ENGINES_CHECKPOINT_CHECKPOINT_H
#define FL_ENGINES_CHECKPOINT_CHECKPOINT_H

#include "base/env.h"
#include "engines/checkpoint/piece.h"

typedef enum fl_checkpoint_format { FL_SINGLE_FILE, FL_BUNDLE } fl_checkpoint_format;

// Reorders the pieces. If it fails or is cut off, `path` still restores as it did or as it should.
fl_status fl_checkpoint_save(fl_env *env, fl_checkpoint_format format, const fl_path *path,
                             fl_piece *pieces, size_t count);

typedef struct fl_merging {
    const fl_tensor *prefixes;  // Strings.
    bool skips_missing;
    bool removes_folders;  // Those of the prefixes, if that leaves them empty.
} fl_merging;

// Saves the tensors of several bundles as one, and only then removes those.
fl_status fl_checkpoint_merge(fl_env *env, fl_pool *pool, const fl_merging *merging,
                              const fl_path *path);

// A checkpoint that is open for reading. Starts zeroed.
typedef struct fl_checkpoint {
    fl_env *env;
    fl_checkpoint_format asked_format;
    fl_path path;
    bool is_given;  // By the application, so it need not be in the allowed directory.
    bool (*decode)(const fl_piece *piece, void *cells);  // False if the piece is malformed.
    struct fl_checkpoint_file *files;
    size_t file_count;
    fl_piece *pieces;  // Sorted by name.
    size_t piece_count;
} fl_checkpoint;

// Verifies all of it, so that damage anywhere shows before the first tensor is read. Where there is
// no bundle, or none is asked for, `path` is a single file or a pattern for several. Close it even
// if this fails.
fl_status fl_checkpoint_open(fl_env *env, fl_checkpoint_format format, const fl_path *path,
                             fl_checkpoint *checkpoint);

// Whether opening it again, with these arguments, would find the same files unchanged.
bool fl_checkpoint_is_current(const fl_checkpoint *checkpoint, fl_checkpoint_format format,
                              const fl_path *path);

// Checks the name, the type and the slice that are wanted. If `wanted` has no shape, it gets that
// of the whole tensor.
fl_status fl_checkpoint_find(const fl_checkpoint *checkpoint, fl_piece *wanted);

// After fl_checkpoint_find. Strings are stored as fl_string cells, which last until the close.
fl_status fl_checkpoint_read(const fl_checkpoint *checkpoint, const fl_piece *wanted, void *cells);

void fl_checkpoint_close(fl_checkpoint *checkpoint);

#endif
