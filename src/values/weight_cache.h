// Packed weights, which all the interpreters of a model share with all their signatures and call
// sites. Each interpreter counts those that it has asked for once against its own limit, and they
// last until the model has no interpreter left.

#ifndef FL_VALUES_WEIGHT_CACHE_H
#define FL_VALUES_WEIGHT_CACHE_H

#include "base/env.h"
#include "base/file.h"
#include "values/tensor.h"

// Safe to use from several threads.
typedef struct fl_weight_cache fl_weight_cache;

// Returns NULL with a message. `memory` only vets the request.
fl_weight_cache *fl_weight_cache_create(fl_memory *memory);
void fl_weight_cache_destroy(fl_weight_cache *cache);

// Before anyone joins: names bytes that outlive the cache and never change, so that constants
// there are known by their address. Any others are known by a fingerprint of their contents.
void fl_weight_cache_add_source(fl_weight_cache *cache, fl_mapping bytes, bool is_mapped_file);

// An `env` that has joined no cache packs for itself. It leaves once no fl_packed is in use.
fl_status fl_weight_cache_join(fl_weight_cache *cache, fl_env *env);
void fl_weight_cache_leave(fl_env *env);

// After a spell of packing: gives back the spare room, and the pages of the files that were read.
void fl_weight_cache_settle(fl_env *env);

enum { FL_LAYOUT_WORDS = 32 };

// Everything but the sources that decides the packed bytes, and nothing that a resize changes in
// vain. The names are literals.
typedef struct fl_layout {
    const void *packer;
    const char *kernel;
    size_t bytes;
    uint64_t words[FL_LAYOUT_WORDS];
} fl_layout;

typedef struct fl_packing {
    fl_layout layout;
    // Their elements, types, shapes and quantisations all count. Some may be NULL.
    const fl_tensor *const *sources;
    size_t source_count;
    // Writes layout.bytes, aligned to a cache line. It is not called if someone else has, so what
    // it finds out about the weights it must leave among those bytes.
    fl_status (*pack)(void *context, void *to);
    void *context;
} fl_packing;

// What one step has packed. Zeroed before the first plan.
typedef struct fl_packed {
    void *data;
    bool is_constant;  // Then it is ready, and must not be written. Otherwise it is only room.
    bool is_shared;
    fl_layout layout;
} fl_packed;

// Packs constant sources, unless that has been done for this layout. For others it makes room.
fl_status fl_packed_plan(fl_env *env, fl_packed *packed, const fl_packing *packing);
void fl_packed_release(fl_env *env, fl_packed *packed);

#endif
