// What one interpreter lends to the code that computes for it.

#ifndef FL_BASE_ENV_H
#define FL_BASE_ENV_H

#include <stdatomic.h>

#include "base/cpu.h"
#include "base/paths.h"
#include "base/threads.h"

// What a step has done, for the profile.
typedef struct fl_work {
    const char *kernel;
    uint64_t multiply_adds;
    uint64_t nanoseconds;
} fl_work;

typedef struct fl_env {
    fl_error error;
    fl_memory memory;
    fl_threads *threads;
    struct fl_cache_member *cache_member;  // Optional: see values/weight_cache.h.
    fl_isa isa;
    fl_limits limits;
    int64_t steps_left;  // For the call under way.
    int64_t deadline;    // Likewise, by fl_rough_milliseconds. 0 for none.
    atomic_bool cancelled;
    // Optional. The thread that invokes asks it at every poll whether to cancel, so it is cheap.
    bool (*should_cancel)(void *watcher);
    void *watcher;
    fl_file_access files;
    bool is_profiling;
    fl_work work;  // Of the step under way. The time is that of the subgraphs that it has called.

    // Working memory that every step shares: its contents last for one run of one step.
    void *scratch;
    size_t scratch_bytes;
} fl_env;

// `env` must not move afterwards. Call fl_env_destroy even if this fails.
fl_status fl_env_init(fl_env *env, int thread_count, fl_isa isa);
void fl_env_destroy(fl_env *env);

// Lets the model touch what is under `directory`. NULL allows nothing.
fl_status fl_env_allow_files(fl_env *env, const char *directory);

// Called while planning. The scratch may move, so read env->scratch only when running.
fl_status fl_env_reserve_scratch(fl_env *env, size_t bytes);

// An engine tells the profile what it runs, from the thread that invokes. `kernel` is a literal.
// The multiply-adds are those of the op's definition, however few the algorithm needs.
static inline void fl_env_note_work(fl_env *env, const char *kernel, uint64_t multiply_adds) {
    env->work.kernel = kernel;
    env->work.multiply_adds += multiply_adds;
}

// Starts the limits and the cancellation of a call afresh.
void fl_env_begin_call(fl_env *env);

// Takes from the steps that a call may run, or fails once they are spent.
fl_status fl_env_take_steps(fl_env *env, int count);

// For loops that a model can make long.
fl_status fl_env_poll(fl_env *env);

// The grain for items of which even a few may take long.
enum { FL_HUGE_ITEMS = 0 };

// Spreads `count` items over the threads in ranges of about `grain` or more, the number that is
// worth waking a thread for. Results must not depend on where the ranges are cut. Once the
// interpreter is cancelled, the remaining ranges are dropped.
void fl_parallel(fl_env *env, size_t count, size_t grain, fl_range_task *task, void *context);

// The grain for items that each take about `cycles`.
static inline size_t fl_grain(size_t cycles) {
    enum { WORTHWHILE_CYCLES = 6000, HUGE_CYCLES = 1 << 20 };
    return cycles > HUGE_CYCLES ? FL_HUGE_ITEMS
                                : fl_divide_up(WORTHWHILE_CYCLES, fl_max_size(cycles, 1));
}

#endif
