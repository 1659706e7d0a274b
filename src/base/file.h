// Files, mapped for reading.

#ifndef FL_BASE_FILE_H
#define FL_BASE_FILE_H

#include "base/paths.h"

typedef struct fl_mapping {
    const void *data;
    size_t size;
} fl_mapping;

// Takes a regular file that is not empty. A failure leaves `mapping` zeroed.
fl_status fl_map_file(fl_error *error, const char *path, fl_mapping *mapping);

// For a path that a model names, which `access` must permit. An empty file has no data.
fl_status fl_map_named_file(fl_error *error, const fl_file_access *access, const char *name,
                            size_t length, fl_mapping *mapping);

// Takes a zeroed mapping too, and leaves one.
void fl_unmap_file(fl_mapping *mapping);

// Changes when the file is written or replaced.
typedef struct fl_file_stamp {
    bool exists;
    uint64_t marks[4];
} fl_file_stamp;

fl_file_stamp fl_stamp_file(const char *path);
bool fl_same_stamp(fl_file_stamp a, fl_file_stamp b);

#endif
