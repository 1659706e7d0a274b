// Lets an op that only moves fixed-size cells move strings, packed integers and variants too.

#ifndef FL_GRAPH_CELLS_H
#define FL_GRAPH_CELLS_H

#include "graph/op.h"

typedef fl_status fl_cell_mover(fl_call *call);

// Calls `move` as if it were the `run` of an FL_OP_MOVES_CELLS op. The outputs have their shapes,
// and all but those of strings their memory.
fl_status fl_run_on_cells(fl_call *call, fl_cell_mover *move);

#endif
