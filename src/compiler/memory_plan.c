#include "compiler/memory_plan.h"

#include "compiler/arena.h"
#include "compiler/chain.h"
#include "compiler/homes.h"

// What planning needs to know of a value, beside what the value itself keeps.
typedef struct placement {
    size_t offset;
    bool holds_block;
    int uses_in_step;
} placement;

struct planner {
    fl_program *program;
    placement *placements;
    fl_arena arena;
};

static placement *placement_of(const struct planner *planner, const fl_tensor *tensor) {
    return &planner->placements[(const fl_value *)tensor - planner->program->values];
}

static void mark_last_uses(struct planner *planner, fl_call *call, int index) {
    for (int i = 0; i < call->input_count; i++) {
        if (call->inputs[i]) {
            placement_of(planner, call->inputs[i])->uses_in_step++;
        }
    }
    for (int i = 0; i < call->input_count; i++) {
        const fl_value *input = fl_value_of(call->inputs[i]);
        call->last_use[i] = input && fl_value_is_transient(input) && input->last_step == index &&
                            placement_of(planner, call->inputs[i])->uses_in_step == 1;
    }
    for (int i = 0; i < call->input_count; i++) {
        if (call->inputs[i]) {
            placement_of(planner, call->inputs[i])->uses_in_step = 0;
        }
    }
    for (int i = 0; i < call->output_count; i++) {
        call->unused[i] = fl_value_of(call->outputs[i])->last_step == index;
    }
}

// The placement of the arena block behind `tensor`, if this step is the last to need it.
static placement *dying_block(const struct planner *planner, const fl_tensor *tensor, int index) {
    if (!tensor || !planner->program->options->optimize) {
        return NULL;
    }
    const fl_value *whole = ((const fl_value *)tensor)->whole;
    placement *block = placement_of(planner, &whole->tensor);
    return block->holds_block && whole->last_step == index ? block : NULL;
}

// Such a part, as in x - x[0], is still read after its place has been written.
static bool reads_part_of(const fl_call *call, const fl_value *whole) {
    bool found = false;
    for (int i = 0; i < call->input_count; i++) {
        const fl_value *input = fl_value_of(call->inputs[i]);
        found |= input && input->whole == whole && input->tensor.bytes != whole->tensor.bytes;
    }
    return found;
}

static size_t place_output(struct planner *planner, const fl_step *step, int index, int output) {
    const fl_call *call = &step->call;
    const fl_tensor *tensor = call->outputs[output];
    const bool in_place = output == 0 && fl_step_works_in_place(step);
    for (int i = 0; in_place && i < call->input_count; i++) {
        placement *block = dying_block(planner, call->inputs[i], index);
        if (block && call->inputs[i]->bytes == tensor->bytes &&
            !reads_part_of(call, fl_value_of(call->inputs[i])->whole) &&
            fl_type_bits(call->inputs[i]->type) == fl_type_bits(tensor->type)) {
            block->holds_block = false;
            return block->offset;
        }
    }
    return fl_arena_take(&planner->arena, tensor->bytes);
}

static void free_dying_blocks(struct planner *planner, fl_tensor *const *tensors, int count,
                              int index) {
    for (int i = 0; i < count; i++) {
        placement *block = dying_block(planner, tensors[i], index);
        if (block) {
            block->holds_block = false;
            fl_arena_give_back(&planner->arena, block->offset,
                               fl_value_of(tensors[i])->whole->tensor.bytes);
        }
    }
}

// A whole gets its block when the first of its parts is produced.
static void place_outputs(struct planner *planner, const fl_step *step, int index) {
    for (int i = 0; i < step->call.output_count; i++) {
        const fl_value *output = fl_value_of(step->call.outputs[i]);
        placement *block = placement_of(planner, &output->whole->tensor);
        if (output->home == FL_HOME_ARENA && !block->holds_block) {
            block->offset = output->whole == output
                                ? place_output(planner, step, index, i)
                                : fl_arena_take(&planner->arena, output->whole->tensor.bytes);
            block->holds_block = true;
        }
    }
}

static void place_step(struct planner *planner, int index) {
    fl_step *step = &planner->program->steps[index];
    fl_call *call = &step->call;
    mark_last_uses(planner, call, index);
    // A whole chain runs in the place of its first link.
    if (step->chain) {
        place_outputs(planner, step->chain->links[step->chain->link_count - 1].step, index);
    } else if (step->mode != FL_STEP_LINKED) {
        place_outputs(planner, step, index);
    }
    free_dying_blocks(planner, call->inputs, call->input_count, index);
    free_dying_blocks(planner, call->outputs, call->output_count, index);
}

static fl_status commit_arena(struct planner *planner) {
    fl_program *program = planner->program;
    fl_memory *memory = &fl_program_env(program)->memory;
    // The last line is spare, for plug-ins that read a little past a tensor.
    const size_t bytes = fl_size_add(planner->arena.size, FL_CACHE_LINE);
    if (!program->arena || bytes > program->arena_bytes || bytes < program->arena_bytes / 2) {
        fl_free(memory, program->arena);
        program->arena = fl_alloc_data(memory, bytes);
        program->arena_bytes = bytes;
        if (!program->arena) {
            return FL_NO_MEMORY;
        }
    }
    for (int i = 0; i < program->value_count; i++) {
        fl_value *value = &program->values[i];
        if (value->home == FL_HOME_ARENA) {
            const size_t offset = placement_of(planner, &value->whole->tensor)->offset;
            value->tensor.data = (char *)program->arena + offset + value->shift;
        }
    }
    return FL_OK;
}

// A loop holds each carried value and its successor, so two buffers for each result of a called
// program spare even the first Invoke from allocating.
static fl_status stock_pool(const fl_program *program) {
    const fl_callee *callee = &program->callee;
    for (int i = 0; i < callee->output_count; i++) {
        const fl_value *output = fl_value_of(callee->outputs[i]);
        const bool passes_through = i < callee->input_count && callee->inputs[i] == &output->tensor;
        if (output->home == FL_HOME_POOL && !output->is_dynamic && !passes_through) {
            FL_TRY(fl_pool_stock(program->options->host.pool, output->tensor.bytes));
            FL_TRY(fl_pool_stock(program->options->host.pool, output->tensor.bytes));
        }
    }
    for (int index = 0; index < program->step_count; index++) {
        const fl_step *step = &program->steps[index];
        for (int i = 0; step->is_remembered && i < step->call.output_count; i++) {
            const fl_value *output = fl_value_of(step->call.outputs[i]);
            if (output->home == FL_HOME_POOL && !output->is_dynamic) {
                FL_TRY(fl_pool_stock(program->options->host.pool, output->tensor.bytes));
            }
        }
    }
    return FL_OK;
}

fl_status fl_plan_memory(fl_program *program) {
    fl_memory *memory = &fl_program_env(program)->memory;
    const size_t count = (size_t)program->value_count;
    struct planner planner = {program, fl_alloc(memory, count, sizeof(placement))};
    if (!planner.placements) {
        return FL_NO_MEMORY;
    }
    fl_find_homes(program);
    for (int index = 0; index < program->step_count; index++) {
        if (program->steps[index].mode != FL_STEP_FOLDED) {
            place_step(&planner, index);
        }
    }
    const fl_status status = commit_arena(&planner);
    fl_free(memory, planner.placements);
    FL_TRY(status);
    return program->is_callee && program->options->stocks_pool ? stock_pool(program) : FL_OK;
}
