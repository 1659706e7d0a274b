// The memory plan, as blocks of arenas.

#include "api/handles.h"
#include "compiler/chain.h"
#include "flexlite.h"

typedef struct tour {
    FlexliteMemoryVisitor *visit;
    void *user_data;
    int arenas;  // Those that have been shown.
} tour;

// A whole is in use from when the first of its parts is produced. A chain runs in the place of its
// first link.
static void find_first_steps(const fl_program *program, int *first_steps) {
    for (int i = 0; i < program->value_count; i++) {
        first_steps[i] = program->step_count;
    }
    for (int index = program->step_count - 1; index >= 0; index--) {
        const fl_step *step = &program->steps[index];
        const fl_chain *chain = step->chain;
        const fl_call *call = chain ? &chain->links[chain->link_count - 1].step->call : &step->call;
        for (int i = 0; i < call->output_count; i++) {
            first_steps[fl_value_of(call->outputs[i])->whole - program->values] = index;
        }
    }
}

static void show_arena(tour *self, const fl_program *program, const int *first_steps) {
    bool is_used = false;
    for (int i = 0; i < program->value_count; i++) {
        const fl_value *value = &program->values[i];
        const fl_tensor *tensor = &value->tensor;
        if (value->home != FL_HOME_ARENA || value->whole != value || tensor->bytes == 0) {
            continue;
        }
        const FlexliteMemoryBlock block = {
            .name = tensor->name ? tensor->name : "",
            .subgraph = program->graph->index,
            .tensor = value->index,
            .arena = self->arenas,
            .type = tensor->type,
            .shape = {tensor->shape.dims, (size_t)tensor->shape.rank},
            .offset = (size_t)((const char *)tensor->data - (const char *)program->arena),
            .bytes = tensor->bytes,
            .first_step = first_steps[i],
            .last_step = value->last_step,
        };
        self->visit(self->user_data, &block);
        is_used = true;
    }
    self->arenas += is_used;
}

static fl_status show_program(tour *self, const fl_program *program) {
    if (!program->is_prepared || !program->arena) {
        return FL_OK;
    }
    fl_memory *memory = &fl_program_env(program)->memory;
    int *first_steps = fl_alloc(memory, (size_t)program->value_count, sizeof(int));
    if (!first_steps) {
        return FL_NO_MEMORY;
    }
    find_first_steps(program, first_steps);
    show_arena(self, program, first_steps);
    fl_free(memory, first_steps);
    for (const fl_program *child = program->first_child; child; child = child->next_sibling) {
        FL_TRY(show_program(self, child));
    }
    return FL_OK;
}

TfLiteStatus FlexliteInterpreterVisitMemoryPlan(const TfLiteInterpreter *interpreter,
                                                FlexliteMemoryVisitor *visit, void *user_data) {
    if (FL_IS_NULL(NULL, interpreter) || FL_IS_NULL(&interpreter->options.reporter, visit)) {
        return kTfLiteError;
    }
    tour self = {visit, user_data};
    fl_status status = FL_OK;
    for (int graph = 0; status == FL_OK && graph < interpreter->core.module.graph_count; graph++) {
        const fl_entry *entry = interpreter->core.entries[graph];
        status = entry && fl_entry_is_ready(entry) ? show_program(&self, entry->program) : FL_OK;
    }
    return fl_interpreter_report(interpreter, status);
}
