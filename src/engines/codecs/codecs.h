// Decoders of image files, which give TensorFlow's pixels. All but BMP's drive a library of the
// system, which is looked for when a file needs it.

#ifndef FL_ENGINES_CODECS_CODECS_H
#define FL_ENGINES_CODECS_CODECS_H

#include "base/env.h"
#include "formats/bytes.h"
#include "values/tensor.h"

typedef struct fl_jpeg_options {
    int32_t ratio;  // 1, 2, 4 or 8, by which the image shrinks.
    bool smooths_chroma;
    bool accurate_dct;
    bool recovers;         // Makes up the rest of a file that is cut short.
    float least_fraction;  // Otherwise, that many of the rows must be there. The rest are black.
    const int32_t *crop;   // Optional: the top, left, height and width.
} fl_jpeg_options;

typedef struct fl_decoding {
    fl_env *env;
    fl_pool *pool;
    fl_bytes file;
    int32_t channels;  // 1, 3 or 4, or 0 for those of the file.
    bool keeps_16_bits;
    bool first_frame_only;
    fl_jpeg_options jpeg;

    // The result: [frames, height, width, channels] of uint8 or uint16. The caller releases it,
    // even after a failure.
    fl_tensor picture;
} fl_decoding;

typedef fl_status fl_decoder(fl_decoding *decoding);

fl_decoder fl_decode_bmp;
fl_decoder fl_decode_gif;
fl_decoder fl_decode_jpeg;
fl_decoder fl_decode_png;

// For the decoders. Each side fits in int32.
fl_status fl_picture_allocate(fl_decoding *decoding, TfLiteType type, size_t frames, size_t height,
                              size_t width, size_t channels);

static inline uint8_t *fl_picture_row(const fl_tensor *picture, size_t row) {
    return (uint8_t *)picture->data +
           row * fl_shape_span(&picture->shape, 2, 4) * fl_type_size(picture->type);
}

#endif
