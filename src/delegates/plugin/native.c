#include "delegates/plugin/native.h"

#include "compiler/missing_ops.h"
#include "graph/builder.h"
#include "graph/call.h"
#include "ops/table.h"
#include "runtime/executor.h"

// Every Flex node, so that one without a kernel gets our message and not the host's advice.
static bool claims(fl_backend *self, TfLiteContext *host, TfLiteNode *node,
                   const TfLiteRegistration *registration) {
    (void)self;
    (void)host;
    const fl_binding *row = fl_find_binding(registration);
    // The host would reorder ops that meet only through a file.
    node->might_have_side_effect |= row && (row->op->flags & FL_OP_STATEFUL);
    return row || fl_flex_op_name(registration->custom_name);
}

static fl_status check_node(fl_env *env, const fl_graph *graph, int node) {
    fl_error *error = &env->error;
    const fl_binding *row = fl_resolve_node(&graph->nodes[node]);
    if (!row) {
        fl_check_missing_ops(env, graph, false);
        const fl_error list = *error;
        fl_fail_unknown_op(error, graph, node);
        fl_error_append(error, "; %s", list.text);
        return FL_MISSING_OPS;
    }
    for (const fl_attr *attr = row->attrs; attr && attr->name; attr++) {
        if (attr->kind == FL_ATTR_SUBGRAPH) {
            return FL_FAIL(error,
                           "%s: it calls a subgraph, which no host lets a plug-in do; run this "
                           "model in flexlite's own runtime, without the plug-in",
                           fl_node_text(graph, node).text);
        }
    }
    const int count = graph->nodes[node].node.outputs->size;
    const int fixed = fl_operands_fixed_count(row->op->outputs);
    if (count < fixed || (count > fixed && !fl_operand_at(row->op->outputs, fixed))) {
        return fl_fail_output_count(error, graph, node, fixed);
    }
    return FL_OK;
}

static fl_status noted(const fl_graph *graph, fl_status status) {
    if (status == FL_INVALID) {
        fl_note_execution(graph->module->memory->error, graph, graph->blamed_node);
    }
    return status;
}

static fl_status run(fl_callee *callee) {
    return noted(((fl_program *)callee)->graph, fl_program_methods.run(callee));
}

// What a program points to, kept in its module.
typedef struct setup {
    fl_compile_options options;
    fl_callee_methods methods;
} setup;

static fl_status compile(fl_backend *self, fl_graph *graph, const fl_host *host,
                         fl_callee **callee) {
    (void)self;
    for (int node = 0; node < graph->node_count; node++) {
        FL_TRY(check_node(host->env, graph, node));
    }
    setup *own = fl_module_alloc(graph->module, 1, sizeof *own);
    if (!own) {
        return FL_NO_MEMORY;
    }
    own->methods = fl_program_methods;
    own->methods.run = run;
    own->options = (fl_compile_options){
        .host = *host,
        .callee_methods = &own->methods,
        .optimize = host->env->isa != FL_ISA_REFERENCE,
        .as_callee = true,
    };
    fl_program *program;
    FL_TRY(noted(graph, fl_program_compile(graph, &own->options, &program)));
    *callee = &program->callee;
    return FL_OK;
}

static void destroy(fl_callee *callee) {
    fl_program_destroy((fl_program *)callee);
}

fl_backend fl_native_backend = {claims, compile, destroy};
