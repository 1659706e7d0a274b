// Non-maximum suppression within each class, for each image of a batch.

#include "kernels/clamp.h"
#include "ops/detection/detection.h"

enum { BOXES, SCORES, MOST_PER_CLASS, MOST, IOU_THRESHOLD, SCORE_THRESHOLD };
enum { CHOSEN_BOXES, CHOSEN_SCORES, CHOSEN_CLASSES, COUNTS };

static fl_status describe(const fl_call *call, fl_suppression *problem) {
    const int32_t *scores = call->inputs[SCORES]->shape.dims;
    const fl_shape *boxes = &call->inputs[BOXES]->shape;
    const bool by_class = boxes->dims[2] != 1;
    const fl_shape expected = {4, {scores[0], scores[1], by_class ? scores[2] : 1, FL_BOX_SIZE}};
    if (!fl_shape_equal(boxes, &expected)) {
        return FL_FAIL(call->error, "these scores need boxes of shape %s",
                       fl_shape_text(&expected).text);
    }
    *problem = (fl_suppression){(size_t)scores[1], (size_t)scores[2], .corners_by_class = by_class,
                                .score_stride = (size_t)scores[2]};
    FL_TRY(fl_read_box_limit(call, MOST_PER_CLASS, &problem->most_per_class));
    FL_TRY(fl_read_box_limit(call, MOST, &problem->most));
    if (problem->most == 0 || problem->most_per_class == 0) {
        return FL_FAIL(call->error, "the limits of %zu for a class and %zu in all must be positive",
                       problem->most_per_class, problem->most);
    }
    if (((const fl_suppress_classes_params *)call->params)->pads_per_class) {
        problem->most =
            fl_min_size(problem->most, fl_size_mul(problem->most_per_class, problem->classes));
    }
    return FL_OK;
}

static fl_status classes_shape(fl_call *call) {
    fl_suppression problem;
    FL_TRY(describe(call, &problem));
    const int32_t batch = call->inputs[SCORES]->shape.dims[0];
    const int32_t most = (int32_t)problem.most;
    call->outputs[CHOSEN_BOXES]->shape = (fl_shape){3, {batch, most, FL_BOX_SIZE}};
    call->outputs[CHOSEN_SCORES]->shape = (fl_shape){2, {batch, most}};
    call->outputs[CHOSEN_CLASSES]->shape = (fl_shape){2, {batch, most}};
    call->outputs[COUNTS]->shape = (fl_shape){1, {batch}};
    return FL_OK;
}

static fl_status classes_plan(fl_call *call) {
    FL_TRY(describe(call, call->state));
    return fl_env_reserve_scratch(call->env, fl_suppression_scratch(call->state));
}

static void publish(fl_call *call, const fl_suppression *problem, size_t image,
                    fl_detections found) {
    const bool clips = ((const fl_suppress_classes_params *)call->params)->clips_boxes;
    const fl_clamp clamp = clips ? (fl_clamp){0, 1} : FL_NO_CLAMP;
    for (size_t i = 0; i < found.count; i++) {
        const size_t place = image * problem->most + i;
        const float *corners = fl_corners_of(problem, found.items[i]);
        float *box = (float *)call->outputs[CHOSEN_BOXES]->data + place * FL_BOX_SIZE;
        for (size_t k = 0; k < FL_BOX_SIZE; k++) {
            box[k] = fl_clamp_f32(corners[k], clamp);
        }
        ((float *)call->outputs[CHOSEN_SCORES]->data)[place] = found.items[i].score;
        ((float *)call->outputs[CHOSEN_CLASSES]->data)[place] = (float)found.items[i].label;
    }
    ((int32_t *)call->outputs[COUNTS]->data)[image] = (int32_t)found.count;
}

static fl_status classes_run(fl_call *call) {
    const fl_tensor *boxes = call->inputs[BOXES];
    const fl_tensor *scores = call->inputs[SCORES];
    fl_suppression *problem = call->state;
    problem->overlap_threshold = *(const float *)call->inputs[IOU_THRESHOLD]->data;
    problem->score_threshold = *(const float *)call->inputs[SCORE_THRESHOLD]->data;
    FL_TRY(fl_check_iou_threshold(call->error, problem->overlap_threshold));
    for (int i = 0; i < COUNTS; i++) {
        memset(call->outputs[i]->data, 0, call->outputs[i]->bytes);
    }
    for (size_t image = 0; image < (size_t)scores->shape.dims[0]; image++) {
        problem->corners = (const float *)boxes->data + image * fl_shape_span(&boxes->shape, 1, 4);
        problem->scores = (const float *)scores->data + image * fl_shape_span(&scores->shape, 1, 3);
        fl_detections found;
        FL_TRY(fl_suppress(call->env, problem, call->env->scratch, &found));
        publish(call, problem, image, found);
    }
    return FL_OK;
}

const fl_op fl_op_suppress_classes = {
    .inputs = FL_OPERANDS(
        {"boxes", FL_TYPE(Float32), 0, FL_RANK(4)}, {"scores", FL_TYPE(Float32), 0, FL_RANK(3)},
        {"max_output_size_per_class", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(0)},
        {"max_total_size", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(0)},
        {"iou_threshold", FL_TYPE(Float32), 0, FL_RANK(0)},
        {"score_threshold", FL_TYPE(Float32), 0, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"boxes", FL_TYPE(Float32)}, {"scores", FL_TYPE(Float32)},
                           {"classes", FL_TYPE(Float32)}, {"valid_detections", FL_TYPE(Int32)}),
    .params_size = sizeof(fl_suppress_classes_params),
    .state_size = sizeof(fl_suppression),
    .shape = classes_shape,
    .plan = classes_plan,
    .run = classes_run,
};
