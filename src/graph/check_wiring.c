#include "graph/check.h"
#include "graph/names.h"

enum { NO_PRODUCER = -1 };

typedef struct tensor_role {
    int producer;
    bool is_input;
} tensor_role;

static fl_error *error_of(const fl_graph *graph) {
    return graph->module->memory->error;
}

static fl_status check_indices(const fl_graph *graph, const char *what,
                               const TfLiteIntArray *indices, int lowest) {
    for (int i = 0; i < indices->size; i++) {
        if (indices->data[i] < lowest || indices->data[i] >= fl_graph_tensor_count(graph)) {
            return FL_FAIL(error_of(graph), "%s %d is tensor %d, but there are %d tensors", what, i,
                           indices->data[i], fl_graph_tensor_count(graph));
        }
    }
    return FL_OK;
}

static fl_status mark_boundary(const fl_graph *graph, tensor_role *roles) {
    FL_TRY(check_indices(graph, "input", graph->inputs, 0));
    FL_TRY(check_indices(graph, "output", graph->outputs, 0));
    for (int i = 0; i < graph->inputs->size; i++) {
        const int tensor = graph->inputs->data[i];
        if (roles[tensor].is_input) {
            return FL_FAIL(error_of(graph), "input %d is %s, which is an input already", i,
                           fl_graph_tensor_text(graph, tensor).text);
        }
        roles[tensor].is_input = true;
    }
    return FL_OK;
}

// NULL if a node may write the tensor.
static const char *why_read_only(const fl_graph *graph, const tensor_role *roles, int tensor) {
    if (graph->extras[tensor].declared.constancy == FL_CONSTANT) {
        return "a constant";
    }
    if (graph->context.tensors[tensor].is_variable) {
        return "a variable";
    }
    return roles[tensor].is_input ? "an input of the graph" : NULL;
}

static fl_status mark_outputs(const fl_graph *graph, tensor_role *roles, int index) {
    const TfLiteNode *node = &graph->nodes[index].node;
    FL_TRY(check_indices(graph, "input", node->inputs, kTfLiteOptionalTensor));
    FL_TRY(check_indices(graph, "output", node->outputs, 0));
    FL_TRY(check_indices(graph, "intermediate", node->intermediates, 0));
    for (int i = 0; i < node->outputs->size; i++) {
        const int tensor = node->outputs->data[i];
        const char *reason = why_read_only(graph, roles, tensor);
        if (reason) {
            return FL_FAIL(error_of(graph), "it writes %s, which is %s",
                           fl_graph_tensor_text(graph, tensor).text, reason);
        }
        if (roles[tensor].producer != NO_PRODUCER) {
            return FL_FAIL(error_of(graph), "it writes %s, which node %d has produced already",
                           fl_graph_tensor_text(graph, tensor).text, roles[tensor].producer);
        }
        roles[tensor].producer = index;
    }
    return FL_OK;
}

static fl_status check_ready(const fl_graph *graph, const tensor_role *roles, int index,
                             int tensor) {
    const int producer = tensor == kTfLiteOptionalTensor ? NO_PRODUCER : roles[tensor].producer;
    if (producer == index) {
        return FL_FAIL(error_of(graph), "it reads %s, which is its own output",
                       fl_graph_tensor_text(graph, tensor).text);
    }
    if (producer > index) {
        return FL_FAIL(error_of(graph), "it reads %s before node %d produces it",
                       fl_graph_tensor_text(graph, tensor).text, producer);
    }
    return FL_OK;
}

// To read a tensor is to read its scales too.
static fl_status check_order(const fl_graph *graph, const tensor_role *roles, int index) {
    const TfLiteIntArray *inputs = graph->nodes[index].node.inputs;
    for (int i = 0; i < inputs->size; i++) {
        const int tensor = inputs->data[i];
        int32_t holders[2];
        FL_TRY(check_ready(graph, roles, index, tensor));
        if (tensor != kTfLiteOptionalTensor && fl_find_scale_tensors(graph, tensor, holders)) {
            FL_TRY(check_ready(graph, roles, index, holders[0]));
            FL_TRY(check_ready(graph, roles, index, holders[1]));
        }
    }
    return FL_OK;
}

static fl_status fail_at(const fl_graph *graph, fl_label place) {
    fl_error_locate(error_of(graph), "%s", place.text);
    return FL_INVALID;
}

static fl_status check_graph(const fl_graph *graph, tensor_role *roles) {
    for (int tensor = 0; tensor < fl_graph_tensor_count(graph); tensor++) {
        roles[tensor].producer = NO_PRODUCER;
        if (fl_check_scale_tensors(graph, tensor) != FL_OK) {
            return fail_at(graph, fl_graph_tensor_text(graph, tensor));
        }
    }
    if (mark_boundary(graph, roles) != FL_OK) {
        return fail_at(graph, fl_graph_text(graph));
    }
    for (int node = 0; node < graph->node_count; node++) {
        if (mark_outputs(graph, roles, node) != FL_OK) {
            return fail_at(graph, fl_node_text(graph, node));
        }
    }
    for (int node = 0; node < graph->node_count; node++) {
        if (check_order(graph, roles, node) != FL_OK) {
            return fail_at(graph, fl_node_text(graph, node));
        }
    }
    return FL_OK;
}

// An output may be any tensor: ai-edge-quantizer leaves signatures naming the results of old nodes.
static fl_status check_ports(const fl_graph *graph, const tensor_role *roles,
                             const fl_signature *signature, bool are_inputs) {
    const fl_port *ports = are_inputs ? signature->inputs : signature->outputs;
    const int count = are_inputs ? signature->input_count : signature->output_count;
    const char *what = are_inputs ? "input" : "output";
    for (int i = 0; i < count; i++) {
        const int tensor = ports[i].tensor;
        if (tensor < 0 || tensor >= fl_graph_tensor_count(graph) ||
            (are_inputs && !roles[tensor].is_input)) {
            return FL_FAIL(error_of(graph),
                           "signature '%.96s': %s '%.96s' is tensor %d, which is not %s of %s",
                           signature->key, what, ports[i].name, tensor,
                           are_inputs ? "an input" : "a tensor", fl_graph_text(graph).text);
        }
    }
    return FL_OK;
}

// Fills `roles` with an array for each graph.
static fl_status check_module(const fl_module *module, tensor_role **roles) {
    for (int i = 0; i < module->graph_count; i++) {
        const fl_graph *graph = module->graphs[i];
        roles[i] = fl_alloc(module->memory, graph->context.tensors_size, sizeof(tensor_role));
        if (!roles[i]) {
            return FL_NO_MEMORY;
        }
        FL_TRY(check_graph(graph, roles[i]));
    }
    for (int i = 0; i < module->signature_count; i++) {
        const fl_signature *signature = &module->signatures[i];
        if (signature->graph < 0 || signature->graph >= module->graph_count) {
            return FL_FAIL(module->memory->error,
                           "signature '%.96s' runs subgraph %d, but there are %d subgraphs",
                           signature->key, signature->graph, module->graph_count);
        }
        const fl_graph *graph = module->graphs[signature->graph];
        FL_TRY(check_ports(graph, roles[graph->index], signature, true));
        FL_TRY(check_ports(graph, roles[graph->index], signature, false));
    }
    return FL_OK;
}

fl_status fl_check_wiring(const fl_module *module) {
    if (module->graph_count == 0) {
        return FL_FAIL(module->memory->error, "the model has no subgraphs");
    }
    tensor_role **roles =
        fl_alloc(module->memory, (size_t)module->graph_count, sizeof(tensor_role *));
    if (!roles) {
        return FL_NO_MEMORY;
    }
    const fl_status status = check_module(module, roles);
    for (int i = 0; i < module->graph_count; i++) {
        fl_free(module->memory, roles[i]);
    }
    fl_free(module->memory, roles);
    return status;
}
