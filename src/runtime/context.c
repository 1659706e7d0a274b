#include "runtime/context.h"

#include <stdlib.h>

#include "graph/arrays.h"
#include "graph/builder.h"
#include "graph/partition.h"
#include "graph/replace.h"
#include "graph/storage.h"

static fl_error *error_of(const TfLiteContext *context) {
    return &fl_interpreter_of(context)->env.error;
}

TfLiteStatus fl_context_result(const TfLiteContext *context, fl_status status) {
    const fl_interpreter *interpreter = fl_interpreter_of(context);
    if (status != FL_OK && interpreter->report) {
        interpreter->report(interpreter, error_of(context));
    }
    return status == FL_OK ? kTfLiteOk : kTfLiteError;
}

static void report_error(TfLiteContext *context, const char *format, ...) {
    va_list args;
    va_start(args, format);
    fl_error_vset(error_of(context), format, args);
    va_end(args);
    fl_context_result(context, FL_INVALID);
}

static fl_status resize(fl_graph *graph, TfLiteTensor *tensor, const TfLiteIntArray *dims) {
    fl_error *error = graph->module->memory->error;
    const int index = fl_graph_index_of(graph, tensor);
    if (!tensor || index < 0 || !dims) {
        return FL_FAIL(error, "ResizeTensor needs a tensor of this subgraph, and dimensions");
    }
    if (tensor->allocation_type == kTfLiteMmapRo) {
        return FL_FAIL(error, "cannot resize the constant '%s'",
                       graph->extras[index].declared.name);
    }
    fl_shape shape;
    FL_TRY(fl_shape_from_ints(error, dims->data, dims->size, &shape));
    FL_TRY(fl_public_set_shape(graph, index, &shape));
    return fl_public_owns_block(tensor) ? fl_public_allocate(graph, index) : FL_OK;
}

// Takes over `dims`, which may be the tensor's own. A kernel may go on using it after a success.
static TfLiteStatus resize_tensor(TfLiteContext *context, TfLiteTensor *tensor,
                                  TfLiteIntArray *dims) {
    const bool is_own = tensor && dims == tensor->dims;
    const fl_status status = resize(context->impl_, tensor, dims);
    if (!is_own && status == FL_OK) {
        free(tensor->dims);
        tensor->dims = dims;
    } else if (!is_own) {
        free(dims);
    }
    return fl_context_result(context, status);
}

static TfLiteStatus add_tensors(TfLiteContext *context, int count, int *first_index) {
    if (first_index) {
        *first_index = (int)context->tensors_size;
    }
    return fl_context_result(context, fl_graph_add_blank_tensors(context->impl_, count));
}

static TfLiteTensor *get_tensor(const TfLiteContext *context, int index) {
    return (size_t)index < context->tensors_size ? &context->tensors[index] : NULL;
}

// A copy, so that it stays whole while the delegate replaces nodes. It lasts until the next call.
static TfLiteStatus get_execution_plan(TfLiteContext *context, TfLiteIntArray **plan) {
    fl_graph *graph = context->impl_;
    free(graph->shown_plan);
    graph->shown_plan =
        fl_int_array_create(graph->module->memory, graph->plan->data, (size_t)graph->plan->size);
    *plan = graph->shown_plan;
    return fl_context_result(context, *plan ? FL_OK : FL_NO_MEMORY);
}

static TfLiteStatus get_node(TfLiteContext *context, int index, TfLiteNode **node,
                             TfLiteRegistration **registration) {
    fl_graph *graph = context->impl_;
    if (index < 0 || index >= graph->node_count || !node || !registration) {
        // As in TFLite, so that a delegate that is only counting can silence it.
        context->ReportError(context, "cannot get node %d of %d", index, graph->node_count);
        return kTfLiteError;
    }
    *node = &graph->nodes[index].node;
    *registration = &graph->nodes[index].registration;
    return kTfLiteOk;
}

static TfLiteStatus replace_nodes(TfLiteContext *context, TfLiteRegistration kernel,
                                  const TfLiteIntArray *nodes, TfLiteDelegate *delegate) {
    fl_delegation *delegation = &fl_interpreter_of(context)->delegation;
    if (!delegation->is_offering || !nodes || !delegate) {
        return fl_context_result(
            context,
            FL_FAIL(
                error_of(context),
                "only a delegate's Prepare may replace nodes, and it must name them and itself"));
    }
    const fl_status status = fl_replace_nodes(context->impl_, &kernel, nodes, delegate);
    delegation->has_failed |= status != FL_OK;
    return fl_context_result(context, status);
}

// The claimed runs alone. They last until the next call.
static TfLiteStatus preview_partitioning(TfLiteContext *context, const TfLiteIntArray *nodes,
                                         TfLiteDelegateParams **partitions, int *count) {
    fl_graph *graph = context->impl_;
    fl_partitioning partitioning;
    const fl_status status = fl_partition_graph(graph, nodes, &partitioning);
    fl_free(graph->module->memory, graph->shown_partitions);
    graph->shown_partitions = partitioning.runs;
    *count = 0;
    for (int run = 0; status == FL_OK && run < partitioning.run_count; run++) {
        if (fl_run_is_claimed(&partitioning, run)) {
            partitioning.runs[(*count)++] = partitioning.runs[run];
        }
    }
    *partitions = *count > 0 ? partitioning.runs : NULL;
    return fl_context_result(context, status);
}

static TfLiteExternalContext *get_external_context(TfLiteContext *context,
                                                   TfLiteExternalContextType type) {
    const fl_interpreter *interpreter = fl_interpreter_of(context);
    return (size_t)type < kTfLiteMaxExternalContexts ? interpreter->external_contexts[type] : NULL;
}

static void set_external_context(TfLiteContext *context, TfLiteExternalContextType type,
                                 TfLiteExternalContext *external) {
    if ((size_t)type < kTfLiteMaxExternalContexts) {
        fl_interpreter_of(context)->external_contexts[type] = external;
    }
}

static TfLiteStatus get_metadata(const TfLiteContext *context, const char *name, const char **data,
                                 size_t *bytes) {
    const fl_module *module = &fl_interpreter_of(context)->module;
    const fl_metadata *entry = fl_find_metadata(module->metadata, module->metadata_count, name);
    *data = entry ? entry->data : NULL;
    *bytes = entry ? entry->bytes : 0;
    return entry ? kTfLiteOk : kTfLiteError;
}

static TfLiteStatus acquire_subgraph(TfLiteContext *context, int index, TfLiteContext **acquired) {
    fl_graph *graph;
    if (fl_module_get_graph(&fl_interpreter_of(context)->module, index, &graph) != FL_OK) {
        // As in TFLite, so that a delegate that is only counting can silence it.
        const fl_error cause = *error_of(context);
        context->ReportError(context, "%s", cause.text);
        *acquired = NULL;
        return kTfLiteError;
    }
    *acquired = &graph->context;
    return kTfLiteOk;
}

// Every context can do everything at any time, so there is nothing to release.
static TfLiteStatus release_subgraph(TfLiteContext *context, int index) {
    TfLiteContext *released;
    return acquire_subgraph(context, index, &released);
}

void fl_context_install(fl_graph *graph, int threads) {
    TfLiteContext *context = &graph->context;
    context->recommended_num_threads = threads;
    context->ReportError = report_error;
    context->ResizeTensor = resize_tensor;
    context->AddTensors = add_tensors;
    context->GetTensor = get_tensor;
    context->GetExecutionPlan = get_execution_plan;
    context->GetNodeAndRegistration = get_node;
    context->ReplaceNodeSubsetsWithDelegateKernels = replace_nodes;
    context->PreviewDelegatePartitioning = preview_partitioning;
    context->GetExternalContext = get_external_context;
    context->SetExternalContext = set_external_context;
    context->GetModelMetadata = get_metadata;
    context->AcquireSubgraphContext = acquire_subgraph;
    context->ReleaseSubgraphContext = release_subgraph;
}
