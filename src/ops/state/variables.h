// What the ops on resource variables share.

#ifndef FL_OPS_STATE_VARIABLES_H
#define FL_OPS_STATE_VARIABLES_H

#include "graph/variables.h"
#include "ops/state/state.h"

// Like fl_parallel, over elements, but a cancellation never leaves a variable half updated.
void fl_update_in_parallel(fl_env *env, size_t count, fl_range_task *task, void *context);

#endif
