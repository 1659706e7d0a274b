// The driver for stacks of matrices. A task multiplies a block of rows by some panels.

#include "engines/conv/drivers.h"
#include "engines/convert.h"

enum { BLOCK_ROWS = 96, STAGED_PER_CYCLE = 8 };

fl_stack fl_stack_broadcast(const fl_shape *left, const fl_shape *right, size_t rows) {
    fl_stack stack = {.rank = (int)fl_max_int(left->rank, right->rank), .count = 1, .rows = rows};
    fl_matrix_pair spans = {1, 1};
    for (int back = 1; back <= stack.rank; back++) {
        const fl_matrix_pair dims = {
            back <= left->rank ? (size_t)left->dims[left->rank - back] : 1,
            back <= right->rank ? (size_t)right->dims[right->rank - back] : 1,
        };
        const int axis = stack.rank - back;
        stack.dims[axis] = dims.left == 1 ? dims.right : dims.left;
        stack.strides[axis] =
            (fl_matrix_pair){dims.left > 1 ? spans.left : 0, dims.right > 1 ? spans.right : 0};
        stack.count *= stack.dims[axis];
        spans = (fl_matrix_pair){spans.left * dims.left, spans.right * dims.right};
    }
    stack.right_count = spans.right;
    return spans.right > 1 ? stack
                           : (fl_stack){.count = 1, .right_count = 1, .rows = stack.count * rows};
}

fl_matrix_pair fl_stack_pair(const fl_stack *stack, size_t product) {
    fl_matrix_pair pair = {0, 0};
    for (int axis = stack->rank - 1; axis >= 0; axis--) {
        const size_t position = product % stack->dims[axis];
        product /= stack->dims[axis];
        pair.left += position * stack->strides[axis].left;
        pair.right += position * stack->strides[axis].right;
    }
    return pair;
}

// A float32 sum strays as it grows, so a long one is taken in spans that are added in float64.
enum { SPAN = 512 };

static bool sums_in_spans(const fl_conv *conv) {
    return conv->arithmetic == FL_ARITHMETIC_F32 && conv->problem.input_channels > (size_t)2 * SPAN;
}

// For one panel, without a bias or a clamp. The scratch holds the totals, and then the sums.
static void multiply_in_spans(const fl_gemm_kernel *kernel, const fl_gemm *whole) {
    const size_t columns = whole->column_count;
    const size_t count = whole->row_count * columns;
    double *totals = memset(whole->scratch, 0, count * sizeof(double));
    float *sums = (float *)(totals + count);
    fl_gemm span = *whole;
    span.output = sums;
    span.output_stride = columns;
    for (size_t first = 0; first < whole->segment_length; first += SPAN) {
        span.segment_offsets = &first;
        span.segment_length = fl_min_size(SPAN, whole->segment_length - first);
        span.panels = (const float *)whole->panels + first * kernel->columns;
        kernel->run(&span);
        for (size_t i = 0; i < count; i++) {
            totals[i] += sums[i];
        }
    }
    for (size_t row = 0; row < whole->row_count; row++) {
        fl_narrow(kTfLiteFloat32, (float *)whole->output + row * whole->output_stride,
                  totals + row * columns, columns);
    }
}

static void plan(fl_conv *conv, const fl_env *env, const fl_conv_operands *operands) {
    fl_panels_plan(conv, env, operands, fl_panels_tap_layout(conv),
                   conv->problem.stack.right_count);
    // An 8-bit input is staged whole, with room for a kernel to read to the end of a group.
    const bool is_staged =
        fl_type_size(operands->input->type) == 1 || operands->input->type == kTfLiteInt16;
    conv->shared_scratch =
        is_staged
            ? fl_scratch_size(fl_tensor_count(operands->input) + conv->panels.kernel.depth_group,
                              fl_conv_left_size(conv))
            : 0;
    conv->thread_scratch = sums_in_spans(conv)
                               ? fl_scratch_size(BLOCK_ROWS * conv->panels.kernel.columns,
                                                 sizeof(double) + sizeof(float))
                               : fl_panels_scratch(conv, 1);
}

static void pack(const fl_conv *conv, fl_env *env, const fl_conv_operands *operands,
                 const fl_conv_weights *weights) {
    (void)operands;
    fl_panels_pack(conv, env, weights, conv->problem.stack.right_count);
}

typedef struct matrices_job {
    const fl_conv *conv;
    const fl_conv_operands *operands;
    const fl_conv_input *input;
    const char *left;  // The input as the GEMM reads it.
    char *scratch;
} matrices_job;

static void stage_elements(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const matrices_job *job = context;
    fl_conv_stage(job->conv, job->input, job->scratch + begin * fl_conv_left_size(job->conv), begin,
                  end - begin);
}

static void multiply(const matrices_job *job, size_t block, size_t panel, size_t count,
                     int thread) {
    const fl_conv *conv = job->conv;
    const fl_stack *stack = &conv->problem.stack;
    const fl_tensor *output = job->operands->output;
    const size_t blocks = fl_divide_up(stack->rows, BLOCK_ROWS);
    const size_t product = block / blocks;
    const size_t top = block % blocks * BLOCK_ROWS;
    const fl_matrix_pair pair = fl_stack_pair(stack, product);
    fl_gemm gemm = fl_panels_gemm(conv, panel, count, pair.right * conv->panels.count + panel);

    const void *rows[BLOCK_ROWS];
    const size_t first = pair.left * stack->rows + top;
    const size_t row_bytes = conv->problem.input_channels * fl_conv_left_size(conv);
    gemm.row_count = fl_min_size(BLOCK_ROWS, stack->rows - top);
    for (size_t row = 0; row < gemm.row_count; row++) {
        rows[row] = job->left + (first + row) * row_bytes;
    }
    const size_t offset = 0;
    const size_t start =
        (product * stack->rows + top) * gemm.output_stride + panel * conv->panels.kernel.columns;
    gemm.rows = rows;
    gemm.segment_offsets = &offset;
    gemm.row_scales = job->input->scales ? job->input->scales + first : NULL;
    gemm.row_zero_points = job->input->zero_points ? job->input->zero_points + first : NULL;
    gemm.output = (char *)output->data + start * fl_type_size(output->type);
    gemm.keeps_sums = output->type == kTfLiteInt32;
    gemm.scratch = job->scratch + conv->shared_scratch + (size_t)thread * conv->thread_scratch;
    if (sums_in_spans(conv)) {
        multiply_in_spans(&conv->panels.kernel, &gemm);
    } else {
        conv->panels.kernel.run(&gemm);
    }
}

// An item is one panel of one block.
static void compute_items(void *context, size_t begin, size_t end, int thread) {
    const matrices_job *job = context;
    const size_t panels = job->conv->panels.count;
    for (size_t item = begin; item < end;) {
        const size_t count =
            sums_in_spans(job->conv) ? 1 : fl_min_size(end - item, panels - item % panels);
        multiply(job, item / panels, item % panels, count, thread);
        item += count;
    }
}

static void run(const fl_conv *conv, fl_env *env, const fl_conv_operands *operands,
                const fl_conv_input *input, char *scratch) {
    const fl_stack *stack = &conv->problem.stack;
    matrices_job job = {conv, operands, input, input->data, scratch};
    if (conv->shared_scratch > 0) {
        const size_t count = fl_tensor_count(operands->input);
        fl_parallel(env, count, fl_grain(1) * STAGED_PER_CYCLE, stage_elements, &job);
        const size_t size = fl_conv_left_size(conv);
        memset(scratch + count * size, 0, conv->panels.kernel.depth_group * size);
        job.left = scratch;
    }
    const size_t blocks = stack->count * fl_divide_up(stack->rows, BLOCK_ROWS);
    const size_t work = fl_min_size(stack->rows, BLOCK_ROWS) * conv->problem.input_channels *
                        conv->panels.kernel.columns;
    fl_parallel(env, blocks * conv->panels.count, fl_grain(fl_conv_gemm_cycles(conv, work)),
                compute_items, &job);
}

const fl_conv_driver fl_matrices_driver = {plan, pack, run};
