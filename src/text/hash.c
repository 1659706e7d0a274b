#include "text/hash.h"

#include <string.h>

static uint64_t load64(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static uint64_t load32(const uint8_t *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

// The bytes after the last whole word.
static uint64_t load_tail(const uint8_t *bytes, size_t length) {
    uint64_t word = 0;
    for (size_t i = length; i % 8 != 0; i--) {
        word = word << 8 | bytes[i - 1];
    }
    return word;
}

static uint64_t rotate_right(uint64_t word, int bits) {
    return word >> bits | word << (64 - bits);
}

static uint64_t rotate_left(uint64_t word, int bits) {
    return rotate_right(word, 64 - bits);
}

static uint64_t fold(uint64_t word) {
    return word ^ word >> 47;
}

// ---- FarmHash, which has a formula for each range of lengths.

static const uint64_t k0 = UINT64_C(0xC3A5C85C97CB3127);
static const uint64_t k1 = UINT64_C(0xB492B66FBE98F273);
static const uint64_t k2 = UINT64_C(0x9AE16A3B2F90404F);

typedef struct word_pair {
    uint64_t low;
    uint64_t high;
} word_pair;

static uint64_t merge(uint64_t low, uint64_t high, uint64_t factor) {
    return fold((high ^ fold((low ^ high) * factor)) * factor) * factor;
}

static uint64_t farm_to_16(const uint8_t *bytes, size_t length) {
    const uint64_t factor = k2 + 2 * length;
    if (length >= 8) {
        const uint64_t head = load64(bytes) + k2;
        const uint64_t tail = load64(bytes + length - 8);
        return merge(rotate_right(tail, 37) * factor + head,
                     (rotate_right(head, 25) + tail) * factor, factor);
    }
    if (length >= 4) {
        return merge(length + (load32(bytes) << 3), load32(bytes + length - 4), factor);
    }
    if (length > 0) {
        const uint64_t head = bytes[0] + ((uint64_t)bytes[length / 2] << 8);
        const uint64_t tail = length + ((uint64_t)bytes[length - 1] << 2);
        return fold(head * k2 ^ tail * k0) * k2;
    }
    return k2;
}

static word_pair reduce_four(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t salt) {
    return (word_pair){rotate_right(a + b, 43) + rotate_right(c, 30) + d,
                       a + rotate_right(b + salt, 18) + c};
}

static uint64_t farm_to_64(const uint8_t *bytes, size_t length) {
    const uint8_t *end = bytes + length;
    const uint64_t factor = k2 + 2 * length;
    const uint64_t head = load64(bytes) * (length <= 32 ? k1 : k2);
    const word_pair outer =
        reduce_four(head, load64(bytes + 8), load64(end - 8) * factor, load64(end - 16) * k2, k2);
    const uint64_t hash = merge(outer.low, outer.high, factor);
    if (length <= 32) {
        return hash;
    }
    const word_pair inner = reduce_four(load64(bytes + 16) * factor, load64(bytes + 24),
                                        (outer.low + load64(end - 32)) * factor,
                                        (hash + load64(end - 24)) * factor, head);
    return merge(inner.low, inner.high, factor);
}

typedef struct farm_state {
    uint64_t x, y, z;
    word_pair v, w;
} farm_state;

static word_pair absorb_32(const uint8_t *bytes, uint64_t low, uint64_t high) {
    const uint64_t first = low + load64(bytes);
    const uint64_t sum = first + load64(bytes + 8) + load64(bytes + 16);
    const uint64_t last = load64(bytes + 24);
    return (word_pair){sum + last,
                       rotate_right(high + first + last, 21) + rotate_right(sum, 44) + first};
}

static farm_state absorb_64(farm_state s, const uint8_t *bytes, uint64_t factor, uint64_t weight) {
    const uint64_t x =
        rotate_right(s.x + s.y + s.v.low + load64(bytes + 8), 37) * factor ^ s.w.high * weight;
    const uint64_t y = rotate_right(s.y + s.v.high + load64(bytes + 48), 42) * factor +
                       s.v.low * weight + load64(bytes + 40);
    const uint64_t z = rotate_right(s.z + s.w.low, 33) * factor;
    return (farm_state){
        .x = z,
        .y = y,
        .z = x,
        .v = absorb_32(bytes, s.v.high * factor, x + s.w.low),
        .w = absorb_32(bytes + 32, z + s.w.high, y + load64(bytes + 16)),
    };
}

static uint64_t farm_long(const uint8_t *bytes, size_t length) {
    const uint64_t seed = 81;
    farm_state s = {.x = seed * k2 + load64(bytes), .y = seed * k1 + 113};
    s.z = fold(s.y * k2 + 113) * k2;
    for (size_t done = 0; length - done > 64; done += 64) {
        s = absorb_64(s, bytes + done, k1, 1);
    }
    // The last block ends with the data, so it may overlap the one before.
    const uint64_t factor = k1 + 2 * (s.z & 0xff);
    s.w.low += (length - 1) % 64;
    s.v.low += s.w.low;
    s.w.low += s.v.low;
    s = absorb_64(s, bytes + length - 64, factor, 9);
    return merge(merge(s.v.low, s.w.low, factor) + fold(s.y) * k0 + s.z,
                 merge(s.v.high, s.w.high, factor) + s.x, factor);
}

uint64_t fl_fingerprint64(const void *data, size_t length) {
    if (length <= 16) {
        return farm_to_16(data, length);
    }
    return length <= 64 ? farm_to_64(data, length) : farm_long(data, length);
}

// ---- MurmurHash.

uint64_t fl_hash64(const void *data, size_t length) {
    const uint8_t *bytes = data;
    const uint64_t factor = UINT64_C(0xC6A4A7935BD1E995);
    uint64_t hash = UINT64_C(0xDECAFCAFFE) ^ length * factor;
    for (size_t done = 0; length - done >= 8; done += 8) {
        hash = (hash ^ fold(load64(bytes + done) * factor) * factor) * factor;
    }
    if (length % 8 != 0) {
        hash = (hash ^ load_tail(bytes, length)) * factor;
    }
    return fold(fold(hash) * factor);
}

// ---- SipHash.

FL_ALWAYS_INLINE void sip_rounds(uint64_t v[4], int count) {
    for (int i = 0; i < count; i++) {
        v[0] += v[1];
        v[2] += v[3];
        v[1] = rotate_left(v[1], 13) ^ v[0];
        v[3] = rotate_left(v[3], 16) ^ v[2];
        v[0] = rotate_left(v[0], 32) + v[3];
        v[2] += v[1];
        v[1] = rotate_left(v[1], 17) ^ v[2];
        v[3] = rotate_left(v[3], 21) ^ v[0];
        v[2] = rotate_left(v[2], 32);
    }
}

FL_ALWAYS_INLINE void sip_absorb(uint64_t v[4], uint64_t word) {
    v[3] ^= word;
    sip_rounds(v, 2);
    v[0] ^= word;
}

uint64_t fl_siphash(const uint64_t key[2], const void *data, size_t length) {
    const uint8_t *bytes = data;
    uint64_t v[4] = {key[0] ^ UINT64_C(0x736F6D6570736575), key[1] ^ UINT64_C(0x646F72616E646F6D),
                     key[0] ^ UINT64_C(0x6C7967656E657261), key[1] ^ UINT64_C(0x7465646279746573)};
    for (size_t done = 0; length - done >= 8; done += 8) {
        sip_absorb(v, load64(bytes + done));
    }
    sip_absorb(v, load_tail(bytes, length) | (uint64_t)length << 56);
    v[2] ^= 0xff;
    sip_rounds(v, 4);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}

uint64_t fl_join_fingerprints(uint64_t first, uint64_t second) {
    const uint64_t multiplier = UINT64_C(0xc6a4a7935bd1e995);
    second *= multiplier;
    uint64_t hash = (first ^ multiplier ^ (second ^ second >> 47) * multiplier) * multiplier;
    hash = (hash ^ hash >> 47) * multiplier;
    return hash ^ hash >> 47;
}
