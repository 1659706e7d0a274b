#include "delegates/common/kernel.h"

#include "delegates/common/boundary.h"
#include "delegates/common/partition.h"
#include "graph/builder.h"

typedef struct kernel {
    fl_host_graph *host;
    fl_backend *backend;
    TfLiteDelegate *delegate;
    fl_module module;
    fl_callee *callee;  // NULL if the partition is faulty.
    char *fault;        // Then this is why, unless memory ran out. Only Invoke reports it.

    const int *inputs;  // By the host's numbers, one for each of the callee's.
    fl_shape *prepared_for;
    bool is_prepared;
    int *outputs;
    int output_count;
    fl_tensor *results;  // Its entries in the buffer map.
    bool makes_variants;
} kernel;

static fl_env *env_of(const kernel *self) {
    return &self->host->session->env;
}

static fl_status map_outputs(kernel *self, const TfLiteIntArray *outputs) {
    self->outputs = fl_module_alloc(&self->module, (size_t)outputs->size, sizeof(int));
    self->results = fl_module_alloc(&self->module, (size_t)outputs->size, sizeof(fl_tensor));
    if (!self->outputs || !self->results) {
        return FL_NO_MEMORY;
    }
    for (; self->output_count < outputs->size; self->output_count++) {
        const int index = self->outputs[self->output_count] = outputs->data[self->output_count];
        const TfLiteTensor *tensor = &self->host->context->tensors[index];
        self->results[self->output_count] = (fl_tensor){.type = tensor->type, .name = tensor->name};
        self->host->values[index] = &self->results[self->output_count];
        self->makes_variants |= tensor->type == kTfLiteVariant;
    }
    return FL_OK;
}

static fl_status compile(kernel *self, const TfLiteDelegateParams *params) {
    FL_TRY(fl_copy_partition(self->host, params, &self->module, &self->inputs));
    FL_TRY(map_outputs(self, params->output_tensors));
    fl_graph *graph = self->module.graphs[0];
    self->prepared_for =
        fl_module_alloc(&self->module, (size_t)graph->inputs->size, sizeof(fl_shape));
    if (!self->prepared_for) {
        return FL_NO_MEMORY;
    }
    fl_callee *callee;
    FL_TRY(self->backend->compile(self->backend, graph, &self->host->session->host, &callee));
    self->callee = callee;
    return FL_OK;
}

void *fl_flex_kernel_init(TfLiteContext *context, const TfLiteDelegateParams *params,
                          fl_backend *backend) {
    fl_host_graph *host = fl_session_join(context);
    if (!host) {
        return NULL;
    }
    fl_env *env = &host->session->env;
    kernel *self = fl_alloc(&env->memory, 1, sizeof *self);
    if (!self) {
        fl_session_result(host->session, context, FL_NO_MEMORY);
        fl_session_leave(host);
        return NULL;
    }
    *self = (kernel){host, backend, params->delegate};
    fl_module_init(&self->module, &env->memory);
    if (compile(self, params) != FL_OK) {
        self->fault = fl_copy_text(&env->memory, env->error.text, strlen(env->error.text));
    }
    return self;
}

static void kernel_free(TfLiteContext *context, void *user_data) {
    (void)context;
    kernel *self = user_data;
    if (!self) {
        return;
    }
    fl_host_graph *host = self->host;
    for (int i = 0; i < self->output_count; i++) {
        fl_tensor_release(&self->results[i]);
        host->values[self->outputs[i]] = NULL;
    }
    if (self->callee) {
        self->backend->destroy(self->callee);
    }
    fl_module_destroy(&self->module);
    fl_free(&host->session->env.memory, self->fault);
    fl_free(&host->session->env.memory, self);
    fl_session_leave(host);
}

// Hosts prepare a kernel with dynamic outputs in every iteration of a loop, so this is cheap
// unless a shape has changed. `*changed` tells which it was.
static fl_status update_plan(kernel *self, bool *changed) {
    fl_callee *callee = self->callee;
    fl_error *error = &env_of(self)->error;
    for (int i = 0; i < callee->input_count; i++) {
        fl_shape shape;
        FL_TRY(fl_host_shape(error, &self->host->context->tensors[self->inputs[i]], &shape));
        self->is_prepared &= fl_shape_equal(&shape, &self->prepared_for[i]);
        self->prepared_for[i] = shape;
    }
    *changed = !self->is_prepared;
    if (*changed) {
        for (int i = 0; i < callee->input_count; i++) {
            fl_tensor *input = callee->inputs[i];
            input->shape = self->prepared_for[i];
            FL_TRY(fl_tensor_size(error, input->type, &input->shape, &input->bytes));
        }
        FL_TRY(callee->methods->prepare(callee));
        self->is_prepared = true;
    }
    return FL_OK;
}

static fl_status prepare(kernel *self, const TfLiteNode *node) {
    static const fl_shape unknown = {FL_UNKNOWN_RANK};
    bool changed = true;
    FL_TRY(self->callee ? update_plan(self, &changed) : FL_OK);
    fl_status status = FL_OK;
    for (int i = 0; changed && i < node->outputs->size && status == FL_OK; i++) {
        const fl_shape *shape = self->callee ? &self->callee->outputs[i]->shape : &unknown;
        status = fl_announce_tensor(self->host, node->outputs->data[i], shape);
    }
    self->is_prepared &= status == FL_OK;
    return status;
}

static fl_status import_inputs(kernel *self) {
    fl_callee *callee = self->callee;
    fl_status status = FL_OK;
    for (int i = 0; i < callee->input_count && status == FL_OK; i++) {
        status = fl_import_tensor(self->host, &self->host->context->tensors[self->inputs[i]],
                                  callee->inputs[i]);
    }
    for (int i = 0; i < callee->input_count && status != FL_OK; i++) {
        fl_tensor_release(callee->inputs[i]);
    }
    return status;
}

static fl_status export_outputs(kernel *self) {
    for (int i = 0; i < self->output_count; i++) {
        FL_TRY(fl_tensor_retain(&self->host->session->pool, &self->results[i],
                                self->callee->outputs[i]));
        FL_TRY(fl_export_tensor(self->host, self->outputs[i], self->delegate));
    }
    return FL_OK;
}

static fl_status invoke(kernel *self, const TfLiteNode *node) {
    (void)node;
    fl_callee *callee = self->callee;
    if (!callee) {
        return FL_FAIL(&env_of(self)->error, "%s", self->fault ? self->fault : "out of memory");
    }
    bool changed;
    FL_TRY(update_plan(self, &changed));
    for (int i = 0; i < self->output_count; i++) {
        fl_tensor_release(&self->results[i]);
        self->host->context->tensors[self->outputs[i]].data_is_stale = false;
    }
    FL_TRY(import_inputs(self));
    FL_TRY(callee->methods->run(callee));
    const fl_status status = export_outputs(self);
    callee->methods->release_outputs(callee);
    if (self->makes_variants) {
        fl_session_collect_variants(self->host->session);
    }
    return status;
}

static TfLiteStatus compute(TfLiteContext *context, const TfLiteNode *node,
                            fl_status (*work)(kernel *, const TfLiteNode *)) {
    kernel *self = node->user_data;
    if (!self) {
        context->ReportError(context, "the Flex kernel could not be initialised");
        return kTfLiteError;
    }
    const uint64_t mode = fl_cpu_flush_denormals();
    const fl_status status = work(self, node);
    fl_cpu_restore_mode(mode);
    if (self->host->session->resources.transient_count > 0) {
        fl_session_collect_resources(self->host->session);
    }
    return fl_session_result(self->host->session, context, status);
}

static TfLiteStatus kernel_prepare(TfLiteContext *context, TfLiteNode *node) {
    return compute(context, node, prepare);
}

static TfLiteStatus kernel_invoke(TfLiteContext *context, TfLiteNode *node) {
    return compute(context, node, invoke);
}

TfLiteRegistration fl_flex_kernel(fl_kernel_init_function *init) {
    return (TfLiteRegistration){
        .init = init,
        .free = kernel_free,
        .prepare = kernel_prepare,
        .invoke = kernel_invoke,
        .builtin_code = kTfLiteBuiltinDelegate,
        .custom_name = "FlexliteFlexDelegate",
        .version = 1,
    };
}
