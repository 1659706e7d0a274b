// The signature that stands in when a model has none.

#ifndef FL_API_PLACEHOLDER_H
#define FL_API_PLACEHOLDER_H

#include "graph/graph.h"

#define FL_PLACEHOLDER_KEY "<placeholder signature>"

// Its ports have the names of the main graph's tensors, or "input0", "output1" and so on. Of two
// with one name, the later counts. A failure leaves `signature` as it was.
fl_status fl_make_placeholder(fl_module *module, fl_signature *signature);

#endif
