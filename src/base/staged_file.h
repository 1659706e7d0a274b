// Writes a file under a temporary name, so that a crash or a full disk leaves the one that it is
// to replace whole.

#ifndef FL_BASE_STAGED_FILE_H
#define FL_BASE_STAGED_FILE_H

#include "base/paths.h"

// Starts zeroed, and must be discarded in the end, whatever has happened to it.
typedef struct fl_staged_file {
    fl_error *error;
    const fl_path *target;
    fl_path temporary;  // Empty unless it exists.
    int descriptor;
    bool is_open;
    uint64_t size;
} fl_staged_file;

fl_status fl_staged_create(fl_error *error, const fl_path *target, fl_staged_file *file);
fl_status fl_staged_write(fl_staged_file *file, const void *data, size_t bytes);

// Returns once the bytes are on the disk.
fl_status fl_staged_close(fl_staged_file *file);

// Puts a closed file in the place of its target.
fl_status fl_staged_commit(fl_staged_file *file);

void fl_staged_discard(fl_staged_file *file);

#endif
