// Prints where the time of Invoke goes.

#include <string.h>

#include "run.h"

typedef struct totals {
    double invocations;
    double nanoseconds;
    double multiply_adds;
} totals;

static void add_up(void *context, const FlexliteStepProfile *step) {
    totals *all = context;
    all->nanoseconds += (double)step->nanoseconds;
    all->multiply_adds += (double)step->multiply_adds;
}

static void print_figures(const totals *all, double nanoseconds, double multiply_adds) {
    printf("%10.2f %5.1f", 1e-3 * nanoseconds / all->invocations,
           all->nanoseconds > 0 ? 100 * nanoseconds / all->nanoseconds : 0);
    if (multiply_adds > 0 && nanoseconds > 0) {
        printf(" %12.0f %7.1f", multiply_adds / all->invocations, multiply_adds / nanoseconds);
    } else {
        printf("%21s", "");
    }
}

static void print_step(void *context, const FlexliteStepProfile *step) {
    const totals *all = context;
    print_figures(all, (double)step->nanoseconds, (double)step->multiply_adds);
    printf(" %6.0f  %c %-20s %*s%d:%d ", (double)step->runs / all->invocations,
           step->in_bands ? '|' : ' ', step->kernel, 2 * step->depth, "", step->subgraph,
           step->node);
    print_text(stdout, step->op, strlen(step->op));
    putchar(' ');
    if (step->type == kTfLiteNoType) {
        print_text(stdout, step->name, strlen(step->name));
    } else {
        print_heading(stdout, step->name, step->type, step->shape.data, (int)step->shape.count);
    }
    putchar('\n');
}

bool profile(session *self, const settings *chosen) {
    totals all = {0};
    FlexliteInterpreterSetProfiling(self->interpreter, true);
    const double deadline = seconds_now() + chosen->seconds;
    while ((int)all.invocations < chosen->runs || seconds_now() < deadline) {
        all.invocations++;
        if (!invoke(self)) {
            return false;
        }
    }
    FlexliteInterpreterVisitProfile(self->interpreter, add_up, &all);
    printf("%10s %5s %12s %7s %6s    %-20s %s\n", "us", "%", "mul-adds", "GMAC/s", "runs", "kernel",
           "subgraph:node");
    FlexliteInterpreterVisitProfile(self->interpreter, print_step, &all);
    print_figures(&all, all.nanoseconds, all.multiply_adds);
    printf(" %6s  in all, as the mean of %.0f invocations\n", "", all.invocations);
    return true;
}
