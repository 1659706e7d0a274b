// The public graph: TFLite's own structs, numbered as in the file. Clients and plug-ins read and
// write them directly, and the optimiser never edits them.

#ifndef FL_GRAPH_GRAPH_H
#define FL_GRAPH_GRAPH_H

#include "tensorflow/lite/builtin_ops.h"
#include "tensorflow/lite/c/common.h"
#include "values/tensor.h"

typedef struct fl_module fl_module;

// A node whose registration has callbacks is foreign. Otherwise the registration only names the
// op, by builtin_code, custom_name and version.
typedef struct fl_node {
    TfLiteNode node;
    TfLiteRegistration registration;
    int number;  // What messages call it: its index, or that of the host's node that it stands for.
    bool initialized;             // The registration's `init` has run, so its `free` must.
    const void *prepared_by;      // The call site of its subgraph that prepared it last.
    TfLiteOperator *description;  // For the opaque API. Made on demand, with fl_alloc.
} fl_node;

// What flexlite knows of a tensor beyond its TfLiteTensor, out of reach of clients.
typedef struct fl_tensor_extra {
    // The checked description, whose `data` is set for a constant alone: aligned and dense.
    fl_tensor declared;
    void *storage;  // The buffer of an input, an output or a variable. See graph/storage.h.
    size_t storage_bytes;
    size_t block_bytes;             // What its malloc block counts for, with kTfLiteDynamic.
    TfLiteCustomAllocation custom;  // The caller's buffer, with kTfLiteCustom.
    bool stays_with_delegate;       // Nothing else reads it, so it may be left stale.
    bool is_signature_output;
} fl_tensor_extra;

typedef struct fl_graph {
    TfLiteContext context;    // Holds the tensors. Its impl_ points back here.
    fl_tensor_extra *extras;  // One for each tensor.
    fl_node *nodes;
    int node_count;
    TfLiteIntArray *inputs;
    TfLiteIntArray *outputs;
    TfLiteIntArray *plan;           // The nodes to run, in order.
    TfLiteIntArray *original_plan;  // The same before any delegate: all the nodes there were.
    const char *name;
    int index;
    fl_module *module;
    size_t bulk;      // Roughly the bytes of a file that spells it out. Compiling it takes as long.
    int blamed_node;  // The last that failed to compile or to run.

    // For delegates.
    bool skips_delegation;
    int delegated_resource_users;  // Nodes, as last counted.
    TfLiteIntArray *shown_plan;
    TfLiteIntArray *shown_variables;
    TfLiteDelegateParams *shown_partitions;
} fl_graph;

typedef struct fl_port {
    const char *name;
    int tensor;
} fl_port;

typedef struct fl_signature {
    const char *key;
    int graph;
    int input_count;
    int output_count;
    const fl_port *inputs;  // Both sorted by name, which is the order that TFLite lists them in.
    const fl_port *outputs;
} fl_signature;

typedef struct fl_metadata {
    const char *name;
    const void *data;
    size_t bytes;
} fl_metadata;

// All the graphs of one interpreter.
struct fl_module {
    fl_memory *memory;
    const fl_limits *limits;
    int tensor_count;  // Of all the graphs.
    int node_count;
    size_t bulk;
    fl_graph **graphs;
    fl_graph **graphs_by_name;  // Sorted.
    int graph_count;
    fl_signature *signatures;  // In the file's order.
    int signature_count;
    fl_metadata *metadata;
    int metadata_count;
    bool has_foreign_variants;
    struct fl_region *region;  // See fl_module_alloc.
};

static inline int fl_graph_tensor_count(const fl_graph *graph) {
    return (int)graph->context.tensors_size;
}

// -1 for a tensor that is not the graph's.
static inline int fl_graph_index_of(const fl_graph *graph, const TfLiteTensor *tensor) {
    const size_t index = ((uintptr_t)tensor - (uintptr_t)graph->context.tensors) / sizeof *tensor;
    return index < graph->context.tensors_size ? (int)index : -1;
}

// Whether any of a node's inputs, or of its outputs, has that type.
static inline bool fl_graph_has_type(const fl_graph *graph, const TfLiteIntArray *tensors,
                                     TfLiteType type) {
    for (int i = 0; i < tensors->size; i++) {
        const int index = tensors->data[i];
        if (index >= 0 && graph->context.tensors[index].type == type) {
            return true;
        }
    }
    return false;
}

// "CONV_2D", or the name of a custom op. NULL for a builtin code that flexlite has never heard of.
const char *fl_registration_name(const TfLiteRegistration *registration);

// As in "node 3 (CONV_2D)" or "node 3 (FlexAdd) of subgraph 1 'body'".
fl_label fl_node_text(const fl_graph *graph, int node);

#endif
