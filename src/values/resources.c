#include "values/resources.h"

#include <inttypes.h>

#include "values/key_set.h"

// Ids start at 1, so that a zeroed handle names nothing.
typedef struct fl_resource {
    const fl_resource_kind *kind;
    fl_string container;
    fl_string name;
    void *state;  // One block, with the container and the name after the state.

    // The entries are also a hash table of ids, in which each of the first few heads a bucket.
    int32_t first;
    int32_t next;
} fl_resource;

typedef struct fl_transient {
    fl_buffer *buffer;  // NULL in a free place.
    bool marked;
} fl_transient;

// Their ids follow those of the named resources, and still fit the 24 bits that a delegate has.
enum { FIRST_TRANSIENT = (1 << 24) - FL_MAX_TRANSIENTS };

static fl_string copy_text(char *to, fl_string text) {
    if (text.length > 0) {
        memcpy(to, text.data, text.length);
    }
    return (fl_string){to, text.length};
}

// The greatest power of two that is at most `count`.
static size_t bucket_count(size_t count) {
    return (size_t)1 << (63 - __builtin_clzll(count));
}

static int32_t *bucket_of(const fl_resources *resources, fl_string container, fl_string name) {
    const uint64_t hash = fl_secret_hash(name) + 3 * fl_secret_hash(container);
    return &resources->entries[hash & (bucket_count(resources->count) - 1)].first;
}

// All the entries move when the buckets have just doubled.
static void link_last_entry(fl_resources *resources) {
    const size_t count = resources->count;
    const size_t start = bucket_count(count) == count ? 0 : count - 1;
    for (size_t i = start; i < count; i++) {
        resources->entries[i].first = 0;
    }
    for (size_t i = start; i < count; i++) {
        fl_resource *entry = &resources->entries[i];
        int32_t *bucket = bucket_of(resources, entry->container, entry->name);
        entry->next = *bucket;
        *bucket = (int32_t)i + 1;
    }
}

// 0 if there is none.
static int32_t find_id(const fl_resources *resources, const fl_resource_kind *kind,
                       fl_string container, fl_string name) {
    int32_t id = resources->count > 0 ? *bucket_of(resources, container, name) : 0;
    for (; id; id = resources->entries[id - 1].next) {
        const fl_resource *entry = &resources->entries[id - 1];
        if (entry->kind == kind && fl_string_equal(entry->name, name) &&
            fl_string_equal(entry->container, container)) {
            break;
        }
    }
    return id;
}

void *fl_resources_find(const fl_resources *resources, const fl_resource_kind *kind,
                        fl_string container, fl_string name) {
    const int32_t id = find_id(resources, kind, container, name);
    return id ? resources->entries[id - 1].state : NULL;
}

fl_status fl_resources_open(fl_resources *resources, const fl_resource_kind *kind,
                            fl_string container, fl_string name, int32_t *id) {
    *id = find_id(resources, kind, container, name);
    if (*id) {
        return FL_OK;
    }
    fl_resource *entries =
        fl_grow(resources->memory, resources->entries, resources->count + 1, sizeof *entries);
    if (!entries) {
        return FL_NO_MEMORY;
    }
    resources->entries = entries;
    char *block = fl_alloc(resources->memory, kind->size + container.length + name.length, 1);
    if (!block) {
        return FL_NO_MEMORY;
    }
    entries[resources->count++] = (fl_resource){
        .kind = kind,
        .container = copy_text(block + kind->size, container),
        .name = copy_text(block + kind->size + container.length, name),
        .state = block,
    };
    link_last_entry(resources);
    *id = (int32_t)resources->count;
    return FL_OK;
}

fl_status fl_resources_get(const fl_resources *resources, const fl_resource_kind *kind, int64_t id,
                           void **state) {
    if (id < 1 || (uint64_t)id > resources->count || resources->entries[id - 1].kind != kind) {
        return FL_FAIL(resources->memory->error, "handle %" PRId64 " does not name a %s", id,
                       kind->name);
    }
    *state = resources->entries[id - 1].state;
    return FL_OK;
}

fl_status fl_resources_add_transient(fl_resources *resources, fl_buffer *buffer, int32_t *id) {
    size_t place = resources->first_free;
    while (place < resources->transient_count && resources->transients[place].buffer) {
        place++;
    }
    if (place == FL_MAX_TRANSIENTS) {
        return FL_FAIL(resources->memory->error, "one Invoke can make no more than %d resources",
                       FL_MAX_TRANSIENTS);
    }
    fl_transient *all = fl_grow(resources->memory, resources->transients, place + 1, sizeof *all);
    if (!all) {
        return FL_NO_MEMORY;
    }
    all[place] = (fl_transient){fl_buffer_retain(buffer)};
    resources->transients = all;
    resources->transient_count = fl_max_size(resources->transient_count, place + 1);
    resources->first_free = place + 1;
    *id = FIRST_TRANSIENT + (int32_t)place;
    return FL_OK;
}

static fl_transient *find_transient(const fl_resources *resources, int64_t id) {
    const uint64_t place = (uint64_t)id - FIRST_TRANSIENT;
    return place < resources->transient_count && resources->transients[place].buffer
               ? &resources->transients[place]
               : NULL;
}

fl_status fl_resources_get_transient(const fl_resources *resources, const fl_buffer_kind *kind,
                                     int64_t id, void **contents) {
    const fl_transient *found = find_transient(resources, id);
    if (!found || found->buffer->kind != kind) {
        return FL_FAIL(resources->memory->error, "handle %" PRId64 " names no %s of this Invoke",
                       id, kind->name);
    }
    *contents = fl_buffer_data(found->buffer);
    return FL_OK;
}

void fl_resources_mark(fl_resources *resources, int64_t id) {
    fl_transient *found = find_transient(resources, id);
    if (found) {
        found->marked = true;
    }
}

void fl_resources_sweep(fl_resources *resources) {
    size_t count = 0;
    for (size_t i = 0; i < resources->transient_count; i++) {
        fl_transient *transient = &resources->transients[i];
        if (transient->marked) {
            transient->marked = false;
            count = i + 1;
        } else {
            fl_buffer_release(transient->buffer);
            transient->buffer = NULL;
        }
    }
    resources->transient_count = count;
    resources->first_free = 0;
}

void fl_resources_destroy(fl_resources *resources) {
    fl_resources_sweep(resources);
    fl_free(resources->memory, resources->transients);
    for (size_t i = 0; i < resources->count; i++) {
        const fl_resource *entry = &resources->entries[i];
        if (entry->kind->release) {
            entry->kind->release(entry->state);
        }
        fl_free(resources->memory, entry->state);
    }
    fl_free(resources->memory, resources->entries);
}
