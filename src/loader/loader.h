// Turns a .tflite file into a module.

#ifndef FL_LOADER_LOADER_H
#define FL_LOADER_LOADER_H

#include "graph/builder.h"
#include "loader/weight_files.h"

enum { FL_SCHEMA_VERSION = 3 };

// Builds and finishes `module`, which must be newly initialised. `data` may have any alignment,
// and must outlive the module, as must `files` if there are any. Ops are not looked up, so an
// unknown one is no error.
fl_status fl_load_model(fl_module *module, const void *data, size_t size, fl_weight_files *files);

// Takes the options struct of a builtin op from a program instead of a file. Makes a deep copy,
// and holds it to what a file could have given. NULL stands for zeros.
fl_status fl_copy_options(fl_module *module, int32_t code, const void *options, size_t bytes,
                          void **builtin_data);

#endif
