// The cores that threads run on. Where the system does not tell, there are plenty and any will do.

#ifndef FL_BASE_CORES_H
#define FL_BASE_CORES_H

#include <pthread.h>

enum { FL_NO_CORE = -1 };

// Those that the calling thread may use, or the number in FLEXLITE_CORES.
int fl_count_cores(void);

// A scheduler often queues a thread behind the one that woke it, and takes milliseconds to move it
// to an idle core. This bars `thread` from the caller's core, and returns that or FL_NO_CORE.
int fl_bar_from_this_core(pthread_t thread);

// The barred thread calls this once it runs.
void fl_lift_bar(int core);

#endif
