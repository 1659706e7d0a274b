#ifndef FL_COMPILER_MISSING_OPS_H
#define FL_COMPILER_MISSING_OPS_H

#include "graph/binding.h"

// The row that runs a node, or NULL if flexlite lacks the op or that version of it.
const fl_binding *fl_resolve_node(const fl_node *node);

// Fails with one message that lists every op that `graph` and the subgraphs it calls need, and
// that nothing runs.
fl_status fl_check_missing_ops(fl_env *env, const fl_graph *graph, bool suggests_fallback);

#endif
