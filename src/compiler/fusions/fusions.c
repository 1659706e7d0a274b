#include "compiler/fusions/fusions.h"

#include "compiler/chain.h"
#include "engines/activation.h"
#include "graph/call.h"
#include "ops/math/math.h"

enum { MOST_VIEWS = 4 };

// A folded step needs nothing during a run.
static void count_readers(fl_program *program) {
    for (int i = 0; i < program->value_count; i++) {
        program->values[i].readers = 0;
    }
    for (int index = 0; index < program->step_count; index++) {
        const fl_step *step = &program->steps[index];
        for (int i = 0; step->mode != FL_STEP_FOLDED && i < step->call.input_count; i++) {
            if (step->call.inputs[i]) {
                fl_value_of(step->call.inputs[i])->readers++;
            }
        }
    }
}

fl_status fl_fuse_steps(fl_program *program) {
    if (!program->options->optimize) {
        return FL_OK;
    }
    count_readers(program);
    FL_TRY(fl_fuse_attention(program));
    FL_TRY(fl_fuse_norms(program));
    FL_TRY(fl_choose_chains(program));
    return fl_fuse_formulas(program);
}

bool fl_is_fusable(fl_call *call) {
    bool fusable = call && fl_step_of(call)->mode == FL_STEP_STATIC &&
                   !fl_step_of(call)->is_remembered && call->input_count > 0 && call->inputs[0] &&
                   call->inputs[0]->type == kTfLiteFloat32 && call->output_count == 1 &&
                   call->outputs[0]->type == kTfLiteFloat32 &&
                   !fl_value_of(call->outputs[0])->is_dynamic && call->outputs[0]->bytes > 0;
    for (int i = 0; fusable && i < call->input_count; i++) {
        fusable = !call->inputs[i] || fl_is_stable(call->inputs[i]);
    }
    return fusable;
}

fl_tensor *fl_behind_views(const fl_program *program, fl_tensor *tensor, bool must_be_private) {
    for (int i = 0; i < MOST_VIEWS; i++) {
        fl_call *view = fl_producer_of(program, tensor);
        if (!fl_is_fusable(view) || !(view->op->flags & FL_OP_VIEW) ||
            (must_be_private && !fl_is_private(tensor))) {
            break;
        }
        tensor = view->inputs[0];
    }
    return tensor;
}

fl_tensor *fl_beside_scalar(const fl_call *call, bool commutes, float *scalar) {
    for (int i = 1; i >= !commutes; i--) {
        const fl_tensor *operand = call->inputs[i];
        if (operand->constancy != FL_VARYING && operand->type == kTfLiteFloat32 &&
            fl_tensor_count(operand) == 1) {
            *scalar = *(const float *)operand->data;
            return call->inputs[1 - i];
        }
    }
    return NULL;
}

fl_clamp fl_clamp_of(const fl_call *call) {
    return call->op == &fl_op_binary
               ? fl_activation_clamp(((const fl_binary_params *)call->params)->activation)
               : FL_NO_CLAMP;
}

// This goes no deeper than the pattern, since the fused call reads what that does.
static void drop_inputs(const fl_program *program, const fl_call *call) {
    for (int i = 0; i < call->input_count; i++) {
        fl_value *input = fl_value_of(call->inputs[i]);
        if (input && --input->readers == 0 && !input->is_kept) {
            fl_call *producer = fl_producer_of(program, call->inputs[i]);
            if (fl_is_fusable(producer) && !(producer->op->flags & FL_OP_STATEFUL)) {
                fl_step_of(producer)->mode = FL_STEP_FOLDED;
                drop_inputs(program, producer);
            }
        }
    }
}

fl_status fl_fuse_step(fl_program *program, fl_step *step, const fl_op *op, fl_tensors inputs,
                       const void *params) {
    fl_memory *memory = &fl_program_env(program)->memory;
    fl_call *unfused = fl_alloc(memory, 1, sizeof *unfused);
    fl_call call;
    if (!unfused || fl_program_create_call(program, op, inputs.count, 1, &call) != FL_OK) {
        fl_free(memory, unfused);
        return FL_NO_MEMORY;
    }
    memcpy(call.params, params, op->params_size);
    for (int i = 0; i < inputs.count; i++) {
        fl_replace_input(&call, i, inputs.items[i]);
    }
    call.outputs[0] = step->call.outputs[0];
    *unfused = step->call;
    step->unfused = unfused;
    step->call = call;
    drop_inputs(program, unfused);
    return fl_call_plan(&step->call);
}
