#include "compiler/passes/edit.h"

#include "graph/call.h"

fl_call *fl_producer_of(const fl_program *program, fl_tensor *tensor) {
    const int producer = tensor ? fl_value_of(tensor)->producer : FL_NO_STEP;
    return producer == FL_NO_STEP ? NULL : &program->steps[producer].call;
}

bool fl_call_is(const fl_call *call, const fl_op *op, int function) {
    return call && call->op == op && (function == FL_ANY_FUNCTION || call->function == function);
}

fl_call *fl_match(const fl_program *program, fl_tensor *tensor, const fl_op *op, int function) {
    fl_call *call = fl_producer_of(program, tensor);
    return fl_call_is(call, op, function) ? call : NULL;
}

bool fl_is_private(fl_tensor *tensor) {
    const fl_value *value = fl_value_of(tensor);
    return value->readers == 1 && !value->is_kept && !value->is_variable;
}

fl_call *fl_match_private(const fl_program *program, fl_tensor *tensor, const fl_op *op,
                          int function) {
    return tensor && fl_is_private(tensor) ? fl_match(program, tensor, op, function) : NULL;
}

bool fl_is_stable(fl_tensor *tensor) {
    return !fl_value_of(tensor)->is_variable;
}

bool fl_is_uniform(fl_tensor *tensor) {
    return fl_type_in(tensor->type, FL_TYPES_NUMBER | FL_TYPE(Bool)) &&
           tensor->quant.channels <= 1 && !tensor->quant.block_scales && fl_is_stable(tensor);
}

bool fl_is_interchangeable(fl_tensor *a, fl_tensor *b) {
    return fl_is_uniform(a) && fl_is_uniform(b) &&
           fl_tensor_is_quantized(a) == fl_tensor_is_quantized(b) && fl_tensor_same_encoding(a, b);
}

int fl_sure_rank(fl_tensor *tensor) {
    if (tensor && fl_has_sure_shape(tensor)) {
        return tensor->shape.rank;
    }
    return tensor && fl_value_of(tensor)->certainty == FL_SURE_OF_RANK ? fl_value_of(tensor)->rank
                                                                       : FL_UNKNOWN_RANK;
}

bool fl_has_sure_shape(fl_tensor *tensor) {
    return tensor->constancy == FL_CONSTANT || fl_value_of(tensor)->certainty == FL_SURE_OF_SHAPE;
}

bool fl_constant_scalar(const fl_tensor *tensor, double *value) {
    if (!tensor || tensor->constancy != FL_CONSTANT || fl_tensor_count(tensor) != 1) {
        return false;
    }
    if (tensor->type == kTfLiteFloat32) {
        *value = *(const float *)tensor->data;
        return true;
    }
    if (!fl_type_in(tensor->type, FL_TYPES_INTEGER) || tensor->quant.block_scales) {
        return false;
    }
    const double stored = (double)fl_tensor_int(tensor, 0);
    *value = fl_tensor_is_quantized(tensor)
                 ? (stored - tensor->quant.zero_point) * tensor->quant.scale
                 : stored;
    return true;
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

static int index_of(const fl_program *program, fl_call *call) {
    return (int)(fl_step_of(call) - program->steps);
}

void fl_replace_output(fl_program *program, fl_call *call, int index, fl_tensor *tensor) {
    fl_value_of(call->outputs[index])->producer = FL_NO_STEP;
    fl_value_of(tensor)->producer = index_of(program, call);
    call->outputs[index] = tensor;
}

void fl_remove_step(fl_step *step) {
    for (int i = 0; i < step->call.input_count; i++) {
        fl_replace_input(&step->call, i, NULL);
    }
    fl_set_producer(&step->call, FL_NO_STEP);
    fl_step_destroy(step);
}

bool fl_has_room(const fl_program *program, int values, int steps) {
    return values <= program->value_capacity - program->value_count &&
           steps <= program->step_capacity - program->step_count;
}

fl_tensor *fl_new_value(fl_program *program, const fl_tensor *like) {
    fl_value *value = &program->values[program->value_count++];
    *value = (fl_value){
        .tensor = {.type = like->type, .quant = like->quant, .name = like->name},
        .index = -1,
        .producer = FL_NO_STEP,
    };
    return &value->tensor;
}

fl_status fl_new_constant(fl_program *program, const char *name, TfLiteType type,
                          const fl_shape *shape, const void *data, fl_tensor **constant) {
    fl_tensor *tensor = *constant = fl_new_value(program, &(fl_tensor){.type = type, .name = name});
    tensor->shape = *shape;
    tensor->constancy = FL_CONSTANT;
    FL_TRY(fl_tensor_size(&fl_program_env(program)->error, type, shape, &tensor->bytes));
    FL_TRY(fl_tensor_allocate(program->options->host.pool, tensor));
    if (data) {
        memcpy(tensor->data, data, tensor->bytes);
    }
    return FL_OK;
}

fl_status fl_rewire_step(fl_program *program, fl_step *step, fl_wiring wiring) {
    const int input_count =
        (int)fl_max_int(wiring.inputs.count, fl_operands_fixed_count(wiring.op->inputs));
    fl_call call;
    FL_TRY(fl_program_create_call(program, wiring.op, input_count, wiring.outputs.count, &call));
    call.function = wiring.function;
    for (int i = 0; i < wiring.inputs.count; i++) {
        fl_replace_input(&call, i, wiring.inputs.items[i]);
    }
    for (int i = 0; i < wiring.outputs.count; i++) {
        call.outputs[i] = wiring.outputs.items[i];
    }
    if (step->call.op) {
        fl_remove_step(step);
    }
    step->call = call;
    fl_set_producer(&call, index_of(program, &step->call));
    return fl_call_check_operands(&call);
}

fl_status fl_insert_step(fl_program *program, const fl_step *next, fl_wiring wiring,
                         fl_call **call) {
    fl_step *step = &program->steps[program->step_count++];
    *step = (fl_step){
        .node = next->node,
        .inlined_graph = next->inlined_graph,
        .inlined_node = next->inlined_node,
        .is_flex = next->is_flex,
        .precedes = next->precedes ? next->precedes : next,
    };
    if (call) {
        *call = &step->call;
    }
    return fl_rewire_step(program, step, wiring);
}

fl_status fl_append_step(fl_program *program, fl_step *step, fl_wiring wiring) {
    fl_call *call;
    FL_TRY(fl_insert_step(program, step, wiring, &call));
    fl_step *earlier = fl_step_of(call);
    const fl_step added = *earlier;
    *earlier = *step;
    earlier->precedes = added.precedes;
    *step = added;
    step->precedes = NULL;
    fl_set_producer(&earlier->call, index_of(program, &earlier->call));
    fl_set_producer(&step->call, index_of(program, &step->call));
    return FL_OK;
}
