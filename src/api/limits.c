// The limits that a host sets.

#include <inttypes.h>

#include "api/handles.h"
#include "flexlite.h"

// Narrows one of the limits that have a ceiling.
static TfLiteStatus lower(const TfLiteInterpreterOptions *options, int *limit, int ceiling,
                          int64_t value, const char *what) {
    if (value > ceiling) {
        return fl_refuse(&options->reporter, "the limit on %s can be at most %d, not %" PRId64,
                         what, ceiling, value);
    }
    *limit = (int)value;
    return kTfLiteOk;
}

TfLiteStatus FlexliteInterpreterOptionsSetLimit(TfLiteInterpreterOptions *options,
                                                FlexliteLimit which, int64_t value) {
    if (FL_IS_NULL(NULL, options)) {
        return kTfLiteError;
    }
    if (value < 0) {
        return fl_refuse(&options->reporter, "a limit cannot be %" PRId64, value);
    }
    fl_limits *limits = &options->limits;
    switch (which) {
    case kFlexliteLimitMilliseconds:
        limits->milliseconds = fl_min_int(value, FL_NO_TIME_LIMIT);
        return kTfLiteOk;
    case kFlexliteLimitSteps:
        limits->steps = value;
        return kTfLiteOk;
    case kFlexliteLimitRank:
        return lower(options, &limits->rank, FL_MAX_RANK, value, "rank");
    case kFlexliteLimitTensors:
        return lower(options, &limits->tensors, FL_MAX_TENSORS, value, "tensors");
    case kFlexliteLimitNodes:
        return lower(options, &limits->nodes, FL_MAX_NODES, value, "nodes");
    case kFlexliteLimitCallDepth:
        return lower(options, &limits->call_depth, FL_MAX_CALL_DEPTH, value, "the depth of calls");
    case kFlexliteLimitNesting:
        return lower(options, &limits->nesting, FL_MAX_NESTING, value, "nesting");
    case kFlexliteLimitRegexBytes:
        return lower(options, &limits->regex_bytes, FL_MAX_REGEX_BYTES, value,
                     "a regular expression");
    }
    return fl_refuse(&options->reporter, "there is no limit %d", (int)which);
}
