#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_ctim st_ctimespec
#endif

// Returns the cause of a failure, or NULL.
static const char *map_descriptor(int descriptor, fl_mapping *mapping) {
    struct stat info;
    if (fstat(descriptor, &info) != 0) {
        return strerror(errno);
    }
    if (!S_ISREG(info.st_mode)) {
        return S_ISDIR(info.st_mode) ? "it is a directory" : "it is not a regular file";
    }
    if (info.st_size == 0 || (uint64_t)info.st_size > FL_MAX_BYTES) {
        return info.st_size == 0 ? "the file is empty" : "the file is too large";
    }
    const void *data = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED) {
        return strerror(errno);
    }
    *mapping = (fl_mapping){data, (size_t)info.st_size};
    return NULL;
}

fl_status fl_map_file(fl_error *error, const char *path, fl_mapping *mapping) {
    *mapping = (fl_mapping){0};
    // Opening a named pipe would otherwise wait for a writer.
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return FL_FAIL(error, "cannot open '%.1024s': %s", path, strerror(errno));
    }
    const char *cause = map_descriptor(descriptor, mapping);
    close(descriptor);
    return cause ? FL_FAIL(error, "cannot read '%.1024s': %s", path, cause) : FL_OK;
}

fl_status fl_map_named_file(fl_error *error, const fl_file_access *access, const char *name,
                            size_t length, fl_mapping *mapping) {
    fl_path path;
    fl_path real;
    *mapping = (fl_mapping){0};
    FL_TRY(fl_path_from_bytes(error, name, length, &path));
    FL_TRY(fl_path_permit(error, access, path.text, false, &real));
    const bool is_empty = fl_stamp_file(real.text).exists && fl_path_is_vacant(&real);
    return is_empty ? FL_OK : fl_map_file(error, real.text, mapping);
}

void fl_unmap_file(fl_mapping *mapping) {
    if (mapping->data) {
        munmap((void *)mapping->data, mapping->size);
    }
    *mapping = (fl_mapping){0};
}

fl_file_stamp fl_stamp_file(const char *path) {
    struct stat info;
    if (stat(path, &info) != 0) {
        return (fl_file_stamp){0};
    }
    return (fl_file_stamp){true,
                           {info.st_ino, (uint64_t)info.st_size, (uint64_t)info.st_ctim.tv_sec,
                            (uint64_t)info.st_ctim.tv_nsec}};
}

bool fl_same_stamp(fl_file_stamp a, fl_file_stamp b) {
    return a.exists == b.exists && memcmp(a.marks, b.marks, sizeof a.marks) == 0;
}
