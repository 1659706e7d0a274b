// One step of an optimiser. It checks everything before it changes any variable.

#include "engines/convert.h"
#include "kernels/optimizer/optimizer.h"
#include "ops/state/variables.h"

// The inputs are the variables, and then the scalars with the gradient among them.
typedef struct signature {
    fl_update_rule rule;
    int variables;
    int scalars;
    int scalars_before_gradient;
} signature;

static const signature signatures[] = {
    [FL_OPTIMIZER_GRADIENT_DESCENT] = {FL_UPDATE_GRADIENT_DESCENT, 1, 1, 1},
    [FL_OPTIMIZER_MOMENTUM] = {FL_UPDATE_MOMENTUM, 2, 2, 1},
    [FL_OPTIMIZER_KERAS_MOMENTUM] = {FL_UPDATE_KERAS_MOMENTUM, 2, 2, 1},
    [FL_OPTIMIZER_ADAM] = {FL_UPDATE_ADAM, 3, 6, 6},
    [FL_OPTIMIZER_RMS_PROP] = {FL_UPDATE_RMS_PROP, 3, 4, 4},
    [FL_OPTIMIZER_CENTERED_RMS_PROP] = {FL_UPDATE_CENTERED_RMS_PROP, 4, 4, 4},
    [FL_OPTIMIZER_ADAGRAD] = {FL_UPDATE_ADAGRAD, 2, 1, 1},
    [FL_OPTIMIZER_ADAGRAD_WITH_EPSILON] = {FL_UPDATE_ADAGRAD, 2, 2, 2},
    [FL_OPTIMIZER_ADADELTA] = {FL_UPDATE_ADADELTA, 3, 3, 3},
};

enum { NUMBERS = FL_TYPES_FLOAT | FL_TYPES_COMPLEX };

static const fl_tensor *gradient_of(const fl_call *call) {
    const signature *inputs = &signatures[call->function];
    return call->inputs[inputs->variables + inputs->scalars_before_gradient];
}

static const fl_tensor *scalar_of(const fl_call *call, int index) {
    const signature *inputs = &signatures[call->function];
    return call->inputs[inputs->variables + index + (index >= inputs->scalars_before_gradient)];
}

static fl_status check_inputs(fl_call *call) {
    const signature *inputs = &signatures[call->function];
    const int count = inputs->variables + inputs->scalars + 1;
    if (call->input_count != count) {
        return FL_FAIL(call->error, "it has %d inputs, but the op has %d", call->input_count,
                       count);
    }
    const TfLiteType type = gradient_of(call)->type;
    if (!fl_type_in(type, NUMBERS)) {
        return FL_FAIL(call->error, "it is not defined for %s", fl_type_name(type));
    }
    for (int i = 0; i < inputs->scalars; i++) {
        const fl_tensor *scalar = scalar_of(call, i);
        if (scalar->type != type || scalar->shape.rank != 0) {
            return FL_FAIL(call->error, "%s must be a scalar of type %s",
                           fl_tensor_text(scalar).text, fl_type_name(type));
        }
    }
    return FL_OK;
}

static fl_status optimizer_plan(fl_call *call) {
    fl_optimizer_init(call->state, call->env->isa);
    return FL_OK;
}

typedef struct update_job {
    fl_update whole;
    int variables;
    TfLiteType type;
    fl_update_kernel *kernel;
} update_job;

static void update_floats(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const update_job *job = context;
    fl_update part = job->whole;
    part.count = end - begin;
    part.gradient = (const float *)part.gradient + begin;
    for (int i = 0; i < job->variables; i++) {
        part.variables[i] = (float *)part.variables[i] + begin;
    }
    job->kernel(&part);
}

static void update_wide(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const update_job *job = context;
    fl_block gradient;
    fl_block variables[FL_UPDATE_MOST_VARIABLES];
    fl_update part = job->whole;
    part.gradient = &gradient;
    for (size_t first = begin; first < end; first += FL_BLOCK) {
        const size_t offset = first * fl_type_size(job->type);
        part.count = fl_min_size(FL_BLOCK, end - first);
        fl_widen(job->type, &gradient, (const char *)job->whole.gradient + offset, part.count);
        for (int i = 0; i < job->variables; i++) {
            part.variables[i] = &variables[i];
            fl_widen(job->type, &variables[i], (char *)job->whole.variables[i] + offset,
                     part.count);
        }
        job->kernel(&part);
        for (int i = 0; i < job->variables; i++) {
            fl_narrow(job->type, (char *)job->whole.variables[i] + offset, &variables[i],
                      part.count);
        }
    }
}

static fl_status open_variables(fl_call *call, void *data[]) {
    const fl_tensor *gradient = gradient_of(call);
    for (int i = 0; i < signatures[call->function].variables; i++) {
        fl_tensor *value;
        FL_TRY(fl_open_variable(call, i, gradient->type, &value));
        if (!fl_shape_equal(&value->shape, &gradient->shape)) {
            return FL_FAIL(call->error,
                           "variable '%s' %s and the gradient must have the same shape",
                           call->inputs[i]->name, fl_shape_text(&value->shape).text);
        }
        FL_TRY(fl_edit_variable(call, value));
        data[i] = value->data;
    }
    return FL_OK;
}

static fl_status optimizer_run(fl_call *call) {
    const fl_optimizer_params *params = call->params;
    const signature *inputs = &signatures[call->function];
    const fl_tensor *gradient = gradient_of(call);
    const bool is_single = gradient->type == kTfLiteFloat32;
    const TfLiteType computed = is_single ? kTfLiteFloat32 : fl_wide_type(gradient->type);
    fl_block scalars;
    memset(&scalars, 0, FL_UPDATE_MOST_SCALARS * fl_type_size(computed));
    for (int i = 0; i < inputs->scalars; i++) {
        fl_convert(computed, (char *)&scalars + (size_t)i * fl_type_size(computed), gradient->type,
                   scalar_of(call, i)->data, 1);
    }
    update_job job = {
        .whole = {inputs->rule, params->nesterov, params->updates_slots, .gradient = gradient->data,
                  .scalars = &scalars},
        .variables = inputs->variables,
        .type = gradient->type,
        .kernel = computed == kTfLiteFloat64 ? fl_update_reals : fl_update_complexes,
    };
    if (is_single) {
        job.kernel = ((const fl_optimizer_kernels *)call->state)->f32;
    }
    FL_TRY(open_variables(call, job.whole.variables));
    fl_update_in_parallel(call->env, fl_tensor_count(gradient),
                          is_single ? update_floats : update_wide, &job);
    return FL_OK;
}

const fl_op fl_op_optimizer = {
    .inputs = FL_OPERANDS({"inputs", NUMBERS | FL_TYPE(Resource), FL_VARIADIC}),
    .flags = FL_OP_STATEFUL,
    .params_size = sizeof(fl_optimizer_params),
    .state_size = sizeof(fl_optimizer_kernels),
    .shape = check_inputs,
    .plan = optimizer_plan,
    .run = optimizer_run,
};
