// A long sum of float32 tensors is cut into spans that the shape alone decides. Each has a partial
// result, so the sum stays accurate and threads can share it.

#ifndef FL_ENGINES_SPANS_H
#define FL_ENGINES_SPANS_H

#include "values/tensor.h"

typedef struct fl_spans {
    size_t count;
    size_t length;
} fl_spans;

// Cuts `terms` into spans of at most `longest`. There are more, down to a length of `shortest`, if
// the `tiles` of each would be too few to share among threads.
fl_spans fl_cut_spans(size_t terms, size_t shortest, size_t longest, size_t tiles);

// The first span has its partial result in `sum` itself, and the others one after another.
static inline float *fl_partial_result(const fl_tensor *sum, void *others, size_t span) {
    return span == 0 ? sum->data : (float *)((char *)others + (span - 1) * sum->bytes);
}

void fl_join_spans(const fl_spans *spans, const fl_tensor *sum, void *others);

#endif
