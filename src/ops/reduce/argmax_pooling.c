// Maximum pooling that also says where each maximum lies. Of equal values, the first is chosen.

#include "engines/order/keys.h"
#include "engines/pooling.h"
#include "ops/reduce/reduce.h"

enum { MAXIMA, INDICES };

typedef struct argmax_state {
    fl_pooling pooling;
    size_t thread_bytes;  // Of scratch: the places of one row.
} argmax_state;

static bool counts_in_window(const fl_call *call) {
    return call->outputs[INDICES]->type == kTfLiteFloat32;
}

static fl_status argmax_shape(fl_call *call) {
    const fl_shape *sizes = &((const fl_pooling_params *)call->params)->sizes;
    fl_pooling pooling;
    FL_TRY(fl_pooling_describe(call, &pooling, NULL, &call->outputs[MAXIMA]->shape));
    if (sizes->dims[3] != 1) {
        return FL_FAIL(call->error, "ksize %s spans channels", fl_shape_text(sizes).text);
    }
    call->outputs[INDICES]->shape = call->outputs[MAXIMA]->shape;
    return FL_OK;
}

static fl_status argmax_plan(fl_call *call) {
    argmax_state *state = call->state;
    fl_pooling *pooling = &state->pooling;
    fl_shape output;
    FL_TRY(fl_pooling_describe(call, pooling, NULL, &output));
    FL_TRY(fl_pooling_plan(call->env, pooling, call->outputs[MAXIMA]));
    fl_pooling_args *args = &pooling->args;
    args->place_step = counts_in_window(call) ? args->window : args->width;
    if ((int64_t)args->place_step * pooling->vertical.size + pooling->horizontal.input >
        INT32_MAX) {
        return FL_FAIL(call->error, "the window is too large to be indexed");
    }
    fl_pooling_kernels kernels;
    fl_pooling_init(&kernels, call->env->isa);
    pooling->kernel = kernels.argmax_f32;
    state->thread_bytes =
        fl_round_up(fl_shape_span(&output, 2, 4) * sizeof(int32_t), FL_CACHE_LINE);
    const size_t threads = (size_t)fl_threads_count(call->env->threads);
    return fl_env_reserve_scratch(call->env, fl_size_mul(threads, state->thread_bytes));
}

// Does the kernel's work in any type, for at most FL_BLOCK channels of one window.
static void pool_block(TfLiteType type, const fl_pooling_args *args, size_t x, size_t first) {
    const fl_pooling_span span = fl_pooling_columns(args, x);
    const size_t count = fl_min_size(args->channels - first, FL_BLOCK);
    const size_t size = fl_type_size(type);
    const size_t start = x * args->channels + first;
    const bool has_nan = fl_type_in(type, FL_TYPES_FLOAT);
    uint64_t best[FL_BLOCK];
    for (size_t tap = 0; tap < args->rows * span.count; tap++) {
        const size_t row = tap / span.count;
        const size_t column = tap % span.count;
        const char *input =
            (const char *)args->input + (fl_pooling_tap(args, span, row, column) + first) * size;
        fl_block keys;
        fl_order_keys(FL_LARGEST_FIRST, type, &keys, input, count);
        for (size_t i = 0; i < count; i++) {
            if (tap == 0 || keys.uints[i] > best[i]) {
                best[i] = has_nan && keys.uints[i] == 0 ? UINT64_MAX : keys.uints[i];
                args->places[start + i] = fl_pooling_place(args, span, row, column);
                memcpy((char *)args->output + (start + i) * size, input + i * size, size);
            }
        }
    }
}

static void pool_windows(const void *context, const fl_pooling_args *args) {
    const fl_call *call = context;
    const TfLiteType type = call->inputs[0]->type;
    if (type == kTfLiteFloat32) {
        ((const argmax_state *)call->state)->pooling.kernel(args);
        return;
    }
    for (size_t x = 0; x < args->output_width; x++) {
        for (size_t first = 0; first < args->channels; first += FL_BLOCK) {
            pool_block(type, args, x, first);
        }
    }
}

// MediaPipe counts the pixels of the window, padding and all, and adds a tenth for safe rounding.
static void number_in_windows(const fl_pooling *pooling, const fl_pooling_args *args, int64_t top,
                              float *to) {
    const int32_t *places = args->places;
    for (size_t x = 0; x < args->output_width; x++) {
        const int32_t offset = (int32_t)(fl_max_int(-top, 0) * pooling->horizontal.size -
                                         fl_window_start(&pooling->horizontal, x));
        for (size_t channel = 0; channel < args->channels; channel++) {
            *to++ = (float)(*places++ + offset) + 0.1F;
        }
    }
}

// TensorFlow counts elements. `first` is the number of the pixel where the rows start.
static void number_in_images(const fl_pooling_args *args, size_t first, TfLiteType type, void *to) {
    for (size_t x = 0, i = 0; x < args->output_width; x++) {
        for (size_t channel = 0; channel < args->channels; channel++, i++) {
            const size_t index = (first + (size_t)args->places[i]) * args->channels + channel;
            if (type == kTfLiteInt64) {
                ((uint64_t *)to)[i] = index;
            } else {
                ((uint32_t *)to)[i] = (uint32_t)index;
            }
        }
    }
}

static void pool_rows(void *context, size_t begin, size_t end, int thread) {
    const fl_call *call = context;
    const argmax_state *state = call->state;
    const fl_pooling *pooling = &state->pooling;
    const fl_window *vertical = &pooling->vertical;
    const fl_tensor *input = call->inputs[0];
    const fl_tensor *indices = call->outputs[INDICES];
    const size_t row_bytes = fl_shape_span(&indices->shape, 2, 4) * fl_type_size(indices->type);
    const bool counts_images = ((const fl_pooling_params *)call->params)->indexes_batch;
    for (size_t row = begin; row < end; row++) {
        fl_pooling_args args = fl_pooling_row(pooling, input, call->outputs[MAXIMA], row);
        args.places =
            (int32_t *)((char *)call->env->scratch + (size_t)thread * state->thread_bytes);
        fl_pool_row(call->env, &args, fl_type_size(input->type), pool_windows, call);
        const int64_t top = fl_window_start(vertical, row % (size_t)vertical->output);
        void *to = (char *)indices->data + row * row_bytes;
        if (counts_in_window(call)) {
            number_in_windows(pooling, &args, top, to);
        } else {
            const size_t image = counts_images ? row / (size_t)vertical->output : 0;
            const size_t first_row = image * (size_t)vertical->input + (size_t)fl_max_int(top, 0);
            number_in_images(&args, first_row * args.width, indices->type, to);
        }
    }
}

static fl_status argmax_run(fl_call *call) {
    const fl_shape *output = &call->outputs[MAXIMA]->shape;
    const fl_pooling *pooling = &((const argmax_state *)call->state)->pooling;
    const size_t taps =
        fl_window_most_taps(&pooling->vertical) * fl_window_most_taps(&pooling->horizontal);
    const size_t cycles = fl_size_mul(2 + taps / 8, fl_shape_span(output, 2, 4));
    fl_parallel(call->env, fl_shape_span(output, 0, 2), fl_grain(cycles), pool_rows, call);
    return FL_OK;
}

const fl_op fl_op_argmax_pooling = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_REAL, FL_SAME_TYPE, FL_RANK(4)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_REAL, FL_SAME_TYPE},
                           {"indices", FL_TYPES_INDEX | FL_TYPE(Float32)}),
    .params_size = sizeof(fl_pooling_params),
    .state_size = sizeof(argmax_state),
    .shape = argmax_shape,
    .plan = argmax_plan,
    .run = argmax_run,
};
