// Batch normalisation and its gradient. Sums over the batch are taken in float32 for a block of
// pixels, and in float64 from there on.

#include <math.h>

#include "engines/spans.h"
#include "ops/nn/nn.h"

enum { X, SCALE, OFFSET, MEAN, VARIANCE };
enum { Y, RUNNING_MEAN, RUNNING_VARIANCE, SAVED_MEAN, SAVED_VARIANCE, RESERVED };

// A gradient's. Its mean and variance are in the same places.
enum { DY, GRADIENT_X, GRADIENT_SCALE };
enum { DX, DSCALE, DOFFSET };

// What is staged. Only a gradient has the third.
enum { STAGED_X, STAGED_RESULT, STAGED_DY };

enum { LEAST_BLOCK_PIXELS = 64, MOST_BLOCK_PIXELS = 256, FLOATS_PER_CYCLE = 4 };

typedef struct norm_state {
    fl_staging staging;
    fl_sweep_kernel *sweep;
    size_t pixels;  // Of the whole batch.
    size_t channels;
    fl_spans blocks;
} norm_state;

// The scratch. Each array has one value for each channel.
typedef struct workspace {
    double *sums;  // These two are the results of FL_SWEEP_MOMENTS.
    double *products;
    double *inverse;  // Of the deviation.
    float *zeros;
    float *x_scale;
    float *y_scale;
    float *offset;
    float *blocks;  // Two arrays for each block.
} workspace;

static size_t workspace_bytes(const norm_state *state) {
    const size_t each = 3 * sizeof(double) + (4 + 2 * state->blocks.count) * sizeof(float);
    return fl_size_mul(state->channels, each);
}

static workspace open_workspace(const fl_call *call) {
    const size_t channels = ((const norm_state *)call->state)->channels;
    double *reals = call->env->scratch;
    float *floats = memset(reals + 3 * channels, 0, channels * sizeof(float));
    return (workspace){reals,
                       reals + channels,
                       reals + 2 * channels,
                       floats,
                       floats + channels,
                       floats + 2 * channels,
                       floats + 3 * channels,
                       floats + 4 * channels};
}

static int32_t channel_count(const fl_call *call) {
    const fl_batch_norm_params *params = call->params;
    const fl_shape *x = &call->inputs[X]->shape;
    return x->dims[fl_has_channels_first(params->data_format) ? 1 : x->rank - 1];
}

// Inputs `begin` to `end - 1` must have an element for each channel.
static fl_status check_lengths(fl_call *call, int begin, int end) {
    for (int i = begin; i < end; i++) {
        const int32_t length = call->inputs[i]->shape.dims[0];
        if (length != channel_count(call)) {
            return FL_FAIL(call->error, "`%s` has %d elements for %d channels",
                           call->op->inputs[i].name, length, channel_count(call));
        }
    }
    return FL_OK;
}

// Otherwise the given mean and variance may be empty.
static bool reads_moments(const fl_batch_norm_params *params) {
    return !params->is_training || params->average_factor != 1;
}

static fl_status norm_shape(fl_call *call) {
    FL_TRY(check_lengths(call, SCALE, reads_moments(call->params) ? VARIANCE + 1 : MEAN));
    for (int i = RUNNING_MEAN; i < call->output_count; i++) {
        call->outputs[i]->shape = i < RESERVED ? call->inputs[SCALE]->shape : (fl_shape){0};
    }
    return fl_shape_like_input(call);
}

static fl_status gradient_shape(fl_call *call) {
    const fl_shape *x = &call->inputs[GRADIENT_X]->shape;
    if (!fl_shape_equal(x, &call->inputs[DY]->shape)) {
        return FL_FAIL(call->error, "the gradient must have the shape of `x`, %s",
                       fl_shape_text(x).text);
    }
    FL_TRY(check_lengths(call, GRADIENT_SCALE, VARIANCE + 1));
    for (int i = DSCALE; i < call->output_count; i++) {
        call->outputs[i]->shape = (fl_shape){1, {i <= DOFFSET ? channel_count(call) : 0}};
    }
    return fl_shape_like_input(call);
}

static fl_status norm_plan(fl_call *call) {
    const fl_batch_norm_params *params = call->params;
    const fl_shape *x = &call->inputs[X]->shape;
    const fl_form form = fl_channels_last(kTfLiteFloat32, x, x->rank - 2,
                                          fl_has_channels_first(params->data_format));
    const fl_view_axis *axes = form.view.axes;
    fl_channel_kernels kernels;
    fl_channels_init(&kernels, call->env->isa);
    norm_state *state = call->state;
    *state = (norm_state){
        .staging = {call->op == &fl_op_batch_norm ? STAGED_DY : STAGED_DY + 1, {form, form, form}},
        .sweep = kernels.sweep,
        .pixels = (size_t)(axes[FL_IMAGE_AXIS].length * axes[FL_PIXEL_AXIS].length),
        .channels = (size_t)axes[FL_CHANNEL_AXIS].length,
    };
    if (state->pixels > 0) {
        state->blocks = fl_cut_spans(state->pixels, LEAST_BLOCK_PIXELS, MOST_BLOCK_PIXELS, 1);
    }
    state->staging.forms[STAGED_RESULT].is_result = true;
    return fl_env_reserve_scratch(call->env, workspace_bytes(state));
}

// Sweeps that each block takes in turn, while it is in the cache.
typedef struct sweep_job {
    const norm_state *state;
    const fl_sweep *sweeps;
    size_t count;
} sweep_job;

// Each block has moments of its own.
static void sweep_block(const norm_state *state, fl_sweep sweep, size_t block) {
    const size_t channels = state->channels;
    const size_t first = block * state->blocks.length;
    sweep.pixels = fl_min_size(state->blocks.length, state->pixels - first);
    sweep.channels = sweep.x_step = sweep.result_step = channels;
    sweep.x += first * channels;
    sweep.y = sweep.y ? sweep.y + first * channels : NULL;
    if (sweep.function == FL_SWEEP_MOMENTS) {
        sweep.result += 2 * block * channels;
        memset(sweep.result, 0, 2 * channels * sizeof(float));
    } else {
        sweep.result += first * channels;
    }
    state->sweep(&sweep);
}

static void sweep_blocks(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const sweep_job *job = context;
    for (size_t block = begin; block < end; block++) {
        for (size_t i = 0; i < job->count; i++) {
            sweep_block(job->state, job->sweeps[i], block);
        }
    }
}

static void sweep_batch(const fl_call *call, const fl_sweep *sweeps, size_t count) {
    const norm_state *state = call->state;
    fl_parallel(call->env, state->blocks.count,
                fl_grain(count * state->channels * state->blocks.length / FLOATS_PER_CYCLE),
                sweep_blocks, &(sweep_job){state, sweeps, count});
}

static fl_sweep moments_of(const workspace *space, const float *x, const float *x_center,
                           const float *y, const float *y_center) {
    return (fl_sweep){
        FL_SWEEP_MOMENTS,    .x = x, .y = y, .result = space->blocks, .x_center = x_center,
        .y_center = y_center};
}

static void join_moments(const norm_state *state, const workspace *space) {
    const size_t count = 2 * state->channels;  // The products follow the sums.
    memset(space->sums, 0, count * sizeof(double));
    for (size_t block = 0; block < state->blocks.count; block++) {
        for (size_t i = 0; i < count; i++) {
            space->sums[i] += space->blocks[block * count + i];
        }
    }
}

static void sum_moments(const fl_call *call, const workspace *space, const float *x,
                        const float *center) {
    const fl_sweep moments = moments_of(space, x, center, x, center);
    sweep_batch(call, &moments, 1);
    join_moments(call->state, space);
}

// The second pass, about the mean, loses nothing where the mean dwarfs the deviations. Both
// moments of an empty batch are NaN.
static void measure_batch(const fl_call *call, const workspace *space, const float *x) {
    const norm_state *state = call->state;
    float *mean = call->outputs[SAVED_MEAN]->data;
    float *variance = call->outputs[SAVED_VARIANCE]->data;
    sum_moments(call, space, x, space->zeros);
    for (size_t c = 0; c < state->channels; c++) {
        mean[c] = (float)(space->sums[c] / (double)state->pixels);
    }
    sum_moments(call, space, x, mean);
    for (size_t c = 0; c < state->channels; c++) {
        variance[c] = (float)(space->products[c] / (double)state->pixels);
    }
}

// Moves the running value in input `index` towards `correction` times that of the batch.
static void update_average(const fl_call *call, int index, int running, int batch,
                           float correction) {
    const fl_batch_norm_params *params = call->params;
    const float factor = params->average_factor;
    const float *before = call->inputs[index]->data;
    const float *measured = call->outputs[batch]->data;
    float *after = call->outputs[running]->data;
    for (size_t c = 0; c < ((const norm_state *)call->state)->channels; c++) {
        after[c] = factor * correction * measured[c];
        after[c] += reads_moments(params) ? (1 - factor) * before[c] : 0;
    }
}

static void copy_vector(const fl_call *call, int output, int input) {
    memcpy(call->outputs[output]->data, call->inputs[input]->data, call->outputs[output]->bytes);
}

// As in TensorFlow, an empty batch is measured even outside training.
static void provide_moments(const fl_call *call, const workspace *space, const float *x) {
    const size_t pixels = ((const norm_state *)call->state)->pixels;
    if (((const fl_batch_norm_params *)call->params)->is_training || pixels == 0) {
        measure_batch(call, space, x);
        const float unbiased = pixels > 1 ? (float)pixels / (float)(pixels - 1) : 1;
        update_average(call, MEAN, RUNNING_MEAN, SAVED_MEAN, 1);
        update_average(call, VARIANCE, RUNNING_VARIANCE, SAVED_VARIANCE, unbiased);
    } else {
        copy_vector(call, RUNNING_MEAN, MEAN);
        copy_vector(call, RUNNING_VARIANCE, VARIANCE);
        copy_vector(call, SAVED_MEAN, MEAN);
        copy_vector(call, SAVED_VARIANCE, VARIANCE);
    }
}

// Sets the inverse of each deviation, and `gains` to that times `scale`.
static void invert_deviations(const fl_call *call, const workspace *space, const float *variance,
                              const float *scale, float *restrict gains) {
    const double epsilon = ((const fl_batch_norm_params *)call->params)->epsilon;
    for (size_t c = 0; c < ((const norm_state *)call->state)->channels; c++) {
        space->inverse[c] = 1 / sqrt(variance[c] + epsilon);
        gains[c] = (float)(scale[c] * space->inverse[c]);
    }
}

static fl_status normalize(fl_env *env, void *context, const fl_tensor staged[]) {
    (void)env;
    const fl_call *call = context;
    const fl_batch_norm_params *params = call->params;
    const workspace space = open_workspace(call);
    provide_moments(call, &space, staged[STAGED_X].data);
    invert_deviations(call, &space, call->outputs[SAVED_VARIANCE]->data, call->inputs[SCALE]->data,
                      space.x_scale);
    sweep_batch(call,
                &(fl_sweep){FL_SWEEP_NORMALIZE, .x = staged[STAGED_X].data,
                            .result = staged[STAGED_RESULT].data,
                            .x_center = call->outputs[SAVED_MEAN]->data, .x_scale = space.x_scale,
                            .offset = call->inputs[OFFSET]->data,
                            .clamp = params->has_clamp ? &params->clamp : NULL},
                1);
    return FL_OK;
}

// In training, the mean and the variance depend on x too, which adds an offset and a multiple of
// the centred x to the scaled gradient.
static fl_status differentiate(fl_env *env, void *context, const fl_tensor staged[]) {
    (void)env;
    const fl_call *call = context;
    const norm_state *state = call->state;
    const workspace space = open_workspace(call);
    const float *x = staged[STAGED_X].data;
    const float *dy = staged[STAGED_DY].data;
    const float *mean = call->inputs[MEAN]->data;
    const float *scale = call->inputs[GRADIENT_SCALE]->data;
    float *dx = staged[STAGED_RESULT].data;
    invert_deviations(call, &space, call->inputs[VARIANCE]->data, scale, space.y_scale);
    const bool is_training = ((const fl_batch_norm_params *)call->params)->is_training;
    const fl_sweep sweeps[] = {
        moments_of(&space, x, mean, dy, space.zeros),
        {FL_SWEEP_NORMALIZE, .x = dy, .result = dx, .x_center = space.zeros,
         .x_scale = space.y_scale, .offset = space.zeros},
    };
    sweep_batch(call, sweeps, is_training ? 1 : 2);
    join_moments(state, &space);
    float *dscale = call->outputs[DSCALE]->data;
    float *doffset = call->outputs[DOFFSET]->data;
    for (size_t c = 0; c < state->channels; c++) {
        dscale[c] = (float)(space.products[c] * space.inverse[c]);
        doffset[c] = (float)space.sums[c];
    }
    if (!is_training) {
        return FL_OK;
    }
    for (size_t c = 0; c < state->channels; c++) {
        const double inverse = space.inverse[c];
        const double share = -scale[c] * inverse / (double)state->pixels;
        space.x_scale[c] = (float)(share * space.products[c] * inverse * inverse);
        space.offset[c] = (float)(share * space.sums[c]);
    }
    sweep_batch(
        call,
        &(fl_sweep){FL_SWEEP_BLEND, .x = x, .y = dy, .result = dx, .x_center = mean,
                    .x_scale = space.x_scale, .y_scale = space.y_scale, .offset = space.offset},
        1);
    return FL_OK;
}

static fl_status norm_run(fl_call *call) {
    const norm_state *state = call->state;
    for (int i = RESERVED; i < call->output_count; i++) {
        *(float *)call->outputs[i]->data = 0;
    }
    const fl_tensor *tensors[] = {call->inputs[X], call->outputs[Y]};
    return state->channels == 0
               ? FL_OK
               : fl_run_staged(call->env, call->pool, &state->staging, tensors, normalize, call);
}

static fl_status gradient_run(fl_call *call) {
    const norm_state *state = call->state;
    const fl_tensor *tensors[] = {call->inputs[GRADIENT_X], call->outputs[DX], call->inputs[DY]};
    return fl_run_staged(call->env, call->pool, &state->staging, tensors, differentiate, call);
}

enum {
    IMAGES = FL_TYPE(Float16) | FL_TYPE(BFloat16) | FL_TYPE(Float32),
    IMAGE_RANKS = FL_RANK(4) | FL_RANK(5),
    VECTORS = FL_TYPE(Float32),
};

const fl_op fl_op_batch_norm = {
    .inputs = FL_OPERANDS({"x", IMAGES, FL_SAME_TYPE, IMAGE_RANKS},
                          {"scale", VECTORS, 0, FL_RANK(1)}, {"offset", VECTORS, 0, FL_RANK(1)},
                          {"mean", VECTORS, 0, FL_RANK(1)}, {"variance", VECTORS, 0, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"y", IMAGES, FL_SAME_TYPE}, {"batch_mean", VECTORS},
                           {"batch_variance", VECTORS}, {"reserve_space_1", VECTORS},
                           {"reserve_space_2", VECTORS}, {"reserve_space_3", VECTORS, FL_VARIADIC}),
    .flags = FL_OP_IN_PLACE,
    .params_size = sizeof(fl_batch_norm_params),
    .state_size = sizeof(norm_state),
    .shape = norm_shape,
    .plan = norm_plan,
    .run = norm_run,
};

const fl_op fl_op_batch_norm_gradient = {
    .inputs =
        FL_OPERANDS({"y_backprop", IMAGES, FL_SAME_TYPE, IMAGE_RANKS}, {"x", IMAGES, FL_SAME_TYPE},
                    {"scale", VECTORS, 0, FL_RANK(1)}, {"reserve_space_1", VECTORS, 0, FL_RANK(1)},
                    {"reserve_space_2", VECTORS, 0, FL_RANK(1)},
                    {"reserve_space_3", VECTORS, FL_OPTIONAL | FL_SHAPE_ONLY}),
    .outputs = FL_OPERANDS({"x_backprop", IMAGES, FL_SAME_TYPE}, {"scale_backprop", VECTORS},
                           {"offset_backprop", VECTORS}, {"reserve_space_4", VECTORS},
                           {"reserve_space_5", VECTORS}),
    .flags = FL_OP_IN_PLACE,
    .params_size = sizeof(fl_batch_norm_params),
    .state_size = sizeof(norm_state),
    .shape = gradient_shape,
    .plan = norm_plan,
    .run = gradient_run,
};
