// Resource variables. An assignment replaces the value, and an update writes only into a buffer
// that nothing else holds, so a read can share the buffer and still be a snapshot.

#include "ops/state/variables.h"

#include "engines/convert.h"

enum { HANDLE, VALUE };

static fl_status handle_plan(fl_call *call) {
    const fl_var_handle_params *params = call->params;
    return fl_resources_open(call->resources, &fl_variable_kind, params->container, params->name,
                             call->state);
}

static fl_status handle_run(fl_call *call) {
    *(int32_t *)call->outputs[0]->data = *(const int32_t *)call->state;
    return FL_OK;
}

enum { UPDATE_PIECE = 1 << 14 };

void fl_update_in_parallel(fl_env *env, size_t count, fl_range_task *task, void *context) {
    fl_threads_run(env->threads, count, UPDATE_PIECE, task, context);
}

typedef struct access_state {
    fl_tensor *variable;  // Once found, if the handle cannot change.
    uint64_t last_read;   // An edition.
} access_state;

static fl_status access_plan(fl_call *call) {
    ((access_state *)call->state)->variable = NULL;
    return FL_OK;
}

static inline fl_status access_variable(fl_call *call, fl_tensor **value) {
    access_state *state = call->state;
    *value = state->variable;
    if (!*value) {
        FL_TRY(fl_find_variable(call, call->inputs[HANDLE], value));
        state->variable = call->inputs[HANDLE]->constancy == FL_VARYING ? NULL : *value;
    }
    return FL_OK;
}

static fl_status read_shape(fl_call *call) {
    call->outputs[0]->shape = ((const fl_read_params *)call->params)->shape;
    return FL_OK;
}

static fl_status read_run(fl_call *call) {
    fl_tensor *value;
    FL_TRY(access_variable(call, &value));
    FL_TRY(fl_check_assigned(call, value));
    // The handle may lead to another variable than last time, with an earlier edition.
    access_state *state = call->state;
    if (value->edition != state->last_read) {
        state->last_read = value->edition;
        call->outputs[0]->edition = fl_new_edition(call->resources);
    }
    return fl_call_forward(call, 0, value);
}

static fl_status is_set_run(fl_call *call) {
    fl_tensor *value;
    FL_TRY(fl_find_variable(call, call->inputs[HANDLE], &value));
    *(uint8_t *)call->outputs[0]->data = value->data != NULL;
    return FL_OK;
}

static fl_status variable_shape_run(fl_call *call) {
    fl_tensor *value;
    FL_TRY(fl_find_variable(call, call->inputs[HANDLE], &value));
    FL_TRY(fl_check_assigned(call, value));
    FL_TRY(fl_call_allocate(call, 0, &(fl_shape){1, {value->shape.rank}}));
    fl_convert(call->outputs[0]->type, call->outputs[0]->data, kTfLiteInt32, value->shape.dims,
               (size_t)value->shape.rank);
    return FL_OK;
}

// A variable is then as it was before its first assignment. Other resources stay.
static fl_status destroy_run(fl_call *call) {
    fl_tensor *value;
    fl_status status = fl_find_variable(call, call->inputs[HANDLE], &value);
    status = status == FL_OK ? fl_check_assigned(call, value) : status;
    if (status == FL_OK) {
        fl_tensor_release(value);
    }
    return ((const fl_destroy_params *)call->params)->may_be_absent ? FL_OK : status;
}

// Whether borrowed data can be copied straight over the value, as a streaming model's state can.
static bool can_overwrite(const fl_tensor *value, const fl_tensor *input) {
    return !input->owner && input->constancy == FL_VARYING && value->data && value->owner &&
           !fl_buffer_is_shared(value->owner) && value->type == input->type &&
           value->bytes == input->bytes;
}

static fl_status assign_run(fl_call *call) {
    const fl_assign_params *params = call->params;
    const fl_tensor *input = call->inputs[VALUE];
    fl_tensor *value;
    FL_TRY(access_variable(call, &value));
    if (params->keeps_shape && value->data && !fl_shape_equal(&value->shape, &input->shape)) {
        return FL_FAIL(call->error, "the variable has shape %s, but the new value %s",
                       fl_shape_text(&value->shape).text, fl_shape_text(&input->shape).text);
    }
    if (can_overwrite(value, input)) {
        memcpy(value->data, input->data, input->bytes);
        value->shape = input->shape;
        value->constancy = FL_VARYING;
    } else {
        fl_tensor kept = {.type = input->type, .constancy = input->constancy};
        FL_TRY(fl_tensor_retain(call->pool, &kept, input));
        fl_tensor_release(value);
        *value = kept;
    }
    value->edition = fl_new_edition(call->resources);
    return FL_OK;
}

// A name leads to one id for as long as the interpreter lives, so this folds.
const fl_op fl_op_var_handle = {
    .outputs = FL_OPERANDS({"handle", FL_TYPE(Resource)}),
    .params_size = sizeof(fl_var_handle_params),
    .state_size = sizeof(int32_t),
    .shape = fl_shape_scalar,
    .plan = handle_plan,
    .run = handle_run,
};

const fl_op fl_op_read_variable = {
    .inputs = FL_OPERANDS({"handle", FL_TYPE(Resource)}),
    .outputs = FL_OPERANDS({"value", FL_TYPES_ANY}),
    .flags = FL_OP_STATEFUL | FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_read_params),
    .state_size = sizeof(access_state),
    .shape = read_shape,
    .plan = access_plan,
    .run = read_run,
};

const fl_op fl_op_assign_variable = {
    .inputs = FL_OPERANDS({"handle", FL_TYPE(Resource)}, {"value", FL_TYPES_ANY}),
    .flags = FL_OP_STATEFUL,
    .params_size = sizeof(fl_assign_params),
    .state_size = sizeof(access_state),
    .plan = access_plan,
    .run = assign_run,
};

const fl_op fl_op_variable_is_set = {
    .inputs = FL_OPERANDS({"handle", FL_TYPE(Resource)}),
    .outputs = FL_OPERANDS({"is_initialized", FL_TYPE(Bool)}),
    .flags = FL_OP_STATEFUL,
    .shape = fl_shape_scalar,
    .run = is_set_run,
};

const fl_op fl_op_variable_shape = {
    .inputs = FL_OPERANDS({"handle", FL_TYPE(Resource)}),
    .outputs = FL_OPERANDS({"shape", FL_TYPES_INDEX}),
    .flags = FL_OP_STATEFUL | FL_OP_PROVIDES_OUTPUTS,
    .run = variable_shape_run,
};

const fl_op fl_op_destroy_resource = {
    .inputs = FL_OPERANDS({"handle", FL_TYPE(Resource)}),
    .flags = FL_OP_STATEFUL,
    .params_size = sizeof(fl_destroy_params),
    .run = destroy_run,
};
