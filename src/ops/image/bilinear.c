// Bilinear resizing, in floats. Input rows are stretched to the new width, and each output row is
// a blend of two of those. Quantised images are interpolated as they are stored.

#include <stdalign.h>

#include "engines/quantize.h"
#include "kernels/resize/resize.h"
#include "ops/image/image.h"

typedef struct bilinear_state {
    fl_resize_kernels kernels;
    fl_elementwise_kernels converters;
    fl_q8_params q8;
    size_t input_row;  // These two count elements.
    size_t output_row;
    size_t taps_bytes;  // The scratch holds the taps along a row, and then each thread's rows.
    size_t thread_bytes;
} bilinear_state;

// What a thread works in.
typedef struct row_cache {
    size_t sources[2];  // The input rows that are stretched. A row's slot is its parity.
    float *stretched[2];
    float *converted;  // A row on its way from another type.
} row_cache;

// TFLite places the outputs of an int16 image in 1024ths of a pixel, which shows in 16 bits.
static double place_coarsely(const fl_call *call, int axis, size_t output) {
    enum { PIXEL = 1024 };
    const fl_resize_params *params = call->params;
    const int64_t inputs = call->inputs[FL_RESIZE_IMAGES]->shape.dims[axis];
    const int64_t outputs = call->outputs[0]->shape.dims[axis];
    const bool aligns = params->align_corners && outputs > 1;
    const int64_t step = ((inputs - aligns) * PIXEL + (outputs - aligns) / 2) / (outputs - aligns);
    const int64_t start = params->half_pixel_centers ? step / 2 - PIXEL / 2 : 0;
    return (double)(start + (int64_t)output * step) / PIXEL;
}

static fl_resize_tap tap_of(const fl_call *call, int axis, size_t output) {
    const float half = ((const fl_resize_params *)call->params)->half_pixel_centers ? 0.5F : 0;
    const double place = call->outputs[0]->type == kTfLiteInt16
                             ? place_coarsely(call, axis, output)
                             : ((float)output + half) * fl_resize_step(call, axis) - half;
    const int64_t last = call->inputs[FL_RESIZE_IMAGES]->shape.dims[axis] - 1;
    const double whole = floor(place);
    return (fl_resize_tap){
        .before = (uint32_t)fl_clamp_int((int64_t)whole, 0, last),
        .after = (uint32_t)fl_clamp_int((int64_t)whole + (place > whole), 0, last),
        .weight = (float)(place - whole),
    };
}

static const float *read_row(const fl_call *call, size_t row, float *converted) {
    const bilinear_state *state = call->state;
    const fl_tensor *input = call->inputs[FL_RESIZE_IMAGES];
    const size_t size = fl_type_size(input->type);
    const void *from = (const char *)input->data + row * state->input_row * size;
    if (input->type == kTfLiteFloat32) {
        return from;
    }
    if (size == 1) {
        state->converters.dequantize_q8(converted, from, state->input_row, &state->q8);
    } else {
        fl_convert(kTfLiteFloat32, converted, input->type, from, state->input_row);
    }
    return converted;
}

static const float *stretch_row(const fl_call *call, row_cache *cache, size_t row) {
    const bilinear_state *state = call->state;
    const int32_t *dims = call->outputs[0]->shape.dims;
    const size_t slot = row % 2;
    if (cache->sources[slot] != row) {
        cache->sources[slot] = row;
        state->kernels.stretch(cache->stretched[slot], read_row(call, row, cache->converted),
                               call->env->scratch, (size_t)dims[2], (size_t)dims[3]);
    }
    return cache->stretched[slot];
}

static void round_values(const bilinear_state *state, TfLiteType type, void *to, const float *from,
                         size_t count) {
    if (type != kTfLiteInt16) {
        state->converters.quantize_q8(to, from, count, &state->q8);
        return;
    }
    const fl_quant_clamp range = {0, INT16_MIN, INT16_MAX};
    for (size_t i = 0; i < count; i++) {
        ((int16_t *)to)[i] = (int16_t)fl_round_quantized(from[i], range);
    }
}

// In pieces, which are still in the nearest cache when they are rounded.
static void blend_integers(const bilinear_state *state, TfLiteType type, char *to,
                           const float *upper, const float *lower, float weight) {
    enum { PIECE = 1024 };
    alignas(FL_CACHE_LINE) float blended[PIECE];
    for (size_t i = 0; i < state->output_row; i += PIECE) {
        const size_t count = fl_min_size(PIECE, state->output_row - i);
        state->kernels.blend(blended, upper + i, lower + i, weight, count);
        round_values(state, type, to + i * fl_type_size(type), blended, count);
    }
}

static size_t in_whole_lines(size_t floats) {
    return fl_round_up(floats, FL_CACHE_LINE / sizeof(float));
}

static void resize_rows(void *context, size_t begin, size_t end, int thread) {
    const fl_call *call = context;
    const bilinear_state *state = call->state;
    const fl_tensor *output = call->outputs[0];
    const size_t height = (size_t)output->shape.dims[1];
    const size_t length = state->output_row;
    float *rows = (float *)((char *)call->env->scratch + state->taps_bytes +
                            (size_t)thread * state->thread_bytes);
    const size_t step = in_whole_lines(length);
    row_cache cache = {{SIZE_MAX, SIZE_MAX}, {rows, rows + step}, rows + 2 * step};
    for (size_t row = begin; row < end; row++) {
        const size_t top = row / height * (size_t)call->inputs[FL_RESIZE_IMAGES]->shape.dims[1];
        const fl_resize_tap tap = tap_of(call, 1, row % height);
        const float *upper = stretch_row(call, &cache, top + tap.before);
        const float *lower = stretch_row(call, &cache, top + tap.after);
        void *to = (char *)output->data + row * length * fl_type_size(output->type);
        if (output->type == kTfLiteFloat32) {
            state->kernels.blend(to, upper, lower, tap.weight, length);
        } else {
            blend_integers(state, output->type, to, upper, lower, tap.weight);
        }
    }
}

static fl_status bilinear_shape(fl_call *call) {
    const fl_tensor *input = call->inputs[FL_RESIZE_IMAGES];
    const TfLiteType type = call->outputs[0]->type;
    FL_TRY(fl_check_alignment(call));
    if (type != input->type && (type != kTfLiteFloat32 || fl_computes_quantized(input))) {
        return FL_FAIL(call->error, "the result cannot have type %s", fl_type_name(type));
    }
    return fl_resize_shape(call);
}

static fl_status bilinear_plan(fl_call *call) {
    bilinear_state *state = call->state;
    const fl_tensor *input = call->inputs[FL_RESIZE_IMAGES];
    const fl_shape *output = &call->outputs[0]->shape;
    fl_resize_init(&state->kernels, call->env->isa);
    fl_elementwise_init(&state->converters, call->env->isa);
    const uint8_t flip = input->type == kTfLiteInt8 ? 0x80 : 0;
    state->q8 = (fl_q8_params){.input_flip = flip,
                               .output_flip = flip,
                               .zero_points = {flip},
                               .scales = {1},
                               .output = {flip, 0, UINT8_MAX}};
    state->input_row = fl_shape_span(&input->shape, 2, 4);
    state->output_row = fl_shape_span(output, 2, 4);
    const size_t floats = 2 * in_whole_lines(state->output_row) + in_whole_lines(state->input_row);
    state->taps_bytes = fl_round_up((size_t)output->dims[2] * sizeof(fl_resize_tap), FL_CACHE_LINE);
    state->thread_bytes = floats * sizeof(float);
    const size_t threads = (size_t)fl_threads_count(call->env->threads);
    return fl_env_reserve_scratch(
        call->env, fl_size_add(state->taps_bytes, fl_size_mul(threads, state->thread_bytes)));
}

static fl_status bilinear_run(fl_call *call) {
    // Each range of rows stretches two rows before it can reuse any.
    enum { LEAST_ROWS = 4 };
    const bilinear_state *state = call->state;
    const fl_shape *output = &call->outputs[0]->shape;
    fl_resize_tap *taps = call->env->scratch;
    for (size_t x = 0; x < (size_t)output->dims[2]; x++) {
        taps[x] = tap_of(call, 2, x);
    }
    fl_parallel(call->env, fl_shape_span(output, 0, 2),
                fl_max_size(fl_grain(state->output_row / 2), LEAST_ROWS), resize_rows, call);
    return FL_OK;
}

const fl_op fl_op_resize_bilinear = {
    .inputs = FL_OPERANDS({"images", FL_TYPES_REAL, 0, FL_RANK(4)},
                          {"size", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"resized", FL_TYPE(Float32) | FL_TYPES_QUANTIZED}),
    .params_size = sizeof(fl_resize_params),
    .state_size = sizeof(bilinear_state),
    .shape = bilinear_shape,
    .plan = bilinear_plan,
    .run = bilinear_run,
};
