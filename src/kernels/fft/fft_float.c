typedef float real;
typedef float reals;
enum { LANES = 1 };

#include "kernels/fft/steps.h"

void fl_fft_init_float(fl_fft_kernels *kernels, fl_isa isa) {
    *kernels = (fl_fft_kernels){LANES, run_pass, gather, scatter, multiply, untangle};
    if (isa & FL_ISA_V128) {
        fl_fft_init_float_v128(kernels);
    }
#if defined(__x86_64__)
    if (isa & FL_ISA_AVX2) {
        fl_fft_init_float_avx2(kernels);
    }
#endif
}
