// Resizing with a separable filter, in floats. Each output row is a mix of input rows, which is
// then filtered along its length.

#include <math.h>

#include "base/cancellation.h"
#include "engines/elementwise/recode.h"
#include "ops/image/image.h"

enum { SCALE = FL_RESIZE_SIZE + 1, TRANSLATION };
enum { VERTICAL, HORIZONTAL, AXES };

// The scratch holds the spans and weights along a row, then any converted input, and then for each
// thread a row and the weights that mix it.
typedef struct resample_state {
    fl_resize_kernels kernels;
    fl_recode_plan converter;
    fl_filter_axis axes[AXES];
    size_t taps[AXES];
    size_t input_row;  // These two count floats.
    size_t thread_floats;
} resample_state;

typedef struct resample_job {
    const fl_call *call;
    const float *input;
    fl_resize_filter across;
    float *rows;
} resample_job;

static fl_status resample_shape(fl_call *call) {
    FL_TRY(fl_check_alignment(call));
    if (call->inputs[FL_RESIZE_IMAGES]->shape.dims[3] == 0) {
        return FL_FAIL(call->error, "an image without channels cannot be resized");
    }
    return fl_resize_shape(call);
}

static fl_status scale_shape(fl_call *call) {
    if (fl_tensor_count(call->inputs[SCALE]) != AXES ||
        fl_tensor_count(call->inputs[TRANSLATION]) != AXES) {
        return FL_FAIL(call->error, "the scale and the translation must each have two elements");
    }
    const float *scale = call->inputs[SCALE]->data;
    if (!(scale[0] > 0 && scale[1] > 0)) {
        return FL_FAIL(call->error, "the scales %g and %g must be positive", scale[0], scale[1]);
    }
    return resample_shape(call);
}

static fl_filter_axis describe_axis(const fl_call *call, int index) {
    const fl_resize_params *params = call->params;
    fl_filter_axis axis = {
        .filter =
            params->half_pixel_centers ? FL_FILTER_CENTRED_BICUBIC : (fl_filter)call->function,
        .inputs = (size_t)call->inputs[FL_RESIZE_IMAGES]->shape.dims[1 + index],
        .outputs = (size_t)call->outputs[0]->shape.dims[1 + index],
        .step = fl_resize_step(call, 1 + index),
        .blur = 1,
    };
    if (call->input_count > SCALE) {
        axis.filter = params->filter;
        axis.step = 1 / ((const float *)call->inputs[SCALE]->data)[index];
        axis.origin = -axis.step * ((const float *)call->inputs[TRANSLATION]->data)[index];
        axis.blur = params->antialias ? fmaxf(axis.step, 1) : 1;
    }
    return axis;
}

static fl_status resample_plan(fl_call *call) {
    resample_state *state = call->state;
    const fl_tensor *input = call->inputs[FL_RESIZE_IMAGES];
    fl_resize_init(&state->kernels, call->env->isa);
    for (int index = 0; index < AXES; index++) {
        state->axes[index] = describe_axis(call, index);
        state->taps[index] = fl_filter_taps(&state->axes[index]);
    }
    state->input_row = fl_shape_span(&input->shape, 2, 4);
    state->thread_floats = state->input_row + state->taps[VERTICAL] + FL_CACHE_LINE / sizeof(float);
    size_t floats = fl_size_mul((size_t)fl_threads_count(call->env->threads), state->thread_floats);
    if (input->type != kTfLiteFloat32) {
        FL_TRY(fl_plan_recode(call->env, &state->converter, false, input, call->outputs[0]));
        floats = fl_size_add(floats, fl_tensor_count(input));
    }
    const size_t column_bytes = sizeof(fl_resize_span) + state->taps[HORIZONTAL] * sizeof(float);
    const size_t filter_bytes = fl_size_mul(state->axes[HORIZONTAL].outputs, column_bytes);
    return fl_env_reserve_scratch(call->env,
                                  fl_size_add(filter_bytes, fl_size_mul(floats, sizeof(float))));
}

// In pieces, since a filter may be as long as the row.
static void filter_across(const resample_job *job, float *to, const float *from, size_t channels) {
    enum { PIECE_WORK = 1 << 20 };
    const resample_state *state = job->call->state;
    const size_t width = state->axes[HORIZONTAL].outputs;
    const size_t taps = state->taps[HORIZONTAL];
    const size_t length = fl_divide_up(PIECE_WORK, fl_max_size(taps * channels, 1));
    for (size_t x = 0; x < width && (x == 0 || !fl_should_stop(job->call->env)); x += length) {
        const fl_resize_filter piece = {job->across.spans + x, job->across.weights + x * taps, taps,
                                        fl_min_size(length, width - x)};
        state->kernels.filter(to + x * channels, from, &piece, channels);
    }
}

static void resample_rows(void *context, size_t begin, size_t end, int thread) {
    const resample_job *job = context;
    const resample_state *state = job->call->state;
    const fl_filter_axis *vertical = &state->axes[VERTICAL];
    const fl_tensor *output = job->call->outputs[0];
    float *mixed = job->rows + (size_t)thread * state->thread_floats;
    float *weights = mixed + state->input_row;
    for (size_t row = begin; row < end; row++) {
        // To the kernel, the input's rows are the pixels of a column.
        const fl_resize_span span = fl_filter_weigh(vertical, row % vertical->outputs, weights);
        const fl_resize_filter down = {&span, weights, span.count, 1};
        const size_t top = row / vertical->outputs * vertical->inputs;
        state->kernels.filter(mixed, job->input + top * state->input_row, &down, state->input_row);
        filter_across(job, (float *)output->data + row * fl_shape_span(&output->shape, 2, 4), mixed,
                      (size_t)output->shape.dims[3]);
    }
}

static fl_status resample_run(fl_call *call) {
    const resample_state *state = call->state;
    const fl_tensor *input = call->inputs[FL_RESIZE_IMAGES];
    const size_t width = state->axes[HORIZONTAL].outputs;
    const size_t taps = state->taps[HORIZONTAL];
    fl_resize_span *spans = call->env->scratch;
    float *weights = (float *)(spans + width);
    for (size_t x = 0; x < width; x++) {
        FL_TRY(fl_env_poll(call->env));
        spans[x] = fl_filter_weigh(&state->axes[HORIZONTAL], x, weights + x * taps);
    }
    resample_job job = {call, input->data, {spans, weights, taps, width}, weights + width * taps};
    if (input->type != kTfLiteFloat32) {
        fl_tensor floats = fl_floats_like(input, job.rows);
        fl_run_recode(call->env, &state->converter, input, &floats);
        job.input = floats.data;
        job.rows += fl_tensor_count(input);
    }
    const size_t cycles = fl_size_mul(state->input_row, state->taps[VERTICAL]) / 4 + width * taps;
    fl_parallel(call->env, fl_shape_span(&call->outputs[0]->shape, 0, 2), fl_grain(cycles),
                resample_rows, &job);
    return FL_OK;
}

const fl_op fl_op_resample = {
    .inputs = FL_OPERANDS({"images", FL_TYPES_REAL, 0, FL_RANK(4)},
                          {"size", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"resized", FL_TYPE(Float32)}),
    .params_size = sizeof(fl_resize_params),
    .state_size = sizeof(resample_state),
    .shape = resample_shape,
    .plan = resample_plan,
    .run = resample_run,
};

const fl_op fl_op_scale_and_translate = {
    .inputs = FL_OPERANDS({"images", FL_TYPES_REAL, 0, FL_RANK(4)},
                          {"size", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"scale", FL_TYPE(Float32), FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"translation", FL_TYPE(Float32), FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"resized", FL_TYPE(Float32)}),
    .params_size = sizeof(fl_resize_params),
    .state_size = sizeof(resample_state),
    .shape = scale_shape,
    .plan = resample_plan,
    .run = resample_run,
};
