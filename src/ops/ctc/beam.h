// A prefix beam search, whose last class is the blank.

#ifndef FL_OPS_CTC_BEAM_H
#define FL_OPS_CTC_BEAM_H

#include "base/env.h"

// Zeroed before the first start. It keeps its memory from one search to the next.
typedef struct fl_beam {
    fl_env *env;
    size_t width;
    size_t classes;
    bool is_single;  // Sums are rounded to float32, so that near ties fall as in TensorFlow.

    struct fl_prefix *prefixes;  // A tree of all that have been in the beam. Its root is empty.
    size_t prefix_count;
    size_t *children;  // For each class. Zeros, except while a prefix is being extended.

    size_t *heap;  // The beam, with the least likely prefix first.
    size_t size;
    size_t *ranked;  // The beam after the last whole step, with the likeliest first.
    size_t ranked_count;
} fl_beam;

// The first four fields must be set.
fl_status fl_beam_start(fl_beam *beam);

fl_status fl_beam_step(fl_beam *beam, const double *logits);

// Writes the labels of one of the ranked prefixes, at most one for each step, and returns how many.
size_t fl_beam_path(const fl_beam *beam, size_t rank, bool merges_repeats, int32_t *labels,
                    double *log_probability);

void fl_beam_release(fl_beam *beam);

#endif
