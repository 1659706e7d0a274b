#include "engines/linalg/wide_product.h"

#include "base/cancellation.h"
#include "engines/convert.h"

enum { BLOCK_ROWS = 96, BLOCK_COLUMNS = 256, CYCLES_PER_BLOCK = 100, MULTIPLY_ADDS_PER_CYCLE = 4 };

TfLiteType fl_wide_product_type(TfLiteType type) {
    const bool is_narrow =
        fl_type_in(type, FL_TYPES_INTEGER) && fl_type_size(type) <= sizeof(int32_t);
    return is_narrow ? kTfLiteInt32 : fl_wide_type(type);
}

fl_wide_element fl_wide_element_of(TfLiteType type) {
    if (fl_type_in(type, FL_TYPES_INTEGER)) {
        return type == kTfLiteInt32 ? FL_WIDE_INT32 : FL_WIDE_INT64;
    }
    return type == kTfLiteFloat64 ? FL_WIDE_FLOAT64 : FL_WIDE_COMPLEX128;
}

static void skip_rows(fl_wide_gemm *gemm, size_t rows) {
    static const uint8_t sizes[] = {
        [FL_WIDE_FLOAT64] = sizeof(double),
        [FL_WIDE_COMPLEX128] = 2 * sizeof(double),
        [FL_WIDE_INT32] = sizeof(int32_t),
        [FL_WIDE_INT64] = sizeof(int64_t),
    };
    gemm->rows -= rows;
    gemm->sums.data = (char *)gemm->sums.data + rows * gemm->sums.row_step * sizes[gemm->element];
    gemm->left.data = (char *)gemm->left.data + rows * gemm->left.row_step * sizes[gemm->element];
}

// Large products go in bands, none so low that the kernel would sum it in another order.
static void multiply_in_bands(const fl_env *env, fl_wide_gemm_kernel *multiply, fl_wide_gemm rest) {
    for (; rest.rows >= 2 * (size_t)BLOCK_ROWS; skip_rows(&rest, BLOCK_ROWS)) {
        if (fl_should_stop(env)) {
            return;
        }
        fl_wide_gemm band = rest;
        band.rows = BLOCK_ROWS;
        multiply(&band);
    }
    multiply(&rest);
}

void fl_add_product(const fl_env *env, const fl_wide_gemm *gemm) {
    enum { LONG_ROW = 1 << 15 };  // In multiply-adds.
    if (gemm->rows > 0 && gemm->depth > 0 && gemm->columns > 0) {
        fl_wide_gemm_kernels kernels;
        fl_wide_gemm_init(&kernels, env->isa);
        if (gemm->depth * gemm->columns < LONG_ROW) {
            kernels.multiply(gemm);
        } else {
            multiply_in_bands(env, kernels.multiply, *gemm);
        }
    }
}

typedef struct product_job {
    const fl_env *env;
    const fl_conv_problem *problem;
    const fl_conv_operands *operands;
    size_t blocks_down;
    size_t blocks_across;
} product_job;

static void *element_at(const fl_tensor *tensor, size_t index) {
    return (char *)tensor->data + index * fl_type_size(tensor->type);
}

static void multiply_block(const product_job *job, size_t product, size_t top, size_t left) {
    const fl_conv_operands *operands = job->operands;
    const fl_filter_layout *layout = &job->problem->filter;
    const size_t rows = job->problem->stack.rows;
    const size_t depth = job->problem->input_channels;
    const size_t columns = job->problem->output_channels;
    const fl_matrix_pair pair = fl_stack_pair(&job->problem->stack, product);
    const size_t right_start = pair.right * layout->tap_stride + left * layout->output_stride;
    const fl_wide_gemm gemm = {
        .element = fl_wide_element_of(operands->output->type),
        .rows = fl_min_size(BLOCK_ROWS, rows - top),
        .depth = depth,
        .columns = fl_min_size(BLOCK_COLUMNS, columns - left),
        .sums = {element_at(operands->output, (product * rows + top) * columns + left), columns, 1},
        .left = {element_at(operands->input, (pair.left * rows + top) * depth), depth, 1},
        .right = {element_at(operands->filter, right_start), layout->input_stride,
                  layout->output_stride},
    };
    fl_add_product(job->env, &gemm);
}

static void multiply_blocks(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const product_job *job = context;
    for (size_t block = begin; block < end && !fl_should_stop(job->env); block++) {
        const size_t band = block / job->blocks_across;
        multiply_block(job, band / job->blocks_down, band % job->blocks_down * BLOCK_ROWS,
                       block % job->blocks_across * BLOCK_COLUMNS);
    }
}

void fl_multiply_wide(fl_env *env, const fl_conv_problem *problem,
                      const fl_conv_operands *operands) {
    const fl_stack *stack = &problem->stack;
    product_job job = {env, problem, operands, fl_divide_up(stack->rows, BLOCK_ROWS),
                       fl_divide_up(problem->output_channels, BLOCK_COLUMNS)};
    const size_t work = fl_min_size(BLOCK_ROWS, stack->rows) * problem->input_channels *
                        fl_min_size(BLOCK_COLUMNS, problem->output_channels);
    memset(operands->output->data, 0, operands->output->bytes);
    fl_parallel(env, stack->count * job.blocks_down * job.blocks_across,
                fl_grain(CYCLES_PER_BLOCK + work / MULTIPLY_ADDS_PER_CYCLE), multiply_blocks, &job);
}
