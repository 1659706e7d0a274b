// Ops that make, measure or change strings.

#ifndef FL_OPS_TEXT_TEXT_H
#define FL_OPS_TEXT_TEXT_H

#include "graph/op.h"
#include "values/strings.h"

typedef struct fl_string_join_params {
    int32_t count;
    fl_string separator;
} fl_string_join_params;

typedef enum fl_text_unit {
    FL_UNIT_BYTE,
    FL_UNIT_UTF8_CHAR,
} fl_text_unit;

typedef struct fl_string_length_params {
    fl_text_unit unit;
} fl_string_length_params;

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

extern const fl_op fl_op_as_string;
extern const fl_op fl_op_projection;
extern const fl_op fl_op_skip_gram;
extern const fl_op fl_op_string_join;
extern const fl_op fl_op_string_length;
extern const fl_op fl_op_string_strip;

#endif
