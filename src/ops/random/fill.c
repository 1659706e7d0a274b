// Tensors of independent samples.

#include <inttypes.h>

#include "ops/random/streams.h"

// The two bounds, which only FL_RANDOM_BOUNDED has, are the last inputs.
enum { SHAPE, SOURCE };

enum { BITS = FL_TYPES_INDEX | FL_TYPE(UInt32) | FL_TYPE(UInt64), SAMPLES = FL_TYPES_FLOAT | BITS };

static fl_types sample_types(fl_distribution distribution) {
    if (distribution == FL_RANDOM_BOUNDED) {
        return FL_TYPES_INDEX;
    }
    return distribution == FL_RANDOM_BITS ? BITS : FL_TYPES_FLOAT;
}

static fl_status fill_shape(fl_call *call) {
    fl_tensor *output = call->outputs[0];
    if (!fl_type_in(output->type, sample_types((fl_distribution)call->function))) {
        return FL_FAIL(call->error, "it cannot draw samples of type %s",
                       fl_type_name(output->type));
    }
    fl_tensor *const *bounds = call->inputs + call->input_count - 2;
    if (call->function == FL_RANDOM_BOUNDED && !(bounds[0] && bounds[1])) {
        return FL_FAIL(call->error, "it lacks `minval` or `maxval`");
    }
    return fl_tensor_as_shape(call->error, call->inputs[SHAPE], &output->shape);
}

// Bounds that leave no room pass where no sample is wanted.
static fl_status describe(const fl_call *call, fl_sampler *sampler) {
    *sampler = (fl_sampler){.distribution = (fl_distribution)call->function};
    if (sampler->distribution != FL_RANDOM_BOUNDED || call->outputs[0]->bytes == 0) {
        return FL_OK;
    }
    sampler->low = fl_tensor_int(call->inputs[call->input_count - 2], 0);
    sampler->high = fl_tensor_int(call->inputs[call->input_count - 1], 0);
    if (sampler->low >= sampler->high) {
        return FL_FAIL(call->error, "minval is %" PRId64 ", but must be below maxval, %" PRId64,
                       sampler->low, sampler->high);
    }
    return FL_OK;
}

static fl_status stateful_run(fl_call *call) {
    const fl_random_params *params = call->params;
    const fl_tensor *output = call->outputs[0];
    const size_t count = fl_tensor_count(output);
    const size_t used = fl_divide_up(count, fl_samples_per_block(output->type));
    fl_sampler sampler;
    FL_TRY(describe(call, &sampler));
    sampler.stream =
        fl_stream_take(call, params->is_builtin ? used : (uint64_t)count * FL_BLOCKS_PER_SAMPLE);
    fl_random_fill(call->env, &sampler, output);
    return FL_OK;
}

static fl_status from_seeds_shape(fl_call *call) {
    FL_TRY(fl_check_seeds(call->error, call->inputs[SOURCE]));
    return fill_shape(call);
}

static fl_status from_seeds_run(fl_call *call) {
    fl_sampler sampler;
    FL_TRY(describe(call, &sampler));
    sampler.stream = fl_stream_from_seeds(call->inputs[SOURCE]);
    fl_random_fill(call->env, &sampler, call->outputs[0]);
    return FL_OK;
}

static fl_status from_key_shape(fl_call *call) {
    FL_TRY(fl_check_key(call->error, call->inputs + SOURCE));
    return fill_shape(call);
}

static fl_status from_key_run(fl_call *call) {
    fl_sampler sampler;
    FL_TRY(describe(call, &sampler));
    FL_TRY(fl_stream_from_key(call->error, call->inputs + SOURCE, &sampler.stream));
    fl_random_fill(call->env, &sampler, call->outputs[0]);
    return FL_OK;
}

const fl_op fl_op_random = {
    .inputs = FL_OPERANDS({"shape", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"minval", FL_TYPES_INDEX, FL_OPTIONAL | FL_SAME_TYPE, FL_RANK(0)},
                          {"maxval", FL_TYPES_INDEX, FL_OPTIONAL | FL_SAME_TYPE, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"samples", SAMPLES, FL_SAME_TYPE}),
    .flags = FL_OP_STATEFUL,
    .params_size = sizeof(fl_random_params),
    .state_size = sizeof(fl_stream_state),
    .shape = fill_shape,
    .plan = fl_stream_plan,
    .run = stateful_run,
};

const fl_op fl_op_random_from_seeds = {
    .inputs = FL_OPERANDS({"shape", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"seed", FL_TYPES_INDEX},
                          {"minval", FL_TYPES_INDEX, FL_OPTIONAL | FL_SAME_TYPE, FL_RANK(0)},
                          {"maxval", FL_TYPES_INDEX, FL_OPTIONAL | FL_SAME_TYPE, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"samples", SAMPLES, FL_SAME_TYPE}),
    .shape = from_seeds_shape,
    .run = from_seeds_run,
};

const fl_op fl_op_random_from_key = {
    .inputs = FL_OPERANDS({"shape", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"key", FL_TYPE(UInt64), 0, FL_RANK(1)},
                          {"counter", FL_TYPE(UInt64), 0, FL_RANK(1)},
                          {"alg", FL_TYPE(Int32), 0, FL_RANK(0)},
                          {"minval", FL_TYPES_INDEX, FL_OPTIONAL | FL_SAME_TYPE, FL_RANK(0)},
                          {"maxval", FL_TYPES_INDEX, FL_OPTIONAL | FL_SAME_TYPE, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"samples", SAMPLES, FL_SAME_TYPE}),
    .shape = from_key_shape,
    .run = from_key_run,
};
