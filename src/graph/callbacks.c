#include "graph/callbacks.h"

#include <string.h>

#include "graph/builder.h"

static TfLiteOpaqueContext *opaque(fl_graph *graph) {
    return (TfLiteOpaqueContext *)&graph->context;
}

// The older forms are less aligned than the newest on 32-bit machines, so they are read as bytes.
void fl_registration_take_callbacks(TfLiteRegistration *to, const void *from) {
    const size_t external = offsetof(TfLiteRegistration, registration_external);
    memcpy(to, from, offsetof(TfLiteRegistration, profiling_string));
    to->registration_external = NULL;
    if (!to->invoke) {
        memcpy((char *)to + external, (const char *)from + external, sizeof(void *));
    }
}

// A kernel may add a few tensors while it holds pointers to the others. Without the memory for
// that, it is AddTensors that fails.
static fl_node *enter(fl_graph *graph, int node) {
    (void)fl_graph_reserve_spare_tensors(graph);
    return &graph->nodes[node];
}

static void *call_init(fl_graph *graph, const fl_node *node) {
    const TfLiteOperator *op = node->registration.registration_external;
    const bool custom = node->registration.builtin_code == kTfLiteBuiltinCustom;
    const char *options = custom ? node->node.custom_initial_data : node->node.builtin_data;
    const size_t bytes = custom ? (size_t)node->node.custom_initial_data_size : 0;
    if (op && op->init_with_data) {
        return op->init_with_data(op->user_data, opaque(graph), options, bytes);
    }
    if (op && op->init) {
        return op->init(opaque(graph), options, bytes);
    }
    return node->registration.init ? node->registration.init(&graph->context, options, bytes)
                                   : NULL;
}

fl_status fl_node_start(fl_graph *graph, int node) {
    fl_node *self = enter(graph, node);
    if (self->initialized) {
        return FL_OK;
    }
    graph->module->has_foreign_variants |=
        fl_graph_has_type(graph, self->node.outputs, kTfLiteVariant);
    void *state = call_init(graph, self);
    if ((uintptr_t)state == FL_INIT_FAILED) {
        return FL_FAIL(graph->module->memory->error, "%s: its kernel failed to start",
                       fl_node_text(graph, node).text);
    }
    self->node.user_data = state;
    self->initialized = true;
    return FL_OK;
}

void fl_node_stop(fl_graph *graph, int node) {
    fl_node *self = &graph->nodes[node];
    const TfLiteOperator *op = self->registration.registration_external;
    if (!self->initialized) {
        return;
    }
    self->initialized = false;
    if (op && op->free_with_data) {
        op->free_with_data(op->user_data, opaque(graph), self->node.user_data);
    } else if (op && op->free) {
        op->free(opaque(graph), self->node.user_data);
    } else if (self->registration.free) {
        self->registration.free(&graph->context, self->node.user_data);
    }
}

TfLiteStatus fl_node_prepare(fl_graph *graph, int node) {
    fl_node *self = enter(graph, node);
    const TfLiteOperator *op = self->registration.registration_external;
    if (op && op->prepare_with_data) {
        return op->prepare_with_data(op->user_data, opaque(graph), (TfLiteOpaqueNode *)&self->node);
    }
    if (op && op->prepare) {
        return op->prepare(opaque(graph), (TfLiteOpaqueNode *)&self->node);
    }
    return self->registration.prepare ? self->registration.prepare(&graph->context, &self->node)
                                      : kTfLiteOk;
}

TfLiteStatus fl_node_invoke(fl_graph *graph, int node) {
    fl_node *self = enter(graph, node);
    const TfLiteOperator *op = self->registration.registration_external;
    if (!op) {
        return self->registration.invoke(&graph->context, &self->node);
    }
    if (op->invoke_with_data) {
        return op->invoke_with_data(op->user_data, opaque(graph), (TfLiteOpaqueNode *)&self->node);
    }
    return op->invoke ? op->invoke(opaque(graph), (TfLiteOpaqueNode *)&self->node) : kTfLiteError;
}

int64_t fl_delegate_flags(const TfLiteDelegate *delegate) {
    const TfLiteOpaqueDelegateBuilder *builder = fl_opaque_builder(delegate);
    return builder ? builder->flags : delegate->flags;
}

TfLiteStatus fl_delegate_prepare(fl_graph *graph, TfLiteDelegate *delegate) {
    const TfLiteOpaqueDelegateBuilder *builder = fl_opaque_builder(delegate);
    if (builder && builder->Prepare) {
        return builder->Prepare(opaque(graph), delegate, builder->data);
    }
    return delegate->Prepare ? delegate->Prepare(&graph->context, delegate) : kTfLiteDelegateError;
}

static TfLiteStatus copy_from_handle(fl_graph *graph, TfLiteTensor *tensor) {
    TfLiteDelegate *delegate = tensor->delegate;
    const TfLiteOpaqueDelegateBuilder *builder = fl_opaque_builder(delegate);
    if (builder && builder->CopyFromBufferHandle) {
        return builder->CopyFromBufferHandle(opaque(graph), delegate, builder->data,
                                             tensor->buffer_handle, (TfLiteOpaqueTensor *)tensor);
    }
    if (!builder && delegate->CopyFromBufferHandle) {
        return delegate->CopyFromBufferHandle(&graph->context, delegate, tensor->buffer_handle,
                                              tensor);
    }
    return kTfLiteError;
}

fl_status fl_read_back(fl_graph *graph, TfLiteTensor *tensor) {
    fl_error *error = graph->module->memory->error;
    if (!tensor->data_is_stale) {
        return FL_OK;
    }
    const char *name = tensor->name ? tensor->name : "";
    if (!tensor->delegate || tensor->buffer_handle == kTfLiteNullBufferHandle) {
        return FL_FAIL(error, "tensor '%s' is stale, but has no delegate or no buffer handle",
                       name);
    }
    if (!tensor->data.data && tensor->allocation_type != kTfLiteDynamic) {
        return FL_FAIL(error, "tensor '%s' has no memory to be read back into", name);
    }
    if (copy_from_handle(graph, tensor) != kTfLiteOk) {
        return FL_FAIL(error, "the delegate could not copy tensor '%s' from buffer handle %d", name,
                       tensor->buffer_handle);
    }
    tensor->data_is_stale = false;
    return FL_OK;
}

void fl_free_buffer_handle(fl_graph *graph, TfLiteTensor *tensor) {
    TfLiteDelegate *delegate = tensor->delegate;
    if (delegate && tensor->buffer_handle != kTfLiteNullBufferHandle) {
        const TfLiteOpaqueDelegateBuilder *builder = fl_opaque_builder(delegate);
        if (builder && builder->FreeBufferHandle) {
            builder->FreeBufferHandle(opaque(graph), delegate, builder->data,
                                      &tensor->buffer_handle);
        } else if (!builder && delegate->FreeBufferHandle) {
            delegate->FreeBufferHandle(&graph->context, delegate, &tensor->buffer_handle);
        }
    }
    tensor->buffer_handle = kTfLiteNullBufferHandle;
    tensor->data_is_stale = false;
}
