// WHILE. Carried values pass from one iteration to the next by reference, so nothing is copied
// inside the loop, and a list that the body alone holds is updated in place.

#include "ops/control/control.h"

// A change of shape may pass through the carried values one by one, with a preparation of the body
// for each. After this many, every value that the body replaces is taken to change.
enum { MOST_PREPARATIONS = 8 };

typedef struct carried {
    fl_tensor tensor;
    // Its shape has been seen to differ between iterations. This is never forgotten, or nested
    // loops would take exponential time to prepare.
    bool changes_shape;
    uint64_t editions;  // Of the initial value, when the loop was last entered,
    const void *place;  // and where its data was then.
} carried;

typedef struct while_state {
    carried *values;
    int repeated_preparations;
} while_state;

static fl_status check_types(const fl_call *call) {
    const fl_while_params *params = call->params;
    const fl_callee *condition = params->condition;
    const fl_callee *body = params->body;
    const int count = call->input_count;
    if (condition->output_count != 1) {
        return FL_FAIL(call->error, "the condition has %d outputs, but must have one",
                       condition->output_count);
    }
    FL_TRY(fl_check_callee_types(call->error, "the node's outputs", call->outputs,
                                 call->output_count, call->inputs, count));
    FL_TRY(fl_check_callee_types(call->error, "the condition's inputs", condition->inputs,
                                 condition->input_count, call->inputs, count));
    FL_TRY(fl_check_callee_types(call->error, "the body's inputs", body->inputs, body->input_count,
                                 call->inputs, count));
    return fl_check_callee_types(call->error, "the body's outputs", body->outputs,
                                 body->output_count, call->inputs, count);
}

// A constant that the body hands back untouched is a constant inside too, so weights pack once.
static fl_status prepare_callee(fl_call *call, fl_callee *callee) {
    const fl_callee *body = ((const fl_while_params *)call->params)->body;
    const carried *values = ((const while_state *)call->state)->values;
    for (int i = 0; i < call->input_count; i++) {
        fl_tensor argument = *call->inputs[i];
        if (body->outputs[i] != body->inputs[i]) {
            argument.constancy = FL_VARYING;
        }
        if (values[i].changes_shape) {
            argument.shape.rank = FL_UNKNOWN_RANK;
        }
        fl_declare_argument(callee->inputs[i], &argument);
    }
    return callee->methods->prepare(callee);
}

// Whether the body gives back another value in a shape other than it was prepared for.
static bool find_changing_shapes(fl_call *call) {
    const fl_callee *body = ((const fl_while_params *)call->params)->body;
    while_state *state = call->state;
    carried *values = state->values;
    bool found = false;
    for (int i = 0; i < call->input_count; i++) {
        if (!values[i].changes_shape &&
            !fl_shape_equal(&body->outputs[i]->shape, &call->inputs[i]->shape)) {
            values[i].changes_shape = true;
            found = true;
        }
    }
    if (found && ++state->repeated_preparations == MOST_PREPARATIONS) {
        for (int i = 0; i < call->input_count; i++) {
            values[i].changes_shape |= body->outputs[i] != body->inputs[i];
        }
    }
    return found;
}

static fl_status while_shape(fl_call *call) {
    const fl_while_params *params = call->params;
    while_state *state = call->state;
    if (!state->values) {
        FL_TRY(check_types(call));
        state->values = fl_alloc(&call->env->memory, (size_t)call->input_count, sizeof(carried));
        if (!state->values) {
            return FL_NO_MEMORY;
        }
    }
    do {
        FL_TRY(prepare_callee(call, params->body));
    } while (find_changing_shapes(call));
    for (int i = 0; i < call->input_count; i++) {
        if (!state->values[i].changes_shape) {
            call->outputs[i]->shape = call->inputs[i]->shape;
        }
    }
    return prepare_callee(call, params->condition);
}

// False unless it has one element.
static bool read_number(const carried *values, fl_loop_number number, int32_t *value) {
    const fl_tensor *tensor = number.index < 0 ? NULL : &values[number.index].tensor;
    if (tensor && tensor->bytes != sizeof *value) {
        return false;
    }
    *value = tensor ? *(const int32_t *)tensor->data : number.constant;
    return true;
}

// False if the condition must be run after all.
static bool test_bounds(const fl_while_params *params, const carried *values, bool *holds) {
    *holds = true;
    for (int i = 0; i < params->bound_count; i++) {
        int32_t less;
        int32_t greater;
        if (!read_number(values, params->bounds[i].less, &less) ||
            !read_number(values, params->bounds[i].greater, &greater)) {
            return false;
        }
        *holds &= less < greater;
    }
    return params->bound_count > 0;
}

static fl_status test_condition(fl_call *call, const carried *values, bool *holds) {
    if (test_bounds(call->params, values, holds)) {
        return FL_OK;
    }
    fl_callee *condition = ((const fl_while_params *)call->params)->condition;
    for (int i = 0; i < call->input_count; i++) {
        fl_tensor_alias(condition->inputs[i], &values[i].tensor);
    }
    FL_TRY(condition->methods->run(condition));
    const fl_status status = fl_read_condition(call->error, condition->outputs[0], holds);
    condition->methods->release_outputs(condition);
    return status;
}

static fl_status run_body(fl_call *call, carried *values) {
    fl_callee *body = ((const fl_while_params *)call->params)->body;
    for (int i = 0; i < call->input_count; i++) {
        fl_tensor_alias(body->inputs[i], &values[i].tensor);
        fl_tensor_release(&values[i].tensor);
    }
    FL_TRY(body->methods->run(body));
    for (int i = 0; i < call->input_count; i++) {
        fl_tensor_alias(&values[i].tensor, body->outputs[i]);
    }
    body->methods->release_outputs(body);
    return FL_OK;
}

static fl_status run_loop(fl_call *call, carried *values) {
    bool holds;
    FL_TRY(test_condition(call, values, &holds));
    while (holds) {
        FL_TRY(run_body(call, values));
        FL_TRY(test_condition(call, values, &holds));
    }
    for (int i = 0; i < call->output_count; i++) {
        if (!call->unused[i]) {
            FL_TRY(fl_call_forward(call, i, &values[i].tensor));
        }
    }
    return FL_OK;
}

// What the body hands back untouched has one edition for the whole loop, or for several. The
// body may remember a view of it, so one that has moved counts as changed.
static void date_invariants(const fl_call *call, carried *values) {
    const fl_while_params *params = call->params;
    for (int i = 0; i < call->input_count; i++) {
        if (params->body->outputs[i] != params->body->inputs[i]) {
            continue;
        }
        const uint64_t editions = fl_add_edition(FL_FIRST_EDITION, call->inputs[i]);
        if (editions == 0 || editions != values[i].editions ||
            call->inputs[i]->data != values[i].place) {
            values[i].editions = editions;
            values[i].place = call->inputs[i]->data;
            params->body->inputs[i]->edition = fl_new_edition(call->resources);
            params->condition->inputs[i]->edition = params->body->inputs[i]->edition;
        }
    }
}

static fl_status while_run(fl_call *call) {
    carried *values = ((while_state *)call->state)->values;
    date_invariants(call, values);
    for (int i = 0; i < call->input_count; i++) {
        values[i].tensor.type = call->inputs[i]->type;
        fl_tensor_alias(&values[i].tensor, call->inputs[i]);
        fl_call_drop_input(call, i);
    }
    const fl_status status = run_loop(call, values);
    for (int i = 0; i < call->input_count; i++) {
        fl_tensor_release(&values[i].tensor);
    }
    return status;
}

static void while_release(fl_call *call) {
    fl_free(&call->env->memory, ((while_state *)call->state)->values);
}

const fl_op fl_op_while = {
    .inputs = FL_OPERANDS({"initial", FL_TYPES_ANY, FL_VARIADIC}),
    .outputs = FL_OPERANDS({"final", FL_TYPES_ANY, FL_VARIADIC}),
    .flags = FL_OP_STATEFUL | FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_while_params),
    .state_size = sizeof(while_state),
    .shape = while_shape,
    .run = while_run,
    .release = while_release,
};
