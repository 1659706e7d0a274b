// The files and folders that a replay needs.
#ifndef REPLAY_FILES_H
#define REPLAY_FILES_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_PATH = 4096 };

// The contents and a NUL, for the caller to free, or NULL if the file cannot be read.
char *read_file(const char *path, size_t *size);

// Some cases write and read files, so each runs in an empty folder that FLEXLITE_FILE_DIR names.
typedef struct scratch_folder {
    char path[MAX_PATH];
    char previous[MAX_PATH];  // The working directory to return to.
} scratch_folder;

bool scratch_enter(scratch_folder *folder);
bool scratch_is_used(const scratch_folder *folder);
bool scratch_clear(const scratch_folder *folder);
bool scratch_leave(const scratch_folder *folder);

#endif
