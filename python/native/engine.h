// flexlite._native.Engine: one interpreter, with a subgraph and a tensor known by their indices.
// _native.pyi describes its methods. What is not about speed or safety is left to Python.

#ifndef FL_PYTHON_ENGINE_H
#define FL_PYTHON_ENGINE_H

#include <Python.h>

// The headers of later Pythons turn these into code that is wrong in 3.11, even for the stable ABI.
// So they do with the '#' formats of Py_BuildValue.
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE

#include "api/handles.h"

typedef struct Engine {
    PyObject_HEAD TfLiteInterpreter *interpreter;
    PyObject *content;    // The bytes of the model, unless it is a file.
    PyObject *delegates;  // A list, so that they outlive the interpreter.
    PyObject *new_array;  // numpy.empty
    PyObject *dtypes;     // A tuple by TfLiteType, with None where NumPy has no such type.
    Py_ssize_t views;     // While there are any, no tensor may move.

    // For a call that runs without the GIL.
    bool is_busy;
    PyThreadState *thread;
    int64_t last_signal_check;
    bool was_interrupted;
    fl_error messages;
} Engine;

extern PyObject *view_type;
extern PyType_Spec view_spec;

// These set an exception and return false or NULL.
bool check_idle(const Engine *self);
bool check_movable(const Engine *self);
bool check_arguments(Py_ssize_t given, Py_ssize_t wanted);
fl_graph *find_graph(const Engine *self, PyObject *index);
TfLiteTensor *find_tensor(fl_graph *graph, PyObject *index);

// Raises RuntimeError with what was reported since the last call, unless `status` is FL_OK.
bool check_status(Engine *self, fl_status status);

PyObject *tuple_of_ints(const int *ints, int count);

// None for NULL.
PyObject *tuple_of(const TfLiteIntArray *ints);

typedef PyObject *engine_method(Engine *self, PyObject *const *args, Py_ssize_t count);

// run.c
engine_method engine_apply_delegate, engine_resize, engine_allocate, engine_invoke;
engine_method engine_reset_variables;

// data.c
engine_method engine_write, engine_write_bytes, engine_read, engine_read_bytes, engine_view;

// describe.c
engine_method engine_graph, engine_tensor, engine_node, engine_signatures;
engine_method engine_model_bytes, engine_has_weight_files;

// figures.c
engine_method engine_nodes, engine_metadata, engine_memory_plan, engine_peak_memory;
engine_method engine_set_profiling, engine_profile, engine_instruction_set;

#endif
