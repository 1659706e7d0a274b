// MediaPipe's reverse of maximum pooling: each value returns to the place in its window that its
// index names, and the rest is zero.

#include "engines/copy/copy.h"
#include "ops/reduce/reduce.h"

enum { VALUES, INDICES };

// A place in the window. The scratch lists them all, which spares a division for each element.
typedef struct window_place {
    int32_t y;
    int32_t x;
} window_place;

static fl_status unpooling_shape(fl_call *call) {
    const int32_t *sizes = ((const fl_pooling_params *)call->params)->sizes.dims;
    const fl_shape *input = &call->inputs[VALUES]->shape;
    if (!fl_shape_equal(input, &call->inputs[INDICES]->shape)) {
        return FL_FAIL(call->error, "the indices must have the shape of the values");
    }
    fl_shape *output = &call->outputs[0]->shape;
    *output = *input;
    FL_TRY(fl_shape_set(call->error, output, 1, (int64_t)input->dims[1] * sizes[1]));
    return fl_shape_set(call->error, output, 2, (int64_t)input->dims[2] * sizes[2]);
}

static size_t place_count(const fl_call *call) {
    return fl_shape_count(&((const fl_pooling_params *)call->params)->sizes);
}

static fl_status unpooling_plan(fl_call *call) {
    return fl_env_reserve_scratch(call->env, fl_size_mul(place_count(call), sizeof(window_place)));
}

// Windows that are further apart than they are wide reach past both ends of the output alike.
static int64_t window_start(const fl_call *call, int axis, size_t position) {
    const fl_pooling_params *params = call->params;
    const int64_t stride = params->strides.dims[axis];
    const int64_t excess =
        (call->inputs[VALUES]->shape.dims[axis] - 1) * (stride - params->sizes.dims[axis]);
    return (int64_t)position * stride - fl_max_int(excess, 0) / 2;
}

// The rows of all the images are numbered as one sequence.
static fl_status unpool_row(const fl_call *call, size_t row) {
    const fl_shape *input = &call->inputs[VALUES]->shape;
    const fl_shape *output = &call->outputs[0]->shape;
    const size_t channels = (size_t)input->dims[3];
    const size_t height = (size_t)output->dims[1];
    const size_t width = (size_t)output->dims[2];
    const float *values = (float *)call->inputs[VALUES]->data + row * fl_shape_span(input, 2, 4);
    const float *indices = (float *)call->inputs[INDICES]->data + row * fl_shape_span(input, 2, 4);
    float *image =
        (float *)call->outputs[0]->data + row / (size_t)input->dims[1] * height * width * channels;
    const window_place *places = call->env->scratch;
    const double count = (double)place_count(call);
    const int64_t top = window_start(call, 1, row % (size_t)input->dims[1]);
    for (size_t column = 0; column < (size_t)input->dims[2]; column++) {
        const int64_t left = window_start(call, 2, column);
        for (size_t channel = 0; channel < channels; channel++, values++, indices++) {
            if (!(*indices >= 0 && *indices < count)) {
                return FL_FAIL(call->error, "the index %g is outside a window of %g pixels",
                               *indices, count);
            }
            const window_place place = places[(int64_t)*indices];
            const uint64_t y = (uint64_t)(top + place.y);
            const uint64_t x = (uint64_t)(left + place.x);
            if (y < height && x < width) {
                image[(y * width + x) * channels + channel] = *values;
            }
        }
    }
    return FL_OK;
}

static fl_status unpooling_run(fl_call *call) {
    const int32_t *sizes = ((const fl_pooling_params *)call->params)->sizes.dims;
    window_place *place = call->env->scratch;
    for (int32_t y = 0; y < sizes[1]; y++) {
        for (int32_t x = 0; x < sizes[2]; x++) {
            *place++ = (window_place){y, x};
        }
    }
    fl_fill(call->env, call->outputs[0], &(fl_cell){sizeof(float)});
    for (size_t row = 0; row < fl_shape_span(&call->inputs[VALUES]->shape, 0, 2); row++) {
        FL_TRY(unpool_row(call, row));
    }
    return FL_OK;
}

const fl_op fl_op_unpooling = {
    .inputs = FL_OPERANDS({"values", FL_TYPE(Float32), 0, FL_RANK(4)},
                          {"indices", FL_TYPE(Float32), 0, FL_RANK(4)}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(Float32)}),
    .params_size = sizeof(fl_pooling_params),
    .shape = unpooling_shape,
    .plan = unpooling_plan,
    .run = unpooling_run,
};
