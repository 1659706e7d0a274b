// A thread pool for many short jobs in a row. Workers spin between the jobs of one Invoke and
// sleep soon after it. The caller works too, and never waits for a worker that has not started.

#ifndef FL_BASE_THREADS_H
#define FL_BASE_THREADS_H

#include "base/memory.h"

typedef struct fl_threads fl_threads;

// Handles items `begin` to `end - 1`. `thread` is below fl_threads_count(), and no two tasks hold
// the same one at once.
typedef void fl_range_task(void *context, size_t begin, size_t end, int thread);

// `count` includes the caller, and is cut down to the number of cores. The workers start with the
// first job. If one cannot, the rest do its share.
fl_threads *fl_threads_create(fl_memory *memory, int count);
void fl_threads_destroy(fl_threads *threads);
int fl_threads_count(const fl_threads *threads);

// Whether a job would have help at once, without a call to the system.
bool fl_threads_are_awake(const fl_threads *threads);

// Returns when all `count` items are done. Each thread begins with a contiguous share, so that
// successive layers keep the same rows on the same core. The ranges shrink to about `least` items
// towards the end, so that the threads finish together.
void fl_threads_run(fl_threads *threads, size_t count, size_t least, fl_range_task *task,
                    void *context);

#endif
