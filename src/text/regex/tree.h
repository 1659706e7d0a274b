// The structure of a pattern.

#ifndef FL_TEXT_REGEX_TREE_H
#define FL_TEXT_REGEX_TREE_H

#include "text/regex/program.h"

typedef enum fl_regex_node_kind {
    FL_NODE_LEAF,
    FL_NODE_SEQUENCE,  // Without children, it is the empty text.
    FL_NODE_CHOICE,
    FL_NODE_REPETITION,
    FL_NODE_GROUP,
} fl_regex_node_kind;

// In the order of their letters, "imsU".
enum fl_regex_flags {
    FL_FOLDS_CASE = 1 << 0,
    FL_MULTILINE = 1 << 1,
    FL_DOT_TAKES_NEWLINE = 1 << 2,
    FL_LAZY = 1 << 3,
};

enum { FL_UNBOUNDED = -1 };

typedef struct fl_repetition {
    int32_t least;
    int32_t most;
    unsigned flags;   // The fl_regex_flags that apply to it.
    bool is_counted;  // It was written in braces.
} fl_repetition;

// Whether it means *, + or ?.
static inline bool fl_is_operator(fl_repetition count) {
    return count.most == FL_UNBOUNDED ? count.least <= 1 : count.least == 0 && count.most == 1;
}

// Children are linked from right to left, the order in which they are compiled.
typedef struct fl_regex_node {
    fl_regex_node_kind kind;
    bool may_be_empty;  // Known once it is simplified.
    int32_t copies;     // The largest product of nested counts within it.
    union {
        fl_regex_instruction leaf;
        fl_repetition count;
        int32_t group;
    };
    struct fl_regex_node *children;
    struct fl_regex_node *sibling;
} fl_regex_node;

// For each byte of a pattern, parsing makes at most two nodes, and simplifying three.
static inline size_t fl_regex_most_nodes(size_t length) {
    return 5 * length + 2;
}

// Gives `regex` its classes and groups. The pattern must be UTF-8, and the root is group 0.
fl_status fl_regex_parse(fl_regex *regex, const char *pattern, size_t length, fl_regex_node *room,
                         fl_regex_node **root);

void fl_regex_simplify(const fl_regex *regex, fl_regex_node *root, fl_regex_node *room);

// RE2 makes one of an operator directly around another: the same if they are equal, or else a star.
void fl_merge_operators(fl_regex_node *outer);

#endif
