// The scatter engine's short cuts for sums of float32, which need no wide copy of the result.

#ifndef FL_ENGINES_REDUCE_SCATTER_FLOATS_H
#define FL_ENGINES_REDUCE_SCATTER_FLOATS_H

#include "engines/reduce/scatter.h"

// For rows that are not empty. `lists` has the size that the first gives.
size_t fl_scatter_lists_bytes(const fl_scatter *scatter, const fl_tensor *to);
void fl_scatter_by_lists(fl_env *env, const fl_scatter *scatter, const fl_tensor *to,
                         const fl_tensor *from, size_t *lists);

// For single elements, from zeros. It gives up, and returns false, at the first sum that it might
// have to round.
bool fl_scatter_distinct(fl_env *env, const fl_scatter *scatter, const fl_tensor *to,
                         const fl_tensor *from);

#endif
