// Choosing a random part of an image that covers enough of some object. The arithmetic is in
// float32, as TensorFlow's is, since its roundings decide the result.

#include <math.h>

#include "engines/convert.h"
#include "graph/expect.h"
#include "ops/random/streams.h"

enum { IMAGE_SIZE, OBJECTS, LEAST_COVERED, SEEDS };
enum { BEGIN, SIZE, BOX };
enum { Y, X, AXES, CORNERS = 2 * AXES };

typedef struct rectangle {
    int64_t begin[AXES];
    int64_t end[AXES];
} rectangle;

typedef struct crop_job {
    const fl_call *call;
    rectangle image;
    const float *ratios;  // The least and the greatest, like the next.
    const float *areas;
    float least_covered;
    fl_words words;
} crop_job;

static fl_status crop_shape(fl_call *call) {
    const int32_t *objects = call->inputs[OBJECTS]->shape.dims;
    call->outputs[BEGIN]->shape = call->outputs[SIZE]->shape = (fl_shape){1, {3}};
    call->outputs[BOX]->shape = (fl_shape){3, {1, 1, CORNERS}};
    FL_TRY(fl_expect_vector(call, IMAGE_SIZE, 3));
    return fl_expect_input(call, OBJECTS, &(fl_shape){3, {objects[0], objects[1], CORNERS}});
}

// No side comes near this bound, so the product of two cannot overflow.
static int64_t nearest(float value) {
    return (int64_t)rintf(fminf(fmaxf(value, -1), 0x1.1p31F));
}

static int64_t draw_below(crop_job *job, int64_t bound) {
    return bound > 0 ? fl_next_word(&job->words) % bound : 0;
}

static bool draw_crop(crop_job *job, float ratio, rectangle *crop) {
    const int64_t *sides = job->image.end;
    const float least = job->areas[0] * (float)sides[X] * (float)sides[Y];
    const float most = job->areas[1] * (float)sides[X] * (float)sides[Y];
    if (sides[X] == 0 || sides[Y] == 0 || job->areas[0] > job->areas[1] || !(ratio > 0)) {
        return false;
    }
    int64_t tallest = nearest(sqrtf(most / ratio));
    if (nearest((float)tallest * ratio) > sides[X]) {
        tallest = (int64_t)(((double)sides[X] + 0.5 - 1e-7F) / ratio);
        tallest -= nearest((float)tallest * ratio) > sides[X];
    }
    tallest = fl_min_int(tallest, sides[Y]);
    int64_t height = fl_min_int(nearest(sqrtf(least / ratio)), tallest);
    height += height < tallest ? draw_below(job, tallest - height + 1) : 0;
    height += (float)(nearest((float)height * ratio) * height) < least;
    height -= (float)(nearest((float)height * ratio) * height) > most;
    const int64_t lengths[AXES] = {height, nearest((float)height * ratio)};
    const float area = (float)(lengths[Y] * lengths[X]);
    if (area < least || area > most || lengths[Y] > sides[Y] || lengths[X] > sides[X] ||
        lengths[Y] <= 0 || lengths[X] <= 0) {
        return false;
    }
    for (int axis = Y; axis < AXES; axis++) {
        crop->begin[axis] = draw_below(job, sides[axis] - lengths[axis]);
        crop->end[axis] = crop->begin[axis] + lengths[axis];
    }
    return true;
}

static bool covers(const crop_job *job, const rectangle *crop, const float *corners) {
    int64_t area = 1;
    int64_t common = 1;
    for (int axis = Y; axis < AXES; axis++) {
        const int64_t begin = (int64_t)(corners[axis] * (float)job->image.end[axis]);
        const int64_t end = (int64_t)(corners[AXES + axis] * (float)job->image.end[axis]);
        area *= end - begin;
        common *=
            fl_max_int(fl_min_int(end, crop->end[axis]) - fl_max_int(begin, crop->begin[axis]), 0);
    }
    return area >= 1 && (float)common / (float)area >= job->least_covered;
}

static bool covers_any(const crop_job *job, const rectangle *crop) {
    const fl_tensor *objects = job->call->inputs[OBJECTS];
    bool found = objects->bytes == 0 && covers(job, crop, (const float[]){0, 0, 1, 1});
    for (size_t i = 0; !found && i < fl_tensor_count(objects); i += CORNERS) {
        found = covers(job, crop, (const float *)objects->data + i);
    }
    return found;
}

static fl_status read_range(fl_error *error, const char *name, const fl_attr_list *list, float most,
                            const float **range) {
    *range = list->count > 0 ? list->items : *range;
    if ((list->count != 0 && list->count != 2) ||
        !((*range)[0] > 0 && (*range)[0] <= most && (*range)[1] > 0 && (*range)[1] <= most)) {
        return FL_FAIL(error, "`%s` must be two numbers above 0 and up to %g", name, most);
    }
    return FL_OK;
}

static fl_status describe(fl_call *call, crop_job *job) {
    static const float usual_ratios[] = {0.75F, 1.33F};
    static const float usual_areas[] = {0.05F, 1};
    const fl_random_crop_params *params = call->params;
    const fl_tensor *objects = call->inputs[OBJECTS];
    const fl_tensor *covered = call->inputs[LEAST_COVERED];
    *job = (crop_job){
        call, .ratios = usual_ratios, .areas = usual_areas,
        .least_covered = covered ? *(const float *)covered->data : params->least_covered};
    FL_TRY(read_range(call->error, "aspect_ratio_range", &params->ratios, INFINITY, &job->ratios));
    FL_TRY(read_range(call->error, "area_range", &params->areas, 1, &job->areas));
    if (!(job->least_covered >= 0)) {
        return FL_FAIL(call->error, "`min_object_covered` must not be negative");
    }
    for (int axis = Y; axis < AXES; axis++) {
        job->image.end[axis] = fl_tensor_int(call->inputs[IMAGE_SIZE], (size_t)axis);
        if (job->image.end[axis] < 0 || job->image.end[axis] >= INT32_MAX) {
            return FL_FAIL(call->error, "the image's height or width is out of range");
        }
    }
    for (size_t i = 0; i < fl_tensor_count(objects); i++) {
        const float corner = ((const float *)objects->data)[i];
        if (!(corner >= 0 && corner <= 1)) {
            return FL_FAIL(call->error, "a box has a corner at %g, which is not from 0 to 1",
                           corner);
        }
    }
    if (objects->bytes == 0 && !params->may_lack_objects) {
        return FL_FAIL(call->error,
                       "there are no boxes, which needs `use_image_if_no_bounding_boxes`");
    }
    return FL_OK;
}

// If every attempt fails, it takes the whole image.
static fl_status crop_run(fl_call *call) {
    const int32_t attempts = ((const fl_random_crop_params *)call->params)->attempts;
    crop_job job;
    FL_TRY(describe(call, &job));
    if (call->input_count > SEEDS) {
        FL_TRY(fl_check_seeds(call->error, call->inputs[SEEDS]));
        job.words.stream = fl_stream_from_seeds(call->inputs[SEEDS]);
    } else {
        job.words.stream = fl_stream_take(call, (uint64_t)attempts);
    }
    rectangle crop = job.image;
    for (int32_t i = 0; i < attempts; i++) {
        FL_TRY(fl_env_poll(call->env));
        const float uniform = (float)(fl_next_word(&job.words) & 0x7fffff) * 0x1p-23F;
        if (draw_crop(&job, uniform * (job.ratios[1] - job.ratios[0]) + job.ratios[0], &crop) &&
            covers_any(&job, &crop)) {
            break;
        }
        crop = job.image;
    }
    const int64_t begin[] = {crop.begin[Y], crop.begin[X], 0};
    const int64_t size[] = {crop.end[Y] - crop.begin[Y], crop.end[X] - crop.begin[X], -1};
    fl_narrow(call->outputs[BEGIN]->type, call->outputs[BEGIN]->data, begin, FL_COUNT(begin));
    fl_narrow(call->outputs[SIZE]->type, call->outputs[SIZE]->data, size, FL_COUNT(size));
    float *box = call->outputs[BOX]->data;
    for (int axis = Y; axis < AXES; axis++) {
        box[axis] = (float)crop.begin[axis] / (float)job.image.end[axis];
        box[AXES + axis] = (float)crop.end[axis] / (float)job.image.end[axis];
    }
    return FL_OK;
}

enum { SIDES = FL_TYPES_SIGNED | FL_TYPE(UInt8) };

static const fl_operand crop_outputs[] = {{"begin", SIDES, FL_SAME_TYPE},
                                          {"size", SIDES, FL_SAME_TYPE},
                                          {"bboxes", FL_TYPE(Float32)},
                                          {0}};

const fl_op fl_op_random_crop = {
    .inputs = FL_OPERANDS({"image_size", SIDES, FL_SAME_TYPE},
                          {"bounding_boxes", FL_TYPE(Float32), 0, FL_RANK(3)},
                          {"min_object_covered", FL_TYPE(Float32), FL_OPTIONAL, FL_RANK(0)}),
    .outputs = crop_outputs,
    .flags = FL_OP_STATEFUL,
    .params_size = sizeof(fl_random_crop_params),
    .state_size = sizeof(fl_stream_state),
    .shape = crop_shape,
    .plan = fl_stream_plan,
    .run = crop_run,
};

const fl_op fl_op_random_crop_from_seeds = {
    .inputs = FL_OPERANDS(
        {"image_size", SIDES, FL_SAME_TYPE}, {"bounding_boxes", FL_TYPE(Float32), 0, FL_RANK(3)},
        {"min_object_covered", FL_TYPE(Float32), 0, FL_RANK(0)}, {"seed", FL_TYPES_INDEX}),
    .outputs = crop_outputs,
    .params_size = sizeof(fl_random_crop_params),
    .shape = crop_shape,
    .run = crop_run,
};
