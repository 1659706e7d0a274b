#define _XOPEN_SOURCE 700  // NOLINT: for mkdtemp, setenv and nftw.

#include "files.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

char *read_file(const char *path, size_t *size) {
    struct stat status;
    FILE *file = stat(path, &status) == 0 ? fopen(path, "rb") : NULL;
    if (!file) {
        return NULL;
    }
    *size = (size_t)status.st_size;
    char *contents = calloc(*size + 1, 1);
    if (contents && fread(contents, 1, *size, file) != *size) {
        free(contents);
        contents = NULL;
    }
    fclose(file);
    return contents;
}

bool scratch_enter(scratch_folder *folder) {
    const char *parent = getenv("TMPDIR");
    snprintf(folder->path, sizeof folder->path, "%s/replay-XXXXXX", parent ? parent : "/tmp");
    return getcwd(folder->previous, sizeof folder->previous) && mkdtemp(folder->path) &&
           setenv("FLEXLITE_FILE_DIR", folder->path, 1) == 0 && chdir(folder->path) == 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status;
    (void)kind;
    return walk->level > 0 ? remove(path) : 0;
}

static int is_inside(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)path;
    (void)status;
    (void)kind;
    return walk->level > 0;
}

bool scratch_is_used(const scratch_folder *folder) {
    return nftw(folder->path, is_inside, 1, FTW_PHYS) > 0;
}

bool scratch_clear(const scratch_folder *folder) {
    enum { OPEN_FOLDERS = 8 };
    return nftw(folder->path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0;
}

bool scratch_leave(const scratch_folder *folder) {
    return scratch_clear(folder) && chdir(folder->previous) == 0 && rmdir(folder->path) == 0;
}
