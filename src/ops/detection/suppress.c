// Non-maximum suppression among the boxes of one class.

#include <float.h>
#include <math.h>

#include "engines/convert.h"
#include "ops/detection/detection.h"

enum { BOXES, SCORES, MOST, IOU_THRESHOLD, SCORE_THRESHOLD, SIGMA };
enum { CHOSEN_INDICES, CHOSEN_SCORES };
enum { FLOATS = FL_TYPE(Float32) | FL_TYPE(Float16) };

fl_status fl_check_iou_threshold(fl_error *error, float threshold) {
    if (!(threshold >= 0 && threshold <= 1)) {
        return FL_FAIL(error, "iou_threshold is %g, but must be from 0 to 1", threshold);
    }
    return FL_OK;
}

fl_status fl_read_box_limit(const fl_call *call, int index, size_t *limit) {
    const int32_t value = *(const int32_t *)call->inputs[index]->data;
    if (value < 0) {
        return FL_FAIL(call->error, "%s is %d, but must not be negative",
                       call->op->inputs[index].name, value);
    }
    *limit = (size_t)value;
    return FL_OK;
}

static fl_status describe(const fl_call *call, fl_suppression *problem) {
    const int32_t *dims = call->inputs[BOXES]->shape.dims;
    const int32_t columns = call->function == FL_SUPPRESS_BY_OVERLAPS ? dims[0] : FL_BOX_SIZE;
    if (dims[1] != columns) {
        return FL_FAIL(call->error, "the first input has %d columns, but needs %d", dims[1],
                       columns);
    }
    const int32_t scores = call->inputs[SCORES]->shape.dims[0];
    if (scores != dims[0]) {
        return FL_FAIL(call->error, "there are %d scores for %d boxes", scores, dims[0]);
    }
    *problem = (fl_suppression){(size_t)scores, 1, .most_per_class = (size_t)scores};
    return fl_read_box_limit(call, MOST, &problem->most);
}

// The outputs with an element for each chosen box come first. Any other is their count.
static int list_count(const fl_call *call) {
    return call->op == &fl_op_suppress_softly ? 2 : 1;
}

static fl_status suppress_shape(fl_call *call) {
    fl_suppression problem;
    FL_TRY(describe(call, &problem));
    for (int i = 0; i < call->output_count; i++) {
        if (i == list_count(call)) {
            call->outputs[i]->shape.rank = 0;
        } else if (((const fl_suppress_params *)call->params)->pads) {
            call->outputs[i]->shape = (fl_shape){1, {(int32_t)problem.most}};
        }
    }
    return FL_OK;
}

// The scratch starts with half-precision boxes and scores as floats.
static size_t converted_floats(const fl_call *call) {
    const fl_tensor *boxes = call->inputs[BOXES];
    return boxes->type == kTfLiteFloat32
               ? 0
               : fl_tensor_count(boxes) + fl_tensor_count(call->inputs[SCORES]);
}

static fl_status suppress_plan(fl_call *call) {
    fl_suppression problem;
    FL_TRY(describe(call, &problem));
    return fl_env_reserve_scratch(call->env, fl_size_add(converted_floats(call) * sizeof(float),
                                                         fl_suppression_scratch(&problem)));
}

static const float *as_floats(const fl_tensor *tensor, float **room) {
    if (tensor->type == kTfLiteFloat32) {
        return tensor->data;
    }
    float *floats = *room;
    fl_convert(kTfLiteFloat32, floats, tensor->type, tensor->data, fl_tensor_count(tensor));
    *room += fl_tensor_count(tensor);
    return floats;
}

// Rounded to the type of the scores, as in TensorFlow.
static float read_setting(const fl_call *call, int index, float fallback) {
    const fl_tensor *input = index < call->input_count ? call->inputs[index] : NULL;
    if (!input) {
        return fallback;
    }
    const TfLiteType type = call->inputs[SCORES]->type;
    fl_block rounded;
    float value;
    fl_convert(type, &rounded, input->type, input->data, 1);
    fl_convert(kTfLiteFloat32, &value, type, &rounded, 1);
    return value;
}

static fl_status read_settings(const fl_call *call, fl_suppression *problem) {
    const fl_suppress_params *params = call->params;
    problem->overlap_threshold = read_setting(call, IOU_THRESHOLD, params->iou_threshold);
    problem->suppresses_equal_overlap = call->function == FL_SUPPRESS_BUILTIN;
    problem->score_threshold = read_setting(call, SCORE_THRESHOLD, -FLT_MAX);
    problem->sigma = read_setting(call, SIGMA, 0);
    if (!(problem->sigma >= 0)) {
        return FL_FAIL(call->error, "soft_nms_sigma is %g, but must be 0 or more", problem->sigma);
    }
    if (call->function == FL_SUPPRESS_TENSORFLOW) {
        FL_TRY(fl_check_iou_threshold(call->error, problem->overlap_threshold));
        problem->overlap_threshold = problem->sigma > 0 ? INFINITY : problem->overlap_threshold;
    }
    return FL_OK;
}

static fl_status publish(fl_call *call, fl_detections found, size_t length) {
    const int lists = list_count(call);
    for (int i = 0; i < call->output_count; i++) {
        FL_TRY(fl_call_allocate(call, i, &(fl_shape){i < lists, {(int32_t)length}}));
        memset(call->outputs[i]->data, 0, call->outputs[i]->bytes);
    }
    for (size_t i = 0; i < found.count; i++) {
        ((int32_t *)call->outputs[CHOSEN_INDICES]->data)[i] = found.items[i].box;
        if (lists > CHOSEN_SCORES) {
            const fl_tensor *scores = call->outputs[CHOSEN_SCORES];
            fl_convert(scores->type, (char *)scores->data + i * fl_type_size(scores->type),
                       kTfLiteFloat32, &found.items[i].score, 1);
        }
    }
    if (call->output_count > lists) {
        *(int32_t *)call->outputs[lists]->data = (int32_t)found.count;
    }
    return FL_OK;
}

static fl_status suppress_run(fl_call *call) {
    fl_suppression problem;
    FL_TRY(describe(call, &problem));
    FL_TRY(read_settings(call, &problem));
    float *room = call->env->scratch;
    problem.corners = as_floats(call->inputs[BOXES], &room);
    problem.overlaps = call->function == FL_SUPPRESS_BY_OVERLAPS ? problem.corners : NULL;
    problem.scores = as_floats(call->inputs[SCORES], &room);
    problem.score_stride = 1;
    fl_detections found;
    FL_TRY(fl_suppress(call->env, &problem, room, &found));
    const bool pads = ((const fl_suppress_params *)call->params)->pads;
    return publish(call, found, pads ? problem.most : found.count);
}

static const fl_operand suppress_inputs[] = {
    {"boxes", FLOATS, FL_SAME_TYPE, FL_RANK(2)},
    {"scores", FLOATS, FL_SAME_TYPE, FL_RANK(1)},
    {"max_output_size", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(0)},
    {"iou_threshold", FLOATS, FL_OPTIONAL, FL_RANK(0)},
    {"score_threshold", FLOATS, FL_OPTIONAL, FL_RANK(0)},
    {"soft_nms_sigma", FLOATS, FL_OPTIONAL, FL_RANK(0)},
    {0},
};

const fl_op fl_op_suppress = {
    .inputs = suppress_inputs,
    .outputs = FL_OPERANDS({"selected_indices", FL_TYPE(Int32)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_suppress_params),
    .shape = suppress_shape,
    .plan = suppress_plan,
    .run = suppress_run,
};

const fl_op fl_op_suppress_and_count = {
    .inputs = suppress_inputs,
    .outputs = FL_OPERANDS({"selected_indices", FL_TYPE(Int32)}, {"valid_outputs", FL_TYPE(Int32)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_suppress_params),
    .shape = suppress_shape,
    .plan = suppress_plan,
    .run = suppress_run,
};

const fl_op fl_op_suppress_softly = {
    .inputs = suppress_inputs,
    .outputs =
        FL_OPERANDS({"selected_indices", FL_TYPE(Int32)}, {"selected_scores", FLOATS, FL_SAME_TYPE},
                    {"valid_outputs", FL_TYPE(Int32)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_suppress_params),
    .shape = suppress_shape,
    .plan = suppress_plan,
    .run = suppress_run,
};
