#include "patience.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

// The sanitisers make code some ten times slower, so this allows a stall of about 0.2 s.
enum { TICK_MICROSECONDS = 100 * 1000, FATAL_TICKS = 20 };

static atomic_int ticks;

static void tick(int signal_number) {
    (void)signal_number;
    if (++ticks == FATAL_TICKS) {
        fputs("ERROR: the work goes on long after its deadline\n", stderr);
        abort();
    }
}

static void set_timer(long microseconds) {
    const struct timeval period = {.tv_usec = microseconds};
    setitimer(ITIMER_PROF, &(struct itimerval){period, period}, NULL);
}

void patience_start(void) {
    ticks = 0;
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = tick, .sa_flags = SA_RESTART}, NULL);
    set_timer(TICK_MICROSECONDS);
}

void patience_stop(void) {
    set_timer(0);
}

bool patience_is_exhausted(void) {
    return ticks > 0;
}

static bool should_cancel(void *unused) {
    (void)unused;
    return patience_is_exhausted();
}

void patience_watch(fl_env *env) {
    env->should_cancel = should_cancel;
}
