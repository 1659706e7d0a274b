#include "delegates/common/host_inputs.h"

#include "graph/storage.h"
#include "tensorflow/lite/c/builtin_op_data.h"

struct survey {
    bool *is_called;  // For each subgraph.
    int graph_count;
};

void fl_ignore_error(TfLiteContext *context, const char *format, ...) {
    (void)context;
    (void)format;
}

static void note_call(struct survey *survey, int index) {
    if (index >= 0 && index < survey->graph_count) {
        survey->is_called[index] = true;
    }
}

// Of the ops that can pass strings to a subgraph. The host runs these, so the op table of a
// selective build may lack their rows.
static void note_calls(struct survey *survey, int32_t code, const void *options) {
    if (code == kTfLiteBuiltinIf) {
        note_call(survey, ((const TfLiteIfParams *)options)->then_subgraph_index);
        note_call(survey, ((const TfLiteIfParams *)options)->else_subgraph_index);
    } else if (code == kTfLiteBuiltinWhile) {
        note_call(survey, ((const TfLiteWhileParams *)options)->cond_subgraph_index);
        note_call(survey, ((const TfLiteWhileParams *)options)->body_subgraph_index);
    } else if (code == kTfLiteBuiltinStablehloComposite) {
        note_call(survey, ((const TfLiteStablehloCompositeParams *)options)->subgraph_index);
    } else if (code == kTfLiteBuiltinStablehloCase) {
        const TfLiteStablehloCaseParams *cases = options;
        for (size_t i = 0; i < cases->num_branches && i < FL_COUNT(cases->branch_subgraph_indices);
             i++) {
            note_call(survey, cases->branch_subgraph_indices[i]);
        }
    }
}

static void survey_nodes(struct survey *survey, const fl_host_graph *graph, bool *is_produced) {
    TfLiteContext *context = graph->context;
    void (*report_error)(TfLiteContext *, const char *, ...) = context->ReportError;
    context->ReportError = fl_ignore_error;
    TfLiteNode *node;
    TfLiteRegistration *registration;
    for (int i = 0; context->GetNodeAndRegistration(context, i, &node, &registration) == kTfLiteOk;
         i++) {
        for (int k = 0; k < node->outputs->size; k++) {
            if (node->outputs->data[k] >= 0 && node->outputs->data[k] < graph->tensor_count) {
                is_produced[node->outputs->data[k]] = true;
            }
        }
        if (node->builtin_data) {
            note_calls(survey, registration->builtin_code, node->builtin_data);
        }
    }
    context->ReportError = report_error;
}

// Lists its strings that nothing in it fills.
static fl_status survey_graph(struct survey *survey, const fl_host_graph *graph) {
    fl_memory *memory = &graph->session->env.memory;
    bool *is_produced = fl_alloc(memory, (size_t)graph->tensor_count, sizeof(bool));
    if (!is_produced) {
        return FL_NO_MEMORY;
    }
    survey_nodes(survey, graph, is_produced);
    fl_status status = FL_OK;
    for (int i = 0; i < graph->tensor_count && status == FL_OK; i++) {
        const TfLiteTensor *tensor = &graph->context->tensors[i];
        if (tensor->type == kTfLiteString && tensor->allocation_type != kTfLiteMmapRo &&
            !is_produced[i]) {
            status = fl_host_tensors_add(&graph->session->string_inputs, graph, i);
        }
    }
    fl_free(memory, is_produced);
    return status;
}

static void drop_arguments(const struct survey *survey, fl_host_tensors *strings) {
    size_t kept = 0;
    for (size_t i = 0; i < strings->count; i++) {
        if (!survey->is_called[strings->items[i].graph->index]) {
            strings->items[kept++] = strings->items[i];
        }
    }
    strings->count = kept;
}

static bool is_in_input(const void *host, const char *text, size_t length) {
    const fl_host_tensors *inputs = host;
    bool found = false;
    for (size_t i = 0; i < inputs->count && !found; i++) {
        found =
            fl_public_holds_string(fl_host_tensor_at(inputs->items[i]), (fl_string){text, length});
    }
    return found;
}

fl_status fl_find_host_inputs(fl_session *session, TfLiteContext *context) {
    struct survey survey = {.graph_count = session->graph_count};
    survey.is_called = fl_alloc(&session->env.memory, (size_t)survey.graph_count, sizeof(bool));
    if (!survey.is_called) {
        return FL_NO_MEMORY;
    }
    fl_status status = FL_OK;
    for (int i = 0; i < session->graph_count && status == FL_OK; i++) {
        // A host shows the nodes of another subgraph only while it is acquired.
        const fl_host_graph *graph = &session->graphs[i];
        TfLiteContext *acquired;
        if (context->AcquireSubgraphContext(context, graph->index, &acquired) == kTfLiteOk) {
            status = survey_graph(&survey, graph);
            context->ReleaseSubgraphContext(context, graph->index);
        }
    }
    drop_arguments(&survey, &session->string_inputs);
    fl_free(&session->env.memory, survey.is_called);
    session->env.files.was_given = is_in_input;
    session->env.files.host = &session->string_inputs;
    return status;
}
