// Paths that a model names, and whether it may touch them.

#ifndef FL_BASE_PATHS_H
#define FL_BASE_PATHS_H

#include "base/error.h"

typedef struct fl_path {
    char text[FL_MAX_PATH];
} fl_path;

fl_status fl_path_from_bytes(fl_error *error, const char *bytes, size_t length, fl_path *path);
fl_status fl_path_format(fl_error *error, fl_path *path, const char *format, ...) FL_PRINTF(3, 4);

// The absolute path without links, as far as it exists. The rest of it may not hold "..".
fl_status fl_path_resolve(fl_error *error, const char *path, fl_path *real);

// Both are resolved.
bool fl_path_is_within(const fl_path *path, const fl_path *directory);

// What the host lets a model touch.
typedef struct fl_file_access {
    char *directory;  // All that is under it. May be NULL.
    // Whether the application itself put this text in an input. May be NULL.
    bool (*was_given)(const void *host, const char *text, size_t length);
    const void *host;
} fl_file_access;

bool fl_path_was_given(const fl_file_access *access, const fl_path *path);

// Resolves `path`, and fails unless it is under the allowed directory or `is_given`.
fl_status fl_path_permit(fl_error *error, const fl_file_access *access, const char *path,
                         bool is_given, fl_path *real);

// Whether nothing is there, or only an empty file.
bool fl_path_is_vacant(const fl_path *path);

// Creates the directories that lead to `path`.
fl_status fl_path_make_parents(fl_error *error, const fl_path *path);

// Visits the files that match a shell pattern, whose wildcards are all in its last part.
typedef fl_status fl_path_visitor(void *context, const fl_path *path);
fl_status fl_path_match(fl_error *error, const fl_path *pattern, fl_path_visitor *visit,
                        void *context);

#endif
