// The variable tensors of the main graph.

#include "api/handles.h"
#include "graph/storage.h"
#include "tensorflow/lite/c/c_api_experimental.h"

// The first variable from tensor `index` on, or -1.
static int next_variable(const TfLiteInterpreter *interpreter, int index) {
    const fl_graph *graph = interpreter->main->graph;
    while (index < fl_graph_tensor_count(graph) && !graph->context.tensors[index].is_variable) {
        index++;
    }
    return index < fl_graph_tensor_count(graph) ? index : -1;
}

int32_t TfLiteInterpreterGetVariableTensorCount(const TfLiteInterpreter *interpreter) {
    if (FL_IS_NULL(NULL, interpreter)) {
        return 0;
    }
    int32_t count = 0;
    for (int index = -1; (index = next_variable(interpreter, index + 1)) >= 0;) {
        count++;
    }
    return count;
}

TfLiteTensor *TfLiteInterpreterGetVariableTensor(const TfLiteInterpreter *interpreter,
                                                 int32_t variable_index) {
    if (FL_IS_NULL(NULL, interpreter)) {
        return NULL;
    }
    int32_t count = 0;
    for (int index = -1; (index = next_variable(interpreter, index + 1)) >= 0; count++) {
        if (count == variable_index) {
            return TfLiteInterpreterGetTensor(interpreter, index);
        }
    }
    fl_refuse(&interpreter->options.reporter, "there is no variable tensor %d: the model has %d",
              variable_index, count);
    return NULL;
}

TfLiteStatus TfLiteInterpreterResetVariableTensors(TfLiteInterpreter *interpreter) {
    if (FL_IS_NULL(NULL, interpreter)) {
        return kTfLiteError;
    }
    for (int index = -1; (index = next_variable(interpreter, index + 1)) >= 0;) {
        fl_public_reset(interpreter->main->graph, index);
    }
    return kTfLiteOk;
}
