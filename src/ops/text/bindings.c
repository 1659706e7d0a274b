#include "ops/table.h"
#include "ops/text/text.h"

static const fl_attr as_string_attrs[] = {
    {"fill", FL_ATTR_TEXT, FL_PARAM(fl_as_string_params, fill)},
    {"width", FL_ATTR_INT, FL_PARAM(fl_as_string_params, width), .fallback = -1},
    {"precision", FL_ATTR_INT, FL_PARAM(fl_as_string_params, precision), .fallback = -1},
    {"scientific", FL_ATTR_BOOL, FL_PARAM(fl_as_string_params, scientific)},
    {"shortest", FL_ATTR_BOOL, FL_PARAM(fl_as_string_params, shortest)},
    {0},
};

static const fl_attr join_attrs[] = {
    {"N", FL_ATTR_INT, FL_PARAM(fl_string_join_params, count), .required = true},
    {"separator", FL_ATTR_TEXT, FL_PARAM(fl_string_join_params, separator)},
    {0},
};

static const fl_attr length_attrs[] = {
    {"unit", FL_ATTR_CHOICE, FL_PARAM(fl_string_length_params, unit), .choices = "BYTE|UTF8_CHAR"},
    {0},
};

static const fl_attr projection_attrs[] = {
    {"type", FL_ATTR_INT, FL_PARAM(fl_projection_params, form),
     FL_OPTION(TfLiteLSHProjectionParams, type)},
    {0},
};

static const fl_attr skip_gram_attrs[] = {
    {"ngram_size", FL_ATTR_INT, FL_PARAM(fl_skip_gram_params, size),
     FL_OPTION(TfLiteSkipGramParams, ngram_size)},
    {"max_skip_size", FL_ATTR_INT, FL_PARAM(fl_skip_gram_params, max_skip),
     FL_OPTION(TfLiteSkipGramParams, max_skip_size)},
    {"include_all_ngrams", FL_ATTR_BOOL, FL_PARAM(fl_skip_gram_params, includes_shorter),
     FL_OPTION(TfLiteSkipGramParams, include_all_ngrams)},
    {0},
};

const fl_binding fl_text_bindings[] = {
    {FL_BUILTIN(LshProjection, 1, &fl_op_projection), .attrs = projection_attrs},
    {FL_BUILTIN(SkipGram, 1, &fl_op_skip_gram), .attrs = skip_gram_attrs},
    {FL_TENSORFLOW("AsString", &fl_op_as_string), .attrs = as_string_attrs},
    {FL_TENSORFLOW("StringJoin", &fl_op_string_join), .attrs = join_attrs},
    {FL_TENSORFLOW("StringLength", &fl_op_string_length), .attrs = length_attrs},
    {FL_TENSORFLOW("StringStrip", &fl_op_string_strip)},
    {0},
};
