// The gradients of pooling volumes, and the second gradients of maxima.

#include <math.h>

#include "engines/elements.h"
#include "graph/expect.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/walk.h"

// A maximum's. An average has only the shape of the input, and the gradient.
enum { INPUT, MAXIMA, GRADIENT };
enum { AVERAGE_GRADIENT = 1 };

static fl_status describe(const fl_call *call, fl_tensor *input, fl_walk *walk, fl_shape *pooled) {
    fl_pooling planar;
    fl_pooling deep = {.vertical = FL_POINT_WINDOW};
    FL_TRY(fl_pooling_describe_forward(call, input, &planar, &deep, pooled));
    *walk = (fl_walk){pooled->rank == 4 ? planar.images : deep.images,
                      planar.channels,
                      {deep.vertical, planar.vertical, planar.horizontal}};
    return FL_OK;
}

static fl_status volume_shape(fl_call *call) {
    fl_tensor *output = call->outputs[0];
    output->shape = call->inputs[INPUT]->shape;
    if (call->function == FL_POOLING_AVERAGE) {
        FL_TRY(fl_expect_vector(call, INPUT, 5));
        FL_TRY(fl_tensor_as_shape(call->error, call->inputs[INPUT], &output->shape));
        FL_TRY(fl_tensor_size(call->error, output->type, &output->shape, &output->bytes));
    }
    fl_walk walk;
    fl_shape pooled;
    FL_TRY(describe(call, output, &walk, &pooled));
    for (int i = INPUT + 1; i < call->input_count; i++) {
        FL_TRY(fl_expect_input(call, i, &pooled));
    }
    return FL_OK;
}

static void share_evenly(const fl_call *call, const fl_visit *visit, fl_wide *sums) {
    const double gradient = fl_real_at(call->inputs[AVERAGE_GRADIENT], visit->pooled);
    for (size_t i = 0; i < visit->count; i++) {
        sums[visit->taps[i].input].real += gradient / (double)visit->count;
    }
}

// As in TensorFlow, all the elements that are near the maximum get all of its gradient.
static void give_to_maxima(const fl_call *call, const fl_visit *visit, fl_wide *sums) {
    const double maximum = fl_real_at(call->inputs[MAXIMA], visit->pooled);
    for (size_t i = 0; i < visit->count; i++) {
        const size_t at = visit->taps[i].input;
        if (fabs(fl_real_at(call->inputs[INPUT], at) - maximum) < 1e-5) {
            sums[at].real += fl_real_at(call->inputs[GRADIENT], visit->pooled);
        }
    }
}

static fl_status volume_run(fl_call *call) {
    fl_walk walk;
    fl_shape pooled;
    FL_TRY(describe(call, call->outputs[0], &walk, &pooled));
    return fl_walk_windows(call, &walk,
                           call->function == FL_POOLING_MAX ? give_to_maxima : share_evenly);
}

static fl_status second_shape(fl_call *call) {
    fl_walk walk;
    FL_TRY(describe(call, call->inputs[INPUT], &walk, &call->outputs[0]->shape));
    FL_TRY(fl_expect_input(call, MAXIMA, &call->outputs[0]->shape));
    return fl_expect_input(call, GRADIENT, &call->inputs[INPUT]->shape);
}

static void take_from_first_maximum(const fl_call *call, const fl_visit *visit, fl_wide *sums) {
    const bool is_float = fl_type_in(call->outputs[0]->type, FL_TYPES_FLOAT);
    const fl_wide maximum = fl_wide_at(call->inputs[MAXIMA], visit->pooled);
    for (size_t i = 0; i < visit->count; i++) {
        const fl_wide value = fl_wide_at(call->inputs[INPUT], visit->taps[i].input);
        if (is_float ? value.real == maximum.real : value.bits == maximum.bits) {
            sums[visit->pooled] = fl_wide_at(call->inputs[GRADIENT], visit->taps[i].input);
            return;
        }
    }
}

static fl_status second_run(fl_call *call) {
    fl_walk walk;
    fl_shape pooled;
    FL_TRY(describe(call, call->inputs[INPUT], &walk, &pooled));
    return fl_walk_windows(call, &walk, take_from_first_maximum);
}

const fl_op fl_op_average_volume_gradient = {
    .inputs = FL_OPERANDS({"orig_input_shape", FL_TYPE(Int32), FL_DECIDES_SHAPE},
                          {"grad", FL_TYPES_FLOAT, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_FLOAT, FL_SAME_TYPE}),
    .params_size = sizeof(fl_pooling_params),
    .shape = volume_shape,
    .run = volume_run,
};

const fl_op fl_op_max_volume_gradient = {
    .inputs = FL_OPERANDS({"orig_input", FL_TYPES_FLOAT, 0, FL_RANK(5)},
                          {"orig_output", FL_TYPES_FLOAT}, {"grad", FL_TYPES_FLOAT, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_FLOAT, FL_SAME_TYPE}),
    .params_size = sizeof(fl_pooling_params),
    .shape = volume_shape,
    .run = volume_run,
};

const fl_op fl_op_max_second_gradient = {
    .inputs = FL_OPERANDS({"orig_input", FL_TYPES_REAL, FL_SAME_TYPE, FL_RANK(4) | FL_RANK(5)},
                          {"orig_output", FL_TYPES_REAL, FL_SAME_TYPE},
                          {"grad", FL_TYPES_REAL, FL_SAME_TYPE},
                          {"ksize", FL_TYPE(Int32), FL_OPTIONAL | FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"strides", FL_TYPE(Int32), FL_OPTIONAL | FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_REAL, FL_SAME_TYPE}),
    .params_size = sizeof(fl_pooling_params),
    .shape = second_shape,
    .run = second_run,
};
