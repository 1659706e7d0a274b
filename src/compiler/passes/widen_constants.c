// Small float16 constants are widened at once, so that the other passes can read them.

#include "compiler/passes/passes.h"
#include "graph/call.h"
#include "ops/math/math.h"

// Enough for a number for each channel.
enum { MOST_ELEMENTS = 2048 };

static bool is_small_constant(const fl_tensor *tensor) {
    return tensor->constancy == FL_CONSTANT && tensor->type == kTfLiteFloat16 &&
           fl_tensor_count(tensor) <= MOST_ELEMENTS;
}

fl_status fl_widen_constants(fl_program *program) {
    for (int i = 0; i < program->step_count; i++) {
        fl_call *call = &program->steps[i].call;
        if (call->op == &fl_op_dequantize && is_small_constant(call->inputs[0]) &&
            !fl_value_of(call->outputs[0])->is_kept && fl_is_stable(call->outputs[0])) {
            FL_TRY(fl_call_infer(call));
            FL_TRY(fl_call_plan(call));
            FL_TRY(fl_call_run(call));
            FL_TRY(fl_env_poll(call->env));  // A cancelled call may leave its result unwritten.
            call->outputs[0]->constancy = FL_CONSTANT;
            fl_remove_step(&program->steps[i]);
        }
    }
    return FL_OK;
}
