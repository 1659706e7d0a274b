// Drops the pure steps whose results nobody reads.

#include "compiler/passes/passes.h"

static bool is_dead(const fl_call *call) {
    // A step without outputs has nothing to offer but its checks.
    bool dead = !(call->op->flags & FL_OP_STATEFUL) && call->output_count > 0;
    for (int i = 0; dead && i < call->output_count; i++) {
        const fl_value *output = fl_value_of(call->outputs[i]);
        dead = output->readers == 0 && !output->is_kept;
    }
    return dead;
}

void fl_drop_dead_steps(fl_program *program) {
    for (int index = program->step_count - 1; index >= 0; index--) {
        fl_step *step = &program->steps[index];
        if (step->call.op && is_dead(&step->call)) {
            fl_remove_step(step);
        }
    }
    int count = 0;
    for (int index = 0; index < program->step_count; index++) {
        const fl_step step = program->steps[index];
        if (step.call.op) {
            fl_set_producer(&step.call, count);
            program->steps[count++] = step;
        }
    }
    program->step_count = count;
}
