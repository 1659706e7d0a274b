// PNG files, through libpng 1.6. Its structures are opaque, and its memory is ours.

#include <setjmp.h>

#include "base/library.h"
#include "engines/codecs/codecs.h"

typedef struct png_reader png_reader;
typedef struct png_info png_info;

typedef void png_message_handler(png_reader *reader, const char *message);
typedef void *png_context_getter(png_reader *reader);

typedef struct libpng {
    png_reader *(*png_create_read_struct_2)(const char *version, void *error_context,
                                            png_message_handler *on_error,
                                            png_message_handler *on_warning, void *memory_context,
                                            void *(*allocate)(png_reader *, size_t),
                                            void (*release)(png_reader *, void *));
    png_context_getter *png_get_mem_ptr;
    png_info *(*png_create_info_struct)(png_reader *);
    void (*png_destroy_read_struct)(png_reader **, png_info **, png_info **);
    void (*png_set_read_fn)(png_reader *, void *context,
                            void (*read)(png_reader *, uint8_t *, size_t));
    void (*png_read_info)(png_reader *, png_info *);
    uint32_t (*png_get_IHDR)(png_reader *, png_info *, uint32_t *width, uint32_t *height, int *bits,
                             int *colour_type, int *, int *, int *);
    uint32_t (*png_get_valid)(png_reader *, png_info *, uint32_t chunk);
    size_t (*png_get_rowbytes)(png_reader *, png_info *);
    void (*png_set_tRNS_to_alpha)(png_reader *);
    void (*png_set_add_alpha)(png_reader *, uint32_t alpha, int after);
    void (*png_set_strip_alpha)(png_reader *);
    void (*png_set_strip_16)(png_reader *);
    void (*png_set_swap)(png_reader *);
    void (*png_set_packing)(png_reader *);
    void (*png_set_palette_to_rgb)(png_reader *);
    void (*png_set_expand_gray_1_2_4_to_8)(png_reader *);
    void (*png_set_gray_to_rgb)(png_reader *);
    void (*png_set_rgb_to_gray_fixed)(png_reader *, int silently, int32_t red, int32_t green);
    int (*png_set_interlace_handling)(png_reader *);
    void (*png_read_update_info)(png_reader *, png_info *);
    void (*png_read_row)(png_reader *, uint8_t *row, uint8_t *);
    void (*png_read_end)(png_reader *, png_info *);
} libpng;

static const fl_symbol symbols[] = {
    {FL_SYMBOL(libpng, png_create_read_struct_2)},
    {FL_SYMBOL(libpng, png_get_mem_ptr)},
    {FL_SYMBOL(libpng, png_create_info_struct)},
    {FL_SYMBOL(libpng, png_destroy_read_struct)},
    {FL_SYMBOL(libpng, png_set_read_fn)},
    {FL_SYMBOL(libpng, png_read_info)},
    {FL_SYMBOL(libpng, png_get_IHDR)},
    {FL_SYMBOL(libpng, png_get_valid)},
    {FL_SYMBOL(libpng, png_get_rowbytes)},
    {FL_SYMBOL(libpng, png_set_tRNS_to_alpha)},
    {FL_SYMBOL(libpng, png_set_add_alpha)},
    {FL_SYMBOL(libpng, png_set_strip_alpha)},
    {FL_SYMBOL(libpng, png_set_strip_16)},
    {FL_SYMBOL(libpng, png_set_swap)},
    {FL_SYMBOL(libpng, png_set_packing)},
    {FL_SYMBOL(libpng, png_set_palette_to_rgb)},
    {FL_SYMBOL(libpng, png_set_expand_gray_1_2_4_to_8)},
    {FL_SYMBOL(libpng, png_set_gray_to_rgb)},
    {FL_SYMBOL(libpng, png_set_rgb_to_gray_fixed)},
    {FL_SYMBOL(libpng, png_set_interlace_handling)},
    {FL_SYMBOL(libpng, png_read_update_info)},
    {FL_SYMBOL(libpng, png_read_row)},
    {FL_SYMBOL(libpng, png_read_end)},
};

_Static_assert(FL_COUNT(symbols) * sizeof(void *) == sizeof(libpng), "one for each member");

static const fl_library library = {
    "libpng",
    symbols,
    FL_COUNT(symbols),
    {"libpng16.so.16"},
    "libpng16-16 (Debian, Ubuntu) or libpng (Fedora)",
};

// The bits of a colour type.
enum { HAS_PALETTE = 1, HAS_COLOUR = 2, HAS_ALPHA = 4 };

typedef struct png_header {
    uint32_t width;
    uint32_t height;
    int bits;
    int colour_type;
    bool has_transparency;  // In a chunk of its own.
} png_header;

typedef struct png_job {
    fl_decoding *decoding;
    libpng lib;
    png_reader *reader;
    png_info *info;
    size_t position;
    bool lacks_memory;
    jmp_buf escape;
} png_job;

// A callback is given only the reader, so it finds its job through this. Every job stores the same.
static _Atomic(png_context_getter *) job_of;

static void on_error(png_reader *reader, const char *message) {
    png_job *job = atomic_load(&job_of)(reader);
    if (!job->lacks_memory) {
        fl_error_set(&job->decoding->env->error, "the PNG file is damaged: %s", message);
    }
    longjmp(job->escape, 1);
}

static void on_warning(png_reader *reader, const char *message) {
    (void)reader;
    (void)message;
}

static void *allocate(png_reader *reader, size_t bytes) {
    png_job *job = atomic_load(&job_of)(reader);
    void *block = fl_alloc_data(&job->decoding->env->memory, bytes);
    job->lacks_memory |= !block;
    return block;
}

static void release(png_reader *reader, void *block) {
    const png_job *job = atomic_load(&job_of)(reader);
    fl_free(&job->decoding->env->memory, block);
}

static void read_bytes(png_reader *reader, uint8_t *to, size_t count) {
    png_job *job = atomic_load(&job_of)(reader);
    const fl_bytes file = job->decoding->file;
    if (!fl_bytes_contain(file, job->position, count, 1)) {
        on_error(reader, "it is cut short");
    }
    if (count > 0) {
        memcpy(to, file.data + job->position, count);
    }
    job->position += count;
}

static int own_channels(const png_header *header) {
    if (header->colour_type & HAS_PALETTE) {
        return 3 + header->has_transparency;
    }
    return (header->colour_type & HAS_COLOUR ? 3 : 1) + (header->colour_type & HAS_ALPHA ? 1 : 0);
}

// As in TensorFlow, an added alpha is the greatest value of the file's own depth.
static void choose_alpha(const png_job *job, const png_header *header, bool wanted) {
    const bool stored = header->colour_type & HAS_ALPHA;
    if (!wanted && (stored || header->has_transparency)) {
        job->lib.png_set_strip_alpha(job->reader);
    } else if (wanted && !stored && header->has_transparency) {
        job->lib.png_set_tRNS_to_alpha(job->reader);
    } else if (wanted && !stored) {
        job->lib.png_set_add_alpha(job->reader, (1U << header->bits) - 1, true);
    }
}

static void choose_colours(const png_job *job, const png_header *header, bool wanted) {
    enum { RED_SHARE = 29900, GREEN_SHARE = 58700 };  // Of 100,000, by ITU-R BT.601.
    const bool stored = header->colour_type & HAS_COLOUR;
    if (header->colour_type & HAS_PALETTE) {
        job->lib.png_set_palette_to_rgb(job->reader);
    } else if (header->bits < 8) {
        job->lib.png_set_expand_gray_1_2_4_to_8(job->reader);
    }
    if (stored && !wanted) {
        job->lib.png_set_rgb_to_gray_fixed(job->reader, true, RED_SHARE, GREEN_SHARE);
    } else if (wanted && !stored) {
        job->lib.png_set_gray_to_rgb(job->reader);
    }
}

static fl_status prepare_picture(const png_job *job) {
    enum { TRANSPARENCY_CHUNK = 0x10 };
    const libpng *lib = &job->lib;
    fl_decoding *decoding = job->decoding;
    png_header header;
    lib->png_get_IHDR(job->reader, job->info, &header.width, &header.height, &header.bits,
                      &header.colour_type, NULL, NULL, NULL);
    header.has_transparency = lib->png_get_valid(job->reader, job->info, TRANSPARENCY_CHUNK);
    const int channels = decoding->channels ? decoding->channels : own_channels(&header);
    const bool is_deep = header.bits > 8 && decoding->keeps_16_bits;
    choose_alpha(job, &header, channels % 2 == 0);
    choose_colours(job, &header, channels >= 3);
    lib->png_set_packing(job->reader);
    if (header.bits > 8) {
        (is_deep ? lib->png_set_swap : lib->png_set_strip_16)(job->reader);
    }
    return fl_picture_allocate(decoding, is_deep ? kTfLiteUInt16 : kTfLiteUInt8, 1, header.height,
                               header.width, (size_t)channels);
}

// Kept apart from its caller, whose setjmp would put its variables at risk.
__attribute__((noinline)) static fl_status read_picture(const png_job *job) {
    const libpng *lib = &job->lib;
    fl_env *env = job->decoding->env;
    const fl_tensor *picture = &job->decoding->picture;
    lib->png_read_info(job->reader, job->info);
    FL_TRY(prepare_picture(job));
    const int passes = lib->png_set_interlace_handling(job->reader);
    lib->png_read_update_info(job->reader, job->info);
    const size_t height = (size_t)picture->shape.dims[1];
    if (fl_size_mul(lib->png_get_rowbytes(job->reader, job->info), height) != picture->bytes) {
        return FL_FAIL(&env->error, "the PNG file cannot be given %d channels",
                       picture->shape.dims[3]);
    }
    for (int pass = 0; pass < passes; pass++) {
        for (size_t row = 0; row < height; row++) {
            FL_TRY(fl_env_poll(env));
            lib->png_read_row(job->reader, fl_picture_row(picture, row), NULL);
        }
    }
    lib->png_read_end(job->reader, job->info);
    return FL_OK;
}

static fl_status decode(png_job *job) {
    if (setjmp(job->escape)) {
        return FL_INVALID;
    }
    job->reader = job->lib.png_create_read_struct_2("1.6.0", NULL, on_error, on_warning, job,
                                                    allocate, release);
    job->info = job->lib.png_create_info_struct(job->reader);
    if (!job->info) {
        return FL_NO_MEMORY;
    }
    job->lib.png_set_read_fn(job->reader, NULL, read_bytes);
    return read_picture(job);
}

fl_status fl_decode_png(fl_decoding *decoding) {
    png_job job = {decoding};
    FL_TRY(fl_library_find(&decoding->env->error, &library, &job.lib));
    atomic_store(&job_of, job.lib.png_get_mem_ptr);
    const fl_status status = decode(&job);
    job.lib.png_destroy_read_struct(&job.reader, &job.info, NULL);
    return job.lacks_memory ? FL_NO_MEMORY : status;
}
