// The memory of a module, from its start to its end.

#include <stdalign.h>
#include <stdlib.h>

#include "graph/builder.h"
#include "graph/callbacks.h"
#include "graph/replace.h"
#include "graph/storage.h"

// Small blocks are cut from the region at the head of the list. A large one has its own. Regions
// start small and double, because a plug-in has a module for each partition.
enum { LEAST_REGION_BYTES = 1 << 10, MOST_REGION_BYTES = 16 << 10 };
enum { LARGE_BYTES = MOST_REGION_BYTES / 4 };

typedef struct fl_region {
    struct fl_region *next;
    uint32_t size;  // These two are 0 for a large block.
    uint32_t room;
    alignas(max_align_t) char bytes[];
} fl_region;

void fl_module_init(fl_module *module, fl_memory *memory) {
    *module = (fl_module){.memory = memory, .limits = &fl_default_limits};
}

static fl_region *insert_region(fl_memory *memory, fl_region **link, size_t bytes) {
    fl_region *region = fl_alloc(memory, fl_size_add(sizeof *region, bytes), 1);
    if (region) {
        region->next = *link;
        *link = region;
    }
    return region;
}

void *fl_module_alloc(fl_module *module, size_t count, size_t size) {
    size_t bytes = fl_size_mul(count, size);
    fl_region *head = module->region;
    if (bytes > LARGE_BYTES) {
        fl_region *own = insert_region(module->memory, head ? &head->next : &module->region, bytes);
        return own ? own->bytes : NULL;
    }
    bytes = fl_round_up(fl_max_size(bytes, 1), alignof(max_align_t));
    if (!head || head->room < bytes) {
        const size_t doubled = 2 * fl_max_size(head ? head->size : 0, bytes);
        const size_t room =
            fl_min_size(fl_max_size(doubled, LEAST_REGION_BYTES), MOST_REGION_BYTES);
        head = insert_region(module->memory, &module->region, room);
        if (!head) {
            return NULL;
        }
        head->size = head->room = (uint32_t)room;
    }
    head->room -= (uint32_t)bytes;
    return head->bytes + head->room;
}

void *fl_module_copy(fl_module *module, const void *data, size_t bytes) {
    void *copy = fl_module_alloc(module, bytes, 1);
    return copy ? memcpy(copy, data, bytes) : NULL;
}

static void destroy_nodes(fl_graph *graph) {
    fl_restore_nodes(graph);
    for (int i = 0; i < graph->node_count; i++) {
        fl_node_stop(graph, i);
        free(graph->nodes[i].node.temporaries);
        fl_free(graph->module->memory, graph->nodes[i].description);
    }
    fl_free(graph->module->memory, graph->nodes);
    fl_free(graph->module->memory, graph->shown_partitions);
    free(graph->shown_plan);
    free(graph->shown_variables);
}

static void destroy_tensors(fl_graph *graph) {
    fl_memory *memory = graph->module->memory;
    for (int i = 0; i < fl_graph_tensor_count(graph); i++) {
        TfLiteTensor *tensor = &graph->context.tensors[i];
        fl_free_buffer_handle(graph, tensor);
        fl_public_free(tensor);
        fl_free(memory, graph->extras[i].storage);
        memory->used -= graph->extras[i].block_bytes;
    }
    fl_free(memory, graph->context.tensors);
    fl_free(memory, graph->extras);
}

void fl_module_destroy(fl_module *module) {
    // A foreign op may still look at any tensor while it frees its state.
    for (int i = 0; i < module->graph_count; i++) {
        destroy_nodes(module->graphs[i]);
    }
    for (int i = 0; i < module->graph_count; i++) {
        destroy_tensors(module->graphs[i]);
    }
    fl_free(module->memory, module->graphs);
    fl_free(module->memory, module->signatures);
    fl_free(module->memory, module->metadata);
    while (module->region) {
        fl_region *region = module->region;
        module->region = region->next;
        fl_free(module->memory, region);
    }
    fl_module_init(module, module->memory);
}
