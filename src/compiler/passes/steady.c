// Some values seldom change: a loop's invariants, and the variables that a program only reads. What
// is computed from those alone is remembered from run to run. Editions decide when it is computed
// again, so a wrong guess here only costs time.

#include "compiler/passes/loops.h"
#include "ops/state/state.h"

static bool has_steady_inputs(const fl_call *call, bool is_in_loop) {
    bool has_any = is_in_loop;
    for (int i = 0; i < call->input_count; i++) {
        const fl_value *input = fl_value_of(call->inputs[i]);
        if (input && !input->is_steady && fl_tensor_constancy(&input->tensor) != FL_CONSTANT) {
            return false;
        }
        has_any |= input && input->is_steady;
    }
    return has_any;
}

static bool has_inner_results(const fl_call *call) {
    bool inner = call->output_count > 0;
    for (int i = 0; i < call->output_count; i++) {
        inner &= !fl_value_of(call->outputs[i])->is_kept;
    }
    return inner;
}

static void count_reads(fl_program *program, int weight) {
    for (int index = 0; index < program->step_count; index++) {
        const fl_call *call = &program->steps[index].call;
        if (call->op == &fl_op_read_variable) {
            fl_value_of(call->inputs[0])->readers += weight;
        }
    }
}

void fl_mark_steady(fl_program *program, bool is_in_loop) {
    // Without its reads, the handle of a variable that nothing changes has no readers.
    count_reads(program, -1);
    for (int index = 0; index < program->step_count; index++) {
        fl_step *step = &program->steps[index];
        const fl_call *call = &step->call;
        if (!has_inner_results(call)) {
            continue;
        }
        step->is_remembered =
            !(call->op->flags & FL_OP_STATEFUL) && has_steady_inputs(call, is_in_loop);
        const bool only_reads =
            call->op == &fl_op_read_variable && fl_value_of(call->inputs[0])->readers == 0;
        for (int i = 0; i < call->output_count; i++) {
            fl_value_of(call->outputs[i])->is_steady = step->is_remembered || only_reads;
        }
    }
    count_reads(program, 1);
}

fl_status fl_remember_steady_results(fl_program *program) {
    fl_mark_steady(program, false);
    return FL_OK;
}
