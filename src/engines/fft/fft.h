// Fourier transforms over the last axes of a tensor.

#ifndef FL_ENGINES_FFT_FFT_H
#define FL_ENGINES_FFT_FFT_H

#include "engines/fft/lines.h"
#include "values/tensor.h"

enum { FL_FFT_MOST_RANK = 3, FL_FFT_AXES = 1 + FL_FFT_MOST_RANK };

// A tensor with its batch as one axis, and then the axes of a transform of the highest rank.
typedef struct fl_fft_layout {
    size_t dims[FL_FFT_AXES];
    size_t strides[FL_FFT_AXES];  // In real numbers.
} fl_fft_layout;

// Transforms all the lines along one axis.
typedef struct fl_fft_sweep {
    int axis;
    fl_fft_layout from;
    fl_fft_layout to;
    size_t counts[FL_FFT_AXES];  // Of lines, along the other axes.
    size_t lines;
} fl_fft_sweep;

// Zeroed before the first plan.
typedef struct fl_fft {
    fl_line_fft axes[FL_FFT_AXES];
    fl_fft_sweep sweeps[FL_FFT_MOST_RANK];
    int sweep_count;
    bool pads;
    size_t staging_bytes;  // For spectra that would not fit in a real output.
} fl_fft;

// The shape of `output`, which is not empty, gives the lengths of the last `rank` axes, except that
// `last_length` is that of the very last. The input is cropped to fit, or else padded with zeros,
// which only a transform from real numbers may need.
fl_status fl_fft_plan(fl_env *env, fl_fft *fft, fl_fft_kind kind, int rank, size_t last_length,
                      const fl_tensor *input, const fl_tensor *output);
void fl_fft_run(fl_env *env, const fl_fft *fft, const fl_tensor *input, const fl_tensor *output);
void fl_fft_release(fl_env *env, fl_fft *fft);

#endif
