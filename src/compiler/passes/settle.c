// Puts the steps in order after a pass.

#include "compiler/passes/edit.h"

// A counting sort of the inserted steps, which are those from `first` on.
static fl_status place_inserted(fl_program *program, int first) {
    fl_memory *memory = &fl_program_env(program)->memory;
    fl_step *steps = program->steps;
    const int count = program->step_count - first;
    int *places = fl_alloc(memory, (size_t)first, sizeof *places);
    fl_step *inserted = places ? fl_alloc(memory, (size_t)count, sizeof *inserted) : NULL;
    if (!inserted) {
        fl_free(memory, places);
        return FL_NO_MEMORY;
    }
    for (int i = 0; i < count; i++) {
        inserted[i] = steps[first + i];
        places[inserted[i].precedes - steps]++;
    }
    for (int index = first - 1, end = program->step_count; index >= 0; index--) {
        steps[--end] = steps[index];
        end -= places[index];
        places[index] = end;
    }
    for (int i = 0; i < count; i++) {
        fl_step *step = &steps[places[inserted[i].precedes - steps]++];
        *step = inserted[i];
        step->precedes = NULL;
    }
    fl_free(memory, places);
    fl_free(memory, inserted);
    return FL_OK;
}

static bool is_dead(const fl_call *call) {
    // A step without outputs has nothing to offer but its checks.
    bool dead = !(call->op->flags & FL_OP_STATEFUL) && call->output_count > 0;
    for (int i = 0; dead && i < call->output_count; i++) {
        const fl_value *output = fl_value_of(call->outputs[i]);
        dead = output->readers == 0 && !output->is_kept;
    }
    return dead;
}

fl_status fl_settle_steps(fl_program *program) {
    int first = program->step_count;
    while (first > 0 && program->steps[first - 1].precedes) {
        first--;
    }
    FL_TRY(first < program->step_count ? place_inserted(program, first) : FL_OK);
    for (int index = program->step_count - 1; index >= 0; index--) {
        fl_step *step = &program->steps[index];
        if (step->call.op && is_dead(&step->call)) {
            fl_remove_step(step);
        }
    }
    int count = 0;
    for (int index = 0; index < program->step_count; index++) {
        const fl_step *step = &program->steps[index];
        if (step->call.op) {
            fl_set_producer(&step->call, count);
            if (count++ < index) {
                program->steps[count - 1] = *step;
            }
        }
    }
    program->step_count = count;
    return FL_OK;
}
