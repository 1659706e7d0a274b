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

// Of the ops that can pass strings to a subgraph.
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

static void survey_graph(struct survey *survey, fl_host_graph *graph) {
    TfLiteContext *context = graph->context;
    for (int i = 0; i < graph->tensor_count; i++) {
        const TfLiteTensor *tensor = &context->tensors[i];
        graph->is_string_input[i] =
            tensor->type == kTfLiteString && tensor->allocation_type != kTfLiteMmapRo;
    }
    void (*report_error)(TfLiteContext *, const char *, ...) = context->ReportError;
    context->ReportError = fl_ignore_error;
    TfLiteNode *node;
    TfLiteRegistration *registration;
    for (int i = 0; context->GetNodeAndRegistration(context, i, &node, &registration) == kTfLiteOk;
         i++) {
        for (int k = 0; k < node->outputs->size; k++) {
            if (node->outputs->data[k] >= 0 && node->outputs->data[k] < graph->tensor_count) {
                graph->is_string_input[node->outputs->data[k]] = false;
            }
        }
        if (node->builtin_data) {
            note_calls(survey, registration->builtin_code, node->builtin_data);
        }
    }
    context->ReportError = report_error;
}

static bool is_in_input(const void *host, const char *text, size_t length) {
    const fl_session *session = host;
    for (const fl_host_graph *graph = session->graphs; graph; graph = graph->next) {
        for (int i = 0; i < graph->tensor_count; i++) {
            if (graph->is_string_input[i] &&
                fl_public_holds_string(&graph->context->tensors[i], (fl_string){text, length})) {
                return true;
            }
        }
    }
    return false;
}

fl_status fl_find_host_inputs(fl_session *session, TfLiteContext *context) {
    struct survey survey = {.graph_count = session->graphs->index + 1};
    survey.is_called = fl_alloc(&session->env.memory, (size_t)survey.graph_count, sizeof(bool));
    if (!survey.is_called) {
        return FL_NO_MEMORY;
    }
    for (fl_host_graph *graph = session->graphs; graph; graph = graph->next) {
        // A host shows the nodes of another subgraph only while it is acquired.
        TfLiteContext *acquired;
        if (context->AcquireSubgraphContext(context, graph->index, &acquired) == kTfLiteOk) {
            survey_graph(&survey, graph);
            context->ReleaseSubgraphContext(context, graph->index);
        }
    }
    for (fl_host_graph *graph = session->graphs; graph; graph = graph->next) {
        if (survey.is_called[graph->index]) {
            memset(graph->is_string_input, 0, (size_t)graph->tensor_count * sizeof(bool));
        }
    }
    fl_free(&session->env.memory, survey.is_called);
    session->env.files.was_given = is_in_input;
    session->env.files.host = session;
    return FL_OK;
}
