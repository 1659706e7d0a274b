// The files beside a model in which its tensors may keep their data.

#ifndef FL_LOADER_WEIGHT_FILES_H
#define FL_LOADER_WEIGHT_FILES_H

#include "base/file.h"

// The first load of a model maps the files that it needs, and later loads only read the result.
typedef struct fl_weight_files {
    const char *model_path;  // Only the first load needs it. NULL for a model in a buffer.
    fl_mapping *groups;      // One for each that the model lists. Unused ones are zeroed.
    size_t group_count;
} fl_weight_files;

void fl_weight_files_release(fl_weight_files *files);

#endif
