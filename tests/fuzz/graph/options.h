// The options of a node: a builtin's struct, a NodeDef or a FlexBuffer map.

#ifndef FL_TESTS_OPTIONS_H
#define FL_TESTS_OPTIONS_H

#include "formats/node_def.h"
#include "graph/binding.h"
#include "loader/option_tables.h"
#include "sketch.h"

enum { MAX_ITEMS = 16 };

// Without items, and unless it is a list, the attribute is absent.
typedef struct attr_sketch {
    bool is_list;
    size_t count;
    fl_attr_value items[MAX_ITEMS];
} attr_sketch;

static inline bool is_pointer_option(const fl_option *option) {
    return option->kind == FL_OPTION_STRING || option->kind == FL_OPTION_FLOATS ||
           option->kind == FL_OPTION_BYTES;
}

// Takes a builtin's struct, which may be NULL, and what it points to.
void keep_builtin_options(node_sketch *node, const void *options);

// Gives them back, or NULL if the node has none.
void *builtin_options_of(const node_sketch *node);

// For a node with a name, whose row that is.
void set_attr(node_sketch *node, const fl_binding *row, const char *name, const attr_sketch *value);
attr_sketch get_attr(const node_sketch *node, const fl_attr *attr);

// What a NodeDef holds for an attribute, or for each item of a list.
fl_attr_value_kind item_kind_of(const fl_attr *attr);

// The bytes of an FL_ATTR_VALUE_SHAPE.
fl_bytes shape_message(const fl_shape *shape);

#endif
