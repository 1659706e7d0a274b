#include "compiler/schedule.h"

// The watcher of an interpreter is asked after steps that have about this many bytes of operands.
enum { BYTES_BETWEEN_POLLS = 1 << 20, LEAST_STEP_BYTES = 1 << 12 };

// Whether fl_call_run would add nothing to the op's own `run`.
static bool is_direct(const fl_step *step) {
    const fl_call *call = &step->call;
    const unsigned flags = call->op->flags;
    bool direct = step->mode == FL_STEP_STATIC && !step->is_remembered && !(flags & FL_OP_VIEW) &&
                  (call->output_count > 0 || (flags & FL_OP_STATEFUL));
    for (int i = 0; direct && i < call->output_count; i++) {
        const fl_value *output = fl_value_of(call->outputs[i]);
        direct = flags & FL_OP_PROVIDES_OUTPUTS
                     ? !output->sized_by_run
                     : !fl_value_is_transient(output) && output->tensor.bytes > 0 &&
                           fl_type_in(output->tensor.type, FL_TYPES_PLAIN);
    }
    return direct;
}

// Notes what follows from these operands of step `index`, and returns their size.
static size_t survey_operands(fl_step *step, int index, fl_tensor *const *tensors, int count) {
    size_t bytes = 0;
    for (int i = 0; i < count; i++) {
        const fl_value *value = fl_value_of(tensors[i]);
        if (value) {
            step->tidies |= fl_value_dies_at(value, index) || value->tensor.type == kTfLiteVariant;
            bytes += value->is_dynamic ? BYTES_BETWEEN_POLLS
                                       : fl_min_size(value->tensor.bytes, BYTES_BETWEEN_POLLS);
        }
    }
    return bytes;
}

void fl_schedule(fl_program *program) {
    fl_step **link = &program->first_to_run;
    size_t unpolled = 0;
    for (int index = 0; index < program->step_count; index++) {
        fl_step *step = &program->steps[index];
        const fl_call *call = &step->call;
        if (step->mode == FL_STEP_FOLDED || step->mode == FL_STEP_ELIDED) {
            continue;
        }
        for (int i = 0; i < call->input_count; i++) {
            call->last_use[i] =
                call->last_use[i] && fl_value_is_transient(fl_value_of(call->inputs[i]));
        }
        step->is_direct = is_direct(step);
        step->tidies = false;
        unpolled += LEAST_STEP_BYTES +
                    survey_operands(step, index, call->inputs, call->input_count) +
                    survey_operands(step, index, call->outputs, call->output_count);
        step->polls = unpolled >= BYTES_BETWEEN_POLLS;
        unpolled = step->polls ? 0 : unpolled;
        *link = step;
        link = &step->next_to_run;
    }
    *link = NULL;
}
