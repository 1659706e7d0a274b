// Fourier transforms in one dimension, of a few lines at a time. Any length takes n log n steps:
// one with a large prime factor becomes a convolution of a better length, as Bluestein showed.

#ifndef FL_ENGINES_FFT_LINES_H
#define FL_ENGINES_FFT_LINES_H

#include "base/env.h"
#include "kernels/fft/fft.h"
#include "values/type.h"

// The spectrum of a real line of length n is its first n / 2 + 1 elements. An inverse divides by n.
typedef enum fl_fft_kind {
    FL_FFT_FORWARD,
    FL_FFT_INVERSE,
    FL_FFT_FROM_REAL,
    FL_FFT_TO_REAL,
} fl_fft_kind;

// Zeroed before the first plan. Its kind and its type never change.
typedef struct fl_line_fft {
    fl_fft_kind kind;
    TfLiteType type;  // Of a real number: float32 or float64.

    // The rest is the plan.
    size_t length;
    size_t group;       // How many lines go at once.
    size_t work_bytes;  // For one group; a multiple of a cache line.
    size_t points;      // Of the complex transform, which takes a real line in pairs if it can.
    size_t padded;      // The length of the convolution if there is one, and otherwise `points`.
    fl_fft_kernels scalar;
    fl_fft_kernels vector;
    void *tables;
    fl_planes roots;
    fl_planes untangling;
    fl_planes chirp;
    fl_planes chirp_spectrum;
} fl_line_fft;

// The steps count real numbers, and a real line has a step of 1.
typedef struct fl_line_group {
    void *from[FL_FFT_MOST_LANES];
    void *to[FL_FFT_MOST_LANES];  // A line may recur, or be its own source.
    size_t from_step;
    size_t to_step;
    size_t available;  // The elements that a source has. It is cropped, or padded with zeros.
} fl_line_group;

// For `lines` lines in all, whose length is not 0. It keeps its tables while the length stays.
fl_status fl_line_fft_plan(fl_env *env, fl_line_fft *fft, size_t length, size_t lines);
void fl_line_fft_run(const fl_line_fft *fft, const fl_line_group *lines, void *memory);
void fl_line_fft_release(fl_env *env, fl_line_fft *fft);

// The grain for items that are each one group.
static inline size_t fl_line_fft_grain(const fl_line_fft *fft) {
    enum { CYCLES_PER_POINT = 30 };
    return fl_grain(fft->padded * CYCLES_PER_POINT);
}

#endif
