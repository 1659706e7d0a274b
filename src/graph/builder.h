// Builds a module in memory, and checks it. Whatever these functions accept is safe to compile,
// whether it came from a file, a delegate or a program.

#ifndef FL_GRAPH_BUILDER_H
#define FL_GRAPH_BUILDER_H

#include "graph/graph.h"

// Arrays of indices and dimensions are copied. Names, constant data and options are borrowed,
// and must outlive the module; fl_module_alloc gives memory that does.
typedef struct fl_ints {
    const int32_t *data;
    size_t count;
} fl_ints;

typedef struct fl_tensor_spec {
    TfLiteType type;
    const char *name;
    fl_ints dims;
    fl_ints dims_signature;
    const void *data;  // Of a constant, at any alignment.
    size_t bytes;
    bool is_variable;
    // The builder takes these over, even if it fails. They are made of malloc blocks.
    TfLiteQuantization quantization;
    TfLiteSparsity *sparsity;
} fl_tensor_spec;

typedef struct fl_node_spec {
    TfLiteRegistration registration;
    fl_ints inputs;
    fl_ints outputs;
    fl_ints intermediates;
    void *builtin_data;
    const void *custom_data;
    size_t custom_bytes;
} fl_node_spec;

// Errors go to memory->error. After one, the module is fit only to be destroyed.
void fl_module_init(fl_module *module, fl_memory *memory);
void fl_module_destroy(fl_module *module);

// Zeroed memory, aligned for any type, that is freed with the module.
void *fl_module_alloc(fl_module *module, size_t count, size_t size);
void *fl_module_copy(fl_module *module, const void *data, size_t bytes);

fl_status fl_module_add_graph(fl_module *module, const char *name, fl_graph **graph);
fl_status fl_module_get_graph(const fl_module *module, int index, fl_graph **graph);

// The first graph of a finished module with this name, or NULL.
fl_graph *fl_module_find_graph(const fl_module *module, const void *name, size_t length);

// Optional. Makes room for so many at once, which spares copies as they are added.
fl_status fl_graph_reserve(fl_graph *graph, size_t tensors, size_t nodes);

// Tensors and nodes are numbered from 0 in the order they are added.
fl_status fl_graph_add_tensor(fl_graph *graph, const fl_tensor_spec *spec);
fl_status fl_graph_add_node(fl_graph *graph, const fl_node_spec *spec);
fl_status fl_graph_set_boundary(fl_graph *graph, fl_ints inputs, fl_ints outputs);

// For foreign kernels, which describe such tensors themselves. The first few after a call of
// fl_graph_reserve_spare_tensors do not move the others.
fl_status fl_graph_add_blank_tensors(fl_graph *graph, int count);
fl_status fl_graph_reserve_spare_tensors(fl_graph *graph);

// Copies the ports, and sorts them.
fl_status fl_module_add_signature(fl_module *module, const fl_signature *signature);
fl_status fl_module_add_metadata(fl_module *module, const fl_metadata *metadata);

// The last entry with this name, as in TFLite, or NULL.
const fl_metadata *fl_find_metadata(const fl_metadata *entries, int count, const char *name);

// Sets each graph's plan to its nodes in order, and checks how they and the signatures are wired.
fl_status fl_module_finish(fl_module *module);

#endif
