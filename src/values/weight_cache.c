#include "values/weight_cache.h"

#include <stdlib.h>

#include "base/locks.h"
#include "base/pages.h"
#include "base/scratch.h"
#include "text/hash.h"

enum { MOST_SOURCES = 8, LEAST_BUCKETS = 64, MOST_SLAB_BYTES = 64 << 20 };

typedef struct source {
    fl_mapping bytes;
    bool is_mapped_file;
} source;

// The layout is compared in full, so even a forged fingerprint finds only well-formed weights.
typedef struct entry {
    struct entry *next;  // In its bucket.
    size_t number;
    uint64_t fingerprint;
    fl_layout layout;
    void *data;
    bool is_in_slab;
} entry;

// Pages from which entries are cut, one after another.
typedef struct slab {
    struct slab *next;
    char *pages;
    size_t used;
    size_t room;  // 0 once it is trimmed.
} slab;

struct fl_weight_cache {
    source sources[MOST_SOURCES];
    size_t source_count;
    size_t source_bytes;

    // Held while packing, so that interpreters which start together do the work once.
    fl_lock lock;
    fl_memory memory;  // Its messages go to whoever holds the lock.
    size_t member_count;
    entry **buckets;
    size_t bucket_count;
    size_t entry_count;
    slab *slabs;  // The newest first.
};

typedef struct fl_cache_member {
    fl_weight_cache *cache;
    bool *has_counted;  // For each entry.
    size_t counted_bytes;
    size_t unsettled_bytes;
} fl_cache_member;

fl_weight_cache *fl_weight_cache_create(fl_memory *memory) {
    fl_weight_cache *cache = fl_alloc_public(memory, 1, sizeof *cache);
    if (cache) {
        fl_lock_create(&cache->lock);
        cache->memory.limit = FL_MAX_BYTES;
    }
    return cache;
}

void fl_weight_cache_destroy(fl_weight_cache *cache) {
    if (cache) {
        fl_lock_destroy(&cache->lock);
        free(cache);
    }
}

void fl_weight_cache_add_source(fl_weight_cache *cache, fl_mapping bytes, bool is_mapped_file) {
    if (bytes.size > 0 && cache->source_count < MOST_SOURCES) {
        cache->sources[cache->source_count++] = (source){bytes, is_mapped_file};
        cache->source_bytes += bytes.size;
    }
}

static bool is_in_source(const fl_weight_cache *cache, const void *data) {
    bool found = false;
    for (size_t i = 0; i < cache->source_count; i++) {
        const fl_mapping *bytes = &cache->sources[i].bytes;
        found |= (uintptr_t)data - (uintptr_t)bytes->data < bytes->size;
    }
    return found;
}

static uint64_t fingerprint_shape(const fl_shape *shape) {
    return shape ? fl_fingerprint64(shape->dims, (size_t)shape->rank * sizeof *shape->dims) : 0;
}

static uint64_t fingerprint_elements(const fl_weight_cache *cache, const fl_tensor *tensor) {
    if (!tensor) {
        return 0;
    }
    const fl_quant *quant = &tensor->quant;
    const size_t channels = (size_t)quant->channels;
    const size_t bytes = fl_divide_up(fl_tensor_count(tensor) * fl_type_bits(tensor->type), 8);
    const uint64_t words[] = {
        is_in_source(cache, tensor->data) ? (uintptr_t)tensor->data
                                          : fl_fingerprint64(tensor->data, bytes),
        tensor->type,
        fingerprint_shape(&tensor->shape),
        channels > 0 ? fl_fingerprint64(quant->scales, channels * sizeof(float)) : 0,
        channels > 0 ? fl_fingerprint64(quant->zero_points, channels * sizeof(int32_t)) : 0,
        (uint32_t)quant->axis,
        (uint32_t)quant->block_size,
        fingerprint_shape(quant->block_shape),
    };
    return fl_fingerprint64(words, sizeof words);
}

static uint64_t fingerprint_packing(const fl_weight_cache *cache, const fl_packing *packing) {
    uint64_t fingerprint = fl_fingerprint64(packing->layout.words, sizeof packing->layout.words);
    for (size_t i = 0; i < packing->source_count; i++) {
        const fl_tensor *tensor = packing->sources[i];
        const uint64_t words[] = {
            fingerprint,
            fingerprint_elements(cache, tensor),
            fingerprint_elements(cache, tensor ? tensor->quant.block_scales : NULL),
            fingerprint_elements(cache, tensor ? tensor->quant.block_zero_points : NULL),
        };
        fingerprint = fl_fingerprint64(words, sizeof words);
    }
    return fingerprint;
}

static bool same_layout(const fl_layout *a, const fl_layout *b) {
    return a->packer == b->packer && a->kernel == b->kernel && a->bytes == b->bytes &&
           memcmp(a->words, b->words, sizeof a->words) == 0;
}

static entry *find(const fl_weight_cache *cache, uint64_t fingerprint, const fl_layout *layout) {
    entry *at = cache->buckets ? cache->buckets[fingerprint % cache->bucket_count] : NULL;
    while (at && !(at->fingerprint == fingerprint && same_layout(&at->layout, layout))) {
        at = at->next;
    }
    return at;
}

static void link_entry(fl_weight_cache *cache, entry *added) {
    entry **bucket = &cache->buckets[added->fingerprint % cache->bucket_count];
    added->next = *bucket;
    *bucket = added;
}

// Empties the table, and returns its entries as one list.
static entry *unlink_entries(fl_weight_cache *cache) {
    entry *all = NULL;
    for (size_t i = 0; i < cache->bucket_count; i++) {
        for (entry *at = cache->buckets[i], *next; at; at = next) {
            next = at->next;
            at->next = all;
            all = at;
        }
    }
    fl_free(&cache->memory, cache->buckets);
    cache->buckets = NULL;
    cache->bucket_count = 0;
    return all;
}

static fl_status reserve_bucket(fl_weight_cache *cache) {
    if (cache->entry_count < cache->bucket_count) {
        return FL_OK;
    }
    const size_t count = fl_max_size(2 * cache->bucket_count, LEAST_BUCKETS);
    entry **buckets = fl_alloc(&cache->memory, count, sizeof(entry *));
    if (!buckets) {
        return FL_NO_MEMORY;
    }
    entry *all = unlink_entries(cache);
    cache->buckets = buckets;
    cache->bucket_count = count;
    for (entry *next; all; all = next) {
        next = all->next;
        link_entry(cache, all);
    }
    return FL_OK;
}

static void trim_slab(slab *last) {
    if (last && last->room > 0) {
        fl_trim_pages(last->pages, last->used + last->room, last->used);
        last->room = 0;
    }
}

// Packed weights are up to a few times the size of the model's, and spare room costs nothing.
static slab *add_slab(fl_weight_cache *cache, size_t least) {
    const size_t expected = 4 * fl_min_size(cache->source_bytes, MOST_SLAB_BYTES / 4);
    const size_t bytes = fl_max_size(least, expected) + FL_CACHE_LINE;
    slab *added = fl_alloc(&cache->memory, 1, sizeof *added);
    char *pages = added ? fl_map_pages(bytes) : NULL;
    if (!pages) {
        fl_free(&cache->memory, added);
        return NULL;
    }
    trim_slab(cache->slabs);
    *added = (slab){.next = cache->slabs, .pages = pages, .room = bytes};
    return cache->slabs = added;
}

// NULL if the heap has to do.
static slab *slab_with_room(fl_weight_cache *cache, size_t bytes) {
    if (cache->slabs && cache->slabs->room > bytes) {
        return cache->slabs;
    }
    return cache->source_bytes < FL_WORTH_HUGE_PAGE ? NULL : add_slab(cache, bytes);
}

static void free_entry(fl_weight_cache *cache, entry *gone) {
    fl_free(&cache->memory, gone->is_in_slab ? NULL : gone->data);
    fl_free(&cache->memory, gone);
}

static fl_status add_entry(fl_weight_cache *cache, uint64_t fingerprint, const fl_packing *packing,
                           entry **result) {
    FL_TRY(reserve_bucket(cache));
    entry *added = fl_alloc(&cache->memory, 1, sizeof *added);
    if (!added) {
        return FL_NO_MEMORY;
    }
    const size_t bytes = fl_scratch_size(packing->layout.bytes, 1);
    slab *home = slab_with_room(cache, bytes);
    *added = (entry){
        .number = cache->entry_count,
        .fingerprint = fingerprint,
        .layout = packing->layout,
        .data =
            home ? home->pages + home->used : fl_alloc_data(&cache->memory, packing->layout.bytes),
        .is_in_slab = home != NULL,
    };
    const fl_status status =
        added->data ? packing->pack(packing->context, added->data) : FL_NO_MEMORY;
    if (status != FL_OK) {
        free_entry(cache, added);
        return status;
    }
    if (home) {
        home->used += bytes;
        home->room -= bytes;
    }
    cache->entry_count++;
    link_entry(cache, added);
    *result = added;
    return FL_OK;
}

// With the lock held.
static fl_status claim(fl_env *env, uint64_t fingerprint, const fl_packing *packing, void **data) {
    fl_cache_member *member = env->cache_member;
    fl_weight_cache *cache = member->cache;
    bool *has_counted = fl_grow(&env->memory, member->has_counted, cache->entry_count + 1, 1);
    if (!has_counted) {
        return FL_NO_MEMORY;
    }
    member->has_counted = has_counted;
    entry *found = find(cache, fingerprint, &packing->layout);
    const size_t cost = found && has_counted[found->number] ? 0 : packing->layout.bytes;
    FL_TRY(cost > 0 ? fl_memory_count(&env->memory, cost) : FL_OK);
    if (!found) {
        const fl_status status = add_entry(cache, fingerprint, packing, &found);
        if (status != FL_OK) {
            env->memory.used -= cost;
            return status;
        }
        member->unsettled_bytes += cost;
    }
    has_counted[found->number] = true;
    member->counted_bytes += cost;
    *data = found->data;
    return FL_OK;
}

static fl_status share(fl_env *env, const fl_packing *packing, void **data) {
    fl_weight_cache *cache = env->cache_member->cache;
    const uint64_t fingerprint = fingerprint_packing(cache, packing);
    fl_lock_take(&cache->lock);
    cache->memory.error = &env->error;
    const fl_status status = claim(env, fingerprint, packing, data);
    fl_lock_release(&cache->lock);
    return status;
}

fl_status fl_weight_cache_join(fl_weight_cache *cache, fl_env *env) {
    env->cache_member = fl_alloc(&env->memory, 1, sizeof(fl_cache_member));
    if (!env->cache_member) {
        return FL_NO_MEMORY;
    }
    env->cache_member->cache = cache;
    fl_lock_take(&cache->lock);
    cache->member_count++;
    fl_lock_release(&cache->lock);
    return FL_OK;
}

static void empty(fl_weight_cache *cache) {
    for (entry *all = unlink_entries(cache), *next; all; all = next) {
        next = all->next;
        free_entry(cache, all);
    }
    cache->entry_count = 0;
    trim_slab(cache->slabs);
    while (cache->slabs) {
        slab *gone = cache->slabs;
        cache->slabs = gone->next;
        fl_unmap_pages(gone->pages, gone->used);
        fl_free(&cache->memory, gone);
    }
}

void fl_weight_cache_leave(fl_env *env) {
    fl_cache_member *member = env->cache_member;
    if (!member) {
        return;
    }
    fl_lock_take(&member->cache->lock);
    if (--member->cache->member_count == 0) {
        empty(member->cache);
    }
    fl_lock_release(&member->cache->lock);
    env->memory.used -= member->counted_bytes;
    fl_free(&env->memory, member->has_counted);
    fl_free(&env->memory, member);
    env->cache_member = NULL;
}

void fl_weight_cache_settle(fl_env *env) {
    fl_cache_member *member = env->cache_member;
    if (!member || member->unsettled_bytes == 0) {
        return;
    }
    fl_weight_cache *cache = member->cache;
    fl_lock_take(&cache->lock);
    trim_slab(cache->slabs);
    fl_lock_release(&cache->lock);
    for (size_t i = 0; i < cache->source_count; i++) {
        const source *from = &cache->sources[i];
        if (from->is_mapped_file && member->unsettled_bytes >= FL_WORTH_HUGE_PAGE) {
            fl_evict_file_pages(from->bytes.data, from->bytes.size);
        }
    }
    member->unsettled_bytes = 0;
}

static bool are_constant(const fl_packing *packing) {
    bool constant = true;
    for (size_t i = 0; i < packing->source_count; i++) {
        constant &= !packing->sources[i] || fl_tensor_constancy(packing->sources[i]) == FL_CONSTANT;
    }
    return constant;
}

static fl_status reserve_own(fl_env *env, fl_packed *packed, size_t bytes) {
    if (!packed->data || packed->is_shared || bytes > packed->layout.bytes) {
        fl_packed_release(env, packed);
        packed->data = fl_alloc_data(&env->memory, bytes);
        packed->layout.bytes = bytes;
    }
    packed->is_constant = false;
    return packed->data ? FL_OK : FL_NO_MEMORY;
}

fl_status fl_packed_plan(fl_env *env, fl_packed *packed, const fl_packing *packing) {
    if (!are_constant(packing)) {
        return reserve_own(env, packed, packing->layout.bytes);
    }
    if (packed->is_constant && same_layout(&packed->layout, &packing->layout)) {
        return FL_OK;
    }
    if (env->cache_member) {
        fl_packed_release(env, packed);
        FL_TRY(share(env, packing, &packed->data));
        packed->is_shared = true;
    } else {
        FL_TRY(reserve_own(env, packed, packing->layout.bytes));
        FL_TRY(packing->pack(packing->context, packed->data));
    }
    packed->is_constant = true;
    packed->layout = packing->layout;
    return FL_OK;
}

void fl_packed_release(fl_env *env, fl_packed *packed) {
    fl_free(&env->memory, packed->is_shared ? NULL : packed->data);
    *packed = (fl_packed){0};
}
