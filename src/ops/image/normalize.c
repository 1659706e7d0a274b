// Scaling each row, along the last axis, to unit length.

#include "engines/activation.h"
#include "engines/quantize.h"
#include "ops/image/image.h"

// Independent sums, which compilers keep in vector registers.
enum { PARTIAL_SUMS = 8 };

// In double, no square overflows or vanishes.
static double sum_squares(const float *values, size_t count) {
    double sums[PARTIAL_SUMS] = {0};
    size_t i = 0;
    for (; i + PARTIAL_SUMS <= count; i += PARTIAL_SUMS) {
        for (size_t k = 0; k < PARTIAL_SUMS; k++) {
            sums[k] += (double)values[i + k] * values[i + k];
        }
    }
    double sum = 0;
    for (; i < count; i++) {
        sum += (double)values[i] * values[i];
    }
    for (size_t k = 0; k < PARTIAL_SUMS; k++) {
        sum += sums[k];
    }
    return sum;
}

static size_t row_length(const fl_call *call) {
    const fl_shape *shape = &call->inputs[0]->shape;
    return (size_t)shape->dims[shape->rank - 1];
}

static void l2_rows_f32(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const fl_call *call = context;
    const size_t length = row_length(call);
    const double least_norm = 1e-6;
    for (size_t row = begin; row < end; row++) {
        const float *from = (const float *)call->inputs[0]->data + row * length;
        float *to = (float *)call->outputs[0]->data + row * length;
        const double norm = sqrt(sum_squares(from, length));
        const double factor = 1 / (norm < least_norm ? least_norm : norm);
        for (size_t i = 0; i < length; i++) {
            to[i] = (float)(from[i] * factor);
        }
    }
}

typedef struct l2_state {
    fl_elementwise_kernels kernels;
    fl_q8_params q8;
} l2_state;

// The input's scale cancels out, and each row is requantised by its own norm.
static void l2_rows_q8(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const fl_call *call = context;
    const l2_state *state = call->state;
    const size_t length = row_length(call);
    fl_q8_params q8 = state->q8;
    for (size_t row = begin; row < end; row++) {
        const uint8_t *from = (const uint8_t *)call->inputs[0]->data + row * length;
        uint64_t sum = 0;
        for (size_t i = 0; i < length; i++) {
            const int32_t steps = (from[i] ^ q8.input_flip) - q8.zero_points[0];
            sum += (uint32_t)(steps * steps);
        }
        const double factor = 1 / (sqrt((double)sum) * call->outputs[0]->quant.scale);
        q8.scales[0] = (float)fmin(fabs(factor), FL_Q8_MAX_SCALE);
        state->kernels.requantize_q8((uint8_t *)call->outputs[0]->data + row * length, from, length,
                                     &q8);
    }
}

static fl_status l2_plan(fl_call *call) {
    l2_state *state = call->state;
    if (((const fl_l2_norm_params *)call->params)->activation != kTfLiteActNone) {
        return FL_FAIL(call->error, "a fused activation is not supported");
    }
    if (call->inputs[0]->type == kTfLiteFloat32) {
        return FL_OK;
    }
    FL_TRY(fl_check_tensor_quantized(call->error, call->inputs[0]));
    FL_TRY(fl_check_tensor_quantized(call->error, call->outputs[0]));
    fl_elementwise_init(&state->kernels, call->env->isa);
    fl_q8_set_input(&state->q8, 0, call->inputs[0]);
    fl_q8_set_output(&state->q8, call->outputs[0], FL_NO_CLAMP);
    return FL_OK;
}

static fl_status l2_run(fl_call *call) {
    const size_t length = row_length(call);
    fl_parallel(call->env, fl_tensor_count(call->inputs[0]) / length, fl_grain(length),
                call->inputs[0]->type == kTfLiteFloat32 ? l2_rows_f32 : l2_rows_q8, call);
    return FL_OK;
}

enum { L2_TYPES = FL_TYPE(Float32) | FL_TYPE(Int8) | FL_TYPE(UInt8) };

const fl_op fl_op_l2_norm = {
    .inputs = FL_OPERANDS({"input", L2_TYPES, FL_SAME_TYPE, FL_RANK_AT_LEAST(1)}),
    .outputs = FL_OPERANDS({"output", L2_TYPES, FL_SAME_TYPE}),
    .flags = FL_OP_IN_PLACE,
    .params_size = sizeof(fl_l2_norm_params),
    .state_size = sizeof(l2_state),
    .shape = fl_shape_like_input,
    .plan = l2_plan,
    .run = l2_run,
};
