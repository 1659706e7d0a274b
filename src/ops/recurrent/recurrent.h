// TFLite's fused recurrent ops. They keep their state in variable tensors.

#ifndef FL_OPS_RECURRENT_RECURRENT_H
#define FL_OPS_RECURRENT_RECURRENT_H

#include "engines/recurrent/layer.h"
#include "graph/op.h"

typedef struct fl_recurrent_params {
    fl_recurrence_options layer;
    bool merges_outputs;
    int32_t rank;        // Of an SVDF.
    uint64_t variables;  // A bit for each input that may be written.
} fl_recurrent_params;

static inline bool fl_input_is_variable(const fl_call *call, int input) {
    return (((const fl_recurrent_params *)call->params)->variables >> input) & 1;
}

static inline fl_status fl_expect_variable(const fl_call *call, int input) {
    if (!fl_input_is_variable(call, input)) {
        return FL_FAIL(call->error, "state '%s' must be a variable tensor",
                       call->inputs[input]->name);
    }
    return FL_OK;
}

// The function of these four is the rank of their input.
extern const fl_op fl_op_lstm;
extern const fl_op fl_op_bidirectional_lstm;
extern const fl_op fl_op_rnn;
extern const fl_op fl_op_bidirectional_rnn;

extern const fl_op fl_op_basic_lstm;
extern const fl_op fl_op_svdf;

#endif
