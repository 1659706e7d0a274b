#include "engines/elementwise/formula.h"

#include <stdalign.h>

enum {
    BLOCK = 512,
    DISTANT_FLOATS = 1 << 17,
    TERM_CYCLES = BLOCK / FL_TILE_COLUMNS * FL_COST_LIGHT
};

void fl_formula_prepare(const fl_env *env, fl_formula_plan *plan, const fl_formula *formula,
                        fl_tensor *const *inputs, int input_count) {
    fl_elementwise_kernels kernels;
    fl_elementwise_init(&kernels, env->isa);
    const size_t count = formula->rows * formula->columns;
    const bool has_short_rows = formula->columns <= BLOCK;
    *plan = (fl_formula_plan){
        .formula = formula,
        .unary = kernels.unary_f32,
        .binary = kernels.binary_f32,
        .block_length =
            has_short_rows ? fl_min_size(BLOCK - BLOCK % formula->columns, count) : BLOCK,
        .span = has_short_rows ? count : formula->columns,
        .grain = fl_grain((size_t)formula->term_count * TERM_CYCLES),
        .input_count = input_count,
    };
    plan->blocks_per_span = fl_divide_up(plan->span, plan->block_length);
    plan->blocks = count / plan->span * plan->blocks_per_span;
    for (int i = 0; i < input_count; i++) {
        plan->counts[i] = fl_tensor_count(inputs[i]);
    }
}

typedef struct formula_job {
    const fl_formula_plan *plan;
    fl_tensor *const *inputs;
    float *output;
} formula_job;

typedef struct workspace {
    // Results, and before them the copies of short rows that fill a block.
    alignas(FL_CACHE_LINE) float blocks[FL_FORMULA_INPUTS + FL_FORMULA_TERMS - 1][BLOCK];
    const float *operands[FL_FORMULA_INPUTS + FL_FORMULA_TERMS];
} workspace;

static void compute_block(const fl_formula_plan *plan, workspace *space, float *output,
                          size_t length) {
    const fl_formula *formula = plan->formula;
    fl_tile tile;
    tile.rows = 1;
    tile.columns = length;
    for (int index = 0; index < formula->term_count; index++) {
        const fl_formula_term *term = &formula->terms[index];
        const int result = FL_FORMULA_INPUTS + index;
        tile.output = index + 1 < formula->term_count ? space->blocks[result] : output;
        space->operands[result] = tile.output;
        if (!term->is_binary) {
            plan->unary(tile.output, space->operands[term->operands[0]], length, &term->unary);
            continue;
        }
        for (int i = 0; i < 2; i++) {
            const int operand = term->operands[i];
            const bool repeats = operand < FL_FORMULA_INPUTS && plan->counts[operand] == 1;
            tile.inputs[i] = (fl_tile_input){space->operands[operand], repeats ? 0 : sizeof(float)};
        }
        plan->binary(&tile, &term->binary);
    }
}

// Returns the block's worth of an input that is the same for each, or NULL.
static const float *fixed_operand(const fl_formula_plan *plan, size_t count, const float *data,
                                  float *copies) {
    if (count == 1 || count >= plan->span) {
        return count == 1 ? data : NULL;
    }
    for (size_t first = 0; first < plan->block_length; first += count) {
        memcpy(copies + first, data, count * sizeof(float));
    }
    return copies;
}

// Each term reads its own inputs, so without this only one would be on its way at a time.
static void fetch_ahead(const float *block, size_t remaining) {
    const size_t end = fl_min_size((size_t)2 * BLOCK, remaining);
    for (size_t i = BLOCK; i < end; i += FL_CACHE_LINE / sizeof(float)) {
        __builtin_prefetch(block + i, 0, 2);
    }
}

static void compute_blocks(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const formula_job *job = context;
    const fl_formula_plan *plan = job->plan;
    workspace space;
    const float *fixed[FL_FORMULA_INPUTS];
    for (int i = 0; i < plan->input_count; i++) {
        fixed[i] = fixed_operand(plan, plan->counts[i], job->inputs[i]->data, space.blocks[i]);
    }
    for (size_t block = begin; block < end; block++) {
        const size_t column = block % plan->blocks_per_span * plan->block_length;
        const size_t first = block / plan->blocks_per_span * plan->span + column;
        for (int i = 0; i < plan->input_count; i++) {
            const size_t at = plan->counts[i] > plan->span ? first : column;
            space.operands[i] = fixed[i] ? fixed[i] : (const float *)job->inputs[i]->data + at;
            if (plan->counts[i] >= DISTANT_FLOATS && !fixed[i]) {
                fetch_ahead(space.operands[i], plan->counts[i] - at);
            }
        }
        compute_block(plan, &space, job->output + first,
                      fl_min_size(plan->block_length, plan->span - column));
    }
}

void fl_formula_run(fl_env *env, const fl_formula_plan *plan, fl_tensor *const *inputs,
                    float *output) {
    formula_job job = {plan, inputs, output};
    fl_env_note_work(env, "formula", 0);
    if (plan->blocks > 1) {
        fl_parallel(env, plan->blocks, plan->grain, compute_blocks, &job);
    } else {
        compute_blocks(&job, 0, 1, 0);
    }
}
