#include "kernels/vector.h"

typedef double real;
typedef double reals __attribute__((vector_size(sizeof(fl_floats))));
enum { LANES = FL_LANES / 2 };

#include "kernels/fft/steps.h"

void FL_VECTOR_NAME(fl_fft_init_double)(fl_fft_kernels *kernels) {
    *kernels = (fl_fft_kernels){LANES, run_pass, gather, scatter, multiply, untangle};
}
