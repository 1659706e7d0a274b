// The cross entropy of a softmax for each row of logits, and its gradient. The labels are
// probabilities or, in the sparse form, the index of a class.

#include "engines/copy/gather.h"
#include "engines/elements.h"
#include "engines/elementwise/binary.h"
#include "engines/reduce/reduce.h"
#include "engines/reduce/softmax.h"
#include "ops/nn/nn.h"

enum { LOGITS, LABELS };
enum { LOSS, GRADIENT };

// Only probabilities are staged, of the labels.
enum { STAGED_LOSS, STAGED_GRADIENT, STAGED_LOGITS, STAGED_LABELS };

typedef struct entropy_state {
    fl_staging staging;
    fl_softmax log_softmax;
    fl_softmax softmax;
    fl_binary_plan multiply;
    fl_binary_plan subtract;
    fl_reduction sum;
} entropy_state;

static bool is_sparse(const fl_call *call) {
    return call->op == &fl_op_sparse_cross_entropy;
}

static fl_status dense_shape(fl_call *call) {
    fl_shape *shape = &call->outputs[GRADIENT]->shape;
    FL_TRY(fl_shape_broadcast(call->error, &call->inputs[LOGITS]->shape,
                              &call->inputs[LABELS]->shape, shape));
    if (shape->rank != 2) {
        return FL_FAIL(call->error, "the logits and the labels broadcast to %s, which is no matrix",
                       fl_shape_text(shape).text);
    }
    call->outputs[LOSS]->shape = (fl_shape){1, {shape->dims[0]}};
    return FL_OK;
}

static fl_status sparse_shape(fl_call *call) {
    const fl_shape *logits = &call->inputs[LOGITS]->shape;
    const fl_shape *labels = &call->inputs[LABELS]->shape;
    if (labels->dims[0] != logits->dims[0]) {
        return FL_FAIL(call->error, "there are %d labels for %d rows of logits", labels->dims[0],
                       logits->dims[0]);
    }
    if (logits->dims[1] == 0) {
        return FL_FAIL(call->error, "there must be at least one class");
    }
    call->outputs[LOSS]->shape = *labels;
    call->outputs[GRADIENT]->shape = *logits;
    return FL_OK;
}

static fl_status plan_form(fl_call *call, int index, const fl_tensor *tensor,
                           const fl_shape *shape) {
    fl_form *form = &((entropy_state *)call->state)->staging.forms[index];
    *form = (fl_form){fl_computing_type(tensor->type), .is_result = index < STAGED_LOGITS};
    return fl_view_broadcast(call->error, &form->view, &tensor->shape, shape);
}

static fl_status plan_pairs(fl_env *env, fl_binary_plan *plan, fl_binary_function function,
                            const fl_tensor *rows) {
    const fl_shape *shape = &rows->shape;
    FL_TRY(fl_plan_binary(env, plan, (fl_binary){function, FL_NO_CLAMP}, rows, rows, rows));
    fl_broadcast_plan(&plan->broadcast, (const fl_shape *[]){shape, shape}, shape);
    return FL_OK;
}

static fl_status entropy_plan(fl_call *call) {
    const fl_tensor *gradient = call->outputs[GRADIENT];
    if (gradient->bytes == 0) {
        return FL_OK;
    }
    entropy_state *state = call->state;
    const fl_form *forms = state->staging.forms;
    FL_TRY(plan_form(call, STAGED_LOSS, call->outputs[LOSS], &call->outputs[LOSS]->shape));
    FL_TRY(plan_form(call, STAGED_GRADIENT, gradient, &gradient->shape));
    FL_TRY(plan_form(call, STAGED_LOGITS, call->inputs[LOGITS], &gradient->shape));
    state->staging.count = is_sparse(call) ? STAGED_LABELS : STAGED_LABELS + 1;

    const fl_tensor rows = fl_describe_staged(&forms[STAGED_GRADIENT], gradient);
    state->log_softmax = (fl_softmax){.logarithm = true, .beta = 1};
    state->softmax = (fl_softmax){.beta = 1};
    FL_TRY(fl_softmax_plan(call->env, &state->log_softmax, &rows, &rows));
    FL_TRY(fl_softmax_plan(call->env, &state->softmax, &rows, &rows));
    if (is_sparse(call)) {
        return FL_OK;
    }
    FL_TRY(plan_form(call, STAGED_LABELS, call->inputs[LABELS], &gradient->shape));
    FL_TRY(plan_pairs(call->env, &state->multiply, FL_BINARY_MUL, &rows));
    FL_TRY(plan_pairs(call->env, &state->subtract, FL_BINARY_SUB, &rows));
    const fl_tensor loss = fl_describe_staged(&forms[STAGED_LOSS], call->outputs[LOSS]);
    state->sum = (fl_reduction){.fold = FL_FOLD_SUM, .axes = 1U << 1};
    return fl_reduction_plan(call->env, &state->sum, &rows, &loss);
}

// Both forms keep the logarithms of the probabilities where the gradient will be.
static fl_status compare_to_probabilities(fl_env *env, void *context, const fl_tensor staged[]) {
    const entropy_state *state = ((const fl_call *)context)->state;
    const fl_tensor *loss = &staged[STAGED_LOSS];
    fl_tensor gradient = staged[STAGED_GRADIENT];
    fl_tensor logits = staged[STAGED_LOGITS];
    logits.shape = gradient.shape;
    fl_softmax_run(env, &state->log_softmax, &logits, &gradient);
    FL_TRY(fl_run_binary(env, &state->multiply, &gradient, &staged[STAGED_LABELS], &gradient));
    fl_reduction_run(env, &state->sum, &gradient, loss);
    for (size_t row = 0; row < (size_t)loss->shape.dims[0]; row++) {
        fl_set_real(loss, row, 0 - fl_real_at(loss, row));
    }
    fl_softmax_run(env, &state->softmax, &logits, &gradient);
    return fl_run_binary(env, &state->subtract, &gradient, &staged[STAGED_LABELS], &gradient);
}

static fl_status compare_to_classes(fl_env *env, void *context, const fl_tensor staged[]) {
    const fl_call *call = context;
    const entropy_state *state = call->state;
    const fl_tensor *labels = call->inputs[LABELS];
    const fl_tensor *gradient = &staged[STAGED_GRADIENT];
    const size_t rows = (size_t)gradient->shape.dims[0];
    const size_t classes = (size_t)gradient->shape.dims[1];
    fl_softmax_run(env, &state->log_softmax, &staged[STAGED_LOGITS], gradient);
    for (size_t row = 0; row < rows; row++) {
        size_t label;
        FL_TRY(fl_read_index(call->error, labels, row, classes, &label));
        fl_set_real(&staged[STAGED_LOSS], row, 0 - fl_real_at(gradient, row * classes + label));
    }
    fl_softmax_run(env, &state->softmax, &staged[STAGED_LOGITS], gradient);
    for (size_t row = 0; row < rows; row++) {
        const size_t at = row * classes + (size_t)fl_tensor_int(labels, row);
        fl_set_real(gradient, at, fl_real_at(gradient, at) - 1);
    }
    return FL_OK;
}

static fl_status entropy_run(fl_call *call) {
    const entropy_state *state = call->state;
    const fl_tensor *loss = call->outputs[LOSS];
    if (call->outputs[GRADIENT]->bytes == 0) {
        memset(loss->data, 0, loss->bytes);
        return FL_OK;
    }
    const fl_tensor *tensors[] = {loss, call->outputs[GRADIENT], call->inputs[LOGITS],
                                  call->inputs[LABELS]};
    return fl_run_staged(call->env, call->pool, &state->staging, tensors,
                         is_sparse(call) ? compare_to_classes : compare_to_probabilities, call);
}

const fl_op fl_op_cross_entropy = {
    .inputs = FL_OPERANDS({"features", FL_TYPES_FLOAT, FL_SAME_TYPE},
                          {"labels", FL_TYPES_FLOAT, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"loss", FL_TYPES_FLOAT, FL_SAME_TYPE},
                           {"backprop", FL_TYPES_FLOAT, FL_SAME_TYPE}),
    .state_size = sizeof(entropy_state),
    .shape = dense_shape,
    .plan = entropy_plan,
    .run = entropy_run,
};

const fl_op fl_op_sparse_cross_entropy = {
    .inputs = FL_OPERANDS({"features", FL_TYPES_FLOAT, FL_SAME_TYPE, FL_RANK(2)},
                          {"labels", FL_TYPES_INDEX, 0, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"loss", FL_TYPES_FLOAT, FL_SAME_TYPE},
                           {"backprop", FL_TYPES_FLOAT, FL_SAME_TYPE}),
    .state_size = sizeof(entropy_state),
    .shape = sparse_shape,
    .plan = entropy_plan,
    .run = entropy_run,
};
