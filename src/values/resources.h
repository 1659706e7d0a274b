// State that outlives an Invoke and that all signatures share, such as variables. A resource
// tensor holds an id into this table, never a pointer, so a forged handle is only an error.

#ifndef FL_VALUES_RESOURCES_H
#define FL_VALUES_RESOURCES_H

#include "values/strings.h"

// Its address identifies the kind.
typedef struct fl_resource_kind {
    const char *name;
    size_t size;                   // Of the state, which starts zeroed and never moves.
    void (*release)(void *state);  // Optional.
} fl_resource_kind;

// Zero-initialised but for `memory`.
typedef struct fl_resources {
    fl_memory *memory;
    struct fl_resource *entries;
    size_t count;
    struct fl_transient *transients;
    size_t transient_count;
    size_t first_free;  // No transient before this one is free.
    uint64_t editions;
} fl_resources;

// Later than that of any tensor so far.
static inline uint64_t fl_new_edition(fl_resources *resources) {
    return ++resources->editions;
}

// The id of the resource with this kind, container and name. The first call creates it.
fl_status fl_resources_open(fl_resources *resources, const fl_resource_kind *kind,
                            fl_string container, fl_string name, int32_t *id);

// Its state, or NULL if it has not been created.
void *fl_resources_find(const fl_resources *resources, const fl_resource_kind *kind,
                        fl_string container, fl_string name);

fl_status fl_resources_get(const fl_resources *resources, const fl_resource_kind *kind, int64_t id,
                           void **state);

// A transient resource, such as a TensorArray, is a buffer without a name. The table keeps a
// reference to it until the first sweep that finds it unmarked: at the end of an Invoke.
fl_status fl_resources_add_transient(fl_resources *resources, fl_buffer *buffer, int32_t *id);
fl_status fl_resources_get_transient(const fl_resources *resources, const fl_buffer_kind *kind,
                                     int64_t id, void **contents);

// Takes any id.
void fl_resources_mark(fl_resources *resources, int64_t id);
void fl_resources_sweep(fl_resources *resources);

void fl_resources_destroy(fl_resources *resources);

#endif
