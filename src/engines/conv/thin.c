// The driver for a few float rows by matrices that vary, which it reads where they lie.

#include "engines/conv/drivers.h"

enum { ITEM_COLUMNS = 32, MULTIPLY_ADDS_PER_CYCLE = 8 };

// Short columns would spend their time adding up lanes.
enum { LEAST_COLUMN = 16 };

bool fl_conv_suits_thin(const fl_conv_problem *problem, const fl_conv_operands *operands) {
    const bool is_stack = problem->form == FL_CONV_MATRICES;
    const size_t least_depth = is_stack && problem->filter.output_stride == 1 ? 1 : LEAST_COLUMN;
    return operands->input->type == kTfLiteFloat32 && operands->filter->type == kTfLiteFloat32 &&
           (!operands->bias || operands->bias->type == kTfLiteFloat32) &&
           operands->filter->constancy == FL_VARYING &&
           (is_stack ? problem->stack.rows : problem->batch) <= FL_THIN_MOST_ROWS &&
           problem->input_channels >= least_depth && problem->input_channels <= FL_THIN_MOST_DEPTH;
}

static void plan(fl_conv *conv, const fl_env *env, const fl_conv_operands *operands) {
    (void)operands;
    fl_thin_init(&conv->thin, env->isa);
    conv->kernel_name = "gemm_thin";
    conv->packed_bytes = 0;
    conv->shared_scratch = 0;
    conv->thread_scratch = 0;
}

typedef struct thin_job {
    const fl_conv *conv;
    const fl_conv_operands *operands;
    size_t items_per_product;
} thin_job;

static void finish(const fl_thin_product *product, const float *bias, fl_clamp clamp) {
    for (size_t row = 0; row < product->row_count; row++) {
        float *output = product->output + row * product->output_stride;
        for (size_t i = 0; i < product->column_count; i++) {
            output[i] = fl_clamp_f32(output[i] + (bias ? bias[i] : 0), clamp);
        }
    }
}

static void multiply(const thin_job *job, size_t index, size_t column, size_t count) {
    const fl_conv_operands *operands = job->operands;
    const fl_conv_problem *problem = &job->conv->problem;
    const fl_filter_layout *layout = &problem->filter;
    const fl_matrix_pair pair = fl_stack_pair(&problem->stack, index);
    const size_t rows = problem->stack.rows;
    const size_t width = problem->output_channels;
    const fl_thin_product product = {
        .left = (const float *)operands->input->data + pair.left * rows * problem->input_channels,
        .row_count = rows,
        .depth = problem->input_channels,
        .right = (const float *)operands->filter->data + pair.right * layout->tap_stride +
                 column * layout->output_stride,
        .column_count = fl_min_size(count, width - column),
        .depth_stride = layout->input_stride,
        .column_stride = layout->output_stride,
        .output = (float *)operands->output->data + index * rows * width + column,
        .output_stride = width,
    };
    job->conv->thin.multiply(&product);
    if (operands->bias || fl_has_bounds(problem->clamp)) {
        finish(&product, operands->bias ? (const float *)operands->bias->data + column : NULL,
               problem->clamp);
    }
}

static void compute_items(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const thin_job *job = context;
    for (size_t item = begin; item < end;) {
        const size_t place = item % job->items_per_product;
        const size_t count = fl_min_size(end - item, job->items_per_product - place);
        multiply(job, item / job->items_per_product, place * ITEM_COLUMNS, count * ITEM_COLUMNS);
        item += count;
    }
}

static void run(const fl_conv *conv, fl_env *env, const fl_conv_operands *operands,
                const fl_conv_input *input, char *scratch) {
    (void)input;
    (void)scratch;
    const fl_conv_problem *problem = &conv->problem;
    thin_job job = {conv, operands, fl_divide_up(problem->output_channels, ITEM_COLUMNS)};
    const size_t work = problem->stack.rows * problem->input_channels * ITEM_COLUMNS;
    fl_parallel(env, problem->stack.count * job.items_per_product,
                fl_grain(work / MULTIPLY_ADDS_PER_CYCLE), compute_items, &job);
}

const fl_conv_driver fl_thin_driver = {plan, NULL, run};
