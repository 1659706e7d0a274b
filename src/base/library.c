#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

fl_status fl_library_load(fl_error *error, const fl_library *library, const char *path,
                          void *table) {
    void *handle = dlopen(path, (library->is_lazy ? RTLD_LAZY : RTLD_NOW) | RTLD_LOCAL);
    if (!handle) {
        return FL_FAIL(error, "%s", dlerror());
    }
    for (size_t i = 0; i < library->symbol_count; i++) {
        const fl_symbol *symbol = &library->symbols[i];
        const void *address = dlsym(handle, symbol->name);
        if (!address) {
            return FL_FAIL(error, "%s has no %s, so it is not %s", path, symbol->name,
                           library->name);
        }
        memcpy((char *)table + symbol->offset, &address, sizeof address);
    }
    return FL_OK;
}

fl_status fl_library_find(fl_error *error, const fl_library *library, void *table) {
    for (size_t i = 0; i < FL_COUNT(library->files) && library->files[i]; i++) {
        if (fl_library_load(error, library, library->files[i], table) == FL_OK) {
            return FL_OK;
        }
    }
    // The tests know a missing library by the first words of this.
    fl_error_locate(error, "it needs the optional library %s, so install %s", library->name,
                    library->packages);
    return FL_INVALID;
}
