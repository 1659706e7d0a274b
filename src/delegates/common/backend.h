// What sets flexlite's two Flex delegates apart: which nodes they take, and what runs them.
// Selecting nodes, the buffer map and buffer handles are common to both.
//
// This folder talks to its host through a TfLiteContext alone, so the host may be any TFLite.

#ifndef FL_DELEGATES_COMMON_BACKEND_H
#define FL_DELEGATES_COMMON_BACKEND_H

#include "graph/graph.h"
#include "graph/op.h"

typedef struct fl_backend fl_backend;

struct fl_backend {
    // Whether to take a custom node that the host has no kernel for. Its name may be a Flex one
    // or a bare one.
    bool (*claims)(fl_backend *self, TfLiteContext *host, TfLiteNode *node,
                   const TfLiteRegistration *registration);

    // `graph` is a copy of one partition: its tensors have the host's types, names and constants,
    // and its nodes are custom ones whose `number` is the host's. Each Flex node has a valid
    // NodeDef. All the partitions of one interpreter get the same `host`, whose resources are
    // destroyed last. A variant may hold buffers of any kind. A failure here is the host's only
    // when the partition is invoked.
    fl_status (*compile)(fl_backend *self, fl_graph *graph, const fl_host *host,
                         fl_callee **callee);

    void (*destroy)(fl_callee *callee);
};

// Programs match on what these add to the message of a failure. Both name the node, and return
// FL_INVALID.
fl_status fl_fail_unknown_op(fl_error *error, const fl_graph *graph, int node);
fl_status fl_fail_output_count(fl_error *error, const fl_graph *graph, int node, int expected);

// For any other failure of a node, whose cause is the present message.
void fl_note_execution(fl_error *error, const fl_graph *graph, int node);

#endif
