#include "api/placeholder.h"

#include <stdio.h>
#include <stdlib.h>

#include "graph/builder.h"

static const char *port_name(fl_module *module, const char *tensor_name, const char *what,
                             int place) {
    if (tensor_name && *tensor_name) {
        return tensor_name;
    }
    char name[32];
    snprintf(name, sizeof name, "%s%d", what, place);
    return fl_module_copy(module, name, strlen(name) + 1);
}

// While they are sorted, ports hold their place in the list instead of their tensor.
static int compare_ports(const void *first, const void *second) {
    const fl_port *a = first;
    const fl_port *b = second;
    const int order = strcmp(a->name, b->name);
    return order != 0 ? order : a->tensor - b->tensor;
}

static fl_status list_ports(fl_module *module, const char *what, const TfLiteIntArray *list,
                            const fl_port **result, int *count) {
    const TfLiteTensor *tensors = module->graphs[0]->context.tensors;
    fl_port *ports = fl_module_alloc(module, (size_t)list->size, sizeof *ports);
    if (!ports) {
        return FL_NO_MEMORY;
    }
    for (int i = 0; i < list->size; i++) {
        ports[i] = (fl_port){port_name(module, tensors[list->data[i]].name, what, i), i};
        if (!ports[i].name) {
            return FL_NO_MEMORY;
        }
    }
    qsort(ports, (size_t)list->size, sizeof *ports, compare_ports);
    *result = ports;
    *count = 0;
    for (int i = 0; i < list->size; i++) {
        if (i + 1 == list->size || strcmp(ports[i].name, ports[i + 1].name) != 0) {
            ports[(*count)++] = (fl_port){ports[i].name, list->data[ports[i].tensor]};
        }
    }
    return FL_OK;
}

fl_status fl_make_placeholder(fl_module *module, fl_signature *signature) {
    const fl_graph *graph = module->graphs[0];
    fl_signature made = {FL_PLACEHOLDER_KEY};
    FL_TRY(list_ports(module, "input", graph->inputs, &made.inputs, &made.input_count));
    FL_TRY(list_ports(module, "output", graph->outputs, &made.outputs, &made.output_count));
    *signature = made;
    return FL_OK;
}
