#include "compiler/inlining.h"

#include "compiler/missing_ops.h"
#include "ops/control/control.h"

// Whatever is wrong with a call is for the binding of its node to report.
static fl_graph *decomposition_of(const fl_compile_options *options, const fl_graph *graph,
                                  const fl_node *node, int depth) {
    if (!options->optimize || depth >= options->host.env->limits.call_depth ||
        node->registration.builtin_code != kTfLiteBuiltinStablehloComposite) {
        return NULL;
    }
    const fl_binding *row = fl_resolve_node(node);
    const TfLiteStablehloCompositeParams *composite = node->node.builtin_data;
    if (!row || row->op != &fl_op_call || !composite) {
        return NULL;
    }
    const int index = composite->subgraph_index;
    return index >= 0 && index < graph->module->graph_count ? graph->module->graphs[index] : NULL;
}

void fl_measure_graph(const fl_compile_options *options, const fl_graph *graph, int depth,
                      fl_graph_size *size) {
    const TfLiteIntArray *plan = fl_plan_to_compile(graph, options);
    size->tensors += (size_t)fl_graph_tensor_count(graph);
    size->nodes += (size_t)plan->size;
    size->bulk = fl_size_add(size->bulk, graph->bulk);
    for (int i = 0; i < plan->size && size->tensors + size->nodes <= FL_MAX_PROGRAM_SIZE; i++) {
        const fl_graph *inner =
            decomposition_of(options, graph, &graph->nodes[plan->data[i]], depth);
        if (inner) {
            fl_measure_graph(options, inner, depth + 1, size);
        }
    }
}

static bool same_channels(const fl_quant *a, const fl_quant *b) {
    bool same = a->channels == b->channels && (a->channels <= 1 || a->axis == b->axis);
    for (int i = 0; same && i < a->channels; i++) {
        same = a->scales[i] == b->scales[i] && a->zero_points[i] == b->zero_points[i];
    }
    return same;
}

// Whether each of the node's tensors means what the subgraph's does.
static bool sides_agree(const fl_graph *graph, const TfLiteIntArray *tensors, const fl_graph *inner,
                        const TfLiteIntArray *inner_tensors) {
    bool agree = tensors->size == inner_tensors->size;
    for (int i = 0; agree && i < tensors->size; i++) {
        if (tensors->data[i] == kTfLiteOptionalTensor) {
            return false;
        }
        const fl_tensor *a = &graph->extras[tensors->data[i]].declared;
        const fl_tensor *b = &inner->extras[inner_tensors->data[i]].declared;
        agree = a->type == b->type &&
                (fl_type_in(a->type, FL_TYPES_FLOAT) || same_channels(&a->quant, &b->quant));
    }
    return agree;
}

// Variables live in their public tensors, a delegate looks for its variants there, and the scales
// of blocks may be kept there.
static bool needs_public_tensors(const fl_graph *graph) {
    bool needs = false;
    for (int i = 0; i < fl_graph_tensor_count(graph); i++) {
        const TfLiteTensor *tensor = &graph->context.tensors[i];
        needs |= tensor->is_variable || tensor->type == kTfLiteVariant ||
                 tensor->quantization.type > kTfLiteAffineQuantization;
    }
    return needs;
}

// Whether some node writes each output, and none is listed twice. `unclaimed` starts false.
static bool computes_outputs(const fl_graph *graph, const TfLiteIntArray *plan, bool *unclaimed) {
    for (int i = 0; i < plan->size; i++) {
        const TfLiteIntArray *results = graph->nodes[plan->data[i]].node.outputs;
        for (int k = 0; k < results->size; k++) {
            unclaimed[results->data[k]] = true;
        }
    }
    bool computes = true;
    for (int i = 0; i < graph->outputs->size; i++) {
        computes &= unclaimed[graph->outputs->data[i]];
        unclaimed[graph->outputs->data[i]] = false;
    }
    return computes;
}

fl_status fl_find_inlined(const fl_lowering *lowering, const fl_graph *graph, const fl_node *node,
                          fl_graph **inlined) {
    *inlined = NULL;
    fl_graph *inner = decomposition_of(lowering->options, graph, node, lowering->depth);
    if (!inner || !sides_agree(graph, node->node.inputs, inner, inner->inputs) ||
        !sides_agree(graph, node->node.outputs, inner, inner->outputs) ||
        needs_public_tensors(inner)) {
        return FL_OK;
    }
    fl_memory *memory = graph->module->memory;
    bool *marks = fl_alloc(memory, (size_t)fl_graph_tensor_count(inner), sizeof(bool));
    if (!marks) {
        return FL_NO_MEMORY;
    }
    if (computes_outputs(inner, fl_plan_to_compile(inner, lowering->options), marks)) {
        *inlined = inner;
    }
    fl_free(memory, marks);
    return FL_OK;
}
