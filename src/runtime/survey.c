#include "runtime/survey.h"

#include "compiler/lower.h"
#include "graph/names.h"
#include "graph/storage.h"
#include "runtime/executor.h"

typedef struct findings {
    bool *surveyed;           // For each subgraph, or NULL.
    fl_label dynamic_tensor;  // The first that was found.
    size_t bulk;  // Of all the programs so far. Any number of them may call the same graph.
} findings;

static fl_status publish_shapes(const fl_program *program, findings *found) {
    fl_graph *graph = program->graph;
    if (found->surveyed) {
        found->surveyed[graph->index] = true;
    }
    for (int i = 0; i < program->value_count && program->values[i].index >= 0; i++) {
        const fl_value *value = &program->values[i];
        const bool is_computed = value->producer != FL_NO_STEP;
        const bool is_unsized = fl_type_in(value->tensor.type, FL_TYPE(String) | FL_TYPE(Variant));
        if ((value->is_dynamic || (is_computed && is_unsized)) && !found->dynamic_tensor.text[0]) {
            found->dynamic_tensor = fl_graph_tensor_text(graph, i);
        }
        if (!value->is_dynamic && (is_computed || value->is_input) &&
            !graph->extras[i].declared.data) {
            FL_TRY(fl_public_set_shape(graph, i, &value->tensor.shape));
        }
    }
    for (const fl_program *child = program->first_child; child; child = child->next_sibling) {
        FL_TRY(child->is_prepared ? publish_shapes(child, found) : FL_OK);
    }
    return FL_OK;
}

static size_t bulk_of(const fl_program *program) {
    size_t bulk = program->graph->bulk;
    for (const fl_program *child = program->first_child; child; child = child->next_sibling) {
        bulk = fl_size_add(bulk, bulk_of(child));
    }
    return bulk;
}

static fl_status survey_program(fl_program *program, findings *found) {
    found->bulk = fl_size_add(found->bulk, bulk_of(program));
    FL_TRY(fl_check_expansion(program->graph->module, found->bulk));
    FL_TRY(fl_read_source_shapes(program));
    FL_TRY(fl_program_prepare(program));
    return publish_shapes(program, found);
}

static fl_status survey(fl_interpreter *interpreter, fl_graph *graph, bool undelegated,
                        findings *found) {
    fl_env_begin_call(&interpreter->env);
    fl_pool pool = {.memory = &interpreter->env.memory};
    const fl_compile_options options = {
        .host = {&interpreter->env, &pool, &interpreter->resources},
        .callee_methods = &fl_program_methods,
        .shapes_only = true,
        .undelegated = undelegated,
    };
    fl_program *program;
    fl_status status = fl_program_compile(graph, &options, &program);
    status = status == FL_OK ? survey_program(program, found) : status;
    fl_program_destroy(program);
    fl_pool_trim(&pool);
    return status;
}

fl_status fl_survey_graph(fl_interpreter *interpreter, fl_graph *graph, bool undelegated) {
    return survey(interpreter, graph, undelegated, &(findings){0});
}

fl_status fl_require_static_shapes(fl_interpreter *interpreter) {
    const fl_module *module = &interpreter->module;
    findings found = {fl_alloc(module->memory, (size_t)module->graph_count, sizeof(bool))};
    fl_status status = found.surveyed ? FL_OK : FL_NO_MEMORY;
    for (int i = 0; i < module->graph_count && status == FL_OK; i++) {
        status = found.surveyed[i] ? FL_OK : survey(interpreter, module->graphs[i], false, &found);
    }
    fl_free(module->memory, found.surveyed);
    if (status == FL_OK && found.dynamic_tensor.text[0]) {
        fl_error_set(module->memory->error,
                     "a delegate supports only static shapes, but the size of %s depends on data",
                     found.dynamic_tensor.text);
        return FL_DELEGATE_UNSUITED;
    }
    return status;
}
