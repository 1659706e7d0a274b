// Each of the best paths is given as a sparse tensor of [batch item, position]. The outputs are the
// indices of all of them, then their values, then their dense shapes, and last the scores.

#include "engines/convert.h"
#include "ops/ctc/beam.h"
#include "ops/ctc/ctc.h"

enum { LOGITS, LENGTHS };
enum { INDICES, VALUES, DENSE_SHAPE, PARTS };
enum { TIME_AXIS, BATCH_AXIS, CLASS_AXIS };

static size_t size_along(const fl_call *call, int axis) {
    return (size_t)call->inputs[LOGITS]->shape.dims[axis];
}

static int output_of(const fl_call *call, int part, int path) {
    return part * ((const fl_ctc_params *)call->params)->path_count + path;
}

static int64_t blank_of(const fl_call *call) {
    const int64_t blank = ((const fl_ctc_params *)call->params)->blank;
    return blank < 0 ? blank + (int64_t)size_along(call, CLASS_AXIS) : blank;
}

static fl_status check_outputs(const fl_call *call) {
    const fl_ctc_params *params = call->params;
    if (call->output_count != (int64_t)PARTS * params->path_count + 1) {
        return FL_FAIL(call->error, "it has %d outputs for %d paths", call->output_count,
                       params->path_count);
    }
    for (int i = 0; i < call->output_count; i++) {
        const TfLiteType type =
            i + 1 < call->output_count ? kTfLiteInt64 : call->inputs[LOGITS]->type;
        if (call->outputs[i]->type != type) {
            return FL_FAIL(call->error, "output '%s' must be %s", call->outputs[i]->name,
                           fl_type_name(type));
        }
    }
    return FL_OK;
}

static fl_status decode_shape(fl_call *call) {
    const fl_ctc_params *params = call->params;
    const int32_t batch = call->inputs[LOGITS]->shape.dims[BATCH_AXIS];
    FL_TRY(check_outputs(call));
    if (fl_tensor_count(call->inputs[LOGITS]) == 0) {
        return FL_FAIL(call->error, "the logits are empty");
    }
    if (call->inputs[LENGTHS]->shape.dims[0] != batch) {
        return FL_FAIL(call->error, "it has %d lengths for %d batch items",
                       call->inputs[LENGTHS]->shape.dims[0], batch);
    }
    if ((uint64_t)blank_of(call) >= size_along(call, CLASS_AXIS)) {
        return FL_FAIL(call->error, "the blank index %d is out of range for %zu classes",
                       params->blank, size_along(call, CLASS_AXIS));
    }
    if (params->path_count > params->beam_width) {
        return FL_FAIL(call->error, "a beam of width %d cannot give %d paths", params->beam_width,
                       params->path_count);
    }
    for (int path = 0; path < params->path_count; path++) {
        call->outputs[output_of(call, DENSE_SHAPE, path)]->shape = (fl_shape){1, {2}};
    }
    call->outputs[call->output_count - 1]->shape = (fl_shape){2, {batch, params->path_count}};
    return FL_OK;
}

// The scratch holds the logits of one step as doubles, and then each path of each batch item: its
// length, and room for a label from every step.
static int32_t *path_of(const fl_call *call, size_t item, int path) {
    int32_t *paths = (int32_t *)((double *)call->env->scratch + size_along(call, CLASS_AXIS));
    const size_t index = (size_t)path * size_along(call, BATCH_AXIS) + item;
    return paths + index * (size_along(call, TIME_AXIS) + 1);
}

static fl_status decode_plan(fl_call *call) {
    const size_t paths = fl_size_mul(size_along(call, BATCH_AXIS),
                                     (size_t)((const fl_ctc_params *)call->params)->path_count);
    const size_t labels = fl_size_mul(paths, size_along(call, TIME_AXIS) + 1);
    return fl_env_reserve_scratch(call->env,
                                  fl_size_add(fl_size_mul(labels, sizeof(int32_t)),
                                              size_along(call, CLASS_AXIS) * sizeof(double)));
}

static const double *read_logits(const fl_call *call, size_t step, size_t item) {
    const fl_tensor *logits = call->inputs[LOGITS];
    const size_t classes = size_along(call, CLASS_AXIS);
    const size_t first = (step * size_along(call, BATCH_AXIS) + item) * classes;
    fl_widen(logits->type, call->env->scratch,
             (const char *)logits->data + first * fl_type_size(logits->type), classes);
    return call->env->scratch;
}

static void set_score(const fl_call *call, size_t item, int path, double score) {
    const fl_tensor *scores = call->outputs[call->output_count - 1];
    const size_t at = item * (size_t)scores->shape.dims[1] + (size_t)path;
    fl_narrow(scores->type, (char *)scores->data + at * fl_type_size(scores->type), &score, 1);
}

// Its score is the negated sum of the logits that it picks.
static void search_greedily(const fl_call *call, size_t item, size_t steps) {
    const fl_ctc_params *params = call->params;
    const size_t classes = size_along(call, CLASS_AXIS);
    int32_t *path = path_of(call, item, 0);
    double score = 0;
    int32_t last = -1;
    path[0] = 0;
    for (size_t step = 0; step < steps; step++) {
        const double *logits = read_logits(call, step, item);
        double most = logits[0];
        int32_t best = 0;
        for (size_t i = 1; i < classes; i++) {
            if (logits[i] > most) {
                most = logits[i];
                best = (int32_t)i;
            }
        }
        if (best != blank_of(call) && !(params->merges_repeats && best == last)) {
            path[++path[0]] = best;
        }
        score -= most;
        last = best;
    }
    set_score(call, item, 0, score);
}

static fl_status search_beam(const fl_call *call, size_t item, size_t steps) {
    const fl_ctc_params *params = call->params;
    fl_beam *beam = call->state;
    beam->env = call->env;
    beam->width = (size_t)params->beam_width;
    beam->classes = size_along(call, CLASS_AXIS);
    beam->is_single = call->inputs[LOGITS]->type == kTfLiteFloat32;
    FL_TRY(fl_beam_start(beam));
    for (size_t step = 0; step < steps; step++) {
        FL_TRY(fl_beam_step(beam, read_logits(call, step, item)));
        FL_TRY(fl_env_poll(call->env));
    }
    if (beam->ranked_count < (size_t)params->path_count) {
        return FL_FAIL(call->error, "batch item %zu has only %zu paths, but %d are asked for", item,
                       beam->ranked_count, params->path_count);
    }
    for (int rank = 0; rank < params->path_count; rank++) {
        int32_t *path = path_of(call, item, rank);
        double score;
        path[0] =
            (int32_t)fl_beam_path(beam, (size_t)rank, params->merges_repeats, path + 1, &score);
        set_score(call, item, rank, score);
    }
    return FL_OK;
}

static fl_status provide_path(fl_call *call, int rank) {
    const size_t batch = size_along(call, BATCH_AXIS);
    int64_t total = 0;
    int64_t longest = 0;
    for (size_t item = 0; item < batch; item++) {
        total += *path_of(call, item, rank);
        longest = fl_max_int(longest, *path_of(call, item, rank));
    }
    fl_shape shapes[PARTS] = {{2, {0, 2}}, {1, {0}}, {1, {2}}};
    int64_t *parts[PARTS];
    FL_TRY(fl_shape_set(call->error, &shapes[INDICES], 0, total));
    FL_TRY(fl_shape_set(call->error, &shapes[VALUES], 0, total));
    for (int part = 0; part < PARTS; part++) {
        FL_TRY(fl_call_allocate(call, output_of(call, part, rank), &shapes[part]));
        parts[part] = call->outputs[output_of(call, part, rank)]->data;
    }
    for (size_t item = 0; item < batch; item++) {
        const int32_t *path = path_of(call, item, rank);
        for (int32_t position = 0; position < path[0]; position++) {
            *parts[INDICES]++ = (int64_t)item;
            *parts[INDICES]++ = position;
            *parts[VALUES]++ = path[position + 1];
        }
    }
    parts[DENSE_SHAPE][0] = (int64_t)batch;
    parts[DENSE_SHAPE][1] = longest;
    return FL_OK;
}

static fl_status decode_run(fl_call *call) {
    const int32_t path_count = ((const fl_ctc_params *)call->params)->path_count;
    const size_t batch = size_along(call, BATCH_AXIS);
    FL_TRY(fl_call_allocate(call, call->output_count - 1,
                            &(fl_shape){2, {(int32_t)batch, path_count}}));
    for (size_t item = 0; item < batch; item++) {
        const size_t steps = (size_t)fl_max_int(fl_tensor_int(call->inputs[LENGTHS], item), 0);
        if (steps > size_along(call, TIME_AXIS)) {
            return FL_FAIL(call->error, "batch item %zu has length %zu, but there are %zu steps",
                           item, steps, size_along(call, TIME_AXIS));
        }
        if (call->function == FL_CTC_GREEDY) {
            search_greedily(call, item, steps);
        } else {
            FL_TRY(search_beam(call, item, steps));
        }
    }
    for (int rank = 0; rank < path_count; rank++) {
        FL_TRY(provide_path(call, rank));
    }
    return FL_OK;
}

static void decode_release(fl_call *call) {
    fl_beam_release(call->state);
}

enum { SCORES = FL_TYPE(Float32) | FL_TYPE(Float64) };

const fl_op fl_op_ctc_decode = {
    .inputs = FL_OPERANDS({"inputs", SCORES, 0, FL_RANK(3)},
                          {"sequence_length", FL_TYPE(Int32), 0, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"decoded", FL_TYPE(Int64) | SCORES, FL_VARIADIC}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_ctc_params),
    .state_size = sizeof(fl_beam),
    .shape = decode_shape,
    .plan = decode_plan,
    .run = decode_run,
    .release = decode_release,
};
