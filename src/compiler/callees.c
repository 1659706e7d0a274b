#include "compiler/callees.h"

#include "graph/builder.h"

enum { MOST_FUNCTIONS = TFLITE_STABLEHLO_CASE_PARAMS_MAX_BRANCHES_COUNT };

// An attribute with a count in the options is a list in a NodeDef.
static fl_attr_value function_at(const fl_node_def *node, const fl_attr *attr, int position) {
    fl_attr_value value = fl_node_def_attr(node, attr->name);
    if (attr->option_count && value.kind == FL_ATTR_VALUE_LIST) {
        fl_attr_items functions = fl_attr_items_of(&value, FL_ATTR_VALUE_FUNCTION);
        for (int i = 0; i <= position; i++) {
            if (!fl_attr_next_item(&functions, &value)) {
                return (fl_attr_value){FL_ATTR_VALUE_NONE};
            }
        }
        return value;
    }
    return position == 0 ? value : (fl_attr_value){FL_ATTR_VALUE_NONE};
}

int fl_callee_count(const fl_attr_source *source, const fl_attr *attr) {
    if (source->options && attr->option_count) {
        return fl_attr_option_int(source->options, attr->option_count);
    }
    int count = 1;
    while (source->kind == FL_FROM_NODE_DEF && count <= MOST_FUNCTIONS &&
           function_at(&source->node_def, attr, count).kind == FL_ATTR_VALUE_FUNCTION) {
        count++;
    }
    return count;
}

static fl_status find_by_index(fl_error *error, const fl_module *module, const void *options,
                               const fl_attr *attr, int position, fl_graph **graph) {
    const uint16_t place = (uint16_t)(attr->option + (size_t)position * sizeof(int32_t));
    const int index = options ? fl_attr_option_int(options, place) : -1;
    if (index < 0 || index >= module->graph_count) {
        return FL_FAIL(error, "it calls subgraph %d, but the model has %d", index,
                       module->graph_count);
    }
    *graph = module->graphs[index];
    return FL_OK;
}

static fl_status find_by_name(fl_error *error, const fl_module *module, const fl_node_def *node,
                              const fl_attr *attr, int position, fl_graph **graph) {
    if (position >= MOST_FUNCTIONS) {
        return FL_FAIL(error, "attribute `%s`: it has more than %d functions", attr->name,
                       MOST_FUNCTIONS);
    }
    const fl_attr_value function = function_at(node, attr, position);
    if (function.kind != FL_ATTR_VALUE_FUNCTION) {
        return FL_FAIL(error, "attribute `%s`: the NodeDef must have it as a function", attr->name);
    }
    *graph = fl_module_find_graph(module, function.bytes.data, function.bytes.size);
    if (*graph) {
        return FL_OK;
    }
    return FL_FAIL(error, "it calls the function '%.*s', but no subgraph has that name",
                   (int)fl_min_size(function.bytes.size, 128), (const char *)function.bytes.data);
}

fl_status fl_find_callee(fl_error *error, const fl_module *module, const fl_attr_source *source,
                         const fl_attr *attr, int position, fl_graph **graph) {
    if (source->kind == FL_FROM_OPTIONS) {
        return find_by_index(error, module, source->options, attr, position, graph);
    }
    if (source->kind == FL_FROM_NODE_DEF) {
        return find_by_name(error, module, &source->node_def, attr, position, graph);
    }
    return FL_FAIL(error,
                   "as a custom op it has lost the function that it calls; convert the model "
                   "with this op in `target_spec.experimental_select_user_tf_ops`");
}
