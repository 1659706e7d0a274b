// The choice among the variants. The plain C twin of these kernels is the direct convolution,
// which also serves where an instruction set has none of them.

#include "kernels/winograd/winograd.h"

void fl_winograd_init(fl_winograd_kernels *kernels, fl_isa isa) {
    *kernels = (fl_winograd_kernels){0};
    if (isa & FL_ISA_V128) {
        fl_winograd_init_v128(kernels);
    }
#if defined(__x86_64__)
    if (isa & FL_ISA_AVX2) {
        fl_winograd_init_avx2(kernels);
        fl_winograd_init_q8_avx2(kernels);
    }
#endif
}
