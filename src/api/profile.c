// The per-step profile.

#include "runtime/profile.h"

#include "api/handles.h"
#include "flexlite.h"

static fl_program *program_of(const TfLiteInterpreter *interpreter, int graph) {
    const fl_entry *entry = interpreter->core.entries[graph];
    return entry ? entry->program : NULL;
}

void FlexliteInterpreterSetProfiling(TfLiteInterpreter *interpreter, bool enable) {
    if (FL_IS_NULL(NULL, interpreter)) {
        return;
    }
    interpreter->core.env.is_profiling = enable;
    for (int graph = 0; enable && graph < interpreter->core.module.graph_count; graph++) {
        if (program_of(interpreter, graph)) {
            fl_profile_clear(program_of(interpreter, graph));
        }
    }
}

typedef struct client {
    FlexliteProfileVisitor *visit;
    void *user_data;
} client;

static void show_step(void *context, const fl_program *program, const fl_step *step, int depth) {
    const fl_graph *graph = step->inlined_graph ? step->inlined_graph : program->graph;
    const int index = step->inlined_graph ? step->inlined_node : step->node;
    const fl_node *node = &graph->nodes[index];
    const TfLiteIntArray *outputs = node->node.outputs;
    const char *op = fl_registration_name(&node->registration);
    FlexliteStepProfile shown = {
        .op = op ? op : "",
        .name = outputs->size > 0 ? graph->extras[outputs->data[0]].declared.name : "",
        .subgraph = graph->index,
        .node = index,
        .depth = depth,
        .kernel = step->work.kernel ? step->work.kernel : "",
        .runs = step->runs,
        .nanoseconds = step->work.nanoseconds,
        .multiply_adds = step->work.multiply_adds,
        .in_bands = step->mode == FL_STEP_LINKED,
    };
    const fl_tensor *result = step->call.output_count > 0 ? step->call.outputs[0] : NULL;
    if (result && fl_shape_is_known(&result->shape)) {
        shown.type = result->type;
        shown.shape = (FlexliteInts){result->shape.dims, (size_t)result->shape.rank};
    }
    const client *to = context;
    to->visit(to->user_data, &shown);
}

void FlexliteInterpreterVisitProfile(const TfLiteInterpreter *interpreter,
                                     FlexliteProfileVisitor *visit, void *user_data) {
    if (FL_IS_NULL(NULL, interpreter) || FL_IS_NULL(&interpreter->options.reporter, visit)) {
        return;
    }
    for (int graph = 0; graph < interpreter->core.module.graph_count; graph++) {
        if (program_of(interpreter, graph)) {
            fl_profile_visit(program_of(interpreter, graph), 0, show_step,
                             &(client){visit, user_data});
        }
    }
}
