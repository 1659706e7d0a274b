#include "compiler/attr_source.h"

#include "ops/table.h"

static fl_status open_custom_options(fl_error *error, fl_bytes options, const fl_binding *row,
                                     fl_attr_source *source) {
    if (row->options_size > options.size) {
        return FL_FAIL(error, "its options have %zu bytes, but need %d", options.size,
                       row->options_size);
    }
    if (row->options_size > 0) {
        source->options = options.data;
        return FL_OK;
    }
    *source = (fl_attr_source){FL_FROM_MAP, .map = fl_flexbuffer_root(options)};
    if (options.size > 0 && source->map.kind != FL_FLEXBUFFER_MAP) {
        return FL_FAIL(error, "its options are not a FlexBuffer map of attributes");
    }
    return FL_OK;
}

fl_status fl_attr_source_open(fl_error *error, const fl_node *node, const fl_binding *row,
                              fl_attr_source *source) {
    *source = (fl_attr_source){FL_FROM_OPTIONS, node->node.builtin_data};
    const char *name = row->name;
    if (!name) {
        return FL_OK;
    }
    const fl_bytes options = {node->node.custom_initial_data,
                              (size_t)node->node.custom_initial_data_size};
    // TFLite's own ParseExample, a custom op, also takes the options of a Flex node.
    const bool has_node_def =
        fl_flex_op_name(node->registration.custom_name) ||
        (!row->is_custom && fl_flexbuffer_root(options).kind == FL_FLEXBUFFER_VECTOR);
    if (!has_node_def) {
        return open_custom_options(error, options, row, source);
    }
    source->kind = FL_FROM_NODE_DEF;
    FL_TRY(fl_node_def_parse(error, options.data, options.size, &source->node_def));
    const fl_bytes op = source->node_def.op;
    if (!fl_bytes_equal_text(op, name)) {
        return FL_FAIL(error, "its NodeDef is for the op '%.*s'", (int)fl_min_size(op.size, 64),
                       (const char *)op.data);
    }
    return FL_OK;
}

int32_t fl_attr_option_int(const void *options, uint16_t place) {
    int32_t value;
    memcpy(&value, (const char *)options + place - 1, sizeof value);
    return value;
}
