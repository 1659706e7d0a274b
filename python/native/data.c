// The data of tensors, through the buffer protocol, so that any NumPy will do.

#include "engine.h"
#include "graph/storage.h"
#include "runtime/delegation.h"

static TfLiteTensor *find_operand(Engine *self, PyObject *const *args, Py_ssize_t count,
                                  Py_ssize_t wanted) {
    return check_arguments(count, wanted) ? find_tensor(find_graph(self, args[0]), args[1]) : NULL;
}

static bool is_constant(const TfLiteTensor *tensor) {
    return tensor->allocation_type == kTfLiteMmapRo;
}

static bool has_type(const Py_buffer *buffer, TfLiteType type) {
    static const char *const formats[] = {
        [kTfLiteFloat16] = "e", [kTfLiteFloat32] = "f", [kTfLiteFloat64] = "d",
        [kTfLiteInt8] = "b",    [kTfLiteInt16] = "h",   [kTfLiteInt32] = "il",
        [kTfLiteInt64] = "lq",  [kTfLiteUInt8] = "B",   [kTfLiteBool] = "?",
    };
    const char *format = buffer->format;
    return (size_t)type < FL_COUNT(formats) && formats[type] && format[0] && !format[1] &&
           strchr(formats[type], format[0]) && (size_t)buffer->itemsize == fl_type_size(type);
}

static bool fits(const Py_buffer *buffer, const TfLiteTensor *tensor) {
    bool fits = has_type(buffer, tensor->type) && buffer->ndim == tensor->dims->size &&
                (size_t)buffer->len == tensor->bytes;
    for (int axis = 0; fits && axis < buffer->ndim; axis++) {
        fits = buffer->shape[axis] == tensor->dims->data[axis];
    }
    return fits;
}

PyObject *engine_write(Engine *self, PyObject *const *args, Py_ssize_t count) {
    Py_buffer buffer;
    if (!check_arguments(count, 3)) {
        return NULL;
    }
    // First, since it may run Python code, and so let another thread in.
    if (PyObject_GetBuffer(args[2], &buffer, PyBUF_ND | PyBUF_FORMAT) != 0) {
        PyErr_Clear();
        return Py_NewRef(Py_False);
    }
    TfLiteTensor *tensor = find_operand(self, args, count, 3);
    const bool is_plain =
        tensor && tensor->data.data && !is_constant(tensor) && fits(&buffer, tensor);
    if (is_plain) {
        memmove(tensor->data.data, buffer.buf, tensor->bytes);
    }
    PyBuffer_Release(&buffer);
    return tensor ? PyBool_FromLong(is_plain) : NULL;
}

static const char *write_bytes(TfLiteTensor *tensor, const Py_buffer *buffer) {
    const size_t bytes = (size_t)buffer->len;
    if (is_constant(tensor)) {
        return "It is constant";
    }
    if (tensor->type == kTfLiteString && fl_public_owns_block(tensor) &&
        !fl_public_realloc(tensor, bytes)) {
        return "There is no memory for it";
    }
    if (bytes != tensor->bytes) {
        return "The value has another size";
    }
    if (bytes > 0 && !tensor->data.data) {
        return "Tensor is unallocated. Call allocate_tensors() first";
    }
    if (bytes > 0) {
        memmove(tensor->data.data, buffer->buf, bytes);
    }
    return NULL;
}

PyObject *engine_write_bytes(Engine *self, PyObject *const *args, Py_ssize_t count) {
    Py_buffer buffer;
    if (!check_arguments(count, 3) || PyObject_GetBuffer(args[2], &buffer, PyBUF_SIMPLE) != 0) {
        return NULL;
    }
    TfLiteTensor *tensor = find_operand(self, args, count, 3);
    const char *cause = tensor ? write_bytes(tensor, &buffer) : NULL;
    PyBuffer_Release(&buffer);
    if (cause) {
        return PyErr_Format(PyExc_ValueError, "Cannot set tensor: %s (tensor %S, '%s').", cause,
                            args[1], tensor->name);
    }
    return tensor ? Py_NewRef(Py_None) : NULL;
}

static TfLiteTensor *find_readable(Engine *self, PyObject *const *args, Py_ssize_t count) {
    fl_graph *graph = check_arguments(count, 2) ? find_graph(self, args[0]) : NULL;
    TfLiteTensor *tensor = graph ? find_tensor(graph, args[1]) : NULL;
    if (!tensor ||
        (tensor->data_is_stale &&
         !check_status(self, fl_make_readable(graph, fl_graph_index_of(graph, tensor))))) {
        return NULL;
    }
    if (tensor->data.data || tensor->bytes == 0) {
        return tensor;
    }
    const fl_entry *entry = self->interpreter->core.entries[graph->index];
    if (!entry || !entry->allocated) {
        PyErr_SetString(PyExc_ValueError, "Tensor data is null. Run allocate_tensors() first.");
    } else {
        PyErr_Format(PyExc_ValueError,
                     "Tensor data is null: tensor %S, '%s', is not kept, or not computed yet. To "
                     "read one from inside the graph after invoke(), create the Interpreter with "
                     "experimental_preserve_all_tensors=True.",
                     args[1], tensor->name);
    }
    return NULL;
}

// Copies through the buffer protocol, which NumPy serves without running Python code.
static bool fill_array(PyObject *array, const TfLiteTensor *tensor) {
    Py_buffer buffer;
    if (PyObject_GetBuffer(array, &buffer, PyBUF_WRITABLE) != 0) {
        return false;
    }
    const bool is_same_size = (size_t)buffer.len == tensor->bytes;
    if (!is_same_size) {
        PyErr_Format(PyExc_ValueError, "Tensor '%s' holds %zu bytes, but its shape needs %zd.",
                     tensor->name, tensor->bytes, buffer.len);
    } else if (tensor->bytes > 0) {
        memcpy(buffer.buf, tensor->data.data, tensor->bytes);
    }
    PyBuffer_Release(&buffer);
    return is_same_size;
}

PyObject *engine_read(Engine *self, PyObject *const *args, Py_ssize_t count) {
    const TfLiteTensor *tensor = find_readable(self, args, count);
    PyObject *dtype = tensor ? PyTuple_GetItem(self->dtypes, tensor->type) : NULL;
    if (!dtype || dtype == Py_None || tensor->sparsity) {
        return dtype ? Py_NewRef(Py_None) : NULL;
    }
    self->is_busy = true;  // Allocating may start the collector, and so let another thread in.
    PyObject *shape = tuple_of(tensor->dims);
    PyObject *array =
        shape ? PyObject_CallFunctionObjArgs(self->new_array, shape, dtype, NULL) : NULL;
    Py_XDECREF(shape);
    self->is_busy = false;
    if (array && !fill_array(array, tensor)) {
        Py_CLEAR(array);
    }
    return array;
}

PyObject *engine_read_bytes(Engine *self, PyObject *const *args, Py_ssize_t count) {
    const TfLiteTensor *tensor = find_readable(self, args, count);
    return tensor ? PyBytes_FromStringAndSize(tensor->data.raw, (Py_ssize_t)tensor->bytes) : NULL;
}

// Lends the memory of a tensor. While it lives, so does the engine, and no tensor moves.
typedef struct View {
    PyObject_HEAD Engine *engine;
    void *data;
    Py_ssize_t bytes;
    bool is_constant;
} View;

PyObject *engine_view(Engine *self, PyObject *const *args, Py_ssize_t count) {
    const TfLiteTensor *tensor = find_readable(self, args, count);
    if (!tensor) {
        return NULL;
    }
    if (!fl_type_in(tensor->type, FL_TYPES_PLAIN & ~FL_TYPE(Resource)) || tensor->sparsity) {
        return PyErr_Format(PyExc_ValueError,
                            "Tensor '%s' is sparse or of type %s, and so has no view. Use "
                            "get_tensor() and set_tensor().",
                            tensor->name, fl_type_name(tensor->type));
    }
    View *view = PyObject_New(View, (PyTypeObject *)view_type);
    if (view) {
        view->engine = (Engine *)Py_NewRef((PyObject *)self);
        view->data = tensor->data.data ? tensor->data.data : view;
        view->bytes = (Py_ssize_t)tensor->bytes;
        view->is_constant = is_constant(tensor);
        self->views++;
    }
    return (PyObject *)view;
}

static int view_get_buffer(View *self, Py_buffer *buffer, int flags) {
    return PyBuffer_FillInfo(buffer, (PyObject *)self, self->data, self->bytes, self->is_constant,
                             flags);
}

static void view_dealloc(View *self) {
    self->engine->views--;
    Py_DECREF(self->engine);
    PyObject_Free(self);
    Py_DECREF(view_type);
}

static PyType_Slot view_slots[] = {
    {Py_bf_getbuffer, view_get_buffer},
    {Py_tp_dealloc, view_dealloc},
    {0},
};

PyType_Spec view_spec = {"flexlite._native.View", sizeof(View),
                         .flags = Py_TPFLAGS_DISALLOW_INSTANTIATION, .slots = view_slots};
