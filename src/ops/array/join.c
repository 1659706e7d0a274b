// Joining tensors along an axis that they have, or along a new one.

#include "engines/activation.h"
#include "engines/band.h"
#include "engines/quantize.h"
#include "ops/array/common.h"

enum { AXIS, FIRST_VALUE };

// The output is a matrix with a row for each index before the axis, and each value is a strip of
// its columns.
typedef struct join_state {
    size_t rows;
    bool adjusts;  // Some strip is rescaled or clamped once it is in place.
} join_state;

static fl_status check_count(fl_call *call) {
    const fl_join_params *params = call->params;
    const int count = call->input_count - FIRST_VALUE;
    if (count == 0) {
        return FL_FAIL(call->error, "it has no values to join");
    }
    if (params->count != 0 && params->count != count) {
        return FL_FAIL(call->error, "it has %d values, but asks for %d", count, params->count);
    }
    return FL_OK;
}

static fl_status pack_shape(fl_call *call) {
    FL_TRY(check_count(call));
    const fl_tensor *first = call->inputs[FIRST_VALUE];
    fl_tensor *output = call->outputs[0];
    for (int i = FIRST_VALUE; i < call->input_count; i++) {
        const fl_tensor *value = call->inputs[i];
        if (!fl_shape_equal(&value->shape, &first->shape)) {
            return FL_FAIL(call->error, "%s and %s differ in shape", fl_tensor_text(first).text,
                           fl_tensor_text(value).text);
        }
        FL_TRY(fl_check_same_quantization(call->error, value, output));
    }
    int axis;
    FL_TRY(fl_read_axis(call->error, call->inputs[AXIS], first->shape.rank + 1, &axis));
    output->shape = first->shape;
    return fl_shape_insert(call->error, &output->shape, axis, call->input_count - FIRST_VALUE);
}

static bool has_clamp(const fl_call *call) {
    const fl_join_params *params = call->params;
    return isfinite(fl_activation_clamp(params->activation).min);
}

static bool needs_adjusting(const fl_call *call, const fl_tensor *value) {
    return has_clamp(call) || fl_quantization_differs(value, call->outputs[0]);
}

static fl_status check_adjustable(fl_call *call, const fl_tensor *value) {
    if (value->type == kTfLiteFloat32) {
        return FL_OK;
    }
    if (!fl_type_in(value->type, FL_TYPES_QUANTIZED)) {
        return FL_FAIL(call->error, "a fused activation needs float32 or quantised values");
    }
    FL_TRY(fl_check_tensor_quantized(call->error, value));
    return fl_check_tensor_quantized(call->error, call->outputs[0]);
}

static bool match_beside(const fl_shape *a, const fl_shape *b, int axis) {
    bool match = a->rank == b->rank;
    for (int i = 0; match && i < a->rank; i++) {
        match = i == axis || a->dims[i] == b->dims[i];
    }
    return match;
}

// Scalars count as vectors of one element.
static fl_status concat_shape(fl_call *call) {
    FL_TRY(check_count(call));
    const fl_tensor *first = call->inputs[FIRST_VALUE];
    const bool scalars = first->shape.rank == 0;
    fl_shape *shape = &call->outputs[0]->shape;
    *shape = scalars ? (fl_shape){.rank = 1} : first->shape;
    int axis;
    FL_TRY(fl_read_axis(call->error, call->inputs[AXIS], shape->rank, &axis));
    int64_t length = 0;
    for (int i = FIRST_VALUE; i < call->input_count; i++) {
        const fl_tensor *value = call->inputs[i];
        if (!match_beside(&value->shape, &first->shape, axis)) {
            return FL_FAIL(call->error, "%s and %s may differ only along axis %d",
                           fl_tensor_text(first).text, fl_tensor_text(value).text, axis);
        }
        FL_TRY(needs_adjusting(call, value) ? check_adjustable(call, value) : FL_OK);
        length += scalars ? 1 : value->shape.dims[axis];
    }
    return fl_shape_set(call->error, shape, axis, length);
}

static fl_status join_plan(fl_call *call) {
    const fl_shape *shape = &call->outputs[0]->shape;
    join_state *state = call->state;
    int axis;
    FL_TRY(fl_read_axis(call->error, call->inputs[AXIS], shape->rank, &axis));
    *state = (join_state){.rows = fl_shape_span(shape, 0, axis)};
    for (int i = FIRST_VALUE; i < call->input_count; i++) {
        state->adjusts |= needs_adjusting(call, call->inputs[i]);
    }
    return FL_OK;
}

typedef struct strip_job {
    fl_rows strip;
    size_t columns;
    const fl_quant *from;
    fl_clamp clamp;
    fl_map_kernel *requantize;
    fl_q8_params q8;
} strip_job;

static void *strip_row(const strip_job *job, size_t row) {
    return (char *)job->strip.tensor->data + job->strip.offset + row * job->strip.stride;
}

static void clamp_rows(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const strip_job job = *(const strip_job *)context;
    for (size_t row = begin; row < end; row++) {
        float *values = strip_row(&job, row);
        for (size_t i = 0; i < job.columns; i++) {
            values[i] = fl_clamp_f32(values[i], job.clamp);
        }
    }
}

typedef struct rescaling {
    int32_t zero_point;
    float ratio;
    fl_quant_clamp clamp;
} rescaling;

static int32_t rescale(int32_t stored, rescaling how) {
    return fl_round_quantized((float)(stored - how.zero_point) * how.ratio, how.clamp);
}

static void rescale_row(TfLiteType type, void *row, size_t count, rescaling how) {
    if (type == kTfLiteUInt8) {
        uint8_t *values = row;
        for (size_t i = 0; i < count; i++) {
            values[i] = (uint8_t)rescale(values[i], how);
        }
    } else if (type == kTfLiteInt8) {
        int8_t *values = row;
        for (size_t i = 0; i < count; i++) {
            values[i] = (int8_t)rescale(values[i], how);
        }
    } else {
        int16_t *values = row;
        for (size_t i = 0; i < count; i++) {
            values[i] = (int16_t)rescale(values[i], how);
        }
    }
}

static void rescale_rows(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const strip_job *job = context;
    const fl_tensor *output = job->strip.tensor;
    const rescaling how = {job->from->zero_point, job->from->scale / output->quant.scale,
                           fl_quantize_clamp(job->clamp, output)};
    for (size_t row = begin; row < end; row++) {
        rescale_row(output->type, strip_row(job, row), job->columns, how);
    }
}

static void requantize_rows(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const strip_job *job = context;
    for (size_t row = begin; row < end; row++) {
        job->requantize(strip_row(job, row), strip_row(job, row), job->columns, &job->q8);
    }
}

// False if the kernel does not serve this type or these scales.
static bool prepare_kernel(fl_isa isa, strip_job *job, const fl_tensor *value) {
    const fl_tensor *output = job->strip.tensor;
    if (fl_type_size(value->type) != 1) {
        return false;
    }
    fl_elementwise_kernels kernels;
    fl_elementwise_init(&kernels, isa);
    job->requantize = kernels.requantize_q8;
    fl_q8_set_input(&job->q8, 0, value);
    fl_q8_set_output(&job->q8, output, job->clamp);
    job->q8.scales[0] = value->quant.scale / output->quant.scale;
    return fabsf(job->q8.scales[0]) <= FL_Q8_MAX_SCALE;
}

static void adjust_strip(fl_call *call, fl_rows strip, size_t rows, const fl_tensor *value) {
    const fl_join_params *params = call->params;
    strip_job job = {strip, fl_tensor_count(value) / rows, &value->quant,
                     fl_activation_clamp(params->activation)};
    if (prepare_kernel(call->env->isa, &job, value)) {
        fl_parallel(call->env, rows, fl_grain(job.columns / 4), requantize_rows, &job);
        return;
    }
    fl_parallel(call->env, rows, fl_grain(job.columns),
                value->type == kTfLiteFloat32 ? clamp_rows : rescale_rows, &job);
}

static fl_status join_run(fl_call *call) {
    const join_state *state = call->state;
    const size_t rows = state->rows;
    fl_rows to = {.tensor = call->outputs[0], .stride = call->outputs[0]->bytes / rows};
    for (int i = FIRST_VALUE; i < call->input_count; i++) {
        const fl_tensor *value = call->inputs[i];
        const fl_rows from = {.tensor = value, .stride = value->bytes / rows};
        FL_TRY(fl_copy_rows(call->env, to, from, rows, from.stride));
        if (state->adjusts && needs_adjusting(call, value)) {
            adjust_strip(call, to, rows, value);
        }
        to.offset += from.stride;
    }
    return FL_OK;
}

bool fl_joins_runs_of_bytes(const fl_call *call, int *first) {
    const join_state *state = call->state;
    *first = FIRST_VALUE;
    return call->op->run == join_run && state->rows == 1 && !state->adjusts;
}

// The values lie side by side within each row of an image.
static bool concat_band_rule(const fl_call *call, fl_band_rule *rule) {
    const join_state *state = call->state;
    const fl_shape *shape = &call->outputs[0]->shape;
    bool has_whole_rows = true;
    for (int i = FIRST_VALUE; i < call->input_count; i++) {
        has_whole_rows &=
            fl_shape_span(&call->inputs[i]->shape, 0, 2) == fl_shape_span(shape, 0, 2);
        rule->inputs |= 1U << i;
    }
    return has_whole_rows && !state->adjusts && state->rows >= fl_shape_span(shape, 0, 2);
}

static void concat_run_band(const fl_call *call, const fl_band *band) {
    const size_t all_rows = ((const join_state *)call->state)->rows;
    const size_t stride = call->outputs[0]->bytes / all_rows;
    const size_t rows = band->count * fl_type_size(call->outputs[0]->type) / stride;
    char *to = band->output;
    for (int i = FIRST_VALUE; i < call->input_count; i++) {
        const size_t bytes = call->inputs[i]->bytes / all_rows;
        const fl_plane plane = {bytes, {rows, (ptrdiff_t)stride, (ptrdiff_t)bytes}, {.count = 1}};
        fl_move_plane(to, band->inputs[i], &plane);
        to += bytes;
    }
}

const fl_op fl_op_concat = {
    .inputs = FL_OPERANDS({"axis", FL_TYPES_INDEX, FL_DECIDES_SHAPE},
                          {"values", FL_TYPES_ANY, FL_SAME_TYPE | FL_VARIADIC}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_ANY, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .params_size = sizeof(fl_join_params),
    .state_size = sizeof(join_state),
    .shape = concat_shape,
    .plan = join_plan,
    .run = join_run,
    .band_rule = concat_band_rule,
    .run_band = concat_run_band,
};

const fl_op fl_op_pack = {
    .inputs = FL_OPERANDS({"axis", FL_TYPES_INDEX, FL_DECIDES_SHAPE},
                          {"values", FL_TYPES_ANY, FL_SAME_TYPE | FL_VARIADIC}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_ANY, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .params_size = sizeof(fl_join_params),
    .state_size = sizeof(join_state),
    .shape = pack_shape,
    .plan = join_plan,
    .run = join_run,
};
