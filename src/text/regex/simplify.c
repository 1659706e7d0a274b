// Rewrites the tree as RE2 does. The pattern accepts the same texts afterwards, but where the body
// of a loop may be empty, its form decides which match is preferred.
//
// There are two passes, and each reverses the lists of children.

#include <string.h>

#include "text/regex/tree.h"

// Each shared prefix deepens the tree, so none is taken out below this depth.
enum { DEEPEST_PREFIX = 32 };

typedef fl_regex_node node;

typedef struct simplifier {
    const fl_regex *regex;
    node *room;
} simplifier;

static void replace(node *old, node with) {
    with.sibling = old->sibling;
    *old = with;
}

static void unwrap_if_single(node *list) {
    if (list->children && !list->children->sibling) {
        replace(list, *list->children);
    }
}

static bool is_empty(const node *item) {
    return item->kind == FL_NODE_SEQUENCE && !item->children;
}

static bool is_character(const node *item) {
    return item->kind == FL_NODE_LEAF && item->leaf.opcode != FL_REGEX_ASSERT;
}

static bool repeats_character(const node *item) {
    return item->kind == FL_NODE_REPETITION && is_character(item->children);
}

static bool are_equal_leaves(const fl_regex *regex, const node *a, const node *b) {
    if (a->kind != FL_NODE_LEAF || b->kind != FL_NODE_LEAF || a->leaf.opcode != b->leaf.opcode) {
        return false;
    }
    if (a->leaf.opcode != FL_REGEX_CLASS) {
        return a->leaf.operand == b->leaf.operand;
    }
    const fl_regex_class *first = &regex->classes[a->leaf.operand];
    const fl_regex_class *second = &regex->classes[b->leaf.operand];
    return first->range_count == second->range_count &&
           (first->range_count == 0 ||
            memcmp(regex->ranges + first->first_range, regex->ranges + second->first_range,
                   first->range_count * sizeof *regex->ranges) == 0);
}

static bool repeat_alike(const fl_regex *regex, const node *a, const node *b) {
    return repeats_character(a) && repeats_character(b) &&
           !((a->count.flags ^ b->count.flags) & FL_LAZY) &&
           are_equal_leaves(regex, a->children, b->children);
}

static const node *first_item(const node *branch) {
    return branch->kind == FL_NODE_SEQUENCE && branch->children ? branch->children : branch;
}

static bool share_prefix(const fl_regex *regex, const node *first, const node *second) {
    const node *a = first_item(first);
    const node *b = first_item(second);
    return are_equal_leaves(regex, a, b) ||
           (repeat_alike(regex, a, b) && a->count.least == a->count.most &&
            b->count.least == a->count.least && b->count.most == a->count.most);
}

static void drop_first_item(node *branch) {
    node *rest = branch->kind == FL_NODE_SEQUENCE ? branch->children->sibling : NULL;
    replace(branch, (node){FL_NODE_SEQUENCE, .children = rest});
    unwrap_if_single(branch);
}

// ab|ac|d becomes a(b|c)|d.
static void take_out_prefixes(simplifier *self, node *choice, int depth) {
    for (node **link = &choice->children; *link && depth < DEEPEST_PREFIX;
         link = &(*link)->sibling) {
        node *last = *link;
        while (last->sibling && share_prefix(self->regex, *link, last->sibling)) {
            last = last->sibling;
        }
        if (last == *link) {
            continue;
        }
        node *whole = self->room++;
        node *prefix = self->room++;
        node *rest = self->room++;
        *whole = (node){FL_NODE_SEQUENCE, .children = prefix, .sibling = last->sibling};
        *prefix = *first_item(*link);
        *rest = (node){FL_NODE_CHOICE, .children = *link};
        prefix->sibling = rest;
        last->sibling = NULL;
        for (node *branch = *link; branch; branch = branch->sibling) {
            drop_first_item(branch);
        }
        take_out_prefixes(self, rest, depth + 1);
        *link = whole;
    }
    unwrap_if_single(choice);
}

void fl_merge_operators(node *outer) {
    const node *inner = outer->children;
    fl_repetition *count = &outer->count;
    if (inner->kind != FL_NODE_REPETITION || inner->count.flags != count->flags ||
        !fl_is_operator(*count) || !fl_is_operator(inner->count)) {
        return;
    }
    if (inner->count.least != count->least || inner->count.most != count->most) {
        if (inner->count.is_counted && !count->is_counted) {
            return;
        }
        count->least = 0;
        count->most = FL_UNBOUNDED;
    }
    count->is_counted |= inner->count.is_counted;
    outer->children = inner->children;
}

// The first pass. A sequence within a sequence, or a choice within a choice, dissolves in it.
static void regroup(simplifier *self, node *parent, int depth) {
    node *child = parent->children;
    parent->children = NULL;
    for (node *earlier; child; child = earlier) {
        earlier = child->sibling;
        regroup(self, child, depth + 1);
        const bool dissolves = child->kind == parent->kind && child->children &&
                               (child->kind == FL_NODE_SEQUENCE || child->kind == FL_NODE_CHOICE);
        node *first = dissolves ? child->children : child;
        node *last = first;
        while (dissolves && last->sibling) {
            last = last->sibling;
        }
        last->sibling = parent->children;
        parent->children = first;
    }
    child = parent->children;
    if (parent->kind == FL_NODE_CHOICE) {
        take_out_prefixes(self, parent, depth);
    } else if (parent->kind == FL_NODE_REPETITION && child && child->kind == FL_NODE_REPETITION &&
               !parent->count.is_counted && !child->count.is_counted) {
        fl_merge_operators(parent);
    }
}

// a+a? and a+a become one repetition.
static bool absorb_sibling(const fl_regex *regex, node *item) {
    const node *next = item->sibling;
    if (!next || !repeats_character(item) ||
        !(are_equal_leaves(regex, item->children, next) || repeat_alike(regex, item, next))) {
        return false;
    }
    const fl_repetition more = next->kind == FL_NODE_LEAF ? (fl_repetition){1, 1} : next->count;
    fl_repetition *count = &item->count;
    const bool loops = count->most == FL_UNBOUNDED || more.most == FL_UNBOUNDED;
    count->least += more.least;
    count->most = loops ? FL_UNBOUNDED : count->most + more.most;
    count->is_counted = true;
    item->sibling = next->sibling;
    return true;
}

static void reduce_repetition(simplifier *self, node *item) {
    if (item->count.most == 0 || is_empty(item->children)) {
        replace(item, (node){FL_NODE_SEQUENCE, .may_be_empty = true});
    } else if (item->count.least == 1 && item->count.most == 1) {
        replace(item, *item->children);
        if (item->kind == FL_NODE_REPETITION) {
            item->count.is_counted = true;
        }
    } else if (item->count.least == 0 && item->count.most > 1) {
        // x{0,3} becomes (x{1,3})?, whose operator may merge with one around it.
        node *inner = self->room++;
        *inner = *item;
        inner->count.least = 1;
        inner->sibling = NULL;
        item->children = inner;
        item->count.most = 1;
        item->may_be_empty = true;
    } else {
        item->may_be_empty |= item->count.least == 0;
        fl_merge_operators(item);
    }
}

// The second pass.
static void reduce(simplifier *self, node *parent) {
    const bool is_choice = parent->kind == FL_NODE_CHOICE;
    node *child = parent->children;
    parent->children = NULL;
    parent->may_be_empty = !is_choice && !is_character(parent);
    while (child) {
        if (parent->kind == FL_NODE_SEQUENCE && absorb_sibling(self->regex, child)) {
            continue;
        }
        node *later = child->sibling;
        reduce(self, child);
        parent->may_be_empty = is_choice ? parent->may_be_empty || child->may_be_empty
                                         : parent->may_be_empty && child->may_be_empty;
        child->sibling = parent->children;
        parent->children = child;
        child = later;
    }
    if (parent->kind == FL_NODE_REPETITION) {
        reduce_repetition(self, parent);
    }
}

void fl_regex_simplify(const fl_regex *regex, fl_regex_node *root, fl_regex_node *room) {
    simplifier self = {regex, room};
    regroup(&self, root, 0);
    reduce(&self, root);
}
