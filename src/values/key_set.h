// A hash set that numbers its keys in the order of their arrival. The hash has a secret that is
// drawn for each process, so no choice of keys makes it slow, and no result depends on it.

#ifndef FL_VALUES_KEY_SET_H
#define FL_VALUES_KEY_SET_H

#include "values/strings.h"

// A set holds integers or strings, not both. Distinct integers have distinct hashes.
typedef struct fl_key {
    uint64_t hash;
    fl_string text;  // Borrowed. Empty for an integer.
} fl_key;

typedef struct fl_key_set {
    fl_key *keys;     // By number. This is the start of the set's memory.
    uint32_t *slots;  // The number of a key plus 1, or 0.
    size_t slot_mask;
    size_t count;
} fl_key_set;

#define FL_NO_KEY SIZE_MAX

// The caller provides the memory, for no more than INT32_MAX keys.
size_t fl_key_set_bytes(size_t capacity);
void fl_key_set_init(fl_key_set *set, void *memory, size_t capacity);

// Keys serve for any set, but can be made only after the first fl_key_set_init.
fl_key fl_key_of_integer(uint64_t integer);
fl_key fl_key_of_text(fl_string text);
uint64_t fl_integer_of_key(const fl_key *key);

// The same hash, for a table that is no set.
uint64_t fl_secret_hash(fl_string text);

// Starts to load what a search for `key` will read first.
static inline void fl_key_set_prefetch(const fl_key_set *set, const fl_key *key) {
    __builtin_prefetch(&set->slots[key->hash & set->slot_mask]);
}

// The number of `key`, or FL_NO_KEY.
size_t fl_key_set_find(const fl_key_set *set, const fl_key *key);

// The number of `key`, which is added if it is new. There must be room for it.
size_t fl_key_set_add(fl_key_set *set, const fl_key *key);

// Removes the key with this number, which the last key then takes.
void fl_key_set_remove(fl_key_set *set, size_t number);

// Takes up a number for something that equals nothing, such as NaN.
static inline size_t fl_key_set_skip(fl_key_set *set) {
    return set->count++;
}

#endif
