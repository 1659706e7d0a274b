#include "ops/stablehlo/stablehlo.h"
#include "ops/table.h"

static const fl_attr options_attrs[] = {
    {"options", FL_ATTR_OPTIONS, FL_PARAM(fl_stablehlo_params, options)},
    {0},
};

static const fl_attr scatter_attrs[] = {
    {"options", FL_ATTR_OPTIONS, FL_PARAM(fl_stablehlo_params, options)},
    {"update_computation", FL_ATTR_BODY, FL_PARAM(fl_stablehlo_params, body),
     FL_OPTION(TfLiteStablehloScatterParams, update_computation_subgraph_index)},
    {0},
};

static const fl_attr window_attrs[] = {
    {"options", FL_ATTR_OPTIONS, FL_PARAM(fl_stablehlo_params, options)},
    {"body", FL_ATTR_BODY, FL_PARAM(fl_stablehlo_params, body),
     FL_OPTION(TfLiteStablehloReduceWindowParams, body_subgraph_index)},
    {0},
};

static const fl_attr reduce_window_attrs[] = {
    {"reduce_function", FL_ATTR_INT, FL_PARAM(fl_stablehlo_params, body),
     FL_OPTION(TfLiteReduceWindowParams, reduce_function)},
    {0},
};

static const fl_attr rng_attrs[] = {
    {"algorithm", FL_ATTR_INT, FL_PARAM(fl_rng_params, algorithm),
     FL_OPTION(TfLiteStablehloRngBitGeneratorParams, algorithm)},
    {0},
};

// What REDUCE_WINDOW calls each fold, and the two ops that a body may spell it with.
static const struct fold_row {
    int32_t function;
    int32_t builtin;
    int32_t stablehlo;
    fl_fold fold;
    bool is_logical;
} folds[] = {
    {TfLiteReduceWindowFunctionAdd, kTfLiteBuiltinAdd, kTfLiteBuiltinStablehloAdd, FL_FOLD_SUM},
    {TfLiteReduceWindowFunctionMul, kTfLiteBuiltinMul, kTfLiteBuiltinStablehloMultiply,
     FL_FOLD_PRODUCT},
    {TfLiteReduceWindowFunctionMin, kTfLiteBuiltinMinimum, kTfLiteBuiltinStablehloMinimum,
     FL_FOLD_MIN},
    {TfLiteReduceWindowFunctionMax, kTfLiteBuiltinMaximum, kTfLiteBuiltinStablehloMaximum,
     FL_FOLD_MAX},
    {TfLiteReduceWindowFunctionAll, kTfLiteBuiltinLogicalAnd, kTfLiteBuiltinStablehloAnd,
     FL_FOLD_MIN, true},
    {TfLiteReduceWindowFunctionAny, kTfLiteBuiltinLogicalOr, kTfLiteBuiltinStablehloOr, FL_FOLD_MAX,
     true},
};

static bool choose_fold(fl_stablehlo_params *params, bool by_function) {
    const int32_t body = params->body;
    for (const struct fold_row *row = folds; row < folds + FL_COUNT(folds); row++) {
        if (by_function ? body == row->function : body == row->builtin || body == row->stablehlo) {
            params->fold = row->fold;
            params->is_logical = row->is_logical;
            return true;
        }
    }
    return false;
}

static fl_status adapt_function(fl_call *call) {
    return choose_fold(call->params, true) ? FL_OK
                                           : FL_FAIL(call->error, "it names no reduce function");
}

static fl_status adapt_body(fl_call *call) {
    fl_stablehlo_params *params = call->params;
    if (choose_fold(params, false)) {
        return FL_OK;
    }
    const char *name = fl_registration_name(&(TfLiteRegistration){.builtin_code = params->body});
    return FL_FAIL(
        call->error,
        "its body has %s, but must be a sum, product, minimum, maximum, \"and\" or \"or\"",
        name ? name : "no builtin op");
}

static fl_status adapt_scatter(fl_call *call) {
    const fl_stablehlo_params *params = call->params;
    FL_TRY(params->body == FL_EMPTY_BODY ? FL_OK : adapt_body(call));
    if (params->is_logical && call->outputs[0]->type != kTfLiteBool) {
        return FL_FAIL(call->error, "its body is logical, but the operand is not bool");
    }
    return FL_OK;
}

static fl_status adapt_rng(fl_call *call) {
    fl_rng_params *params = call->params;
    params->shape = call->outputs[1]->shape;
    return params->algorithm != kTfLiteRngAlgorithmUnknown
               ? FL_OK
               : FL_FAIL(call->error, "it names no algorithm");
}

const fl_binding fl_stablehlo_bindings[] = {
    {FL_BUILTIN(StablehloAdd, 1, &fl_op_stablehlo_fold), .function = FL_FOLD_SUM},
    {FL_BUILTIN(StablehloMultiply, 1, &fl_op_stablehlo_fold), .function = FL_FOLD_PRODUCT},
    {FL_BUILTIN(StablehloMaximum, 1, &fl_op_stablehlo_fold), .function = FL_FOLD_MAX},
    {FL_BUILTIN(StablehloMinimum, 1, &fl_op_stablehlo_fold), .function = FL_FOLD_MIN},
    {FL_BUILTIN(StablehloAnd, 1, &fl_op_stablehlo_and)},
    {FL_BUILTIN(StablehloShiftLeft, 1, &fl_op_stablehlo_shift_left)},
    {FL_BUILTIN(StablehloPad, 1, &fl_op_stablehlo_pad), .attrs = options_attrs},
    {FL_BUILTIN(StablehloGather, 1, &fl_op_stablehlo_gather), .attrs = options_attrs},
    {FL_BUILTIN(StablehloScatter, 1, &fl_op_stablehlo_scatter), .attrs = scatter_attrs,
     .adapt = adapt_scatter},
    {FL_BUILTIN(StablehloReduceWindow, 1, &fl_op_stablehlo_reduce_window), .attrs = window_attrs,
     .adapt = adapt_body},
    {FL_BUILTIN(ReduceWindow, 1, &fl_op_reduce_window), .attrs = reduce_window_attrs,
     .adapt = adapt_function},
    {FL_BUILTIN(StablehloRngBitGenerator, 1, &fl_op_rng_bit_generator), .attrs = rng_attrs,
     .adapt = adapt_rng},
    {0},
};
