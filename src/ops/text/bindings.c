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

static const fl_attr unit_attrs[] = {
    {"unit", FL_ATTR_CHOICE, FL_PARAM(fl_text_unit_params, unit), .choices = "BYTE|UTF8_CHAR"},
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

static const fl_attr case_attrs[] = {
    {"encoding", FL_ATTR_CHOICE, FL_PARAM(fl_text_unit_params, unit), .choices = "''|utf-8"},
    {0},
};

static const fl_attr buckets_attrs[] = {
    {"num_buckets", FL_ATTR_INT64, FL_PARAM(fl_buckets_params, count), .required = true},
    {"key", FL_ATTR_INT64, FL_PARAM(fl_buckets_params, key), .is_list = true},
    {0},
};

static const fl_attr split_attrs[] = {
    {"maxsplit", FL_ATTR_INT, FL_PARAM(fl_split_text_params, max_splits), .fallback = -1},
    {"skip_empty", FL_ATTR_BOOL, FL_PARAM(fl_split_text_params, skips_empty), .fallback = true},
    {0},
};

static const fl_attr reduce_join_attrs[] = {
    {"separator", FL_ATTR_TEXT, FL_PARAM(fl_reduce_join_params, separator)},
    {"keep_dims", FL_ATTR_BOOL, FL_PARAM(fl_reduce_join_params, keeps_dims)},
    {0},
};

static const fl_attr ngrams_attrs[] = {
    {"ngram_widths", FL_ATTR_INT, FL_PARAM(fl_ngrams_params, widths), .is_list = true,
     .required = true},
    {"separator", FL_ATTR_TEXT, FL_PARAM(fl_ngrams_params, separator), .required = true},
    {"left_pad", FL_ATTR_TEXT, FL_PARAM(fl_ngrams_params, left_pad), .required = true},
    {"right_pad", FL_ATTR_TEXT, FL_PARAM(fl_ngrams_params, right_pad), .required = true},
    {"pad_width", FL_ATTR_INT, FL_PARAM(fl_ngrams_params, padding), .required = true},
    {"preserve_short_sequences", FL_ATTR_BOOL, FL_PARAM(fl_ngrams_params, keeps_short_rows),
     .required = true},
    {0},
};

static const fl_attr unicode_attrs[] = {
    {"input_encoding", FL_ATTR_TEXT, FL_PARAM(fl_unicode_params, from_name)},
    {"output_encoding", FL_ATTR_CHOICE, FL_PARAM(fl_unicode_params, to),
     .choices = "UTF-8|UTF-16-BE|UTF-32-BE"},
    {"errors", FL_ATTR_CHOICE, FL_PARAM(fl_unicode_params, policy),
     .choices = "replace|ignore|strict"},
    {"replacement_char", FL_ATTR_INT, FL_PARAM(fl_unicode_params, replacement),
     .fallback = FL_REPLACEMENT_CHARACTER},
    {"replace_control_characters", FL_ATTR_BOOL, FL_PARAM(fl_unicode_params, replaces_controls)},
    {0},
};

static const fl_attr static_replace_attrs[] = {
    {"pattern", FL_ATTR_TEXT, FL_PARAM(fl_regex_params, pattern), .required = true},
    {"rewrite", FL_ATTR_TEXT, FL_PARAM(fl_regex_params, rewrite), .required = true},
    {"replace_global", FL_ATTR_BOOL, FL_PARAM(fl_regex_params, replaces_all), .fallback = true},
    {0},
};

static const fl_attr replace_attrs[] = {
    {"replace_global", FL_ATTR_BOOL, FL_PARAM(fl_regex_params, replaces_all), .fallback = true},
    {0},
};

static const fl_attr static_match_attrs[] = {
    {"pattern", FL_ATTR_TEXT, FL_PARAM(fl_regex_params, pattern), .required = true},
    {0},
};

static const fl_attr format_attrs[] = {
    {"template", FL_ATTR_TEXT, FL_PARAM(fl_format_params, text), .fallback_text = "%s"},
    {"placeholder", FL_ATTR_TEXT, FL_PARAM(fl_format_params, placeholder), .fallback_text = "%s"},
    {"summarize", FL_ATTR_INT64, FL_PARAM(fl_format_params, edge), .fallback = 3},
    {0},
};

static const fl_attr report_attrs[] = {
    {"message", FL_ATTR_TEXT, FL_PARAM(fl_format_params, text)},
    {"first_n", FL_ATTR_INT64, FL_PARAM(fl_format_params, most_times), .fallback = -1},
    {"summarize", FL_ATTR_INT64, FL_PARAM(fl_format_params, edge), .fallback = 3},
    {0},
};

static const fl_attr print_attrs[] = {
    {"output_stream", FL_ATTR_CHOICE, FL_PARAM(fl_print_params, stream),
     .choices = "stderr|stdout|log(info)|log(warning)|log(error)"},
    {"end", FL_ATTR_TEXT, FL_PARAM(fl_print_params, end), .fallback_text = "\n"},
    {0},
};

static const fl_attr bytes_attrs[] = {
    {"pad", FL_ATTR_BOOL, FL_PARAM(fl_bytes_params, pads)},
    {"little_endian", FL_ATTR_BOOL, FL_PARAM(fl_bytes_params, is_little_endian), .fallback = true},
    {0},
};

static fl_status require_all_inputs(fl_call *call) {
    for (int i = 0; i < call->input_count; i++) {
        if (!call->inputs[i]) {
            return FL_FAIL(call->error, "input `%s` is missing", call->op->inputs[i].name);
        }
    }
    return FL_OK;
}

static fl_status find_input_encoding(fl_call *call) {
    fl_unicode_params *params = call->params;
    return fl_find_encoding(call->error, params->from_name.data, params->from_name.length,
                            &params->from);
}

// Only here does TensorFlow count a replaced control character as an error.
static fl_status adapt_transcode(fl_call *call) {
    fl_unicode_params *params = call->params;
    params->refuses_controls = params->replaces_controls;
    return find_input_encoding(call);
}

const fl_binding fl_text_bindings[] = {
    {FL_BUILTIN(LshProjection, 1, &fl_op_projection), .attrs = projection_attrs},
    {FL_BUILTIN(SkipGram, 1, &fl_op_skip_gram), .attrs = skip_gram_attrs},
    {FL_TENSORFLOW("AsString", &fl_op_as_string), .attrs = as_string_attrs},
    {FL_TENSORFLOW("StringJoin", &fl_op_string_join), .attrs = join_attrs},
    {FL_TENSORFLOW("StringLength", &fl_op_string_length), .attrs = unit_attrs},
    {FL_TENSORFLOW("StringStrip", &fl_op_string_strip)},
    {FL_TENSORFLOW("StringLower", &fl_op_change_case), .function = FL_TO_LOWER,
     .attrs = case_attrs},
    {FL_TENSORFLOW("StringUpper", &fl_op_change_case), .function = FL_TO_UPPER,
     .attrs = case_attrs},
    {FL_TENSORFLOW("StringToHashBucket", &fl_op_hash_buckets), .function = FL_HASH64,
     .attrs = buckets_attrs},
    {FL_TENSORFLOW("StringToHashBucketFast", &fl_op_hash_buckets), .function = FL_FINGERPRINT64,
     .attrs = buckets_attrs},
    {FL_TENSORFLOW("StringToHashBucketStrong", &fl_op_hash_buckets), .function = FL_SIPHASH,
     .attrs = buckets_attrs},
    {FL_TENSORFLOW("StringSplit", &fl_op_split_text), .function = FL_SPLIT_AT_ANY_BYTE,
     .attrs = split_attrs},
    {FL_TENSORFLOW("StringSplitV2", &fl_op_split_text), .function = FL_SPLIT_AT_SEPARATOR,
     .attrs = split_attrs},
    {FL_TENSORFLOW("Substr", &fl_op_substring), .attrs = unit_attrs},
    {FL_TENSORFLOW("ReduceJoin", &fl_op_reduce_join), .attrs = reduce_join_attrs},
    {FL_TENSORFLOW("StringNGrams", &fl_op_ngrams), .attrs = ngrams_attrs},
    {FL_TENSORFLOW("UnicodeDecode", &fl_op_decode_text), .attrs = unicode_attrs,
     .adapt = find_input_encoding},
    {FL_TENSORFLOW("UnicodeDecodeWithOffsets", &fl_op_decode_text_with_offsets),
     .attrs = unicode_attrs, .adapt = find_input_encoding},
    {FL_TENSORFLOW("UnicodeEncode", &fl_op_encode_text), .attrs = unicode_attrs},
    {FL_TENSORFLOW("UnicodeTranscode", &fl_op_transcode_text), .attrs = unicode_attrs,
     .adapt = adapt_transcode},
    {FL_TENSORFLOW("StaticRegexReplace", &fl_op_regex_replace), .attrs = static_replace_attrs},
    {FL_TENSORFLOW("RegexReplace", &fl_op_regex_replace), .attrs = replace_attrs,
     .adapt = require_all_inputs},
    {FL_TENSORFLOW("StaticRegexFullMatch", &fl_op_regex_match), .attrs = static_match_attrs},
    {FL_TENSORFLOW("RegexFullMatch", &fl_op_regex_match), .adapt = require_all_inputs},
    {FL_TENSORFLOW("StringToNumber", &fl_op_to_number)},
    {FL_TENSORFLOW("StringFormat", &fl_op_format), .attrs = format_attrs},
    {FL_TENSORFLOW("Assert", &fl_op_assert), .attrs = report_attrs},
    {FL_TENSORFLOW("Print", &fl_op_print_through), .attrs = report_attrs},
    {FL_TENSORFLOW("PrintV2", &fl_op_print), .attrs = print_attrs},
    {FL_TENSORFLOW("EncodeBase64", &fl_op_base64), .function = FL_ENCODE, .attrs = bytes_attrs},
    {FL_TENSORFLOW("DecodeBase64", &fl_op_base64), .function = FL_DECODE},
    {FL_TENSORFLOW("DecodeRaw", &fl_op_decode_raw), .attrs = bytes_attrs},
    {FL_TENSORFLOW("DecodePaddedRaw", &fl_op_decode_raw), .attrs = bytes_attrs,
     .adapt = require_all_inputs},
    {FL_TENSORFLOW("Fingerprint", &fl_op_fingerprint)},
    {FL_TENSORFLOW("UnsortedSegmentJoin", &fl_op_segment_join), .attrs = reduce_join_attrs},
    {0},
};
