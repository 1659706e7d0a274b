#include "engines/elementwise/formula.h"

#include <stdalign.h>

enum { BLOCK = 512, TERM_CYCLES = BLOCK / FL_TILE_COLUMNS * FL_COST_LIGHT };

void fl_formula_prepare(const fl_env *env, fl_formula_plan *plan, const fl_formula *formula,
                        fl_tensor *const *inputs, int input_count) {
    fl_elementwise_kernels kernels;
    fl_elementwise_init(&kernels, env->isa);
    *plan = (fl_formula_plan){
        .formula = formula,
        .unary = kernels.unary_f32,
        .binary = kernels.binary_f32,
        .block_rows = fl_max_size(BLOCK / formula->columns, 1),
        .blocks_across = fl_divide_up(formula->columns, BLOCK),
        .grain = fl_grain((size_t)formula->term_count * TERM_CYCLES),
    };
    plan->blocks = fl_divide_up(formula->rows, plan->block_rows) * plan->blocks_across;
    const size_t count = formula->rows * formula->columns;
    for (int i = 0; i < (int)FL_COUNT(plan->operands); i++) {
        const size_t own = i < input_count ? fl_tensor_count(inputs[i]) : count;
        plan->operands[i].step = own > 1 ? sizeof(float) : 0;
        plan->operands[i].row_stride = own == count ? formula->columns * sizeof(float) : 0;
    }
}

typedef struct formula_job {
    const fl_formula_plan *plan;
    fl_tensor *const *inputs;
    float *output;
} formula_job;

// A block is whole rows, or a part of one.
static void compute_block(const formula_job *job, size_t row, size_t column) {
    const fl_formula_plan *plan = job->plan;
    const fl_formula *formula = plan->formula;
    alignas(FL_CACHE_LINE) float results[FL_FORMULA_TERMS - 1][BLOCK];
    fl_tile tile;
    tile.rows = fl_min_size(plan->block_rows, formula->rows - row);
    tile.columns = fl_min_size(BLOCK, formula->columns - column);
    for (int index = 0; index < formula->term_count; index++) {
        const fl_formula_term *term = &formula->terms[index];
        for (int i = 0; i <= term->is_binary; i++) {
            const int operand = term->operands[i];
            fl_tile_input *input = &tile.inputs[i];
            *input = plan->operands[operand];
            if (operand < FL_FORMULA_INPUTS) {
                input->data = job->inputs[operand]->data;
                input->data = fl_tile_at(input, row, column);
            } else {
                input->data = results[operand - FL_FORMULA_INPUTS];
            }
        }
        tile.output = index + 1 < formula->term_count
                          ? results[index]
                          : job->output + row * formula->columns + column;
        if (term->is_binary) {
            plan->binary(&tile, &term->binary);
        } else {
            plan->unary(tile.output, tile.inputs[0].data, tile.rows * tile.columns, &term->unary);
        }
    }
}

static void compute_blocks(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const formula_job *job = context;
    const fl_formula_plan *plan = job->plan;
    for (size_t block = begin; block < end; block++) {
        compute_block(job, block / plan->blocks_across * plan->block_rows,
                      block % plan->blocks_across * BLOCK);
    }
}

void fl_formula_run(fl_env *env, const fl_formula_plan *plan, fl_tensor *const *inputs,
                    float *output) {
    formula_job job = {plan, inputs, output};
    fl_env_note_work(env, "formula", 0);
    if (plan->blocks == 1) {
        compute_block(&job, 0, 0);
    } else {
        fl_parallel(env, plan->blocks, plan->grain, compute_blocks, &job);
    }
}
