#include "api/resolver.h"

#include <stdlib.h>

#include "graph/callbacks.h"

static bool insert(fl_user_kernel **link, const fl_user_kernel *kernel, const char *custom_name) {
    const size_t name_bytes = strlen(custom_name) + 1;
    fl_user_kernel *copy = malloc(sizeof *copy + name_bytes);
    if (!copy) {
        return false;
    }
    *copy = *kernel;
    memcpy(copy->custom_name, custom_name, name_bytes);
    copy->older = *link;
    *link = copy;
    return true;
}

bool fl_resolver_add(fl_resolver *resolver, const fl_user_kernel *kernel, const char *custom_name) {
    return insert(&resolver->newest, kernel, custom_name ? custom_name : "");
}

bool fl_resolver_copy(fl_resolver *to, const fl_resolver *from) {
    *to = (fl_resolver){.callbacks = from->callbacks};
    fl_user_kernel **end = &to->newest;
    for (const fl_user_kernel *kernel = from->newest; kernel; kernel = kernel->older) {
        if (!insert(end, kernel, kernel->custom_name)) {
            fl_resolver_release(to);
            return false;
        }
        end = &(*end)->older;
    }
    return true;
}

void fl_resolver_release(fl_resolver *resolver) {
    while (resolver->newest) {
        fl_user_kernel *kernel = resolver->newest;
        resolver->newest = kernel->older;
        free(kernel);
    }
}

static bool is_custom(const TfLiteRegistration *op) {
    return op->builtin_code == kTfLiteBuiltinCustom;
}

static const TfLiteOperator *ask_for_operator(const fl_resolver_callbacks *ask,
                                              const TfLiteRegistration *op) {
    if (is_custom(op) && ask->find_custom_operator) {
        return ask->find_custom_operator(ask->user_data, op->custom_name, op->version);
    }
    if (!is_custom(op) && ask->find_builtin_operator) {
        return ask->find_builtin_operator(ask->user_data, op->builtin_code, op->version);
    }
    return NULL;
}

// The shortest form of a registration ends before the field that could stand in for `invoke`.
static const void *if_invokable(const TfLiteRegistration_V1 *kernel) {
    return kernel && kernel->invoke ? kernel : NULL;
}

// These two return any form of a registration. All begin alike.
static const void *ask_for_builtin(const fl_resolver_callbacks *ask, TfLiteBuiltinOperator code,
                                   int version) {
    if (ask->find_builtin_v1) {
        return if_invokable(ask->find_builtin_v1(ask->user_data, code, version));
    }
    if (ask->find_builtin_v2) {
        return ask->find_builtin_v2(ask->user_data, code, version);
    }
    if (ask->find_builtin_v3) {
        return ask->find_builtin_v3(ask->user_data, code, version);
    }
    return ask->find_builtin ? ask->find_builtin(ask->user_data, code, version) : NULL;
}

static const void *ask_for_custom(const fl_resolver_callbacks *ask, const char *name, int version) {
    if (ask->find_custom_v1) {
        return if_invokable(ask->find_custom_v1(ask->user_data, name, version));
    }
    if (ask->find_custom_v2) {
        return ask->find_custom_v2(ask->user_data, name, version);
    }
    if (ask->find_custom_v3) {
        return ask->find_custom_v3(ask->user_data, name, version);
    }
    return ask->find_custom ? ask->find_custom(ask->user_data, name, version) : NULL;
}

static const TfLiteRegistration *find_added(const fl_resolver *resolver,
                                            const TfLiteRegistration *op) {
    for (const fl_user_kernel *kernel = resolver->newest; kernel; kernel = kernel->older) {
        if (kernel->builtin_code == op->builtin_code && kernel->min_version <= op->version &&
            op->version <= kernel->max_version &&
            (!is_custom(op) || strcmp(kernel->custom_name, op->custom_name) == 0)) {
            return &kernel->callbacks;
        }
    }
    return NULL;
}

static TfLiteStatus prepare_nothing(TfLiteContext *context, TfLiteNode *node) {
    (void)context;
    (void)node;
    return kTfLiteOk;
}

static void resolve(const fl_resolver *resolver, TfLiteRegistration *op) {
    const fl_resolver_callbacks *ask = &resolver->callbacks;
    const TfLiteOperator *found = ask_for_operator(ask, op);
    if (found && (found->invoke || found->invoke_with_data)) {
        op->registration_external = (TfLiteOperator *)found;
        return;
    }
    const void *kernel =
        is_custom(op) ? ask_for_custom(ask, op->custom_name, op->version)
                      : ask_for_builtin(ask, (TfLiteBuiltinOperator)op->builtin_code, op->version);
    kernel = kernel ? kernel : find_added(resolver, op);
    if (kernel) {
        fl_registration_take_callbacks(op, kernel);
    }
    // With `invoke` alone, a delegate would take it for TFLite's stand-in for a missing op.
    if (op->invoke && !op->prepare) {
        op->prepare = prepare_nothing;
    }
}

void fl_resolver_apply(const fl_resolver *resolver, fl_module *module) {
    for (int i = 0; i < module->graph_count; i++) {
        for (int node = 0; node < module->graphs[i]->node_count; node++) {
            resolve(resolver, &module->graphs[i]->nodes[node].registration);
        }
    }
}
