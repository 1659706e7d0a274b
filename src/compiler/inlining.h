// A composite's decomposition is lowered into the program that calls it, so that the passes, the
// folding and the memory plan see its nodes like any others.

#ifndef FL_COMPILER_INLINING_H
#define FL_COMPILER_INLINING_H

#include "compiler/lower.h"

typedef struct fl_graph_size {
    size_t tensors;
    size_t nodes;
    size_t bulk;
} fl_graph_size;

// Adds the size of `graph` and of all that may be inlined into it. Stops once past the limit.
void fl_measure_graph(const fl_compile_options *options, const fl_graph *graph, int depth,
                      fl_graph_size *size);

// Finds the subgraph to lower in place of `node`, or NULL if the node must be a step of its own.
fl_status fl_find_inlined(const fl_lowering *lowering, const fl_graph *graph, const fl_node *node,
                          fl_graph **inlined);

#endif
