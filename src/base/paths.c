#include "base/paths.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

_Static_assert(FL_MAX_PATH >= PATH_MAX, "realpath fills PATH_MAX bytes");

fl_status fl_path_format(fl_error *error, fl_path *path, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const int length = vsnprintf(path->text, sizeof path->text, format, args);
    va_end(args);
    if (length < 0 || length >= FL_MAX_PATH) {
        return FL_FAIL(error, "the path '%.64s...' passes the limit of %d bytes", path->text,
                       FL_MAX_PATH - 1);
    }
    return FL_OK;
}

fl_status fl_path_from_bytes(fl_error *error, const char *bytes, size_t length, fl_path *path) {
    if (length == 0 || memchr(bytes, 0, length)) {
        return FL_FAIL(error, length == 0 ? "the path is empty" : "the path holds a NUL byte");
    }
    return fl_path_format(error, path, "%.*s", (int)fl_min_size(length, FL_MAX_PATH), bytes);
}

// Where the last part of the first `length` bytes begins.
static size_t last_part(const char *path, size_t length) {
    while (length > 0 && path[length - 1] != '/') {
        length--;
    }
    return length;
}

fl_status fl_path_resolve(fl_error *error, const char *path, fl_path *real) {
    fl_path head;
    fl_path found;
    FL_TRY(fl_path_format(error, &head, "%s", path));
    size_t rest = strlen(path);
    while (!realpath(rest > 0 ? head.text : ".", found.text)) {
        const int cause = errno;
        while (rest > 0 && path[rest - 1] == '/') {
            head.text[--rest] = 0;
        }
        const size_t part = last_part(path, rest);
        if (cause != ENOENT || rest == 0 || strcmp(head.text + part, "..") == 0) {
            return FL_FAIL(error, "cannot reach '%.1024s': %s", path, strerror(cause));
        }
        rest = part;
        head.text[rest] = 0;
    }
    const bool joins = path[rest] && strcmp(found.text, "/") != 0;
    return fl_path_format(error, real, "%s%s%s", found.text, joins ? "/" : "", path + rest);
}

bool fl_path_is_within(const fl_path *path, const fl_path *directory) {
    const size_t length = strcmp(directory->text, "/") == 0 ? 0 : strlen(directory->text);
    return strncmp(path->text, directory->text, length) == 0 && path->text[length] == '/';
}

bool fl_path_was_given(const fl_file_access *access, const fl_path *path) {
    return access->was_given && access->was_given(access->host, path->text, strlen(path->text));
}

fl_status fl_path_permit(fl_error *error, const fl_file_access *access, const char *path,
                         bool is_given, fl_path *real) {
    static const char advice[] =
        "name a directory that holds it in FLEXLITE_FILE_DIR, or with "
        "FlexliteInterpreterOptionsSetFileDirectory";
    if (!is_given && !access->directory) {
        return FL_FAIL(error, "the model may not touch '%.1024s'. To allow that, %s", path, advice);
    }
    FL_TRY(fl_path_resolve(error, path, real));
    if (is_given) {
        return FL_OK;
    }
    fl_path directory;
    FL_TRY(fl_path_resolve(error, access->directory, &directory));
    if (!fl_path_is_within(real, &directory)) {
        return FL_FAIL(error,
                       "the model may not touch '%.1024s', which is outside '%.1024s'. To allow "
                       "that, %s",
                       real->text, directory.text, advice);
    }
    return FL_OK;
}

bool fl_path_is_vacant(const fl_path *path) {
    struct stat info;
    return lstat(path->text, &info) != 0 || (S_ISREG(info.st_mode) && info.st_size == 0);
}

fl_status fl_path_make_parents(fl_error *error, const fl_path *path) {
    fl_path parent = *path;
    for (char *slash = parent.text; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        struct stat info;
        if (stat(parent.text, &info) != 0 && mkdir(parent.text, 0777) != 0 && errno != EEXIST) {
            return FL_FAIL(error, "cannot create the directory '%.1024s': %s", parent.text,
                           strerror(errno));
        }
    }
    return FL_OK;
}

fl_status fl_path_match(fl_error *error, const fl_path *pattern, fl_path_visitor *visit,
                        void *context) {
    const size_t name = last_part(pattern->text, strlen(pattern->text));
    fl_path path = *pattern;
    path.text[name] = 0;
    DIR *directory = opendir(name > 0 ? path.text : ".");
    if (!directory) {
        return errno == ENOENT
                   ? FL_OK
                   : FL_FAIL(error, "cannot list '%.1024s': %s", path.text, strerror(errno));
    }
    fl_status status = FL_OK;
    for (const struct dirent *entry; status == FL_OK && (entry = readdir(directory));) {
        if (fnmatch(pattern->text + name, entry->d_name, FNM_PERIOD) == 0) {
            status =
                fl_path_format(error, &path, "%.*s%s", (int)name, pattern->text, entry->d_name);
            status = status == FL_OK ? visit(context, &path) : status;
        }
    }
    closedir(directory);
    return status;
}
