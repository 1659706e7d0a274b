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

static size_t row_bytes(const fl_pooling *pooling, TfLiteType type, int32_t width) {
    return (size_t)width * pooling->channels * fl_type_size(type);
}

// Some rows of one image. The rows of all the images are one sequence.
static fl_band band_from(const fl_pooling *pooling, const fl_tensor *input, const fl_tensor *output,
                         size_t row, size_t most_rows) {
    const fl_window *vertical = &pooling->vertical;
    const size_t top = row % (size_t)vertical->output;
    const size_t input_row = row / (size_t)vertical->output * (size_t)vertical->input;
    return (fl_band){
        .top = top,
        .height = fl_min_size(most_rows, (size_t)vertical->output - top),
        .inputs = {(const char *)input->data +
                   input_row * row_bytes(pooling, output->type, pooling->horizontal.input)},
        .output = (char *)output->data +
                  row * row_bytes(pooling, output->type, pooling->horizontal.output),
    };
}

static void aim_at_row(fl_pooling_args *args, const fl_pooling *pooling, const fl_band *band,
                       size_t pixel_bytes, size_t row) {
    const fl_window *vertical = &pooling->vertical;
    const int64_t start = fl_window_start(vertical, band->top + row);
    const size_t top = (size_t)fl_max_int(start, 0);
    args->rows = (size_t)fl_min_int(start + vertical->size, vertical->input) - top;
    args->input =
        (const char *)band->inputs[0] + (top - band->input_top) * args->width * pixel_bytes;
    args->output = (char *)band->output + row * args->output_width * pixel_bytes;
}

fl_pooling_args fl_pooling_row(const fl_pooling *pooling, const fl_tensor *input,
                               const fl_tensor *output, size_t row) {
    const fl_band band = band_from(pooling, input, output, row, 1);
    fl_pooling_args args = pooling->args;
    aim_at_row(&args, pooling, &band, row_bytes(pooling, output->type, 1), 0);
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

typedef struct pooler {
    const fl_pooling *pooling;
    TfLiteType type;
} pooler;

static void pool_windows(const void *context, const fl_pooling_args *args) {
    const pooler *how = context;
    if (how->pooling->kernel) {
        how->pooling->kernel(args);
    } else {
        pool_wide(how->pooling->function, how->type, args);
    }
}

// A window that takes whole rows is one run of pixels, so one call can take all such windows.
static void join_rows(fl_pooling_args *args, const fl_window *vertical, const fl_band *band) {
    const int64_t start = fl_window_start(vertical, band->top);
    const size_t width = args->width;
    args->rows = 1;
    args->width = (size_t)(vertical->input - fl_max_int(start, 0)) * width;
    args->output_width = band->height;
    args->window = (size_t)vertical->size * width;
    args->stride = (size_t)vertical->stride * width;
    args->padding = (size_t)fl_max_int(-start, 0) * width;
}

// A huge window or stride is left alone, as its product could overflow.
static bool takes_whole_rows(const fl_pooling *pooling) {
    const fl_pooling_args *args = &pooling->args;
    const fl_window *vertical = &pooling->vertical;
    return args->output_width == 1 && fl_pooling_columns(args, 0).count == args->width &&
           vertical->size <= vertical->input && vertical->stride <= vertical->input;
}

void fl_pooling_run_band(const fl_env *env, const fl_pooling *pooling, TfLiteType type,
                         const fl_band *band) {
    const size_t size = fl_type_size(type);
    fl_pooling_args args = pooling->args;
    const bool is_column = takes_whole_rows(pooling);
    for (size_t row = 0; row < (is_column ? 1 : band->height); row++) {
        aim_at_row(&args, pooling, band, pooling->channels * size, row);
        if (is_column) {
            join_rows(&args, &pooling->vertical, band);
        }
        fl_pool_row(env, &args, size, pool_windows, &(pooler){pooling, type});
    }
}

typedef struct pooling_job {
    const fl_env *env;
    const fl_pooling *pooling;
    const fl_tensor *input;
    const fl_tensor *output;
} pooling_job;

static void pool_rows(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const pooling_job *job = context;
    while (begin < end) {
        const fl_band band = band_from(job->pooling, job->input, job->output, begin, end - begin);
        fl_pooling_run_band(job->env, job->pooling, job->output->type, &band);
        begin += band.height;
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
