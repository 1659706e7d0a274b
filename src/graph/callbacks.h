// Calls into other people's kernels and delegates, which come in a plain and an opaque form.
//
// Old plug-ins pass short structs with garbage after them. So a field that was added later is
// read only if the older one that it stands in for is NULL.

#ifndef FL_GRAPH_CALLBACKS_H
#define FL_GRAPH_CALLBACKS_H

#include "graph/graph.h"

// Laid out as in TFLite, since a plug-in may carry its own copy of the functions that make one.
struct TfLiteOperator {
    const char *custom_name;
    int version;
    void *(*init)(TfLiteOpaqueContext *context, const char *buffer, size_t length);
    void (*free)(TfLiteOpaqueContext *context, void *buffer);
    TfLiteStatus (*prepare)(TfLiteOpaqueContext *context, TfLiteOpaqueNode *node);
    TfLiteStatus (*invoke)(TfLiteOpaqueContext *context, TfLiteOpaqueNode *node);
    void *async_kernel;
    int32_t builtin_code;
    int node_index;
    uint64_t inplace_operator;
    void *user_data;
    void *(*init_with_data)(void *user_data, TfLiteOpaqueContext *context, const char *buffer,
                            size_t length);
    void (*free_with_data)(void *user_data, TfLiteOpaqueContext *context, void *buffer);
    TfLiteStatus (*prepare_with_data)(void *user_data, TfLiteOpaqueContext *context,
                                      TfLiteOpaqueNode *node);
    TfLiteStatus (*invoke_with_data)(void *user_data, TfLiteOpaqueContext *context,
                                     TfLiteOpaqueNode *node);
    void *async_kernel_with_data;
};

// Gives `to` the callbacks of `from`, and keeps its code, name and version.
void fl_registration_take_callbacks(TfLiteRegistration *to, const void *from);

static inline bool fl_node_is_foreign(const fl_node *node) {
    return node->registration.invoke || node->registration.registration_external;
}

// What `init` returns when it fails, as an address.
#define FL_INIT_FAILED UINTPTR_MAX

// Runs `init` and `free`, each at most once.
fl_status fl_node_start(fl_graph *graph, int node);
void fl_node_stop(fl_graph *graph, int node);

TfLiteStatus fl_node_prepare(fl_graph *graph, int node);
TfLiteStatus fl_node_invoke(fl_graph *graph, int node);

static inline const TfLiteOpaqueDelegateBuilder *fl_opaque_builder(const TfLiteDelegate *delegate) {
    return delegate->Prepare ? NULL : delegate->opaque_delegate_builder;
}

int64_t fl_delegate_flags(const TfLiteDelegate *delegate);
TfLiteStatus fl_delegate_prepare(fl_graph *graph, TfLiteDelegate *delegate);

// If the tensor's data is stale, has its delegate copy it back from the buffer handle.
fl_status fl_read_back(fl_graph *graph, TfLiteTensor *tensor);

// Has the tensor's delegate free its buffer handle, if it has one.
void fl_free_buffer_handle(fl_graph *graph, TfLiteTensor *tensor);

#endif
