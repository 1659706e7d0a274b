typedef double real;
typedef double reals;
enum { LANES = 1 };

#include "kernels/fft/steps.h"

void fl_fft_init_double(fl_fft_kernels *kernels, fl_isa isa) {
    *kernels = (fl_fft_kernels){LANES, run_pass, gather, scatter, multiply, untangle};
    FL_INIT_VECTORS(fl_fft_init_double, isa, kernels);
}
