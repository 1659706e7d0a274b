// Samples of distributions that have a parameter, which repeats along the first axes of the result.

#include "engines/elements.h"
#include "ops/random/streams.h"

// The parameter is the last input. Between them may be two seeds, or a key, a counter and an
// algorithm.
enum { SHAPE, SOURCE, WITH_SEEDS = 3, WITH_KEY = 5 };

static const fl_tensor *parameters_of(const fl_call *call) {
    return call->inputs[call->input_count - 1];
}

static bool is_stateful(const fl_call *call) {
    return call->op->flags & FL_OP_STATEFUL;
}

static fl_status parametric_shape(fl_call *call) {
    const fl_shape *parameters = &parameters_of(call)->shape;
    fl_tensor *output = call->outputs[0];
    if (call->function == FL_DRAW_GAMMA && !fl_type_in(output->type, FL_TYPES_FLOAT)) {
        return FL_FAIL(call->error, "it cannot draw samples of type %s",
                       fl_type_name(output->type));
    }
    FL_TRY(call->input_count == WITH_SEEDS ? fl_check_seeds(call->error, call->inputs[SOURCE])
                                           : FL_OK);
    FL_TRY(call->input_count == WITH_KEY ? fl_check_key(call->error, call->inputs + SOURCE)
                                         : FL_OK);
    fl_shape *shape = &output->shape;
    FL_TRY(fl_tensor_as_shape(call->error, call->inputs[SHAPE], shape));
    for (int axis = 0; is_stateful(call) && axis < parameters->rank; axis++) {
        FL_TRY(fl_shape_append(call->error, shape, parameters->dims[axis]));
    }
    const int leading = shape->rank - parameters->rank;
    if (leading < 0 || memcmp(shape->dims + leading, parameters->dims,
                              (size_t)parameters->rank * sizeof(int32_t)) != 0) {
        return FL_FAIL(call->error, "shape %s must end with that of the parameters, %s",
                       fl_shape_text(shape).text, fl_shape_text(parameters).text);
    }
    return FL_OK;
}

typedef struct draw_job {
    const fl_call *call;
    fl_philox stream;
} draw_job;

// Each sample has a stretch of the stream, and those of one parameter follow one another.
static void draw_samples(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const draw_job *job = context;
    const fl_tensor *parameters = parameters_of(job->call);
    const fl_tensor *output = job->call->outputs[0];
    const size_t width = fl_tensor_count(parameters);
    const size_t repeats = fl_tensor_count(output) / width;
    for (size_t i = begin; i < end; i++) {
        const double parameter = fl_real_at(parameters, i % width);
        fl_philox stream = job->stream;
        fl_philox_skip(&stream, (uint64_t)(i % width * repeats + i / width) * FL_BLOCKS_PER_SAMPLE);
        fl_set_real(output, i,
                    job->call->function == FL_DRAW_GAMMA ? fl_draw_gamma(stream, parameter)
                                                         : fl_draw_poisson(stream, parameter));
    }
}

static fl_status parametric_run(fl_call *call) {
    enum { CYCLES = 200 };
    const size_t count = fl_tensor_count(call->outputs[0]);
    draw_job job = {call};
    if (is_stateful(call)) {
        job.stream = fl_stream_take(call, (uint64_t)count * FL_BLOCKS_PER_SAMPLE);
    } else if (call->input_count == WITH_SEEDS) {
        job.stream = fl_stream_from_seeds(call->inputs[SOURCE]);
    } else {
        FL_TRY(fl_stream_from_key(call->error, call->inputs + SOURCE, &job.stream));
    }
    if (count > 0) {
        fl_parallel(call->env, count, fl_grain(CYCLES), draw_samples, &job);
    }
    return FL_OK;
}

enum { NUMBERS = FL_TYPES_FLOAT | FL_TYPES_INDEX };

static const fl_operand samples[] = {{"samples", NUMBERS}, {0}};

const fl_op fl_op_parametric = {
    .inputs = FL_OPERANDS({"shape", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"parameters", NUMBERS}),
    .outputs = samples,
    .flags = FL_OP_STATEFUL,
    .params_size = sizeof(fl_random_params),
    .state_size = sizeof(fl_stream_state),
    .shape = parametric_shape,
    .plan = fl_stream_plan,
    .run = parametric_run,
};

const fl_op fl_op_parametric_from_seeds = {
    .inputs = FL_OPERANDS({"shape", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"seed", FL_TYPES_INDEX}, {"parameters", NUMBERS}),
    .outputs = samples,
    .shape = parametric_shape,
    .run = parametric_run,
};

const fl_op fl_op_parametric_from_key = {
    .inputs = FL_OPERANDS({"shape", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"key", FL_TYPE(UInt64), 0, FL_RANK(1)},
                          {"counter", FL_TYPE(UInt64), 0, FL_RANK(1)},
                          {"alg", FL_TYPE(Int32), 0, FL_RANK(0)}, {"parameters", NUMBERS}),
    .outputs = samples,
    .shape = parametric_shape,
    .run = parametric_run,
};
