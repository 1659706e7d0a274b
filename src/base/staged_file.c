#include "base/staged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static fl_status fail(const fl_staged_file *file) {
    return FL_FAIL(file->error, "cannot write '%.1024s': %s", file->target->text, strerror(errno));
}

// Not mkstemp, whose files only their owner may read.
fl_status fl_staged_create(fl_error *error, const fl_path *target, fl_staged_file *file) {
    *file = (fl_staged_file){error, target};
    struct stat earlier;
    const mode_t mode = stat(target->text, &earlier) == 0 ? earlier.st_mode & 0666 : 0666;
    for (unsigned attempt = 0; !file->is_open; attempt++) {
        fl_path name;
        FL_TRY(
            fl_path_format(error, &name, "%s.temp-%ld-%u", target->text, (long)getpid(), attempt));
        file->descriptor = open(name.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (file->descriptor >= 0) {
            file->is_open = true;
            file->temporary = name;
        } else if (errno != EEXIST) {
            return fail(file);
        }
    }
    return FL_OK;
}

fl_status fl_staged_write(fl_staged_file *file, const void *data, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        const ssize_t written = write(file->descriptor, (const char *)data + done, bytes - done);
        if (written < 0 && errno != EINTR) {
            return fail(file);
        }
        done += written < 0 ? 0 : (size_t)written;
    }
    file->size += bytes;
    return FL_OK;
}

fl_status fl_staged_close(fl_staged_file *file) {
    if (fsync(file->descriptor) != 0) {
        return fail(file);
    }
    file->is_open = false;
    return close(file->descriptor) == 0 ? FL_OK : fail(file);
}

// So that renames reach the disk in order. Not every file system can, and the rename stands anyway.
static void sync_directory(fl_path path) {
    const int directory = open(dirname(path.text), O_RDONLY | O_CLOEXEC);
    if (directory >= 0) {
        fsync(directory);
        close(directory);
    }
}

fl_status fl_staged_commit(fl_staged_file *file) {
    if (rename(file->temporary.text, file->target->text) != 0) {
        return fail(file);
    }
    file->temporary.text[0] = 0;
    sync_directory(*file->target);
    return FL_OK;
}

void fl_staged_discard(fl_staged_file *file) {
    if (file->is_open) {
        close(file->descriptor);
    }
    if (file->temporary.text[0]) {
        unlink(file->temporary.text);
    }
}
