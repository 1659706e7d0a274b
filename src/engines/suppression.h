// Non-maximum suppression: takes boxes in the order of their scores, and leaves out those that
// overlap a box already taken for the same class.

#ifndef FL_ENGINES_SUPPRESSION_H
#define FL_ENGINES_SUPPRESSION_H

#include "base/env.h"

// A box is the y and x of one corner, and then those of the opposite one.
enum { FL_BOX_SIZE = 4 };

typedef struct fl_suppression {
    size_t boxes;  // These four fit in int32.
    size_t classes;
    size_t most;
    size_t most_per_class;

    const float *corners;   // [boxes, FL_BOX_SIZE], or [boxes, classes, FL_BOX_SIZE].
    bool corners_by_class;  // The latter.
    const float *overlaps;  // [boxes, boxes], in place of the corners.
    const float *scores;    // A row of classes for each box.
    size_t score_stride;

    // Optional. It writes the corners of a box just before they are read, as few ever are.
    void (*reveal)(const void *context, size_t box);
    const void *context;

    float score_threshold;  // A score must be above it, or with the flag may equal it.
    bool takes_equal_score;
    float overlap_threshold;  // An intersection over union above it suppresses.
    bool suppresses_equal_overlap;
    float sigma;  // If positive, lesser overlaps lower the score by a Gaussian of this variance.
} fl_suppression;

typedef struct fl_detection {
    float score;
    int32_t box;
    int32_t label;  // The class.
} fl_detection;

// Best first. Of equal scores, the lower class comes first, and then the lower box.
typedef struct fl_detections {
    fl_detection *items;
    size_t count;
} fl_detections;

// It depends on the first four fields alone.
size_t fl_suppression_scratch(const fl_suppression *problem);

// The detections are left in `scratch`.
fl_status fl_suppress(fl_env *env, const fl_suppression *problem, void *scratch,
                      fl_detections *found);

static inline const float *fl_corners_of(const fl_suppression *problem, fl_detection detection) {
    const size_t box = (size_t)detection.box;
    const size_t place =
        problem->corners_by_class ? box * problem->classes + (size_t)detection.label : box;
    return problem->corners + place * FL_BOX_SIZE;
}

#endif
