// Ops that call subgraphs.

#ifndef FL_OPS_CONTROL_CONTROL_H
#define FL_OPS_CONTROL_CONTROL_H

#include "graph/op.h"
#include "tensorflow/lite/c/builtin_op_data.h"

// A carried int32 value or, if the index is negative, a constant.
typedef struct fl_loop_number {
    int index;
    int32_t constant;
} fl_loop_number;

typedef struct fl_loop_bound {
    fl_loop_number less;
    fl_loop_number greater;
} fl_loop_bound;

enum { FL_MOST_LOOP_BOUNDS = 3 };

typedef struct fl_while_params {
    fl_callee *condition;
    fl_callee *body;
    // From the optimiser. If there are any, the condition says only that all of them hold.
    int bound_count;
    fl_loop_bound bounds[FL_MOST_LOOP_BOUNDS];
} fl_while_params;

typedef struct fl_branch_params {
    fl_callee *branches[TFLITE_STABLEHLO_CASE_PARAMS_MAX_BRANCHES_COUNT + 1];  // Ended by NULL.
} fl_branch_params;

typedef struct fl_call_once_params {
    fl_callee *initializer;
} fl_call_once_params;

extern const fl_op fl_op_while;
extern const fl_op fl_op_if;
extern const fl_op fl_op_case;
extern const fl_op fl_op_call;
extern const fl_op fl_op_call_once;
extern const fl_op fl_op_nothing;
extern const fl_op fl_op_timestamp;

// The optimiser's own. Their function is the axis of the weights that the rows run along.
extern const fl_op fl_op_window_around;
extern const fl_op fl_op_pick_from_window;

// If that subgraph is an initialiser which has run, it will run once more.
void fl_call_once_forget(const fl_resources *resources, int graph_index);

// Holds one side of a subgraph, `role` being for example "the body's inputs", to the number and
// types of the node's tensors.
fl_status fl_check_callee_types(fl_error *error, const char *role, fl_tensor *const *callee,
                                int callee_count, fl_tensor *const *node, int node_count);

// Describes `argument` to a subgraph that is about to be prepared.
void fl_declare_argument(fl_tensor *input, const fl_tensor *argument);

fl_status fl_read_condition(fl_error *error, const fl_tensor *condition, bool *holds);

#endif
