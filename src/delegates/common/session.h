// What the partitions of one interpreter share.
//
// It belongs to the kernels, never to the delegate or to a buffer handle: hosts copy handles and
// free them several times, also after the last kernel is gone. So one delegate serves any number
// of interpreters, and may be deleted before them.

#ifndef FL_DELEGATES_COMMON_SESSION_H
#define FL_DELEGATES_COMMON_SESSION_H

#include "delegates/common/handle_table.h"
#include "graph/graph.h"
#include "graph/op.h"

// The host numbers its own resources from 0, and ours must not be taken for those.
enum { FL_RESOURCE_TAG = 0x46000000, FL_RESOURCE_ID_MASK = 0x00ffffff };

typedef struct fl_session fl_session;

// One subgraph of the host.
typedef struct fl_host_graph {
    TfLiteContext *context;
    int index;
    fl_session *session;
    int tensor_count;
    // The buffer map: the value behind each buffer handle, which is the index of its tensor.
    fl_tensor **values;
    int *local_numbers;  // Scratch for copying a partition. Otherwise all -1.
    int kernel_count;
} fl_host_graph;

typedef struct fl_host_place {
    const fl_host_graph *graph;
    int index;
} fl_host_place;

static inline const TfLiteTensor *fl_host_tensor_at(fl_host_place place) {
    return &place.graph->context->tensors[place.index];
}

typedef struct fl_host_tensors {
    fl_host_place *items;
    size_t count;
    size_t credit;  // How many a collection may look at by now.
} fl_host_tensors;

struct fl_session {
    fl_env env;
    fl_pool pool;
    fl_resources resources;
    fl_host host;
    fl_handle_table handles;
    fl_host_graph *graphs;  // Sorted by the address of their context.
    int graph_count;
    fl_host_tensors variant_tensors;  // These two may hold an id of ours.
    fl_host_tensors resource_tensors;
    fl_host_tensors string_inputs;  // Only the application can have filled these.

    int first_with_kernel;  // Of the graphs.
    fl_session *next;
};

// Gives a new kernel a share in the session, which the first creates. Works only within a
// delegate's Prepare. Reports a failure and returns NULL.
fl_host_graph *fl_session_join(TfLiteContext *context);

void fl_session_leave(fl_host_graph *graph);

// NULL if no session knows the context.
fl_host_graph *fl_session_find(const TfLiteContext *context);

fl_status fl_host_tensors_add(fl_host_tensors *tensors, const fl_host_graph *graph, int index);

// Frees the variants that no tensor of the host refers to any more. Where very many tensors may,
// only some calls do.
void fl_session_collect_variants(fl_session *session);

// The same for transient resources. A host does not tell when its Invoke ends.
void fl_session_collect_resources(fl_session *session);

// Reports the session's message through `context` if `status` is a failure.
TfLiteStatus fl_session_result(const fl_session *session, TfLiteContext *context, fl_status status);

#endif
