// Drawing classes by their logits.

#include <float.h>
#include <math.h>

#include "engines/convert.h"
#include "ops/random/streams.h"

enum { LOGITS, SAMPLE_COUNT, SEEDS };
enum { CYCLES_PER_CLASS = 20, CYCLES_PER_SAMPLE = 60 };

typedef struct multinomial_job {
    const fl_call *call;
    fl_philox stream;
    size_t classes;
    size_t samples;
} multinomial_job;

static fl_status multinomial_shape(fl_call *call) {
    const fl_shape *logits = &call->inputs[LOGITS]->shape;
    const int32_t samples = *(const int32_t *)call->inputs[SAMPLE_COUNT]->data;
    if (logits->dims[1] == 0) {
        return FL_FAIL(call->error, "there are no classes to draw from");
    }
    if (samples < 0) {
        return FL_FAIL(call->error, "num_samples is %d, but must not be negative", samples);
    }
    call->outputs[0]->shape = (fl_shape){2, {logits->dims[0], samples}};
    return call->input_count > SEEDS ? fl_check_seeds(call->error, call->inputs[SEEDS]) : FL_OK;
}

static fl_status reserve_totals(fl_call *call) {
    const size_t classes = (size_t)call->inputs[LOGITS]->shape.dims[1];
    const size_t threads = (size_t)fl_threads_count(call->env->threads);
    const size_t rows = call->outputs[0]->bytes > 0 ? threads : 0;
    return fl_env_reserve_scratch(call->env, fl_size_mul(classes, rows * sizeof(double)));
}

static fl_status stateful_plan(fl_call *call) {
    FL_TRY(reserve_totals(call));
    return fl_stream_plan(call);
}

// Turns logits into the running totals of their weights. One that is not finite weighs nothing.
static void accumulate_weights(double *row, size_t classes) {
    double most = -DBL_MAX;
    for (size_t i = 0; i < classes; i++) {
        most = isfinite(row[i]) && row[i] > most ? row[i] : most;
    }
    double total = 0;
    for (size_t i = 0; i < classes; i++) {
        total += isfinite(row[i]) ? exp(row[i] - most) : 0;
        row[i] = total;
    }
}

// The first total above `target`. As in TensorFlow, that is `classes` if no class has any weight.
static size_t find_class(const double *totals, size_t classes, double target) {
    size_t low = 0;
    for (size_t high = classes; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (totals[middle] > target) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

// All the rows share one run of the stream, in which a block makes two samples.
static void draw_rows(void *context, size_t begin, size_t end, int thread) {
    const multinomial_job *job = context;
    const fl_tensor *logits = job->call->inputs[LOGITS];
    const fl_tensor *output = job->call->outputs[0];
    const size_t row_bytes = job->classes * fl_type_size(logits->type);
    double *totals = (double *)job->call->env->scratch + (size_t)thread * job->classes;
    uint32_t words[FL_PHILOX_WORDS];
    for (size_t row = begin; row < end; row++) {
        fl_widen(logits->type, totals, (const char *)logits->data + row * row_bytes, job->classes);
        accumulate_weights(totals, job->classes);
        const size_t first = row * job->samples;
        fl_philox stream = job->stream;
        fl_philox_skip(&stream, first / 2);
        for (size_t at = first; at < first + job->samples; at++) {
            if (at == first || at % 2 == 0) {
                fl_philox_draw(&stream, words, 1);
            }
            const double target = fl_uniform_double(&words[at % 2 * 2]) * totals[job->classes - 1];
            const size_t drawn = find_class(totals, job->classes, target);
            if (output->type == kTfLiteInt32) {
                ((int32_t *)output->data)[at] = (int32_t)drawn;
            } else {
                ((int64_t *)output->data)[at] = (int64_t)drawn;
            }
        }
    }
}

static fl_status multinomial_run(fl_call *call) {
    const fl_tensor *output = call->outputs[0];
    if (output->bytes == 0) {
        return FL_OK;
    }
    const size_t rows = (size_t)output->shape.dims[0];
    multinomial_job job = {
        .call = call,
        .classes = (size_t)call->inputs[LOGITS]->shape.dims[1],
        .samples = (size_t)output->shape.dims[1],
    };
    const uint64_t words = (uint64_t)rows * fl_round_up(job.samples, FL_PHILOX_WORDS) * 2;
    job.stream = call->input_count > SEEDS ? fl_stream_from_seeds(call->inputs[SEEDS])
                                           : fl_stream_take(call, words * FL_BLOCKS_PER_SAMPLE);
    const size_t cycles = job.classes * CYCLES_PER_CLASS + job.samples * CYCLES_PER_SAMPLE;
    fl_parallel(call->env, rows, fl_grain(cycles), draw_rows, &job);
    return FL_OK;
}

const fl_op fl_op_multinomial = {
    .inputs = FL_OPERANDS({"logits", FL_TYPES_FLOAT, 0, FL_RANK(2)},
                          {"num_samples", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"classes", FL_TYPES_INDEX}),
    .flags = FL_OP_STATEFUL,
    .params_size = sizeof(fl_random_params),
    .state_size = sizeof(fl_stream_state),
    .shape = multinomial_shape,
    .plan = stateful_plan,
    .run = multinomial_run,
};

const fl_op fl_op_multinomial_from_seeds = {
    .inputs = FL_OPERANDS({"logits", FL_TYPES_FLOAT, 0, FL_RANK(2)},
                          {"num_samples", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(0)},
                          {"seed", FL_TYPES_INDEX}),
    .outputs = FL_OPERANDS({"classes", FL_TYPES_INDEX}),
    .shape = multinomial_shape,
    .plan = reserve_totals,
    .run = multinomial_run,
};
