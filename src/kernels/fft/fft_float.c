typedef float real;
typedef float reals;
enum { LANES = 1 };

#include "kernels/fft/steps.h"

void fl_fft_init_float(fl_fft_kernels *kernels, fl_isa isa) {
    *kernels = (fl_fft_kernels){LANES, run_pass, gather, scatter, multiply, untangle};
    FL_INIT_VECTORS(fl_fft_init_float, isa, kernels);
}
