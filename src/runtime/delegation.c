#include "runtime/delegation.h"

#include <stdlib.h>

#include "graph/callbacks.h"
#include "graph/replace.h"
#include "graph/storage.h"
#include "ops/control/control.h"
#include "runtime/survey.h"

static bool any_has_flag(const fl_delegation *delegation, int64_t flag, bool set) {
    for (int i = 0; i < delegation->count; i++) {
        if (((fl_delegate_flags(delegation->delegates[i]) & flag) != 0) == set) {
            return true;
        }
    }
    return false;
}

static bool needs_static_shapes(const fl_delegation *delegation) {
    return any_has_flag(delegation, kTfLiteDelegateFlagsAllowDynamicTensors, false);
}

// Finds the tensors that nothing but their own delegate reads.
static void mark_private_tensors(fl_graph *graph, bool outputs_too) {
    for (int i = 0; i < fl_graph_tensor_count(graph); i++) {
        graph->extras[i].stays_with_delegate = graph->context.tensors[i].delegate != NULL;
    }
    for (int i = 0; i < graph->outputs->size; i++) {
        graph->extras[graph->outputs->data[i]].stays_with_delegate &= outputs_too;
    }
    for (int place = 0; place < graph->plan->size; place++) {
        const TfLiteNode *node = &graph->nodes[graph->plan->data[place]].node;
        for (int i = 0; i < node->inputs->size; i++) {
            const int tensor = node->inputs->data[i];
            if (tensor >= 0 && graph->context.tensors[tensor].delegate != node->delegate) {
                graph->extras[tensor].stays_with_delegate = false;
            }
        }
    }
}

// The results of a subgraph that is not the host's to run are read by the op that calls it.
static void mark_all_private_tensors(fl_interpreter *interpreter) {
    for (int i = 0; i < interpreter->module.graph_count; i++) {
        mark_private_tensors(
            interpreter->module.graphs[i],
            interpreter->delegation.allows_stale_outputs && interpreter->entries[i]);
    }
}

void fl_allow_stale_outputs(fl_interpreter *interpreter, bool allow) {
    interpreter->delegation.allows_stale_outputs = allow;
    mark_all_private_tensors(interpreter);
}

static fl_graph *graph_holding(const fl_module *module, const TfLiteTensor *tensor) {
    for (int i = 0; i < module->graph_count; i++) {
        if (fl_graph_index_of(module->graphs[i], tensor) >= 0) {
            return module->graphs[i];
        }
    }
    return NULL;
}

fl_status fl_set_buffer_handle(fl_interpreter *interpreter, TfLiteTensor *tensor,
                               TfLiteBufferHandle handle, TfLiteDelegate *delegate) {
    fl_error *error = &interpreter->env.error;
    fl_graph *graph = graph_holding(&interpreter->module, tensor);
    if (!graph) {
        return FL_FAIL(error, "cannot set a buffer handle on a tensor of another interpreter");
    }
    const bool is_new_to_delegate = !tensor->delegate;
    FL_TRY(fl_give_to_delegate(graph, fl_graph_index_of(graph, tensor), delegate));
    if (tensor->buffer_handle != handle) {
        const bool is_stale = tensor->data_is_stale && handle != kTfLiteNullBufferHandle;
        fl_free_buffer_handle(graph, tensor);
        tensor->buffer_handle = handle;
        tensor->data_is_stale = is_stale;
    }
    if (is_new_to_delegate) {
        mark_all_private_tensors(interpreter);
    }
    return FL_OK;
}

fl_status fl_make_readable(fl_graph *graph, int index) {
    TfLiteTensor *tensor = &graph->context.tensors[index];
    if (tensor->data_is_stale && !fl_public_owns_block(tensor)) {
        FL_TRY(fl_public_allocate(graph, index));
    }
    return fl_read_back(graph, tensor);
}

fl_status fl_adopt_operator(fl_interpreter *interpreter, TfLiteOperator *op) {
    fl_delegation *delegation = &interpreter->delegation;
    for (int i = 0; i < delegation->operator_count; i++) {
        if (delegation->operators[i] == op) {
            return FL_OK;
        }
    }
    TfLiteOperator **operators =
        fl_grow(&interpreter->env.memory, delegation->operators,
                (size_t)delegation->operator_count + 1, sizeof(TfLiteOperator *));
    if (!operators) {
        free(op);
        delegation->has_failed = true;
        return FL_NO_MEMORY;
    }
    delegation->operators = operators;
    operators[delegation->operator_count++] = op;
    return FL_OK;
}

static void free_operators(fl_delegation *delegation) {
    while (delegation->operator_count > 0) {
        free(delegation->operators[--delegation->operator_count]);
    }
}

void fl_delegation_destroy(fl_interpreter *interpreter) {
    free_operators(&interpreter->delegation);
    fl_free(&interpreter->env.memory, interpreter->delegation.operators);
    fl_free(&interpreter->env.memory, interpreter->delegation.delegates);
}

static int count_resource_users(const fl_graph *graph, const TfLiteIntArray *plan) {
    int count = 0;
    for (int i = 0; i < plan->size; i++) {
        const TfLiteNode *node = &graph->nodes[plan->data[i]].node;
        count += !node->delegate && fl_graph_has_type(graph, node->inputs, kTfLiteResource);
    }
    return count;
}

// Variables and tables do not follow their ops to a delegate or back, so they are set up afresh.
static void repeat_moved_initializers(fl_interpreter *interpreter) {
    for (int i = 0; i < interpreter->module.graph_count; i++) {
        fl_graph *graph = interpreter->module.graphs[i];
        const int delegated = count_resource_users(graph, graph->original_plan) -
                              count_resource_users(graph, graph->plan);
        if (delegated != graph->delegated_resource_users) {
            graph->delegated_resource_users = delegated;
            fl_call_once_forget(&interpreter->resources, i);
        }
    }
}

static void undo(fl_interpreter *interpreter) {
    fl_interpreter_invalidate(interpreter);
    for (int i = 0; i < interpreter->module.graph_count; i++) {
        fl_restore_nodes(interpreter->module.graphs[i]);
        interpreter->module.graphs[i]->skips_delegation = false;
    }
    mark_all_private_tensors(interpreter);
    repeat_moved_initializers(interpreter);
    free_operators(&interpreter->delegation);
    interpreter->delegation.applied = 0;
    interpreter->delegation.has_applied_last_resort = false;
}

void fl_remove_delegates(fl_interpreter *interpreter) {
    undo(interpreter);
    interpreter->delegation.count = 0;
}

void fl_delegation_note_resize(fl_interpreter *interpreter) {
    if (interpreter->delegation.applied > 0 && needs_static_shapes(&interpreter->delegation)) {
        undo(interpreter);
    }
}

static fl_status roll_back(fl_interpreter *interpreter) {
    fl_remove_delegates(interpreter);
    fl_error_append(&interpreter->env.error, "; every delegate has been removed");
    return FL_DELEGATE_FAILED;
}

// Models carry such subgraphs to test a delegate against.
static bool is_for_validation(const fl_graph *graph) {
    static const char prefix[] = "VALIDATION:";
    return strncmp(graph->name, prefix, strlen(prefix)) == 0;
}

static bool is_wholly_delegated(const fl_graph *graph) {
    for (int i = 0; i < graph->plan->size; i++) {
        if (!graph->nodes[graph->plan->data[i]].node.delegate) {
            return false;
        }
    }
    return true;
}

static fl_status offer_graphs(fl_interpreter *interpreter, TfLiteDelegate *delegate) {
    fl_delegation *delegation = &interpreter->delegation;
    fl_interpreter_invalidate(interpreter);
    for (int i = 0; i < interpreter->module.graph_count; i++) {
        fl_graph *graph = interpreter->module.graphs[i];
        if (graph->skips_delegation || is_for_validation(graph)) {
            continue;
        }
        delegation->is_offering = true;
        delegation->has_failed = false;
        const TfLiteStatus status = fl_delegate_prepare(graph, delegate);
        delegation->is_offering = false;
        if (status != kTfLiteOk || delegation->has_failed) {
            fl_error_set(&interpreter->env.error, "a delegate failed to prepare subgraph %d", i);
            return roll_back(interpreter);
        }
        if ((fl_delegate_flags(delegate) &
             kTfLiteDelegateFlagsHintFullyDelegatedToSingleDelegate) &&
            !is_wholly_delegated(graph)) {
            fl_error_set(&interpreter->env.error,
                         "a delegate promised to run all of subgraph %d, but does not", i);
            roll_back(interpreter);
            return FL_DELEGATE_UNSUITED;
        }
    }
    mark_all_private_tensors(interpreter);
    repeat_moved_initializers(interpreter);
    return FL_OK;
}

// Applies the delegates that are new or were taken back. One that does not suit is dropped.
static fl_status apply_pending(fl_interpreter *interpreter) {
    fl_delegation *delegation = &interpreter->delegation;
    while (delegation->applied < delegation->count) {
        TfLiteDelegate **next = &delegation->delegates[delegation->applied];
        const int64_t lenient = kTfLiteDelegateFlagsAllowDynamicTensors |
                                kTfLiteDelegateFlagsHintFullyDelegatedToSingleDelegate;
        const fl_status status =
            fl_delegate_flags(*next) & lenient ? FL_OK : fl_require_static_shapes(interpreter);
        if (status == FL_DELEGATE_UNSUITED) {
            delegation->count--;
            memmove(next, next + 1,
                    (size_t)(delegation->count - delegation->applied) * sizeof *next);
        }
        FL_TRY(status);
        FL_TRY(offer_graphs(interpreter, *next));
        delegation->applied++;
    }
    return FL_OK;
}

fl_status fl_delegation_settle(fl_interpreter *interpreter, fl_graph *graph) {
    fl_delegation *delegation = &interpreter->delegation;
    FL_TRY(apply_pending(interpreter));
    if (delegation->last_resort && !delegation->has_applied_last_resort) {
        FL_TRY(offer_graphs(interpreter, delegation->last_resort));
        delegation->has_applied_last_resort = true;
    }
    if (any_has_flag(delegation, kTfLiteDelegateFlagsRequirePropagatedShapes, true)) {
        return fl_survey_graph(interpreter, graph, true);
    }
    return FL_OK;
}

// Prepares the new kernels now, while their failure can still be undone. Ops that are missing
// may yet be claimed by another delegate.
static fl_status try_kernels(fl_interpreter *interpreter, bool newest_is_static) {
    fl_delegation *delegation = &interpreter->delegation;
    fl_entry *main = interpreter->entries[0];
    if (!newest_is_static && needs_static_shapes(delegation)) {
        const fl_status status = fl_require_static_shapes(interpreter);
        if (status != FL_OK) {
            roll_back(interpreter);
            return status == FL_DELEGATE_UNSUITED ? status : FL_DELEGATE_FAILED;
        }
    }
    if (!main->allocated && !needs_static_shapes(delegation)) {
        return FL_OK;
    }
    const bool was_allocated = main->allocated;
    const fl_status status = fl_interpreter_allocate(interpreter, main);
    if (status == FL_OK || status == FL_MISSING_OPS) {
        return FL_OK;
    }
    main->allocated = was_allocated;
    return status == FL_DELEGATE_FAILED ? status : roll_back(interpreter);
}

fl_status fl_apply_delegate(fl_interpreter *interpreter, TfLiteDelegate *delegate) {
    fl_delegation *delegation = &interpreter->delegation;
    FL_TRY(apply_pending(interpreter));
    TfLiteDelegate **delegates = fl_grow(&interpreter->env.memory, delegation->delegates,
                                         (size_t)delegation->count + 1, sizeof *delegates);
    if (!delegates) {
        return FL_NO_MEMORY;
    }
    delegation->delegates = delegates;
    delegates[delegation->count++] = delegate;
    const fl_status status = apply_pending(interpreter);
    delegation->count = delegation->applied;
    FL_TRY(status);
    return try_kernels(interpreter,
                       !(fl_delegate_flags(delegate) & kTfLiteDelegateFlagsAllowDynamicTensors));
}
