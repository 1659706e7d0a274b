#include "ops/recurrent/recurrent.h"
#include "ops/table.h"

enum { ONE_STEP = 2, SEQUENCE = 3 };

// TFLite's recurrent ops name their options alike.
// clang-format off
#define OPTION(options, name, kind, field) \
    {#name, kind, FL_PARAM(fl_recurrent_params, field), FL_OPTION(options, name)}

#define COMMON_ATTRS(options)                                                           \
    OPTION(options, activation, FL_ATTR_INT, layer.activation),                         \
    OPTION(options, asymmetric_quantize_inputs, FL_ATTR_BOOL, layer.asymmetric_inputs), \
    {"variables", FL_ATTR_VARIABLES, FL_PARAM(fl_recurrent_params, variables)}

#define LSTM_ATTRS(options)                                     \
    COMMON_ATTRS(options),                                      \
    OPTION(options, cell_clip, FL_ATTR_FLOAT, layer.cell_clip), \
    OPTION(options, proj_clip, FL_ATTR_FLOAT, layer.projection_clip)
// clang-format on

static const fl_attr lstm_attrs[] = {
    LSTM_ATTRS(TfLiteLSTMParams),
    {"time_major", FL_ATTR_BOOL, FL_PARAM(fl_recurrent_params, layer.time_major), .fallback = true},
    {0},
};

static const fl_attr sequence_lstm_attrs[] = {
    LSTM_ATTRS(TfLiteUnidirectionalSequenceLSTMParams),
    OPTION(TfLiteUnidirectionalSequenceLSTMParams, time_major, FL_ATTR_BOOL, layer.time_major),
    {0},
};

static const fl_attr bidirectional_lstm_attrs[] = {
    LSTM_ATTRS(TfLiteBidirectionalSequenceLSTMParams),
    OPTION(TfLiteBidirectionalSequenceLSTMParams, time_major, FL_ATTR_BOOL, layer.time_major),
    OPTION(TfLiteBidirectionalSequenceLSTMParams, merge_outputs, FL_ATTR_BOOL, merges_outputs),
    {0},
};

static const fl_attr rnn_attrs[] = {COMMON_ATTRS(TfLiteRNNParams), {0}};

static const fl_attr sequence_rnn_attrs[] = {
    COMMON_ATTRS(TfLiteSequenceRNNParams),
    OPTION(TfLiteSequenceRNNParams, time_major, FL_ATTR_BOOL, layer.time_major),
    {0},
};

static const fl_attr bidirectional_rnn_attrs[] = {
    COMMON_ATTRS(TfLiteBidirectionalSequenceRNNParams),
    OPTION(TfLiteBidirectionalSequenceRNNParams, time_major, FL_ATTR_BOOL, layer.time_major),
    OPTION(TfLiteBidirectionalSequenceRNNParams, merge_outputs, FL_ATTR_BOOL, merges_outputs),
    {0},
};

static const fl_attr svdf_attrs[] = {
    COMMON_ATTRS(TfLiteSVDFParams),
    {"rank", FL_ATTR_INT, FL_PARAM(fl_recurrent_params, rank), FL_OPTION(TfLiteSVDFParams, rank),
     .positive = true},
    {0},
};

static const fl_binding *basic_lstm_variant(const void *options) {
    static const fl_binding basic = {FL_BUILTIN(Lstm, 4, &fl_op_basic_lstm), .attrs = lstm_attrs};
    return ((const TfLiteLSTMParams *)options)->kernel_type == kTfLiteLSTMBasicKernel ? &basic
                                                                                      : NULL;
}

const fl_binding fl_recurrent_bindings[] = {
    {FL_BUILTIN(Lstm, 4, &fl_op_lstm), .function = ONE_STEP, .attrs = lstm_attrs,
     .takes_intermediates = true, .variant = basic_lstm_variant},
    {FL_BUILTIN(UnidirectionalSequenceLstm, 4, &fl_op_lstm), .function = SEQUENCE,
     .attrs = sequence_lstm_attrs, .takes_intermediates = true},
    {FL_BUILTIN(BidirectionalSequenceLstm, 3, &fl_op_bidirectional_lstm), .function = SEQUENCE,
     .attrs = bidirectional_lstm_attrs},
    {FL_BUILTIN(Rnn, 3, &fl_op_rnn), .function = ONE_STEP, .attrs = rnn_attrs},
    {FL_BUILTIN(UnidirectionalSequenceRnn, 3, &fl_op_rnn), .function = SEQUENCE,
     .attrs = sequence_rnn_attrs},
    {FL_BUILTIN(BidirectionalSequenceRnn, 3, &fl_op_bidirectional_rnn), .function = SEQUENCE,
     .attrs = bidirectional_rnn_attrs},
    {FL_BUILTIN(Svdf, 4, &fl_op_svdf), .attrs = svdf_attrs},
    {0},
};
