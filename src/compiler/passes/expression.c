#include "compiler/passes/expression.h"

#include "ops/math/math.h"

// The operands that the steps so far take from outside. Each step adds at most one more.
struct frontier {
    fl_value *values[FL_EXPRESSION_STEPS + 1];
    int count;
};

static bool is_element_wise(const fl_op *op) {
    return op == &fl_op_unary || op == &fl_op_binary || op == &fl_op_prelu || op == &fl_op_cast ||
           op == &fl_op_quantize || op == &fl_op_dequantize;
}

// A scalar of a higher rank than the other operand would change the shape.
static bool add_inputs(struct frontier *frontier, const fl_call *call) {
    const int count = frontier->count;
    for (int i = 0; i < call->input_count; i++) {
        fl_tensor *input = call->inputs[i];
        if (!fl_is_uniform(input)) {
            return false;
        }
        if (input->constancy != FL_CONSTANT) {
            frontier->values[frontier->count++] = fl_value_of(input);
        } else if (fl_tensor_count(input) != 1 ||
                   input->shape.rank >
                       fl_max_int(fl_sure_rank(call->inputs[call->input_count - 1 - i]), 0)) {
            return false;
        }
    }
    return frontier->count > count;
}

// Removes the value that is computed last. All its readers within the expression are in by then.
static fl_value *take_latest(struct frontier *frontier) {
    fl_value *latest = frontier->values[0];
    for (int i = 1; i < frontier->count; i++) {
        latest = frontier->values[i]->producer > latest->producer ? frontier->values[i] : latest;
    }
    const int count = frontier->count;
    frontier->count = 0;
    for (int i = 0; i < count; i++) {
        if (frontier->values[i] != latest) {
            frontier->values[frontier->count++] = frontier->values[i];
        }
    }
    return latest;
}

static int count_uses(const fl_expression *expression, const fl_tensor *tensor) {
    int uses = 0;
    for (int i = 0; i < expression->count; i++) {
        for (int k = 0; k < expression->calls[i]->input_count; k++) {
            uses += expression->calls[i]->inputs[k] == tensor;
        }
    }
    return uses;
}

static bool add_producer(const fl_program *program, fl_expression *expression, fl_value *value,
                         struct frontier *frontier) {
    fl_call *call = fl_producer_of(program, &value->tensor);
    if (!call || !is_element_wise(call->op) || expression->count == FL_EXPRESSION_STEPS ||
        !fl_is_uniform(&value->tensor) ||
        (expression->count > 0 &&
         (value->is_kept || value->readers > count_uses(expression, &value->tensor)))) {
        return false;
    }
    expression->calls[expression->count++] = call;
    return add_inputs(frontier, call);
}

bool fl_grow_expression(const fl_program *program, fl_expression *expression) {
    struct frontier frontier = {0};
    fl_value *latest = fl_value_of(expression->source);
    do {
        if (!add_producer(program, expression, latest, &frontier)) {
            return false;
        }
        latest = take_latest(&frontier);
    } while (frontier.count > 0);
    expression->source = &latest->tensor;
    return true;
}

int fl_place_in_expression(const fl_expression *expression, const fl_tensor *tensor) {
    for (int i = 0; i < expression->count; i++) {
        if (expression->calls[i]->outputs[0] == tensor) {
            return i;
        }
    }
    return tensor == expression->source ? expression->count : -1;
}

fl_status fl_replace_expression(fl_program *program, const fl_expression *expression,
                                const fl_op *op, int function) {
    fl_call *last = expression->calls[0];
    FL_TRY(fl_rewire_step(
        program, fl_step_of(last),
        (fl_wiring){op, function, FL_TENSORS(expression->source), FL_TENSORS(last->outputs[0])}));
    for (int i = 1; i < expression->count; i++) {
        fl_remove_step(fl_step_of(expression->calls[i]));
    }
    return FL_OK;
}
