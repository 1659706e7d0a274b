// The depthwise driver: each task computes a run of output rows.

#include "engines/conv/drivers.h"

static size_t input_row_bytes(const fl_conv *conv, TfLiteType type) {
    return fl_size_mul((size_t)conv->problem.x.input,
                       conv->problem.output_channels * fl_type_size(type));
}

static void plan(fl_conv *conv, const fl_env *env, const fl_conv_operands *operands) {
    const fl_conv_problem *problem = &conv->problem;
    fl_depthwise_plan *depthwise = &conv->depthwise;
    depthwise->shape = (fl_depthwise_shape){
        .arithmetic =
            conv->arithmetic == FL_ARITHMETIC_DYNAMIC ? FL_ARITHMETIC_F32 : conv->arithmetic,
        .channels = problem->output_channels,
        .window_height = (size_t)problem->y.size,
        .window_width = (size_t)problem->x.size,
        .stride = (size_t)problem->x.stride,
        .dilation = (size_t)problem->x.dilation,
    };
    fl_depthwise_init(&depthwise->kernel, &depthwise->shape, env->isa);
    conv->kernel_name = depthwise->kernel.name;
    depthwise->block_bytes = fl_depthwise_block_bytes(&depthwise->kernel, &depthwise->shape);
    conv->packed_bytes = fl_size_mul(
        depthwise->block_bytes, fl_divide_up(problem->output_channels, depthwise->kernel.channels));
    conv->shared_scratch = fl_scratch_size(1, input_row_bytes(conv, operands->input->type));
    conv->thread_scratch = fl_scratch_size((size_t)problem->y.size, sizeof(void *));
}

static void pack(const fl_conv *conv, fl_env *env, const fl_conv_operands *operands,
                 const fl_conv_weights *weights) {
    (void)env;
    const fl_depthwise_weights source = {
        .data = weights->data,
        .flip = weights->flip,
        .zero_point = weights->zero_point,
        .bias = weights->bias,
        .scales = weights->scales,
        .input_zero_point = operands->input->quant.zero_point,
    };
    fl_depthwise_pack(&conv->depthwise.kernel, &conv->depthwise.shape, &source, conv->packed);
}

typedef struct depthwise_job {
    const fl_conv *conv;
    const fl_conv_input *input;
    char *output;
    char *scratch;        // It starts with a row of padding.
    size_t input_origin;  // The rows at which the input and the output start.
    size_t output_origin;
} depthwise_job;

// Rows are counted through the whole batch.
static void compute_rows(void *context, size_t begin, size_t end, int thread) {
    const depthwise_job *job = context;
    const fl_conv *conv = job->conv;
    const fl_window *y = &conv->problem.y;
    const size_t input_stride = input_row_bytes(conv, job->input->type);
    const size_t output_stride = (size_t)conv->problem.x.output * conv->problem.output_channels *
                                 fl_type_size(job->input->type);
    const void **inputs = (const void **)(job->scratch + conv->shared_scratch +
                                          (size_t)thread * conv->thread_scratch);
    fl_depthwise_row row = {
        .shape = conv->depthwise.shape,
        .inputs = inputs,
        .input_width = (size_t)conv->problem.x.input,
        .pad_before = (size_t)conv->problem.x.pad_before,
        .input_zero_point = job->input->zero_point,
        .blocks = conv->packed,
        .block_bytes = conv->depthwise.block_bytes,
        .output_width = (size_t)conv->problem.x.output,
        .epilogue = conv->epilogue,
    };
    for (size_t index = begin; index < end; index++) {
        const size_t image = index / (size_t)y->output;
        const size_t first_row = image * (size_t)y->input - job->input_origin;
        int64_t at = fl_window_start(y, index % (size_t)y->output);
        for (int tap = 0; tap < y->size; tap++, at += y->dilation) {
            const bool inside = at >= 0 && at < y->input;
            inputs[tap] =
                inside ? (const char *)job->input->data + (first_row + (size_t)at) * input_stride
                       : job->scratch;
        }
        row.output = job->output + (index - job->output_origin) * output_stride;
        conv->depthwise.kernel.run(&row);
    }
}

static void run(const fl_conv *conv, fl_env *env, const fl_conv_operands *operands,
                const fl_conv_input *input, char *scratch) {
    enum { MULTIPLY_ADDS_PER_CYCLE = 8 };
    const fl_conv_problem *problem = &conv->problem;
    if (problem->y.pad_before > 0 || problem->y.pad_after > 0) {
        memset(scratch, input->zero_point, input_row_bytes(conv, input->type));
    }
    depthwise_job job = {conv, input, operands->output->data, scratch};
    const size_t work = fl_size_mul((size_t)problem->x.output, fl_tensor_count(operands->filter));
    fl_parallel(env, problem->batch * (size_t)problem->y.output,
                fl_grain(work / MULTIPLY_ADDS_PER_CYCLE), compute_rows, &job);
}

static size_t least_band_rows(const fl_conv *conv) {
    (void)conv;
    return 1;
}

static void run_band(const fl_conv *conv, const fl_conv_operands *operands,
                     const fl_conv_input *input, const fl_band *band) {
    (void)operands;
    const fl_window *y = &conv->problem.y;
    if (fl_window_start(y, band->top) < 0 ||
        fl_window_end(y, band->top + band->height - 1) > y->input) {
        memset(band->scratch, input->zero_point, input_row_bytes(conv, input->type));
    }
    const size_t first = band->image * (size_t)y->output + band->top;
    depthwise_job job = {
        conv, input, band->output, band->scratch, band->image * (size_t)y->input + band->input_top,
        first};
    compute_rows(&job, first, first + band->height, 0);
}

const fl_conv_driver fl_depthwise_driver = {plan, pack, run, least_band_rows, run_band};
