#include "ops/random/streams.h"

enum { KEY, COUNTER, ALGORITHM };
enum { PHILOX = 1, ANY_ALGORITHM = 3 };

fl_status fl_stream_plan(fl_call *call) {
    const fl_random_params *params = call->params;
    fl_stream_state *state = call->state;
    if (!state->is_seeded || (params->is_builtin && state->preparations != call->preparations)) {
        FL_TRY(fl_philox_seed(call->error, &state->stream, (uint64_t)params->seed,
                              (uint64_t)params->seed2));
        state->is_seeded = true;
        state->preparations = call->preparations;
    }
    return FL_OK;
}

fl_philox fl_stream_take(fl_call *call, uint64_t blocks) {
    fl_stream_state *state = call->state;
    const fl_philox stream = state->stream;
    fl_philox_skip(&state->stream, blocks);
    return stream;
}

fl_status fl_check_seeds(fl_error *error, const fl_tensor *seeds) {
    if (!fl_shape_equal(&seeds->shape, &(fl_shape){1, {2}})) {
        return FL_FAIL(error, "the seed has shape %s, but must have shape [2]",
                       fl_shape_text(&seeds->shape).text);
    }
    return FL_OK;
}

fl_philox fl_stream_from_seeds(const fl_tensor *seeds) {
    return fl_philox_scramble((uint64_t)fl_tensor_int(seeds, 0), (uint64_t)fl_tensor_int(seeds, 1));
}

fl_status fl_check_key(fl_error *error, fl_tensor *const *operands) {
    const size_t key_length = fl_tensor_count(operands[KEY]);
    const size_t counter_length = fl_tensor_count(operands[COUNTER]);
    if (key_length != 1 || counter_length < 2) {
        return FL_FAIL(error, "the key and the counter have lengths %zu and %zu, but need 1 and 2",
                       key_length, counter_length);
    }
    return FL_OK;
}

fl_status fl_stream_from_key(fl_error *error, fl_tensor *const *operands, fl_philox *stream) {
    const int32_t algorithm = *(const int32_t *)operands[ALGORITHM]->data;
    if (algorithm != PHILOX && algorithm != ANY_ALGORITHM) {
        return FL_FAIL(error, "the algorithm is %d, but must be %d (Philox) or %d (any)", algorithm,
                       PHILOX, ANY_ALGORITHM);
    }
    memcpy(&stream->key, operands[KEY]->data, sizeof stream->key);
    memcpy(stream->counter, operands[COUNTER]->data, sizeof stream->counter);
    return FL_OK;
}

static fl_status key_shape(fl_call *call) {
    call->outputs[KEY]->shape = (fl_shape){1, {1}};
    call->outputs[COUNTER]->shape = (fl_shape){1, {2}};
    if (call->output_count > ALGORITHM) {
        call->outputs[ALGORITHM]->shape.rank = 0;
    }
    return fl_check_seeds(call->error, call->inputs[0]);
}

static fl_status algorithm_run(fl_call *call) {
    *(int32_t *)call->outputs[call->output_count - 1]->data = PHILOX;
    return FL_OK;
}

static fl_status key_run(fl_call *call) {
    const fl_philox stream = fl_stream_from_seeds(call->inputs[0]);
    memcpy(call->outputs[KEY]->data, &stream.key, sizeof stream.key);
    memcpy(call->outputs[COUNTER]->data, stream.counter, sizeof stream.counter);
    return call->output_count > ALGORITHM ? algorithm_run(call) : FL_OK;
}

const fl_op fl_op_random_key = {
    .inputs = FL_OPERANDS({"seed", FL_TYPES_INDEX}),
    .outputs = FL_OPERANDS({"key", FL_TYPE(UInt64)}, {"counter", FL_TYPE(UInt64)}),
    .shape = key_shape,
    .run = key_run,
};

const fl_op fl_op_random_algorithm = {
    .outputs = FL_OPERANDS({"alg", FL_TYPE(Int32)}),
    .shape = fl_shape_scalar,
    .run = algorithm_run,
};

const fl_op fl_op_random_key_and_algorithm = {
    .inputs = FL_OPERANDS({"seed", FL_TYPES_INDEX}),
    .outputs = FL_OPERANDS({"key", FL_TYPE(UInt64)}, {"counter", FL_TYPE(UInt64)},
                           {"alg", FL_TYPE(Int32)}),
    .shape = key_shape,
    .run = key_run,
};
