// TfLiteOperator. graph/callbacks.h has the struct.

#include "tensorflow/lite/c/operator.h"

#include <stdlib.h>

#include "api/report.h"
#include "graph/callbacks.h"

TfLiteOperator *TfLiteOperatorCreate(TfLiteBuiltinOperator builtin_code, const char *custom_name,
                                     int version, void *user_data) {
    TfLiteOperator *op = malloc(sizeof *op);
    if (op) {
        *op = (TfLiteOperator){custom_name, version, .builtin_code = (int32_t)builtin_code,
                               .node_index = -1, .user_data = user_data};
    }
    return op;
}

TfLiteOperator *TfLiteOperatorCreateWithData(TfLiteBuiltinOperator builtin_code,
                                             const char *custom_name, int version,
                                             void *user_data) {
    return TfLiteOperatorCreate(builtin_code, custom_name, version, user_data);
}

void TfLiteOperatorDelete(TfLiteOperator *op) {
    free(op);
}

TfLiteBuiltinOperator TfLiteOperatorGetBuiltInCode(const TfLiteOperator *op) {
    return FL_IS_NULL(NULL, op) ? kTfLiteBuiltinCustom : (TfLiteBuiltinOperator)op->builtin_code;
}

const char *TfLiteOperatorGetCustomName(const TfLiteOperator *op) {
    return FL_IS_NULL(NULL, op) ? NULL : op->custom_name;
}

int TfLiteOperatorGetVersion(const TfLiteOperator *op) {
    return FL_IS_NULL(NULL, op) ? -1 : op->version;
}

void *TfLiteOperatorGetUserData(const TfLiteOperator *op) {
    return FL_IS_NULL(NULL, op) ? NULL : op->user_data;
}

void TfLiteOperatorSetInit(TfLiteOperator *op,
                           void *(*init)(TfLiteOpaqueContext *, const char *, size_t)) {
    if (!FL_IS_NULL(NULL, op)) {
        op->init = init;
    }
}

void TfLiteOperatorSetFree(TfLiteOperator *op, void (*release)(TfLiteOpaqueContext *, void *)) {
    if (!FL_IS_NULL(NULL, op)) {
        op->free = release;
    }
}

void TfLiteOperatorSetPrepare(TfLiteOperator *op,
                              TfLiteStatus (*prepare)(TfLiteOpaqueContext *, TfLiteOpaqueNode *)) {
    if (!FL_IS_NULL(NULL, op)) {
        op->prepare = prepare;
    }
}

void TfLiteOperatorSetInvoke(TfLiteOperator *op,
                             TfLiteStatus (*invoke)(TfLiteOpaqueContext *, TfLiteOpaqueNode *)) {
    if (!FL_IS_NULL(NULL, op)) {
        op->invoke = invoke;
    }
}

TfLiteStatus TfLiteOperatorSetInitWithData(TfLiteOperator *op,
                                           void *(*init)(void *, TfLiteOpaqueContext *,
                                                         const char *, size_t)) {
    if (FL_IS_NULL(NULL, op)) {
        return kTfLiteError;
    }
    op->init_with_data = init;
    return kTfLiteOk;
}

TfLiteStatus TfLiteOperatorSetFreeWithData(TfLiteOperator *op,
                                           void (*release)(void *, TfLiteOpaqueContext *, void *)) {
    if (FL_IS_NULL(NULL, op)) {
        return kTfLiteError;
    }
    op->free_with_data = release;
    return kTfLiteOk;
}

TfLiteStatus TfLiteOperatorSetPrepareWithData(TfLiteOperator *op,
                                              TfLiteStatus (*prepare)(void *, TfLiteOpaqueContext *,
                                                                      TfLiteOpaqueNode *)) {
    if (FL_IS_NULL(NULL, op)) {
        return kTfLiteError;
    }
    op->prepare_with_data = prepare;
    return kTfLiteOk;
}

TfLiteStatus TfLiteOperatorSetInvokeWithData(TfLiteOperator *op,
                                             TfLiteStatus (*invoke)(void *, TfLiteOpaqueContext *,
                                                                    TfLiteOpaqueNode *)) {
    if (FL_IS_NULL(NULL, op)) {
        return kTfLiteError;
    }
    op->invoke_with_data = invoke;
    return kTfLiteOk;
}

void TfLiteOperatorSetInplaceOperator(TfLiteOperator *op, uint64_t inplace_operator) {
    if (!FL_IS_NULL(NULL, op)) {
        op->inplace_operator = inplace_operator;
    }
}

static TfLiteStatus refuse_async(const TfLiteOperator *op) {
    return fl_refuse(NULL, "flexlite runs no asynchronous kernels, so operator '%s' needs `invoke`",
                     op && op->custom_name ? op->custom_name : "");
}

void TfLiteOperatorSetAsyncKernel(TfLiteOperator *op,
                                  struct TfLiteAsyncKernel *(*async_kernel)(TfLiteOpaqueContext *,
                                                                            TfLiteOpaqueNode *)) {
    (void)async_kernel;
    refuse_async(op);
}

TfLiteStatus TfLiteOperatorSetAsyncKernelWithData(
    TfLiteOperator *op,
    struct TfLiteAsyncKernel *(*async_kernel)(void *, TfLiteOpaqueContext *, TfLiteOpaqueNode *)) {
    (void)async_kernel;
    return refuse_async(op);
}
