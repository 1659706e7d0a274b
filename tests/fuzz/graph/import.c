#include "import.h"

#include "engines/convert.h"
#include "options.h"
#include "values/strings.h"

static void import_values(tensor_sketch *to, const fl_tensor *from) {
    const size_t count = fl_min_size(fl_tensor_count(from), MAX_VALUES);
    if (from->type == kTfLiteString) {
        fl_proto_writer writer = {sketch_alloc(2 * from->bytes)};
        for (size_t i = 0; i < count; i++) {
            const fl_string text = fl_strings_get(from, i);
            fl_proto_write_bytes(&writer, 1, text.data, text.length);
        }
        to->strings = (fl_bytes){writer.data, writer.size};
        return;
    }
    if (from->type == kTfLiteUInt8 && from->shape.rank == 1 && from->bytes > MAX_VALUES &&
        to->quantization == UNQUANTIZED) {
        fl_proto_writer writer = {sketch_alloc(2 * from->bytes)};
        fl_proto_write_bytes(&writer, 1, from->data, from->bytes);
        to->strings = (fl_bytes){writer.data, writer.size};
        return;
    }
    double numbers[MAX_VALUES];
    const bool is_convertible = fl_type_in(from->type, FL_TYPES_CONVERTIBLE);
    const size_t kept = is_convertible ? count : fl_min_size(count, from->bytes);
    fl_convert(kTfLiteFloat64, numbers, is_convertible ? from->type : kTfLiteUInt8, from->data,
               kept);
    to->numbers = sketch_copy(numbers, kept * sizeof(double));
}

static tensor_sketch import_tensor(const fl_graph *graph, int index) {
    const TfLiteTensor *public = &graph->context.tensors[index];
    const fl_tensor *declared = &graph->extras[index].declared;
    const fl_quant *quant = &declared->quant;
    tensor_sketch tensor = {
        .type = (uint8_t)declared->type,
        .role = public->is_variable ? VARIABLE : PLAIN,
        .quantization = (uint8_t)fl_min_int(quant->channels, PER_CHANNEL),
        .axis = (int8_t)quant->axis,
        .scale = quant->scale,
        .zero_point = quant->zero_point,
        .block_size = quant->block_size,
        .shape = declared->shape,
    };
    if (public->quantization.type == kTfLiteBlockwiseQuantization) {
        tensor.quantization = IN_BLOCKS;
        tensor.block_scales =
            ((const TfLiteBlockwiseQuantization *)public->quantization.params)->scale;
    }
    if (declared->data) {
        tensor.role = CONSTANT;
        import_values(&tensor, declared);
    }
    return tensor;
}

static bool import_indices(indices *to, const TfLiteIntArray *from) {
    for (int i = 0; i < from->size; i++) {
        add_index(to, from->data[i]);
    }
    return to->count == from->size;
}

static bool import_node(graph_sketch *graph, const fl_node *from) {
    node_sketch node = {from->registration.builtin_code};
    const char *name = from->registration.custom_name;
    keep_builtin_options(&node, from->node.builtin_data);
    if (name) {
        node.name = sketch_copy(name, strlen(name));
        node.options = sketch_copy(from->node.custom_initial_data,
                                   (size_t)from->node.custom_initial_data_size);
    }
    return import_indices(&node.inputs, from->node.inputs) &&
           import_indices(&node.outputs, from->node.outputs) &&
           import_indices(&node.intermediates, from->node.intermediates) && add_node(graph, &node);
}

static bool import_graph(graph_sketch *to, const fl_graph *from) {
    to->name = sketch_copy(from->name, strlen(from->name));
    bool fits =
        import_indices(&to->inputs, from->inputs) && import_indices(&to->outputs, from->outputs);
    for (int i = 0; fits && i < fl_graph_tensor_count(from); i++) {
        const tensor_sketch tensor = import_tensor(from, i);
        fits = add_tensor(to, &tensor) >= 0;
    }
    for (int i = 0; fits && i < from->node_count; i++) {
        fits = import_node(to, &from->nodes[i]);
    }
    return fits;
}

static void import_input(tensor_sketch *to, const step_tensor *from) {
    fl_error error;
    fl_tensor given = {(void *)sketch_copy(from->bytes.data, from->bytes.size).data,
                       from->bytes.size, .type = from->type};
    if (from->type == to->type && to->role != CONSTANT &&
        fl_shape_from_ints(&error, from->dims, from->rank, &given.shape) == FL_OK) {
        to->shape = given.shape;
        import_values(to, &given);
    }
}

static void import_step(sketch *self, const fl_module *module, const case_step *step) {
    const fl_signature *signature = NULL;
    for (int i = 0; i < module->signature_count; i++) {
        signature = strcmp(module->signatures[i].key, step->signature) == 0 ? &module->signatures[i]
                                                                            : signature;
    }
    graph_sketch *graph = &self->graphs[signature ? signature->graph : 0];
    graph->is_signature = true;
    for (int i = 0; i < step->input_count && i < graph->inputs.count; i++) {
        int index = graph->inputs.at[i];
        for (int k = 0; signature && k < signature->input_count; k++) {
            const fl_port *port = &signature->inputs[k];
            index = strcmp(port->name, step->inputs[i].name) == 0 ? port->tensor : index;
        }
        import_input(&graph->tensors[index], &step->inputs[i]);
    }
}

bool sketch_import(sketch *self, const fl_module *module, const step_list *steps) {
    self->run = (run_sketch){0};
    self->graph_count = 0;
    for (int i = 0; i < module->graph_count; i++) {
        graph_sketch *graph = add_graph(self);
        if (!graph || !import_graph(graph, module->graphs[i])) {
            return false;
        }
    }
    // The first step that works has the last word.
    for (int i = steps->count - 1; i >= 0; i--) {
        if (!steps->steps[i].fails || i == steps->count - 1) {
            import_step(self, module, &steps->steps[i]);
        }
    }
    return true;
}
