#include "delegates/tensorflow/fallback.h"

#include <stdlib.h>

#include "compiler/missing_ops.h"
#include "delegates/common/delegate.h"
#include "delegates/tensorflow/handles.h"
#include "delegates/tensorflow/op_def.h"
#include "delegates/tensorflow/partition.h"
#include "graph/callbacks.h"
#include "ops/table.h"

struct fl_fallback {
    fl_backend backend;  // First, so that it leads back here.
    TfLiteDelegate delegate;
    const fl_interpreter *interpreter;
    bool takes_all;
    bool has_surveyed;
    bool takes_handles;
    bool is_loaded;
    fl_tf_library tf;
    char path[];
};

static fl_status load(fl_fallback *self, fl_error *error) {
    if (!self->is_loaded) {
        FL_TRY(fl_tf_library_load(error, self->path, &self->tf));
        self->is_loaded = true;
    }
    return FL_OK;
}

// A bare name may be anybody's custom op. If the library will not load, the node is taken unless
// flexlite can run it, so that Invoke tells why.
static bool is_tensorflow_op(fl_fallback *self, const fl_node *node) {
    const char *name = node->registration.custom_name;
    if (fl_flex_op_name(name)) {
        return true;
    }
    fl_error ignored;
    if (load(self, &ignored) != FL_OK) {
        return !fl_resolve_node(node);
    }
    TF_Buffer *op_def = fl_op_def_find(&self->tf, name);
    self->tf.TF_DeleteBuffer(op_def);
    return op_def != NULL;
}

static bool is_wanted(const fl_fallback *self, const fl_node *node) {
    return !fl_resolve_node(node) ||
           (self->takes_all && fl_flex_op_name(node->registration.custom_name));
}

static bool has_handles(const fl_graph *graph, const TfLiteIntArray *tensors) {
    return fl_graph_has_type(graph, tensors, kTfLiteVariant) ||
           fl_graph_has_type(graph, tensors, kTfLiteResource);
}

static bool touches_handles(const fl_graph *graph, const fl_node *node) {
    return has_handles(graph, node->node.inputs) || has_handles(graph, node->node.outputs);
}

static bool is_candidate(const fl_node *node) {
    return fl_tensorflow_op_name(&node->registration) && !fl_node_is_foreign(node);
}

// Neither side can open the other's variants and resources, so all of them go to one.
static bool takes_handles(fl_fallback *self) {
    const fl_module *module = &self->interpreter->module;
    for (int i = 0; i < module->graph_count && !self->has_surveyed; i++) {
        const fl_graph *graph = module->graphs[i];
        for (int k = 0; k < graph->node_count && !self->takes_handles; k++) {
            const fl_node *node = &graph->nodes[k];
            self->takes_handles = is_candidate(node) && touches_handles(graph, node) &&
                                  is_wanted(self, node) && is_tensorflow_op(self, node);
        }
    }
    self->has_surveyed = true;
    return self->takes_handles;
}

static bool claims(fl_backend *backend, TfLiteContext *host, TfLiteNode *host_node,
                   const TfLiteRegistration *registration) {
    fl_fallback *self = (fl_fallback *)backend;
    const fl_node node = {.node = *host_node, .registration = *registration};
    return is_candidate(&node) &&
           (is_wanted(self, &node) ||
            (touches_handles(host->impl_, &node) && takes_handles(self))) &&
           is_tensorflow_op(self, &node);
}

// TensorFlow's ops also meet through files, which no tensor shows, so they keep the model's order.
static TfLiteStatus prepare(TfLiteContext *context, TfLiteDelegate *delegate) {
    fl_graph *graph = context->impl_;
    for (int i = 0; i < graph->node_count; i++) {
        graph->nodes[i].node.might_have_side_effect |= is_candidate(&graph->nodes[i]);
    }
    return fl_flex_prepare(context, delegate);
}

static fl_status open_session(fl_fallback *self, const fl_host *host, fl_tf_session **session) {
    FL_TRY(load(self, &host->env->error));
    const int threads = fl_threads_count(self->interpreter->env.threads);
    return fl_tf_session_open(&self->tf, host, threads, session);
}

static fl_status compile(fl_backend *backend, fl_graph *graph, const fl_host *host,
                         fl_callee **callee) {
    fl_fallback *self = (fl_fallback *)backend;
    fl_tf_session *session;
    fl_status status = open_session(self, host, &session);
    if (status != FL_OK) {
        fl_error_locate(&host->env->error, "Unable to initialize TensorFlow context for %s",
                        fl_node_text(graph, 0).text);
        return status;
    }
    status = fl_tf_partition_compile(session, graph, host, &self->interpreter->invocations, callee);
    fl_tf_session_release(session);
    return status;
}

static fl_status read_scope(fl_error *error, bool *takes_all) {
    const char *scope = getenv("FLEXLITE_TENSORFLOW_OPS");
    *takes_all = scope && strcmp(scope, "all") == 0;
    if (scope && *scope && !*takes_all && strcmp(scope, "missing") != 0) {
        return FL_FAIL(error, "FLEXLITE_TENSORFLOW_OPS is '%s', but must be missing or all", scope);
    }
    return FL_OK;
}

fl_status fl_fallback_attach(fl_interpreter *interpreter, const char *path,
                             fl_fallback **fallback) {
    *fallback = NULL;
    bool takes_all;
    FL_TRY(read_scope(&interpreter->env.error, &takes_all));
    path = path && *path ? path : getenv("FLEXLITE_TENSORFLOW");
    if (!path || !*path) {
        // A comparison with TensorFlow must not quietly become one of flexlite with itself.
        return takes_all ? FL_FAIL(&interpreter->env.error,
                                   "FLEXLITE_TENSORFLOW_OPS is 'all', but FLEXLITE_TENSORFLOW "
                                   "names no library")
                         : FL_OK;
    }
    const size_t path_size = strlen(path) + 1;
    fl_fallback *self = fl_alloc_public(&interpreter->env.memory, 1, sizeof *self + path_size);
    if (!self) {
        return FL_NO_MEMORY;
    }
    self->backend = (fl_backend){claims, compile, fl_tf_partition_destroy};
    self->delegate = (TfLiteDelegate)FL_FLEX_DELEGATE(&self->backend);
    self->delegate.Prepare = prepare;
    self->interpreter = interpreter;
    self->takes_all = takes_all;
    memcpy(self->path, path, path_size);
    interpreter->delegation.last_resort = &self->delegate;
    *fallback = self;
    return FL_OK;
}

void fl_fallback_destroy(fl_fallback *fallback) {
    free(fallback);
}
