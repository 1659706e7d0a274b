// Changes to a sketch. Most keep its parts in agreement, so that it still passes the gates.

#ifndef FL_TESTS_MUTATIONS_H
#define FL_TESTS_MUTATIONS_H

#include "dice.h"
#include "rows.h"

// Where a mutation works. The graph has a tensor, but `node` may be NULL.
typedef struct site {
    sketch *sketch;
    graph_sketch *graph;
    node_sketch *node;
    tensor_sketch *tensor;  // Usually an operand of the node.
} site;

typedef void mutation(const site *at);

// change_tensors.c

mutation change_dim_everywhere, make_empty_and_huge, change_rank, change_shape;
mutation change_type_everywhere, change_type, change_quantization;
mutation change_value, change_values, change_role, change_all_roles;

// In the shapes of every graph, and perhaps among the integers that spell shapes.
void replace_dim(sketch *self, int32_t from, int32_t to, bool in_values_too);
void replace_type(sketch *self, TfLiteType from, TfLiteType to);

// change_nodes.c

mutation change_option, change_op, change_operands, remove_node;

// Makes it a node of that row, with what options the row needs.
void assign_row(const sketch *self, node_sketch *node, const fl_binding *row);

// grow.c: all of these work on the main graph.

mutation add_any_node, add_layers, hide_shape, wrap_in_call;

// Feeds the main graph of `other`, which is changed to fit, with a result of `self`.
void append_sketch(sketch *self, sketch *other);

// An input of the main graph, or else a constant. -1 if there is no room.
int add_source(graph_sketch *graph, tensor_sketch tensor, bool is_constant);

// Adds a builtin node with one output, and returns that. `options` may be NULL.
int add_builtin(graph_sketch *graph, int32_t code, indices inputs, const tensor_sketch *output,
                const void *options);

int add_int_constant(graph_sketch *graph, fl_shape shape, const double *numbers);

#endif
