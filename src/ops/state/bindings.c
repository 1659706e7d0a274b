#include "kernels/elementwise/elementwise.h"
#include "ops/state/state.h"
#include "ops/table.h"

static const fl_attr handle_attrs[] = {
    {"container", FL_ATTR_TEXT, FL_PARAM(fl_var_handle_params, container),
     FL_OPTION(TfLiteVarHandleParams, container)},
    {"shared_name", FL_ATTR_TEXT, FL_PARAM(fl_var_handle_params, name),
     FL_OPTION(TfLiteVarHandleParams, shared_name)},
    {0},
};

// No node has this attribute, which leaves the shape unknown.
static const fl_attr read_attrs[] = {
    {"promised_shape", FL_ATTR_SHAPE, FL_PARAM(fl_read_params, shape)},
    {0},
};

static const fl_attr assign_attrs[] = {
    {"validate_shape", FL_ATTR_BOOL, FL_PARAM(fl_assign_params, keeps_shape)},
    {0},
};

static const fl_attr gather_attrs[] = {
    {"batch_dims", FL_ATTR_INT, FL_PARAM(fl_gather_variable_params, batch_dims)},
    {0},
};

static const fl_attr optimizer_attrs[] = {
    {"use_nesterov", FL_ATTR_BOOL, FL_PARAM(fl_optimizer_params, nesterov)},
    {"update_slots", FL_ATTR_BOOL, FL_PARAM(fl_optimizer_params, updates_slots), .fallback = 1},
    {0},
};

// Under this name, TensorFlow makes a new variable on each run.
static fl_status refuse_anonymous(fl_call *call) {
    static const char anonymous[] = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";
    const fl_string name = ((const fl_var_handle_params *)call->params)->name;
    if (fl_string_is(name, anonymous)) {
        return FL_FAIL(call->error, "anonymous variables are not supported");
    }
    return FL_OK;
}

// TFLite takes a read to have its declared shape, so streaming models have static outputs. A
// declared rank of 0 may only mean that the converter did not know.
static fl_status promise_declared_shape(fl_call *call) {
    const fl_tensor *value = call->outputs[0];
    if (value->shape.rank > 0 && value->declares_fixed_shape) {
        ((fl_read_params *)call->params)->shape = value->shape;
    }
    return FL_OK;
}

const fl_binding fl_state_bindings[] = {
    {FL_BUILTIN(VarHandle, 1, &fl_op_var_handle), .attrs = handle_attrs},
    {FL_TENSORFLOW("VarHandleOp", &fl_op_var_handle), .attrs = handle_attrs,
     .adapt = refuse_anonymous},
    {FL_BUILTIN(ReadVariable, 1, &fl_op_read_variable), .attrs = read_attrs,
     .adapt = promise_declared_shape},
    {FL_TENSORFLOW("ReadVariableOp", &fl_op_read_variable), .attrs = read_attrs},
    {FL_BUILTIN(AssignVariable, 1, &fl_op_assign_variable), .attrs = assign_attrs},
    {FL_TENSORFLOW("AssignVariableOp", &fl_op_assign_variable), .attrs = assign_attrs},
    {FL_TENSORFLOW("VarIsInitializedOp", &fl_op_variable_is_set)},

    {FL_TENSORFLOW("AssignAddVariableOp", &fl_op_update_variable), .function = FL_BINARY_ADD},
    {FL_TENSORFLOW("AssignSubVariableOp", &fl_op_update_variable), .function = FL_BINARY_SUB},
    {FL_TENSORFLOW("ResourceGather", &fl_op_gather_variable), .attrs = gather_attrs},
    {FL_TENSORFLOW("ResourceScatterAdd", &fl_op_scatter_variable), .function = FL_BINARY_ADD},
    {FL_TENSORFLOW("ResourceScatterSub", &fl_op_scatter_variable), .function = FL_BINARY_SUB},
    {FL_TENSORFLOW("ResourceScatterMul", &fl_op_scatter_variable), .function = FL_BINARY_MUL},
    {FL_TENSORFLOW("ResourceScatterDiv", &fl_op_scatter_variable), .function = FL_BINARY_DIV},
    {FL_TENSORFLOW("ResourceScatterMax", &fl_op_scatter_variable), .function = FL_BINARY_MAXIMUM},
    {FL_TENSORFLOW("ResourceScatterMin", &fl_op_scatter_variable), .function = FL_BINARY_MINIMUM},

    {FL_TENSORFLOW("ResourceApplyGradientDescent", &fl_op_optimizer),
     .function = FL_OPTIMIZER_GRADIENT_DESCENT, .attrs = optimizer_attrs},
    {FL_TENSORFLOW("ResourceApplyMomentum", &fl_op_optimizer), .function = FL_OPTIMIZER_MOMENTUM,
     .attrs = optimizer_attrs},
    {FL_TENSORFLOW("ResourceApplyKerasMomentum", &fl_op_optimizer),
     .function = FL_OPTIMIZER_KERAS_MOMENTUM, .attrs = optimizer_attrs},
    {FL_TENSORFLOW("ResourceApplyAdam", &fl_op_optimizer), .function = FL_OPTIMIZER_ADAM,
     .attrs = optimizer_attrs},
    {FL_TENSORFLOW("ResourceApplyRMSProp", &fl_op_optimizer), .function = FL_OPTIMIZER_RMS_PROP,
     .attrs = optimizer_attrs},
    {FL_TENSORFLOW("ResourceApplyCenteredRMSProp", &fl_op_optimizer),
     .function = FL_OPTIMIZER_CENTERED_RMS_PROP, .attrs = optimizer_attrs},
    {FL_TENSORFLOW("ResourceApplyAdagrad", &fl_op_optimizer), .function = FL_OPTIMIZER_ADAGRAD,
     .attrs = optimizer_attrs},
    {FL_TENSORFLOW("ResourceApplyAdagradV2", &fl_op_optimizer),
     .function = FL_OPTIMIZER_ADAGRAD_WITH_EPSILON, .attrs = optimizer_attrs},
    {FL_TENSORFLOW("ResourceApplyAdadelta", &fl_op_optimizer), .function = FL_OPTIMIZER_ADADELTA,
     .attrs = optimizer_attrs},
    {0},
};
