#include "runtime/executor.h"

#include "graph/call.h"
#include "graph/storage.h"
#include "runtime/chains.h"
#include "runtime/profile.h"

// A plan that depends on the elements of an input is made afresh for each run.
static bool plan_depends_on_data(const fl_call *call) {
    for (int i = 0; i < call->input_count; i++) {
        if (call->inputs[i] && call->inputs[i]->constancy == FL_VARYING &&
            (fl_operand_at(call->op->inputs, i)->flags & FL_DECIDES_SHAPE)) {
            return true;
        }
    }
    return false;
}

static fl_status update_plan(fl_step *step) {
    fl_call *call = &step->call;
    for (int i = 0; i < call->input_count; i++) {
        if (call->inputs[i] && !fl_shape_equal(&call->inputs[i]->shape, &step->planned_for[i])) {
            step->planned_for[i] = call->inputs[i]->shape;
            step->has_plan = false;
        }
    }
    if (!step->has_plan) {
        FL_TRY(fl_step_infer(step));
        FL_TRY(fl_call_plan(call));
        step->has_plan = !plan_depends_on_data(call);
    }
    return FL_OK;
}

static fl_status plan_and_run(fl_step *step) {
    fl_call *call = &step->call;
    if (step->mode == FL_STEP_DYNAMIC) {
        FL_TRY(update_plan(step));
    }
    if ((call->op->flags & FL_OP_VIEW) && fl_value_of(call->outputs[0])->home == FL_HOME_ALIAS) {
        const fl_shape shape = call->outputs[0]->shape;
        fl_tensor_alias(call->outputs[0], call->inputs[0]);
        call->outputs[0]->shape = shape;
        return FL_OK;
    }
    for (int i = 0; i < call->output_count; i++) {
        if (fl_value_of(call->outputs[i])->sized_by_run) {
            call->outputs[i]->shape.rank = FL_UNKNOWN_RANK;
        }
    }
    return fl_call_run(call);
}

static fl_status refresh_results(fl_step *step) {
    const fl_call *call = &step->call;
    uint64_t editions = FL_FIRST_EDITION;
    for (int i = 0; i < call->input_count; i++) {
        editions = fl_add_edition(editions, call->inputs[i]);
    }
    if (editions != 0 && editions == step->editions && call->outputs[0]->data) {
        return FL_OK;
    }
    step->editions = editions;
    for (int i = 0; i < call->output_count; i++) {
        fl_tensor_release(call->outputs[i]);
        call->outputs[i]->edition = fl_new_edition(call->resources);
    }
    return plan_and_run(step);
}

static inline fl_status run_step(fl_step *step) {
    if (step->is_direct) {
        return step->call.op->run(&step->call);
    }
    return step->is_remembered ? refresh_results(step) : plan_and_run(step);
}

static fl_status dispatch(const fl_env *env, fl_step *step) {
    if (step->mode == FL_STEP_LINKED) {
        return step->chain ? fl_run_chain(step->chain) : FL_OK;
    }
    return env->is_profiling ? fl_profile_step(step, run_step) : run_step(step);
}

static void release_dying(fl_tensor *const *tensors, int count, int step) {
    for (int i = 0; i < count; i++) {
        if (tensors[i] && fl_value_dies_at(fl_value_of(tensors[i]), step)) {
            fl_tensor_release(tensors[i]);
        }
    }
}

// The Flex delegate frees a value once no public tensor holds its handle, as none would in TFLite.
static fl_status show_variants(fl_graph *graph, fl_tensor *const *tensors, int count) {
    for (int i = 0; graph->module->has_foreign_variants && i < count; i++) {
        if (tensors[i]->type == kTfLiteVariant && tensors[i]->data) {
            FL_TRY(fl_public_assign(graph, fl_value_of(tensors[i])->index, tensors[i]));
        }
    }
    return FL_OK;
}

static fl_status tidy_after(const fl_program *program, const fl_step *step) {
    const fl_call *call = &step->call;
    const int index = (int)(step - program->steps);
    FL_TRY(show_variants(program->graph, call->outputs, call->output_count));
    release_dying(call->inputs, call->input_count, index);
    release_dying(call->outputs, call->output_count, index);
    return FL_OK;
}

static fl_status run_steps(fl_program *program) {
    fl_env *env = fl_program_env(program);
    FL_TRY(show_variants(program->graph, program->callee.inputs, program->callee.input_count));
    release_dying(program->callee.inputs, program->callee.input_count, FL_NO_STEP);
    FL_TRY(fl_env_take_steps(env, program->step_count + 1));  // Even an empty loop takes some.
    FL_TRY(fl_env_poll(env));
    for (fl_step *step = program->first_to_run; step; step = step->next_to_run) {
        const fl_status status = dispatch(env, step);
        if (status != FL_OK) {
            return fl_step_blame(program, step, status);
        }
        // A cancelled step may have left its outputs unwritten.
        if (step->polls || atomic_load_explicit(&env->cancelled, memory_order_relaxed)) {
            FL_TRY(fl_env_poll(env));
        }
        if (step->tidies) {
            FL_TRY(tidy_after(program, step));
        }
    }
    return FL_OK;
}

static void release_all(fl_program *program) {
    for (int i = 0; i < program->value_count; i++) {
        if (fl_value_is_transient(&program->values[i])) {
            fl_tensor_release(&program->values[i].tensor);
        }
    }
}

fl_status fl_execute(fl_program *program) {
    const fl_status status = run_steps(program);
    if (status != FL_OK) {
        release_all(program);
    }
    return status;
}

static fl_status prepare_callee(fl_callee *callee) {
    const fl_status status = fl_program_prepare((fl_program *)callee);
    for (int i = 0; i < callee->input_count; i++) {
        fl_tensor_release(callee->inputs[i]);
    }
    return status;
}

static fl_status run_callee(fl_callee *callee) {
    fl_program *program = (fl_program *)callee;
    for (int i = 0; i < program->boundary_count; i++) {
        fl_value *value = program->boundary[i];
        if (value->is_variable &&
            fl_public_borrow(program->graph, value->index, &value->tensor) != FL_OK) {
            release_all(program);
            return FL_INVALID;
        }
    }
    return fl_execute(program);
}

static void release_callee_outputs(fl_callee *callee) {
    const fl_program *program = (fl_program *)callee;
    for (int i = 0; i < program->boundary_count; i++) {
        if (fl_value_is_transient(program->boundary[i])) {
            fl_tensor_release(&program->boundary[i]->tensor);
        }
    }
}

const fl_callee_methods fl_program_methods = {prepare_callee, run_callee, release_callee_outputs};
