// Writing PNG files, with zlib for the compression.

#include <stdlib.h>

#include "base/library.h"
#include "engines/codecs/encoders.h"

// z_stream
typedef struct deflater {
    const uint8_t *input;
    unsigned input_left;
    unsigned long taken;
    uint8_t *output;
    unsigned output_left;
    unsigned long given;
    void *state[2];
    void *(*allocate)(void *memory, unsigned count, unsigned size);
    void (*release)(void *memory, void *block);
    void *memory;
    int data_type;
    unsigned long rest[2];
} deflater;

// Those that return an int give 0 for success.
typedef struct libz {
    int (*deflateInit_)(deflater *, int level, const char *version, int size);
    int (*deflate)(deflater *, int flush);
    int (*deflateEnd)(deflater *);
    unsigned long (*crc32)(unsigned long crc, const void *data, unsigned size);
} libz;

static const fl_symbol symbols[] = {
    {FL_SYMBOL(libz, deflateInit_)},
    {FL_SYMBOL(libz, deflate)},
    {FL_SYMBOL(libz, deflateEnd)},
    {FL_SYMBOL(libz, crc32)},
};

_Static_assert(FL_COUNT(symbols) * sizeof(void *) == sizeof(libz), "one for each member");

static const fl_library library = {
    "zlib", symbols, FL_COUNT(symbols), {"libz.so.1"}, "zlib1g (Debian, Ubuntu) or zlib (Fedora)"};

// The image is compressed in pieces, since that is slow and must stop when it is asked to.
enum { PIECE_BYTES = 8192 };

typedef struct png_job {
    fl_env *env;
    const fl_pixels *pixels;
    fl_text *file;
    libz lib;
    deflater stream;
    uint8_t filtered[PIECE_BYTES];
    uint8_t compressed[PIECE_BYTES];
} png_job;

static void *allocate(void *memory, unsigned count, unsigned size) {
    return fl_alloc(memory, count, size);
}

static void release(void *memory, void *block) {
    fl_free(memory, block);
}

static uint32_t big_endian(size_t value) {
    return __builtin_bswap32((uint32_t)value);
}

static fl_status append_chunk(const png_job *job, const char *name, const void *data, size_t size) {
    const uint32_t length = big_endian(size);
    const uint32_t crc =
        big_endian(job->lib.crc32(job->lib.crc32(0, name, 4), data, (unsigned)size));
    FL_TRY(fl_text_append(job->file, (fl_string){(const char *)&length, sizeof length}));
    FL_TRY(fl_text_append_literal(job->file, name));
    FL_TRY(fl_text_append(job->file, (fl_string){data, size}));
    return fl_text_append(job->file, (fl_string){(const char *)&crc, sizeof crc});
}

// zlib has more to give for as long as it fills all the room. Once started, it cannot fail.
static fl_status compress_piece(png_job *job, size_t bytes, bool is_last) {
    enum { NO_FLUSH = 0, FINISH = 4 };
    deflater *stream = &job->stream;
    stream->input = job->filtered;
    stream->input_left = (unsigned)bytes;
    do {
        stream->output = job->compressed;
        stream->output_left = PIECE_BYTES;
        job->lib.deflate(stream, is_last ? FINISH : NO_FLUSH);
        if (stream->output_left < PIECE_BYTES) {
            FL_TRY(append_chunk(job, "IDAT", job->compressed, PIECE_BYTES - stream->output_left));
        }
    } while (stream->output_left == 0);
    return fl_env_poll(job->env);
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

// Byte `index` of a row, less its prediction. The high byte of a sample comes first.
static uint8_t filter_byte(const fl_pixels *pixels, size_t row, size_t index) {
    const size_t step = pixels->channels * pixels->sample_bytes;
    const size_t row_bytes = pixels->width * step;
    const uint8_t *at = pixels->data + row * row_bytes + (index ^ (pixels->sample_bytes - 1));
    return (uint8_t)(*at - predict(index >= step ? *(at - step) : 0,
                                   row > 0 ? *(at - row_bytes) : 0,
                                   index >= step && row > 0 ? *(at - row_bytes - step) : 0));
}

// Each begins with the number of its filter.
static fl_status write_rows(png_job *job) {
    enum { PAETH = 4 };
    const fl_pixels *pixels = job->pixels;
    const size_t row_bytes = pixels->width * pixels->channels * pixels->sample_bytes;
    size_t pending = 0;
    for (size_t row = 0; row < pixels->height; row++) {
        for (size_t i = 0; i <= row_bytes; i++) {
            if (pending == PIECE_BYTES) {
                FL_TRY(compress_piece(job, pending, false));
                pending = 0;
            }
            job->filtered[pending++] = i == 0 ? PAETH : filter_byte(pixels, row, i - 1);
        }
    }
    return compress_piece(job, pending, true);
}

static fl_status write_file(png_job *job) {
    enum { HEADER_BYTES = 13 };
    static const uint8_t colour_types[] = {[1] = 0, [2] = 4, [3] = 2, [4] = 6};
    const fl_pixels *pixels = job->pixels;
    const uint32_t header[] = {
        big_endian(pixels->width), big_endian(pixels->height),
        (uint32_t)(8 * pixels->sample_bytes) | (uint32_t)colour_types[pixels->channels] << 8, 0};
    FL_TRY(fl_text_append_literal(job->file, "\x89PNG\r\n\x1a\n"));
    FL_TRY(append_chunk(job, "IHDR", header, HEADER_BYTES));
    FL_TRY(write_rows(job));
    return append_chunk(job, "IEND", "", 0);
}

fl_status fl_encode_png(fl_env *env, const fl_pixels *pixels, int level, fl_text *file) {
    enum { MEMORY_ERROR = -4 };
    png_job job = {env, pixels, file, .stream = {.allocate = allocate, release, &env->memory}};
    FL_TRY(fl_library_find(&env->error, &library, &job.lib));
    const int code = job.lib.deflateInit_(&job.stream, level, "1", sizeof job.stream);
    if (code != 0) {
        return code == MEMORY_ERROR
                   ? FL_NO_MEMORY
                   : FL_FAIL(&env->error, "zlib failed to start, with code %d", code);
    }
    const fl_status status = write_file(&job);
    job.lib.deflateEnd(&job.stream);
    return status;
}
