// Specialises a program for the shapes of its inputs.

#include "compiler/fusions/fusions.h"
#include "compiler/memory_plan.h"
#include "compiler/schedule.h"
#include "graph/call.h"

struct preparation {
    size_t fold_budget;
    bool shapes_only;

    // TFLite checks no shapes past the first that depends on data, and people rely on allocating
    // before they resize. From such a step on, and in a subgraph that may never be called, a step
    // that rejects its shapes fails only when it is run.
    bool defers_errors;
};

static bool has_flag(const fl_call *call, int input, unsigned flag) {
    return call->inputs[input] && (fl_operand_at(call->op->inputs, input)->flags & flag);
}

// The least constancy among the inputs that decide the output shapes.
static fl_constancy shape_constancy(const fl_call *call) {
    fl_constancy least = FL_CONSTANT;
    for (int i = 0; i < call->input_count; i++) {
        if (call->inputs[i] && fl_value_of(call->inputs[i])->is_dynamic) {
            return FL_VARYING;
        }
        if (has_flag(call, i, FL_DECIDES_SHAPE) && call->inputs[i]->constancy < least) {
            least = call->inputs[i]->constancy;
        }
    }
    return least;
}

// How early the results of a step can be known.
static fl_constancy result_constancy(const fl_call *call) {
    fl_constancy least = call->op->flags & FL_OP_STATEFUL ? FL_VARYING : FL_CONSTANT;
    for (int i = 0; i < call->input_count; i++) {
        fl_constancy input = call->inputs[i] ? fl_tensor_constancy(call->inputs[i]) : FL_CONSTANT;
        if (input == FL_VARYING && has_flag(call, i, FL_SHAPE_ONLY)) {
            input = FL_PREPARED;
        }
        least = input < least ? input : least;
    }
    return least;
}

// SIZE_MAX for a result whose size cannot be told in advance.
static size_t fold_cost(const fl_call *call) {
    size_t cost = 0;
    for (int i = 0; i < call->output_count && !(call->op->flags & FL_OP_VIEW); i++) {
        const fl_tensor *output = call->outputs[i];
        if (!fl_shape_is_known(&output->shape) || output->type == kTfLiteVariant) {
            return SIZE_MAX;
        }
        cost = fl_size_add(cost, fl_size_mul(fl_tensor_count(output), fl_cell_size(output->type)));
    }
    return cost;
}

static void forget_results(fl_step *step) {
    for (int i = 0; i < step->call.output_count; i++) {
        fl_tensor_release(step->call.outputs[i]);
        step->call.outputs[i]->constancy = FL_VARYING;
    }
}

static bool can_fold(const struct preparation *preparation, const fl_call *call) {
    return result_constancy(call) != FL_VARYING && fold_cost(call) <= preparation->fold_budget;
}

static fl_status try_to_fold(fl_step *step) {
    fl_call *call = &step->call;
    const fl_constancy constancy = result_constancy(call);
    memset(call->last_use, 0, (size_t)call->input_count);
    memset(call->unused, 0, (size_t)call->output_count);
    fl_status status = fl_call_run(call);
    status = status == FL_OK ? fl_env_poll(call->env) : status;
    if (status != FL_OK) {
        forget_results(step);
        return status == FL_INVALID ? FL_OK : status;  // A bad value is an error of Invoke.
    }
    for (int i = 0; i < call->output_count; i++) {
        call->outputs[i]->constancy = constancy;
    }
    step->mode = FL_STEP_FOLDED;
    return FL_OK;
}

static fl_status make_dynamic(fl_step *step) {
    fl_call *call = &step->call;
    step->mode = FL_STEP_DYNAMIC;
    step->has_plan = false;
    for (int i = 0; i < call->output_count; i++) {
        call->outputs[i]->shape.rank = FL_UNKNOWN_RANK;
    }
    if (!step->planned_for) {
        step->planned_for =
            fl_alloc(&call->env->memory, (size_t)call->input_count, sizeof(fl_shape));
    }
    return step->planned_for ? FL_OK : FL_NO_MEMORY;
}

static fl_status make_static(struct preparation *preparation, fl_step *step) {
    step->mode = FL_STEP_STATIC;
    FL_TRY(fl_step_infer(step));
    const bool folds = can_fold(preparation, &step->call);
    if (folds || !preparation->shapes_only) {
        FL_TRY(fl_call_plan(&step->call));
    }
    return folds ? try_to_fold(step) : FL_OK;
}

static fl_status prepare_step(struct preparation *preparation, fl_step *step) {
    FL_TRY(fl_env_poll(step->call.env));
    const fl_constancy shapes = shape_constancy(&step->call);
    step->call.preparations++;
    preparation->defers_errors |= shapes != FL_CONSTANT || step->is_flex;
    if (shapes == FL_VARYING) {
        return make_dynamic(step);
    }
    const fl_status status = make_static(preparation, step);
    return status == FL_INVALID && preparation->defers_errors ? make_dynamic(step) : status;
}

static bool is_folded_for_good(const fl_step *step) {
    return step->mode == FL_STEP_FOLDED && step->call.output_count > 0 &&
           step->call.outputs[0]->constancy == FL_CONSTANT;
}

// Marks the inputs without a shape as dynamic, and returns the bytes of the constants.
static size_t survey_sources(fl_program *program) {
    size_t constant_bytes = 0;
    for (int i = 0; i < program->value_count; i++) {
        fl_value *value = &program->values[i];
        if (value->producer == FL_NO_STEP) {
            value->is_dynamic = !fl_shape_is_known(&value->tensor.shape);
            if (value->tensor.constancy == FL_CONSTANT) {
                constant_bytes = fl_size_add(constant_bytes, value->tensor.bytes);
            }
        }
    }
    return constant_bytes;
}

fl_status fl_program_prepare(fl_program *program) {
    const size_t growth = fl_size_mul(survey_sources(program), FL_MAX_FOLD_GROWTH);
    struct preparation preparation = {
        .fold_budget = fl_min_size(fl_size_add(growth, FL_MAX_FOLD_EXTRA_BYTES), FL_MAX_BYTES),
        .shapes_only = program->options->shapes_only,
        .defers_errors = program->is_callee,
    };
    for (int i = 0; i < program->step_count; i++) {
        fl_step *step = &program->steps[i];
        fl_step_unfuse(step);
        if (!is_folded_for_good(step)) {
            forget_results(step);
            const fl_status status = prepare_step(&preparation, step);
            if (status != FL_OK) {
                return fl_step_blame(program, step, status);
            }
        }
        if (step->mode == FL_STEP_FOLDED) {
            preparation.fold_budget -= fl_min_size(fold_cost(&step->call), preparation.fold_budget);
        }
        for (int k = 0; k < step->call.output_count; k++) {
            fl_value *output = fl_value_of(step->call.outputs[k]);
            output->is_dynamic = !fl_shape_is_known(&output->tensor.shape);
        }
    }
    program->is_prepared = true;
    if (preparation.shapes_only) {
        return FL_OK;
    }
    FL_TRY(fl_fuse_steps(program));
    FL_TRY(fl_plan_memory(program));
    fl_schedule(program);
    return FL_OK;
}
