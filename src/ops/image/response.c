// Local response normalisation: each channel is scaled by the squares of those around it.

#include <math.h>

#include "base/cancellation.h"
#include "engines/convert.h"
#include "kernels/normalize/normalize.h"
#include "ops/image/image.h"

typedef struct response_state {
    fl_normalize_kernels kernels;
    fl_response response;
    size_t thread_bytes;  // Of scratch: a pixel as floats, and then its squares.
} response_state;

static fl_status response_shape(fl_call *call) {
    const int32_t radius = ((const fl_response_norm_params *)call->params)->radius;
    if (radius < 0) {
        return FL_FAIL(call->error, "the radius %d is negative", radius);
    }
    return fl_shape_like_input(call);
}

static fl_status response_plan(fl_call *call) {
    const fl_response_norm_params *params = call->params;
    response_state *state = call->state;
    const size_t length = (size_t)call->inputs[0]->shape.dims[3];
    const size_t radius = fl_min_size((size_t)params->radius, length - 1);
    fl_normalize_init(&state->kernels, call->env->isa);
    state->response = (fl_response){length, radius, params->bias, params->alpha, params->beta};
    state->thread_bytes = fl_round_up(2 * (length + radius) * sizeof(float), FL_CACHE_LINE);
    const size_t threads = (size_t)fl_threads_count(call->env->threads);
    return fl_env_reserve_scratch(call->env, fl_size_mul(threads, state->thread_bytes));
}

// The kernel cannot be cancelled, and its time grows with the radius.
static void normalize(const fl_call *call, float *to, const float *from, float *squares) {
    enum { MOST_KERNEL_RADIUS = 256 };
    const response_state *state = call->state;
    const fl_response *response = &state->response;
    if (response->radius <= MOST_KERNEL_RADIUS) {
        state->kernels.response(to, from, squares, response);
        return;
    }
    for (size_t i = 0; i < response->length; i++) {
        squares[i] = from[i] * from[i];
    }
    for (size_t i = 0; i < response->length && !fl_should_stop(call->env); i++) {
        const size_t end = fl_min_size(i + response->radius + 1, response->length);
        double sum = 0;
        for (size_t k = i - fl_min_size(i, response->radius); k < end; k++) {
            sum += squares[k];
        }
        to[i] = from[i] * powf(response->bias + response->alpha * (float)sum, -response->beta);
    }
}

static void normalize_pixels(void *context, size_t begin, size_t end, int thread) {
    const fl_call *call = context;
    const response_state *state = call->state;
    const TfLiteType type = call->inputs[0]->type;
    const size_t length = state->response.length;
    const size_t bytes = length * fl_type_size(type);
    float *floats = (float *)((char *)call->env->scratch + (size_t)thread * state->thread_bytes);
    for (size_t pixel = begin; pixel < end; pixel++) {
        const void *from = (const char *)call->inputs[0]->data + pixel * bytes;
        void *to = (char *)call->outputs[0]->data + pixel * bytes;
        if (type == kTfLiteFloat32) {
            normalize(call, to, from, floats + length);
        } else {
            fl_convert(kTfLiteFloat32, floats, type, from, length);
            normalize(call, floats, floats, floats + length);
            fl_convert(type, to, kTfLiteFloat32, floats, length);
        }
    }
}

static fl_status response_run(fl_call *call) {
    const fl_response *response = &((const response_state *)call->state)->response;
    const size_t cycles = fl_size_mul(response->length, 3 + response->radius / 4);
    fl_parallel(call->env, fl_shape_span(&call->inputs[0]->shape, 0, 3), fl_grain(cycles),
                normalize_pixels, call);
    return FL_OK;
}

enum { TYPES = FL_TYPE(Float32) | FL_TYPE(Float16) | FL_TYPE(BFloat16) };

const fl_op fl_op_response_norm = {
    .inputs = FL_OPERANDS({"input", TYPES, FL_SAME_TYPE, FL_RANK(4)}),
    .outputs = FL_OPERANDS({"output", TYPES, FL_SAME_TYPE}),
    .flags = FL_OP_IN_PLACE,
    .params_size = sizeof(fl_response_norm_params),
    .state_size = sizeof(response_state),
    .shape = response_shape,
    .plan = response_plan,
    .run = response_run,
};
