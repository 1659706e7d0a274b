// Encoders of image files. Each drives a library of the system, which is looked for when it runs.

#ifndef FL_ENGINES_CODECS_ENCODERS_H
#define FL_ENGINES_CODECS_ENCODERS_H

#include "base/env.h"
#include "engines/text.h"

// [height, width, channels], none of which is 0.
typedef struct fl_pixels {
    const uint8_t *data;
    size_t height;
    size_t width;
    size_t channels;
    size_t sample_bytes;
} fl_pixels;

typedef struct fl_jpeg_settings {
    int32_t quality;  // From 0 to 100.
    bool is_progressive;
    bool optimizes_codes;
    bool halves_chroma;
    int32_t counts_per_centimetre;  // And not per inch.
    int32_t densities[2];           // Across and down.
    fl_string xmp;
} fl_jpeg_settings;

// Of 1 or 3 channels of a byte each.
fl_status fl_encode_jpeg(fl_env *env, const fl_pixels *pixels, const fl_jpeg_settings *settings,
                         fl_text *file);

// Of 1 to 4 channels of one or two bytes. `level` is zlib's, from -1 to 9.
fl_status fl_encode_png(fl_env *env, const fl_pixels *pixels, int level, fl_text *file);

#endif
