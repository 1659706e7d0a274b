// The accounting allocator. Whatever a model can make large comes from here.

#ifndef FL_BASE_MEMORY_H
#define FL_BASE_MEMORY_H

#include "base/error.h"

// Used by one thread at a time.
typedef struct fl_memory {
    fl_error *error;
    size_t limit;
    size_t used;
    size_t peak;
    uint64_t requests;
    uint64_t failing_request;  // For tests: the request of this number fails. 0 means none.
} fl_memory;

// With the machine's physical memory as its limit.
fl_memory fl_memory_default(fl_error *error);

// These return NULL, and leave a message, when memory or the limit runs out.
void *fl_alloc(fl_memory *memory, size_t count, size_t size);  // Zeroed.
void *fl_alloc_data(fl_memory *memory, size_t bytes);  // Not zeroed; aligned to a cache line.
char *fl_copy_text(fl_memory *memory, const char *text, size_t length);

// Returns `array`, or a larger copy that replaces it, with room for `needed` items. New room is
// zeroed. On failure `array` stays valid.
void *fl_grow(fl_memory *memory, void *array, size_t needed, size_t size);

void fl_free(fl_memory *memory, void *block);

// Counts memory that is held elsewhere. The caller takes it off `used` again.
fl_status fl_memory_count(fl_memory *memory, size_t bytes);

// Zeroed blocks that the C API lets other code free() or realloc(). They obey the limit one by
// one, and whoever lets a model make them large counts them apart.
void *fl_alloc_public(fl_memory *memory, size_t count, size_t size);

#endif
