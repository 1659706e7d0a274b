#include "faults.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

// The linker chooses these names.
#define WRAPPED(type, name, ...)                            \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name); \
    type wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name); \
    type wrap_##name(__VA_ARGS__)

// They are relaxed, or they would order the threads and hide races from the sanitiser.
static atomic_long requests;
static atomic_long blocks;
static long failing_request;

void fail_request(long number) {
    requests = 0;
    failing_request = number;
}

long requests_made(void) {
    return requests;
}

long blocks_in_use(void) {
    return blocks;
}

static bool is_granted(void) {
    if (atomic_fetch_add_explicit(&requests, 1, memory_order_relaxed) + 1 == failing_request) {
        errno = ENOMEM;
        return false;
    }
    return true;
}

static void *counted(void *block) {
    atomic_fetch_add_explicit(&blocks, block != NULL, memory_order_relaxed);
    return block;
}

WRAPPED(void *, malloc, size_t bytes) {
    return is_granted() ? counted(real_malloc(bytes)) : NULL;
}

WRAPPED(void *, calloc, size_t count, size_t size) {
    return is_granted() ? counted(real_calloc(count, size)) : NULL;
}

WRAPPED(void *, realloc, void *block, size_t bytes) {
    if (!block) {
        return wrap_malloc(bytes);
    }
    return is_granted() ? real_realloc(block, bytes) : NULL;
}

WRAPPED(int, posix_memalign, void **block, size_t alignment, size_t bytes) {
    const int error = is_granted() ? real_posix_memalign(block, alignment, bytes) : ENOMEM;
    counted(error ? NULL : *block);
    return error;
}

WRAPPED(char *, strdup, const char *text) {
    return is_granted() ? counted(real_strdup(text)) : NULL;
}

WRAPPED(char *, realpath, const char *path, char *resolved) {
    if (resolved) {
        return real_realpath(path, resolved);
    }
    return is_granted() ? counted(real_realpath(path, NULL)) : NULL;
}

WRAPPED(void, free, void *block) {
    atomic_fetch_sub_explicit(&blocks, block != NULL, memory_order_relaxed);
    real_free(block);
}

WRAPPED(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
        void *(*start)(void *), void *argument) {
    return is_granted() ? real_pthread_create(thread, attributes, start, argument) : EAGAIN;
}
