#include "graph/builder.h"

#include <limits.h>
#include <stdlib.h>

#include "graph/arrays.h"
#include "graph/check.h"
#include "graph/names.h"

// A kernel may add this many tensors while it holds pointers to the others.
enum { SPARE_TENSORS = 16 };

// What each adds to the bulk of a graph, besides its indices and custom options.
enum { GRAPH_BULK = 512, TENSOR_BULK = 64, NODE_BULK = 64 };

// Without `indices.data`, the items are zeros.
static fl_status copy_indices(fl_module *module, fl_ints indices, TfLiteIntArray **copy) {
    if (indices.count > INT_MAX) {
        return FL_FAIL(module->memory->error, "%zu indices are too many", indices.count);
    }
    *copy = fl_module_alloc(module, indices.count + 1, sizeof(int));
    if (!*copy) {
        return FL_NO_MEMORY;
    }
    (*copy)->size = (int)indices.count;
    if (indices.data) {
        memcpy((*copy)->data, indices.data, indices.count * sizeof(int));
    }
    return FL_OK;
}

static fl_status check_room(const fl_module *module, int count, int limit, const char *what) {
    if (count >= limit) {
        return FL_FAIL(module->memory->error, "the model passes the limit of %d %s", limit, what);
    }
    return FL_OK;
}

static fl_status grow_tensors(fl_graph *graph, size_t count) {
    fl_memory *memory = graph->module->memory;
    TfLiteTensor *tensors = fl_grow(memory, graph->context.tensors, count, sizeof *tensors);
    if (!tensors) {
        return FL_NO_MEMORY;
    }
    graph->context.tensors = tensors;
    fl_tensor_extra *extras = fl_grow(memory, graph->extras, count, sizeof *extras);
    if (!extras) {
        return FL_NO_MEMORY;
    }
    graph->extras = extras;
    return FL_OK;
}

static fl_status grow_nodes(fl_graph *graph, size_t count) {
    fl_node *nodes = fl_grow(graph->module->memory, graph->nodes, count, sizeof *nodes);
    if (!nodes) {
        return FL_NO_MEMORY;
    }
    graph->nodes = nodes;
    return FL_OK;
}

fl_status fl_graph_reserve(fl_graph *graph, size_t tensors, size_t nodes) {
    const fl_limits *limits = graph->module->limits;
    FL_TRY(grow_tensors(graph, fl_min_size(tensors, (size_t)limits->tensors) + SPARE_TENSORS));
    return grow_nodes(graph, fl_min_size(nodes, (size_t)limits->nodes));
}

fl_status fl_module_add_graph(fl_module *module, const char *name, fl_graph **graph) {
    FL_TRY(check_room(module, module->graph_count, FL_MAX_SUBGRAPHS, "subgraphs"));
    fl_graph **graphs = fl_grow(module->memory, module->graphs, (size_t)module->graph_count + 1,
                                sizeof(fl_graph *));
    if (!graphs) {
        return FL_NO_MEMORY;
    }
    module->graphs = graphs;
    fl_graph *added = fl_module_alloc(module, 1, sizeof *added);
    if (!added) {
        return FL_NO_MEMORY;
    }
    *added = (fl_graph){
        .context = {.impl_ = added},
        .name = name ? name : "",
        .index = module->graph_count,
        .module = module,
    };
    graphs[module->graph_count++] = added;
    *graph = added;
    return fl_graph_set_boundary(added, (fl_ints){0}, (fl_ints){0});
}

fl_status fl_module_get_graph(const fl_module *module, int index, fl_graph **graph) {
    if (index < 0 || index >= module->graph_count) {
        return FL_FAIL(module->memory->error, "there is no subgraph %d: the model has %d", index,
                       module->graph_count);
    }
    *graph = module->graphs[index];
    return FL_OK;
}

// `name` need not end in a zero, and may hold some.
static int compare_name(const fl_graph *graph, const void *name, size_t length) {
    const size_t own = strnlen(graph->name, length + 1);
    const int order = memcmp(graph->name, name, fl_min_size(own, length));
    return order != 0 ? order : (own > length) - (own < length);
}

fl_graph *fl_module_find_graph(const fl_module *module, const void *name, size_t length) {
    fl_graph *const *graphs = module->graphs_by_name;
    int low = 0;
    for (int high = module->graph_count - 1; low < high;) {
        const int middle = (low + high) / 2;
        if (compare_name(graphs[middle], name, length) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return compare_name(graphs[low], name, length) == 0 ? graphs[low] : NULL;
}

// Fills the fields of a public tensor that follow from its checked description.
static fl_status publish(fl_memory *memory, const fl_tensor_spec *spec, const fl_tensor *declared,
                         TfLiteTensor *tensor) {
    if (declared->quant.channels == 1) {
        tensor->params =
            (TfLiteQuantizationParams){declared->quant.scale, declared->quant.zero_point};
    }
    tensor->dims = fl_int_array_create(memory, spec->dims.data, spec->dims.count);
    if (!tensor->dims) {
        return FL_NO_MEMORY;
    }
    if (spec->data) {
        tensor->allocation_type = kTfLiteMmapRo;
        tensor->data.raw_const = spec->sparsity ? spec->data : declared->data;
        tensor->bytes = spec->sparsity ? spec->bytes : declared->bytes;
        return FL_OK;
    }
    if (fl_type_in(spec->type, FL_TYPES_UNSIZED)) {
        tensor->allocation_type = kTfLiteDynamic;
    } else {
        tensor->allocation_type = spec->is_variable ? kTfLiteArenaRwPersistent : kTfLiteArenaRw;
        tensor->bytes = declared->bytes;
    }
    tensor->dims_signature =
        fl_int_array_create(memory, spec->dims_signature.data, spec->dims_signature.count);
    return tensor->dims_signature ? FL_OK : FL_NO_MEMORY;
}

fl_status fl_graph_add_tensor(fl_graph *graph, const fl_tensor_spec *spec) {
    fl_module *module = graph->module;
    const int index = fl_graph_tensor_count(graph);
    fl_status status =
        check_room(module, module->tensor_count++, module->limits->tensors, "tensors");
    if (status == FL_OK) {
        status = grow_tensors(graph, (size_t)index + 1);
    }
    if (status != FL_OK) {
        fl_quantization_free(spec->quantization);
        fl_sparsity_free(spec->sparsity);
        return status;
    }
    TfLiteTensor *tensor = &graph->context.tensors[graph->context.tensors_size++];
    *tensor = (TfLiteTensor){
        .type = spec->type,
        .name = spec->name ? spec->name : "",
        .buffer_handle = kTfLiteNullBufferHandle,
        .is_variable = spec->is_variable,
        .quantization = spec->quantization,
        .sparsity = spec->sparsity,
    };
    fl_tensor *declared = &graph->extras[index].declared;
    status = fl_check_tensor(module, spec, declared);
    if (status == FL_OK) {
        status = fl_check_rank_limit(module->memory->error, module->limits, &declared->shape);
    }
    if (status != FL_OK) {
        fl_error_locate(module->memory->error, "%s", fl_graph_tensor_text(graph, index).text);
        return status;
    }
    return publish(module->memory, spec, declared, tensor);
}

fl_status fl_graph_reserve_spare_tensors(fl_graph *graph) {
    return grow_tensors(graph, graph->context.tensors_size + SPARE_TENSORS);
}

fl_status fl_graph_add_blank_tensors(fl_graph *graph, int count) {
    const size_t total = graph->context.tensors_size + (size_t)count;
    if (count < 0 || total > FL_MAX_TENSORS) {
        return FL_FAIL(graph->module->memory->error, "cannot add %d tensors", count);
    }
    FL_TRY(grow_tensors(graph, total));
    for (size_t i = graph->context.tensors_size; i < total; i++) {
        graph->context.tensors[i] = (TfLiteTensor){.buffer_handle = kTfLiteNullBufferHandle};
        graph->extras[i] = (fl_tensor_extra){.declared = {.name = ""}};
    }
    graph->context.tensors_size = total;
    return FL_OK;
}

fl_status fl_graph_add_node(fl_graph *graph, const fl_node_spec *spec) {
    fl_module *module = graph->module;
    FL_TRY(check_room(module, module->node_count++, module->limits->nodes, "nodes"));
    FL_TRY(grow_nodes(graph, (size_t)graph->node_count + 1));
    fl_node *nodes = graph->nodes;
    const int index = graph->node_count++;
    nodes[index].registration = spec->registration;
    nodes[index].number = index;
    if (spec->custom_bytes > INT_MAX) {
        return FL_FAIL(module->memory->error, "%s: its custom options pass the limit of 2 GB",
                       fl_node_text(graph, index).text);
    }
    TfLiteNode *node = &nodes[index].node;
    node->builtin_data = spec->builtin_data;
    node->custom_initial_data = spec->custom_data;
    node->custom_initial_data_size = (int)spec->custom_bytes;
    FL_TRY(copy_indices(module, spec->inputs, &node->inputs));
    FL_TRY(copy_indices(module, spec->outputs, &node->outputs));
    FL_TRY(copy_indices(module, spec->intermediates, &node->intermediates));
    node->temporaries = fl_int_array_create(module->memory, NULL, 0);
    return node->temporaries ? FL_OK : FL_NO_MEMORY;
}

fl_status fl_graph_set_boundary(fl_graph *graph, fl_ints inputs, fl_ints outputs) {
    FL_TRY(copy_indices(graph->module, inputs, &graph->inputs));
    return copy_indices(graph->module, outputs, &graph->outputs);
}

static int compare_ports(const void *a, const void *b) {
    return strcmp(((const fl_port *)a)->name, ((const fl_port *)b)->name);
}

// Replaces `*ports` with a sorted copy.
static fl_status sort_ports(fl_module *module, const char *key, const char *what,
                            const fl_port **ports, int count) {
    fl_error *error = module->memory->error;
    fl_port *sorted = fl_module_alloc(module, (size_t)count, sizeof *sorted);
    if (!sorted) {
        return FL_NO_MEMORY;
    }
    for (int i = 0; i < count; i++) {
        sorted[i] = (*ports)[i];
        if (!sorted[i].name) {
            return FL_FAIL(error, "signature '%.96s': %s %d has no name", key, what, i);
        }
    }
    qsort(sorted, (size_t)count, sizeof *sorted, compare_ports);
    for (int i = 1; i < count; i++) {
        if (compare_ports(&sorted[i - 1], &sorted[i]) == 0) {
            return FL_FAIL(error, "signature '%.96s' has two %ss named '%.96s'", key, what,
                           sorted[i].name);
        }
    }
    *ports = sorted;
    return FL_OK;
}

fl_status fl_module_add_signature(fl_module *module, const fl_signature *signature) {
    if (!signature->key) {
        return FL_FAIL(module->memory->error, "signature %d has no name", module->signature_count);
    }
    fl_signature copy = *signature;
    FL_TRY(sort_ports(module, copy.key, "input", &copy.inputs, copy.input_count));
    FL_TRY(sort_ports(module, copy.key, "output", &copy.outputs, copy.output_count));
    fl_signature *all = fl_grow(module->memory, module->signatures,
                                (size_t)module->signature_count + 1, sizeof *all);
    if (!all) {
        return FL_NO_MEMORY;
    }
    module->signatures = all;
    all[module->signature_count++] = copy;
    return FL_OK;
}

const fl_metadata *fl_find_metadata(const fl_metadata *entries, int count, const char *name) {
    for (int i = count - 1; i >= 0; i--) {
        if (strcmp(entries[i].name, name) == 0) {
            return &entries[i];
        }
    }
    return NULL;
}

fl_status fl_module_add_metadata(fl_module *module, const fl_metadata *metadata) {
    if (!metadata->name) {
        return FL_FAIL(module->memory->error, "metadata %d has no name", module->metadata_count);
    }
    fl_metadata *all =
        fl_grow(module->memory, module->metadata, (size_t)module->metadata_count + 1, sizeof *all);
    if (!all) {
        return FL_NO_MEMORY;
    }
    module->metadata = all;
    all[module->metadata_count++] = *metadata;
    return FL_OK;
}

// By TFLite's rule, since it is plug-ins that read the answer.
static bool might_have_side_effect(const fl_graph *graph, const fl_node *node) {
    const int32_t code = node->registration.builtin_code;
    return code == kTfLiteBuiltinIf || code == kTfLiteBuiltinWhile ||
           code == kTfLiteBuiltinCallOnce ||
           fl_graph_has_type(graph, node->node.inputs, kTfLiteResource) ||
           fl_graph_has_type(graph, node->node.outputs, kTfLiteResource);
}

static size_t measure_bulk(const fl_graph *graph) {
    size_t bulk = GRAPH_BULK + graph->context.tensors_size * TENSOR_BULK +
                  ((size_t)graph->inputs->size + (size_t)graph->outputs->size) * sizeof(int);
    for (int i = 0; i < graph->node_count; i++) {
        const TfLiteNode *node = &graph->nodes[i].node;
        const size_t indices = (size_t)node->inputs->size + (size_t)node->outputs->size +
                               (size_t)node->intermediates->size;
        bulk = fl_size_add(bulk, NODE_BULK + indices * sizeof(int));
        bulk = fl_size_add(bulk, (size_t)node->custom_initial_data_size);
    }
    return bulk;
}

static fl_status finish_graph(fl_graph *graph) {
    FL_TRY(copy_indices(graph->module, (fl_ints){NULL, (size_t)graph->node_count}, &graph->plan));
    graph->original_plan = graph->plan;
    for (int i = 0; i < graph->node_count; i++) {
        graph->plan->data[i] = i;
        graph->nodes[i].node.might_have_side_effect =
            might_have_side_effect(graph, &graph->nodes[i]);
    }
    graph->bulk = measure_bulk(graph);
    graph->module->bulk = fl_size_add(graph->module->bulk, graph->bulk);
    return FL_OK;
}

static int compare_graphs(const void *first, const void *second) {
    const fl_graph *a = *(fl_graph *const *)first;
    const fl_graph *b = *(fl_graph *const *)second;
    const int order = strcmp(a->name, b->name);
    return order != 0 ? order : a->index - b->index;
}

fl_status fl_module_finish(fl_module *module) {
    FL_TRY(fl_check_wiring(module));
    for (int i = 0; i < module->graph_count; i++) {
        FL_TRY(finish_graph(module->graphs[i]));
    }
    for (int i = 0; i < module->signature_count; i++) {
        const fl_signature *signature = &module->signatures[i];
        fl_tensor_extra *extras = module->graphs[signature->graph]->extras;
        for (int k = 0; k < signature->output_count; k++) {
            extras[signature->outputs[k].tensor].is_signature_output = true;
        }
    }
    const size_t count = (size_t)module->graph_count;
    module->graphs_by_name = fl_module_copy(module, module->graphs, count * sizeof(fl_graph *));
    if (!module->graphs_by_name) {
        return FL_NO_MEMORY;
    }
    qsort(module->graphs_by_name, count, sizeof(fl_graph *), compare_graphs);
    return FL_OK;
}
