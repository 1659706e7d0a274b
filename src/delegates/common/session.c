#include "delegates/common/session.h"

#include <stdlib.h>

#include "base/locks.h"
#include "delegates/common/host_inputs.h"
#include "runtime/interpreter.h"

// Guards the list. A session itself is used by one thread at a time, as its interpreter is.
static fl_lock lock = FL_UNLOCKED;
static fl_session *sessions;

static void destroy_graph(fl_memory *memory, fl_host_graph *graph) {
    fl_free(memory, graph->values);
    fl_free(memory, graph->local_numbers);
    fl_free(memory, graph->variants);
    fl_free(memory, graph->resources);
    fl_free(memory, graph->is_string_input);
    fl_free(memory, graph);
}

static void destroy(fl_session *session) {
    while (session->graphs) {
        fl_host_graph *graph = session->graphs;
        session->graphs = graph->next;
        destroy_graph(&session->env.memory, graph);
    }
    fl_handle_table_destroy(&session->handles);
    fl_resources_destroy(&session->resources);
    fl_pool_trim(&session->pool);
    fl_env_destroy(&session->env);
    free(session);
}

static void unlink_session(const fl_session *session) {
    fl_lock_take(&lock);
    fl_session **link = &sessions;
    while (*link != session) {
        link = &(*link)->next;
    }
    *link = session->next;
    fl_lock_release(&lock);
}

static void link_session(fl_session *session) {
    fl_lock_take(&lock);
    session->next = sessions;
    sessions = session;
    fl_lock_release(&lock);
}

// The newest first. Needs the lock.
static fl_host_graph *find_graph(const TfLiteContext *context) {
    fl_host_graph *graph = NULL;
    for (const fl_session *session = sessions; session && !graph; session = session->next) {
        graph = session->graphs;
        while (graph && graph->context != context) {
            graph = graph->next;
        }
    }
    return graph;
}

fl_host_graph *fl_session_find(const TfLiteContext *context) {
    fl_lock_take(&lock);
    fl_host_graph *graph = find_graph(context);
    fl_lock_release(&lock);
    return graph;
}

// Tensors that the host adds later belong to other kernels.
static fl_status add_graph(fl_session *session, TfLiteContext *context, int index) {
    fl_memory *memory = &session->env.memory;
    fl_host_graph *graph = fl_alloc(memory, 1, sizeof *graph);
    if (!graph) {
        return FL_NO_MEMORY;
    }
    *graph = (fl_host_graph){
        .context = context,
        .index = index,
        .session = session,
        .tensor_count = (int)context->tensors_size,
        .values = fl_alloc(memory, context->tensors_size, sizeof(fl_tensor *)),
        .local_numbers = fl_alloc(memory, context->tensors_size, sizeof(int)),
        .variants = fl_alloc(memory, context->tensors_size, sizeof(int)),
        .is_string_input = fl_alloc(memory, context->tensors_size, sizeof(bool)),
        .resources = fl_alloc(memory, context->tensors_size, sizeof(int)),
        .next = session->graphs,
    };
    session->graphs = graph;
    if (!graph->values || !graph->local_numbers || !graph->variants || !graph->resources ||
        !graph->is_string_input) {
        return FL_NO_MEMORY;
    }
    for (int i = 0; i < graph->tensor_count; i++) {
        graph->local_numbers[i] = -1;
        if (context->tensors[i].type == kTfLiteVariant) {
            graph->variants[graph->variant_count++] = i;
        } else if (context->tensors[i].type == kTfLiteResource) {
            graph->resources[graph->resource_count++] = i;
        }
    }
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
static fl_status start(fl_session *session, TfLiteContext *context) {
    fl_memory *memory = &session->env.memory;
    session->pool.memory = session->resources.memory = session->handles.memory = memory;
    session->host = (fl_host){&session->env, &session->pool, &session->resources};
    fl_settings settings;
    FL_TRY(fl_settings_from_environment(&session->env.error, &settings));
    FL_TRY(fl_env_init(&session->env, context->recommended_num_threads, settings.isa));
    FL_TRY(fl_env_allow_files(&session->env, settings.file_directory));
    bool has_context = false;
    TfLiteContext *subgraph;
    for (int i = 0; (subgraph = nth_subgraph(context, i)); i++) {
        FL_TRY(add_graph(session, subgraph, i));
        has_context |= subgraph == context;
    }
    if (!has_context) {
        return FL_FAIL(memory->error, "the host does not show its subgraphs");
    }
    return fl_find_host_inputs(session, context);
}

static fl_host_graph *create_session(TfLiteContext *context) {
    fl_session *session = calloc(1, sizeof *session);
    if (!session) {
        context->ReportError(context, "out of memory for the Flex delegate");
        return NULL;
    }
    if (fl_session_result(session, context, start(session, context)) != kTfLiteOk) {
        destroy(session);
        return NULL;
    }
    link_session(session);
    return fl_session_find(context);
}

// An interpreter that another thread is deleting may already have passed some of its addresses to
// this one, but not that of the subgraph whose kernel keeps its session alive.
static bool serves(const fl_session *session, TfLiteContext *context) {
    const fl_host_graph *graph = session->graphs;
    while (graph && graph->context == nth_subgraph(context, graph->index)) {
        graph = graph->next;
    }
    return !graph;
}

fl_host_graph *fl_session_join(TfLiteContext *context) {
    fl_lock_take(&lock);
    fl_host_graph *graph = find_graph(context);
    const bool is_ours = graph && serves(graph->session, context);
    fl_lock_release(&lock);
    graph = is_ours ? graph : create_session(context);
    if (graph) {
        graph->session->kernel_count++;
    }
    return graph;
}

void fl_session_leave(fl_session *session) {
    if (--session->kernel_count == 0) {
        unlink_session(session);
        destroy(session);
    }
}

void fl_session_collect(fl_session *session) {
    for (const fl_host_graph *graph = session->graphs; graph; graph = graph->next) {
        for (int i = 0; i < graph->variant_count; i++) {
            // After a WHILE, a tensor may have a size and no data.
            const TfLiteTensor *tensor = &graph->context->tensors[graph->variants[i]];
            fl_handle_table_mark(&session->handles, tensor->data.data,
                                 tensor->data.data ? tensor->bytes : 0);
        }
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
    for (const fl_host_graph *graph = session->graphs; graph; graph = graph->next) {
        for (int i = 0; i < graph->resource_count; i++) {
            const TfLiteTensor *tensor = &graph->context->tensors[graph->resources[i]];
            const fl_tensor *result = graph->values[graph->resources[i]];
            if (tensor->allocation_type == kTfLiteDynamic) {
                mark_resources(session, tensor->data.i32, tensor->bytes, FL_RESOURCE_TAG);
            }
            if (result) {
                mark_resources(session, result->data, result->bytes, 0);
            }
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
