// A binding ties one spelling of an op, a builtin code or a name, to the op itself.

#ifndef FL_GRAPH_BINDING_H
#define FL_GRAPH_BINDING_H

#include "graph/graph.h"
#include "graph/op.h"
#include "tensorflow/lite/c/builtin_op_data.h"

// Each kind fills a parameter of the type beside it.
typedef enum fl_attr_kind {
    FL_ATTR_INT,        // int32_t, or an enum
    FL_ATTR_INT64,      // int64_t
    FL_ATTR_BOOL,       // bool
    FL_ATTR_FLOAT,      // float
    FL_ATTR_TYPE,       // TfLiteType
    FL_ATTR_TEXT,       // fl_string
    FL_ATTR_CHOICE,     // int32_t, or an enum: the place of the text among `choices`
    FL_ATTR_INTS,       // fl_shape, as a list of any integers; its rank is unknown if there is none
    FL_ATTR_SHAPE,      // fl_shape, where the rank may be unknown and a dimension -1
    FL_ATTR_TENSOR,     // fl_string: a TensorProto message
    FL_ATTR_POINTER,    // const void *: an array that a builtin's options hold. Not in a NodeDef.
    FL_ATTR_SUBGRAPH,   // fl_callee *. Options give its index, and a NodeDef its name.
    FL_ATTR_VARIABLES,  // uint64_t: a bit for each of the first operands that is a variable tensor
    FL_ATTR_BODY,       // int32_t: the builtin code of a subgraph's one node, or FL_EMPTY_BODY
    FL_ATTR_OPTIONS,    // const void *: all of a builtin's options
} fl_attr_kind;

enum { FL_EMPTY_BODY = -1 };

// The parameter of an attribute that `is_list`. It lasts as long as the call.
typedef struct fl_attr_list {
    const void *items;  // Of the kind's type.
    size_t count;
} fl_attr_list;

// How one value reaches an op's parameters. A builtin node has it in its options, at FL_OPTION;
// a Flex node has it in its NodeDef, under `name`. Where it is absent, it takes `fallback`.
typedef struct fl_attr {
    const char *name;
    fl_attr_kind kind;
    uint16_t param;  // These three are offsets plus 1, so that 0 means none.
    uint16_t option;
    uint16_t option_count;  // Where the options hold the length of a list or an array.
    bool required;          // In a NodeDef.
    bool positive;          // An FL_ATTR_INT must be 1 or more.
    bool is_list;           // Any number of values, none if absent. Options point to theirs.
    double fallback;
    union {
        const char *choices;  // Separated by '|', with '' for the empty text.
        const char *fallback_text;
    };
} fl_attr;

#define FL_PARAM(type, field) .param = (offsetof(type, field) + 1)
#define FL_OPTION(type, field) .option = (offsetof(type, field) + 1)
#define FL_OPTION_COUNT(type, field) .option_count = (offsetof(type, field) + 1)

// Where an operand comes from.
enum fl_source {
    FL_NEXT_INPUT = 0,  // The node's first input that no other operand has claimed.
    FL_LAST_INPUT = -1,
    FL_ATTRIBUTE = -2,  // The attribute with the operand's name, as a constant int32 tensor.
};

#define FL_INPUT(index) ((index) + 1)

typedef struct fl_binding {
    const char *name;  // TensorFlow's without "Flex", or a custom op's. NULL for a builtin.
    const fl_op *op;
    TfLiteBuiltinOperator builtin;
    int max_version;
    int function;
    bool is_custom;            // The name is not TensorFlow's.
    bool takes_intermediates;  // The node's intermediate tensors are the last operands.
    uint16_t options_size;     // A custom op's options are a C struct of this size, and not a map.
    int8_t sources[4];         // Of the first operands. At most one is FL_ATTRIBUTE.
    const fl_attr *attrs;      // Ended by a row without a name.

    // Optional, for what else sets this spelling apart. It may check the operands' types and
    // rewrite the parameters, once, before the op sees them.
    fl_status (*adapt)(fl_call *call);

    // Optional. The row that a builtin with these options has instead, or NULL.
    const struct fl_binding *(*variant)(const void *options);
} fl_binding;

#define FL_BUILTIN(code, version, target) \
    .builtin = kTfLiteBuiltin##code, .max_version = (version), .op = (target)
#define FL_TENSORFLOW(op_name, target) .name = (op_name), .op = (target)
#define FL_CUSTOM(op_name, target) .name = (op_name), .is_custom = true, .op = (target)

#endif
