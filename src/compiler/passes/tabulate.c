// Steps that lead from one 8-bit tensor to another, through any types, become one table. The steps
// themselves compute it, so the results are the same bits.

#include "compiler/passes/expression.h"
#include "compiler/passes/passes.h"
#include "graph/call.h"
#include "ops/math/math.h"

static bool is_8_bit(const fl_tensor *tensor) {
    return tensor->type == kTfLiteInt8 || tensor->type == kTfLiteUInt8;
}

static fl_tensor stand_in(const fl_tensor *tensor) {
    return (fl_tensor){.type = tensor->type, .quant = tensor->quant, .name = tensor->name};
}

// Runs a copy of a call, with `columns` in place of the expression's tensors.
static fl_status evaluate(const fl_program *program, const fl_expression *expression, int place,
                          fl_tensor *columns) {
    const fl_call *original = expression->calls[place];
    fl_step step = {0};
    fl_call *call = &step.call;
    FL_TRY(fl_program_create_call(program, original->op, original->input_count, 1, call));
    call->function = original->function;
    memcpy(call->params, original->params, call->op->params_size);
    for (int i = 0; i < call->input_count; i++) {
        const int from = fl_place_in_expression(expression, original->inputs[i]);
        call->inputs[i] = from < 0 ? original->inputs[i] : &columns[from];
    }
    columns[place] = stand_in(original->outputs[0]);
    call->outputs[0] = &columns[place];
    fl_status status = fl_call_infer(call);
    status = status == FL_OK ? fl_call_plan(call) : status;
    status = status == FL_OK ? fl_call_run(call) : status;
    fl_step_destroy(&step);
    return status;
}

static fl_status fill_table(const fl_program *program, const fl_expression *expression,
                            uint8_t table[FL_Q8_VALUES]) {
    for (int value = 0; value < FL_Q8_VALUES; value++) {
        table[value] = (uint8_t)value;
    }
    fl_tensor columns[FL_EXPRESSION_STEPS + 1] = {0};
    fl_tensor *source = &columns[expression->count];
    *source = stand_in(expression->source);
    source->shape = (fl_shape){1, {FL_Q8_VALUES}};
    source->bytes = FL_Q8_VALUES;
    source->data = table;
    fl_status status = FL_OK;
    for (int place = expression->count - 1; place >= 0 && status == FL_OK; place--) {
        status = evaluate(program, expression, place, columns);
    }
    if (status == FL_OK) {
        memcpy(table, columns[0].data, FL_Q8_VALUES);
    }
    for (int place = 0; place < expression->count; place++) {
        fl_tensor_release(&columns[place]);
    }
    return status;
}

static fl_status tabulate(fl_program *program, fl_tensor *result) {
    fl_expression longest = {0};
    for (fl_expression next = fl_expression_of(result); fl_grow_expression(program, &next);) {
        if (is_8_bit(next.source)) {
            longest = next;
        }
    }
    if (longest.count < 2) {
        return FL_OK;
    }
    fl_byte_map_params params;
    const fl_status status = fill_table(program, &longest, params.table);
    if (status != FL_OK) {
        return status == FL_INVALID ? FL_OK : status;  // The steps stay, to fail when they must.
    }
    FL_TRY(fl_replace_expression(program, &longest, &fl_op_byte_map, 0));
    *(fl_byte_map_params *)longest.calls[0]->params = params;
    return FL_OK;
}

fl_status fl_tabulate(fl_program *program) {
    for (int i = program->step_count - 1; i >= 0; i--) {
        const fl_call *call = &program->steps[i].call;
        if (call->op && call->output_count == 1 && is_8_bit(call->outputs[0])) {
            FL_TRY(tabulate(program, call->outputs[0]));
        }
    }
    return FL_OK;
}
