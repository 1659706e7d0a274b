#include "engine.h"
#include "flexlite.h"

PyObject *view_type;

bool check_idle(const Engine *self) {
    if (self->is_busy) {
        PyErr_SetString(PyExc_RuntimeError,
                        "The interpreter is in use by another thread. Give each thread its own.");
    }
    return !self->is_busy;
}

bool check_movable(const Engine *self) {
    if (self->views > 0) {
        PyErr_SetString(PyExc_RuntimeError,
                        "There is at least 1 reference to the interpreter's memory: an array from "
                        "tensor(), or a slice of one. Keep the function that tensor() returns, "
                        "and not its result.");
    }
    return self->views == 0 && check_idle(self);
}

bool check_arguments(Py_ssize_t given, Py_ssize_t wanted) {
    if (given != wanted) {
        PyErr_Format(PyExc_TypeError, "expected %zd arguments, got %zd", wanted, given);
    }
    return given == wanted;
}

// -1 after an exception.
static int read_index(PyObject *object, const char *what, int count) {
    const Py_ssize_t index = PyNumber_AsSsize_t(object, NULL);
    if (index >= 0 && index < count) {
        return (int)index;
    }
    if (!PyErr_Occurred()) {
        PyErr_Format(PyExc_ValueError, "Invalid %s index %zd exceeds max %s index %d", what, index,
                     what, count - 1);
    }
    return -1;
}

fl_graph *find_graph(const Engine *self, PyObject *index) {
    const fl_module *module = &self->interpreter->core.module;
    const int graph = read_index(index, "subgraph", module->graph_count);
    return graph >= 0 && check_idle(self) ? module->graphs[graph] : NULL;
}

TfLiteTensor *find_tensor(fl_graph *graph, PyObject *index) {
    const int tensor = graph ? read_index(index, "tensor", fl_graph_tensor_count(graph)) : -1;
    return tensor >= 0 ? &graph->context.tensors[tensor] : NULL;
}

static void note_message(void *engine, const char *format, va_list args) {
    fl_error *messages = &((Engine *)engine)->messages;
    fl_error message;
    fl_error_vset(&message, format, args);
    fl_error_append(messages, "%s%s", messages->text[0] ? "\n" : "", message.text);
}

bool check_status(Engine *self, fl_status status) {
    fl_interpreter_report(self->interpreter, status);
    if (status != FL_OK && !PyErr_Occurred()) {
        PyErr_Format(PyExc_RuntimeError, "%s", self->messages.text);
    }
    self->messages.text[0] = 0;
    return !PyErr_Occurred();
}

static bool open_model(Engine *self, const char *path, const TfLiteInterpreterOptions *options) {
    char *data = NULL;
    Py_ssize_t size = 0;
    if (!path && PyBytes_AsStringAndSize(self->content, &data, &size) != 0) {
        return false;
    }
    PyThreadState *thread = PyEval_SaveThread();
    TfLiteModel *model =
        path ? TfLiteModelCreateFromFileWithErrorReporter(path, note_message, self)
             : TfLiteModelCreateWithErrorReporter(data, (size_t)size, note_message, self);
    self->interpreter = model ? TfLiteInterpreterCreate(model, options) : NULL;
    TfLiteModelDelete(model);
    PyEval_RestoreThread(thread);
    if (!self->interpreter) {
        PyErr_Format(PyExc_ValueError, "%s", self->messages.text);
    }
    return self->interpreter;
}

// `pairs` is a tuple of FlexliteLimits, each with its value.
static bool set_limits(Engine *self, TfLiteInterpreterOptions *options, PyObject *pairs) {
    for (Py_ssize_t i = 0; i < PyTuple_Size(pairs); i++) {
        int which;
        long long value;
        if (!PyArg_ParseTuple(PyTuple_GetItem(pairs, i), "iL", &which, &value)) {
            return false;
        }
        if (FlexliteInterpreterOptionsSetLimit(options, (FlexliteLimit)which, value) != kTfLiteOk) {
            return PyErr_Format(PyExc_ValueError, "%s", self->messages.text);
        }
    }
    return true;
}

static bool start(Engine *self, PyObject *args) {
    const char *path;
    TfLiteInterpreterOptions options = fl_default_options();
    options.reporter = (fl_reporter){note_message, self};
    int reference;
    int preserve;
    Py_ssize_t memory_limit;
    PyObject *objects[3];
    PyObject *path_bytes;
    PyObject *limits;
    PyObject *directory;
    if (!PyArg_ParseTuple(args, "OOippnO!OOO!", &path_bytes, &objects[0], &options.threads,
                          &reference, &preserve, &memory_limit, &PyTuple_Type, &limits, &directory,
                          &objects[1], &PyTuple_Type, &objects[2])) {
        return false;
    }
    self->content = Py_NewRef(objects[0]);
    self->new_array = Py_NewRef(objects[1]);
    self->dtypes = Py_NewRef(objects[2]);
    self->delegates = PyList_New(0);
    path = NULL;
    if (!self->delegates || (path_bytes != Py_None && !PyArg_Parse(path_bytes, "y", &path)) ||
        (directory != Py_None && !PyArg_Parse(directory, "y", &options.file_directory))) {
        return false;
    }
    options.uses_reference_kernels = reference;
    options.preserves_all_tensors = preserve;
    options.memory_limit = (size_t)memory_limit;
    return set_limits(self, &options, limits) && open_model(self, path, &options);
}

static PyObject *engine_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)keywords;
    PyObject *self = PyType_GenericAlloc(type, 0);
    if (self && !start((Engine *)self, args)) {
        Py_CLEAR(self);
    }
    return self;
}

static void engine_dealloc(Engine *self) {
    // A child that was forked during a call has only half of what that call was doing.
    if (!self->is_busy) {
        TfLiteInterpreterDelete(self->interpreter);
    }
    Py_XDECREF(self->content);
    Py_XDECREF(self->delegates);
    Py_XDECREF(self->new_array);
    Py_XDECREF(self->dtypes);
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyObject *engine_view_count(Engine *self, PyObject *const *args, Py_ssize_t count) {
    (void)args;
    return check_arguments(count, 0) ? PyLong_FromSsize_t(self->views) : NULL;
}

#define METHOD(name) \
    { #name, (PyCFunction)(void (*)(void))engine_##name, METH_FASTCALL }

static PyMethodDef engine_methods[] = {
    METHOD(apply_delegate),
    METHOD(resize),
    METHOD(allocate),
    METHOD(invoke),
    METHOD(reset_variables),
    METHOD(write),
    METHOD(write_bytes),
    METHOD(read),
    METHOD(read_bytes),
    METHOD(view),
    METHOD(view_count),
    METHOD(graph),
    METHOD(tensor),
    METHOD(node),
    METHOD(signatures),
    METHOD(model_bytes),
    METHOD(has_weight_files),
    METHOD(nodes),
    METHOD(metadata),
    METHOD(memory_plan),
    METHOD(peak_memory),
    METHOD(set_profiling),
    METHOD(profile),
    METHOD(instruction_set),
    {0},
};

static PyType_Slot engine_slots[] = {
    {Py_tp_new, engine_new},
    {Py_tp_dealloc, engine_dealloc},
    {Py_tp_methods, engine_methods},
    {0},
};

static PyType_Spec engine_spec = {"flexlite._native.Engine", sizeof(Engine), .slots = engine_slots};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "flexlite._native", .m_size = -1};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    PyObject *module = PyModule_Create(&definition);
    view_type = module ? PyType_FromSpec(&view_spec) : NULL;
    PyObject *engine_type = view_type ? PyType_FromSpec(&engine_spec) : NULL;
    if (!engine_type || PyModule_AddObjectRef(module, "Engine", engine_type) != 0 ||
        PyModule_AddStringConstant(module, "VERSION", FlexliteVersion()) != 0) {
        Py_CLEAR(module);
    }
    Py_XDECREF(engine_type);
    return module;
}
