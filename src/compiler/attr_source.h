// Where a node keeps its attributes: in the options of a builtin node, the NodeDef of a Flex one,
// or the FlexBuffer map or C struct of any other custom one.

#ifndef FL_COMPILER_ATTR_SOURCE_H
#define FL_COMPILER_ATTR_SOURCE_H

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

// `place` is an `option` or `option_count` of an fl_attr.
int32_t fl_attr_option_int(const void *options, uint16_t place);

#endif
