// The nodes of a model, and whether each can run.

#include "api/handles.h"
#include "compiler/missing_ops.h"
#include "flexlite.h"
#include "graph/callbacks.h"
#include "ops/table.h"

static FlexliteNodeSupport support_of(const fl_node *node) {
    if (fl_node_is_foreign(node)) {
        return kFlexliteNodeRunsElsewhere;
    }
    if (fl_resolve_node(node)) {
        return kFlexliteNodeRuns;
    }
    return fl_find_binding(&node->registration) ? kFlexliteNodeVersionTooNew : kFlexliteNodeUnknown;
}

static bool is_flex(const TfLiteRegistration *registration) {
    const fl_binding *row = fl_find_binding(registration);
    return row ? row->name && !row->is_custom : fl_flex_op_name(registration->custom_name) != NULL;
}

static FlexliteNodeInfo describe(const fl_graph *graph, int index) {
    const fl_node *node = &graph->nodes[index];
    const char *op = fl_registration_name(&node->registration);
    return (FlexliteNodeInfo){
        .op = op ? op : "",
        .subgraph = graph->index,
        .node = index,
        .builtin_code = node->registration.builtin_code,
        .version = node->registration.version,
        .inputs = {node->node.inputs->data, (size_t)node->node.inputs->size},
        .outputs = {node->node.outputs->data, (size_t)node->node.outputs->size},
        .support = support_of(node),
        .is_flex = is_flex(&node->registration),
    };
}

void FlexliteInterpreterVisitNodes(const TfLiteInterpreter *interpreter, FlexliteNodeVisitor *visit,
                                   void *user_data) {
    if (FL_IS_NULL(NULL, interpreter) || FL_IS_NULL(&interpreter->options.reporter, visit)) {
        return;
    }
    const fl_module *module = &interpreter->core.module;
    for (int index = 0; index < module->graph_count; index++) {
        const fl_graph *graph = module->graphs[index];
        for (int i = 0; i < graph->plan->size; i++) {
            const FlexliteNodeInfo node = describe(graph, graph->plan->data[i]);
            visit(user_data, &node);
        }
    }
}
