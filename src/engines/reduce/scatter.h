// Folds each row of a tensor into the row of another that an index chose. It computes on stored
// values, in the order of the rows, and keeps long sums in the wide type.

#ifndef FL_ENGINES_REDUCE_SCATTER_H
#define FL_ENGINES_REDUCE_SCATTER_H

#include "engines/reduce/wide.h"

#define FL_DROPPED_ROW SIZE_MAX

typedef struct fl_scatter {
    fl_fold fold;
    size_t rows;
    size_t columns;
    bool continues;  // From what `to` holds. Then only the rows that are targets are touched.
} fl_scatter;

// Reserves the scratch that a run needs.
fl_status fl_scatter_plan(fl_env *env, const fl_scatter *scatter, const fl_tensor *to);

// Before a run, the caller writes here the target of each row: a row of `to`, or FL_DROPPED_ROW.
static inline size_t *fl_scatter_targets(const fl_env *env) {
    return env->scratch;
}

// The maximum or minimum of no rows is the opposite finite bound of the type.
void fl_scatter_run(fl_env *env, const fl_scatter *scatter, const fl_tensor *to,
                    const fl_tensor *from);

// As a sum of single ones. With `only_once`, an element is 1 however often it is a target.
void fl_scatter_count(fl_env *env, const fl_scatter *scatter, const fl_tensor *to, bool only_once);

#endif
