#include "compiler/passes/passes.h"

void fl_run_passes(fl_program *program) {
    fl_fold_padding(program);
    fl_fuse_clamps(program);
    fl_fuse_dequantize(program);
    fl_drop_dead_steps(program);
}

fl_call *fl_producer_of(const fl_program *program, fl_tensor *tensor) {
    const int producer = fl_value_of(tensor)->producer;
    return producer == FL_NO_STEP ? NULL : &program->steps[producer].call;
}

void fl_set_producer(const fl_call *call, int step) {
    for (int i = 0; i < call->output_count; i++) {
        fl_value_of(call->outputs[i])->producer = step;
    }
}

void fl_replace_input(fl_call *call, int index, fl_tensor *tensor) {
    if (call->inputs[index]) {
        fl_value_of(call->inputs[index])->readers--;
    }
    if (tensor) {
        fl_value_of(tensor)->readers++;
    }
    call->inputs[index] = tensor;
}

void fl_remove_step(fl_step *step) {
    for (int i = 0; i < step->call.input_count; i++) {
        fl_replace_input(&step->call, i, NULL);
    }
    fl_set_producer(&step->call, FL_NO_STEP);
    fl_step_destroy(step);
}
