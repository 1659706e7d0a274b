// The nodes, contexts and delegates of c_api_opaque.h. A handle is the address of the plain struct.

#include "api/report.h"
#include "graph/arrays.h"
#include "graph/builder.h"
#include "graph/callbacks.h"
#include "graph/check.h"
#include "runtime/context.h"
#include "runtime/delegation.h"
#include "tensorflow/lite/c/c_api_opaque.h"

// A NULL handle is reported, and reads as a node that has nothing.
static const TfLiteNode *plain_node(const TfLiteOpaqueNode *node) {
    static const TfLiteNode nothing;
    return FL_IS_MISSING(NULL, node, "the node") ? &nothing : (const TfLiteNode *)node;
}

static TfLiteContext *plain(const TfLiteOpaqueContext *context) {
    return (TfLiteContext *)context;
}

static fl_graph *graph_of(const TfLiteOpaqueContext *context) {
    return plain(context)->impl_;
}

static int size_of(const TfLiteIntArray *list) {
    return list ? list->size : 0;
}

static int item_of(const TfLiteIntArray *list, int index) {
    return index >= 0 && index < size_of(list) ? list->data[index] : -1;
}

static TfLiteStatus show(const TfLiteIntArray *list, const int **items, int *count) {
    if (!list || FL_IS_MISSING(NULL, items, "the place for the list") ||
        FL_IS_MISSING(NULL, count, "the place for the count")) {
        return kTfLiteError;
    }
    *items = list->data;
    *count = list->size;
    return kTfLiteOk;
}

int TfLiteOpaqueNodeNumberOfInputs(const TfLiteOpaqueNode *node) {
    return size_of(plain_node(node)->inputs);
}

int TfLiteOpaqueNodeNumberOfOutputs(const TfLiteOpaqueNode *node) {
    return size_of(plain_node(node)->outputs);
}

int TfLiteOpaqueNodeGetInputTensorIndex(const TfLiteOpaqueNode *node, int index) {
    return item_of(plain_node(node)->inputs, index);
}

int TfLiteOpaqueNodeGetOutputTensorIndex(const TfLiteOpaqueNode *node, int index) {
    return item_of(plain_node(node)->outputs, index);
}

const TfLiteOpaqueTensor *TfLiteOpaqueNodeGetInput(const TfLiteOpaqueContext *context,
                                                   const TfLiteOpaqueNode *node, int index) {
    return TfLiteOpaqueContextGetOpaqueTensor(context,
                                              TfLiteOpaqueNodeGetInputTensorIndex(node, index));
}

TfLiteOpaqueTensor *TfLiteOpaqueNodeGetOutput(TfLiteOpaqueContext *context,
                                              const TfLiteOpaqueNode *node, int index) {
    return TfLiteOpaqueContextGetOpaqueTensor(context,
                                              TfLiteOpaqueNodeGetOutputTensorIndex(node, index));
}

TfLiteStatus TfLiteOpaqueNodeInputs(const TfLiteOpaqueNode *node, const int **inputs, int *count) {
    return show(plain_node(node)->inputs, inputs, count);
}

TfLiteStatus TfLiteOpaqueNodeOutputs(const TfLiteOpaqueNode *node, const int **outputs,
                                     int *count) {
    return show(plain_node(node)->outputs, outputs, count);
}

TfLiteStatus TfLiteOpaqueNodeTemporaries(const TfLiteOpaqueNode *node, const int **temporaries,
                                         int *count) {
    return show(plain_node(node)->temporaries, temporaries, count);
}

TfLiteStatus TfLiteOpaqueNodeSetTemporaries(TfLiteOpaqueNode *node, const int *temporaries,
                                            int count) {
    if (FL_IS_NULL(NULL, node) || (count > 0 && FL_IS_NULL(NULL, temporaries))) {
        return kTfLiteError;
    }
    TfLiteIntArray *copy = TfLiteIntArrayCreate(count);
    if (!copy) {
        return fl_refuse(NULL, "cannot give a node %d temporaries", count);
    }
    for (int i = 0; i < count; i++) {
        copy->data[i] = temporaries[i];
    }
    TfLiteNode *target = (TfLiteNode *)node;
    free(target->temporaries);
    target->temporaries = copy;
    return kTfLiteOk;
}

void *TfLiteOpaqueNodeGetUserData(const TfLiteOpaqueNode *node) {
    return plain_node(node)->user_data;
}

void *TfLiteOpaqueNodeGetBuiltinData(const TfLiteOpaqueNode *node) {
    return plain_node(node)->builtin_data;
}

TfLiteStatus TfLiteOpaqueNodeGetCustomInitialData(const TfLiteOpaqueNode *node, const void **data,
                                                  int *size) {
    if (FL_IS_NULL(NULL, node) || FL_IS_NULL(NULL, data) || FL_IS_NULL(NULL, size)) {
        return kTfLiteError;
    }
    *data = plain_node(node)->custom_initial_data;
    *size = plain_node(node)->custom_initial_data_size;
    return kTfLiteOk;
}

const char *TfLiteOpaqueContextGetName(const TfLiteOpaqueContext *context) {
    return FL_IS_NULL(NULL, context) ? NULL : graph_of(context)->name;
}

size_t TfLiteOpaqueContextGetNumNodes(const TfLiteOpaqueContext *context) {
    return FL_IS_NULL(NULL, context) ? 0 : (size_t)graph_of(context)->node_count;
}

size_t TfLiteOpaqueContextGetNumTensors(const TfLiteOpaqueContext *context) {
    return FL_IS_NULL(NULL, context) ? 0 : plain(context)->tensors_size;
}

TfLiteStatus TfLiteOpaqueContextGetInputs(const TfLiteOpaqueContext *context, const int **inputs,
                                          int *count) {
    return FL_IS_NULL(NULL, context) ? kTfLiteError
                                     : show(graph_of(context)->inputs, inputs, count);
}

TfLiteStatus TfLiteOpaqueContextGetOutputs(const TfLiteOpaqueContext *context, const int **outputs,
                                           int *count) {
    return FL_IS_NULL(NULL, context) ? kTfLiteError
                                     : show(graph_of(context)->outputs, outputs, count);
}

static fl_status list_variables(fl_graph *graph) {
    TfLiteIntArray *list =
        fl_int_array_create(graph->module->memory, NULL, graph->context.tensors_size);
    if (!list) {
        return FL_NO_MEMORY;
    }
    list->size = 0;
    for (int i = 0; i < fl_graph_tensor_count(graph); i++) {
        if (graph->context.tensors[i].is_variable) {
            list->data[list->size++] = i;
        }
    }
    graph->shown_variables = list;
    return FL_OK;
}

TfLiteStatus TfLiteOpaqueContextGetVariables(const TfLiteOpaqueContext *context,
                                             const int **variables, int *count) {
    if (FL_IS_NULL(NULL, context)) {
        return kTfLiteError;
    }
    fl_graph *graph = graph_of(context);
    if (!graph->shown_variables) {
        TF_LITE_ENSURE_STATUS(fl_context_result(plain(context), list_variables(graph)));
    }
    return show(graph->shown_variables, variables, count);
}

TfLiteOpaqueTensor *TfLiteOpaqueContextGetOpaqueTensor(const TfLiteOpaqueContext *context,
                                                       int index) {
    return FL_IS_NULL(NULL, context)
               ? NULL
               : (TfLiteOpaqueTensor *)plain(context)->GetTensor(plain(context), index);
}

TfLiteStatus TfLiteOpaqueContextResizeTensor(TfLiteOpaqueContext *context,
                                             TfLiteOpaqueTensor *tensor, TfLiteIntArray *new_size) {
    if (FL_IS_NULL(NULL, context)) {
        free(new_size);
        return kTfLiteError;
    }
    return plain(context)->ResizeTensor(plain(context), (TfLiteTensor *)tensor, new_size);
}

TfLiteStatus TfLiteOpaqueContextGetExecutionPlan(TfLiteOpaqueContext *context,
                                                 TfLiteIntArray **execution_plan) {
    if (FL_IS_NULL(NULL, context) || FL_IS_NULL(NULL, execution_plan)) {
        return kTfLiteError;
    }
    return plain(context)->GetExecutionPlan(plain(context), execution_plan);
}

// A node that was not given as an operator gets one that only names its op.
static fl_status describe(fl_graph *graph, int index, TfLiteOperator **op) {
    fl_node *node = &graph->nodes[index];
    const TfLiteRegistration *registration = &node->registration;
    if (!registration->registration_external && !node->description) {
        node->description = fl_alloc(graph->module->memory, 1, sizeof(TfLiteOperator));
        if (!node->description) {
            return FL_NO_MEMORY;
        }
        *node->description =
            (TfLiteOperator){registration->custom_name, registration->version,
                             .builtin_code = registration->builtin_code, .node_index = index};
    }
    *op = node->description ? node->description : registration->registration_external;
    return FL_OK;
}

TfLiteStatus TfLiteOpaqueContextGetNodeAndRegistration(TfLiteOpaqueContext *context, int node_index,
                                                       TfLiteOpaqueNode **node,
                                                       TfLiteOperator **op) {
    if (FL_IS_NULL(NULL, context) || FL_IS_NULL(NULL, node) || FL_IS_NULL(NULL, op)) {
        return kTfLiteError;
    }
    TfLiteNode *found;
    TfLiteRegistration *registration;
    TF_LITE_ENSURE_STATUS(
        plain(context)->GetNodeAndRegistration(plain(context), node_index, &found, &registration));
    *node = (TfLiteOpaqueNode *)found;
    return fl_context_result(plain(context), describe(graph_of(context), node_index, op));
}

TfLiteStatus TfLiteOpaqueContextReplaceNodeSubsetsWithDelegateKernels(
    TfLiteOpaqueContext *context, TfLiteOperator *kernel, const TfLiteIntArray *nodes_to_replace,
    TfLiteOpaqueDelegate *delegate) {
    if (FL_IS_NULL(NULL, context)) {
        return kTfLiteError;
    }
    TfLiteContext *host = plain(context);
    if (kernel && delegate && fl_opaque_builder(delegate)) {
        TF_LITE_ENSURE_STATUS(
            fl_context_result(host, fl_adopt_operator(fl_interpreter_of(host), kernel)));
    }
    const TfLiteRegistration registration = {.registration_external = kernel};
    return host->ReplaceNodeSubsetsWithDelegateKernels(host, registration, nodes_to_replace,
                                                       delegate);
}

TfLiteStatus TfLiteOpaqueContextAcquireSubgraphContext(TfLiteOpaqueContext *context,
                                                       int subgraph_index,
                                                       TfLiteOpaqueContext **acquired) {
    if (FL_IS_NULL(NULL, context) || FL_IS_NULL(NULL, acquired)) {
        return kTfLiteError;
    }
    TfLiteContext *found;
    const TfLiteStatus status =
        plain(context)->AcquireSubgraphContext(plain(context), subgraph_index, &found);
    *acquired = (TfLiteOpaqueContext *)found;
    return status;
}

TfLiteStatus TfLiteOpaqueContextReleaseSubgraphContext(TfLiteOpaqueContext *context,
                                                       int subgraph_index) {
    return FL_IS_NULL(NULL, context)
               ? kTfLiteError
               : plain(context)->ReleaseSubgraphContext(plain(context), subgraph_index);
}

static fl_status skip_subgraph(const fl_module *module, int index) {
    if (index == 0) {
        return FL_FAIL(module->memory->error, "delegates cannot skip the main graph");
    }
    fl_graph *graph;
    FL_TRY(fl_module_get_graph(module, index, &graph));
    graph->skips_delegation = true;
    return FL_OK;
}

TfLiteStatus TfLiteOpaqueContextMarkSubgraphAsDelegationSkippable(TfLiteOpaqueContext *context,
                                                                  int subgraph_index) {
    if (FL_IS_NULL(NULL, context)) {
        return kTfLiteError;
    }
    return fl_context_result(plain(context),
                             skip_subgraph(graph_of(context)->module, subgraph_index));
}

TfLiteStatus TfLiteOpaqueContextGetExternalContext(TfLiteOpaqueContext *context,
                                                   void **external_context,
                                                   TfLiteExternalContextType type) {
    if (FL_IS_NULL(NULL, context) || FL_IS_NULL(NULL, external_context)) {
        return kTfLiteError;
    }
    *external_context = plain(context)->GetExternalContext(plain(context), type);
    return kTfLiteOk;
}

TfLiteStatus TfLiteOpaqueContextGetMetadata(TfLiteOpaqueContext *context, const char *name,
                                            const char **data, size_t *bytes) {
    if (FL_IS_NULL(NULL, context) || FL_IS_NULL(NULL, name) || FL_IS_NULL(NULL, data) ||
        FL_IS_NULL(NULL, bytes)) {
        return kTfLiteError;
    }
    return plain(context)->GetModelMetadata(plain(context), name, data, bytes);
}

// The context serves only to report, and may be NULL.
TfLiteStatus TfLiteOpaqueContextGetSizeOfType(TfLiteOpaqueContext *context, TfLiteType type,
                                              size_t *bytes) {
    if (FL_IS_NULL(NULL, bytes)) {
        return kTfLiteError;
    }
    if (fl_type_bits(type) == 0 || fl_type_in(type, FL_TYPES_UNSIZED)) {
        TfLiteOpaqueContextReportError(context, "type %d (%s) has no fixed size", (int)type,
                                       TfLiteTypeGetName(type));
        return kTfLiteError;
    }
    *bytes = fl_divide_up(fl_type_bits(type), 8);
    return kTfLiteOk;
}

TfLiteStatus TfLiteOpaqueContextGetNodeInitDataMmapInfo(const TfLiteOpaqueContext *context,
                                                        const TfLiteOpaqueNode *node,
                                                        int *descriptor, int64_t *offset,
                                                        int64_t *size) {
    (void)node;
    if (descriptor && offset && size) {
        *descriptor = -1;
        *offset = *size = -1;
    }
    TfLiteOpaqueContextReportError((TfLiteOpaqueContext *)context,
                                   "flexlite keeps no file descriptor for a model");
    return kTfLiteError;
}

FL_PRINTF(2, 0)
void TfLiteOpaqueContextReportErrorVa(TfLiteOpaqueContext *context, const char *format,
                                      va_list args) {
    if (FL_IS_NULL(NULL, format)) {
        return;
    }
    fl_error error;
    fl_error_vset(&error, format, args);
    if (context) {
        TF_LITE_KERNEL_LOG(plain(context), "%s", error.text);
    } else {
        fl_report(NULL, &error, FL_INVALID);
    }
}

FL_PRINTF(2, 3)
void TfLiteOpaqueContextReportError(TfLiteOpaqueContext *context, const char *format, ...) {
    va_list args;
    va_start(args, format);
    TfLiteOpaqueContextReportErrorVa(context, format, args);
    va_end(args);
}

TfLiteOpaqueDelegate *TfLiteOpaqueDelegateCreate(const TfLiteOpaqueDelegateBuilder *builder) {
    struct {
        TfLiteDelegate delegate;
        TfLiteOpaqueDelegateBuilder builder;
    } *both = FL_IS_NULL(NULL, builder) ? NULL : malloc(sizeof *both);
    if (!both) {
        return NULL;
    }
    both->builder = *builder;
    both->delegate = (TfLiteDelegate){.opaque_delegate_builder = &both->builder};
    return &both->delegate;
}

void TfLiteOpaqueDelegateDelete(TfLiteOpaqueDelegate *delegate) {
    free(delegate);
}

void *TfLiteOpaqueDelegateGetData(const TfLiteOpaqueDelegate *delegate) {
    if (FL_IS_NULL(NULL, delegate)) {
        return NULL;
    }
    const TfLiteOpaqueDelegateBuilder *builder = fl_opaque_builder(delegate);
    return builder ? builder->data : delegate->data_;
}
