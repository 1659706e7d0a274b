// Most conditions only hold a counter or two below their limits. The loop can test that itself, in
// much less time than a call takes.

#include "compiler/passes/loops.h"
#include "ops/math/math.h"

static bool read_number(const fl_callee *condition, const fl_tensor *tensor,
                        fl_loop_number *number) {
    if (tensor->type != kTfLiteInt32 || fl_tensor_is_quantized(tensor)) {
        return false;
    }
    for (int i = 0; i < condition->input_count; i++) {
        if (condition->inputs[i] == tensor) {
            *number = (fl_loop_number){i};
            return true;
        }
    }
    double value;
    const bool is_constant = fl_constant_scalar(tensor, &value);
    *number = (fl_loop_number){-1, is_constant ? (int32_t)value : 0};
    return is_constant;
}

static bool is_conjunction(const fl_call *call) {
    return fl_call_is(call, &fl_op_logical, FL_BINARY_MINIMUM);
}

// Since no step is dead, all the comparisons lead to the output.
static bool take_step(const fl_program *condition, const fl_call *call, fl_while_params *params) {
    if (is_conjunction(call)) {
        return fl_producer_of(condition, call->inputs[0]) &&
               fl_producer_of(condition, call->inputs[1]);
    }
    const bool is_reversed = fl_call_is(call, &fl_op_compare, FL_BINARY_GREATER);
    if ((!is_reversed && !fl_call_is(call, &fl_op_compare, FL_BINARY_LESS)) ||
        params->bound_count == FL_MOST_LOOP_BOUNDS) {
        return false;
    }
    fl_loop_bound *bound = &params->bounds[params->bound_count++];
    return read_number(&condition->callee, call->inputs[is_reversed], &bound->less) &&
           read_number(&condition->callee, call->inputs[!is_reversed], &bound->greater);
}

void fl_find_loop_bounds(const fl_program *condition, fl_while_params *params) {
    bool fits = condition->callee.output_count == 1 &&
                fl_producer_of(condition, condition->callee.outputs[0]);
    for (int i = 0; fits && i < condition->step_count; i++) {
        fits = take_step(condition, &condition->steps[i].call, params);
    }
    params->bound_count = fits ? params->bound_count : 0;
}
