// The gradient of a maximum pooling whose indices are known: each element goes where its index
// says.

#include "engines/copy/gather.h"
#include "engines/reduce/scatter.h"
#include "ops/reduce/reduce.h"

enum { INPUT, GRADIENT, INDICES };

static fl_status argmax_gradient_shape(fl_call *call) {
    fl_call forward = *call;
    forward.input_count = 1;
    fl_pooling pooling;
    fl_shape pooled;
    FL_TRY(fl_pooling_describe(&forward, &pooling, NULL, &pooled));
    if (!fl_shape_equal(&call->inputs[GRADIENT]->shape, &pooled) ||
        !fl_shape_equal(&call->inputs[INDICES]->shape, &pooled)) {
        return FL_FAIL(call->error, "`grad` and `argmax` must have the pooled shape %s",
                       fl_shape_text(&pooled).text);
    }
    return fl_shape_like_input(call);
}

static fl_scatter describe(const fl_call *call) {
    return (fl_scatter){FL_FOLD_SUM, fl_tensor_count(call->inputs[GRADIENT]), 1};
}

static fl_status argmax_gradient_plan(fl_call *call) {
    const fl_scatter scatter = describe(call);
    return fl_scatter_plan(call->env, &scatter, call->outputs[0]);
}

static fl_status argmax_gradient_run(fl_call *call) {
    const fl_scatter scatter = describe(call);
    const fl_tensor *output = call->outputs[0];
    const bool indexes_batch = ((const fl_pooling_params *)call->params)->indexes_batch;
    const size_t images = indexes_batch ? 1 : (size_t)output->shape.dims[0];
    const size_t length = fl_tensor_count(output) / images;
    const size_t picks = scatter.rows / images;
    size_t *targets = fl_scatter_targets(call->env);
    for (size_t image = 0; image < images; image++) {
        for (size_t i = image * picks; i < (image + 1) * picks; i++) {
            FL_TRY(fl_read_index(call->error, call->inputs[INDICES], i, length, &targets[i]));
            targets[i] += image * length;
        }
    }
    fl_scatter_run(call->env, &scatter, output, call->inputs[GRADIENT]);
    return FL_OK;
}

const fl_op fl_op_argmax_pooling_gradient = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_REAL, FL_SAME_TYPE | FL_SHAPE_ONLY, FL_RANK(4)},
                          {"grad", FL_TYPES_REAL, FL_SAME_TYPE}, {"argmax", FL_TYPES_INDEX}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_REAL, FL_SAME_TYPE}),
    .params_size = sizeof(fl_pooling_params),
    .shape = argmax_gradient_shape,
    .plan = argmax_gradient_plan,
    .run = argmax_gradient_run,
};
