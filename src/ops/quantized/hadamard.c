// The orthonormal Walsh-Hadamard transform of each run of a row, which spreads outliers before
// they are quantised.

#include <math.h>

#include "ops/quantized/quantized.h"

static fl_status hadamard_shape(fl_call *call) {
    const int32_t size = ((const fl_hadamard_params *)call->params)->size;
    const fl_shape *shape = &call->inputs[0]->shape;
    if ((size & (size - 1)) != 0) {
        return FL_FAIL(call->error, "`hadamard_size` is %d, but must be a power of two", size);
    }
    if (shape->dims[shape->rank - 1] % size != 0) {
        return FL_FAIL(call->error, "rows of %d do not divide into runs of %d",
                       shape->dims[shape->rank - 1], size);
    }
    return fl_shape_like_input(call);
}

FL_ALWAYS_INLINE void butterflies(float *restrict low, float *restrict high, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const float sum = low[i] + high[i];
        high[i] = low[i] - high[i];
        low[i] = sum;
    }
}

FL_ALWAYS_INLINE void transform_stage(float *values, size_t size, size_t half) {
    for (size_t at = 0; half < size && at < size; at += 2 * half) {
        butterflies(values + at, values + at + half, half);
    }
}

static void transform_runs(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const fl_call *call = context;
    const size_t size = (size_t)((const fl_hadamard_params *)call->params)->size;
    const float norm = 1 / sqrtf((float)size);
    for (size_t run = begin; run < end; run++) {
        float *values = (float *)call->outputs[0]->data + run * size;
        memmove(values, (const float *)call->inputs[0]->data + run * size, size * sizeof(float));
        // The shortest stages are vectorised only if their length is a constant.
        transform_stage(values, size, 1);
        transform_stage(values, size, 2);
        transform_stage(values, size, 4);
        for (size_t half = 8; half < size; half *= 2) {
            transform_stage(values, size, half);
        }
        for (size_t i = 0; i < size; i++) {
            values[i] *= norm;
        }
    }
}

static fl_status hadamard_run(fl_call *call) {
    enum { CYCLES_PER_ELEMENT = 4 };
    const size_t size = (size_t)((const fl_hadamard_params *)call->params)->size;
    fl_parallel(call->env, fl_tensor_count(call->inputs[0]) / size,
                fl_grain(size * CYCLES_PER_ELEMENT), transform_runs, call);
    return FL_OK;
}

const fl_op fl_op_hadamard = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(Float32), 0, FL_RANK_AT_LEAST(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(Float32)}),
    .flags = FL_OP_IN_PLACE,
    .params_size = sizeof(fl_hadamard_params),
    .shape = hadamard_shape,
    .run = hadamard_run,
};
