#include "ops/ctc/ctc.h"
#include "ops/table.h"

static const fl_attr greedy_attrs[] = {
    {"merge_repeated", FL_ATTR_BOOL, FL_PARAM(fl_ctc_params, merges_repeats)},
    {"blank_index", FL_ATTR_INT, FL_PARAM(fl_ctc_params, blank), .fallback = -1},
    {0},
};

static const fl_attr beam_attrs[] = {
    {"merge_repeated", FL_ATTR_BOOL, FL_PARAM(fl_ctc_params, merges_repeats), .fallback = true},
    {"beam_width", FL_ATTR_INT, FL_PARAM(fl_ctc_params, beam_width), .required = true,
     .positive = true},
    {"top_paths", FL_ATTR_INT, FL_PARAM(fl_ctc_params, path_count), .required = true,
     .positive = true},
    {0},
};

static fl_status adapt_greedy(fl_call *call) {
    fl_ctc_params *params = call->params;
    params->beam_width = params->path_count = 1;
    return FL_OK;
}

const fl_binding fl_ctc_bindings[] = {
    {FL_TENSORFLOW("CTCBeamSearchDecoder", &fl_op_ctc_decode), .function = FL_CTC_BEAM,
     .attrs = beam_attrs},
    {FL_TENSORFLOW("CTCGreedyDecoder", &fl_op_ctc_decode), .function = FL_CTC_GREEDY,
     .attrs = greedy_attrs, .adapt = adapt_greedy},
    {0},
};
