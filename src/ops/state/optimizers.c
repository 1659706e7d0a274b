// One step of an optimiser. It checks everything before it changes any variable.

#include "engines/convert.h"
#include "engines/copy/gather.h"
#include "engines/elements.h"
#include "kernels/optimizer/optimizer.h"
#include "ops/state/variables.h"

// The inputs are the variables, and then the scalars with the gradient among them. The indices
// of a sparse step follow the gradient.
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
    [FL_OPTIMIZER_ADAMAX] = {FL_UPDATE_ADAMAX, 3, 5, 5},
    [FL_OPTIMIZER_AMSGRAD] = {FL_UPDATE_AMSGRAD, 4, 6, 6},
    [FL_OPTIMIZER_ADD_SIGN] = {FL_UPDATE_ADD_SIGN, 2, 4, 4},
    [FL_OPTIMIZER_POWER_SIGN] = {FL_UPDATE_POWER_SIGN, 2, 4, 4},
    [FL_OPTIMIZER_PROXIMAL_DESCENT] = {FL_UPDATE_PROXIMAL_DESCENT, 1, 3, 3},
    [FL_OPTIMIZER_PROXIMAL_ADAGRAD] = {FL_UPDATE_PROXIMAL_ADAGRAD, 2, 3, 3},
    [FL_OPTIMIZER_DUAL_AVERAGING] = {FL_UPDATE_DUAL_AVERAGING, 3, 4, 0},
    [FL_OPTIMIZER_FTRL] = {FL_UPDATE_FTRL, 3, 4, 0},
    [FL_OPTIMIZER_SHRINKING_FTRL] = {FL_UPDATE_SHRINKING_FTRL, 3, 5, 0},
};

enum { NUMBERS = FL_TYPES_FLOAT | FL_TYPES_COMPLEX };

static bool is_sparse(const fl_call *call) {
    return ((const fl_optimizer_params *)call->params)->is_sparse;
}

static bool is_ordered(const fl_call *call) {
    return signatures[call->function].rule > FL_UPDATE_RULES;
}

static int gradient_input(const fl_call *call) {
    const signature *inputs = &signatures[call->function];
    return inputs->variables + inputs->scalars_before_gradient;
}

static const fl_tensor *gradient_of(const fl_call *call) {
    return call->inputs[gradient_input(call)];
}

static const fl_tensor *indices_of(const fl_call *call) {
    return call->inputs[gradient_input(call) + 1];
}

static const fl_tensor *scalar_of(const fl_call *call, int index) {
    const int input = signatures[call->function].variables + index;
    return call->inputs[input < gradient_input(call) ? input : input + 1 + is_sparse(call)];
}

static fl_status check_inputs(fl_call *call) {
    const signature *inputs = &signatures[call->function];
    const int count = inputs->variables + inputs->scalars + 1 + is_sparse(call);
    if (call->input_count != count) {
        return FL_FAIL(call->error, "it has %d inputs, but the op has %d", call->input_count,
                       count);
    }
    const fl_tensor *gradient = gradient_of(call);
    if (!fl_type_in(gradient->type, is_ordered(call) ? FL_TYPES_FLOAT : NUMBERS)) {
        return FL_FAIL(call->error, "it is not defined for %s", fl_type_name(gradient->type));
    }
    for (int i = 0; i < inputs->scalars; i++) {
        const fl_tensor *scalar = scalar_of(call, i);
        const bool counts_steps =
            inputs->rule == FL_UPDATE_DUAL_AVERAGING && i == inputs->scalars - 1;
        const TfLiteType type = counts_steps ? kTfLiteInt64 : gradient->type;
        if (scalar->type != type || scalar->shape.rank != 0) {
            return FL_FAIL(call->error, "%s must be a scalar of type %s",
                           fl_tensor_text(scalar).text, fl_type_name(type));
        }
    }
    const fl_tensor *indices = is_sparse(call) ? indices_of(call) : NULL;
    if (indices &&
        (!fl_type_in(indices->type, FL_TYPES_INDEX) || indices->shape.rank != 1 ||
         gradient->shape.rank == 0 || indices->shape.dims[0] != gradient->shape.dims[0])) {
        return FL_FAIL(call->error, "%s must have an index for each row of the gradient",
                       fl_tensor_text(indices).text);
    }
    return FL_OK;
}

// These rules have a rate and then weights of penalties, and FTRL ends with a power.
// TensorFlow checks those of FTRL only in a sparse step.
static fl_status check_scalars(fl_call *call) {
    const signature *inputs = &signatures[call->function];
    const bool is_ftrl = inputs->rule == FL_UPDATE_FTRL || inputs->rule == FL_UPDATE_SHRINKING_FTRL;
    if (is_ftrl ? !is_sparse(call) : inputs->rule != FL_UPDATE_PROXIMAL_ADAGRAD) {
        return FL_OK;
    }
    for (int i = 0; i < inputs->scalars; i++) {
        const double value = fl_real_at(scalar_of(call, i), 0);
        const bool is_power = is_ftrl && i == inputs->scalars - 1;
        const bool may_be_zero =
            i > 0 || ((const fl_optimizer_params *)call->params)->scales_linear;
        if (!((is_power ? value < 0 : value > 0) || (may_be_zero && value == 0))) {
            return FL_FAIL(call->error, "'%s' is %g, but must be %s%s", scalar_of(call, i)->name,
                           value, is_power ? "negative" : "positive", may_be_zero ? " or 0" : "");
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
    fl_shape shape = gradient->shape;
    for (int i = 0; i < signatures[call->function].variables; i++) {
        fl_tensor *value;
        FL_TRY(fl_open_variable(call, i, gradient->type, &value));
        if (i == 0 && is_sparse(call) && value->shape.rank > 0) {
            shape.dims[0] = value->shape.dims[0];
        }
        if (!fl_shape_equal(&value->shape, &shape)) {
            return FL_FAIL(call->error,
                           "variable '%s' %s and the gradient must have the same shape",
                           call->inputs[i]->name, fl_shape_text(&value->shape).text);
        }
        FL_TRY(fl_edit_variable(call, value));
        data[i] = value->data;
    }
    for (size_t i = 0, row; is_sparse(call) && i < (size_t)gradient->shape.dims[0]; i++) {
        FL_TRY(fl_read_index(call->error, indices_of(call), i, (size_t)shape.dims[0], &row));
    }
    return FL_OK;
}

// A row that is named twice takes two steps.
static void update_rows(const fl_call *call, const update_job *job, fl_range_task *task) {
    const fl_tensor *gradient = gradient_of(call);
    const size_t width = fl_shape_span(&gradient->shape, 1, gradient->shape.rank);
    const size_t bytes = width * fl_type_size(gradient->type);
    update_job part = *job;
    for (size_t i = 0; i < (size_t)gradient->shape.dims[0]; i++) {
        const size_t row = (size_t)fl_tensor_int(indices_of(call), i);
        part.whole.gradient = (const char *)gradient->data + i * bytes;
        for (int k = 0; k < job->variables; k++) {
            part.whole.variables[k] = (char *)job->whole.variables[k] + row * bytes;
        }
        task(&part, 0, width, 0);
    }
}

static fl_status optimizer_run(fl_call *call) {
    const fl_optimizer_params *params = call->params;
    const signature *inputs = &signatures[call->function];
    const fl_tensor *gradient = gradient_of(call);
    const bool is_single = gradient->type == kTfLiteFloat32 && !is_ordered(call);
    const TfLiteType computed = is_single ? kTfLiteFloat32 : fl_wide_type(gradient->type);
    fl_block scalars;
    memset(&scalars, 0, FL_UPDATE_MOST_SCALARS * fl_type_size(computed));
    for (int i = 0; i < inputs->scalars; i++) {
        const fl_tensor *scalar = scalar_of(call, i);
        fl_convert(computed, (char *)&scalars + (size_t)i * fl_type_size(computed), scalar->type,
                   scalar->data, 1);
    }
    update_job job = {
        .whole = {inputs->rule, params->nesterov, params->updates_slots, .gradient = gradient->data,
                  .scalars = &scalars, .scales_linear = params->scales_linear,
                  .is_sparse = params->is_sparse},
        .variables = inputs->variables,
        .type = gradient->type,
        .kernel = computed == kTfLiteFloat64 ? fl_update_reals : fl_update_complexes,
    };
    if (is_single) {
        job.kernel = ((const fl_optimizer_kernels *)call->state)->f32;
    } else if (is_ordered(call)) {
        job.kernel = fl_update_ordered;
    }
    FL_TRY(check_scalars(call));
    FL_TRY(open_variables(call, job.whole.variables));
    fl_range_task *task = is_single ? update_floats : update_wide;
    if (params->is_sparse) {
        update_rows(call, &job, task);
    } else {
        fl_update_in_parallel(call->env, fl_tensor_count(gradient), task, &job);
    }
    return FL_OK;
}

const fl_op fl_op_optimizer = {
    .inputs = FL_OPERANDS({"inputs", NUMBERS | FL_TYPES_INDEX | FL_TYPE(Resource), FL_VARIADIC}),
    .flags = FL_OP_STATEFUL,
    .params_size = sizeof(fl_optimizer_params),
    .state_size = sizeof(fl_optimizer_kernels),
    .shape = check_inputs,
    .plan = optimizer_plan,
    .run = optimizer_run,
};
