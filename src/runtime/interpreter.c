#include "runtime/interpreter.h"

#include <stdlib.h>

#include "base/cores.h"
#include "graph/builder.h"
#include "graph/callbacks.h"
#include "runtime/context.h"
#include "runtime/delegation.h"
#include "runtime/executor.h"
#include "values/weight_cache.h"

static fl_status cap_isa(fl_error *error, const char *name, fl_isa *isa) {
    for (const fl_isa_level *level = fl_isa_levels; level->name; level++) {
        if (strcmp(level->name, name) == 0) {
            *isa &= level->isa;
            return FL_OK;
        }
    }
    fl_error_set(error, "FLEXLITE_ISA is '%s', but must be one of", name);
    for (const fl_isa_level *level = fl_isa_levels; level->name; level++) {
        fl_error_append(error, " %s", level->name);
    }
    return FL_INVALID;
}

fl_status fl_settings_from_environment(fl_error *error, fl_settings *settings) {
    *settings = (fl_settings){.threads = 1, .file_directory = getenv("FLEXLITE_FILE_DIR")};
    const char *reference = getenv("FLEXLITE_REFERENCE");
    if (reference && *reference && strcmp(reference, "0") != 0) {
        settings->isa = FL_ISA_REFERENCE;
        settings->keep_all = true;
        return FL_OK;
    }
    settings->isa = fl_cpu_isa();
    settings->optimize = true;
    const char *cap = getenv("FLEXLITE_ISA");
    return cap && *cap ? cap_isa(error, cap, &settings->isa) : FL_OK;
}

fl_status fl_interpreter_init(fl_interpreter *interpreter, const fl_settings *settings) {
    fl_env *env = &interpreter->env;
    *interpreter = (fl_interpreter){.settings = *settings, .resources = {.memory = &env->memory}};
    const fl_status status = fl_env_init(env, settings->threads, settings->isa);
    fl_module_init(&interpreter->module, &env->memory);
    env->limits = settings->limits ? *settings->limits : fl_default_limits;
    interpreter->module.limits = &env->limits;
    if (settings->memory_limit > 0) {
        env->memory.limit = settings->memory_limit;
    }
    return status == FL_OK ? fl_env_allow_files(env, settings->file_directory) : status;
}

static int entry_count(const fl_interpreter *interpreter) {
    return interpreter->entries ? interpreter->module.graph_count : 0;
}

void fl_interpreter_invalidate(fl_interpreter *interpreter) {
    for (int i = 0; i < entry_count(interpreter); i++) {
        if (interpreter->entries[i]) {
            fl_entry_invalidate(interpreter->entries[i]);
        }
    }
}

void fl_interpreter_destroy(fl_interpreter *interpreter) {
    // Programs and resources hold buffers of every pool, so the pools go last.
    fl_interpreter_invalidate(interpreter);
    fl_resources_destroy(&interpreter->resources);
    for (int i = 0; i < entry_count(interpreter); i++) {
        if (interpreter->entries[i]) {
            fl_pool_trim(&interpreter->entries[i]->pool);
            fl_free(&interpreter->env.memory, interpreter->entries[i]);
        }
    }
    fl_free(&interpreter->env.memory, interpreter->entries);
    fl_module_destroy(&interpreter->module);
    fl_delegation_destroy(interpreter);
    fl_weight_cache_leave(&interpreter->env);
    fl_env_destroy(&interpreter->env);
}

static fl_entry *create_entry(fl_interpreter *interpreter, int graph) {
    fl_entry *entry = fl_alloc(&interpreter->env.memory, 1, sizeof *entry);
    if (entry) {
        entry->graph = interpreter->module.graphs[graph];
        entry->pool.memory = &interpreter->env.memory;
        entry->options = (fl_compile_options){
            .host = {&interpreter->env, &entry->pool, &interpreter->resources},
            .callee_methods = &fl_program_methods,
            .optimize = interpreter->settings.optimize,
            .keep_all = interpreter->settings.keep_all,
        };
    }
    return entry;
}

fl_status fl_interpreter_entry(fl_interpreter *interpreter, int graph, fl_entry **entry) {
    if (!interpreter->entries[graph]) {
        interpreter->entries[graph] = create_entry(interpreter, graph);
    }
    *entry = interpreter->entries[graph];
    return *entry ? FL_OK : FL_NO_MEMORY;
}

fl_status fl_interpreter_start(fl_interpreter *interpreter) {
    const fl_module *module = &interpreter->module;
    interpreter->entries =
        fl_alloc(module->memory, (size_t)module->graph_count, sizeof(fl_entry *));
    if (!interpreter->entries) {
        return FL_NO_MEMORY;
    }
    for (int i = 0; i < module->graph_count; i++) {
        FL_TRY(fl_graph_reserve_spare_tensors(module->graphs[i]));
        fl_context_install(module->graphs[i], fl_threads_count(interpreter->env.threads));
    }
    for (int i = 0; i < module->graph_count; i++) {
        for (int node = 0; node < module->graphs[i]->node_count; node++) {
            if (fl_node_is_foreign(&module->graphs[i]->nodes[node])) {
                FL_TRY(fl_node_start(module->graphs[i], node));
            }
        }
    }
    fl_entry *main;
    return fl_interpreter_entry(interpreter, 0, &main);
}

fl_status fl_interpreter_raise_threads(fl_interpreter *interpreter, int count) {
    fl_env *env = &interpreter->env;
    if (fl_min_int(count, fl_count_cores()) <= fl_threads_count(env->threads)) {
        return FL_OK;
    }
    fl_threads *threads = fl_threads_create(&env->memory, count);
    if (!threads) {
        return FL_NO_MEMORY;
    }
    // Their plans hold scratch memory for each thread.
    fl_interpreter_invalidate(interpreter);
    fl_threads_destroy(env->threads);
    env->threads = threads;
    for (int i = 0; i < interpreter->module.graph_count; i++) {
        interpreter->module.graphs[i]->context.recommended_num_threads = fl_threads_count(threads);
    }
    return FL_OK;
}

fl_status fl_interpreter_resize(fl_interpreter *interpreter, fl_entry *entry, int tensor,
                                const int *dims, int rank) {
    bool changed;
    FL_TRY(fl_entry_resize(entry, tensor, dims, rank, &changed));
    if (changed) {
        fl_delegation_note_resize(interpreter);
    }
    return FL_OK;
}

fl_status fl_interpreter_allocate(fl_interpreter *interpreter, fl_entry *entry) {
    if (fl_entry_is_ready(entry)) {
        return FL_OK;
    }
    FL_TRY(fl_delegation_settle(interpreter, entry->graph));
    const fl_status status = fl_entry_allocate(entry);
    fl_weight_cache_settle(&interpreter->env);
    return status;
}

fl_status fl_interpreter_invoke(fl_interpreter *interpreter, fl_entry *entry) {
    if (entry->allocated) {
        FL_TRY(fl_interpreter_allocate(interpreter, entry));
    }
    interpreter->invocations++;
    const fl_status status = fl_entry_invoke(entry);
    fl_weight_cache_settle(&interpreter->env);  // Steps with dynamic shapes pack as they run.
    return status;
}
