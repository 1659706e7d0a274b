// Bounds the work of one input by processor time, which a busy machine does not stretch.

#ifndef FL_TESTS_PATIENCE_H
#define FL_TESTS_PATIENCE_H

#include "base/env.h"

// With more, a mere pass over the data would count as too slow.
enum { MEMORY_LIMIT = 8 << 20 };

// Starts the clock for an input. Work that goes on long after it should have been cancelled is a
// finding, and aborts.
void patience_start(void);
void patience_stop(void);
bool patience_is_exhausted(void);

// Has the work of `env` cancelled once the time is up, in the way that a deadline does.
void patience_watch(fl_env *env);

#endif
