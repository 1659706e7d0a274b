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
    int *variants;       // The tensors that may hold a handle of ours.
    int variant_count;
    int *resources;  // Likewise.
    int resource_count;
    bool *is_string_input;  // For each tensor: only the application can have filled it.
    struct fl_host_graph *next;
} fl_host_graph;

struct fl_session {
    fl_env env;
    fl_pool pool;
    fl_resources resources;
    fl_host host;
    fl_handle_table handles;
    fl_host_graph *graphs;

    int kernel_count;
    fl_session *next;
};

// Gives a new kernel a share in the session, which the first creates. Works only within a
// delegate's Prepare. Reports a failure and returns NULL.
fl_host_graph *fl_session_join(TfLiteContext *context);

void fl_session_leave(fl_session *session);

// NULL if no session knows the context.
fl_host_graph *fl_session_find(const TfLiteContext *context);

// Frees the variants that no tensor of the host refers to any more.
void fl_session_collect(fl_session *session);

// The same for transient resources. A host does not tell when its Invoke ends.
void fl_session_collect_resources(fl_session *session);

// Reports the session's message through `context` if `status` is a failure.
TfLiteStatus fl_session_result(const fl_session *session, TfLiteContext *context, fl_status status);

#endif
