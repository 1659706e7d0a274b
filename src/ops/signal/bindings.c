#include <math.h>

#include "ops/signal/signal.h"
#include "ops/table.h"

static const fl_attr padding_options[] = {
    {"pads", FL_ATTR_BOOL, FL_PARAM(fl_fourier_params, pads), .fallback = true},
    {0},
};

static const fl_attr spectrogram_attrs[] = {
    {"window_size", FL_ATTR_INT, FL_PARAM(fl_spectrogram_params, window_size), .required = true},
    {"stride", FL_ATTR_INT, FL_PARAM(fl_spectrogram_params, stride), .required = true,
     .positive = true},
    {"magnitude_squared", FL_ATTR_BOOL, FL_PARAM(fl_spectrogram_params, is_squared)},
    {0},
};

static const fl_attr mfcc_attrs[] = {
    {"lower_frequency_limit", FL_ATTR_FLOAT, FL_PARAM(fl_mfcc_params, lowest_frequency),
     .fallback = 20},
    {"upper_frequency_limit", FL_ATTR_FLOAT, FL_PARAM(fl_mfcc_params, highest_frequency),
     .fallback = 4000},
    {"filterbank_channel_count", FL_ATTR_INT, FL_PARAM(fl_mfcc_params, bands), .fallback = 40,
     .positive = true},
    {"dct_coefficient_count", FL_ATTR_INT, FL_PARAM(fl_mfcc_params, coefficients), .fallback = 13,
     .positive = true},
    {0},
};

// TFLite's own op reads its limits as integers.
static fl_status adapt_custom_mfcc(fl_call *call) {
    fl_mfcc_params *params = call->params;
    params->rate_may_have_axes = true;
    params->lowest_frequency = truncf(params->lowest_frequency);
    params->highest_frequency = truncf(params->highest_frequency);
    return FL_OK;
}

static const fl_attr wav_attrs[] = {
    {"desired_channels", FL_ATTR_INT, FL_PARAM(fl_wav_params, channels), .fallback = -1},
    {"desired_samples", FL_ATTR_INT, FL_PARAM(fl_wav_params, samples), .fallback = -1},
    {0},
};

const fl_binding fl_signal_bindings[] = {
    {FL_TENSORFLOW("FFT", &fl_op_fft), .function = 1},
    {FL_TENSORFLOW("FFT2D", &fl_op_fft), .function = 2},
    {FL_TENSORFLOW("FFT3D", &fl_op_fft), .function = 3},
    {FL_TENSORFLOW("IFFT", &fl_op_inverse_fft), .function = 1},
    {FL_TENSORFLOW("IFFT2D", &fl_op_inverse_fft), .function = 2},
    {FL_TENSORFLOW("IFFT3D", &fl_op_inverse_fft), .function = 3},

    {FL_TENSORFLOW("RFFT", &fl_op_fft_from_real), .function = 1},
    {FL_BUILTIN(Rfft2d, 1, &fl_op_fft_from_real), .function = 2, .attrs = padding_options},
    {FL_TENSORFLOW("RFFT2D", &fl_op_fft_from_real), .function = 2},
    {FL_TENSORFLOW("RFFT3D", &fl_op_fft_from_real), .function = 3},
    {FL_TENSORFLOW("IRFFT", &fl_op_fft_to_real), .function = 1},
    {FL_TENSORFLOW("IRFFT2D", &fl_op_fft_to_real), .function = 2},
    {FL_TENSORFLOW("IRFFT3D", &fl_op_fft_to_real), .function = 3},

    {FL_TENSORFLOW("AudioSpectrogram", &fl_op_spectrogram), .attrs = spectrogram_attrs},
    {FL_CUSTOM("Mfcc", &fl_op_mfcc), .attrs = mfcc_attrs, .adapt = adapt_custom_mfcc},
    {FL_TENSORFLOW("Mfcc", &fl_op_mfcc), .attrs = mfcc_attrs},
    {FL_TENSORFLOW("DecodeWav", &fl_op_decode_wav), .attrs = wav_attrs},
    {FL_TENSORFLOW("EncodeWav", &fl_op_encode_wav)},
    {0},
};
