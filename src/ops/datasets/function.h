// A subgraph that a dataset calls. The dataset may outlive the node that named the subgraph, so
// they share a counted buffer, which the node empties when it goes.
//
// Arguments and results are tuples: lists whose items each have a type of their own.

#ifndef FL_OPS_DATASETS_FUNCTION_H
#define FL_OPS_DATASETS_FUNCTION_H

#include "graph/op.h"
#include "values/list.h"

fl_status fl_tuple_create(fl_pool *pool, size_t length, fl_buffer **tuple);

// Of `count` inputs, from `first` on. The caller releases `*tuple` even if this fails.
fl_status fl_tuple_of_inputs(fl_call *call, int first, int count, fl_buffer **tuple);

static inline fl_list *fl_tuple(fl_buffer *tuple) {
    return fl_buffer_data(tuple);
}

// The function of an op whose parameters are fl_dataset_params, and whose state is an fl_buffer *.
fl_status fl_function_of(fl_call *call, fl_buffer **function);
void fl_function_release(fl_call *call);

// The arguments are the items of three tuples. `*results` comes first unless it is NULL, and is
// replaced. The caller releases it even if this fails.
fl_status fl_function_run(fl_call *call, fl_buffer *function, fl_buffer *element,
                          fl_buffer *captured, fl_buffer **results);

#endif
