// Fourier transforms, and the features that speech models make with them; and sound files.

#ifndef FL_OPS_SIGNAL_SIGNAL_H
#define FL_OPS_SIGNAL_SIGNAL_H

#include "graph/op.h"

typedef struct fl_fourier_params {
    bool pads;  // An input that is shorter than the transform.
} fl_fourier_params;

typedef struct fl_spectrogram_params {
    int32_t window_size;
    int32_t stride;
    bool is_squared;
} fl_spectrogram_params;

typedef struct fl_mfcc_params {
    float lowest_frequency;
    float highest_frequency;
    int32_t bands;
    int32_t coefficients;
    bool rate_may_have_axes;
} fl_mfcc_params;

typedef struct fl_wav_params {
    int32_t channels;  // These two are -1 for as many as the file has.
    int32_t samples;
} fl_wav_params;

// The function of these four is the number of axes that they transform.
extern const fl_op fl_op_fft;
extern const fl_op fl_op_inverse_fft;
extern const fl_op fl_op_fft_from_real;
extern const fl_op fl_op_fft_to_real;

extern const fl_op fl_op_spectrogram;
extern const fl_op fl_op_mfcc;
extern const fl_op fl_op_decode_wav;
extern const fl_op fl_op_encode_wav;

#endif
