// The parts of a model as tuples. Names are bytes, since a file need not hold valid UTF-8.

#include "engine.h"

// Takes over `item`, which may be NULL after an exception. A failure drops the whole tuple.
static void set_item(PyObject **tuple, int index, PyObject *item) {
    if (!item || PyTuple_SetItem(*tuple, index, item) != 0) {
        Py_CLEAR(*tuple);
    }
}

PyObject *tuple_of_ints(const int *ints, int count) {
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        set_item(&tuple, i, PyLong_FromLong(ints[i]));
    }
    return tuple;
}

PyObject *tuple_of(const TfLiteIntArray *ints) {
    return ints ? tuple_of_ints(ints->data, ints->size) : Py_NewRef(Py_None);
}

static PyObject *describe_graph(Engine *self, fl_graph *graph, PyObject *unused) {
    (void)unused;
    return Py_BuildValue("NNiii", tuple_of(graph->inputs), tuple_of(graph->outputs),
                         fl_graph_tensor_count(graph), graph->node_count,
                         self->interpreter->core.module.graph_count);
}

static PyObject *describe_scales(const TfLiteQuantization *quantization) {
    if (quantization->type != kTfLiteAffineQuantization) {
        return Py_NewRef(Py_None);
    }
    const TfLiteAffineQuantization *affine = quantization->params;
    PyObject *scales =
        PyBytes_FromStringAndSize((const char *)affine->scale->data,
                                  (Py_ssize_t)((size_t)affine->scale->size * sizeof(float)));
    return Py_BuildValue("NNi", scales, tuple_of(affine->zero_point), affine->quantized_dimension);
}

static PyObject *describe_blocks(const TfLiteQuantization *quantization) {
    if (quantization->type != kTfLiteBlockwiseQuantization &&
        quantization->type != kTfLiteBlockwiseQuantizationV2) {
        return Py_NewRef(Py_None);
    }
    const TfLiteBlockwiseQuantization *blocks = quantization->params;
    return Py_BuildValue("iiii", blocks->scale, blocks->zero_point, blocks->quantized_dimension,
                         blocks->blocksize);
}

static PyObject *describe_sparsity(const TfLiteSparsity *sparsity) {
    if (!sparsity) {
        return Py_NewRef(Py_None);
    }
    PyObject *levels = PyTuple_New(sparsity->dim_metadata_size);
    for (int i = 0; levels && i < sparsity->dim_metadata_size; i++) {
        const TfLiteDimensionMetadata *level = &sparsity->dim_metadata[i];
        set_item(&levels, i,
                 Py_BuildValue("iiNN", level->format, level->dense_size,
                               tuple_of(level->array_segments), tuple_of(level->array_indices)));
    }
    return Py_BuildValue("NNN", tuple_of(sparsity->traversal_order), tuple_of(sparsity->block_map),
                         levels);
}

// Whether it has a place of its own in the present plan, and so could live in a caller's buffer.
static bool is_planned(const Engine *self, const fl_graph *graph, const TfLiteTensor *tensor) {
    const fl_entry *entry = self->interpreter->core.entries[graph->index];
    const int index = fl_graph_index_of(graph, tensor);
    return entry && fl_entry_is_ready(entry) && index < entry->program->value_count &&
           entry->program->values[index].home == FL_HOME_PUBLIC &&
           tensor->allocation_type == kTfLiteArenaRw;
}

static PyObject *describe_constant(const TfLiteTensor *tensor) {
    return tensor->allocation_type == kTfLiteMmapRo
               ? Py_BuildValue("Nn", PyLong_FromVoidPtr(tensor->data.data),
                               (Py_ssize_t)tensor->bytes)
               : Py_NewRef(Py_None);
}

static PyObject *describe_tensor(Engine *self, fl_graph *graph, PyObject *index) {
    const TfLiteTensor *tensor = find_tensor(graph, index);
    if (!tensor) {
        return NULL;
    }
    return Py_BuildValue(
        "yiNN(fi)NNNNN", tensor->name ? tensor->name : "", tensor->type, tuple_of(tensor->dims),
        tuple_of(TfLiteTensorGetDimsSignature(tensor)), tensor->params.scale,
        tensor->params.zero_point, describe_scales(&tensor->quantization),
        describe_blocks(&tensor->quantization), describe_sparsity(tensor->sparsity),
        PyBool_FromLong(is_planned(self, graph, tensor)), describe_constant(tensor));
}

static PyObject *describe_node(Engine *self, fl_graph *graph, PyObject *object) {
    (void)self;
    const Py_ssize_t index = PyNumber_AsSsize_t(object, NULL);
    if (index < 0 || index >= graph->node_count) {
        return PyErr_Occurred()
                   ? NULL
                   : PyErr_Format(PyExc_ValueError, "Invalid node index %zd: there are %d nodes.",
                                  index, graph->node_count);
    }
    const fl_node *node = &graph->nodes[index];
    const char *name = node->registration.builtin_code == kTfLiteBuiltinDelegate
                           ? "DELEGATE"
                           : fl_registration_name(&node->registration);
    return Py_BuildValue("yNN", name ? name : "", tuple_of(node->node.inputs),
                         tuple_of(node->node.outputs));
}

typedef PyObject *describer(Engine *self, fl_graph *graph, PyObject *index);

// Making a tuple may start the collector, and so let in a thread that would resize what it is of.
static PyObject *describe(Engine *self, describer *work, PyObject *graph_index, PyObject *index) {
    fl_graph *graph = find_graph(self, graph_index);
    if (!graph) {
        return NULL;
    }
    self->is_busy = true;
    PyObject *description = work(self, graph, index);
    self->is_busy = false;
    return description;
}

PyObject *engine_graph(Engine *self, PyObject *const *args, Py_ssize_t count) {
    return check_arguments(count, 1) ? describe(self, describe_graph, args[0], NULL) : NULL;
}

PyObject *engine_tensor(Engine *self, PyObject *const *args, Py_ssize_t count) {
    return check_arguments(count, 2) ? describe(self, describe_tensor, args[0], args[1]) : NULL;
}

PyObject *engine_node(Engine *self, PyObject *const *args, Py_ssize_t count) {
    return check_arguments(count, 2) ? describe(self, describe_node, args[0], args[1]) : NULL;
}

static PyObject *describe_ports(const fl_port *ports, int count) {
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        set_item(&tuple, i, Py_BuildValue("yi", ports[i].name, ports[i].tensor));
    }
    return tuple;
}

PyObject *engine_signatures(Engine *self, PyObject *const *args, Py_ssize_t count) {
    (void)args;
    const fl_module *module = &self->interpreter->core.module;
    PyObject *tuple = check_arguments(count, 0) ? PyTuple_New(module->signature_count) : NULL;
    for (int i = 0; tuple && i < module->signature_count; i++) {
        const fl_signature *signature = &module->signatures[i];
        set_item(&tuple, i,
                 Py_BuildValue("yiNN", signature->key, signature->graph,
                               describe_ports(signature->inputs, signature->input_count),
                               describe_ports(signature->outputs, signature->output_count)));
    }
    return tuple;
}

PyObject *engine_model_bytes(Engine *self, PyObject *const *args, Py_ssize_t count) {
    (void)args;
    const fl_mapping *file = &self->interpreter->model->bytes;
    return check_arguments(count, 0) ? PyBytes_FromStringAndSize(file->data, (Py_ssize_t)file->size)
                                     : NULL;
}

PyObject *engine_has_weight_files(Engine *self, PyObject *const *args, Py_ssize_t count) {
    (void)args;
    const fl_weight_files *files = &self->interpreter->model->weight_files;
    return check_arguments(count, 0) ? PyBool_FromLong(files->group_count > 0) : NULL;
}
