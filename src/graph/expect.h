// Checks of shapes that the rules of an operand cannot express.

#ifndef FL_GRAPH_EXPECT_H
#define FL_GRAPH_EXPECT_H

#include "graph/op.h"

// Refuses input `index`, by the name of its operand, unless it has this shape.
fl_status fl_expect_input(const fl_call *call, int index, const fl_shape *shape);
fl_status fl_expect_vector(const fl_call *call, int index, int32_t length);

// Likewise, unless its shape begins with that of input `prefix`. Gives the rest of its shape.
fl_status fl_expect_prefix(const fl_call *call, int index, int prefix, fl_shape *rest);

#endif
