// The options of a Flex node: TensorFlow's NodeDef message, with the op's name and attributes.

#ifndef FL_FORMATS_NODE_DEF_H
#define FL_FORMATS_NODE_DEF_H

#include "base/error.h"
#include "formats/protobuf.h"

// Everything here borrows from the options.
typedef struct fl_node_def {
    fl_bytes op;
    fl_bytes message;
} fl_node_def;

// From a Flex node's custom options, a FlexBuffer vector of the op's name and the NodeDef.
// Validates the whole message once, and refuses names that disagree.
fl_status fl_node_def_parse(fl_error *error, const void *options, size_t size, fl_node_def *node);

typedef enum fl_attr_value_kind {
    FL_ATTR_VALUE_NONE,
    FL_ATTR_VALUE_INT,
    FL_ATTR_VALUE_FLOAT,
    FL_ATTR_VALUE_BOOL,
    FL_ATTR_VALUE_STRING,
    FL_ATTR_VALUE_TYPE,
    FL_ATTR_VALUE_SHAPE,
    FL_ATTR_VALUE_TENSOR,
    FL_ATTR_VALUE_FUNCTION,
    FL_ATTR_VALUE_LIST,
} fl_attr_value_kind;

typedef struct fl_attr_value {
    fl_attr_value_kind kind;
    int64_t integer;  // An int, a bool, or a type as TensorFlow's DataType numbers it.
    float real;
    fl_bytes bytes;  // A string, the name of a function, or the nested message.
} fl_attr_value;

// FL_ATTR_VALUE_NONE if the node has no such attribute. Of duplicates, the last counts.
fl_attr_value fl_node_def_attr(const fl_node_def *node, const char *name);

// The same in two steps, for passing an AttrValue message on. It is empty if there is none.
fl_bytes fl_node_def_attr_message(const fl_node_def *node, const char *name);
fl_attr_value fl_attr_value_decode(fl_bytes message);

// Writes the AttrValue of one number, bool, type or string, or of a list of them. Returns its
// size, and only measures it if `message` is NULL.
size_t fl_attr_value_encode(const fl_attr_value *items, size_t count, bool as_list,
                            uint8_t *message);

// The node's name in the graph that the model was converted from.
fl_bytes fl_node_def_name(const fl_node_def *node);

// Goes through the items of one kind in a list.
typedef struct fl_attr_items {
    fl_attr_value_kind kind;
    fl_proto_scalars fields;
} fl_attr_items;

fl_attr_items fl_attr_items_of(const fl_attr_value *list, fl_attr_value_kind kind);
bool fl_attr_next_item(fl_attr_items *items, fl_attr_value *item);

// These store at most `capacity` items, and return how many there are.

// The items of a list of ints, bools or types.
size_t fl_attr_value_ints(const fl_attr_value *list, int64_t *items, size_t capacity);

// The dimensions of a shape, with -1 for one that is unknown. Returns -1 if the rank is.
ptrdiff_t fl_attr_value_dims(const fl_attr_value *shape, int64_t *dims, size_t capacity);

#endif
