// What Unicode says of each code point.

#ifndef FL_TEXT_UNICODE_UNICODE_H
#define FL_TEXT_UNICODE_UNICODE_H

#include "text/utf8.h"

// A property gives each code point one of at most 256 values. Value 0 has the empty name.
typedef struct fl_property {
    const char *const *names;
    const uint32_t *runs;  // In order from 0: the first code point << 8 | the value.
    size_t run_count;
} fl_property;

extern const fl_property fl_categories;  // "Lu", "Nd" and so on.
extern const fl_property fl_scripts;     // "Latin", "Han" and so on.
extern const fl_property fl_casing;      // An fl_case_role.

typedef enum fl_case_role {
    FL_CASELESS,
    FL_CASED,
    FL_CASE_IGNORABLE,
} fl_case_role;

unsigned fl_property_of(const fl_property *property, uint32_t code);

// Every `step`th code point from `first` to `last` maps to the one `shift` further on.
typedef struct fl_case_run {
    uint32_t first;
    uint32_t last : 24;
    uint32_t step : 8;
    int32_t shift;
} fl_case_run;

enum { FL_MAX_CASE_EXPANSION = 3 };

typedef struct fl_case_expansion {
    uint16_t code;
    uint16_t to[FL_MAX_CASE_EXPANSION];  // Then zeros.
} fl_case_expansion;

// Both lists are in order, and hold no mapping that depends on a language or on context.
typedef struct fl_case_map {
    const fl_case_run *runs;
    size_t run_count;
    const fl_case_expansion *expansions;
    size_t expansion_count;
} fl_case_map;

// These two know the letters of Unicode 13, as TensorFlow's do.
extern const fl_case_map fl_lower_case;
extern const fl_case_map fl_upper_case;
extern const fl_case_map fl_folded_case;  // The simple folding, which has no expansions.

// Returns how many code points `code` becomes.
size_t fl_map_case(const fl_case_map *map, uint32_t code, uint32_t to[FL_MAX_CASE_EXPANSION]);

// The property White_Space.
bool fl_is_white_space(uint32_t code);

#endif
