// LSTMs and RNNs, of one step or a sequence, in one direction or both. They differ only in where
// they list the operands of a layer.

#include "ops/recurrent/recurrent.h"

enum { INPUT, FORWARD = 0, BACKWARD, DIRECTIONS };

// Where each group of a direction's operands starts, or 0 if the op has no such group.
typedef struct places {
    int weights;
    int states;
    int norms;
    int aux_weights;
} places;

typedef struct spelling {
    const fl_op *op;
    bool is_lstm;
    int directions;
    places places[DIRECTIONS];
    int aux_input;
    int intermediates;
} spelling;

static const spelling spellings[] = {
    {&fl_op_lstm, true, 1, {{1, 18, .norms = 20}}, .intermediates = 24},
    {&fl_op_bidirectional_lstm, true, 2, {{1, 35, 0, 40}, {18, 37, 0, 44}}, .aux_input = 39},
    {&fl_op_rnn, false, 1, {{1, 4}}},
    {&fl_op_bidirectional_rnn, false, 2, {{1, 4, 0, 10}, {5, 8, 0, 11}}, .aux_input = 9},
};

typedef struct layers_state {
    fl_recurrence_operands operands[DIRECTIONS];
    fl_recurrence layers[DIRECTIONS];
} layers_state;

static const spelling *spelling_of(const fl_call *call) {
    const spelling *found = spellings;
    while (found->op != call->op) {
        found++;
    }
    return found;
}

// Takes an operand for each of the op's gates, from `place` on, and returns the place after them.
static int take_gates(const fl_call *call, int place, const fl_tensor *gates[FL_GATE_COUNT]) {
    const bool is_lstm = spelling_of(call)->is_lstm;
    for (int gate = 0; place > 0 && gate < FL_GATE_COUNT; gate++) {
        if (is_lstm || gate == FL_CELL_GATE) {
            gates[gate] = call->inputs[place++];
        }
    }
    return place;
}

static void take_weights(const fl_call *call, const places *at, fl_recurrence_operands *layer) {
    const bool is_lstm = spelling_of(call)->is_lstm;
    int place = take_gates(call, at->weights, layer->input_weights);
    place = take_gates(call, place, layer->recurrent_weights);
    for (int gate = 0; is_lstm && gate < FL_GATE_COUNT; gate++) {
        layer->peepholes[gate] = gate == FL_CELL_GATE ? NULL : call->inputs[place++];
    }
    place = take_gates(call, place, layer->biases);
    if (is_lstm) {
        layer->projection = call->inputs[place];
        layer->projection_bias = call->inputs[place + 1];
    }
    take_gates(call, at->norms, layer->norms);
    take_gates(call, at->aux_weights, layer->aux_weights);
}

// Without weights of its own, the auxiliary input is that of the backward direction.
static fl_status take_aux_input(const fl_call *call, const fl_tensor *aux,
                                fl_recurrence_operands *layer) {
    if (aux) {
        fl_shape shape = layer->input->shape;
        shape.dims[2] = aux->shape.dims[2];
        FL_TRY(fl_expect_shape(call->error, aux, &shape));
    }
    if (layer->aux_weights[FL_CELL_GATE]) {
        layer->aux_input = aux;
    } else if (aux && layer->backward) {
        layer->input = aux;
    }
    return FL_OK;
}

static fl_status take_operands(const fl_call *call, int direction, fl_recurrence_operands *layer) {
    const spelling *op = spelling_of(call);
    const places *at = &op->places[direction];
    *layer = (fl_recurrence_operands){
        .input = call->inputs[INPUT],
        .output_state = call->inputs[at->states],
        .cell_state = op->is_lstm ? call->inputs[at->states + 1] : NULL,
        .intermediates = call->inputs + op->intermediates,
        .intermediate_count = op->intermediates ? call->input_count - op->intermediates : 0,
        .output = call->outputs[call->output_count > 1 ? direction : 0],
        .backward = direction == BACKWARD,
    };
    FL_TRY(fl_expect_variable(call, at->states));
    FL_TRY(fl_expect_variable(call, at->states + op->is_lstm));
    take_weights(call, at, layer);
    return take_aux_input(call, op->aux_input ? call->inputs[op->aux_input] : NULL, layer);
}

static fl_status layers_shape(fl_call *call) {
    const fl_recurrent_params *params = call->params;
    const fl_shape *input = &call->inputs[INPUT]->shape;
    const int directions = spelling_of(call)->directions;
    const int outputs = params->merges_outputs ? 1 : directions;
    if (input->rank != call->function) {
        return FL_FAIL(call->error, "the input has rank %d, but needs rank %d", input->rank,
                       call->function);
    }
    if (call->output_count != outputs) {
        return FL_FAIL(call->error, "it has %d outputs, but its options call for %d",
                       call->output_count, outputs);
    }
    size_t width = 0;
    for (int direction = 0; direction < directions; direction++) {
        fl_recurrence_operands operands;
        fl_recurrence_sizes sizes;
        FL_TRY(take_operands(call, direction, &operands));
        FL_TRY(fl_recurrence_measure(call->error, &params->layer, &operands, &sizes));
        width = sizes.outputs + (params->merges_outputs ? width : 0);
        fl_shape *output = &call->outputs[params->merges_outputs ? 0 : direction]->shape;
        *output = *input;
        FL_TRY(fl_shape_set(call->error, output, input->rank - 1, (int64_t)width));
    }
    return FL_OK;
}

static fl_status layers_plan(fl_call *call) {
    const fl_recurrent_params *params = call->params;
    layers_state *state = call->state;
    for (int direction = 0; direction < spelling_of(call)->directions; direction++) {
        fl_recurrence_operands *operands = &state->operands[direction];
        FL_TRY(take_operands(call, direction, operands));
        if (direction == BACKWARD && params->merges_outputs) {
            operands->output_offset = state->layers[FORWARD].sizes.outputs;
        }
        FL_TRY(fl_recurrence_plan(call->env, &state->layers[direction], &params->layer, operands));
    }
    return FL_OK;
}

static fl_status layers_run(fl_call *call) {
    layers_state *state = call->state;
    for (int direction = 0; direction < spelling_of(call)->directions; direction++) {
        FL_TRY(
            fl_recurrence_run(call->env, &state->layers[direction], &state->operands[direction]));
    }
    return FL_OK;
}

static void layers_release(fl_call *call) {
    layers_state *state = call->state;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        fl_recurrence_release(call->env, &state->layers[direction]);
    }
}

// The engine checks how the types and the shapes fit together.
enum { FLOAT = FL_TYPE(Float32), VALUES = FLOAT | FL_TYPE(Int8), ANY = FL_TYPES_ANY };

// clang-format off
#define GATES(side, part, flags, ranks)                     \
    {side "input_gate_" part, ANY, FL_OPTIONAL, (ranks)},   \
    {side "forget_gate_" part, ANY, (flags), (ranks)},      \
    {side "cell_gate_" part, ANY, (flags), (ranks)},        \
    {side "output_gate_" part, ANY, (flags), (ranks)}

#define LSTM_WEIGHTS(side)                                        \
    GATES(side, "weights", 0, FL_RANK(2)),                        \
    GATES(side, "recurrent_weights", 0, FL_RANK(1) | FL_RANK(2)), \
    {side "input_gate_peephole", ANY, FL_OPTIONAL},               \
    {side "forget_gate_peephole", ANY, FL_OPTIONAL},              \
    {side "output_gate_peephole", ANY, FL_OPTIONAL},              \
    GATES(side, "bias", 0, 0),                                    \
    {side "projection_weights", ANY, FL_OPTIONAL},                \
    {side "projection_bias", ANY, FL_OPTIONAL}

#define RNN_OPERANDS(side)                          \
    {side "weights", ANY, 0, FL_RANK(2)},           \
    {side "recurrent_weights", ANY, 0, FL_RANK(2)}, \
    {side "bias", ANY},                             \
    {side "state", ANY}

#define LAYERS_OP                               \
    .flags = FL_OP_STATEFUL,                    \
    .params_size = sizeof(fl_recurrent_params), \
    .state_size = sizeof(layers_state),         \
    .shape = layers_shape,                      \
    .plan = layers_plan,                        \
    .run = layers_run,                          \
    .release = layers_release
// clang-format on

const fl_op fl_op_lstm = {
    .inputs = FL_OPERANDS({"input", VALUES, FL_SAME_TYPE}, LSTM_WEIGHTS(""), {"output_state", ANY},
                          {"cell_state", ANY}, GATES("", "norm", FL_OPTIONAL, 0),
                          {"intermediates", ANY, FL_VARIADIC | FL_SHAPE_ONLY}),
    .outputs = FL_OPERANDS({"output", VALUES, FL_SAME_TYPE}),
    LAYERS_OP,
};

const fl_op fl_op_bidirectional_lstm = {
    .inputs = FL_OPERANDS({"input", FLOAT}, LSTM_WEIGHTS("forward_"), LSTM_WEIGHTS("backward_"),
                          {"forward_output_state", ANY}, {"forward_cell_state", ANY},
                          {"backward_output_state", ANY}, {"backward_cell_state", ANY},
                          {"aux_input", FLOAT, FL_OPTIONAL, FL_RANK(3)},
                          GATES("forward_", "aux_weights", FL_OPTIONAL, 0),
                          GATES("backward_", "aux_weights", FL_OPTIONAL, 0)),
    .outputs = FL_OPERANDS({"outputs", FLOAT, FL_VARIADIC}),
    LAYERS_OP,
};

const fl_op fl_op_rnn = {
    .inputs = FL_OPERANDS({"input", FLOAT}, RNN_OPERANDS("")),
    .outputs = FL_OPERANDS({"output", FLOAT}),
    LAYERS_OP,
};

const fl_op fl_op_bidirectional_rnn = {
    .inputs = FL_OPERANDS({"input", FLOAT}, RNN_OPERANDS("forward_"), RNN_OPERANDS("backward_"),
                          {"aux_input", FLOAT, FL_OPTIONAL, FL_RANK(3)},
                          {"forward_aux_weights", ANY, FL_OPTIONAL},
                          {"backward_aux_weights", ANY, FL_OPTIONAL}),
    .outputs = FL_OPERANDS({"outputs", FLOAT, FL_VARIADIC}),
    LAYERS_OP,
};
