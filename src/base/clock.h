// Time.

#ifndef FL_BASE_CLOCK_H
#define FL_BASE_CLOCK_H

#include <stdint.h>

// Since some fixed moment. It may lag by a few milliseconds, and is cheap enough for every step.
int64_t fl_rough_milliseconds(void);

// Likewise, and precise.
int64_t fl_nanoseconds(void);

// By the calendar, so it may jump.
double fl_seconds_since_1970(void);

#endif
