// A RELU, or one of its kin, becomes part of the convolution whose result only it reads.

#include "compiler/passes/passes.h"
#include "ops/conv/conv.h"
#include "ops/math/math.h"

static void fuse(fl_program *program, fl_step *step, fl_clamp clamp) {
    fl_value *between = fl_value_of(step->call.inputs[0]);
    fl_value *result = fl_value_of(step->call.outputs[0]);
    fl_call *conv = fl_producer_of(program, &between->tensor);
    if (!conv || (conv->op != &fl_op_conv && conv->op != &fl_op_fully_connected) ||
        ((const fl_conv_params *)conv->params)->ends_in_curve || conv->output_count > 1 ||
        between->readers > 1 || between->is_kept ||
        !fl_tensor_same_encoding(&between->tensor, &result->tensor)) {
        return;
    }
    fl_clamp *own = &((fl_conv_params *)conv->params)->clamp;
    *own = (fl_clamp){fl_clamp_f32(own->min, clamp), fl_clamp_f32(own->max, clamp)};
    fl_remove_step(step);
    fl_replace_output(program, conv, 0, &result->tensor);
}

fl_status fl_fuse_clamps(fl_program *program) {
    for (int i = 0; i < program->step_count; i++) {
        fl_step *step = &program->steps[i];
        fl_clamp clamp;
        if (fl_unary_as_clamp(&step->call, &clamp)) {
            fuse(program, step, clamp);
        }
    }
    return FL_OK;
}
