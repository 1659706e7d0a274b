// Mutual exclusion, and work that is done once in a process.

#ifndef FL_BASE_LOCKS_H
#define FL_BASE_LOCKS_H

#include <pthread.h>

typedef pthread_mutex_t fl_lock;
typedef pthread_once_t fl_once;

// For static storage.
#define FL_UNLOCKED PTHREAD_MUTEX_INITIALIZER
#define FL_NOT_YET PTHREAD_ONCE_INIT

static inline void fl_lock_create(fl_lock *lock) {
    pthread_mutex_init(lock, NULL);
}

static inline void fl_lock_destroy(fl_lock *lock) {
    pthread_mutex_destroy(lock);
}

static inline void fl_lock_take(fl_lock *lock) {
    pthread_mutex_lock(lock);
}

static inline void fl_lock_release(fl_lock *lock) {
    pthread_mutex_unlock(lock);
}

static inline void fl_do_once(fl_once *once, void (*work)(void)) {
    pthread_once(once, work);
}

#endif
