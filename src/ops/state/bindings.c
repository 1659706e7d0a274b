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

static const fl_attr destroy_attrs[] = {
    {"ignore_lookup_error", FL_ATTR_BOOL, FL_PARAM(fl_destroy_params, may_be_absent),
     .fallback = true},
    {0},
};

static const fl_attr optimizer_attrs[] = {
    {"use_nesterov", FL_ATTR_BOOL, FL_PARAM(fl_optimizer_params, nesterov)},
    {"update_slots", FL_ATTR_BOOL, FL_PARAM(fl_optimizer_params, updates_slots), .fallback = 1},
    {"multiply_linear_by_lr", FL_ATTR_BOOL, FL_PARAM(fl_optimizer_params, scales_linear)},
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

static fl_status adapt_sparse(fl_call *call) {
    ((fl_optimizer_params *)call->params)->is_sparse = true;
    return FL_OK;
}

#define OPTIMIZER(name, which)                                               \
    FL_TENSORFLOW(name, &fl_op_optimizer), .function = FL_OPTIMIZER_##which, \
                                           .attrs = optimizer_attrs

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
    {FL_TENSORFLOW("VariableShape", &fl_op_variable_shape)},
    {FL_TENSORFLOW("DestroyResourceOp", &fl_op_destroy_resource), .attrs = destroy_attrs},

    {OPTIMIZER("ResourceApplyGradientDescent", GRADIENT_DESCENT)},
    {OPTIMIZER("ResourceApplyMomentum", MOMENTUM)},
    {OPTIMIZER("ResourceApplyKerasMomentum", KERAS_MOMENTUM)},
    {OPTIMIZER("ResourceApplyAdam", ADAM)},
    {OPTIMIZER("ResourceApplyRMSProp", RMS_PROP)},
    {OPTIMIZER("ResourceApplyCenteredRMSProp", CENTERED_RMS_PROP)},
    {OPTIMIZER("ResourceApplyAdagrad", ADAGRAD)},
    {OPTIMIZER("ResourceApplyAdagradV2", ADAGRAD_WITH_EPSILON)},
    {OPTIMIZER("ResourceApplyAdadelta", ADADELTA)},
    {OPTIMIZER("ResourceApplyAdaMax", ADAMAX)},
    {OPTIMIZER("ResourceApplyAdamWithAmsgrad", AMSGRAD)},
    {OPTIMIZER("ResourceApplyAddSign", ADD_SIGN)},
    {OPTIMIZER("ResourceApplyPowerSign", POWER_SIGN)},
    {OPTIMIZER("ResourceApplyProximalGradientDescent", PROXIMAL_DESCENT)},
    {OPTIMIZER("ResourceApplyProximalAdagrad", PROXIMAL_ADAGRAD)},
    {OPTIMIZER("ResourceApplyAdagradDA", DUAL_AVERAGING)},
    {OPTIMIZER("ResourceApplyFtrl", FTRL)},
    {OPTIMIZER("ResourceApplyFtrlV2", SHRINKING_FTRL)},
    {OPTIMIZER("ResourceSparseApplyMomentum", MOMENTUM), .adapt = adapt_sparse},
    {OPTIMIZER("ResourceSparseApplyKerasMomentum", KERAS_MOMENTUM), .adapt = adapt_sparse},
    {OPTIMIZER("ResourceSparseApplyRMSProp", RMS_PROP), .adapt = adapt_sparse},
    {OPTIMIZER("ResourceSparseApplyCenteredRMSProp", CENTERED_RMS_PROP), .adapt = adapt_sparse},
    {OPTIMIZER("ResourceSparseApplyAdagrad", ADAGRAD), .adapt = adapt_sparse},
    {OPTIMIZER("ResourceSparseApplyAdagradV2", ADAGRAD_WITH_EPSILON), .adapt = adapt_sparse},
    {OPTIMIZER("ResourceSparseApplyAdadelta", ADADELTA), .adapt = adapt_sparse},
    {OPTIMIZER("ResourceSparseApplyProximalGradientDescent", PROXIMAL_DESCENT),
     .adapt = adapt_sparse},
    {OPTIMIZER("ResourceSparseApplyProximalAdagrad", PROXIMAL_ADAGRAD), .adapt = adapt_sparse},
    {OPTIMIZER("ResourceSparseApplyAdagradDA", DUAL_AVERAGING), .adapt = adapt_sparse},
    {OPTIMIZER("ResourceSparseApplyFtrl", FTRL), .adapt = adapt_sparse},
    {OPTIMIZER("ResourceSparseApplyFtrlV2", SHRINKING_FTRL), .adapt = adapt_sparse},
    {0},
};
