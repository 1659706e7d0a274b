// Writing PNG files, with zlib for the compression.

#include <stdlib.h>

#include "base/library.h"
#include "engines/codecs/encoders.h"

typedef struct libz {
    unsigned long (*compressBound)(unsigned long size);
    int (*compress2)(uint8_t *to, unsigned long *to_size, const uint8_t *from, unsigned long size,
                     int level);
    unsigned long (*crc32)(unsigned long crc, const void *data, unsigned size);
} libz;

static const fl_symbol symbols[] = {
    {FL_SYMBOL(libz, compressBound)},
    {FL_SYMBOL(libz, compress2)},
    {FL_SYMBOL(libz, crc32)},
};

static const fl_library library = {
    "zlib", symbols, FL_COUNT(symbols), {"libz.so.1"}, "zlib1g (Debian, Ubuntu) or zlib (Fedora)"};

static uint32_t big_endian(size_t value) {
    return __builtin_bswap32((uint32_t)value);
}

static fl_status append_chunk(const libz *lib, fl_text *file, const char *name, const void *data,
                              size_t size) {
    const uint32_t length = big_endian(size);
    const uint32_t crc = big_endian(lib->crc32(lib->crc32(0, name, 4), data, (unsigned)size));
    FL_TRY(fl_text_append(file, (fl_string){(const char *)&length, sizeof length}));
    FL_TRY(fl_text_append(file, (fl_string){name, 4}));
    FL_TRY(fl_text_append(file, (fl_string){data, size}));
    return fl_text_append(file, (fl_string){(const char *)&crc, sizeof crc});
}

// Paeth's: whichever neighbour is nearest to the plane through the three.
static int predict(int left, int above, int corner) {
    const int from_left = abs(above - corner);
    const int from_above = abs(left - corner);
    const int from_corner = abs(left + above - 2 * corner);
    if (from_left <= from_above && from_left <= from_corner) {
        return left;
    }
    return from_above <= from_corner ? above : corner;
}

static void filter_rows(const fl_pixels *pixels, uint8_t *to) {
    enum { PAETH = 4 };
    const size_t step = pixels->channels * pixels->sample_bytes;
    const size_t row_bytes = pixels->width * step;
    for (size_t row = 0; row < pixels->height; row++) {
        *to++ = PAETH;
        for (size_t i = 0; i < row_bytes; i++) {
            // The high byte of a sample comes first.
            const uint8_t *at = pixels->data + row * row_bytes + (i ^ (pixels->sample_bytes - 1));
            *to++ = (uint8_t)(*at - predict(i >= step ? *(at - step) : 0,
                                            row > 0 ? *(at - row_bytes) : 0,
                                            i >= step && row > 0 ? *(at - row_bytes - step) : 0));
        }
    }
}

fl_status fl_encode_png(fl_env *env, const fl_pixels *pixels, int level, fl_text *file) {
    enum { HEADER_BYTES = 13 };
    static const uint8_t colour_types[] = {[1] = 0, [2] = 4, [3] = 2, [4] = 6};
    static const char signature[] = "\x89PNG\r\n\x1a\n";
    libz lib;
    FL_TRY(fl_library_find(&env->error, &library, &lib));
    const size_t size =
        pixels->height * (1 + pixels->width * pixels->channels * pixels->sample_bytes);
    unsigned long compressed = lib.compressBound(size);
    FL_TRY(fl_env_reserve_scratch(env, fl_size_add(size, compressed)));
    uint8_t *rows = env->scratch;
    filter_rows(pixels, rows);
    if (lib.compress2(rows + size, &compressed, rows, size, level) != 0) {
        return FL_FAIL(&env->error, "zlib failed to compress the image");
    }
    const uint32_t header[] = {
        big_endian(pixels->width), big_endian(pixels->height),
        (uint32_t)(8 * pixels->sample_bytes) | (uint32_t)colour_types[pixels->channels] << 8, 0};
    FL_TRY(fl_text_append(file, (fl_string){signature, sizeof signature - 1}));
    FL_TRY(append_chunk(&lib, file, "IHDR", header, HEADER_BYTES));
    FL_TRY(append_chunk(&lib, file, "IDAT", rows + size, compressed));
    return append_chunk(&lib, file, "IEND", "", 0);
}
