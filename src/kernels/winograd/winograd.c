// The choice among the variants. The plain C twin of these kernels is the direct convolution,
// which also serves where an instruction set has none of them.

#include "kernels/winograd/winograd.h"

void fl_winograd_init(fl_winograd_kernels *kernels, fl_isa isa) {
    *kernels = (fl_winograd_kernels){0};
    FL_INIT_VECTORS(fl_winograd_init, isa, kernels);
    if (FL_USES(isa, FL_ISA_AVX2)) {
        fl_winograd_init_q8_avx2(kernels);
    }
}
