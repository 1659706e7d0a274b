// Several element-wise functions of float32 tensors, computed a block at a time. What passes
// between them stays in the first-level cache. Each rounds as it would on its own.

#ifndef FL_ENGINES_ELEMENTWISE_FORMULA_H
#define FL_ENGINES_ELEMENTWISE_FORMULA_H

#include "engines/elementwise/elementwise.h"

enum { FL_FORMULA_TERMS = 12, FL_FORMULA_INPUTS = FL_FORMULA_TERMS + 1 };

// An operand is an input or, from FL_FORMULA_INPUTS on, the result of an earlier term. The function
// has a float kernel, and some operand has all the elements.
typedef struct fl_formula_term {
    bool is_binary;
    uint8_t operands[2];
    union {
        fl_unary unary;
        fl_binary binary;
    };
} fl_formula_term;

// The last term gives the result. An input has all its elements, a single one, or one row.
typedef struct fl_formula {
    size_t rows;
    size_t columns;
    int term_count;
    fl_formula_term terms[FL_FORMULA_TERMS];
} fl_formula;

typedef struct fl_formula_plan {
    const fl_formula *formula;
    fl_map_kernel *unary;
    fl_tile_kernel *binary;
    size_t block_length;
    size_t span;  // No block crosses a multiple of this: a long row, or else the whole.
    size_t blocks_per_span;
    size_t blocks;
    size_t grain;
    int input_count;
    size_t counts[FL_FORMULA_INPUTS];
} fl_formula_plan;

// `formula` must stay where it is.
void fl_formula_prepare(const fl_env *env, fl_formula_plan *plan, const fl_formula *formula,
                        fl_tensor *const *inputs, int input_count);

// The output may be the memory of an input that has all the elements.
void fl_formula_run(fl_env *env, const fl_formula_plan *plan, fl_tensor *const *inputs,
                    float *output);

#endif
