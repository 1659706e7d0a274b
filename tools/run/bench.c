// Times Invoke.

#include <stdlib.h>
#include <time.h>

#include "run.h"

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

bool bench(session *self, const settings *chosen, double init_seconds, double first_seconds) {
    int warmups = 1;
    const double cold = seconds_now();
    for (; warmups < chosen->warmup_runs; warmups++) {
        if (!invoke(self)) {
            return false;
        }
    }
    const double warm = seconds_now();

    static double times[MOST_RUNS];
    size_t runs = 0;
    double total = 0;
    const double deadline = warm + chosen->seconds;
    while (runs < (size_t)chosen->runs || (runs < MOST_RUNS && seconds_now() < deadline)) {
        const double began = seconds_now();
        if (!invoke(self)) {
            return false;
        }
        times[runs] = seconds_now() - began;
        total += times[runs++];
    }
    qsort(times, runs, sizeof *times, compare_doubles);
    printf("kernels  %s\n", FlexliteInterpreterGetInstructionSet(self->interpreter));
    printf("start    %.3f ms to the first result\n", 1e3 * (init_seconds + first_seconds));
    printf("invoke   %.3f ms median, %.3f least, %.3f at the 90th percentile, of %zu runs\n",
           1e3 * times[runs / 2], 1e3 * times[0], 1e3 * times[runs * 9 / 10], runs);
    printf("memory   %.2f MB at most, beside the model file\n",
           1e-6 * (double)FlexliteInterpreterGetMemoryUse(self->interpreter).peak_bytes);
    if (chosen->is_benchmark_model) {  // The line of it that scripts look for.
        printf(
            "Inference timings in us: Init: %.0f, First inference: %.0f, Warmup (avg): %g, "
            "Inference (avg): %g\n",
            1e6 * init_seconds, 1e6 * first_seconds, 1e6 * (first_seconds + warm - cold) / warmups,
            1e6 * total / (double)runs);
    }
    return true;
}
