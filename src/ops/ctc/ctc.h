// Decoders for connectionist temporal classification: from the scores of each class at each step,
// to sequences of labels without the blanks.

#ifndef FL_OPS_CTC_CTC_H
#define FL_OPS_CTC_CTC_H

#include "graph/op.h"

typedef struct fl_ctc_params {
    bool merges_repeats;
    int32_t blank;  // A negative one counts from the end.
    int32_t beam_width;
    int32_t path_count;
} fl_ctc_params;

enum fl_ctc_search { FL_CTC_GREEDY, FL_CTC_BEAM };

// Its function is an fl_ctc_search.
extern const fl_op fl_op_ctc_decode;

#endif
