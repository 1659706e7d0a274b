// Converted models restore and assign their variables in turn. Here the assignments wait for the
// restores and for what is computed from those, so that a failure among them changes no variable.

#include "compiler/passes/passes.h"
#include "ops/io/io.h"
#include "ops/state/state.h"

// The producer of a value whose step has no place yet.
enum { WAITING = FL_NO_STEP - 1 };

static bool is_restore(const fl_op *op) {
    return op == &fl_op_restore || op == &fl_op_restore_slices;
}

static bool uses_variable(const fl_op *op) {
    return op == &fl_op_assign_variable || op == &fl_op_read_variable;
}

// Nothing moves past a step that has some other effect, such as a save or a call.
static bool is_barrier(const fl_op *op) {
    return (op->flags & FL_OP_STATEFUL) && !is_restore(op) && !uses_variable(op);
}

static bool must_wait(const fl_call *call) {
    bool waits = uses_variable(call->op) || is_barrier(call->op);
    for (int i = 0; !waits && i < call->input_count; i++) {
        waits = call->inputs[i] && fl_value_of(call->inputs[i])->producer == WAITING;
    }
    return waits;
}

static void reorder(fl_program *program, fl_step *waiting) {
    int placed = 0;
    int waiting_count = 0;
    for (int index = 0; index < program->step_count; index++) {
        const fl_step step = program->steps[index];
        if (must_wait(&step.call)) {
            fl_set_producer(&step.call, WAITING);
            waiting[waiting_count++] = step;
        } else {
            fl_set_producer(&step.call, placed);
            program->steps[placed++] = step;
        }
        if (is_barrier(step.call.op) || index == program->step_count - 1) {
            for (int i = 0; i < waiting_count; i++) {
                fl_set_producer(&waiting[i].call, placed);
                program->steps[placed++] = waiting[i];
            }
            waiting_count = 0;
        }
    }
}

fl_status fl_defer_assignments(fl_program *program) {
    bool restores = false;
    for (int index = 0; index < program->step_count; index++) {
        restores |= is_restore(program->steps[index].call.op);
    }
    if (!restores) {
        return FL_OK;
    }
    fl_memory *memory = &fl_program_env(program)->memory;
    fl_step *waiting = fl_alloc(memory, (size_t)program->step_count, sizeof *waiting);
    if (!waiting) {
        return FL_NO_MEMORY;
    }
    reorder(program, waiting);
    fl_free(memory, waiting);
    return FL_OK;
}
