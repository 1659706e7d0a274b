#include "engines/pooling.h"

#include "base/cancellation.h"
#include "engines/activation.h"
#include "engines/elementwise/wide.h"

static fl_pooling_element element_of(TfLiteType type) {
    switch (type) {
    case kTfLiteInt8:
        return FL_POOLING_S8;
    case kTfLiteUInt8:
        return FL_POOLING_U8;
    case kTfLiteInt16:
        return FL_POOLING_Q16;
    default:
        return FL_POOLING_F32;
    }
}

// Without an activation, integers need no scale.
static fl_status plan_bounds(fl_error *error, fl_pooling *pooling, const fl_tensor *output) {
    fl_pooling_args *args = &pooling->args;
    args->min = (int32_t)fl_type_min(output->type);
    args->max = (int32_t)fl_type_max(output->type);
    if (pooling->activation != kTfLiteActNone) {
        FL_TRY(fl_check_tensor_quantized(error, output));
        const fl_quant_clamp clamp = fl_quantize_clamp(args->clamp, output);
        args->min = clamp.min;
        args->max = clamp.max;
    }
    return FL_OK;
}

fl_status fl_pooling_plan(fl_env *env, fl_pooling *pooling, const fl_tensor *output) {
    const fl_window *horizontal = &pooling->horizontal;
    pooling->args = (fl_pooling_args){
        .width = (size_t)horizontal->input,
        .channels = pooling->channels,
        .output_width = (size_t)horizontal->output,
        .window = (size_t)horizontal->size,
        .stride = (size_t)horizontal->stride,
        .padding = (size_t)horizontal->pad_before,
        .clamp = fl_activation_clamp(pooling->activation),
    };
    pooling->kernel = NULL;
    static const fl_types types[FL_POOLING_FUNCTIONS] = {
        [FL_POOLING_AVERAGE] = FL_TYPES_FLOAT | FL_TYPES_QUANTIZED,
        [FL_POOLING_MAX] = FL_TYPES_REAL,
        [FL_POOLING_L2] = FL_TYPE(Float32),
    };
    if (!fl_type_in(output->type, types[pooling->function])) {
        return FL_FAIL(&env->error, "it is not defined for %s", fl_type_name(output->type));
    }
    if (!fl_type_in(output->type, FL_TYPE(Float32) | FL_TYPES_QUANTIZED)) {
        return FL_OK;
    }
    fl_pooling_kernels kernels;
    fl_pooling_init(&kernels, env->isa);
    pooling->kernel = kernels.rows[pooling->function][element_of(output->type)];
    return output->type == kTfLiteFloat32 ? FL_OK : plan_bounds(&env->error, pooling, output);
}

// Pools at most FL_BLOCK channels of one window, from channel `first`.
static void pool_block(fl_pooling_function function, TfLiteType type, const fl_pooling_args *args,
                       size_t x, size_t first) {
    const fl_encoding encoding = {.type = type};
    const fl_binary step = {function == FL_POOLING_MAX ? FL_BINARY_MAXIMUM : FL_BINARY_ADD,
                            FL_NO_CLAMP};
    const fl_pooling_span span = fl_pooling_columns(args, x);
    const size_t taps = args->rows * span.count;
    const size_t count = fl_min_size(args->channels - first, FL_BLOCK);
    const size_t size = fl_type_size(type);
    const char *input = (const char *)args->input + first * size;
    fl_block result;
    fl_widen(type, &result, input + fl_pooling_tap(args, span, 0, 0) * size, count);
    for (size_t tap = 1; tap < taps; tap++) {
        const size_t at = fl_pooling_tap(args, span, tap / span.count, tap % span.count);
        fl_block next;
        fl_widen(type, &next, input + at * size, count);
        fl_combine_blocks(step, &encoding, &result, &next, count);
    }
    for (size_t i = 0; i < count; i++) {
        if (fl_type_in(type, FL_TYPES_FLOAT)) {
            const double divisor = function == FL_POOLING_AVERAGE ? (double)taps : 1;
            result.reals[i] = fl_clamp_real(result.reals[i] / divisor, args->clamp);
        } else {
            result.uints[i] =
                fl_clamp_wide_int(result.uints[i], type != kTfLiteUInt64, args->clamp);
        }
    }
    fl_narrow(type, (char *)args->output + (x * args->channels + first) * size, &result, count);
}

static void pool_wide(fl_pooling_function function, TfLiteType type, const fl_pooling_args *args) {
    for (size_t x = 0; x < args->output_width; x++) {
        for (size_t first = 0; first < args->channels; first += FL_BLOCK) {
            pool_block(function, type, args, x, first);
        }
    }
}

fl_pooling_args fl_pooling_row(const fl_pooling *pooling, const fl_tensor *input,
                               const fl_tensor *output, size_t row) {
    const fl_window *vertical = &pooling->vertical;
    const size_t pixel_bytes = pooling->channels * fl_type_size(output->type);
    const size_t image = row / (size_t)vertical->output;
    const int64_t start = fl_window_start(vertical, row % (size_t)vertical->output);
    const size_t top = (size_t)fl_max_int(start, 0);
    const size_t input_row = image * (size_t)vertical->input + top;
    fl_pooling_args args = pooling->args;
    args.rows = (size_t)fl_min_int(start + vertical->size, vertical->input) - top;
    args.input = (const char *)input->data + input_row * args.width * pixel_bytes;
    args.output = (char *)output->data + row * args.output_width * pixel_bytes;
    return args;
}

void fl_pool_row(const fl_env *env, const fl_pooling_args *row, size_t element_size,
                 fl_row_pooler *pool, const void *context) {
    enum { MOST_NARROW_WINDOW = 256 };
    if (fl_min_size(row->window, row->output_width) <= MOST_NARROW_WINDOW) {
        pool(context, row);
        return;
    }
    for (size_t x = 0; x < row->output_width && !fl_should_stop(env); x++) {
        const fl_pooling_span span = fl_pooling_columns(row, x);
        fl_pooling_args one = *row;
        one.input = (const char *)row->input + span.first * row->channels * element_size;
        one.output = (char *)row->output + x * row->channels * element_size;
        one.places = row->places ? row->places + x * row->channels : NULL;
        one.output_width = 1;
        one.window = span.count;
        one.padding = 0;
        pool(context, &one);
        for (size_t channel = 0; one.places && channel < row->channels; channel++) {
            one.places[channel] += (int32_t)span.first;
        }
    }
}

typedef struct pooling_job {
    const fl_env *env;
    const fl_pooling *pooling;
    const fl_tensor *input;
    const fl_tensor *output;
} pooling_job;

static void pool_windows(const void *context, const fl_pooling_args *args) {
    const pooling_job *job = context;
    if (job->pooling->kernel) {
        job->pooling->kernel(args);
    } else {
        pool_wide(job->pooling->function, job->output->type, args);
    }
}

static void pool_rows(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const pooling_job *job = context;
    for (size_t row = begin; row < end; row++) {
        const fl_pooling_args args = fl_pooling_row(job->pooling, job->input, job->output, row);
        fl_pool_row(job->env, &args, fl_type_size(job->output->type), pool_windows, job);
    }
}

void fl_pooling_run(fl_env *env, const fl_pooling *pooling, const fl_tensor *input,
                    const fl_tensor *output) {
    enum { BYTES_PER_CYCLE = 32 };
    const size_t pixel_bytes = pooling->args.channels * fl_type_size(output->type);
    pooling_job job = {env, pooling, input, output};
    const size_t taps =
        fl_window_most_taps(&pooling->vertical) * fl_window_most_taps(&pooling->horizontal);
    const size_t tap_cycles =
        pooling->args.output_width * fl_divide_up(pixel_bytes, BYTES_PER_CYCLE);
    const size_t rows = pooling->images * (size_t)pooling->vertical.output;
    fl_parallel(env, rows, fl_grain(fl_size_mul(taps, tap_cycles)), pool_rows, &job);
}
