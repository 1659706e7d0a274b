#include "graph/builder.h"

#include <limits.h>
#include <stdlib.h>

#include "graph/arrays.h"
#include "graph/check.h"
#include "graph/names.h"

// A kernel may add this many tensors while it holds pointers to the others.
enum { SPARE_TENSORS = 16 };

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

static fl_status reserve_tensors(fl_graph *graph, size_t count) {
    return grow_tensors(graph, count + SPARE_TENSORS);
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
    FL_TRY(reserve_tensors(added, 0));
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
        status = reserve_tensors(graph, (size_t)index + 1);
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
    return reserve_tensors(graph, graph->context.tensors_size);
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
    fl_node *nodes =
        fl_grow(module->memory, graph->nodes, (size_t)graph->node_count + 1, sizeof *nodes);
    if (!nodes) {
        return FL_NO_MEMORY;
    }
    graph->nodes = nodes;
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

fl_status fl_module_finish(fl_module *module) {
    FL_TRY(fl_check_wiring(module));
    for (int index = 0; index < module->graph_count; index++) {
        fl_graph *graph = module->graphs[index];
        FL_TRY(copy_indices(module, (fl_ints){NULL, (size_t)graph->node_count}, &graph->plan));
        graph->original_plan = graph->plan;
        for (int i = 0; i < graph->node_count; i++) {
            graph->plan->data[i] = i;
            graph->nodes[i].node.might_have_side_effect =
                might_have_side_effect(graph, &graph->nodes[i]);
        }
    }
    return FL_OK;
}
