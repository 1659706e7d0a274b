#include "base/memory.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/pages.h"

// Lies just before each block.
typedef struct header {
    alignas(max_align_t) size_t bytes;
    uint32_t offset;  // From the system's block to ours.
    bool is_mapped;
} header;

static header *header_of(void *block) {
    return (header *)block - 1;
}

fl_memory fl_memory_default(fl_error *error) {
    const size_t physical =
        fl_size_mul((size_t)sysconf(_SC_PHYS_PAGES), (size_t)sysconf(_SC_PAGESIZE));
    return (fl_memory){.error = error, .limit = fl_min_size(physical, FL_MAX_BYTES)};
}

static void *out_of_memory(fl_memory *memory, size_t bytes) {
    fl_error_set(memory->error, "out of memory: could not allocate %zu bytes", bytes);
    return NULL;
}

static bool admit(fl_memory *memory, size_t bytes) {
    if (++memory->requests == memory->failing_request) {
        out_of_memory(memory, bytes);
        return false;
    }
    if (fl_size_add(memory->used, bytes) > fl_min_size(memory->limit, FL_MAX_BYTES)) {
        fl_error_set(memory->error,
                     "out of memory: %zu more bytes would pass the limit of %zu (%zu are in use)",
                     bytes, memory->limit, memory->used);
        return false;
    }
    return true;
}

static void add_use(fl_memory *memory, size_t bytes) {
    memory->used += bytes;
    memory->peak = fl_max_size(memory->peak, memory->used);
}

fl_status fl_memory_count(fl_memory *memory, size_t bytes) {
    if (!admit(memory, bytes)) {
        return FL_NO_MEMORY;
    }
    add_use(memory, bytes);
    return FL_OK;
}

static void *enter(fl_memory *memory, char *base, uint32_t offset, size_t bytes) {
    void *block = base + offset;
    *header_of(block) = (header){.bytes = bytes, .offset = offset};
    add_use(memory, bytes);
    return block;
}

// A last huge page is worth faulting in whole, and cutting down, if enough of it is wanted.
static void *map_block(fl_memory *memory, size_t bytes) {
    const size_t total = FL_CACHE_LINE + bytes;
    char *base = fl_map_pages(total);
    if (!base) {
        return NULL;
    }
    if (total % FL_HUGE_PAGE >= FL_WORTH_HUGE_PAGE) {
        *(volatile char *)&base[total - 1] = 0;
    }
    fl_trim_pages(base, total, total);
    void *block = enter(memory, base, FL_CACHE_LINE, bytes);
    header_of(block)->is_mapped = true;
    return block;
}

void *fl_alloc(fl_memory *memory, size_t count, size_t size) {
    const size_t bytes = fl_size_mul(count, size);
    if (!admit(memory, bytes)) {
        return NULL;
    }
    // Arrays often have room that is never touched, so only the largest get huge pages.
    void *block = bytes / FL_HUGE_PAGE >= 2 ? map_block(memory, bytes) : NULL;
    if (block) {
        return block;
    }
    char *base = calloc(1, sizeof(header) + bytes);
    return base ? enter(memory, base, sizeof(header), bytes) : out_of_memory(memory, bytes);
}

void *fl_alloc_data(fl_memory *memory, size_t bytes) {
    if (!admit(memory, bytes)) {
        return NULL;
    }
    void *block = FL_CACHE_LINE + bytes >= FL_WORTH_HUGE_PAGE ? map_block(memory, bytes) : NULL;
    if (block) {
        return block;
    }
    void *base;
    if (posix_memalign(&base, FL_CACHE_LINE, FL_CACHE_LINE + bytes) != 0) {
        return out_of_memory(memory, bytes);
    }
    return enter(memory, base, FL_CACHE_LINE, bytes);
}

char *fl_copy_text(fl_memory *memory, const char *text, size_t length) {
    char *copy = fl_alloc(memory, fl_size_add(length, 1), 1);
    if (copy && length) {
        memcpy(copy, text, length);
    }
    return copy;
}

void *fl_grow(fl_memory *memory, void *array, size_t needed, size_t size) {
    const size_t bytes = array ? header_of(array)->bytes : 0;
    if (array && bytes / size >= needed) {
        return array;
    }
    void *larger = fl_alloc(memory, fl_max_size(needed, 2 * (bytes / size)), size);
    if (larger && array) {
        memcpy(larger, array, bytes);
        fl_free(memory, array);
    }
    return larger;
}

void fl_free(fl_memory *memory, void *block) {
    if (!block) {
        return;
    }
    const header head = *header_of(block);
    memory->used -= head.bytes;
    if (head.is_mapped) {
        fl_unmap_pages((char *)block - head.offset, head.offset + head.bytes);
    } else {
        free((char *)block - head.offset);
    }
}

void *fl_alloc_public(fl_memory *memory, size_t count, size_t size) {
    const size_t bytes = fl_size_mul(count, size);
    if (!admit(memory, bytes)) {
        return NULL;
    }
    void *block = calloc(1, fl_max_size(bytes, 1));
    return block ? block : out_of_memory(memory, bytes);
}
