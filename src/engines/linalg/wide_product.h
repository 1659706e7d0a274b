// Products of stacks of matrices in the wide types, which the GEMM lacks. Integers wrap.

#ifndef FL_ENGINES_LINALG_WIDE_PRODUCT_H
#define FL_ENGINES_LINALG_WIDE_PRODUCT_H

#include "engines/conv/conv.h"

// The problem is of the form FL_CONV_MATRICES, and neither factor is transposed.
void fl_multiply_wide(fl_env *env, const fl_conv_problem *problem,
                      const fl_conv_operands *operands);

#endif
