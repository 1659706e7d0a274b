#include "base/env.h"

#include <inttypes.h>
#include <string.h>

#include "base/cancellation.h"
#include "base/clock.h"

// A long range is cut into pieces, only to look for a cancellation between them. Items may cost
// anything, so the clock decides how long the pieces after the first are.
enum { FIRST_PIECE_GRAINS = 32, FIRST_PIECE_LARGE_ITEMS = 8, PIECE_MILLISECONDS = 8 };

// Starting or waking the workers costs as much as this many grains.
enum { WAKING_GRAINS = 8 };

fl_status fl_env_init(fl_env *env, int thread_count, fl_isa isa) {
    *env =
        (fl_env){.memory = fl_memory_default(&env->error), .isa = isa, .limits = fl_default_limits};
    fl_env_begin_call(env);
    env->threads = fl_threads_create(&env->memory, thread_count);
    return env->threads ? FL_OK : FL_NO_MEMORY;
}

void fl_env_destroy(fl_env *env) {
    fl_threads_destroy(env->threads);
    fl_free(&env->memory, env->scratch);
    fl_free(&env->memory, env->files.directory);
}

fl_status fl_env_allow_files(fl_env *env, const char *directory) {
    if (!directory || !*directory) {
        return FL_OK;
    }
    env->files.directory = fl_copy_text(&env->memory, directory, strlen(directory));
    return env->files.directory ? FL_OK : FL_NO_MEMORY;
}

fl_status fl_env_reserve_scratch(fl_env *env, size_t bytes) {
    if (env->scratch && bytes <= env->scratch_bytes) {
        return FL_OK;
    }
    void *larger = fl_alloc_data(&env->memory, bytes);
    if (!larger) {
        return FL_NO_MEMORY;
    }
    fl_free(&env->memory, env->scratch);
    env->scratch = larger;
    env->scratch_bytes = bytes;
    return FL_OK;
}

void fl_env_begin_call(fl_env *env) {
    const int64_t milliseconds = env->limits.milliseconds;
    env->deadline =
        milliseconds < FL_NO_TIME_LIMIT ? fl_rough_milliseconds() + milliseconds + 1 : 0;
    env->steps_left = env->limits.steps;
    atomic_store_explicit(&env->cancelled, false, memory_order_relaxed);
}

fl_status fl_env_take_steps(fl_env *env, int count) {
    if (count > env->steps_left) {
        fl_error_set(&env->error, "the call passes the limit of %" PRId64 " steps",
                     env->limits.steps);
        return FL_CANCELLED;
    }
    env->steps_left -= count;
    return FL_OK;
}

static bool is_overdue(const fl_env *env) {
    return env->deadline > 0 && fl_rough_milliseconds() >= env->deadline;
}

bool fl_should_stop(const fl_env *env) {
    if (is_overdue(env) || (env->should_cancel && !fl_threads_is_worker(env->threads) &&
                            env->should_cancel(env->watcher))) {
        atomic_store(&((fl_env *)env)->cancelled, true);
    }
    return atomic_load_explicit(&env->cancelled, memory_order_relaxed);
}

fl_status fl_env_poll(fl_env *env) {
    if (fl_should_stop(env)) {
        if (is_overdue(env)) {
            fl_error_set(&env->error, "the call passes the limit of %" PRId64 " ms",
                         env->limits.milliseconds);
        } else {
            fl_error_set(&env->error, "the invocation was cancelled");
        }
        return FL_CANCELLED;
    }
    return FL_OK;
}

typedef struct range_job {
    fl_env *env;
    fl_range_task *task;
    void *context;
    size_t grain;
    size_t first_piece;
} range_job;

static size_t first_piece(size_t grain) {
    if (grain == FL_HUGE_ITEMS) {
        return 1;
    }
    return grain > 1 ? fl_size_mul(grain, FIRST_PIECE_GRAINS) : FIRST_PIECE_LARGE_ITEMS;
}

static void run_range(void *context, size_t begin, size_t end, int thread) {
    const range_job *job = context;
    size_t length = job->first_piece;
    while (!fl_should_stop(job->env)) {
        if (end - begin <= length) {
            job->task(job->context, begin, end, thread);
            return;
        }
        const int64_t began = fl_rough_milliseconds();
        job->task(job->context, begin, begin + length, thread);
        begin += length;
        const bool was_quick = fl_rough_milliseconds() - began <= PIECE_MILLISECONDS;
        length = was_quick ? 2 * length : fl_max_size(length / 2, job->grain);
    }
}

// An item that is a grain by itself may be of any size.
static bool is_worth_sharing(const fl_env *env, size_t count, size_t grain) {
    return count / 2 >= grain &&
           (grain <= 1 || count / WAKING_GRAINS >= grain || fl_threads_are_awake(env->threads));
}

void fl_parallel(fl_env *env, size_t count, size_t grain, fl_range_task *task, void *context) {
    if (!is_worth_sharing(env, count, grain)) {
        if (count > 0) {
            task(context, 0, count, 0);
        }
        return;
    }
    range_job job = {env, task, context, fl_max_size(grain, 1), first_piece(grain)};
    fl_threads_run(env->threads, count, job.grain, run_range, &job);
}
