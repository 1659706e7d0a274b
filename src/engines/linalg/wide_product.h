// Products of matrices in the types that the GEMM lacks. Integers wrap.

#ifndef FL_ENGINES_LINALG_WIDE_PRODUCT_H
#define FL_ENGINES_LINALG_WIDE_PRODUCT_H

#include "engines/conv/conv.h"
#include "kernels/wide_gemm/wide_gemm.h"

// The type in which to multiply numbers of `type`.
TfLiteType fl_wide_product_type(TfLiteType type);

// For a type that the function above returns.
fl_wide_element fl_wide_element_of(TfLiteType type);

// One product, on this thread. It gives up once the interpreter is cancelled.
void fl_add_product(const fl_env *env, const fl_wide_gemm *gemm);

// A stack of them. The problem is of the form FL_CONV_MATRICES.
void fl_multiply_wide(fl_env *env, const fl_conv_problem *problem,
                      const fl_conv_operands *operands);

#endif
