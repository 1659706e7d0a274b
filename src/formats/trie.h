// Reads a double-array trie in the layout of darts-clone, which tokenisers keep in their models.
// The bytes may be anything: what leads out of them is no match.

#ifndef FL_FORMATS_TRIE_H
#define FL_FORMATS_TRIE_H

#include "formats/bytes.h"

// A node is the number of a 32-bit unit, and the root is 0. This moves along one byte, if it can.
bool fl_trie_step(fl_bytes trie, uint32_t *node, char byte);

// The same for several, all or none.
bool fl_trie_walk(fl_bytes trie, uint32_t *node, const char *bytes, size_t length);

// Whether a key ends at `node`, and its value.
bool fl_trie_value(fl_bytes trie, uint32_t node, uint32_t *value);

// The length of the longest key that begins the text, or 0.
size_t fl_trie_longest(fl_bytes trie, const char *text, size_t length, uint32_t *value);

#endif
