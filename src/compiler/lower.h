// From a public graph to a program.

#ifndef FL_COMPILER_LOWER_H
#define FL_COMPILER_LOWER_H

#include "compiler/program.h"

typedef struct fl_lowering {
    const fl_compile_options *options;
    size_t size;  // Of all the programs so far, in tensors and steps.
    size_t bulk;  // Likewise, of their graphs.
    int depth;
} fl_lowering;

// The graph whose nodes are being lowered: the program's own, or one that is inlined into it.
typedef struct fl_scope {
    fl_graph *graph;
    fl_value **values;  // For each of its tensors.
    int site;           // The node of the program's graph that is being lowered.
} fl_scope;

// Each call site has a program of its own, so calls let a small model describe a huge one. Fails if
// `bulk`, which is that of the graphs of some programs, is out of proportion to the module's.
fl_status fl_check_expansion(const fl_module *module, size_t bulk);

// Lowers a subgraph for one call site in `caller`, which then owns it.
fl_status fl_lower_callee(fl_lowering *lowering, fl_program *caller, fl_graph *graph,
                          fl_callee **callee);

// Appends the step for a node: its operands in the op's order, and its parameters.
fl_status fl_bind_node(fl_lowering *lowering, fl_program *program, const fl_scope *scope, int node);

#endif
