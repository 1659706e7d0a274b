// Turns one node into one step, as its row in the op table directs.

#include "compiler/attrs.h"
#include "compiler/callees.h"
#include "compiler/lower.h"
#include "compiler/missing_ops.h"
#include "compiler/passes/edit.h"
#include "graph/call.h"
#include "ops/foreign/foreign.h"

struct binder {
    fl_lowering *lowering;
    fl_program *program;
    const fl_scope *scope;
    const fl_node *node;
    const fl_binding *row;
    fl_attr_source attrs;
    fl_call *call;
};

static int source_of(const fl_binding *row, int operand) {
    return operand < (int)FL_COUNT(row->sources) ? row->sources[operand] : FL_NEXT_INPUT;
}

// The node's input that an operand names outright, or -1.
static int named_input(const struct binder *binder, int operand) {
    const int source = source_of(binder->row, operand);
    if (source == FL_LAST_INPUT) {
        return binder->node->node.inputs->size - 1;
    }
    return source > 0 ? source - 1 : -1;
}

static bool is_named(const struct binder *binder, int input) {
    for (int operand = 0; operand < (int)FL_COUNT(binder->row->sources); operand++) {
        if (named_input(binder, operand) == input) {
            return true;
        }
    }
    return false;
}

static int count_intermediates(const struct binder *binder) {
    return binder->row->takes_intermediates ? binder->node->node.intermediates->size : 0;
}

static int count_operands(const struct binder *binder) {
    int count = binder->node->node.inputs->size;
    for (int operand = 0; operand < (int)FL_COUNT(binder->row->sources); operand++) {
        count += source_of(binder->row, operand) == FL_ATTRIBUTE;
    }
    return (int)fl_max_int(count, fl_operands_fixed_count(binder->row->op->inputs)) +
           count_intermediates(binder);
}

// Makes a constant of the attribute with the operand's name. An absent list leaves it out.
static fl_status wire_attribute(struct binder *binder, int operand) {
    fl_call *call = binder->call;
    const fl_attr *attr = binder->row->attrs;
    while (strcmp(attr->name, call->op->inputs[operand].name) != 0) {
        attr++;
    }
    const bool is_list = attr->kind != FL_ATTR_INT;
    fl_shape items = {.rank = 1};
    FL_TRY(fl_attr_read(call->error, &binder->attrs, attr,
                        is_list ? (void *)&items : (void *)items.dims));
    if (!fl_shape_is_known(&items)) {
        return FL_OK;
    }
    fl_tensor *constant;
    FL_TRY(fl_new_constant(binder->program, attr->name, kTfLiteInt32,
                           &(fl_shape){is_list, {items.rank}}, items.dims, &constant));
    fl_replace_input(call, operand, constant);
    return FL_OK;
}

static fl_status wire_inputs(struct binder *binder) {
    const TfLiteIntArray *inputs = binder->node->node.inputs;
    int next = 0;
    for (int operand = 0; operand < binder->call->input_count; operand++) {
        const int source = source_of(binder->row, operand);
        if (source == FL_ATTRIBUTE) {
            FL_TRY(wire_attribute(binder, operand));
            continue;
        }
        int input = named_input(binder, operand);
        if (source == FL_NEXT_INPUT) {
            while (is_named(binder, next)) {
                next++;
            }
            input = next++;
        }
        if (input >= 0 && input < inputs->size && inputs->data[input] != kTfLiteOptionalTensor) {
            fl_value *value = binder->scope->values[inputs->data[input]];
            value->readers++;
            binder->call->inputs[operand] = &value->tensor;
        }
    }
    return FL_OK;
}

static void wire_intermediates(struct binder *binder) {
    const int count = count_intermediates(binder);
    for (int i = 0; i < count; i++) {
        fl_value *value = binder->scope->values[binder->node->node.intermediates->data[i]];
        value->readers++;
        binder->call->inputs[binder->call->input_count - count + i] = &value->tensor;
    }
}

static void wire_outputs(struct binder *binder, int step) {
    const TfLiteIntArray *outputs = binder->node->node.outputs;
    for (int i = 0; i < outputs->size; i++) {
        fl_value *value = binder->scope->values[outputs->data[i]];
        value->producer = step;
        binder->call->outputs[i] = &value->tensor;
    }
}

static uint64_t find_variables(const fl_call *call) {
    uint64_t bits = 0;
    for (int i = 0; i < call->input_count && i < 64; i++) {
        bits |= (uint64_t)(call->inputs[i] && fl_value_of(call->inputs[i])->is_variable) << i;
    }
    return bits;
}

static fl_status find_subgraph(const struct binder *binder, const fl_attr *attr, int position,
                               fl_graph **graph) {
    return fl_find_callee(binder->call->error, binder->program->graph->module, &binder->attrs, attr,
                          position, graph);
}

static fl_status read_callees(struct binder *binder, fl_step *step, const fl_attr *attr,
                              fl_callee **callees) {
    for (int i = 0; i < fl_callee_count(&binder->attrs, attr); i++) {
        fl_graph *graph;
        FL_TRY(find_subgraph(binder, attr, i, &graph));
        FL_TRY(fl_lower_callee(binder->lowering, binder->program, graph, &callees[i]));
        if (step->callee_count++ == 0) {
            step->first_callee = binder->program->last_child;
        }
    }
    return FL_OK;
}

static fl_status read_body(const struct binder *binder, const fl_attr *attr, int32_t *code) {
    fl_graph *body;
    FL_TRY(find_subgraph(binder, attr, 0, &body));
    const int count = body->original_plan->size;
    if (count > 1) {
        return FL_FAIL(binder->call->error, "its body, subgraph %d, has %d nodes, but may have one",
                       body->index, count);
    }
    *code = count > 0 ? body->nodes[0].registration.builtin_code : FL_EMPTY_BODY;
    return FL_OK;
}

static fl_status read_param(struct binder *binder, fl_step *step, const fl_attr *attr) {
    fl_call *call = binder->call;
    union {
        fl_shape shape;
        fl_attr_list list;
    } unkept;  // An attribute without a parameter is still checked.
    void *param = attr->param ? (char *)call->params + attr->param - 1 : (void *)&unkept;
    if (attr->kind == FL_ATTR_SUBGRAPH) {
        return read_callees(binder, step, attr, param);
    }
    if (attr->kind == FL_ATTR_BODY) {
        return read_body(binder, attr, param);
    }
    if (attr->kind == FL_ATTR_VARIABLES) {
        *(uint64_t *)param = find_variables(call);
        return FL_OK;
    }
    if (attr->is_list) {
        return fl_attr_read_list(&call->env->memory, &binder->attrs, attr, &step->lists, param);
    }
    return fl_attr_read(call->error, &binder->attrs, attr, param);
}

static const fl_binding *choose_row(const fl_node *node) {
    const fl_binding *row = fl_resolve_node(node);
    if (!row) {
        return &fl_unresolved_binding;
    }
    const void *options = node->node.builtin_data;
    const fl_binding *variant = row->variant && options ? row->variant(options) : NULL;
    return variant ? variant : row;
}

fl_status fl_bind_node(fl_lowering *lowering, fl_program *program, const fl_scope *scope,
                       int node) {
    const int index = program->step_count++;
    fl_step *step = &program->steps[index];
    struct binder binder = {lowering, program, scope, &scope->graph->nodes[node],
                            .call = &step->call};
    binder.row = choose_row(binder.node);
    step->node = scope->site;
    step->inlined_graph = scope->graph != program->graph ? scope->graph : NULL;
    step->inlined_node = node;
    step->is_flex = binder.row->name && !binder.row->is_custom;

    FL_TRY(fl_program_create_call(program, binder.row->op, count_operands(&binder),
                                  binder.node->node.outputs->size, &step->call));
    step->call.function = binder.row->function;
    FL_TRY(fl_attr_source_open(step->call.error, binder.node, binder.row, &binder.attrs));
    FL_TRY(wire_inputs(&binder));
    wire_intermediates(&binder);
    wire_outputs(&binder, index);
    FL_TRY(fl_call_check_operands(&step->call));
    for (const fl_attr *attr = binder.row->attrs; attr && attr->name; attr++) {
        FL_TRY(read_param(&binder, step, attr));
    }
    if (binder.row == &fl_foreign_binding || binder.row == &fl_unresolved_binding) {
        *(fl_foreign_params *)step->call.params = (fl_foreign_params){scope->graph, node};
    }
    return binder.row->adapt ? binder.row->adapt(&step->call) : FL_OK;
}
