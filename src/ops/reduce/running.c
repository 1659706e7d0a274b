// Running products, and running sums of numbers that are given as their logarithms.

#include "engines/reduce/wide.h"
#include "ops/reduce/reduce.h"

enum { INPUT, AXIS };

static void add_logarithms(TfLiteType type, fl_block *totals, const void *from, size_t count) {
    fl_block terms;
    fl_widen(type, &terms, from, count);
    for (size_t i = 0; i < count; i++) {
        const double a = totals->reals[i];
        const double b = terms.reals[i];
        totals->reals[i] = a == b ? a + M_LN2 : (a > b ? a : b) + log1p(exp(-fabs(a - b)));
    }
}

// Along `count` adjacent lines of `length` elements, which are `stride` bytes apart.
static void scan_lines(const fl_call *call, size_t start, size_t length, size_t stride,
                       size_t count) {
    const fl_cumsum_params *params = call->params;
    const fl_encoding encoding = {.type = call->inputs[INPUT]->type};
    const bool multiplies = call->function == FL_RUNNING_PRODUCT;
    fl_block totals;
    fl_fold_start(multiplies ? FL_FOLD_PRODUCT : FL_FOLD_MAX, &encoding, &totals, count);
    for (size_t step = 0; step < length; step++) {
        const size_t offset = start + (params->reverse ? length - 1 - step : step) * stride;
        const char *from = (const char *)call->inputs[INPUT]->data + offset;
        char *to = (char *)call->outputs[0]->data + offset;
        if (params->exclusive) {
            fl_narrow(encoding.type, to, &totals, count);
        }
        if (multiplies) {
            fl_fold_absorb(FL_FOLD_PRODUCT, &encoding, &totals, 1, from, count);
        } else {
            add_logarithms(encoding.type, &totals, from, count);
        }
        if (!params->exclusive) {
            fl_narrow(encoding.type, to, &totals, count);
        }
    }
}

static fl_status running_run(fl_call *call) {
    const fl_tensor *input = call->inputs[INPUT];
    if (call->function == FL_RUNNING_LOG_SUM && !fl_type_in(input->type, FL_TYPES_FLOAT)) {
        return FL_FAIL(call->error, "it is not defined for %s", fl_type_name(input->type));
    }
    int axis;
    FL_TRY(fl_read_axis(call->error, call->inputs[AXIS], input->shape.rank, &axis));
    const size_t size = fl_type_size(input->type);
    const size_t length = (size_t)input->shape.dims[axis];
    const size_t inner = fl_shape_span(&input->shape, axis + 1, input->shape.rank);
    for (size_t start = 0; start < input->bytes; start += length * inner * size) {
        for (size_t column = 0; column < inner; column += FL_BLOCK) {
            FL_TRY(fl_env_poll(call->env));
            scan_lines(call, start + column * size, length, inner * size,
                       fl_min_size(FL_BLOCK, inner - column));
        }
    }
    return FL_OK;
}

const fl_op fl_op_running = {
    .inputs =
        FL_OPERANDS({"x", FL_TYPES_NUMBER, FL_SAME_TYPE}, {"axis", FL_TYPES_INDEX, 0, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"out", FL_TYPES_NUMBER, FL_SAME_TYPE}),
    .params_size = sizeof(fl_cumsum_params),
    .shape = fl_shape_like_input,
    .run = running_run,
};
