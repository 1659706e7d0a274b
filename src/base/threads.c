#include "base/threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/cancellation.h"
#include "base/cores.h"
#include "base/cpu.h"

// A waiting thread spins, then offers its core to others, and at last sleeps: about 20
// microseconds and 2 milliseconds on a core that nobody else wants.
enum { SPINS = 1000, YIELDS = 4000 };

// The job word: a serial number, whether workers may still join, and how many are inside.
enum { INSIDE_MASK = 0x3ff, OPEN = 0x400, SERIAL_UNIT = 0x800 };

// A share is a range of items, packed so that one compare-and-swap takes from either end. A thread
// takes one part in so many of what is left.
enum { END_SHIFT = 32, PARTS = 3 };

typedef struct member {
    alignas(FL_CACHE_LINE) _Atomic uint64_t share;
    fl_threads *pool;
    pthread_t handle;
    bool is_asleep;  // These two are under the lock.
    int barred_core;
} member;

struct fl_threads {
    alignas(FL_CACHE_LINE) _Atomic uint32_t job;
    atomic_int sleepers;  // That nobody has woken yet.
    atomic_bool stopping;
    fl_range_task *task;
    void *context;
    size_t first_item;
    size_t least;

    alignas(FL_CACHE_LINE) int count;
    bool has_begun;
    int started;    // Members 1 to `started` have a thread.
    pid_t process;  // A forked child has none of the workers, and does all the work itself.
    fl_memory *memory;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    member members[];
};

// The owner takes from the front and others from the back, so that what it has cached stays its.
static void work_through(const fl_threads *pool, member *from, int self) {
    const bool own = from == &pool->members[self];
    uint64_t share = atomic_load_explicit(&from->share, memory_order_relaxed);
    while ((uint32_t)share != share >> END_SHIFT) {
        const size_t begin = (uint32_t)share;
        const size_t left = (size_t)(share >> END_SHIFT) - begin;
        const size_t part = fl_max_size(left / PARTS, pool->least);
        const size_t taken = left < part + part / 2 ? left : part;
        const uint64_t rest = own ? share + taken : share - ((uint64_t)taken << END_SHIFT);
        if (atomic_compare_exchange_weak(&from->share, &share, rest)) {
            const size_t first = pool->first_item + begin + (own ? 0 : left - taken);
            pool->task(pool->context, first, first + taken, self);
            share = atomic_load_explicit(&from->share, memory_order_relaxed);
        }
    }
}

static void run_tasks(fl_threads *pool, int self) {
    for (int distance = 0; distance < pool->count; distance++) {
        work_through(pool, &pool->members[(self + distance) % pool->count], self);
    }
}

static void back_off(unsigned attempt) {
    if (attempt < SPINS) {
        fl_cpu_relax();
    } else {
        sched_yield();
    }
}

static bool is_new(uint32_t job, uint32_t last) {
    return (job & OPEN) && job / SERIAL_UNIT != last / SERIAL_UNIT;
}

// With the lock held, which it gives up.
static void get_up(member *self) {
    const int core = self->barred_core;
    self->barred_core = FL_NO_CORE;
    pthread_mutex_unlock(&self->pool->lock);
    fl_lift_bar(core);
}

static void sleep_until_new(member *self, uint32_t last) {
    fl_threads *pool = self->pool;
    pthread_mutex_lock(&pool->lock);
    atomic_fetch_add(&pool->sleepers, 1);
    self->is_asleep = !is_new(atomic_load(&pool->job), last) && !atomic_load(&pool->stopping);
    if (!self->is_asleep) {
        atomic_fetch_sub(&pool->sleepers, 1);
    }
    while (self->is_asleep) {
        pthread_cond_wait(&pool->wake, &pool->lock);
    }
    get_up(self);
}

static void *work(void *argument) {
    member *self = argument;
    fl_threads *pool = self->pool;
    pthread_mutex_lock(&pool->lock);
    get_up(self);
    fl_cpu_flush_denormals();
    uint32_t last = 0;
    unsigned idle = 0;
    while (!atomic_load_explicit(&pool->stopping, memory_order_relaxed)) {
        uint32_t job = atomic_load_explicit(&pool->job, memory_order_relaxed);
        if (is_new(job, last) && atomic_compare_exchange_strong(&pool->job, &job, job + 1)) {
            run_tasks(pool, (int)(self - pool->members));
            atomic_fetch_sub(&pool->job, 1);
            last = job;
            idle = 0;
        } else if (idle < SPINS + YIELDS) {
            back_off(idle++);
        } else {
            sleep_until_new(self, last);
            idle = 0;
        }
    }
    return NULL;
}

static void wake_workers(fl_threads *pool) {
    pthread_mutex_lock(&pool->lock);
    for (member *worker = pool->members + 1; worker <= pool->members + pool->started; worker++) {
        if (worker->is_asleep) {
            worker->is_asleep = false;
            worker->barred_core = fl_bar_from_this_core(worker->handle);
        }
    }
    atomic_store(&pool->sleepers, 0);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->wake);
}

static void start_workers(fl_threads *pool) {
    pool->has_begun = true;
    pool->process = getpid();
    pthread_mutex_lock(&pool->lock);
    for (; pool->started + 1 < pool->count; pool->started++) {
        member *next = &pool->members[pool->started + 1];
        next->pool = pool;
        if (pthread_create(&next->handle, NULL, work, next) != 0) {
            break;
        }
        next->barred_core = fl_bar_from_this_core(next->handle);
    }
    pthread_mutex_unlock(&pool->lock);
}

static void run_job(fl_threads *pool, uint32_t count) {
    for (int i = 0; i < pool->count; i++) {
        const uint64_t begin = (uint64_t)count * (uint64_t)i / (uint64_t)pool->count;
        const uint64_t end = (uint64_t)count * (uint64_t)(i + 1) / (uint64_t)pool->count;
        atomic_store_explicit(&pool->members[i].share, begin | end << END_SHIFT,
                              memory_order_relaxed);
    }
    atomic_fetch_add(&pool->job, SERIAL_UNIT + OPEN);
    if (!pool->has_begun) {
        start_workers(pool);
    } else if (atomic_load(&pool->sleepers) > 0 && pool->process == getpid()) {
        wake_workers(pool);
    }
    run_tasks(pool, 0);
    uint32_t job = atomic_fetch_sub(&pool->job, OPEN);
    for (unsigned attempt = 0; job & INSIDE_MASK; attempt += attempt < SPINS) {
        back_off(attempt);
        job = atomic_load(&pool->job);
    }
}

void fl_threads_run(fl_threads *threads, size_t count, size_t least, fl_range_task *task,
                    void *context) {
    if (threads->count == 1 || count <= least) {
        if (count > 0) {
            task(context, 0, count, 0);
        }
        return;
    }
    threads->least = fl_max_size(least, 1);
    threads->task = task;
    threads->context = context;
    for (size_t done = 0; done < count;) {
        const uint32_t batch = (uint32_t)fl_min_size(count - done, UINT32_MAX);
        threads->first_item = done;
        run_job(threads, batch);
        done += batch;
    }
}

fl_threads *fl_threads_create(fl_memory *memory, int count) {
    count = count > 1 ? (int)fl_min_int(fl_min_int(count, fl_count_cores()), FL_MAX_THREADS) : 1;
    const size_t bytes = sizeof(fl_threads) + (size_t)count * sizeof(member);
    fl_threads *threads = fl_alloc_data(memory, bytes);
    if (!threads) {
        return NULL;
    }
    memset(threads, 0, bytes);
    threads->count = count;
    threads->memory = memory;
    pthread_mutex_init(&threads->lock, NULL);
    pthread_cond_init(&threads->wake, NULL);
    return threads;
}

static void stop_workers(fl_threads *pool) {
    atomic_store(&pool->stopping, true);
    wake_workers(pool);
    for (int i = 1; i <= pool->started; i++) {
        pthread_join(pool->members[i].handle, NULL);
    }
    pthread_cond_destroy(&pool->wake);
    pthread_mutex_destroy(&pool->lock);
}

void fl_threads_destroy(fl_threads *threads) {
    if (threads) {
        if (!threads->has_begun || threads->process == getpid()) {
            stop_workers(threads);
        }
        fl_free(threads->memory, threads);
    }
}

int fl_threads_count(const fl_threads *threads) {
    return threads->count;
}

bool fl_threads_are_awake(const fl_threads *threads) {
    return threads->started > atomic_load_explicit(&threads->sleepers, memory_order_relaxed);
}

bool fl_threads_is_worker(const fl_threads *threads) {
    bool is_worker = false;
    for (int i = 1; threads && i <= threads->started; i++) {
        is_worker |= pthread_equal(threads->members[i].handle, pthread_self()) != 0;
    }
    return is_worker;
}
