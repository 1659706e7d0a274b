// Ops that choose among the boxes that a detector proposes.

#ifndef FL_OPS_DETECTION_DETECTION_H
#define FL_OPS_DETECTION_DETECTION_H

#include "engines/suppression.h"
#include "graph/op.h"

// The builtin ops suppress at the threshold itself, even while they lower scores. TensorFlow's
// suppress above it, or else lower scores.
typedef enum fl_suppress_function {
    FL_SUPPRESS_TENSORFLOW,
    FL_SUPPRESS_BUILTIN,
    FL_SUPPRESS_BY_OVERLAPS,  // The first input is a matrix of them, and not boxes.
} fl_suppress_function;

typedef struct fl_suppress_params {
    bool pads;            // With zeros, up to max_output_size.
    float iou_threshold;  // Unless it is an input.
} fl_suppress_params;

typedef struct fl_suppress_classes_params {
    bool pads_per_class;
    bool clips_boxes;
} fl_suppress_classes_params;

typedef struct fl_post_process_params {
    int32_t most;
    int32_t classes;
    bool by_class;  // Otherwise each box competes once, with its best score.
    int32_t most_per_class;
    int32_t classes_per_box;
    float score_threshold;
    float iou_threshold;
    float scales[FL_BOX_SIZE];  // Of the encoded y, x, height and width.
} fl_post_process_params;

// They give the indices of the boxes; those and their count; and also their scores.
extern const fl_op fl_op_suppress;
extern const fl_op fl_op_suppress_and_count;
extern const fl_op fl_op_suppress_softly;

extern const fl_op fl_op_suppress_classes;
extern const fl_op fl_op_post_process;

fl_status fl_check_iou_threshold(fl_error *error, float threshold);

// Reads an input that limits the number of boxes.
fl_status fl_read_box_limit(const fl_call *call, int index, size_t *limit);

#endif
