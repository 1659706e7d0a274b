#include <stdlib.h>
#include <time.h>

#include "base/env.h"
#include "check.h"

enum { MOST_ITEMS = 300, MOST_THREADS = 5 };

typedef struct tally {
    int visits[MOST_ITEMS];
    atomic_int holders[MOST_THREADS];
    atomic_int clashes;
} tally;

static void visit(void *context, size_t begin, size_t end, int thread) {
    tally *counts = context;
    if (atomic_fetch_add(&counts->holders[thread], 1) != 0) {
        atomic_fetch_add(&counts->clashes, 1);
    }
    for (size_t item = begin; item < end; item++) {
        counts->visits[item]++;
    }
    atomic_fetch_sub(&counts->holders[thread], 1);
}

static void test_each_item_once(int threads) {
    static fl_env env;
    CHECK_EQUAL(fl_env_init(&env, threads, 0), FL_OK);
    for (size_t job = 0; job < 3000; job++) {
        const size_t count = job * 7 % MOST_ITEMS;
        tally counts = {0};
        fl_parallel(&env, count, job % 9, visit, &counts);
        int wrong = atomic_load(&counts.clashes);
        for (size_t item = 0; item < MOST_ITEMS; item++) {
            wrong += counts.visits[item] != (item < count);
        }
        CHECK_EQUAL(wrong, 0);
        if (job % 1000 == 0) {  // Long enough for the workers to fall asleep.
            nanosleep(&(struct timespec){.tv_nsec = 30000000}, NULL);
        }
    }
    fl_env_destroy(&env);
    CHECK_EQUAL(env.memory.used, 0);
}

// Neither task can end before both have begun, so this returns only if a worker starts or wakes.
static void meet(void *context, size_t begin, size_t end, int thread) {
    (void)begin;
    (void)end;
    atomic_fetch_or((atomic_int *)context, 1 << thread);
    while (atomic_load((atomic_int *)context) != 3) {
        fl_cpu_relax();
    }
}

static void test_workers_take_part(void) {
    static fl_env env;
    CHECK_EQUAL(fl_env_init(&env, 2, 0), FL_OK);
    for (int round = 0; round < 2; round++) {
        atomic_int arrived = 0;
        fl_threads_run(env.threads, 2, 1, meet, &arrived);
        CHECK_EQUAL(atomic_load(&arrived), 3);
        while (fl_threads_are_awake(env.threads)) {
            nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        }
    }
    fl_env_destroy(&env);
}

static void test_small_jobs_start_no_worker(void) {
    static fl_env env;
    CHECK_EQUAL(fl_env_init(&env, 2, 0), FL_OK);
    fl_parallel(&env, MOST_ITEMS, MOST_ITEMS / 3, visit, &(tally){0});
    CHECK(!fl_threads_are_awake(env.threads));
    fl_env_destroy(&env);
}

typedef struct interrupted_job {
    fl_env env;
    size_t done;
} interrupted_job;

static void cancel_meanwhile(void *context, size_t begin, size_t end, int thread) {
    interrupted_job *job = context;
    (void)thread;
    job->done += end - begin;
    atomic_store(&job->env.cancelled, true);
}

static void test_huge_items_stop_after_one(void) {
    static interrupted_job job;
    CHECK_EQUAL(fl_env_init(&job.env, 1, 0), FL_OK);
    fl_parallel(&job.env, MOST_ITEMS, fl_grain(10000000), cancel_meanwhile, &job);
    CHECK_EQUAL(job.done, 1);
    fl_env_destroy(&job.env);
}

static void test_no_more_threads_than_cores(void) {
    static fl_env env;
    CHECK_EQUAL(fl_env_init(&env, 64, 0), FL_OK);
    CHECK_EQUAL(fl_threads_count(env.threads), MOST_THREADS);
    fl_env_destroy(&env);
}

int main(void) {
    setenv("FLEXLITE_CORES", "5", 1);
    for (int threads = 1; threads <= MOST_THREADS; threads++) {
        test_each_item_once(threads);
    }
    test_workers_take_part();
    test_small_jobs_start_no_worker();
    test_huge_items_stop_after_one();
    test_no_more_threads_than_cores();
    return check_status();
}
