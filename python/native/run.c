// The calls that may take long, or move tensors.

#include "base/clock.h"
#include "engine.h"
#include "graph/storage.h"
#include "runtime/delegation.h"

// Taking the GIL from a busy thread costs 5 ms, so it is not done often.
enum { SIGNAL_CHECK_MILLISECONDS = 100 };

static bool has_signal(void *watcher) {
    Engine *self = watcher;
    const int64_t now = fl_rough_milliseconds();
    if (!self->was_interrupted && now - self->last_signal_check >= SIGNAL_CHECK_MILLISECONDS) {
        self->last_signal_check = now;
        PyEval_RestoreThread(self->thread);
        self->was_interrupted = PyErr_CheckSignals() != 0;
        self->thread = PyEval_SaveThread();
    }
    return self->was_interrupted;
}

typedef fl_status entry_work(fl_interpreter *interpreter, fl_entry *entry);

// An exception from a signal handler, as for Ctrl-C, cancels the work.
static bool run_without_gil(Engine *self, entry_work *work, fl_entry *entry) {
    fl_interpreter *core = &self->interpreter->core;
    core->env.should_cancel = has_signal;
    core->env.watcher = self;
    self->last_signal_check = fl_rough_milliseconds();
    self->was_interrupted = false;
    self->is_busy = true;
    self->thread = PyEval_SaveThread();
    const fl_status status = work(core, entry);
    PyEval_RestoreThread(self->thread);
    self->is_busy = false;
    core->env.should_cancel = NULL;
    return check_status(self, status);
}

static fl_entry *find_entry(Engine *self, PyObject *index) {
    const fl_graph *graph = find_graph(self, index);
    fl_entry *entry;
    const bool found =
        graph && check_movable(self) &&
        check_status(self, fl_interpreter_entry(&self->interpreter->core, graph->index, &entry));
    return found ? entry : NULL;
}

static PyObject *none_if(bool succeeded) {
    return succeeded ? Py_NewRef(Py_None) : NULL;
}

static void keep_order(const fl_module *module) {
    for (int i = 0; i < module->graph_count; i++) {
        for (int node = 0; node < module->graphs[i]->node_count; node++) {
            module->graphs[i]->nodes[node].node.might_have_side_effect = true;
        }
    }
}

PyObject *engine_apply_delegate(Engine *self, PyObject *const *args, Py_ssize_t count) {
    if (!check_arguments(count, 3) || !check_movable(self)) {
        return NULL;
    }
    TfLiteDelegate *delegate = PyLong_AsVoidPtr(args[1]);
    if (!delegate) {
        return PyErr_Occurred() ? NULL : PyErr_Format(PyExc_ValueError, "The delegate is NULL.");
    }
    if (args[2] == Py_True) {
        keep_order(&self->interpreter->core.module);
    }
    return none_if(PyList_Append(self->delegates, args[0]) == 0 &&
                   check_status(self, fl_apply_delegate(&self->interpreter->core, delegate)));
}

PyObject *engine_resize(Engine *self, PyObject *const *args, Py_ssize_t count) {
    const Py_ssize_t rank = check_arguments(count, 3) ? PyTuple_Size(args[2]) : -1;
    if (rank < 0) {
        return NULL;
    }
    // One too many is enough for the runtime to refuse.
    int dims[FL_MAX_RANK + 1];
    const int kept = (int)fl_min_int(rank, FL_COUNT(dims));
    for (int axis = 0; axis < kept; axis++) {
        if (!PyArg_Parse(PyTuple_GetItem(args[2], axis), "i", &dims[axis])) {
            return NULL;
        }
    }
    fl_entry *entry = find_entry(self, args[0]);
    const TfLiteTensor *tensor = entry ? find_tensor(entry->graph, args[1]) : NULL;
    if (!tensor) {
        return NULL;
    }
    const int index = fl_graph_index_of(entry->graph, tensor);
    return none_if(check_status(
        self, fl_interpreter_resize(&self->interpreter->core, entry, index, dims, kept)));
}

PyObject *engine_allocate(Engine *self, PyObject *const *args, Py_ssize_t count) {
    fl_entry *entry = check_arguments(count, 1) ? find_entry(self, args[0]) : NULL;
    if (entry && fl_entry_is_ready(entry)) {
        return Py_NewRef(Py_False);
    }
    return entry && run_without_gil(self, fl_interpreter_allocate, entry) ? Py_NewRef(Py_True)
                                                                          : NULL;
}

static bool invoke(Engine *self, fl_entry *entry) {
    if (!entry->allocated) {
        PyErr_SetString(PyExc_RuntimeError,
                        "Invoke called on model that is not ready. Call allocate_tensors() first, "
                        "and again after a resize.");
        return false;
    }
    return run_without_gil(self, fl_interpreter_invoke, entry);
}

typedef struct loan {
    int tensor;
    Py_buffer buffer;
} loan;

static bool take_loan(Engine *self, fl_entry *entry, PyObject *terms, loan *result) {
    PyObject *index;
    PyObject *array;
    int is_written;
    if (!PyArg_ParseTuple(terms, "OOp", &index, &array, &is_written)) {
        return false;
    }
    const TfLiteTensor *tensor = find_tensor(entry->graph, index);
    if (!tensor ||
        PyObject_GetBuffer(array, &result->buffer, is_written ? PyBUF_WRITABLE : PyBUF_SIMPLE)) {
        return false;
    }
    result->tensor = fl_graph_index_of(entry->graph, tensor);
    return check_status(self, fl_entry_adopt_buffer(entry, result->tensor, result->buffer.buf,
                                                    (size_t)result->buffer.len));
}

// The tensors live in the caller's arrays for this one call.
static bool invoke_with_loans(Engine *self, fl_entry *entry, PyObject *all_terms) {
    const Py_ssize_t count = PyList_Size(all_terms);
    loan *loans = count < 0 ? NULL : PyMem_Calloc((size_t)count + 1, sizeof *loans);
    if (!loans) {
        return !PyErr_Occurred() && PyErr_NoMemory();
    }
    bool succeeded = true;
    for (Py_ssize_t i = 0; i < count && succeeded; i++) {
        succeeded = take_loan(self, entry, PyList_GetItem(all_terms, i), &loans[i]);
    }
    succeeded = succeeded && invoke(self, entry);
    for (Py_ssize_t i = 0; i < count && loans[i].buffer.obj; i++) {
        fl_public_give_back(entry->graph, loans[i].tensor);
        PyBuffer_Release(&loans[i].buffer);
    }
    PyMem_Free(loans);
    return succeeded;
}

PyObject *engine_invoke(Engine *self, PyObject *const *args, Py_ssize_t count) {
    fl_entry *entry = count == 2 || check_arguments(count, 1) ? find_entry(self, args[0]) : NULL;
    return none_if(entry &&
                   (count == 1 ? invoke(self, entry) : invoke_with_loans(self, entry, args[1])));
}

PyObject *engine_reset_variables(Engine *self, PyObject *const *args, Py_ssize_t count) {
    fl_graph *graph = check_arguments(count, 1) ? find_graph(self, args[0]) : NULL;
    for (int i = 0; graph && i < fl_graph_tensor_count(graph); i++) {
        if (graph->context.tensors[i].is_variable) {
            fl_public_reset(graph, i);
        }
    }
    return none_if(graph);
}
