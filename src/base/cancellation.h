// For work that can take far longer than a pass over its operands. Where it cannot return a status,
// it gives up and leaves nonsense, and the next fl_env_poll reports why.

#ifndef FL_BASE_CANCELLATION_H
#define FL_BASE_CANCELLATION_H

#include "base/env.h"

// Whether the call was cancelled or is past its time. Any thread may ask.
bool fl_should_stop(const fl_env *env);

// Asks only now and then, for loops whose turns may be short. Starts as {env}.
typedef struct fl_pacer {
    const fl_env *env;
    size_t unasked;
} fl_pacer;

// Before a turn that handles about this many elements.
static inline bool fl_pacer_stops(fl_pacer *pacer, size_t elements) {
    enum { ELEMENTS_BETWEEN_QUESTIONS = 1 << 18 };
    pacer->unasked += elements + 1;
    if (pacer->unasked < ELEMENTS_BETWEEN_QUESTIONS) {
        return false;
    }
    const bool stops = fl_should_stop(pacer->env);
    pacer->unasked = stops ? ELEMENTS_BETWEEN_QUESTIONS : 0;
    return stops;
}

// The same, where there is a status to return.
static inline fl_status fl_pacer_poll(fl_pacer *pacer, size_t elements) {
    return fl_pacer_stops(pacer, elements) ? fl_env_poll((fl_env *)pacer->env) : FL_OK;
}

// base/threads.c. Only the thread that invokes may ask the watcher.
bool fl_threads_is_worker(const fl_threads *threads);

#endif
