#include "values/key_set.h"

#include "base/entropy.h"
#include "base/locks.h"
#include "text/hash.h"

static uint64_t secret[2];

// Where the system refuses, the sets still work.
static void draw_secret(void) {
    if (fl_draw_entropy(secret, sizeof secret) != 0) {
        secret[0] = (uintptr_t)secret;
    }
}

static void require_secret(void) {
    static fl_once once = FL_NOT_YET;
    fl_do_once(&once, draw_secret);
}

uint64_t fl_secret_hash(fl_string text) {
    require_secret();
    return fl_key_of_text(text).hash;
}

// At most half of the slots are ever taken.
static size_t slot_count(size_t capacity) {
    return fl_size_mul((size_t)1 << (63 - __builtin_clzll(capacity | 1)), 4);
}

size_t fl_key_set_bytes(size_t capacity) {
    return fl_size_add(fl_size_mul(capacity, sizeof(fl_key)),
                       fl_size_mul(slot_count(capacity), sizeof(uint32_t)));
}

void fl_key_set_init(fl_key_set *set, void *memory, size_t capacity) {
    require_secret();
    *set = (fl_key_set){.keys = memory, .slot_mask = slot_count(capacity) - 1};
    set->slots = (uint32_t *)(set->keys + capacity);
    memset(set->slots, 0, slot_count(capacity) * sizeof *set->slots);
}

// Each step can be undone, so no two integers collide.
fl_key fl_key_of_integer(uint64_t integer) {
    uint64_t hash = integer ^ secret[0];
    hash = (hash ^ hash >> 32) * UINT64_C(0xBF58476D1CE4E5B9) + secret[1];
    hash = (hash ^ hash >> 29) * UINT64_C(0x94D049BB133111EB);
    return (fl_key){.hash = hash ^ hash >> 32};
}

// The factors are the inverses of those above, modulo 2^64.
uint64_t fl_integer_of_key(const fl_key *key) {
    uint64_t hash = (key->hash ^ key->hash >> 32) * UINT64_C(0x319642B2D24D8EC3);
    hash = ((hash ^ hash >> 29 ^ hash >> 58) - secret[1]) * UINT64_C(0x96DE1B173F119089);
    return hash ^ hash >> 32 ^ secret[0];
}

fl_key fl_key_of_text(fl_string text) {
    return (fl_key){fl_siphash(secret, text.data, text.length), text};
}

// The slot that holds `key`, or else the free one where it belongs.
static uint32_t *probe(const fl_key_set *set, const fl_key *key) {
    size_t slot = (size_t)key->hash & set->slot_mask;
    for (; set->slots[slot] != 0; slot = (slot + 1) & set->slot_mask) {
        const fl_key *held = &set->keys[set->slots[slot] - 1];
        if (held->hash == key->hash && fl_string_equal(held->text, key->text)) {
            break;
        }
    }
    return &set->slots[slot];
}

size_t fl_key_set_find(const fl_key_set *set, const fl_key *key) {
    const size_t slot = *probe(set, key);
    return slot != 0 ? slot - 1 : FL_NO_KEY;
}

size_t fl_key_set_add(fl_key_set *set, const fl_key *key) {
    uint32_t *slot = probe(set, key);
    if (*slot == 0) {
        set->keys[set->count++] = *key;
        *slot = (uint32_t)set->count;
    }
    return *slot - 1;
}

// The keys that had to step over its slot move back.
void fl_key_set_remove(fl_key_set *set, size_t number) {
    const size_t mask = set->slot_mask;
    size_t hole = (size_t)(probe(set, &set->keys[number]) - set->slots);
    for (size_t slot = (hole + 1) & mask; set->slots[slot] != 0; slot = (slot + 1) & mask) {
        const size_t home = (size_t)set->keys[set->slots[slot] - 1].hash;
        if (((slot - home) & mask) >= ((slot - hole) & mask)) {
            set->slots[hole] = set->slots[slot];
            hole = slot;
        }
    }
    set->slots[hole] = 0;
    if (number != --set->count) {
        *probe(set, &set->keys[set->count]) = (uint32_t)number + 1;
        set->keys[number] = set->keys[set->count];
    }
}
