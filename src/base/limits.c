#include "base/limits.h"

const fl_limits fl_default_limits = {
    .rank = FL_MAX_RANK,
    .tensors = FL_MAX_TENSORS,
    .nodes = FL_MAX_NODES,
    .call_depth = FL_MAX_CALL_DEPTH,
    .nesting = FL_MAX_NESTING,
    .regex_bytes = FL_MAX_REGEX_BYTES,
    .steps = INT64_MAX,
    .milliseconds = FL_NO_TIME_LIMIT,
};
