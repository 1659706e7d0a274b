#include "engines/reduce/softmax.h"

#include "kernels/blocks/blocks.h"

// Short rows are transposed a group at a time, since a sum across a vector would outlast them.
enum { SHORT_ROW = 48, GROUP = 32 };

static size_t row_length(const fl_tensor *tensor) {
    return (size_t)tensor->shape.dims[tensor->shape.rank - 1];
}

static fl_status plan_sides(fl_env *env, fl_softmax *softmax, const fl_tensor *input,
                            const fl_tensor *output) {
    const bool quantized = fl_type_in(input->type, FL_TYPES_QUANTIZED);
    FL_TRY(fl_encoding_of(&env->error, input, quantized, &softmax->input.encoding));
    FL_TRY(fl_encoding_of(&env->error, output, quantized, &softmax->output.encoding));
    fl_elementwise_kernels kernels;
    fl_elementwise_init(&kernels, env->isa);
    if (fl_type_size(input->type) == 1) {
        softmax->input.kernel = kernels.dequantize_q8;
        softmax->input.q8.scales[0] = input->quant.scale * softmax->beta;
        fl_q8_set_input(&softmax->input.q8, 0, input);
    }
    if (fl_type_size(output->type) == 1) {
        softmax->output.kernel = kernels.quantize_q8;
        softmax->output.q8.scales[0] = 1 / output->quant.scale;
        fl_q8_set_output(&softmax->output.q8, output, FL_NO_CLAMP);
    }
    return FL_OK;
}

fl_status fl_softmax_plan(fl_env *env, fl_softmax *softmax, const fl_tensor *input,
                          const fl_tensor *output) {
    FL_TRY(plan_sides(env, softmax, input, output));
    fl_reduce_kernels kernels;
    fl_reduce_init(&kernels, env->isa);
    softmax->kernel = softmax->logarithm ? kernels.log_softmax : kernels.softmax;
    softmax->tabulated =
        !softmax->logarithm && fl_softmax_q16_plan(&softmax->tables, input, output, softmax->beta);
    const bool direct =
        softmax->tabulated || input->type == kTfLiteFloat64 ||
        (input->type == kTfLiteFloat32 && isnormal(softmax->beta) && softmax->beta > 0);
    const bool is_grouped = !softmax->logarithm && !softmax->tabulated &&
                            input->type != kTfLiteFloat64 && softmax->beta == 1 &&
                            row_length(input) <= SHORT_ROW &&
                            fl_tensor_count(input) / row_length(input) >= GROUP / 4;
    softmax->column_kernel = is_grouped ? kernels.column_softmax : NULL;
    const size_t staged = row_length(input) * (is_grouped ? GROUP : 1);
    softmax->staged_floats = direct ? 0 : fl_round_up(staged, FL_CACHE_LINE / sizeof(float));
    const size_t threads = (size_t)fl_threads_count(env->threads);
    return fl_env_reserve_scratch(env,
                                  fl_size_mul(softmax->staged_floats, threads * sizeof(float)));
}

typedef struct softmax_job {
    const fl_softmax *softmax;
    const fl_tensor *input;
    const fl_tensor *output;
    size_t length;
    float *scratch;
} softmax_job;

static void softmax_f64(const softmax_job *job, size_t first) {
    const double *input = (const double *)job->input->data + first;
    double *output = (double *)job->output->data + first;
    const double beta = job->softmax->beta;
    double max = -INFINITY;
    for (size_t i = 0; i < job->length; i++) {
        max = fl_fold_reals(FL_FOLD_MAX, max, input[i] * beta);
    }
    double sum = 0;
    for (size_t i = 0; i < job->length; i++) {
        sum += exp(input[i] * beta - max);
    }
    const double log_sum = log(sum);
    for (size_t i = 0; i < job->length; i++) {
        const double shifted = input[i] * beta - max;
        output[i] = job->softmax->logarithm ? shifted - log_sum : exp(shifted) / sum;
    }
}

// Beta is applied here, where it may have any sign.
static void stage(const softmax_job *job, size_t first, size_t length, float *row) {
    const fl_softmax_side *side = &job->softmax->input;
    const size_t size = fl_type_size(job->input->type);
    const char *from = (const char *)job->input->data + first * size;
    if (side->kernel) {
        side->kernel(row, from, length, &side->q8);
        return;
    }
    for (size_t done = 0; done < length; done += FL_BLOCK) {
        const size_t count = fl_min_size(FL_BLOCK, length - done);
        fl_block block;
        fl_decode(&side->encoding, &block, from + done * size, count);
        for (size_t i = 0; i < count; i++) {
            row[done + i] = (float)(block.reals[i] * job->softmax->beta);
        }
    }
}

static void store(const softmax_job *job, size_t first, size_t length, const float *row) {
    const fl_softmax_side *side = &job->softmax->output;
    const size_t size = fl_type_size(job->output->type);
    char *to = (char *)job->output->data + first * size;
    if (side->kernel) {
        side->kernel(to, row, length, &side->q8);
        return;
    }
    for (size_t done = 0; done < length; done += FL_BLOCK) {
        const size_t count = fl_min_size(FL_BLOCK, length - done);
        fl_block block;
        fl_widen(kTfLiteFloat32, &block, row + done, count);
        fl_encode(&side->encoding, to + done * size, &block, count);
    }
}

static void softmax_rows(void *context, size_t begin, size_t end, int thread) {
    const softmax_job *job = context;
    const fl_softmax *softmax = job->softmax;
    for (size_t first = begin * job->length; first < end * job->length; first += job->length) {
        if (softmax->staged_floats > 0) {
            float *row = job->scratch + (size_t)thread * softmax->staged_floats;
            stage(job, first, job->length, row);
            softmax->kernel(row, row, job->length, 1);
            store(job, first, job->length, row);
        } else if (softmax->tabulated) {
            fl_softmax_q16_row(&softmax->tables, (int16_t *)job->output->data + first,
                               (const int16_t *)job->input->data + first, job->length);
        } else if (job->input->type == kTfLiteFloat64) {
            softmax_f64(job, first);
        } else {
            softmax->kernel((float *)job->output->data + first,
                            (const float *)job->input->data + first, job->length, softmax->beta);
        }
    }
}

static void softmax_groups(void *context, size_t begin, size_t end, int thread) {
    const softmax_job *job = context;
    const fl_softmax *softmax = job->softmax;
    const ptrdiff_t size = sizeof(float);
    const ptrdiff_t row_bytes = (ptrdiff_t)job->length * size;
    _Alignas(FL_CACHE_LINE) float columns[SHORT_ROW * GROUP];
    memset(columns, 0, job->length * GROUP * sizeof(float));
    for (size_t top = begin; top < end; top += GROUP) {
        const size_t rows = fl_min_size(GROUP, end - top);
        const size_t first = top * job->length;
        const char *from = (const char *)job->input->data + first * fl_type_size(job->input->type);
        char *to = (char *)job->output->data + first * fl_type_size(job->output->type);
        float *staged = softmax->staged_floats > 0
                            ? job->scratch + (size_t)thread * softmax->staged_floats
                            : NULL;
        if (staged) {
            stage(job, first, rows * job->length, staged);
            from = to = (char *)staged;
        }
        fl_transpose_plane(
            (char *)columns, from,
            &(fl_plane){sizeof(float), {rows, size, row_bytes}, {job->length, GROUP * size, size}});
        softmax->column_kernel(&(fl_softmax_columns){columns, job->length, rows, GROUP, 1});
        fl_transpose_plane(
            to, (const char *)columns,
            &(fl_plane){sizeof(float), {job->length, size, GROUP * size}, {rows, row_bytes, size}});
        if (staged) {
            store(job, first, rows * job->length, staged);
        }
    }
}

void fl_softmax_run(fl_env *env, const fl_softmax *softmax, const fl_tensor *input,
                    const fl_tensor *output) {
    enum { ROW_CYCLES = 60 };
    softmax_job job = {softmax, input, output, row_length(input), env->scratch};
    const size_t rows = fl_shape_span(&input->shape, 0, input->shape.rank - 1);
    fl_parallel(env, rows, fl_grain(ROW_CYCLES + 2 * job.length),
                softmax->column_kernel ? softmax_groups : softmax_rows, &job);
}
