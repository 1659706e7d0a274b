// Fills an op's parameters from the options of a builtin node, the NodeDef of a Flex one, or the
// FlexBuffer map or C struct of any other custom one.

#ifndef FL_COMPILER_ATTRS_H
#define FL_COMPILER_ATTRS_H

#include "formats/flexbuffer.h"
#include "formats/node_def.h"
#include "graph/binding.h"

typedef struct fl_attr_source {
    enum { FL_FROM_OPTIONS, FL_FROM_NODE_DEF, FL_FROM_MAP } kind;
    const void *options;
    fl_node_def node_def;
    fl_flexbuffer map;
} fl_attr_source;

fl_status fl_attr_source_open(fl_error *error, const fl_node *node, const fl_binding *row,
                              fl_attr_source *source);

// Stores a single attribute that names no subgraph at `param`, as its kind's type.
fl_status fl_attr_read(fl_error *error, const fl_attr_source *source, const fl_attr *attr,
                       void *param);

// Holds the items of a list, and leads to the blocks of the lists read before it.
typedef struct fl_attr_block fl_attr_block;

// Adds a block to `*blocks`, even if it fails.
fl_status fl_attr_read_list(fl_memory *memory, const fl_attr_source *source, const fl_attr *attr,
                            fl_attr_block **blocks, fl_attr_list *list);

void fl_attr_free_blocks(fl_memory *memory, fl_attr_block *blocks);

// How many subgraphs an FL_ATTR_SUBGRAPH names, and the unchecked index of each.
int fl_attr_subgraph_count(const fl_attr_source *source, const fl_attr *attr);
fl_status fl_attr_subgraph(fl_error *error, const fl_module *module, const fl_attr_source *source,
                           const fl_attr *attr, int position, int *index);

#endif
