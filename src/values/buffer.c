#include "values/buffer.h"

#include <string.h>

#include "base/poison.h"

_Static_assert(sizeof(fl_buffer) <= FL_CACHE_LINE, "the header lies in the line before the data");

// Sizes rise in quarters of a power of two, so at most a fifth of a large buffer is wasted.
enum { STEPS = 4, SMALLEST_STEP = 64 };

static size_t class_capacity(unsigned size_class) {
    if (size_class < STEPS) {
        return (size_class + 1) * (size_t)SMALLEST_STEP;
    }
    const size_t step = (size_t)SMALLEST_STEP << (size_class / STEPS - 1);
    return (STEPS + size_class % STEPS + 1) * step;
}

// Sizes beyond the limit share the class of one that the allocator will refuse.
static unsigned class_of(size_t bytes) {
    const size_t steps = (fl_min_size(fl_max_size(bytes, 1), FL_MAX_BYTES) - 1) / SMALLEST_STEP;
    if (steps < STEPS) {
        return (unsigned)steps;
    }
    const unsigned doublings = 61 - (unsigned)__builtin_clzll(steps);
    return doublings * STEPS + (unsigned)(steps >> doublings);
}

static fl_buffer *allocate(fl_pool *pool, unsigned size_class) {
    const size_t bytes = FL_CACHE_LINE + class_capacity(size_class);
    fl_buffer *buffer = fl_alloc_data(pool->memory, bytes);
    if (buffer) {
        *buffer = (fl_buffer){.pool = pool, .size_class = size_class};
    }
    return buffer;
}

static void make_spare(fl_buffer *buffer) {
    fl_pool *pool = buffer->pool;
    fl_poison(fl_buffer_data(buffer), class_capacity(buffer->size_class));
    buffer->next = pool->spare[buffer->size_class];
    pool->spare[buffer->size_class] = buffer;
}

fl_buffer *fl_buffer_create(fl_pool *pool, size_t bytes, const fl_buffer_kind *kind) {
    const unsigned size_class = class_of(bytes);
    fl_buffer *buffer = pool->spare[size_class];
    if (buffer) {
        pool->spare[size_class] = buffer->next;
    } else {
        // Spares of other sizes must not be what makes a model hit the limit.
        if (fl_size_add(pool->memory->used, fl_size_mul(bytes, 2)) > pool->memory->limit) {
            fl_pool_trim(pool);
        }
        buffer = allocate(pool, size_class);
        if (!buffer) {
            return NULL;
        }
    }
    fl_poison(fl_buffer_data(buffer), class_capacity(size_class));
    fl_unpoison(fl_buffer_data(buffer), bytes);
    buffer->references = 1;
    buffer->bytes = bytes;
    buffer->kind = kind;
    if (kind) {
        memset(fl_buffer_data(buffer), 0, bytes);
    }
    return buffer;
}

// A model can nest lists without bound, so contents are released from a queue, not by recursion.
static void release_with_contents(fl_buffer *buffer) {
    fl_pool *pool = buffer->pool;
    buffer->next = pool->dying;
    pool->dying = buffer;
    if (pool->releasing) {
        return;
    }
    pool->releasing = true;
    while (pool->dying) {
        fl_buffer *next = pool->dying;
        pool->dying = next->next;
        next->kind->release_contents(next);
        make_spare(next);
    }
    pool->releasing = false;
}

void fl_buffer_release(fl_buffer *buffer) {
    if (!buffer || --buffer->references > 0) {
        return;
    }
    if (buffer->kind) {
        release_with_contents(buffer);
    } else {
        make_spare(buffer);
    }
}

fl_status fl_pool_stock(fl_pool *pool, size_t bytes) {
    fl_buffer *buffer = allocate(pool, class_of(bytes));
    if (!buffer) {
        return FL_NO_MEMORY;
    }
    make_spare(buffer);
    return FL_OK;
}

void fl_pool_trim(fl_pool *pool) {
    for (unsigned size_class = 0; size_class < FL_POOL_CLASSES; size_class++) {
        while (pool->spare[size_class]) {
            fl_buffer *buffer = pool->spare[size_class];
            pool->spare[size_class] = buffer->next;
            fl_free(pool->memory, buffer);
        }
    }
}
