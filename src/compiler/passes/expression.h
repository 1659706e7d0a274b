// Element-wise steps that together compute a function of one tensor. Their other operands are
// constant scalars, and nothing else needs their results, but for the last.

#ifndef FL_COMPILER_PASSES_EXPRESSION_H
#define FL_COMPILER_PASSES_EXPRESSION_H

#include "compiler/passes/edit.h"

enum { FL_EXPRESSION_STEPS = 12 };

typedef struct fl_expression {
    fl_call *calls[FL_EXPRESSION_STEPS];  // From the last to the first.
    int count;
    fl_tensor *source;
} fl_expression;

// Starts without any steps, so that `result` is the source.
static inline fl_expression fl_expression_of(fl_tensor *result) {
    return (fl_expression){.source = result};
}

// Takes in earlier steps, as few as lead to a single source again. False if there are none such.
bool fl_grow_expression(const fl_program *program, fl_expression *expression);

// The place in `calls` of the producer of `tensor`. `count` for the source, and -1 for a constant.
int fl_place_in_expression(const fl_expression *expression, const fl_tensor *tensor);

// Makes the last step compute the result from the source alone, and removes the others.
fl_status fl_replace_expression(fl_program *program, const fl_expression *expression,
                                const fl_op *op, int function);

#endif
