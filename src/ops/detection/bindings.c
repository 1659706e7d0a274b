#include "ops/detection/detection.h"
#include "ops/table.h"

static const fl_attr always_padded_attrs[] = {
    {"pad_to_max_output_size", FL_ATTR_BOOL, FL_PARAM(fl_suppress_params, pads), .fallback = true},
    {0},
};

static const fl_attr padded_attrs[] = {
    {"pad_to_max_output_size", FL_ATTR_BOOL, FL_PARAM(fl_suppress_params, pads)},
    {0},
};

static const fl_attr threshold_attrs[] = {
    {"iou_threshold", FL_ATTR_FLOAT, FL_PARAM(fl_suppress_params, iou_threshold), .fallback = 0.5},
    {0},
};

static const fl_attr classes_attrs[] = {
    {"pad_per_class", FL_ATTR_BOOL, FL_PARAM(fl_suppress_classes_params, pads_per_class)},
    {"clip_boxes", FL_ATTR_BOOL, FL_PARAM(fl_suppress_classes_params, clips_boxes),
     .fallback = true},
    {0},
};

static const fl_attr post_process_attrs[] = {
    {"max_detections", FL_ATTR_INT, FL_PARAM(fl_post_process_params, most)},
    {"num_classes", FL_ATTR_INT, FL_PARAM(fl_post_process_params, classes), .positive = true},
    {"use_regular_nms", FL_ATTR_BOOL, FL_PARAM(fl_post_process_params, by_class)},
    {"detections_per_class", FL_ATTR_INT, FL_PARAM(fl_post_process_params, most_per_class),
     .fallback = 100},
    {"max_classes_per_detection", FL_ATTR_INT, FL_PARAM(fl_post_process_params, classes_per_box),
     .positive = true},
    {"nms_score_threshold", FL_ATTR_FLOAT, FL_PARAM(fl_post_process_params, score_threshold)},
    {"nms_iou_threshold", FL_ATTR_FLOAT, FL_PARAM(fl_post_process_params, iou_threshold)},
    {"y_scale", FL_ATTR_FLOAT, FL_PARAM(fl_post_process_params, scales[0]), .required = true},
    {"x_scale", FL_ATTR_FLOAT, FL_PARAM(fl_post_process_params, scales[1]), .required = true},
    {"h_scale", FL_ATTR_FLOAT, FL_PARAM(fl_post_process_params, scales[2]), .required = true},
    {"w_scale", FL_ATTR_FLOAT, FL_PARAM(fl_post_process_params, scales[3]), .required = true},
    {0},
};

static fl_status adapt_post_process(fl_call *call) {
    const fl_post_process_params *params = call->params;
    if (params->most < 0) {
        return FL_FAIL(call->error, "max_detections is %d, but must not be negative", params->most);
    }
    if (params->by_class && params->most_per_class < 1) {
        return FL_FAIL(call->error, "detections_per_class is %d, but must be positive",
                       params->most_per_class);
    }
    if (!(params->iou_threshold > 0 && params->iou_threshold <= 1)) {
        return FL_FAIL(call->error, "nms_iou_threshold is %g, but must be above 0 and at most 1",
                       params->iou_threshold);
    }
    return FL_OK;
}

const fl_binding fl_detection_bindings[] = {
    {FL_BUILTIN(NonMaxSuppressionV4, 1, &fl_op_suppress_and_count), .function = FL_SUPPRESS_BUILTIN,
     .attrs = always_padded_attrs},
    {FL_BUILTIN(NonMaxSuppressionV5, 1, &fl_op_suppress_softly), .function = FL_SUPPRESS_BUILTIN,
     .attrs = always_padded_attrs},
    {FL_TENSORFLOW("NonMaxSuppression", &fl_op_suppress), .attrs = threshold_attrs},
    {FL_TENSORFLOW("NonMaxSuppressionV2", &fl_op_suppress)},
    {FL_TENSORFLOW("NonMaxSuppressionV3", &fl_op_suppress)},
    {FL_TENSORFLOW("NonMaxSuppressionV4", &fl_op_suppress_and_count), .attrs = padded_attrs},
    {FL_TENSORFLOW("NonMaxSuppressionV5", &fl_op_suppress_softly), .attrs = padded_attrs},
    {FL_TENSORFLOW("NonMaxSuppressionWithOverlaps", &fl_op_suppress),
     .function = FL_SUPPRESS_BY_OVERLAPS},
    {FL_TENSORFLOW("CombinedNonMaxSuppression", &fl_op_suppress_classes), .attrs = classes_attrs},
    {FL_CUSTOM("TFLite_Detection_PostProcess", &fl_op_post_process), .attrs = post_process_attrs,
     .adapt = adapt_post_process},
    {0},
};
