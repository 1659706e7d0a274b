// Fills an op's parameters from a node's attributes.

#ifndef FL_COMPILER_ATTRS_H
#define FL_COMPILER_ATTRS_H

#include "compiler/attr_source.h"

// Stores a single attribute that names no subgraph at `param`, as its kind's type.
fl_status fl_attr_read(fl_error *error, const fl_attr_source *source, const fl_attr *attr,
                       void *param);

// Holds the items of a list, and leads to the blocks of the lists read before it.
typedef struct fl_attr_block fl_attr_block;

// Adds a block to `*blocks`, even if it fails.
fl_status fl_attr_read_list(fl_memory *memory, const fl_attr_source *source, const fl_attr *attr,
                            fl_attr_block **blocks, fl_attr_list *list);

void fl_attr_free_blocks(fl_memory *memory, fl_attr_block *blocks);

#endif
