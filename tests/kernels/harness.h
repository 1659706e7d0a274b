// Holds every variant of every kernel to its plain C reference. Each family has a file here with
// one function, which the harness calls for each instruction set that the machine runs.

#ifndef FL_TESTS_KERNELS_HARNESS_H
#define FL_TESTS_KERNELS_HARNESS_H

#include "base/common.h"
#include "base/cpu.h"
#include "kernels/arithmetic.h"

void check_channels(fl_isa isa);
void check_compact(fl_isa isa);
void check_depthwise(fl_isa isa);
void check_dot(fl_isa isa);
void check_elementwise(fl_isa isa);
void check_fft(fl_isa isa);
void check_gemm(fl_isa isa);
void check_normalize(fl_isa isa);
void check_optimizer(fl_isa isa);
void check_pooling(fl_isa isa);
void check_recurrent(fl_isa isa);
void check_reduce(fl_isa isa);
void check_resize(fl_isa isa);
void check_sifted(fl_isa isa);
void check_thin(fl_isa isa);
void check_wide_gemm(fl_isa isa);
void check_winograd(fl_isa isa);

// Starts a trial: frees the buffers of the last one, and names this one in any failure.
void begin_trial(const char *format, ...) FL_PRINTF(1, 2);

// Seeded. Both bounds are included.
int32_t random_int(int32_t low, int32_t high);
size_t random_size(size_t low, size_t high);
float random_float(float low, float high);

// A buffer of one repeated byte that, by turns, ends or begins at a page that may not be touched.
void *guarded(size_t bytes);

// Guarded too. The bytes are often all extreme. With `special`, a few of the floats are NaN,
// infinite, huge or zero.
void *random_bytes(size_t bytes);
float *random_floats(size_t count, float low, float high, bool special);

// Of the size of real sums, but now and then with any bits at all.
void *random_bias(fl_arithmetic arithmetic, size_t count);
fl_epilogue random_epilogue(void);

void expect_same_bytes(const void *got, const void *want, size_t bytes);

// Within `absolute + relative * |want|`. NaN must meet NaN, and an infinity the same infinity.
void expect_close(const float *got, const float *want, size_t count, float absolute,
                  float relative);

#endif
