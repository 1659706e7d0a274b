// A regular expression that is compiled again only when its pattern changes.

#ifndef FL_ENGINES_KEPT_REGEX_H
#define FL_ENGINES_KEPT_REGEX_H

#include "text/regex/regex.h"
#include "values/strings.h"

// Starts zeroed.
typedef struct fl_kept_regex {
    fl_regex *regex;
    fl_string pattern;  // A copy of what it was compiled from.
} fl_kept_regex;

fl_status fl_keep_regex(fl_env *env, fl_kept_regex *kept, fl_string pattern);
void fl_forget_regex(fl_env *env, fl_kept_regex *kept);

#endif
