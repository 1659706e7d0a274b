// The subgraphs that a node calls: by index in a builtin's options, or by name in a NodeDef.

#ifndef FL_COMPILER_CALLEES_H
#define FL_COMPILER_CALLEES_H

#include "compiler/attr_source.h"

// How many subgraphs an FL_ATTR_SUBGRAPH names.
int fl_callee_count(const fl_attr_source *source, const fl_attr *attr);

fl_status fl_find_callee(fl_error *error, const fl_module *module, const fl_attr_source *source,
                         const fl_attr *attr, int position, fl_graph **graph);

#endif
