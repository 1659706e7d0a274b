// The steps of a fast Fourier transform, in float32 and float64.
//
// They work on a plane of real parts and a plane of imaginary ones. Several lines are transformed
// at once, with element k of each side by side in row k of the planes, so a vector holds one
// element of several lines and no step shuffles. Every variant gives the same bits.

#ifndef FL_KERNELS_FFT_FFT_H
#define FL_KERNELS_FFT_FFT_H

#include "kernels/dispatch.h"

enum { FL_FFT_MOST_LANES = 16, FL_FFT_MOST_RADIX = 13 };

typedef struct fl_planes {
    void *re;
    void *im;
} fl_planes;

// A pass of Stockham's algorithm, which leaves nothing to reorder. It does `count` butterflies,
// each on `radix` runs of `width` adjacent values.
typedef struct fl_fft_pass {
    fl_planes to;
    fl_planes from;
    fl_planes roots;  // Of unity, clockwise. There are radix * count * root_step.
    size_t radix;     // 2, 4, or odd.
    size_t count;
    size_t root_step;
    size_t width;  // A multiple of the lanes.
} fl_fft_pass;

// Between the planes and a line for each lane. In a line, the real part of element k is number
// k * step, and the imaginary part follows it.
typedef struct fl_fft_transfer {
    fl_planes planes;
    void *const *lines;
    size_t step;
    size_t re_count;
    size_t im_count;  // No more than that.
    double scale;     // Of what is scattered.
} fl_fft_transfer;

// Except in a pass, a row has `lanes` values.
typedef struct fl_fft_kernels {
    size_t lanes;
    void (*pass)(const fl_fft_pass *pass);
    void (*gather)(const fl_fft_transfer *transfer);
    void (*scatter)(const fl_fft_transfer *transfer);
    // Multiplies each row by its factor.
    void (*multiply)(fl_planes rows, fl_planes factors, size_t count);
    // Between the spectrum of a real line and that of its `half` pairs, taken as complex numbers.
    // It mixes row k with row half - k, by factor k. The factors say which way it goes.
    void (*untangle)(fl_planes rows, fl_planes factors, size_t half);
} fl_fft_kernels;

void fl_fft_init_float(fl_fft_kernels *kernels, fl_isa isa);
FL_DECLARE_VECTORS(fl_fft_init_float, fl_fft_kernels *kernels);

void fl_fft_init_double(fl_fft_kernels *kernels, fl_isa isa);
FL_DECLARE_VECTORS(fl_fft_init_double, fl_fft_kernels *kernels);

#endif
