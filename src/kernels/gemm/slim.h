// Float GEMM kernels for numbers of columns that would leave many lanes of the usual tiles idle.
// Here a column has `depth_group` lanes, which take different steps along the depth and are added
// up at the end.
//
// Their segments may have any length, and are not read past it. They do not add to the output, and
// take no gaps.

#ifndef FL_KERNELS_GEMM_SLIM_H
#define FL_KERNELS_GEMM_SLIM_H

#include "kernels/gemm/gemm.h"

typedef struct fl_slim_kernels {
    const fl_gemm_kernel *const *variants;
    size_t count;
    size_t lanes;
} fl_slim_kernels;

void fl_slim_init(fl_slim_kernels *kernels, fl_isa isa);
FL_DECLARE_VECTORS(fl_slim_init, fl_slim_kernels *kernels);

// NULL if the usual kernel is as good.
const fl_gemm_kernel *fl_slim_choose(fl_isa isa, const fl_gemm_weights *weights, size_t columns);

#endif
