// Uncompressed BMP files. As in TensorFlow, the pixels of an 8-bit file are greys, whatever its
// palette.

#include <stdlib.h>

#include "engines/codecs/codecs.h"

// Where the header has its fields.
enum { PIXELS_START = 10, WIDTH = 18, HEIGHT = 22, BITS_PER_PIXEL = 28, HEADER_BYTES = 32 };

// The file has blue first.
static void convert_row(uint8_t *to, size_t channels, const uint8_t *from, size_t stored,
                        size_t width) {
    const size_t colours = fl_min_size(channels, 3);
    for (size_t x = 0; x < width; x++, to += channels, from += stored) {
        for (size_t colour = 0; colour < colours; colour++) {
            to[colour] = from[stored == 1 ? 0 : 2 - colour];
        }
        if (channels == 4) {
            to[3] = stored == 4 ? from[3] : UINT8_MAX;
        }
    }
}

fl_status fl_decode_bmp(fl_decoding *decoding) {
    fl_error *error = &decoding->env->error;
    const fl_bytes file = decoding->file;
    if (file.size < HEADER_BYTES) {
        return FL_FAIL(error, "the BMP file ends within its header");
    }
    const size_t start = (size_t)fl_read_unsigned(file.data + PIXELS_START, 4);
    const int width = (int)fl_read_signed(file.data + WIDTH, 4);
    const long long height = fl_read_signed(file.data + HEIGHT, 4);  // Negative from the top down.
    const int bits = (int)fl_read_signed(file.data + BITS_PER_PIXEL, 2);
    if (width < 1 || height == 0 || (bits != 8 && bits != 24 && bits != 32)) {
        return FL_FAIL(error, "a BMP file of %lldx%d pixels with %d bits is not supported", height,
                       width, bits);
    }
    const size_t stored = (size_t)bits / 8;
    const size_t rows = (size_t)llabs(height);
    const size_t row_bytes = fl_size_mul(fl_divide_up(fl_size_mul((size_t)width, stored), 4), 4);
    const size_t size = fl_size_add(start, fl_size_mul(rows, row_bytes));
    if (size != file.size) {
        return FL_FAIL(error, "the BMP file has %zu bytes, but needs %zu", file.size, size);
    }
    const size_t channels = decoding->channels ? (size_t)decoding->channels : stored;
    FL_TRY(fl_picture_allocate(decoding, kTfLiteUInt8, 1, rows, (size_t)width, channels));
    for (size_t row = 0; row < rows; row++) {
        convert_row(fl_picture_row(&decoding->picture, height < 0 ? row : rows - 1 - row), channels,
                    file.data + start + row * row_bytes, stored, (size_t)width);
    }
    return FL_OK;
}
