// What the ops on resource variables share.

#ifndef FL_OPS_STATE_VARIABLES_H
#define FL_OPS_STATE_VARIABLES_H

#include "ops/state/state.h"

// The value of the variable that input `index` names, which must have one, of this type.
fl_status fl_open_variable(fl_call *call, int index, TfLiteType type, fl_tensor **value);

// Makes a value fit to be written. It is copied if a snapshot or a constant shares its data.
fl_status fl_edit_variable(fl_call *call, fl_tensor *value);

// Like fl_parallel, over elements, but a cancellation never leaves a variable half updated.
void fl_update_in_parallel(fl_env *env, size_t count, fl_range_task *task, void *context);

#endif
