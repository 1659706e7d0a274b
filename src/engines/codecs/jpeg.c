// JPEG files, through libjpeg-turbo.

#include <setjmp.h>

#include "base/library.h"
#include "engines/codecs/codecs.h"
#include "engines/codecs/libjpeg.h"

static const fl_symbol symbols[] = {
    {FL_SYMBOL(fl_libjpeg, jpeg_std_error)},
    {FL_SYMBOL(fl_libjpeg, jpeg_CreateDecompress)},
    {FL_SYMBOL(fl_libjpeg, jpeg_destroy_decompress)},
    {FL_SYMBOL(fl_libjpeg, jpeg_resync_to_restart)},
    {FL_SYMBOL(fl_libjpeg, jpeg_read_header)},
    {FL_SYMBOL(fl_libjpeg, jpeg_has_multiple_scans)},
    {FL_SYMBOL(fl_libjpeg, jpeg_calc_output_dimensions)},
    {FL_SYMBOL(fl_libjpeg, jpeg_start_decompress)},
    {FL_SYMBOL(fl_libjpeg, jpeg_crop_scanline)},
    {FL_SYMBOL(fl_libjpeg, jpeg_skip_scanlines)},
    {FL_SYMBOL(fl_libjpeg, jpeg_read_scanlines)},
    {FL_SYMBOL(fl_libjpeg, jpeg_finish_decompress)},
};

_Static_assert(FL_COUNT(symbols) * sizeof(void *) == sizeof(fl_libjpeg), "one for each member");

static const fl_library library = FL_LIBJPEG(symbols);

typedef struct jpeg_job {
    fl_decoding *decoding;
    fl_libjpeg lib;
    fl_jpeg jpeg;
    fl_jpeg_errors errors;
    fl_jpeg_source source;
    fl_jpeg_progress progress;
    size_t repeats;  // Of the file's last bytes, since the decoder last made progress.
    bool has_false_end;
    void *deposit;  // Never touched. It counts the library's own memory against the limit.
    fl_status status;
    jmp_buf escape;
} jpeg_job;

typedef struct jpeg_window {
    unsigned top;
    unsigned left;
    unsigned height;
    unsigned width;
} jpeg_window;

static _Noreturn void leave(jpeg_job *job, fl_status status) {
    job->status = status;
    longjmp(job->escape, 1);
}

static fl_status report_cut(const jpeg_job *job) {
    return FL_FAIL(&job->decoding->env->error, "the JPEG file is damaged: it is cut short");
}

static void on_error(fl_jpeg *jpeg) {
    jpeg_job *job = jpeg->context;
    char message[FL_JPEG_MESSAGE_BYTES];
    job->errors.format(jpeg, message);
    leave(job, FL_FAIL(&job->decoding->env->error, "the JPEG file is damaged: %s", message));
}

static void on_progress(fl_jpeg *jpeg) {
    jpeg_job *job = jpeg->context;
    job->repeats = 0;
    if (fl_env_poll(job->decoding->env) != FL_OK) {
        leave(job, FL_CANCELLED);
    }
}

static void do_nothing(fl_jpeg *jpeg) {
    (void)jpeg;
}

// The file has ended. Bytes seem to be left if that happened within a block, and to recover as
// TensorFlow does is to read those again. Otherwise it is to make up the final marker.
static int refill(fl_jpeg *jpeg) {
    enum { MOST_REPEATS = 1 << 20 };
    static const uint8_t end_of_image[] = {0xFF, 0xD9};
    jpeg_job *job = jpeg->context;
    const bool recovers = job->decoding->jpeg.recovers;
    if (job->source.left > 0 && job->repeats++ < MOST_REPEATS) {
        return recovers;
    }
    if (!recovers || job->has_false_end) {
        leave(job, report_cut(job));
    }
    job->has_false_end = true;
    job->source.next = end_of_image;
    job->source.left = sizeof end_of_image;
    return true;
}

static void skip(fl_jpeg *jpeg, long count) {
    fl_jpeg_source *source = jpeg->source;
    const size_t bytes = (size_t)fl_max_int(count, 0);
    if (bytes > source->left) {
        source->left = 0;
        refill(jpeg);
    } else {
        source->next += bytes;
        source->left -= bytes;
    }
}

// The library refuses a caller that lacks its version, or else the size of its structure, and puts
// the number that it wants in the complaint.
static int provoke_number(jpeg_job *job, int version) {
    if (!setjmp(job->escape)) {
        job->lib.jpeg_CreateDecompress(&job->jpeg, version, 0);
    }
    return job->errors.numbers[0];
}

// Adobe's files, which have a marker of their own, store the inks inverted.
static bool is_from_adobe(fl_bytes file) {
    enum { MARKER = 0xFF, ADOBE = 0xEE, START_OF_SCAN = 0xDA };
    static const char name[] = "Adobe";
    size_t at = 2;
    while (fl_bytes_contain(file, at, 4 + sizeof name, 1)) {
        const uint8_t *segment = file.data + at;
        if (segment[0] != MARKER || segment[1] == MARKER) {
            at++;
        } else if (segment[1] == ADOBE && memcmp(segment + 4, name, strlen(name)) == 0) {
            return true;
        } else {
            const size_t length = (size_t)segment[2] << 8 | segment[3];
            at = segment[1] == START_OF_SCAN ? file.size : at + 2 + length;
        }
    }
    return false;
}

static void inks_to_rgb(uint8_t *to, const uint8_t *from, size_t width, bool is_inverted) {
    const unsigned flip = is_inverted ? 0 : UINT8_MAX;
    for (size_t x = 0; x < width; x++, to += 3, from += 4) {
        for (size_t colour = 0; colour < 3; colour++) {
            to[colour] = (uint8_t)((from[colour] ^ flip) * (from[3] ^ flip) / UINT8_MAX);
        }
    }
}

static fl_status find_window(const jpeg_job *job, jpeg_window *window) {
    const int32_t *crop = job->decoding->jpeg.crop;
    const unsigned height = job->jpeg.output_height;
    const unsigned width = job->jpeg.output_width;
    *window = (jpeg_window){0, 0, height, width};
    if (!crop) {
        return FL_OK;
    }
    if (crop[0] < 0 || crop[1] < 0 || crop[2] < 1 || crop[3] < 1 ||
        (int64_t)crop[0] + crop[2] > height || (int64_t)crop[1] + crop[3] > width) {
        return FL_FAIL(&job->decoding->env->error,
                       "a window of %dx%d at (%d, %d) does not fit in an image of %ux%u", crop[2],
                       crop[3], crop[0], crop[1], height, width);
    }
    *window =
        (jpeg_window){(unsigned)crop[0], (unsigned)crop[1], (unsigned)crop[2], (unsigned)crop[3]};
    return FL_OK;
}

// The library keeps 16 bits for each sample of a file with several scans, and otherwise a few rows.
static fl_status reserve_memory(jpeg_job *job) {
    enum { BLOCK = 32 };
    fl_env *env = job->decoding->env;
    fl_jpeg *jpeg = &job->jpeg;
    const size_t components = (size_t)jpeg->components;
    if (fl_size_mul((size_t)jpeg->output_height * jpeg->output_width, components) >=
        FL_MAX_IMAGE_PIXELS) {
        return FL_FAIL(&env->error, "a JPEG image of %ux%u pixels is too large", jpeg->height,
                       jpeg->width);
    }
    const size_t rows = job->lib.jpeg_has_multiple_scans(jpeg) ? jpeg->height + BLOCK : BLOCK;
    const size_t row_bytes = (jpeg->width + BLOCK) * components * sizeof(int16_t);
    job->deposit = fl_alloc_data(&env->memory, fl_size_mul(rows, row_bytes));
    if (!job->deposit) {
        return FL_NO_MEMORY;
    }
    return fl_env_reserve_scratch(env,
                                  (size_t)jpeg->output_width * (size_t)jpeg->output_components);
}

static fl_status prepare_picture(jpeg_job *job, jpeg_window *window) {
    const fl_jpeg_options *options = &job->decoding->jpeg;
    fl_jpeg *jpeg = &job->jpeg;
    if (!job->lib.jpeg_read_header(jpeg, true)) {
        return report_cut(job);
    }
    const int wanted = job->decoding->channels;
    const bool is_grey = wanted == 1 || (wanted == 0 && jpeg->components == 1);
    const bool has_inks = jpeg->colours == FL_JPEG_CMYK || jpeg->colours == FL_JPEG_YCCK;
    jpeg->output_colours = is_grey ? FL_JPEG_GREY : has_inks ? FL_JPEG_CMYK : FL_JPEG_RGB;
    jpeg->scale_numerator = 1;
    jpeg->scale_denominator = (unsigned)options->ratio;
    jpeg->dct = options->accurate_dct ? FL_JPEG_DCT_ACCURATE : FL_JPEG_DCT_FAST;
    jpeg->smooths_chroma = options->smooths_chroma;
    job->lib.jpeg_calc_output_dimensions(jpeg);
    FL_TRY(find_window(job, window));
    FL_TRY(reserve_memory(job));
    return fl_picture_allocate(job->decoding, kTfLiteUInt8, 1, window->height, window->width,
                               is_grey ? 1 : 3);
}

// Returns how many rows the file had. The window lies at the right end of what the library gives.
static size_t read_rows(jpeg_job *job, jpeg_window window) {
    fl_jpeg *jpeg = &job->jpeg;
    const bool has_inks = jpeg->output_colours == FL_JPEG_CMYK;
    const bool is_inverted = has_inks && is_from_adobe(job->decoding->file);
    const size_t components = (size_t)jpeg->output_components;
    const size_t margin = (jpeg->output_width - window.width) * components;
    for (size_t row = 0; row < window.height; row++) {
        uint8_t *to = fl_picture_row(&job->decoding->picture, row);
        uint8_t *line = has_inks || margin > 0 ? job->decoding->env->scratch : to;
        if (job->lib.jpeg_read_scanlines(jpeg, &line, 1) == 0) {
            return row;
        }
        if (has_inks) {
            inks_to_rgb(to, line + margin, window.width, is_inverted);
        } else if (margin > 0) {
            memcpy(to, line + margin, window.width * components);
        }
    }
    return window.height;
}

// Kept apart from its caller, whose setjmp would put its variables at risk.
__attribute__((noinline)) static fl_status read_picture(jpeg_job *job) {
    const fl_jpeg_options *options = &job->decoding->jpeg;
    const fl_tensor *picture = &job->decoding->picture;
    jpeg_window window;
    FL_TRY(prepare_picture(job, &window));
    if (!job->lib.jpeg_start_decompress(&job->jpeg)) {
        return report_cut(job);
    }
    if (options->crop) {
        jpeg_window widened = window;
        job->lib.jpeg_crop_scanline(&job->jpeg, &widened.left, &widened.width);
        job->lib.jpeg_skip_scanlines(&job->jpeg, window.top);
    }
    const size_t rows = read_rows(job, window);
    if (rows == window.height) {
        if (!options->crop) {
            job->lib.jpeg_finish_decompress(&job->jpeg);
        }
        return FL_OK;
    }
    if (!((float)rows / (float)window.height >= options->least_fraction)) {
        return report_cut(job);
    }
    memset(fl_picture_row(picture, rows), 0,
           picture->bytes / window.height * (window.height - rows));
    return FL_OK;
}

static fl_status decode(jpeg_job *job, int version, size_t size) {
    if (setjmp(job->escape)) {
        return job->status;
    }
    job->lib.jpeg_CreateDecompress(&job->jpeg, version, size);
    job->jpeg.source = &job->source;
    job->jpeg.progress = &job->progress;
    return read_picture(job);
}

fl_status fl_decode_jpeg(fl_decoding *decoding) {
    jpeg_job job = {decoding, .progress = {on_progress}};
    FL_TRY(fl_library_find(&decoding->env->error, &library, &job.lib));
    job.jpeg.context = &job;
    job.jpeg.errors = job.lib.jpeg_std_error(&job.errors);
    job.errors.fail = on_error;
    job.errors.print = do_nothing;
    job.source = (fl_jpeg_source){
        .next = decoding->file.data,
        .left = decoding->file.size,
        .start = do_nothing,
        .refill = refill,
        .skip = skip,
        .resynchronize = job.lib.jpeg_resync_to_restart,
        .finish = do_nothing,
    };
    const int version = provoke_number(&job, 0);
    const size_t size = fl_min_size((size_t)provoke_number(&job, version), sizeof job.jpeg);
    const fl_status status = decode(&job, version, size);
    job.lib.jpeg_destroy_decompress(&job.jpeg);
    fl_free(&decoding->env->memory, job.deposit);
    return status;
}
