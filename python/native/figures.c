// What flexlite.h tells about a model and its runs, as lists of tuples.

#include "engine.h"
#include "flexlite.h"

// Takes over `item`, which may be NULL after an exception. A failure drops the whole list.
static void append(PyObject **list, PyObject *item) {
    if (!item || PyList_Append(*list, item) != 0) {
        Py_CLEAR(*list);
    }
    Py_XDECREF(item);
}

static PyObject *ints(FlexliteInts items) {
    return tuple_of_ints(items.data, (int)items.count);
}

static void add_node(void *context, const FlexliteNodeInfo *node) {
    PyObject **list = context;
    if (*list) {
        append(list,
               Py_BuildValue("yiiiiNNiN", node->op, node->subgraph, node->node, node->builtin_code,
                             node->version, ints(node->inputs), ints(node->outputs), node->support,
                             PyBool_FromLong(node->is_flex)));
    }
}

static void add_step(void *context, const FlexliteStepProfile *step) {
    PyObject **list = context;
    if (*list) {
        append(list, Py_BuildValue(
                         "yyiiiiNyKKKN", step->op, step->name, step->subgraph, step->node,
                         step->depth, step->type, ints(step->shape), step->kernel,
                         (unsigned long long)step->runs, (unsigned long long)step->nanoseconds,
                         (unsigned long long)step->multiply_adds, PyBool_FromLong(step->in_bands)));
    }
}

static void add_block(void *context, const FlexliteMemoryBlock *block) {
    PyObject **list = context;
    if (*list) {
        append(list, Py_BuildValue("yiiiiNnnii", block->name, block->subgraph, block->tensor,
                                   block->arena, block->type, ints(block->shape),
                                   (Py_ssize_t)block->offset, (Py_ssize_t)block->bytes,
                                   block->first_step, block->last_step));
    }
}

static void list_nodes(Engine *self, PyObject **list) {
    FlexliteInterpreterVisitNodes(self->interpreter, add_node, list);
}

static void list_steps(Engine *self, PyObject **list) {
    FlexliteInterpreterVisitProfile(self->interpreter, add_step, list);
}

static void list_blocks(Engine *self, PyObject **list) {
    if (FlexliteInterpreterVisitMemoryPlan(self->interpreter, add_block, list) != kTfLiteOk) {
        self->messages.text[0] = 0;
        Py_CLEAR(*list);
        PyErr_NoMemory();
    }
}

static void list_metadata(Engine *self, PyObject **list) {
    const TfLiteModel *model = self->interpreter->model;
    for (int32_t i = 0; *list && i < FlexliteModelGetMetadataCount(model); i++) {
        const char *name = FlexliteModelGetMetadataName(model, i);
        size_t bytes;
        const char *data = FlexliteModelGetMetadata(model, name, &bytes);
        append(list, Py_BuildValue("yN", name, PyBytes_FromStringAndSize(data, (Py_ssize_t)bytes)));
    }
}

// Making a tuple may start the collector, and so let another thread in.
static PyObject *collect(Engine *self, Py_ssize_t count, void (*fill)(Engine *, PyObject **)) {
    if (!check_arguments(count, 0) || !check_idle(self)) {
        return NULL;
    }
    self->is_busy = true;
    PyObject *list = PyList_New(0);
    fill(self, &list);
    self->is_busy = false;
    return list;
}

PyObject *engine_nodes(Engine *self, PyObject *const *args, Py_ssize_t count) {
    (void)args;
    return collect(self, count, list_nodes);
}

PyObject *engine_profile(Engine *self, PyObject *const *args, Py_ssize_t count) {
    (void)args;
    return collect(self, count, list_steps);
}

PyObject *engine_memory_plan(Engine *self, PyObject *const *args, Py_ssize_t count) {
    (void)args;
    return collect(self, count, list_blocks);
}

PyObject *engine_metadata(Engine *self, PyObject *const *args, Py_ssize_t count) {
    (void)args;
    return collect(self, count, list_metadata);
}

PyObject *engine_set_profiling(Engine *self, PyObject *const *args, Py_ssize_t count) {
    if (!check_arguments(count, 1) || !check_idle(self)) {
        return NULL;
    }
    FlexliteInterpreterSetProfiling(self->interpreter, args[0] == Py_True);
    return Py_NewRef(Py_None);
}

PyObject *engine_peak_memory(Engine *self, PyObject *const *args, Py_ssize_t count) {
    (void)args;
    return check_arguments(count, 0) && check_idle(self)
               ? PyLong_FromSize_t(FlexliteInterpreterGetMemoryUse(self->interpreter).peak_bytes)
               : NULL;
}

PyObject *engine_instruction_set(Engine *self, PyObject *const *args, Py_ssize_t count) {
    (void)args;
    return check_arguments(count, 0)
               ? PyUnicode_FromString(FlexliteInterpreterGetInstructionSet(self->interpreter))
               : NULL;
}
