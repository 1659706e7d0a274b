#include "runtime/entry.h"

#include "graph/callbacks.h"
#include "graph/storage.h"
#include "runtime/executor.h"

static fl_env *env_of(const fl_entry *entry) {
    return entry->options.host.env;
}

void fl_entry_invalidate(fl_entry *entry) {
    fl_program_destroy(entry->program);
    entry->program = NULL;
}

static fl_status resize(fl_entry *entry, int tensor, const int *dims, int rank, bool *changed) {
    fl_shape shape;
    FL_TRY(fl_shape_from_ints(&env_of(entry)->error, dims, rank, &shape));
    *changed = !fl_public_has_shape(entry->graph, tensor, &shape);
    if (*changed) {
        if (entry->graph->extras[tensor].declared.data) {
            return FL_FAIL(&env_of(entry)->error, "it is constant");
        }
        FL_TRY(fl_public_set_shape(entry->graph, tensor, &shape));
        entry->allocated = false;
    }
    return FL_OK;
}

fl_status fl_entry_resize(fl_entry *entry, int tensor, const int *dims, int rank, bool *changed) {
    const fl_status status = resize(entry, tensor, dims, rank, changed);
    if (status != FL_OK) {
        fl_error_locate(&env_of(entry)->error, "cannot resize tensor '%s'",
                        entry->graph->extras[tensor].declared.name);
    }
    return status;
}

static bool is_source(const fl_value *value) {
    return value->is_input || value->is_variable;
}

static bool is_on_boundary(const fl_program *program, int tensor) {
    const fl_value *value = tensor < program->value_count ? &program->values[tensor] : NULL;
    return value && value->index == tensor && (is_source(value) || value->is_kept);
}

// Swapping the buffer of an input or an output is cheap enough to do before each Invoke.
fl_status fl_entry_adopt_buffer(fl_entry *entry, int tensor, void *data, size_t bytes) {
    FL_TRY(fl_public_adopt(entry->graph, tensor, data, bytes));
    if (entry->program && !is_on_boundary(entry->program, tensor)) {
        fl_entry_invalidate(entry);
    }
    entry->allocated &= entry->graph->context.tensors[tensor].data.data != NULL;
    return FL_OK;
}

fl_status fl_read_source_shapes(fl_program *program) {
    for (int i = 0; i < program->boundary_count; i++) {
        fl_tensor *tensor = &program->boundary[i]->tensor;
        if (is_source(program->boundary[i])) {
            FL_TRY(
                fl_public_get_shape(program->graph, program->boundary[i]->index, &tensor->shape));
            FL_TRY(fl_tensor_size(&fl_program_env(program)->error, tensor->type, &tensor->shape,
                                  &tensor->bytes));
        }
    }
    return FL_OK;
}

// Whether a value must be copied to its public tensor, since it does not live there.
static bool needs_publishing(const fl_program *program, const fl_value *value) {
    const fl_tensor_extra *extra = &program->graph->extras[value->index];
    if (!value->is_kept || value->home == FL_HOME_PUBLIC || extra->declared.data) {
        return false;
    }
    // Weights that were folded on their way to the last node are no embedding.
    return value->home != FL_HOME_FIXED || value->is_output || extra->custom.data ||
           program->options->keep_all || value->tensor.bytes <= FL_MAX_EMBEDDING_BYTES;
}

// Shows the shapes that are known, and the kept values that need no run.
static fl_status publish_plan(fl_program *program) {
    for (int i = 0; i < program->value_count && program->values[i].index >= 0; i++) {
        const fl_value *value = &program->values[i];
        if (value->producer != FL_NO_STEP && !value->is_dynamic) {
            FL_TRY(fl_public_set_shape(program->graph, i, &value->tensor.shape));
        }
        if (value->home == FL_HOME_PUBLIC) {
            FL_TRY(fl_public_allocate(program->graph, i));
        } else if (value->home == FL_HOME_FIXED && needs_publishing(program, value)) {
            FL_TRY(fl_public_assign(program->graph, i, &value->tensor));
        }
    }
    return FL_OK;
}

static fl_status prepare(fl_entry *entry) {
    entry->allocated = false;
    FL_TRY(fl_read_source_shapes(entry->program));
    fl_pool_trim(&entry->pool);
    entry->options.stocks_pool = true;
    const fl_status status = fl_program_prepare(entry->program);
    entry->options.stocks_pool = false;
    FL_TRY(status);
    FL_TRY(publish_plan(entry->program));
    entry->allocated = true;
    return FL_OK;
}

static fl_status reset_variables(const fl_program *program) {
    for (int i = 0; i < program->boundary_count; i++) {
        if (program->boundary[i]->is_variable) {
            FL_TRY(fl_public_allocate(program->graph, program->boundary[i]->index));
            fl_public_reset(program->graph, program->boundary[i]->index);
        }
    }
    for (const fl_program *child = program->first_child; child; child = child->next_sibling) {
        FL_TRY(reset_variables(child));
    }
    return FL_OK;
}

static fl_status allocate(fl_entry *entry) {
    if (fl_entry_is_ready(entry)) {
        return FL_OK;
    }
    const bool resets_variables = !entry->allocated;
    entry->allocated = false;
    fl_program *program = entry->program;
    if (!program) {
        FL_TRY(fl_program_compile(entry->graph, &entry->options, &program));
        entry->program = program;
    }
    FL_TRY(resets_variables ? reset_variables(program) : FL_OK);
    return prepare(entry);
}

// Some clients replace the dimensions of an input themselves, and do not allocate again.
static bool sources_have_planned_shapes(const fl_program *program) {
    for (int i = 0; i < program->boundary_count; i++) {
        const fl_value *value = program->boundary[i];
        if (is_source(value) &&
            !fl_public_has_shape(program->graph, value->index, &value->tensor.shape)) {
            return false;
        }
    }
    return true;
}

// Whether the client has left a public tensor as the plan has it, so that its data is all to take.
static bool is_as_planned(const fl_graph *graph, const fl_value *value) {
    const TfLiteTensor *given = &graph->context.tensors[value->index];
    const fl_tensor *planned = &value->tensor;
    return given->data.data && given->data.data == graph->extras[value->index].storage &&
           !given->data_is_stale && given->type == planned->type &&
           given->bytes == planned->bytes && fl_type_in(planned->type, FL_TYPES_PLAIN) &&
           (is_source(value) || fl_public_has_shape(graph, value->index, &planned->shape));
}

static fl_status borrow(fl_graph *graph, fl_value *value) {
    if (!is_source(value)) {
        FL_TRY(fl_public_set_shape(graph, value->index, &value->tensor.shape));
        FL_TRY(fl_public_allocate(graph, value->index));
    } else if (!graph->extras[value->index].stays_with_delegate) {
        FL_TRY(fl_read_back(graph, &graph->context.tensors[value->index]));
    }
    fl_tensor borrowed = value->tensor;
    FL_TRY(fl_public_borrow(graph, value->index, &borrowed));
    value->tensor = borrowed;
    return FL_OK;
}

static fl_status borrow_public_data(fl_program *program) {
    for (int i = 0; i < program->boundary_count; i++) {
        fl_value *value = program->boundary[i];
        if (value->home != FL_HOME_PUBLIC || value->last_step == FL_NO_STEP) {
            continue;
        }
        if (is_as_planned(program->graph, value)) {
            value->tensor.data = program->graph->extras[value->index].storage;
        } else {
            FL_TRY(borrow(program->graph, value));
        }
    }
    return FL_OK;
}

static bool is_callers(const fl_program *program, const fl_value *value) {
    return value->home == FL_HOME_PUBLIC && program->graph->extras[value->index].custom.data;
}

// Whether writing `output` would spoil an input that shares the caller's buffer with it.
static bool would_overwrite(const fl_program *program, const fl_value *output,
                            const fl_value *input) {
    const uintptr_t from = (uintptr_t)input->tensor.data;
    const uintptr_t to = (uintptr_t)output->tensor.data;
    const fl_step *step = &program->steps[output->producer];
    // The end of a chain writes while its start still reads.
    if (to >= from + input->tensor.bytes || from >= to + output->tensor.bytes ||
        (input->last_step < output->producer && step->mode != FL_STEP_LINKED)) {
        return false;
    }
    const bool in_place = fl_step_works_in_place(step) && to == from &&
                          input->tensor.bytes == output->tensor.bytes &&
                          fl_type_bits(input->tensor.type) == fl_type_bits(output->tensor.type);
    return input->last_step > output->producer || !in_place;
}

static fl_status protect_shared_inputs(fl_entry *entry) {
    const fl_program *program = entry->program;
    for (int i = 0; i < program->boundary_count; i++) {
        const fl_value *output = program->boundary[i];
        if (output->producer == FL_NO_STEP || !is_callers(program, output)) {
            continue;
        }
        for (int k = 0; k < program->callee.input_count; k++) {
            fl_value *input = fl_value_of(program->callee.inputs[k]);
            if (input->is_input && input->tensor.data && would_overwrite(program, output, input)) {
                FL_TRY(fl_tensor_unshare(&entry->pool, &input->tensor));
            }
        }
    }
    return FL_OK;
}

// Folded results too, since the client may have written over them.
static fl_status publish_results(fl_program *program) {
    for (int i = 0; i < program->boundary_count; i++) {
        const fl_value *value = program->boundary[i];
        if (needs_publishing(program, value) && value->tensor.data) {
            FL_TRY(fl_public_assign(program->graph, value->index, &value->tensor));
        }
    }
    return FL_OK;
}

static bool is_in_input(const void *host, const char *text, size_t length) {
    const fl_graph *graph = host;
    bool found = false;
    for (int i = 0; i < graph->inputs->size && !found; i++) {
        const int index = graph->inputs->data[i];
        found = !graph->extras[index].declared.data &&
                fl_public_holds_string(&graph->context.tensors[index], (fl_string){text, length});
    }
    return found;
}

static fl_status run(fl_entry *entry) {
    env_of(entry)->files.was_given = is_in_input;
    env_of(entry)->files.host = entry->graph;
    FL_TRY(borrow_public_data(entry->program));
    FL_TRY(protect_shared_inputs(entry));
    FL_TRY(fl_execute(entry->program));
    return publish_results(entry->program);
}

static fl_status invoke(fl_entry *entry) {
    if (!fl_entry_is_ready(entry)) {
        return FL_FAIL(&env_of(entry)->error,
                       "the tensors are not allocated: AllocateTensors must succeed before Invoke, "
                       "and again after a resize");
    }
    fl_program *program = entry->program;
    if (!sources_have_planned_shapes(program)) {
        FL_TRY(prepare(entry));
    }
    const fl_status status = run(entry);
    fl_resources_sweep(entry->options.host.resources);
    for (int i = 0; i < program->boundary_count; i++) {
        if (program->boundary[i]->home != FL_HOME_FIXED) {
            fl_tensor_release(&program->boundary[i]->tensor);
        }
    }
    return status;
}

// Allocating computes too, since it folds constants. A cancellation applies to the call that is
// under way, and denormals are flushed for its length alone.
static fl_status compute(fl_entry *entry, fl_status (*work)(fl_entry *)) {
    fl_env_begin_call(env_of(entry));
    const uint64_t mode = fl_cpu_flush_denormals();
    const fl_status status = work(entry);
    fl_cpu_restore_mode(mode);
    return status;
}

fl_status fl_entry_allocate(fl_entry *entry) {
    return compute(entry, allocate);
}

fl_status fl_entry_invoke(fl_entry *entry) {
    return compute(entry, invoke);
}
