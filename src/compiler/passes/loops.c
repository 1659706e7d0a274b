// Tells the body of each loop what only its caller knows, and rewrites it with that.

#include "compiler/passes/loops.h"

#include "kernels/elementwise/elementwise.h"
#include "ops/math/math.h"

static bool read_count(const fl_tensor *tensor, double *value) {
    return tensor->type == kTfLiteInt32 && tensor->shape.rank == 0 &&
           !fl_tensor_is_quantized(tensor) && fl_constant_scalar(tensor, value);
}

int fl_unit_step(const fl_program *program, fl_tensor *tensor, const fl_tensor *from) {
    const fl_call *sum = fl_match(program, tensor, &fl_op_binary, FL_ANY_FUNCTION);
    double step;
    if (!sum || (sum->function != FL_BINARY_ADD && sum->function != FL_BINARY_SUB) ||
        ((const fl_binary_params *)sum->params)->activation != kTfLiteActNone ||
        sum->inputs[0] != from || tensor->type != kTfLiteInt32 || fl_tensor_is_quantized(tensor) ||
        fl_tensor_is_quantized(from) || !read_count(sum->inputs[1], &step) || fabs(step) != 1) {
        return 0;
    }
    return (int)(sum->function == FL_BINARY_ADD ? step : -step);
}

static fl_status optimize_loop(const fl_call *loop, fl_program *condition, fl_program *body) {
    for (int i = 0; i < loop->input_count; i++) {
        fl_value *input = fl_value_of(body->callee.inputs[i]);
        fl_tensor *next = body->callee.outputs[i];
        double start;
        if (next == &input->tensor) {
            input->is_steady = fl_value_of(condition->callee.inputs[i])->is_steady = true;
        } else if (read_count(loop->inputs[i], &start) && start >= 0) {
            input->counts_by = fl_unit_step(body, next, &input->tensor);
        }
    }
    fl_find_loop_bounds(condition, loop->params);
    fl_mark_steady(condition, true);
    FL_TRY(fl_update_lists_in_place(body));
    FL_TRY(fl_settle_steps(body));
    fl_mark_steady(body, true);
    FL_TRY(fl_multiply_ahead(body));
    return fl_settle_steps(body);
}

fl_status fl_optimize_loops(fl_program *program) {
    for (int i = 0; i < program->step_count; i++) {
        const fl_call *call = &program->steps[i].call;
        if (call->op != &fl_op_while) {
            continue;
        }
        // A loop whose parts do not fit each other is refused when it is prepared.
        const fl_while_params *params = call->params;
        const int count = call->input_count;
        if (params->condition->input_count == count && params->body->input_count == count &&
            params->body->output_count == count) {
            FL_TRY(
                optimize_loop(call, (fl_program *)params->condition, (fl_program *)params->body));
        }
    }
    return FL_OK;
}
