#include "delegates/common/session.h"

#include <stdlib.h>

#include "base/locks.h"
#include "delegates/common/host_inputs.h"
#include "runtime/interpreter.h"

// Each kernel that asks for a collection pays for a look at this many tensors, so that the time of
// an Invoke is not the product of the two numbers.
enum { CREDIT_PER_CALL = 256 };

// Guards the list, and the counts of kernels. The rest of a session is used by one thread at a
// time, as its interpreter is.
static fl_lock lock = FL_UNLOCKED;
static fl_session *sessions;

static void destroy(fl_session *session) {
    fl_memory *memory = &session->env.memory;
    for (int i = 0; i < session->graph_count; i++) {
        fl_free(memory, session->graphs[i].values);
        fl_free(memory, session->graphs[i].local_numbers);
    }
    fl_free(memory, session->graphs);
    fl_free(memory, session->variant_tensors.items);
    fl_free(memory, session->resource_tensors.items);
    fl_free(memory, session->string_inputs.items);
    fl_handle_table_destroy(&session->handles);
    fl_resources_destroy(&session->resources);
    fl_pool_trim(&session->pool);
    fl_env_destroy(&session->env);
    free(session);
}

static int compare_contexts(const void *first, const void *second) {
    const uintptr_t a = (uintptr_t)((const fl_host_graph *)first)->context;
    const uintptr_t b = (uintptr_t)((const fl_host_graph *)second)->context;
    return (a > b) - (a < b);
}

static fl_host_graph *find_in_session(const fl_session *session, const TfLiteContext *context) {
    const fl_host_graph key = {(TfLiteContext *)context};
    return bsearch(&key, session->graphs, (size_t)session->graph_count, sizeof key,
                   compare_contexts);
}

// The newest first. Needs the lock.
static fl_host_graph *find_graph(const TfLiteContext *context) {
    fl_host_graph *graph = NULL;
    for (const fl_session *session = sessions; session && !graph; session = session->next) {
        graph = find_in_session(session, context);
    }
    return graph;
}

fl_host_graph *fl_session_find(const TfLiteContext *context) {
    fl_lock_take(&lock);
    fl_host_graph *graph = find_graph(context);
    fl_lock_release(&lock);
    return graph;
}

fl_status fl_host_tensors_add(fl_host_tensors *tensors, const fl_host_graph *graph, int index) {
    fl_host_place *items =
        fl_grow(&graph->session->env.memory, tensors->items, tensors->count + 1, sizeof *items);
    if (!items) {
        return FL_NO_MEMORY;
    }
    tensors->items = items;
    items[tensors->count++] = (fl_host_place){graph, index};
    return FL_OK;
}

// NULL past the last. No host tells how many it has, so that failure is kept from the user.
static TfLiteContext *nth_subgraph(TfLiteContext *context, int index) {
    void (*report_error)(TfLiteContext *, const char *, ...) = context->ReportError;
    context->ReportError = fl_ignore_error;
    TfLiteContext *subgraph;
    const bool exists = context->AcquireSubgraphContext(context, index, &subgraph) == kTfLiteOk &&
                        context->ReleaseSubgraphContext(context, index) == kTfLiteOk;
    context->ReportError = report_error;
    return exists ? subgraph : NULL;
}

// A subgraph without a kernel of ours counts too, since it may hold our variants.
static fl_status list_graphs(fl_session *session, TfLiteContext *context) {
    for (TfLiteContext *subgraph; (subgraph = nth_subgraph(context, session->graph_count));) {
        const int index = session->graph_count;
        fl_host_graph *graphs =
            fl_grow(&session->env.memory, session->graphs, (size_t)index + 1, sizeof *graphs);
        if (!graphs) {
            return FL_NO_MEMORY;
        }
        session->graphs = graphs;
        graphs[session->graph_count++] = (fl_host_graph){subgraph, index, session};
    }
    if (session->graphs) {
        qsort(session->graphs, (size_t)session->graph_count, sizeof *session->graphs,
              compare_contexts);
    }
    if (!session->graphs || !find_in_session(session, context)) {
        return FL_FAIL(&session->env.error, "the host does not show its subgraphs");
    }
    return FL_OK;
}

// Tensors that the host adds later belong to other kernels.
static fl_status list_tensors(fl_host_graph *graph) {
    fl_session *session = graph->session;
    const TfLiteContext *context = graph->context;
    graph->tensor_count = (int)context->tensors_size;
    graph->values = fl_alloc(&session->env.memory, context->tensors_size, sizeof(fl_tensor *));
    graph->local_numbers = fl_alloc(&session->env.memory, context->tensors_size, sizeof(int));
    if (!graph->values || !graph->local_numbers) {
        return FL_NO_MEMORY;
    }
    for (int i = 0; i < graph->tensor_count; i++) {
        graph->local_numbers[i] = -1;
        if (context->tensors[i].type == kTfLiteVariant) {
            FL_TRY(fl_host_tensors_add(&session->variant_tensors, graph, i));
        } else if (context->tensors[i].type == kTfLiteResource) {
            FL_TRY(fl_host_tensors_add(&session->resource_tensors, graph, i));
        }
    }
    return FL_OK;
}

static fl_status start(fl_session *session, TfLiteContext *context) {
    fl_memory *memory = &session->env.memory;
    session->pool.memory = session->resources.memory = session->handles.memory = memory;
    session->host = (fl_host){&session->env, &session->pool, &session->resources};
    fl_settings settings;
    FL_TRY(fl_settings_from_environment(&session->env.error, &settings));
    FL_TRY(fl_env_init(&session->env, context->recommended_num_threads, settings.isa));
    FL_TRY(fl_env_allow_files(&session->env, settings.file_directory));
    FL_TRY(list_graphs(session, context));
    for (int i = 0; i < session->graph_count; i++) {
        FL_TRY(list_tensors(&session->graphs[i]));
    }
    return fl_find_host_inputs(session, context);
}

static void add_kernel(fl_host_graph *graph) {
    fl_session *session = graph->session;
    graph->kernel_count++;
    session->first_with_kernel =
        (int)fl_min_int(session->first_with_kernel, graph - session->graphs);
}

static fl_host_graph *join_new_session(TfLiteContext *context) {
    fl_session *session = calloc(1, sizeof *session);
    if (!session) {
        context->ReportError(context, "out of memory for the Flex delegate");
        return NULL;
    }
    if (fl_session_result(session, context, start(session, context)) != kTfLiteOk) {
        destroy(session);
        return NULL;
    }
    fl_host_graph *graph = find_in_session(session, context);
    session->first_with_kernel = session->graph_count;
    add_kernel(graph);
    fl_lock_take(&lock);
    session->next = sessions;
    sessions = session;
    fl_lock_release(&lock);
    return graph;
}

// An interpreter that another thread is deleting may already have passed some of its addresses to
// this one, but not that of a subgraph that still has a kernel. Needs the lock.
static bool serves(const fl_session *session, TfLiteContext *context) {
    const fl_host_graph *alive = &session->graphs[session->first_with_kernel];
    return alive->context == nth_subgraph(context, alive->index);
}

fl_host_graph *fl_session_join(TfLiteContext *context) {
    fl_lock_take(&lock);
    fl_host_graph *graph = find_graph(context);
    const bool is_ours = graph && serves(graph->session, context);
    if (is_ours) {
        add_kernel(graph);
    }
    fl_lock_release(&lock);
    return is_ours ? graph : join_new_session(context);
}

// Needs the lock.
static void unlink_session(const fl_session *session) {
    fl_session **link = &sessions;
    while (*link != session) {
        link = &(*link)->next;
    }
    *link = session->next;
}

void fl_session_leave(fl_host_graph *graph) {
    fl_session *session = graph->session;
    fl_lock_take(&lock);
    graph->kernel_count--;
    while (session->first_with_kernel < session->graph_count &&
           session->graphs[session->first_with_kernel].kernel_count == 0) {
        session->first_with_kernel++;
    }
    const bool was_last = session->first_with_kernel == session->graph_count;
    if (was_last) {
        unlink_session(session);
    }
    fl_lock_release(&lock);
    if (was_last) {
        destroy(session);
    }
}

static bool is_collection_due(fl_host_tensors *tensors) {
    tensors->credit += CREDIT_PER_CALL;
    if (tensors->credit < tensors->count) {
        return false;
    }
    tensors->credit = 0;
    return true;
}

void fl_session_collect_variants(fl_session *session) {
    if (!is_collection_due(&session->variant_tensors)) {
        return;
    }
    for (size_t i = 0; i < session->variant_tensors.count; i++) {
        // After a WHILE, a tensor may have a size and no data.
        const TfLiteTensor *tensor = fl_host_tensor_at(session->variant_tensors.items[i]);
        fl_handle_table_mark(&session->handles, tensor->data.data,
                             tensor->data.data ? tensor->bytes : 0);
    }
    fl_handle_table_sweep(&session->handles);
}

static void mark_resources(fl_session *session, const int32_t *ids, size_t bytes, int32_t tag) {
    for (size_t i = 0; ids && i < bytes / sizeof *ids; i++) {
        fl_resources_mark(&session->resources, ids[i] ^ tag);
    }
}

// A host may keep a handle out of sight, so the last that each kernel gave out counts too.
void fl_session_collect_resources(fl_session *session) {
    if (!is_collection_due(&session->resource_tensors)) {
        return;
    }
    for (size_t i = 0; i < session->resource_tensors.count; i++) {
        const fl_host_place holder = session->resource_tensors.items[i];
        const TfLiteTensor *tensor = fl_host_tensor_at(holder);
        const fl_tensor *result = holder.graph->values[holder.index];
        if (tensor->allocation_type == kTfLiteDynamic) {
            mark_resources(session, tensor->data.i32, tensor->bytes, FL_RESOURCE_TAG);
        }
        if (result) {
            mark_resources(session, result->data, result->bytes, 0);
        }
    }
    fl_resources_sweep(&session->resources);
}

TfLiteStatus fl_session_result(const fl_session *session, TfLiteContext *context,
                               fl_status status) {
    if (status == FL_OK) {
        return kTfLiteOk;
    }
    fl_printable text;
    context->ReportError(context, "%s", fl_error_printable(&session->env.error, &text));
    return kTfLiteError;
}
