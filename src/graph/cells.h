// Lets an op that only moves fixed-size cells move strings, packed integers and variants too.

#ifndef FL_GRAPH_CELLS_H
#define FL_GRAPH_CELLS_H

#include "graph/op.h"

typedef fl_status fl_cell_mover(fl_call *call);

// Calls `move` as if it were the `run` of an FL_OP_MOVES_CELLS op. The outputs have their shapes,
// and all but those of strings their memory.
fl_status fl_run_on_cells(fl_call *call, fl_cell_mover *move);

// Provides output `index`, of this shape, from runs of `width` elements of `from`, which has the
// same type. Run i of the output is run picks[i] there, and the caller has checked that it exists.
fl_status fl_call_pick(fl_call *call, int index, const fl_shape *shape, const fl_tensor *from,
                       const size_t *picks, size_t width);

// The same for a vector of `count` single elements.
fl_status fl_call_pick_vector(fl_call *call, int index, size_t count, const fl_tensor *from,
                              const size_t *picks);

// As fl_call_allocate, for lengths that may be too great.
fl_status fl_call_allocate_vector(fl_call *call, int index, size_t length);
fl_status fl_call_allocate_matrix(fl_call *call, int index, size_t rows, size_t columns);

#endif
