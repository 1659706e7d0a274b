// Ops on state that outlives an Invoke.

#ifndef FL_OPS_STATE_STATE_H
#define FL_OPS_STATE_STATE_H

#include "graph/op.h"

typedef struct fl_var_handle_params {
    fl_string container;
    fl_string name;
} fl_var_handle_params;

typedef struct fl_read_params {
    fl_shape shape;  // That the variable must have, or unknown.
} fl_read_params;

typedef struct fl_assign_params {
    bool keeps_shape;
} fl_assign_params;

typedef struct fl_gather_variable_params {
    int32_t batch_dims;
} fl_gather_variable_params;

typedef enum fl_optimizer {
    FL_OPTIMIZER_GRADIENT_DESCENT,
    FL_OPTIMIZER_MOMENTUM,
    FL_OPTIMIZER_KERAS_MOMENTUM,
    FL_OPTIMIZER_ADAM,
    FL_OPTIMIZER_RMS_PROP,
    FL_OPTIMIZER_CENTERED_RMS_PROP,
    FL_OPTIMIZER_ADAGRAD,
    FL_OPTIMIZER_ADAGRAD_WITH_EPSILON,
    FL_OPTIMIZER_ADADELTA,
    FL_OPTIMIZER_ADAMAX,
    FL_OPTIMIZER_AMSGRAD,
    FL_OPTIMIZER_ADD_SIGN,
    FL_OPTIMIZER_POWER_SIGN,
    FL_OPTIMIZER_PROXIMAL_DESCENT,
    FL_OPTIMIZER_PROXIMAL_ADAGRAD,
    FL_OPTIMIZER_DUAL_AVERAGING,
    FL_OPTIMIZER_FTRL,
    FL_OPTIMIZER_SHRINKING_FTRL,
} fl_optimizer;

typedef struct fl_optimizer_params {
    bool nesterov;
    bool updates_slots;
    bool scales_linear;
    bool is_sparse;  // The gradient has only the rows that indices name.
} fl_optimizer_params;

typedef struct fl_destroy_params {
    bool may_be_absent;
} fl_destroy_params;

extern const fl_op fl_op_var_handle;
extern const fl_op fl_op_read_variable;
extern const fl_op fl_op_assign_variable;
extern const fl_op fl_op_variable_is_set;
extern const fl_op fl_op_variable_shape;
extern const fl_op fl_op_destroy_resource;
extern const fl_op fl_op_gather_variable;

// The `function` of these two is an fl_binary_function.
extern const fl_op fl_op_update_variable;
extern const fl_op fl_op_scatter_variable;

// Its `function` is an fl_optimizer.
extern const fl_op fl_op_optimizer;

#endif
