// The options that bring in kernels of the user's.

#include "api/handles.h"
#include "graph/callbacks.h"
#include "tensorflow/lite/c/c_api_experimental.h"

static void add_kernel(TfLiteInterpreterOptions *options, int32_t builtin_code, const char *name,
                       const TfLiteRegistration *registration, int32_t min_version,
                       int32_t max_version) {
    if (FL_IS_MISSING(NULL, options, "the pointer to the options")) {
        return;
    }
    if (!registration || (builtin_code == kTfLiteBuiltinCustom && !name)) {
        fl_refuse(&options->reporter, "cannot add an op whose kernel or custom name is NULL");
        options->is_incomplete = true;
        return;
    }
    fl_user_kernel kernel = {
        .builtin_code = builtin_code, .min_version = min_version, .max_version = max_version};
    fl_registration_take_callbacks(&kernel.callbacks, registration);
    options->is_incomplete |= !fl_resolver_add(&options->resolver, &kernel, name);
}

void TfLiteInterpreterOptionsAddBuiltinOp(TfLiteInterpreterOptions *options,
                                          TfLiteBuiltinOperator op,
                                          const TfLiteRegistration *registration,
                                          int32_t min_version, int32_t max_version) {
    add_kernel(options, (int32_t)op, NULL, registration, min_version, max_version);
}

void TfLiteInterpreterOptionsAddCustomOp(TfLiteInterpreterOptions *options, const char *name,
                                         const TfLiteRegistration *registration,
                                         int32_t min_version, int32_t max_version) {
    add_kernel(options, kTfLiteBuiltinCustom, name, registration, min_version, max_version);
}

void TfLiteInterpreterOptionsAddOperator(TfLiteInterpreterOptions *options, TfLiteOperator *op) {
    if (op) {
        const TfLiteRegistration registration = {.registration_external = op};
        add_kernel(options, op->builtin_code, op->custom_name, &registration, op->version,
                   op->version);
    } else {
        add_kernel(options, kTfLiteBuiltinCustom, NULL, NULL, 0, 0);
    }
}

static void set_callbacks(TfLiteInterpreterOptions *options,
                          const fl_resolver_callbacks *callbacks) {
    if (!FL_IS_MISSING(NULL, options, "the pointer to the options")) {
        options->resolver.callbacks = *callbacks;
    }
}

void TfLiteInterpreterOptionsSetOpResolver(
    TfLiteInterpreterOptions *options,
    const TfLiteRegistration *(*find_builtin)(void *user_data, TfLiteBuiltinOperator op,
                                              int version),
    const TfLiteRegistration *(*find_custom)(void *user_data, const char *name, int version),
    void *user_data) {
    set_callbacks(options, &(fl_resolver_callbacks){user_data, .find_builtin = find_builtin,
                                                    .find_custom = find_custom});
}

void TfLiteInterpreterOptionsSetOpResolverExternal(
    TfLiteInterpreterOptions *options,
    const TfLiteOperator *(*find_builtin_operator)(void *user_data, int op, int version),
    const TfLiteOperator *(*find_custom_operator)(void *user_data, const char *name, int version),
    void *user_data) {
    set_callbacks(
        options, &(fl_resolver_callbacks){user_data, .find_builtin_operator = find_builtin_operator,
                                          .find_custom_operator = find_custom_operator});
}

void TfLiteInterpreterOptionsSetOpResolverExternalWithFallback(
    TfLiteInterpreterOptions *options,
    const TfLiteOperator *(*find_builtin_operator)(void *user_data, int op, int version),
    const TfLiteOperator *(*find_custom_operator)(void *user_data, const char *name, int version),
    const TfLiteRegistration *(*find_builtin)(void *user_data, TfLiteBuiltinOperator op,
                                              int version),
    const TfLiteRegistration *(*find_custom)(void *user_data, const char *name, int version),
    void *user_data) {
    set_callbacks(options, &(fl_resolver_callbacks){
                               user_data, .find_builtin_operator = find_builtin_operator,
                               .find_custom_operator = find_custom_operator,
                               .find_builtin = find_builtin, .find_custom = find_custom});
}

void TfLiteInterpreterOptionsSetOpResolverV1(
    TfLiteInterpreterOptions *options,
    const TfLiteRegistration_V1 *(*find_builtin)(void *user_data, TfLiteBuiltinOperator op,
                                                 int version),
    const TfLiteRegistration_V1 *(*find_custom)(void *user_data, const char *name, int version),
    void *user_data) {
    set_callbacks(options, &(fl_resolver_callbacks){user_data, .find_builtin_v1 = find_builtin,
                                                    .find_custom_v1 = find_custom});
}

void TfLiteInterpreterOptionsSetOpResolverV2(
    TfLiteInterpreterOptions *options,
    const TfLiteRegistration_V2 *(*find_builtin)(void *user_data, TfLiteBuiltinOperator op,
                                                 int version),
    const TfLiteRegistration_V2 *(*find_custom)(void *user_data, const char *name, int version),
    void *user_data) {
    set_callbacks(options, &(fl_resolver_callbacks){user_data, .find_builtin_v2 = find_builtin,
                                                    .find_custom_v2 = find_custom});
}

void TfLiteInterpreterOptionsSetOpResolverV3(
    TfLiteInterpreterOptions *options,
    const TfLiteRegistration_V3 *(*find_builtin)(void *user_data, TfLiteBuiltinOperator op,
                                                 int version),
    const TfLiteRegistration_V3 *(*find_custom)(void *user_data, const char *name, int version),
    void *user_data) {
    set_callbacks(options, &(fl_resolver_callbacks){user_data, .find_builtin_v3 = find_builtin,
                                                    .find_custom_v3 = find_custom});
}
