#include "base/cores.h"

#include <sched.h>
#include <stdlib.h>

#include "base/common.h"
#include "base/limits.h"

#if defined(__linux__) && !defined(__ANDROID__)

static int count_allowed_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : FL_MAX_THREADS;
}

int fl_bar_from_this_core(pthread_t thread) {
    const int core = sched_getcpu();
    cpu_set_t cores;
    if (core < 0 || pthread_getaffinity_np(thread, sizeof cores, &cores) != 0 ||
        !CPU_ISSET((size_t)core, &cores)) {
        return FL_NO_CORE;
    }
    CPU_CLR((size_t)core, &cores);
    return pthread_setaffinity_np(thread, sizeof cores, &cores) == 0 ? core : FL_NO_CORE;
}

void fl_lift_bar(int core) {
    cpu_set_t cores;
    if (core != FL_NO_CORE && sched_getaffinity(0, sizeof cores, &cores) == 0) {
        CPU_SET((size_t)core, &cores);
        sched_setaffinity(0, sizeof cores, &cores);
    }
}

#else

static int count_allowed_cores(void) {
    return FL_MAX_THREADS;
}

int fl_bar_from_this_core(pthread_t thread) {
    (void)thread;
    return FL_NO_CORE;
}

void fl_lift_bar(int core) {
    (void)core;
}

#endif

int fl_count_cores(void) {
    const char *text = getenv("FLEXLITE_CORES");
    const long given = text ? strtol(text, NULL, 10) : 0;
    return given > 0 ? (int)fl_min_int(given, FL_MAX_THREADS) : count_allowed_cores();
}
