// Writing JPEG files, through libjpeg-turbo.

#include <setjmp.h>

#include "base/library.h"
#include "engines/codecs/encoders.h"
#include "engines/codecs/libjpeg.h"

typedef struct compressor compressor;

// jpeg_destination_mgr
typedef struct destination {
    uint8_t *next;
    size_t left;
    void (*start)(compressor *jpeg);
    int (*flush)(compressor *jpeg);
    void (*finish)(compressor *jpeg);
} destination;

// The start of jpeg_component_info.
typedef struct component {
    int names[2];
    int samples[2];
} component;

typedef struct coding {
    void *tables[8];
    uint8_t arithmetic[48];
    int scan_count;
    void *scans;
    int modes[2];
    int optimizes;
} coding;

// jpeg_compress_struct. Soname 8 has more members in its middle.
struct compressor {
    fl_jpeg_errors *errors;
    void *managers[2];
    void *context;
    int state[2];
    destination *destination;
    unsigned width;
    unsigned height;
    int channels;
    int colours;
    double gamma;
    union {
        struct {
            int settings[3];
            component *components;
            void *quantization[4];
            coding coding;
        } older;
        struct {
            int settings[7];
            component *components;
            void *quantization[4];
            int scales[4];
            coding coding;
        } newer;
        void *rest[256];
    };
};

typedef struct libjpeg {
    fl_jpeg_errors *(*jpeg_std_error)(fl_jpeg_errors *);
    void (*jpeg_CreateCompress)(compressor *, int version, size_t size);
    void (*jpeg_destroy_compress)(compressor *);
    void (*jpeg_set_defaults)(compressor *);
    void (*jpeg_set_quality)(compressor *, int quality, int is_baseline);
    void (*jpeg_simple_progression)(compressor *);
    void (*jpeg_start_compress)(compressor *, int writes_tables);
    void (*jpeg_write_m_header)(compressor *, int marker, unsigned size);
    void (*jpeg_write_m_byte)(compressor *, int byte);
    unsigned (*jpeg_write_scanlines)(compressor *, const uint8_t **rows, unsigned count);
    void (*jpeg_finish_compress)(compressor *);
} libjpeg;

static const fl_symbol symbols[] = {
    {FL_SYMBOL(libjpeg, jpeg_std_error)},        {FL_SYMBOL(libjpeg, jpeg_CreateCompress)},
    {FL_SYMBOL(libjpeg, jpeg_destroy_compress)}, {FL_SYMBOL(libjpeg, jpeg_set_defaults)},
    {FL_SYMBOL(libjpeg, jpeg_set_quality)},      {FL_SYMBOL(libjpeg, jpeg_simple_progression)},
    {FL_SYMBOL(libjpeg, jpeg_start_compress)},   {FL_SYMBOL(libjpeg, jpeg_write_m_header)},
    {FL_SYMBOL(libjpeg, jpeg_write_m_byte)},     {FL_SYMBOL(libjpeg, jpeg_write_scanlines)},
    {FL_SYMBOL(libjpeg, jpeg_finish_compress)},
};

_Static_assert(FL_COUNT(symbols) * sizeof(void *) == sizeof(libjpeg), "one for each member");

static const fl_library library = FL_LIBJPEG(symbols);

typedef struct jpeg_job {
    fl_env *env;
    const fl_pixels *pixels;
    const fl_jpeg_settings *settings;
    fl_text *file;
    libjpeg lib;
    compressor jpeg;
    fl_jpeg_errors errors;
    destination destination;
    uint8_t buffer[4096];
    bool has_flushed;
    fl_status status;
    jmp_buf escape;
} jpeg_job;

static void on_error(fl_jpeg *jpeg) {
    jpeg_job *job = ((compressor *)(void *)jpeg)->context;
    char message[FL_JPEG_MESSAGE_BYTES];
    job->errors.format(jpeg, message);
    job->status = FL_FAIL(&job->env->error, "the image cannot be a JPEG file: %s", message);
    longjmp(job->escape, 1);
}

static void start_buffer(compressor *jpeg) {
    jpeg_job *job = jpeg->context;
    job->destination.next = job->buffer;
    job->destination.left = sizeof job->buffer;
}

// The file begins with its JFIF header, where the density has a fixed place.
static void append_buffer(jpeg_job *job, size_t bytes) {
    enum { DENSITY = 13 };
    const int32_t *densities = job->settings->densities;
    const uint8_t density[] = {(uint8_t)(1 + job->settings->counts_per_centimetre),
                               (uint8_t)(densities[0] >> 8), (uint8_t)densities[0],
                               (uint8_t)(densities[1] >> 8), (uint8_t)densities[1]};
    if (!job->has_flushed) {
        memcpy(job->buffer + DENSITY, density, sizeof density);
        job->has_flushed = true;
    }
    job->status = fl_text_append(job->file, (fl_string){(const char *)job->buffer, bytes});
    if (job->status != FL_OK) {
        longjmp(job->escape, 1);
    }
}

static int flush_buffer(compressor *jpeg) {
    jpeg_job *job = jpeg->context;
    append_buffer(job, sizeof job->buffer);
    start_buffer(jpeg);
    return true;
}

static void finish_buffer(compressor *jpeg) {
    jpeg_job *job = jpeg->context;
    append_buffer(job, sizeof job->buffer - job->destination.left);
}

// As in decoding, the library names its version and its size when it is given others.
static int provoke_number(jpeg_job *job, int version) {
    if (!setjmp(job->escape)) {
        job->lib.jpeg_CreateCompress(&job->jpeg, version, 0);
    }
    return job->errors.numbers[0];
}

static void write_xmp(jpeg_job *job) {
    enum { APP1 = 0xE1 };
    static const char name[] = "http://ns.adobe.com/xap/1.0/";
    const fl_string xmp = job->settings->xmp;
    job->lib.jpeg_write_m_header(&job->jpeg, APP1, (unsigned)(sizeof name + xmp.length));
    for (size_t i = 0; i < sizeof name + xmp.length; i++) {
        job->lib.jpeg_write_m_byte(&job->jpeg,
                                   i < sizeof name ? name[i] : xmp.data[i - sizeof name]);
    }
}

// Kept apart from its caller, whose setjmp would put its variables at risk.
__attribute__((noinline)) static fl_status write_picture(jpeg_job *job, bool is_newer) {
    const fl_pixels *pixels = job->pixels;
    const fl_jpeg_settings *settings = job->settings;
    compressor *jpeg = &job->jpeg;
    jpeg->destination = &job->destination;
    jpeg->width = (unsigned)pixels->width;
    jpeg->height = (unsigned)pixels->height;
    jpeg->channels = (int)pixels->channels;
    jpeg->colours = pixels->channels == 1 ? FL_JPEG_GREY : FL_JPEG_RGB;
    job->lib.jpeg_set_defaults(jpeg);
    job->lib.jpeg_set_quality(jpeg, settings->quality, true);
    (is_newer ? &jpeg->newer.coding : &jpeg->older.coding)->optimizes = settings->optimizes_codes;
    if (!settings->halves_chroma) {
        component *luma = is_newer ? jpeg->newer.components : jpeg->older.components;
        luma->samples[0] = luma->samples[1] = 1;
    }
    if (settings->is_progressive) {
        job->lib.jpeg_simple_progression(jpeg);
    }
    job->lib.jpeg_start_compress(jpeg, true);
    if (settings->xmp.length > 0) {
        write_xmp(job);
    }
    for (size_t y = 0; y < pixels->height; y++) {
        const uint8_t *row = pixels->data + y * pixels->width * pixels->channels;
        FL_TRY(fl_env_poll(job->env));
        job->lib.jpeg_write_scanlines(jpeg, &row, 1);
    }
    job->lib.jpeg_finish_compress(jpeg);
    return FL_OK;
}

static fl_status encode(jpeg_job *job, int version, size_t size) {
    enum { FIRST_NEWER = 70 };
    if (setjmp(job->escape)) {
        return job->status;
    }
    job->lib.jpeg_CreateCompress(&job->jpeg, version, size);
    return write_picture(job, version >= FIRST_NEWER);
}

fl_status fl_encode_jpeg(fl_env *env, const fl_pixels *pixels, const fl_jpeg_settings *settings,
                         fl_text *file) {
    jpeg_job job = {env, pixels, settings, file,
                    .destination = {.start = start_buffer, flush_buffer, finish_buffer}};
    FL_TRY(fl_library_find(&env->error, &library, &job.lib));
    job.jpeg.context = &job;
    job.jpeg.errors = job.lib.jpeg_std_error(&job.errors);
    job.errors.fail = on_error;
    const int version = provoke_number(&job, 0);
    const size_t size = fl_min_size((size_t)provoke_number(&job, version), sizeof job.jpeg);
    const fl_status status = encode(&job, version, size);
    job.lib.jpeg_destroy_compress(&job.jpeg);
    return status;
}
