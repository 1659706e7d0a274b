#include "graph/call.h"

#include "graph/cells.h"

int fl_operands_fixed_count(const fl_operand *operands) {
    int count = 0;
    while (operands && operands[count].name && !(operands[count].flags & FL_VARIADIC)) {
        count++;
    }
    return count;
}

const fl_operand *fl_operand_at(const fl_operand *operands, int index) {
    const int fixed = fl_operands_fixed_count(operands);
    if (index < fixed) {
        return &operands[index];
    }
    return operands && operands[fixed].name ? &operands[fixed] : NULL;
}

static fl_status refuse_type(fl_error *error, const char *side, const fl_operand *operand,
                             const fl_tensor *tensor) {
    fl_error_set(error, "%s `%s` is tensor '%s' of type %s, but must be", side, operand->name,
                 tensor->name, fl_type_name(tensor->type));
    const char *separator = " ";
    for (fl_types rest = operand->types; rest; rest &= rest - 1) {
        fl_error_append(error, "%s%s", separator, fl_type_name((TfLiteType)__builtin_ctz(rest)));
        separator = __builtin_popcount(rest) > 2 ? ", " : " or ";
    }
    return FL_INVALID;
}

// `typed` is the first tensor with FL_SAME_TYPE so far.
static fl_status check_side(fl_error *error, const char *side, const fl_operand *operands,
                            fl_tensor *const *tensors, int count, const fl_tensor **typed) {
    const int fixed = fl_operands_fixed_count(operands);
    if (count < fixed || (count > fixed && !fl_operand_at(operands, fixed))) {
        return FL_FAIL(error, "it has %d %ss, but the op has %d", count, side, fixed);
    }
    for (int i = 0; i < count; i++) {
        const fl_operand *operand = fl_operand_at(operands, i);
        const fl_tensor *tensor = tensors[i];
        if (!tensor) {
            if (!(operand->flags & FL_OPTIONAL)) {
                return FL_FAIL(error, "%s `%s` is missing", side, operand->name);
            }
            continue;
        }
        if (!fl_type_in(tensor->type, operand->types)) {
            return refuse_type(error, side, operand, tensor);
        }
        if (operand->flags & FL_SAME_TYPE) {
            *typed = *typed ? *typed : tensor;
            if (tensor->type != (*typed)->type) {
                return FL_FAIL(error, "%s '%s' has type %s, but must be %s like '%s'", side,
                               tensor->name, fl_type_name(tensor->type),
                               fl_type_name((*typed)->type), (*typed)->name);
            }
        }
    }
    return FL_OK;
}

fl_status fl_call_check_operands(const fl_call *call) {
    const fl_op *op = call->op;
    const fl_tensor *typed = NULL;
    FL_TRY(check_side(call->error, "input", op->inputs, call->inputs, call->input_count, &typed));
    return check_side(call->error, "output", op->outputs, call->outputs, call->output_count,
                      &typed);
}

static fl_status check_rank(fl_error *error, const fl_operand *operand, const fl_tensor *tensor) {
    const unsigned ranks = operand->ranks;
    if (!tensor || ranks == 0 || (ranks & FL_RANK(tensor->shape.rank))) {
        return FL_OK;
    }
    const int least = __builtin_ctz(ranks);
    const int most = 31 - __builtin_clz(ranks);
    fl_error_set(error, "input `%s` has rank %d, but needs rank %d", operand->name,
                 tensor->shape.rank, least);
    if (most >= FL_MAX_RANK) {
        fl_error_append(error, " or more");
    } else if (most > least) {
        fl_error_append(error, " to %d", most);
    }
    return FL_INVALID;
}

fl_status fl_call_infer(fl_call *call) {
    for (int i = 0; i < call->input_count; i++) {
        FL_TRY(check_rank(call->error, fl_operand_at(call->op->inputs, i), call->inputs[i]));
    }
    for (int i = 0; i < call->output_count; i++) {
        call->outputs[i]->shape.rank = FL_UNKNOWN_RANK;
    }
    if (call->op->shape) {
        FL_TRY(call->op->shape(call));
    }
    for (int i = 0; i < call->output_count; i++) {
        fl_tensor *output = call->outputs[i];
        if (fl_shape_is_known(&output->shape)) {
            FL_TRY(fl_check_rank_limit(call->error, &call->env->limits, &output->shape));
            FL_TRY(fl_tensor_size(call->error, output->type, &output->shape, &output->bytes));
        }
    }
    return FL_OK;
}

static bool has_nothing_to_do(const fl_call *call) {
    if (call->op->flags & (FL_OP_STATEFUL | FL_OP_PROVIDES_OUTPUTS)) {
        return false;
    }
    for (int i = 0; i < call->output_count; i++) {
        const fl_tensor *output = call->outputs[i];
        if ((output->type == kTfLiteString ? fl_tensor_count(output) : output->bytes) > 0) {
            return false;
        }
    }
    return true;
}

fl_status fl_call_plan(fl_call *call) {
    return call->op->plan && !has_nothing_to_do(call) ? call->op->plan(call) : FL_OK;
}

static fl_status run_view(fl_call *call) {
    fl_tensor reshaped = *call->inputs[0];
    reshaped.shape = call->outputs[0]->shape;
    return fl_call_forward(call, 0, &reshaped);
}

fl_status fl_call_run(fl_call *call) {
    const fl_op *op = call->op;
    if (op->flags & FL_OP_VIEW) {
        return run_view(call);
    }
    if (op->flags & FL_OP_PROVIDES_OUTPUTS) {
        return op->run(call);
    }
    const bool idle = has_nothing_to_do(call);
    bool plain = true;
    for (int i = 0; i < call->output_count; i++) {
        fl_tensor *output = call->outputs[i];
        plain &= fl_type_in(output->type, FL_TYPES_PLAIN);
        if (output->type == kTfLiteString) {
            FL_TRY(idle ? fl_tensor_allocate_zeros(call->pool, output) : FL_OK);
        } else if (!output->data) {
            FL_TRY(fl_tensor_allocate(call->pool, output));
        }
    }
    if (idle) {
        return FL_OK;
    }
    return (op->flags & FL_OP_MOVES_CELLS) && !plain ? fl_run_on_cells(call, op->run)
                                                     : op->run(call);
}

void fl_call_describe_inputs(const fl_call *call) {
    enum { MOST_SHOWN = 8 };
    int shown = 0;
    for (int i = 0; i < call->input_count && shown < MOST_SHOWN; i++) {
        if (call->inputs[i]) {
            fl_error_append(call->error, "%s%s",
                            shown++ ? ", " : "; inputs: ", fl_tensor_text(call->inputs[i]).text);
        }
    }
}

fl_status fl_shape_like_input(fl_call *call) {
    call->outputs[0]->shape = call->inputs[0]->shape;
    return FL_OK;
}

fl_status fl_shape_scalar(fl_call *call) {
    call->outputs[0]->shape.rank = 0;
    return FL_OK;
}

// Later steps were planned for whatever `shape` promised.
static fl_status check_promised_shape(fl_call *call, const fl_tensor *output,
                                      const fl_shape *shape) {
    if (fl_shape_is_known(&output->shape) && !fl_shape_equal(&output->shape, shape)) {
        return FL_FAIL(call->error, "the result has shape %s, but was planned as %s",
                       fl_shape_text(shape).text, fl_tensor_text(output).text);
    }
    return FL_OK;
}

fl_status fl_call_allocate(fl_call *call, int index, const fl_shape *shape) {
    fl_tensor *output = call->outputs[index];
    FL_TRY(check_promised_shape(call, output, shape));
    if (output->data) {
        return FL_OK;
    }
    FL_TRY(fl_check_rank_limit(call->error, &call->env->limits, shape));
    FL_TRY(fl_tensor_size(call->error, output->type, shape, &output->bytes));
    output->shape = *shape;
    return output->type == kTfLiteString ? FL_OK : fl_tensor_allocate(call->pool, output);
}

fl_status fl_call_forward(fl_call *call, int index, const fl_tensor *value) {
    fl_tensor *output = call->outputs[index];
    if (value->type != output->type) {
        return FL_FAIL(call->error, "the result has type %s, but output '%s' is %s",
                       fl_type_name(value->type), output->name, fl_type_name(output->type));
    }
    FL_TRY(check_promised_shape(call, output, &value->shape));
    if (!output->data) {
        return fl_tensor_retain(call->pool, output, value);
    }
    memmove(output->data, value->data, output->bytes);
    return FL_OK;
}

void fl_call_drop_input(fl_call *call, int index) {
    if (call->last_use[index]) {
        fl_tensor_release(call->inputs[index]);
    }
}
