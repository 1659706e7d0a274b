// How the ops of any family reach a resource variable.

#ifndef FL_GRAPH_VARIABLES_H
#define FL_GRAPH_VARIABLES_H

#include "graph/op.h"

extern const fl_resource_kind fl_variable_kind;

// The value has no data before the first assignment, which the second function refuses.
fl_status fl_find_variable(fl_call *call, const fl_tensor *handle, fl_tensor **value);
fl_status fl_check_assigned(fl_call *call, const fl_tensor *value);

// The value of the variable that input `index` names, which must have one, of this type.
fl_status fl_open_variable(fl_call *call, int index, TfLiteType type, fl_tensor **value);

// Makes a value fit to be written. It is copied if a snapshot or a constant shares its data.
fl_status fl_edit_variable(fl_call *call, fl_tensor *value);

#endif
