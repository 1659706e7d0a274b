// Ops that make, measure or change strings.

#ifndef FL_OPS_TEXT_TEXT_H
#define FL_OPS_TEXT_TEXT_H

#include "graph/binding.h"
#include "text/encoding.h"

typedef struct fl_string_join_params {
    int32_t count;
    fl_string separator;
} fl_string_join_params;

typedef enum fl_text_unit {
    FL_UNIT_BYTE,
    FL_UNIT_UTF8_CHAR,
} fl_text_unit;

typedef struct fl_text_unit_params {
    fl_text_unit unit;
} fl_text_unit_params;

// The parts of a printf conversion.
typedef struct fl_as_string_params {
    fl_string fill;     // One of its flags, or none.
    int32_t width;      // Negative if there is none.
    int32_t precision;  // Likewise.
    bool scientific;
    bool shortest;
} fl_as_string_params;

typedef struct fl_projection_params {
    enum { FL_PROJECTION_SPARSE = 1, FL_PROJECTION_DENSE } form;  // As TFLite numbers them.
} fl_projection_params;

typedef struct fl_skip_gram_params {
    int32_t size;
    int32_t max_skip;  // Between one word and the next.
    bool includes_shorter;
} fl_skip_gram_params;

typedef enum fl_letter_case {
    FL_TO_LOWER,
    FL_TO_UPPER,
} fl_letter_case;

typedef enum fl_hash_function {
    FL_HASH64,
    FL_FINGERPRINT64,
    FL_SIPHASH,
} fl_hash_function;

typedef struct fl_buckets_params {
    int64_t count;
    fl_attr_list key;  // Of int64_t, for FL_SIPHASH.
} fl_buckets_params;

typedef enum fl_split_rule {
    FL_SPLIT_AT_SEPARATOR,  // Or, if it is empty, at runs of spaces.
    FL_SPLIT_AT_ANY_BYTE,   // Of the separator. If it is empty, into single bytes.
} fl_split_rule;

typedef struct fl_split_text_params {
    int32_t max_splits;  // For FL_SPLIT_AT_SEPARATOR. Negative if there is no limit.
    bool skips_empty;    // For FL_SPLIT_AT_ANY_BYTE.
} fl_split_text_params;

typedef struct fl_reduce_join_params {
    fl_string separator;
    bool keeps_dims;
} fl_reduce_join_params;

typedef struct fl_ngrams_params {
    fl_attr_list widths;  // Of int32_t.
    fl_string separator;
    fl_string left_pad;
    fl_string right_pad;
    int32_t padding;  // The most pads on either side of a row. Negative if there is no limit.
    bool keeps_short_rows;
} fl_ngrams_params;

typedef enum fl_error_policy {
    FL_REPLACE_ERRORS,
    FL_IGNORE_ERRORS,
    FL_REFUSE_ERRORS,
} fl_error_policy;

typedef struct fl_unicode_params {
    fl_string from_name;
    fl_text_encoding from;
    fl_text_encoding to;
    fl_error_policy policy;
    int32_t replacement;
    bool replaces_controls;  // Or ignores them, under FL_IGNORE_ERRORS.
    bool refuses_controls;   // Under FL_REFUSE_ERRORS.
} fl_unicode_params;

typedef struct fl_regex_params {
    fl_string pattern;
    fl_string rewrite;
    bool replaces_all;
} fl_regex_params;

typedef struct fl_format_params {
    fl_string text;  // The template, or what comes before the tensors.
    fl_string placeholder;
    int64_t edge;        // How many items to show from both ends of an axis. Negative for all.
    int64_t most_times;  // That a node prints. Negative if there is no limit.
} fl_format_params;

typedef struct fl_print_params {
    enum { FL_STANDARD_ERROR, FL_STANDARD_OUTPUT } stream;  // Or a log, after these.
    fl_string end;
} fl_print_params;

typedef enum fl_direction { FL_ENCODE, FL_DECODE } fl_direction;

typedef struct fl_bytes_params {
    bool pads;
    bool is_little_endian;
} fl_bytes_params;

extern const fl_op fl_op_as_string;
extern const fl_op fl_op_change_case;
extern const fl_op fl_op_decode_text;
extern const fl_op fl_op_decode_text_with_offsets;
extern const fl_op fl_op_encode_text;
extern const fl_op fl_op_hash_buckets;
extern const fl_op fl_op_ngrams;
extern const fl_op fl_op_projection;
extern const fl_op fl_op_reduce_join;
extern const fl_op fl_op_regex_match;
extern const fl_op fl_op_regex_replace;
extern const fl_op fl_op_skip_gram;
extern const fl_op fl_op_split_text;
extern const fl_op fl_op_string_join;
extern const fl_op fl_op_string_length;
extern const fl_op fl_op_string_strip;
extern const fl_op fl_op_substring;
extern const fl_op fl_op_transcode_text;
extern const fl_op fl_op_assert;
extern const fl_op fl_op_base64;  // Its function is an fl_direction.
extern const fl_op fl_op_decode_raw;
extern const fl_op fl_op_fingerprint;
extern const fl_op fl_op_format;
extern const fl_op fl_op_print;
extern const fl_op fl_op_print_through;
extern const fl_op fl_op_segment_join;
extern const fl_op fl_op_to_number;

#endif
