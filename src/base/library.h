// Shared libraries that are loaded at run time, so that nothing has to link them.

#ifndef FL_BASE_LIBRARY_H
#define FL_BASE_LIBRARY_H

#include "base/error.h"

// A function, and where a table of function pointers holds it.
typedef struct fl_symbol {
    const char *name;
    size_t offset;
} fl_symbol;

#define FL_SYMBOL(table, name) #name, offsetof(table, name)

typedef struct fl_library {
    const char *name;  // For messages.
    const fl_symbol *symbols;
    size_t symbol_count;
    const char *files[2];  // These two are for fl_library_find.
    const char *packages;
    bool is_lazy;  // It may refer to functions that nothing defines, if it never calls them.
} fl_library;

// Fills `table`. The library stays loaded for good, and adds no symbols to the process.
fl_status fl_library_load(fl_error *error, const fl_library *library, const char *path,
                          void *table);

// Loads the first of its files that the system has, or else says what to install.
fl_status fl_library_find(fl_error *error, const fl_library *library, void *table);

#endif
