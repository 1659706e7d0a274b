#include "engines/reduce/reduce.h"

#include "engines/reduce/wide.h"

// The columns that one item of work folds.
enum { BAND = FL_BLOCK };

enum { SHORT_ROW = 8 };

static void add_passes(fl_reduction *reduction, size_t outer, size_t length, size_t inner) {
    const size_t most = inner == 1 ? FL_FOLD_MOST_IN_ROW : FL_FOLD_MOST_IN_COLUMN;
    do {
        const size_t pieces = fl_max_size(fl_divide_up(length, most), 1);
        reduction->passes[reduction->pass_count++] =
            (fl_reduce_pass){outer, length, inner, most, pieces};
        length = pieces;
    } while (length > 1);
}

// From the last axis to the first. An axis of length 1 joins whichever run is beside it.
static void plan_passes(fl_reduction *reduction, const fl_shape *shape, size_t output_count) {
    reduction->pass_count = 0;
    reduction->terms = fl_shape_count(shape) / output_count;
    if (reduction->terms <= 1) {
        add_passes(reduction, 1, reduction->terms, output_count);
        return;
    }
    size_t inner = 1;
    size_t length = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        const size_t dim = (size_t)shape->dims[axis];
        if (reduction->axes & (1U << axis)) {
            length *= dim;
        } else if (dim > 1) {
            if (length > 1) {
                add_passes(reduction, fl_shape_span(shape, 0, axis + 1), length, inner);
            }
            length = 1;
            inner *= dim;
        }
    }
    if (length > 1) {
        add_passes(reduction, 1, length, inner);
    }
}

// The sums of 8-bit values come as floats, in steps of the input's scale.
static void plan_q8_sums(fl_isa isa, fl_reduction *reduction, const fl_tensor *input,
                         const fl_tensor *output) {
    fl_elementwise_kernels kernels;
    fl_elementwise_init(&kernels, isa);
    reduction->quantize = kernels.quantize_q8;
    reduction->partial_type = kTfLiteFloat32;
    fl_q8_set_input(&reduction->q8, 0, input);
    fl_q8_set_output(&reduction->q8, output, FL_NO_CLAMP);
    const size_t divisor = reduction->mean ? fl_max_size(reduction->terms, 1) : 1;
    reduction->q8.scales[0] = input->quant.scale / output->quant.scale / (float)divisor;
}

static fl_status plan_types(fl_env *env, fl_reduction *reduction, const fl_tensor *input,
                            const fl_tensor *output) {
    const bool selects = reduction->fold == FL_FOLD_MAX || reduction->fold == FL_FOLD_MIN;
    const bool quantized = (fl_computes_quantized(input) || fl_computes_quantized(output)) &&
                           !(selects && fl_tensor_same_encoding(input, output));
    FL_TRY(fl_encoding_of(&env->error, input, quantized, &reduction->input));
    FL_TRY(fl_encoding_of(&env->error, output, quantized, &reduction->output));
    reduction->partial_type =
        input->type == kTfLiteFloat32 ? kTfLiteFloat32 : fl_encoding_wide_type(&reduction->input);
    if (quantized && reduction->fold == FL_FOLD_SUM && input->type != kTfLiteInt16) {
        plan_q8_sums(env->isa, reduction, input, output);
    }
    return FL_OK;
}

static bool ends_in_output(const fl_reduction *reduction, const fl_tensor *output) {
    return reduction->partial_type == output->type;
}

fl_status fl_reduction_plan(fl_env *env, fl_reduction *reduction, const fl_tensor *input,
                            const fl_tensor *output) {
    plan_passes(reduction, &input->shape, fl_tensor_count(output));
    FL_TRY(plan_types(env, reduction, input, output));
    fl_reduce_init(&reduction->kernels, env->isa);

    // Results only shrink, so the first two passes need the most room.
    const int in_scratch = reduction->pass_count - ends_in_output(reduction, output);
    size_t bytes = 0;
    for (int i = 0; i < 2 && i < in_scratch; i++) {
        const fl_reduce_pass *pass = &reduction->passes[i];
        const size_t count = pass->outer * pass->pieces * pass->inner;
        reduction->scratch_offsets[i] = bytes;
        bytes = fl_size_add(bytes, fl_size_mul(count, fl_type_size(reduction->partial_type)));
    }
    return fl_env_reserve_scratch(env, bytes);
}

typedef struct pass_job {
    const fl_reduce_pass *pass;
    fl_fold_kernel *kernel;  // NULL where the fold is done in a wide type.
    fl_fold fold;
    fl_encoding input;
    fl_fold_args args;  // Of the whole pass.
    size_t input_size;
    size_t output_size;
    size_t bands;
} pass_job;

// An item is one band of columns of one piece.
static void fold_items(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const pass_job *job = context;
    const fl_reduce_pass *pass = job->pass;
    fl_fold_args args = job->args;
    for (size_t item = begin; item < end; item++) {
        const size_t result_row = item / job->bands;
        const size_t column = item % job->bands * BAND;
        const size_t first = result_row % pass->pieces * pass->piece_length;
        const size_t row = result_row / pass->pieces * pass->length + first;
        args.length = fl_min_size(pass->piece_length, pass->length - first);
        args.columns = fl_min_size(BAND, pass->inner - column);
        // An empty input has no columns to point at.
        const size_t start = args.length > 0 ? row * pass->inner + column : 0;
        args.input = (const char *)job->args.input + start * job->input_size;
        args.output =
            (char *)job->args.output + (result_row * pass->inner + column) * job->output_size;
        if (job->kernel) {
            job->kernel(&args);
        } else {
            fl_fold_wide(job->fold, &job->input, &args);
        }
    }
}

FL_ALWAYS_INLINE void sum_rows(float *restrict sums, const float *restrict terms, size_t rows,
                               size_t length) {
    for (size_t row = 0; row < rows; row++) {
        float sum = 0;
        for (size_t i = 0; i < length; i++) {
            sum += terms[row * length + i];
        }
        sums[row] = sum;
    }
}

// For rows that are not worth a call each, such as the coordinates of points.
static void sum_short_rows(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const pass_job *job = context;
    const size_t length = job->pass->length;
    float *sums = (float *)job->args.output + begin;
    const float *terms = (const float *)job->args.input + begin * length;
    if (length == 2) {
        sum_rows(sums, terms, end - begin, 2);
    } else {
        sum_rows(sums, terms, end - begin, length);
    }
}

static void run_pass(fl_env *env, const fl_reduction *reduction, const fl_reduce_pass *pass,
                     const void *from, void *to) {
    const fl_encoding partial = {.type = reduction->partial_type};
    const fl_encoding input = pass == reduction->passes ? reduction->input : partial;
    const fl_q8_params *q8 = &reduction->q8;
    pass_job job = {
        .pass = pass,
        .fold = reduction->fold,
        .input = input,
        .args = {from, to, .stride = pass->inner, q8->input_flip, (uint8_t)q8->zero_points[0]},
        .input_size = fl_type_size(input.type),
        .output_size = fl_type_size(reduction->partial_type),
        .bands = fl_divide_up(pass->inner, BAND),
    };
    if (input.type == kTfLiteFloat32 && job.fold == FL_FOLD_SUM && pass->inner == 1 &&
        pass->length > 0 && pass->length <= SHORT_ROW) {
        fl_parallel(env, pass->outer, fl_grain(pass->length), sum_short_rows, &job);
        return;
    }
    size_t cycles = fl_min_size(pass->length, pass->piece_length) * fl_min_size(pass->inner, BAND);
    if (reduction->partial_type == kTfLiteFloat32) {
        const fl_reduce_kernels *table = &reduction->kernels;
        const fl_fold_kernels *kernels =
            input.type == kTfLiteFloat32 ? &table->f32[reduction->fold] : &table->sum_q8;
        job.kernel = pass->inner == 1 ? kernels->row : kernels->columns;
        cycles = cycles * job.input_size / 32;
    }
    enum { CALL_CYCLES = 20 };
    const size_t items = pass->outer * pass->pieces * job.bands;
    fl_parallel(env, items, fl_grain(cycles + CALL_CYCLES), fold_items, &job);
}

static void encode_results(const fl_reduction *reduction, char *to, const char *results,
                           size_t count) {
    const size_t size = fl_type_size(reduction->output.type);
    const size_t wide_size = fl_type_size(reduction->partial_type);
    for (size_t first = 0; first < count; first += FL_BLOCK) {
        const size_t length = fl_min_size(FL_BLOCK, count - first);
        fl_block block;
        memcpy(&block, results + first * wide_size, length * wide_size);
        fl_encode(&reduction->output, to + first * size, &block, length);
    }
}

void fl_reduction_run(fl_env *env, const fl_reduction *reduction, const fl_tensor *input,
                      const fl_tensor *output) {
    void *results = input->data;
    for (int i = 0; i < reduction->pass_count; i++) {
        const bool direct = i == reduction->pass_count - 1 && ends_in_output(reduction, output);
        void *to = direct ? output->data : (char *)env->scratch + reduction->scratch_offsets[i % 2];
        run_pass(env, reduction, &reduction->passes[i], results, to);
        results = to;
    }
    const size_t count = fl_tensor_count(output);
    if (reduction->quantize) {
        reduction->quantize(output->data, results, count, &reduction->q8);
        return;
    }
    if (reduction->mean) {
        fl_divide_sums(reduction->partial_type, results, count, reduction->terms);
    }
    if (results != output->data) {
        encode_results(reduction, output->data, results, count);
    }
}
