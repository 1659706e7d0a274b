#include "compiler/missing_ops.h"

#include <stdio.h>

#include "base/selection.h"
#include "compiler/callees.h"
#include "graph/callbacks.h"
#include "ops/foreign/foreign.h"
#include "ops/table.h"

const fl_binding *fl_resolve_node(const fl_node *node) {
    if (fl_node_is_foreign(node)) {
        return &fl_foreign_binding;
    }
    const fl_binding *row = fl_find_binding(&node->registration);
    return row && (row->name || node->registration.version <= row->max_version) ? row : NULL;
}

struct search {
    fl_env *env;
    const fl_module *module;
    int *queue;  // The subgraphs found so far.
    int queued;
    bool *found;
    bool lacks_flex_op;
    fl_error names;  // Each with ", " before it, and a comma after the last.
};

static void add_name(struct search *search, const TfLiteRegistration *registration) {
    const char *name = fl_registration_name(registration);
    const fl_binding *row = fl_find_binding(registration);
    search->lacks_flex_op |= fl_flex_op_name(registration->custom_name) != NULL;
    char entry[192];
    if (row) {
        snprintf(entry, sizeof entry, ", %s version %d (the newest known is %d),", name,
                 registration->version, row->max_version);
    } else if (name) {
        snprintf(entry, sizeof entry, ", %.128s,", name);
    } else {
        snprintf(entry, sizeof entry, ", builtin code %d,", registration->builtin_code);
    }
    if (!strstr(search->names.text, entry)) {
        fl_error_append(&search->names, "%s", entry + 1);
    }
}

static void add_graph(struct search *search, int index) {
    if (!search->found[index]) {
        search->found[index] = true;
        search->queue[search->queued++] = index;
    }
}

// What is wrong with a call is for the binding of its node to report.
static void add_callee(struct search *search, const fl_node *node, const fl_binding *row,
                       const fl_attr *attr) {
    fl_error ignored;
    fl_attr_source source;
    if (fl_attr_source_open(&ignored, node, row, &source) != FL_OK) {
        return;
    }
    for (int i = 0; i < fl_callee_count(&source, attr); i++) {
        fl_graph *callee;
        if (fl_find_callee(&ignored, search->module, &source, attr, i, &callee) == FL_OK) {
            add_graph(search, callee->index);
        }
    }
}

static fl_status search_graph(struct search *search, const fl_graph *graph) {
    for (int i = 0; i < graph->plan->size; i++) {
        const fl_node *node = &graph->nodes[graph->plan->data[i]];
        const fl_binding *row = fl_resolve_node(node);
        if (!row) {
            add_name(search, &node->registration);
            continue;
        }
        for (const fl_attr *attr = row->attrs; attr && attr->name; attr++) {
            if (attr->kind == FL_ATTR_SUBGRAPH) {
                FL_TRY(fl_env_poll(search->env));
                add_callee(search, node, row, attr);
            }
        }
    }
    return FL_OK;
}

fl_status fl_check_missing_ops(fl_env *env, const fl_graph *graph, bool suggests_fallback) {
    const fl_module *module = graph->module;
    const size_t count = (size_t)module->graph_count;
    struct search search = {.env = env, .module = module, .names = {","}};
    search.queue = fl_alloc(module->memory, count, sizeof(int) + sizeof(bool));
    if (!search.queue) {
        return FL_NO_MEMORY;
    }
    search.found = (bool *)(search.queue + count);
    add_graph(&search, graph->index);
    fl_status status = FL_OK;
    for (int i = 0; status == FL_OK && i < search.queued; i++) {
        status = search_graph(&search, module->graphs[search.queue[i]]);
    }
    fl_free(module->memory, search.queue);

    const int length = (int)strlen(search.names.text);
    if (status != FL_OK || length == 1) {
        return status;
    }
    fl_error_set(module->memory->error, "the model needs ops that %s does not have:%.*s",
                 FL_IS_SELECTIVE ? "this selective build of flexlite" : "flexlite", length - 2,
                 search.names.text + 1);
    if (search.lacks_flex_op && suggests_fallback && !FL_IS_SELECTIVE) {
        fl_error_append(module->memory->error,
                        ". To run Flex ops through TensorFlow, set "
                        "FLEXLITE_TENSORFLOW to the path of a libtensorflow");
    }
    return FL_MISSING_OPS;
}
