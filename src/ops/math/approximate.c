// Whether two floats differ by less than a tolerance.

#include <math.h>

#include "ops/math/math.h"

enum { X, Y };
enum { REALS = FL_TYPE(Float32) | FL_TYPE(Float64) };

static fl_status approximate_shape(fl_call *call) {
    if (!fl_shape_equal(&call->inputs[X]->shape, &call->inputs[Y]->shape)) {
        return FL_FAIL(call->error, "the shapes must be equal");
    }
    return fl_shape_like_input(call);
}

static fl_status approximate_run(fl_call *call) {
    const float tolerance = ((const fl_approximate_params *)call->params)->tolerance;
    const void *x = call->inputs[X]->data;
    const void *y = call->inputs[Y]->data;
    const bool is_single = call->inputs[X]->type == kTfLiteFloat32;
    uint8_t *results = call->outputs[0]->data;
    for (size_t i = 0, count = call->outputs[0]->bytes; i < count; i++) {
        results[i] = is_single ? fabsf(((const float *)x)[i] - ((const float *)y)[i]) < tolerance
                               : fabs(((const double *)x)[i] - ((const double *)y)[i]) < tolerance;
    }
    return FL_OK;
}

const fl_op fl_op_approximately_equal = {
    .inputs = FL_OPERANDS({"x", REALS, FL_SAME_TYPE}, {"y", REALS, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"z", FL_TYPE(Bool)}),
    .params_size = sizeof(fl_approximate_params),
    .shape = approximate_shape,
    .run = approximate_run,
};
