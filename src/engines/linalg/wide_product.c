#include "engines/linalg/wide_product.h"

#include "engines/linalg/matrix.h"

typedef struct product_job {
    const fl_env *env;
    const fl_conv_problem *problem;
    const fl_conv_operands *operands;
} product_job;

// One row of the product, and where its factors start.
typedef struct product_row {
    void *sums;
    void *left;
    void *right;
    size_t depth;
    size_t columns;
} product_row;

static void multiply_integers(const product_row *row) {
    uint64_t *restrict sums = row->sums;
    const uint64_t *left = row->left;
    const uint64_t *right = row->right;
    for (size_t k = 0; k < row->depth; k++) {
        for (size_t column = 0; column < row->columns; column++) {
            sums[column] += left[k] * right[k * row->columns + column];
        }
    }
}

static void multiply_floats(const product_row *row, bool is_complex) {
    const fl_row sums = {row->sums, row->columns, is_complex};
    const fl_row left = {row->left, row->depth, is_complex};
    const fl_matrix right = {row->right, row->depth, row->columns, is_complex};
    if (row->columns == 1 && !is_complex) {
        fl_row_set(sums, 0, fl_row_dot(left, fl_matrix_as_row(&right)));
        return;
    }
    for (size_t k = 0; k < row->depth; k++) {
        fl_row_add(sums, fl_row_get(left, k), fl_matrix_row(&right, k, 0));
    }
}

static void multiply_rows(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const product_job *job = context;
    const fl_stack *stack = &job->problem->stack;
    const TfLiteType type = job->operands->output->type;
    const size_t size = fl_type_size(type);
    product_row row = {
        .depth = job->problem->input_channels,
        .columns = job->problem->output_channels,
    };
    for (size_t at = begin; at < end && !job->env->cancelled; at++) {
        const fl_matrix_pair pair = fl_stack_pair(stack, at / stack->rows);
        const size_t left_row = pair.left * stack->rows + at % stack->rows;
        row.sums = (char *)job->operands->output->data + at * row.columns * size;
        row.left = (char *)job->operands->input->data + left_row * row.depth * size;
        row.right =
            (char *)job->operands->filter->data + pair.right * row.depth * row.columns * size;
        memset(row.sums, 0, row.columns * size);
        if (fl_type_in(type, FL_TYPES_INTEGER)) {
            multiply_integers(&row);
        } else {
            multiply_floats(&row, type == kTfLiteComplex128);
        }
    }
}

void fl_multiply_wide(fl_env *env, const fl_conv_problem *problem,
                      const fl_conv_operands *operands) {
    enum { CYCLES_PER_ROW = 50 };
    const size_t cycles = CYCLES_PER_ROW + problem->input_channels * problem->output_channels;
    fl_parallel(env, problem->stack.count * problem->stack.rows, fl_grain(cycles), multiply_rows,
                &(product_job){env, problem, operands});
}
