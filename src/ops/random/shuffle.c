// Putting the rows of a tensor in a random order, by Fisher and Yates.

#include "engines/elements.h"
#include "graph/cells.h"
#include "ops/random/streams.h"

static fl_status shuffle_run(fl_call *call) {
    const fl_tensor *input = call->inputs[0];
    if (fl_tensor_count(input) <= 1 || input->shape.dims[0] == 1) {
        return fl_call_forward(call, 0, input);
    }
    const size_t rows = (size_t)input->shape.dims[0];
    size_t *picks = fl_zeroed_scratch(call->env, rows, sizeof *picks);
    if (!picks) {
        return FL_NO_MEMORY;
    }
    for (size_t i = 0; i < rows; i++) {
        picks[i] = i;
    }
    fl_words words = {fl_stream_take(call, fl_divide_up(rows - 1, FL_PHILOX_WORDS))};
    for (size_t i = 0; i + 1 < rows; i++) {
        const size_t other = i + fl_next_word(&words) % (rows - i);
        const size_t pick = picks[other];
        picks[other] = picks[i];
        picks[i] = pick;
    }
    return fl_call_pick(call, 0, &input->shape, input, picks, fl_tensor_count(input) / rows);
}

const fl_op fl_op_shuffle = {
    .inputs = FL_OPERANDS({"value", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .flags = FL_OP_STATEFUL | FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_random_params),
    .state_size = sizeof(fl_stream_state),
    .shape = fl_shape_like_input,
    .plan = fl_stream_plan,
    .run = shuffle_run,
};
