// Sets of code points in the making. A set is all the ranges of a regex from `start` on, so that a
// part of a class can be folded or negated where it lies.

#ifndef FL_TEXT_REGEX_RANGES_H
#define FL_TEXT_REGEX_RANGES_H

#include "text/regex/program.h"

fl_status fl_ranges_add(fl_regex *regex, uint32_t first, uint32_t last);

// Adds whatever differs from a member only in case.
fl_status fl_ranges_fold(fl_regex *regex, size_t start);

fl_status fl_ranges_negate(fl_regex *regex, size_t start);

// Makes a class of the set, and gives the instruction that consumes a member.
fl_status fl_ranges_finish(fl_regex *regex, size_t start, fl_regex_instruction *instruction);

#endif
