// Regular expressions with the syntax and the results of RE2, over UTF-8. For a given pattern,
// finding all the matches in a text takes time in proportion to its length.

#ifndef FL_TEXT_REGEX_REGEX_H
#define FL_TEXT_REGEX_REGEX_H

#include "base/env.h"

// It holds the memory for searching too, so it serves one search at a time.
typedef struct fl_regex fl_regex;

// A failure leaves NULL.
fl_status fl_regex_compile(fl_env *env, const char *pattern, size_t length, fl_regex **regex);
void fl_regex_free(fl_regex *regex);  // Takes NULL.

// Group 0 is the whole match, and counts as one.
size_t fl_regex_group_count(const fl_regex *regex);

// The text has at most INT32_MAX bytes.
fl_status fl_regex_matches_whole(fl_regex *regex, const char *text, size_t length, bool *matches);

// Groups past these cannot be named in a rewrite, so they are not tracked.
enum { FL_REGEX_SPANS = 10 };

// In bytes. That of a group which took no part is empty.
typedef struct fl_span {
    uint32_t begin;
    uint32_t end;
} fl_span;

typedef struct fl_regex_query {
    const char *text;
    size_t length;  // At most INT32_MAX.
    size_t spans;   // How many to report: at least 1, and no more than there are groups.
} fl_regex_query;

void fl_regex_start(fl_regex *regex, const fl_regex_query *query);

// Finds the leftmost match after the last one, which it may not touch if it is empty. Leaves
// `spans` NULL if there is none, and otherwise valid until the next call.
fl_status fl_regex_next(fl_regex *regex, const fl_span **spans);

#endif
