// The int16 softmax as TFLite defines it: by interpolated tables, with no exponent below -10.
// That is several steps away from the exact result, and it is what models were checked against.

#ifndef FL_ENGINES_REDUCE_SOFTMAX_Q16_H
#define FL_ENGINES_REDUCE_SOFTMAX_Q16_H

#include "engines/elementwise/q16.h"

// Starts zeroed. The tables have 15 bits of fraction.
typedef struct fl_softmax_q16 {
    double scale;                              // From a step of the input to 1/65535 of a table.
    int16_t exponential[FL_Q16_SEGMENTS + 1];  // From -10 to 0.
    int16_t reciprocal[FL_Q16_SEGMENTS + 1];   // From 1 to 2.
} fl_softmax_q16;

// Returns false where TFLite has no such softmax. The input's scale must be positive.
bool fl_softmax_q16_plan(fl_softmax_q16 *softmax, const fl_tensor *input, const fl_tensor *output,
                         float beta);

// `output` may be `input`.
void fl_softmax_q16_row(const fl_softmax_q16 *softmax, int16_t *output, const int16_t *input,
                        size_t length);

#endif
