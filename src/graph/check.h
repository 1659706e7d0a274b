// The builder's checks, on each tensor and on how the whole is wired.

#ifndef FL_GRAPH_CHECK_H
#define FL_GRAPH_CHECK_H

#include "graph/builder.h"

// The public tensor of one of these types starts with no data, and owns what it gets.
enum { FL_TYPES_UNSIZED = FL_TYPE(String) | FL_TYPE(Resource) | FL_TYPE(Variant) };

// Fills `declared`, whose arrays and data then belong to the module or to the caller of the
// builder. The message of a failure does not name the tensor.
fl_status fl_check_tensor(fl_module *module, const fl_tensor_spec *spec, fl_tensor *declared);

// For a tensor whose scales and zero points lie in other tensors. The first finds those two, of
// which the second may be -1, and returns false for any other tensor.
bool fl_find_scale_tensors(const fl_graph *graph, int tensor, int32_t holders[2]);
fl_status fl_check_scale_tensors(const fl_graph *graph, int tensor);

fl_status fl_check_wiring(const fl_module *module);

#endif
