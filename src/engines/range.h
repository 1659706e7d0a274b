// Evenly spaced numbers, of a float or an index type.

#ifndef FL_ENGINES_RANGE_H
#define FL_ENGINES_RANGE_H

#include "base/error.h"
#include "values/type.h"

enum { FL_TYPES_RANGE = FL_TYPES_INDEX | FL_TYPES_FLOAT };

// Each pointer is to one element.
typedef struct fl_range {
    TfLiteType type;
    const void *start;
    const void *limit;
    const void *delta;
} fl_range;

// Steps that lead away from the limit make an empty range if `may_turn_away`, and otherwise fail.
fl_status fl_range_count(fl_error *error, const fl_range *range, bool may_turn_away,
                         int32_t *count);

// Each element is computed from the start, so that errors do not add up.
void fl_range_write(const fl_range *range, void *to, int32_t count);

#endif
