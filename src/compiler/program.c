#include "compiler/program.h"

#include <stdalign.h>

#include "compiler/attrs.h"
#include "graph/call.h"

void fl_program_destroy(fl_program *program) {
    if (!program) {
        return;
    }
    fl_memory *memory = &fl_program_env(program)->memory;
    for (int i = 0; i < program->step_count; i++) {
        fl_step_destroy(&program->steps[i]);
    }
    for (int i = 0; i < program->value_count; i++) {
        fl_tensor_release(&program->values[i].tensor);
    }
    while (program->first_child) {
        fl_program *child = program->first_child;
        program->first_child = child->next_sibling;
        fl_program_destroy(child);
    }
    fl_free(memory, program->callee.inputs);
    fl_free(memory, program->callee.outputs);
    fl_free(memory, program->values);
    fl_free(memory, program->steps);
    fl_free(memory, program->boundary);
    fl_free(memory, program->arena);
    fl_free(memory, program);
}

static void *carve(char **block, size_t bytes) {
    void *piece = *block;
    *block += bytes;
    return piece;
}

fl_status fl_program_create_call(const fl_program *program, const fl_op *op, int input_count,
                                 int output_count, fl_call *call) {
    const fl_host *host = &program->options->host;
    const size_t inputs = (size_t)input_count;
    const size_t outputs = (size_t)output_count;
    const size_t params_size = fl_round_up(op->params_size, alignof(max_align_t));
    const size_t state_size = fl_round_up(op->state_size, alignof(max_align_t));
    const size_t operands_size = fl_size_mul(inputs + outputs, sizeof(fl_tensor *) + sizeof(bool));
    char *block =
        fl_alloc(&host->env->memory, fl_size_add(params_size + state_size, operands_size), 1);
    if (!block) {
        return FL_NO_MEMORY;
    }
    *call = (fl_call){
        .op = op,
        .input_count = input_count,
        .output_count = output_count,
        .env = host->env,
        .error = &host->env->error,
        .pool = host->pool,
        .resources = host->resources,
    };
    call->params = carve(&block, params_size);
    call->state = carve(&block, state_size);
    call->inputs = carve(&block, inputs * sizeof(fl_tensor *));
    call->outputs = carve(&block, outputs * sizeof(fl_tensor *));
    call->last_use = carve(&block, inputs * sizeof(bool));
    call->unused = carve(&block, outputs * sizeof(bool));
    return FL_OK;
}

fl_status fl_step_infer(fl_step *step) {
    FL_TRY(fl_call_infer(&step->call));
    for (int i = 0; i < step->call.output_count; i++) {
        fl_value *output = fl_value_of(step->call.outputs[i]);
        output->sized_by_run = !fl_shape_is_known(&output->tensor.shape);
    }
    return FL_OK;
}

fl_status fl_step_blame(const fl_program *program, const fl_step *step, fl_status status) {
    // Where a called subgraph failed, the inputs that matter are listed already.
    if (status == FL_INVALID && !strstr(step->call.error->text, "; inputs: ")) {
        fl_call_describe_inputs(&step->call);
    }
    if (step->inlined_graph) {
        fl_error_locate(step->call.error, "%s",
                        fl_node_text(step->inlined_graph, step->inlined_node).text);
    }
    program->graph->blamed_node = step->node;
    fl_error_locate(step->call.error, "%s", fl_node_text(program->graph, step->node).text);
    return status;
}

void fl_step_unfuse(fl_step *step) {
    if (step->unfused) {
        fl_memory *memory = &step->call.env->memory;
        fl_free(memory, step->call.params);
        step->call = *step->unfused;
        fl_free(memory, step->unfused);
        step->unfused = NULL;
    }
}

void fl_step_destroy(fl_step *step) {
    fl_step_unfuse(step);
    fl_call *call = &step->call;
    if (call->op) {
        if (call->op->release) {
            call->op->release(call);
        }
        fl_free(&call->env->memory, call->params);
        fl_attr_free_blocks(&call->env->memory, step->lists);
        fl_free(&call->env->memory, step->planned_for);
        fl_free(&call->env->memory, step->chain);
        call->op = NULL;
        step->lists = NULL;
        step->planned_for = NULL;
    }
}
