// Tells AddressSanitizer which parts of a block are out of bounds for now. Otherwise does nothing.

#ifndef FL_BASE_POISON_H
#define FL_BASE_POISON_H

#include <stddef.h>

#ifdef FL_SANITIZED
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)(start), (void)(bytes))
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) ((void)(start), (void)(bytes))
#endif

static inline void fl_poison(const void *start, size_t bytes) {
    ASAN_POISON_MEMORY_REGION(start, bytes);
}

static inline void fl_unpoison(const void *start, size_t bytes) {
    ASAN_UNPOISON_MEMORY_REGION(start, bytes);
}

#endif
