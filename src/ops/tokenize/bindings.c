#include "ops/table.h"
#include "ops/tokenize/tokenize.h"

static const fl_attr wordpiece_attrs[] = {
    {"suffix_indicator", FL_ATTR_TEXT, FL_PARAM(fl_wordpiece_params, suffix_mark),
     .required = true},
    {"unknown_token", FL_ATTR_TEXT, FL_PARAM(fl_wordpiece_params, unknown), .required = true},
    {"use_unknown_token", FL_ATTR_BOOL, FL_PARAM(fl_wordpiece_params, uses_unknown),
     .required = true},
    {"max_bytes_per_word", FL_ATTR_INT, FL_PARAM(fl_wordpiece_params, most_word_bytes),
     .required = true},
    {"max_chars_per_token", FL_ATTR_INT, FL_PARAM(fl_wordpiece_params, most_piece_characters)},
    {"split_unknown_characters", FL_ATTR_BOOL,
     FL_PARAM(fl_wordpiece_params, splits_unknown_characters)},
    {"output_row_partition_type", FL_ATTR_CHOICE, FL_PARAM(fl_wordpiece_params, gives_splits),
     .choices = "row_lengths|row_splits"},
    {0},
};

static const fl_attr bert_normalize_attrs[] = {
    {"get_offsets", FL_ATTR_BOOL, FL_PARAM(fl_bert_normalize_params, gives_offsets)},
    {0},
};

static const fl_attr normal_form_attrs[] = {
    {"normalization_form", FL_ATTR_CHOICE, FL_PARAM(fl_normal_form_params, form),
     .choices = "NFKC|NFC|NFD|NFKD|nfkc|nfc|nfd|nfkd"},
    {0},
};

static const fl_attr sentencepiece_attrs[] = {
    {"model", FL_ATTR_TEXT, FL_PARAM(fl_sentencepiece_params, model), .required = true},
    {0},
};

static fl_status ignore_letter_case(fl_call *call) {
    ((fl_normal_form_params *)call->params)->form %= FL_NFKC_FOLDED;
    return FL_OK;
}

const fl_binding fl_tokenize_bindings[] = {
    {FL_TENSORFLOW("WhitespaceTokenizeWithOffsets", &fl_op_split_code_points)},
    {FL_TENSORFLOW("TFText>WhitespaceTokenizeWithOffsetsV2", &fl_op_split_at_spaces)},
    {FL_TENSORFLOW("RegexSplitWithOffsets", &fl_op_regex_split)},
    {FL_TENSORFLOW("NormalizeUTF8", &fl_op_normal_form), .attrs = normal_form_attrs,
     .adapt = ignore_letter_case},
    {FL_TENSORFLOW("CaseFoldUTF8", &fl_op_normal_form), .function = FL_NFKC_FOLDED},
    {FL_TENSORFLOW("FastBertNormalize", &fl_op_bert_normalize), .attrs = bert_normalize_attrs},
    {FL_TENSORFLOW("WordpieceTokenizeWithOffsets", &fl_op_wordpiece), .attrs = wordpiece_attrs},
    {FL_TENSORFLOW("FastWordpieceTokenizeWithOffsets", &fl_op_fast_wordpiece)},
    {FL_TENSORFLOW("TFText>FastWordpieceDetokenize", &fl_op_fast_wordpiece_join)},
    {FL_TENSORFLOW("SentencepieceOp", &fl_op_sentencepiece_model), .attrs = sentencepiece_attrs},
    {FL_TENSORFLOW("SentencepieceTokenizeOp", &fl_op_sentencepiece)},
    {FL_TENSORFLOW("SentencepieceTokenizeWithOffsetsOp", &fl_op_sentencepiece)},
    {FL_TENSORFLOW("SentencepieceDetokenizeOp", &fl_op_sentencepiece_join)},
    {FL_TENSORFLOW("SentencepieceVocabSizeOp", &fl_op_sentencepiece_size)},
    {FL_TENSORFLOW("SentencepieceIdToStringOp", &fl_op_sentencepiece_look_up)},
    {FL_TENSORFLOW("SentencepieceStringToIdOp", &fl_op_sentencepiece_look_up)},
    {FL_TENSORFLOW("TFText>FastSentencepieceTokenize", &fl_op_fast_sentencepiece)},
    {FL_TENSORFLOW("TFText>FastSentencepieceDetokenize", &fl_op_fast_sentencepiece_join)},
    {0},
};
