#include "formats/trie.h"

// The parts of a unit. One that holds a value has the top bit set, so that it matches no byte.
static const uint32_t is_value = UINT32_C(1) << 31;
enum { LABEL = 0xff, HAS_VALUE = 0x100, IS_FAR = 0x200, OFFSET_SHIFT = 10 };

static bool read_unit(fl_bytes trie, uint32_t node, uint32_t *unit) {
    const bool exists = node < trie.size / sizeof *unit;
    *unit = exists ? (uint32_t)fl_read_unsigned(trie.data + node * sizeof *unit, sizeof *unit) : 0;
    return exists;
}

static uint32_t offset_of(uint32_t unit) {
    return unit >> OFFSET_SHIFT << (unit & IS_FAR ? 8 : 0);
}

bool fl_trie_step(fl_bytes trie, uint32_t *node, char byte) {
    uint32_t unit;
    if (!read_unit(trie, *node, &unit)) {
        return false;
    }
    const uint32_t child = *node ^ offset_of(unit) ^ (uint8_t)byte;
    if (!read_unit(trie, child, &unit) || (unit & (is_value | LABEL)) != (uint8_t)byte) {
        return false;
    }
    *node = child;
    return true;
}

bool fl_trie_walk(fl_bytes trie, uint32_t *node, const char *bytes, size_t length) {
    uint32_t reached = *node;
    for (size_t i = 0; i < length; i++) {
        if (!fl_trie_step(trie, &reached, bytes[i])) {
            return false;
        }
    }
    *node = reached;
    return true;
}

bool fl_trie_value(fl_bytes trie, uint32_t node, uint32_t *value) {
    uint32_t unit;
    if (!read_unit(trie, node, &unit) || !(unit & HAS_VALUE) ||
        !read_unit(trie, node ^ offset_of(unit), &unit)) {
        return false;
    }
    *value = unit & ~is_value;
    return true;
}

size_t fl_trie_longest(fl_bytes trie, const char *text, size_t length, uint32_t *value) {
    size_t longest = 0;
    uint32_t node = 0;
    for (size_t i = 0; i < length && fl_trie_step(trie, &node, text[i]); i++) {
        longest = fl_trie_value(trie, node, value) ? i + 1 : longest;
    }
    return longest;
}
