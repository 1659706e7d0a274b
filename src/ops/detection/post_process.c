// The last step of a single-shot detector: it decodes boxes against their anchors, and keeps the
// best that do not overlap.

#include "engines/elementwise/recode.h"
#include "engines/order/top.h"
#include "kernels/reduce/reduce.h"
#include "ops/detection/detection.h"

enum { ENCODINGS, SCORES, ANCHORS, INPUTS };
enum { CHOSEN_BOXES, CHOSEN_CLASSES, CHOSEN_SCORES, COUNT };

typedef struct post_process_state {
    fl_suppression problem;
    fl_recode_plan dequantizers[INPUTS];
    fl_fold_kernel *max;
} post_process_state;

// Where things are during a run. The scratch holds `top`, the corners, the best scores, any
// dequantised inputs, and then what the engine needs.
typedef struct post_process_job {
    const fl_call *call;
    const float *encodings;
    const float *anchors;
    const float *scores;  // From the first class that is not the background.
    fl_ranked *top;       // The best classes of one box.
    float *corners;
    float *best_scores;
} post_process_job;

static size_t row_length(const fl_call *call, int input) {
    return (size_t)call->inputs[input]->shape.dims[2];
}

static fl_status check_inputs(const fl_call *call) {
    const int32_t classes = ((const fl_post_process_params *)call->params)->classes;
    const int32_t *encodings = call->inputs[ENCODINGS]->shape.dims;
    const int32_t *scores = call->inputs[SCORES]->shape.dims;
    const int32_t *anchors = call->inputs[ANCHORS]->shape.dims;
    if (encodings[0] != 1 || scores[0] != 1) {
        return FL_FAIL(call->error, "the batch must be one image");
    }
    if (encodings[2] < FL_BOX_SIZE || anchors[1] != FL_BOX_SIZE) {
        return FL_FAIL(call->error,
                       "an encoding has %d values and an anchor %d, but a box needs %d",
                       encodings[2], anchors[1], FL_BOX_SIZE);
    }
    if (scores[1] != encodings[1] || anchors[0] < encodings[1]) {
        return FL_FAIL(call->error, "there are %d rows of scores and %d anchors for %d boxes",
                       scores[1], anchors[0], encodings[1]);
    }
    if (scores[2] != classes && scores[2] - 1 != classes) {
        return FL_FAIL(call->error, "%d scores do not fit %d classes, with or without a background",
                       scores[2], classes);
    }
    return FL_OK;
}

static fl_status post_process_shape(fl_call *call) {
    const fl_post_process_params *params = call->params;
    FL_TRY(check_inputs(call));
    fl_shape shape = {1, {1}};
    call->outputs[COUNT]->shape = shape;
    FL_TRY(fl_shape_append(call->error, &shape, (int64_t)params->most * params->classes_per_box));
    call->outputs[CHOSEN_CLASSES]->shape = shape;
    call->outputs[CHOSEN_SCORES]->shape = shape;
    call->outputs[CHOSEN_BOXES]->shape = (fl_shape){3, {1, shape.dims[1], FL_BOX_SIZE}};
    return FL_OK;
}

static fl_status post_process_plan(fl_call *call) {
    const fl_post_process_params *params = call->params;
    post_process_state *state = call->state;
    const size_t boxes = (size_t)call->inputs[ENCODINGS]->shape.dims[1];
    state->problem = (fl_suppression){
        .boxes = boxes,
        .classes = params->by_class ? (size_t)params->classes : 1,
        .most = (size_t)params->most,
        .most_per_class = (size_t)(params->by_class ? params->most_per_class : params->most),
        .score_stride = params->by_class ? row_length(call, SCORES) : 1,
        .score_threshold = params->score_threshold,
        .takes_equal_score = true,
        .overlap_threshold = params->iou_threshold,
    };
    fl_reduce_kernels kernels;
    fl_reduce_init(&kernels, call->env->isa);
    state->max = kernels.f32[FL_FOLD_MAX].row;
    size_t bytes = fl_size_add(fl_size_mul((size_t)params->classes, sizeof(fl_ranked)),
                               fl_size_mul(boxes, (FL_BOX_SIZE + 1) * sizeof(float)));
    for (int i = 0; i < INPUTS; i++) {
        if (call->inputs[i]->type != kTfLiteFloat32) {
            const fl_tensor floats = fl_floats_like(call->inputs[i], NULL);
            FL_TRY(
                fl_plan_recode(call->env, &state->dequantizers[i], true, call->inputs[i], &floats));
            bytes = fl_size_add(bytes, floats.bytes);
        }
    }
    return fl_env_reserve_scratch(call->env,
                                  fl_size_add(bytes, fl_suppression_scratch(&state->problem)));
}

static const float *real_values(const fl_call *call, int index, float **room) {
    const post_process_state *state = call->state;
    const fl_tensor *input = call->inputs[index];
    if (input->type == kTfLiteFloat32 || input->bytes == 0) {
        return input->data;
    }
    fl_tensor floats = fl_floats_like(input, *room);
    fl_run_recode(call->env, &state->dequantizers[index], input, &floats);
    *room += fl_tensor_count(input);
    return floats.data;
}

// An anchor is a centre and a size. An encoding moves the one, and scales the other.
static void decode_box(const void *context, size_t box) {
    const post_process_job *job = context;
    const float *scales = ((const fl_post_process_params *)job->call->params)->scales;
    const float *encoding = job->encodings + box * row_length(job->call, ENCODINGS);
    const float *anchor = job->anchors + box * FL_BOX_SIZE;
    float *corners = job->corners + box * FL_BOX_SIZE;
    for (size_t axis = 0; axis < 2; axis++) {
        const double size = anchor[2 + axis];
        const float centre = (float)((double)encoding[axis] / scales[axis] * size + anchor[axis]);
        const float half = (float)(exp((double)encoding[2 + axis] / scales[2 + axis]) * size / 2);
        corners[axis] = centre - half;
        corners[2 + axis] = centre + half;
    }
}

static float best_score(fl_fold_kernel *max, const float *scores, size_t count) {
    enum { WORTH_A_KERNEL = 4 };
    float best = -INFINITY;
    if (count < WORTH_A_KERNEL) {
        for (size_t i = 0; i < count; i++) {
            best = (float)fl_fold_reals(FL_FOLD_MAX, best, scores[i]);
        }
        return best;
    }
    for (size_t first = 0; first < count; first += FL_FOLD_MOST_IN_ROW) {
        float part;
        max(&(fl_fold_args){scores + first, &part,
                            fl_min_size(count - first, FL_FOLD_MOST_IN_ROW)});
        best = (float)fl_fold_reals(FL_FOLD_MAX, best, part);
    }
    return best;
}

static void find_best_scores(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const post_process_job *job = context;
    const fl_call *call = job->call;
    const fl_post_process_params *params = call->params;
    const post_process_state *state = call->state;
    for (size_t box = begin; box < end; box++) {
        job->best_scores[box] = best_score(state->max, job->scores + box * row_length(call, SCORES),
                                           (size_t)params->classes);
    }
}

static fl_status check_anchors(const post_process_job *job, size_t boxes) {
    for (size_t box = 0; box < boxes; box++) {
        const float *sizes = job->anchors + box * FL_BOX_SIZE + 2;
        if (sizes[0] < 0 || sizes[1] < 0) {
            decode_box(job, box);
            const float *corners = job->corners + box * FL_BOX_SIZE;
            if (corners[0] > corners[2] || corners[1] > corners[3]) {
                return FL_FAIL(job->call->error, "anchor %zu has a negative size", box);
            }
        }
    }
    return FL_OK;
}

static void write_row(const post_process_job *job, size_t row, fl_detection detection) {
    fl_tensor *const *outputs = job->call->outputs;
    memcpy((float *)outputs[CHOSEN_BOXES]->data + row * FL_BOX_SIZE,
           job->corners + (size_t)detection.box * FL_BOX_SIZE, FL_BOX_SIZE * sizeof(float));
    ((float *)outputs[CHOSEN_CLASSES]->data)[row] = (float)detection.label;
    ((float *)outputs[CHOSEN_SCORES]->data)[row] = detection.score;
}

static void write_best_classes(const post_process_job *job, size_t place, int32_t box) {
    const fl_post_process_params *params = job->call->params;
    const float *scores = job->scores + (size_t)box * row_length(job->call, SCORES);
    const size_t count = (size_t)fl_min_int(params->classes_per_box, params->classes);
    fl_pick_top(FL_LARGEST_FIRST, kTfLiteFloat32, scores, (size_t)params->classes, job->top, count);
    for (size_t i = 0; i < count; i++) {
        const size_t label = job->top[i].position;
        write_row(job, place * (size_t)params->classes_per_box + i,
                  (fl_detection){scores[label], box, (int32_t)label});
    }
}

static void publish(const post_process_job *job, fl_detections found) {
    fl_tensor *const *outputs = job->call->outputs;
    for (int i = 0; i < COUNT; i++) {
        memset(outputs[i]->data, 0, outputs[i]->bytes);
    }
    for (size_t i = 0; i < found.count; i++) {
        if (((const fl_post_process_params *)job->call->params)->by_class) {
            write_row(job, i, found.items[i]);
        } else {
            write_best_classes(job, i, found.items[i].box);
        }
    }
    *(float *)outputs[COUNT]->data = (float)found.count;
}

static fl_status post_process_run(fl_call *call) {
    enum { CYCLES_PER_BOX = 25 };
    const fl_post_process_params *params = call->params;
    fl_suppression problem = ((const post_process_state *)call->state)->problem;
    post_process_job job = {call, .top = call->env->scratch};
    job.corners = (float *)(job.top + params->classes);
    job.best_scores = job.corners + problem.boxes * FL_BOX_SIZE;
    float *room = job.best_scores + problem.boxes;
    job.encodings = real_values(call, ENCODINGS, &room);
    job.anchors = real_values(call, ANCHORS, &room);
    job.scores =
        real_values(call, SCORES, &room) + (row_length(call, SCORES) - (size_t)params->classes);
    if (!params->by_class) {
        fl_parallel(call->env, problem.boxes, fl_grain(CYCLES_PER_BOX), find_best_scores, &job);
    }
    FL_TRY(fl_env_poll(call->env));
    FL_TRY(check_anchors(&job, problem.boxes));
    problem.corners = job.corners;
    problem.reveal = decode_box;
    problem.context = &job;
    problem.scores = params->by_class ? job.scores : job.best_scores;
    fl_detections found;
    FL_TRY(fl_suppress(call->env, &problem, room, &found));
    publish(&job, found);
    return FL_OK;
}

enum { TYPES = FL_TYPE(Float32) | FL_TYPES_QUANTIZED };

const fl_op fl_op_post_process = {
    .inputs =
        FL_OPERANDS({"box_encodings", TYPES, 0, FL_RANK(3)},
                    {"class_predictions", TYPES, 0, FL_RANK(3)}, {"anchors", TYPES, 0, FL_RANK(2)}),
    .outputs = FL_OPERANDS({"boxes", FL_TYPE(Float32)}, {"classes", FL_TYPE(Float32)},
                           {"scores", FL_TYPE(Float32)}, {"num_detections", FL_TYPE(Float32)}),
    .params_size = sizeof(fl_post_process_params),
    .state_size = sizeof(post_process_state),
    .shape = post_process_shape,
    .plan = post_process_plan,
    .run = post_process_run,
};
